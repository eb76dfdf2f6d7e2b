"""Whatever the importers are given, they report it, and a second run changes nothing."""

import io
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mpfs import Vault
from mpfs.errors import FileError
from mpfs.model.fields import READERS
from mpfs.transfer.formats import records, sources
from mpfs.transfer.formats.records import Raw

SAMPLES = sorted((Path(__file__).parents[1] / "fixtures" / "imports").rglob("*.*"))
SCRAPS = [b"", *rb'" { } [ ] , : # - ``` --- <!-- \ud800 null * &'.split(), b"\n", b"\0", b"\xff"]
NAMES = [
    *READERS,
    *["id", "namespace", "history", "derived", "extra", "x-a", "memory", "user_id", "name"],
    *["entityType", "observations", "relationType", "relationship", "from", "to", "fact", "at"],
]

words = st.sampled_from(["a", "b", "A", "a/b", "shared", "private", "expired", "2027-01-05"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | words | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(words | st.text(), inner, max_size=2)
    ),
    max_leaves=4,
)
wild = st.dictionaries(st.sampled_from(NAMES) | st.text(max_size=4), values, max_size=3)
# Few values, so that records meet in one fact.
plausible = st.fixed_dictionaries(
    {"content": words | st.text(min_size=1)},
    optional={
        **dict.fromkeys(("key", "source", "id", "namespace", "summary", "x-id"), words),
        "scope": st.sampled_from(["private", "shared"]),
        "ttl_days": st.integers(1, 2),
        "x-a": values,
    },
)


@st.composite
def damaged_files(draw):
    path = draw(st.sampled_from(SAMPLES))
    data = path.read_bytes()
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(SCRAPS)) + data[at + draw(st.integers(0, 9)) :]
    return path.name, data


@given(damaged_files())
def test_a_damaged_file_gives_facts_or_reasons_at_real_lines(file):
    name, data = file
    for item in sources.read_stream(io.BytesIO(data), sources.SourceFile(Path(name), name)).items:
        assert item.line is None or 1 <= item.line <= data.count(b"\n") + 1
        try:
            said = (
                records.checked(item.data).fields["content"] if type(item) is Raw else item.reason
            )
        except FileError as error:
            said = error.reason
        assert said.strip()


@given(st.lists(st.builds(lambda a, b: a | b, plausible, st.just({}) | wild) | wild, max_size=6))
def test_any_records_import_once_and_survive_a_round_trip(given_records):
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        Vault.init(f"{folder}/one") as one,
        Vault.init(f"{folder}/two") as two,
    ):
        added = one.import_facts(given_records)["added"]
        exported = one.export(history=True)
        assert len(exported) == len(added)
        one.import_facts(given_records)
        assert one.export(history=True) == exported
        assert two.import_facts(exported)["failed"] == []
        assert two.export(history=True) == exported
