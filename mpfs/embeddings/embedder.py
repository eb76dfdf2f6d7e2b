"""Static embeddings from a prepared model, which is mapped into memory rather than read."""

import functools
import mmap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.cache import Prepared
from mpfs.embeddings.wordpiece import WordPiece

if TYPE_CHECKING:
    from model2vec_rs import StaticModel

Matrix = NDArray[np.float32]
Numbers = NDArray[np.integer[Any]]

_MOST_TOKENS = 512
_LIGHT_CHARS = 100_000  # by then, loading the real tokenizer would have cost no more
_QUERY_CHARS = 500  # for so little, the real tokenizer's threads cost more than they save
_SAMPLE = (16, 24)  # made-up texts, and the tokens in each
_QUERY_TOKENS = 4


class Chance(NamedTuple):
    """The cosines that a model gives to unrelated text. Models differ widely in them."""

    word: float
    """Between a word and the nearest word of a fact."""
    text: float
    """Between a query and a fact."""


class Embedder:
    """The static model. Making one raises OSError or ValueError if its files are damaged."""

    def __init__(self, model: Prepared) -> None:
        self.name: str = model.facts["name"]
        self.id: str = model.facts["id"]
        self.dimensions: int = model.facts["dimensions"]
        with open(f"{model.folder}/table.f32", "rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.table: Matrix = np.frombuffer(mapped, np.float32).reshape(-1, self.dimensions)
        """One row per token, with the token's weight in its length."""
        files = model.checked()
        self._tokenizer = files["tokenizer.json"]
        self._light = WordPiece(files["wordpiece"]) if "wordpiece" in files else None
        self._light_work = 0

    def tokenize(self, texts: Sequence[str], most: int | None = None) -> tuple[Numbers, Numbers]:
        """All tokens, and the bounds of each text's among them."""
        found = self._lightly(texts, most)
        if found is None:
            return self._model.tokenizer.tokenize(texts, most)
        tokens = np.array([token for each in found for token in each], np.int32)
        return tokens, np.cumsum([0, *map(len, found)])

    def encode(self, texts: Sequence[str]) -> Matrix:
        """Unit vectors; zeros for a text with no known token."""
        found = self._lightly(texts, _MOST_TOKENS)
        if found is None:
            return self._model.encode(texts, _MOST_TOKENS)
        sums = np.array([self.table[tokens].sum(axis=0) for tokens in found], np.float32)
        return unit(sums.reshape(-1, self.dimensions))

    def _lightly(self, texts: Sequence[str], most: int | None) -> list[list[int]] | None:
        """Tokens by `WordPiece`; None once there is enough work to load the real tokenizer."""
        size, light = sum(map(len, texts)), self._light
        self._light_work += size
        is_light = size <= _QUERY_CHARS or self._light_work <= _LIGHT_CHARS
        if light and is_light and all(map(light.can_read, texts)):
            return [light.tokens(text, most) for text in texts]
        return None

    @functools.cached_property
    def _model(self) -> "StaticModel":
        from model2vec_rs import StaticModel

        return StaticModel.from_arrays(self._tokenizer.decode(), self.table, True)

    @functools.cached_property
    def chance(self) -> Chance:
        """The cosines of unrelated texts, made of tokens from all over the vocabulary."""
        picks = np.linspace(len(self.table) // 10, len(self.table) - 1, np.prod(_SAMPLE), dtype=int)
        texts = self.table[picks.reshape(_SAMPLE, order="F")]
        others = np.roll(texts, len(texts) // 2, axis=0)
        words = (unit(texts) @ unit(others).transpose(0, 2, 1)).max(axis=2)
        whole = unit(texts[:, :_QUERY_TOKENS].sum(axis=1)) @ unit(others.sum(axis=1)).T
        return Chance(min(_median(words), 0.99), min(_median(whole), 0.99))


def _median(values: Matrix) -> float:
    """The median. numpy's own loads its masked arrays, which takes longer than a search."""
    ordered = np.sort(values, axis=None)
    return float(ordered[(ordered.size - 1) // 2] + ordered[ordered.size // 2]) / 2


def lengths(vectors: Matrix) -> Matrix:
    """Their lengths along the last axis. Never quite zero, so that they can be divided by."""
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)) + 1e-9, np.float32)


def unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / lengths(vectors)[..., None], np.float32)
