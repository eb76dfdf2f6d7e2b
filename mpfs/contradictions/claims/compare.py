"""How two texts stand to each other. Writes, `check`, delivery and capture all ask here."""

import functools
from typing import Literal, NamedTuple

from mpfs.contradictions.claims import clash, reading
from mpfs.contradictions.claims.clash import Stated
from mpfs.contradictions.claims.reading import Claim, Claims
from mpfs.contradictions.claims.statement import Statement, is_number
from mpfs.model.fields import same_text

Relation = Literal["contradicts", "same", "related"]
OVERLAP = 0.6
"""The share of all their terms that two texts with the same words have in common."""

_MOST_ORDERED = 60


class Text:
    """A fact's content, read when first needed. `label` is its key and namespace, as words."""

    def __init__(self, content: str, label: str = "") -> None:
        self.content, self.label = content, label

    @functools.cached_property
    def reading(self) -> Claims:
        return reading.read(self.content, self.label)

    @functools.cached_property
    def statement(self) -> Statement:
        return Statement(self.content)


class Clash(NamedTuple):
    """The sentence of each text that the other rules out."""

    ours: str
    theirs: str


def relation(one: Text, other: Text) -> Relation:
    """How two texts on one subject stand to each other."""
    if contradiction(one, other):
        return "contradicts"
    if same_text(one.content).casefold() == same_text(other.content).casefold():
        return "same"
    ours, theirs = one.reading.terms, other.reading.terms
    is_long = max(len(one.content), len(other.content)) > reading.READ_CHARS
    if is_long or 3 * len(ours & theirs) < 2 * min(len(ours), len(theirs)):
        return "related"
    is_close = likeness(one.statement.stems, other.statement.stems) >= OVERLAP
    return "same" if is_close and may_be_one(one, other) else "related"


def contradiction(one: Text, other: Text) -> Clash | None:
    """The first two sentences that cannot both hold."""
    for ours in one.reading.claims:
        for theirs in other.reading.claims:
            if claims_clash(Stated(ours, one.reading), Stated(theirs, other.reading)):
                return Clash(ours.sentence, theirs.sentence)
    return None


def claims_clash(one: Stated, other: Stated) -> bool:
    """Whether they clash, with neither fact granting the other's claim somewhere else."""
    if not _may_meet(one.claim, other.claim) or not clash.between(one, other):
        return False
    return not any(
        clash.agrees(own, theirs.claim)
        for ours, theirs in ((one, other), (other, one))
        for own in ours.fact.claims
    )


def may_be_one(one: Text, other: Text) -> bool:
    """Whether two texts with close words or vectors have nothing that makes them two facts."""
    a, b = one.statement, other.statement
    if any(x.specifics - y.stems and y.stems - x.stems for x, y in ((a, b), (b, a))):
        return False  # what the other has of its own may stand in for that name or number
    ours, theirs = ([t.stem for t in said.terms if is_number(t.stem)] for said in (a, b))
    if len(ours) == len(theirs) and ours != theirs:
        return False
    if _is_variant(a, b) or a.contradicts(b):
        return False
    if len(a.stems & b.stems) <= _MOST_ORDERED and a.swaps_roles(b):
        return False
    return not contradiction(one, other)


def likeness(one: set[str], other: set[str]) -> float:
    """The share of all their terms that both have."""
    return len(one & other) / max(len(one | other), 1)


def _may_meet(a: Claim, b: Claim) -> bool:
    """A quick test that most pairs fail: they share many topics, and have something to dispute."""
    shared = a.topics & b.topics
    fewer = min(len(a.topics), len(b.topics))
    if a.is_denial != b.is_denial or a.lacks or b.lacks or a.frame or b.frame:
        return 2 * len(shared) >= fewer > 0
    if (a.has_amount and b.has_amount) or any(topic[0] == "<" for topic in shared):
        return 5 * len(shared) >= 2 * fewer and bool(shared)
    return 3 * len(shared) >= max(len(a.terms), len(b.terms))


def _is_variant(one: Statement, other: Statement) -> bool:
    """Whether it is one sentence with a term swapped for another: a sibling fact, as a rule."""
    ours, theirs = _slots(one, other), _slots(other, one)
    shared = [
        [stem for stem in a.order if stem in b.stems] for a, b in ((one, other), (other, one))
    ]
    return bool(ours & theirs) and shared[0] == shared[1]


def _slots(one: Statement, other: Statement) -> set[int]:
    """Where the terms that `other` lacks stand, counted in the shared terms before them."""
    slots, shared = set(), 0
    for stem in one.order:
        if stem in other.stems:
            shared += 1
        else:
            slots.add(shared)
    return slots
