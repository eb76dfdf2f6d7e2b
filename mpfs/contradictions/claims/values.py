"""Whether two claims give one subject different amounts, or different members of a family."""

from typing import NamedTuple

from mpfs.contradictions.claims import subjects
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.claim import Claim, Word
from mpfs.contradictions.claims.families import Family
from mpfs.contradictions.claims.subjects import Side

_OPPOSING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "dis")
_CHOOSING = frozenset(map(english.term, ("require", "need", "use", "pin")))
_NEUTRAL = _CHOOSING | frozenset(map(english.term, ("", "run", "go", "set", "live", "last")))
_INTERVALS = frozenset(("interval", "frequency", "cadence"))
_BOUNDS = (english.MINIMUM, english.MAXIMUM, frozenset(("default",)))


class Difference(NamedTuple):
    """Two words that are other answers to one question."""

    kind: str
    """What an amount measures, or the kind of a family."""
    ours: Word
    theirs: Word
    family: Family | None = None


def differences(a: Claim, b: Claim) -> list[Difference]:
    found, theirs = [], subjects.unmatched(b, a)
    for ours in subjects.unmatched(a, b):
        if ours.amount or ours.families or not ours.shape:
            rivals = (_rivalry(a, ours, b, word) for word in theirs)
            if difference := next(filter(None, rivals), None):
                found.append(difference)
                theirs.remove(difference.theirs)
    return found


def clash(one: Side, other: Side, found: list[Difference]) -> bool:
    a, b = one.claim, other.claim
    if len({each.family or each.kind for each in found}) > 1 and not _go_together(found):
        return False
    if any(_picks_the_subject(a, b, each) for each in found) and not _is_version(a, b, found):
        return False
    if _may_have_both(a, b, found[0]) or _tell_of_two_acts(a, b, found):
        return False
    taken = {word for each in found for word in (each.ours, each.theirs)}
    for each in found:
        if each.family:
            taken.update(_adjectives(a, each.ours), _adjectives(b, each.theirs))
    return subjects.are_one(one, other, taken, found[0].family)


def _rivalry(a: Claim, ours: Word, b: Claim, theirs: Word) -> Difference | None:
    if ours.amount and theirs.amount:
        measure = ours.amount.measure
        measures = {measure, theirs.amount.measure}
        if measures == {"time", "period"} and (a.said | b.said) & _INTERVALS:
            is_equal = ours.amount.value == theirs.amount.value
            return None if is_equal else Difference("period", ours, theirs)
        is_alike = len(measures) == 1 and _count_alike(a, ours, b, theirs)
        return Difference(measure, ours, theirs) if is_alike else None
    for family in ours.families:
        if family in theirs.families and family.kind != "place":
            return Difference(family.kind, ours, theirs, family)
    short, long = sorted((ours.term, theirs.term), key=len)
    if len(short) > 3 and long.endswith(short) and long[: -len(short)] in _OPPOSING_PREFIXES:
        return Difference("opposite", ours, theirs)
    return None


def _count_alike(a: Claim, ours: Word, b: Claim, theirs: Word) -> bool:
    """Whether they count one thing, as "4 threads" and "2 queues" do not."""
    counted, counted_too = _counted(a, ours), _counted(b, theirs)
    return not (counted and counted_too) or bool(counted & b.terms and counted_too & a.terms)


def _counted(claim: Claim, number: Word) -> set[str]:
    if not number.amount or number.amount.measure != "number":
        return set()
    after = claim.words[claim.words.index(number) + 1 :]
    return {word.term for word in after[:2] if word.phrase == number.phrase}


def _adjectives(claim: Claim, value: Word) -> list[Word]:
    before = claim.words[: claim.words.index(value)]
    return [word for word in before if word.phrase == value.phrase and word.role == "rest"]


def _go_together(found: list[Difference]) -> bool:
    """Whether they are one value, as a name and its version are, or a day and an hour."""
    is_one_phrase = len({each.ours.phrase for each in found}) == 1
    return is_one_phrase or (
        any(each.kind == "clock" for each in found)
        and all(each.ours.role == "rest" for each in found)
    )


def _picks_the_subject(a: Claim, b: Claim, difference: Difference) -> bool:
    """Whether it says which thing is meant, as in "shard 1" and "Python code"."""
    _, ours, theirs, _ = difference
    if "condition" in (ours.role, theirs.role) and not ours.amount:
        return True
    if "rest" in (ours.role, theirs.role):
        return False
    if difference.kind == "number":
        return not (_counted(a, ours) and _counted(b, theirs))
    if ours.amount and ours.role == "subject":
        return not ({ours.link, theirs.link} <= {"above", "below", "over", "under", "with"})
    return (
        not ours.amount
        and difference.kind != "tool"
        and not all(
            claim.subject == [word] and "is" in claim.said and claim.terms & english.ATTRIBUTES
            for claim, word in ((a, ours), (b, theirs))
        )
    )


def _is_version(a: Claim, b: Claim, found: list[Difference]) -> bool:
    """Whether a number in the subject is all that is laid down, as in "Node 20 is required"."""
    is_laid_down = a.verb == b.verb and a.verb in _CHOOSING
    return len(found) == 1 and found[0].kind == "number" and is_laid_down


def _tell_of_two_acts(a: Claim, b: Claim, found: list[Difference]) -> bool:
    """Whether they say little beside their verbs, which differ: "logs are kept", "are rotated"."""
    if a.verb == b.verb or {a.verb, b.verb} & _NEUTRAL or found[0].kind == "opposite":
        return False
    if len(subjects.shared(a, b) & a.topics) > 1 and "start" not in (a.verb, b.verb):
        return False
    return any(word.is_verb for word in (*subjects.unmatched(a, b), *subjects.unmatched(b, a)))


def _follows_a_word(claim: Claim, number: Word) -> bool:
    before = claim.words[: claim.words.index(number)][-1:]
    return any(word.phrase == number.phrase for word in before)


def _is_a_numbering(claim: Claim, number: Word) -> bool:
    """Whether it is like "shelf 7", and unlike "port 80" or "Python 3"."""
    before = claim.words[: claim.words.index(number)][-1:]
    return not any(word.families or word.term in ("port", "timeout") for word in before)


def _may_have_both(a: Claim, b: Claim, difference: Difference) -> bool:
    said = a.said | b.said
    is_several = bool({a.verb, b.verb} & english.SEVERAL) and "only" not in said
    if difference.ours.amount:
        ours, theirs = ({bound for bound in _BOUNDS if bound & claim.said} for claim in (a, b))
        if ours and theirs and not ours & theirs:
            return True
        is_bare = difference.kind == "number" and not _counted(a, difference.ours)
        if is_bare and not (a.has_verb or b.has_verb) and _is_a_numbering(a, difference.ours):
            return True
        is_version = _follows_a_word(a, difference.ours) and not difference.ours.link
        is_label = is_bare and (is_version or a.verb != b.verb)
        return is_label and is_several and not (ours or theirs)
    if "also" in said or (a.is_item and b.is_item):
        return True
    if difference.kind == "opposite":
        return len(a.terms & b.terms) < 2 and len(a.terms ^ b.terms) > 3
    for claim in (a, b):
        if len({word.term for word in claim.words if difference.family in word.families}) > 1:
            return True
    return difference.kind == "choice" and is_several
