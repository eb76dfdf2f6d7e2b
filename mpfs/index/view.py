"""The index as one caller may search it: every filter is applied here, before any list is cut."""

import functools
from typing import TYPE_CHECKING

from mpfs.index import analysis
from mpfs.index.catalog import Catalog, Row
from mpfs.index.lookup import Filter
from mpfs.index.text import TextIndex

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.embeddings.encoder import Encoder
    from mpfs.index.encoded import EncodedRows
    from mpfs.index.vectors import Vectors

_BATCH = 10_000
_LOOKED_UP_AT_ONCE = 1000
_MOST_RECENT = 32  # changes that are searched in memory, in an index of at least `_LARGE` rows
_LARGE = 100
_SAMPLE = 500  # rows of each batch that are measured for the usual length of one
_CACHED_FILTERS = 8


class View:
    """The index for one search. `allowed[n]` is 1 for each of the `size` rows that may be found."""

    def __init__(
        self,
        catalog: Catalog,
        only: Filter,
        allowed: bytearray,
        text: TextIndex,
        vectors: "Vectors | None",
    ) -> None:
        self.catalog = catalog
        self.filter = only
        self.allowed = allowed
        self.size = allowed.count(1)
        self.text = text
        self.vectors = vectors
        self.encoded: EncodedRows | None = None
        self._rows: dict[int, Row] = {}

    def rows(self, numbers: list[int]) -> list[Row]:
        if missing := [n for n in numbers if n not in self._rows]:
            self._rows |= {row.n: row for row in self.catalog.rows_among("n", missing)}
        return [self._rows[n] for n in numbers]

    def count(self, term: str | None = None) -> int:
        """How many rows the caller's audiences have, or how many of those hold `term`."""
        return self.text.count(self.filter.audiences, term)

    def adjacent(self, numbers: list[int], *, later: bool) -> dict[int, int]:
        """For each of these rows that has one, the row just after or before it in its source."""
        if not numbers:
            return {}
        side, order = (">", "") if later else ("<", "DESC")
        audience, audiences = Filter(self.filter.audiences).sql()
        sql = f"""SELECT n, (
            SELECT n FROM docs WHERE source = own.source AND +status = 'active' AND +{audience}
            AND (created, seq, id) {side} (own.created, own.seq, own.id)
            ORDER BY created {order}, seq {order}, id {order} LIMIT 1
        ) FROM docs AS own WHERE n IN (SELECT value FROM json_each(?)) AND +source NOT NULL"""
        found = self.catalog.query(sql, [*audiences, str(numbers)])
        return {n: other for n, other in found if other and self.allowed[other]}


