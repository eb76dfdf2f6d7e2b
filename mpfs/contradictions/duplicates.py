"""Facts that say the same thing twice, and those that only come close."""

from collections.abc import Callable, Sequence

from mpfs.contradictions import alarms, pairs
from mpfs.contradictions.claims.compare import Text
from mpfs.contradictions.distinct import is_settled
from mpfs.index.catalog import Row
from mpfs.lookup.rows import live_rows
from mpfs.runtime.request import Request


def same(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts that say the same. A fact is paired with one earlier fact at most."""
    rows, found = _kept(request, "duplicates", pairs.repeats)
    earlier: dict[int, int] = {}
    for a, b in found:
        one, other = rows[a], rows[b]
        if b not in earlier and alarms.can_meet(one, other) and not is_settled(request, one, other):
            earlier[b] = a
    return [(rows[a], rows[b]) for b, a in earlier.items()]


def close(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts with most words in common, of which only a reader can say more."""
    rows, found = _kept(request, "alike", pairs.alike)

    def is_open(a: int, b: int) -> bool:
        return alarms.can_dispute(rows[a], rows[b]) and not is_settled(request, rows[a], rows[b])

    return [(rows[a], rows[b]) for a, b in alarms.limited(found, is_open)]


def _kept(
    request: Request, kind: str, find: Callable[[Sequence[Text]], list[tuple[int, int]]]
) -> tuple[list[Row], list[tuple[int, int]]]:
    """The live facts, and the pairs found among them, which are kept until a fact changes."""
    rows = sorted(live_rows(request), key=lambda row: row.path)
    name, state = f"{kind} {request.audiences}", hash(tuple(row.n for row in rows))
    known, found = request.catalog.memo(name) or (None, [])
    if known != state:
        found = find([alarms.text_of(row) for row in rows])
        request.catalog.keep(name, [state, found])
    return rows, [(a, b) for a, b in found]
