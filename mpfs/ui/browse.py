"""Narrowing the list of facts to what an address asks for."""

from collections import Counter
from collections.abc import Callable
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
    "dead": "With dead names",
    "idle": "Never given",
    "unreviewed": "By an agent",
    "expired": "Expired",
    "superseded": "Deleted",
}
_MOST_HITS = 30


def _states(fact: Fact) -> list[str]:
    if fact.status != "active":
        return [fact.status]
    marks = {
        "active": True,
        "always": fact.always,
        "checked": fact.checks,
        "errors": fact.on_error,
        "stale": fact.stale or fact.orphaned,
        "dead": fact.missing_names,
        "unreviewed": fact.by_agent,
    }
    return [state for state, mark in marks.items() if mark]


def _folders(fact: Fact) -> list[str]:
    parts = fact.namespace.split("/") if fact.namespace else []
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


FACETS: dict[str, Callable[[Fact], list[str]]] = {
    "state": _states,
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
    is_vault_empty: bool


def browse(page: WebPage, given: QueryParams) -> Browsed:
    chosen = {name: given.get(name, "") for name in ("q", "meaning", *FACETS)}
    wanted = chosen | {"state": chosen["state"] or "active"}
    counts: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    if chosen["state"] == "dead":
        page.mark_dead_names()
    listed, facts = page.listed(), []
    idle = set(page.vault.report()["never_given"] if chosen["state"] == "idle" else ())
    for fact in _matching(page, listed, chosen["q"], "hybrid" if chosen["meaning"] else "text"):
        values = {name: of(fact) for name, of in FACETS.items()}
        if idle and fact.ref in idle:
            values["state"].append("idle")
        unmet = [name for name in FACETS if wanted[name] and wanted[name] not in values[name]]
        if not unmet:
            facts.append(fact)
        if len(unmet) < 2:
            for name in unmet or FACETS:
                for value in values[name]:
                    counts[name][value] += 1
    return Browsed(facts, counts, chosen, not listed)


def _matching(page: WebPage, listed: list[Fact], query: str, mode: str) -> list[Fact]:
    """The facts that hold all that was typed, which may be half a word, with the best first.

    What else a search finds is added only if it is by meaning, or if no fact holds it all.
    """
    words = query.casefold().split()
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
