"""The newest rows of a large index are searched in memory, with the same results."""

import json
from pathlib import Path

import pytest

from mpfs import Vault
from mpfs.index import view
from mpfs.index.text import TextIndex

pytestmark = pytest.mark.usefixtures("never_behind")

TEAM = Path(__file__).parents[2] / "benchmarks/data/mobile-team/facts.jsonl"
QUERIES = ["release branch", "walrus on the ice", "walurs", "the", "bike unlock", "zanzibar"]


@pytest.fixture
def commits(model, repo, vault, monkeypatch):
    monkeypatch.setattr(view, "_LARGE", 50)
    for fact in map(json.loads, TEAM.read_text("utf-8").splitlines()):
        repo.fact(f"shared/{fact['key']}.yaml", json.dumps(fact))
    vault.search("release")
    made, real = [], TextIndex.update
    monkeypatch.setattr(TextIndex, "update", lambda *given: made.append(1) or real(*given))
    return made


def answers(vault):
    asked = [(query, mode) for query in QUERIES for mode in ("text", "vector", "hybrid")]
    asked.remove(("the", "text"))  # nearly every row ties
    asked.remove(("the", "hybrid"))
    return {
        (query, mode, hit.fact.id): hit.score
        for query, mode in asked
        for hit in vault.search(query, mode=mode, limit=3)
    }


def test_a_few_writes_need_no_commit_and_change_no_answer(repo, vault, commits):
    vault.remember("A walrus sleeps on the ice by the bike rack.", key="walrus")
    vault.search("walrus")
    vault.remember("The release branch is cut by the walrus.", key="release.train", scope="shared")
    vault.forget("ble.unlock")
    repo.fact("private/other/secret.yaml", "content: The walrus has left for Zanzibar.\n")
    with Vault.open(repo.vault) as fresh:
        early = answers(vault)
        assert answers(fresh) == early and commits == []
    assert ("walurs", "text", "walrus") in early
    assert "walrus" in [hit.fact.id for hit in vault.search("the", mode="text", limit=99)]
    vault.reindex()
    assert answers(vault) == pytest.approx(early, rel=0.03)


def test_a_reader_follows_the_commit_of_another(repo, vault, commits):
    with Vault.open(repo.vault) as other:
        for number in range(40):
            repo.fact(f"shared/new/{number}.yaml", f"content: Pen p{number}x holds a walrus.\n")
            for each in (other, vault):
                assert each.search(f"p{number}x")[0].fact.id == f"new/{number}"
    assert len(commits) == 1
    assert len(vault.search("walrus", mode="text", limit=99)) == 40
