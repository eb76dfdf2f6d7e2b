"""From the catalog's rows to facts: filters, expiry, staleness and local state."""

from typing import TYPE_CHECKING

from mpfs.index.catalog import Row
from mpfs.index.filters import Filter
from mpfs.model import dates, fields
from mpfs.model.fact import Chunk, Fact, build_fact
from mpfs.model.lifetime import Lifetime, Use
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.store import names

if TYPE_CHECKING:
    from mpfs.index.anchors import Drift


def filter_for(
    request: Request,
    scope: object = None,
    namespace: object = None,
    keywords: Words = None,
    since: object = None,
    until: object = None,
) -> Filter:
    """What the caller may see and asked for. `without` holds the rows that have expired."""
    named, folder = arguments.scope_and_namespace(scope, namespace)
    folder = folder.strip("/")
    now = request.now()
    return Filter(
        tuple(who for who in request.audiences if named in (None, who.partition("/")[0])),
        tuple(dict.fromkeys((folder.lower(), names.namespace(folder)))) if folder else (),
        tuple(fields.argument("keywords", keywords, fields.keywords)),
        arguments.moment("since", since, now),
        arguments.moment("until", until, now, end_of_day=True),
        frozenset(row.n for row in expired_rows(request)),
    )


def _lifetime(request: Request) -> Lifetime:
    return Lifetime(request.settings.default_ttl_days, request.settings.pinned_scopes)


def expired_rows(request: Request) -> list[Row]:
    """Facts that their files call active, but whose time is up or that are now withheld."""
    now = request.now()
    rows = request.visible.expiring(now)
    if "private" not in request.settings.pinned_scopes:
        idle = request.usage.idle(now, request.settings.default_ttl_days)
        own = [path for path in idle if path.startswith(f"private/{request.owner}/")]
        rows += request.catalog.rows_among("path", own) if own else []
    uses = request.usage.of(row.path for row in rows) if rows else {}
    active = {row.n: row for row in rows if row.fields.get("status", "active") == "active"}
    hidden = request.catalog.rows_among("id", request.withheld) if request.withheld else []
    return ending_by(request, list(active.values()), uses, now) + hidden


def ending_by(request: Request, rows: list[Row], uses: dict[str, Use], by: float) -> list[Row]:
    ends = (_lifetime(request).end(r.place, r.fields, uses.get(r.path, Use())) for r in rows)
    return [row for row, end in zip(rows, ends, strict=True) if end is not None and end <= by]


def unused_since(
    request: Request, rows: list[Row], uses: dict[str, Use], before: float
) -> list[Row]:
    """Nothing counts as unused for longer than this machine has known the vault."""
    known = request.usage.first("seen", request.now())

    def last(row: Row) -> float:
        changed = dates.timestamp(row.updated or row.fields.get("created"))
        return max(known, changed or 0, uses.get(row.path, Use()).used or 0)

    return [row for row in rows if last(row) <= before]


def status_of(request: Request, row: Row, use: Use) -> str:
    status: str = row.fields.get("status", "active")
    has_ended = status == "active" and ending_by(request, [row], {row.path: use}, request.now())
    return "expired" if has_ended else status


def drift_of(request: Request, row: Row) -> "Drift | None":
    if "about" not in row.fields:
        return None
    if request.source.revision:
        return request.source.revision.snapshot.drift(row.fields)
    from mpfs.index import anchors

    return anchors.drift(request.project, row.fields)


def facts_of(request: Request, rows: list[Row]) -> list[Fact]:
    uses = request.usage.of(row.path for row in rows) if rows else {}
    return [_fact(request, row, uses.get(row.path, Use())) for row in rows]


def _fact(request: Request, row: Row, use: Use) -> Fact:
    if row.is_chunk:
        said = row.fields
        lines = said["start_line"], said["end_line"]
        return Chunk(row.path[1:], *lines, said["heading"], said["content"])
    fact = build_fact(row.place, row.fields, row.updated, row.pointer)
    fact.status = status_of(request, row, use)
    fact.hits, fact.compaction_level = use.hits, use.level
    fact.last_recalled = dates.from_timestamp(use.recalled) if use.recalled else None
    if drift := drift_of(request, row):
        fact.stale, fact.orphaned = drift.stale, drift.orphaned
    return fact


def live_rows(request: Request, among: list[Row] | None = None) -> list[Row]:
    """The caller's rows, or those `among` them, that are neither deleted nor expired."""
    expired = {row.n for row in expired_rows(request)}
    rows = request.visible.active() if among is None else among
    return [r for r in rows if r.n not in expired and r.fields.get("status", "active") == "active"]
