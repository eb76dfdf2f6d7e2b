"""A commit's facts and documents as plain files in the user's cache, where they can be indexed."""

import contextlib
import errno
import hashlib
import os
import time

from mpfs.errors import StorageError
from mpfs.git import objects, states
from mpfs.git.snapshot import Snapshot
from mpfs.index.generations import Generations
from mpfs.store import disk, home
from mpfs.store.layout import DEFAULT_NAME, Layout
from mpfs.store.paths import is_plain

_KEPT = 5
_IN_USE_FOR = 600.0  # seconds in which another process may still be reading one
_UNFIT_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOTDIR, errno.EEXIST)


def export(layout: Layout, snapshot: Snapshot, documents: list[str]) -> Layout:
    """The exported vault. Commits with the same facts and documents share one, and its index."""
    files = {f"{DEFAULT_NAME}/{place.path}": blob for place, blob in snapshot.facts().items()}
    files |= {
        path: snapshot.tree[path].blob
        for path in documents
        if not path.lower().startswith(f"{DEFAULT_NAME}/")
    }
    files |= dict.fromkeys(_newest_records(layout, snapshot), "")
    files = {path: blob for path, blob in files.items() if is_plain(path) and disk.is_text(path)}
    base = next(home.writable("cache", "revisions", home.name_for(layout.root)), None)
    if base is None:
        raise StorageError("an old revision needs a cache; set MPFS_HOME to a writable folder")
    name = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]
    folder = os.path.join(os.path.realpath(base), name)
    try:
        os.makedirs(_root(folder), exist_ok=True)
        os.utime(folder)
        _fill(snapshot.top, folder, files)
    except OSError as error:
        raise disk.storage_error(error, f"in {base}") from None
    _collect(os.path.dirname(folder))
    return Layout.apart(_root(folder))


def _root(folder: str) -> str:
    return os.path.join(folder, DEFAULT_NAME)


def _newest_records(layout: Layout, snapshot: Snapshot) -> list[str]:
    """The path of each fact's newest record, whose name alone says when the fact was updated."""
    newest = dict(filter(None, (states.record_of(layout.prefix, path) for path in snapshot.tree)))
    return [f"{DEFAULT_NAME}/{folder}/{name}" for folder, name in newest.items()]


def _fill(top: str, folder: str, files: dict[str, str]) -> None:
    """Write the files that the folder lacks.

    Each file arrives whole, so a killed export or a cache cleaner costs only what is missing.
    """
    missing = {p: blob for p, blob in files.items() if not os.path.lexists(f"{folder}/{p}")}
    contents = objects.read(top, missing.values()) | {"": b""}
    temporary = f"{folder}/.{os.urandom(6).hex()}.tmp"
    for path, blob in missing.items():
        if blob not in contents:
            continue
        try:
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
            disk.write_new(temporary, contents[blob], sync=False)
            os.replace(temporary, f"{folder}/{path}")
        except OSError as error:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            if error.errno not in _UNFIT_NAME:
                raise


def _collect(base: str) -> None:
    """Remove the exports that were used least recently, with their indexes."""
    with contextlib.suppress(OSError):
        by_use = sorted((entry.stat().st_mtime, entry.path) for entry in os.scandir(base))
        for used, folder in by_use[:-_KEPT]:
            if time.time() - used > _IN_USE_FOR:
                for each in filter(None, (Generations(_root(folder)).base, folder)):
                    disk.remove_tree(each)
