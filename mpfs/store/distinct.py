"""Records that two facts both hold, each a file named for the two texts.

So a record outlives any move of either fact, and lapses when either is reworded. Two branches that
make one record make the same bytes, and two different records never share a file.
"""

import contextlib
import hashlib
import os
import re
from typing import NamedTuple

from mpfs.errors import FileError
from mpfs.model.fields import same_text
from mpfs.store import disk, names
from mpfs.store.layout import Layout

FOLDER = ".distinct"
DIGEST = "[0-9a-f]{64}"
_MOST_BYTES = 1000


class Record(NamedTuple):
    """The digests of two texts, the lower first."""

    first: str
    second: str

    @classmethod
    def of(cls, content: str, other: str) -> "Record":
        return cls(*sorted((digest(content), digest(other))))

    @classmethod
    def parse(cls, data: bytes) -> "Record | None":
        found = re.findall(DIGEST, data.decode("ascii", "replace"))
        return cls(*sorted(found)) if len(found) == 2 else None

    def path(self, folder: str) -> str:
        """`folder` is that of a scope, such as `shared` or `private/reviewer`."""
        return f"{folder}/{FOLDER}/{names.digest(self.first + self.second, 20)}.yaml"

    @property
    def data(self) -> bytes:
        return f'both_hold:\n  - "{self.first}"\n  - "{self.second}"\n'.encode()

    def is_in(self, layout: Layout, folder: str) -> bool:
        try:
            return os.path.isfile(layout.guarded(self.path(folder)))
        except FileError:
            return False


def partners(layout: Layout, folder: str) -> dict[str, list[str]]:
    """For each digest in a scope's records, those that it was declared distinct from."""
    found: dict[str, list[str]] = {}
    for name in sorted(disk.names_in(layout.locate(f"{folder}/{FOLDER}"))):
        with contextlib.suppress(FileError):
            data = disk.read(layout.guarded(f"{folder}/{FOLDER}/{name}"), _MOST_BYTES)
            if record := Record.parse(data or b""):
                found.setdefault(record.first, []).append(record.second)
                found.setdefault(record.second, []).append(record.first)
    return found


def digest(content: str) -> str:
    return hashlib.sha256(same_text(content).encode()).hexdigest()
