"""Listing a vault's files with their stamps. Every command does this, so it is kept tight."""

import contextlib
import os

from mpfs.model.fields import SCOPES
from mpfs.store.disk import is_text, stamp
from mpfs.store.layout import Layout

_BY_DESCRIPTOR = os.scandir in os.supports_fd


def stamps(layout: Layout, scopes: tuple[str, ...] = SCOPES) -> dict[str, int]:
    """Every file in the scopes that is not hidden. Links are listed, and never followed.

    A folder that cannot be read is listed too, with a closing slash.
    """
    found: dict[str, int] = {}
    for scope in scopes:
        if os.path.islink(layout.locate(scope)):
            found[scope] = stamp(scope, os.lstat(layout.locate(scope)))
            continue
        folders: list[str] = [scope]
        while folders:
            folder = folders.pop()
            try:
                _list(layout, folder, found, folders)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                with contextlib.suppress(OSError):
                    found[f"{folder}/"] = stamp(f"{folder}/", os.lstat(layout.locate(folder)))
    return found


def why_unreadable(location: str) -> str | None:
    """What stops the files of a folder from being listed, if anything does."""
    try:
        os.stat(f"{location}/.")  # with no right to enter, it can be listed and no more
        with os.scandir(location) as entries:
            next(entries, None)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return error.strerror or "no access"
    return None


def _list(layout: Layout, folder: str, found: dict[str, int], folders: list[str]) -> None:
    location = f"{layout.locate(folder)}/."  # which takes the right to enter it
    # Looking names up from an open folder spares the kernel each path: an eighth of a scan.
    handle = os.open(location, os.O_RDONLY | os.O_DIRECTORY) if _BY_DESCRIPTOR else None
    try:
        for entry in os.scandir(location if handle is None else handle):
            if entry.name[0] == ".":
                continue
            path = f"{folder}/{entry.name}"
            if not path.isascii() and not is_text(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(path)
                continue
            try:
                # Windows leaves the inode out of a listing, and it is part of the stamp.
                status = (
                    entry.stat(follow_symlinks=False) if _BY_DESCRIPTOR else os.lstat(entry.path)
                )
            except OSError:
                continue
            found[path] = stamp(path, status)
    finally:
        if handle is not None:
            os.close(handle)
