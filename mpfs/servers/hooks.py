"""Claude Code's hooks. Whatever happens, a hook is quick, prints at most once, and exits 0."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mpfs.errors import MpfsError, UsageError
from mpfs.model import limits
from mpfs.model.display import one_line
from mpfs.runtime.opening import connect
from mpfs.runtime.options import HOOK
from mpfs.servers.hook_call import HookCall

if TYPE_CHECKING:
    from mpfs.runtime.connection import Connection
    from mpfs.vault import Vault

Payload = dict[str, Any]
_GIVE_UP_AFTER = 5
_MOST_CHARS = 9_500  # the client replaces anything past 10,000 with a preview


def run(call: HookCall) -> int:
    notes: list[str] = []
    try:
        _set_alarm(_GIVE_UP_AFTER)
        text = _answer(call, notes)
        _set_alarm(0)
        if text:
            print(text, flush=True)
    except BaseException as error:
        _set_alarm(0)
        notes.insert(0, str(error) if isinstance(error, MpfsError) else f"hook failed: {error!r}")
    if notes:
        with contextlib.suppress(OSError):
            print(f"mpfs: {one_line(notes[0])}", file=sys.stderr)
    return 0


def _answer(call: HookCall, notes: list[str]) -> str:
    if call.event not in _EVENTS:
        raise UsageError(f"there is no hook for {call.event!r}; use one of {', '.join(_EVENTS)}")
    payload = _payload()
    folders = (payload.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))
    start = next((f for f in folders if isinstance(f, str) and os.path.isdir(f)), None)
    is_search = call.event == "UserPromptSubmit"
    connection = connect(
        HOOK, call.vault, call.agent, notes.append, start=start, for_one_search=is_search
    )
    if not connection.settings().enabled:
        return ""
    from mpfs.index.catalog import BusyError

    try:
        text = _EVENTS[call.event](connection, payload | {"cwd": start or ""}, call)
        is_behind = connection.workspace.models.is_lacking
    except BusyError:
        notes.insert(0, "the index is being built; memory will be there shortly")
        text, is_behind = "", True
    if is_behind:
        _start_job("prepare", connection, call)
    return text


def _payload() -> Payload:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.REQUEST_BYTES)
    try:
        payload = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("a hook expects the client's JSON object on standard input")
    return payload


def _session(payload: Payload) -> str | None:
    """A subagent has a conversation of its own, which has been given nothing yet."""
    names = [str(payload[name]) for name in ("session_id", "agent_id") if payload.get(name)]
    return "/".join(names) or None


def _session_start(connection: "Connection", payload: Payload, call: HookCall) -> str:
    settings, session = connection.settings(), _session(payload) or "hook"
    if payload.get("source") != "resume":
        _vault(connection).reset_session(session)
    budget = settings.pointer_budget if settings.inject else 0
    while (
        len(text := _vault(connection).context(budget=budget, session=session).text) > _MOST_CHARS
    ):
        budget = min(budget, len(text)) * _MOST_CHARS // len(text) * 19 // 20
    return text


def _prompt(connection: "Connection", payload: Payload, call: HookCall) -> str:
    prompt = str(payload.get("prompt") or "")[: limits.QUERY_CHARS]
    return _vault(connection).inject(prompt, session=_session(payload)).text


def _tool_use(connection: "Connection", payload: Payload, call: HookCall) -> str:
    given = payload.get("tool_input")
    named = (
        [given.get(n) for n in ("file_path", "notebook_path")] if isinstance(given, dict) else []
    )
    files = [os.path.join(payload["cwd"], path) for path in named if isinstance(path, str)]
    text = _vault(connection).inject(files=files, session=_session(payload)).text if files else ""
    answer = {"hookEventName": call.event, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": answer}, ensure_ascii=False) if text else ""


def _pre_compact(connection: "Connection", payload: Payload, call: HookCall) -> str:
    _vault(connection).reset_session(_session(payload) or "hook")
    return ""


def _stop(connection: "Connection", payload: Payload, call: HookCall) -> str:
    """It prints nothing: any output would make the agent go on."""
    from mpfs.features.capture import run as capture

    said = (
        payload.get(n) or "" for n in ("transcript_path", "session_id", "last_assistant_message")
    )
    if capture.queue_turn(connection, *map(str, said)):
        _start_job("capture", connection, call)
    return ""


def _vault(connection: "Connection") -> "Vault":
    from mpfs.vault import Vault

    return Vault(connection)


def _start_job(name: str, connection: "Connection", call: HookCall) -> None:
    from mpfs.servers import detached

    detached.start(name, connection.layout.root, call.agent)


def _set_alarm(seconds: int) -> None:
    def give_up(*_: object) -> None:
        raise MpfsError("the hook took too long, and gave up")

    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(seconds)


_EVENTS: dict[str, Callable[["Connection", Payload, HookCall], str]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _tool_use,
    "PostToolUse": _tool_use,
    "PreCompact": _pre_compact,
    "Stop": _stop,
}
