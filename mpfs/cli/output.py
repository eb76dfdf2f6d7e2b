"""Printing: aligned and coloured on a terminal, plain in a pipe, and never a stored escape code."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from mpfs.text.display import columns, fit, fitting, one_line, printable, untagged
from mpfs.text.outline import STAMP

if TYPE_CHECKING:
    from mpfs.model.fact import Fact

_SCOPE_COLOURS = {"private": "magenta", "shared": "green", "protected": "yellow"}
_WIDEST_COLUMN = 48
_NARROWEST_COLUMN = 9
_LAST_COLUMN_SHARE = 0.5
_TEXTS = ("content", "summary")
_LONG = 8  # lines, from which a text is shown as a patch and not whole
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan", "!": "yellow"}
_LOSSES = ("removed", "weakened")


def style(text: str, colour: str | None = None, **how: Any) -> str:
    """Untrusted text made safe, then coloured. `click.echo` drops the colour in a pipe."""
    safe = printable(text)
    return safe if os.environ.get("NO_COLOR") or not safe else click.style(safe, fg=colour, **how)


def line(text: str = "") -> None:
    """Print untrusted text as it is."""
    click.echo(printable(text))


def note(message: str) -> None:
    click.echo(style(message, dim=True), err=True)


def warn(message: str) -> None:
    click.echo(f"{style('mpfs:', 'yellow')} {printable(message)}", err=True)


def error(message: str) -> None:
    click.echo(f"{style('error:', 'red', bold=True)} {printable(message)}", err=True)


def progress(label: str, done: int, total: int) -> None:
    """Show how far work is: as a bar on a terminal, and elsewhere as one line when it ends."""
    if not sys.stderr.isatty():
        if done >= total:
            click.echo(f"{label}: {total:,} done", err=True)
        return
    filled = 24 * min(done, total) // max(total, 1)
    bar = f"{label} {'█' * filled}{'░' * (24 - filled)} {done:,}/{total:,}"
    click.echo(f"\r\x1b[K{bar if done < total else ''}", err=True, nl=False)


def width() -> int | None:
    """The terminal's width; None in a pipe, where nothing is cut."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or None
    except (OSError, ValueError):
        return None


def table(
    rows: Sequence[Sequence[str]],
    colours: Sequence[str | None] = (),
    titles: Mapping[int, str] | None = None,
) -> None:
    """Print aligned columns. On a terminal the widest cells are cut, so that each row is one line.

    `titles` has lines to stand above some rows, by the row's number.
    """
    cells = [[untagged(one_line(cell)) for cell in row] for row in rows]
    room = width()
    if room:
        most = _widths(cells, room)
        cells = [[*map(_cut, row[:-1], most), row[-1]] for row in cells]
    widths = _widths(cells, room)
    lines = []
    for number, (*lead, last) in enumerate(cells):
        if titles and number in titles:
            lines += [style(part, dim=True) for part in _wrapped(titles[number], room or 200)]
        if room:
            last = fit(last, room - sum(widths) - 2 * len(widths))
        padded = [cell + " " * (n - columns(cell)) for cell, n in zip(lead, widths, strict=True)]
        tints = [*colours, *[None] * len(lead)]
        shown = [
            style(cell, _SCOPE_COLOURS.get(cell.strip()) if tint == "scope" else tint)
            for cell, tint in zip(padded, tints, strict=False)
        ]
        lines.append("  ".join([*shown, last]).rstrip())
    if lines:
        click.echo("\n".join(lines))


