"""From the catalog's rows to facts: filters, expiry, staleness and local state."""

from collections.abc import Iterable

from mpfs.anchors.freshness import drift_of
from mpfs.anchors.names import marked
from mpfs.index.catalog import Row
from mpfs.index.lookup import Filter, Lookup
from mpfs.model import fields
from mpfs.model.fact import Chunk, Fact, build_fact
from mpfs.model.fields import is_active
from mpfs.model.lifetime import Lifetime, Use
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request
from mpfs.store import names
from mpfs.text import dates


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
        names.spellings(folder) if folder else (),
        tuple(fields.argument("keywords", keywords, fields.keywords)),
        arguments.moment("since", since, now),
        arguments.moment("until", until, now, end_of_day=True),
        frozenset(row.n for row in expired_rows(request)),
        named,
    )


def everywhere(
    request: Request,
    only: Filter | None = None,
    files: Iterable[str] = (),
    *,
    with_overridden: bool = False,
) -> Filter:
    """`only`, or else all that the caller may see, widened from the nearest vault to every layer.

    The vaults that cover `files`, which are paths in the repository, join too. A fact whose key a
    nearer vault has is left out, unless it is asked for.
    """
    request.refresh()
    only = only or filter_for(request)
    layers = request.refresh_layers(files)
    if not layers:
        return only
    theirs = tuple(who for other in layers for who in request.audiences_in(other))
    without = only.without | {row.n for other in layers for row in _expired_in(request, other)}
    order = ("", *(other.mount.prefix for other in layers))
    visible = Filter((*request.audiences, *theirs), without=without)
    request.overridden = request.index.overridden(visible, order)
    wanted = (who for who in theirs if only.scope in (None, who.partition("/")[0]))
    return only._replace(
        audiences=tuple(dict.fromkeys((*only.audiences, *wanted))),
        without=without if with_overridden else without.union(request.overridden),
    )


def _lifetime(request: Request, row: Row) -> Lifetime:
    settings = request.settings_of(row.path)
    return Lifetime(settings.default_ttl_days, settings.pinned_scopes)


def expired_rows(request: Request) -> list[Row]:
    """Facts that their files call active, but whose time is up or that are now withheld."""
    hidden = request.catalog.rows_among("id", request.withheld) if request.withheld else []
    return _expired_in(request, None) + hidden


def _expired_in(request: Request, other: Layer | None) -> list[Row]:
    """The expired facts of a layer, or with None of the nearest vault."""
    now, source = request.now(), other.source if other else request.source
    visible = Lookup(request.catalog, request.audiences_in(other)) if other else request.visible
    rows = visible.expiring(now)
    has_private = not other or "private" in other.mount.scopes
    if has_private and "private" not in source.settings.pinned_scopes:
        prefix = other.mount.prefix if other else ""
        idle = source.usage.idle(now, source.settings.default_ttl_days)
        own = [prefix + path for path in idle if path.startswith(f"private/{request.owner}/")]
        rows += request.catalog.rows_among("path", own) if own else []
    uses = request.usage.of(row.path for row in rows) if rows else {}
    active = {row.n: row for row in rows if is_active(row.fields)}
    return ending_by(request, list(active.values()), uses, now)


def ending_by(request: Request, rows: list[Row], uses: dict[str, Use], by: float) -> list[Row]:
    ends = (_lifetime(request, r).end(r.place, r.fields, uses.get(r.path, Use())) for r in rows)
    return [row for row, end in zip(rows, ends, strict=True) if end is not None and end <= by]


def unused_since(
    request: Request, rows: list[Row], uses: dict[str, Use], before: float
) -> list[Row]:
    """The rows not changed or used since then. Time counts from when this machine met the vault."""
    known = request.usage.first("seen", request.now())

    def last(row: Row) -> float:
        changed = dates.timestamp(row.updated or row.fields.get("created"))
        return max(known, changed or 0, uses.get(row.path, Use()).used or 0)

    return [row for row in rows if last(row) <= before]


def status_of(request: Request, row: Row, use: Use) -> str:
    if not is_active(row.fields):
        return str(row.fields["status"])
    return "expired" if ending_by(request, [row], {row.path: use}, request.now()) else "active"


def facts_of(request: Request, rows: list[Row]) -> list[Fact]:
    uses = request.usage.of(row.path for row in rows) if rows else {}
    facts = [_fact(request, row, uses.get(row.path, Use())) for row in rows]
    missing = marked(request.catalog, rows)
    for row, fact in zip(rows, facts, strict=True):
        fact.missing_names = missing.get(row.path)
    return facts


def _fact(request: Request, row: Row, use: Use) -> Fact:
    if row.is_chunk:
        said = row.fields
        lines = said["start_line"], said["end_line"]
        return Chunk(row.path[1:], *lines, said["heading"], said["content"])
    fact = build_fact(row.place, row.fields, row.updated, row.pointer)
    fact.vault = row.layer or request.source.name
    fact.overridden_by = request.overridden.get(row.n)
    fact.by_agent = request.agent_behind(row)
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
    return [r for r in rows if r.n not in expired and is_active(r.fields)]
