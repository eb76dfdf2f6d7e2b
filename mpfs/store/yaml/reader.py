"""Reading YAML with every scalar as typed, its place in the text, and bounded cost.

This works on libyaml's events. It is twenty times faster than a round-trip parser, and depth
and alias expansion are checked as they grow, before they can use up the stack or the memory.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from mpfs import limits
from mpfs.errors import FileError
from mpfs.store.textfile import line_at

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MARKER = r"(?<![^\r\n])(?:<{7,}+|>{7,}+)[ \r\n]"
_TAGS = frozenset(
    f"tag:yaml.org,2002:{name}"
    for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
)
# libyaml ends a line at these, and no editor does. Noncharacters stand in for them meanwhile.
_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"
_TOO_DEEP = f"is nested more than {limits.YAML_DEPTH} deep; flatten it"
_REMEDIES = {
    "mapping values": "a value that holds `: ` needs quotes, so quote it",
    "escape": "a backslash in double quotes starts an escape, so use single quotes",
    "hexdecimal": "a backslash in double quotes starts an escape, so use single quotes",
    "quoted scalar": "close the quote, or put the whole value in the other kind of quotes",
    "simple key": "put a space after the field's colon, and indent the further lines of a value",
    "scanning an alias": "a value that starts with *, as a glob may, needs quotes",
    "tab character": "indent the lines of a value alike, with spaces",
}
_BLANKS = " \t\xa0"
_LAYOUT = r"[ \t\xa0]*+(?:-[ \t\xa0]++)*+(?:[\w./-]++[ \xa0]*+:[ \t\xa0]++)?"
_OPENS_A_BLOCK = r"\s[|>][-+\d]{0,2}(?:\s++#|\s*+$)"


class Plain(str):
    """A scalar with no quotes: it may mean a number or nothing, where the field is not text."""

    __slots__ = ()


class Element(NamedTuple):
    """One `name: value`, or an item of a top-level list. Offsets count characters."""

    name: str
    value: Any
    line: int
    start: int
    value_start: int
    end: int
    name_end: int
    items: Sequence["Element"] = ()
    refers_to: Sequence[int] = ()  # the top-level entries, by number, that its aliases repeat


def entries(text: str, path: str) -> list[Element]:
    """The entries of a document that is one mapping."""
    if not text.endswith(("\n", "\r")):
        text += "\n"
    marker = re.search(_MARKER, text) if "<<<<<<<" in text or ">>>>>>>" in text else None
    if marker:
        reason = "has merge conflict markers; run `mpfs resolve`"
        raise FileError(reason, path, line_at(text, marker.start()), "conflict")
    # libyaml compares each of these with every other one.
    if "%TAG" in text and (directive := re.search(r"(?<![^\r\n])%TAG", text)):
        reason = "has a %TAG directive; remove it"
        raise FileError(reason, path, line_at(text, directive.start()), "yaml")
    if "\t" in text or "\xa0" in text:
        text = _plain_spaces(text)
    is_masked = not text.isascii() and any(char in text for char in _BREAKS)
    if is_masked:
        text = text.translate(str.maketrans(_BREAKS, _STAND_INS))
    try:
        return _Reader(text, path, is_masked).document()
    except yaml.YAMLError as error:
        raise _explained(error, text, path) from None


def typed(value: Any) -> Any:
    """JSON data from a value that is not one of our fields. `1.10` and `010` stay text."""
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, dict):
        return {name: typed(item) for name, item in value.items()}
    if not isinstance(value, Plain):
        return value
    if value in ("", "~"):
        return None
    if re.fullmatch(r"null|true|false|-?\d{1,40}(\.\d+)?(e[-+]\d+)?", value):
        try:
            parsed = json.loads(value)
        except ValueError:
            return str(value)
        if json.dumps(parsed) == value:
            return parsed
    return str(value)


class _Reader:
    def __init__(self, text: str, path: str, is_masked: bool) -> None:
        self._next = _Loader(text).get_event
        self._path = path
        self._unmask = str.maketrans(_STAND_INS, _BREAKS) if is_masked else None
        self._found: list[Element] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, number of its entry
        self._items: list[Element] = []
        self._refers_to: list[int] = []
        self._size = 0
        self._end = 0

    def document(self) -> list[Element]:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            raise FileError("is empty; a fact needs a `content:` line", self._path, 1)
        event = self._next()
        if not isinstance(event, yaml.MappingStartEvent):
            reason = (
                "is not a set of fields; write `content: the text`, with a space after the colon"
            )
            raise self._fault(reason, event)
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            entry = self._entry(event, 1, is_named=True)
            if self._items or self._refers_to:
                entry = entry._replace(items=self._items, refers_to=self._refers_to)
                self._items, self._refers_to = [], []
            self._found.append(entry)
        self._next()
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            self._grow(1, event)
            if isinstance(event, yaml.CollectionStartEvent) or getattr(event, "value", None):
                raise self._fault("holds a second document; give each fact a file", event)
        return self._found

    def _entry(self, event: Any, depth: int, *, is_named: bool) -> Element:
        start, name = event.start_mark, ""
        name_end = start.index
        if is_named:
            name = self._value(event, depth)
            if not isinstance(name, str):
                reason = "has braces or brackets where text belongs; put it in quotes"
                raise self._fault(reason, event)
            name_end, event = self._end, self._next()
        value = self._value(event, depth)
        line, value_start = start.line + 1, event.start_mark.index
        return Element(str(name), value, line, start.index, value_start, self._end, name_end)

    def _value(self, event: Any, depth: int) -> Any:
        before = self._size
        value: Any
        if isinstance(event, yaml.AliasEvent):
            return self._repeated(event)
        if event.tag and event.tag not in _TAGS:
            raise self._fault("a value that starts with ! needs quotes", event)
        if isinstance(event, yaml.ScalarEvent):
            self._grow(1 + len(event.value) // 100, event)
            value = event.value.translate(self._unmask) if self._unmask else event.value
            if not event.style and not (event.tag and event.tag.endswith(":str")):
                value = Plain(value)
            self._end = event.end_mark.index if event.end_mark else self._end
        else:
            self._grow(1, event)
            value = self._collection(event, depth)
        if event.anchor:
            # A chain of aliases nests without ever being deep in the text.
            if _depth(value) > limits.YAML_DEPTH:
                raise self._fault(_TOO_DEEP, event, "limit")
            self._anchors[event.anchor] = (value, self._size - before, len(self._found))
        return value

    def _repeated(self, alias: Any) -> Any:
        if alias.anchor not in self._anchors:
            raise self._fault("a value that starts with * needs quotes", alias)
        value, size, owner = self._anchors[alias.anchor]
        self._grow(size, alias)
        self._refers_to.append(owner)
        self._end = alias.end_mark.index
        return value

    def _collection(self, start: Any, depth: int) -> Any:
        if depth > limits.YAML_DEPTH:
            raise self._fault(_TOO_DEEP, start, "limit")
        is_mapping = isinstance(start, yaml.MappingStartEvent)
        items, named = [], {}
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            item = self._entry(event, depth + 1, is_named=is_mapping)
            if is_mapping and item.name in named:
                raise self._fault("sets one name twice; keep one of them", event)
            items.append(item)
            named[item.name] = item.value
        if start.flow_style and event.end_mark:
            self._end = event.end_mark.index
        if depth == 1:
            self._items = items
        return named if is_mapping else [item.value for item in items]

    def _grow(self, size: int, event: Any) -> None:
        self._size += size
        if self._size > limits.YAML_NODES:
            message = (
                f"holds over {limits.YAML_NODES:,} values, aliases included; shorten its lists"
            )
            raise self._fault(message, event, "limit")

    def _fault(self, reason: str, event: Any, kind: str = "invalid") -> FileError:
        return FileError(reason, self._path, event.start_mark.line + 1, kind)


def _depth(value: Any) -> int:
    if isinstance(value, str):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _explained(error: yaml.YAMLError, text: str, path: str) -> FileError:
    """The parser's complaint with a remedy. It never quotes the file, which may be hidden."""
    if isinstance(error, yaml.reader.ReaderError):
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text)
        named = f" (U+{ord(found[0]):04X})" if found else ""
        line = line_at(text, found.start() if found else 0)
        return FileError(f"holds a control character{named}; remove it", path, line, "yaml")
    problem = getattr(error, "problem", "") or "cannot be read"
    context = getattr(error, "context", "") or ""
    opened = "quoted" in context or "flow" in context or "simple key" in context
    mark = getattr(error, "context_mark" if opened else "problem_mark", None)
    remedy = next(
        (remedy for sign, remedy in _REMEDIES.items() if sign in f"{problem} {context}"),
        "quote the value, or write it on indented lines below `|`",
    )
    if mark and mark.column == 0 and text.startswith("```", mark.index):
        remedy = "remove the ``` lines around it"
    line = min(mark.line + 1, line_at(text, len(text)) - 1) if mark else 1
    if "nesting depth" in problem:  # newer versions of libyaml stop before we do
        return FileError(_TOO_DEEP, path, line, "limit")
    return FileError(f"is not valid YAML ({problem}); {remedy}", path, line, "yaml")


def _plain_spaces(text: str) -> str:
    """The text with spaces for the tabs and no-break spaces that stand where YAML wants spaces.

    One space stands for each, so every offset stays true. Inside a value they are left as typed.
    """
    lines = []
    parent: int | None = None  # inside a block, the depth of the line that opened it
    margin = 0
    for line in re.findall(r"[^\r\n]*+(?:\r\n?|\n)", text):
        depth = len(line) - len(line.lstrip(_BLANKS))
        is_blank = line[depth] in "\r\n"
        if parent is not None and (is_blank or depth > parent):
            if not margin and not is_blank:
                spaces = len(line) - len(line.lstrip(" "))
                margin = spaces if spaces > parent else depth
            width = min(depth, margin) if margin else depth
        else:
            width = next(re.finditer(_LAYOUT, line)).end()
            opens = ("|" in line or ">" in line) and re.search(_OPENS_A_BLOCK, line)
            parent, margin = (depth if opens else None), 0
        lines.append(line[:width].replace("\t", " ").replace("\xa0", " ") + line[width:])
    return "".join(lines)
