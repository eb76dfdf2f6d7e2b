"""Pairs of facts that cannot both hold, and that nobody has declared distinct."""

import functools
import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mpfs.contradictions import pairs
from mpfs.contradictions.claims.compare import READ_CHARS, Clash, Text
from mpfs.contradictions.distinct import is_settled
from mpfs.index.catalog import Row
from mpfs.lookup.rows import live_rows
from mpfs.model import about_paths
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import dates, outline, wording

_MOST_RIVALS = 3
_digest = functools.lru_cache(maxsize=1024)(stamp.text_digest)


class Pair(NamedTuple):
    older: Row
    newer: Row
    older_says: str
    newer_says: str
    """The two sentences that clash."""
    is_dated: bool
    """False if the files do not tell which is newer."""


def marks(request: Request, rows: Iterable[Row], earlier: Iterable[Row] = ()) -> dict[str, str]:
    """By path, what to tell an agent of each row that another, or an `earlier` one, contradicts.

    It loads no index and no model, and reads no row that has nobody to disagree with.
    """
    new = {row.path: row for row in rows}
    every = {row.path: row for row in earlier} | new
    origins = {path: _origin(row) for path, row in every.items() if not row.is_chunk}
    speakers: dict[str, set[object]] = defaultdict(set)
    for path, origin in origins.items():
        for glob in _confines(every[path]):
            speakers[glob].add(origin)
    disputed = {glob for glob, some in speakers.items() if len(some) > 1}
    facts = [every[path] for path in sorted(origins) if disputed & _confines(every[path])]
    asked = [row for row in facts if row.path in new]
    facts = [row for row in facts if has_a_near(row, facts if row.path in new else asked)]
    involving = {place for place, row in enumerate(facts) if row.path in new}
    found = pairs.contradictions([*map(text_of, facts)], involving) if involving else {}
    rivals: dict[str, list[str]] = {}
    for pair in _open_pairs(request, facts, found):
        for own, other, age in (
            (pair.older, pair.newer, "newer"),
            (pair.newer, pair.older, "older"),
        ):
            name = f"the {age} {other.ref}" if pair.is_dated else other.ref
            rivals.setdefault(own.path, []).append(name)
    return {path: f"contradicts {' and '.join(names)}" for path, names in rivals.items()}


def has_a_near(row: Row, others: list[Row]) -> bool:
    """Whether another shares enough words to clash with it, which is far quicker to tell."""
    ours = _openings(row.fields["content"])
    theirs = (_openings(other.fields["content"]) for other in others if other is not row)
    return any(2 * len(ours & it) >= min(len(ours), len(it)) - 1 for it in theirs)


@functools.lru_cache(maxsize=1024)
def _openings(content: str) -> frozenset[str]:
    """How each longer word in Latin letters starts.

    A path, an address or a full name is one value, so it must not count as several words.
    """
    body = re.sub(r"(\b[A-Z]\w++)(?: [A-Z]\w++)+", r"\1", outline.split(content)[1][:READ_CHARS])
    said = re.findall(r"([a-z]{4,})\S*", body.lower())
    return frozenset(word[:4] for word in said if word not in wording.FILLERS)


def _origin(row: Row) -> object:
    """The file that an imported rule is from. Any other fact, or an edited rule, is its own."""
    fields = row.fields
    if stamp.is_rule(fields) and stamp.read(fields).get("text") == _digest(fields["content"]):
        return row.layer, fields.get("source", row.path)
    return row.path


def _confines(row: Row) -> set[str]:
    """The globs for which alone a fact holds, or the empty one if it holds everywhere."""
    return set(row.fields["applies_to"]) if outline.is_restricted(row.fields) else {""}


def in_vault(request: Request) -> list[Pair]:
    """The pairs among the caller's live facts."""

    def find(texts: list[Text]) -> list[list[object]]:
        return [[*pair, *clash] for pair, clash in pairs.contradictions(texts).items()]

    rows, found = among_live(request, "contradictions", find)
    return _open_pairs(request, rows, {(a, b): Clash(*said) for a, b, *said in found})


