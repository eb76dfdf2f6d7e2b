"""An agent's edit of one file, before it is made: the whole text, replacements, or a patch."""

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
        text, place = before or "", 0
        if text and not text.endswith("\n") and self.is_patch:
            text += "\n"
        for each in self.replacements:
            old, new = _with_lf(each.old), _with_lf(each.new)
            if each.after is not None:
                if (span := _hunk(text, old, each.after, place)) is None:
                    return None
                text = text[: span[0]] + new + text[span[1] :]
                place = span[0] + len(new) if old else place
            elif old in text and (old or not text):
                text = text.replace(old, new, -1 if each.is_everywhere else 1)
            else:
                return None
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
    after = ""
    for line in [*"\n".join(lines).rstrip("\n").split("\n"), "@@"]:
        if line.startswith("@@"):
            if old != new:
                yield Replacement("".join(old), "".join(new), after=after)
            old, new, after = [], [], line[2:].strip()
        elif not line.startswith("*** "):
            text = f"{line[1:] if line[:1] in '+- ' else line}\n"
            old += [] if line.startswith("+") else [text]
            new += [] if line.startswith("-") else [text]


def _hunk(text: str, old: str, after: str, place: int) -> tuple[int, int] | None:
    """Where a hunk's old lines stand, from `place` on. One that has none goes at the end.

    If they stand nowhere exactly, the spaces around each line may differ.
    """
    if not old:
        return len(text), len(text)
    starts = (max(text.find(after, place), place), place)
    for start in starts:
        if start == place and text.startswith(old, place):
            return place, place + len(old)
        if at := text.find(f"\n{old}", max(start - 1, 0)) + 1:
            return at, at + len(old)
    lines = (re.escape(line.strip()) for line in old.split("\n")[:-1])
    loose = re.compile("^" + "".join(rf"[ \t]*+{line}[ \t]*+\n" for line in lines), re.MULTILINE)
    return next((found.span() for at in starts if (found := loose.search(text, at))), None)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
