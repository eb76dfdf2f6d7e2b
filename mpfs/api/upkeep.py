"""Collecting expired facts, rebuilding the index, and bringing back lost private files."""

from typing import TYPE_CHECKING, Any

from mpfs.api import arguments
from mpfs.api.core import operation
from mpfs.api.refs import Refs
from mpfs.api.searching import Searching
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.model.fact import Fact, Seen

if TYPE_CHECKING:
    from mpfs.store.batch import Batch

_AT_ONCE = 200


class Upkeep(Searching, Refs):
    @operation
    def gc(self, *, dry_run: bool = False) -> dict[str, Any]:
        """Mark the caller's expired private facts, and drop old sessions and safety copies.

        Committed facts are never touched. Returns `expired` (ids), `sessions` and `dry_run`.
        """
        dry_run = arguments.flag("dry_run", dry_run)
        self._fresh()
        rows = [row for row in self._expired() if not row.place.committed]
        sessions = self._usage.collect_sessions(self._clock(), dry_run=dry_run)
        if not dry_run:
            for start in range(0, len(rows), _AT_ONCE):
                self._expire(rows[start : start + _AT_ONCE])
            self._restart_lost_clocks()
            self._missing()
            if self._index.is_bloated():
                self._index.start_again()
        expired = sorted(row.place.id for row in rows)
        return {"expired": expired, "sessions": sessions, "dry_run": dry_run}

    @operation
    def reindex(self) -> dict[str, Any]:
        """Build every index again from the files, and fetch models that are missing.

        Usage is kept. Returns `facts`, `chunks`, `skipped` and `model`.
        """
        self._index.start_again()
        embedder = self._models.embedder(self._settings.embedding_model, retry=True)
        self._models.counter(self._settings.tokenizer, retry=True)
        self._catch_up(thorough=True)
        return {
            "facts": len(self._live()),
            "chunks": self._chunk_count(),
            "skipped": sum(problem.skipped for problem in self._problems()),
            "model": embedder.name if embedder else None,
        }

    @operation
    def restore_missing(self) -> list[Fact]:
        """Bring back, from their safety copies, private facts whose files have gone."""
        self._fresh()
        paths = self._missing()

        def write(batch: "Batch") -> None:
            for path in paths:
                for name, data in self._copies.files_of(path).items():
                    if batch.files.read(name) is None:
                        batch.files.put(name, data)

        if paths:
            self._write(write)
        facts = self._facts(self._at(paths))
        for fact in facts:
            fact.action = "restored"
        return facts

    @operation
    def _catch_up(self, *, thorough: bool = False) -> None:
        """Do now all the indexing that the next search would have to wait for."""
        self._fresh(thorough=thorough)
        self._fresh_documents()
        with self._view(self._filter()):
            pass

    def _chunk_count(self) -> int:
        sql = "SELECT count(*) FROM docs WHERE audience = ?"
        return int(self._index.catalog.query(sql, [DOCUMENTS])[0][0])

    def _missing(self) -> list[str]:
        def is_elsewhere(same: int) -> bool:
            return bool(self._visible("same = ?", (same,)))

        return self._copies.missing(f"private/{self._owner}", is_elsewhere, self._clock())

    def _expire(self, rows: list[Row]) -> None:
        def write(batch: "Batch") -> None:
            for row in rows:
                stored = batch.load(row.place)
                if stored and stored.fields == row.fields:  # else it has just been changed
                    batch.change(stored, {"status": "expired"}, "expire")

        self._write(write)

    def _restart_lost_clocks(self) -> None:
        """After usage data is lost, the index still knows the facts and would not report them."""
        sql = "SELECT path FROM docs WHERE audience = ?"
        own = [path for (path,) in self._index.catalog.query(sql, [f"private/{self._owner}"])]
        lost = self._at(self._usage.unclocked(own))
        self._usage.saw([Seen(row.place, b"", row.fields) for row in lost], self._clock())
