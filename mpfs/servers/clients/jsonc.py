"""Change one value in a JSON file with comments, and leave every other character as it is."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mpfs.errors import FileError

Keys = Sequence[str | int]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*[^\n]*?\*/)*+")
_MAX_DEPTH = 100


@dataclass
class _Node:
    """A value and its place. As a member of an object it begins at its name, at `lead`."""

    start: int
    end: int = 0
    value: Any = None
    lead: int = 0
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


class JsonText:
    """The text of a file whose top is an object. Each edit parses again: these files are small."""

    def __init__(self, text: str, path: str) -> None:
        self._path = path
        self._load(text if _skip(text, 0) < len(text) else _ending_in_newline(text) + "{}\n")
        if not isinstance(self._root.value, dict):
            raise self._error("expected an object in braces", self._root.start)
        self._original = self.text

    @property
    def edited(self) -> bool:
        return self.text != self._original

    def get(self, keys: Keys, kind: type) -> Any:
        """The value there, or an empty `kind`. Any other kind of value is not ours to replace."""
        node = self._root
        for depth, key in enumerate(keys, 1):
            if key not in node.children:
                return kind()
            node = node.children[key]
            wanted = kind if depth == len(keys) else dict if isinstance(keys[depth], str) else list
            if not isinstance(node.value, wanted):
                shape = "an object, in braces" if wanted is dict else "a list, in brackets"
                raise self._error(f'"{key}" should be {shape}', node.start)
        return node.value

    def set(self, keys: Keys, value: Any) -> None:
        """Make `keys` lead to `value`. A list's length, as an index, appends."""
        node = self._root
        for depth, key in enumerate(keys):
            if key not in node.children:
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value} if isinstance(inner, str) else [value]
                self._insert(node, key, value)
                return
            node = node.children[key]
        if node.value != value:
            self._replace(node.start, node.end, self._render(value, self._indent_at(node.lead)))

    def remove(self, keys: Keys) -> None:
        """Take a value out, and with it each parent that held nothing else."""
        parent = self._find(keys[:-1])
        node = parent.children[keys[-1]]
        if len(parent.children) == 1 and self._holds_only(parent, node):
            if parent is self._root:
                self._replace(parent.start, parent.end, "{}")
            else:
                self.remove(keys[:-1])
            return
        text, (start, end) = self.text, self._extent(node)
        text = text[:start] + text[end:]
        earlier = [other.comma for other in parent.children.values() if other.end < node.lead]
        if node.comma is None and earlier and (comma := earlier[-1]) is not None:
            text = text[:comma] + text[comma + 1 :]
        self._load(text)

    def _extent(self, node: _Node) -> tuple[int, int]:
        """A member with its comma, and with the line break before it if it has its lines alone."""
        end = node.end if node.comma is None else node.comma + 1
        before = self.text[: node.lead].rstrip(" \t")
        if before.endswith("\n") and self.text[end:].lstrip(" \t").startswith(("\n", "\r")):
            return len(before.removesuffix("\n").removesuffix("\r")), end
        return (node.lead if before.endswith("\n") else len(before)), end

    def _holds_only(self, parent: _Node, node: _Node) -> bool:
        around = self.text[parent.start + 1 : node.lead] + self.text[node.end : parent.end - 1]
        return not around.strip(" \t\r\n,")

    def _insert(self, parent: _Node, key: str | int, value: Any) -> None:
        name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        text, outer = self.text, self._indent_at(parent.start)
        if not parent.children:
            indent = outer + self._step()
            kept = text[parent.start + 1 : parent.end - 1].rstrip()
            member = f"{kept}\n{indent}{name}{self._render(value, indent)}\n{outer}"
            self._replace(parent.start + 1, parent.end - 1, member)
            return
        last = max(parent.children.values(), key=lambda child: child.end)
        after = last.end if last.comma is None else last.comma + 1
        comma, trailing = (",", "") if last.comma is None else ("", ",")
        if "\n" not in text[parent.start : last.lead]:
            member = f"{comma} {name}{json.dumps(value, ensure_ascii=False)}{trailing}"
        else:
            indent = self._indent_at(last.lead)
            remark = text[after : _skip(text, after, _REST_OF_LINE)]
            member = f"{comma}{remark}\n{indent}{name}{self._render(value, indent)}{trailing}"
            text = text[:after] + text[after + len(remark) :]
        self._load(text[:after] + member + text[after:])

    def _render(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self._step(), ensure_ascii=False)
        return text.replace("\n", "\n" + indent)

    def _step(self) -> str:
        """One level of the file's own indentation."""
        indents = (self._indent_at(child.lead) for child in self._root.children.values())
        return next(filter(None, indents), "  ")

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, keys: Keys) -> _Node:
        node = self._root
        for key in keys:
            node = node.children[key]
        return node

    def _replace(self, start: int, end: int, new: str) -> None:
        self._load(self.text[:start] + new + self.text[end:])

    def _load(self, text: str) -> None:
        self.text = text
        self._root = self._parse(_skip(text, 0), 0)
        if (rest := _skip(text, self._root.end)) < len(text):
            raise self._error("there is more text after the closing brace", rest)

    def _parse(self, start: int, depth: int) -> _Node:
        closer = {"{": "}", "[": "]"}.get(self.text[start : start + 1])
        if closer is None:
            return self._scalar(start)
        if depth > _MAX_DEPTH:
            raise self._error(f"nested more than {_MAX_DEPTH} deep", start)
        node = _Node(start)
        position = _skip(self.text, start + 1)
        while not self.text.startswith(closer, position):
            key, at = self._name(position) if closer == "}" else (len(node.children), position)
            if key in node.children:
                raise self._error(f'"{key}" is there twice', position)
            child = node.children[key] = self._parse(at, depth + 1)
            child.lead, position = position, _skip(self.text, child.end)
            if self.text.startswith(",", position):
                child.comma, position = position, _skip(self.text, position + 1)
            elif not self.text.startswith(closer, position):
                raise self._error(f"expected a comma or {closer}", position)
        values = {key: child.value for key, child in node.children.items()}
        node.end, node.value = position + 1, values if closer == "}" else list(values.values())
        return node

    def _name(self, start: int) -> tuple[str | int, int]:
        """A member's name, and where its value begins."""
        if not self.text.startswith('"', start):
            raise self._error("expected a name in double quotes", start)
        name = self._scalar(start)
        colon = _skip(self.text, name.end)
        if not self.text.startswith(":", colon):
            raise self._error("expected a colon", colon)
        return name.value, _skip(self.text, colon + 1)

    def _scalar(self, start: int) -> _Node:
        try:
            value, end = json.JSONDecoder().raw_decode(self.text, start)
        except ValueError:
            raise self._error("expected a JSON value", start) from None
        return _Node(start, end, value)

    def _error(self, reason: str, position: int) -> FileError:
        line = self.text.count("\n", 0, position) + 1
        return FileError(f"{reason}. Fix that and run setup again", self._path, line)


def _skip(text: str, position: int, pattern: re.Pattern[str] = _GAP) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _ending_in_newline(text: str) -> str:
    return text.rstrip() + "\n" if text.strip() else ""
