"""Stored text is untrusted. These functions make sure that it stays text wherever it is shown."""

import json
import re
import unicodedata
from typing import Any

# Control characters, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def printable(text: str) -> str:
    """The text with control characters spelled as escapes. Line ends and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, _escaped, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def clip(text: str, width: int) -> str:
    """At most `width` characters, cut between words where there are any."""
    if len(text) <= width:
        return text
    head = text[: max(width - 1, 0)]
    cut = head.rfind(" ")
    return (head[:cut] if cut > width // 2 else head).rstrip(" ,;:") + "…"


def columns(text: str) -> int:
    """How wide a terminal draws `text`: two for Chinese or an emoji, none for an accent."""
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(character: str) -> int:
    if character == "\ufe0f":
        return 1  # it turns the narrow sign before it into an emoji
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def fitting(text: str, width: int) -> int:
    """How many of the first characters of `text` fit in `width` columns."""
    used = 0
    for number, character in enumerate(text):
        used += _columns(character)
        if used > width:
            return number
    return len(text)


def fit(text: str, width: int) -> str:
    """As `clip`, by a terminal's columns."""
    if fitting(text, width) == len(text):
        return text
    return clip(text + " ", fitting(text, width - 1) + 1) if width > 0 else ""


def xml_text(text: str) -> str:
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def xml_attribute(text: str) -> str:
    return '"' + xml_text(" ".join(text.split())).replace('"', "&quot;") + '"'


def untagged(text: str) -> str:
    """The text so that it can neither close nor open one of our own tags. It is not XML."""
    return re.sub(r"(?i)<(?=\s*+/?\s*+memor(?:y|ies))", "&lt;", printable(text))


def plain(value: Any) -> Any:
    """Results of the API as JSON data."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    return printable(json.dumps(plain(value), ensure_ascii=False, indent=indent))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
