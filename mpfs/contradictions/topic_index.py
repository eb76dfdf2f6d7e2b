"""Which active facts have which topics, for a write to find its neighbours with SQLite alone.

The table is brought level when it is asked, so only writes pay for it. It holds short hashes, and
no word of any fact. A change to what `claims.topics` gives needs a new `catalog.VERSION`.
"""

import contextlib
import functools
import json
import zlib
from collections.abc import Collection, Mapping

from mpfs.contradictions.claims import topics
from mpfs.index.catalog import DOCUMENTS, BusyError, Catalog, Row

_MOST_HOLDERS = 600
_TABLES = (
    "topics (topic INTEGER, n INTEGER, audience INTEGER, PRIMARY KEY (topic, n)) WITHOUT ROWID",
    "topics_of (n INTEGER PRIMARY KEY, audience INTEGER, topics TEXT)",
)
_AT_ONCE = 5000
_MOST_UNLISTED = 300
_SPACED = str.maketrans("/._-:", "     ")


class Topics:
    """Only the given audiences' facts are counted, and of a common topic's only the newest."""

    def __init__(self, catalog: Catalog, audiences: Collection[str]) -> None:
        self._catalog, self._audiences = catalog, audiences
        visible = ", ".join(str(_hash(who)) for who in audiences)
        self._holders = (
            f"SELECT n FROM topics WHERE topic = {{}} AND audience IN ({visible}) "
            f"ORDER BY n DESC LIMIT {_MOST_HOLDERS}"
        )
        with contextlib.suppress(BusyError):
            self._catch_up()
        self._last = catalog.marks().get("topics", 0)

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        """How many facts have each topic."""
        sql = f"SELECT count(*) FROM ({self._holders.format('?')})"
        return {
            topic: self._catalog.query(sql, [_hash(topic)])[0][0] if self._last else 0
            for topic in wanted
        }

    def best(self, weights: Mapping[str, float], most: int) -> list[Row]:
        """The rows whose topics weigh most, and any that a busy index has yet to list."""
        numbers = []
        if weights and self._last:
            one = f"SELECT n, ? AS weight FROM ({self._holders.format('?')})"
            every = " UNION ALL ".join([one] * len(weights))
            sql = f"SELECT n FROM ({every}) GROUP BY n ORDER BY sum(weight) DESC, n DESC LIMIT ?"
            values = [each for topic in weights for each in (weights[topic], _hash(topic))]
            numbers = [n for (n,) in self._catalog.query(sql, [*values, most])]
        where = f"n > ? AND status = 'active' ORDER BY n DESC LIMIT {_MOST_UNLISTED}"
        rows = [*self._catalog.rows_among("n", numbers), *self._catalog.rows(where, [self._last])]
        return [row for row in rows if row.audience in self._audiences]

    def _catch_up(self) -> None:
        """In steps, between which other processes may write."""
        catalog = self._catalog
        while (marks := catalog.marks()).get("topics", 0) < marks["docs"]:
            with catalog.writing(wait=False):
                marks = catalog.marks()
                last = marks.get("topics", 0)
                for table in () if last else _TABLES:
                    catalog.query(f"CREATE TABLE IF NOT EXISTS {table}")
                if last and marks["topics removals"] < marks["removals"]:
                    self._remove(marks["topics removals"])
                end = min(last + _AT_ONCE, marks["docs"])
                self._add(last, end)
                catalog.mark({"topics": end, "topics removals": marks["removals"]})

    def _remove(self, step: int) -> None:
        gone = "n IN (SELECT n FROM removed WHERE step > ?)"
        entries = f"SELECT value, n FROM topics_of, json_each(topics) WHERE {gone}"
        self._catalog.query(f"DELETE FROM topics WHERE (topic, n) IN ({entries})", [step])
        self._catalog.query(f"DELETE FROM topics_of WHERE {gone}", [step])

    def _add(self, after: int, last: int) -> None:
        where = "n > ? AND n <= ? AND +status = 'active' AND +audience != ?"
        entries = [
            (row.n, _hash(row.audience), [*set(map(_hash, of_row(row) - topics.LIGHT))])
            for row in self._catalog.rows(where, [after, last, DOCUMENTS])
        ]
        columns = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(3))
        sql = f"INSERT INTO topics_of SELECT {columns} FROM json_each(?)"
        self._catalog.query(sql, [json.dumps(entries)])
        added = "SELECT value, n, audience FROM topics_of, json_each(topics) WHERE n > ?"
        self._catalog.query(f"INSERT INTO topics {added} ORDER BY value, n", [after])


def of_row(row: Row) -> set[str]:
    return topics.of(f"{label_of(row)} {row.fields['content']}")


def label_of(row: Row) -> str:
    """A fact's namespace and key, as words."""
    return f"{row.place.namespace} {row.fields.get('key', '')}".translate(_SPACED).strip()


@functools.lru_cache(maxsize=50_000)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) >> 9  # three bytes in SQLite
