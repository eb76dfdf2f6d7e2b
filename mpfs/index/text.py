"""The tantivy index: BM25 over the terms that `analysis` gives.

One index holds every agent's facts, the documents, and rows that were deleted but not yet merged
away. tantivy counts them all, so how rare a term is gets counted here, for the caller alone.
"""

import contextlib
import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import tantivy
from tantivy import Occur, Query

from mpfs.index import analysis
from mpfs.index.catalog import STALLED, DamagedError, Row
from mpfs.text import wording

_HEAP = 15_000_000  # the least that tantivy takes, and enough for a batch
_LOCK_PATIENCE = 3.0
_EVERYONE = "*"  # an audience of every row: its frequency is the total that tantivy scores with
_COMMON = 500  # a term in more rows is not worth counting again just to leave out deleted ones
_CACHED_COUNTS = 20_000

Audiences = tuple[str, ...]
Ranked = list[tuple[int, float]]


_K1, _B = 1.2, 0.75  # BM25's constants, as tantivy has them


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("n", indexed=True, fast=True)
    builder.add_text_field("audience", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    # Every word as it is spelled: for typos, and for queries that are all stop words.
    builder.add_text_field("spellings", tokenizer_name="default", index_option="basic")
    return builder.build()


SCHEMA = _schema()


class TextIndex:
    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._index: tantivy.Index | None = None
        self._searcher: tantivy.Searcher | None = None
        self._counts: dict[tuple[Audiences, str | None], int] = {}
        self._recent, self._usual_length = _Recent(), 1.0
        self._removed: list[int] = []

    def update(self, added: list[Row], removed: list[int], after: int) -> int:
        """Commit one batch, and return how many rows the index then holds.

        Rows past `after` that a killed process left behind are dropped first.
        """
        with self._faults():
            writer = self._open(create=after == 0).writer(_HEAP, 1)
            unfinished = Query.range_query(SCHEMA, "n", tantivy.FieldType.Integer, after + 1, None)
            writer.delete_documents_by_query(unfinished)
            if removed:
                writer.delete_documents_by_query(Query.term_set_query(SCHEMA, "n", removed))
            for row in added:
                writer.add_document(_document(row))
            writer.commit()
            writer.wait_merging_threads()
            return self.load().num_docs

    def load(self) -> tantivy.Searcher:
        with self._faults():
            was_open = self._index is not None
            index = self._open(create=False)
            if was_open:
                index.reload()
            self._searcher = index.searcher()
            self._counts.clear()
            return self._searcher

    def expect(self, size: int) -> None:
        if (self._searcher.num_docs if self._searcher else 0) != size:
            raise DamagedError

    def overlay(self, recent: list[Row], removed: list[int], usual_length: float) -> None:
        """Search as though these rows had been added, and those removed."""
        self._recent.hold(recent)
        self._usual_length = usual_length
        if removed != self._removed:
            self._removed = removed
            self._counts.clear()

    def count(self, audiences: Audiences, term: str | None = None) -> int:
        """How many rows of these audiences there are, or how many of them hold `term`."""
        return self._committed(audiences, term) + self._recent.count(audiences, term)

    def by_terms(
        self, terms: Iterable[str], audiences: Audiences, limit: int, allowed: bytearray
    ) -> Ranked:
        """The best allowed rows by BM25, scored as though the index held only these audiences."""
        if self._searcher is None:
            return []
        counts = {term: self.count(audiences, term) for term in terms}
        weights = {term: idf(n, self.count(audiences)) for term, n in counts.items() if n}
        with self._faults(lock=False):
            total = self._searcher.doc_freq("audience", _EVERYONE)
            assumed = {term: idf(self._searcher.doc_freq("terms", term), total) for term in weights}
        boosted = (Query.boost_query(_holding(t), weights[t] / assumed[t]) for t in weights)
        found = self._search(_any_of(boosted), limit, allowed)
        return _merged(found, self._recent.scored(weights, self._usual_length), limit, allowed)

    def by_spelling(self, words: set[str], limit: int, allowed: bytearray) -> Ranked:
        """The best allowed rows that have any of these words, stop words included."""
        wanted = _any_of(Query.term_query(SCHEMA, "spellings", word, "basic") for word in words)
        found = self._search(wanted, limit, allowed)
        return _merged(found, self._recent.spelled(words), limit, allowed)

    def spelled_like(self, word: str, edits: int, limit: int, allowed: bytearray) -> list[int]:
        """Some allowed rows with a word so few edits away, and the recent ones, which may be."""
        wanted = Query.fuzzy_term_query(SCHEMA, "spellings", word, edits)
        found = [n for n, _ in self._search(wanted, limit, allowed)]
        return found + [row.n for row in self._recent.rows if allowed[row.n]]

    def _committed(self, audiences: Audiences, term: str | None) -> int:
        key = (audiences, term)
        if key not in self._counts:
            if len(self._counts) >= _CACHED_COUNTS:
                self._counts.clear()
            with self._faults(lock=False):
                self._counts[key] = self._count(self._searcher, *key) if self._searcher else 0
        return self._counts[key]

    def _search(self, query: Query, limit: int, allowed: bytearray) -> Ranked:
        if self._searcher is None:
            return []
        # Looking a little past the limit is far cheaper than a filter, and is usually enough.
        barred = self._searcher.num_docs + len(self._recent.rows) - allowed.count(1)
        reach = limit + min(barred, 2 * limit)
        found = self._top(self._searcher, query, reach)
        kept = [hit for hit in found if allowed[hit[0]]]
        if len(kept) >= limit or len(found) < reach:
            return kept[:limit]
        rows = Query.term_set_query(SCHEMA, "n", [n for n, flag in enumerate(allowed) if flag])
        parts = [(Occur.Must, query), (Occur.Must, Query.const_score_query(rows, 0.0))]
        return self._top(self._searcher, Query.boolean_query(parts), limit)

    def _count(self, searcher: tantivy.Searcher, audiences: Audiences, term: str | None) -> int:
        query = _any_of(Query.term_query(SCHEMA, "audience", who, "basic") for who in audiences)
        if term is not None:
            rough, size = searcher.doc_freq("terms", term), searcher.num_docs - len(self._removed)
            if not rough or (rough > _COMMON and self._committed(audiences, None) >= size):
                return min(rough, size)
            query = query.and_must_match(_holding(term))
        elif not self._removed and searcher.doc_freq("audience", _EVERYONE) == searcher.num_docs:
            return sum(searcher.doc_freq("audience", who) for who in audiences)
        if self._removed:
            gone = Query.term_set_query(SCHEMA, "n", self._removed)
            query = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, gone)])
        return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]  # not in the stubs

    def _top(self, searcher: tantivy.Searcher, query: Query, limit: int) -> list[tuple[int, float]]:
        with self._faults(lock=False):
            hits = searcher.search(query, max(limit, 1), count=False).hits
            numbers = searcher.fast_field_values("n", [address for _, address in hits])
            return [(int(n or 0), score) for n, (score, _) in zip(numbers, hits, strict=True)]

    def _open(self, *, create: bool) -> tantivy.Index:
        if self._index is None:
            if self._folder and not create:
                index = tantivy.Index.open(self._folder)
            else:
                if self._folder:
                    os.makedirs(self._folder, exist_ok=True)
                index = tantivy.Index(SCHEMA, self._folder)
            index.config_reader("manual")
            self._index = index
        return self._index

    @contextlib.contextmanager
    def _faults(self, *, lock: bool = True) -> Iterator[None]:
        """Turn tantivy's reports of a bad index, a bare ValueError or a panic, into ours."""
        try:
            if lock and self._folder:
                _wait_for_lock(f"{self._folder}/.tantivy-meta.lock")
            yield
        except BaseException as error:
            if isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException":
                raise DamagedError from error
            raise


