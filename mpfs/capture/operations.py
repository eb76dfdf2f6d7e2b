"""The operations of capture. `learner.py` and `review.py` load only when they are needed."""

import contextlib
from typing import TYPE_CHECKING, Any

from mpfs.errors import MpfsError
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
    from mpfs.capture.review import Reviewer

    return Reviewer(request).items()


def review(request: Request, ref: str, decision: str, *, content: str | None = None) -> Fact:
    from mpfs.capture.review import Reviewer

    decision = arguments.choice("decision", decision, "share", "keep", "reject")
    wording = None if content is None else arguments.text("content", content)
    return Reviewer(request).settle(ref, decision, wording)


def capture_counts(request: Request) -> dict[str, int]:
    from mpfs.capture import queue
    from mpfs.capture.review import Reviewer

    return {
        "unreviewed": len(Reviewer(request).waiting()),
        "queued": len(queue.Queue(request.layout, request.owner).paths()),
    }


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
