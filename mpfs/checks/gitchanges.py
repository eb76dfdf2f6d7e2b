"""Changes as git has them: in the working tree, in the index, over a range, or in each commit.

Only the files whose text a check needs are read.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from mpfs import limits
from mpfs.checks.change import UNREAD, FileChange, with_renames
from mpfs.checks.rulebook import Rulebook
from mpfs.errors import FileError
from mpfs.git import compare, log, objects
from mpfs.git.log import Change, Commit
from mpfs.store import disk, gitrun

ON_DISK = "on disk"  # in place of a blob's id
_COMMITS_AT_ONCE = 20


class Status(NamedTuple):
    """`head` is empty before the first commit."""

    head: str
    changes: list[Change]


def status(top: str, *, staged: bool = False) -> Status:
    """What differs from HEAD: in the working tree, untracked files included, or in the index."""
    how = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    which = ("--ignore-submodules", "-uno" if staged else "-uall")
    # Under `git commit -a`, a hook is handed the index that is about to be committed.
    index = os.environ.get("GIT_INDEX_FILE") if staged else None
    variables = {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
    head, found = "", dict[str, Change]()
    for line in os.fsdecode(gitrun.run(top, "status", *how, *which, env=variables)).split("\0"):
        if line.startswith("# branch.oid ") and "(" not in line:
            head = line.split()[2]
        elif line.startswith("? ") and not line.endswith("/"):
            known = found.get(line[2:], Change("A", line[2:], line[2:], "", ""))
            found[line[2:]] = known._replace(new=ON_DISK)
        elif line.startswith("u "):
            *_, ours, _, path = line.split(" ", 10)
            found[path] = Change("U", path, path, ours.strip("0") and ours, ON_DISK)
        elif line.startswith("1 ") and not (staged and line[2] == "."):
            _, _, _, was, in_index, on_disk, old, new, path = line.split(" ", 8)
            mode, new = (in_index, new) if staged else (on_disk, ON_DISK)
            sides = (it if objects.is_file(m) else "" for m, it in ((was, old), (mode, new)))
            found[path] = Change("M", path, path, *sides)
    return Status(head, [each for each in found.values() if each.old != each.new])


def uncommitted(top: str, book: Rulebook, *, staged: bool) -> list[FileChange]:
    """In the middle of a merge, what the other side wrote is old code too."""
    changes = status(top, staged=staged).changes
    blobs = _blobs(top, book, changes)
    if changes and (merged := objects.find(top, "MERGE_HEAD")):
        theirs = versions(top, merged.id, (change.path for change in changes))
        return with_renames(
            [
                each
                for it in changes
                if (
                    each := against(
                        it.path,
                        [_side(it.old, it, blobs), theirs.get(it.path)],
                        _side(it.new, it, blobs),
                    )
                )
            ]
        )
    return _read(changes, blobs)


def in_range(top: str, book: Rulebook, given: str) -> list[FileChange]:
    """`A...B` is what B changed since it left A. With `A` alone, B is the working tree."""
    old, new = compare.ends(top, given if ".." in given else f"{given}...")
    changes = log.between(top, old or "", new or "", "-M")
    if ".." not in given:
        since = {change.path: change for change in changes}
        for change in status(top).changes:
            since[change.path] = since.get(change.path, change)._replace(new=change.new)
        changes = list(since.values())
    return _read(changes, _blobs(top, book, changes))


def recent_commits(top: str, most: int) -> list[Commit]:
    """The last first-parent commits. The oldest of a shallow clone only seems to add every file."""
    commits = log.commits(top, [], "--first-parent", "--diff-merges=first-parent", most=most)
    if commits and not commits[-1].parents:
        is_cut = gitrun.run(top, "rev-parse", "--is-shallow-repository").startswith(b"true")
        return commits[:-1] if is_cut else commits
    return commits


def of_commits(
    top: str, book: Rulebook, commits: list[Commit]
) -> Iterator[tuple[Commit, list[FileChange]]]:
    """Git reads the next few commits' files while these are judged. It fetches none."""
    batches = [
        commits[at : at + _COMMITS_AT_ONCE] for at in range(0, len(commits), _COMMITS_AT_ONCE)
    ]

    ends = [name for commit in commits for name in (commit.id, *commit.parents[:1])]
    lacking = objects.lacking(top, ends) if commits and objects.is_partial(top) else set()

    def wanted(batch: list[Commit]) -> list[str]:
        return [it for commit in batch for it in _wanted(book, commit.changes) if it not in lacking]

    def read(names: list[str]) -> dict[str, bytes]:
        return objects.read(top, names, limits.CHECKED_BYTES)

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, wanted(batches[0]) if batches else [])
        for batch, following in zip(batches, [*batches[1:], []], strict=False):
            blobs, coming = coming.result(), reader.submit(read, wanted(following))
            for commit in batch:
                yield commit, _read(commit.changes, blobs)


def versions(top: str, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Those of these files that a commit has."""
    named = {f"{commit}:{path}": path for path in paths} if commit else {}
    blobs = objects.read(top, named, limits.CHECKED_BYTES)
    unread = objects.described(top, [name for name in named if name not in blobs])
    return {
        path: blobs.get(it, UNREAD) for it, path in named.items() if it in blobs or it in unread
    }


def on_disk(top: str, path: str) -> bytes | None:
    """A link, a folder or a file that cannot be read is there, but has no text."""
    try:
        return disk.read(os.path.join(top, path), limits.CHECKED_BYTES)
    except (FileError, OSError):
        return UNREAD


def against(path: str, earlier: list[bytes | None], now: bytes | None) -> FileChange | None:
    """The change from any of several earlier versions. A line that one of them has is not new."""
    if now in earlier and now != UNREAD:
        return None
    known = [each for each in dict.fromkeys(earlier) if each is not None]
    return FileChange.of_bytes(path, b"\n".join(known) if known else None, now)


def _wanted(book: Rulebook, changes: list[Change]) -> list[str]:
    """The blobs to read. A removed file may be the old name of a created one."""
    needed = [it for it in changes if any(r.check.reads_text for r in book.for_file(it.path))]
    if any(not it.old and book.for_file(it.path) for it in changes):
        needed += [it for it in changes if not it.new or (not it.old and book.for_file(it.path))]
    return [blob for it in needed for blob in (it.old, it.new) if blob and blob != ON_DISK]


def _blobs(top: str, book: Rulebook, changes: list[Change]) -> dict[str, bytes]:
    blobs = objects.read(top, _wanted(book, changes), limits.CHECKED_BYTES)
    covered = (it.path for it in changes if it.new == ON_DISK and book.for_file(it.path))
    return blobs | {f"{ON_DISK} {path}": on_disk(top, path) or b"" for path in covered}


def _side(blob: str, change: Change, blobs: dict[str, bytes]) -> bytes | None:
    name = f"{ON_DISK} {change.path}" if blob == ON_DISK else blob
    return blobs.get(name, UNREAD) if blob else None


def _read(changes: list[Change], blobs: dict[str, bytes]) -> list[FileChange]:
    return with_renames(
        [
            FileChange.of_bytes(
                it.path, _side(it.old, it, blobs), _side(it.new, it, blobs), it.source
            )
            for it in changes
            if it.old or it.new
        ]
    )
