"""Users' regular expressions: Python's syntax, run so that one which runs away can be stopped.

`re` cannot be interrupted outside the main thread, so it only parses, and `regex` matches.
"""

import functools
import itertools
import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from mpfs import limits

if TYPE_CHECKING:
    import regex

_MOST_REPEATED = 10_000  # `regex` writes a counted repeat out, and a nested one takes gigabytes
_MOST_NESTED = 80  # `regex` runs out of stack long before `re` does
_SHORTEST_CLUE = 2


def fault(pattern: str) -> str | None:
    """Why a pattern cannot be used, and what to do; None if it can."""
    if len(pattern) > limits.REGEX_CHARS:
        return f"is over {limits.REGEX_CHARS:,} characters; split it into several checks"
    if "\b" in pattern:
        return "holds a backspace; for a word's edge, put \\b in single quotes, or write \\\\b"
    if re.search(r"(?<!\\)\[:\^?[a-z]{4,6}:\]", pattern):
        return "has a class such as [:space:], which Python lacks; write \\s, \\d or a range"
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
            tree = _parser.parse(pattern)
        size = _unrolled(tree)
    except (re.error, OverflowError, RecursionError) as error:
        return f"is no regular expression: {error}"
    steps = ({"(": 1, ")": -1}.get(sign, 0) for sign in re.findall(r"\\.|[()]", pattern))
    if max(itertools.accumulate(steps), default=0) > _MOST_NESTED:
        return "nests too deeply; use fewer groups"
    if tree.state.flags & 1:  # Python takes it up to 3.12
        return "has the flag (?t); remove that"
    return "repeats too much; use smaller counts" if size > _MOST_REPEATED else None


class Regex:
    """A pattern that has no `fault`. `^` and `$` match at each line, unless it is `for_command`."""

    def __init__(self, pattern: str, *, for_command: bool = False) -> None:
        self._pattern, self._flags = pattern, re.DOTALL if for_command else re.MULTILINE
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(pattern, self._flags)
        self._clues = _clues(tree)
        self.telling_words = self._clues[0] if self._clues else []
        """Every match holds one of these, or looks around at one."""
        self.is_within_a_line = not _sees_line_ends(tree, bool(tree.state.flags & re.DOTALL))
        """Whether one line alone decides if that line has a match."""

    def may_match(self, text: str) -> bool:
        """Quickly rules out a text that lacks the words which every match holds."""
        return all(any(clue in text for clue in choices) for choices in self._clues)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where it matches. Raises TimeoutError if it runs away."""
        if not self.may_match(text):
            return []
        found = self._compiled.finditer(text, timeout=_time_for(text), concurrent=True)
        return [match.span() for match in found]

    def is_in(self, text: str) -> bool:
        if not self.may_match(text):
            return False
        seconds = _time_for(text)
        if self.is_within_a_line and self.telling_words:
            text = "\n".join(_lines_with(self.telling_words, text))
        return bool(self._compiled.search(text, timeout=seconds))

    def starts(self, text: str) -> bool:
        return self.may_match(text) and bool(self._compiled.match(text, timeout=_time_for(text)))

    @functools.cached_property
    def _compiled(self) -> "regex.Pattern[str]":
        import regex

        # To `regex`, the {e} of f"{e}" asks for a fuzzy match. To Python it is three characters.
        brace = r"(\\N\{[^}]*\}|\\.|\{(?:\d+,?\d*|,\d*)\})|\{"
        return regex.compile(re.sub(brace, lambda it: it[1] or r"\{", self._pattern), self._flags)


@functools.lru_cache(maxsize=4 * limits.CHECKS)
def of(pattern: str, *, for_command: bool = False) -> Regex:
    return Regex(pattern, for_command=for_command)


def _time_for(text: str) -> float:
    return limits.REGEX_SECONDS * (1 + len(text) / 250_000)


def _inner(kind: str, value: Any) -> list[Any]:
    """The sequences within one node of a parsed pattern."""
    if kind == "BRANCH":
        return list(value[1])
    parts = value if isinstance(value, tuple) else (value,)
    return [part for part in parts if isinstance(part, _parser.SubPattern)]


def _nodes(tree: Any) -> Iterator[tuple[str, Any]]:
    return ((kind.name, value) for kind, value in tree)


def _unrolled(tree: Any) -> int:
    """How many nodes a pattern has once each repeat is written out its least number of times."""
    size = 0
    for kind, value in _nodes(tree):
        times = max(value[0], 1) if kind.endswith("_REPEAT") else 1
        size += times * max(sum(map(_unrolled, _inner(kind, value))), 1)
    return size


def _lines_with(words: list[str], text: str) -> list[str]:
    """The lines that hold one of these. One that holds several comes several times."""
    lines = []
    for word in words:
        end = 0
        while (at := text.find(word, end)) >= 0:
            end = text.find("\n", at) + 1 or len(text)
            lines.append(text[text.rfind("\n", 0, at) + 1 : end].removesuffix("\n"))
    return lines


def _clues(tree: Any) -> list[list[str]]:
    """Lists of texts, such that a text with a match holds one of each list. The rarest is first."""
    if tree.state.flags & re.IGNORECASE:
        return []
    found: list[list[str]] = []
    run = ""
    nodes: list[tuple[str, Any]] = [*_nodes(tree), ("END", None)]
    for kind, value in nodes:
        if kind == "LITERAL":
            run += chr(value)
            continue
        if kind == "BRANCH":
            each = [_clues(branch) for branch in value[1]]
            found += [[clue for clues in each for clue in clues[0]]] if all(each) else []
        elif _is_required(kind, value):
            found += _clues(_inner(kind, value)[0])
        found += [[run]] if len(run) >= _SHORTEST_CLUE else []
        run = ""
    return sorted(found, key=lambda choices: (-min(map(len, choices)), len(choices)))[:3]


def _is_required(kind: str, value: Any) -> bool:
    if kind == "SUBPATTERN":
        return not value[1] & re.IGNORECASE
    return kind in ("ASSERT", "ATOMIC_GROUP") or (kind.endswith("_REPEAT") and value[0] > 0)


def _sees_line_ends(tree: Any, is_dot_all: bool) -> bool:
    """Whether a pattern could match a line end, or tell the text's ends from a line's."""
    for kind, value in _nodes(tree):
        if kind == "SUBPATTERN" and (value[1] & re.DOTALL or value[2] & re.MULTILINE):
            return True
        if kind == "AT" and value.name.endswith("_STRING"):
            return True
        if (kind == "ANY" and is_dot_all) or _takes_line_end(kind, value):
            return True
        if any(_sees_line_ends(each, is_dot_all) for each in _inner(kind, value)):
            return True
    return False


def _takes_line_end(kind: str, value: Any) -> bool:
    if kind == "IN":
        members = list(_nodes(value))
        return any(_takes_line_end(*each) for each in members) != (members[0][0] == "NEGATE")
    if kind == "CATEGORY":
        return value.name in ("CATEGORY_SPACE", "CATEGORY_NOT_WORD", "CATEGORY_NOT_DIGIT")
    if kind == "RANGE":
        return bool(value[0] <= ord("\n") <= value[1])
    return kind.endswith("LITERAL") and (value == ord("\n")) == (kind == "LITERAL")
