"""One commit's files, read from git with no checkout."""

import bisect
from typing import Any

from mpfs.git import objects, states
from mpfs.index.project import READ_BYTES, Project, Version, blob_id_of, version_of
from mpfs.model import about_paths
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, is_active
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.paths import is_of_a_vault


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
