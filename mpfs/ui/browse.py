"""Narrowing the list of facts to what an address asks for."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from starlette.datastructures import QueryParams

from mpfs.model.fact import Fact
from mpfs.ui.page import WebPage

STATES = {
    "active": "Active",
    "always": "Always given",
    "checked": "With checks",
    "errors": "Known errors",
    "stale": "Stale",
    "unreviewed": "By an agent",
    "expired": "Expired",
    "superseded": "Deleted",
}
_MOST_HITS = 30


def _states(fact: Fact) -> Iterator[str]:
    yield fact.status
    if fact.status == "active":
        marks = {
            "always": fact.always,
            "checked": fact.checks,
            "errors": fact.on_error,
            "stale": fact.stale or fact.orphaned,
            "unreviewed": fact.by_agent,
        }
        yield from (state for state, mark in marks.items() if mark)


def _folders(fact: Fact) -> list[str]:
    parts = fact.namespace.split("/") if fact.namespace else []
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


FACETS: dict[str, Callable[[Fact], list[str]]] = {
    "state": lambda fact: [*_states(fact)],
    "scope": lambda fact: [fact.scope],
    "vault": lambda fact: [fact.vault],
    "folder": _folders,
    "source": lambda fact: [fact.source] if fact.source else [],
}


class Browsed(NamedTuple):
    """The facts asked for, and for each facet how many each of its values would give."""

    facts: list[Fact]
    counts: dict[str, Counter[str]]
    chosen: dict[str, str]


def browse(page: WebPage, given: QueryParams) -> Browsed:
    chosen = {name: given.get(name, "") for name in ("q", "meaning", *FACETS)}
    wanted = chosen | {"state": chosen["state"] or "active"}
    counts: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    facts = []
    for fact in _matching(page, chosen["q"], "hybrid" if chosen["meaning"] else "text"):
        values = {name: of(fact) for name, of in FACETS.items()}
        unmet = [name for name in FACETS if wanted[name] and wanted[name] not in values[name]]
        if not unmet:
            facts.append(fact)
        if len(unmet) < 2:
            for name in unmet or FACETS:
                for value in values[name]:
                    counts[name][value] += 1
    return Browsed(facts, counts, chosen)


def _matching(page: WebPage, query: str, mode: str) -> list[Fact]:
    """The facts that hold all that was typed, which may be half a word, with the best first.

    What else a search finds is added only if it is by meaning, or if no fact holds it all.
    """
    listed, words = page.listed(), query.casefold().split()
    if not words:
        return listed
    hits = page.vault.search(query, limit=_MOST_HITS, mode=mode)
    ranks = {hit.fact.ref: rank for rank, hit in enumerate(hits)}
    texts = (f"{it.ref} {it.content} {' '.join(it.keywords)}".casefold() for it in listed)
    found = {
        fact.ref: fact
        for fact, text in zip(listed, texts, strict=True)
        if all(word in text for word in words)
    }
    if mode == "hybrid" or not found:
        found = {hit.fact.ref: hit.fact for hit in hits} | found
    return sorted(found.values(), key=lambda fact: ranks.get(fact.ref, _MOST_HITS))
