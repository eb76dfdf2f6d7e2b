"""Which lines a change adds to a text. difflib would take seconds over a large file."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, count
from operator import ne

_PROBES = (8, 7, 9, 6, 10, 5, 11, 4, 12)  # sixteenths of the way through a stretch


def added(old: list[str], new: list[str]) -> list[int]:
    """The places in `new`, in order, of the lines that `old` lacks. A moved line is not one."""
    removed: Counter[str] = Counter()
    places: list[int] = []
    stretches = [(old, new, 0)]
    while stretches:
        before, after, start = stretches.pop()
        most = min(len(before), len(after))
        head = _alike(before, after, most)
        tail = min(_alike(reversed(before), reversed(after), most), most - head)
        before, after = before[head : len(before) - tail], after[head : len(after) - tail]
        start += head
        if (line := _landmark(before, after)) is None:
            removed.update(before)
            places += range(start, start + len(after))
        else:
            there, here = before.index(line), after.index(line)
            stretches.append((before[there + 1 :], after[here + 1 :], start + here + 1))
            stretches.append((before[:there], after[:here], start))
    found = []
    for place in places:
        if removed.get(new[place]):
            removed[new[place]] -= 1
        else:
            found.append(place)
    return found


def _alike(one: Iterable[str], other: Iterable[str], most: int) -> int:
    """How many of their first lines are the same."""
    return next(compress(count(), map(ne, one, other)), most)


def _landmark(before: list[str], after: list[str]) -> str | None:
    """A line near the middle that stands once on each side, at which both can be cut."""
    lines = (after[len(after) * probe // 16] for probe in _PROBES) if before and after else ()
    return next((it for it in lines if before.count(it) == 1 and after.count(it) == 1), None)
