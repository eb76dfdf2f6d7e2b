"""Import and export."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from mpfs import limits
from mpfs.contradictions import distinct
from mpfs.errors import FileError, UsageError
from mpfs.lookup.rows import filter_for, live_rows
from mpfs.model.fact import build_fact
from mpfs.runtime import arguments
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import disk, lineage, paths
from mpfs.text.display import count

if TYPE_CHECKING:
    from mpfs.index.catalog import Row

File = str | os.PathLike[str]


def import_files(
    connection: Connection,
    files: File | Iterable[File | BinaryIO],
    scope: object,
    dry_run: object,
    allow_secret: object,
    sync: object = False,
) -> dict[str, Any]:
    """The files are read before the workspace is locked, as a stream may take any time."""
    from mpfs.transfer import imports
    from mpfs.transfer.formats import sources

    how = imports.How.checked(scope, dry_run, allow_secret, sync)
    given = list(files) if isinstance(files, Iterable) and type(files) is not str else [files]
    if how.is_sync and not given:
        return connection.run(imports.run, None, how)
    return connection.run(imports.run, sources.read_all(given, connection.layout.project), how)


def import_facts(
    connection: Connection, records: Iterable[Mapping[str, Any]], *options: object
) -> dict[str, Any]:
    from pathlib import Path

    from mpfs.transfer import imports
    from mpfs.transfer.formats import peers, sources
    from mpfs.transfer.formats.records import Raw

    if not isinstance(records, Iterable) or isinstance(records, str | bytes | Mapping):
        raise UsageError('records must be a list, such as [{"content": "the text"}]')
    raws = (Raw(number, data) for number, data in enumerate(records, 1))
    source = sources.Source(Path("records"), "", is_outside=True)
    document = sources.Document(source, list(peers.translate_all(raws, "records")))
    return connection.run(imports.run, [document], imports.How.checked(*options))


def export(
    request: Request,
    *,
    scope: str | None = None,
    namespace: str | None = None,
    history: bool = False,
) -> list[dict[str, Any]]:
    with_history = arguments.flag("history", history)
    _refresh_whole(request)
    rows = request.visible.matching(filter_for(request, scope, namespace))
    exported = {row.path: _exported(request, row, with_history) for row in rows}
    for path, digests in distinct.for_export(request, rows).items():
        exported[path]["derived"]["distinct"] = digests
    return list(exported.values())


def export_agents_md(
    request: Request, path: File | None = None, *, budget: int = 2000, check: bool = False
) -> dict[str, Any]:
    from mpfs.embeddings import tokens
    from mpfs.store import textfile
    from mpfs.transfer.formats import agents_md

    project = request.layout.project
    given = os.fspath(path) if isinstance(path, os.PathLike) else path
    target = os.path.join(project, "AGENTS.md") if given is None else arguments.text("path", given)
    target, real = os.path.abspath(target), paths.resolve(target, project)
    _refresh_whole(request)
    rows = [row for row in live_rows(request) if row.audience == "shared"]
    facts = [build_fact(row.place, row.fields) for row in rows]
    # The estimate is the one count that every machine agrees on, and `check` needs that.
    block, held = agents_md.render(facts, arguments.whole("budget", budget), tokens.estimate)
    data = disk.read(real, limits.DOCUMENT_BYTES, target) or b""
    if len(data) > limits.DOCUMENT_BYTES:
        raise FileError("is too large for an instruction file; name another", target)
    old, style = textfile.decode_exact(data, target)
    new = agents_md.place(old, block, style.newline, target)
    if new != old and not arguments.flag("check", check):
        disk.replace(real, style.mark + new.encode(style.encoding))
    name = os.path.relpath(real, project).replace(os.sep, "/")
    if twice := agents_md.repeated([fact for fact in held if fact.source == name], old):
        request.warn(
            f"{name} now says {count(twice, 'rule')} twice; delete its text outside the mpfs "
            "block, and the facts stay in the vault"
        )
    omitted = len(facts) - len(held)
    return {"path": target, "facts": len(held), "omitted": omitted, "changed": new != old}


def _refresh_whole(request: Request) -> None:
    """An export that lacks a folder's facts would pass for a whole one."""
    request.refresh()
    for problem in request.problems():
        if problem.code == "unreadable":
            raise FileError(f"{problem.message}, then export again", problem.path)


def _exported(request: Request, row: "Row", with_history: bool) -> dict[str, Any]:
    from mpfs.transfer.formats import records

    record = records.exported(row.place, row.fields)
    if with_history:
        past = lineage.past(request.layout, row.place, row.fields, request.may_see).values()
        record["history"] = [entry for entry in past if "error" not in entry]
        for entry in past:
            if "error" in entry:
                request.warn_once(f"skipped {entry['error']}")
    return record
