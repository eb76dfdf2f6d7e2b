"""Past a limit the refusal is clear, and nothing takes much memory or runs away.

Commands run under caps on memory and on processor time. The second is far above what linear
work needs, on any machine, and far below what quadratic work on these sizes does.
"""

import json
import shlex
import subprocess
import sys

import pytest
from support import ids

from mpfs import limits
from mpfs.errors import FileError, UsageError

resource = pytest.importorskip("resource")
LONG = limits.CONTENT_CHARS
LARGE = limits.FACT_BYTES - 100
LAUGHS = "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
CHAIN = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
TOO_MUCH = {
    "bytes": ("#" * 2 * limits.FACT_BYTES, "larger than 1024 KB"),
    "text": (f"summary: {'a' * (LONG + 1)}", "100,000 characters"),
    "key": (f"key: {'a' * 1001}", "1,000 characters"),
    "brackets": ("x-a: " + "[" * LARGE, "nested more than 20"),
    "dashes": ("x-a:\n" + "- " * (LARGE // 2), "nested more than 20"),
    "laughs": ("x-0: &a0 a\n" + LAUGHS, "20,000 values"),
    "chain": ("x-0: &a0 a\n" + CHAIN, "nested more than 20"),
    "long-alias": (f"x-a: &a {'a' * LONG}\nx-b: [{'*a,' * 5000}]", "20,000 values"),
    "cycle": ("x-a: &a [*a]", "needs quotes"),
    "items": (f"keywords: [{'a,' * (LARGE // 2)}]", "20,000 values"),
    "documents": ("---\n" * (LARGE // 4), "20,000 values"),
    "tags": ("...\n" + "".join(f"%TAG !{n}! a\n" for n in range(60_000)), "%TAG"),
    "anchors": ("about: " + ", ".join(f"{n}*" for n in range(5000)), "500 paths"),
    "spaces": (f"ttl_days: 1{' ' * (LARGE - 10)}x", "must be a number"),
    "digits": (f"expires: {'1' * (LARGE - 10)}", "not a date"),
    "marks": ("summary: a" + "\u0301\u0323" * (LONG // 2 - 1), "combining marks"),
}
SWEEP = r"""
import contextlib
from mpfs.errors import MpfsError
from mpfs.anchors import freshness
from mpfs.index import chunks
from mpfs.model import about_paths, fields
from mpfs.text import display, error_text, globs, labels, shell
from mpfs.model.fact import Place
from mpfs.store import factfile, names, settings
from mpfs.store.yaml import writer

def written(text):
    fact = {"content": fields.text(text)}
    file = factfile.parse(writer.new_file(Place("shared", "", "a"), fact), "")
    writer.edit(file, {"content": "b" + text[1:]}, "")

def edited(text):
    writer.edit(factfile.parse(f"content: a\n{text * 9}".encode(), ""), {"seq": 1}, "")

WORK = [
    written, edited, labels.summary, labels.handle, display.untagged,
    lambda text: labels.pointer(f"{text[:5000]} ›\n{text}", None, ""),
    names.namespace, names.checked_id, *dict.fromkeys(fields.READERS.values()),
    lambda text: fields.same_text(fields.text(text)),
    lambda text: freshness.mentioned(".", text),
    lambda text: chunks.split(text.encode(), "a.md"),
    lambda text: settings.parse_toml(text * 2, ""),
    lambda text: about_paths.covers(text[:1000], "a/" * 20 + "a" * 200),
    lambda text: globs.matching([text[:1000]], "a/" * 20 + "a" * 200),
    lambda text: error_text.KnownError(text[:10_000], text).is_in(error_text.Output(text)),
    lambda text: error_text.Output(text).errors(is_failure=True),
    lambda text: shell.touched(text[:20_000], "/a"),
    lambda text: shell.matching([text[:1000], "a *a*a*b"], shell.simple_commands(text)),
]
for unit in (" ", "\t", "\n", "\r", "a", "a.", "a-", "1", "#", "`", "[", "*a", "**/", ' |', '."',
             "{a,", "$(", "sudo ", "sh -c ", "<<a\n", "'"):
    for text in (unit * 99_990)[:99_990], "<" + (unit * 99_990)[:99_990] + "!":
        for work in WORK:
            with contextlib.suppress(MpfsError, ValueError):
                work(text)
print("done")
"""


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1024**3, 1024**3))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def test_files_past_a_limit_are_named_and_the_rest_is_served(repo):
    for name, (text, _) in TOO_MUCH.items():
        repo.fact(f"shared/{name}.yaml", f"content: a\n{text}\n")
    with repo.fact("shared/huge.yaml", "").open("wb") as file:
        file.truncate(8 * 1024**3)
    repo.fact("shared/longest.yaml", f"content: {'a' * LONG}\n")
    found = repo.process("check", "--json", code=1, preexec_fn=capped).json
    said = {problem["path"].rpartition("/")[2]: problem["message"] for problem in found}
    for name, (_, cause) in (TOO_MUCH | {"huge": ("", "larger than")}).items():
        assert cause in said[f"{name}.yaml"]
        assert len(said[f"{name}.yaml"]) < 200
    assert ids(repo.process("facts", "list", "--json", preexec_fn=capped).json) == ["longest"]


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("#" * 2 * limits.SETTINGS_BYTES, 1, "too large"),
        ("a." * 100_000 + "a = 1", 1, "too many dots"),
        ("a = " + "[" * 200_000, 1, "nested too deep"),
        ("".join(f"k{n} = 1\n" for n in range(20_000)), 0, "unknown setting"),
    ],
    ids=["size", "dots", "brackets", "keys"],
)
def test_settings_past_a_limit(repo, text, code, cause):
    repo.settings(text)
    error = repo.process("facts", "list", code=code, preexec_fn=capped).err
    assert cause in error and len(error) < 5000


def test_a_query_past_the_limit_is_refused_and_the_next_is_answered(repo):
    requests = [
        {"id": 1, "op": "search", "args": {"query": "a " * limits.QUERY_CHARS}},
        {"id": 2, "op": "remember", "args": {"content": "a" * (LONG + 1)}},
        {"id": 3, "op": "remember", "args": {"content": "a" * LONG}},
    ]
    sent = "".join(json.dumps(request) + "\n" for request in requests)
    out = repo.process("sidecar", stdin=sent, preexec_fn=capped).out
    query, too_long, longest = map(json.loads, out.splitlines())
    assert "query is longer than" in query["error"]["message"]
    assert "split it" in too_long["error"]["message"]
    assert longest["result"]["action"] == "added"


def test_no_write_makes_a_file_that_is_past_a_limit(repo, vault):
    file = repo.fact("shared/a.yaml", f"content: a\n# {'.' * LARGE}\n")
    before = file.read_bytes()
    with pytest.raises(UsageError, match="larger than"):
        vault.update("a", summary="b" * 1000)
    with pytest.raises(UsageError, match="keywords are longer"):
        vault.remember("b", keywords=[f"word{n}" for n in range(20_000)])
    assert file.read_bytes() == before


def test_a_record_that_is_larger_than_its_fact_moves_whole(repo, vault):
    lines = "  a\n" * 49_000
    repo.fact("shared/a.yaml", "content: a\n" + "".join(f"x-{n}: |\n{lines}" for n in range(5)))
    vault.update("a", content="b")
    (record,) = repo.path.glob(".mpfs/shared/.history/a/*")
    whole = record.read_bytes()
    assert len(whole) > limits.FACT_BYTES
    vault.move("a", "b")
    assert (repo.path / ".mpfs/shared/.history/b" / record.name).read_bytes() == whole


def test_a_record_past_its_limit_is_never_copied_in_part(repo, vault):
    repo.fact("shared/a.yaml", "content: a\n")
    text = "#" * (limits.HISTORY_BYTES + 100)
    record = repo.fact("shared/.history/a/20260101T000000Z-abc.yaml", text)
    with pytest.raises(FileError, match="larger than 8 MB"):
        vault.move("a", "b")
    assert record.stat().st_size == len(text) and ids(vault.list_facts()) == ["a"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("applies_to", [f"{n}.py" for n in range(limits.PATHS + 1)], "more than 500"),
        ("applies_to", ["a" * (limits.PATH_CHARS + 1)], "1,000 characters"),
        ("applies_to", ["{a,b}" * 9], "over 256 globs"),
        ("applies_to", ["{a,b}" * 200], "over 256 globs"),
        ("applies_to", [f"{n}/{'{a,b}' * 8}" for n in range(8)], "20,000 characters of globs"),
        ("before", [f"make {n}" for n in range(limits.PATHS + 1)], "more than 500"),
        ("before", ["make " + "a" * limits.PATH_CHARS], "1,000 characters"),
    ],
)
def test_a_pattern_past_a_limit_is_refused_or_in_a_file_is_named(repo, vault, name, value, cause):
    with pytest.raises(UsageError, match=cause):
        vault.remember("a", **{name: value})
    repo.fact("shared/a.yaml", f"content: a\n{name}: {json.dumps(value)}\n")
    (finding,) = vault.check()
    assert cause in finding["message"] and finding["line"] == 2
    assert ids(vault.list_facts()) == ["a"]


def test_patterns_at_their_limits_work(repo):
    globs = [f"0/{'{a,b}' * 8}", "*" * 997 + ".py", *(f"src/{n}" for n in range(limits.PATHS - 2))]
    before = [f"make {n}" for n in range(limits.PATHS - 1)] + ["make " + "a" * 995]
    fields = f"applies_to: {json.dumps(globs)}\nbefore: {json.dumps(before)}\n"
    repo.fact("shared/a.yaml", "content: Mind the kiln.\n" + fields)
    for trigger in (["--file", "0/abababab"], ["--file", "x.py"], ["--command", before[-1]]):
        assert "kiln" in repo.process("inject", *trigger, preexec_fn=capped).out


def test_a_command_is_read_to_its_limits_and_no_further(vault):
    vault.remember("Mind the kiln.", before="zq9 go")
    padding = ":" * (limits.COMMAND_CHARS - len(";zq9 go"))
    nested = ["zq9 go"]
    for _ in range(5):
        nested.append(f"sh -c {shlex.quote(nested[-1])}")
    asked = (f"{padding};zq9 go", f"{padding};;zq9 go", *nested[-2:])
    assert [bool(vault.inject(command=each).facts) for each in asked] == [True, False] * 2


def test_no_text_makes_the_work_quadratic():
    done = subprocess.run(
        [sys.executable, "-c", SWEEP], preexec_fn=capped, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")
