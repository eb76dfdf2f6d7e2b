"""Read a conversation, and keep only what the user and the assistant themselves said.

Tool calls, tool results, system prompts, thinking and injected memories are dropped here, so no
later step can take them for a source.
"""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from mpfs import limits
from mpfs.errors import FileError
from mpfs.store import textfile
from mpfs.text import dates

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_SPEAKERS = "user|human|assistant|ai|system|developer|function|tool(?:[ _](?:call|result|output))?"
_LABEL = re.compile(
    rf"^(?:\*{{0,2}}({_SPEAKERS})\*{{0,2}}:\*{{0,2}}|#{{1,4}} ({_SPEAKERS}):?$)",
    re.IGNORECASE | re.MULTILINE,
)
_INTERRUPTED = re.compile(r"\[Request interrupted by user[\w ]{0,20}\]")
# Blocks that mpfs or an agent's harness puts inside a message. In backticks, a tag is a mention.
# Harnesses keep inventing tags, so any with a joined name counts where it opens a line.
_INSERTED = re.compile(
    r"(?<!`)<(memories|memory-context|system-reminder|think|thinking|skill|INSTRUCTIONS"
    r"|[\w-]{1,30}[-_](?:notification|message)|tool_(?:call|result|response)"
    r"|function_(?:calls|results)|ide_\w{1,20}|(?:local-command|command|bash)-\w{1,20})(?=[\s>])"
    r"|(?m:^)<([a-z]{1,30}[-_][a-z_-]{1,30})(?=[\s>])"
)
_THE_USERS_OWN = re.compile(r"</?user[-_](?:query|message|prompt)>")
_RULE_FILE = re.compile(r"# [\w.]+\.md instructions\b")  # how Codex passes AGENTS.md on
_TEXT_BLOCKS = ("text", "input_text", "output_text")
# Claude Code marks lines that nobody typed or said with one of these.
_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_CODEX_ROLES = {"user_message": "user", "agent_message": "assistant"}


@dataclass(frozen=True)
class Message:
    """What one speaker said. `role` is `user` or `assistant`. `at` is when it was said, if the
    transcript tells.
    """

    role: str
    text: str
    at: float | None = field(default=None, compare=False)
    # Whether the turn before it never ended: this was typed mid-turn, or after an interrupt.
    cuts_in: bool = field(default=False, compare=False)


class _Recorded(NamedTuple):
    """A message as recorded. One with no role only marks that a turn was cut short."""

    role: str
    text: str
    at: float | None = None
    cuts_in: bool = False
    is_logged_twice: bool = False


def load(stream: BinaryIO, name: str) -> str:
    """The text of a transcript, in whichever encoding it was saved."""
    data = stream.read(limits.TRANSCRIPT_BYTES + 1)
    if len(data) > limits.TRANSCRIPT_BYTES:
        megabytes = limits.TRANSCRIPT_BYTES // 2**20
        raise FileError(f"is larger than {megabytes} MB; split it into several files", name)
    return textfile.decode(data, name)[0]


def read(transcript: object, name: str) -> list[Message]:
    """The messages in plain text, in JSON or JSON Lines text, or in JSON data."""
    if not isinstance(transcript, str):
        found = _entries([transcript], name)
    elif "\0" in transcript:
        raise FileError("is not text; pass a transcript as plain text or JSON", name)
    elif _JSON_START.match(text := transcript.removeprefix("\ufeff")):
        found = _entries(_json_records(text, name), name)
    else:
        found = list(_from_plain(_without_inserted(re.sub(r"\r\n?", "\n", text))))
    said: list[Message] = []
    is_cut = False
    for entry in found:
        is_cut |= entry.cuts_in or _INTERRUPTED.search(entry.text) is not None
        if entry.role in _ROLES and (text := _clean(entry.text)):
            role = _ROLES[entry.role]
            message = Message(role, text, entry.at, is_cut and role == "user")
            if not (entry.is_logged_twice and said[-1:] == [message]):
                said.append(message)
            is_cut = is_cut and role != "user"
    return said


