"""The signals that order the candidates of a hybrid search. Each gives a row about 0 to 1.

`benchmarks/recall.py` measures what each one is worth.
"""

import functools
from collections.abc import Callable

import numpy as np

from mpfs.embeddings.embedder import Matrix, unit
from mpfs.index import analysis, text
from mpfs.index.catalog import Row
from mpfs.index.view import View
from mpfs.model.labels import FILLERS
from mpfs.retrieval import neighbours
from mpfs.retrieval import query as queries
from mpfs.retrieval.likeness import Likeness
from mpfs.retrieval.query import Query

_FILLER_WEIGHT = 0.5
_SHARE_FOR_A_TURN = 0.125
_SHARE_IN_A_CONVERSATION = 0.35
_CROWD = 20  # the mean of fewer candidates says little about what they have in common


class Candidates:
    def __init__(self, view: View, query: Query, ranked: list[int]) -> None:
        self.view, self.query = view, query
        self.numbers, self.before = neighbours.around(view, ranked)
        self.likeness = Likeness(view, query, self.numbers)
        self.rows = self.likeness.rows

    @functools.cached_property
    def word_weights(self) -> Matrix:
        """They sum to 1. The square root keeps one rare word from deciding everything."""
        total = self.view.count()
        rarity = np.sqrt([text.idf(self.view.count(stem), total) for stem in self.query.stems])
        weights = rarity * [_FILLER_WEIGHT if word in FILLERS else 1 for word in self.query.words]
        return np.asarray(weights / weights.sum(), np.float32)


def words(found: Candidates) -> Matrix | None:
    """How much of the query the row says, in those words or in similar ones."""
    return found.word_weights @ found.likeness.words


def context(found: Candidates) -> Matrix | None:
    """How much more of it the row's neighbours say."""
    if not found.before:
        return None
    own = found.likeness.words
    return found.word_weights @ (neighbours.lent(own, found.rows, found.before) - own)


def meaning(found: Candidates) -> Matrix | None:
    """The cosine of the static vectors, for as long as the encoder has read none of the rows."""
    vectors = found.view.vectors
    if not vectors or found.likeness.is_encoded.any():
        return None
    asked = vectors.embedder.encode([found.query.text])
    understood = found.word_weights @ found.likeness.understood
    return np.asarray(_centred(vectors.of(found.numbers), asked) * understood, np.float32)


def paraphrase(found: Candidates) -> Matrix | None:
    """The cosine of the encoder's vectors.

    A row that has no vector yet gets that of the row which ranks as it does by words.
    """
    encoded, known = found.view.encoded, found.likeness.is_encoded
    if not (encoded and known.any()):
        return None
    asked = np.array(queries.vectors(encoded.encoder, found.query))
    cosines = _centred(found.likeness.encoded[known], asked)
    by_words = found.word_weights @ found.likeness.words
    alike = np.interp(by_words, np.sort(by_words[known]), np.sort(cosines))
    alike[known] = cosines
    return np.asarray(alike * [_share_of_meaning(row) for row in found.rows], np.float32)


def _share_of_meaning(row: Row) -> float:
    """What is said in a conversation leans on what was said before, which the encoder never saw."""
    if neighbours.is_turn(row):
        return _SHARE_FOR_A_TURN
    return _SHARE_IN_A_CONVERSATION if neighbours.is_from_conversation(row) else 1


def _centred(rows: Matrix, asked: Matrix) -> Matrix:
    """Each row's best cosine with `asked`, once what all rows have in common is taken out."""
    common = np.asarray(rows.sum(axis=0) / (len(rows) + _CROWD), np.float32)
    return np.asarray((unit(rows - common) @ unit(asked - common).T).max(axis=1), np.float32)


def identifier(found: Candidates) -> Matrix | None:
    """The share of the query that is identifiers which the row has exactly. A lone word is one."""
    query = found.query
    names = query.identifiers or (query.stems if len(query.stems) == 1 else [])
    if not names:
        return None
    pieces = max(len(query.text.split()), len(names))
    return np.asarray(found.likeness.holding(names).sum(axis=0) / pieces, np.float32)


def subject(found: Candidates) -> Matrix | None:
    """Whether the row opens with a name from the query, and so is about it or said by it."""
    names = {name for passage in found.query.passages for name in passage.names}
    if not names:
        return None
    openings = ("".join(row.fields["content"].split(None, 1)[:1]) for row in found.rows)
    return np.array([analysis.terms(opening) in names for opening in openings], np.float32)


def date(found: Candidates) -> Matrix | None:
    """How many of the year, month and day that the query names are those of the row's creation."""
    named = set(found.query.dates)
    if not named:
        return None
    shared = [len(named.intersection(analysis.date_terms(row))) for row in found.rows]
    return np.array(shared, np.float32) / np.float32(3)


WEIGHTS: dict[Callable[[Candidates], Matrix | None], float] = {
    words: 1.0,
    context: 1.0,
    meaning: 0.5,
    paraphrase: 4.0,
    identifier: 1.0,
    subject: 0.2,
    date: 0.5,
}
