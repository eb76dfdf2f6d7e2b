"""Writing checks: what is refused, what the reply says, and how they last and are reviewed."""

import difflib
import json
import random
import re

import jsonschema
import pytest
from rules import BAD, ENV, GOOD, RULE, rule
from support import mcp_client, sidecar

from mpfs import UsageError
from mpfs.model import checks
from mpfs.store import scaffold
from mpfs.text import changed_lines, edits, regexes

YAML = """\
- forbid: '\\bprocess\\.env\\b'
  in: ['app/**/*.ts', '!app/env.ts']
  bad: const url = process.env.DB_URL
  good: const url = env.DB_URL
"""
FULL = ENV | {"bad": BAD.strip(), "good": GOOD.strip()}


@pytest.mark.parametrize("form", ["yaml", "json", "file", "stdin"])
def test_checks_are_taken_as_yaml_json_or_a_file(repo, vault, form):
    repo.write("checks.yaml", "\ufeff" + YAML.replace("\n", "\r\n"))
    given = {"yaml": YAML, "json": json.dumps([FULL]), "file": "@checks.yaml", "stdin": "-"}[form]
    repo.mpfs("remember", RULE, "--key", "env", "--scope", "shared", "--checks", given, stdin=YAML)
    assert vault.inspect("env").checks == [FULL] and vault.check() == []
    jsonschema.validate({"content": RULE, "checks": [FULL]}, scaffold.schema())
    assert vault.update("env", checks="").checks == []


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ([{"forbid": "(", "in": "*"}], "number 1 has a `forbid` that is no regular expression"),
        (
            [ENV, {"forbids": "a", "in": "*"}],
            "number 2 has the unknown key `forbids`; did you mean",
        ),
        ([{"forbid": "a"}], "without `in`"),
        ([{"forbid": "a", "in": "{a"}], "has a { with no }"),
        ([{"forbid": "a", "in": "*", "command": "b"}], "make two checks"),
        ([{"when": "*"}], "demands nothing"),
        ([{"when": "*", "run": "a | b"}], "more than one simple command"),
        ([{"command": "a", "level": "stop"}], "must be one of tell, hold, ask, block"),
        ([{"command": "((a{200}){200}){50}"}], "repeats too much"),
        ([{"command": "a" * 5000}], "over 4,000 characters"),
        ([{"command": "\bgo\b"}], "backspace"),
        ([{"command": "a"}] * 51, "more than 50"),
        ("- forbid: a\n  in: [*.py]", "on line 2"),
        ("- forbid: a\n  in:\n  - a\n  - !b", "quote what starts with !"),
        ("no prints", "must be a list"),
        ([FULL | {"bad": GOOD}], "lets its `bad` example pass"),
        ([FULL | {"good": [GOOD, BAD]}], "stops its `good` example"),
        ([ENV | {"skip": "comments", "bad": f"// {BAD}"}], "lets its `bad` example pass"),
        ([{"command": "pip", "bad": "echo pip"}], "lets its `bad` example pass"),
        ([{"require": "SPDX", "in": "*", "good": "a"}], "stops its `good` example"),
        ([{"protect": "gen/", "bad": "src/a"}], "lets its `bad` example pass"),
        ([{"command": r"(a|aa|a\w)+$", "good": "a" * 80 + "!"}], "runs away"),
    ],
)
def test_a_bad_check_is_refused_and_nothing_is_written(repo, vault, given, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        vault.remember(RULE, scope="shared", checks=given)
    assert repo.changes() == []


def test_check_names_the_line_of_each_bad_one_and_the_fact_is_still_served(repo, vault):
    listed = f"{YAML}- command: (\n- command: pip\n  bad: uv\n"
    repo.fact("shared/env.yaml", f"content: {RULE}\nchecks:\n{listed}")
    repo.fact("shared/own.yaml", "content: Mine.\nchecks: twice a day\n")
    found = [(it["path"], it["line"]) for it in repo.mpfs("check", "--json", code=1).json]
    assert found == [("shared/env.yaml", 7), ("shared/env.yaml", 8), ("shared/own.yaml", 2)]
    vault.update("own", content="Still mine.")
    assert "twice a day" in (repo.vault / "shared/own.yaml").read_text()


def test_a_write_replays_history_and_warns_of_idle_globs(repo, vault):
    for number, text in enumerate([BAD, GOOD, BAD.upper(), "process.env.B\n"]):
        repo.write(f"app/{number}.ts", text)
        repo.commit()
    vault.remember(RULE, key="env", scope="shared")
    given = json.dumps([ENV | {"in": ["app/*.ts", "src/*.ts"]}])
    out = repo.mpfs("facts", "update", "env", "--checks", given).out
    assert "flagged 2 of the last 5 commits" in out and "app/3.ts:1: process.env.B" in out
    vault.remember(RULE.replace("never", "and never"), key="twin", scope="shared")
    assert vault.update("env", checks=[ENV]).similar == []
    assert "src/*.ts matches no file" in out and "app/*.ts matches" not in out


def test_an_agent_writes_them_through_mcp(repo, vault):
    repo.write("app/a.ts", BAD)
    repo.commit()
    vault.remember(RULE, key="env", scope="shared")
    with mcp_client(repo) as server:
        prompt = server.ask(server.client.get_prompt, "write-checks").messages[0].content.text
        assert prompt == repo.mpfs("lint", "--prompt").out.rstrip("\n") and RULE in prompt
        for given in (YAML, [FULL, {"command": "pip"}], [FULL]):
            reply = server.call("facts", action="update", ref="env", checks=given)
            assert "flagged 1 of the last 2 commits" in reply
        assert "example" in server.call("remember", True, content="a", checks=[FULL | {"bad": "a"}])
    repo.write("app/b.ts", "process.env.B\n")
    assert sidecar(repo, [("lint", {})])[0]["result"][0]["path"] == "app/b.ts"


def test_the_prompt_goes_through_each_rule_without_checks_once(repo):
    repo.write("AGENTS.md", "".join(f"- Rule number {n} holds.\n" for n in range(45)))
    repo.mpfs("import", "AGENTS.md", "--scope", "shared")
    rule(repo, ENV)
    text, seen = repo.mpfs("lint", "--prompt").out, []
    example = re.search(r"<<'END'\n(.*?)END\n", text, re.S)[1]
    repo.mpfs("facts", "update", "env", "--checks", example)
    while True:
        seen += re.findall(r"Rule number (\d+)", text)
        assert RULE not in text
        if not (following := re.search(r"run `mpfs (lint --prompt --after \S+)`", text)):
            break
        text = repo.mpfs(*following[1].split()).out
    assert seen == [str(n) for n in range(45)] and "lint --history" in text


def test_checks_survive_a_sync_and_an_export(repo, vault, tmp_path):
    repo.write("AGENTS.md", f"# App\n- {RULE}\n- Keep it short.\n")
    ref = vault.import_files("AGENTS.md", scope="shared")["added"][0]
    vault.update(ref, checks=[FULL])
    repo.write("AGENTS.md", f"# The app\n- Keep it short.\n- {RULE} It is typed.\n")
    vault.import_files([], sync=True)
    assert vault.inspect(ref).checks == [FULL] and "typed" in vault.inspect(ref).content
    exported = vault.export()
    vault.purge(ref, confirm=True)
    vault.import_facts(exported)
    assert vault.inspect(ref).checks == [FULL]
    (failed,) = vault.import_facts([{"content": "a", "checks": [{"command": "("}]}])["failed"]
    assert "regular expression" in failed["reason"]


PIP, NPM = {"command": "pip"}, {"command": "npm"}


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ([ENV, PIP], [ENV, NPM], [ENV, PIP, NPM]),
        (
            [ENV | {"level": "block"}],
            [ENV | {"in": "*.ts"}],
            [ENV | {"level": "block", "in": "*.ts"}],
        ),
        ([PIP], [ENV, NPM], [PIP, NPM]),
        ([ENV | {"forbid": "a"}], [ENV | {"forbid": "b"}], None),
        ([PIP], [ENV | {"level": "block"}], None),
    ],
)
def test_two_branches_checks_merge_one_by_one(repo, vault, ours, theirs, merged):
    vault.remember(RULE, key="env", scope="shared", checks=[ENV])
    repo.commit()
    for branch, listed in (("theirs", theirs), ("ours", ours)):
        repo.git("switch", "-qc", branch, "main")
        repo.mpfs("facts", "update", "env", "--checks", json.dumps(listed))
        repo.commit()
    repo.git("merge", "theirs", "-m", "Merge", check=False)
    if merged:
        assert repo.mpfs("facts", "inspect", "env", "--json").json["checks"] == merged
    else:
        assert repo.mpfs("resolve", "--json", code=None).json[0]["fields"] == ["checks"]


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        ({"level": "tell"}, "weakened"),
        ({"in": [*ENV["in"], "!app/a.ts"]}, "weakened"),
        ({"in": ["app/x/*.ts", "!app/env.ts"]}, "weakened"),
        ({"unless": "."}, "weakened"),
        ({"new": True}, "weakened"),
        ({"skip": "strings"}, "weakened"),
        ({"forbid": r"process\.env\.X"}, "weakened"),
        ({"forbid": ENV["forbid"] + "|Deno"}, "changed"),
        ({"in": ["app/**/*.ts", "lib/"]}, "changed"),
        ({"level": "block", "bad": BAD}, "changed"),
    ],
)
def test_what_counts_as_weaker(changes, word):
    assert [it["change"] for it in checks.differences([ENV], [ENV | changes])] == [word]


