"""Which matches count as relevant, and what besides relevance orders a recall."""

import json
from pathlib import Path

import numpy as np
import pytest
from model2vec import StaticModel

from mpfs import Vault

STAGING = "The staging database runs Postgres 16 and is wiped every Monday."
FACTS = [
    STAGING,
    "Releases go out through ArgoCD on Tuesdays, a day ahead of the right review.",
    "Invoices are rendered with WeasyPrint, pinned at 61.2.",
    "Lazy loading under asyncio raises MissingGreenlet; use selectinload.",
    "Thanks to the cache, pages go out in under a second.",
]
IDLE = ["thanks, go on", "Why does the moon look bigger near the horizon?", "今天天气很好", "42"]
IDLE += ["Right, go ahead."]
PASTE = "\n".join(f"    total_{n} = compute(width * {n}) + offset" for n in range(200))


def injected(vault, prompt):
    refs = [fact.ref for fact in vault.inject(prompt).facts]
    return [fact.content for fact in vault.expand(refs)] if refs else []


def recalled(vault, query, **how):
    return [hit.fact.key for hit in vault.recall(query, **how)]


@pytest.fixture(params=["no model", "model"])
def any_model(request):
    if request.param == "model":
        request.getfixturevalue("model")


@pytest.mark.parametrize("size", [1, 5, 400])
def test_a_relevant_fact_is_injected_and_nothing_else(any_model, repo, vault, size):
    filler = (f"Queue {n} is drained by worker pool {n % 7}." for n in range(size))
    for n, content in zip(range(size), [*FACTS, *filler], strict=False):
        repo.fact(f"shared/{n}.yaml", f"content: {content}\n")
    for prompt in ("Which version of Postgres is on staging?", "postgres", "when is it wiped?"):
        assert injected(vault, prompt) == [STAGING]
    assert [injected(vault, prompt) for prompt in IDLE] == [[]] * len(IDLE)


def test_a_paste_neither_hides_a_question_nor_passes_for_one(any_model, vault):
    vault.import_facts({"content": content} for content in FACTS)
    question = "Why was the staging database wiped?"
    assert injected(vault, f"{question}\n{PASTE}") == [STAGING]
    assert injected(vault, f"{PASTE}\n{question}") == [STAGING]
    assert injected(vault, f"Tidy this up:\n{PASTE}") == []
    trace = f"Tidy this up:\n{PASTE}\nsqlalchemy.exc.MissingGreenlet: no greenlet\nexit 1"
    assert injected(vault, trace) == [FACTS[3]]


def test_a_long_fact_is_not_relevant_for_being_long(model, vault):
    team = Path(__file__).parents[2] / "benchmarks/data/mobile-team/facts.jsonl"
    said = [json.loads(line)["content"] for line in team.read_text("utf-8").splitlines()]
    vault.remember(" ".join(said[:14]))
    assert injected(vault, "How does a hash map handle collisions?") == []
    assert injected(vault, "Which JDK and Gradle do we build with?")


def test_a_subject_with_many_facts_is_still_relevant(any_model, vault):
    vault.import_facts({"content": f"Deploy step {n} needs approval."} for n in range(40))
    assert len(injected(vault, "how do we deploy?")) == 3


def test_a_language_that_the_model_cannot_read_is_judged_by_its_words(model, vault):
    facts = ["数据库每晚备份", "Сервер перезапускается ночью"]
    vault.import_facts({"content": content} for content in facts)
    assert injected(vault, "数据库什么时候备份") == facts[:1]
    assert injected(vault, "когда перезапускается сервер") == facts[1:]
    assert injected(vault, "расскажи смешной анекдот") == injected(vault, "今天天气很好") == []


def test_a_model_that_finds_everything_alike_is_allowed_for(model, repo, tmp_path, monkeypatch):
    real = StaticModel.from_pretrained(model, force_download=False)
    lengths = np.linalg.norm(real.embedding, axis=1, keepdims=True)
    skewed = StaticModel(real.embedding + lengths / 16, real.tokenizer, normalize=True)
    skewed.save_pretrained(tmp_path / "skewed")
    assert skewed.encode(IDLE[1]) @ skewed.encode(STAGING) > 0.8
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(tmp_path / "skewed"))
    with Vault.open(repo.vault) as vault:
        vault.import_facts({"content": content} for content in FACTS)
        assert injected(vault, "Which version of Postgres is on staging?") == [STAGING]
        assert injected(vault, IDLE[1]) == []


