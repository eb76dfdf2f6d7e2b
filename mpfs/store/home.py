"""The user's own folders: settings, rebuildable caches, and local state that is not rebuildable."""

import contextlib
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from typing import Literal

Kind = Literal["config", "cache", "data"]


def folder(kind: Kind) -> str:
    if home := os.environ.get("MPFS_HOME"):
        home = os.path.abspath(os.path.expanduser(home))
        return home if kind == "config" else os.path.join(home, kind)
    named = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if os.path.isabs(named):
        return os.path.join(named, "mpfs")
    if sys.platform == "win32":
        base = os.environ.get("APPDATA" if kind == "config" else "LOCALAPPDATA", "~")
        return os.path.join(os.path.expanduser(base), "mpfs", kind)
    if sys.platform == "darwin":
        base = "~/Library/Caches" if kind == "cache" else "~/Library/Application Support"
    else:
        base = {"config": "~/.config", "cache": "~/.cache", "data": "~/.local/share"}[kind]
    return os.path.join(os.path.expanduser(base), "mpfs")


def settings_file() -> str:
    return os.path.join(folder("config"), "settings.toml")


def candidates(kind: Kind, *parts: str) -> Iterator[str]:
    """Where a folder belongs, then its stand-in for sandboxes whose home is read-only or gone."""
    if os.path.isabs(base := folder(kind)):
        yield os.path.join(base, *parts)
    if stand_in := _temporary_folder():
        yield os.path.join(stand_in, kind, *parts)


def writable(kind: Kind, *parts: str) -> Iterator[str]:
    """Those of `candidates` that exist or could be made, readable by this user alone."""
    for path in candidates(kind, *parts):
        try:
            os.makedirs(path, 0o700, exist_ok=True)
        except OSError:
            continue
        if os.access(path, os.W_OK):
            yield path


def _temporary_folder() -> str | None:
    """This user's own temporary folder.

    Not from `tempfile`, whose last resort is the current folder: the user's repository.
    """
    user = os.getuid() if hasattr(os, "getuid") else 0
    named = (os.environ.get(name, "") for name in ("TMPDIR", "TEMP", "TMP"))
    for place in filter(os.path.isabs, (*named, "/tmp", "/var/tmp")):
        path = os.path.join(place, f"mpfs-{user}")
        with contextlib.suppress(OSError):
            os.mkdir(path, 0o700)
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode) and status.st_uid == user:
                return path
    return None


def name_for(path: str) -> str:
    """A folder name that stands for a path, and shows which project it is."""
    raw = os.fsencode(os.path.normcase(path))
    words = [part for part in path.split(os.sep) if part not in (".mpfs", "private")]
    label = "".join(char for char in words[-1] if char.isascii() and char.isalnum())[:24]
    return f"{label}-{zlib.crc32(raw):08x}{zlib.crc32(raw[::-1]):08x}"
