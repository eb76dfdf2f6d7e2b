"""How alike a query and some rows are, word by word and as a whole.

Cosines are rescaled so that 0 is what the model gives to unrelated text and 1 is the same text.
That lets one set of weights and thresholds serve every model, and no model at all.
"""

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.embedder import Embedder, Matrix, lengths
from mpfs.index import analysis
from mpfs.index.view import View
from mpfs.search.query import Query

_TOKENS_COMPARED = 256  # of each row; exact matches are found anywhere in it


class Likeness:
    """Each matrix has one column for each of `rows`."""

    def __init__(self, view: View, query: Query, numbers: list[int]) -> None:
        self._vectors, self._encoded, self._stems = view.vectors, view.encoded, query.stems
        self.rows = view.rows(numbers)
        texts = {row.n: analysis.searchable(row) for row in self.rows}
        self.sizes = np.array([*map(len, texts.values())], np.float32)
        """In characters."""
        self._terms = [f" {analysis.terms(said)} " for said in texts.values()]
        self.exact = self.holding(query.stems)
        """For each word of the query, 1 where the row has it in some form, else 0."""
        self.words = self.exact
        """As `exact`, but a word that is missing gets the likeness of the row's nearest one."""
        self.understood = np.zeros(len(query.words), np.bool_)
        """The words that the model has a meaning for."""
        self.encoded = (
            view.encoded.of(texts.items())
            if view.encoded
            else np.zeros((len(texts), 0), np.float32)
        )
        """The encoder's vector of each row; zeros where there is none yet."""
        self.is_encoded: NDArray[np.bool_] = np.asarray(self.encoded.any(axis=1))
        if view.vectors and query.words:
            embedder = view.vectors.embedder
            self.understood = _understood(embedder, query.words)
            if new := {n: said for n, said in texts.items() if n not in query.nearest}:
                columns = _nearest_tokens(embedder, query.words, [*new.values()]).T
                query.nearest.update(zip(new, columns, strict=True))
            nearest = np.array([query.nearest[n] for n in numbers]).T * self.understood[:, None]
            self.words = np.where(self.exact, self.exact, nearest)

    def holding(self, terms: list[str]) -> Matrix:
        spaced = [f" {term} " for term in terms]
        found = [term in held for term in spaced for held in self._terms]
        return np.array(found, np.float32).reshape(len(terms), len(self._terms))

    def places(self, words: list[str]) -> list[int]:
        """Where these words of the query are in `exact`, `words` and `understood`."""
        return [self._stems.index(analysis.stem(word)) for word in words]

    def whole(self, text: str) -> Matrix:
        """The likeness of a text's vector to that of each row."""
        if not self._vectors:
            return np.zeros(len(self.rows), np.float32)
        embedder = self._vectors.embedder
        cosines = self._vectors.of([row.n for row in self.rows]) @ embedder.encode([text])[0]
        return _rescaled(cosines, embedder.chance.text)

    def as_encoded(self, text: str) -> tuple[Matrix, float]:
        """By the encoder, the likeness of a text to each row, and to the nearest small talk."""
        assert self._encoded, "no row is encoded"
        encoder = self._encoded.encoder
        vector = encoder.query(text)
        talk = _rescaled(encoder.small_talk @ vector, encoder.chance).max()
        return _rescaled(self.encoded @ vector, encoder.chance), float(talk)


def _understood(embedder: Embedder, words: list[str]) -> NDArray[np.bool_]:
    """Numbers are all alike to a model, and so are foreign words that it spells out by letter."""
    sizes = np.diff(embedder.tokenize(words)[1]).tolist()
    pairs = zip(words, sizes, strict=True)
    return np.array([word.isalpha() and 0 < size <= 1 + len(word) // 6 for word, size in pairs])


def _nearest_tokens(embedder: Embedder, words: list[str], texts: list[str]) -> Matrix:
    """For each word and each text, the word's likeness to the nearest token of the text."""
    tokens, bounds = embedder.tokenize(texts, _TOKENS_COMPARED)
    distinct, places = np.unique(tokens, return_inverse=True)
    vectors = embedder.table.take(distinct, axis=0)
    # Word by word, because one large product wakes BLAS's threads, which costs more than it saves.
    cosines = (vectors @ embedder.encode(words)[:, :, None])[:, :, 0] / lengths(vectors)
    filled = np.diff(bounds) > 0
    nearest = np.zeros((len(words), len(texts)), np.float32)
    best = np.maximum.reduceat(cosines.take(places, axis=1), bounds[:-1][filled], axis=1)
    nearest[:, filled] = _rescaled(best, embedder.chance.word)
    return nearest


def _rescaled(cosines: Matrix, chance: float) -> Matrix:
    return np.asarray((cosines - chance) / (1 - chance), np.float32)
