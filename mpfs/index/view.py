"""The index as one caller may search it: every filter is applied here, before any list is cut."""

from typing import TYPE_CHECKING

from mpfs.index.catalog import Catalog, Row
from mpfs.index.filters import Filter
from mpfs.index.text import TextIndex

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.embeddings.encoder import Encoder
    from mpfs.index.encoded import EncodedRows
    from mpfs.index.vectors import Vectors

_BATCH = 10_000
_LOOKED_UP_AT_ONCE = 1000
_CACHED_FILTERS = 8


class View:
    """`allowed[n]` is 1 for each row that may be found, and `size` is how many there are."""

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
        self.loaded_vectors: Vectors | None = None
        self._encoded: EncodedRows | None = None
        self._loaded: tuple[int, int, str] | None = None
        self._masks: dict[Filter, tuple[bytearray, int]] = {}

    def vectors(self, embedder: "Embedder") -> "Vectors":
        if self.loaded_vectors is None or self.loaded_vectors.embedder is not embedder:
            from mpfs.index.vectors import Vectors

            self.loaded_vectors = Vectors(self._folder, embedder)
        return self.loaded_vectors

    def encoded(self, encoder: "Encoder", most: int | None = None) -> "EncodedRows":
        """With what the user's cache has for new rows, or for the first `most` of them."""
        if self._encoded is None or self._encoded.encoder is not encoder:
            from mpfs.index.encoded import EncodedRows

            self._encoded = EncodedRows(self._folder, encoder)
        self._encoded.load()
        first, end = self._encoded.looked_up, self._catalog.marks()["docs"]
        end = end if most is None else min(end, first + most)
        for after in range(first, end, _LOOKED_UP_AT_ONCE):
            last = min(after + _LOOKED_UP_AT_ONCE, end)
            rows = self._catalog.rows("n > ? AND n <= ? AND +status = 'active'", (after, last))
            self._encoded.look_up(rows, last)
        return self._encoded

    def backlog(self, marks: dict[str, int], embedder: "Embedder | None") -> int:
        removals = marks["removals"] - marks.get("text removals", 0)
        return marks["docs"] - min(self._done(marks, embedder)) + removals

    def catch_up(self, embedder: "Embedder | None") -> None:
        """One batch of the backlog. The caller holds the catalog's write lock."""
        marks = self._catalog.marks()
        if not self.backlog(marks, embedder):
            return
        in_text, in_vectors = done = self._done(marks, embedder)
        last = min(min(done) + _BATCH, marks["docs"])
        rows = self._catalog.rows("n > ? AND n <= ? AND status = 'active'", (min(done), last))
        sql = "SELECT n FROM removed WHERE step > ? AND n <= ?"
        removed = [n for (n,) in self._catalog.query(sql, (marks.get("text removals", 0), in_text))]
        if removed or last > in_text:
            size = self._text.update([row for row in rows if row.n > in_text], removed, in_text)
            marks["text size"] = size
        marks |= {"text": max(last, in_text), "text removals": marks["removals"]}
        if embedder and last > in_vectors:
            fresh = [row for row in rows if row.n > in_vectors]
            self.vectors(embedder).append(fresh, in_vectors, last)
            marks[f"vectors {embedder.id}"] = last
        self._catalog.mark(marks)

    def load(self, marks: dict[str, int], embedder: "Embedder | None") -> None:
        if self.has_loaded(marks, embedder):
            return
        self._loaded = None
        if marks.get("text"):
            self._text.load()
        if embedder:
            self.vectors(embedder).load(marks["docs"])
        self._loaded = (marks["docs"], marks["removals"], embedder.id if embedder else "")

    def has_loaded(self, marks: dict[str, int], embedder: "Embedder | None") -> bool:
        return self._loaded == (marks["docs"], marks["removals"], embedder.id if embedder else "")

    def view(self, only: Filter, embedder: "Embedder | None") -> View:
        marks = self._catalog.marks()
        self._text.expect(marks.get("text size", 0))
        allowed = self._mask(only._replace(without=frozenset()), marks).copy()
        for n in only.without:
            if n < len(allowed):
                allowed[n] = 0
        vectors = self.vectors(embedder) if embedder else None
        return View(self._catalog, only, allowed, self._text, vectors)

    def _done(self, marks: dict[str, int], embedder: "Embedder | None") -> tuple[int, int]:
        embedded = marks.get(f"vectors {embedder.id}", 0) if embedder else marks["docs"]
        return marks.get("text", 0), embedded

    def _mask(self, only: Filter, marks: dict[str, int]) -> bytearray:
        """Kept between searches, and brought up to date with the rows that came and went."""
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
