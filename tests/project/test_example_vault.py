"""The vault that a new user searches first."""

import shutil
from pathlib import Path

import pytest
from support import ids

EXAMPLE = Path(__file__).parents[2] / "example-vault"


@pytest.fixture
def example(repo):
    shutil.copytree(EXAMPLE, repo.path / "example-vault")
    repo.commit()
    return lambda *arguments: repo.mpfs(*arguments, "--vault", "example-vault", "--json").json


def test_it_passes_check_and_has_what_init_writes_today(repo, example):
    assert example("check") == []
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
