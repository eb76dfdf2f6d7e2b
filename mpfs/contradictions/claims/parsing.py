"""One clause as a claim: the words that carry it, and the part that each plays.

There is no grammar here, only word lists and word order. That reads plain statements well, and
anything else as a claim that matches nothing.
"""

from mpfs.contradictions.claims import amounts, clauses
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.amounts import Amount
from mpfs.contradictions.claims.claim import Claim, Word
from mpfs.contradictions.claims.clauses import Clause
from mpfs.contradictions.claims.families import MEMBERS
from mpfs.contradictions.claims.tokens import Token

_BEFORE_NOUNS = (english.DETERMINERS | english.PREPOSITIONS) - {"to", "that", "this", "all"}
_SURE_VERBS = english.LIGHT | english.SEVERAL
_RELATIVES = frozenset(("that", "whether", "who", "why"))
_BEFORE_VERBS = ("can", "may", "must", "should", "will", "never", "always", "also")


def parse(clause: Clause) -> Claim:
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
        claim.is_the = claim.is_the or (before == "is" and lower in ("the", "our"))
        claim.said.add(before := lower)
    claim.said.update(token.term for token in tokens if not token.is_code)
    if verb and claim.words and all(word.amount for word in claim.words):  # "the limit is 5"
        light = (token.term for token in tokens[start:verb] if token.term in english.LIGHT)
        claim.words[:0] = [Word(term, role="subject") for term in light]
    claim.has_verb = verb is not None
    claim.terms = {word.term for word in claim.words}
    return claim


def _plain(token: Token, is_noun: bool) -> Word | None:
    """None for a light word."""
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
        if token.is_verb and not token.lower.endswith("ing"):
            before = tokens[place - 1].lower if place > start else ""
            if before not in english.DETERMINERS and before not in english.PREPOSITIONS:
                found.append(place)
    if len(found) > 1 and _is_noun(tokens, found[0], found[1], start):
        return found[1]
    return found[0] if found else _unknown_verb(tokens, start)


def _unknown_verb(tokens: list[Token], start: int) -> int | None:
    """The first word in -s after "the" and a noun, as in "the app stops"."""
    if start < len(tokens) and tokens[start].lower in english.DETERMINERS:
        for place in range(start + 2, len(tokens) - 1):
            token = tokens[place]
            if not token.term:
                break
            if token.lower.endswith("s") and not (token.shape or token.lower.endswith("ss")):
                return place
    return None


def _is_noun(tokens: list[Token], first: int, second: int, start: int) -> bool:
    """Whether the first of two possible verbs is the subject: "tests live", "the log shows"."""
    is_plural = tokens[first].lower.endswith("s")
    if first == start:
        return is_plural
    if second != first + 1 or tokens[first - 1].lower in english.PRONOUNS:
        return False
    if is_plural and tokens[first].term in _SURE_VERBS:
        return False
    return is_plural != tokens[second].lower.endswith("s")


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
