"""What the model is asked, and how its answer is read.

The instructions and examples never vary, so a server's prompt cache pays for them once.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mpfs.capture.messages import Message

MAX_FACTS = 5
KNOWN_CHARS = 200
REPLY_CHARS = 20_000
LASTING_KINDS = ("preference", "rule", "decision", "setup", "pitfall")
# Small models rarely return an empty list. Given a name for junk, they often use it.
PASSING_KINDS = ("task", "chatter", "trivia")

INSTRUCTIONS = """\
You keep the long-term memory of a software team. From the conversation, write down each fact \
about the user, the team or the project that will still be true next month. Use the speaker's own \
words, in one sentence that stands alone. Add nothing.
kind: preference, rule, decision, setup or pitfall. Work in hand is task, small talk is chatter, \
and general knowledge is trivia.
same_as: the number of the known fact that this one repeats or replaces, else 0.
Answer in JSON."""

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "facts": {
            "type": "array",
            "maxItems": MAX_FACTS,
            "items": {
                "type": "object",
                "properties": {
                    "text": {"type": "string"},
                    "kind": {"type": "string", "enum": [*LASTING_KINDS, *PASSING_KINDS]},
                    "same_as": {"type": "integer"},
                },
                "required": ["text", "kind", "same_as"],
                "additionalProperties": False,
            },
        }
    },
    "required": ["facts"],
    "additionalProperties": False,
}


class Candidate(NamedTuple):
    """A fact as the model offered it. `same_as` counts the known facts from 1; 0 is none."""

    text: str
    kind: str
    same_as: int


_EXAMPLES: list[tuple[list[str], str, str, list[Candidate]]] = [
    (
        ["Icons are SVG files."],
        "Fix the header. Oh and we host the shop on Fly.io, and the design team picks the fonts. "
        "I like tabs more than spaces.",
        "",
        [
            Candidate("The shop is hosted on Fly.io.", "setup", 0),
            Candidate("The design team picks the fonts.", "rule", 0),
            Candidate("The user likes tabs more than spaces.", "preference", 0),
        ],
    ),
    (
        [],
        "Nice. Tidy up cart.js and push.",
        "",
        [Candidate("Tidy up cart.js and push.", "task", 0)],
    ),
    (
        ["Emails are sent with Postmark.", "Sessions last 2 hours."],
        "We raised the session length, they last 8 hours now.",
        "",
        [Candidate("Sessions last 8 hours.", "setup", 2)],
    ),
    (
        ["Uploads go to S3."],
        "Why is the thumbnail black?",
        "I checked. resize.py can't read CMYK images, so they come out black. Want a patch?",
        [Candidate("resize.py can't read CMYK images, so they come out black.", "pitfall", 0)],
    ),
    (
        ["Prices include VAT."],
        "No, don't mock the database in tests. And like I said, prices include VAT.",
        "",
        [
            Candidate("Don't mock the database in tests.", "rule", 0),
            Candidate("Prices include VAT.", "rule", 1),
        ],
    ),
]


def _question(known: Sequence[str], messages: Sequence[Message]) -> dict[str, str]:
    facts = [f"{n}. {' '.join(text.split())[:KNOWN_CHARS]}" for n, text in enumerate(known, 1)]
    lines = ["Known facts:", *facts, ""] if facts else []
    lines += ["Conversation:", *(f"{message.role}: {message.text}" for message in messages)]
    return {"role": "user", "content": "\n".join(lines)}


def build(known: Sequence[str], messages: Sequence[Message]) -> list[dict[str, str]]:
    """The chat that asks for the facts in `messages`, given the nearest `known` facts."""
    chat = [{"role": "system", "content": INSTRUCTIONS}]
    for facts, user, assistant, found in _EXAMPLES:
        answer = json.dumps({"facts": [candidate._asdict() for candidate in found]})
        turn = [Message("user", user), Message("assistant", assistant)]
        chat.append(_question(facts, [message for message in turn if message.text]))
        chat.append({"role": "assistant", "content": answer})
    return [*chat, _question(known, messages)]


def parse(reply: str) -> list[Candidate] | None:
    """The candidates in a reply, or None if it holds no answer.

    A server may ignore the schema, so prose or a code fence around the JSON is passed over, and
    the whole facts in a reply that was cut short are kept.
    """
    found: list[Candidate] = []
    text = reply.rpartition("</think>")[2][:REPLY_CHARS]
    for opening in re.finditer(r"\{", text):
        try:
            value = json.JSONDecoder().raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        items = value.get("facts")
        if isinstance(items, list):
            found = [candidate for item in items if (candidate := _candidate(item))]
            return found if found or not items else None
        if candidate := _candidate(value):
            found.append(candidate)
    return found or None


def _candidate(item: object) -> Candidate | None:
    if not isinstance(item, dict) or not isinstance(item.get("text"), str):
        return None
    text = " ".join(item["text"].encode("utf-8", "replace").decode().split())
    same_as = item.get("same_as")
    return Candidate(text, str(item.get("kind")).lower(), same_as if type(same_as) is int else 0)
