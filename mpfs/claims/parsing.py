"""One clause as a claim: the words that carry it, and the part that each plays.

There is no grammar here, only word lists and word order. That reads plain statements well, and
anything else as a claim that matches nothing.
"""

import functools

from mpfs.claims import amounts, clauses
from mpfs.claims import vocabulary as english
from mpfs.claims.amounts import Amount
from mpfs.claims.claim import Claim, Word
from mpfs.claims.clauses import Clause, Token
from mpfs.claims.families import MEMBERS, Family, Member

_BEFORE_NOUNS = (english.DETERMINERS | english.PREPOSITIONS) - {"to", "that", "this", "all"}
_BEFORE_VERBS = ("can", "may", "must", "should", "will", "never", "always", "also")


def parse(clause: Clause) -> Claim:
    tokens = clause.tokens
    claim = Claim(clause.sentence)
    start = _condition_end(tokens)
    verb = _verb_place(tokens, start)
    role, link, phrase, is_lacking = "condition" if start else "subject", "", 0, False
    place = 0
    while place < len(tokens):
        token = tokens[place]
        lower = "" if token.is_code else token.lower
        if place == start:
            role, link = "subject", ""
        if place == verb:
            role, link, phrase = "rest", "", phrase + 1
        claim.said.update((lower, english.term(lower)))
        word, width = _word(tokens, place, role == "subject" and verb is not None)
        if lower == "without" or (lower == "no" and {"that", "with"} & claim.said):
            is_lacking, word = True, None
        elif _is_negation(tokens, place):
            claim.is_denial ^= role != "condition"
            word = None
        elif word is None and lower in english.CONDITIONS and place > start:
            role, link = "condition", lower
        elif word is None and lower in english.PREPOSITIONS:
            link = lower if lower != "of" or not link else link
        is_main = role == "rest" and not (claim.verb or link) and _is_main_verb(tokens, place, verb)
        if is_main:
            claim.verb = english.term(lower)
        if word:
            word.is_verb = is_main
            word.role, word.link, word.phrase = role, link, phrase
            claim.words.append(word)
            claim.lacks.update([word.term] if is_lacking else ())
        if word is None or is_main:
            phrase += 1
        place += width
    claim.has_verb = verb is not None
    claim.terms = {word.term for word in claim.words}
    return claim


def _is_main_verb(tokens: list[Token], place: int, verb: int | None) -> bool:
    token = tokens[place]
    is_first = place == verb or (place > 0 and tokens[place - 1].lower in _BEFORE_VERBS)
    if token.is_code or token.lower in english.SKIPPED or token.lower in english.NEGATIONS:
        return False
    is_participle = token.lower.endswith("ed") or token.lower in english.PARTICIPLES
    return token.lower.isalpha() and (is_first or is_participle)


def _condition_end(tokens: list[Token]) -> int:
    """Where the clause proper starts, after "On Windows," or "If it fails,"."""
    if not clauses.opens_with_condition(tokens[:1]):
        return 0
    return next((place + 1 for place, token in enumerate(tokens) if token.text in ",:"), 0)


def _verb_place(tokens: list[Token], start: int) -> int | None:
    """Many verbs are nouns too, so an auxiliary is the best sign of where one is."""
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
        before = tokens[place - 1].lower if place > start else ""
        is_noun = before in english.DETERMINERS or before in english.PREPOSITIONS
        if clauses.is_verb(token) and not is_noun and not token.lower.endswith("ing"):
            found.append(place)
    if len(found) > 1 and _is_noun(tokens, found[0], found[1], start):
        return found[1]
    return found[0] if found else None


def _is_noun(tokens: list[Token], first: int, second: int, start: int) -> bool:
    """Whether the first of two possible verbs is the subject: "tests live", "the log shows"."""
    is_plural = tokens[first].lower.endswith("s")
    if first == start:
        return is_plural
    if second != first + 1 or tokens[first - 1].lower in english.PRONOUNS:
        return False
    if is_plural and english.term(tokens[first].lower) in english.LIGHT | english.SEVERAL:
        return False
    return is_plural != tokens[second].lower.endswith("s")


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


def _word(tokens: list[Token], place: int, in_subject: bool) -> tuple[Word | None, int]:
    """The word that starts here, if it carries anything, and how many tokens it takes."""
    token = tokens[place]
    following = tokens[place + 1].lower if place + 1 < len(tokens) else ""
    before = tokens[place - 1].lower if place else ""
    if found := _amount(token.lower, before, following):
        amount, takes_next = found
        return Word(amount.term, amount=amount), 2 if takes_next else 1
    if token.lower == "after" and (following[:1].isdigit() or following in amounts.NUMBER_WORDS):
        return None, 1
    if member := MEMBERS.get(f"{token.lower}_{following}"):
        return Word(member.term, _shape_of(member), member.families), 2
    plain = _plain(token, place == 0)
    if plain is None:
        return None, 1
    word = Word(*plain)
    if token.is_code or word.families:
        return word, 1
    is_noun = in_subject or before in _BEFORE_NOUNS or token.lower.endswith(("ion", "ions"))
    is_light = word.term in english.LIGHT or (word.term in english.LIGHT_VERBS and not is_noun)
    return (None if is_light else word), 1


@functools.lru_cache(maxsize=50_000)
def _plain(token: Token, opens: bool) -> tuple[str, str, tuple[Family, ...]] | None:
    text, lower = token.text, token.lower
    has_capital = text[1:] != lower[1:] or (text != lower and not opens)
    shape = "code" if token.is_code or not lower.isalpha() else "name" if has_capital else ""
    member = MEMBERS.get(lower) or MEMBERS.get(lower.partition(":")[0])
    if member and (shape or not member.needs_capital or (opens and _is_no_word(text))):
        return member.term, shape or _shape_of(member), member.families
    if not any(map(str.isalnum, lower)):
        return None
    term = english.term(lower) if lower.isalpha() else lower.rstrip("/")
    is_grammar = (
        lower in english.SKIPPED or lower in english.PREPOSITIONS or lower in english.CONDITIONS
    )
    if not token.is_code and is_grammar:
        return None
    return term, shape, ()


def _is_no_word(text: str) -> bool:
    """Whether a capital at a sentence's start is better read as a name's than as an order's."""
    return text.istitle() and english.term(text.lower()) not in english.VERBS


def _shape_of(member: Member) -> str:
    return "name" if member.families[0].kind == "tool" else ""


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
