"""The command that connects a client, or git, to mpfs."""

import os
from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.errors import MpfsError, VaultError

if TYPE_CHECKING:
    from pathlib import Path

_NEXT_STEPS = {
    "claude-code": "Start Claude Code in this project, and approve the mpfs server when it asks.",
    "claude-desktop": "Quit Claude Desktop and start it again.",
    "cursor": "Turn the mpfs server on in Cursor's MCP settings.",
    "vscode": "Start the mpfs server with the command `MCP: List Servers`.",
    "codex": "Start Codex in this project, trust the project, and trust the hooks under /hooks.",
    "gemini": "Start Gemini CLI in this project, and trust the folder when it asks.",
    "copilot": "Start Copilot CLI in this project, and trust the folder when it asks.",
}


@command("setup")
@click.argument("client", metavar="CLIENT", type=click.Choice([*_NEXT_STEPS, "git"], False))
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--remove", is_flag=True, help="Take mpfs out again.")
def setup(client: str, dry_run: bool, remove: bool) -> None:
    """Connect a client, or git's merges, to mpfs.

    CLIENT is claude-code, claude-desktop, codex, gemini, cursor, vscode, copilot or git.
    Everything else in the client's files stays as it is, and running this again changes nothing.
    """
    if client == "git":
        result = common.vault().setup_git(dry_run=dry_run, remove=remove)
        common.show(result, lambda shown: _print_git(shown["changes"], dry_run))
        return
    files = _configure(client, dry_run, remove)
    common.show({"client": client, "dry_run": dry_run, "files": files}, _print_files)
    if not (dry_run or remove or common.given("json")):
        for line in (_NEXT_STEPS[client], *_about_rule_files()):
            output.note(line)


def _about_rule_files() -> list[str]:
    """Notes on the rule files that are not imported yet, or imported and still in place."""
    from mpfs.transfer import notices

    if _vault() is None:
        return []
    try:
        connection = common.connection()
        return connection.run(notices.invitation) + connection.run(notices.advice)
    except MpfsError as error:  # the client is set up all the same
        output.warn(str(error))
        return []


def _configure(client: str, dry_run: bool, remove: bool) -> list[dict[str, str]]:
    import shutil
    from pathlib import Path

    from mpfs.servers.clients import configs
    from mpfs.store import gitrun

    project = configs.project_of(Path.cwd().resolve())
    is_per_project = client != "claude-desktop"
    target = configs.Target(project, None if remove else _vault(), common.given("agent"))
    changes = configs.plan(client, target, remove)
    if not dry_run:
        configs.carry_out(changes, project)
    if not remove and target.vault is None:
        output.warn("there is no vault here yet; run `mpfs init`")
    if not remove and is_per_project and not shutil.which("mpfs"):
        output.warn("mpfs is not on PATH, so the client cannot start it; add its folder to PATH")
    names = [os.path.relpath(change.path, project) for change in changes if is_per_project]
    for name in () if remove else sorted(gitrun.ignored(str(project), names)):
        output.warn(f"git ignores {name}, so each teammate must run this command too")
    return [{"path": str(c.path), "action": c.action, "diff": c.diff} for c in changes]


def _vault() -> "Path | None":
    from pathlib import Path

    from mpfs.store import layout

    try:
        return Path(layout.find(common.given("vault")).root)
    except VaultError:
        if common.given("vault"):
            raise
        return None


def _print_files(result: dict[str, Any]) -> None:
    for file in result["files"]:
        is_planned = result["dry_run"] and file["action"] != "unchanged"
        action = f"would be {file['action']}" if is_planned else file["action"]
        output.line(f"{action}  {output.shown_path(file['path'])}")
        for line in file["diff"].splitlines() if is_planned else ():
            if not line.startswith("@@"):
                click.echo("  " + output.style(line, "green" if line[:1] == "+" else "red"))


def _print_git(changes: list[str], dry_run: bool) -> None:
    for change in changes or ["Nothing to change."]:
        output.line(change)
    if changes and dry_run:
        output.note("Dry run: nothing was changed.")
