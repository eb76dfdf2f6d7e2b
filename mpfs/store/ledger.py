"""What capture must remember besides facts: what it read, what awaits review, what was rejected.

It is kept with an agent's private facts, so it is never committed and survives a reindex. The
files are JSON named `.yaml`, which lets them change in one transaction with a fact. A damaged one
counts as absent: at worst a message is read again, or a fact goes unreviewed.
"""

import json
from typing import TYPE_CHECKING, Any

from mpfs import limits
from mpfs.errors import MpfsError
from mpfs.model.fact import Place
from mpfs.store import disk, names
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.store.transaction import Transaction

Entry = dict[str, str]


def ref_of(place: Place) -> str:
    return f"{place.scope}:{place.id}"


def text_mark(content: str) -> str:
    """A digest by which a review entry tells whether a fact still has this text."""
    return names.digest(content, 12)


def read_json(layout: Layout, path: str, limit: int = limits.FACT_BYTES) -> dict[str, Any]:
    try:
        data = json.loads(disk.read(layout.guarded(path), limit, path) or b"{}")
    except (ValueError, RecursionError, MpfsError):
        return {}
    return data if isinstance(data, dict) else {}


def files_in(layout: Layout, folder: str) -> list[str]:
    found = sorted(disk.names_in(layout.locate(folder)))
    return [f"{folder}/{name}" for name in found if name.endswith(".yaml")]


class Ledger:
    def __init__(self, layout: Layout, owner: str) -> None:
        self._layout = layout
        self._folder = f"private/{owner}/.capture"

    def has_read(self, digest: str) -> bool:
        return digest in self._entry(self._shard(digest))

    def mark_read(self, files: "Transaction", digest: str, now: str) -> None:
        path = self._shard(digest)
        _put(files, path, self._entry(path) | {digest: now})

    def pending(self) -> list[Entry]:
        """What awaits review: at most one entry for each fact, which `path` names."""
        return self._entries("review")

    def pending_for(self, fact_path: str) -> Entry:
        return self._entry(self._named("review", fact_path))

    def set_pending(self, files: "Transaction", fact_path: str, entry: Entry | None) -> None:
        _put(files, self._named("review", fact_path), entry and entry | {"path": fact_path})

    def rejected(self) -> list[str]:
        return [entry["content"] for entry in self._entries("rejected") if "content" in entry]

    def reject(self, files: "Transaction", fact_path: str, content: str) -> None:
        _put(files, self._named("rejected", content), {"content": content, "path": fact_path})

    def follow(self, files: "Transaction", old: str, new: str | None) -> None:
        """Follow a fact that has moved, or with None been purged. Its rejections go with it."""
        if self.pending_for(old):
            self.set_pending(files, old, None)
        for path in files_in(self._layout, f"{self._folder}/rejected"):
            if (entry := self._entry(path)).get("path") == old:
                _put(files, path, entry | {"path": new} if new else None)

    def _shard(self, digest: str) -> str:
        return f"{self._folder}/read/{digest[:2]}.yaml"

    def _named(self, folder: str, text: str) -> str:
        return f"{self._folder}/{folder}/{names.digest(text, 20)}.yaml"

    def _entries(self, folder: str) -> list[Entry]:
        return [self._entry(path) for path in files_in(self._layout, f"{self._folder}/{folder}")]

    def _entry(self, path: str) -> Entry:
        data = read_json(self._layout, path)
        return {name: value for name, value in data.items() if isinstance(value, str)}


def _put(files: "Transaction", path: str, entry: Entry | None) -> None:
    files.put(path, json.dumps(entry, indent=0).encode() if entry else None)
