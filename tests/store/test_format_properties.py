"""Whatever is stored comes back, here and in another YAML library, under a name that is safe."""

import contextlib
import json
import re
import unicodedata
from datetime import UTC, datetime

import jsonschema
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mpfs.errors import FileError, UsageError
from mpfs.model import fields
from mpfs.model.fact import Place
from mpfs.store import factfile, history, names, scaffold
from mpfs.store.yaml import writer
from mpfs.text import dates

PLACE = Place("private", "default", "a")
TRICKY = [
    *("no", "null", "~", "1.10", "0o7", "1e3", "2026-01-05", "---", "...", "<<<<<<< ", "```"),
    *("%TAG", ": ", " #", "- ", "? ", "\r\n", "\n\n", "\n  ", "word", "two words", "é", "👨‍🔧"),
    *" \t\n\r'\"\\#:-,[]{}&*!|>%@`=/.\0\x1b\x7f\x85\xa0\u2028\u3000\ufeff\ufdd0\uffff",
]
texts = st.text() | st.lists(st.sampled_from(TRICKY), max_size=8).map("".join)
moments = st.datetimes(datetime(1, 1, 2), datetime(9998, 1, 1), timezones=st.just(UTC))
data = st.recursive(
    texts | st.booleans() | st.none() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
VALUES = {
    **dict.fromkeys(sorted(fields.TEXT_FIELDS), texts),
    **dict.fromkeys(("keywords", "about"), st.lists(texts, max_size=4)),
    **dict.fromkeys(("created", "expires"), moments),
    "confidence": st.floats(0, 1),
    "version": st.integers(1, 10**6),
    "pinned": st.booleans(),
    "status": st.sampled_from(fields.STATUSES),
    "verified": st.dictionaries(texts, texts, max_size=3),
    "x-own": data,
    "x-a: b": data,
}
LAYOUTS = [
    "content: a",
    "\ufeff---\r\n# c1\r\nContent: |+ # c2\r\n    a\r\n\r\nkeywords: [no, word] # c3\r\n...\r\n",
    "summary: 'a' # c1\ncontent: >-\n  a b\n  c\n\n# c2\nabout:\n- word # c3\n# c4\n- é\n",
    "  content: a\n   b\n   # c1\n  verified:\n   word: é # c2\n   no: ''\n  x-own:\n  - a: [1]\n",
    "content: &a a # c1\nsummary: *a\nkeywords: &k\n  - word\nx-own: {a: *k, b: *a} # c2\n",
    "{content: a, # c1\n  keywords: [word, # c2\n  no], key: k, # c3\n  x-own: {a: 1}}",
    '{\n "content": "a",\n "about": ["word"],\n "verified": {"no": "b"}\n}\n',
    "content: |\n\ta\n\t\tb\nkeywords:\n\t- word\t# c1\nsummary:\t# c2\nabout: []\n",
]


def normalised(given):
    found = {}
    for name, value in given.items():
        with contextlib.suppress(ValueError):
            found[name] = fields.normalise(name, value)
    return {name: value for name, value in found.items() if value or name != "content"}


changes = st.lists(st.sampled_from(list(VALUES)), max_size=6).flatmap(
    lambda chosen: st.fixed_dictionaries({name: VALUES[name] for name in chosen}).map(normalised)
)
facts = changes.map(lambda values: fields.essential({"content": "a"} | values))


def read(saved):
    return factfile.parse(saved, "a.yaml")


def as_an_editor_reads(saved):
    """With the types of YAML 1.2, which has no dates."""
    reader = YAML(typ="safe", pure=True)
    loaded = reader.load(saved)
    return json.loads(json.dumps(loaded, default=lambda date: dates.iso(dates.parse(date))))


@given(facts)
@example({"content": "a", "keywords": ["[x]"], "x-" + "n" * 2000: {"k" * 2000: 1}})
def test_a_new_file_reads_back_in_both_libraries_and_fits_the_schema(fact):
    saved = writer.new_file(PLACE, fact)
    assert read(saved).fields == fact
    assert factfile.remarks(read(saved)) == []
    theirs = as_an_editor_reads(saved)
    assert {name: fields.normalise(name, value) for name, value in theirs.items()} == fact
    jsonschema.Draft7Validator(scaffold.schema()).validate(theirs)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(changes, changes)
def test_any_edit_of_any_layout_reads_back_and_keeps_the_rest(layout, first, second):
    file = read(layout.encode())
    for change in (first, second):
        saved = writer.edit(file, change, "a.yaml")
        after = read(saved)
        assert fields.essential(after.fields) == fields.essential(file.fields | change)
        assert all(comment in after.text for comment in re.findall(r"# c\d", layout))
        for name, entry in file.entries.items():
            if name not in change and not entry.refers_to:
                assert file.text[entry.start : entry.end].rstrip() in after.text
        file = after


@given(facts, changes)
def test_an_edit_of_our_own_file_reads_the_same_in_both_libraries(fact, change):
    saved = writer.edit(read(writer.new_file(PLACE, fact)), change, "a.yaml")
    theirs = {n: fields.normalise(n, value) for n, value in as_an_editor_reads(saved).items()}
    assert theirs == fields.essential(fact | change)


@given(st.sampled_from(LAYOUTS), st.integers(0, 100), texts | st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_with_a_line(layout, at, damage):
    saved = layout.encode()
    saved = saved[:at] + (damage.encode() if isinstance(damage, str) else damage) + saved[at:]
    try:
        file = read(saved)
    except FileError as error:
        assert 1 <= error.line <= len(saved.splitlines()) + 1
    else:
        assert file.fields["content"].strip()
        assert all(remark.line for remark in factfile.remarks(file))


@pytest.mark.parametrize("fields", [{"x-a": "\ud800"}, {"Content": "twice"}])
def test_a_fact_that_no_file_can_hold_is_refused(fields):
    with pytest.raises(UsageError):
        writer.new_file(PLACE, {"content": "a"} | fields)


@given(facts, texts.filter(bool), st.lists(moments, min_size=1, max_size=3))
def test_history_records_read_back_and_sort_in_the_order_written(fact, said, times):
    written = []
    for moment in times:
        record = {"action": "update", "at": dates.iso(moment), "evidence": said, "fact": fact}
        path, saved = history.new_record(PLACE, record, written)
        assert history.parse(saved, path) == record
        written.append(path.removeprefix(f"{PLACE.history}/"))
        assert re.fullmatch(r"\d{8}T\d{6}\.\d{6}Z-[a-z2-7]{8}\.yaml", written[-1])
    assert written == sorted(set(written))


NAME_PARTS = [*"aA.-_/\\: ~+#éİß数", "..", "--", "con", "NUL", "com1", ".yaml", "_BASE_1", "x" * 70]
labels = st.text(min_size=1) | st.lists(st.sampled_from(NAME_PARTS), min_size=1).map("".join)


def assert_safe(name):
    in_ascii = re.sub(r"[^\x00-\x7f]", "a", name)
    assert re.fullmatch(r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?", in_ascii)
    assert names.checked_id(name) == unicodedata.normalize("NFC", name.lower()) == name
    assert not re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name.partition(".")[0])
    assert not names.is_leftover(f"{name}.yaml")


@given(labels)
def test_keys_and_agents_that_differ_get_different_safe_names(name):
    decomposed = unicodedata.normalize("NFD", name)
    near = {name, name.swapcase(), f"{name}.", name.replace(".", "/"), decomposed}
    near.add(names.hashed(name))
    encoded = {names.encode(each) for each in near}
    assert len(encoded) == len(near)
    for each in encoded:
        assert_safe(each)
        assert len(each) <= 64 and each.isascii()


@given(labels)
@example("con.a--aaaaaaaaaa")
def test_a_namespace_is_safe_folders_or_refused(given):
    with contextlib.suppress(UsageError):
        folders = names.namespace(given)
        assert names.namespace(folders) == folders
        for name in folders.split("/") if folders else ():
            assert_safe(name)


@given(labels, labels)
def test_a_pointer_gives_a_safe_path(topic, label):
    pointer = f"{topic}: {label}"
    path = f"{names.namespace_of_pointer(pointer)}/{names.from_pointer(pointer, label, 4)}"
    for name in path.removeprefix("/").split("/"):
        assert_safe(name)


def test_the_encoding_is_frozen():
    keys = ["db.staging", "Foo", "a/b", "con", "数据库"]
    assert [names.encode(key) for key in keys] == [
        "db.staging",
        "foo--ds7mon7ymp",
        "a-b--yfgn3qbt6z",
        "con--cfb5uk6fjr",
        "key--eyzabv6vfg",
    ]
    assert names.namespace("Deploy\\Blue Green/Entrepôt/") == "deploy/blue-green/entrepot"
    assert names.namespace("Данные") == names.namespace("данные") == "данные"
    assert names.ascii_namespace("数据库") == "key--eyzabv6vfg"


def test_awkward_keys_and_namespaces_are_separate_facts(vault):
    keys = ["Foo", "foo", "a.b", "a/b", "con", "k" * 300, "../../x", "C:\\x", ".git", "a_BASE_1"]
    stated = [(key, None) for key in keys] + [("style", name) for name in ("C", "C++", "C#")]
    made = [vault.remember(f"Fact {n}.", key=k, namespace=at) for n, (k, at) in enumerate(stated)]
    assert [fact.content for fact in vault.expand([fact.id for fact in made])] == [
        f"Fact {n}." for n in range(len(stated))
    ]
