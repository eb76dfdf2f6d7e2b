"""The blocks that other tools write into a rule file, and rewrite as they please.

Markers alone prove nothing, as people and tools put rules between them too. A block counts if its
opening says that it is generated, or if it is a memory tool's log.
"""

import re

from mpfs.text.outline import fenced

_TAG = r"<(/?)([^\W\d][\w.:-]*+)(?:\s[^<>]*+)?>"
_COMMENT = r"<!--(.{0,300})-->"
_OPENS, _CLOSES = {"begin", "start"}, {"end"}
_A_LOG = r"(?i)<[\w-]*mem(?:ory)?[-_]context\b"
_SAYS_SO = (
    r"(?i)auto(?:matically)?[- ]?generated|generated (?:by|automatically)|managed by"
    r"|(?:do not|don't) (?:edit|modify)"
    r"|\bgenerated\W*(?:begin|start|-->)|(?:begin|start)\W+generated"
)
_OPENING_LINES = 4


def without_blocks(text: str) -> tuple[str, list[int]]:
    """The text with those blocks blank, and the line on which each starts."""
    lines, starts = text.split("\n"), list[int]()
    opened: dict[object, int] = {}
    for number, in_code in enumerate(list(fenced(lines)) if "<" in text else ()):
        name, closes = (None, False) if in_code else _marker(lines[number].strip())
        if name and not closes:
            opened[name] = number
        elif name in opened:
            first = opened.pop(name)
            if _is_generated(lines, first, number):
                lines[first : number + 1] = [""] * (number + 1 - first)
                starts = [*(start for start in starts if start <= first), first + 1]
    return "\n".join(lines), starts


def _marker(line: str) -> tuple[object, bool]:
    """The name that a marker shares with its partner, and whether it is the closing one."""
    if tag := re.fullmatch(_TAG, line):
        return tag[2], bool(tag[1])
    if not (comment := re.fullmatch(_COMMENT, line)):
        return None, False
    words = re.findall(r"[^\W_]+", comment[1].lower())
    name = next((word for word in words if word not in _OPENS | _CLOSES), "")
    return ("comment", name), comment[1].lstrip().startswith("/") or not _CLOSES.isdisjoint(words)


def _is_generated(lines: list[str], first: int, last: int) -> bool:
    """Only comments count, as a rule may well say not to edit generated files."""
    opening = [line for line in lines[first : min(last, first + 12)] if line.strip()]
    comments = [line for line in opening[:_OPENING_LINES] if line.lstrip().startswith("<!--")]
    return bool(re.match(_A_LOG, lines[first].strip()) or re.search(_SAYS_SO, " ".join(comments)))