def _without_inserted(text: str) -> str:
    """Cut out inserted blocks. One that opens a line and never closes was truncated: cut it all."""
    kept, position = [], 0
    unclosed: set[str] = set()
    for tag in _INSERTED.finditer(text):
        if tag.start() < position:
            continue
        closing = f"</{tag[1] or tag[2]}>"
        end = -1 if closing in unclosed else text.find(closing, tag.end())
        if end < 0:
            unclosed.add(closing)
            if text[tag.start() - 1 : tag.start()] not in ("", "\n") or tag[2]:
                continue
        kept.append(text[position : tag.start()])
        position = len(text) if end < 0 else end + len(closing)
    return "".join(kept) + text[position:]


def _clean(text: str) -> str:
    """A message without what was inserted, and without the half surrogates that JSON can hold."""
    text = re.sub(r"\r\n?", "\n", text.encode("utf-8", "replace").decode())
    if _RULE_FILE.match(text):
        return ""
    return _INTERRUPTED.sub("", _without_inserted(_THE_USERS_OWN.sub("", text))).strip()


def _from_plain(text: str) -> Iterator[_Recorded]:
    """The messages under speakers' labels. What precedes the first label is the user's."""
    role, start = "user", 0
    for label in _LABEL.finditer(text):
        yield _Recorded(role, text[start : label.start()])
        role, start = (label[1] or label[2]).lower(), label.end()
    yield _Recorded(role, text[start:])


def _json_records(text: str, name: str) -> Iterator[object]:
    """One JSON value, or several in a row. A last line that is still being written is left."""
    decoder, blank = json.JSONDecoder(), re.compile(r"\S")
    position = 0
    while start := blank.search(text, position):
        first = position == 0
        try:
            record, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            if not first and "\n" not in text[start.start() :]:
                return
            line = text.count("\n", 0, start.start()) + 1
            if first and isinstance(error, json.JSONDecodeError):
                line = error.lineno
            raise FileError("is not valid JSON; mend or remove this line", name, line) from None
        yield record


def _entries(records: Iterable[object], name: str) -> list[_Recorded]:
    """The messages in the JSON records of OpenAI's and Anthropic's APIs, Claude Code or Codex."""
    items = [item for record in records for item in _items(record)]
    found: list[_Recorded] = []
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
    """The messages of a record. A request or a response has a list; any other is one itself."""
    if isinstance(record, Mapping):
        lists = (record.get(field) for field in ("messages", "choices", "input", "output"))
        record = next((found for found in lists if isinstance(found, list)), record)
    return list(record) if isinstance(record, list | tuple) else [record]


def _entry(item: Mapping[str, Any]) -> _Recorded | None:
    queued = item.get("attachment")
    if isinstance(queued, Mapping) and queued.get("type") == "queued_command":
        is_typed = _is_spoken(item) and _is_spoken(queued)
        is_typed = is_typed and queued.get("commandMode", "prompt") == "prompt"
        text = text_of(queued.get("prompt")) if is_typed else ""
        return _Recorded("user", text, cuts_in=is_typed)
    inner = item.get("message")
    message = inner if isinstance(inner, Mapping) else item
    role = message.get("role")
    if not isinstance(role, str):
        return None
    return _Recorded(role.lower(), text_of(message.get("content")) if _is_spoken(item) else "")


def _is_spoken(item: Mapping[str, Any]) -> bool:
    origin = item.get("origin")
    is_anothers = isinstance(origin, Mapping) and origin.get("kind") not in (None, "human", "user")
    return not is_anothers and not any(item.get(flag) for flag in _NOT_SPOKEN)


def _codex(payload: Mapping[str, Any]) -> _Recorded | None:
    """A message of Codex, which may log it both as an event and as an item of the model's input."""
    kind = str(payload.get("type"))
    if kind == "turn_aborted":
        return _Recorded("", "", cuts_in=True)
    if kind in _CODEX_ROLES:
        return _Recorded(_CODEX_ROLES[kind], text_of(payload.get("message")), is_logged_twice=True)
    entry = _entry(payload) if kind == "message" else None
    return entry and entry._replace(is_logged_twice=True)


def _time(item: Mapping[str, Any]) -> float | None:
    for name in ("timestamp", "created_at", "create_time"):
        with contextlib.suppress(ValueError, OverflowError, OSError):
            if item.get(name):
                return dates.parse(item[name]).timestamp()
    return None
