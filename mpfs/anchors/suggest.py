"""The parts of a file that a fact's text points to, by the names and values that it uses."""

import re
from typing import NamedTuple

from mpfs.anchors import definitions
from mpfs.anchors.definitions import Definitions
from mpfs.anchors.freshness import clues

_MOST_PARTS = 5
_MOST_TERMS = 40
_MOST_PLACES = 200
_NAME = r"(?<![\w$.-])[^\W\d][\w$]*(?:(?:\.|::|-)[^\W\d][\w$]*)*"
_NUMBER = r"(?<![\w.])v?(\d+(?:\.\d+)*)(?!\d)"
_COMMENT = r"\s*(?:# |//|/\*|\* )"
_QUOTED = r"`([^`\n]{2,80})`|\"([^\"\n]{2,80})\"|(?<!\w)'([^'\n]{2,80})'(?!\w)"


class Term(NamedTuple):
    """A name or value in a fact. A weak one, such as a digit, may be in a file by chance."""

    text: str
    is_weak: bool


def parts(path: str, text: str, content: str) -> list[str]:
    """Narrow anchors in the file, or none if the fact does not point to a few parts of it."""
    content = content[:5000].replace(path, " ").replace(path.rpartition("/")[2], " ")
    terms = [term for term in _terms(content) if term.text.rpartition(".")[2] in text]
    if not terms:
        return []
    found = definitions.of(path, text)
    said = clues(content)
    named = {term: _defined(found, term) for term in terms} if found else {}
    names = [name for each in named.values() for name in each]
    ranges = []
    for term in terms:
        at = None if named.get(term) else _place(term, text, said, found is not None)
        if at is None:
            continue
        if found and (name := found.around(len(text[:at].encode()))):
            names.append(name)
        elif not (found and names):  # an import adds nothing to a definition
            ranges.append(_entry(text, at))
    inner = [name for name in names if not any(other.startswith(f"{name}.") for other in names)]
    anchors = [f"{path}::{name}" for name in dict.fromkeys(inner)]
    anchors += [f"{path}:{a}" if a == b else f"{path}:{a}-{b}" for a, b in _joined(ranges)]
    return anchors if len(anchors) <= _MOST_PARTS else []


def _terms(content: str) -> list[Term]:
    """What reads as code or as a value. A plain word does not, whatever the file defines."""
    terms = []
    for match in re.finditer(_QUOTED, content):
        terms.append(Term(match[match.lastindex or 0].removesuffix("()").replace("::", "."), False))
    for match in re.finditer(_NAME, content):
        word = match[0].replace("::", ".")
        if re.search(r"[_$]|\w\.\w\w|[a-z\d][A-Z]", word) or content.startswith("(", match.end()):
            terms.append(Term(word, False))
        elif len(word) > 2 and (word[0].isupper() or "-" in word):
            terms.append(Term(word, True))
    terms += [Term(number, len(number) < 2) for number in re.findall(_NUMBER, content)]
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _defined(found: Definitions, term: Term) -> list[str]:
    """The term's definition. It may be written with its module or an instance in front."""
    names = found.matching(term.text) or found.matching(term.text.partition(".")[2])
    return names if len(names) == 1 else []


def _place(term: Term, text: str, said: set[str], is_source: bool) -> int | None:
    """Where the file holds the term: the only line, or the one that shares most with the fact."""
    places: dict[int, tuple[int, int]] = {}
    said = {word for word in said - clues(term.text) if not word.isdigit()}
    unit = "[a-zA-Z]{0,2}" if term.text[0].isdigit() else ""
    for match in re.finditer(rf"(?<!\w)(?<!\d\.){re.escape(term.text)}{unit}(?!\w|\.\d)", text):
        start = text.rfind("\n", 0, match.start()) + 1
        line = text[start : start + 300].partition("\n")[0]
        if is_source and re.match(_COMMENT, line):
            continue
        places.setdefault(start, (len(said & clues(line)), match.start()))
        if len(places) > _MOST_PLACES:
            return None
    ranked = sorted(places.values(), reverse=True)
    if not ranked or (term.is_weak and not ranked[0][0]):
        return None
    return ranked[0][1] if len(ranked) == 1 or ranked[0][0] > ranked[1][0] else None


def _entry(text: str, at: int) -> tuple[int, int]:
    """The line at that offset, with what belongs to it: an indented value, or a section's body."""
    first = text.count("\n", 0, at) + 1
    head, *rest = text.split("\n")[first - 1 :]
    indent = len(head) - len(head.lstrip())
    section = re.match(r"\[|#+ ", head)
    last = first
    for number, line in enumerate(rest, first + 1):
        if not line.strip():
            continue
        depth = len(line) - len(line.lstrip())
        is_item = head.rstrip().endswith(":") and depth == indent and line.lstrip().startswith("- ")
        if section and line.startswith(section[0]):
            break
        if not section and depth <= indent and not is_item:
            is_closing = last > first and depth == indent and line.lstrip()[0] in ")]}"
            return first, number if is_closing else last
        last = number
    return first, last


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
