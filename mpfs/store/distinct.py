"""Records that two facts both hold, each a file named for the two texts.

So a record outlives any move of either fact, and lapses when either is reworded. Two branches that
make one record make the same bytes, and two different records never share a file.
"""

import hashlib
import os
from typing import NamedTuple

from mpfs.errors import FileError
from mpfs.model.fields import same_text
from mpfs.store import names
from mpfs.store.layout import Layout

FOLDER = ".distinct"


class Record(NamedTuple):
    """The digests of two texts, the lower first."""

    first: str
    second: str

    @classmethod
    def of(cls, content: str, other: str) -> "Record":
        return cls(*sorted((digest(content), digest(other))))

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


def digest(content: str) -> str:
    return hashlib.sha256(same_text(content).encode()).hexdigest()
