"""One commit's files, read from git with no checkout, or exported to be indexed."""

import bisect
import contextlib
import errno
import hashlib
import os
import time
from typing import Any

from mpfs.errors import StorageError
from mpfs.git import objects, states
from mpfs.index import generations
from mpfs.index.project import READ_BYTES, Project, Version, blob_id_of, version_of
from mpfs.model import about_paths
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, is_active
from mpfs.store import disk, home
from mpfs.store.layout import DEFAULT_NAME, Layout
from mpfs.store.paths import is_of_a_vault, is_plain

_KEPT = 5
_IN_USE_FOR = 600.0  # seconds in which another process may still be reading one
_UNFIT_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOTDIR, errno.EEXIST)


class Snapshot(Project):
    """The project as anchors and knowledge paths would have seen it at that commit."""

    def __init__(self, layout: Layout, commit: str) -> None:
        self.commit = commit
        self.top = objects.top_of(layout)
        self.tree = objects.tree(self.top, commit)
        self._prefix = layout.prefix
        self._code = sorted(path for path in self.tree if is_code(layout, path))
        self._submodules = [p for p in self._code if self.tree[p].mode == objects.SUBMODULE]
        self._covered: dict[str, list[str]] = {}
        self._with_lf: dict[str, str] = {}
        self._memos: dict[str, Any] = {}
        self._versions: dict[str, Version | None] = {}

    def facts(self) -> dict[Place, str]:
        """The blob of each committed fact. A link is none."""
        files = ((p, entry.blob) for p, entry in self.tree.items() if objects.is_file(entry.mode))
        return {place: blob for p, blob in files if (place := states.place_of(self._prefix, p))}

    def anchored(self) -> dict[Place, Fields]:
        """The active facts that have `about`. The rest are told by their bytes, unparsed."""
        blobs = self.facts()
        texts = objects.read(self.top, blobs.values())
        return {
            place: fields
            for place, blob in blobs.items()
            if b"about" in texts.get(blob, b"").replace(b"\0", b"").lower()
            and (fields := states.parse(texts[blob]))
            and "about" in fields
            and is_active(fields)
        }

    def documents(self, pattern: str) -> list[str]:
        return [path for path in self._under(pattern) if objects.is_file(self.tree[path].mode)]

    def blobs(self, anchor: str) -> dict[str, str]:
        ids = ((path, self.tree[path]) for path in self._under(anchor))
        return {
            path: self._with_lf.get(entry.blob, entry.blob)
            for path, entry in ids
            if entry.mode != objects.SUBMODULE
        }

    def has(self, path: str) -> bool:
        return any(f"{each}/".startswith(f"{path}/") for each in self._under(path))

    def version(self, path: str) -> Version | None:
        if path not in self._versions:
            blob = self.tree[path].blob if path in self.documents(path) else ""
            texts = objects.read(self.top, [blob], READ_BYTES)
            self._versions[path] = version_of(texts.get(blob))
        return self._versions[path]

    def memo(self, name: str) -> Any:
        return self._memos.get(name)

    def keep(self, name: str, value: object) -> None:
        self._memos[name] = value

    def save(self) -> None:
        """There is nothing to keep: git answers for a whole commit at once."""

    def outside_submodules(self, about: list[str]) -> list[str]:
        """The anchors whose files this repository has."""
        inner = tuple(f"{path}/" for path in self._submodules)
        return [anchor for anchor in about if not f"{anchor}/".startswith(inner)]

    def hash_again(self, about: list[str]) -> None:
        """Give these anchors' files the ids that `verified` has: SHA-1, with LF line ends."""
        doubted = {self.tree[path].blob for anchor in about for path in self.documents(anchor)}
        texts = objects.read(self.top, doubted - self._with_lf.keys(), None)
        self._with_lf |= {blob: blob_id_of(data) for blob, data in texts.items()}

    def _under(self, pattern: str) -> list[str]:
        if pattern not in self._covered:
            self._covered[pattern] = covered_by(pattern, self._code)
        return self._covered[pattern]


def is_code(layout: Layout, path: str) -> bool:
    """Whether an anchor can mean this path. None means a vault's files, not even `.`."""
    ours = (layout.prefix,) if layout.prefix else ("shared/", "protected/", "private/")
    is_fact = path.startswith(ours) or is_of_a_vault(layout.project, path)
    return not is_fact and disk.is_text(path)


def covered_by(pattern: str, paths: list[str]) -> list[str]:
    """Those of the sorted `paths` that an anchor covers."""
    start = "" if (fixed := about_paths.fixed_part(pattern)) == "." else fixed
    first, last = (bisect.bisect_left(paths, start + end) for end in ("", "\U0010ffff"))
    return [path for path in paths[first:last] if about_paths.covers(pattern, path)]


def committed(top: str, commit: str, path: str) -> Version | None:
    """A text file as a commit has it."""
    return next(iter(versions(top, [f"{commit}:{path}"])), None)


def versions(top: str, blobs: list[str]) -> list[Version]:
    texts = objects.read(top, blobs, READ_BYTES)
    return [version for data in texts.values() if (version := version_of(data))]


def export(layout: Layout, snapshot: Snapshot, documents: list[str]) -> Layout:
    """Put a commit's facts and documents in the user's cache as a vault, and return that.

    Commits with the same facts and documents share one, and its index.
    """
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
                generations.remove_all(_root(folder))
                disk.remove_tree(folder)
