"""Facts that say the same thing twice, and those that only come close."""

from mpfs.contradictions import alarms, pairs
from mpfs.contradictions.distinct import is_settled
from mpfs.index.catalog import Row
from mpfs.runtime.request import Request


def same(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts that say the same. A fact is paired with one earlier fact at most."""
    rows, found = alarms.among_live(request, "duplicates", pairs.repeats)
    earlier: dict[int, int] = {}
    for a, b in found:
        one, other = rows[a], rows[b]
        if b not in earlier and alarms.can_meet(one, other) and not is_settled(request, one, other):
            earlier[b] = a
    return [(rows[a], rows[b]) for b, a in earlier.items()]


def close(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts with most words in common, of which only a reader can say more."""
    rows, found = alarms.among_live(request, "alike", pairs.alike)

    def is_open(a: int, b: int) -> bool:
        return alarms.can_dispute(rows[a], rows[b]) and not is_settled(request, rows[a], rows[b])

    return [(rows[a], rows[b]) for a, b in alarms.limited(found, is_open)]
