"""Read a conversation, and keep only what the user and the assistant themselves said.

Tool calls, tool results, system prompts, thinking and injected memories are dropped here, so no
later step can take them for a source.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from mpfs import limits
from mpfs.capture import records
from mpfs.capture.records import Entry
from mpfs.errors import FileError
from mpfs.store import textfile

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


@dataclass(frozen=True)
class Message:
    """`role` is `user` or `assistant`. `at` is when it was said, if the transcript tells."""

    role: str
    text: str
    at: float | None = field(default=None, compare=False)
    # Whether the turn before it never ended: this was typed mid-turn, or after an interrupt.
    cuts_in: bool = field(default=False, compare=False)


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
        found = records.entries([transcript], name)
    elif "\0" in transcript:
        raise FileError("is not text; pass a transcript as plain text or JSON", name)
    elif _JSON_START.match(text := transcript.removeprefix("\ufeff")):
        found = records.entries(_json_records(text, name), name)
    else:
        found = list(_from_plain(without_inserted(re.sub(r"\r\n?", "\n", text))))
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


def without_inserted(text: str) -> str:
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
    """JSON can hold half a surrogate pair, which no file or request could carry."""
    text = re.sub(r"\r\n?", "\n", text.encode("utf-8", "replace").decode())
    if _RULE_FILE.match(text):
        return ""
    return _INTERRUPTED.sub("", without_inserted(_THE_USERS_OWN.sub("", text))).strip()


def _from_plain(text: str) -> Iterator[Entry]:
    """Text before the first speaker's label, which may be all of it, is the user's."""
    role, start = "user", 0
    for label in _LABEL.finditer(text):
        yield Entry(role, text[start : label.start()])
        role, start = (label[1] or label[2]).lower(), label.end()
    yield Entry(role, text[start:])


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
