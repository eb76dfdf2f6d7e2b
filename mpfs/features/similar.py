"""What a write shows and retires: the facts on the same subject."""

import contextlib
import itertools
import math
from typing import NamedTuple

from mpfs.claims import compare, topics
from mpfs.claims.compare import Relation
from mpfs.errors import StorageError
from mpfs.features import contradictions
from mpfs.features.distinct import is_settled
from mpfs.features.facts import live_rows
from mpfs.index.catalog import BusyError, Row
from mpfs.index.topics import MOST_HOLDERS, Topics, of_row
from mpfs.model.display import clip, one_line
from mpfs.model.fact import Fact
from mpfs.runtime.request import Request

MOST_SHOWN = 5
_MOST_TOPICS = 24
_MOST_PAIRS = 4  # of common topics, that are looked up together
_READ = 20  # rows
_COMPARED = 7
_LEAST_SCORE = 0.27
_SHARE_OF_BEST = 0.4
_LIGHT = 0.3
_SHORT = 5  # words, up to which one in common is a subject
_QUOTED = 160
_RELATIONS = {"contradicts": "Contradicts", "same": "Repeats", "related": "Similar to"}


class Neighbour(NamedTuple):
    row: Row
    relation: Relation


def attach(request: Request, fact: Fact, own: Row) -> None:
    """Fill in `similar` for a fact that is safely written, whatever befalls the index now."""
    found = []
    with contextlib.suppress(BusyError, StorageError):
        found = request.run(lambda again: neighbours(again, own))
    fact.similar = [each.row.ref for each in found]
    fact.similar_facts = [
        {"ref": row.ref, "relation": relation, "content": row.fields["content"]}
        for row, relation in found
    ]


def advice(fact: Fact, retire: str, both_hold: str) -> list[str]:
    """The lines that tell a writer of the fact's neighbours, and what to do about them.

    `retire` and `both_hold` are the caller's way to do each, with `{ref}` for the other fact and
    `{own}` for this one. Only a neighbour that clashes or repeats is quoted in full.
    """
    lines = [f"Replaced {one_line(ref)}." for ref in fact.replaced or ()]
    listed = fact.similar_facts or []
    for each in listed:
        room = _QUOTED if each["relation"] == "related" else 3 * _QUOTED
        text = clip(one_line(" ".join(each["content"].split())), room)
        lines.append(f"{_RELATIONS[each['relation']]} {one_line(each['ref'])}: {text}")
    if not listed:
        return lines
    if listed[0]["relation"] == "related":
        return [*lines, f"If this makes one of them wrong, {retire.format(ref='REF')}."]
    refs = {"ref": one_line(listed[0]["ref"]), "own": one_line(fact.ref)}
    return [
        *lines,
        f"If this takes its place, {retire.format(**refs)}.",
        f"If both hold, {both_hold.format(**refs)}.",
    ]


def neighbours(request: Request, own: Row) -> list[Neighbour]:
    """The caller's live facts on the subject of `own`, those that contradict it first."""
    request.refresh()
    text = contradictions.text_of(own)
    found = []
    scored = _scored(request, own)
    for score, row in scored[:_COMPARED]:
        relation = compare.relation(text, contradictions.text_of(row))
        if relation != "related" and is_settled(request, own, row):
            relation = "related"
        if relation == "contradicts" and not contradictions.can_meet(own, row):
            relation = "related"
        if relation != "related" or score >= max(_LEAST_SCORE, _SHARE_OF_BEST * scored[0][0]):
            found.append(Neighbour(row, relation))
    return sorted(found, key=lambda each: list(_RELATIONS).index(each.relation))[:MOST_SHOWN]


def _scored(request: Request, own: Row) -> list[tuple[float, Row]]:
    """Rows that share topics with `own`, the closest first. Only visible facts weigh a topic."""
    table = Topics(request.catalog, request.audiences)
    ours = of_row(own)
    holders = _holders(table, ours)
    weights = {topic: _weight(topic, len(holders.get(topic, ()))) for topic in ours}
    totals: dict[int, float] = {}
    for topic, numbers in holders.items():
        for number in numbers:
            totals[number] = totals.get(number, 0) + weights[topic]
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:_READ]
    rows = [*request.catalog.rows_among("n", best), *table.unlisted()]
    scored = [
        (_score(weights, of_row(row)), row)
        for row in live_rows(request, rows)
        if row.path != own.path and row.audience in request.audiences
    ]
    close = [(score, row) for score, row in scored if score >= _LEAST_SCORE / 2]
    return sorted(close, key=lambda each: (-each[0], each[1].path))


def _holders(table: Topics, ours: set[str]) -> dict[str, set[int]]:
    """A common topic lists only its newest rows, so those are also looked up together."""
    wanted = sorted(ours, key=lambda topic: (topics.is_light(topic), -len(topic), topic))
    holders = {topic: set(table.holders(topic)) for topic in wanted[:_MOST_TOPICS]}
    common = [t for t in holders if len(holders[t]) == MOST_HOLDERS and not topics.is_light(t)]
    groups = [*itertools.islice(itertools.pairwise(common), _MOST_PAIRS)]
    for group in [*groups, tuple(common)] if len(common) > 2 else groups:
        numbers = table.holders(*group)
        for topic in group:
            holders[topic].update(numbers)
    return holders


def _weight(topic: str, holders: int) -> float:
    rarity = 1 / math.log2(2 + max(holders, 2))
    return rarity * _LIGHT if topics.is_light(topic) else rarity


def _score(weights: dict[str, float], theirs: set[str]) -> float:
    """From 0 to 1: how much of each text the other has, the shorter counting for more."""
    shared = topics.in_common(weights.keys(), theirs)
    heavy = sum(not topics.is_light(topic) for topic in shared)
    sizes = [sum(map(topics.is_word, each)) for each in (weights, theirs)]
    if not heavy or (heavy == 1 and max(sizes) > _SHORT):
        return 0
    whole = sum(weight for topic, weight in weights.items() if not topics.is_family(topic))
    ours = sum(weights[topic] for topic in shared) / whole
    smaller, larger = sorted((min(ours, 1), min(heavy / max(sizes[1], 1), 1)))
    return float(larger**0.6 * smaller**0.4)
