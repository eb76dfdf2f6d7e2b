"""Finding the pairs of vectors that are close, through usearch's nearest-neighbour graph.

On Linux usearch carries its own C++ library. If that is loaded before the system's, importing
onnxruntime later crashes the process, so usearch is imported only here.
"""

import contextlib
import sys

import numpy as np
from numpy.typing import NDArray

_EXACT_PAIRS_UP_TO = 2000
_has_system_library = False


def close_pairs(vectors: NDArray[np.float32], least: float) -> list[tuple[int, int, float]]:
    """Pairs of positions whose cosine is at least `least`, among each row's few nearest."""
    if len(vectors) < 2:
        return []
    _load_system_library()
    from usearch.compiled import MetricKind
    from usearch.index import Index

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


def would_crash_onnxruntime() -> bool:
    """Whether the program that uses mpfs has imported usearch by itself, and onnxruntime not."""
    is_late = "usearch" in sys.modules and "onnxruntime" not in sys.modules
    return sys.platform == "linux" and is_late and not _has_system_library


def _load_system_library() -> None:
    global _has_system_library
    if sys.platform == "linux" and "usearch" not in sys.modules:
        import ctypes

        with contextlib.suppress(OSError):
            ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
            _has_system_library = True