class Engines:
    """What is derived from the catalog, and how far each part has followed it."""

    def __init__(self, catalog: Catalog, folder: str | None) -> None:
        self._catalog, self._folder = catalog, folder
        self._text = TextIndex(folder and f"{folder}/text")
        self._vectors: Vectors | None = None
        self._encoded: EncodedRows | None = None
        self._loaded: object = None
        self._committed = (0, 0)
        self._masks: dict[Filter, tuple[bytearray, int]] = {}

    def vectors(self, embedder: "Embedder") -> "Vectors":
        if self._vectors is None or self._vectors.embedder is not embedder:
            from mpfs.index.vectors import Vectors

            self._vectors = Vectors(self._folder, embedder)
        return self._vectors

    def encoded(self, encoder: "Encoder", most: int | None = None) -> "EncodedRows":
        """The encoder's vectors, with what the user's cache has for up to `most` new rows."""
        if self._encoded is None or self._encoded.encoder is not encoder:
            from mpfs.index.encoded import EncodedRows

            self._encoded = EncodedRows(self._folder, encoder)
        self._encoded.load()
        first, end = self._encoded.looked_up, self._catalog.marks()["docs"]
        end = end if most is None else min(end, first + most)
        for after in range(first, end, _LOOKED_UP_AT_ONCE):
            last = min(after + _LOOKED_UP_AT_ONCE, end)
            self._encoded.look_up(self._active(after, last), last)
        return self._encoded

    def backlog(self, marks: dict[str, int], embedder: "Embedder | None") -> int:
        """How many changes must be committed before a search. A few may be left as they are."""
        return max(_text_due(marks), _vectors_due(marks, embedder))

    def catch_up(self, embedder: "Embedder | None") -> None:
        """Commit one batch of the backlog. The caller holds the catalog's write lock."""
        marks = self._catalog.marks()
        active = functools.cache(self._active)
        if _text_due(marks):
            after = marks.get("text", 0)
            last = min(after + _BATCH, marks["docs"])
            rows, removed = active(after, last), self._removed(marks)
            if removed or last > after:
                marks["text size"] = self._text.update(rows, removed, after)
            if sample := rows[:_SAMPLE]:
                length = sum(len(analysis.indexed(row)) for row in sample)
                marks["sampled terms"] = marks.get("sampled terms", 0) + length
                marks["sampled rows"] = marks.get("sampled rows", 0) + len(sample)
            marks |= {"text": last, "text removals": marks["removals"]}
        if embedder and _vectors_due(marks, embedder):
            after = marks.get(f"vectors {embedder.id}", 0)
            last = min(after + _BATCH, marks["docs"])
            self.vectors(embedder).append(active(after, last), after, last)
            marks[f"vectors {embedder.id}"] = last
        self._catalog.mark(marks)

    def load(self, marks: dict[str, int], embedder: "Embedder | None") -> None:
        if self.has_loaded(marks, embedder):
            return
        self._loaded, last = None, marks["docs"]
        active = functools.cache(self._active)
        committed = (marks.get("text", 0), marks.get("text removals", 0))
        if committed[0] and committed != self._committed:
            self._text.load()
            self._committed = committed
        usual = marks.get("sampled terms", 1) / marks.get("sampled rows", 1)
        self._text.overlay(active(committed[0], last), self._removed(marks), max(usual, 1))
        if embedder:
            after = marks.get(f"vectors {embedder.id}", 0)
            self.vectors(embedder).load(after)
            self.vectors(embedder).overlay(active(after, last), last)
        self._loaded = _state(marks, embedder)

    def has_loaded(self, marks: dict[str, int], embedder: "Embedder | None") -> bool:
        return self._loaded == _state(marks, embedder)

    def view(self, only: Filter, embedder: "Embedder | None") -> View:
        marks = self._catalog.marks()
        self._text.expect(marks.get("text size", 0))
        allowed = self._mask(only._replace(without=frozenset()), marks).copy()
        for n in only.without:
            if n < len(allowed):
                allowed[n] = 0
        vectors = self.vectors(embedder) if embedder else None
        return View(self._catalog, only, allowed, self._text, vectors)

    def _active(self, after: int, last: int) -> list[Row]:
        return self._catalog.rows("n > ? AND n <= ? AND +status = 'active'", (after, last))

    def _removed(self, marks: dict[str, int]) -> list[int]:
        """The rows that are gone, and that tantivy still has."""
        since = (marks.get("text removals", 0), marks.get("text", 0))
        found = self._catalog.query("SELECT n FROM removed WHERE step > ? AND n <= ?", since)
        return [n for (n,) in found]

    def _mask(self, only: Filter, marks: dict[str, int]) -> bytearray:
        """The rows that pass a filter. It is kept, and follows the rows that come and go."""
        mask, removals = self._masks.pop(only, (bytearray(1), 0))
        where, values = only.sql()
        # The first time, the small index on audience and status spares reading every row.
        column = "+n" if len(mask) == 1 else "n"
        sql = f"SELECT n FROM docs WHERE {column} >= ? AND NOT (status = 'active' AND {where})"
        barred = self._catalog.query(sql, [len(mask), *values])
        barred += self._catalog.query("SELECT n FROM removed WHERE step > ?", [removals])
        mask += b"\1" * (marks["docs"] + 1 - len(mask))
        for (n,) in barred:
            mask[n] = 0
        if len(self._masks) >= _CACHED_FILTERS:
            del self._masks[next(iter(self._masks))]
        self._masks[only] = mask, marks["removals"]
        return mask


def _text_due(marks: dict[str, int]) -> int:
    """How many changes tantivy must take in.

    It depends on the marks alone, so no process commits while another sees nothing due.
    """
    done = marks.get("text", 0)
    return _due(marks["docs"] - done + marks["removals"] - marks.get("text removals", 0), done)


def _vectors_due(marks: dict[str, int], embedder: "Embedder | None") -> int:
    done = marks.get(f"vectors {embedder.id}", 0) if embedder else marks["docs"]
    return _due(marks["docs"] - done, done)


def _due(changes: int, done: int) -> int:
    return 0 if changes <= _MOST_RECENT and done >= _LARGE else changes


def _state(marks: dict[str, int], embedder: "Embedder | None") -> object:
    names = ("docs", "removals", "text", "text removals")
    return [marks.get(name) for name in names], embedder and embedder.id
