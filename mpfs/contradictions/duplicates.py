"""Facts that say the same thing twice.

Shared words or close vectors only nominate a pair. Two facts about staging and production have
both, so each pair is then read for what would make them two facts.
"""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.reading import READ_CHARS
from mpfs.contradictions.claims.words import Statement
from mpfs.model.fields import same_text

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder

_COSINE = 0.85
_SHORT = 8  # terms, up to which close vectors are enough
_LONG_OVERLAP = 0.2
_NEIGHBOURS = 6  # earlier facts compared for each rare term, so that no vault costs its square


def find(texts: list[str], embedder: "Embedder | None") -> list[tuple[int, int]]:
    """Pairs of positions. A text is paired with one earlier text at most."""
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
    """Reading whole sentences is slow, so this reads each distinct word once."""
    stems = functools.cache(lambda word: Statement(word).stems)
    terms = [set[str]().union(*map(stems, text.split())) for text in texts]
    pairs = set(_by_words(terms))
    if embedder and texts:
        from mpfs.index import graph

        close = (pair[:2] for pair in graph.close_pairs(embedder.encode(texts), _COSINE))
        pairs |= {(a, b) for a, b in close if _may_be_reworded(terms[a], terms[b])}
    codes = [{term for term in each if not term.isalpha()} for each in terms]
    return sorted((a, b) for a, b in pairs if codes[a] <= codes[b] or codes[b] <= codes[a])


def _may_be_reworded(one: set[str], other: set[str]) -> bool:
    """The vectors of long texts on one topic are close whatever they say, so words must help."""
    is_short = max(len(one), len(other)) <= _SHORT
    return is_short or len(one & other) >= _LONG_OVERLAP * len(one | other)


def _by_words(terms: list[set[str]]) -> Iterator[tuple[int, int]]:
    """Two sets that overlap enough must share one of the few rarest terms of each."""
    frequency = Counter(term for each in terms for term in each)
    holders: dict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(terms):
        ranked = sorted(own, key=lambda term: (frequency[term], term))
        rarest = ranked[: len(own) - math.ceil(compare.OVERLAP * len(own)) + 1]
        for other in {n for term in rarest for n in holders[term][-_NEIGHBOURS:]}:
            shared = len(own & terms[other])
            if shared >= compare.OVERLAP * (len(own) + len(terms[other]) - shared):
                yield other, number
        for term in rarest:
            holders[term].append(number)
