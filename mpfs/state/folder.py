"""The folder that holds a vault's local state, kept with the vault and not with its path.

The folder is named after the path, and a note in it says which vault it is for. Nothing is written
in the repository for this: a vault is known by the times of files that are made once and then left
alone, which a move keeps and a new repository does not share.
"""

import contextlib
import json
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.errors import MpfsError
from mpfs.store import disk, gitrun, home
from mpfs.store.layout import SETTINGS_NAME, Layout

_NOTE = "vault.json"
_IN_GIT = ("description", "info", "objects/info")
_IN_VAULT = (SETTINGS_NAME, ".gitignore", "fact.schema.json", "private/.gitignore")
_FIRST_COMMITS = 20
_START_BYTES = 16384


class Note(NamedTuple):
    """Says which vault a state folder is for.

    `marks` tell this very vault. `origins` tell its project, so a fresh clone of it too.
    """

    root: str
    marks: list[str]
    origins: list[str]


def candidates(private: str) -> Iterator[str]:
    """For the vault with this private folder: its state folder, then a stand-in for that."""
    for folder in home.writable("data", "vaults", home.name_for(private)):
        with contextlib.suppress(OSError, MpfsError):
            _claim(folder, Layout.at(os.path.dirname(private)))
        yield folder


def claim(layout: Layout) -> None:
    """Tell a new vault from any that had its path, before its first commit makes that harder."""
    next(candidates(layout.private), None)


def _claim(folder: str, layout: Layout) -> None:
    now, noted = _describe(layout), _read(folder)
    if now == noted:
        return
    if not any(name[0] != "." for name in disk.names_in(folder)):
        _fetch(folder, layout, now)
    elif not _is_own(folder, layout, now, noted):
        _set_aside(folder, noted)
        _fetch(folder, layout, now)
    os.makedirs(folder, 0o700, exist_ok=True)
    draft = f"{folder}/.{os.urandom(6).hex()}.tmp"
    disk.write_new(draft, json.dumps(now).encode(), sync=False)
    os.replace(draft, f"{folder}/{_NOTE}")


def _describe(layout: Layout) -> Note:
    root, marks = layout.base("private"), []
    for name, status in _landmarks(layout).items():
        # A move to another disk changes inodes, so they count only where times are shared: by the
        # files of one checkout, and on a disk that keeps whole seconds.
        is_shared = (layout.git_dir and name in _IN_VAULT) or not status.st_mtime_ns % 10**9
        marks.append(f"{name} {status.st_mtime_ns} {status.st_ino if is_shared else ''}")
    if not layout.git_dir:
        return Note(root, marks, [])
    commits = re.findall(r"(?m)^\w+ (\w{40,64}) ", _start_of(f"{layout.git_dir}/logs/HEAD"))
    remotes = re.findall(r"(?m)^\s*url\s*=\s*(\S+)", _start_of(f"{layout.git_dir}/config"))
    # An address may hold a password.
    addresses = [f"remote {zlib.crc32(os.fsencode(remote)):08x}" for remote in remotes]
    return Note(root, marks, commits[:_FIRST_COMMITS] + addresses)


def _landmarks(layout: Layout) -> dict[str, os.stat_result]:
    files = {name: f"{layout.base('private')}/{name}" for name in _IN_VAULT}
    if layout.git_dir:
        files |= {f"{layout.prefix} git {name}": f"{layout.git_dir}/{name}" for name in _IN_GIT}
    found = {}
    for name, path in files.items():
        with contextlib.suppress(OSError):
            found[name] = os.lstat(path)
    return found


def _is_own(folder: str, layout: Layout, now: Note, noted: Note | None) -> bool:
    """Whether the state at this vault's path is this vault's, or that of an earlier clone."""
    if noted is None:  # a release that kept no note
        written = [entry.stat().st_mtime for entry in os.scandir(folder) if entry.name[0] != "."]
        made = min((status.st_mtime for status in _landmarks(layout).values()), default=0)
        return made <= max(written, default=made) or _is_committed(layout)
    if not noted.marks or set(noted.marks) & set(now.marks):
        return True
    if not _is_committed(layout):
        return False
    if any(origin.startswith("remote") and origin in now.origins for origin in noted.origins):
        return True
    asked = "".join(f"{each}\n" for each in noted.origins if not each.startswith("remote"))
    answer = gitrun.attempt(layout.root, "cat-file", "--batch-check", stdin=asked.encode())
    return b" commit " in (answer or b"")


def _is_committed(layout: Layout) -> bool:
    name = f"HEAD:{layout.prefix}{SETTINGS_NAME}"
    top = layout.repository
    return bool(top) and gitrun.attempt(top or "", "cat-file", "-e", name) is not None


def _set_aside(folder: str, noted: Note | None) -> None:
    """Rename another vault's state out of the way, as that vault may only have moved.

    Of two processes that try this, the name lets one succeed.
    """
    with contextlib.suppress(OSError):
        os.rename(folder, f"{folder}~{zlib.crc32(repr(noted).encode()):08x}")


def _fetch(folder: str, layout: Layout, now: Note) -> None:
    """Take over the state that this vault left at an earlier path. A copy of it takes nothing."""
    parent = os.path.dirname(folder)
    others = {f"{parent}/{name}" for name in disk.names_in(parent)} - {folder}
    notes = {other: _read(other) for other in sorted(others)}
    for other, noted in notes.items():
        if noted and set(noted.marks) & set(now.marks) and _has_left(noted, now):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
            os.rename(other, folder)
            _rename_copies(folder, noted.root, now.root)
            return
    for other, noted in notes.items():
        if noted is None and _has_copied(other, layout):
            import shutil

            shutil.copytree(other, folder, dirs_exist_ok=True)  # its vault may still be in use
            return


def _has_left(noted: Note, now: Note) -> bool:
    if noted.root == now.root or not os.path.isdir(noted.root):
        return True
    return not set(noted.marks) & set(_describe(Layout.at(noted.root)).marks)


def _has_copied(folder: str, layout: Layout) -> bool:
    """Whether state with no note is this vault's, by its copy of a private fact that is here."""
    if not os.path.exists(f"{folder}/copies.db") or not os.path.isdir(layout.private):
        return False
    sql = "SELECT path, data FROM copies WHERE path LIKE 'private/%' AND same NOT NULL LIMIT 100"
    with contextlib.suppress(sqlite3.Error, MpfsError), _copies_in(folder) as db:
        return any(
            b"\ncreated: " in data and data == disk.read(layout.guarded(path), len(data))
            for path, data in db.execute(sql).fetchall()
        )
    return False


def _rename_copies(folder: str, old: str, new: str) -> None:
    """Give the copies of committed facts, kept under their whole path, the vault's new one."""
    sql = "UPDATE OR IGNORE copies SET path = ? || substr(path, ?) WHERE path > ? AND path < ?"
    with contextlib.suppress(sqlite3.Error, UnicodeError), _copies_in(folder) as db:
        db.execute(sql, (new, len(old) + 1, f"{old}/", f"{old}0"))


def _copies_in(folder: str) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(f"{folder}/copies.db", 1, isolation_level=None))


def _read(folder: str) -> Note | None:
    try:
        root, marks, origins = json.loads(_start_of(f"{folder}/{_NOTE}"))
        return Note(str(root), [*map(str, marks)], [*map(str, origins)])
    except (ValueError, TypeError):
        return None


def _start_of(path: str) -> str:
    with contextlib.suppress(MpfsError):
        return (disk.read(path, _START_BYTES) or b"").decode(errors="replace")
    return ""
