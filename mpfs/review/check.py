"""`check`: every finding about the caller's files."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mpfs.anchors.freshness import drift_of
from mpfs.errors import FileError
from mpfs.index.catalog import Row
from mpfs.lookup.rows import live_rows
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.review.findings import Finding


def check(request: Request, *, fix: bool = False, stale: bool = False) -> list[dict[str, Any]]:
    from mpfs.review import findings
    from mpfs.review.fix import fix_all

    fix, stale = arguments.flag("fix", fix), arguments.flag("stale", stale)
    request.index.refresh(thorough=True)
    request.caller.notices.given.update(request.problems())  # the answer here, so no warning
    request.refresh()
    found = fix_all(request) if fix else []
    rows, problems = request.visible.all(), request.problems()
    own = f"private/{request.owner}"
    found += [
        *map(findings.of_problem, problems),
        *(findings.of_settings(request.layout, r, "warning") for r in request.settings.remarks),
        *findings.credentials(request.layout, rows),
        *findings.doubled(rows),
        *findings.unportable([row.path for row in rows]),
        *findings.tracked_private(request.layout, "private" if request.caller.is_owner else own),
        *findings.ignored(request.layout, {row.path for row in rows}),
        *findings.findings(request),
        *_always_left_out(request, rows),
        *_changed_sources(request, rows),
        *(_stale(request) if stale else ()),
    ]
    return [each._asdict() for each in sorted(found, key=lambda f: (f.path, f.line or 0))]


def _always_left_out(request: Request, rows: list[Row]) -> Iterator["Finding"]:
    if not any(row.fields.get("always") for row in rows):
        return
    from mpfs.delivery.moment import Moment
    from mpfs.delivery.scene import Scene
    from mpfs.delivery.start import always_left_out
    from mpfs.review import findings

    own = {row.path for row in rows}
    for row in always_left_out(Scene(request, Moment("start"))):
        if row.path in own:
            yield findings.left_out(request.layout, row)


def _changed_sources(request: Request, rows: list[Row]) -> Iterator["Finding"]:
    if not any("source" in row.fields for row in rows):
        return
    from mpfs.review.findings import Finding
    from mpfs.transfer.notices import changed_sources

    for source, line, message in changed_sources(request):
        file = os.path.join(request.layout.project, source)
        yield Finding(file, line, "source-changed", f"{source} {message}")


def _stale(request: Request) -> Iterator["Finding"]:
    from mpfs.anchors.code import Code
    from mpfs.review import findings

    code = Code(request.layout, request.project)
    for row in live_rows(request, request.visible.anchored()):
        if (drift := drift_of(request, row)) and drift.stale:
            yield findings.stale(request.layout, row, drift, code.changes(row.fields))


def duplicate_pairs(request: Request) -> list[tuple[Row, Row]]:
    from mpfs.review import findings

    return findings.duplicates(request)


def settings_finding(layout: Layout, error: FileError) -> dict[str, Any]:
    from mpfs.review import findings

    return findings.of_settings(layout, error, "error")._asdict()


def file_of(layout: Layout, finding: dict[str, Any]) -> str:
    path: str = finding["path"]
    return path if os.path.isabs(path) else layout.locate(path)
