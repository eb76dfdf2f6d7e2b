"""Whether two claims cannot both hold: one subject, and just one difference in what is said of it.

A second difference is what tells "staging uses 5432" from "production uses 5433".
"""

from mpfs.claims import names, subjects, values
from mpfs.claims import vocabulary as english
from mpfs.claims.claim import Claim
from mpfs.claims.subjects import Side, unmatched

_NEEDS = frozenset(("need", "required", "require", "requires", "optional", "have"))
_LIMITS = frozenset(("unless", "until", "only"))


def between(one: Side, other: Side) -> bool:
    a, b = one.claim, other.claim
    if a.is_aside or b.is_aside:
        return False
    return _differ(one, other) and not subjects.are_apart(one, other)


def agrees(claim: Claim, other: Claim) -> bool:
    """Whether `claim` says all that `other` does."""
    if _denies(claim, other) != _denies(other, claim) or unmatched(other, claim):
        return False
    return not _is_turned_round(claim, other)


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
    if claim.lacks & other.terms:
        return not claim.is_denial
    return claim.is_denial and not claim.lacks


def _is_denied(denial: Side, assertion: Side) -> bool:
    """Whether all that one denies is asserted by the other. A narrower denial is an exception."""
    no, yes = denial.claim, assertion.claim
    if (no.said & _NEEDS and yes.said & english.PERMISSIONS) or (no.said ^ yes.said) & _LIMITS:
        return False
    shared = subjects.shared(no, yes)
    extra = [word for word in unmatched(no, yes) if word.term not in assertion.fact.terms]
    if len(extra) > (1 if len(shared) > 2 else 0) or any(word.shape for word in extra):
        return False
    unexplained = [word for word in unmatched(yes, no) if word.term not in denial.fact.terms]
    if len(shared) < 2 and (len(unexplained) > 1 or (unexplained and no.words[0].link)):
        return False
    if len(shared) < 2 and no.subject and no.terms != yes.terms:
        return False
    return not values.differences(no, yes) and subjects.are_one(denial, assertion)


def _turns_down(denial: Side, assertion: Side) -> bool:
    """Whether the assertion chooses what "..., not npm" turned down, for the same thing."""
    tail, yes, frame = denial.claim, assertion.claim, denial.claim.frame
    if frame is None or frame.is_denial or yes.is_denial or not frame.words:
        return False
    if unmatched(tail, yes) or frame.terms <= yes.terms:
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
