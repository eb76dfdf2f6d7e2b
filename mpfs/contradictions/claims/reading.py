"""A fact's claims, each filled in from the clauses before it and the headings over it."""

import functools

from mpfs.contradictions.claims import clauses, tokens
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.claim import Claim, Reading, Word
from mpfs.contradictions.claims.clauses import Clause
from mpfs.contradictions.claims.parsing import parse
from mpfs.text import outline

READ_CHARS = 2000
_LONGEST_CLAUSE = 40
_MOST_CLAIMS = 40
_VAGUE = frozenset(("nothing", "none", "nobody"))
_REASONS = ("because", "since", "or", "otherwise", "except", "although")


def read(text: str, label: str = "") -> Reading:
    """`label` is the fact's key and namespace. Only the start of a long text is read."""
    trail, body = outline.split(text[:READ_CHARS])
    heads = [_heading(step) for step in (label, *trail)]
    claims: list[Claim] = []
    lead: Claim | None = None
    for clause in clauses.split(body):
        if len(clause.tokens) > _LONGEST_CLAUSE:
            continue
        claim = parse(clause)
        _join(claim, clause, claims)
        if clause.is_lead and not _stands_alone(claim):
            lead = claim
            heads.append(claim)
        else:
            for head in filter(None, (*heads[1 : len(trail) + 1], lead)):
                _put_under(claim, head)
            claim.is_item = lead is not None
            claims.append(claim)
    claims = [claim for claim in claims if claim.words][:_MOST_CLAIMS]
    for claim in claims:
        claim.topics = _topics(claim)
        claim.has_amount = any(word.amount for word in claim.words)
    terms = set[str]().union(*(claim.terms for claim in (*heads, *claims)))
    return Reading(claims, terms, [word for head in heads for word in head.words])


@functools.lru_cache(maxsize=1000)
def _heading(text: str) -> Claim:
    return parse(Clause(tokens.split(text), "", text, True))


def _topics(claim: Claim) -> set[str]:
    """A number in the subject is kept, since it says which thing is meant."""
    words = [*claim.words, *(claim.frame.words if claim.frame else ())]
    found = {word.term for word in words if not word.amount or word.role == "subject"}
    families = (family for word in words for family in word.families)
    return found | {family.topic for family in families if family.kind != "place"}


def _stands_alone(claim: Claim) -> bool:
    """Whether what comes before a colon says something itself, and the rest only explains it."""
    is_open = claim.said & {"following", "these", "this", "example", "when", "if"}
    return claim.has_verb and len(claim.words) > 1 and not is_open


def _put_under(claim: Claim, head: Claim) -> None:
    """Under "Never:" a line is denied. Under "Common mistakes" there is no telling."""
    if claim.is_denial:
        return
    if head.is_denial and len(head.words) < 2 and not any(w.role == "rest" for w in head.words):
        claim.is_denial = True
    elif head.is_denial or head.said & english.WARNINGS or head.said & {"if", "when"}:
        claim.is_aside = True


def _join(claim: Claim, clause: Clause, earlier: list[Claim]) -> None:
    """Fill in what a clause leaves to those before it."""
    opening = clause.tokens[:2]
    claim.is_aside = clause.joint in _REASONS or bool(claim.said & english.PAST)
    claim.is_aside |= bool(claim.said & _VAGUE) and len(claim.words) < 2
    claim.opens = not clause.joint
    if not claim.has_verb:
        for word in claim.subject:
            word.role = "rest"
    previous = earlier[-1] if earlier else None
    if (
        previous
        and clause.joint in ("not", "never")
        and not (opening[-1].is_verb and len(clause.tokens) > 2)
    ):
        claim.frame, claim.is_aside = previous, previous.is_aside
    elif opening[0].lower in ("it", "they", "this", "that", "these") and not claim.subject:
        subject = next((each.subject for each in reversed(earlier) if each.subject), [])
        claim.words[:0] = subject
        claim.words[:0] = [] if subject or not earlier else _commands(earlier[0])
        claim.is_aside |= bool(earlier) and not claim.subject
    elif previous and clause.joint in ("and", "but", "then", "which") and not claim.subject:
        claim.words[:0] = previous.subject
        claim.is_aside |= previous.is_aside
        claim.is_denial |= previous.is_denial and clause.joint == "and" and not claim.has_verb
    claim.terms = {word.term for word in claim.words}


def _commands(claim: Claim) -> list[Word]:
    """What "it" means after an order such as "Run `make`"."""
    return [Word(word.term, "code", role="subject") for word in claim.words if word.shape == "code"]
