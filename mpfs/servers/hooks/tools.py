"""What an agent's tool call does, whichever client made it: its files, edits or command."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.servers.hooks.payload import Payload, text
from mpfs.text import edits, shell
from mpfs.text.edits import Edit, Replacement

Arguments = dict[str, Any]

_SHELLS = {"bash", "powershell", "shell", "runshellcommand", "runinterminal", "runterminalcommand"}
_READS = {"", "read", "view", "readfile", "readmanyfiles"}
_EDITS = {
    *("edit", "write", "create", "delete", "replace", "multiedit", "notebookedit", "applypatch"),
    *("strreplace", "strreplaceeditor", "writefile", "createfile", "editfiles", "deletefile"),
    *("replacestringinfile", "multireplacestringinfile", "inserteditintofile", "editnotebookfile"),
}
_SUBAGENTS = {"runsubagent", "invokeagent", "delegatetoagent", "codebaseinvestigator", "generalist"}
_OUTPUT_FIELDS = (
    "tool_response",
    "tool_result",
    "toolResult",
    "tool_output",
    "error",
    "error_message",
)
_STATED_CODE = r"(?im)^(?:exit code:?|<?(?:\w+ )?exited with (?:exit )?code) (\d+)"
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "target_file")
_LIST_FIELDS = ("files", "paths", "include", "replacements")


class Action(NamedTuple):
    """Paths are absolute. `folder` is where the command starts."""

    files: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    command: str = ""
    folder: str = ""
    is_powershell: bool = False
    is_subagent: bool = False


def action(payload: Payload, folder: str) -> Action:
    """The call's action, which is empty for a tool that neither reads, edits nor runs anything."""
    name = text(payload, "tool_name", "toolName").lower().replace("_", "")
    given = _arguments(payload.get("tool_input", payload.get("toolArgs")))
    command = text(given, "command")[: limits.QUERY_CHARS]
    if name in _SHELLS or (not name and command):
        folder = os.path.join(folder, text(given, "working_directory", "workdir", "dir_path"))
        patched = _patched(command, folder) if "apply_patch" in command else ()
        return Action(_files(patched), patched, command, folder, name == "powershell")
    if name in _EDITS and command != "view":
        patch = text(given, "command", "input", "patch", "patchText")
        made = _placed([*_edits(name, given), *edits.of_patch(patch)], folder)
        return Action(_files(made), made)
    if name in _READS or name in _EDITS:
        return Action(_files(_placed([Edit(_path(it)) for it in _parts(given)], folder)))
    return Action(is_subagent=name in _SUBAGENTS)


def _patched(command: str, folder: str) -> tuple[Edit, ...]:
    """The edits of a shell line that runs `apply_patch`, and does not just quote it."""
    for words in shell.simple_commands(command):
        if words.program == "apply_patch":
            return _placed(edits.of_patch(command), folder)
        if words.program == "cd":
            folder = os.path.join(folder, words[-1])
    return ()


def outcome(payload: Payload, event: str) -> tuple[str, bool]:
    """What a command printed, and whether its client says that it failed."""
    from mpfs.text.error_text import cut_output

    if payload.get("is_interrupt"):
        return "", True
    parts = dict(it for name in _OUTPUT_FIELDS for it in _leaves(name, payload.get(name)))
    said = cut_output("\n".join(dict.fromkeys(it for it in parts.values() if isinstance(it, str))))
    codes = [value for name, value in parts.items() if re.search("(?i)exit_?code$", name)]
    if not (codes or any(name.endswith(".stdout") for name in parts)):  # else it is only printed
        codes += re.findall(_STATED_CODE, said)
    has_failed = event.endswith("Failure") or any(str(it) not in ("0", "None") for it in codes[:1])
    return said.encode(errors="replace").decode(), has_failed


def _leaves(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, object]]:
    """The values in a tool's response, which may be JSON in a string, each by its path."""
    if isinstance(value, str) and not depth and value.startswith("{"):
        value = _arguments(value)
    if depth < 4 and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{name}.{key}", item, depth + 1)
    else:
        yield name, value


def _arguments(given: object) -> Arguments:
    """A tool's arguments. Some clients send them as JSON in a string, and a patch as itself."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            return {"input": given}
    return given if isinstance(given, dict) else {}


def _parts(given: Arguments) -> Iterator[Arguments]:
    """The arguments, and then those for each file that they list."""
    lists = (given.get(name) for name in _LIST_FIELDS)
    for item in (given, *(item for each in lists if isinstance(each, list) for item in each)):
        yield item if isinstance(item, dict) else {"path": item}


def _path(given: Arguments) -> str:
    return text(given, *_PATH_FIELDS)


def _edits(name: str, given: Arguments) -> Iterator[Edit]:
    for part in _parts(given):
        steps = part["edits"] if isinstance(part.get("edits"), list) else [part]
        replacements = (_replacement(step) for step in steps if isinstance(step, dict))
        whole = _text_or_none(part, "content", "contents", "file_text")
        removes = name.startswith("delete")
        yield Edit(_path(part), whole, tuple(filter(None, replacements)), removes)


def _replacement(given: Arguments) -> Replacement | None:
    old = _text_or_none(given, "old_string", "oldString", "old_str")
    if old is None:
        return None
    several = given.get("expected_replacements", 1) != 1
    is_everywhere = any(map(given.get, ("replace_all", "replaceAll", "allow_multiple"))) or several
    return Replacement(old, text(given, "new_string", "newString", "new_str"), is_everywhere)


def _text_or_none(given: Arguments, *names: str) -> str | None:
    """An empty text is one too."""
    is_given = any(isinstance(given.get(name), str) for name in names)
    return text(given, *names) if is_given else None


def _placed(listed: list[Edit], folder: str) -> tuple[Edit, ...]:
    """The edits with absolute paths, without those whose path can be none."""

    def whole(path: str) -> str:
        return path and os.path.normpath(os.path.join(folder, path))

    return tuple(
        edit._replace(path=whole(edit.path), source=whole(edit.source))
        for edit in listed[: limits.PATHS + 1]
        if 0 < len(edit.path) <= limits.PATH_CHARS and "\0" not in edit.path + edit.source
    )


def _files(listed: tuple[Edit, ...]) -> tuple[str, ...]:
    paths = dict.fromkeys(path for edit in listed for path in (edit.source, edit.path) if path)
    return tuple(paths)[: limits.PATHS]
