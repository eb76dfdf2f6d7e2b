"""How well rows match a query, and the signals that order the candidates of a hybrid search.

Each signal gives a row about 0 to 1. `benchmarks/recall.py` measures what each one is worth.
"""

import functools
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.embedder import Embedder, Matrix, lengths, unit
from mpfs.index import analysis, text
from mpfs.index.catalog import Row
from mpfs.index.view import View
from mpfs.search import query as queries
from mpfs.search.query import Query
from mpfs.text import wording
from mpfs.text.wording import FILLERS

_FILLER_WEIGHT = 0.5
_SHARE_FOR_A_TURN = 0.125
_SHARE_IN_A_CONVERSATION = 0.35
_CROWD = 20  # the mean of fewer candidates says little about what they have in common

_SEEDS = 15
_FROM_BEFORE = 0.8
_FROM_AFTER = 0.6
_FROM_QUESTION = 1.0
_DOCUMENT = re.compile(r"(?i)(\.(md|mdc|mdx|markdown|rst|adoc|txt)|(^|/)\.\w+)$")
_SPEAKER = re.compile(r"[^\W\d][\w.'-]*( [\w.'-]+)?: ")

_TOKENS_COMPARED = 256  # of each row; exact matches are found anywhere in it


class Likeness:
    """How alike a query and some rows are, word by word and as a whole.

    Each matrix has one column for each of `rows`. Cosines are rescaled so that 0 is what the model
    gives to unrelated text and 1 is the same text. That lets one set of weights and thresholds
    serve every model, and no model at all.
    """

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
        return [self._stems.index(wording.stem(word)) for word in words]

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


class Candidates:
    def __init__(self, view: View, query: Query, ranked: list[int]) -> None:
        self.view, self.query = view, query
        self.numbers, self.before = around(view, ranked)
        self.likeness = Likeness(view, query, self.numbers)
        self.rows = self.likeness.rows

    @functools.cached_property
    def word_weights(self) -> Matrix:
        """Each query word's share by rarity. The root keeps one rare word from deciding all."""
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
    return found.word_weights @ (lent(own, found.rows, found.before) - own)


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
    """How far a row's vector counts. Talk leans on what came before, unseen by the encoder."""
    if is_turn(row):
        return _SHARE_FOR_A_TURN
    return _SHARE_IN_A_CONVERSATION if is_from_conversation(row) else 1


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


def is_turn(row: Row) -> bool:
    """Whether a row is somebody's own words in a conversation, as in "Ann: yes, on Friday"."""
    return _has_talk_as_source(row) and bool(_SPEAKER.match(row.fields["content"]))


def is_from_conversation(row: Row) -> bool:
    """Whether a row leans on those stored before and after it, and may borrow their words.

    "Yes, last Friday" says nothing of its subject; the turn before it does. The bullets of a file
    are neighbours by accident, and a fact with a key was written to stand alone.
    """
    return is_turn(row) if "key" in row.fields else _has_talk_as_source(row)


def _has_talk_as_source(row: Row) -> bool:
    source = row.fields.get("source")
    return bool(source and not _DOCUMENT.search(source))


def around(view: View, ranked: list[int]) -> tuple[list[int], dict[int, int]]:
    """`ranked` and the neighbours of its best, and for each row the one that came before it."""
    said = [row.n for row in view.rows(ranked) if is_from_conversation(row)]
    before = view.adjacent(said, later=False)
    seeds = [n for n in ranked[:_SEEDS] if n in said]
    next_ones = view.adjacent(seeds, later=True)
    after = next_ones | view.adjacent([*next_ones.values()], later=True)
    added = [*after.values(), *(before[n] for n in seeds if n in before)]
    return [*dict.fromkeys([*ranked, *added])], before | {n: first for first, n in after.items()}


def lent(words: Matrix, rows: list[Row], before: dict[int, int]) -> Matrix:
    """`words`, raised to a share of what the two rows before and the two after have."""
    column = {row.n: place for place, row in enumerate(rows)}
    pairs = [(column[a], column[b]) for b, a in before.items() if a in column and b in column]
    if not pairs:
        return words
    nobody = len(rows)
    padded = np.concatenate([words, np.full((len(words), 1), -1, np.float32)], axis=1)
    earlier, later = np.full((2, nobody + 1), nobody)
    first, second = np.array(pairs).T
    earlier[second], later[first] = first, second
    asks = np.array([*("?" in row.fields["content"] for row in rows), False])
    offers = [
        padded[:, earlier] * np.where(asks[earlier], _FROM_QUESTION, _FROM_BEFORE),
        padded[:, earlier[earlier]] * _FROM_BEFORE,
        np.maximum(padded[:, later], padded[:, later[later]]) * _FROM_AFTER,
    ]
    return np.asarray(np.max([padded, *offers], axis=0)[:, :nobody], np.float32)


def _understood(embedder: Embedder, words: list[str]) -> NDArray[np.bool_]:
    """Which words the model has a meaning for: not numbers, nor those that it spells by letter."""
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
