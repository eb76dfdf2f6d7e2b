"""The encoder's vectors: getting them for rows and texts, and making those that are missing.

A write never makes one. A command that searches makes a few hundred at most, outside the index's
lock; a server or a hook makes none while it answers, and leaves them to a thread or a process.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from mpfs.errors import ModelError
from mpfs.index.catalog import DOCUMENTS
from mpfs.index.lookup import Filter
from mpfs.lookup.rows import everywhere
from mpfs.runtime.request import Request

if TYPE_CHECKING:
    from mpfs.embeddings.encoder import Encoder
    from mpfs.index.encoded import EncodedRows
    from mpfs.index.view import View

_MOST_WHILE_WAITING = 500  # rows that a command reads before it answers
_MOST_LOOKED_UP = 3000  # rows copied from the cache while a server or a hook answers
_BATCH = 32
_MOST_THREADS = 8
_TOO_MANY = "paraphrases are found less often until `mpfs reindex` has read every fact"


def encoder(request: Request, *, retry: bool = False) -> "Encoder | None":
    """The context model; None if it is off, cannot be had, or has no static one beside it."""
    models, settings = request.models, request.settings
    if settings.context_model.lower() != "none" and not models.embedder(settings.embedding_model):
        models.why_not["encoder"] = "there is no static model for it to work beside"
        return None
    return models.encoder(settings.context_model, retry=retry)


@contextlib.contextmanager
def open_view(request: Request, only: Filter, mode: str = "hybrid") -> Iterator["View"]:
    """The index with every kind of vector that `mode` uses. A small vault is completed first."""
    if mode == "text":
        with request.index.view(only, None) as view:
            yield view
        return
    embedder = request.models.embedder(request.settings.embedding_model)
    if mode == "vector" and embedder is None:
        why = request.models.why_not["embedding"]
        raise ModelError(f"cannot search by meaning: {why}; use mode text or hybrid")
    encoded = _encoded(request)
    with request.index.view(only, embedder) as view:
        view.encoded = encoded
        missing = encoded.missing(view.allowed).nonzero()[0] if encoded else ()
        if not (len(missing) and _may_wait_for(request, len(missing))):
            yield view
            return
    read(request, [int(n) for n in missing])
    with request.index.view(only, embedder) as view:
        view.encoded = encoded
        yield view


def unread(request: Request) -> list[int]:
    """The rows that the caller may find and the encoder has yet to read, oldest first."""
    if encoder(request) is None:
        return []
    audiences = everywhere(request).audiences
    encoded = _encoded(request)
    embedder = request.models.embedder(request.settings.embedding_model)
    with request.index.view(Filter((*audiences, DOCUMENTS)), embedder) as view:
        return list(encoded.missing(view.allowed).nonzero()[0].tolist()) if encoded else []


def read(
    request: Request, numbers: list[int], is_wanted: Callable[[], bool] = lambda: True
) -> None:
    """Give these rows their vectors now, on several processors. What is done is kept."""
    if not numbers:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        for start in range(0, len(numbers), _BATCH):
            if not is_wanted():
                return
            batch = numbers[start : start + _BATCH]
            job(request, batch, pool.map)()
            if len(numbers) > 3 * _BATCH:
                request.progress("reading for meaning", start + len(batch), len(numbers))


def job(request: Request, numbers: list[int], mapper: Any = map) -> Callable[[], None]:
    """What gives these rows their vectors. It may be called after the request, under no lock."""
    encoded, rows = _encoded(request), request.catalog.rows_among("n", numbers)
    return lambda: encoded.fill(rows, mapper) if encoded else None


def report(request: Request) -> dict[str, Any]:
    """The encoder's name, why there is none, and how many rows it has yet to read."""
    model = encoder(request)
    return {
        "context_model": model.name if model else None,
        "context_model_problem": None if model else request.models.why_not["encoder"],
        "unencoded": len(unread(request)),
    }


def _encoded(request: Request) -> "EncodedRows | None":
    model = encoder(request)
    most = None if request.options.fetching == "now" else _MOST_LOOKED_UP
    return request.index.engines.encoded(model, most) if model else None


def _may_wait_for(request: Request, rows: int) -> bool:
    if request.options.fetching != "now":
        request.models.is_lacking |= request.options.fetching == "never"
        return False
    if rows > _MOST_WHILE_WAITING:
        request.models.tip(_TOO_MANY)
    return rows <= _MOST_WHILE_WAITING
