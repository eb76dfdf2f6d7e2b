"""The static vectors of an index's rows: an append-only file of int8 rows.

Search is exact. It takes 3 ms for 100,000 rows, so a graph would not repay its building.
"""

import mmap
import os

import numkong
import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.embedder import Embedder, Matrix
from mpfs.index import analysis
from mpfs.index.catalog import DamagedError, Row

_SCALE = 127


class Vectors:
    def __init__(self, folder: str | None, embedder: Embedder) -> None:
        self.embedder = embedder
        self.path = folder and f"{folder}/vectors-{embedder.id}"
        self.matrix: NDArray[np.int8] = np.zeros((1, embedder.dimensions), np.int8)
        """Row `n` belongs to the catalog's row `n`."""
        self._recent, self._recent_after = self.matrix[:0], 0

    def append(self, rows: list[Row], after: int, last: int) -> None:
        """Embed the rows numbered from `after + 1` to `last`. Gaps are rows not searched."""
        block = self._embedded(rows, after, last)
        if self.path is None:
            self.matrix = np.concatenate([self.matrix[: after + 1], block])
            return
        if after:
            self.load(after)  # writing past the end of a file that was cut would hide the loss
        try:
            with open(self.path, "r+b" if os.path.exists(self.path) else "wb") as file:
                file.seek((after + 1) * self.embedder.dimensions)
                file.write(block.tobytes())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise DamagedError from error

    def load(self, last: int) -> None:
        if self.path is None or last == 0:
            return
        try:
            with open(self.path, "rb") as file:
                size = (last + 1) * self.embedder.dimensions
                mapped = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise DamagedError from error
        self.matrix = np.frombuffer(mapped, np.int8).reshape(last + 1, -1)

    def overlay(self, rows: list[Row], last: int) -> None:
        """Hold in memory the few rows that follow those loaded, as far as number `last`.

        Measured: syncing them to the file instead adds 7 to 15 ms to a search after a write.
        """
        after = len(self.matrix) - 1
        kept = self._recent[: last - after if after == self._recent_after else 0]
        held = after + len(kept)
        block = self._embedded([row for row in rows if row.n > held], held, last)
        self._recent, self._recent_after = np.concatenate([kept, block]), after

    def of(self, numbers: list[int]) -> Matrix:
        """The unit vectors of these rows."""
        size = len(self.matrix)
        rows = [self.matrix[n] if n < size else self._recent[n - size] for n in numbers]
        return np.array(rows, np.float32).reshape(-1, self.embedder.dimensions) / np.float32(_SCALE)

    def nearest(
        self, query: Matrix, limit: int, allowed: bytes | bytearray
    ) -> list[tuple[int, float]]:
        """The allowed rows nearest to a unit vector, with their cosines."""
        if not query.any():
            return []
        mask, latest = np.split(np.frombuffer(allowed, np.bool_), [len(self.matrix)])
        numbers, recent = np.flatnonzero(mask), np.flatnonzero(latest)
        asked, scale = stretched(query)
        scores = [products(self.matrix, asked, numbers), products(self._recent, asked, recent)]
        numbers = np.concatenate([numbers, recent + len(mask)])
        return best(numbers, np.concatenate(scores) * (scale / _SCALE), limit)

    def _embedded(self, rows: list[Row], after: int, last: int) -> NDArray[np.int8]:
        block = np.zeros((last - after, self.embedder.dimensions), np.int8)
        if rows:
            embedded = self.embedder.encode([analysis.searchable(row) for row in rows])
            block[[row.n - after - 1 for row in rows]] = np.rint(embedded * _SCALE)
        return block


def products(
    matrix: NDArray[np.int8], query: NDArray[np.int8], numbers: NDArray[np.intp]
) -> Matrix:
    """The dot products of the query with the rows that have these numbers."""
    if not len(numbers):
        return np.zeros(0, np.float32)
    is_most = len(numbers) * 3 > len(matrix)  # then picking them out costs more than the rest
    rows = matrix if is_most else matrix[numbers]
    scores = np.asarray(numkong.dot(rows, query[None]), np.float32).reshape(-1)
    return scores[numbers] if is_most else scores


def stretched(vector: Matrix) -> tuple[NDArray[np.int8], np.float32]:
    """A vector as whole numbers that use all of a byte, and the factor that gives it back."""
    scale = np.float32(max(np.abs(vector).max(), 1e-6) / _SCALE)
    return np.rint(vector / scale).astype(np.int8), scale


def best(numbers: NDArray[np.intp], scores: Matrix, limit: int) -> list[tuple[int, float]]:
    """The rows with the highest scores above zero, best first."""
    top = np.argpartition(-scores, limit)[:limit] if len(scores) > limit else slice(None)
    found = zip(numbers[top].tolist(), scores[top].tolist(), strict=True)
    return sorted((hit for hit in found if hit[1] > 0), key=lambda hit: (-hit[1], hit[0]))
