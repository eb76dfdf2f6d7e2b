"""Carry out a client's edits. Every file is worked out first, so a bad one changes none."""

import contextlib
import difflib
import re
from pathlib import Path
from typing import NamedTuple

from mpfs.errors import FileError
from mpfs.servers.clients.configs import MOST_BYTES, Edit
from mpfs.store import disk, paths, textfile


class Change(NamedTuple):
    """`action` is created, updated, removed or unchanged. `real` is where a link leads."""

    path: Path
    real: str
    action: str
    diff: str
    data: bytes


def plan(edits: dict[Path, list[Edit]], project: Path) -> list[Change]:
    return [_change(path, steps, project) for path, steps in edits.items()]


def carry_out(changes: list[Change], project: Path) -> None:
    for change in changes:
        if change.action == "removed":
            try:
                change.path.unlink()
            except OSError as error:
                raise disk.storage_error(error, str(change.path)) from None
            with contextlib.suppress(OSError):  # the client's folders go only if they are empty
                for folder in change.path.parents:
                    if project in folder.parents:
                        folder.rmdir()
        elif change.action != "unchanged":
            disk.replace(change.real, change.data)


def _change(path: Path, steps: list[Edit], project: Path) -> Change:
    real = paths.resolve(path, str(project))
    data = disk.read(real, MOST_BYTES, str(path))
    if data and len(data) > MOST_BYTES:
        raise FileError("is too large to be a configuration; edit it by hand", str(path))
    exact, style = textfile.decode_exact(data or b"", str(path))
    saved = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", exact)
    old = [re.sub(r"\r\n?", "\n", line) for line in saved]
    text = "".join(old)
    for edit in steps:
        text = edit(text, str(path))
    new = re.findall(r".*\n|.+", text)
    if new == old:
        return Change(path, real, "unchanged", "", b"")
    diff = "".join(line.rstrip("\n") + "\n" for line in [*difflib.unified_diff(old, new, n=0)][2:])
    if text.strip() in ("", "{}") and not path.is_symlink():
        return Change(path, real, "removed", diff, b"")
    # A file with mixed line ends keeps each line's own.
    lines = [line.replace("\n", style.newline) for line in new]
    for was, now, size in difflib.SequenceMatcher(None, old, new, False).get_matching_blocks():
        lines[now : now + size] = saved[was : was + size]
    written = style.mark + "".join(lines).encode(style.encoding)
    return Change(path, real, "created" if data is None else "updated", diff, written)
