"""Merging how a fact is written: its comments, the order of its fields, and their quoting."""

import contextlib
import re
from typing import NamedTuple

import yaml

from mpfs.errors import MpfsError
from mpfs.merge import lines
from mpfs.merge.fieldwise import differing
from mpfs.merge.lines import OURS, SIDES, pick
from mpfs.model.fields import Fields
from mpfs.store import factfile
from mpfs.store.factfile import FactFile
from mpfs.store.yaml import writer


class _Field(NamedTuple):
    """`above` holds the comments and blank lines between the field and the one before it."""

    above: str = ""
    text: str = ""


class _Page(NamedTuple):
    head: str
    fields: dict[str, _Field]
    tail: str


def written(base: FactFile | None, sides: tuple[FactFile, FactFile], values: Fields) -> str | None:
    """The text of a file that holds `values`, or None if the sides' layout does not allow one."""
    for draft in (_assembled(base, sides, values), sides[0].text, sides[1].text):
        with contextlib.suppress(MpfsError):
            file = factfile.parse(draft.encode(), "")
            changes = {name: values.get(name) for name in differing((file.fields, values))}
            if changes:
                file = factfile.parse(writer.edit(file, changes, ""), "")
            if not differing((file.fields, values)):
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
    """Lines that hold no value. Where they clash both are kept, as no fact depends on them."""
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
