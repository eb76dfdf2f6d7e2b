"""Showing what changed from what, for `inspect` and `diff`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import click

from mpfs.cli import output
from mpfs.text.display import one_line, printable

_TEXTS = ("content", "summary")
_LONG = 8  # lines, from which a text is shown as a patch and not whole
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def lines(changes: list[dict[str, Any]]) -> Iterator[str]:
    """Lines as in a patch: each starts with `-`, `+` or a space."""
    for change in changes:
        name, old, new = change["field"], change["from"], change["to"]
        if name in _TEXTS:
            yield from _text_lines("" if name == "content" else f"{name}: ", old, new)
        elif name == "verified":
            paths = [
                p for p in (old or {}) | (new or {}) if (old or {}).get(p) != (new or {}).get(p)
            ]
            yield f"  verified: {value(paths)}"
        else:
            yield f"  {one_line(name)}: {value(old)} → {value(new)}"


def marked(mark: str, text: str) -> list[str]:
    return [f"{mark} {line}".rstrip() for line in printable(text.strip("\n")).split("\n")]


def value(stored: object) -> str:
    if stored is None:
        return "(none)"
    if isinstance(stored, list) and all(isinstance(item, str) for item in stored):
        stored = ", ".join(stored)
    return one_line(stored if isinstance(stored, str) else json.dumps(stored, ensure_ascii=False))


def echo(patch: Iterable[str], indent: str = "    ") -> None:
    for line in patch:
        click.echo(indent + output.style(line, _COLOURS.get(line[:1])))


def _text_lines(label: str, old: str | None, new: str | None) -> list[str]:
    if not old or not new or max(old.count("\n"), new.count("\n")) < _LONG:
        sides = (("-", old), ("+", new))
        return [line for mark, text in sides if text for line in marked(mark, label + text)]
    import difflib

    before, after = (printable(label + text.strip("\n")).split("\n") for text in (old, new))
    patch = list(difflib.unified_diff(before, after, n=2))[3:]
    return ["  …" if line[0] == "@" else f"{line[0]} {line[1:]}".rstrip() for line in patch]
