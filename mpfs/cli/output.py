"""Printing: aligned and coloured on a terminal, plain in a pipe, and never a stored escape code."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from mpfs.text.display import columns, fit, fitting, one_line, printable

if TYPE_CHECKING:
    from mpfs.model.fact import Fact

_SCOPE_COLOURS = {"private": "magenta", "shared": "green", "protected": "yellow"}
_WIDEST_COLUMN = 48
_NARROWEST_COLUMN = 9
_LAST_COLUMN_SHARE = 0.5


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
    """A bar on a terminal; elsewhere one line when the work ends."""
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
    """Aligned columns. On a terminal every row fits on one line, and the widest cells are cut.

    `titles` has lines to stand above some rows, by the row's number.
    """
    cells = [[one_line(cell) for cell in row] for row in rows]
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
    """For all columns but the last, which keeps a share of the room."""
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
    """An id loses its folders first, since a file's name is still a REF."""
    if columns(cell) > size and "/" in cell.rstrip("/"):
        cell = f"…/{cell.rpartition('/')[2]}"
    return fit(cell, size)


def marks(fact: "Fact") -> list[str]:
    """What a reader must know before relying on a fact."""
    found = [] if fact.status == "active" else [fact.status.replace("superseded", "deleted")]
    if fact.stale:
        found.append("orphaned" if fact.orphaned else "stale")
    if fact.overridden_by:
        found.append(f"overridden by {one_line(fact.overridden_by)}")
    return found


def name_of(fact: "Fact") -> str:
    """Its id, or for a fact of another vault the ref that says which."""
    return one_line(fact.id if fact.vault == "project" else fact.ref)


def occasions(fact: "Fact") -> list[str]:
    """When a fact is due, as short phrases."""
    found = ["always"] if fact.always else []
    if fact.applies_to:
        found.append(f"for {', '.join(fact.applies_to)}")
    if fact.before:
        found.append(f"{'holds' if fact.hold else 'before'} {', '.join(fact.before)}")
    return found


def heading(fact: "Fact") -> str:
    is_chunk = hasattr(fact, "start_line")
    kind = (
        style(fact.pointer, dim=True) if is_chunk else style(fact.scope, _SCOPE_COLOURS[fact.scope])
    )
    remarks = [style(f"[{mark}]", "red") for mark in marks(fact)]
    remarks += [style(f"[{fit(one_line(each), 60)}]", dim=True) for each in occasions(fact)]
    return "  ".join([style(name_of(fact), "cyan", bold=True), kind, *remarks])


def body(text: str, indent: str = "  ") -> None:
    """Print text indented, so that it cannot pass for a heading, and wrapped on a terminal."""
    lines = printable(text.strip("\n")).split("\n")
    if room := width():
        size = max(min(room, 110) - len(indent), 20)
        lines = [part for each in lines for part in _wrapped(each, size)]
    click.echo("\n".join((indent + each).rstrip() for each in lines))


def _wrapped(line: str, size: int) -> Iterator[str]:
    """Broken at spaces, or between wide characters. A long path or address stays whole."""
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
    """Relative to the current folder, if that is shorter."""
    try:
        return min(os.path.relpath(path), path, key=len)
    except (OSError, ValueError):
        return path
