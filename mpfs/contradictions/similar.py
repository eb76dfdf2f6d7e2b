"""What a write shows and retires: the facts on the same subject."""

import contextlib
import itertools
import math
from typing import Literal, NamedTuple

from mpfs.contradictions import alarms, topics
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.words import differing
from mpfs.contradictions.distinct import is_settled
from mpfs.contradictions.topics import TopicTable
from mpfs.errors import StorageError
from mpfs.index.catalog import BusyError, Row
from mpfs.lookup.rows import live_rows
from mpfs.model.fact import Fact
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import outline
from mpfs.text.display import clip, one_line

_MOST_SHOWN = 5
_MOST_TOPICS = 24
_MOST_WEIGHED = 1000  # rows, counted once for each topic
_READ = 24  # rows
_LEAST_SCORE = 0.22
_LEAST_FOR_RULE = 0.4  # rule files are long, and share a few words with any fact
_SHARE_OF_BEST = 0.6
_LIGHT = 0.3
_SHORT = 5  # topics, up to which one in common is a subject
_MOST_DIFFERING = 6  # words, beyond which the two are better read whole
_QUOTED = 160
_RELATIONS = {"contradicts": "Contradicts", "same": "Repeats", "related": "Similar to"}

Relation = Literal["contradicts", "same", "related"]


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
        if each["relation"] == "related" and (words := difference(each["content"], fact.content)):
            lines.append(f"  {words}")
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


def difference(first: str, second: str) -> str:
    """The words in which two texts differ, on one line. It is empty if they are many, or none."""
    one, other = (outline.split(content)[1] for content in (first, second))
    sides = differing(one, other), differing(other, one)
    if not 0 < max(map(len, sides)) <= _MOST_DIFFERING:
        return ""
    said = (f'"{clip(one_line(" ".join(side)), _QUOTED)}"' if side else "nothing" for side in sides)
    return f"They differ in: {' / '.join(said)}"


def neighbours(request: Request, own: Row) -> list[Neighbour]:
    """The caller's live facts that are close to `own`, those that contradict it first."""
    request.refresh()
    found = []
    scored = _scored(request, own)[:_MOST_SHOWN]
    for score, row in scored:
        relation = _relation(request, own, row)
        least = _LEAST_FOR_RULE if stamp.is_rule(row.fields) else _LEAST_SCORE
        if relation != "related" or score >= max(least, _SHARE_OF_BEST * scored[0][0]):
            found.append(Neighbour(row, relation))
    return sorted(found, key=lambda each: list(_RELATIONS).index(each.relation))


def _relation(request: Request, own: Row, other: Row) -> Relation:
    if not alarms.has_a_near(own, [other]):
        return "related"
    ours, theirs = alarms.text_of(own), alarms.text_of(other)
    relation: Relation
    if compare.is_same(ours, theirs) and alarms.can_meet(own, other):
        relation = "same"
    elif compare.contradiction(ours, theirs) and alarms.can_dispute(own, other):
        relation = "contradicts"
    else:
        return "related"
    return "related" if is_settled(request, own, other) else relation


def _scored(request: Request, own: Row) -> list[tuple[float, Row]]:
    """Rows that share topics with `own`, the closest first. Only visible facts weigh a topic."""
    table = TopicTable(request.catalog, request.audiences)
    ours = topics.of(own.fields["content"])
    wanted = sorted(topics.telling(ours), key=lambda topic: (-len(topic), topic))
    counts = table.counts(wanted[:_MOST_TOPICS])
    weights = {
        topic: _weight(topic) / math.log2(2 + max(counts.get(topic, 0), 2)) for topic in ours
    }
    rows = table.best({topic: weights[topic] for topic in _rarest(counts)}, _READ)
    scored = [
        (_score(weights, topics.of(row.fields["content"])), row)
        for row in live_rows(request, rows)
        if row.path != own.path
    ]
    return sorted(scored, key=lambda each: (-each[0], each[1].path))


def _rarest(counts: dict[str, int]) -> list[str]:
    """The topics to look up: two at least, and more while their facts are few."""
    ranked = sorted((number, topic) for topic, number in counts.items() if number)
    totals = itertools.accumulate(number for number, _ in ranked)
    few = sum(total <= _MOST_WEIGHED for total in totals)
    return [topic for _, topic in ranked[: max(few, 2)]]


def _weight(topic: str) -> float:
    return _LIGHT if topic in topics.light() else 1


def _score(weights: dict[str, float], theirs: set[str]) -> float:
    """From 0 to 1: how much of each text the other has, the written one counting for more."""
    shared = theirs & weights.keys()
    heavy, *sizes = (len(each - topics.light()) for each in (shared, set(weights), theirs))
    if not heavy or (heavy == 1 and max(sizes) > _SHORT):
        return 0
    of_ours = sum(weights[topic] for topic in shared) / sum(weights.values())
    of_theirs = sum(map(_weight, shared)) / sum(map(_weight, theirs))
    return float(of_ours**0.6 * of_theirs**0.4)
