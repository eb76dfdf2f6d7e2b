"""Turns that wait for the model. Adding one takes no lock, so a hook never waits."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mpfs import limits
from mpfs.capture import messages, windows
from mpfs.capture.messages import Message
from mpfs.errors import FileError, StorageError
from mpfs.store import disk, lease, ledger, names
from mpfs.store.layout import Layout
from mpfs.text import dates

MESSAGE_CHARS = 30_000  # of one message; beyond that it is a paste, and not worth a model's time
_MOST_PROMPTS = 20
_TAIL_BYTES = 256 * 1024


class Turn(NamedTuple):
    """A queued turn, perhaps with the reply before it. `tries` counts unusable answers."""

    messages: list[Message]
    source: str
    tries: int = 0


class Queue:
    def __init__(self, layout: Layout, owner: str) -> None:
        self._layout = layout
        self._folder = f"private/{owner}/.capture/queue"

    def paths(self) -> list[str]:
        """The files of the waiting turns, oldest first."""
        return ledger.files_in(self._layout, self._folder)

    def add(self, turn: Turn) -> None:
        said = [turn.source, *((message.role, message.text) for message in turn.messages)]
        ending = f"-{names.digest(ascii(said), 12)}.yaml"
        waiting = self.paths()
        if len(waiting) >= limits.QUEUED_TURNS:
            raise StorageError(
                f"{len(waiting):,} turns wait for the model, so this one was not queued; "
                "run `mpfs extract --queued`"
            )
        if not any(path.endswith(ending) for path in waiting):
            self.save(f"{self._folder}/{time.time_ns():020}{ending}", turn)

    def save(self, path: str, turn: Turn) -> None:
        file = self._layout.guarded(path)
        try:
            lease.protect_private(self._layout.base(path))
        except OSError as error:
            raise disk.storage_error(error, path) from None
        said = [{"role": m.role, "content": m.text, "timestamp": _stamp(m)} for m in turn.messages]
        data = {"messages": said, "source": turn.source, "tries": turn.tries}
        disk.replace(file, json.dumps(data, ensure_ascii=False).encode(errors="replace"))

    def load(self, path: str) -> Turn | None:
        """The turn in a file, or None if it is damaged."""
        data = ledger.read_json(self._layout, path)
        try:
            return Turn(messages.read(data, path), str(data["source"]), int(data["tries"]))
        except (FileError, KeyError, TypeError, ValueError, OverflowError):
            return None

    def remove(self, path: str) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._layout.guarded(path))

    @contextlib.contextmanager
    def claimed(self) -> Iterator[bool]:
        """Whether this is the only reader, which keeps turns in order and asks for each once.

        SQLite's lock works on every platform, and dies with its process.
        """
        file = self._layout.guarded(f"{self._folder}/lock")
        if os.path.islink(file):
            raise disk.link_error(f"{self._folder}/lock")
        with contextlib.ExitStack() as stack:
            try:
                lock = stack.enter_context(contextlib.closing(sqlite3.connect(file, timeout=0)))
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
                is_ours = True
            except sqlite3.DatabaseError as error:
                # With a lock that is broken rather than held, two readers only waste some work.
                is_ours = error.sqlite_errorcode != sqlite3.SQLITE_BUSY
            yield is_ours


def last_turn(transcript_path: str, reply: str, now: float) -> list[Message]:
    """What was said since the agent last stopped. The file may lag, so a given `reply` wins."""
    said = _last_messages(transcript_path) if transcript_path else []
    prompts = _open_prompts(said)
    turn = messages.read([{"role": "assistant", "content": reply}], "reply")
    if prompts:
        before = [message for message in said[: prompts[0]][-1:] if message.role == "assistant"]
        turn = [
            *before,
            *said[prompts[0] : prompts[-1] + 1],
            *(turn or said[prompts[-1] + 1 :][-1:]),
        ]
    prepared = map(windows.prepared, turn)
    return [replace(m, text=m.text[:MESSAGE_CHARS], at=m.at or now) for m in prepared]


def _open_prompts(said: list[Message]) -> list[int]:
    """The places of the last prompt, and of those before it whose turns never ended."""
    places = [n for n, message in enumerate(said) if message.role == "user"][-_MOST_PROMPTS:]
    first = len(places) - 1
    while first > 0 and (said[places[first]].cuts_in or places[first - 1] == places[first] - 1):
        first -= 1
    return places[first:]


def _last_messages(path: str) -> list[Message]:
    """The end of a transcript, back to the start of the turn. The whole may be very long."""
    size = _TAIL_BYTES
    while True:
        tail, said = _tail(path, size), []
        with contextlib.suppress(FileError):
            said = messages.read(list(map(_record, tail.split(b"\n"))), "transcript")
        prompts = _open_prompts(said)
        # An interrupt is recorded before the prompt that follows it, so something must come first.
        has_start = prompts and prompts[0] > 0 and not said[prompts[0]].cuts_in
        is_whole = len(tail) < size or size >= limits.TRANSCRIPT_BYTES
        if has_start or is_whole or len(prompts) == _MOST_PROMPTS:
            return said
        size *= 4


def _stamp(message: Message) -> str | None:
    return dates.from_timestamp(message.at) if message.at else None


def _tail(path: str, size: int) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0))
            return file.read(size)
    except OSError:
        return b""


def _record(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
