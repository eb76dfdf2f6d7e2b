"""Fitting as much as possible into a limit, which the caller states as a test of a selection."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
_MOST_MISSES = 30


def choose(items: Sequence[T], fits: Callable[[list[T]], bool]) -> tuple[list[T], list[T]]:
    """The items that fit, taken in order, and the others. One that is too large is passed over.

    A test may be slow, so items are tried in runs that grow while they fit, and after many
    misses the room counts as full.
    """
    chosen: list[T] = []
    left: list[T] = []
    rest, run = list(items), 1
    while rest and len(left) < _MOST_MISSES:
        if fits(more := chosen + rest[:run]):
            chosen, rest, run = more, rest[run:], run * 2
        elif run > 1:
            run //= 2
        else:
            left.append(rest.pop(0))
    return chosen, left + rest


def leading(items: list[T], fits: Callable[[list[T]], bool]) -> list[T]:
    """The longest start of `items` that fits."""
    import bisect  # `mpfs --help` loads this module

    if fits(items):
        return items
    sizes = range(1, len(items))
    return items[: bisect.bisect_left(sizes, True, key=lambda size: not fits(items[:size]))]


def first_few(names: Sequence[str], most: int) -> str:
    """Up to `most` names, and a count of the rest: `a, b and 12 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
