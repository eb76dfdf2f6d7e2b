"""The operations of capture. `learner.py` and `review.py` load only when they are needed."""

import contextlib
from typing import TYPE_CHECKING, Any

from mpfs.errors import MpfsError, UsageError
from mpfs.model.fact import Fact
from mpfs.runtime import arguments
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import names

if TYPE_CHECKING:
    from mpfs.capture.queue import Queue


def extract(
    connection: Connection, messages: Any, source: str, dry_run: object
) -> list[dict[str, Any]]:
    from mpfs.capture import messages as reader
    from mpfs.capture import windows
    from mpfs.capture.learner import Learner

    source = arguments.text("source", source)
    learner = Learner(connection, dry_run=arguments.flag("dry_run", dry_run))
    return learner.read(windows.split(reader.read(messages, source)), source)


def extract_queued(connection: Connection) -> list[dict[str, Any]]:
    if not _queue_of(connection).paths():
        return []
    from mpfs.capture.learner import Learner

    return Learner(connection, dry_run=False).read_queue(_queue_of(connection))


def unreviewed(request: Request) -> list[dict[str, Any]]:
    """What weakens a committed rule, then agents' other writes, then what was captured."""
    from mpfs.capture import agent_review
    from mpfs.capture.review import Reviewer

    items = [*agent_review.items(request), *Reviewer(request).items()]
    return sorted(items, key=lambda item: not item["weakened"])


def review(request: Request, ref: str, decision: str, *, content: str | None = None) -> Fact:
    from mpfs.capture import agent_review
    from mpfs.capture.review import Reviewer
    from mpfs.layers import route

    decision = arguments.choice("decision", decision, "share", "keep", "private", "reject")
    wording = None if content is None else arguments.text("content", content)
    if wording and decision == "reject":
        raise UsageError("a rejected fact takes no new content; share or keep it instead")

    def settle(there: Request, ref: str) -> Fact:
        captured = Reviewer(there)
        write = agent_review.named(there, ref)
        if write and not (there.caller.acting and captured.has(write.path)):
            return agent_review.settle(there, write, decision, wording)
        return captured.settle(ref, decision, wording)

    return route.run(request, settle, ref)


def queued_turns(request: Request) -> int:
    from mpfs.capture.queue import Queue

    return len(Queue(request.layout, request.owner).paths())


def queue_turn(
    connection: Connection,
    transcript_path: str | None,
    session_id: str | None,
    last_assistant_message: str | None,
) -> bool:
    """Queue an agent's last turn for `drain`, if capture is on. No model or index is touched."""
    if not _is_automatic(connection):
        return False
    from mpfs.capture import queue

    said = queue.last_turn(
        transcript_path or "", last_assistant_message or "", connection.caller.clock()
    )
    if said:
        _queue_of(connection).add(queue.Turn(said, f"session {session_id or 'unknown'}"[:200]))
    return bool(said)


def drain(connection: Connection) -> None:
    """Learn from the queued turns. On any failure they stay queued, which `status` shows."""
    with contextlib.suppress(MpfsError):
        if _is_automatic(connection):
            extract_queued(connection)


def _queue_of(connection: Connection) -> "Queue":
    from mpfs.capture.queue import Queue

    return Queue(connection.layout, names.encode(connection.caller.agent))


def _is_automatic(connection: Connection) -> bool:
    settings = connection.settings()
    return settings.enabled and settings.auto_capture and bool(settings.llm_url)
