"""The JSON object that a client gives a hook."""

import json
import re
from typing import Any

from mpfs import limits
from mpfs.errors import UsageError

Payload = dict[str, Any]

# What clients put into a prompt by themselves: notices, other agents' messages, a hook's output.
_NOT_TYPED = re.compile(
    "<(task[-_]notification|system[-_](?:reminder|notification)|subagent_notification|hook_context"
    r"|(?:teammate|agent|cross-session)-message|local-command-\w+|memories)(?=[\s>])"
)


def parse(data: bytes) -> Payload:
    """PowerShell may add a byte order mark, or use another encoding."""
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), "replace").strip() or "{}")
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("a hook expects the client's JSON object on standard input")
    return payload


def text(payload: Payload, *names: str) -> str:
    """The first of these fields that holds text. Half of a surrogate pair becomes `?`."""
    values = (payload.get(name) for name in names)
    found = next((value for value in values if value and isinstance(value, str | int)), "")
    return str(found).encode(errors="replace").decode()


def session(payload: Payload) -> str | None:
    """A subagent has a conversation of its own.

    Copilot CLI gives a subagent's `session_id` as the parent's at the start, and later as its own.
    """
    agent = text(payload, "agent_id", "agentId")
    parent = text(payload, "parent_agent_id", "parentAgentId") if agent else ""
    conversation = parent or text(payload, "conversation_id", "session_id", "sessionId")
    return "/".join(filter(None, (conversation, agent))) or None


def prompt(payload: Payload) -> str:
    """What a person wrote."""
    whole, typed, position = text(payload, "prompt")[: limits.QUERY_CHARS], [], 0
    while opening := _NOT_TYPED.search(whole, position):
        closing = f"</{opening[1]}>"
        end = whole.find(closing, opening.end())
        if end < 0:  # someone is only talking about the tag
            break
        typed.append(whole[position : opening.start()])
        position = end + len(closing)
    return " ".join([*typed, whole[position:]]).strip()
