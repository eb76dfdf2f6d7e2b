"""Collecting expired facts, and rebuilding the index."""

import time
from typing import Any

from mpfs.facts.recovery import lost_files
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.lookup.rows import everywhere, expired_rows, live_rows
from mpfs.model.fact import Seen
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.search import context_vectors
from mpfs.store.batch import Batch

_AT_ONCE = 200
_PREPARING_FOR = 100.0  # seconds; a later hook starts another process for the rest


def gc(request: Request, *, dry_run: bool = False) -> dict[str, Any]:
    dry_run = arguments.flag("dry_run", dry_run)
    request.refresh()
    rows = [row for row in expired_rows(request) if not row.place.committed]
    sessions = request.usage.collect_sessions(request.now(), dry_run=dry_run)
    if not dry_run:
        for start in range(0, len(rows), _AT_ONCE):
            _expire(request, rows[start : start + _AT_ONCE])
        _restart_lost_clocks(request)
        lost_files(request)
        request.index.generations.remove_unused()
        if request.index.is_bloated():
            request.index.start_again()
    expired = sorted(row.place.id for row in rows)
    return {"expired": expired, "sessions": sessions, "dry_run": dry_run}


def reindex(request: Request) -> dict[str, Any]:
    request.index.start_again()
    embedder = request.models.embedder(request.settings.embedding_model, retry=True)
    request.models.counter(request.settings.tokenizer, retry=True)
    encoder = context_vectors.encoder(request, retry=True)
    catch_up(request, thorough=True)
    context_vectors.read(request, context_vectors.unread(request))
    return {
        "facts": len(live_rows(request)),
        "chunks": chunk_count(request),
        "skipped": sum(problem.skipped for problem in request.problems()),
        "model": embedder.name if embedder else None,
        "context_model": encoder.name if encoder else None,
    }


def catch_up(request: Request, *, thorough: bool = False) -> None:
    """Do now all the indexing that the next search would have to wait for."""
    request.refresh(thorough=thorough)
    request.refresh_layers(thorough=thorough)
    request.refresh_documents()
    embedder = request.models.embedder(request.settings.embedding_model)
    with request.index.view(everywhere(request), embedder):
        pass


def prepare(request: Request) -> None:
    """Fetch the models and do all pending indexing."""
    deadline = time.monotonic() + _PREPARING_FOR
    catch_up(request)
    request.index.generations.remove_unused()
    request.models.counter(request.settings.tokenizer)
    context_vectors.read(
        request, context_vectors.unread(request)[::-1], lambda: time.monotonic() < deadline
    )


def chunk_count(request: Request) -> int:
    return len(request.visible.paths_in(DOCUMENTS))


def _expire(request: Request, rows: list[Row]) -> None:
    def write(batch: Batch) -> None:
        for row in rows:
            stored = batch.load(row.place)
            if stored and stored.fields == row.fields:  # else it has just been changed
                batch.change(stored, {"status": "expired"}, "expire")

    request.write(write)


def _restart_lost_clocks(request: Request) -> None:
    """Start the TTL clocks of facts that the index knows but lost usage data does not."""
    own = request.visible.paths_in(f"private/{request.owner}")
    lost = request.visible.at(request.usage.unclocked(own))
    request.usage.saw([Seen(row.place, b"", row.fields) for row in lost], request.now())
