"""The vectors of one model: an append-only file of int8 rows, searched exactly or by graph."""

import mmap
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.embedder import Embedder, Matrix
from mpfs.index import analysis
from mpfs.index.catalog import DamagedError, Row

if TYPE_CHECKING:
    from mpfs.index.graph import Graph

_GRAPH_FROM = 20_000  # below this, exact search takes about a millisecond
_SCALE = 127
_BLOCK = 512  # rows that stay in the processor's cache while they are widened to floats


class Vectors:
    def __init__(self, folder: str | None, embedder: Embedder) -> None:
        self.embedder = embedder
        self.path = folder and f"{folder}/vectors-{embedder.id}"
        self.matrix: NDArray[np.int8] = np.zeros((1, embedder.dimensions), np.int8)
        """Row `n` belongs to the catalog's row `n`."""
        self.graph: Graph | None = None

    def append(self, rows: list[Row], after: int, last: int) -> None:
        """Embed the rows numbered from `after + 1` to `last`. Gaps are rows not searched."""
        block = np.zeros((last - after, self.embedder.dimensions), np.int8)
        if rows:
            embedded = self.embedder.encode([analysis.searchable(row) for row in rows])
            block[[row.n - after - 1 for row in rows]] = _quantised(embedded)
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

    def wants_graph(self, tolerated: int) -> bool:
        lacking = len(self.matrix) - (self.graph.covers if self.graph else 0)
        return len(self.matrix) >= _GRAPH_FROM and lacking > tolerated

    def grow_graph(self, is_wanted: Callable[[], bool]) -> None:
        """Slow, and safe to run in a thread beside searches."""
        from mpfs.index import graph

        self.graph = graph.grown(f"{self.path}.usearch", self.matrix, is_wanted) or self.graph

    def of(self, numbers: list[int]) -> Matrix:
        """The unit vectors of these rows."""
        return self.matrix[numbers].astype(np.float32) / np.float32(_SCALE)

    def nearest(self, query: Matrix, limit: int, allowed: bytearray) -> list[tuple[int, float]]:
        """The allowed rows nearest to a unit vector, with their cosines."""
        if not query.any():
            return []
        mask = np.frombuffer(allowed, np.bool_)
        numbers = self.graph.candidates(_quantised(query), limit, mask) if self.graph else None
        numbers = np.flatnonzero(mask) if numbers is None else numbers
        return best(numbers, products(self.matrix, query, numbers) / np.float32(_SCALE), limit)


def _quantised(vectors: Matrix) -> NDArray[np.int8]:
    return np.asarray(np.rint(vectors * _SCALE), np.int8)


def products(matrix: NDArray[np.int8], query: Matrix, numbers: NDArray[np.intp]) -> Matrix:
    """Of the query with the rows that have these numbers."""
    is_most = len(numbers) * 3 > len(matrix)  # then picking them out costs more than the rest
    rows = matrix if is_most else matrix[numbers]
    scores = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        np.dot(rows[block].astype(np.float32), query, scores[block])
    return scores[numbers] if is_most else scores


def best(numbers: NDArray[np.intp], scores: Matrix, limit: int) -> list[tuple[int, float]]:
    """The rows with the highest scores above zero, best first."""
    top = np.argpartition(-scores, limit)[:limit] if len(scores) > limit else slice(None)
    found = zip(numbers[top].tolist(), scores[top].tolist(), strict=True)
    return sorted((hit for hit in found if hit[1] > 0), key=lambda hit: (-hit[1], hit[0]))
