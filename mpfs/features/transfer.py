"""Import and export."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from mpfs.errors import FileError, UsageError
from mpfs.features.facts import filter_for, live_rows
from mpfs.model import limits
from mpfs.model.fact import build_fact
from mpfs.model.fields import SCOPES
from mpfs.runtime import arguments
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import disk, history

if TYPE_CHECKING:
    from mpfs.features.importer import Outcome
    from mpfs.formats.records import Raw, Skip
    from mpfs.index.catalog import Row

File = str | os.PathLike[str]
_BATCH = 500


def import_files(
    connection: Connection, files: File | Iterable[File | BinaryIO], *how: object
) -> dict[str, Any]:
    from mpfs.formats import sources

    given = list(files) if isinstance(files, Iterable) and type(files) is not str else [files]
    items = list(sources.read_all(given, connection.layout.project))
    return connection.run(_import, items, *how)


def import_facts(
    connection: Connection, records: Iterable[Mapping[str, Any]], *how: object
) -> dict[str, Any]:
    from mpfs.formats import peers
    from mpfs.formats.records import Raw

    if not isinstance(records, Iterable) or isinstance(records, str | bytes | Mapping):
        raise UsageError('records must be a list, such as [{"content": "the text"}]')
    raws = (Raw(number, data) for number, data in enumerate(records, 1))
    items = [("records", item) for raw in raws for item in peers.translate(raw, "records")]
    return connection.run(_import, items, *how)


def export(
    request: Request,
    *,
    scope: str | None = None,
    namespace: str | None = None,
    history: bool = False,
) -> list[dict[str, Any]]:
    with_history = arguments.flag("history", history)
    request.refresh()
    rows = request.visible.matching(filter_for(request, scope, namespace))
    return [_exported(request, row, with_history) for row in rows]


def export_agents_md(
    request: Request, path: File | None = None, *, budget: int = 2000, check: bool = False
) -> dict[str, Any]:
    from mpfs.embeddings import tokens
    from mpfs.formats import agents_md
    from mpfs.store import textfile

    target = _agents_file(request, path)
    request.refresh()
    rows = [row for row in live_rows(request) if row.audience == "shared"]
    facts = [build_fact(row.place, row.fields) for row in rows]
    # The estimate is the one count that every machine agrees on, and `check` needs that.
    block, held = agents_md.render(facts, arguments.whole("budget", budget), tokens.estimate)
    data = disk.read(os.path.realpath(target), limits.DOCUMENT_BYTES, target) or b""
    if len(data) > limits.DOCUMENT_BYTES:
        raise FileError("is too large for an instruction file; name another", target)
    old, style = textfile.decode_exact(data, target)
    new = agents_md.place(old, block, style.newline, target)
    if new != old and not arguments.flag("check", check):
        disk.replace(os.path.realpath(target), style.mark + new.encode(style.encoding))
    return {"path": target, "facts": held, "omitted": len(facts) - held, "changed": new != old}


def _agents_file(request: Request, path: File | None) -> str:
    if path is not None:
        given = os.fspath(path) if isinstance(path, os.PathLike) else path
        return os.path.abspath(arguments.text("path", given))
    top = os.path.join(request.layout.project, "")
    if not os.path.realpath(top + "AGENTS.md").startswith(top):
        raise FileError("is a link out of the repository; name the file to write", "AGENTS.md")
    return top + "AGENTS.md"


def _exported(request: Request, row: "Row", with_history: bool) -> dict[str, Any]:
    from mpfs.formats import records

    record = records.exported(row.place, row.fields)
    if with_history:
        past = history.read(request.layout, row.place)
        record["history"] = [entry for entry in past if "error" not in entry]
        for entry in past:
            if "error" in entry:
                request.warn_once(f"skipped {entry['error']}")
    return record


def _import(
    request: Request,
    items: "list[tuple[str, Raw | Skip]]",
    scope: object,
    dry_run: object,
    allow_secret: object,
) -> dict[str, Any]:
    from functools import partial

    from mpfs.features.importer import Importer
    from mpfs.store.batch import Batch
    from mpfs.store.transaction import Transaction

    named = arguments.choice("scope", scope, *SCOPES) if scope else None
    is_dry = arguments.flag("dry_run", dry_run)
    allowed = arguments.flag("allow_secret", allow_secret)
    if named:
        request.check_may_write(named)
    request.refresh()
    now = request.now()
    importer = Importer(request, named, now)
    steps, outcomes = importer.plan(items)
    rehearsal = Batch(Transaction(request.layout), now, request.agent, None, allowed)
    for start in range(0, len(steps), _BATCH):
        write = partial(importer.write, steps=steps[start : start + _BATCH])
        outcomes += write(rehearsal) if is_dry else request.write(write, allow_secret=allowed)
        if len(steps) > _BATCH:
            request.progress("importing", min(start + _BATCH, len(steps)), len(steps))
    return _report(outcomes) | {"dry_run": is_dry}


def _report(outcomes: "list[Outcome]") -> dict[str, Any]:
    report: dict[str, Any] = {}
    for action in ("added", "updated", "unchanged"):
        report[action] = [outcome.detail for outcome in outcomes if outcome.action == action]
    for action in ("skipped", "failed"):
        left_out = [outcome for outcome in outcomes if outcome.action == action]
        left_out.sort(key=lambda outcome: (outcome.file, outcome.line or 0))
        report[action] = [{"file": o.file, "line": o.line, "reason": o.detail} for o in left_out]
    return report
