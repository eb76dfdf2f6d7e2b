"""What search finds, and what it puts first."""

import json
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpfs import Vault

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
LOOK_ALIKES = [
    "Workers still run Python 3.11.40.",
    "4 3 11",
    "The tools image has Python 3.11.4, which is pinned until the vendor ships newer wheels.",
    "app src py",
    "Requests enter through src/app.py, which wires the routes and then starts the server.",
    "Green and blue are the brand's colours.",
    "Releases are blue-green, so that a bad one is undone by switching the load balancer back.",
    "The user id is a number.",
    "Call getUserId rather than reading the session, since the session may be absent in jobs.",
]


def fill(vault, *facts, **common):
    records = [(f if isinstance(f, dict) else {"content": f}) | common for f in facts]
    assert not vault.import_facts(records)["failed"]


def found(vault, query, **how):
    return [hit.fact.content for hit in vault.search(query, **how)]


@pytest.fixture(params=["text", "hybrid", "hybrid with a model"])
def mode(request):
    if "model" in request.param:
        request.getfixturevalue("model")
    return request.param.split()[0]


def test_an_exact_identifier_comes_first(mode, vault):
    fill(vault, *LOOK_ALIKES)
    for name in ("3.11.4", "src/app.py", "app.py", "blue-green", "getUserId"):
        assert name in found(vault, name, mode=mode)[0]


def test_accents_and_other_scripts_are_found(mode, vault):
    stored = unicodedata.normalize("NFD", "Les colis partent de l'entrepôt.")
    others = {"备份": "数据库每晚备份", "배포": "배포는 화요일에", "БАЗА": "база данных"}
    fill(vault, stored, *others.values())
    asked = others | {"备份 计划": others["备份"], "库": others["备份"]}
    for query, fact in (asked | {"entrepôt": stored, "entrepot": stored}).items():
        assert found(vault, query, mode=mode)[0] == fact


def test_a_typo_still_finds_its_fact(mode, vault):
    fill(vault, "Staging is wiped on Mondays.", "Kubernetes runs the workers.", *LOOK_ALIKES)
    assert found(vault, "stagign", mode=mode)[0].startswith("Staging")
    assert found(vault, "kuberentis", mode=mode)[0].startswith("Kubernetes")


def test_a_real_word_is_not_taken_for_a_typo(model, vault):
    fill(vault, "The launch is on Friday.")
    assert "text" not in vault.search("lunch", explain=True)[0].explain


def test_a_fact_is_found_by_its_namespace_but_not_by_its_scope(repo, vault):
    repo.fact("private/default/billing/one.yaml", "content: Runs at night.\n")
    assert found(vault, "billing") == ["Runs at night."]
    assert found(vault, "private default") == []


def test_a_query_of_stop_words_finds_them(vault):
    fill(vault, "Filters are joined with AND.", "Nothing else.")
    assert found(vault, "a AND") == ["Filters are joined with AND."]


def test_any_text_is_a_query(mode, vault):
    fill(vault, "todo: say hi", "🙂", "...", "x" * 5000, *LOOK_ALIKES, source="notes")
    odd = ["todo:", "-v", 'say "hi', ">>>", "a AND", "", "\0", "🙂", "x" * 5000, " " * 999 + "."]

    @given(st.text())
    def ask(query):
        assert all(hit.score >= 0 for hit in vault.search(query, mode=mode))
        assert len(vault.inject(query).facts) <= 3

    for query in odd:
        ask.hypothesis.inner_test(query)
    ask()
    assert found(vault, "todo:", mode=mode)[0] == "todo: say hi"


def test_a_question_is_found_in_the_middle_of_a_huge_paste(mode, vault):
    fill(vault, "Lazy loading under asyncio raises MissingGreenlet.", *LOOK_ALIKES)
    log = [f"12:00:{n} INFO heartbeat {n:x} ok, nothing to report" for n in range(5000)]
    log.insert(2500, "sqlalchemy.exc.MissingGreenlet: lazy loading failed")
    assert "MissingGreenlet" in found(vault, "\n".join(log), mode=mode)[0]


def test_a_fact_is_found_by_meaning(model, vault):
    fill(vault, "The puppy sleeps in the kitchen.", *LOOK_ALIKES)
    assert found(vault, "dog", mode="text") == []
    for mode in ("vector", "hybrid"):
        assert "puppy" in found(vault, "dog", mode=mode)[0]


@pytest.mark.parametrize("is_timed", [False, True])
def test_an_answer_is_found_through_its_question(vault, is_timed):
    turns = ["Hello.", "Lunch?", "Later.", "Fine.", "Which region hosts backups?", "Frankfurt."]
    records = [
        {"content": turn, "created": f"2026-01-05T10:0{place * is_timed}:00Z"}
        for place, turn in enumerate(turns)
    ]
    fill(vault, *records, source="chat")
    fill(vault, "Unrelated.", source="another chat")
    best = found(vault, "backup region")
    assert best[:2] == turns[-2:]
    assert "Unrelated." not in best


