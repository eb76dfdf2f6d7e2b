"""The last few rows of a large index, searched by their words before tantivy has them.

A commit to tantivy takes longer than a search, so it is put off until a few dozen rows have come.
"""

import re
from collections import Counter

from mpfs.index import analysis
from mpfs.index.catalog import Row

_K1, _B = 1.2, 0.75  # BM25's constants, as tantivy has them


class Recent:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._terms: dict[int, Counter[str]] = {}

    def hold(self, rows: list[Row]) -> None:
        self.rows = rows
        self._terms = {
            row.n: self._terms.get(row.n) or Counter(analysis.indexed(row)) for row in rows
        }

    def count(self, audiences: tuple[str, ...], term: str | None) -> int:
        return sum(
            row.audience in audiences and (term is None or term in self._terms[row.n])
            for row in self.rows
        )

    def scored(self, weights: dict[str, float], usual_length: float) -> list[tuple[int, float]]:
        """BM25 for terms that have these weights."""
        found = []
        for n, terms in self._terms.items():
            damping = _K1 * (1 - _B + _B * terms.total() / usual_length)
            shared = [(weights[term], terms[term]) for term in weights if term in terms]
            if shared:
                found.append((n, sum(w * (_K1 + 1) * k / (k + damping) for w, k in shared)))
        return found

    def spelled(self, words: set[str]) -> list[tuple[int, float]]:
        """The rows that have any of these words, and how many."""
        texts = ((row.n, analysis.unaccented(analysis.searchable(row))) for row in self.rows)
        found = ((n, words.intersection(re.findall(r"\w+", text.lower()))) for n, text in texts)
        return [(n, float(len(shared))) for n, shared in found if shared]
