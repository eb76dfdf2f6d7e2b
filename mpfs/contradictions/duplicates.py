"""Facts that say the same thing twice.

Shared words or close vectors only nominate a pair. Two facts about staging and production have
both, so each pair is then read for what would make them two facts.
"""

import functools
from typing import TYPE_CHECKING

from mpfs.contradictions import pairs
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.reading import READ_CHARS
from mpfs.contradictions.claims.statement import Statement
from mpfs.model.fields import same_text

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder

_COSINE = 0.85
_SHORT = 8  # terms, up to which close vectors are enough
_LONG_OVERLAP = 0.2


def find(texts: list[str], embedder: "Embedder | None") -> list[tuple[int, int]]:
    """The positions of pairs that say the same. A text is paired with one earlier text at most."""
    first: dict[str, int] = {}
    earliest = [first.setdefault(same_text(text).casefold(), n) for n, text in enumerate(texts)]
    found = {n: other for n, other in enumerate(earliest) if other != n}
    # A long text is seldom restated in other words, and its start says little about the rest.
    numbers = [n for n in first.values() if len(texts[n]) <= READ_CHARS]
    said = functools.cache(lambda n: compare.Text(texts[n]))
    for one, other in _nominated([texts[n] for n in numbers], embedder):
        earlier, later = numbers[one], numbers[other]
        if later not in found and compare.may_be_one(said(earlier), said(later)):
            found[later] = earlier
    return sorted((earlier, later) for later, earlier in found.items())


def _nominated(texts: list[str], embedder: "Embedder | None") -> list[tuple[int, int]]:
    """The pairs with close words or vectors. Sentences are slow to read, so this reads words."""
    stems = functools.cache(lambda word: Statement(word).stems)
    terms = [set[str]().union(*map(stems, text.split())) for text in texts]
    found = {
        (min(own, other), max(own, other))
        for own, others in enumerate(pairs.closest(terms))
        for other in others[: pairs.COMPARED]
        if compare.likeness(terms[own], terms[other]) >= compare.OVERLAP
    }
    if embedder and texts:
        from mpfs.index import graph

        close = (pair[:2] for pair in graph.close_pairs(embedder.encode(texts), _COSINE))
        found |= {(a, b) for a, b in close if _may_be_reworded(terms[a], terms[b])}
    codes = [{term for term in each if not term.isalpha()} for each in terms]
    return sorted((a, b) for a, b in found if codes[a] <= codes[b] or codes[b] <= codes[a])


def _may_be_reworded(one: set[str], other: set[str]) -> bool:
    """Whether their words bear out close vectors, which long texts on one topic always have."""
    is_short = max(len(one), len(other)) <= _SHORT
    return is_short or compare.likeness(one, other) >= _LONG_OVERLAP
