"""Whether two claims cannot both hold: one subject, and just one difference in what is said of it.

A second difference is what tells "staging uses 5432" from "production uses 5433".
"""

from mpfs.contradictions.claims import names, subjects, values
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.claim import Claim, Word
from mpfs.contradictions.claims.subjects import Side, unmatched

_NEEDS = frozenset(
    ("need", "needs", "required", "require", "requires", "optional", "mandatory", "have")
)
_LIMITS = frozenset(("unless", "until", "only"))


def between(one: Side, other: Side) -> bool:
    a, b = one.claim, other.claim
    if a.is_aside or b.is_aside or _conditions_differ(a, b):
        return False
    return _differ(one, other) and not subjects.are_apart(one, other)


def agrees(claim: Claim, other: Claim) -> bool:
    """Whether `claim` says all that `other` does."""
    if _denies(claim, other) != _denies(other, claim) or unmatched(other, claim):
        return False
    return not _is_turned_round(claim, other)


def _conditions_differ(a: Claim, b: Claim) -> bool:
    """Whether one holds only "if ...", or "on Windows", and the other does not say the same."""
    return any(
        word.role == "condition"
        and not word.amount
        and (word.term not in y.terms or (word.term in x.lacks) != (word.term in y.lacks))
        for x, y in ((a, b), (b, a))
        for word in x.words
    )


def _differ(one: Side, other: Side) -> bool:
    a, b = one.claim, other.claim
    if a.frame and b.frame:  # "tabs, not spaces" and "spaces, not tabs"
        return all(x.terms and x.terms <= y.terms for x, y in ((a.frame, b), (b.frame, a)))
    if a.frame or b.frame:
        return _turns_down(one, other) or _turns_down(other, one)
    if _denies(a, b) != _denies(b, a):
        return _is_denied(one, other) if _denies(a, b) else _is_denied(other, one)
    if a.is_denial or b.is_denial:
        return False
    if found := values.differences(a, b):
        return values.clash(one, other, found)
    return _is_turned_round(a, b) or names.clash(one, other)


def _denies(claim: Claim, other: Claim) -> bool:
    """Merging "without review" denies a review, and "never without review" asks for one."""
    if claim.lacks & other.terms - other.lacks:
        return not claim.is_denial
    return claim.is_denial and not claim.lacks - other.lacks


def _is_denied(denial: Side, assertion: Side) -> bool:
    """Whether all that one denies is asserted by the other. A narrower denial is an exception."""
    no, yes = denial.claim, assertion.claim
    if (no.said & _NEEDS and yes.said & english.PERMISSIONS) or (no.said - yes.said) & _LIMITS:
        return False
    shared = subjects.shared(no, yes)
    extra = [word for word in unmatched(no, yes) if word.term not in assertion.fact.terms]
    unexplained = [word for word in unmatched(yes, no) if word.term not in denial.fact.terms]
    unexplained = [word for word in unexplained if word.term != "support"]
    if not shared - no.lacks or (extra and not _is_detail(extra, no, yes, len(shared))):
        return False
    if unexplained and not _may_say_more(no, yes, len(unexplained), len(shared)):
        return False
    if (extra and len(unexplained) > 1) or _is_too_slight(no, yes, len(shared)):
        return False
    return not values.differences(no, yes) and subjects.are_one(denial, assertion)


def _is_too_slight(no: Claim, yes: Claim, shared: int) -> bool:
    """Whether they have too little in common for words from other sentences to make up the rest."""
    ours, theirs = unmatched(no, yes), unmatched(yes, no)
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


def _turns_down(denial: Side, assertion: Side) -> bool:
    """Whether the assertion chooses what "..., not npm" turned down, for the same thing."""
    tail, yes, frame = denial.claim, assertion.claim, denial.claim.frame
    if frame is None or frame.is_denial or yes.is_denial or not frame.words:
        return False
    if (
        unmatched(tail, yes)
        or frame.terms <= yes.terms
        or not (yes.opens or frame.terms & yes.terms)
    ):
        return False
    jobs = {term for word in tail.words for family in word.families for term in family.job}
    rest = yes.terms - tail.terms - jobs
    return len(rest - denial.fact.terms) <= len(rest & frame.terms) // 2


def _is_turned_round(a: Claim, b: Claim) -> bool:
    """Whether they have the same words, with those after "from" and "to" exchanged."""
    if a.terms != b.terms:
        return False
    ours, theirs = (
        [{word.term for word in claim.words if word.link == link} for link in ("from", "to")]
        for claim in (a, b)
    )
    return all(ours) and ours[0] != ours[1] and ours == theirs[::-1]
