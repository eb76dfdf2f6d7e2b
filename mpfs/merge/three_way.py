"""The three-way merge of one fact's file."""

import contextlib
from typing import NamedTuple

from mpfs.errors import FileError
from mpfs.merge import arrangement, fieldwise, lines
from mpfs.merge.lines import OURS, SIDES, pick
from mpfs.model.fields import is_active
from mpfs.store import factfile, textfile
from mpfs.store.factfile import FactFile
from mpfs.store.textfile import Style

_BYTES = Style(encoding="latin-1")


class Merged(NamedTuple):
    """The file as it is if ours wins every clash, and as it is if theirs does."""

    sides: tuple[str, str]
    is_buried: bool = False  # one side deleted the fact while the other gave it new text

    @property
    def is_clean(self) -> bool:
        return self.sides[0] == self.sides[1]

    @property
    def text(self) -> str:
        return self.sides[0] if self.is_clean else lines.marked(*self.sides)


def files(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, Merged]:
    """The merged bytes, in the encoding and line ends of the side that changed them."""
    try:
        decoded = [textfile.decode(data, "") for data in (base, ours, theirs)]
    except FileError:
        old, left, right = (data.decode(_BYTES.encoding) for data in (base, ours, theirs))
        merged = _as_lines(old, (left, right))
        return _BYTES.encode(merged.text), merged
    (old, was), (left, our_style), (right, their_style) = decoded
    merged = texts(old, (left, right))
    was = was if base else our_style
    mark, encoding = pick(was[:2], (our_style[:2], their_style[:2]), OURS)
    newline = pick(was.newline, (our_style.newline, their_style.newline), OURS)
    return Style(mark, encoding, newline).encode(merged.text), merged


def texts(base: str, sides: tuple[str, str]) -> Merged:
    """Field by field; line by line if one of the three is no fact. `base` is empty for add/add."""
    if base in sides or sides[0] == sides[1]:
        text = pick(base, sides, OURS)
        return Merged((text, text))
    old, ours, theirs = (parsed(text) for text in (base, *sides))
    if not (ours and theirs):
        return _as_lines(base, sides)
    if old or not base.strip():
        return _as_facts(old, (ours, theirs)) or Merged(sides)
    # After criss-cross merges git makes up a base, which may hold a conflict of its own.
    if inner := lines.unmarked(base):
        first, second = (texts(each, sides) for each in inner.sides)
        return first if first == second else Merged(sides)
    merged = _as_lines(base, sides)
    return merged if all(map(parsed, merged.sides)) else Merged(sides)


def parsed(text: str | None) -> FactFile | None:
    with contextlib.suppress(FileError):
        return factfile.parse((text.removesuffix("\n") + "\n").encode(), "") if text else None
    return None


def _as_lines(base: str, sides: tuple[str, str]) -> Merged:
    ours, theirs = (lines.merge(base, sides, lean) for lean in SIDES)
    return Merged((ours, ours if ours.rstrip("\n") == theirs.rstrip("\n") else theirs))


def _as_facts(base: FactFile | None, sides: tuple[FactFile, FactFile]) -> Merged | None:
    old = base.fields if base else {}
    values = fieldwise.merge(old, (sides[0].fields, sides[1].fields))
    ours = arrangement.written(base, sides, values[0])
    theirs = arrangement.written(base, sides, values[1]) if fieldwise.differing(values) else ours
    if ours is None or theirs is None:
        return None
    is_renewed = any(
        side.fields["content"] != old.get("content") and is_active(side.fields) for side in sides
    )
    is_deleted = "status" in values[0] and "status" in values[1]
    return Merged((ours, theirs), is_renewed and is_deleted)
