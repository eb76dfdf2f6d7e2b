"""Measure what search finds, what is injected and what is packed. Prints Markdown tables.

    python benchmarks/recall.py [--locomo PATH] [--team FOLDER]... [--only PART]...

Everything is asked through the public API, with default settings, in temporary vaults. Only the
ablation and the token count reach inside. See `docs/benchmarks.md`.
"""

import argparse
import bisect
import contextlib
import functools
import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from unittest import mock

import recall_data as data
from recall_data import EVIDENCE, Case, Question

from mpfs import Fact, Vault
from mpfs.embeddings.loader import Models
from mpfs.search import candidates, query, signals

DATA = Path(__file__).parent / "data"
OWN_TEAM, UNSEEN_TEAM, LANGUAGES = DATA / "mobile-team", DATA / "game-studio", DATA / "languages"
BUDGETS = (1000, 2000, 4000)
LARGE_VAULT = 5000
DEEP = 200  # results read to find ten sittings, or to fill a budget

Asked = list[tuple[Vault, Question]]


class Measure(NamedTuple):
    """A column of the search tables."""

    name: str
    asked: Asked
    limit: int
    score: Callable[[list[Fact], Question], float]


class Vaults(contextlib.ExitStack):
    def asked(self, cases: Iterable[Case]) -> Asked:
        """Each question, with a new vault that holds its case's records."""
        pairs = []
        for case in cases:
            folder = self.enter_context(tempfile.TemporaryDirectory())
            vault = self.enter_context(Vault.init(Path(folder, ".mpfs")))
            if failed := vault.import_facts(case.records)["failed"]:
                raise SystemExit(f"a record could not be imported: {failed[0]}")
            vault.reindex()
            pairs += [(vault, question) for question in case.questions]
        return pairs


def carried(facts: Iterable[Fact]) -> set[str]:
    return {name for fact in facts for name in fact.extra.get(EVIDENCE, ())}


def evidence_found(facts: Iterable[Fact], question: Question) -> float:
    return len(question.evidence & carried(facts)) / len(question.evidence)


def sittings_found(facts: list[Fact], question: Question) -> float:
    first = [*dict.fromkeys(fact.source for fact in facts)][:10]
    wanted = {f"session_{int(turn[1:].partition(':')[0])}" for turn in question.evidence}
    return len(wanted.intersection(first)) / len(wanted)


def ranked(vault: Vault, question: Question, limit: int, mode: str = "hybrid") -> list[Fact]:
    return [hit.fact for hit in vault.search(question.text, limit=limit, mode=mode)]


def recall(measure: Measure, mode: str = "hybrid") -> float:
    return mean(
        measure.score(ranked(vault, question, measure.limit, mode), question)
        for vault, question in measure.asked
        if question.evidence
    )


