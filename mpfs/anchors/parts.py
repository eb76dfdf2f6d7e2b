"""A narrow anchor against one version of its file: what `verified` records, and whether it holds.

A record is `def DIGEST BLOB [PLACE]` or `lines DIGEST BLOB ...`, followed by the rest of a
`Trace`. BLOB starts the file's id, so an unchanged file need not be read. The first word is short
because `API_TOKEN: <a long word>` would be taken for a credential.

PLACE has nine digits, and stands for an enum member's implicit value. Release 1.1 has the number of
the file's syntax errors there, and calls the fact stale if there are more. So a record from a file
with errors always has a PLACE.
"""

import hashlib
import re
import zlib
from collections import Counter
from typing import Literal, NamedTuple

from mpfs.anchors import definitions
from mpfs.errors import UsageError
from mpfs.model import about_paths

State = Literal["same", "modified", "removed"]

_ID = "([0-9a-f]{16})"
_COUNT, _GAP = r"([1-9]\d{0,8})", r"(\w+)\+(\d{1,9})"
_DEFINITION = rf"def {_ID} {_ID}(?: {_COUNT})?"
_LINES = rf"lines {_ID} {_ID} {_COUNT} {_COUNT}/{_COUNT} {_GAP} {_GAP}"
_LEAST_PLACE = 100_000_000
_MOST_CANDIDATES = 12
_EDGE = "edge"  # the landmark at either end of a file
_ALIKE = 0.5
_MOST_COMPARED = 2000


class Trace(NamedTuple):
    """What finds a run of lines again, wherever it has moved. Blank lines are not counted.

    The same text may stand in a file twice, as `timeout = 30` does under two headings. So it also
    holds the nearest line above and below that the file has only once: its landmarks.
    """

    digest: str
    size: int
    copies: int  # of the text in the file
    near: int  # of those, between the landmarks
    above: str
    gap_above: int
    below: str
    gap_below: int


class Verified(NamedTuple):
    digest: str
    blob: str
    place: int = 0
    trace: Trace | None = None

    def __str__(self) -> str:
        if trace := self.trace:
            counts = f"{trace.size} {trace.near}/{trace.copies}"
            gaps = f"{trace.above}+{trace.gap_above} {trace.below}+{trace.gap_below}"
            return f"lines {self.digest} {self.blob} {counts} {gaps}"
        return f"def {self.digest} {self.blob}" + (f" {self.place}" if self.place else "")


class Part(NamedTuple):
    """A definition or some lines. `anchor` is spelled in full, with today's line numbers."""

    anchor: str
    record: Verified
    text: str


def parse(value: str | None) -> Verified | None:
    if found := re.fullmatch(_DEFINITION, value or ""):
        return Verified(found[1], found[2], int(found[3] or 0))
    if found := re.fullmatch(_LINES, value or ""):
        digest, blob, size, near, copies, above, over, below, under = found.groups()
        counts = int(size), int(copies), int(near)
        return Verified(
            digest, blob, 0, Trace(digest, *counts, above, int(over), below, int(under))
        )
    return None


def agree(one: str | None, other: str | None) -> bool:
    """Whether two records are of the same text, whatever else was in the file."""
    first, second = parse(one), parse(other)
    if first is None or second is None:
        return False
    places = {each.place for each in (first, second) if each.place > _LEAST_PLACE}
    return first.digest == second.digest and len(places) < 2


def gains_place(old: Verified, new: Verified) -> bool:
    """Whether only the new record knows an enum member's place, as one by release 1.1 does not."""
    return old.place <= _LEAST_PLACE < new.place


def state(anchor: str, value: str | None, text: str) -> State:
    """How the part stands in `text`. With no record as `value`, it cannot be modified."""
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
    if not record:
        return "same" if found.matching(_dotted(name)) else "removed"
    if 0 < record.place < _LEAST_PLACE and _digest(found.text_at_once(name)) == record.digest:
        return "same"
    if name not in found.names:
        return "removed"
    return (
        "same" if agree(value, str(_defined(path, name, found, record.blob).record)) else "modified"
    )


