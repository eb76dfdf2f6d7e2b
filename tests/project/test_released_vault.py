"""A vault and its local state as release 1.0.0 left them. Every later version must open them.

Never make the fixture again. Its `dot.git*` files are renamed so that git keeps `private/`, and
`facts.jsonl` is what that release listed.
"""

import json
import os
from pathlib import Path

import pytest
from scripted_model import ScriptedModel, facts
from support import Repo, ids

from mpfs import Vault
from mpfs.store import home

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo.from_release(FIXTURE, tmp_path.resolve() / "project")
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def clock(clock):
    clock.advance(days=2)
    return clock


@pytest.mark.skipif(os.name == "nt", reason="a POSIX path")
def test_local_state_is_looked_for_where_it_was_left():
    assert home.name_for("/srv/shop/.mpfs/private") == "shop-d158c87956586ce6"


def test_every_fact_reads_as_it_did_and_no_file_changes(repo, vault):
    lines = (FIXTURE / "facts.jsonl").read_text(encoding="utf-8").splitlines()
    listed = vault.list_facts(status="all")
    assert len(listed) == len(lines) == 11
    for fact, then in zip(listed, map(json.loads, lines), strict=True):
        assert {name: fact.to_dict()[name] for name in then} == then
    assert ids(vault.search("staging database", limit=1)) == ["db.staging"]
    assert vault.context("when are releases tagged").chunks[0]["path"] == "README.md"
    assert [(each["path"], each["code"]) for each in vault.check(stale=True)] == [
        ("shared/tax-rate--4hgno3nehc.yaml", "stale")
    ]
    assert repo.changes() == []


def test_history_is_read_and_keys_find_their_files(vault):
    assert vault.remember("Tax is 21 percent.", key="Tax/Rate").id == "tax-rate--4hgno3nehc"
    assert vault.remember("Staging runs Postgres 18.", key="db.staging").version == 3
    events = vault.inspect("db.staging").history
    assert [each["changes"][0]["to"][-3:] for each in events] == ["15.", "16.", "18."]
    assert vault.restore("jenkins").status == "active"


def test_each_agent_sees_what_it_saw(repo, clock):
    watched = {"migrations", "signing", "lunch"}
    for agent, expected in (("reviewer", {"migrations", "signing"}), ("guest", set())):
        with Vault.open(repo.vault, agent=agent, clock=clock) as vault:
            assert watched.intersection(ids(vault.list_facts())) == expected


def test_sessions_safety_copies_and_lifetimes_carry_on(vault, clock):
    assert vault.inject("staging postgres", session="one").facts == []
    assert ids(vault.inject("staging postgres", session="new").facts) == ["db.staging"]
    (restored,) = vault.restore_missing()
    assert (restored.content, restored.version) == ("The scratch bucket is in Paris.", 2)
    clock.advance(days=9)
    assert vault.gc()["expired"] == ["lunch"]


def test_capture_carries_on(repo, clock, monkeypatch):
    rejected, queued = "Staging now runs Postgres 17.", "Invoices are kept for ten years."
    with ScriptedModel() as llm:
        monkeypatch.setenv("MPFS_LLM_URL", llm.url)
        with Vault.open(repo.vault, clock=clock) as vault:
            assert [(each["kind"], each["evidence"]) for each in vault.unreviewed()] == [
                ("new", "user: Money is stored as cents."),
                ("proposal", "user: CI now uses Python 3.12."),
            ]
            llm.will(facts(queued), facts(rejected))
            assert vault.extract("User: Money is stored as cents.\nAssistant: Noted.") == []
            assert [each["content"] for each in vault.extract_queued()] == [queued]
            assert vault.extract(f"User: Yes. {rejected}")[0]["reason"] == "rejected in review"
