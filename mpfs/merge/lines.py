"""Merging text line by line, and writing and reading conflict markers.

A merge here never fails: where the sides clash, it leans to the one that it is told to. So there
is a conflict exactly where leaning one way and the other give different results.
"""

import re
from bisect import bisect_left
from collections import Counter
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")
Side = Literal[0, 1]
OURS: Side = 0
THEIRS: Side = 1
SIDES = (OURS, THEIRS)
SIDE_NAMES = ("ours", "theirs")

_MARKER = r"(<{7,}|\|{7,}|={7,}|>{7,})(?: |$)"
_MOST_EQUAL_PAIRS = 1_000_000


class _Change(NamedTuple):
    """The lines that one side put in place of the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


class Unmarked(NamedTuple):
    """The texts that markers stand for. `base` is known only from the diff3 style."""

    sides: tuple[str, str]
    base: str | None


def pick(base: T, sides: tuple[T, T], lean: Side) -> T:
    """The side that changed, of a value that has no parts."""
    return sides[1 - lean] if sides[lean] == base else sides[lean]


def merge(base: str, sides: tuple[str, str], lean: Side, *, is_prose: bool = False) -> str:
    """Merge by lines. Neighbouring changes clash, unless prose has a full stop between them."""
    old = _lines(base)
    own, other = (_changes(old, _lines(text)) for text in (sides[lean], sides[1 - lean]))
    taken = {part for change in own for part in _parts(change)}
    alone = sorted(taken - {part for change in other for part in _parts(change)})
    ends = [part.end for part in alone]
    for change in other:
        parts = [part for part in _parts(change) if part not in taken]
        first = bisect_left(ends, change.start)
        near = alone[first : first + change.end - change.start + 3]
        if not any(_clash(old, min(a, b), max(a, b), is_prose) for a in parts for b in near):
            taken.update(parts)
    merged, position = [], 0
    for part in sorted(taken):
        merged += [*old[position : part.start], *part.lines]
        position = part.end
    merged += old[position:]
    is_closed = pick(base.endswith("\n"), (sides[0].endswith("\n"), sides[1].endswith("\n")), lean)
    return "\n".join(merged) + "\n" * (is_closed and bool(merged))


def marked(ours: str, theirs: str) -> str:
    """Both texts in one, with git's markers around the lines that differ."""
    left, right = _lines(ours), _lines(theirs)
    lines, position = [], 0
    for start, end, others in _changes(left, right):
        lines += [*left[position:start], "<<<<<<< ours", *left[start:end]]
        lines += ["=======", *others, ">>>>>>> theirs"]
        position = end
    return "".join(f"{line}\n" for line in [*lines, *left[position:]])


def unmarked(text: str) -> Unmarked | None:
    """The texts that a file with markers stands for. None if it has no complete conflict.

    Markers of another length than the opening one belong to an inner merge, and stay as text.
    """
    texts: dict[str, list[str]] = {"<": [], "|": [], "=": []}
    follows = {"": "<", "<": "|=", "|": "=", "=": ">"}
    part, size, conflicts, bases = "", 0, 0, 0
    for line in _lines(text):
        found = re.match(_MARKER, line)
        if found and line[0] in follows[part] and (not part or len(found[1]) == size):
            part, size = line[0].strip(">"), len(found[1])
            conflicts += part == "<"
            bases += part == "|"
        else:
            for name in part or texts:
                texts[name].append(f"{line}\n")
    if part or not conflicts:
        return None
    ours, base, theirs = ("".join(lines) for lines in texts.values())
    return Unmarked((ours, theirs), base if bases == conflicts else None)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _changes(old: list[str], new: list[str]) -> list[_Change]:
    """How `new` differs from `old`.

    Thousands of repeated lines would take minutes to match up, so they count as one change.
    """
    counts = Counter(old)
    if sum(counts[line] for line in new) > _MOST_EQUAL_PAIRS:
        return [_Change(0, len(old), tuple(new))] if old != new else []
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [_Change(i, j, tuple(new[k:m])) for kind, i, j, k, m in steps if kind != "equal"]


def _parts(change: _Change) -> list[_Change]:
    """A change cut into lines where possible, so that one that both sides made is seen as one."""
    if change.end - change.start != len(change.lines):
        return [change]
    return [_Change(n, n + 1, (line,)) for n, line in enumerate(change.lines, change.start)]


def _clash(old: list[str], first: _Change, second: _Change, is_prose: bool) -> bool:
    if first.end != second.start:
        return first.end > second.start
    if not is_prose or first.start == second.end or set(first.lines) & set(second.lines) - {""}:
        return True
    before = (first.lines or old[first.start : first.end])[-1].strip()
    after = (second.lines or old[second.start : second.end])[0].strip()
    has_ended = not before or re.search(r"[.!?。！？][\"'`)\]]*$", before)
    has_begun = not after or after[0].isupper() or re.match(r"([-*+•]|#+|\d+[.)]) ", after)
    return not (has_ended or has_begun)
