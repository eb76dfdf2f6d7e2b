"""Decide whether a statement is new, known, a change, or too close to call.

A wrong "known" loses a fact and a wrong "changed" buries one, while a wrong "unsure" costs a look
in review. So the first two need the words to show it; the model's opinion only tips close cases.
"""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import takewhile

from mpfs.capture.statement import Statement, is_number, sentences
from mpfs.contradictions.claims.compare import Text, contradiction

RELATED_SHARE = 0.5
VALUE_TERMS = 3  # a change may take this many terms of the old fact away
_CHANGE = re.compile(
    r"(?i)\b(?:now|no longer|any ?more|instead|actually|correction|stopped|dropped|replaced"
    r"|(?:mov|switch|migrat|chang|upgrad|downgrad|updat|renam|rais|lower|increas|reduc|bump)ed)\b"
)

_ADDITION = re.compile(r"(?i)\b(?:also|as well|too(?! \w)|in addition|another)\b")


class Verdict(IntEnum):
    """In rising order of how much it says."""

    NEW = 0
    UNSURE = 1
    CHANGED = 2
    KNOWN = 3


def judge(
    text: str, quote: str, nearest: Sequence[str], linked: int | None = None
) -> tuple[Verdict, int | None]:
    """The verdict on `text`, and which of the `nearest` facts it is about.

    `quote` is what was said, and `linked` the fact that the model took for the same one.
    """
    claim = Statement(text)
    facts = [Statement(content) for content in nearest]
    said = Statement(quote)
    announced = bool(_CHANGE.search(quote)) and not _ADDITION.search(quote)
    verdicts = [
        _compare(claim, fact, said, announced, place == linked) for place, fact in enumerate(facts)
    ]
    best = max(verdicts, default=Verdict.NEW)
    if best is Verdict.NEW:
        return best, None
    tied = [place for place, verdict in enumerate(verdicts) if verdict is best]
    closest = max(tied, key=lambda place: _likeness(claim.stems, facts[place].stems))
    return (Verdict.UNSURE if best is Verdict.CHANGED and len(tied) > 1 else best), closest


def repeats_any(text: str, contents: Iterable[str]) -> bool:
    """Whether `text` says what one of `contents` says, or that with a little more."""
    claim = Statement(text)
    return any(
        _repeats(claim, Statement(content))
        for content in contents
        if _could_share_half(claim, content.casefold())
    )


def bears_on(content: str, said: str) -> bool:
    """Whether a fact is worth showing to the model, which tends to copy any that it is shown."""
    fact = Statement(content)
    return len(fact.stems & Statement(said).stems) >= min(2, len(fact.stems) / 3)


def has_news(text: str, content: str) -> bool:
    """Whether `text` disputes `content`, or has a number, a path or a name that it lacks."""
    claim, fact = Statement(text), Statement(content)
    return claim.contradicts(fact) or bool(claim.specifics - fact.stems)


def _could_share_half(claim: Statement, content: str) -> bool:
    """Whether `content` may have half of the claim's terms: far quicker than reading it."""
    present = sum(is_number(stem) or stem[:3] in content for stem in claim.stems)
    return 2 * present >= len(claim.stems)


def _repeats(claim: Statement, fact: Statement) -> bool:
    if claim.contradicts(fact) or claim.swaps_roles(fact):
        return False
    extends = fact.stems <= claim.stems and _likeness(claim.stems, fact.stems) >= RELATED_SHARE
    return extends or _restates(claim, fact, linked=False)


def _compare(
    claim: Statement, fact: Statement, said: Statement, announced: bool, linked: bool
) -> Verdict:
    shared = claim.stems & fact.stems
    clashes = _clash(claim, fact, announced)
    if not shared:
        return Verdict.UNSURE if clashes else Verdict.NEW
    lost = fact.stems - claim.stems
    if claim.contradicts(fact):
        if _reverses(claim, fact, announced):
            return Verdict.CHANGED
    elif claim.swaps_roles(fact):
        return Verdict.UNSURE
    elif clashes:
        if _takes_its_place(claim, fact) and (announced or lost & said.denied):
            return Verdict.CHANGED
    elif _restates(claim, fact, linked):
        return Verdict.KNOWN
    elif _other_subject(claim, fact):
        return Verdict.NEW
    close = len(shared) >= max(2, RELATED_SHARE * min(len(claim.stems), len(fact.stems)))
    same_subject = claim.order[0] == fact.order[0] and _likeness(claim.stems, fact.stems) >= 1 / 3
    is_unsure = clashes or close or same_subject or (linked and announced)
    return Verdict.UNSURE if is_unsure else Verdict.NEW


def _clash(claim: Statement, fact: Statement, announced: bool) -> bool:
    """Whether the claim gives the fact another value. An announced one may be worded freely."""
    ours, theirs = (Text(each.text, is_change=announced) for each in (claim, fact))
    if contradiction(ours, theirs):
        return True
    lost, added = fact.stems - claim.stems, claim.stems - fact.stems
    old, new = lost & {each.value for each in theirs.claims}, added & claim.specifics
    if not announced or len(old) != 1 or len(new) != 1 or (lost - old and added - new):
        return False
    return is_number(*old) == is_number(*new)


def _likeness(one: set[str], other: set[str]) -> float:
    """The share of all their terms that both have."""
    return len(one & other) / max(len(one | other), 1)


def _restates(claim: Statement, fact: Statement, linked: bool) -> bool:
    """Whether the claim adds no term. If the model linked them, it may add one plain word."""
    added = claim.stems - fact.stems
    if not added:
        return claim.stems == fact.stems or _is_part_of(claim, fact)
    plain_extra = len(added) == 1 and not added & claim.specifics and fact.stems < claim.stems
    return linked and plain_extra and len(fact.stems) > 3


def _is_part_of(claim: Statement, fact: Statement) -> bool:
    """Whether one sentence of the fact says the claim. A long fact holds many words by chance."""
    parts = (Statement(sentence) for sentence in sentences(fact.text))
    return any(
        claim.stems <= part.stems
        and _likeness(claim.stems, part.stems) >= RELATED_SHARE
        and not claim.misplaces_number(part)
        for part in parts
    )


def _reverses(claim: Statement, fact: Statement, announced: bool) -> bool:
    """Whether the claim turns the whole fact round. "Never on Friday evenings" only narrows it."""
    lost, added = fact.stems - claim.stems, claim.stems - fact.stems
    if not lost and (not added or (announced and len(added) <= VALUE_TERMS + 1)):
        return announced or not claim.denied - fact.stems
    return announced and len(lost) <= 1 < len(fact.stems - lost) and not _other_subject(claim, fact)


def _other_subject(claim: Statement, fact: Statement) -> bool:
    """Whether each opens with words that the other lacks: "staging ..." and "production ..."."""
    ours = list(takewhile(lambda stem: stem not in fact.stems, claim.order))
    theirs = list(takewhile(lambda stem: stem not in claim.stems, fact.order))
    return bool(ours and theirs)


def _takes_its_place(claim: Statement, fact: Statement) -> bool:
    """Whether the claim keeps the fact's subject and most of its terms, so that little is lost."""
    lost = fact.stems - claim.stems
    if claim.order[0] not in fact.stems:  # "the nightly build ..." may not be "the build ..."
        return False
    is_small = len(lost) <= min(VALUE_TERMS, len(fact.stems - lost))
    return is_small and fact.order[0] not in lost