def test_diff_shows_a_check_added_weakened_or_removed(repo, vault):
    vault.remember(RULE, key="env", scope="shared", checks=[ENV, PIP])
    assert repo.mpfs("diff").out.count("check added") == 2
    repo.commit()
    vault.update("env", checks=[ENV | {"level": "tell"}, {"protect": "gen/"}])
    out = repo.mpfs("diff", "--format", "markdown").out
    assert all(f"check {word}" in out for word in ("weakened", "removed", "added"))
    assert len(vault.diff()["changed"][0]["check_changes"]) == 3
    vault.forget("env")
    assert repo.mpfs("diff").out.count("check removed") == 2


PIECES = r"""a ab b \n \s \w+ . .* [^a] [ab] ^ $ \b (?=a) (?!b) (?<=a) (a|bb) (?:ab)? (ab)+ | \Z \A
    (?i:AB) (?s:.) {e} a{2} [^\n] \W""".split()


def test_regexes_match_as_pythons_do_and_their_shortcuts_lose_nothing():
    chance = random.Random(1)
    for _ in range(1500):
        pattern = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
        lines = ["".join(chance.choices(["a", "b", "ab", " ", "{e}"], k=3)) for _ in range(3)]
        text, ours = "\n".join(lines), regexes.of(pattern)
        spans = [match.span() for match in re.finditer(pattern, text, re.M)]
        assert ours.spans(text) == spans and ours.is_in(text) == bool(spans), (pattern, text)
        assert not ours.is_within_a_line or any(map(ours.is_in, lines)) == bool(spans), pattern


