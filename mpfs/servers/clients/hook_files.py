"""The hook entries in each client's settings."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.errors import UsageError
from mpfs.servers.clients.jsonc import JsonText, Keys

_OPTION = r""" --(?:vault|agent|client) (?:"[^"]*"|'[^']*'|[\w./@%+=:,-])+"""
_ENDING = r"(?: \|\| true| ; exit 0)?"


class HookFile(NamedTuple):
    """A client's file of hooks. `events` has the tools that each is wanted for, if not for all.

    A flat file lists the commands right under their event, and has a `version`.
    """

    path: str
    client: str | None
    events: dict[str, str | None]
    is_flat: bool = False
    limits: tuple[tuple[str, int], ...] = (("timeout", 10),)


# What earlier releases wrote. Any other matcher is the user's own, and stays.
_FORMER_MATCHERS = (
    *("Bash|PowerShell|mcp__mpfs__.*", "Read|Edit|Write|MultiEdit|NotebookEdit"),
    *("Bash", "apply_patch", "Shell", "Bash|bash|powershell", "run_shell_command"),
    "Read|Edit|Write|view|edit|create|apply_patch|str_replace_editor",
    "run_shell_command|read_file|read_many_files|write_file|replace",
)
_CLAUDE_ACTS = "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit"
_GEMINI_ACTS = "run_shell_command|write_file|replace"
_GEMINI_SUBAGENTS = "invoke_agent|delegate_to_agent|codebase_investigator|generalist"
_GITHUB_ACTS = "Bash|bash|powershell|Edit|Write|edit|create|apply_patch|str_replace_editor"
_GITHUB = HookFile(
    ".github/hooks/mpfs.json",
    "copilot",
    {
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": _GITHUB_ACTS,
        "PostToolUse": f"Read|view|{_GITHUB_ACTS}",
        "PostToolUseFailure": "Bash|bash|powershell",
        "PreCompact": None,
        "Stop": None,
    },
    is_flat=True,
)
FILES = {
    "claude-code": HookFile(
        ".claude/settings.json",
        None,
        {
            "SessionStart": None,
            "SubagentStart": None,
            "UserPromptSubmit": None,
            # Our own tools are named so that the server learns which worktree the agent is in.
            "PreToolUse": f"Read|{_CLAUDE_ACTS}|mcp__mpfs__.*",
            "PostToolUse": f"Read|{_CLAUDE_ACTS}",
            "PostToolUseFailure": "Bash|PowerShell",
            "Stop": None,
        },
    ),
    "codex": HookFile(
        ".codex/hooks.json",
        "codex",
        {
            "SessionStart": None,
            "SubagentStart": None,
            "UserPromptSubmit": None,
            "PreToolUse": "Bash|apply_patch",
            "PostToolUse": "Bash|apply_patch",
            "Stop": None,
        },
        # Codex counts bytes, and by default cuts the middle out of more than 10,000.
        limits=(("timeout", 10), ("additionalContextLimit", 10_000)),
    ),
    "gemini": HookFile(
        ".gemini/settings.json",
        "gemini",
        {
            "SessionStart": None,
            "BeforeAgent": None,
            "BeforeTool": _GEMINI_ACTS,
            "AfterTool": f"read_file|read_many_files|{_GEMINI_ACTS}|{_GEMINI_SUBAGENTS}",
            "AfterAgent": None,
            "PreCompress": "manual",  # `auto` fires on every turn, whether or not it compresses
        },
        limits=(("timeout", 10_000),),
    ),
    "cursor": HookFile(
        ".cursor/hooks.json",
        "cursor",
        {
            "sessionStart": None,
            "beforeSubmitPrompt": None,
            "preToolUse": "Shell|Write|Edit|StrReplace|Delete",
            "postToolUse": None,
            "postToolUseFailure": None,
            "preCompact": None,
            "stop": None,
        },
        is_flat=True,
    ),
    "vscode": _GITHUB,
    "copilot": _GITHUB,
}


def add(settings: JsonText, file: HookFile, vault: str | None, agent: str | None) -> None:
    """Add our hooks, and bring those of an earlier release up to date."""
    if file.is_flat and "version" not in settings.get([], dict):
        settings.set(["version"], 1)
    for event, matcher in file.events.items():
        command = _command(event, {"--client": file.client, "--vault": vault, "--agent": agent})
        present = list(_handlers(settings, file, event))
        for keys, old in reversed(present):
            if _is_ours(old, event):
                settings.set([*keys, "command"], command)
                group = keys if file.is_flat else keys[:-2]
                is_alone = file.is_flat or len(settings.get(keys[:-1], list)) == 1
                if matcher and settings.get(group, dict).get("matcher") in _FORMER_MATCHERS:
                    if is_alone:
                        settings.set([*group, "matcher"], matcher)
                    else:  # the others in its group keep their tools
                        settings.remove(keys)
        present = list(_handlers(settings, file, event))
        if not any(re.search(rf"\bmp(fs)?\b.*\bhook {event}\b", old) for _, old in present):
            entry: dict[str, Any] = {"matcher": matcher} if matcher else {}
            handler = {"type": "command", "command": command, **dict(file.limits)}
            entry |= handler if file.is_flat else {"hooks": [handler]}
            settings.set(["hooks", event, len(settings.get(["hooks", event], list))], entry)


def remove(settings: JsonText, file: HookFile) -> None:
    for event in file.events:
        for keys, command in reversed(list(_handlers(settings, file, event))):
            if _is_ours(command, event):
                is_whole_group = not file.is_flat and len(settings.get(keys[:-1], list)) == 1
                settings.remove(keys[:-2] if is_whole_group else keys)
    if file.is_flat and settings.edited and list(settings.get([], dict)) == ["version"]:
        settings.remove(["version"])


def _command(event: str, options: dict[str, str | None]) -> str:
    """One line for sh and PowerShell. It exits 0 for a teammate who has no mpfs, or a broken one.

    Windows PowerShell has no `||`. The space before `;` is for cmd, which passes the rest on as
    arguments that the hook ignores.
    """
    given = "".join(f" {name} {_quoted(value)}" for name, value in options.items() if value)
    return f"mpfs hook {event}{given} ; exit 0"


def _quoted(value: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_.][A-Za-z0-9_./-]*", value):
        return value
    if value.isprintable() and not re.search('["$`\\\\%“”„]', value):
        return f'"{value}"'
    raise UsageError(
        f"{value!r} cannot be quoted for both sh and PowerShell; "
        'choose a name with none of " $ ` \\ %'
    )


def _handlers(settings: JsonText, file: HookFile, event: str) -> Iterator[tuple[Keys, str]]:
    groups = range(len(settings.get(["hooks", event], list)))
    lists: list[Keys] = [["hooks", event, group, "hooks"] for group in groups]
    for keys in [["hooks", event]] if file.is_flat else lists:
        for index, handler in enumerate(settings.get(keys, list)):
            if isinstance(handler, dict):
                yield [*keys, index], str(handler.get("command"))


def _is_ours(command: str, event: str) -> bool:
    """Whether `setup` wrote this command. One that someone wrapped or extended is theirs."""
    return bool(re.fullmatch(rf"mpfs hook {event}(?:{_OPTION})*{_ENDING}", command))
