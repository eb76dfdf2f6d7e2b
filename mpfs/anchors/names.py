"""The paths, identifiers and globs that a fact names, and which were last found to be gone."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.index.catalog import Catalog, Row
from mpfs.model import checks
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.store import stamp

MARKS = "dead names"
"""The memo that has, by a fact's path, a digest of its text and the names in it that are gone."""

_GLOB_KEYS = ("in", "protect", "when", "change")
_HYPHENATED = r"-{0,2}[A-Za-z]\w*(?:-\w+)+"
_LONGEST = 200


class Name(NamedTuple):
    """A name as it is written. A path has the `glob` that finds it, and an identifier has none.

    `field` is where the fact has it.
    """

    text: str
    glob: str = ""
    field: str = "content"


def in_text(content: str) -> list[Name]:
    """Whatever has the shape of a path or an identifier. Only the repository can say if it is one.

    A plain word counts only alone between backticks, and one with hyphens only between them.
    """
    found = []
    content = re.sub(r"(?m)^ *```[^`\n]*$", "```", content)  # a fence's options are only markup
    content = re.sub(r"(?<!\w)\w++://\S+", " ", content)
    for number, piece in enumerate(re.split(r"`+", content)):
        is_code = number % 2 == 1
        if is_code and (alone := re.fullmatch(r"([A-Za-z_]\w{2,})(?:\(\))?", piece, re.ASCII)):
            found.append(Name(alone[1]))
        for word in re.findall(r"[\w.@/*-]+", piece, 0 if is_code else re.ASCII):
            if word.isalpha() and word[1:].islower():
                continue
            if is_code and re.fullmatch(_HYPHENATED, word, re.ASCII):
                found.append(Name(word))
            found += _in_word(word.rstrip(".") if is_code else word.strip("*").rstrip("*."))
    return [name for name in dict.fromkeys(found) if len(name.text) <= _LONGEST]


def _in_word(word: str) -> Iterator[Name]:
    path = re.sub(r"^(?:\.{0,2}/)+", "", word)
    if re.search(r"\w/|\.[A-Za-z]\w*$", path) and ".." not in path and not path.startswith("*."):
        yield Name(path, f"**/{path}")
    if "/" not in word and "*" not in word:
        for part in re.findall(r"\b[A-Za-z_]\w+", word, re.ASCII):
            if re.search(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_+[A-Za-z0-9]", part):
                yield Name(part)


def globs_of(fields: Fields) -> list[Name]:
    """The globs that bring files in. Those that an import took from a rule's text are left out."""
    found = [(g, "applies_to") for g in fields.get("applies_to", ()) if stamp.is_confined(fields)]
    for spec in fields.get("checks", ()):
        found += [(glob, "checks") for key in glob_keys(spec) for glob in checks.listed(spec, key)]
    return [Name(g, g, field) for g, field in dict.fromkeys(found) if not g.startswith("!")]


def glob_keys(spec: checks.Spec) -> list[str]:
    return [key for key in _GLOB_KEYS if key in spec]


def marked(catalog: Catalog, rows: list[Row]) -> dict[str, list[str]]:
    """By path, the names in these facts that were gone when last looked for. This runs no git."""
    known = (catalog.memo(MARKS) if rows else None) or {}
    return {
        row.path: known[row.path][1]
        for row in rows
        if row.path in known and known[row.path][0] == stamp.text_digest(row.fields["content"])
    }


def unmark(catalog: Catalog, path: str) -> None:
    marks = catalog.memo(MARKS) or {}
    if marks.pop(path, None):
        catalog.keep(MARKS, marks)


def are_due(request: Request) -> bool:
    """Whether HEAD or a fact has changed since names were looked for. This runs no git either."""
    if request.layout.repository is None or request.layout.is_placeholder:
        return False
    last = request.catalog.memo(state_memo(request))
    return not last or last != state(request, last[0])


def state_memo(request: Request) -> str:
    return f"names looked for {request.owner}"


def state(request: Request, reflog: str) -> list[object]:
    """What changes with any fact, and with HEAD, whose moves git logs in the file `reflog`."""
    return [reflog, modified(reflog), request.catalog.marks()["docs"]]


def modified(path: str) -> float:
    """When a file was last written; 0 if there is none."""
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
