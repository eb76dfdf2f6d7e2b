"""Splitting a document at its headings into passages that fit a prompt."""

import re
from collections.abc import Iterator
from typing import Any

from mpfs import limits
from mpfs.store import textfile
from mpfs.text.outline import fenced

_CHARS = 1500
_LONGEST_LINE = 4000
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")


def split(data: bytes, path: str) -> list[dict[str, Any]]:
    """`heading`, `start_line`, `end_line` and `content` of each passage; none if it is not text."""
    text = "\0" if len(data) > limits.DOCUMENT_BYTES else textfile.decode(data, path)[0]
    if "\0" in text:
        return []
    lines = text.split("\n")
    return [
        {
            "heading": heading,
            "start_line": first + 1,
            "end_line": last,
            "content": "\n".join(line[:_LONGEST_LINE] for line in lines[first:last]),
        }
        for heading, start, body, end in _sections(lines, path.lower().endswith(_MARKDOWN))
        if any(line.strip() for line in lines[body:end])
        for first, last in _passages(lines, start, end)
    ]


def _sections(lines: list[str], is_markdown: bool) -> Iterator[tuple[str, int, int, int]]:
    """The trail of headings, and where each section starts, its body starts, and it ends."""
    trail: dict[int, str] = {}
    start = body = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    for number, in_code in enumerate(fenced(lines)):
        heading = None if in_code or number < body else _heading(lines, number, is_markdown)
        if heading:
            yield " > ".join(trail.values()), start, body, number
            level, title, height = heading
            trail = {above: text for above, text in trail.items() if above < level} | {level: title}
            start, body = number, number + height
    yield " > ".join(trail.values()), start, body, len(lines)


def _heading(lines: list[str], number: int, is_markdown: bool) -> tuple[int, str, int] | None:
    """The level, title and number of lines of the heading that starts at a line, if one does."""
    line = lines[number]
    if is_markdown and (hashes := re.match(r" {0,3}(#{1,6})[ \t]+(.+)", line)):
        return len(hashes[1]), hashes[2].rstrip("# \t")[:120], 1
    below = lines[number + 1].rstrip() if number + 1 < len(lines) else ""
    alone = number == 0 or not lines[number - 1].strip()
    if line[:1].isalnum() and alone and re.fullmatch(r"={3,}|-{3,}", below):
        return (1 if below[0] == "=" else 2), line.strip()[:120], 2
    return None


def _passages(lines: list[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The line ranges of a section. A long one is cut between paragraphs, or else between lines."""
    first, last, size = None, start, 0
    for number, in_code in enumerate(fenced(lines[start:end]), start):
        if not lines[number].strip():
            continue
        is_break = number > last and not in_code
        is_full = size + len(lines[number]) > (_CHARS if is_break else 2 * _CHARS)
        if first is not None and is_full and size > 120:  # a heading stays with its text
            yield first, last
            first, size = None, 0
        first = number if first is None else first
        last, size = number + 1, size + len(lines[number]) + 1
    if first is not None:
        yield first, last
