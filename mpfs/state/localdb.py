"""A small database of local state, and what the index shares of SQLite with it.

Whatever happens to such a database, no operation fails because of it.
"""

import contextlib
import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from mpfs.state import folder

T = TypeVar("T")
Rows = Iterable[Sequence[object]]
_PATIENCE = 1.0
_MOST_POSTPONED = 1000
_DISK_FAULTS = ("FULL", "IOERR", "CANTOPEN", "READONLY", "PERM")
_BAD_VALUES = (sqlite3.ProgrammingError, sqlite3.DataError, UnicodeEncodeError, OverflowError)


class LocalDb:
    """One database, opened at its first use.

    While a stopped process holds its lock, writes wait in memory and nobody waits for them.
    """

    def __init__(
        self, owner: str | None, name: str, schema: str, notify: Callable[[str], None]
    ) -> None:
        """`owner` is a vault's private folder. With none, the database is kept in memory.

        `schema` runs again whenever it has changed, so it may create only what does not exist.
        """
        self._folders = folder.candidates(owner) if owner else iter(())
        self._name, self._schema, self._notify = name, schema, notify
        self._path = ""
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._patience = _PATIENCE
        self._postponed: deque[tuple[str, Callable[[], Rows]]] = deque(maxlen=_MOST_POSTPONED)

    @property
    def is_kept(self) -> bool:
        """Whether it outlives this process: not once it has been found that no folder takes it."""
        return self._path != ":memory:"

    def close(self) -> None:
        self._flush()
        self._disconnect()

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        self._flush()
        return self._attempt(lambda db: db.execute(sql, values).fetchall()) or []

    def write(self, sql: str, rows: Rows) -> None:
        if listed := list(rows):
            self.write_latest(sql, lambda: listed)

    def write_latest(self, sql: str, rows: Callable[[], Rows]) -> None:
        """Write what `rows` gives under the database's lock, so the last to look is right."""
        self._postponed.append((sql, rows))
        self._flush()

    def _flush(self) -> None:
        def run(db: sqlite3.Connection) -> bool:
            with db:
                db.execute("BEGIN IMMEDIATE")
                for sql, rows in self._postponed:
                    db.executemany(sql, rows())
            return True

        if self._postponed:
            if self._attempt(run):
                self._wait_for(_PATIENCE)
            if self._patience:
                self._postponed.clear()

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        for _ in range(4):
            try:
                return work(self._connection())
            except _BAD_VALUES:
                return None
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if is_busy(error):
                    self._wait_for(0)
                    return None
                self._disconnect()
                if error_name(error).startswith(_DISK_FAULTS):
                    self._path = ""  # take the next place
                elif self._inode == _inode(self._path):  # else another process has seen to it
                    self._set_aside()
        return None

    def _wait_for(self, seconds: float) -> None:
        if self._db and seconds != self._patience:
            self._db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        self._patience = seconds

    def _connection(self) -> sqlite3.Connection:
        if self._db and self._inode == _inode(self._path):
            return self._db
        self._disconnect()
        if not self._path:
            place = next(self._folders, None)
            self._path = f"{place}/{self._name}.db" if place else ":memory:"
        elif self._path != ":memory:":
            with contextlib.suppress(OSError):
                os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
        db = sqlite3.connect(
            self._path, timeout=self._patience, isolation_level=None, check_same_thread=False
        )
        self._inode = _inode(self._path)
        try:
            self._prepare(db)
        except BaseException:
            db.close()
            raise
        self._db = db
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        version = zlib.crc32(self._schema.encode()) >> 1 or 1
        if db.execute("PRAGMA user_version").fetchone()[0] != version:
            use_log(db, self._patience)
            noted = f"PRAGMA user_version = {version}"
            db.executescript(f"BEGIN IMMEDIATE; {self._schema}; {noted}; COMMIT")

    def _disconnect(self) -> None:
        db, self._db = self._db, None
        if db:
            db.close()

    def _set_aside(self) -> None:
        self._notify(f"{self._path} was damaged and has been started again; no fact is affected")
        for suffix in ("-wal", "-shm", ""):
            with contextlib.suppress(OSError):
                os.replace(self._path + suffix, f"{self._path}.damaged{suffix}")


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def error_name(error: BaseException) -> str:
    return str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_")


def is_busy(error: BaseException) -> bool:
    return error_name(error).startswith(("BUSY", "LOCKED", "PROTOCOL"))


def use_log(db: sqlite3.Connection, patience: float) -> None:
    """Turn on write-ahead logging. SQLite does not wait for the lock that this takes."""
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
