"""A vault with what release 1.1.0 added to format 1. Every later version must open it.

Never make the fixture again. Its `dot*` files are renamed so that git and agents pass them by, and
`facts.jsonl` is what that release listed.
"""

import json
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs import Vault

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1-delivery"


@pytest.fixture
def repo(tmp_path, monkeypatch, clock):
    clock.advance(days=2)
    repo = Repo.from_release(FIXTURE, tmp_path.resolve() / "project")
    monkeypatch.chdir(repo.path)
    return repo


def test_every_fact_reads_as_it_did_and_no_file_changes(repo, vault):
    lines = (FIXTURE / "facts.jsonl").read_text(encoding="utf-8").splitlines()
    listed = vault.list_facts(status="all")
    assert len(listed) == len(lines) == 11
    for fact, then in zip(listed, map(json.loads, lines), strict=True):
        assert {name: fact.to_dict()[name] for name in then} == then
    assert vault.check(stale=True) == []
    assert vault.distinct("db.old", "db.new")["action"] == "unchanged"
    assert len(vault.import_files([], sync=True)["unchanged"]) == 2
    assert repo.changes() == []


def test_each_fact_is_due_when_it_was(vault):
    assert "language" in ids(vault.context("invoices").facts)
    assert "components" in ids(vault.inject(files="src/ui/a.tsx").facts)
    assert "components" not in ids(vault.inject(files="src/gen/a.tsx").facts)
    assert ids(vault.inject(command="git push origin --force").facts) == ["force-push"]


def test_a_narrow_anchor_is_stale_only_when_its_part_changes(repo, vault):
    for path, old, new, stale in (
        ("src/pool.py", "TIMEOUT = 30", "TIMEOUT = 60\nRETRIES = 2", []),
        ("config/app.toml", "name", "debug = true\nname", []),
        ("src/pool.py", '"pool"', "None", ["pool"]),
        ("config/app.toml", "4", "8", ["pool", "workers"]),
    ):
        repo.write(path, (repo.path / path).read_text().replace(old, new))
        assert ids(vault.list_facts(stale=True)) == stale


def test_history_stays_with_those_who_could_read_it(repo, vault, clock):
    events = vault.inspect("release/signing").history
    assert [each["action"] for each in events] == ["create", "update", "promote", "move"]
    with Vault.open(repo.vault, agent="guest", clock=clock) as guest:
        assert "red safe" in repr(events) and "red safe" not in repr(guest.export(history=True))


def test_conversations_and_safety_copies_carry_on(vault):
    assert vault.inject("British English", session="one").facts == []
    assert "language" in ids(vault.inject("British English", session="new").facts)
    assert ids(vault.restore_missing()) == ["invoices"]


def test_init_adds_the_newer_fields_to_the_schema_and_changes_nothing_else(repo):
    repo.mpfs("init")
    assert [line.split()[-1] for line in repo.changes()] == [".mpfs/fact.schema.json"]
    described = json.loads((repo.path / ".mpfs/fact.schema.json").read_text())["properties"]
    assert {"content", "checks", "on_error"} <= set(described)
