"""What a text is about, read one word at a time, which is far quicker than reading its claims."""

import functools
import itertools

from mpfs.claims import clauses, tokens
from mpfs.claims import vocabulary as english
from mpfs.claims.reading import READ_CHARS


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
    for token in tokens.split(plain):
        if token.term and token.lower not in english.NEGATIONS:
            found += [token.term, *(f.topic for f in token.families if f.kind != "place")]
    return tuple(found)
