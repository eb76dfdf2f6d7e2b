"""Commits, trees and blobs. Names from outside reach git on its input, never as arguments."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import UsageError, VaultError
from mpfs.store import gitrun
from mpfs.store.layout import Layout

SUBMODULE = "160000"


class DatedCommit(NamedTuple):
    id: str
    time: int


class TreeEntry(NamedTuple):
    mode: str
    blob: str


def top_of(layout: Layout) -> str:
    if layout.repository is None:
        raise VaultError(f"{layout.root} is in no git repository, so it has no revisions")
    return layout.repository


def committed_folders(layout: Layout) -> list[str]:
    return [f"{layout.prefix}shared", f"{layout.prefix}protected"]


def is_file(mode: str) -> bool:
    """Whether a mode is a plain file's: not a link's, a submodule's or nothing's."""
    return mode.startswith("100")


def find(top: str, name: str) -> DatedCommit | None:
    """The commit that `name` means. It is peeled apart, as `:/words` takes no suffix."""
    try:
        found = described(top, [name]).get(name)
    except VaultError:  # git dies of some names, such as `@{u}` with no upstream
        gitrun.run(top, "rev-parse", "--git-dir")  # unless the fault is not in the name
        return None
    peeled = f"{found[0]}^{{commit}}" if found else ""
    commit = described(top, [peeled]).get(peeled)
    if commit is None:
        return None
    header = read(top, [commit[0]], None)[commit[0]].partition(b"\ncommitter ")[2]
    seconds = header.partition(b"\n")[0].rpartition(b"> ")[2].partition(b" ")[0]
    return DatedCommit(commit[0], int(seconds) if seconds.isdigit() else 0)


def resolve(top: str, name: str) -> DatedCommit:
    if revision := find(top, name):
        return revision
    raise UsageError(
        f"{name[:80]!r} is no commit of this repository; check the name, or fetch it first"
    )


def tree(top: str, commit: str, paths: Iterable[str] = ()) -> dict[str, TreeEntry]:
    """Everything in a commit at or below `paths`, by its path in the repository."""
    listed = gitrun.run(top, "ls-tree", "-r", "-z", commit, "--", *paths)
    entries = {}
    for line in os.fsdecode(listed).split("\0")[:-1]:
        head, _, path = line.partition("\t")
        mode, _, blob = head.split(" ")
        entries[path] = TreeEntry(mode, blob)
    return entries


def read(top: str, names: Iterable[str], limit: int | None = limits.FACT_BYTES) -> dict[str, bytes]:
    """Those of the objects that git has. Keeping to a `limit` takes a second run of git."""
    wanted = _askable(names)
    if limit is not None:
        wanted = [name for name, (_, size) in described(top, wanted).items() if size <= limit]
    output, found, start = _ask(top, "--batch", wanted), {}, 0
    for name in wanted:
        end = output.index(b"\n", start)
        size, start = output[start:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            found[name] = output[start : start + int(size)]
            start += int(size) + 1
    return found


def described(top: str, names: list[str]) -> dict[str, tuple[str, int]]:
    """The id and size of each name that git knows."""
    names = _askable(names)
    lines = (line.split(b" ") for line in _ask(top, "--batch-check", names).split(b"\n"))
    return {
        name: (words[0].decode(), int(words[-1]))
        for name, words in zip(names, lines, strict=False)
        if words[-1].isdigit()
    }


def _askable(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name and not {"\n", "\r", "\0"} & set(name)]


def _ask(top: str, how: str, names: list[str]) -> bytes:
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    return gitrun.run(top, "cat-file", how, stdin=asked) if names else b""


def is_partial(top: str) -> bool:
    """Whether this clone fetches objects only as they are needed."""
    return bool(gitrun.attempt(top, "config", "--get-regexp", r"^remote\..*\.promisor$"))


def lacking(top: str, commits: list[str]) -> set[str]:
    """The objects of these commits that a partial clone has not fetched. This fetches none."""
    how = ("rev-list", "--objects", "--no-walk", "--missing=print", "--stdin")
    listed = gitrun.run(top, *how, stdin="\n".join(commits).encode()).decode(errors="replace")
    return {line[1:] for line in listed.split("\n") if line.startswith("?")}
