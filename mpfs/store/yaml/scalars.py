"""Values as YAML text that every reader, of YAML 1.1 or 1.2, takes for the same values."""

import json
import re
from collections.abc import Mapping
from typing import Any

from mpfs.text import hidden

# What some YAML reader would take for a boolean, a null, a number or a date.
_NOT_TEXT = r"(?i)y|n|yes|no|on|off|true|false|null|[-+.\d][\w.:+-]*|\d+-\d+-\d+[ t].*"
# Python calls these unprintable, but ordinary French, Japanese, Persian and emoji need them.
_SPACES_AND_JOINERS = dict.fromkeys((0xA0, 0x2009, 0x200C, 0x200D, 0x202F, 0x3000))
_DATES = ("created", "expires", "at")
_LONGEST_NAME = 1000  # in bytes; YAML wants a `?` before a longer one


def mapping(values: Mapping[str, Any]) -> str:
    return "".join(f"{label(name)}{field(name, value)}\n" for name, value in values.items())


def label(name: str) -> str:
    spelled = scalar(name)
    return f"{spelled}:" if len(spelled.encode()) <= _LONGEST_NAME else f"? {spelled}\n:"


def field(name: str, value: Any, old: str = "", *, blocks: bool = True) -> str:
    """What follows the colon, in the style of `old`, the text that it replaces."""
    if name == "keywords":
        value = joined(value, old)
    if isinstance(value, list | dict):
        return _collection(value)
    if not isinstance(value, str):
        return " " + json.dumps(value)
    if name in _DATES and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.]+Z)?", value):
        return " " + (scalar(value, old[0]) if old.startswith(("'", '"')) else value)
    if blocks and ("\n" in value or old.startswith(("|", ">"))) and _fits_a_block(value):
        return " " + _block(value, old)
    return " " + scalar(value, old[:1])


def joined(words: list[str], old: str) -> str | list[str]:
    """Keywords on one line, unless that line would read as a list in a string."""
    return words if not words or words[0][0] == "[" else (", " if ", " in old else " ").join(words)


def scalar(text: str, quote: str = "") -> str:
    """Text on one line, in the quotes that it had if it can be."""
    if _is_visible(text) and quote != '"':
        starts_well = text[:1].isalnum() and not re.fullmatch(_NOT_TEXT, text)
        if quote != "'" and starts_well and not re.search(r":\s|\s#|[:\s]$", text):
            return text
        if quote == "'" or "\\" in text:  # double quotes would double a pattern's backslashes
            return "'" + text.replace("'", "''") + "'"
    quoted = json.dumps(text, ensure_ascii=False)
    if _is_visible(quoted):
        return quoted
    return "".join(char if _is_visible(char) else _escape(char) for char in quoted)


def inline(value: Any, quote: str = "") -> str:
    """Any value on one line, fit to stand between brackets or braces."""
    if isinstance(value, list):
        return f"[{', '.join(inline(item, quote) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{inline(name, quote)}: {inline(item, quote)}" for name, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str):
        return json.dumps(value)
    return scalar(value, '"' if quote != "'" and re.search(r"[][{},:?]", value) else quote)


def item(value: Any, quote: str = "") -> str:
    """Any value on one line, fit to follow a list's dash or a name's colon."""
    return scalar(value, quote) if isinstance(value, str) else inline(value)


def element(value: Any, quote: str = "") -> str:
    """What follows a list's dash: as `item`, but a collection takes a line for each of its own."""
    if value and isinstance(value, list | dict):
        return _collection(value).removeprefix("\n  ")
    return item(value, quote)


def _is_visible(text: str) -> bool:
    is_printable = text.isprintable() or text.translate(_SPACES_AND_JOINERS).isprintable()
    return is_printable and not hidden.first(text)


def _escape(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def _fits_a_block(text: str) -> bool:
    body = text.removesuffix("\n")
    is_trim = not body[:1].isspace() and bool(body.rpartition("\n")[2].strip())
    return is_trim and _is_visible(body.replace("\n", "").replace("\t", ""))


def _block(text: str, old: str) -> str:
    """Lines below `|`, so that a diff shows those that changed; below `>` where that was used."""
    lines = text.removesuffix("\n").split("\n")
    old_lines = [line for line in old.split("\n")[1:] if line.strip()] or ["  _"]
    indent = old_lines[0].removesuffix(old_lines[0].lstrip()) or "  "
    is_folded = old.startswith(">") and not any(line[:1].isspace() for line in lines)
    if is_folded:
        width = max(map(len, old_lines)) - len(indent) if len(old_lines) > 1 else 100
        lines = [
            part for line in lines for part in ([*_wrapped(line, width), ""] if line else [""])
        ]
        lines.pop()
    header = (">" if is_folded else "|") + ("" if text.endswith("\n") else "-")
    return "\n".join([header, *(indent + line if line else "" for line in lines)])


def _wrapped(line: str, width: int) -> list[str]:
    """Break a line at single spaces between words, as only those read the same as a break."""
    first, *words = re.split(r"(?<=\S) (?=\S)", line)
    lines = [first]
    for word in words:
        if len(lines[-1]) + 1 + len(word) > width:
            lines.append(word)
        else:
            lines[-1] += " " + word
    return lines


def _collection(value: list[Any] | dict[str, Any]) -> str:
    """What follows a name's colon: a line for each item, indented."""
    if isinstance(value, list):
        lines = [f"\n- {element(each)}" for each in value]
    else:
        lines = [f"\n{_pair(name, each)}" for name, each in value.items()]
    return "".join(lines).replace("\n", "\n  ") or " " + inline(value)


def _pair(name: str, value: Any) -> str:
    is_collection = isinstance(value, list | dict)
    return label(name) + (_collection(value) if is_collection else f" {item(value)}")
