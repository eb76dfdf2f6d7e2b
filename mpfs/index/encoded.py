"""The contextual vectors of an index's rows. They arrive later than the rows, in any order.

A row never changes, so every process that embeds it writes the same bytes to the same place, and
no lock is needed. A record whose checksum does not fit its row's text counts as not there yet.
"""

import contextlib
import hashlib
import json
import mmap
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from mpfs.embeddings.embedder import Matrix, unit
from mpfs.embeddings.encoder import Encoder
from mpfs.index import analysis
from mpfs.index.catalog import Row
from mpfs.index.vectors import best, products, stretched
from mpfs.state.localdb import error_name
from mpfs.store import home

Mapper = Callable[[Callable[[str], Matrix], list[str]], Iterable[Matrix]]
"""`map`, or a pool's."""

_MOST_TEXTS = 300_000  # about 130 MB; the oldest go first
_PATIENCE = 0.1
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (hash INTEGER UNIQUE, vector BLOB)"


class EncodedRows:
    """One encoder's vectors for one index. `fill` may run in another thread than the searches."""

    def __init__(self, folder: str | None, encoder: Encoder) -> None:
        self.encoder = encoder
        self._path = folder and f"{folder}/encoded-{encoder.id}"
        self._cache = _Cache(encoder.id)
        self._type = np.dtype(
            [("vector", np.int8, encoder.dimensions), ("scale", "<f4"), ("checksum", "<u4")]
        )
        self._inode = 0
        self._records = np.zeros(0, self._type)
        """Record `n` belongs to row `n`. The checksum of record 0 is `looked_up`."""

    def load(self) -> None:
        """Take in what has been written since the last time."""
        if not self._path:
            return
        try:
            status = os.stat(self._path)
            size = status.st_size // self._type.itemsize
            if (size, status.st_ino) != (len(self._records), self._inode):
                with open(self._path, "rb") as file:
                    length = size * self._type.itemsize
                    mapped = mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ)
                self._records = np.frombuffer(mapped, self._type, size)
                self._inode = status.st_ino
            if self._records[:1]["vector"].any():  # there is no row 0, so this is rubbish
                self._records = np.zeros(0, self._type)
                os.unlink(self._path)
        except (OSError, ValueError):
            self._records = np.zeros(0, self._type)

    @property
    def looked_up(self) -> int:
        """The last row that has been looked for in the user's cache."""
        return int(self._records["checksum"][:1].sum())

    def look_up(self, rows: list[Row], last: int) -> None:
        """Copy from the user's cache. `rows` are those after `looked_up`, as far as `last`."""
        mark = bytes(self._type.itemsize - 4) + last.to_bytes(4, "little")
        self._store(self._cached(rows) | {0: mark})

    def missing(self, allowed: bytearray) -> NDArray[np.bool_]:
        """For each row, whether it is allowed and has no vector yet."""
        return np.frombuffer(allowed, np.bool_) & ~self._known(len(allowed))

    def fill(self, rows: list[Row], mapper: Mapper = map) -> None:
        """Give these rows their vectors. It takes about 10 ms for each text that is new."""
        self.load()
        known = self._known(max((row.n for row in rows), default=0) + 1)
        rows = [row for row in rows if not known[row.n]]  # another process may have been first
        records = self._cached(rows)
        new = {row.n: analysis.searchable(row) for row in rows if row.n not in records}
        texts = [*dict.fromkeys(new.values())]
        vectors = mapper(self.encoder.fact, texts)
        made = {text: _record(text, vector) for text, vector in zip(texts, vectors, strict=True)}
        if made:
            self._cache.put(made)
        self._store(records | {n: made[text] for n, text in new.items()})

    def of(self, texts: Iterable[tuple[int, str]]) -> Matrix:
        """The unit vectors of rows with these numbers and texts; zeros for one that has none."""
        size, data = self._type.itemsize, self._records.view(np.uint8).data
        found, wrong = [], {}
        for n, text in texts:
            record = bytes(data[n * size : (n + 1) * size]) or bytes(size)
            if not self._fits(text, record) and any(record):
                record = wrong[n] = bytes(size)
            found.append(record)
        if wrong:
            self._start_again(wrong)
        return unit(np.frombuffer(b"".join(found), self._type)["vector"].astype(np.float32))

    def nearest(self, query: Matrix, limit: int, allowed: bytearray) -> list[tuple[int, float]]:
        """The allowed rows nearest to a unit vector, with their cosines."""
        records = self._records[: len(allowed)]
        mask = np.frombuffer(allowed, np.bool_)[: len(records)] & self._known(len(records))
        numbers, (asked, scale) = np.flatnonzero(mask), stretched(query)
        scores = products(records["vector"], asked, numbers) * records["scale"][numbers]
        return best(numbers, scores * scale, limit)

    def _start_again(self, blanks: dict[int, bytes]) -> None:
        """Drop the file: one wrong record casts doubt on all. The user's cache refills it."""
        self._store(blanks)
        with contextlib.suppress(OSError):  # Windows keeps a file that is mapped
            os.unlink(self._path or "")

    def _known(self, size: int) -> NDArray[np.bool_]:
        scales = self._records["scale"][:size].copy()
        known = np.zeros(size, np.bool_)
        known[: len(scales)] = (scales > 0) & (scales < 1)
        return known

    def _fits(self, text: str, record: object) -> bool:
        if not isinstance(record, bytes) or len(record) != self._type.itemsize:
            return False
        return record == _sealed(text, record[:-4])

    def _cached(self, rows: list[Row]) -> dict[int, bytes]:
        texts = {row.n: analysis.searchable(row) for row in rows}
        found = self._cache.get([*texts.values()]) if texts else {}
        return {n: found[text] for n, text in texts.items() if self._fits(text, found.get(text))}

    def _store(self, records: dict[int, bytes]) -> None:
        if not records:
            return
        if self._path:
            with contextlib.suppress(OSError), self._opened(self._path) as file:
                for n, record in records.items():
                    os.lseek(file, n * len(record), os.SEEK_SET)
                    os.write(file, record)
            self.load()
            return
        grown = np.zeros(max(len(self._records), max(records) + 1), self._type)
        grown[: len(self._records)] = self._records
        grown[[*records]] = np.frombuffer(b"".join(records.values()), self._type)
        self._records = grown

    @contextlib.contextmanager
    def _opened(self, path: str) -> Iterator[int]:
        """Open the file to write, making it if need be. It is never cut: others write too."""
        file = os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        try:
            yield file
        finally:
            os.close(file)


class _Cache:
    """Every text that one encoder has read for this user, and its vector.

    It is keyed by a hash of the text, so branches, worktrees, clones and rebuilt indexes all share
    it. It is safe between threads and processes. Whatever befalls it, a text is read again, and
    nothing fails or waits.
    """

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


def _record(text: str, vector: Matrix) -> bytes:
    whole, scale = stretched(vector)
    data = whole.tobytes() + scale.astype("<f4").tobytes()
    return _sealed(text, data)


def _sealed(text: str, data: bytes) -> bytes:
    return data + zlib.crc32(data, zlib.crc32(text.encode(errors="replace"))).to_bytes(4, "little")


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
