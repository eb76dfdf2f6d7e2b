"""A narrow anchor against one version of its file: what `verified` records, and whether it holds.

A record is `def DIGEST BLOB [SYNTAX ERRORS]` or `lines DIGEST BLOB ...`, followed by the rest of a
`Trace`. BLOB starts the file's id, so an unchanged file need not be read. The first word is short
because `API_TOKEN: <a long word>` would be taken for a credential.
"""

import hashlib
import re
from typing import Literal, NamedTuple

from mpfs.anchors import definitions, languages
from mpfs.anchors.lines import Lines, Trace
from mpfs.errors import UsageError
from mpfs.model import about_paths

State = Literal["same", "modified", "removed", "broken"]

_ID = "([0-9a-f]{16})"
_COUNT, _GAP = r"([1-9]\d{0,8})", r"(\w+)\+(\d{1,9})"
_DEFINITION = rf"def {_ID} {_ID}(?: {_COUNT})?"
_LINES = rf"lines {_ID} {_ID} {_COUNT} {_COUNT}/{_COUNT} {_GAP} {_GAP}"
_MOST_CANDIDATES = 12


class Record(NamedTuple):
    digest: str
    blob: str
    faults: int = 0
    trace: Trace | None = None

    def __str__(self) -> str:
        if trace := self.trace:
            counts = f"{trace.size} {trace.near}/{trace.copies}"
            gaps = f"{trace.above}+{trace.gap_above} {trace.below}+{trace.gap_below}"
            return f"lines {self.digest} {self.blob} {counts} {gaps}"
        return f"def {self.digest} {self.blob}" + (f" {self.faults}" if self.faults else "")


class Part(NamedTuple):
    """`anchor` is spelled in full, with today's line numbers."""

    anchor: str
    record: Record
    text: str


def parse(value: str | None) -> Record | None:
    if found := re.fullmatch(_DEFINITION, value or ""):
        return Record(found[1], found[2], int(found[3] or 0))
    if found := re.fullmatch(_LINES, value or ""):
        digest, blob, size, near, copies, above, over, below, under = found.groups()
        counts = int(size), int(copies), int(near)
        return Record(digest, blob, 0, Trace(digest, *counts, above, int(over), below, int(under)))
    return None


def agree(one: str | None, other: str | None) -> bool:
    """Whether two records are of the same text, whatever else was in the file."""
    first, second = parse(one), parse(other)
    return first is not None and second is not None and first.digest == second.digest


def state(anchor: str, value: str | None, text: str) -> State:
    """`value` is the anchor's record. Without one, a part can only be gone or unreadable."""
    path, name, numbers = about_paths.split(anchor)
    record = parse(value)
    if value and not record:
        return "modified"
    if numbers:
        lines = Lines(text)
        if not record or not record.trace:
            return "same" if numbers[1] <= len(lines) else "removed"
        if lines.find(record.trace):
            return "same"
        return "removed" if lines.is_gone(record.trace) else "modified"
    found = definitions.of(path, text)
    if found is None:
        return "removed"
    if len(found.faults) > (record.faults if record else 0):
        return "broken"
    if not record:
        return "same" if found.matching(_dotted(name)) else "removed"
    if name not in found.names:
        return "removed"
    return "same" if _digest(found.text(name)) == record.digest else "modified"


def select(anchor: str, blob: str, source: str) -> Part:
    """The part that `anchor` names. Raises UsageError, with candidates, unless it is just one."""
    path, name, numbers = about_paths.split(anchor)
    if numbers:
        return _select_lines(path, *numbers, blob, source)
    found = definitions.of(path, source)
    if found is None:
        raise UsageError(
            f"about: {anchor}: definitions are found in {', '.join(languages.NAMES)}; "
            f"give lines instead, as in {path}:{_line_of(name, source)}"
        )
    names = found.matching(_dotted(name))
    if len(names) > 1:
        listed = _listed([f"{path}::{each}" for each in names])
        raise UsageError(f"about: {anchor} is ambiguous; give one of {listed}")
    if found.faults and not (names and found.is_whole(names[0])):
        raise UsageError(
            f"about: {path} does not parse at line {found.faults[0]}; fix it, "
            f"or give lines instead, as in {path}:{_line_of(name, source)}"
        )
    if not names:
        advice = f"it has {_listed(_nearest(name, found.names))}" if found.names else "give lines"
        raise UsageError(f"about: {path} defines no {name}; {advice}")
    text = found.text(names[0])
    record = Record(_digest(text), blob[:16], len(found.faults))
    return Part(f"{path}::{names[0]}", record, text)


def follow(
    anchor: str, record: Record, blob: str, source: str, old: str | None = None
) -> Part | None:
    """The recorded part in `source`, changed or not. `old` is its recorded text, if known."""
    path, name, _ = about_paths.split(anchor)
    if record.trace:
        lines = Lines(source)
        numbers = lines.find(record.trace) or lines.successor(record.trace, old)
        return _select_lines(path, *numbers, blob, source) if numbers else None
    found = definitions.of(path, source)
    return select(anchor, blob, source) if found and found.is_whole(name) else None


def differs(anchor: str, value: str | None, one: str, other: str) -> bool:
    """Whether the part is not the same in two versions of its file."""
    if state(anchor, value, one) != state(anchor, value, other):
        return True
    record = parse(value)
    texts = set()
    for source in (one, other):
        try:
            part = follow(anchor, record, "", source) if record else select(anchor, "", source)
        except UsageError:
            part = None
        texts.add(part.text if part else None)
    return len(texts) > 1


def _select_lines(path: str, first: int, last: int, blob: str, source: str) -> Part:
    anchor = f"{path}:{first}" if first == last else f"{path}:{first}-{last}"
    lines = Lines(source)
    if not 1 <= first <= last <= len(lines):
        raise UsageError(f"about: {anchor}: give lines from 1 to {len(lines)}, the lower first")
    trace = lines.trace(first, last)
    if trace is None:
        raise UsageError(f"about: {anchor} is blank; give lines that hold text")
    return Part(anchor, Record(trace.digest, blob[:16], 0, trace), lines.text(first, last))


def _dotted(name: str) -> str:
    """`Pool.connect` for `Pool::connect`, `Pool#connect()` or `(*Pool).connect`."""
    return re.sub(r"::|(?<=\w)#", ".", re.sub(r"[(*)]", "", name))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _nearest(name: str, names: list[str]) -> list[str]:
    from difflib import SequenceMatcher

    def likeness(known: str) -> float:
        spellings = (known.lower(), known.lower().rpartition(".")[2])
        return max(SequenceMatcher(None, name.lower(), each).ratio() for each in spellings)

    return sorted(names, key=likeness, reverse=True)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_CANDIDATES:,} more" if names[_MOST_CANDIDATES:] else ""
    return ", ".join(names[:_MOST_CANDIDATES]) + more


def _line_of(name: str, text: str) -> str:
    at = text.find(_dotted(name).rpartition(".")[2])
    return str(text.count("\n", 0, at) + 1) if at >= 0 else "12-14"
