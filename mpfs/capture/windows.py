"""Cut a conversation into pieces that a small model can read at once.

A window never spans two turns: small models miss more as the text grows, and a later turn must be
judged against what an earlier one stored.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mpfs.capture.messages import Message
from mpfs.store import secrets

WINDOW_CHARS = 3000  # with the prompt and a reply, this fits a context of 4,096 tokens
CONTEXT_CHARS = 300
CODE_LINES = 3  # a longer fenced block is pasted code or output, not something said
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)


class Window(NamedTuple):
    """What the model reads at once. `context` helps to read `messages`, and is never a source.
    `digest` marks them as read.
    """

    context: tuple[Message, ...]
    messages: tuple[Message, ...]
    digest: str

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in (*self.context, *self.messages))

    @property
    def question(self) -> str:
        """What the user said last, if that is in the window."""
        spoken = [said.text for said in (*self.context, *self.messages) if said.role == "user"]
        return spoken[-1] if spoken else ""


def split(messages: Sequence[Message], *, is_excerpt: bool = False) -> list[Window]:
    """The windows of a conversation. An excerpt may begin with a reply that is only context."""
    windows = []
    context: tuple[Message, ...] = ()
    turns = _turns([prepared(message) for message in messages])
    for turn in turns:
        for piece in _pieces(turn):
            if turn[0].role == "user" or turn is turns[-1] or not is_excerpt:
                windows.append(Window(context, piece, _digest(piece)))
            context = (Message(piece[-1].role, _tail(piece[-1].text)),)
    return windows


def prepared(message: Message) -> Message:
    """A message without credentials and pastes, fit to be queued or sent to another machine."""
    text = _FENCED.sub(
        lambda block: block[0] if block[0].count("\n") <= CODE_LINES + 1 else "", message.text
    )
    return replace(message, text=secrets.redact(text).strip())


def _turns(messages: Sequence[Message]) -> list[list[Message]]:
    """Each user message with the last reply to it.

    An agent's earlier replies narrate its tool calls. Leaving them out also makes a turn the same
    whether it comes from the Stop hook or from the whole transcript, so it is read only once.
    """
    turns: list[list[Message]] = []
    for message in messages:
        if not message.text:
            continue
        if message.role == "user" or not turns or turns[-1][0].role != "user":
            turns.append([message])
        else:
            turns[-1][1:] = [message]
    return turns


def _pieces(turn: Sequence[Message]) -> list[tuple[Message, ...]]:
    if sum(len(message.text) for message in turn) <= WINDOW_CHARS:
        return [tuple(turn)]
    return [(replace(said, text=part),) for said in turn for part in _parts(said.text)]


def _parts(text: str) -> Iterator[str]:
    """Cut at the last paragraph, line, sentence or word end in the second half of a window."""
    start = 0
    while len(text) - start > WINDOW_CHARS:
        middle, limit = start + WINDOW_CHARS // 2, start + WINDOW_CHARS
        breaks = (text.rfind(mark, middle, limit) + 1 for mark in ("\n\n", "\n", ". ", "。", " "))
        end = next(filter(None, breaks), limit)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _tail(text: str) -> str:
    if len(text) <= CONTEXT_CHARS:
        return text
    return "…" + text[-CONTEXT_CHARS:].split(maxsplit=1)[-1]


def _digest(messages: Sequence[Message]) -> str:
    words = [(message.role, message.text.split()) for message in messages]
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:20]
