"""The project's files that an anchor or a knowledge path covers, and their git blob ids.

Git knows which files are ignored, but asking it takes as long as a whole search. So its answer
is kept, with the stamps of the folders and ignore files that it depends on, and each file's blob
id is kept with the file's stamp. A repeated question costs one `lstat` for each of those.
"""

import contextlib
import hashlib
import os
import sqlite3
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.errors import MpfsError
from mpfs.index.catalog import BusyError, Catalog, DamagedError
from mpfs.model import about_paths
from mpfs.store import disk, gitrun
from mpfs.store.layout import Layout
from mpfs.store.paths import inside, is_of_a_vault

_Memo = dict[str, Any]  # "watched": {path: stamp}, "files": {path: [stamp, blob id]}
_NEVER_SOURCE = frozenset(("node_modules", "__pycache__"))  # stands in for ignore rules
_TEXT_BYTES = 32 * 1024 * 1024
READ_BYTES = 8 * 1024 * 1024


class Version(NamedTuple):
    """A text file at one time: its blob id, and its text with LF line ends."""

    blob: str
    text: str


class Project:
    """The working tree, for one operation. Call `save` at its end to keep what was learnt."""

    commit: str | None = None
    """The commit that the files are read from. None for the working tree."""

    def __init__(self, layout: Layout, catalog: Catalog) -> None:
        self._layout, self._catalog = layout, catalog
        self._top = layout.project
        self._memos: dict[str, Any] = {}
        self._blobs: dict[str, dict[str, str]] = {}
        self._changed: set[str] = set()

    def documents(self, pattern: str) -> list[str]:
        """The files that `pattern` covers and git does not ignore."""
        return list(self._listing(pattern)["files"])

    def blobs(self, anchor: str) -> dict[str, str]:
        """The blob id of each file that `anchor` covers. A file named outright may be ignored."""
        if anchor not in self._blobs:
            files = self._listing(anchor, keep_named_file=True)["files"]
            self._blobs[anchor] = found = {}
            for path, known in files.items():
                try:
                    status = os.lstat(f"{self._top}/{path}")
                    if not known or known[0] != disk.stamp(path, status):
                        blob = blob_id(f"{self._top}/{path}", status)
                        files[path] = known = [disk.settled_stamp(path, status), blob]
                        self._changed.add(f"anchor {anchor}")
                except OSError:
                    continue
                if known[1]:
                    found[path] = known[1]
        return self._blobs[anchor]

    def has(self, path: str) -> bool:
        return bool(self._mode(path))

    def version(self, path: str) -> Version | None:
        """A file's text. None for what is absent, a link, binary or very large."""
        with contextlib.suppress(MpfsError):
            if self._is_inside(path):
                return version_of(disk.read(f"{self._top}/{path}", READ_BYTES))
        return None

    def memo(self, name: str) -> Any:
        """What `keep` was given, in this operation or an earlier one. None if it is lost."""
        if name not in self._memos:
            self._memos[name] = None
            # This may follow a write, which a fault of the index must not cause to be made again.
            with contextlib.suppress(sqlite3.Error, DamagedError, ValueError, TypeError):
                self._memos[name] = self._catalog.memo(name)
        return self._memos[name]

    def keep(self, name: str, value: object) -> None:
        self._memos[name] = value
        self._changed.add(name)

    def save(self) -> None:
        if self._changed:
            with contextlib.suppress(BusyError, sqlite3.Error), self._catalog.writing(wait=False):
                for name in self._changed:
                    self._catalog.put_memo(name, self._memos[name])

    def _listing(self, pattern: str, *, keep_named_file: bool = False) -> _Memo:
        name = f"{'anchor' if keep_named_file else 'documents'} {pattern}"
        memo: _Memo = self.memo(name) or {"watched": {}, "files": {}}
        is_file = self._is_inside(pattern) and stat.S_ISREG(self._mode(pattern))
        if is_file and keep_named_file:
            memo = {"watched": {}, "files": {pattern: memo["files"].get(pattern)}}
        elif not memo["watched"] or any(self._stamp(p) != s for p, s in memo["watched"].items()):
            start = pattern if self._mode(pattern) else about_paths.fixed_part(pattern)
            paths, watched = (
                self._list(start) if self._is_inside(f"{start}/.") or is_file else ([], [])
            )
            memo = {
                "watched": {path: self._stamp(path, settled=True) for path in watched},
                "files": {p: memo["files"].get(p) for p in paths if about_paths.covers(pattern, p)},
            }
            self._changed.add(name)
        self._memos[name] = memo
        return memo

    def _list(self, start: str) -> tuple[list[str], set[str] | list[str]]:
        """The files at or below `start`, and the paths whose stamps that answer depends on."""
        if not self._mode(start):
            return [], []
        listed = self._from_git(start)
        paths = sorted(self._walk(start)) if listed is None else listed
        vault = self._layout.prefix
        ours = (vault,) if vault else ("shared/", "protected/", "private/")
        paths = [path for path in paths if not path.startswith(ours) and disk.is_text(path)]
        paths = [path for path in paths if not is_of_a_vault(self._top, path)]
        folders = {start} | {above for p in paths for above in _above(p) if len(above) > len(start)}
        folders |= {path.rpartition("/")[0] or "." for path in paths if path != start}
        linked = tuple(f"{path}/" for path in folders if stat.S_ISLNK(self._mode(path)))
        rules = {f"{folder}/.gitignore" for folder in (".", *folders, *_above(start))}
        watched = folders | self._empty_folders(folders) | rules | {".git/info/exclude"}
        return [path for path in paths if not path.startswith(linked)], watched

    def _from_git(self, start: str) -> list[str] | None:
        """The files that git does not ignore. It is asked in the folder, for a submodule's sake."""
        if not self._layout.repository:
            return None
        folder, _, name = (
            (start, "", ".") if stat.S_ISDIR(self._mode(start)) else start.rpartition("/")
        )
        arguments = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", name)
        output = gitrun.attempt(f"{self._top}/{folder}", *arguments)
        if output is None:
            return None
        lead = "" if folder in ("", ".") else f"{folder}/"
        return sorted({lead + path for path in os.fsdecode(output).split("\0") if path})

    def _walk(self, start: str) -> Iterator[str]:
        if not stat.S_ISDIR(self._mode(start)):
            yield start
            return
        for name in disk.names_in(f"{self._top}/{start}"):
            if not name.startswith(".") and name not in _NEVER_SOURCE:
                yield from self._walk(name if start == "." else f"{start}/{name}")

    def _empty_folders(self, folders: set[str]) -> set[str]:
        """The folders below these that have no files. Git lists none, but one may get some."""
        found: set[str] = set()
        pending = [(folder, False) for folder in folders]
        while pending and len(found) < 500:
            folder, must_be_bare = pending.pop()
            with contextlib.suppress(OSError):
                entries = list(os.scandir(f"{self._top}/{folder}"))
                inner = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
                if must_be_bare and len(inner) < len(entries):
                    continue
                for path in (name if folder == "." else f"{folder}/{name}" for name in inner):
                    if path not in folders and path != ".git" and f"{path}/" != self._layout.prefix:
                        found.add(path)
                        pending.append((path, True))
        return found

    def _is_inside(self, path: str) -> bool:
        try:
            inside(self._top, path)
        except MpfsError:
            return False
        return ".git" not in path.lower().split("/")

    def _mode(self, path: str) -> int:
        try:
            return os.lstat(f"{self._top}/{path}").st_mode
        except OSError:
            return 0

    def _stamp(self, path: str, *, settled: bool = False) -> int:
        try:
            status = os.lstat(f"{self._top}/{path}")
        except OSError:
            return 0
        return (disk.settled_stamp if settled else disk.stamp)(path, status)


def blob_id(path: str, status: os.stat_result, kind: str = "sha1") -> str:
    """Git's id for the file with LF line ends, so that every checkout agrees."""
    if stat.S_ISLNK(status.st_mode):
        return blob_id_of(os.fsencode(os.readlink(path)), kind)
    if not stat.S_ISREG(status.st_mode):
        return ""
    with open(path, "rb") as file:
        if status.st_size <= _TEXT_BYTES:
            return blob_id_of(file.read(), kind)
        digest = hashlib.new(kind, b"blob %d\0" % status.st_size, usedforsecurity=False)
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def blob_id_of(data: bytes, kind: str = "sha1") -> str:
    if b"\0" not in data[:8000]:
        data = data.replace(b"\r\n", b"\n")
    return hashlib.new(kind, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def version_of(data: bytes | None) -> Version | None:
    if data is None or len(data) > READ_BYTES or b"\0" in data[:8000]:
        return None
    text = data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
    return Version(blob_id_of(data), text)


def _above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
