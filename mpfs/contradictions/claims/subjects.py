"""Whether two claims are about one thing, once the values that they dispute are set aside."""

from collections.abc import Collection
from typing import NamedTuple

from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.claim import Claim, Reading, Word
from mpfs.contradictions.claims.families import Family

_SETTINGS = ("on", "at", "for", "during")  # as good as "in", for saying where a claim holds


class Side(NamedTuple):
    """A claim, in the fact that makes it."""

    claim: Claim
    fact: Reading


def unmatched(claim: Claim, other: Claim) -> list[Word]:
    """The words of `claim` that `other` lacks."""
    amounts = [word.amount for word in other.words if word.amount]
    return [
        word
        for word in claim.words
        if word.term not in other.terms
        and (word.families or word.term not in other.said)
        and not (word.amount and any(map(word.amount.equals, amounts)))
    ]


def shared(a: Claim, b: Claim) -> set[str]:
    """The terms of both. One may be a noun in the first and a light verb in the second."""
    return a.terms & b.terms | (a.terms & b.said | b.terms & a.said) & english.LIGHT_VERBS


def places(words: list[Word]) -> dict[Family, set[str]]:
    """The environments, platforms and the like that the words name."""
    found: dict[Family, set[str]] = {}
    for word in words:
        for family in word.families:
            if family.kind == "place":
                found.setdefault(family, set()).add(word.term)
    return found


def are_apart(one: Side, other: Side) -> bool:
    """Whether one is for staging and the other for production, or under "Python" and "Go".

    A claim that names no place is in the one that its fact opens with, or is labelled with.
    """
    ours, theirs = (
        places(fact.label) | places(fact.claims[0].words) | places(claim.words)
        for claim, fact in (one, other)
    )
    if any(not ours[family] & theirs[family] for family in ours.keys() & theirs.keys()):
        return True
    said = one.claim.terms | other.claim.terms
    kinds, others = (
        {family for word in x.label if word.term not in said | y.terms for family in word.families}
        for x, y in ((one.fact, other.fact), (other.fact, one.fact))
    )
    return bool(kinds & others)


def are_one(
    one: Side, other: Side, values: Collection[Word] = (), family: Family | None = None
) -> bool:
    """Whether little enough is left over, beside the `values` and the words for a family's job."""
    job = family.job if family else frozenset()
    ours, theirs = (
        [
            word
            for word in unmatched(x.claim, y.claim)
            if word not in values and word.term not in job
        ]
        for x, y in ((one, other), (other, one))
    )
    if _stand_opposed(one.claim, ours, other.claim, theirs):
        return False
    common = float(len(shared(one.claim, other.claim)))
    if family and family.kind == "tool":
        common += 1
    left = []
    for words, side in ((ours, other), (theirs, one)):
        elsewhere = [word for word in words if word.term in side.fact.terms]
        common += len(elsewhere) / 2
        left.append([word for word in words if word not in elsewhere and not word.amount])
    if _is_narrower(one, left[0], other, common) or _is_narrower(other, left[1], one, common):
        return False
    fewer, more = sorted(map(len, left))
    if fewer:
        return common >= 1 + 1.5 * fewer and more <= common
    return common >= 1 and more <= max(2 * common - 1, 2)


def _is_narrower(side: Side, left: list[Word], other: Side, common: float) -> bool:
    """Whether a claim is about something that the other does not name."""
    subject = side.claim.subject
    own = [word for word in subject if word in left and word.term not in english.ATTRIBUTES]
    if not own or not other.claim.subject:
        return False
    return len(own) == len(subject) or len(own) >= common


def _stand_opposed(a: Claim, ours: list[Word], b: Claim, theirs: list[Word]) -> bool:
    """Whether each has a word of its own in one slot, as "read timeout" and "write timeout" do."""
    slots = set[tuple[str, str]]().union(*(_slots(a, word, b) for word in ours))
    return any(slots & _slots(b, word, a) for word in theirs)


def _slots(claim: Claim, word: Word, other: Claim) -> set[tuple[str, str]]:
    if word.amount and word.role == "rest":
        return set()
    place = claim.words.index(word)
    slots = {("role", word.role)} if word.role != "rest" else set()
    before = next((w for w in reversed(claim.words[:place]) if w.term in other.terms), None)
    after = next((w for w in claim.words[place + 1 :] if w.term in other.terms), None)
    if after and after.phrase == word.phrase:
        slots.add(("before", after.term))
    if word.link:
        slots.add(("link", "in" if word.link in _SETTINGS else word.link))
    else:
        slots.add(("after", before.term if before else ""))
    return slots
