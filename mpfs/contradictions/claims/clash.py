"""Whether two claims cannot both hold: one subject, and just one difference in what is said of it.

A second difference is what tells "staging uses 5432" from "production uses 5433".
"""

from collections.abc import Collection
from typing import NamedTuple

from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.reading import Claim, Claims, Word
from mpfs.contradictions.claims.vocabulary import Family

_SETTINGS = ("on", "at", "for", "during")  # as good as "in", for saying where a claim holds
_NEEDS = frozenset(
    ("need", "needs", "required", "require", "requires", "optional", "mandatory", "have")
)
_LIMITS = frozenset(("unless", "until", "only"))
_OPPOSING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "dis")
_NEUTRAL = frozenset(
    map(english.term, ("", "require", "need", "use", "pin", "run", "go", "set", "live", "last"))
)
_INTERVALS = frozenset(("interval", "frequency", "cadence"))
_BOUNDS = (english.MINIMUM, english.MAXIMUM, frozenset(("default",)))


class Stated(NamedTuple):
    """A claim, in the fact that makes it."""

    claim: Claim
    fact: Claims


class Difference(NamedTuple):
    """Two words that are other answers to one question."""

    kind: str
    """What an amount measures, or the kind of a family."""
    ours: Word
    theirs: Word
    family: Family | None = None


def between(one: Stated, other: Stated) -> bool:
    """Whether two claims cannot both hold."""
    a, b = one.claim, other.claim
    if a.is_aside or b.is_aside or _conditions_differ(a, b):
        return False
    return _differ(one, other) and not _are_apart(one, other)


def agrees(claim: Claim, other: Claim) -> bool:
    """Whether `claim` says all that `other` does."""
    return _denies(claim, other) == _denies(other, claim) and not _unmatched(other, claim)


def _conditions_differ(a: Claim, b: Claim) -> bool:
    """Whether one holds only "if ...", or "on Windows", and the other does not say the same."""
    return any(
        word.role == "condition"
        and not word.amount
        and (word.term not in y.terms or (word.term in x.lacks) != (word.term in y.lacks))
        for x, y in ((a, b), (b, a))
        for word in x.words
    )


def _differ(one: Stated, other: Stated) -> bool:
    a, b = one.claim, other.claim
    if a.frame and b.frame:  # "tabs, not spaces" and "spaces, not tabs"
        return all(x.terms and x.terms <= y.terms for x, y in ((a.frame, b), (b.frame, a)))
    if a.frame or b.frame:
        return _turns_down(one, other) or _turns_down(other, one)
    if _denies(a, b) != _denies(b, a):
        return _is_denied(one, other) if _denies(a, b) else _is_denied(other, one)
    if a.is_denial or b.is_denial:
        return False
    found = _differences(a, b)
    return bool(found) and _values_clash(one, other, found)


def _unmatched(claim: Claim, other: Claim) -> list[Word]:
    """The words of `claim` that `other` lacks."""
    amounts = [word.amount for word in other.words if word.amount]
    return [
        word
        for word in claim.words
        if word.term not in other.terms
        and (word.families or word.term not in other.said)
        and not (word.amount and any(map(word.amount.equals, amounts)))
    ]


def _shared(a: Claim, b: Claim) -> set[str]:
    """The terms of both. One may be a noun in the first and a light verb in the second."""
    return a.terms & b.terms | (a.terms & b.said | b.terms & a.said) & english.LIGHT_VERBS


def _places(words: list[Word]) -> dict[Family, set[str]]:
    """The environments, platforms and the like that the words name."""
    found: dict[Family, set[str]] = {}
    for word in words:
        for family in word.families:
            if family.kind == "place":
                found.setdefault(family, set()).add(word.term)
    return found


