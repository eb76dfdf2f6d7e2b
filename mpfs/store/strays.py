"""Private facts that lie in a linked worktree, though they belong in the main one.

They are written there while the worktree has lost track of its repository, or by hand.
"""

import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mpfs import limits
from mpfs.errors import FileError, MpfsError
from mpfs.model.fact import EXTENSIONS, Place
from mpfs.store import disk, gitrun, paths
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.store.batch import Batch


class Stray(NamedTuple):
    """One such file. `root` is the worktree's vault, and `path` the file's path in it."""

    root: str
    path: str
    data: bytes


def gather(
    layout: Layout, write: Callable[[Callable[["Batch"], list[Stray]]], list[Stray]]
) -> None:
    """Move them to the main worktree, by `write`. What cannot be done now is tried next time."""
    if found := _find(layout):
        with contextlib.suppress(MpfsError):
            _remove(write(lambda batch: _take(batch, found)))


def _find(layout: Layout) -> list[Stray]:
    found: list[Stray] = []
    for name in disk.names_in(f"{layout.git_dir}/worktrees") if layout.git_dir else ():
        with contextlib.suppress(MpfsError):
            pointer = f"{layout.git_dir}/worktrees/{name}/gitdir"
            named = os.fsdecode(disk.read(pointer, 4096) or b"").strip()
            top = os.path.dirname(os.path.join(os.path.dirname(pointer), named))
            root = os.path.normpath(f"{top}/{layout.prefix}")
            if any(agent[0] != "." for agent in disk.names_in(f"{root}/private")):
                found += _in_worktree(layout, Layout.at(root))
    return found


def _take(batch: "Batch", strays: list[Stray]) -> list[Stray]:
    """Write them, and return those that are safe now. Of two states, the older becomes history."""
    taken = []
    for stray in sorted(strays, key=lambda stray: Place.of(stray.path) is not None):
        with contextlib.suppress(FileError, OSError):
            present, place = batch.files.read(stray.path), Place.of(stray.path)
            if place and present != stray.data:
                _take_fact(batch, place, stray)
            elif present is None:
                batch.files.put(stray.path, stray.data)
            taken.append(stray)
    return taken


def _remove(strays: list[Stray]) -> None:
    for root, path, data in strays:
        with contextlib.suppress(OSError, MpfsError):
            if disk.read(f"{root}/{path}", len(data)) == data:
                os.unlink(f"{root}/{path}")
                os.removedirs(os.path.dirname(f"{root}/{path}"))


def _in_worktree(layout: Layout, worktree: Layout) -> list[Stray]:
    """One worktree's strays.

    Git may list a folder that another repository has by now. What git tracks is not moved.
    """
    root = worktree.root
    is_apart = worktree.private == layout.private and root != layout.base("private")
    if not is_apart or paths.is_link(f"{root}/private"):
        return []
    tracked = set(os.fsdecode(gitrun.run(root, "ls-files", "-z", "--", "private")).split("\0"))
    found = []
    for parent, _, names in os.walk(f"{root}/private"):
        folder = os.path.relpath(parent, root).replace(os.sep, "/")
        for path in (f"{folder}/{name}" for name in names if name.lower().endswith(EXTENSIONS)):
            if not path.startswith("private/.") and path not in tracked and disk.is_text(path):
                with contextlib.suppress(FileError):
                    data = disk.read(f"{root}/{path}", limits.HISTORY_BYTES)
                    found += [Stray(root, path, data)] if data else []
    return found


def _take_fact(batch: "Batch", place: Place, stray: Stray) -> None:
    from mpfs.store import factfile

    file, present = factfile.parse(stray.data, place.path), batch.load(place)
    if present:
        here = batch.files.layout.locate(place.path)
        is_newer = os.stat(f"{stray.root}/{stray.path}").st_mtime >= os.stat(here).st_mtime
        batch.record(place, present.fields if is_newer else file.fields, "replace")
        if not is_newer:
            return
    batch.save(place, file, {})
