"""Ranking and the gate with the real encoder, on the benchmark's sets."""

import json
from pathlib import Path
from statistics import mean

import pytest
from support import ids

from mpfs.lookup.rows import filter_for
from mpfs.search import find

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def data(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import recall_data

    return recall_data


def fill(repo, case, **fields):
    for seq, record in enumerate(case.records):
        said = {"content": record["content"], "created": "2026-01-01", "seq": seq} | fields
        repo.fact(f"shared/{record['key']}.yaml", json.dumps(said))


def judged(vault, prompt):
    return vault._connection.run(
        lambda it: it.refresh() or find.find(it, prompt, filter_for(it), 10, judge=True)
    )


def given(vault, prompt):
    return [each.row.place.id for each in judged(vault, prompt) if each.is_relevant][:3]


def test_the_team_set_meets_its_floors(transformer, repo, vault, data):
    case = data.team(BENCHMARKS / "data/mobile-team")
    vault.import_facts(case.records)
    found, helped, silent, answered = [], [], [], []
    for text, _, evidence in case.questions:
        best = judged(vault, text)
        keys = [each.row.fields["key"] for each in best]
        passed = [key for key, each in zip(keys, best, strict=True) if each.is_relevant][:3]
        if evidence:
            found.append(len(evidence.intersection(keys[:5])) / len(evidence))
            helped.append(bool(evidence.intersection(passed)))
            answered.append(find.matches_well(best))
        else:
            silent.append(not passed)
    assert mean(found) >= 0.85 and mean(helped) >= 0.73 and mean(silent) >= 0.9
    assert mean(answered) >= 0.9
    for unknown in ("recipe for pancakes", "Kafka consumer groups", "parental leave policy"):
        assert not find.matches_well(judged(vault, unknown))


@pytest.mark.parametrize("models", [None, "model", "transformer"])
def test_small_talk_in_any_language_gets_nothing(models, request, repo, data):
    if models:
        request.getfixturevalue(models)
    vault, case = request.getfixturevalue("vault"), data.team(BENCHMARKS / "data/languages")
    fill(repo, case)
    assert given(vault, "Gracias por la ayuda") == []
    silent = [not given(vault, q.text) for q in case.questions if not q.evidence]
    helped = [bool(q.evidence & {*given(vault, q.text)}) for q in case.questions if q.evidence]
    assert mean(silent) >= 0.85 and mean(helped) >= 0.85


@pytest.mark.parametrize("mode", ["hybrid", "text", "vector"])
def test_a_limit_only_cuts_the_list(model, repo, vault, data, mode):
    case = data.team(BENCHMARKS / "data/mobile-team")
    many = data.padded(case, 400).records
    fill(repo, case._replace(records=[r | {"key": n} for n, r in enumerate(many)]), source="chat")
    for question in case.questions[::12]:
        hits = vault.search(question.text, limit=400, mode=mode)
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        for limit in (1, 5, 70, 200):
            assert ids(vault.search(question.text, limit=limit, mode=mode)) == ids(hits)[:limit]


@pytest.mark.parametrize("source", ["AGENTS.md", ".cursorrules", "web/.cursor/rules/a.mdc"])
def test_the_bullets_of_a_file_lend_each_other_nothing(repo, vault, data, source):
    case = data.team(BENCHMARKS / "data/mobile-team")

    def answers():
        asked = (question.text for question in case.questions[:63:4])
        return [{hit.fact.id: hit.score for hit in vault.search(text, limit=99)} for text in asked]

    fill(repo, case)
    alone = answers()
    fill(repo, case, source=source)
    assert answers() == [pytest.approx(each, abs=0.01) for each in alone]


def test_a_fact_with_a_key_stands_alone_unless_it_is_a_turn(vault):
    for speaker, source in (("", "notes"), ("Ann: ", "chat")):
        turns = {"asked": "Which region hosts backups?", "told": "Frankfurt."}
        vault.import_facts(
            {"key": f"{source}-{key}", "content": speaker + text, "source": source}
            for key, text in turns.items()
        )
    assert set(ids(vault.search("backup region"))) == {"notes-asked", "chat-asked", "chat-told"}


def test_relevance_is_given_for_each_of_the_nearest_rows(transformer, vault):
    vault.remember("Run the tests with pytest before every commit.", key="tests")
    vault.remember("The logo is green.", key="logo")

    def ask(request):
        request.refresh()
        asked = ("pytest tests/test_a.py", "ok")
        found = (find.nearest(request, it, filter_for(request)) for it in asked)
        return [{each.row.fields["key"]: each.relevance for each in some} for some in found]

    command, assent = vault._connection.run(ask)
    assert command["tests"] > 1 > command.get("logo", 0) and not any(assent.values())


def test_recall_that_matches_nothing_well_gives_no_hit(transformer, vault):
    vault.remember("The logo is green.", key="logo")

    def ask(query):
        how = {"scope": None, "namespace": None, "limit": 5}
        return vault._connection.run(find.recall_judged, query, **how)[1]

    assert (ask("Kafka consumer groups"), vault.search("logo")[0].fact.hits) == (False, 0)
    assert ask("brand colours") and vault.search("logo")[0].fact.hits == 1


def test_search_for_a_file_puts_the_rules_that_apply_first(repo, vault):
    repo.write("web/a.ts", "")
    vault.remember("Tests run on every push.", key="push")
    vault.remember("Keep components small.", key="small", applies_to="*.ts")
    vault.remember("Name tests after what they check.", key="names", applies_to="web/**")
    vault.remember("It is generated.", key="made", about="web/a.ts")
    assert ids(vault.search("tests", files="web/a.ts")) == ["names", "small", "made", "push"]
