"""The catalog: which files the index has seen, and one row for each fact or chunk in them.

The rule that keeps everything in step: a row never changes. A changed file loses its rows, which
are noted in `removed`, and gains new ones with higher numbers. So whatever is derived from the
catalog (tantivy, the vectors, a cached filter) needs only remember the last row and the last
removal that it has seen. SQLite's write lock is the lock of the whole index.
"""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mpfs.model import layer
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.state.localdb import is_busy, use_log
from mpfs.store.disk import STAMP_RANGE
from mpfs.store.lease import Heartbeat, Silence, last_beat

VERSION = 6
"""Raise it when anything in an index folder changes its meaning, the text analysis included."""

STALLED = "was held by a process that has stopped"
DOCUMENTS = "documents"  # the audience of knowledge chunks
HAS_TRIGGER = """(instr(fields, '"always": ') OR instr(fields, '"applies_to": ')
    OR instr(fields, '"before": ') OR instr(fields, '"checks": '))"""
"""A condition on `docs` that has an index, as every hook asks it."""

HAS_ERRORS = """instr(fields, '"on_error": ')"""
_PATIENCE = 3.0  # seconds without a sign of life from the lock's holder
_HURRIED_WAIT = 2.5  # seconds in all; a hook gives up at 5

_SCHEMA = f"""
CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER, digest BLOB, problems TEXT) WITHOUT ROWID;
CREATE INDEX files_with_problems ON files (path) WHERE problems IS NOT NULL;
CREATE TABLE docs (
    n INTEGER PRIMARY KEY, audience TEXT, status TEXT, path TEXT, id TEXT, key TEXT, pointer TEXT,
    same INTEGER, keywords TEXT, source TEXT, created REAL, seq INTEGER, changed REAL,
    expires REAL, about TEXT, weight REAL, updated TEXT, fields TEXT
);
CREATE INDEX docs_by_path ON docs (path);
CREATE INDEX docs_by_audience ON docs (audience, status);
CREATE INDEX docs_by_text ON docs (same);
CREATE INDEX docs_by_key ON docs (key) WHERE key IS NOT NULL;
CREATE INDEX docs_by_source ON docs (source, created, seq, id) WHERE source IS NOT NULL;
CREATE INDEX docs_by_expiry ON docs (expires) WHERE expires IS NOT NULL;
CREATE INDEX docs_anchored ON docs (about) WHERE about IS NOT NULL;
CREATE INDEX docs_with_triggers ON docs (n) WHERE {HAS_TRIGGER};
CREATE INDEX docs_with_errors ON docs (n) WHERE {HAS_ERRORS};
CREATE INDEX docs_by_weight ON docs (weight, changed);
CREATE TABLE removed (step INTEGER PRIMARY KEY, n INTEGER);
CREATE TABLE memos (name TEXT PRIMARY KEY, value TEXT)
"""


class DamagedError(Exception):
    """The index on disk cannot be used, and is to be built again."""


class BusyError(Exception):
    """The caller may not wait, and the index needs time."""


class Doc(NamedTuple):
    """A row of `docs`, without its number."""

    audience: str
    status: str
    path: str
    id: str
    key: str | None
    pointer: str
    same: int | None
    keywords: str
    source: str | None
    created: float | None
    seq: int | None
    changed: float | None
    expires: float | None
    about: str | None
    weight: float
    updated: str | None
    fields: str


class Row(NamedTuple):
    """A fact or a chunk as the catalog has it. Its `path` is unique among all layers."""

    n: int
    audience: str
    path: str
    updated: str | None
    fields: Fields
    pointer: str = ""  # where known, it spares deriving one

    @property
    def is_chunk(self) -> bool:
        return self.audience == DOCUMENTS

    @property
    def place(self) -> Place:
        """Where the fact is in its own vault."""
        place = Place.of(layer.split(self.path)[1])
        assert place, "a chunk has no place"
        return place

    @property
    def scope(self) -> str:
        """The scope that it is treated as, which its own fields may narrow."""
        return self.audience.partition("/")[0]

    @property
    def layer(self) -> str:
        """The name of the fact's vault; empty for the nearest one."""
        return layer.split(self.path)[0]

    @property
    def is_outside(self) -> bool:
        """Whether it is personal or linked, so that its `source` is no file of this project."""
        return layer.is_outside(self.path)

    @property
    def ref(self) -> str:
        return layer.ref(self.layer, self.scope, self.place.id)


class File(NamedTuple):
    """A file as it was just read. `docs` is None when its bytes have not changed."""

    path: str
    stamp: int
    digest: bytes
    problems: str | None
    docs: list[Doc] | None


