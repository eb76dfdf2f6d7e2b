"""What an agent's tool call does, whichever client made it: the files, or the shell command."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.servers.hooks.payload import Payload, text
from mpfs.text import shell

_SHELLS = {"bash", "powershell", "shell", "runshellcommand", "runinterminal", "runterminalcommand"}
_READS = {"", "read", "view", "readfile", "readmanyfiles"}
_EDITS = {
    *("edit", "write", "create", "delete", "replace", "multiedit", "notebookedit", "applypatch"),
    *("strreplace", "strreplaceeditor", "writefile", "createfile", "editfiles"),
    *("replacestringinfile", "multireplacestringinfile", "inserteditintofile", "editnotebookfile"),
}
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "target_file")
_LIST_FIELDS = ("files", "paths", "include", "replacements")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_PAGERS = {"cat", "sed", "head", "tail", "nl", "less", "bat", "type", "get-content", "gc"}


class Action(NamedTuple):
    """`files` are absolute."""

    files: tuple[str, ...] = ()
    command: str = ""
    is_edit: bool = False


def action(payload: Payload, folder: str) -> Action:
    """Nothing, for any other tool. VS Code runs a hook for all of them, whatever its matcher."""
    name = text(payload, "tool_name", "toolName").lower().replace("_", "")
    given = _arguments(payload.get("tool_input", payload.get("toolArgs")))
    if name in _SHELLS or (not name and "command" in given):
        command = text(given, "command")[: limits.QUERY_CHARS]
        folder = os.path.join(folder, text(given, "working_directory", "workdir", "dir_path"))
        patched = _absolute(_PATCHED.findall(command), folder)
        return Action(patched or _printed(command, folder), command, is_edit=bool(patched))
    if name in _READS or name in _EDITS:
        patch = text(given, "command", "input", "patch")
        named = [*_paths(given), *_PATCHED.findall(patch)]
        return Action(_absolute(named, folder), is_edit=name in _EDITS and patch != "view")
    return Action()


def _arguments(given: object) -> dict[str, Any]:
    """Some clients send them as JSON in a string, and a patch as itself."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            return {"input": given}
    return given if isinstance(given, dict) else {}


def _paths(given: dict[str, Any]) -> Iterator[str]:
    lists = (given.get(name) for name in _LIST_FIELDS)
    for item in (given, *(item for each in lists if isinstance(each, list) for item in each)):
        yield text(item if isinstance(item, dict) else {"path": item}, *_PATH_FIELDS)


def _printed(command: str, folder: str) -> tuple[str, ...]:
    """The files that a command prints. Codex has no other way to read one."""
    named = []
    for program, *words in shell.simple_commands(command):
        if program == "cd" and words:
            folder = os.path.join(folder, words[0])
        elif program.lower() in _PAGERS:
            named += [os.path.join(folder, word) for word in words]
    return tuple(filter(os.path.isfile, _absolute(named, folder)))


def _absolute(named: list[str], folder: str) -> tuple[str, ...]:
    usable = (path for path in named if 0 < len(path) <= limits.PATH_CHARS and "\0" not in path)
    whole = dict.fromkeys(os.path.normpath(os.path.join(folder, path)) for path in usable)
    return tuple(whole)[: limits.PATHS]
