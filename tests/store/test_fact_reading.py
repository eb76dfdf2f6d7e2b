"""Fact files as people write and save them: read as meant, or refused with line and remedy."""

import codecs

import pytest
from support import ids

from mpfs.errors import FileError
from mpfs.store import factfile

CLEAN = """\
key: deploy.argo
summary: Café releases go out on Tuesdays
content: |
  Releases go through ArgoCD: lint, then a canary.
  The café’s entrepôt 🚚 is next.
keywords:
  - deploy
  - argocd
ttl_days: 30
pinned: true
verified:
  src/app.py: 3b18e512
"""
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "two boms": 2 * codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 4).encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "tabs": CLEAN.replace("  ", "\t").replace("key: ", "key:\t").encode(),
    "no-break indents": CLEAN.replace("  ", "\xa0\xa0").replace("- ", "-\xa0").encode(),
    "no-break after colons": CLEAN.replace("y: ", "y:\xa0").replace("t: |", "t:\xa0|").encode(),
    "markers": f"---\n{CLEAN}...\n".encode(),
    "front matter": f"---\n{CLEAN}---\n\n".encode(),
    "directive": f"%YAML 1.1\n---\n{CLEAN}".encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "indented": "".join(f"  {line}\n" for line in CLEAN.splitlines()).encode(),
    "case": CLEAN.replace("key:", "KEY:").replace("ttl_days", "TTL-Days").encode(),
    "space before colons": CLEAN.replace("key:", "key :").encode(),
}


def read(text):
    return factfile.parse(text if isinstance(text, bytes) else text.encode(), "a.yaml")


@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved_it_reads_the_same(how):
    file = read(SAVED[how])
    assert file.fields == read(CLEAN).fields
    assert factfile.remarks(file) == []


@pytest.mark.parametrize(
    "text",
    [
        *("no", "On", "null", "~", "1.10", "010", "0x1F", "1e3", "123e456", ".inf", "12:30"),
        *("2026-01-05", "2026-13-45", "C#", "a\\b", "it's", "“so”", "=", "<<", "1_000"),
        *("a\u2028b", "a\x85b", "prix\xa0:\xa05\xa0€", "a\tb"),
    ],
)
@pytest.mark.parametrize("name", ["key", "pointer", "summary", "author", "source"])
def test_text_stays_as_typed(name, text):
    fields = read(f"content: {text}\n{name}: {text}\n").fields
    assert fields == {"content": text, name: text}
    assert {type(value) for value in fields.values()} == {str}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("keywords: [2031-02-03, true, 1.10]", ["2031-02-03", "true", "1.10"]),
        ("keywords: [null, 010, no]", ["null", "010", "no"]),
        ("keywords: ops, db; ops", ["ops", "db"]),
        ("keywords: 8080", ["8080"]),
        ("about: src\\app.py, ./docs/", ["src/app.py", "docs"]),
        ("about: ['a, b.md']", ["a, b.md"]),
        *((f"confidence: {it}", 0.8) for it in ("80%", "80 %", ".8", "0,8", "'0.80'", "８０％")),
        *((f"pinned: {it}", True) for it in ("True", "YES", "on", "1", "'true'")),
        *((f"ttl_days: {it}", 30) for it in ("30", "030", "30.0", "30d", "30 Days")),
        ("status: Superseded", "superseded"),
        *(
            (f"expires: {it}", "2027-03-14")
            for it in (
                *("2027-3-14", "2027/03/14", "20270314", "14.3.2027", "14/03/2027", "3/14/2027"),
                *("14 March 2027", "Mar 14, 2027", "Sunday, March 14th 2027", "14-MAR-2027"),
                *("2027年3月14日", "2027-03-14 00:00:00"),
            )
        ),
        ("expires: 04.03.2027", "2027-03-04"),
        *(
            (f"created: {it}", "2026-11-02T14:14:00Z")
            for it in (
                *("2026-11-02 14:14", "2026-11-02T15:14:00+01:00", "2026-11-02 14:14:00 UTC"),
                *("Nov 2, 2026 2:14 PM", "Mon, 02 Nov 2026 09:14:00 -0500", "1793628840"),
            )
        ),
        ("x-own: [1.10, 7, true, ~, '7', {a: no}]", ["1.10", 7, True, None, "7", {"a": "no"}]),
        ("summary: |\n  make:\n  \tcc\n  \xa0x", "make:\n\tcc\n\xa0x\n"),
        ("summary: |\n\tmake:\n\t\tcc", "make:\n\tcc\n"),
    ],
)
def test_other_spellings_of_a_value(line, value):
    assert read(f"content: x\n{line}\n").fields[line.partition(":")[0]] == value


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("key: a\ncontent: rule: never push\n", 2, "quote it"),
        ("key: a\rcontent: rule: never push\r", 2, "quote it"),
        ("content: `make` builds\n", 1, "quote the value"),
        ("content: @team decides\n", 1, "quote the value"),
        ("content: [draft] soon\n", 1, "quote the value"),
        ("content: [draft]\n", 1, "put it in quotes"),
        ("content: {{ name }}\n", 1, "put it in quotes"),
        ("content: *.py is linted\n", 1, "quote"),
        ("content: !important stuff\n", 1, "starts with ! needs quotes"),
        ("content: !!important stuff\n", 1, "starts with ! needs quotes"),
        ("content: !!python/object/apply:os.getcwd []\n", 1, "starts with ! needs quotes"),
        ("content: #1 rule\n", 1, "in quotes if it starts with #"),
        ("key: a\ncontent: 'tis so\nsource: b\n", 2, "close the quote"),
        ('content: "C:\\Users\\dev"\n', 1, "use single quotes"),
        ("content:x\n", 1, "a space after the colon"),
        ("content: x\nkey:y\nsource: z\n", 2, "a space after the field's colon"),
        ("```yaml\ncontent: x\n```\n", 1, "remove the ``` lines"),
        ("- content: x\n", 1, "not a set of fields"),
        ("", 1, "is empty"),
        ("key: a\ncontnet: x\n", 2, "did you mean `content`"),
        ("content: x\nContent: y\n", 2, "twice"),
        ("content: x\nverified:\n  a: b\n  a: c\n", 4, "twice"),
        ("content: x\n---\ncontent: y\n", 3, "second document"),
        ("content: x\n<<<<<<< HEAD\nkey: a\n=======\n>>>>>>> b\n", 2, "mpfs resolve"),
        ("key: é\ncontent: a\x1b[0m\n", 2, "control character (U+001B)"),
        ("key: a\ncontent: café\n".encode("cp1252"), 2, "encoding UTF-8"),
        ("key: a\rcontent: 数据\r".encode("gbk"), 2, "encoding UTF-8"),
        ("content: x\nconfidence: 80\n", 2, "0.8 or 80%"),
        ("content: x\nconfidence: nan\n", 2, "must be a number"),
        ("content: x\nttl_days: 1.000\n", 2, "thousands or a fraction"),
        ("content: x\nttl_days: 1,000\n", 2, "thousands or a fraction"),
        ("content: x\nversion: 200%\n", 2, "whole number"),
        ("content: x\nstatus: gone\n", 2, "one of active"),
        ("content: x\nexpires: 04/03/2027\n", 2, "day first or month first"),
        ("content: x\nexpires: Thu. 4/3/2027\n", 2, "day first or month first"),
        ("content: x\nexpires: 14/03/27\n", 2, "YYYY-MM-DD"),
        ("content: x\nexpires: 20270314120\n", 2, "YYYY-MM-DD"),
        ("content: x\nexpires: 2027-02-30\n", 2, "YYYY-MM-DD"),
        ("content: x\ncreated: 2027-03-14 10:00 PST\n", 2, "YYYY-MM-DD"),
        ("content: x\nabout: ../other\n", 2, "outside the repository"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line_and_cause(text, line, cause):
    with pytest.raises(FileError) as raised:
        read(text)
    assert cause in raised.value.reason
    assert (raised.value.path, raised.value.line) == ("a.yaml", line)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("summary: fixed in build #42", "reads as a comment"),
        ("summary: #42 is fixed", "reads as a comment"),
        ("summary: fixed in build\n  #42 at last", "reads as a comment"),
        ("keywords: ops #db", "reads as a comment"),
        ("summary: &mut self is needed", "reads as a YAML anchor"),
        ("tags: ops", "did you mean `keywords`"),
        ("owner: ops", "name it `x-owner`"),
        ("summary: fixed # a real comment", None),
        ("summary: 'build #42'", None),
        ("summary: &s shared\npointer: *s", None),
    ],
)
def test_valid_yaml_that_was_probably_not_meant_gets_a_remark(lines, said):
    remarks = factfile.remarks(read(f"content: x\n{lines}\n"))
    assert [(it.line, said in it.message) for it in remarks] == [(2, True)] * bool(said)


