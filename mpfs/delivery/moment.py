"""What a client tells delivery, and what it gets back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mpfs.delivery.render import Entry
from mpfs.index.catalog import Row
from mpfs.text.edits import Edit

Answer = Literal["tell", "refuse", "ask", "continue"]


class Moment(NamedTuple):
    """A point in a conversation at which a client can be given facts."""

    kind: Literal["start", "prompt", "tool", "stop"]
    session: str | None = None  # with none, nothing is remembered and nothing is held
    reason: str = ""
    """Of a start: startup, resume, clear, compact, fork or subagent. Of a tool: subagent ended."""
    prompt: str = ""
    files: Sequence[str] = ()
    command: str = ""
    edits: Sequence[Edit] = ()
    folder: str = ""  # where the command starts, if not at the repository's top
    is_powershell: bool = False
    has_run: bool = False
    output: str = ""
    has_failed: bool = False  # a client may not say, and a pipe hides it
    can_hold: bool = False
    can_ask: bool = False
    can_tell: bool = True  # False where the client drops text; what is due then comes next time
    may_be_a_subagent: bool = False  # where one's hooks cannot be told from its parent's
    max_chars: int = 9_500
    counts_bytes: bool = False
    loaded: Sequence[str] = ()  # rule files that the client reads by itself
    call: str = ""  # a repeated call gets its answer again, as the first may never have arrived
    deadline: float | None = None  # after which nobody waits, so nothing counts as given
    as_xml: bool = False

    def size(self, text: str) -> int:
        """How much of `max_chars` a text takes."""
        return len(text.encode()) if self.counts_bytes else len(text)


class Item(NamedTuple):
    """A fact to give. One that a field makes due does not count against `inject_max_items`."""

    row: Row
    why: str
    is_due: bool = False
    score: float = 0.0  # the higher comes first, among those that are due and among the others
    is_brief: bool = False  # due only as a summary
    needs_work: bool = False  # not worth giving until a tool is used


class Delivery(NamedTuple):
    """Unless `answer` is to tell it, `text` is the reason to refuse, to ask or to go on."""

    text: str = ""
    answer: Answer = "tell"
    given: Sequence[tuple[Item, Entry]] = ()
    held_back: Sequence[Item] = ()