class Catalog:
    """The SQLite file of one index. With no folder, it is kept in memory."""

    def __init__(self, folder: str | None, *, hurried: bool = False) -> None:
        """Open it, making its tables if it is new. A hurried one waits only briefly for others."""
        self._may_wait = _HURRIED_WAIT if hurried else float("inf")
        self.patience = min(_PATIENCE, self._may_wait)
        self.is_new = False
        self._folder = folder or ""
        path = f"{folder}/catalog.db" if folder else ":memory:"
        self._db = sqlite3.connect(
            path, timeout=self.patience, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare()
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except UnicodeDecodeError:  # SQLite's complaint quotes the garbage
            raise DamagedError from None

    def rows(self, where: str, values: Sequence[object] = ()) -> list[Row]:
        columns = "n, audience, path, updated, fields, pointer"
        found = self.query(f"SELECT {columns} FROM docs WHERE {where}", values)
        try:
            parsed = json.loads(f"[{','.join(row[4] for row in found)}]")
            pairs = zip(found, parsed, strict=True)
            return [
                Row(n, who, path, at, said, label) for (n, who, path, at, _, label), said in pairs
            ]
        except (ValueError, TypeError):
            raise DamagedError from None

    def rows_among(self, column: str, values: Iterable[object]) -> list[Row]:
        return self.rows(f"{column} IN (SELECT value FROM json_each(?))", [json.dumps([*values])])

    def marks(self) -> dict[str, int]:
        """The counters that say how far the catalog, and each thing derived from it, has come.

        `files` counts the vault's files, and `stamps` is the sum that tells if any changed. With
        `@` or a layer's prefix added, they do so for the documents or for that layer.
        """
        return dict.fromkeys(("docs", "removals", "files"), 0) | dict(
            self.query("SELECT name, value FROM marks")
        )

    def mark(self, values: dict[str, int]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", values.items())

    def memo(self, name: str) -> Any:
        """What `keep` stored under this name, or None."""
        found = self.query("SELECT value FROM memos WHERE name = ?", [name])
        return json.loads(found[0][0]) if found else None

    def put_memo(self, name: str, value: object) -> None:
        """Store a memo, inside `writing`."""
        self.query("INSERT OR REPLACE INTO memos VALUES (?, ?)", (name, json.dumps(value)))

    def keep(self, name: str, value: object) -> None:
        """Store a memo of something that was costly to work out, unless that would mean waiting."""
        with contextlib.suppress(BusyError), self.writing(wait=False):
            self.put_memo(name, value)

    def known(self, paths: list[str]) -> dict[str, tuple[int, bytes]]:
        """The stamp and digest of each of these files that the catalog has."""
        sql = "SELECT path, stamp, digest FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return {row[0]: row[1:] for row in self.query(sql, [json.dumps(paths)])}

    def stamps(self, prefix: str) -> dict[str, int]:
        """The stamps of one layer's files, or with `@` the documents', by path without it."""
        span = (prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)) if prefix else ("A", "~")
        found = self.query("SELECT path, stamp FROM files WHERE path > ? AND path < ?", span)
        return {path[len(prefix) :]: stamp for path, stamp in found}

    def replace(self, files: list[File], gone: list[str], known: dict[str, Any]) -> None:
        """Store what was read, inside `writing`. `known` is what `known` gave for these paths."""
        marks, db = self.marks(), self._db
        changed = [file for file in files if file.docs is not None]
        for path in (*gone, *(file.path for file in changed if file.path in known)):
            sql = "INSERT INTO removed (n) SELECT n FROM docs WHERE path = ?"
            marks["removals"] += db.execute(sql, [path]).rowcount
            db.execute("DELETE FROM docs WHERE path = ?", [path])
        db.executemany("DELETE FROM files WHERE path = ?", ([path] for path in gone))
        db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", (f[:4] for f in changed))
        restamped = ((file.stamp, file.path) for file in files if file.docs is None)
        db.executemany("UPDATE files SET stamp = ? WHERE path = ?", restamped)
        docs = [doc for file in changed for doc in file.docs or ()]
        db.executemany(
            f"INSERT INTO docs VALUES (?{', ?' * len(Doc._fields)})",
            ((n, *doc) for n, doc in enumerate(docs, marks["docs"] + 1)),
        )
        marks["docs"] += len(docs)
        stamps = [(path, 0, -1) for path in gone]
        stamps += [(file.path, file.stamp, int(file.path not in known)) for file in files]
        for path, stamp, more in stamps:
            prefix = "@" if path.startswith("@") else layer.prefix_of(path)
            number, total = f"files{prefix}", f"stamps{prefix}"
            marks[number] = marks.get(number, 0) + more
            marks[total] = (marks.get(total, 0) + stamp - known.get(path, (0,))[0]) % STAMP_RANGE
        self.mark(marks)

    def remove(self, paths: list[str]) -> None:
        """Take these files out, inside `writing`, though they may still be on the disk."""
        known = self.known(paths)
        self.replace([], list(known), known)

    def empty_log(self) -> None:
        """Empty the write-ahead log, where removed rows live on until then."""
        with contextlib.suppress(sqlite3.Error, DamagedError):
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Read one consistent state, whatever other processes write meanwhile."""
        try:
            self._db.execute("BEGIN")
            yield
        finally:
            self._db.rollback()

    @contextlib.contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[None]:
        """One transaction, under the lock of the whole index."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._db.rollback)
            if not self._try_begin():
                if not wait:
                    raise BusyError
                self._wait_to_begin()
            stack.callback(Heartbeat(self._folder).stop)
            yield
            self._db.commit()

    def _wait_to_begin(self) -> None:
        """Wait for the lock while its holder shows signs of life; in a hurry, only briefly."""
        silence, deadline = Silence(), time.monotonic() + self._may_wait
        while not self._try_begin():
            sign = (self.query("PRAGMA data_version"), last_beat(self._folder))
            self._may_wait = deadline - time.monotonic()
            if self._may_wait < 0 or silence.length(sign) > _PATIENCE:
                raise DamagedError(STALLED)
            time.sleep(0.002)

    def _try_begin(self) -> bool:
        self._db.execute("PRAGMA busy_timeout = 0")
        try:
            self._db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
            return False
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {int(self.patience * 1000)}")
        return True

    def _prepare(self) -> None:
        self.query("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA secure_delete = ON")  # so that purged text is really gone
        if not self.query("PRAGMA user_version")[0][0]:
            use_log(self._db, self.patience)
            with self.writing():
                if not self.query("PRAGMA user_version")[0][0]:
                    for statement in _SCHEMA.split(";"):
                        self._db.execute(statement)
                    self._db.execute(f"PRAGMA user_version = {VERSION}")
                    self.is_new = True
        if self.query("PRAGMA user_version")[0][0] != VERSION:
            raise DamagedError("was made by another version of mpfs")
