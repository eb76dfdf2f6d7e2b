"""Finding and mending faults in a vault."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mpfs.api import arguments
from mpfs.api.core import operation
from mpfs.api.writing import Writing
from mpfs.errors import FileError
from mpfs.index.catalog import BusyError, Row
from mpfs.store import layout as layouts
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.api.findings import Finding


class Checking(Writing):
    @operation
    def check(self, *, fix: bool = False, stale: bool = False) -> list[dict[str, Any]]:
        """What is wrong in the caller's files: `path`, `line`, `code`, `message` and `severity`.

        `stale` adds facts whose code has changed or gone. `fix` first records hand edits and
        follows renamed code, and lists what it did with the severity `fixed`.
        """
        from mpfs.api import findings, fixing

        fix, stale = arguments.flag("fix", fix), arguments.flag("stale", stale)
        self._index.refresh(thorough=True)
        self._warned.update(self._problems())  # they are the answer here, and no warning
        self._fresh()
        found = fixing.fix(self) if fix else []
        rows, problems = self._visible(), self._problems()
        own = f"private/{self._owner}"
        found += [
            *map(findings.of_problem, problems),
            *(findings.of_settings(self._layout, r, "warning") for r in self._settings.remarks),
            *findings.credentials(self._layout, rows),
            *findings.doubled(rows),
            *findings.unportable([row.path for row in rows]),
            *findings.tracked_private(self._layout, "private" if self._is_vault_owner else own),
            *findings.ignored(self._layout, {row.path for row in rows}),
            *findings.duplicates(self._duplicates()),
            *(self._stale() if stale else ()),
        ]
        return [each._asdict() for each in sorted(found, key=lambda f: (f.path, f.line or 0))]

    def _stale(self) -> Iterator["Finding"]:
        from mpfs.api import findings
        from mpfs.git.code import Code

        code = Code(self._layout, self._project)
        for row in self._live("about NOT NULL"):
            if (drift := self._drift(row)) and drift.stale:
                yield findings.stale(self._layout, row, drift, code.changes(row.fields))

    def _duplicates(self) -> list[tuple[Row, Row]]:
        """Pairs of live facts that say the same. A model helps if it is there; none is fetched.

        The answer is kept until a fact changes, since `status` asks for it each time.
        """
        import json

        from mpfs.embeddings.loader import Models

        catalog, rows = self._index.catalog, sorted(self._live(), key=lambda row: row.path)
        if len(rows) < 2:
            return []
        embedder = Models("never", _ignore, _ignore).embedder(self._settings.embedding_model)
        name = f"duplicates {self._audiences}"
        state = [embedder and embedder.id, hash(tuple(row.n for row in rows))]
        kept = catalog.query("SELECT value FROM memos WHERE name = ?", [name])
        known, pairs = json.loads(kept[0][0]) if kept else (None, [])
        if known != state:
            from mpfs.retrieval import duplicates

            texts = [row.fields["content"] for row in rows]
            pairs = duplicates.find(texts, embedder)
            with contextlib.suppress(BusyError), catalog.writing(wait=False):
                memo = (name, json.dumps([state, pairs]))
                catalog.query("INSERT OR REPLACE INTO memos VALUES (?, ?)", memo)
        return [(rows[first], rows[second]) for first, second in pairs]


def layout_of(vault: str | None) -> Layout:
    """For a caller that must report on a vault which cannot be opened."""
    return layouts.find(vault)


def settings_finding(layout: Layout, error: FileError) -> dict[str, Any]:
    from mpfs.api import findings

    return findings.of_settings(layout, error, "error")._asdict()


def file_of(layout: Layout, finding: dict[str, Any]) -> str:
    path: str = finding["path"]
    return path if os.path.isabs(path) else layout.locate(path)


def _ignore(message: str) -> None:
    """Searching says so when there is no model. A check does well without."""
