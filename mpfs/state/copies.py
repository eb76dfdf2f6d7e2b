"""Copies of facts kept outside the working tree.

`data` is the latest good state of a private file, so that `git clean` loses nothing. `recorded`
is the last state that history accounts for, so that a hand edit can be told from it without git.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping

from mpfs.errors import FileError
from mpfs.model.dates import DAY
from mpfs.model.fact import Place, Seen
from mpfs.state.localdb import LocalDb
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.names import text_hash

KEEP_DAYS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (
    path TEXT PRIMARY KEY, data BLOB, recorded BLOB, same INTEGER, gone REAL
)
"""


class Copies:
    def __init__(self, layout: Layout, notify: Callable[[str], None]) -> None:
        self._layout = layout
        self.db = LocalDb(layout.private, "copies", _SCHEMA, notify)

    def wrote(self, files: Mapping[str, bytes | None]) -> None:
        """Follow a write by mpfs: of facts, and of private history."""
        paths = [path for path in files if path.startswith("private/") or Place.of(path)]
        gone = ([self._key(path)] for path in paths if files[path] is None)
        self.db.write("DELETE FROM copies WHERE path = ?", gone)

        def unchanged() -> Iterator[tuple[str, bytes]]:
            """A later write, or a purge, may have got here first."""
            for path in paths:
                with contextlib.suppress(FileError):
                    data = files[path]
                    if data and data == disk.read(self._layout.locate(path), len(data)):
                        yield self._key(path), data

        if any(files[path] for path in paths):
            sql = """INSERT INTO copies (path, data) VALUES (?, ?) ON CONFLICT DO UPDATE SET
                same = CASE WHEN data = excluded.data THEN same END,
                data = excluded.data, recorded = NULL, gone = NULL"""
            self.db.write_latest(sql, unchanged)

    def saw(self, facts: list[Seen]) -> None:
        """Follow what the index found. Where git has a committed fact's past, no copy is made."""
        self.db.write(
            """INSERT INTO copies (path, data, same) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET
                recorded = nullif(coalesce(recorded, data), excluded.data),
                data = excluded.data, same = excluded.same, gone = NULL""",
            (
                (self._key(place.path), data, text_hash(fields["content"]))
                for place, data, fields in facts
                if not place.committed or not self._layout.repository
            ),
        )

    def recorded(self, only: str = "") -> dict[str, bytes]:
        """By vault path, each fact, or `only` one, as mpfs last wrote it or first saw it."""
        sql = "SELECT path, coalesce(recorded, data) FROM copies" + " WHERE path = ?" * bool(only)
        found = self.db.query(sql, [self._key(only)] * bool(only))
        root = self._key("")
        named = ((key.removeprefix(root), data) for key, data in found)
        return {path: data for path, data in named if Place.of(path)}

    def missing(self, folder: str, is_elsewhere: Callable[[int], bool], now: float) -> list[str]:
        """Facts of a private folder whose files have gone, other than by a move, in 30 days."""
        sql = "SELECT path, same, gone FROM copies WHERE path > ? AND path < ?"
        missing = []
        for path, same, gone in self.db.query(sql, (f"{folder}/", f"{folder}0")):
            if not Place.of(path) or os.path.lexists(self._layout.locate(path)):
                continue
            if is_elsewhere(same) or now - (gone or now) > KEEP_DAYS * DAY:
                self.wrote(dict.fromkeys(self.files_of(path)))
                continue
            self.db.write("UPDATE copies SET gone = ? WHERE path = ?", [(now, path)] * (not gone))
            missing.append(path)
        return missing

    def purge(self, path: str, same: int) -> None:
        """Drop the copies of a fact, those from before it was moved by hand too."""
        moved = [old for (old,) in self.db.query("SELECT path FROM copies WHERE same = ?", (same,))]
        for each in (path, *filter(Place.of, moved)):
            if not os.path.lexists(self._layout.locate(each)):
                self.wrote(dict.fromkeys(self.files_of(each)))
        self.db.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def files_of(self, path: str) -> dict[str, bytes]:
        """The copies of a private fact's history, and then of the fact."""
        place = Place.of(path)
        records = place.history if place else path
        sql = """SELECT path, data FROM copies WHERE path > ? AND path < ? OR path = ?
            ORDER BY path = ?"""
        found = self.db.query(sql, (f"{records}/", f"{records}0", path, path))
        return {
            name: data
            for name, data in found
            if name == path or "/" not in name[len(records) + 1 :]
        }

    def _key(self, path: str) -> str:
        """Worktrees share this database and their private facts, but not their committed ones."""
        return path if path.startswith("private/") else f"{self._layout.root}/{path}"
