"""From a hook's call to its output. A server and a hook that is alone both run this."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from mpfs.errors import MpfsError
from mpfs.servers.hooks import dialects, place, tools, worktrees
from mpfs.servers.hooks import payload as payloads
from mpfs.servers.hooks.call import Call
from mpfs.text.display import one_line

if TYPE_CHECKING:
    from mpfs.delivery.moment import Moment
    from mpfs.runtime.connection import Connection
    from mpfs.runtime.workspace import Workspace

_KINDS: dict[str, Literal["prompt", "tool", "stop"]] = {
    "prompt": "prompt",
    "before": "tool",
    "after": "tool",
    "stop": "stop",
}
_WAIT_FOR_A_BUSY_SERVER = 1.0
# Claude Code and Copilot start these subagents without the project's rule files.
_WITHOUT_RULE_FILES = ("explore", "plan")


def alone(call: Call, data: bytes) -> tuple[str, str]:
    """The output and a warning, from a workspace opened for this call."""
    hook = _Hook(call, data)
    if hook.has_nothing_to_ask():
        return "", ""
    from mpfs.delivery.turn import BUSY
    from mpfs.index.catalog import BusyError
    from mpfs.runtime.connection import Connection
    from mpfs.runtime.options import HOOK

    workspace = Connection.open(hook.layout, HOOK, call.agent, hook.notices).workspace
    try:
        said = hook.answer(workspace)
    except BusyError:
        hook.start_job("prepare")
        raise MpfsError(BUSY) from None
    if workspace.models.is_lacking or BUSY in hook.warnings:
        hook.start_job("prepare")
    elif hook.are_names_due(workspace):  # a server looks for them by itself
        hook.start_job("names")
    return said


def in_server(
    call: Call, data: bytes, connections: "Iterable[Connection]"
) -> tuple[str, str] | None:
    """The output and a warning, or None if the server lacks this vault or is too busy."""
    hook = _Hook(call, data)
    if hook.has_nothing_to_ask():
        return "", ""
    workspace = next((each.workspace for each in connections if each.layout == hook.layout), None)
    if workspace is None or not workspace.lock.acquire(timeout=_WAIT_FOR_A_BUSY_SERVER):
        return None
    try:
        workspace.settle()  # a file that was saved just before the hook counts
        return hook.answer(workspace)
    finally:
        workspace.lock.release()


class _Hook:
    def __init__(self, call: Call, data: bytes) -> None:
        self._call, self._step = call, dialects.step_of(call)
        self._payload = payload = payloads.parse(data)
        self._dialect = dialects.of(call, payload)
        self._folder = place.folders(call, payload)[0]
        self.layout = place.vault(call, payload)
        self._prompt = payloads.prompt(payload) if self._step == "prompt" else ""
        self._action = tools.Action()
        if self._step in ("before", "after"):
            self._action = tools.action(payload, self._folder)
        if self._dialect.name == "claude-code":
            worktrees.note(call, self.layout)
        from mpfs.runtime.caller import Notices

        self.warnings: list[str] = []
        self.notices = Notices(self.warnings.append)

    def has_nothing_to_ask(self) -> bool:
        if self._step == "stop":  # Cursor also stops when the user interrupts it
            return payloads.text(self._payload, "status") in ("aborted", "error")
        needs_subject = self._step in ("prompt", "before")  # after any tool, what waits can come
        return needs_subject and not (self._prompt or self._action.files or self._action.command)

    def answer(self, workspace: "Workspace") -> tuple[str, str]:
        """The output, and the first warning."""
        from mpfs.checks.judge import RAN_AWAY
        from mpfs.state import hook_faults

        connection = self._connect(workspace)
        if not connection.settings().enabled:
            return "", ""
        if self._call.event == "Stop":
            self._capture(connection)
        output = self._deliver(connection)
        for warning in self.warnings:
            if RAN_AWAY in warning:  # clients hide a hook's warnings
                hook_faults.record(self.layout, self._call.event, one_line(warning))
        return output, one_line(self.warnings[0]) if self.warnings else ""

    def are_names_due(self, workspace: "Workspace") -> bool:
        """Whether to look for dead names again. That is not asked around tools, which are many."""
        from mpfs.anchors.names import are_due
        from mpfs.index.catalog import BusyError

        if self._step not in ("start", "prompt", "stop"):
            return False
        connection = self._connect(workspace)
        try:
            return connection.settings().enabled and connection.run(are_due)
        except (BusyError, MpfsError):  # the answer is ready, and must not be lost
            return False

    def _connect(self, workspace: "Workspace") -> "Connection":
        """The hook's own caller asks, whoever opened the workspace."""
        from mpfs.runtime.caller import identify
        from mpfs.runtime.connection import Connection
        from mpfs.runtime.options import HOOK

        return Connection(workspace, identify(self._call.agent, HOOK, self.notices))

    def start_job(self, name: str) -> None:
        from mpfs.servers import detached

        detached.start(name, self.layout.root, self._call.agent)

    def _deliver(self, connection: "Connection") -> str:
        from mpfs.delivery.turn import deliver

        given = connection.run(deliver, self._moment())
        return self._dialect.output(self._call.event, given.text, given.answer)

    def _capture(self, connection: "Connection") -> None:
        """Queue the turn that ended."""
        from mpfs.capture import operations as capture

        names = ("transcript_path", "session_id", "last_assistant_message")
        if capture.queue_turn(connection, *(payloads.text(self._payload, n) for n in names)):
            self.start_job("capture")

    def _moment(self) -> "Moment":
        from mpfs.delivery.moment import Moment

        step, action = self._step, self._action
        reasons = {
            "start": payloads.text(self._payload, "source").replace("new", "") or "startup",
            "subagent": "subagent",
            "compact": "compact",
        }
        has_output = step == "after" and action.command
        output, has_failed = (
            tools.outcome(self._payload, self._call.event) if has_output else ("", False)
        )
        return Moment(
            output=output,
            has_failed=has_failed,
            kind=_KINDS.get(step, "start"),
            session=payloads.session(self._payload),
            reason="subagent ended"
            if action.is_subagent and step == "after"
            else reasons.get(step, ""),
            prompt=self._prompt,
            files=action.files,
            command=action.command,
            has_run=step == "after",
            edits=action.edits,
            folder=action.folder or self._folder,
            is_powershell=action.is_powershell,
            can_ask=self._dialect.ask is not None,
            can_hold=step == "before",
            can_tell=self._dialect.can_tell(step, self._payload),
            may_be_a_subagent=self._dialect.hides_subagents,
            counts_bytes=self._dialect.counts_bytes,
            max_chars=self._dialect.max_chars,
            loaded=self._loaded() if step != "stop" else (),
            call=self._call.id,
            deadline=self._call.deadline or None,
        )

    def _loaded(self) -> list[str]:
        """The rule files that the client reads by itself, some only as it opens a file nearby."""
        from mpfs.transfer import clients

        if payloads.text(self._payload, "agent_type").lower() in _WITHOUT_RULE_FILES:
            return []
        top = self.layout.project
        started = place.in_project(top, [self._call.project or self._folder]) or [""]
        client, version = self._dialect.name, dialects.version(self._call, self._dialect)
        action, tool = self._action, payloads.text(self._payload, "tool_name")
        is_done = (
            not (action.edits and self._step == "before") and "Failure" not in self._call.event
        )
        is_open = is_done and clients.opens_files(client, tool, bool(action.edits), version)
        opened = place.in_project(top, action.files) if is_open and not action.command else []
        return sorted(clients.loaded_by(client, top, started[0], opened, version=version))
