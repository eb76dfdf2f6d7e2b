"""Listing facts."""

from typing import Any

from mpfs.features.facts import drift_of, ending_by, facts_of, filter_for, status_of, unused_since
from mpfs.model import dates, fields
from mpfs.model.fact import Fact
from mpfs.model.lifetime import Use
from mpfs.runtime import arguments
from mpfs.runtime.request import Request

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
    **filters: Any,
) -> list[Fact]:
    status = arguments.choice("status", status, *fields.STATUSES, "deleted", "all")
    request.refresh()
    rows = request.visible.matching(filter_for(request, **filters))
    uses, now = request.usage.of(), request.now()
    if status != "all":
        wanted = _STATUS.get(status, status)
        rows = [row for row in rows if status_of(request, row, uses.get(row.path, Use())) == wanted]
    if unused_days is not None:
        before = now - arguments.whole("unused_days", unused_days) * dates.DAY
        rows = unused_since(request, rows, uses, before)
    if expiring_days is not None:
        before = now + arguments.whole("expiring_days", expiring_days) * dates.DAY
        rows = ending_by(request, rows, uses, before)
    if arguments.flag("stale", stale):
        rows = [row for row in rows if (drift := drift_of(request, row)) and drift.stale]
    return facts_of(request, rows[: None if limit is None else arguments.whole("limit", limit)])
