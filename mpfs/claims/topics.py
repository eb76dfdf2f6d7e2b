"""What a text is about, read one word at a time, which is far quicker than reading its claims."""

import functools
import itertools

from mpfs.claims import clauses
from mpfs.claims import vocabulary as english
from mpfs.claims.families import MEMBERS
from mpfs.claims.reading import READ_CHARS

_GRAMMAR = english.SKIPPED | english.PREPOSITIONS | english.CONDITIONS | english.NEGATIONS


def of(text: str) -> set[str]:
    """Its terms, and for a word such as `npm` the family that its rivals share."""
    return set(itertools.chain.from_iterable(map(_of_piece, text[:READ_CHARS].split())))


def is_light(topic: str) -> bool:
    """Whether texts on any two subjects might share it."""
    return topic in english.LIGHT or topic in english.LIGHT_VERBS or topic[0].isdigit()


@functools.lru_cache(maxsize=50_000)
def _of_piece(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    plain = clauses.rewritten(piece.replace("’", "'").replace("`", " ").replace('"', " "))
    for text, lower, _ in clauses.tokens(plain):
        member = MEMBERS.get(lower)
        if member and (text != lower or not member.needs_capital):
            found += [member.term, *(f.topic for f in member.families if f.kind != "place")]
        elif lower not in _GRAMMAR and any(map(str.isalnum, lower)):
            found.append(english.term(lower) if lower.isalpha() else lower)
    return tuple(found)
