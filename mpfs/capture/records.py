"""The JSON records of transcripts: OpenAI's and Anthropic's APIs, Claude Code and Codex."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mpfs.errors import FileError
from mpfs.text import dates

_TEXT_BLOCKS = ("text", "input_text", "output_text")
# Claude Code marks lines that nobody typed or said with one of these.
_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_CODEX_ROLES = {"user_message": "user", "agent_message": "assistant"}


class Entry(NamedTuple):
    """A message as recorded. One with no role only marks that a turn was cut short."""

    role: str
    text: str
    at: float | None = None
    cuts_in: bool = False
    is_logged_twice: bool = False


def entries(records: Iterable[object], name: str) -> list[Entry]:
    items = [item for record in records for item in _items(record)]
    found: list[Entry] = []
    is_running = is_answering = False  # in a Codex turn, and past its first reply
    for item in (item for item in items if isinstance(item, Mapping)):
        payload = item.get("payload")
        kind = payload.get("type") if isinstance(payload, Mapping) else None
        if kind in ("task_started", "task_complete"):
            is_running, is_answering = kind == "task_started", False
        is_answering |= is_running and kind in ("function_call", "agent_message", "reasoning")
        if entry := _codex(payload) if isinstance(payload, Mapping) else _entry(item):
            is_steering = entry.role == "user" and is_answering
            found.append(entry._replace(at=_time(item), cuts_in=entry.cuts_in or is_steering))
    if items and not found:
        raise FileError(
            'holds no messages; each needs a "role" and a "content", as OpenAI and Anthropic '
            "write them",
            name,
        )
    return found


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (
        block.get("text")
        if isinstance(block, Mapping) and block.get("type") in _TEXT_BLOCKS
        else block
        for block in blocks
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def _items(record: object) -> list[object]:
    """A request or a response holds its messages in a list; any other record is one itself."""
    if isinstance(record, Mapping):
        lists = (record.get(field) for field in ("messages", "choices", "input", "output"))
        record = next((found for found in lists if isinstance(found, list)), record)
    return list(record) if isinstance(record, list | tuple) else [record]


def _entry(item: Mapping[str, Any]) -> Entry | None:
    queued = item.get("attachment")
    if isinstance(queued, Mapping) and queued.get("type") == "queued_command":
        is_typed = _is_spoken(item) and _is_spoken(queued)
        is_typed = is_typed and queued.get("commandMode", "prompt") == "prompt"
        text = text_of(queued.get("prompt")) if is_typed else ""
        return Entry("user", text, cuts_in=is_typed)
    inner = item.get("message")
    message = inner if isinstance(inner, Mapping) else item
    role = message.get("role")
    if not isinstance(role, str):
        return None
    return Entry(role.lower(), text_of(message.get("content")) if _is_spoken(item) else "")


def _is_spoken(item: Mapping[str, Any]) -> bool:
    origin = item.get("origin")
    is_anothers = isinstance(origin, Mapping) and origin.get("kind") not in (None, "human", "user")
    return not is_anothers and not any(item.get(flag) for flag in _NOT_SPOKEN)


def _codex(payload: Mapping[str, Any]) -> Entry | None:
    """Codex may log a message both as an event and as an item of the model's input."""
    kind = str(payload.get("type"))
    if kind == "turn_aborted":
        return Entry("", "", cuts_in=True)
    if kind in _CODEX_ROLES:
        return Entry(_CODEX_ROLES[kind], text_of(payload.get("message")), is_logged_twice=True)
    entry = _entry(payload) if kind == "message" else None
    return entry and entry._replace(is_logged_twice=True)


def _time(item: Mapping[str, Any]) -> float | None:
    for name in ("timestamp", "created_at", "create_time"):
        with contextlib.suppress(ValueError, OverflowError, OSError):
            if item.get(name):
                return dates.parse(item[name]).timestamp()
    return None
