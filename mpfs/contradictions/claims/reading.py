"""A fact's claims, each filled in from the clauses before it and the headings over it.

There is no grammar here, only word lists and word order. That reads plain statements well, and
anything else as a claim that matches nothing.
"""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from mpfs.contradictions.claims import amounts, clauses
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.amounts import Amount
from mpfs.contradictions.claims.clauses import Clause, Token
from mpfs.contradictions.claims.vocabulary import MEMBERS, Family
from mpfs.text import outline

READ_CHARS = 2000
_LONGEST_CLAUSE = 40
_MOST_CLAIMS = 40
_VAGUE = frozenset(("nothing", "none", "nobody"))
_REASONS = ("because", "since", "or", "otherwise", "except", "although")
_BEFORE_NOUNS = (english.DETERMINERS | english.PREPOSITIONS) - {"to", "that", "this", "all"}
_RELATIVES = frozenset(("that", "whether", "who", "why"))
_BEFORE_VERBS = ("can", "may", "must", "should", "will", "never", "always", "also")


@dataclass(slots=True, eq=False)
class Word:
    term: str
    shape: str = ""
    """`name` if it has a capital, `code` if it is a path or an identifier, else empty."""
    families: tuple[Family, ...] = ()
    amount: Amount | None = None
    role: str = "rest"
    """`subject`, `condition` or `rest`."""
    link: str = ""
    """The preposition that its phrase opens with."""
    is_verb: bool = False
    phrase: int = 0
    """Equal for words that stand together, as "read timeout" does."""


@dataclass(slots=True, eq=False)
class Claim:
    sentence: str
    words: list[Word] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)
    """Its terms but for amounts, and the families of its words: what a rival claim would share."""
    said: set[str] = field(default_factory=set)
    """Every word in lower case, and its term: light words and filler too."""
    has_verb: bool = False
    has_amount: bool = False
    verb: str = ""
    """The term of the first verb that is no auxiliary, even if it is a light one."""
    opens: bool = True
    """Whether it is the first clause of its sentence."""
    is_item: bool = False
    """Whether it follows a colon, as one of a list."""
    is_denial: bool = False
    lacks: set[str] = field(default_factory=set)
    """The terms after "without"."""
    frame: "Claim | None" = None
    """For "..., not npm": the claim that this is the other side of."""
    is_aside: bool = False
    """A reason, a consequence or a piece of history, which is not what the fact lays down."""

    @property
    def subject(self) -> list[Word]:
        return [word for word in self.words if word.role == "subject"]


class Claims(NamedTuple):
    claims: list[Claim]
    terms: set[str]
    """Of all its claims and its label."""
    label: list[Word]


def read(text: str, label: str = "") -> Claims:
    """The claims of a text. `label` is the fact's key and namespace. Only the start of a long text
    is read.
    """
    trail, body = outline.split(text[:READ_CHARS])
    heads = [_heading(step) for step in (label, *trail)]
    claims: list[Claim] = []
    lead: Claim | None = None
    for clause in clauses.clauses_of(body):
        if len(clause.tokens) > _LONGEST_CLAUSE:
            continue
        claim = _parse(clause)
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
    return Claims(claims, terms, [word for head in heads for word in head.words])


@functools.lru_cache(maxsize=1000)
def _heading(text: str) -> Claim:
    return _parse(Clause(clauses.tokens_of(text), "", text, True))


def _topics(claim: Claim) -> set[str]:
    """What a rival claim would share. A number in the subject is kept, since it says which thing is
    meant.
    """
    words = [*claim.words, *(claim.frame.words if claim.frame else ())]
    found = {word.term for word in words if not word.amount or word.role == "subject"}
    families = (family for word in words for family in word.families)
    return found | {family.topic for family in families if family.kind != "place"}


def _stands_alone(claim: Claim) -> bool:
    """Whether what comes before a colon says something itself, and the rest only explains it."""
    is_open = claim.said & {"following", "these", "this", "example", "when", "if"}
    return claim.has_verb and len(claim.words) > 1 and not is_open


def _put_under(claim: Claim, head: Claim) -> None:
    """Let a heading govern a claim. Under "Never:" a line is denied. Under "Common mistakes" there
    is no telling.
    """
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


