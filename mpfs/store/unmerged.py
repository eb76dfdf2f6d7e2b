"""Files that git has not finished merging."""

import contextlib
import os

from mpfs.store import disk, gitrun
from mpfs.store.layout import Layout, git_folder

Stages = dict[int, str]
"""Blob ids by git's numbers: 1 is the base, 2 ours and 3 theirs."""

DISPLACED = "was moved in a merge, and where it belongs is not settled; run `mpfs resolve`"
# One of these is there after a merge, rebase, cherry-pick, revert or stash that has stopped.
_SIGNS = ("MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE", "REBASE_HEAD", "rebase-apply")


def stages_of(layout: Layout) -> dict[str, Stages]:
    """The sides of each unmerged file, by its path in the vault."""
    found: dict[str, Stages] = {}
    for entry in gitrun.listed(layout.root, [], "--unmerged") if layout.repository else ():
        said, _, path = entry.partition("\t")
        mode, blob, stage = said.split()
        if mode.startswith("100"):
            found.setdefault(path, {})[int(stage)] = blob
    return found


def is_displaced(stages: Stages) -> bool:
    """Whether git has put a file where only one side had it, or neither.

    It may hold text that the other side wrote for a stricter scope, so it must not be served.
    """
    return stages.keys() - {0} in ({2}, {3})


def displaced(layout: Layout) -> set[str]:
    if not state(layout):
        return set()
    return {path for path, found in stages_of(layout).items() if is_displaced(found)}


def state(layout: Layout) -> int:
    """A number for the merge that is under way.

    Changes whenever `displaced` may, and costs no run of git. 0 if nothing can be unmerged.
    """
    if layout.repository is None:
        return 0
    folder = git_folder(layout.repository)
    with contextlib.suppress(OSError):
        if any(os.access(f"{folder}/{name}", os.F_OK) for name in _SIGNS):
            return disk.stamp("index", os.stat(f"{folder}/index")) % disk.STAMP_RANGE or 1
    return 0