def select(anchor: str, blob: str, source: str) -> Part:
    """The part that `anchor` names. Raises UsageError, with candidates, unless it is just one."""
    path, name, numbers = about_paths.split(anchor)
    if numbers:
        return _select_lines(path, *numbers, blob, source)
    found = definitions.of(path, source)
    if found is None:
        raise UsageError(
            f"about: {anchor}: definitions are found in {', '.join(definitions.LANGUAGES)}; "
            f"give lines instead, as in {path}:{_line_of(name, source)}"
        )
    names = found.matching(_dotted(name))
    if len(names) > 1:
        listed = _listed([f"{path}::{each}" for each in names])
        raise UsageError(f"about: {anchor} is ambiguous; give one of {listed}")
    if not names and found.fault and _dotted(name).rpartition(".")[2] in source:
        raise UsageError(
            f"about: {path} does not parse at line {found.fault}; fix it, "
            f"or give lines instead, as in {path}:{_line_of(name, source)}"
        )
    if not names:
        advice = f"it has {_listed(_nearest(name, found.names))}" if found.names else "give lines"
        raise UsageError(f"about: {path} defines no {name}; {advice}")
    return _defined(path, names[0], found, blob)


def _defined(path: str, name: str, found: definitions.Definitions, blob: str) -> Part:
    """A definition as a part. An enum's member is shown with those that it is counted after."""
    text = found.text(name)
    digest, place = _digest(text), _LEAST_PLACE if found.fault else 0
    if counted := found.counted(name):
        value, earlier = counted
        place = _LEAST_PLACE + 1 + (zlib.crc32(value.encode()) >> 3)
        text = "\n".join([*earlier, text])
    return Part(f"{path}::{name}", Verified(digest, blob[:16], place), text)


def follow(
    anchor: str, record: Verified, blob: str, source: str, old: str | None = None
) -> Part | None:
    """The recorded part in `source`, changed or not. `old` is its recorded text, if known."""
    path, name, _ = about_paths.split(anchor)
    if record.trace:
        lines = Lines(source)
        numbers = lines.find(record.trace) or lines.successor(record.trace, old)
        return _select_lines(path, *numbers, blob, source) if numbers else None
    found = definitions.of(path, source)
    return _defined(path, name, found, blob) if found and name in found.names else None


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
    return Part(anchor, Verified(trace.digest, blob[:16], 0, trace), lines.text(first, last))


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