def among_live(
    request: Request, kind: str, find: Callable[[list[Text]], list[Any]]
) -> tuple[list[Row], list[Any]]:
    """The live facts, and what `find` makes of them, which is kept as JSON until a fact changes."""
    rows = sorted(live_rows(request), key=lambda row: row.path)
    name, state = f"{kind} {request.audiences}", hash(tuple(row.n for row in rows))
    known, found = request.catalog.memo(name) or (None, [])
    if known != state:
        found = find([text_of(row) for row in rows])
        request.catalog.keep(name, [state, found])
    return rows, found


def text_of(row: Row) -> Text:
    """A row as it is compared. The last few hundred are kept, with their readings."""
    return _text(row.fields["content"], f"{row.place.namespace} {row.fields.get('key', '')}")


def can_dispute(one: Row, other: Row) -> bool:
    """Whether two facts could be at odds. Rules that stand as one file had them agree."""
    return _origin(one) != _origin(other) and can_meet(one, other)


def can_meet(one: Row, other: Row) -> bool:
    """Whether two facts hold for the same files, as a folder's rule and the general one do not."""
    if not _confines(one) & _confines(other):
        return False
    paths = itertools.product(one.fields.get("about", ()), other.fields.get("about", ()))
    verdicts = [_are_siblings(about_paths.path_of(a), about_paths.path_of(b)) for a, b in paths]
    return not verdicts or not all(verdicts)


def _are_siblings(path: str, other: str) -> bool:
    """Whether they are the same part of two projects, as `api/pom.xml` and `web/pom.xml` are."""
    if about_paths.covers(path, other) or about_paths.covers(other, path):
        return False
    names = [os.path.basename(each) for each in (path, other)]
    return path != other and (names[0] == names[1] or not any("." in name for name in names))


@functools.lru_cache(maxsize=512)
def _text(content: str, label: str) -> Text:
    return Text(content, label)


def limited(
    found: Iterable[tuple[int, int]], is_open: Callable[[int, int], bool]
) -> list[tuple[int, int]]:
    """The open pairs. Many like facts would make a pair of every two, so each is in only a few."""
    rivals: Counter[int] = Counter()
    kept = []
    for a, b in sorted(found):
        fewer, more = sorted((rivals[a], rivals[b]))
        if (not fewer or more < _MOST_RIVALS) and is_open(a, b):
            rivals.update((a, b))
            kept.append((a, b))
    return kept


def _open_pairs(
    request: Request, rows: list[Row], found: dict[tuple[int, int], Clash]
) -> list[Pair]:
    def is_open(a: int, b: int) -> bool:
        return can_dispute(rows[a], rows[b]) and not is_settled(request, rows[a], rows[b])

    return [_ordered(request, rows[a], rows[b], found[a, b]) for a, b in limited(found, is_open)]


def _ordered(request: Request, one: Row, other: Row, clash: Clash) -> Pair:
    for ours, theirs in zip(_ages(request, one), _ages(request, other), strict=False):
        if ours is None or theirs is None:
            break
        if ours > theirs:
            return Pair(other, one, clash.theirs, clash.ours, True)
        if ours < theirs:
            return Pair(one, other, clash.ours, clash.theirs, True)
    return Pair(one, other, clash.ours, clash.theirs, False)


def _ages(request: Request, row: Row) -> Iterator[float | None]:
    """When a fact was last stated or changed. Within one second, its file's time decides."""
    stated = dates.timestamp(row.updated or row.fields.get("created"))
    yield stated
    try:
        saved = os.stat(request.layout.locate(row.path)).st_mtime
    except OSError:
        return
    if stated and "seq" not in row.fields and abs(saved - stated) < 2:  # else a checkout's time
        yield saved
