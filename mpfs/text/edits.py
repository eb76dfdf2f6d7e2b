"""An agent's edit of one file, before it is made: the whole text, replacements, or a patch."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


class Replacement(NamedTuple):
    """With `after`, it is a patch's hunk: whole lines, below the one that starts so."""

    old: str
    new: str
    is_everywhere: bool = False
    after: str | None = None
    is_at_end: bool = False


class Edit(NamedTuple):
    """With neither `whole` nor `replacements`, the client has not shown the text."""

    path: str
    whole: str | None = None
    replacements: tuple[Replacement, ...] = ()
    removes: bool = False
    source: str = ""  # the path that the file had, if it is moved too

    @property
    def is_patch(self) -> bool:
        return any(it.after is not None for it in self.replacements)

    def applied(self, before: str | None) -> str | None:
        """The text that it leaves, with LF line ends; None if that cannot be told."""
        if self.whole is not None:
            return _with_lf(self.whole)
        if not (self.replacements or self.source):
            return None
        text = before or ""
        if self.is_patch:
            return _patched(text, self.replacements)
        for each in self.replacements:
            old, new = _with_lf(each.old), _with_lf(each.new)
            if old not in text or (text and not old):
                return None
            text = text.replace(old, new, -1 if each.is_everywhere else 1)
        return text

    def undone(self, after: str) -> str | None:
        """The text that it found, as far as its replacements show that."""
        backward = tuple(it._replace(old=it.new, new=it.old) for it in self.replacements)
        return Edit(self.path, None, backward if self.is_patch else backward[::-1]).applied(after)


def of_patch(patch: str) -> list[Edit]:
    """The edits in a text that holds a patch between `*** Begin Patch` and `*** End Patch`."""
    sections: list[tuple[str, str, list[str]]] = []
    moves: dict[int, str] = {}
    for line in _with_lf(patch).split("\n") if "*** " in patch else ():
        header = _FILE.match(line.rstrip())
        if header and header[1] != "Move to":
            sections.append((header[1], header[2], []))
        elif header:
            moves[len(sections) - 1] = header[2]
        elif line.startswith("*** End Patch"):
            sections.append(("", "", []))
        elif sections:
            sections[-1][2].append(line)
    edits = []
    for number, (kind, path, lines) in enumerate(sections):
        if kind == "Add File":
            edits.append(Edit(path, "".join(f"{it[1:]}\n" for it in lines if it.startswith("+"))))
        elif kind == "Delete File":
            edits.append(Edit(path, removes=True))
        elif kind:
            source = path if number in moves else ""
            edits.append(Edit(moves.get(number, path), None, tuple(_hunks(lines)), source=source))
    return edits


def _hunks(lines: list[str]) -> Iterator[Replacement]:
    old: list[str] = []
    new: list[str] = []
    after, is_at_end = "", False
    for line in [*"\n".join(lines).rstrip("\n").split("\n"), "@@"]:
        if line.startswith("@@"):
            if old != new:
                yield Replacement("".join(old), "".join(new), False, after, is_at_end)
            old, new, after, is_at_end = [], [], line[2:].strip(), False
        elif line.rstrip() == "*** End of File":
            is_at_end = True
        elif not line.startswith("*** "):
            text = f"{line[1:] if line[:1] in '+- ' else line}\n"
            old += [] if line.startswith("+") else [text]
            new += [] if line.startswith("-") else [text]


def _patched(text: str, hunks: tuple[Replacement, ...]) -> str | None:
    """A hunk with no old lines goes at the end. If its lines stand nowhere, spacing may differ."""
    lines = _split(text)
    exact, loose = _Searched(lines, ""), _Searched(lines, " \t")
    kept: list[str] = []
    place = 0
    for hunk in (it for it in hunks if it.old):
        old = _split(hunk.old)
        starts = [exact.holding(hunk.after or "", place), place]
        if hunk.is_at_end:
            starts.insert(0, max(len(lines) - len(old), place))
        found = (it.find(old, start) for it in (exact, loose) for start in starts)
        if (at := next((it for it in found if it >= 0), None)) is None:
            return None
        kept += [*lines[place:at], *_split(hunk.new)]
        place = at + len(old)
    kept += lines[place:]
    return "\n".join([*kept, "".join(it.new for it in hunks if not it.old)])


class _Searched:
    """Lines to search, without the `spacing` around each. Places are lines' numbers, from 0."""

    def __init__(self, lines: list[str], spacing: str) -> None:
        self._lines, self._spacing = lines, spacing

    def find(self, wanted: list[str], start: int) -> int:
        """Where these whole lines stand, from `start` on, or else -1."""
        text, ends, known = self._indexed
        if not known.issuperset(bare := self._bare(wanted)):  # spares a search to the end
            return -1
        at = text.find("\n".join(["", *bare, ""]), ends[start])
        return bisect.bisect_left(ends, at) if at >= 0 else -1

    def holding(self, part: str, start: int) -> int:
        """The first line from `start` on that holds `part`, or else `start`."""
        text, ends, _ = self._indexed
        return max(bisect.bisect_left(ends, text.find(part, ends[start] + 1)) - 1, start)

    @functools.cached_property
    def _indexed(self) -> tuple[str, list[int], set[str]]:
        """The text with a line end in front, the offset of the end before each line, the lines."""
        bare = self._bare(self._lines)
        ends = [0, *itertools.accumulate(len(it) + 1 for it in bare)]
        return "\n".join(["", *bare, ""]), ends, set(bare)

    def _bare(self, lines: list[str]) -> list[str]:
        return [line.strip(self._spacing) for line in lines]


def _split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