def test_the_passage_that_answers_is_packed_from_a_small_document(any_model, repo, vault):
    repo.settings('[knowledge]\npaths = ["guide.md"]')
    repo.write(
        "guide.md",
        "# Install\nThe service needs Python.\n"
        "# Rollback\nTo undo a release of the service, revert the image tag in the gitops repo.\n"
        "# Logs\nThe service logs to Loki.\n",
    )
    chunks = vault.context("How do I undo a bad release of the service?").chunks
    assert [chunk["heading"] for chunk in chunks] == ["Rollback"]


@pytest.mark.parametrize(
    "edge", [{"importance": 0.9}, {"confidence": 1.0}, {"created": "2027-02-25"}]
)
@pytest.mark.parametrize("favoured", ["b", "c"])
def test_each_factor_settles_a_tie(vault, edge, favoured):
    same = {"content": "The proxy listens on 8080.", "created": "2026-01-01"}
    vault.import_facts(same | {"key": key} | (edge if key == favoured else {}) for key in "bc")
    assert recalled(vault, "proxy")[0] == favoured


def test_use_settles_a_tie_but_does_not_lock_a_fact_in(vault, clock):
    for key in ("east", "west"):
        vault.remember("The proxy listens on 8080.", key=key)
    for _ in range(30):
        assert recalled(vault, "west proxy", limit=1) == ["west"]
    assert recalled(vault, "proxy") == ["west", "east"]
    clock.advance(100)
    assert recalled(vault, "proxy", limit=1) == ["west"]
    vault.remember("The proxy listens on 9090.", key="north")
    assert recalled(vault, "proxy", limit=1) == ["north"]


def test_a_clearly_better_match_beats_every_other_factor(any_model, vault):
    weak = {"importance": 0, "confidence": 0.1, "created": "2020-01-01"}
    vault.import_facts(
        [{"key": "exact", "content": "The staging database is on port 5433."} | weak]
    )
    vault.remember("The staging cluster has no port open.", key="loud", importance=1)
    for _ in range(30):
        vault.recall("cluster", limit=1)
    hits = vault.recall("staging database port", explain=True)
    assert [hit.fact.key for hit in hits] == ["exact", "loud"]
    factors = [hits[1].explain[name] for name in ("recency", "use", "importance", "confidence")]
    assert hits[1].score == pytest.approx(hits[1].explain["relevance"] * np.prod(factors), abs=1e-5)
    assert min(factors[:3]) > 1


@pytest.mark.parametrize("models", ["none", "model", "transformer"])
@pytest.mark.parametrize(
    ("fact", "idle", "asking"),
    [
        (
            "Die Tests laufen für jeden Commit in der Pipeline.",
            ["Vielen Dank für die Mühe mit der Sache", "Die Blumen für den Garten der Nachbarn"],
            "Wann laufen die Tests?",
        ),
        (
            "Les tests tournent dans le pipeline pour tous les commits avec une base vide.",
            ["Merci pour tous les conseils dans une telle affaire", "Une table pour les amis"],
            "Quand tournent les tests ?",
        ),
        (
            "Las pruebas corren para cada commit con una base que está vacía.",
            ["Gracias por la paciencia con una cosa que está para llorar"],
            "¿Cuándo corren las pruebas?",
        ),
    ],
)
def test_short_words_alone_do_not_make_a_foreign_fact_relevant(
    request, repo, models, fact, idle, asking
):
    if models != "none":
        request.getfixturevalue(models)
    with Vault.open(repo.vault) as vault:
        vault.remember(fact)
        assert [prompt for prompt in idle if injected(vault, prompt)] == []
        assert injected(vault, asking) == [fact]


def test_rules_of_one_file_are_marked_as_contradicting_only_once_one_is_edited(repo, vault):
    def marks():
        return vault.inject("Are pull requests squash-merged?").text.count("contradicts")

    rules = ["Pull requests are squash-merged.", "Pull requests are never squash-merged."]
    file = repo.write("AGENTS.md", "".join(f"- {rule}\n" for rule in rules))
    repo.mpfs("import", "AGENTS.md")
    file.unlink()
    assert len(vault.inject("Are pull requests squash-merged?").facts) == 2 and marks() == 0
    (denial,) = (fact for fact in vault.list_facts() if "never" in fact.content)
    vault.update(denial.ref, content="Pull requests are not squash-merged.")
    assert marks() == 2