def _parse(clause: Clause) -> Claim:
    """One clause as a claim: the words that carry it, and the part that each plays."""
    tokens = clause.tokens
    claim = Claim(clause.sentence)
    start = _condition_end(tokens)
    verb = _verb_place(tokens, start)
    role, link, phrase, is_lacking = "condition" if start else "subject", "", 0, False
    before, end = "", 0
    for place, token in enumerate(tokens):
        if place < end:
            continue
        lower = "" if token.is_code else token.lower
        if place == start:
            role, link = "subject", ""
        if place == verb:
            role, link, phrase = "rest", "", phrase + 1
        word = None
        if token.term:
            word = _plain(token, before in _BEFORE_NOUNS or (role == "subject" and bool(verb)))
        if token.is_special:
            word, end = _special(tokens, place, word)
            if _is_negation(tokens, place):
                word = None
                if lower == "without" or role == "condition" or _is_embedded(tokens[:place]):
                    is_lacking = True
                else:
                    claim.is_denial = not claim.is_denial
        if word is None and lower in english.PREPOSITIONS:
            link = lower if lower != "of" or not link else link
        elif lower in english.CONDITIONS and place > start:
            role, link = "condition", lower
        is_main = role == "rest" and not (claim.verb or link)
        if is_main := is_main and _is_main_verb(token, place == verb or before in _BEFORE_VERBS):
            claim.verb = token.term
        if word:
            word.is_verb, word.role, word.link, word.phrase = is_main, role, link, phrase
            claim.words.append(word)
            if is_lacking:
                claim.lacks.add(word.term)
        if word is None or is_main:
            phrase += 1
        claim.said.add(before := lower)
    claim.said.update(token.term for token in tokens if not token.is_code)
    if verb and claim.words and all(word.amount for word in claim.words):  # "the limit is 5"
        light = (token.term for token in tokens[start:verb] if token.term in english.LIGHT)
        claim.words[:0] = [Word(term, role="subject") for term in light]
    claim.has_verb = verb is not None
    claim.terms = {word.term for word in claim.words}
    return claim


def _plain(token: Token, is_noun: bool) -> Word | None:
    """A token as a word of a claim; None for a light one."""
    if not (token.is_code or token.families):
        is_noun = is_noun or token.lower.endswith(("ion", "ions"))
        if token.term in english.LIGHT or (token.term in english.LIGHT_VERBS and not is_noun):
            return None
    return Word(token.term, token.shape, token.families)


def _special(tokens: list[Token], place: int, plain: Word | None) -> tuple[Word | None, int]:
    """The amount or the name of two words that starts here, or else `plain`; and where it ends."""
    lower = tokens[place].lower
    following = tokens[place + 1].lower if place + 1 < len(tokens) else ""
    before = tokens[place - 1].lower if place else ""
    if before not in english.NUMBERED and (found := _amount(lower, before, following)):
        amount, takes_next = found
        return Word(amount.term, amount=amount), place + (2 if takes_next else 1)
    if lower == "after" and (following[:1].isdigit() or following in amounts.NUMBER_WORDS):
        return None, place + 1
    if member := MEMBERS.get(f"{lower}_{following}"):
        shape = "name" if member.families[0].kind == "tool" else ""
        return Word(member.term, shape, member.families), place + 2
    return plain, place + 1


def _is_main_verb(token: Token, is_in_place: bool) -> bool:
    if token.is_code or not token.term or token.lower in english.NEGATIONS:
        return False
    is_participle = token.lower.endswith("ed") or token.lower in english.PARTICIPLES
    return token.lower.isalpha() and (is_in_place or is_participle)


def _condition_end(tokens: list[Token]) -> int:
    """Where the clause proper starts, after "On Windows," or "If it fails,"."""
    if not clauses.opens_with_condition(tokens[:1]):
        return 0
    return next((place + 1 for place, token in enumerate(tokens) if token.text in ",:"), 0)


def _verb_place(tokens: list[Token], start: int) -> int | None:
    """Where the main verb is. Many verbs are nouns too, so an auxiliary is the best sign of where
    one is.
    """
    found: list[int] = []
    for place in range(start, len(tokens)):
        token = tokens[place]
        if token.is_code:
            continue
        if token.lower in english.AUXILIARIES or token.lower in ("never", "always", ":"):
            if place - start > 6 and found:
                break
            return place
        if place > start and (token.lower in english.CONDITIONS or token.lower == "that"):
            break
        if token.is_verb and not token.lower.endswith("ing"):
            before = tokens[place - 1].lower if place > start else ""
            if before not in english.DETERMINERS and before not in english.PREPOSITIONS:
                found.append(place)
    return found[0] if found else None


def _is_embedded(before: list[Token]) -> bool:
    """Whether a negation is a part's, as in "jobs that do not retry" or "a job with no owner"."""
    words = [token.lower for token in before[-3:]]
    return words[-1:] == ["with"] or (len(before) > 2 and not _RELATIVES.isdisjoint(words))


def _is_negation(tokens: list[Token], place: int) -> bool:
    token = tokens[place]
    if token.is_code:
        return False
    if token.lower in english.NEGATIONS or token.lower in english.ACTIVE_NEGATIONS:
        return True
    if token.lower not in english.PASSIVE_NEGATIONS:
        return False
    before = [each.lower for each in tokens[max(place - 2, 0) : place]]
    return place == len(tokens) - 1 or any(word in english.AUXILIARIES for word in before)


def _amount(word: str, before: str, following: str) -> tuple[Amount, bool] | None:
    if amounts.UNITS.get(following, ("",))[0] == "time" and following != "second":
        if word in ("every", "each") and before != "of":
            return amounts.of_unit("period", following), True
        if word in ("a", "an") and not before[:1].isdigit():
            return amounts.of_unit("time", following), True
    if word.isalpha() and word not in amounts.WORDS:
        return None
    if word == "one" and (before in english.DETERMINERS or following in ("", "of", "that", ",")):
        return None
    found = amounts.read(word, following)
    if found and before == "every" and found[0].measure == "time":
        return found[0]._replace(measure="period"), found[1]
    return found