class Lines:
    """A text's lines. Numbers that go in and out start at 1, and a range includes its end."""

    def __init__(self, text: str) -> None:
        self._all = [line.rstrip() for line in text.removesuffix("\n").split("\n")]
        self._numbers = [number for number, line in enumerate(self._all, 1) if line]
        self._hashes = [f"{zlib.crc32(line.encode()) >> 8:06x}" for line in self._all if line]
        counts = Counter(self._hashes)
        self._unique = {name: at for at, name in enumerate(self._hashes) if counts[name] == 1}

    def __len__(self) -> int:
        return len(self._all)

    def text(self, first: int, last: int) -> str:
        return "\n".join(self._all[first - 1 : last]).strip("\n")

    def trace(self, first: int, last: int) -> Trace | None:
        """The trace of those lines, or None if they are blank."""
        held = [at for at, number in enumerate(self._numbers) if first <= number <= last]
        if not held:
            return None
        start, size, total = held[0], len(held), len(self._hashes)
        above = max((at for at in self._unique.values() if at < start), default=-1)
        below = min((at for at in self._unique.values() if at >= start + size), default=total)
        digest = self._digest(start, size)
        copies = self._copies(digest, size)
        return Trace(
            digest,
            size,
            len(copies),
            sum(above < at <= below - size for at in copies),
            self._hashes[above] if above >= 0 else _EDGE,
            start - above - 1,
            self._hashes[below] if below < total else _EDGE,
            below - start - size,
        )

    def find(self, trace: Trace) -> tuple[int, int] | None:
        """Where the traced lines are now. None if they have changed or gone."""
        copies = self._copies(trace.digest, trace.size)
        above, below = self._landmarks(trace)
        usual = self._usual_starts(trace)
        exact = [at for at in copies if at in usual]
        has_all = len(copies) >= trace.copies
        if above is None or below is None:
            found = exact or (copies if has_all else [])
        else:
            near = [at for at in copies if above < at <= below - trace.size]
            growth = self._growth(trace, above, below)
            if len(near) >= trace.near:
                found = near
            elif growth == 0:  # something else has taken their place, or a twin's
                found = exact
            else:
                found = copies if has_all and (growth < 0 or trace.copies == 1) else []
        if not found:
            return None
        start = min(found, key=lambda at: min((abs(at - each) for each in usual), default=0))
        return self._range(start, start + trace.size)

    def is_gone(self, trace: Trace) -> bool:
        """For lines that `find` has missed: whether nothing has taken their place."""
        above, below = self._landmarks(trace)
        if above is None or below is None:
            return not self._hashes
        return self._growth(trace, above, below) <= -trace.size

    def successor(self, trace: Trace, old: str | None) -> tuple[int, int] | None:
        """What lines that `find` has missed have become. `old` is their text, if it is known."""
        if self.is_gone(trace):
            return None
        above, below = self._landmarks(trace)
        start = 0 if above is None else above + 1
        end = len(self._hashes) if below is None else below
        between = None
        if above is not None and below is not None:
            between = self._range(start + trace.gap_above, end - trace.gap_below)
            if self._growth(trace, above, below) <= 0:
                return between
        if not old:
            return between
        twins = set(self._copies(trace.digest, trace.size))
        starts = [at for at in range(start, end) if at not in twins]
        usual = [] if between else [at for at in self._usual_starts(trace) if at in starts]
        for among in (usual, starts[:_MOST_COMPARED]):
            if found := self._most_like(old, among, end):
                return found
        return between

    def _most_like(self, old: str, starts: list[int], end: int) -> tuple[int, int] | None:
        """From the best match for the first line of `old` to that for its last."""
        wanted = [line for line in old.split("\n") if line]
        first = self._best(wanted[0], starts)
        if first is None or len(wanted) == 1:
            return None if first is None else self._range(first, first + 1)
        usual = first + len(wanted) - 1
        later = range(first + 1, min(end, usual + _MOST_COMPARED))
        last = self._best(wanted[-1], sorted(later, key=lambda at: abs(at - usual)))
        return self._range(first, min(usual + 1, end) if last is None else last + 1)

    def _best(self, line: str, among: list[int]) -> int | None:
        from difflib import SequenceMatcher

        best, least = None, _ALIKE
        matcher = SequenceMatcher(b=line.strip()[:200], autojunk=False)
        for at in among:
            matcher.set_seq1(self._all[self._numbers[at] - 1].strip()[:200])
            if matcher.quick_ratio() > least and (ratio := matcher.ratio()) > least:
                best, least = at, ratio
        return best

    def _landmarks(self, trace: Trace) -> tuple[int | None, int | None]:
        above = -1 if trace.above == _EDGE else self._unique.get(trace.above)
        below = len(self._hashes) if trace.below == _EDGE else self._unique.get(trace.below)
        if above is not None and below is not None and above >= below:
            return above, None  # a heading tends to move with what follows it
        return above, below

    def _usual_starts(self, trace: Trace) -> list[int]:
        """Where the lines would start if nothing had changed between them and a landmark."""
        above, below = self._landmarks(trace)
        starts = [] if above is None else [above + 1 + trace.gap_above]
        return starts if below is None else [*starts, below - trace.gap_below - trace.size]

    def _growth(self, trace: Trace, above: int, below: int) -> int:
        return below - above - 1 - (trace.gap_above + trace.size + trace.gap_below)

    def _copies(self, digest: str, size: int) -> list[int]:
        starts = self._hashes[: max(len(self._hashes) - size + 1, 0)]
        likely = (at for at, name in enumerate(starts) if name[:4] == digest[:4])
        return [at for at in likely if self._digest(at, size) == digest]

    def _digest(self, start: int, size: int) -> str:
        """A hash of these lines. It begins as the first one's does, so few places are tried."""
        text = self.text(*self._range(start, start + size))
        return self._hashes[start][:4] + hashlib.sha256(text.encode()).hexdigest()[:12]

    def _range(self, start: int, end: int) -> tuple[int, int]:
        return self._numbers[start], self._numbers[end - 1]