def _are_apart(one: Stated, other: Stated) -> bool:
    """Whether one is for staging and the other for production, or under "Python" and "Go".

    A claim that names no place is in the one that its fact opens with, or is labelled with.
    """
    ours, theirs = (
        _places(fact.label) | _places(fact.claims[0].words) | _places(claim.words)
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


def _are_one(
    one: Stated, other: Stated, values: Collection[Word] = (), family: Family | None = None
) -> bool:
    """Whether little enough is left over, beside the `values` and the words for a family's job."""
    job = family.job if family else frozenset()
    ours, theirs = (
        [
            word
            for word in _unmatched(x.claim, y.claim)
            if word not in values and word.term not in job
        ]
        for x, y in ((one, other), (other, one))
    )
    if _stand_opposed(one.claim, ours, other.claim, theirs):
        return False
    common = float(len(_shared(one.claim, other.claim)))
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


def _is_narrower(side: Stated, left: list[Word], other: Stated, common: float) -> bool:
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


def _denies(claim: Claim, other: Claim) -> bool:
    """Whether a claim denies what the other is about. Merging "without review" denies a review, and
    "never without review" asks for one.
    """
    if claim.lacks & other.terms - other.lacks:
        return not claim.is_denial
    return claim.is_denial and not claim.lacks - other.lacks


def _is_denied(denial: Stated, assertion: Stated) -> bool:
    """Whether all that one denies is asserted by the other. A narrower denial is an exception."""
    no, yes = denial.claim, assertion.claim
    if (no.said & _NEEDS and yes.said & english.PERMISSIONS) or (no.said - yes.said) & _LIMITS:
        return False
    shared = _shared(no, yes)
    extra = [word for word in _unmatched(no, yes) if word.term not in assertion.fact.terms]
    unexplained = [word for word in _unmatched(yes, no) if word.term not in denial.fact.terms]
    unexplained = [word for word in unexplained if word.term != "support"]
    if not shared - no.lacks or (extra and not _is_detail(extra, no, yes, len(shared))):
        return False
    if unexplained and not _may_say_more(no, yes, len(unexplained), len(shared)):
        return False
    if (extra and len(unexplained) > 1) or _is_too_slight(no, yes, len(shared)):
        return False
    return not _differences(no, yes) and _are_one(denial, assertion)


def _is_too_slight(no: Claim, yes: Claim, shared: int) -> bool:
    """Whether they have too little in common for words from other sentences to make up the rest."""
    ours, theirs = _unmatched(no, yes), _unmatched(yes, no)
    if len(ours) >= shared:
        return True
    if shared > 1:
        return False
    return not (yes.opens and no.opens) or any(word.role == "subject" for word in theirs)


def _is_detail(extra: list[Word], no: Claim, yes: Claim, shared: int) -> bool:
    """Whether the denial's own words leave it about the same thing."""
    word = extra[0]
    if len(extra) > 1 or word.shape:
        return False
    if no.lacks:  # "merged without review" and "review is required"
        return word.term not in no.lacks and bool(yes.said & _NEEDS or "only" in yes.said)
    return shared > 2 and not word.is_verb and (bool(word.link) or word.role == "subject")


def _may_say_more(no: Claim, yes: Claim, more: int, shared: int) -> bool:
    """Whether an assertion with `more` words of its own still falls under the denial."""
    if yes.said & _LIMITS:
        return False
    if shared <= 2 and len(no.subject) == len(no.words):  # only its light verb is denied
        is_same_verb = no.verb == yes.verb != "" or bool(no.said & _NEEDS and yes.said & _NEEDS)
        is_switch = "disabled" in no.said and "enabled" in yes.said
        return (is_same_verb or is_switch) and more <= 2
    if shared > 1:
        return more <= shared
    return (
        more <= (2 if no.words[0].is_verb and no.verb == yes.verb else 1) and not no.words[0].link
    )


def _turns_down(denial: Stated, assertion: Stated) -> bool:
    """Whether the assertion chooses what "..., not npm" turned down, for the same thing."""
    tail, yes, frame = denial.claim, assertion.claim, denial.claim.frame
    if frame is None or frame.is_denial or yes.is_denial or not frame.words:
        return False
    if (
        _unmatched(tail, yes)
        or frame.terms <= yes.terms
        or not (yes.opens or frame.terms & yes.terms)
    ):
        return False
    jobs = {term for word in tail.words for family in word.families for term in family.job}
    rest = yes.terms - tail.terms - jobs
    return len(rest - denial.fact.terms) <= len(rest & frame.terms) // 2


def _differences(a: Claim, b: Claim) -> list[Difference]:
    found, theirs = [], _unmatched(b, a)
    for ours in _unmatched(a, b):
        if ours.amount or ours.families or not ours.shape:
            rivals = (_rivalry(a, ours, b, word) for word in theirs)
            if difference := next(filter(None, rivals), None):
                found.append(difference)
                theirs.remove(difference.theirs)
    return found


def _values_clash(one: Stated, other: Stated, found: list[Difference]) -> bool:
    a, b = one.claim, other.claim
    if len({each.family or each.kind for each in found}) > 1 and not _go_together(found):
        return False
    if any(_picks_the_subject(a, b, each) for each in found):
        return False
    if _may_have_both(a, b, found[0]) or _tell_of_two_acts(a, b, found):
        return False
    taken = {word for each in found for word in (each.ours, each.theirs)}
    for each in found:
        if each.family:
            taken.update(_adjectives(a, each.ours), _adjectives(b, each.theirs))
    return _are_one(one, other, taken, found[0].family)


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


def _tell_of_two_acts(a: Claim, b: Claim, found: list[Difference]) -> bool:
    """Whether they say little beside their verbs, which differ: "logs are kept", "are rotated"."""
    if a.verb == b.verb or {a.verb, b.verb} & _NEUTRAL or found[0].kind == "opposite":
        return False
    if len(_shared(a, b) & a.topics) > 1 and "start" not in (a.verb, b.verb):
        return False
    return any(word.is_verb for word in (*_unmatched(a, b), *_unmatched(b, a)))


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
