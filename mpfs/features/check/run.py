"""`check`: every finding about the caller's files."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mpfs.errors import FileError
from mpfs.features.facts import drift_of, live_rows
from mpfs.index.catalog import Row
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.features.check.findings import Finding


def check(request: Request, *, fix: bool = False, stale: bool = False) -> list[dict[str, Any]]:
    from mpfs.features.check import findings
    from mpfs.features.check.fix import fix_all

    fix, stale = arguments.flag("fix", fix), arguments.flag("stale", stale)
    request.index.refresh(thorough=True)
    request.caller.notices.given.update(
        request.problems()
    )  # they are the answer here, and no warning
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
        *findings.duplicates(duplicate_pairs(request)),
        *(_stale(request) if stale else ()),
    ]
    return [each._asdict() for each in sorted(found, key=lambda f: (f.path, f.line or 0))]


def _stale(request: Request) -> Iterator["Finding"]:
    from mpfs.features.check import findings
    from mpfs.git.code import Code

    code = Code(request.layout, request.project)
    for row in live_rows(request, request.visible.anchored()):
        if (drift := drift_of(request, row)) and drift.stale:
            yield findings.stale(request.layout, row, drift, code.changes(row.fields))


def duplicate_pairs(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts that say the same. A model helps if it is there; none is fetched.

    The answer is kept until a fact changes, since `status` asks for it each time.
    """
    from mpfs.embeddings.loader import Models

    catalog, rows = request.catalog, sorted(live_rows(request), key=lambda row: row.path)
    if len(rows) < 2:
        return []
    embedder = Models("never", _ignore, _ignore).embedder(request.settings.embedding_model)
    name = f"duplicates {request.audiences}"
    state = [embedder and embedder.id, hash(tuple(row.n for row in rows))]
    known, pairs = catalog.memo(name) or (None, [])
    if known != state:
        from mpfs.retrieval import duplicates

        texts = [row.fields["content"] for row in rows]
        pairs = duplicates.find(texts, embedder)
        catalog.keep(name, [state, pairs])
    return [(rows[first], rows[second]) for first, second in pairs]


def settings_finding(layout: Layout, error: FileError) -> dict[str, Any]:
    from mpfs.features.check import findings

    return findings.of_settings(layout, error, "error")._asdict()


def file_of(layout: Layout, finding: dict[str, Any]) -> str:
    path: str = finding["path"]
    return path if os.path.isabs(path) else layout.locate(path)


def _ignore(message: str) -> None:
    """Searching says so when there is no model. A check does well without."""
