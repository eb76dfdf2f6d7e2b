"""Import and export."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from mpfs.api import arguments
from mpfs.api.core import operation
from mpfs.api.writing import Writing
from mpfs.errors import FileError, UsageError
from mpfs.model import limits
from mpfs.model.fact import build_fact
from mpfs.model.fields import SCOPES
from mpfs.store import disk, history

if TYPE_CHECKING:
    from mpfs.api.importer import Outcome
    from mpfs.formats.records import Raw, Skip
    from mpfs.index.catalog import Row

File = str | os.PathLike[str]
_BATCH = 500


class Transfer(Writing):
    def import_files(
        self,
        files: File | Iterable[File | BinaryIO],
        *,
        scope: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> dict[str, Any]:
        """Import files, folders of notes or open binary streams. Each one's format is detected.

        The result lists refs under `added`, `updated` and `unchanged`. Under `skipped` (rightly
        left out) and `failed` (bad records) it lists `file`, `line` and `reason`. A bad record
        never stops the others. `scope` overrides the records' own.
        """
        from mpfs.formats import sources

        given = list(files) if isinstance(files, Iterable) and type(files) is not str else [files]
        items = list(sources.read_all(given, self._layout.project))
        return self._import(items, scope, dry_run, allow_secret)

    def import_facts(
        self,
        records: Iterable[Mapping[str, Any]],
        *,
        scope: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> dict[str, Any]:
        """As `import_files`, for records like those of `export`. Only `content` is required.

        In the result, `line` is a record's position, from 1.
        """
        from mpfs.formats import peers
        from mpfs.formats.records import Raw

        if not isinstance(records, Iterable) or isinstance(records, str | bytes | Mapping):
            raise UsageError('records must be a list, such as [{"content": "the text"}]')
        raws = (Raw(number, data) for number, data in enumerate(records, 1))
        items = [("records", item) for raw in raws for item in peers.translate(raw, "records")]
        return self._import(items, scope, dry_run, allow_secret)

    @operation
    def export(
        self, *, scope: str | None = None, namespace: str | None = None, history: bool = False
    ) -> list[dict[str, Any]]:
        """Every fact that the caller may see, deleted ones too, as `import_facts` takes them."""
        with_history = arguments.flag("history", history)
        self._fresh()
        where, values = self._filter(scope, namespace).sql()
        rows = self._index.catalog.rows(f"{where} ORDER BY id, audience", values)
        return [self._exported(row, with_history) for row in rows]

    @operation
    def export_agents_md(
        self, path: File | None = None, *, budget: int = 2000, check: bool = False
    ) -> dict[str, Any]:
        """Keep the most important shared facts in a marked block of `path`, or of `AGENTS.md`.

        Returns `path`, `facts`, `omitted` and `changed`. With `check`, nothing is written and
        `changed` says whether the block is out of date.
        """
        from mpfs.embeddings import tokens
        from mpfs.formats import agents_md
        from mpfs.store import textfile

        target = self._agents_file(path)
        self._fresh()
        rows = self._live("audience = 'shared'")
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

    def _agents_file(self, path: File | None) -> str:
        if path is not None:
            given = os.fspath(path) if isinstance(path, os.PathLike) else path
            return os.path.abspath(arguments.text("path", given))
        top = os.path.join(self._layout.project, "")
        if not os.path.realpath(top + "AGENTS.md").startswith(top):
            raise FileError("is a link out of the repository; name the file to write", "AGENTS.md")
        return top + "AGENTS.md"

    def _exported(self, row: "Row", with_history: bool) -> dict[str, Any]:
        from mpfs.formats import records

        record = records.exported(row.place, row.fields)
        if with_history:
            past = history.read(self._layout, row.place)
            record["history"] = [entry for entry in past if "error" not in entry]
            for entry in past:
                if "error" in entry:
                    self._warn(f"skipped {entry['error']}")
        return record

    @operation
    def _import(
        self,
        items: "list[tuple[str, Raw | Skip]]",
        scope: object,
        dry_run: object,
        allow_secret: object,
    ) -> dict[str, Any]:
        from functools import partial

        from mpfs.api.importer import Caller, Importer
        from mpfs.store.batch import Batch
        from mpfs.store.transaction import Transaction

        named = arguments.choice("scope", scope, *SCOPES) if scope else None
        is_dry = arguments.flag("dry_run", dry_run)
        allowed = arguments.flag("allow_secret", allow_secret)
        if named:
            self._check_may_write(named)
        self._fresh()
        now = self._clock()
        default = self._settings.default_scope
        caller = Caller(self._owner, default, self._may_see, self._check_may_write)
        importer = Importer(self._layout, caller, self._visible(), named, now)
        steps, outcomes = importer.plan(items)
        rehearsal = Batch(Transaction(self._layout), now, self._agent, None, allowed)
        for start in range(0, len(steps), _BATCH):
            write = partial(importer.write, steps=steps[start : start + _BATCH])
            outcomes += write(rehearsal) if is_dry else self._write(write, allow_secret=allowed)
            if len(steps) > _BATCH:
                self._progress("importing", min(start + _BATCH, len(steps)), len(steps))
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
