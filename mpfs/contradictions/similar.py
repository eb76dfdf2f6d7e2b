"""What a write shows and retires: the facts on the same subject."""

import contextlib
import itertools
import math
from typing import NamedTuple

from mpfs.contradictions import alarms, topics
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.compare import Relation
from mpfs.contradictions.distinct import is_settled
from mpfs.contradictions.topics import TopicTable, of_row
from mpfs.errors import StorageError
from mpfs.index.catalog import BusyError, Row
from mpfs.lookup.rows import live_rows
from mpfs.model.fact import Fact
from mpfs.runtime.request import Request
from mpfs.text.display import clip, one_line

_MOST_SHOWN = 5
_MOST_TOPICS = 24
_MOST_WEIGHED = 1000  # rows, counted once for each topic
_READ = 24  # rows
_LEAST_COMPARED = 0.2
_LEAST_SCORE = 0.27  # to be shown without a clash
_SHARE_OF_BEST = 0.4
_LIGHT = 0.3
_SENTENCE = 3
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
    text = alarms.text_of(own)
    found = []
    scored = _scored(request, own)
    for score, row in scored[:_MOST_SHOWN]:
        relation = compare.relation(text, alarms.text_of(row))
        if relation != "related" and is_settled(request, own, row):
            relation = "related"
        if relation == "contradicts" and not alarms.can_meet(own, row):
            relation = "related"
        if relation != "related" or score >= max(_LEAST_SCORE, _SHARE_OF_BEST * scored[0][0]):
            found.append(Neighbour(row, relation))
    return sorted(found, key=lambda each: list(_RELATIONS).index(each.relation))


def _scored(request: Request, own: Row) -> list[tuple[float, Row]]:
    """Rows that share topics with `own`, the closest first. Only visible facts weigh a topic."""
    table = TopicTable(request.catalog, request.audiences)
    ours = of_row(own)
    wanted = sorted(ours - topics.LIGHT, key=lambda topic: (-len(topic), topic))
    counts = table.counts(wanted[:_MOST_TOPICS])
    weights = {topic: _weight(topic, counts.get(topic, 0)) for topic in ours}
    rows = table.best({topic: weights[topic] for topic in _rarest(counts)}, _READ)
    scored = [
        (_score(weights, of_row(row)), row)
        for row in live_rows(request, rows)
        if row.path != own.path
    ]
    close = [(score, row) for score, row in scored if score >= _LEAST_COMPARED]
    return sorted(close, key=lambda each: (-each[0], each[1].path))


def _rarest(counts: dict[str, int]) -> list[str]:
    """The topics to look up: two at least, and more while their facts are few."""
    ranked = sorted((number, topic) for topic, number in counts.items() if number)
    totals = itertools.accumulate(number for number, _ in ranked)
    few = sum(total <= _MOST_WEIGHED for total in totals)
    return [topic for _, topic in ranked[: max(few, 2)]]


def _weight(topic: str, holders: int) -> float:
    rarity = 1 / math.log2(2 + max(holders, 2))
    return rarity * _LIGHT if topic in topics.LIGHT else rarity


def _score(weights: dict[str, float], theirs: set[str]) -> float:
    """From 0 to 1: how much of each text the other has, the shorter counting for more."""
    shared = topics.in_common(weights.keys(), theirs)
    heavy = len(shared - topics.LIGHT)
    sizes = [len(each - topics.LIGHT - topics.FAMILIES) for each in (set(weights), theirs)]
    if not heavy or (heavy == 1 and max(sizes) > _SHORT):
        return 0
    whole = sum(weight for topic, weight in weights.items() if topic not in topics.FAMILIES)
    ours = sum(weights[topic] for topic in shared) / whole
    size = min(sizes[1], _SENTENCE * sizes[0])  # a long fact may say it in one of its sentences
    share = (heavy + _LIGHT * (len(shared) - heavy)) / max(size, 1)
    smaller, larger = sorted((min(ours, 1), min(share, 1)))
    return float(larger**0.6 * smaller**0.4)