def test_check_warns_of_text_cut_at_a_hash(repo):
    repo.fact("shared/a.yaml", "content: x\nsummary: fixed in build #42\n")
    (found,) = repo.mpfs("check", "--json", code=None).json
    assert found["line"] == 2 and "reads as a comment" in found["message"]


@pytest.mark.parametrize("broken", [b"content: rule: never push\n", b"content: caf\xe9\n"])
def test_an_unreadable_file_is_named_never_changed_and_stops_nothing(repo, broken):
    file = repo.fact("shared/rule.yaml", broken)
    repo.fact("shared/good.yaml", "content: never push on Fridays\n")
    found = repo.mpfs("search", "push", "--json")
    assert ids(found.json) == ["good"]
    assert "shared/rule.yaml:1" in found.err
    repo.mpfs("remember", "Pull first.", "--key", "rule")
    for command in (
        "remember new --key rule --scope shared",
        "facts update shared:rule --content new",
        "facts promote private:rule --scope shared --replace",
        "facts move good rule",
        "facts purge shared:rule --confirm",
        "forget shared:rule",
    ):
        assert "shared/rule.yaml:1" in repo.mpfs(*command.split(), code=1).err
    for command in ("check --fix", "gc", "reindex", "export", "context push", "status"):
        repo.mpfs(*command.split(), code=None)
    assert file.read_bytes() == broken


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("before: git push --force, git push -f", "reads as one"),
        ("applies_to: src/** tests/**", "reads as one"),
        ("before: git push –force", "word processor"),
        ("applies_to: “*.ts”", "word processor"),
        ("globs: src/**", "did you mean `applies_to`"),
        ("before: git commit -m 'one, two'", None),
        ("applies_to: My Documents/*.md, src/**", None),
    ],
)
def test_a_pattern_that_would_never_match_is_remarked_on(line, advice):
    file = factfile.parse(f"content: a\n{line}\n".encode(), "")
    assert [advice in each.message for each in factfile.remarks(file)] == ([True] if advice else [])


def test_an_unquoted_glob_is_explained():
    with pytest.raises(FileError, match="as a glob may, needs quotes"):
        factfile.parse(b"content: a\napplies_to: **/*.ts\n", "")
