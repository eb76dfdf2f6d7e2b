"""What the committed facts gained, changed and lost between two commits, or since one."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.errors import FileError, UsageError
from mpfs.git import log, objects, states
from mpfs.git.log import Change
from mpfs.git.snapshot import committed
from mpfs.index.project import Version, blob_id
from mpfs.model import about_paths
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, is_active
from mpfs.model.schema import DELIVERY
from mpfs.store import gitrun, history
from mpfs.store.history import Record
from mpfs.store.layout import Layout

_ENDED = {"superseded": "deleted", "expired": "expired"}


class Side(NamedTuple):
    place: Place
    fields: Fields


def ends(top: str, given: str) -> tuple[str | None, str | None]:
    """The two commits that `A..B` or `A...B` compares. One name, or none, has no second."""
    first, dots, last = given.partition("..." if "..." in given else "..")
    start = objects.resolve(top, first or "HEAD") if given else objects.find(top, "HEAD")
    old, new = (
        start.id if start else None,
        objects.resolve(top, last or "HEAD").id if dots else None,
    )
    if dots == "..." and old and new:
        old = (gitrun.attempt(top, "merge-base", old, new) or b"").decode().strip()
        if not old:
            raise UsageError(
                f"the two sides of {given} share no commit; in a shallow clone, "
                "run `git fetch --unshallow`"
            )
    return old, new


class Range:
    """What `git diff` would compare.

    `old` is None before the first commit, and `new` is None for the working tree.
    """

    def __init__(self, layout: Layout, given: str) -> None:
        self._layout = layout
        self._top = top = objects.top_of(layout)
        self.old, self.new = ends(top, given)
        self.files = (
            log.between(top, self.old, self.new) if self.old and self.new else self._dirty()
        )
        self._old_versions: dict[str, Version | None] = {}

    def at_start(self, path: str) -> Version | None:
        """A text file as it was where the range starts."""
        if path not in self._old_versions:
            self._old_versions[path] = committed(self._top, self.old, path) if self.old else None
        return self._old_versions[path]

    def pairs(self) -> tuple[list[tuple[Side | None, Side | None]], set[Place]]:
        """Each fact that differs, before and after; and the files that can no longer be read."""
        prefix = self._layout.prefix
        files = {place: c for c in self.files if (place := states.place_of(prefix, c.path))}
        blobs = [blob for c in files.values() for blob in (c.old, c.new if self.new else "")]
        texts = objects.read(self._top, blobs)
        before, after, broken = {}, {}, set()
        for place, change in files.items():
            data = texts.get(change.new) if self.new else states.read(self._layout, place.path)
            if old := states.parse(texts.get(change.old)):
                before[place] = Side(place, old)
            if new := states.parse(data):
                after[place] = Side(place, new)
            elif change.new:
                broken.add(place)
        sources = self._sources(
            [side for place, side in before.items() if place not in after and place not in broken],
            [side for place, side in after.items() if place not in before],
        )
        pairs = [(before.pop(sources.get(p, p), None), side) for p, side in after.items()]
        return [*pairs, *((side, None) for side in before.values())], broken

    def _sources(self, gone: list[Side], come: list[Side]) -> dict[Place, Place]:
        """Where each moved fact was. Every id is matched before any text, and texts before keys."""
        marked = {mark: side.place for side in gone for mark in states.marks(*side)}
        records = self._records() if gone and come else {}
        wanted = [
            (mark, side.place)
            for side in come
            for mark in states.marks(*side, records.get(side.place.history, ()))
        ]
        targets: dict[Place, Place] = {}
        sources: dict[Place, Place] = {}
        for mark, place in sorted(wanted, key=lambda w: ("id", "text", "key").index(w[0][0])):
            if mark in marked and place not in sources and marked[mark] not in targets:
                sources[place], targets[marked[mark]] = marked[mark], place
        return sources

    def _records(self) -> dict[str, list[Record]]:
        """The records that came in this range, by folder. They hold what a moved fact said."""
        prefix = self._layout.prefix
        added = [(r, c) for c in self.files if c.new and (r := states.record_of(prefix, c.path))]
        texts = objects.read(self._top, [change.new for _, change in added] if self.new else [])
        found: dict[str, list[Record]] = {}
        for (folder, name), change in added:
            with contextlib.suppress(FileError):
                path = f"{folder}/{name}"
                data = texts.get(change.new) if self.new else states.read(self._layout, path)
                found.setdefault(folder, []).append(history.parse(data or b"", path))
        return found

    def _dirty(self) -> list[Change]:
        """What differs in the working tree. Untracked files count, as a new fact is one."""
        tracked = {c.path: c for c in (log.since(self._top, self.old) if self.old else ())}
        which = ("--others", "--exclude-standard", *(["--cached"] if self.old is None else []))
        for path in gitrun.listed(self._top, ["."], *which):
            old = tracked[path].old if path in tracked else ""
            tracked[path] = Change("A", path, path, old, "unknown")
        return [change for change in tracked.values() if not self._is_unchanged(change)]

    def _is_unchanged(self, change: Change) -> bool:
        path = f"{self._top}/{change.path}"
        with contextlib.suppress(OSError):
            if change.old and change.new:
                kind = "sha1" if len(change.old) == 40 else "sha256"
                return blob_id(path, os.lstat(path), kind) == change.old
        return False


def entries(
    old: Side | None, new: Side | None, broken: set[Place]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The section and entry for one fact, unless nothing that a reader sees has changed."""
    was, is_now = (side is not None and is_active(side.fields) for side in (old, new))
    changes = states.changes(_described(old), _described(new)) if old and new else []
    others = [change for change in changes if change["field"] != "status"]
    if new and is_now and not was:
        yield "gained", entry(new, "restored" if old else "added") | {"changes": others}
    elif old and was and not is_now:
        gone = "unreadable" if old.place in broken else "removed"
        how = _ENDED[new.fields["status"]] if new else gone
        yield "lost", entry(old, how) | {"changes": []}
    elif new and is_now and changes:
        named = {change["field"] for change in changes if not _is_renumbering(change)}
        how = "confirmed" if named <= {*states.CONFIRMED} else "updated"
        yield (
            "changed",
            entry(new, "moved" if named & {"id", "scope"} else how) | {"changes": changes},
        )


def entry(side: Side, how: str) -> dict[str, Any]:
    place, fields = side
    where = {"id": place.id, "scope": place.scope_with(fields), "path": place.path}
    said = {"how": how, "content": fields["content"]}
    return where | said | {name: fields[name] for name in DELIVERY if fields.get(name)}


def _is_renumbering(change: dict[str, Any]) -> bool:
    """Whether only the numbers of line anchors differ, as when lines that moved are verified."""
    if change["field"] != "about":
        return False
    old, new = (
        [about_paths.split(anchor) for anchor in change[end] or ()] for end in ("from", "to")
    )
    return [(p, name, bool(n)) for p, name, n in old] == [(p, name, bool(n)) for p, name, n in new]


def _described(side: Side) -> Fields:
    return side.fields | {"id": side.place.id, "scope": side.place.scope_with(side.fields)}
