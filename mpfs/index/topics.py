"""Which active facts have which topics, for a write to find its neighbours with SQLite alone.

The table is brought level when it is asked, so only writes pay for it. It holds short hashes, and
no word of any fact. A change to what `claims.topics` gives needs a new `catalog.VERSION`.
"""

import contextlib
import functools
import json
import sqlite3
import zlib
from collections.abc import Iterable

from mpfs.claims import topics
from mpfs.index.catalog import DOCUMENTS, BusyError, Catalog, Row

MOST_HOLDERS = 200
_TABLE = "CREATE VIRTUAL TABLE IF NOT EXISTS topics USING fts5(terms, detail=none, columnsize=0)"
_AT_ONCE = 2000
_MOST_UNLISTED = 300
_SPACED = str.maketrans("/._-:", "     ")


class Topics:
    def __init__(self, catalog: Catalog, audiences: Iterable[str]) -> None:
        self._catalog, self._audiences = catalog, set(audiences)
        self._visible = " OR ".join(_token(f"@{who}") for who in self._audiences)
        with contextlib.suppress(BusyError):
            self._catch_up()
        self._last = catalog.marks().get("topics", 0)

    def holders(self, *wanted: str) -> list[int]:
        """The newest rows that have all of these topics; `MOST_HOLDERS` at most."""
        if not self._last:
            return []
        match = f"{' AND '.join(map(_token, wanted))} AND ({self._visible})"
        rows = f"SELECT rowid FROM topics(?) ORDER BY rowid DESC LIMIT {MOST_HOLDERS}"
        ((found,),) = self._catalog.query(f"SELECT json_group_array(rowid) FROM ({rows})", [match])
        numbers: list[int] = json.loads(found)
        return numbers

    def unlisted(self) -> list[Row]:
        """The newest rows that `holders` lacks, as when another process is writing the index."""
        where = f"n > ? AND status = 'active' ORDER BY n DESC LIMIT {_MOST_UNLISTED}"
        return [r for r in self._catalog.rows(where, [self._last]) if r.audience in self._audiences]

    def _catch_up(self) -> None:
        catalog, marks = self._catalog, self._catalog.marks()
        if marks.get("topics", 0) == marks["docs"]:
            return
        with catalog.writing(wait=False):
            marks = catalog.marks()
            if not marks.get("topics") and not self._create():
                return
            gone = "SELECT n FROM removed WHERE step > ?"
            step = marks.get("topics removals", 0)
            catalog.query(f"DELETE FROM topics WHERE rowid IN ({gone})", [step])
            for start in range(marks.get("topics", 0), marks["docs"], _AT_ONCE):
                self._add(start, start + _AT_ONCE)
            catalog.mark({"topics": marks["docs"], "topics removals": marks["removals"]})

    def _create(self) -> bool:
        """False if this SQLite was built without FTS5."""
        try:
            self._catalog.query(_TABLE)
        except sqlite3.OperationalError as error:
            if "no such module" not in str(error):
                raise
            return False
        return True

    def _add(self, after: int, last: int) -> None:
        where = "n > ? AND n <= ? AND status = 'active' AND +audience != ?"
        entries = [
            (row.n, " ".join(map(_token, (f"@{row.audience}", *of_row(row)))))
            for row in self._catalog.rows(where, [after, last, DOCUMENTS])
        ]
        columns = "json_extract(value, '$[0]'), json_extract(value, '$[1]')"
        sql = f"INSERT INTO topics (rowid, terms) SELECT {columns} FROM json_each(?)"
        self._catalog.query(sql, [json.dumps(entries)])


def of_row(row: Row) -> set[str]:
    return topics.of(f"{label_of(row)} {row.fields['content']}")


def label_of(row: Row) -> str:
    """A fact's namespace and key, as words."""
    return f"{row.place.namespace} {row.fields.get('key', '')}".translate(_SPACED).strip()


@functools.lru_cache(maxsize=50_000)
def _token(topic: str) -> str:
    return f"{zlib.crc32(topic.encode()) >> 8:x}"
