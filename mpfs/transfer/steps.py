"""What an import plans to write, and what came of each record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mpfs.model.fact import Place
from mpfs.model.fields import Fields, Scope
from mpfs.transfer.formats.records import Record


class Outcome(NamedTuple):
    """`detail` is a reason where `action` is skipped or failed, and else a fact's ref.

    `written` has the fields that were set.
    """

    file: str
    line: int | None
    action: str
    detail: str
    written: Fields | None = None


@dataclass
class Step:
    """One record, with the scope that it gets if it is new, and its fact if it is not."""

    file: str
    line: int
    record: Record
    scope: Scope
    known: Place | None


class Revision(NamedTuple):
    """A change to a known fact, worked out from its fields as they are under the lock."""

    file: str
    line: int | None
    place: Place
    changes: Callable[[Fields], Fields]
    action: str
