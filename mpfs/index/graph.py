"""usearch's nearest-neighbour graph, for vaults where exact search would be felt.

Building one takes far longer than indexing, so a long-running process does it in the background
and saves it. Rows newer than the graph are searched exactly, and its answers are scored exactly.
"""

import contextlib
import os
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings import native

native.prepare_for_usearch()

from usearch.compiled import MetricKind  # noqa: E402
from usearch.index import Index  # noqa: E402

_STEP = 1000
_WIDTH = 3  # candidates asked of the graph for each one wanted
_MOST_CANDIDATES = 2000
_EXACT_PAIRS_UP_TO = 2000


class Graph:
    def __init__(self, index: Index, covers: int) -> None:
        self._index = index
        self.covers = covers
        """Rows below this number are in the graph."""

    def candidates(
        self, query: NDArray[np.int8], limit: int, allowed: NDArray[np.bool_]
    ) -> NDArray[np.intp] | None:
        """Rows worth scoring; None where the filter is so narrow that exact search is better."""
        share = np.count_nonzero(allowed[: self.covers]) / self.covers
        wanted = max(limit, 100) * _WIDTH
        if wanted > _MOST_CANDIDATES * share:
            return None
        keys = self._index.search(query, int(wanted / share), threads=1).keys.astype(np.intp)
        keys = keys[allowed[keys]]
        if len(keys) < wanted / 2:  # the filter hides most of what is near
            return None
        return np.concatenate([keys, np.flatnonzero(allowed[self.covers :]) + self.covers])


def grown(path: str, matrix: NDArray[np.int8], is_wanted: Callable[[], bool]) -> Graph | None:
    """The saved graph with every row of `matrix` in it. None if that is called off."""
    index = _restored(path, matrix) or Index(
        ndim=matrix.shape[1], metric=MetricKind.Cos, dtype="i8", connectivity=24
    )
    first = len(index)
    for start in range(first, len(matrix), _STEP):
        if not is_wanted():
            return None
        block = np.array(matrix[start : start + _STEP])
        index.add(np.arange(start, start + len(block)), block, threads=1)
    if len(index) > first:
        _save(index, path)
    return Graph(index, len(index))


def close_pairs(vectors: NDArray[np.float32], least: float) -> list[tuple[int, int, float]]:
    """Pairs of positions whose cosine is at least `least`, among each row's few nearest."""
    if len(vectors) < 2:
        return []
    exact = len(vectors) <= _EXACT_PAIRS_UP_TO
    rows = np.rint(vectors * 127).astype(np.int8)
    index = Index(
        ndim=rows.shape[1],
        metric=MetricKind.Cos,
        dtype="i8",
        connectivity=12,  # rows this close are found with little effort
        expansion_add=24,
        expansion_search=16,
    )
    index.add(np.arange(len(rows)), rows, threads=1)
    found = index.search(rows, min(6, len(rows)), exact=exact, threads=1)
    pairs = {
        (min(row, int(other)), max(row, int(other))): 1 - float(distance)
        for row, (others, distances) in enumerate(zip(found.keys, found.distances, strict=True))
        for other, distance in zip(others, distances, strict=True)
        if other != row and 1 - distance >= least and rows[row].any()
    }
    return [(*pair, cosine) for pair, cosine in sorted(pairs.items())]


def _restored(path: str, matrix: NDArray[np.int8]) -> Index | None:
    with contextlib.suppress(ValueError, RuntimeError, OSError):
        index = Index.restore(path)
        if index is not None and index.ndim == matrix.shape[1] and len(index) <= len(matrix):
            return index
    return None


def _save(index: Index, path: str) -> None:
    """usearch would overwrite in place, under other processes that are reading."""
    temporary = f"{path}.{os.getpid()}"
    with contextlib.suppress(RuntimeError, OSError):
        index.save(temporary)
        os.replace(temporary, path)
