"""A vault with what release 1.2.0 added to format 1. Later versions and earlier ones must open it.

Never make the fixture again. Its `dot*` files are renamed so that git and agents pass them by,
`uncommitted/` is what an agent wrote after the last commit, and `facts.jsonl` is what was listed.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from agent import Agent
from support import Repo, ids

from mpfs import Vault

TOP = Path(__file__).parents[2]
FIXTURE = TOP / "tests/fixtures/format-1-checks"
LISTED = [*map(json.loads, (FIXTURE / "facts.jsonl").read_text(encoding="utf-8").splitlines())]
RELEASES = {"1.0.0": "9381bbb", "1.1.0": "a9b02f8"}
WORDS = "env licence client pnpm table money push reminders releases snapshots hotfix"
NEW_FIELDS = ("checks", "on_error", "applies_to", "before", "hold")
WRITES = """
import sys, mpfs
with mpfs.Vault.open() as vault:
    for ref in sys.argv[1:]:
        vault.update(ref, importance=0.9)
    vault.remember("Read settings through `env` alone.", key="env")
    vault.move("unset", "shell/unset")
"""


@pytest.fixture
def repo(tmp_path, monkeypatch, clock):
    clock.advance(days=2)
    repo = Repo.from_release(FIXTURE, tmp_path.resolve() / "project")
    shutil.copytree(FIXTURE / "uncommitted", repo.path, dirs_exist_ok=True)
    monkeypatch.chdir(repo.path)
    return repo


def test_every_fact_and_rule_file_reads_as_it_did_and_no_file_changes(repo, vault):
    changes, listed = repo.changes(), vault.list_facts(status="all")
    assert len(listed) == len(LISTED) == 13
    for fact, then in zip(listed, LISTED, strict=True):
        assert {name: fact.to_dict()[name] for name in then} == then
    assert vault.check(stale=True) == []
    assert vault.status()["settings"]["hold_edits"]["value"] is False
    assert len(vault.import_files([], sync=True)["unchanged"]) == 2
    exported = vault.export_rules(check=True)
    assert exported["clients"] == ["claude-code", "codex", "cursor"]
    assert {file["action"] for file in exported["files"]} <= {"unchanged", "updated"}  # rewording
    assert repo.changes() == changes


def test_each_check_hold_and_known_error_still_acts(repo, vault):
    agent = Agent(repo, "new")
    agent.start()
    for said, decision, text in (
        (agent.write("app/gen/api.ts", "export {};\n"), "deny", "rebuilt, never edited"),
        (agent.run("npm install", really=False), "ask", "with pnpm"),
        (agent.run("git push --dry-run", really=False), "", ""),
        (agent.run("git push", really=False), "deny", "Rebase on main"),
        (agent.write("db/seeds/a.sql", "SELECT 1;\n"), "", ""),
        (agent.write("db/a.sql", "SELECT 1;\n"), "deny", "whole cents"),
        (agent.stop(), "block", "make types"),
    ):
        assert said.decision == decision and text in said.text, said
    repo.write("app/a.ts", "// TODO: process.env\nprocess.env.A\n")
    repo.write("db/b.sql", "CREATE TABLE b (id int);\n")
    broken = sorted(each["ref"] for each in vault.lint())
    assert broken == ["private:todo", "shared:env", "shared:licence", "shared:migrations"]
    for error in ("KeyError: 'DATABASE_URL'", "ConfigError: the setting SHOP_SECRET is missing"):
        assert ids(vault.inject(error=error).facts) == ["unset"]


def test_the_agents_writes_still_wait_and_the_tallies_carry_on(vault):
    waiting = [(item["ref"], item["kind"], item["agent"]) for item in vault.unreviewed()]
    assert waiting == [("shared:releases", "updated", "bot"), ("shared:hotfixes", "added", "bot")]
    assert vault.review("releases", "reject").content == "Releases go out on Tuesdays."
    report = vault.report()
    facts = {fact["ref"]: fact for fact in report["facts"]}
    assert [facts["shared:env"][it] for it in ("breached", "mended", "overridden")] == [2, 1, 1]
    assert facts["shared:unset"]["answered"] == report["conversations"] == 2
    (error,) = report["recurring_errors"]
    assert (error["command"], error["conversations"]) == ("app.py", 2)


@pytest.fixture(params=RELEASES)
def release(request, repo, tmp_path):
    """Runs a command of an earlier release, as it is in this repository's history."""
    commit, folder = RELEASES[request.param], tmp_path / "release"
    if not Repo(TOP).git("rev-parse", "--verify", "-q", f"{commit}^{{commit}}", check=False):
        pytest.skip(f"this checkout's history lacks {commit}")
    Repo(TOP).git("archive", "-o", f"{folder}.zip", commit, "mpfs")
    shutil.unpack_archive(f"{folder}.zip", folder)

    def run(*arguments, program=("-m", "mpfs")):
        done = subprocess.run(
            [sys.executable, *program, *arguments],
            env=os.environ | {"PYTHONPATH": str(folder)},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert request.param in run("--version")
    run.version = request.param
    return run


def test_an_earlier_release_serves_every_fact_and_keeps_the_new_fields(repo, clock, release):
    changes, texts = repo.changes(), {fact["id"]: fact["content"] for fact in LISTED}
    listed = json.loads(release("facts", "list", "--json"))
    assert {fact["id"]: fact["content"] for fact in listed} == texts
    found = json.loads(release("search", WORDS, "--limit", "20", "--json"))
    assert sorted(ids(found)) == sorted(texts)
    given = release("context", WORDS, "--budget", "4000")
    assert all(text.splitlines()[-1] in given for text in texts.values())
    assert texts["pnpm"] in release("inject", "install packages with pnpm")
    if release.version != "1.0.0":
        due = release("inject", "--command", "git push", "--file", "db/a.sql")
        assert texts["push"] in due and texts["money"] in due
    assert repo.changes() == changes

    own = [fact["ref"] for fact in LISTED if any(fact[name] for name in NEW_FIELDS)]
    release(*own, program=("-c", WRITES))
    with Vault.open(repo.vault, clock=clock) as vault:
        now = {fact.ref.replace("shell/", ""): fact.to_dict() for fact in vault.list_facts()}
        for then in LISTED:
            assert all(now[then["ref"]][name] == then[name] for name in NEW_FIELDS)
        assert {now[ref]["importance"] for ref in own} == {0.9}
        assert now["shared:env"]["content"].endswith("alone.")
        assert len(vault.unreviewed()) == 2 and vault.report()["facts"][0]["breached"] == 2
