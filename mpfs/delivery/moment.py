"""What a client tells delivery, and what it gets back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mpfs.delivery.render import Entry
from mpfs.index.catalog import Row


class Moment(NamedTuple):
    """A point in a conversation at which a client can be given facts."""

    kind: Literal["start", "prompt", "tool"]
    session: str | None = None  # with none, nothing is remembered and nothing is held
    reason: str = ""  # of a start: startup, resume, clear, compact, fork or subagent
    prompt: str = ""
    files: Sequence[str] = ()
    command: str = ""
    has_run: bool = False
    is_edit: bool = False
    can_hold: bool = False
    can_tell: bool = True  # False where the client drops text; what is due then comes next time
    max_chars: int = 9_500
    loaded: Sequence[str] = ()  # rule files that the client reads by itself
    call: str = ""  # a repeated call gets its answer again, as the first may never have arrived
    deadline: float | None = None  # after which nobody waits, so nothing counts as given
    as_xml: bool = False


class Item(NamedTuple):
    """A fact to give. One that a field makes due does not count against `inject_max_items`."""

    row: Row
    why: str
    is_due: bool = False
    score: float = 0.0  # orders the facts that are not due
    needs_work: bool = False  # not worth giving until a tool is used


class Delivery(NamedTuple):
    """With `is_hold`, the command is to be refused, and `text` is the reason."""

    text: str = ""
    is_hold: bool = False
    given: Sequence[tuple[Item, Entry]] = ()
    held_back: Sequence[Item] = ()
