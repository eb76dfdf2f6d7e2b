"""A write changes only the lines it must."""

import codecs

import pytest

from mpfs.errors import FileError
from mpfs.model.fact import Place
from mpfs.store import factfile
from mpfs.store.yaml import writer

pytestmark = pytest.mark.usefixtures("never_behind")

HANDMADE = """\
---
# Why we pin the port.
Key:      port   # do not rename
content: >
    The service listens
    on 8080.

keywords:
- 1.10   # the release
# more to come
- net
x-owner: {team: 'ops', on-call: yes}
odd field: 2026-01-05
confidence: 90%
"""


def edited(text, **changes):
    return writer.edit(factfile.parse(text.encode(), "a.yaml"), changes, "a.yaml").decode()


CASES = {
    "plain": ("content:  a  # why\n", {"content": "b"}, "content:  b  # why\n"),
    "single quotes": ("content: 'a'\n", {"content": "it's"}, "content: 'it''s'\n"),
    "double quotes": ('content: "a"\n', {"content": "b"}, 'content: "b"\n'),
    "needs quotes": ("content: a\n", {"content": "no"}, 'content: "no"\n'),
    "quoted name": ('"content": a\n', {"content": "b"}, '"content": b\n'),
    "value below": ("content:\n   a\n", {"content": "b"}, "content:\n   b\n"),
    "comment above value": ("content: # why\n  a\n", {"content": "b"}, "content: b\n# why\n"),
    "literal": (
        "content: | # why\n    a\n    b\n\nseq: 1\n",
        {"content": "a\nc\n"},
        "content: | # why\n    a\n    c\n\nseq: 1\n",
    ),
    "folded": (
        "content: >-\n  one two\n  three\n",
        {"content": "one two four\nfive"},
        "content: >-\n  one two\n  four\n\n  five\n",
    ),
    "tabs": ("content: |\n\ta\n\tb\n", {"content": "a\nc\n"}, "content: |\n\ta\n\tc\n"),
    "kept blank lines": ("content: |+\n  a\n\n", {"seq": 1}, "content: |+\n  a\n\nseq: 1\n"),
    "blank last line": ("content: |\n  a\n    \n", {"seq": 1}, "content: |\n  a\n    \nseq: 1\n"),
    "to a block": ("content: a # why\n", {"content": "a\nb"}, "content: |- # why\n  a\n  b\n"),
    "comment below": ("content: a\n  # why\n", {"content": "a\nb"}, 'content: "a\\nb"\n  # why\n'),
    "empty": ("content: a\nsummary: # soon\n", {"summary": "s"}, "content: a\nsummary: s # soon\n"),
    "remove": ("summary: s\ncontent: a\n", {"summary": None}, "content: a\n"),
    "remove, with a comment": ("seq: 1 # why\ncontent: a\n", {"seq": None}, "# why\ncontent: a\n"),
    "back to default": ("content: a\nstatus: expired\n", {"status": "active"}, "content: a\n"),
    "usual order": ("content: a\nseq: 1\n", {"version": 2}, "content: a\nversion: 2\nseq: 1\n"),
    "first": ("---\ncontent: a\n...\n", {"key": "k"}, "---\nkey: k\ncontent: a\n...\n"),
    "below a comment": ("# why\ncontent: a\n", {"key": "k"}, "# why\ncontent: a\nkey: k\n"),
    "no final newline": ("content: a\nseq: 1", {"content": "b"}, "content: b\nseq: 1"),
    "after no newline": ("content: a", {"seq": 1}, "content: a\nseq: 1\n"),
    "indented": (" content: a\n", {"about": ["b"]}, " content: a\n about:\n   - b\n"),
    "after emoji": ("key: 🚚é\ncontent: a\n", {"content": "b"}, "key: 🚚é\ncontent: b\n"),
    "commas": (
        "content: a\nkeywords: b, c\n",
        {"keywords": ["b", "d"]},
        "content: a\nkeywords: b, d\n",
    ),
    "list": (
        "content: a\nkeywords:\n-   1.10 # why\n-   b c\n-   d # old\n",
        {"keywords": ["1.10", "e", "b", "c", "f"]},
        "content: a\nkeywords:\n-   1.10 # why\n-   e\n-   b c\n# old\n-   f\n",
    ),
    "list in brackets": (
        "keywords: [ true,  b, c ] # why\ncontent: a\n",
        {"keywords": ["true", "b", "d"]},
        "keywords: [ true,  b, d ] # why\ncontent: a\n",
    ),
    "quoted items": (
        "content: a\nabout:\n  - './src/'\n",
        {"about": ["src", "b"]},
        "content: a\nabout:\n  - './src/'\n  - 'b'\n",
    ),
    "new list of mappings": (
        "content: a\n",
        {"x-a": [{"b": r"\bc", "d": ["e", "f"]}, {"g": {}}]},
        "content: a\nx-a:\n  - b: '\\bc'\n    d:\n      - e\n      - f\n  - g: {}\n",
    ),
    "list of mappings": (
        "content: a\nx-a:\n  - b: 1 # why\n    c: [ d ]\n  - b: 2\n    c: e\nseq: 1\n",
        {"x-a": [{"b": 1, "c": ["d"]}, {"b": 3, "c": "f"}]},
        "content: a\nx-a:\n  - b: 1 # why\n    c: [ d ]\n  - b: 3\n    c: f\nseq: 1\n",
    ),
    "mapping": (
        "content: a\nverified:\n    b: 1234 # why\n    d: 12e4\n    e: ff\n",
        {"verified": {"b": "aa", "c": "bb", "d": "12e4"}},
        "content: a\nverified:\n    b: aa # why\n    c: bb\n    d: 12e4\n",
    ),
    "braces": (
        "--- {content: a, key: 1.10, pinned: True, seq: 1}\n",
        {"content": "b, c", "seq": None, "version": 2},
        '--- {content: "b, c", version: 2, key: 1.10, pinned: True}\n',
    ),
    "json": (
        '{\n  "content": "a",\n  "seq": 1\n}\n',
        {"content": "b", "about": ["c"], "seq": None},
        '{\n  "content": "b",\n  "about": ["c"]\n}\n',
    ),
    "anchor": (
        "---\ncontent: &c a\nx-copy: *c # why\npinned: Yes\n",
        {"content": "b"},
        "---\ncontent: b\nx-copy: a # why\npinned: Yes\n",
    ),
    "alias": ("content: &c a\nsource: *c\n", {"source": "b"}, "content: &c a\nsource: b\n"),
    "aliases elsewhere": (
        "x-a: &a [1]\nx-b: *a\ncontent: a\n",
        {"content": "b"},
        "x-a: &a [1]\nx-b: *a\ncontent: b\n",
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("case", CASES)
def test_an_edit_changes_only_what_it_must(case, newline):
    before, changes, after = CASES[case]
    newline = newline if "\n" in before else "\n"
    assert edited(before.replace("\n", newline), **changes) == after.replace("\n", newline)


def test_mixed_line_ends_stay_mixed():
    assert edited("key: k\r\ncontent: a\nseq: 1\r\n", content="b") == (
        "key: k\r\ncontent: b\nseq: 1\r\n"
    )


def test_a_layout_that_cannot_be_changed_safely_is_refused():
    with pytest.raises(FileError, match="edit it by hand"):
        edited("{content: a, summary}\n", summary="b")


def test_moving_changes_the_schema_comment_and_no_text_that_looks_like_it():
    line = "# yaml-language-server: $schema=../fact.schema.json\n"
    body = f"content: |\n  {line}"
    for before, after in ((line + body, line.replace("../", "../../") + body), (body, body)):
        file = factfile.parse(before.encode(), "a.yaml")
        assert writer.relocated(file, Place("shared", "", "deploy/a")).text == after


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (b"\xff\xfe", "utf-16-le", "\r\n")],
)
def test_every_write_respects_a_handmade_file(repo, vault, mark, encoding, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    file = repo.fact("shared/port.yaml", saved(HANDMADE))
    vault.forget("port")
    assert file.read_bytes() == saved(HANDMADE + "status: superseded\nversion: 2\n")
    vault.restore("port")
    vault.remember("The service listens on 9090.\n", key="port", keywords="1.10 net tcp")
    vault.remember("The service listens on 9090.", key="port")
    vault.move("port", "net/port")
    vault.promote("port", "protected")
    expected = HANDMADE.replace("8080", "9090").replace("- net\n", "- net\n- tcp\n")
    expected = expected.replace("90%", "0.925") + "version: 4\n"
    assert (repo.vault / "protected/net/port.yaml").read_bytes() == saved(expected)


def test_one_key_said_twice_and_then_changed_is_one_fact_with_its_past(repo, vault):
    for release in ("3.11", "3.11", "3.12"):
        vault.remember(f"CI uses Python {release}", key="ci.python")
    (fact,) = repo.mpfs("facts", "list", "--json").json
    assert (fact["content"], fact["version"]) == ("CI uses Python 3.12", 2)
    history = repo.mpfs("facts", "inspect", "ci.python", "--json").json["history"]
    assert "CI uses Python 3.11" in str(history)


def test_two_changes_from_one_state_in_one_second_get_two_records(repo, vault):
    vault.remember("One.", key="k", scope="shared")
    repo.commit()
    vault.update("k", content="Two.")
    first = set(repo.changes())
    repo.git("stash", "-u")
    vault.update("k", content="Three.")
    assert first & set(repo.changes()) == {" M .mpfs/shared/k.yaml"}
