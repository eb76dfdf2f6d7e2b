"""Records that two facts both hold, which settle an alarm about them.

Each is a file named for the two texts. So it outlives any move of either fact, and lapses when
either is reworded. Two branches that make one record make the same bytes, and two different records
never share a file.
"""

import contextlib
import hashlib
import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from mpfs.errors import FileError, UsageError
from mpfs.index.catalog import Row
from mpfs.lookup.refs import load_row, resolve_anywhere
from mpfs.model import layer
from mpfs.model.fact import Place
from mpfs.model.fields import same_text
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, names
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.store.batch import Batch

FOLDER = ".distinct"
_DIGEST = "[0-9a-f]{64}"
_MOST_BYTES = 1000


class BothHold(NamedTuple):
    """The digests of two texts, the lower first."""

    first: str
    second: str

    @classmethod
    def of(cls, content: str, other: str) -> "BothHold":
        return cls(*sorted((digest(content), digest(other))))

    @classmethod
    def parse(cls, data: bytes) -> "BothHold | None":
        found = re.findall(_DIGEST, data.decode("ascii", "replace"))
        return cls(*sorted(found)) if len(found) == 2 else None

    def path(self, folder: str) -> str:
        """Its file in the folder of a scope, such as `shared` or `private/reviewer`."""
        return f"{folder}/{FOLDER}/{names.digest(self.first + self.second, 20)}.yaml"

    @property
    def data(self) -> bytes:
        return f'both_hold:\n  - "{self.first}"\n  - "{self.second}"\n'.encode()

    def is_in(self, layout: Layout, folder: str) -> bool:
        try:
            return os.path.isfile(layout.guarded(self.path(folder)))
        except FileError:
            return False


def distinct(request: Request, a: str, b: str, *, undo: bool = False) -> dict[str, Any]:
    """Record that two facts both hold, or with `undo` take that back."""
    rows = resolve_anywhere(request, a), resolve_anywhere(request, b)
    undo = arguments.flag("undo", undo)
    if rows[0].path == rows[1].path:
        raise UsageError(f"{a} and {b} are one fact; name two different facts")
    folders = _folders(request, *rows)

    def write(batch: "Batch") -> tuple[str, str]:
        now = (row if row.layer else load_row(request, batch, row) for row in rows)
        record = BothHold.of(*(each.fields["content"] for each in now))
        paths = [record.path(folder) for folder in folders if folder in request.audiences]
        made = [path for path in paths if batch.files.read(path) is not None]
        if bool(made) != undo:
            return "unchanged", (made or paths)[0]
        for path in made or paths[:1]:
            batch.files.put(path, None if undo else record.data)
        return "removed" if undo else "recorded", (made or paths)[0]

    action, path = request.write(write)
    return {"action": action, "refs": [row.ref for row in rows], "path": path}


def is_settled(request: Request, one: Row, other: Row) -> bool:
    """Whether a record says that both hold."""
    record = BothHold.of(one.fields["content"], other.fields["content"])
    folders = _folders(request, one, other)
    if revision := request.source.revision:
        paths = tuple(f"/{record.path(folder)}" for folder in folders)
        return any(f"/{path}".endswith(paths) for path in revision.snapshot.tree)
    layouts = [request.layout]
    if names := {one.layer, other.layer} - {""}:
        layouts += [e.source.layout for e in request.layers.joined if e.mount.name in names]
    return any(record.is_in(layout, folder) for layout in layouts for folder in folders)


def for_export(request: Request, rows: list[Row]) -> dict[str, list[str]]:
    """By a fact's path, the digests of the texts that its own scope's records name with it."""
    by_folder = {name: _partners(request.layout, name) for name in {r.place.folder for r in rows}}
    return {
        row.path: found
        for row in rows
        if (known := by_folder[row.place.folder])
        and (found := known.get(digest(row.fields["content"])))
    }


def from_import(batch: "Batch", place: Place, content: str, given: object) -> None:
    """Make the records that `for_export` gave for a fact. Anything else in `given` is ignored."""
    for other in given if isinstance(given, list) else ():
        if isinstance(other, str) and re.fullmatch(_DIGEST, other):
            record = BothHold(*sorted((digest(content), other)))
            batch.files.put(record.path(place.folder), record.data)


def carry_over(request: Request, texts: dict[str, str]) -> None:
    """Make the records about each key of `texts` hold for its value too, which says the same."""
    new = {digest(old): digest(text) for old, text in texts.items()}
    records = [
        (folder, BothHold(*sorted((new[one], new.get(other, other)))))
        for folder in (request.audiences if new else ())
        for one, others in _partners(request.layout, folder).items()
        for other in (others if one in new else ())
    ]

    def write(batch: "Batch") -> None:
        for folder, record in records:
            batch.files.put(record.path(folder), record.data)

    if records:
        request.write(write)


def _folders(request: Request, one: Row, other: Row) -> list[str]:
    """Where a record about two facts counts. It is made in the first: that of the stricter fact.

    A private record does not count for committed facts, so that one sees what the team sees.
    """
    scopes = {row.place.scope_with(row.fields) for row in (one, other)}
    if layer.PERSONAL in (one.layer, other.layer):
        scopes.add("private")
    committed = ["protected", "shared"] if "protected" in scopes else ["shared", "protected"]
    return [f"private/{request.owner}", *committed] if "private" in scopes else committed


def _partners(layout: Layout, folder: str) -> dict[str, list[str]]:
    """For each digest in a scope's records, those that it was declared distinct from."""
    found: dict[str, list[str]] = {}
    for name in sorted(disk.names_in(layout.locate(f"{folder}/{FOLDER}"))):
        with contextlib.suppress(FileError):
            data = disk.read(layout.guarded(f"{folder}/{FOLDER}/{name}"), _MOST_BYTES)
            if record := BothHold.parse(data or b""):
                found.setdefault(record.first, []).append(record.second)
                found.setdefault(record.second, []).append(record.first)
    return found


def digest(content: str) -> str:
    return hashlib.sha256(same_text(content).encode()).hexdigest()
