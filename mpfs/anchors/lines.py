"""Finding a run of lines again by its text, wherever it has moved.

The same text may stand in a file twice, as `timeout = 30` does under two headings. So a trace also
holds the nearest line above and below that the file has only once: its landmarks.
"""

import hashlib
import zlib
from collections import Counter
from typing import NamedTuple

_EDGE = "edge"  # the landmark at either end of a file
_ALIKE = 0.5
_MOST_COMPARED = 2000


class Trace(NamedTuple):
    """Sizes and gaps count the lines that are not blank."""

    digest: str
    size: int
    copies: int  # of the text in the file
    near: int  # of those, between the landmarks
    above: str
    gap_above: int
    below: str
    gap_below: int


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
        """None if those lines are blank."""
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
        """It begins as the first line's hash does, so that few places need to be tried."""
        text = self.text(*self._range(start, start + size))
        return self._hashes[start][:4] + hashlib.sha256(text.encode()).hexdigest()[:12]

    def _range(self, start: int, end: int) -> tuple[int, int]:
        return self._numbers[start], self._numbers[end - 1]
