"""Exporting facts, as records or into an `AGENTS.md`."""

import os
from typing import Any

from mpfs import limits
from mpfs.contradictions import distinct
from mpfs.embeddings import tokens
from mpfs.errors import FileError
from mpfs.git import states
from mpfs.index.catalog import Row
from mpfs.lookup.rows import ending_by, filter_for, live_rows
from mpfs.model.fact import build_fact
from mpfs.model.fields import is_active
from mpfs.runtime import arguments
from mpfs.runtime.agent_writes import AgentWrites
from mpfs.runtime.request import Request
from mpfs.store import disk, history, paths, textfile
from mpfs.text.budget import first_few
from mpfs.text.display import count
from mpfs.transfer.formats import agents_md, records


def export(
    request: Request,
    *,
    scope: str | None = None,
    namespace: str | None = None,
    history: bool = False,
) -> list[dict[str, Any]]:
    with_history = arguments.flag("history", history)
    refresh_whole(request)
    rows = request.visible.matching(filter_for(request, scope, namespace))
    exported = {row.path: _exported(request, row, with_history) for row in rows}
    for path, digests in distinct.for_export(request, rows).items():
        exported[path]["derived"]["distinct"] = digests
    return list(exported.values())


def export_agents_md(
    request: Request,
    path: str | os.PathLike[str] | None = None,
    *,
    budget: int = 2000,
    check: bool = False,
) -> dict[str, Any]:
    project = request.layout.project
    given = os.fspath(path) if isinstance(path, os.PathLike) else path
    target = os.path.join(project, "AGENTS.md") if given is None else arguments.text("path", given)
    target, real = os.path.abspath(target), paths.resolve(target, project)
    refresh_whole(request)
    rows, _ = reviewed_rows(request)
    facts = [build_fact(row.place, row.fields) for row in rows]
    # The estimate is the one count that every machine agrees on, and `check` needs that.
    block, held = agents_md.render(facts, arguments.whole("budget", budget), tokens.estimate)
    data = disk.read(real, limits.DOCUMENT_BYTES, target) or b""
    if len(data) > limits.DOCUMENT_BYTES:
        raise FileError("is too large for an instruction file; name another", target)
    old, style = textfile.decode_exact(data, target)
    new = agents_md.place(old, block, style.newline, target)
    if new != old and not arguments.flag("check", check):
        disk.replace(real, style.encode_exact(new))
    name = os.path.relpath(real, project).replace(os.sep, "/")
    if twice := agents_md.repeated([fact for fact in held if fact.source == name], old):
        request.warn(
            f"{name} now says {count(twice, 'rule')} twice; delete its text outside the mpfs "
            "block, and the facts stay in the vault"
        )
    omitted = len(facts) - len(held)
    return {"path": target, "facts": len(held), "omitted": omitted, "changed": new != old}


def reviewed_rows(request: Request) -> tuple[list[Row], list[str]]:
    """The live shared facts as a person last saw them, and the refs of those that await review.

    What an agent has changed or deleted counts as it was before, as it does in every other clone.
    A warning names those that wait.
    """
    rows = {row.path: row for row in live_rows(request) if row.audience == "shared"}
    writes, earlier, waiting = AgentWrites(request.layout), list[Row](), set[str]()
    for number, (write, _) in enumerate(writes.waiting(), 1):
        if row := rows.pop(write.path, None):
            waiting.add(row.ref)
        fields = states.parse(writes.before(write)) or {}
        old = Row(-number, "shared", write.origin, None, fields)  # no row of the catalog's
        if fields and is_active(fields) and old.place.audience(fields) == "shared":
            earlier.append(old)
    expired = ending_by(request, earlier, {}, request.now())
    earlier = [row for row in earlier if row not in expired]
    if refs := sorted(waiting | {row.ref for row in earlier}):
        request.warn(
            f"left out an agent's unreviewed writes to {first_few(refs, 3)}; settle them with "
            "`mpfs review`, and export again before you commit them"
        )
    return [*rows.values(), *earlier], refs


def refresh_whole(request: Request) -> None:
    """Refresh, and refuse if a folder cannot be read: the export would pass for a whole one."""
    request.refresh()
    for problem in request.problems():
        if problem.code == "unreadable":
            raise FileError(f"{problem.message}, then export again", problem.path)


def _exported(request: Request, row: Row, with_history: bool) -> dict[str, Any]:
    record = records.exported(row.place, row.fields)
    if with_history:
        past = history.past(request.layout, row.place, row.fields, request.may_see).values()
        record["history"] = [entry for entry in past if "error" not in entry]
        for entry in past:
            if "error" in entry:
                request.warn_once(f"skipped {entry['error']}")
    return record
