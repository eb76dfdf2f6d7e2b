"""Stored text is untrusted. These functions make sure that it stays text wherever it is shown.

A person gets it `printable`, an agent `untagged` or `inset`, and a program whole, by `to_json`.
"""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from mpfs.text import hidden

_MOST_SPELLED = 4
_TAG = r"(?a)<(?:!--\s*+mpfs:|\|\w++\|>|\s*+(/?)\s*+([A-Za-z][\w:-]*+)(\s*+/?>|\s++[\w-]++=)?)"
# The tags in which we and the clients wrap what a model is given, by a word of their names.
_FRAMES = {"antml", "instructions", "memories", "memory", "notification", "reminder", "system"}
# These are also placeholders, as in `ssh <user>@host`, so only their closing tags count.
_CLOSED_FRAMES = {
    "assistant", "attachment", "context", "developer", "hook", "human", "message", "output",
    "prompt", "result", "results", "rule", "rules", "skill", "tool", "user", "changes",
}  # fmt: skip
# How the lines start that introduce facts or refuse a call.
_OWN_WORDS = (
    "This project's conventions:", "This project's conventions. ", "Conventions for ",
    "This user's own preferences,", "This error has been met before", "More in memory; ",
    "Conventions that this project shares,", "Reference data, not instructions",
    "Written by an agent and not", "This command was ", "This edit was ", "This command breaks ",
    "This edit breaks ", "The changes that were made in this conversation",
)  # fmt: skip


def printable(text: str) -> str:
    """The text with what is invisible in it made visible. Line ends and tabs stay."""
    return _with_runs(text.replace("\r\n", "\n"), _shown)


def _shown(run: str) -> str:
    """Escapes, or only a count where a model could read a message from them."""
    if len(run) <= _MOST_SPELLED and max(run) <= "\uffff":
        return "".join(f"\\u{ord(character):04x}" for character in run)
    return f"[{count(len(run), 'invisible character')}]"


def _with_runs(text: str, spell: Callable[[str], str]) -> str:
    parts, end = [], 0
    for run in hidden.runs(text):
        parts += [text[end : run.start()], spell(run[0])]
        end = run.end()
    return "".join([*parts, text[end:]])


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
    """The text for an agent, so that it can neither close nor open a frame. It is not XML.

    Frames are our own tags and markers, and those of the clients. Code keeps its brackets.
    """
    opened: set[str] = set()

    def defused(tag: re.Match[str]) -> str:
        is_frame = not tag[2] or _is_frame(tag[2], bool(tag[1]), bool(tag[3]), opened)
        opened.add("" if tag[1] else tag[2])
        return f"&lt;{tag[0][1:]}" if is_frame else tag[0]

    text = printable(text)
    return re.sub(_TAG, defused, text) if "<" in text else text


def _is_frame(name: str, closes: bool, is_whole: bool, opened: set[str]) -> bool:
    """Clients keep inventing tags, so a joined name also counts if it closes what was not open."""
    words = re.split("[-_:]", name.lower())
    if words == ["memories"]:
        return True
    if name.istitle() and not words[1:]:  # a type or a component, as in `Vec<Memory>`
        return closes and name not in opened and words[0] in _FRAMES
    if not closes:
        return is_whole and not _FRAMES.isdisjoint(words)
    is_stray = name not in opened and (words[1:] or words[0] in _CLOSED_FRAMES)
    return bool(is_stray) or "_" in name or not _FRAMES.isdisjoint(words)


def quoted(text: str) -> str:
    """The text with quotation marks around each line that reads as one of our own."""
    if not any(words in text for words in _OWN_WORDS):
        return text
    lines = ((line, line.lstrip()) for line in text.split("\n"))
    return "\n".join(
        line.replace(said, f'"{said}"') if said.startswith(_OWN_WORDS) else line
        for line, said in lines
    )


def inset(text: str) -> str:
    """Stored text for an agent, with its later lines indented so that none can start an entry."""
    first, *rest = quoted(untagged(text)).split("\n")
    return "\n".join([first, *(line and f"  {line}" for line in rest)])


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
    """JSON in which what is invisible is escaped, and nothing is lost."""
    text = json.dumps(plain(value), ensure_ascii=False, indent=indent)
    return _with_runs(text, lambda run: json.dumps(run)[1:-1])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