def test_facts_with_no_source_have_no_neighbours(vault):
    fill(vault, "Which region hosts backups?", "Frankfurt.")
    assert found(vault, "backup region") == ["Which region hosts backups?"]


def test_a_neighbour_that_is_hidden_or_filtered_out_is_not_found(repo, vault):
    common = {"source": "chat", "created": "2026-01-05"}
    fill(vault, "Which region hosts backups?", seq=1, namespace="ops", **common)
    fill(vault, "Elsewhere.", seq=3, **common)
    with Vault.open(repo.vault, agent="other") as other:
        fill(other, "Frankfurt.", seq=2, **common)
    assert found(vault, "backup region") == ["Which region hosts backups?", "Elsewhere."]
    assert found(vault, "backup region", namespace="ops") == ["Which region hosts backups?"]


def test_a_date_in_the_query_picks_the_fact_of_that_time(vault):
    days = {"disk": "2026-03-08", "dns": "2026-05-08", "power": "2026-05-20"}
    fill(vault, *({"content": f"Outage: {why}.", "created": day} for why, day in days.items()))
    assert found(vault, "the outage in March")[0] == "Outage: disk."
    assert found(vault, "outage on 20 May")[0] == "Outage: power."


def test_the_fact_that_opens_with_a_name_is_about_it(vault):
    fill(vault, "Billing calls Search.", "Search calls Billing.")
    for name in ("Billing", "Search"):
        assert found(vault, f"what does {name} call?")[0].startswith(name)


def test_explain_accounts_for_the_whole_score(model, vault):
    fill(vault, *LOOK_ALIKES)
    hit = vault.search("where is src/app.py", explain=True)[0]
    assert (hit.explain["text"], hit.explain["vector"] >= 1) == (1, True)
    parts = [value for value in hit.explain.values() if isinstance(value, float)]
    assert sum(parts) == pytest.approx(hit.score, abs=1e-5)


def test_what_the_caller_cannot_see_changes_nothing(mode, repo, vault):
    fill(vault, "Backups go to tape.", "Restores are tested.", "Restores need a ticket.")
    queries = ("backup restores", "restroes", "zanzibra", "are backups on tape yet")

    def answers():
        hits = [vault.search(query, mode=mode) for query in queries]
        scores = [round(hit.score, 4) for each in hits for hit in each if mode != "text"]
        order = [[hit.fact.id for hit in each] for each in hits]
        return order, scores, [vault.inject(query).text for query in queries]

    before = answers()
    for n in range(600):
        repo.fact(f"private/other/{n}.yaml", f"content: Backups tape restroes zanzibar {n}.\n")
    vault.reindex()
    assert answers() == before


def test_the_benchmark_meets_its_floor_with_the_static_model(model, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import recall

    with recall.Vaults() as vaults:
        asked = vaults.asked([recall.data.team(recall.OWN_TEAM)])
        measure = recall.Measure("", asked, 5, recall.evidence_found)
        text, vector, hybrid = (recall.recall(measure, m) for m in ("text", "vector", "hybrid"))
        silent, helped = recall.injected(asked)
    assert hybrid >= max(text, vector, 0.8)
    assert silent >= 0.85 and helped >= 0.6


@pytest.mark.parametrize("is_one_file", [True, False])
def test_the_benchmark_reads_both_forms_of_locomo(is_one_file, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import recall

    said = {
        "session_1": [{"speaker": "A", "dia_id": "D1:1", "text": "I adopted a cat."}],
        "session_1_date_time": "1:56 pm on 8 May, 2023",
    }
    seen = {"session_1_observation": {"A": [["A has a pet.", "D1:1"]]}}
    asked = {"qa": [{"question": "Who adopted?", "evidence": ["D1:1; D1:2"], "category": 1}]}
    sample = [{"conversation": said, "observation": seen} | asked]
    file = tmp_path / "locomo10.json"
    file.write_text(json.dumps(sample if is_one_file else said | seen | asked))
    given = str(file if is_one_file else tmp_path)
    monkeypatch.setattr(sys, "argv", ["recall.py", "--locomo", given, "--only", "packing"])
    monkeypatch.setattr(recall, "BUDGETS", (1000,))
    recall.main()
    printed = capsys.readouterr().out
    assert "| LoCoMo turns | 1,000 | 0.500 | 0.500 | 0.500 |" in printed
    assert "| LoCoMo observations | 1,000 | 0.000 | 0.500 | 0.000 |" in printed
