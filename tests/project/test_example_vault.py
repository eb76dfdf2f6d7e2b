"""The vault that a new user searches first."""

import shutil
from pathlib import Path

import pytest
from agent import Agent
from support import ids

EXAMPLE = Path(__file__).parents[2] / "example-vault"


@pytest.fixture
def example(repo):
    shutil.copytree(EXAMPLE, repo.path / "example-vault")
    repo.commit()
    return lambda *arguments: repo.mpfs(*arguments, "--vault", "example-vault", "--json").json


def test_it_passes_check_and_has_what_init_writes_today(repo, example):
    assert example("check", "--strict") == []
    for name in ("fact.schema.json", ".gitattributes"):
        assert (EXAMPLE / name).read_text("utf-8") == (repo.vault / name).read_text("utf-8")


def test_every_fact_has_its_own_three_levels(example):
    facts = example("export")
    assert len(facts) > 40
    assert [fact["id"] for fact in facts if fact["derived"] and "x-imported" not in fact] == []


def test_it_answers_a_first_question_and_stays_clean(repo, example, model):
    assert ids(example("search", "when can we deploy?"))[0] == "deploy/window"
    assert repo.changes() == []


def test_it_shows_each_kind_of_fact(example):
    facts = example("export")
    assert {"always", "applies_to", "before", "hold", "x-imported"} <= {n for f in facts for n in f}
    assert any("::" in anchor for fact in facts for anchor in fact.get("about", ()))
    assert example("check", "--stale") == []


def test_its_checks_stop_an_agent_and_fail_lint(repo, example, monkeypatch):
    monkeypatch.setenv("MPFS_VAULT", str(repo.path / "example-vault"))
    agent = Agent(repo)
    said = agent.run("pip install httpx", really=False)
    assert said.decision == "deny" and "Use uv, never pip" in said.text
    assert agent.run("uv add httpx", really=False).decision == ""
    repo.write("rides.py", "start = datetime.now(UTC)\nend = datetime.now()\n")
    (breach,) = repo.mpfs("lint", "--json", code=1).json
    assert (breach["ref"], breach["line"]) == ("shared:architecture/time-zones", 2)


def test_its_known_error_brings_the_fix(example):
    error = 'E   psycopg.errors.UndefinedObject: type "{}" does not exist\nLINE 4: position'
    for name, is_known in (("geography", True), ("citext", False)):
        text = example("inject", "--error", error.format(name))["text"]
        assert ("Stop it and run `make dev`" in text) == is_known
