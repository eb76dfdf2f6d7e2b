"""How each client names its events, and the form in which it wants an answer."""

import json
import os
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from mpfs.errors import UsageError
from mpfs.servers.hooks.call import Call
from mpfs.servers.hooks.payload import Payload, text

Step = Literal["start", "subagent", "prompt", "before", "after", "compact", "stop"]
Form = Callable[[str, str], object]
"""From the event's name and the text, to what is printed: text as it is, all else as JSON."""

EVENTS: dict[str, Step] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PreCompact": "compact",
    "Stop": "stop",
    # Gemini CLI
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "PreCompress": "compact",
    "AfterAgent": "stop",
    # Cursor
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
    "postToolUseFailure": "after",
    "preCompact": "compact",
    "stop": "stop",
}


def _plain(event: str, said: str) -> object:
    return said


def _nested(event: str, said: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": said}}


def _nested_denial(event: str, said: str) -> object:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": said}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def _nested_question(event: str, said: str) -> object:
    """The reason is shown to the user alone, so the model is told beside it."""
    decision = {"permissionDecision": "ask", "permissionDecisionReason": said}
    return {"hookSpecificOutput": {"hookEventName": event, **decision, "additionalContext": said}}


def _block(event: str, said: str) -> object:
    return {"decision": "block", "reason": said}


def _nested_block(event: str, said: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, "decision": "block", "reason": said}}


def _cursor_follow_up(event: str, said: str) -> object:
    return {"followup_message": said}


def _copilot(event: str, said: str) -> object:
    return {"additionalContext": said}


def _cursor(event: str, said: str) -> object:
    return {"additional_context": said}


def _cursor_denial(event: str, said: str) -> object:
    return {"permission": "deny", "agent_message": said, "user_message": said}


def _gemini_denial(event: str, said: str) -> object:
    return {"decision": "deny", "reason": said}


class Dialect(NamedTuple):
    """The forms in which a client takes each answer. There is none for approving a call.

    `tell` has one for each step at which the client passes text on to its model.
    """

    name: str
    tell: dict[Step, Form]
    deny: Form = _nested_denial
    go_on: Form = _block
    ask: Form | None = None
    max_chars: int = 9_500  # Claude Code replaces anything past 10,000 with a preview
    counts_bytes: bool = False
    hides_subagents: bool = False  # their tools' hooks come in the parent's name

    def can_tell(self, step: Step, payload: Payload) -> bool:
        """Whether text would reach the model. Gemini drops it beside a tool's error."""
        response = payload.get("tool_response")
        is_dropped = self.name == "gemini" and isinstance(response, dict) and response.get("error")
        return step in self.tell and not is_dropped

    def output(self, event: str, said: str, answer: str) -> str:
        forms = {"refuse": self.deny, "continue": self.go_on, "ask": self.ask}
        form = forms.get(answer, self.tell.get(EVENTS[event]))
        if not (said and form):
            return ""
        shaped = form(event, said)
        # PowerShell reads a program's output in the console's code page.
        return (
            shaped if isinstance(shaped, str) else json.dumps(shaped, ensure_ascii=os.name == "nt")
        )


_EVERY_STEP: tuple[Step, ...] = ("start", "subagent", "prompt", "before", "after")
_NESTED: dict[Step, Form] = dict.fromkeys(_EVERY_STEP, _nested)
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("claude-code", _NESTED | {"start": _plain, "prompt": _plain}, ask=_nested_question),
        Dialect("codex", _NESTED),
        Dialect("vscode", _NESTED, go_on=_nested_block, ask=_nested_question, hides_subagents=True),
        Dialect(
            "gemini",
            {"start": _nested, "prompt": _nested, "after": _nested},
            deny=_gemini_denial,
            go_on=_gemini_denial,
            hides_subagents=True,
        ),
        Dialect("cursor", {"start": _cursor, "after": _cursor}, _cursor_denial, _cursor_follow_up),
        Dialect(
            "copilot",
            {**dict.fromkeys(_EVERY_STEP, _copilot), "before": _nested},
            ask=_nested_question,
            max_chars=9_500,
            counts_bytes=True,
        ),
    )
}


def step_of(call: Call) -> Step:
    if call.event not in EVENTS:
        raise UsageError(f"there is no hook for {call.event!r}; use one of {', '.join(EVENTS)}")
    return EVENTS[call.event]


def of(call: Call, payload: Payload) -> Dialect:
    """The client that is really calling.

    Cursor, VS Code and Copilot CLI also run the hooks that were written for Claude Code, and the
    last two share a file. Unlike Claude Code, those two send a `timestamp`.
    """
    if call.client and call.client not in DIALECTS:
        raise UsageError(f"there is no client {call.client!r}; use one of {', '.join(DIALECTS)}")
    if "cursor_version" in payload or text(payload, "conversation_id"):
        return DIALECTS["cursor"]
    if call.event.startswith(("Before", "After", "PreCompress")):
        return DIALECTS["gemini"]
    if call.client == "copilot" or (not call.client and "timestamp" in payload):
        is_cli = call.is_in_copilot or isinstance(payload.get("timestamp"), int)
        return DIALECTS["copilot" if is_cli or "tool_result" in payload else "vscode"]
    return DIALECTS[call.client or "claude-code"]


def version(call: Call, dialect: Dialect) -> tuple[int, ...]:
    """Empty unless the client says, as Claude Code does with `claude-code_2-1-358_harness`."""
    found = re.match(rf"{dialect.name}_(\d{{1,9}})-(\d{{1,9}})-(\d{{1,9}})", call.client_version)
    return tuple(map(int, found.groups())) if found else ()
