"""Which files changed, in commits and since. A user's git settings do not alter the answers."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.git import objects
from mpfs.store import gitrun

_RAW = ("--raw", "-z", "--no-abbrev", "--no-color", "--no-relative", "--no-renames")
_HEADER = "--format=%H%x00%P%x00%at%x00%ae%x00%s"


class Change(NamedTuple):
    """One file's change.

    `old` and `new` are blob ids, empty where there is no file. `source` is a rename's start.
    """

    status: str
    source: str
    path: str
    old: str
    new: str


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    author: str
    subject: str
    changes: list[Change]


def commits(
    top: str, paths: list[str], *options: str, start: str = "HEAD", most: int = 0
) -> list[Commit]:
    """The commits that touch `paths`, newest first; none before the first commit.

    A merge lists what differs from every parent. With `most`, only that many come, and by their
    dates alone: a strict order means reading all.
    """
    order = f"--max-count={most}" if most else "--date-order"
    how = ("-c", "--root", order, "--no-show-signature", "--no-follow", "--encoding=UTF-8")
    output = gitrun.attempt(top, "log", _HEADER, *_RAW, *how, *options, start, "--", *paths)
    return _commits(output or b"")


def against(top: str, base: str, others: list[str], paths: list[str]) -> list[Commit]:
    """Each of `others` with its differences from `base`, in one run of git."""
    pairs = "".join(f"{other} {base}\n" for other in others).encode()
    how = ("diff-tree", "--stdin", "--always", "-r", _HEADER, *_RAW)
    return _commits(gitrun.run(top, *how, "--", *paths, stdin=pairs))


def between(top: str, old: str, new: str, *options: str) -> list[Change]:
    return _changes(gitrun.run(top, "diff-tree", "-r", *_RAW, *options, old, new, "--"))


def since(top: str, old: str, *options: str) -> list[Change]:
    """Tracked files that may differ from a commit. Some were only saved again."""
    return _changes(gitrun.attempt(top, "diff-index", *_RAW, *options, old, "--") or b"")


def _commits(output: bytes) -> list[Commit]:
    found: list[Commit] = []
    words = iter(os.fsdecode(output).split("\0"))
    for word in words:
        word = word.lstrip("\n")
        if word.startswith(":"):
            found[-1].changes.append(_change(word, words))
        elif word:
            parents, time, author, subject = (next(words) for _ in range(4))
            found.append(Commit(word, parents.split(), int(time or 0), author, subject, []))
    return found


def _changes(output: bytes) -> list[Change]:
    words = iter(os.fsdecode(output).split("\0"))
    return [_change(word, words) for word in words if word]


def _change(head: str, words: Iterator[str]) -> Change:
    """One change. `head` is a mode for each side, then an id for each, then the status."""
    *sides, status = head.lstrip(":").split(" ")
    modes, ids = sides[: len(sides) // 2], sides[len(sides) // 2 :]
    source = next(words)
    path = next(words) if status[0] in "RC" and len(ids) == 2 else source
    old, new = (ids[side] if objects.is_file(modes[side]) else "" for side in (0, -1))
    return Change(status[0], source, path, old, new)