def table(title: str, heads: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    heads = [title, *heads]
    print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def compare_modes(measures: list[Measure]) -> None:
    modes = ("text", "vector", "hybrid")
    table("set", modes, ([m.name, *(recall(m, mode) for mode in modes)] for m in measures))


def compare_kinds(measure: Measure) -> None:
    kinds = sorted({question.kind for _, question in measure.asked if question.evidence})
    groups = ([pair for pair in measure.asked if pair[1].kind == kind] for kind in kinds)
    table("kind", kinds, [[measure.name, *(recall(measure._replace(asked=g)) for g in groups)]])


def ablations() -> Iterator[tuple[str, contextlib.AbstractContextManager[Any]]]:
    yield "everything", contextlib.nullcontext()
    for signal in (it for it in signals.WEIGHTS if it is not signals.meaning):  # the stand-by
        yield f"without `{signal.__name__}`", mock.patch.dict(signals.WEIGHTS, {signal: 0.0})
    yield "without `fusion` in the score", mock.patch.object(candidates, "_FUSION_WEIGHT", 1e-6)
    yield "without neighbours", mock.patch.object(signals, "around", lambda _, n: (n, {}))
    yield "without mending typos", mock.patch.object(query, "corrections", lambda *_: {})
    yield "fusion alone", mock.patch.object(candidates, "_read_closely", lambda *given: given[-1])
    yield "no context model", mock.patch.object(Models, "encoder", lambda *_, **__: None)
    yield "no embedding model", mock.patch.object(Models, "embedder", lambda *_: None)


def ablate(measures: list[Measure]) -> None:
    def rows() -> Iterator[list[object]]:
        for name, change in ablations():
            with change:
                yield [name, *map(recall, measures)]

    table("hybrid search", (measure.name for measure in measures), rows())


def injected(asked: Asked) -> list[float]:
    """The share of silence where no fact applies, and of a relevant fact where one does."""
    silent, helped = [], []
    for vault, question in asked:
        given = [packed.ref for packed in vault.inject(question.text).facts]
        if question.evidence:
            helped.append(bool(given) and evidence_found(vault.expand(given), question) > 0)
        else:
            silent.append(not given)
    return [float(mean(silent)), float(mean(helped))]


def compare_injection(name: str, case: Case) -> None:
    variants = {
        "5 facts": data.in_fives(case),
        f"{len(case.records)} facts": [case],
        f"{LARGE_VAULT:,} facts": [data.padded(case, LARGE_VAULT)],
        f"{len(case.records)} facts, 100 lines pasted": [data.with_paste(case)],
    }
    with Vaults() as vaults:
        rows = ([size, *injected(vaults.asked(cases))] for size, cases in variants.items())
        table(f"injection: {name}", ("silent when none applies", "a relevant fact given"), rows)


def packed(vault: Vault, question: Question, facts: list[Fact]) -> Iterator[float]:
    """For each budget: evidence in `context` in full, in it at all, and in the top that fits."""
    count = vault._connection.run(lambda it: it.models.counter(it.settings.tokenizer)).count
    best = ranked(vault, question, DEEP)
    totals = [*itertools.accumulate(count(f"{fact.content}\n") for fact in best)]
    for budget in BUDGETS:
        levels = {it.id: it.level for it in vault.context(question.text, budget=budget).facts}
        yield evidence_found((fact for fact in facts if levels.get(fact.id) == "full"), question)
        yield evidence_found((fact for fact in facts if fact.id in levels), question)
        yield evidence_found(best[: bisect.bisect(totals, budget)], question)


def compare_packing(measures: list[Measure]) -> None:
    def rows(measure: Measure) -> Iterator[list[object]]:
        facts = functools.cache(Vault.list_facts)
        shares = [[*packed(vault, q, facts(vault))] for vault, q in measure.asked if q.evidence]
        means = map(mean, zip(*shares, strict=True))
        for budget in BUDGETS:
            yield [measure.name, f"{budget:,}", *itertools.islice(means, 3)]

    heads = ("tokens", "`context`, in full", "`context`, at any level", "top results in full")
    table("packing", heads, itertools.chain.from_iterable(map(rows, measures)))


def options() -> argparse.Namespace:
    parts = ("search", "ablation", "injection", "packing")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--locomo", type=Path, help="locomo10.json, or a folder of conversations")
    parser.add_argument(
        "--team", type=Path, action="append", default=[], help="has facts.jsonl and queries.jsonl"
    )
    parser.add_argument("--only", choices=parts, action="append", help="default: every part")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth LoCoMo question")
    given = parser.parse_args()
    given.only = given.only or parts
    for path in filter(None, [given.locomo, *(folder / "facts.jsonl" for folder in given.team)]):
        if not path.exists():
            parser.error(f"{path} does not exist")
    return given


def main() -> None:
    given = options()
    teams = {
        folder.resolve().name: data.team(folder) for folder in (*given.team, OWN_TEAM, UNSEEN_TEAM)
    }
    with Vaults() as vaults:
        measures, sittings = [], []
        if given.locomo:
            for read in (data.turns, data.observations):
                asked = vaults.asked(map(read, data.conversations(given.locomo)))[:: given.every]
                measures.append(Measure(f"LoCoMo {read.__name__}", asked, 10, evidence_found))
            sittings = [Measure("LoCoMo sittings", measures[0].asked, DEEP, sittings_found)]
        of_teams = [Measure(n, vaults.asked([c]), 5, evidence_found) for n, c in teams.items()]
        if "search" in given.only:
            compare_modes(measures + sittings + of_teams)
            for measure in of_teams:
                compare_kinds(measure)
        if "ablation" in given.only:
            ablate(measures + of_teams)
        if "packing" in given.only:
            compare_packing(measures + of_teams)
    if "injection" in given.only:
        for name, case in teams.items():
            compare_injection(name, case)
        with Vaults() as vaults:
            row = ["13 languages", *injected(vaults.asked([data.team(LANGUAGES)]))]
            table("injection", ("silent on small talk", "a relevant fact given"), [row])


if __name__ == "__main__":
    main()