class _Recent:
    """The last few rows of a large index, searched by their words before tantivy has them.

    Measured at 1,000 and 10,000 facts: with a commit to tantivy, a search straight after a write
    takes twice the processor time, and two to three times as long.
    """

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._terms: dict[int, Counter[str]] = {}

    def hold(self, rows: list[Row]) -> None:
        self.rows = rows
        self._terms = {
            row.n: self._terms.get(row.n) or Counter(analysis.indexed(row)) for row in rows
        }

    def count(self, audiences: tuple[str, ...], term: str | None) -> int:
        return sum(
            row.audience in audiences and (term is None or term in self._terms[row.n])
            for row in self.rows
        )

    def scored(self, weights: dict[str, float], usual_length: float) -> list[tuple[int, float]]:
        """BM25 for terms that have these weights."""
        found = []
        for n, terms in self._terms.items():
            damping = _K1 * (1 - _B + _B * terms.total() / usual_length)
            shared = [(weights[term], terms[term]) for term in weights if term in terms]
            if shared:
                found.append((n, sum(w * (_K1 + 1) * k / (k + damping) for w, k in shared)))
        return found

    def spelled(self, words: set[str]) -> list[tuple[int, float]]:
        """The rows that have any of these words, and how many."""
        texts = ((row.n, analysis.unaccented(analysis.searchable(row))) for row in self.rows)
        found = ((n, words.intersection(wording.words(text))) for n, text in texts)
        return [(n, float(len(shared))) for n, shared in found if shared]


def idf(holding: int, total: int) -> float:
    """BM25's weight for a term that so many rows hold."""
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _merged(found: Ranked, recent: Ranked, limit: int, allowed: bytearray) -> Ranked:
    kept = [hit for hit in recent if allowed[hit[0]]]
    return sorted(found + kept, key=lambda hit: -hit[1])[:limit]


def _holding(term: str) -> Query:
    return Query.term_query(SCHEMA, "terms", term, "freq")


def _document(row: Row) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("n", row.n)
    document.add_text("audience", row.audience)
    document.add_text("audience", _EVERYONE)
    document.add_text("terms", " ".join(analysis.indexed(row)))
    document.add_text("spellings", analysis.unaccented(analysis.searchable(row)))
    return document


def _wait_for_lock(path: str) -> None:
    """Wait a while for tantivy's lock. It would wait for ever, if a stopped process held it."""
    if os.name == "nt" or not os.path.exists(path):
        return None
    import fcntl

    deadline = time.monotonic() + _LOCK_PATIENCE
    with open(path, "rb") as file:
        while True:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise DamagedError(STALLED) from None
                time.sleep(0.001)
