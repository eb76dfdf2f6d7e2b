"""Copies of the vault's files, kept outside the working tree, so that `git clean` loses nothing.

A copy may go only when its text is safe elsewhere or was given up: mpfs has moved or purged the
file, history or git has the text, or the file has been missing for 30 days.

`data` is a file's latest good state. `recorded` is the last state that history accounts for, so
that a hand edit can be told from it without git.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from mpfs.errors import FileError
from mpfs.model.fact import Place, Seen
from mpfs.state.localdb import LocalDb
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.names import text_hash
from mpfs.text.dates import DAY

KEEP_DAYS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (
    path TEXT PRIMARY KEY, data BLOB, recorded BLOB, same INTEGER, gone REAL
);
CREATE INDEX IF NOT EXISTS copies_by_text ON copies (same) WHERE same NOT NULL
"""
_Row = tuple[str, bytes, int]
_SAW = "recorded = nullif(coalesce(recorded, data), ?2), data = ?2, same = ?3, gone = NULL"


class Copies:
    def __init__(self, layout: Layout, notify: Callable[[str], None]) -> None:
        self._layout = layout
        self.db = LocalDb(layout.private, "copies", _SCHEMA, notify)

    def wrote(self, files: Mapping[str, bytes | None]) -> None:
        """Follow a write by mpfs."""
        self.drop(path for path in files if files[path] is None)

        def unchanged() -> Iterator[tuple[str, bytes]]:
            """A later write, or a purge, may have got here first."""
            for path, data in files.items():
                if data and data == self._on_disk(path, data):
                    yield self._key(path), data

        if any(files.values()):
            sql = """INSERT INTO copies (path, data) VALUES (?, ?) ON CONFLICT DO UPDATE SET
                same = CASE WHEN data = excluded.data THEN same END,
                data = excluded.data, recorded = NULL, gone = NULL"""
            self.db.write_latest(sql, unchanged)

    def saw(self, facts: list[Seen]) -> None:
        """Follow what the index found. A committed fact that came through git gets no copy."""
        added: list[_Row] = []
        updated: list[_Row] = []
        for place, data, fields in facts:
            row = (self._key(place.path), data, text_hash(fields["content"]))
            (updated if place.committed and self._layout.repository else added).append(row)
        self._follow_moves(added + updated)
        insert = "INSERT INTO copies (path, data, same) VALUES (?1, ?2, ?3)"
        self.db.write(f"{insert} ON CONFLICT DO UPDATE SET {_SAW}", added)
        self.db.write(f"UPDATE copies SET {_SAW} WHERE path = ?1", updated)

    def recorded(self, only: str = "") -> dict[str, bytes]:
        """By vault path, each fact, or `only` one, as mpfs last wrote it or first saw it."""
        sql = "SELECT path, coalesce(recorded, data) FROM copies"
        sql, values = (f"{sql} WHERE path = ?", [self._key(only)]) if only else (sql, [])
        named = ((self._path(key), data) for key, data in self.db.query(sql, values))
        return {path: data for path, data in named if Place.of(path)}

    def of(self, paths: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT path, data FROM copies WHERE path IN (SELECT value FROM json_each(?))"
        found = self.db.query(sql, [json.dumps([*map(self._key, paths)])])
        return {self._path(key): data for key, data in found}

    def records_of(self, place: Place) -> dict[str, bytes]:
        key = self._key(place.history)
        sql = "SELECT path, data FROM copies WHERE path > ? AND path < ?"
        found = self.db.query(sql, (f"{key}/", f"{key}0"))
        return {self._path(name): data for name, data in found if "/" not in name[len(key) + 1 :]}

    def absent(self, now: float) -> dict[str, bool]:
        """The paths whose files have gone, and for each whether that is news.

        It starts their 30 days, and drops those whose time is up.
        """
        self._inherit()
        absent, expired, back = {}, [], []
        for key, gone in self.db.query("SELECT path, gone FROM copies"):
            path = self._path(key)
            if os.path.isabs(path):  # another worktree's
                continue
            if os.path.lexists(self._layout.locate(path)):
                back += [(None, key)] if gone else []
            elif gone and now - gone > KEEP_DAYS * DAY:
                expired.append(path)
            else:
                absent[path] = gone is None
        news = [(now, self._key(path)) for path, is_news in absent.items() if is_news]
        self.db.write("UPDATE copies SET gone = ? WHERE path = ?", back + news)
        self.drop(expired)
        return absent

    def drop(self, paths: Iterable[str]) -> None:
        self.db.write("DELETE FROM copies WHERE path = ?", ([self._key(path)] for path in paths))

    def empty_log(self) -> None:
        """Empty the write-ahead log, in which dropped copies live on."""
        self.db.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _follow_moves(self, rows: list[_Row]) -> None:
        """Follow moves by hand: a file has appeared with the very bytes of one that has gone."""
        arrived = {data: key for key, data, _ in rows}
        hashes = json.dumps([same for _, _, same in rows])
        sql = """SELECT path, data FROM copies
            WHERE same IN (SELECT value FROM json_each(?)) AND same NOT NULL AND gone IS NULL"""
        moved = [
            (arrived[data], key)
            for key, data in self.db.query(sql, [hashes])
            if arrived.get(data, key) != key
            and not os.path.isabs(path := self._path(key))
            and not os.path.lexists(self._layout.locate(path))
        ]
        self.db.write("UPDATE OR IGNORE copies SET path = ? WHERE path = ?", moved)

    def _inherit(self) -> None:
        """Take over the copies of a worktree that is gone, unless this one's files differ."""
        pattern = re.compile(f"(.*?/{re.escape(self._layout.prefix)})((?:shared|protected)/.*)")
        sql = """SELECT path, data FROM copies
            WHERE path NOT LIKE 'private/%' AND path NOT BETWEEN ? AND ?"""
        orphans, taken = [], []
        for key, data in self.db.query(sql, (self._key(""), f"{self._layout.root}0")):
            if (parts := pattern.match(key)) and not os.path.isdir(parts[1]):
                orphans.append([key])
                if self._on_disk(parts[2], data) in (None, data):
                    taken.append((self._key(parts[2]), key))
        self.db.write("UPDATE OR IGNORE copies SET path = ? WHERE path = ?", taken)
        self.db.write("DELETE FROM copies WHERE path = ?", orphans)

    def _on_disk(self, path: str, expected: bytes) -> bytes | None:
        """Enough of a file to compare it. It is empty if it cannot be read."""
        try:
            return disk.read(self._layout.locate(path), len(expected))
        except FileError:
            return b""

    def _key(self, path: str) -> str:
        """Worktrees share this database and their private facts, but not their committed ones."""
        return path if path.startswith("private/") else f"{self._layout.root}/{path}"

    def _path(self, key: str) -> str:
        return key.removeprefix(self._key(""))
