"""Listing facts."""

import itertools
from typing import Any

from mpfs.anchors.freshness import drift_of
from mpfs.errors import UsageError
from mpfs.lookup.rows import (
    ending_by,
    everywhere,
    facts_of,
    filter_for,
    status_of,
    unused_since,
)
from mpfs.model import about_paths, fields
from mpfs.model.fact import Fact
from mpfs.model.lifetime import Use
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text import dates

_STATUS = {"deleted": "superseded"}


def list_facts(
    request: Request,
    /,
    *,
    status: str,
    unused_days: object,
    expiring_days: object,
    stale: object,
    limit: object,
    orphaned: object = False,
    source: object = None,
    about: object = None,
    all_vaults: object = False,
    **filters: Any,
) -> list[Fact]:
    status = arguments.choice("status", status, *fields.STATUSES, "deleted", "all")
    request.refresh()
    only = filter_for(request, **filters)
    if arguments.flag("all_vaults", all_vaults) or request.layout.is_placeholder:
        only = everywhere(request, only, with_overridden=True)
    rows = request.visible.matching(only)
    uses, now = request.usage.of(row.path for row in rows), request.now()
    if status != "all":
        wanted = _STATUS.get(status, status)
        rows = [row for row in rows if status_of(request, row, uses.get(row.path, Use())) == wanted]
    if unused_days is not None:
        before = now - arguments.whole("unused_days", unused_days) * dates.DAY
        rows = unused_since(request, rows, uses, before)
    if expiring_days is not None:
        before = now + arguments.whole("expiring_days", expiring_days) * dates.DAY
        rows = ending_by(request, rows, uses, before)
    if source is not None:
        sources = _sources(request, arguments.text("source", source))
        rows = [row for row in rows if _is_from(row.fields.get("source", ""), sources)]
    if about not in (None, [], ()):
        paths = arguments.project_paths("about", about, request.layout.project)
        if not paths:
            raise UsageError("about is empty; give a path")
        rows = [row for row in rows if _is_about(row.fields.get("about", []), paths)]
    if arguments.flag("orphaned", orphaned):
        rows = [row for row in rows if (drift := drift_of(request, row)) and drift.orphaned]
    if arguments.flag("stale", stale):
        rows = [row for row in rows if (drift := drift_of(request, row)) and drift.stale]
    return facts_of(request, rows[: None if limit is None else arguments.whole("limit", limit)])


def _sources(request: Request, given: str) -> list[str]:
    """A source as it was typed, and as a path in the repository if it can be one."""
    return [
        given,
        *arguments.project_paths("source", [given], request.layout.project, strict=False),
    ]


def _is_from(source: str, wanted: list[str]) -> bool:
    return bool(source) and any(about_paths.covers(each, source) for each in wanted)


def _is_about(anchors: list[str], paths: list[str]) -> bool:
    """Whether an anchor holds one of `paths` or lies in one. A part of a file lies in the file."""
    for anchor, path in itertools.product(anchors, paths):
        if about_paths.path_of(path) != path:
            if anchor == path or anchor.startswith(f"{path}."):
                return True
        elif about_paths.covers(anchor, path) or about_paths.covers(
            path, about_paths.path_of(anchor)
        ):
            return True
    return False
