"""Commands that keep running, or that programs call."""

import contextlib
import time
from typing import Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.text.display import to_json

_COLOURS = {"added": "green", "changed": "yellow", "removed": "red"}


@command("mcp-server", json=False)
def mcp_server() -> None:
    """Serve the vault to an MCP client over stdio."""
    from mpfs.servers import mcp

    mcp.serve(common.given("vault"), common.given("agent"))


@command("sidecar", json=False)
def sidecar() -> None:
    """Serve the Python API as JSON lines over stdio."""
    from mpfs.servers import sidecar

    sidecar.serve(common.given("vault"), common.given("agent"))


@command("hook", json=False)
@click.argument("event")
@click.option("--client", metavar="NAME", help="Whose format to speak; else Claude Code's.")
def hook(event: str, client: str | None) -> int:
    """Answer a client's hook. It always exits 0.

    EVENT is SessionStart, SubagentStart, UserPromptSubmit, PreToolUse, PostToolUse, PreCompact or
    Stop, or the name that Gemini CLI or Cursor has for it. `mpfs setup` writes these commands.
    """
    from mpfs.servers.hooks.call import Call
    from mpfs.servers.hooks.process import run

    return run(Call(event, common.given("vault"), common.given("agent"), client))


@command("watch")
@click.option(
    "--poll", is_flag=True, help="For network and container mounts, which send no events."
)
def watch(poll: bool) -> None:
    """Keep the indexes current, answer hooks, and print a line for each change."""
    import signal

    from mpfs.runtime.connection import connect
    from mpfs.runtime.options import COMMAND
    from mpfs.servers.hooks.listener import Listener
    from mpfs.servers.indexer import Indexer

    def report(change: dict[str, Any]) -> None:
        event = output.style(change["event"].ljust(7), _COLOURS[change["event"]])
        line = f"{time.strftime('%H:%M:%S')}  {event}  {output.style(change['path'])}"
        click.echo(to_json(change) if common.given("json") else line)

    options = COMMAND._replace(fetching="background")  # no hook may wait for a model or a vector
    named = (common.given("vault"), common.given("agent"))
    connection = connect(options, *named, output.warn, output.progress)
    indexer = Indexer(connection, poll=poll, report=report)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(connection.workspace):
        indexer.step(thorough=True)
        how = "Polling" if indexer.watcher.is_polling else "Watching"
        with Listener(connection.layout.project, lambda: [connection]):
            output.note(f"{how} {output.shown_path(connection.layout.root)}; Ctrl-C stops.")
            indexer.run()
