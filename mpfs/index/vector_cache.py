"""Every text that one contextual model has read for this user, and its vector.

It is keyed by a hash of the text, so branches, worktrees, clones and rebuilt indexes all share it.
It is only a cache: whatever befalls it, a text is read again, and nothing fails or waits.
"""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator

from mpfs.store import home
from mpfs.store.sqlite import error_name

_MOST_TEXTS = 300_000  # about 130 MB; the oldest go first
_PATIENCE = 0.1
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (hash INTEGER UNIQUE, vector BLOB)"


class VectorCache:
    """Safe between threads and processes."""

    def __init__(self, model: str) -> None:
        folder = next(home.writable("cache", "vectors"), None)
        self._path = f"{folder}/{model}.db" if folder else ":memory:"

    def get(self, texts: list[str]) -> dict[str, bytes]:
        wanted = {_hash(text): text for text in texts}
        sql = "SELECT hash, vector FROM vectors WHERE hash IN (SELECT value FROM json_each(?))"
        with self._tolerating(), contextlib.closing(self._connect()) as db:
            found = db.execute(sql, [json.dumps([*wanted])])
            return {wanted[key]: vector for key, vector in found if key in wanted}
        return {}

    def put(self, vectors: dict[str, bytes]) -> None:
        rows = [(_hash(text), vector) for text, vector in vectors.items()]
        with self._tolerating(), contextlib.closing(self._connect()) as db, db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            sql = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
            db.execute(sql, [_MOST_TEXTS])

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=_PATIENCE)
        try:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(_SCHEMA)
        except BaseException:
            db.close()
            raise
        return db

    @contextlib.contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if error_name(error).startswith(("CORRUPT", "NOTADB", "ERROR")):
                with contextlib.suppress(OSError):
                    os.unlink(self._path)


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
