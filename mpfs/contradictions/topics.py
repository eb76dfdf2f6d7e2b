"""What a text is about, and which active facts have which topics.

A write finds its neighbours here with SQLite alone, in 11 ms among 10,000 facts. `pairs` would
first read them all, which takes seconds. The table is brought level when it is asked, so only
writes pay for it. It holds short hashes, and no word of any fact. A change to what `of` gives needs
a new `catalog.VERSION`.
"""

import contextlib
import functools
import itertools
import json
import zlib
from collections.abc import Collection, Mapping, Set

from mpfs.contradictions.claims import clauses
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.reading import READ_CHARS
from mpfs.contradictions.claims.vocabulary import MEMBERS
from mpfs.index.catalog import DOCUMENTS, BusyError, Catalog, Row

LIGHT = english.LIGHT | english.LIGHT_VERBS
"""Topics that texts on any two subjects might share."""
_OPENERS = {spelling.partition("_")[0] for spelling in MEMBERS if "_" in spelling}
_FAMILIES_OF = {
    each.term: [family.topic for family in each.families if family.kind != "place"]
    for each in MEMBERS.values()
}
FAMILIES = frozenset(topic for each in _FAMILIES_OF.values() for topic in each)
_MOST_HOLDERS = 600
_TABLES = (
    "topics (topic INTEGER, n INTEGER, audience INTEGER, PRIMARY KEY (topic, n)) WITHOUT ROWID",
    "topics_of (n INTEGER PRIMARY KEY, audience INTEGER, topics TEXT)",
)
_AT_ONCE = 5000
_MOST_UNLISTED = 300
_SPACED = str.maketrans("/._-:", "     ")


def of(text: str) -> set[str]:
    """A text's terms but for numbers, and for a word such as `npm` the family that its rivals
    share.

    It reads one word at a time, which is far quicker than reading claims.
    """
    pieces = text[:READ_CHARS].split()
    found = set(itertools.chain.from_iterable(map(_of_piece, pieces)))
    for pair in itertools.pairwise(text[:READ_CHARS].lower().replace("-", " ").split()):
        if pair[0] in _OPENERS and (member := MEMBERS.get("_".join(pair).rstrip(".,;:"))):
            found.update((member.term, *_FAMILIES_OF[member.term]))
    return found


def in_common(ours: Set[str], theirs: Set[str]) -> set[str]:
    """The topics of both. A family counts only if they name different members of it."""
    shared = set(ours & theirs)
    return shared.difference(*(_FAMILIES_OF.get(topic, ()) for topic in shared))


@functools.lru_cache(maxsize=50_000)
def _of_piece(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    plain = clauses.rewritten(piece.replace("’", "'").replace("`", " ").replace('"', " "))
    for token in clauses.tokens_of(plain):
        if token.term and not token.term[0].isdigit() and token.lower not in english.NEGATIONS:
            found += [token.term, *(f.topic for f in token.families if f.kind != "place")]
    return tuple(found)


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
            (row.n, _hash(row.audience), [*set(map(_hash, of_row(row) - LIGHT))])
            for row in self._catalog.rows(where, [after, last, DOCUMENTS])
        ]
        columns = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(3))
        sql = f"INSERT INTO topics_of SELECT {columns} FROM json_each(?)"
        self._catalog.query(sql, [json.dumps(entries)])
        added = "SELECT value, n, audience FROM topics_of, json_each(topics) WHERE n > ?"
        self._catalog.query(f"INSERT INTO topics {added} ORDER BY value, n", [after])


def of_row(row: Row) -> set[str]:
    return of(f"{label_of(row)} {row.fields['content']}")


def label_of(row: Row) -> str:
    """A fact's namespace and key, as words."""
    return f"{row.place.namespace} {row.fields.get('key', '')}".translate(_SPACED).strip()


@functools.lru_cache(maxsize=50_000)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) >> 9  # three bytes in SQLite
