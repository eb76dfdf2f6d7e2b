"""Where each client keeps its servers, how it should start mpfs, and writing that down."""

import contextlib
import difflib
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mpfs.errors import FileError, UsageError, VaultError
from mpfs.servers.clients import hook_files, toml
from mpfs.servers.clients.jsonc import JsonText
from mpfs.store import disk, paths, settings, textfile

Edit = Callable[[str, str], str]
"""From a file's text and its name, for messages, to its new text."""

_MOST_BYTES = 4 * 1024 * 1024
_SERVERS = {
    "claude-code": (".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "copilot": (".mcp.json", "mcpServers"),
}
_VARIABLES = [
    *("MPFS_AGENT", "MPFS_VAULT", "MPFS_HOME", "MPFS_WATCH"),
    *settings.VARIABLES.values(),
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HF_TOKEN"),
    *("HF_HUB_DISABLE_XET", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_ETAG_TIMEOUT", "TIKTOKEN_CACHE_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
]
# Each of Copilot CLI's files, and the file that shows that another client needs it too.
_SHARED_WITH_COPILOT = {
    ".mcp.json": ".claude/settings.json",
    ".github/hooks/mpfs.json": ".vscode/mcp.json",
}


class Target(NamedTuple):
    """What a client is to reach: from this project, this vault (if there is one yet), as whom."""

    project: Path
    vault: Path | None
    agent: str | None


def project_of(folder: Path) -> Path:
    """The folder that a client opens. Never the home folder, where files apply to every project."""
    for candidate in (folder, *folder.parents):
        if candidate == Path.home():
            break
        if (candidate / ".git").exists() or (candidate / ".mpfs").is_dir():
            return candidate
    return folder


class ConfigChange(NamedTuple):
    """What becomes of a file: created, updated, removed or unchanged. `real` follows a link."""

    path: Path
    real: str
    action: str
    diff: str
    data: bytes


def plan(client: str, target: Target, remove: bool) -> list[ConfigChange]:
    """Work out every file's change. None is written yet, so a bad file leaves all as they are."""
    edits = _edits(client, target, remove)
    return [_change(path, steps, target.project) for path, steps in edits.items()]


def carry_out(changes: list[ConfigChange], project: Path) -> None:
    for change in changes:
        if change.action == "removed":
            try:
                change.path.unlink()
            except OSError as error:
                raise disk.storage_error(error, str(change.path)) from None
            with contextlib.suppress(OSError):  # the client's folders go only if they are empty
                for folder in change.path.parents:
                    if project in folder.parents:
                        folder.rmdir()
        elif change.action != "unchanged":
            disk.replace(change.real, change.data)


def _change(path: Path, steps: list[Edit], project: Path) -> ConfigChange:
    real = paths.resolve(path, str(project))
    data = disk.read(real, _MOST_BYTES, str(path))
    if data and len(data) > _MOST_BYTES:
        raise FileError("is too large to be a configuration; edit it by hand", str(path))
    exact, style = textfile.decode_exact(data or b"", str(path))
    saved = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", exact)
    old = [re.sub(r"\r\n?", "\n", line) for line in saved]
    text = "".join(old)
    for edit in steps:
        text = edit(text, str(path))
    new = re.findall(r".*\n|.+", text)
    if new == old:
        return ConfigChange(path, real, "unchanged", "", b"")
    diff = "".join(line.rstrip("\n") + "\n" for line in [*difflib.unified_diff(old, new, n=0)][2:])
    if text.strip() in ("", "{}") and not path.is_symlink():
        return ConfigChange(path, real, "removed", diff, b"")
    # A file with mixed line ends keeps each line's own.
    lines = [line.replace("\n", style.newline) for line in new]
    for was, now, size in difflib.SequenceMatcher(None, old, new, False).get_matching_blocks():
        lines[now : now + size] = saved[was : was + size]
    written = style.encode_exact("".join(lines))
    return ConfigChange(path, real, "created" if data is None else "updated", diff, written)


def _edits(client: str, target: Target, remove: bool) -> dict[Path, list[Edit]]:
    if client == "claude-desktop":
        return {_desktop_file(): [_json("mcpServers", None if remove else _desktop_server(target))]}
    name, section = _SERVERS[client]
    server = None if remove else _project_server(client, target)
    files = {name: [_toml(server) if client == "codex" else _json(section, server)]}
    hooks = hook_files.FILES[client]
    files.setdefault(hooks.path, []).append(_hooks(hooks, None if remove else target))
    if remove and client == "copilot":
        for shared, own in _SHARED_WITH_COPILOT.items():
            if _names_us(target.project, own):
                del files[shared]
    return {target.project / name: steps for name, steps in files.items()}


def _names_us(project: Path, name: str) -> bool:
    data = disk.read(paths.resolve(project / name, str(project)), _MOST_BYTES, name)
    return b'"mpfs' in (data or b"")


def _toml(server: dict[str, Any] | None) -> Edit:
    return lambda text, name: toml.with_server(text, name, server)


def _json(section: str, server: dict[str, Any] | None) -> Edit:
    """The edit that adds or removes our server. An `env` that someone added to its entry stays."""

    def edit(text: str, name: str) -> str:
        document = JsonText(text, name)
        if server is not None:
            document.get([section, "mpfs"], dict)
            for key, value in server.items():
                document.set([section, "mpfs", key], value)
        elif "mpfs" in document.get([section], dict):
            document.remove([section, "mpfs"])
        return document.text if document.edited else text

    return edit


def _hooks(file: hook_files.HookFile, target: Target | None) -> Edit:
    def edit(text: str, name: str) -> str:
        document = JsonText(text, name)
        if target is None:
            hook_files.remove(document, file)
        else:
            hook_files.add(document, file, _vault_in_project(target), target.agent)
        return document.text if document.edited else text

    return edit


def _project_server(client: str, target: Target) -> dict[str, Any]:
    """Our entry in a project's file, which gets committed and so holds no path outside it."""
    vault = _vault_in_project(target)
    if client == "cursor" and target.vault == target.project / ".mpfs":
        vault = ".mpfs"  # Cursor does not promise to start a server in the workspace
    if vault and client in ("cursor", "vscode"):
        vault = "${workspaceFolder}/" + vault
    server = {"command": "mpfs", "args": _arguments(vault, target.agent)}
    if client == "codex":  # it starts a server with no variable that is not listed
        return server | {"env_vars": _VARIABLES}
    return server if client == "gemini" else {"type": "stdio", **server}


def _vault_in_project(target: Target) -> str | None:
    """The vault's path from the project, or None where mpfs finds it by itself."""
    above = (target.project, *target.project.parents)
    vault = target.vault
    if vault is None or vault in above or (vault.name == ".mpfs" and vault.parent in above):
        return None
    if not vault.is_relative_to(target.project):
        raise UsageError(
            f"the vault {vault} is outside this project, and a committed file must not hold its "
            "path; run setup without it, and set MPFS_VAULT in the client's environment"
        )
    return vault.relative_to(target.project).as_posix()


def _desktop_server(target: Target) -> dict[str, Any]:
    """Our entry for Claude Desktop, with full paths: it has no project and not the shell's PATH."""
    if target.vault is None:
        raise VaultError("Claude Desktop needs a vault to serve; run `mpfs init` or pass --vault")
    arguments = _arguments(str(target.vault), target.agent)
    if program := shutil.which("mpfs", path=sysconfig.get_path("scripts")):
        return {"command": program, "args": arguments}
    return {"command": sys.executable, "args": ["-m", "mpfs", *arguments]}


def _desktop_file() -> Path:
    if sys.platform == "darwin":
        base = Path.home() / "Library" / "Application Support"
    elif sys.platform == "win32":
        base = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    else:
        base = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return base / "Claude" / "claude_desktop_config.json"


def _arguments(vault: str | None, agent: str | None) -> list[str]:
    named = {"--vault": vault, "--agent": agent}
    return ["mcp-server", *(word for pair in named.items() if pair[1] for word in map(str, pair))]
