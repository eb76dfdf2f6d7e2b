"""The three-way merge of one fact's file: its values, and then its comments, order and quoting."""

import contextlib
import re
from typing import NamedTuple

import yaml

from mpfs.errors import FileError, MpfsError
from mpfs.merge import fieldwise, lines
from mpfs.merge.lines import OURS, SIDES, pick
from mpfs.model.fields import Fields, is_active
from mpfs.store import factfile, textfile
from mpfs.store.factfile import FactFile
from mpfs.store.textfile import Style
from mpfs.store.yaml import writer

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


class _Field(NamedTuple):
    """A field's lines, and `above` them the comments and blank lines since the last field."""

    above: str = ""
    text: str = ""


class _Page(NamedTuple):
    head: str
    fields: dict[str, _Field]
    tail: str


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
    """Merge by fields, or by lines if one of the three is no fact. `base` is empty for add/add."""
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
    ours = _written(base, sides, values[0])
    theirs = _written(base, sides, values[1]) if fieldwise.differing(values) else ours
    if ours is None or theirs is None:
        return None
    is_renewed = any(
        side.fields["content"] != old.get("content") and is_active(side.fields) for side in sides
    )
    is_deleted = "status" in values[0] and "status" in values[1]
    return Merged((ours, theirs), is_renewed and is_deleted)


def _written(base: FactFile | None, sides: tuple[FactFile, FactFile], values: Fields) -> str | None:
    """The text of a file that holds `values`, or None if the sides' layout does not allow one."""
    for draft in (_assembled(base, sides, values), sides[0].text, sides[1].text):
        with contextlib.suppress(MpfsError):
            file = factfile.parse(draft.encode(), "")
            changes = {
                name: values.get(name) for name in fieldwise.differing((file.fields, values))
            }
            if changes:
                file = factfile.parse(writer.edit(file, changes, ""), "")
            if not fieldwise.differing((file.fields, values)):
                lost = _lost(base.text if base else "", [side.text for side in sides], file.text)
                return file.text + lost
    return None


def _assembled(base: FactFile | None, sides: tuple[FactFile, FactFile], values: Fields) -> str:
    """Each field as the side that changed it wrote it. Values that merged are not yet filled in."""
    old = _page(base) if base else _Page("", {}, "")
    ours, theirs = (_page(side) for side in sides)
    text = _remarks(old.head, ours.head, theirs.head)
    for name in _order(list(old.fields), list(ours.fields), list(theirs.fields)):
        was, left, right = (page.fields.get(name, _Field()) for page in (old, ours, theirs))
        fitting = [
            field.text
            for field, side in zip((left, right), sides, strict=True)
            if (name in side.fields, side.fields.get(name)) == (name in values, values.get(name))
        ]
        chosen = _wording(was.text, left.text, right.text, fitting)
        text += _remarks(was.above, left.above, right.above)
        text += _lost(was.text, [left.text, right.text], chosen) + chosen
    return text + _remarks(old.tail, ours.tail, theirs.tail)


def _wording(old: str, ours: str, theirs: str, fitting: list[str]) -> str:
    """Which side's lines to start from. Those that are `fitting` have the merged value already."""
    changed = [text for text in (ours, theirs) if text != old] or [old]
    if "" in changed and "" in fitting:
        return ""
    present = [text for text in changed if text] or [ours or theirs]
    return max(present, key=lambda text: (_comments(text) != _comments(old), text in fitting))


def _page(file: FactFile) -> _Page:
    text, fields, position = file.text, {}, 0
    head = None
    for name, entry in file.entries.items():
        start = text.rfind("\n", 0, entry.start) + 1
        end = text.find("\n", len(text[: entry.end].rstrip())) + 1
        if head is None:
            head, position = text[:start], start
        fields[name] = _Field(text[position:start], text[max(start, position) : end])
        position = end
    return _Page(head or "", fields, text[position:])


def _order(old: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """The order of the side that moved a field, with the other's new ones where it put them."""
    has_moved = [name for name in theirs if name in old] != [name for name in old if name in theirs]
    order, other = (list(theirs), ours) if has_moved else (list(ours), theirs)
    for index, name in enumerate(other):
        if name not in order:
            order.insert(order.index(other[index - 1]) + 1 if index else 0, name)
    return order


def _remarks(old: str, ours: str, theirs: str) -> str:
    """Merge lines that hold no value. Where they clash both stay, as no fact depends on them."""
    if old in (ours, theirs) or ours == theirs:
        return pick(old, (ours, theirs), OURS)
    left, right = (lines.merge(old, (ours, theirs), lean) for lean in SIDES)
    known = {*left.split("\n"), *old.split("\n")}
    return left + "".join(f"{line}\n" for line in right.split("\n") if line not in known)


def _lost(old: str, sides: list[str], merged: str) -> str:
    """The comments that a side added and `merged` lacks, each on a line of its own."""
    known = {*_comments(old), *_comments(merged)}
    added = dict.fromkeys(comment for side in sides for comment in _comments(side))
    return "".join(f"{comment}\n" for comment in added if comment not in known)


def _comments(text: str) -> list[str]:
    """Whatever starts with # outside the values."""
    if "#" not in text:
        return []
    between, position = [], 0
    with contextlib.suppress(yaml.YAMLError):
        for token in yaml.scan(text.replace("\t", " "), yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken):
                start = token.start_mark.index
                is_block = token.style in ("|", ">")
                between.append(text[position : text.find("\n", start) if is_block else start])
                position = token.end_mark.index
        between.append(text[position:])
    return [found.rstrip() for found in re.findall(r"#.*", "\n".join(between))]
