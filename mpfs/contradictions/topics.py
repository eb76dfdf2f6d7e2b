"""What a text is about, and which active facts have which topics.

A write finds its neighbours here with SQLite alone. Among 10,000 facts, `pairs` would
first read them all, which takes seconds. The table is brought level when it is asked, so only
writes pay for it. It holds short hashes, and no word of any fact. A change to what `of` gives needs
a new `catalog.VERSION`.
"""

import contextlib
import functools
import itertools
import json
import re
import zlib
from collections.abc import Collection, Mapping

from mpfs.contradictions.claims.compare import READ_CHARS
from mpfs.contradictions.claims.names import TOOLS
from mpfs.index.catalog import DOCUMENTS, BusyError, Catalog, Row
from mpfs.text import outline, wording

_MOST_HOLDERS = 600
_TABLES = (
    "topics (topic INTEGER, n INTEGER, audience INTEGER, PRIMARY KEY (topic, n)) WITHOUT ROWID",
    "topics_of (n INTEGER PRIMARY KEY, audience INTEGER, topics TEXT)",
)
_AT_ONCE = 5000
_MOST_UNLISTED = 300


def of(content: str) -> set[str]:
    """The stems below a fact's headings, and for a tool such as `npm` the term of its rivals."""
    pieces = outline.split(content)[1][:READ_CHARS].split()
    return set(itertools.chain.from_iterable(map(_of_piece, pieces)))


@functools.cache
def light() -> frozenset[str]:
    """Topics that texts on any two subjects might share."""
    return frozenset(map(wording.stem, wording.FILLERS))


def telling(held: set[str]) -> set[str]:
    """The topics by which a text is found: the light ones only if it has no others."""
    return held - light() or held


@functools.lru_cache(maxsize=50_000)
def _of_piece(piece: str) -> tuple[str, ...]:
    if wording.is_unspaced(piece):
        return tuple(filter(str.isalpha, map("".join, itertools.pairwise(piece))))
    plain = re.sub(r"\w+n['’]t\b|['’]s\b", "", piece)
    found = [stem for stem in wording.stems(plain) if not stem[0].isdigit()]
    return *found, *(TOOLS[word] for word in wording.words(plain) if word in TOOLS)


class TopicTable:
    """The facts of each topic: only the given audiences', and of a common topic the newest."""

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
            (row.n, _hash(row.audience), [*set(map(_hash, telling(of(row.fields["content"]))))])
            for row in self._catalog.rows(where, [after, last, DOCUMENTS])
        ]
        columns = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(3))
        sql = f"INSERT INTO topics_of SELECT {columns} FROM json_each(?)"
        self._catalog.query(sql, [json.dumps(entries)])
        added = "SELECT value, n, audience FROM topics_of, json_each(topics) WHERE n > ?"
        self._catalog.query(f"INSERT INTO topics {added} ORDER BY value, n", [after])


@functools.lru_cache(maxsize=50_000)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) >> 9  # three bytes in SQLite
