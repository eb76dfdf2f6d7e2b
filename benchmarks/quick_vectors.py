"""Gives a large vault its contextual vectors in seconds, for timing and never for judging recall.

The encoder needs a quarter of an hour for 100,000 facts. How long a search takes, and how much
memory it needs, does not depend on what the vectors say, so most facts get a made-up one.
"""

import zlib
from pathlib import Path

import numpy as np

from mpfs import Vault
from mpfs.index import analysis
from mpfs.review import maintenance
from mpfs.runtime.request import Request
from mpfs.search import context_vectors

REAL = 50


def fill(folder: Path) -> None:
    """It writes to the cache of vectors in MPFS_HOME, so use one that will be thrown away."""
    with Vault.open(folder) as vault:
        vault._connection.run(_fill)


def _fill(request: Request) -> None:
    maintenance.catch_up(request)
    numbers = context_vectors.unread(request)
    context_vectors.read(request, numbers[:REAL])
    rows, encoder = (
        request.catalog.rows_among("n", numbers[:REAL]),
        context_vectors.encoder(request),
    )
    real = request.index.engines.encoded(encoder).of((r.n, analysis.searchable(r)) for r in rows)

    def made_up(_: object, texts: list[str]) -> list[np.ndarray]:
        chance = np.random.default_rng(zlib.crc32("".join(texts[:1]).encode()))
        mixed = chance.normal(size=(len(texts), len(real))).astype(np.float32) @ real
        return list(mixed / np.linalg.norm(mixed, axis=1, keepdims=True))

    for start in range(REAL, len(numbers), 5000):
        context_vectors.job(request, numbers[start : start + 5000], made_up)()
