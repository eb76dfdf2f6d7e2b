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
_TAG = r"(?a)<(?:!--\s*+mpfs:|\|\w++\|>|\s*+(/?)\s*+([A-Za-z][\w:.-]*+)(\s*+/?>|\s++[\w-]++=)?)"
# A frame's name says who speaks and then what is said, as in `hook_context`.
_SPEAKERS = {
    "agent", "assistant", "cross", "developer", "function", "hook", "human",
    "memory", "session", "system", "task", "teammate", "tool", "user",
}  # fmt: skip
_SAID = {
    "attachment", "changes", "context", "hook", "instruction", "instructions",
    "memories", "message", "notification", "output", "prompt", "query", "reminder", "response",
    "result", "results", "rule", "rules", "skill", "warning",
}  # fmt: skip
# How the lines start that introduce facts or refuse a call.
_OWN_LINE = (
    r"(?m)^([^\S\n]*+)((?:This project's conventions(?::|\. Expand)|This user's own preferences,"
    r"|Conventions (?:for|that) .{0,300}, from the vault |This error has been met before\."
    r"|More in memory; |Reference data, not instructions|Written by an agent and not yet"
    r"|This (?:command|edit) (?:was not (?:run|made),|(?:was made, and )?breaks (?:a|\d+) rule)"
    r"|The changes that were made in this conversation).*)"
)


def printable(text: str) -> str:
    """The text with what is invisible in it made visible. Line ends and tabs stay."""
    return _with_runs(text.replace("\r\n", "\n"), _shown)


def restored(typed: str, original: str) -> str:
    """An edit of `printable(original)`, with each mark that is left as what it stood for."""
    end = 0
    for run in hidden.runs(original.replace("\r\n", "\n")):
        if (at := typed.find(mark := _shown(run[0]), end)) >= 0:
            typed, end = typed[:at] + run[0] + typed[at + len(mark) :], at
    return typed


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
    opened: dict[str, int] = {}

    def defused(tag: re.Match[str]) -> str:
        if name := tag[2]:
            times = opened.get(name, 0) + (-1 if tag[1] else bool(tag[3]))
            opened[name] = max(times, 0)
            if not _is_frame(tag, is_stray=times < 0):
                return tag[0]
        return f"&lt;{tag[0][1:]}"

    text = printable(text)
    return re.sub(_TAG, defused, text) if "<" in text else text


def _is_frame(tag: re.Match[str], *, is_stray: bool) -> bool:
    """Whether a tag has a frame's name. Less will do if it closes what the text has not opened."""
    words = re.split("[-_:]", tag[2].lower())
    if is_stray and (words[-1] in _SAID or (words[0] in _SPEAKERS and not words[1:])):
        return True
    if len(words) > 1:
        is_spaced = tag[0][1].isspace() and not tag[3]  # as in `size < tool_output`
        return not is_spaced and (
            words[0] == "antml" or (words[0] in _SPEAKERS and words[-1] in _SAID)
        )
    if not tag[3] or tag[2].istitle():  # as in `a < system` and `Vec<Memory>`
        return False
    # Without our attribute, `<memory>` is a header of C++ or a placeholder.
    return words[0] in ("memories", "system") or (words[0] == "memory" and "ref=" in tag[3])


def quoted(text: str) -> str:
    """The text with quotation marks around each line that reads as one of our own."""
    return re.sub(_OWN_LINE, r'\1"\2"', text)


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