def _widths(cells: list[list[str]], room: int | None) -> list[int]:
    """The widths of all columns but the last, which keeps a share of the room."""
    wanted = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    if not room or not wanted:
        return [min(size, _WIDEST_COLUMN) for size in wanted[:-1]]
    *widths, last = wanted
    spare = room - min(last, int(room * _LAST_COLUMN_SHARE)) - 2 * len(widths)
    widths = [min(size, room) for size in widths]
    while widths and sum(widths) > spare and max(widths) > min(_NARROWEST_COLUMN, room // 6):
        widths[widths.index(max(widths))] -= 1
    return widths


def _cut(cell: str, size: int) -> str:
    """Shorten a cell. An id loses its folders first, since a file's name is still a REF."""
    if columns(cell) > size and "/" in cell.rstrip("/"):
        cell = f"…/{cell.rpartition('/')[2]}"
    return fit(cell, size)


def name_of(fact: "Fact") -> str:
    """Its id, or for a fact of another vault the ref that says which."""
    return one_line(fact.id if fact.vault == "project" else fact.ref)


def heading(fact: "Fact") -> str:
    """The line above a fact's text: its name, its scope, its marks and when it is due."""
    from mpfs.delivery.render import marks, occasions

    is_chunk = hasattr(fact, "start_line")
    kind = (
        style(fact.pointer, dim=True) if is_chunk else style(fact.scope, _SCOPE_COLOURS[fact.scope])
    )
    remarks = [style(f"[{mark}]", "red") for mark in marks(fact)]
    remarks += [style(f"[{fit(one_line(each), 60)}]", dim=True) for each in occasions(fact)]
    return "  ".join([style(name_of(fact), "cyan", bold=True), kind, *remarks])


def body(text: str, indent: str = "  ") -> None:
    """Print text indented, so that it passes for no heading or frame. A terminal wraps it."""
    lines = untagged(text.strip("\n")).split("\n")
    if room := width():
        size = max(min(room, 110) - len(indent), 20)
        lines = [part for each in lines for part in _wrapped(each, size)]
    click.echo("\n".join((indent + each).rstrip() for each in lines))


def _wrapped(line: str, size: int) -> Iterator[str]:
    """Break a line at spaces, or between wide characters. A long path or address stays whole."""
    line = line.expandtabs()
    while (end := fitting(line, size)) < len(line):
        if line[end] != " " and columns(line[end]) < 2:
            end = line.rfind(" ", len(line) - len(line.lstrip()), end)
            end = end if end > 0 else line.find(" ", size // 2 + len(line) - len(line.lstrip()))
        if end <= 0:
            break
        yield line[:end]
        line = line[end:].lstrip()
    yield line


def shown_path(path: str) -> str:
    """The path, relative to the current folder if that is shorter."""
    try:
        return min(os.path.relpath(path), path, key=len)
    except (OSError, ValueError):
        return path


def entry_lines(mark: str, entry: dict[str, Any]) -> list[str]:
    """A fact of a diff as a patch: its text behind `mark`, unless that changed, and its changes."""
    changes = entry.get("changes", [])
    is_reworded = any(change["field"] == "content" for change in changes)
    return [*([] if is_reworded else marked(mark, entry["content"])), *patch_lines(changes)]


def patch_lines(changes: list[dict[str, Any]]) -> Iterator[str]:
    """Changes to fields as the lines of a patch: each starts with `-`, `+` or a space."""
    for change in changes:
        name, old, new = change["field"], change["from"], change["to"]
        if name in _TEXTS:
            yield from _text_lines("" if name == "content" else f"{name}: ", old, new)
        elif name == "checks":
            yield from check_lines(old or [], new or [])
        elif name == "verified":
            old, new = old or {}, new or {}
            paths = [path for path in old | new if old.get(path) != new.get(path)]
            yield f"  verified: {shown_value(paths)}"
        elif name == STAMP:  # of its digests, only the words say anything
            if (was := _plain_marks(old)) != (now := _plain_marks(new)):
                yield f"  origin: {shown_value(was)} → {shown_value(now)}"
        else:
            yield f"  {one_line(name)}: {shown_value(old)} → {shown_value(new)}"


def _plain_marks(stamp: object) -> list[str]:
    return ["imported", *(it for it in str(stamp).split() if ":" not in it)] if stamp else []


def check_lines(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[str]:
    """Each check that was added, removed, weakened or changed, as the lines of a patch."""
    from mpfs.model import checks

    for each in checks.differences(old, new):
        yield (
            f"! check {each['change']}"
            if each["change"] in _LOSSES
            else f"  check {each['change']}"
        )
        sides = (("-", each["old"]), ("+", each["new"]))
        yield from (f"{mark} {one_line(checks.described(it))}" for mark, it in sides if it)


def marked(mark: str, text: str) -> list[str]:
    return [f"{mark} {line}".rstrip() for line in printable(text.strip("\n")).split("\n")]


def shown_value(stored: object) -> str:
    if stored is None:
        return "(none)"
    if isinstance(stored, list) and all(isinstance(item, str) for item in stored):
        stored = ", ".join(stored)
    return one_line(stored if isinstance(stored, str) else json.dumps(stored, ensure_ascii=False))


def patch(lines: Iterable[str]) -> None:
    """Print the lines of a patch, indented and coloured."""
    for each in lines:
        click.echo("    " + style(each, _PATCH_COLOURS.get(each[:1])))


def _text_lines(label: str, old: str | None, new: str | None) -> list[str]:
    if not old or not new or max(old.count("\n"), new.count("\n")) < _LONG:
        sides = (("-", old), ("+", new))
        return [line for mark, text in sides if text for line in marked(mark, label + text)]
    import difflib

    before, after = (printable(label + text.strip("\n")).split("\n") for text in (old, new))
    lines = list(difflib.unified_diff(before, after, n=2))[3:]
    return ["  …" if line[0] == "@" else f"{line[0]} {line[1:]}".rstrip() for line in lines]
