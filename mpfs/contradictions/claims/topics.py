"""What a text is about, read one word at a time, which is far quicker than reading its claims."""

import functools
import itertools
from collections.abc import Set

from mpfs.contradictions.claims import clauses, tokens
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.families import MEMBERS
from mpfs.contradictions.claims.reading import READ_CHARS

LIGHT = english.LIGHT | english.LIGHT_VERBS
"""Topics that texts on any two subjects might share."""
_OPENERS = {spelling.partition("_")[0] for spelling in MEMBERS if "_" in spelling}
_FAMILIES_OF = {
    each.term: [family.topic for family in each.families if family.kind != "place"]
    for each in MEMBERS.values()
}
FAMILIES = frozenset(topic for each in _FAMILIES_OF.values() for topic in each)


def of(text: str) -> set[str]:
    """Its terms but for numbers, and for a word such as `npm` the family that its rivals share."""
    pieces = text[:READ_CHARS].split()
    found = set(itertools.chain.from_iterable(map(_of_piece, pieces)))
    for pair in itertools.pairwise(text[:READ_CHARS].lower().replace("-", " ").split()):
        if pair[0] in _OPENERS and (member := MEMBERS.get("_".join(pair).rstrip(".,;:"))):
            found.update((member.term, *_FAMILIES_OF[member.term]))
    return found


def in_common(ours: Set[str], theirs: Set[str]) -> set[str]:
    """The topics of both. A family counts only if they name different members of it."""
    shared = set(ours & theirs)
    return shared.difference(*(_FAMILIES_OF.get(topic, ()) for topic in shared))


@functools.lru_cache(maxsize=50_000)
def _of_piece(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    plain = clauses.rewritten(piece.replace("’", "'").replace("`", " ").replace('"', " "))
    for token in tokens.split(plain):
        if token.term and not token.term[0].isdigit() and token.lower not in english.NEGATIONS:
            found += [token.term, *(f.topic for f in token.families if f.kind != "place")]
    return tuple(found)
