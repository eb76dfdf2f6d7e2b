"""TTL, expiry dates, pins and the collector, on an injected clock."""

import pytest
from support import eventually, ids

from mpfs.servers.indexer import Indexer


def test_a_private_fact_expires_at_once_and_gc_only_marks_it(repo, vault, clock):
    vault.remember("short lived", key="k", ttl_days=10)
    clock.advance(9)
    assert ids(vault.search("lived")) == ids(vault.list_facts(expiring_days=2)) == ["k"]
    clock.advance(2)
    assert vault.search("lived") == vault.context().facts == []
    assert ids(vault.list_facts(status="expired")) == vault.gc(dry_run=True)["expired"] == ["k"]
    file = repo.vault / "private/default/k.yaml"
    assert "expired" not in file.read_text()
    vault.gc()
    assert "status: expired" in file.read_text()
    vault.restore("k")
    assert ids(vault.search("lived")) == ["k"]


@pytest.mark.parametrize("use", ["recall", "inject", "expand", "restore"])
def test_use_extends_life_and_only_recall_counts_a_hit(vault, clock, use):
    vault.remember("The kiln fires at noon", key="kiln", ttl_days=10)
    clock.advance(8)
    getattr(vault, use)("kiln")
    clock.advance(8)
    (hit,) = vault.search("kiln")
    assert hit.fact.hits == (use == "recall")


def test_search_extends_nothing_and_frequent_recall_extends_more(vault, clock):
    for name in ("searched", "once", "often"):
        vault.remember(name, key=name, ttl_days=10)
    for name in ["once"] + ["often"] * 8:
        vault.recall(name)
    clock.advance(9)
    vault.search("searched")
    clock.advance(2)
    assert ids(vault.list_facts()) == ["often", "once"]
    clock.advance(9)
    assert ids(vault.list_facts()) == ["often"]


def test_the_clock_starts_when_a_fact_is_first_seen_and_survives_reindex(repo, vault, clock):
    repo.fact("private/default/old.yaml", "content: old\ncreated: 2019-01-01\n")
    assert ids(vault.list_facts()) == ["old"]
    clock.advance(100)
    vault.reindex()
    assert ids(vault.list_facts(unused_days=90)) == ["old"]
    clock.advance(81)
    assert vault.list_facts() == []


def test_a_committed_fact_expires_only_on_its_date(repo, vault, clock):
    dated = vault.remember("dated", key="dated", scope="shared", ttl_days=5)
    assert (dated.expires, dated.ttl_days) == ("2027-03-06", None)
    repo.fact("shared/unused.yaml", "content: unused\nttl_days: 1\n")
    repo.commit()
    clock.advance(1000)
    assert (ids(vault.list_facts()), vault.gc()["expired"], repo.changes()) == (["unused"], [], [])
    assert vault.restore("dated").expires is None


def test_pins(repo, vault, clock):
    repo.settings("[memory]\npinned_scopes = ['user/']\ndefault_ttl_days = 3")
    vault.remember("a", key="pinned", pinned=True, expires="2027-03-02")
    vault.remember("b", key="mine", namespace="user")
    vault.remember("c", key="other", namespace="users")
    clock.advance(4)
    assert vault.gc()["expired"] == ["users/other"]


def test_servers_collect_in_the_background(repo, vault, clock):
    repo.settings("[memory]\ngc_interval = '30m'")
    vault.remember("short lived", key="k", ttl_days=1)
    vault.context(session="old")
    with Indexer(vault._connection):
        clock.advance(20)
        eventually(lambda: "expired" in (repo.vault / "private/default/k.yaml").read_text())
    assert vault.gc()["sessions"] == 0


def test_old_sessions_are_collected(vault, clock):
    vault.context(session="old")
    clock.advance(20)
    vault.context(session="new")
    assert [vault.gc()["sessions"] for _ in range(2)] == [1, 0]
