"""What people write beside Markdown: tags that enclose sections, comments, and typed bullets."""

import re
from typing import NamedTuple

from mpfs.text.outline import fenced

_TAG = r"""<(/?)([^\W\d][\w.:-]*+)((?:\s(?:"[^"]*+"|'[^']*+'|[^<>"'])*+)?)>"""
_SUMMARY = r"(?i)\s*<summary\b[^<>]*>(.*)</summary>\s*"
# HTML that only lays a page out says nothing of its text. A table or a list is the text itself.
_LAYOUT = ("div", "p", "span", "center", "section", "details", "a", "picture", "body", "html")
_INLINE = ("table", "thead", "tbody", "tr", "td", "th", "ul", "ol", "li", "pre", "code", "summary")
_HTML = "|".join([*_LAYOUT, *_INLINE, "img", "br", "hr", "source", "b", "i", "sub", "sup"])
_NO_WORDS = (
    rf"(?i)</[^<>]*+>|<(?:{_HTML})\b[^<>]*+>|<[^<>]*/>|&nbsp;|\[?!\[[^\]\[]*+\]\([^()]*+\)"
    r"(?:\]\([^()]*+\))?|\[[^\]\[]*+\]\(#[^()]*+\)|\[+_*TOC_*\]+|(?m:^[ \t]*+(?:\d+[.)]|```\w*))"
)
_DEEPEST = 8


class Edge(NamedTuple):
    """The index of a line on which a tag opens or closes. `label` is what the tag says."""

    at: int
    opens: bool
    label: str = ""


def plain(text: str) -> list[str]:
    """The lines without comments, and with Markdown's bullets. Line numbers stay true."""
    lines = text.split("\n")
    in_comment = False
    last_end = max((n for n, line in enumerate(lines) if "-->" in line), default=-1)
    for number, in_code in enumerate(list(fenced(lines))):
        line = lines[number]
        if in_comment or (not in_code and number <= last_end and re.match(r"\s*<!--", line)):
            _, end, rest = line.partition("-->")
            in_comment, lines[number] = not end, rest.lstrip()
        elif not in_code:
            # Indented by four, as a word processor leaves them, the items would be code.
            lines[number] = re.sub(r"^( {0,3})\s*+(?:[•●◦▪‣・]\s*|[–—]\s+)(?=\S)", r"\1- ", line)
    return lines


def edges(lines: list[str]) -> list[Edge]:
    """The pairs of tags that stand on lines of their own, in order. Their lines are emptied."""
    found: list[Edge] = []
    opened: list[tuple[str, int, str]] = []
    for number, in_code in enumerate(list(fenced(lines))):
        line = lines[number]
        tag = None if in_code else re.fullmatch(_TAG, line.strip())
        if not tag or tag[3].endswith("/") or tag[2] in _INLINE:
            continue
        names = [name for name, _, _ in opened]
        if tag[1] and tag[2] in names:
            depth = len(names) - names[::-1].index(tag[2]) - 1
            name, first, attributes = opened[depth]
            del opened[depth:]
            found += [
                Edge(first, True, _label(name, attributes, lines, first)),
                Edge(number, False),
            ]
            lines[first] = lines[number] = ""
        elif not tag[1] and len(opened) < _DEEPEST and (opened or not line[0].isspace()):
            opened.append((tag[2], number, tag[3]))
    return sorted(found)


def is_only_markup(text: str) -> bool:
    """As badges, rulers, stray tags and a table of contents are."""
    return re.search(r"[^\W_]", re.sub(_NO_WORDS, "", text)) is None


def _label(name: str, attributes: str, lines: list[str], first: int) -> str:
    """`<Step title="Build">` is Build, and `<important if="on Windows">` keeps all its words."""
    if name.lower() == "details":
        for number in range(first + 1, min(first + 3, len(lines))):
            if summary := re.fullmatch(_SUMMARY, lines[number]):
                lines[number] = ""
                return re.sub(r"</?\w+>", "", summary[1]).strip()
    if name in _LAYOUT:
        return ""
    said = re.sub(r"""\b(?:title|name|label)=|["']""", "", attributes).replace("=", " ").strip()
    return f"{name}: {said}" if said else name
