"""Reading a file that does not parse, piece by piece, so that a fault spoils only its own piece.

A grammar lags its language, so a fault may well be valid code, and a parser that meets one can
misread the rest of the file. Indentation still shows where each statement starts and ends.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_LABEL = rb"(?!try:)\w+:\s*(?://|$)"  # Go's stand at the margin
_GOES_ON = re.compile(rb"[)\]}>{.?:|&=]|</|/>|(?:else|elif|except|finally|where)\b|" + _LABEL)
_DECORATOR = (b"@", b"#[")
_COMMENT = re.compile(rb"//|/\*|#(?![\[\w])")
_DEEPEST = 20


class CodeLine(NamedTuple):
    """A line of code. `start` and `end` bound its text, and the next line is at `after`."""

    start: int
    end: int
    after: int
    indent: int
    text: bytes = b""


class Reading(NamedTuple):
    """A statement, parsed inside its parents, and without the faulty statements that it holds.

    `own` are its lines at its own indentation, and `kept` those of the sound statements.
    """

    root: "Node"
    own: list[CodeLine]
    kept: list[CodeLine]
    left_out: list[CodeLine]


Parse = Callable[[list[CodeLine]], "Node"]


def lines_of(source: bytes, sound: list[tuple[int, int]]) -> list[CodeLine]:
    """The lines of code. Those that a `sound` range spans, such as a string's, are one line."""
    lines: list[CodeLine] = []
    pending, reach = sorted(sound, reverse=True), 0
    for match in re.finditer(rb"(?m)^[ \t\f]*(\S(?:.*\S)?).*\n?", source):
        start, end = match.span(1)
        while pending and pending[-1][0] < start:
            reach = max(reach, pending.pop()[1])
        if start < reach and lines:
            lines[-1] = lines[-1]._replace(end=end, after=match.end())
        else:
            lines.append(CodeLine(start, end, match.end(), start - match.start()))
    lines = [line._replace(text=source[line.start : line.end]) for line in lines]
    return [line for line in lines if not _is_comment(line.text)]


def _is_comment(text: bytes) -> bool:
    return bool(_COMMENT.match(text)) and (not text.startswith(b"/*") or text.endswith(b"*/"))


def read(
    parse: Parse,
    parents: list[CodeLine],
    own: list[CodeLine],
    inner: list[CodeLine],
    depth: int = 0,
) -> Iterator[Reading]:
    """The piece whose lines are `own` and `inner`, and then each faulty one inside it."""
    frame, kept, faulty = parents + own, [], []
    for statement in _grouped(inner):
        faults = faults_in(parse(frame + statement))
        if any(start <= statement[-1].end and statement[0].start <= end for start, end in faults):
            faulty.append(statement)
        else:
            kept += statement
    yield Reading(parse(frame + kept), own, kept, [line for each in faulty for line in each])
    for statement in faulty if depth < _DEEPEST else ():
        yield from read(parse, frame, *_split(statement), depth + 1)


def _split(statement: list[CodeLine]) -> tuple[list[CodeLine], list[CodeLine]]:
    """Its own lines, with those that only continue its head, and the lines of its body."""
    deeper = [line for line in statement if line.indent > statement[0].indent]
    least = min((line.indent for line in deeper), default=0)
    body = list(itertools.dropwhile(lambda line: line.indent > least, deeper))
    return sorted(set(statement) - set(body)), body


def faults_in(root: "Node") -> list[tuple[int, int]]:
    """The byte range of each syntax error."""
    found, pending = [], [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        found += [] if inner else [(node.start_byte, node.end_byte)]
        pending += inner
    return sorted(found)


def _grouped(lines: list[CodeLine]) -> list[list[CodeLine]]:
    found: list[list[CodeLine]] = []
    awaits_more = False  # after a decorator
    for line in lines:
        if not found or not (line.indent > found[-1][0].indent or _GOES_ON.match(line.text)):
            found += [] if awaits_more else [[]]
            awaits_more = line.text.startswith(_DECORATOR)
        found[-1].append(line)
        if line.indent <= found[-1][0].indent and line.text.endswith((b";", b"}")):
            awaits_more = False
    return found
