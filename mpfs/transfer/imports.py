"""One import, from its files or records to its report."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from mpfs.contradictions import distinct
from mpfs.errors import UsageError
from mpfs.model.fields import SCOPES, Scope
from mpfs.runtime import arguments
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.store.batch import Batch
from mpfs.store.transaction import Transaction
from mpfs.text.display import count
from mpfs.text.outline import STAMP
from mpfs.transfer import comparison, survey
from mpfs.transfer.comparison import body
from mpfs.transfer.formats import jsonfile, sources
from mpfs.transfer.formats.records import Raw, Skip
from mpfs.transfer.formats.sources import Document
from mpfs.transfer.importer import Amendment, Importer, Outcome, RecordWrite
from mpfs.transfer.plan import Planner

File = str | os.PathLike[str]

_BATCH = 500


class _Options(NamedTuple):
    scope: Scope | None
    is_dry: bool
    allows_secret: bool
    is_sync: bool

    @classmethod
    def checked(
        cls, scope: object, dry_run: object, allow_secret: object, sync: object = False
    ) -> "_Options":
        return cls(
            arguments.choice("scope", scope, *SCOPES) if scope else None,
            arguments.flag("dry_run", dry_run),
            arguments.flag("allow_secret", allow_secret),
            arguments.flag("sync", sync),
        )


def import_files(
    connection: Connection,
    files: File | Iterable[File | BinaryIO],
    scope: object,
    dry_run: object,
    allow_secret: object,
    sync: object = False,
) -> dict[str, Any]:
    """Import paths and streams. They are read before the lock, as a stream may take any time."""
    how = _Options.checked(scope, dry_run, allow_secret, sync)
    given = list(files) if isinstance(files, Iterable) and type(files) is not str else [files]
    if how.is_sync and not given:
        return connection.run(_run, None, how)
    return connection.run(_run, sources.read_all(given, connection.layout.project), how)


def import_facts(
    connection: Connection, records: Iterable[Mapping[str, Any]], *options: object
) -> dict[str, Any]:
    if not isinstance(records, Iterable) or isinstance(records, str | bytes | Mapping):
        raise UsageError('records must be a list, such as [{"content": "the text"}]')
    raws = (Raw(number, data) for number, data in enumerate(records, 1))
    source = sources.SourceFile(Path("records"), "", is_outside=True)
    document = sources.Document(source, list(jsonfile.translate_all(raws, "records")))
    return connection.run(_run, [document], _Options.checked(*options))


def _run(request: Request, documents: list[Document] | None, how: _Options) -> dict[str, Any]:
    """Plan, write and report. Without `documents`, those imported before are read again."""
    if how.scope:
        request.check_may_write(how.scope)
    request.refresh()
    rows = request.visible.all()
    imported = comparison.by_source(rows)
    is_all = documents is None
    documents = survey.imported_documents(request, imported) if documents is None else documents
    own, others = survey.compare_all(
        request, documents, imported, how.scope, is_sync=how.is_sync, is_all=is_all
    )
    planner, names = Planner(request, how.is_sync), {each.source.name for each in documents}
    planned = [step for each in own for step in planner.plan(each)]
    planned += [step for each in others for step in planner.plan_arrivals(each, names)]
    items: list[tuple[str, Raw | Skip]] = []
    documents += [each.document for each in own if each.document.source.name not in names]
    for document in documents:
        file, is_mirrored = str(document.source.path), comparison.is_mirrored(document)
        items += [(file, i) for i in document.items if isinstance(i, Skip) or not is_mirrored]
        if how.is_sync and not is_mirrored and any(isinstance(i, Raw) for i in document.items):
            request.warn(f"{file} holds records, which --sync adds and updates but never deletes")
    importer = Importer(request, rows if items else [], how.scope)
    of_records, outcomes = importer.plan(items)
    outcomes += [each for each in planned if isinstance(each, Outcome)]
    steps = [*(each for each in planned if not isinstance(each, Outcome)), *of_records]
    written = _write(request, importer, steps, how)
    if not how.is_dry:
        distinct.carry_over(request, _rehoused(written))
    _warn_of_published(request, steps, written, how)
    return _report(outcomes + written) | {"dry_run": how.is_dry}


def _write(
    request: Request, importer: Importer, steps: list[RecordWrite | Amendment], how: _Options
) -> list[Outcome]:
    """Write the steps in batches, or rehearse them. Returns an outcome for each."""
    files = Transaction(request.layout)
    rehearsal = Batch(files, request.now(), request.agent, None, how.allows_secret)
    outcomes: list[Outcome] = []
    for start in range(0, len(steps), _BATCH):
        write = partial(importer.write, steps=steps[start : start + _BATCH])
        if how.is_dry:
            outcomes += write(rehearsal)
        else:
            outcomes += request.write(write, allow_secret=how.allows_secret)
        if len(steps) > _BATCH:
            request.progress("importing", min(start + _BATCH, len(steps)), len(steps))
    return outcomes


def _rehoused(outcomes: list[Outcome]) -> dict[str, str]:
    """By its former text, the text of each fact that has only come under other headings."""
    texts = {it.former: it.written.get("content") for it in outcomes if it.former and it.written}
    return {old: new for old, new in texts.items() if new and body(old) == body(new)}


def _warn_of_published(
    request: Request, steps: list[RecordWrite | Amendment], outcomes: list[Outcome], how: _Options
) -> None:
    """Warn where `--scope` has overridden a record's stricter scope."""
    for marked in SCOPES[: SCOPES.index(how.scope)] if how.scope else ():
        number = sum(
            isinstance(step, RecordWrite) and step.scope == how.scope and _marked(step) == marked
            for step, outcome in zip(steps, outcomes, strict=True)
            if outcome.action in ("added", "updated")
        )
        if number:
            request.warn(
                f"{count(number, 'record')} marked {marked} {'would go' if how.is_dry else 'went'} "
                f"into {how.scope}, which is committed; leave --scope out to keep them {marked}"
            )


def _marked(step: RecordWrite) -> Scope | None:
    record = step.record
    is_users = (record.id or f"{record.namespace}/").startswith("user/")
    return record.scope or ("private" if is_users and STAMP not in record.fields else None)


def _report(outcomes: list[Outcome]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for action in ("added", "updated", "unchanged", "deleted"):
        report[action] = [outcome.detail for outcome in outcomes if outcome.action == action]
    for action in ("skipped", "failed"):
        left_out = [outcome for outcome in outcomes if outcome.action == action]
        left_out.sort(key=lambda outcome: (outcome.file, outcome.line or 0))
        report[action] = [{"file": o.file, "line": o.line, "reason": o.detail} for o in left_out]
    report["inferred"] = [
        {"ref": outcome.detail} | due
        for outcome in outcomes
        if (written := outcome.written or {}).get(STAMP)
        if (due := {name: written[name] for name in stamp.INFERRED if written.get(name)})
    ]
    return report