def test_the_lines_that_a_change_adds_are_those_that_were_put_in():
    chance = random.Random(2)
    for _ in range(300):
        old = [chance.choice(["}", "", f"line {n}"]) for n in range(chance.randint(0, 80))]
        new = [line for line in old if chance.random() > 0.1]
        for number in range(chance.randint(0, 4)):
            new.insert(chance.randint(0, len(new)), f"new {number}")
        assert changed_lines.added(old, new) == [n for n, it in enumerate(new) if "new" in it]


def test_a_patch_is_applied_hunk_by_hunk_and_can_move_its_file():
    hunks = "@@ def b():\n-    pass\n+    two()\n@@\n+end\n*** End of File\n"
    (edit,) = edits.of_patch(
        f"*** Update File: a.py\r\n*** Move to: b.py\n{hunks}*** End Patch\n+x"
    )
    before = "def a():\n    pass\ndef b():\n    pass\n"
    assert (edit.source, edit.path) == ("a.py", "b.py")
    assert edit.applied(before) == "def a():\n    pass\ndef b():\n    two()\nend\n"
    assert edit.applied("other\n") is None


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("  a \nb\n", "@@\n-a\n+c\n b\n", "c\nb\n"),
        ("a \na\n", "@@\n-a\n+c\n", "a \nc\n"),
        ("a", "@@\n+b\n", "a\nb\n"),
        ("a\nb\na\n", "@@\n a\n+c\n*** End of File\n", "a\nb\na\nc\n"),
        pytest.param(" a\n" * 9000, "@@\n-a\n+b\n" * 9000, "b\n" * 9000, id="many loose hunks"),
        ("a\nb\n", "@@\n+end\n@@\n-a\n+c\n", "c\nb\nend\n"),
    ],
)
def test_a_hunk_finds_its_place_despite_spacing_and_a_missing_line_end(before, hunks, after):
    assert edits.of_patch(f"*** Update File: a\n{hunks}")[0].applied(before) == after


def test_a_patch_made_from_two_texts_turns_one_into_the_other():
    chance = random.Random(3)
    for _ in range(500):
        old = [chance.choice(["", "@@ ", "*** ", "+", " "]) + f"line {n}" for n in range(12)]
        new = [line for line in old if chance.random() > 0.2]
        new.insert(chance.randint(0, len(new)), chance.choice(["", "new"]))
        lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
        hunks = "\n".join("@@" if line.startswith("@@") else line for line in lines)
        (edit,) = edits.of_patch(f"*** Update File: a \n{hunks}\n*** End Patch")
        assert edit.path == "a" and edit.applied("\n".join(old)) == "\n".join([*new, ""])


@pytest.mark.parametrize("pattern", ["(" * 300 + "a" + ")" * 300, "(?t)a", "[[:space:]]a"])
def test_a_regex_that_could_not_be_run_as_python_reads_it_is_refused(pattern):
    assert regexes.fault(pattern)
