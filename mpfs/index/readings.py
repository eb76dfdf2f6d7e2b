"""The words and tokens of the rows that searches have read lately. A row never changes."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mpfs.index import analysis
from mpfs.index.catalog import Row

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder, Numbers

_MOST_CHARS = 2_000_000
_TOKENS_COMPARED = 256  # of each row; exact matches are found anywhere in it


class Reading(NamedTuple):
    text: str
    terms: str
    """With a space on both sides of each."""
    tokens: "Numbers | Sequence[int]"
    """The static model's; none without one."""


class Readings:
    def __init__(self) -> None:
        self._kept: dict[int, Reading] = {}
        self._chars = 0
        self._embedder: Embedder | None = None

    def of(self, rows: list[Row], embedder: "Embedder | None") -> list[Reading]:
        if embedder is not self._embedder or self._chars > _MOST_CHARS:
            self._kept, self._chars, self._embedder = {}, 0, embedder
        texts = {row.n: analysis.searchable(row) for row in rows if row.n not in self._kept}
        tokens: list[Numbers | Sequence[int]] = [()] * len(texts)
        if embedder and texts:
            every, bounds = embedder.tokenize([*texts.values()], _TOKENS_COMPARED)
            tokens = [every[start:end] for start, end in itertools.pairwise(bounds.tolist())]
        for (n, text), own in zip(texts.items(), tokens, strict=True):
            self._kept[n] = Reading(text, f" {analysis.terms(text)} ", own)
            self._chars += len(text)
        return [self._kept[row.n] for row in rows]
