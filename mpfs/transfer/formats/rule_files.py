"""The files in which clients keep rules: their names, their includes, and who loads which.

Hooks call `loaded_by`, so nothing here walks a tree, runs git or parses Markdown.
"""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import MpfsError
from mpfs.store import disk, paths
from mpfs.text.outline import fenced

CLIENTS = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "copilot": "Copilot CLI",
}
RULE_FOLDERS = {
    ".agents": "rules",
    ".amazonq": "rules",
    ".augment": "rules",
    ".claude": "rules",
    ".clinerules": "",
    ".codex": "rules",
    ".continue": "rules",
    ".cursor": "rules",
    ".gemini": "rules",
    ".github": "instructions",
    ".junie": "rules",
    ".kiro": "steering",
    ".roo": "rules",
    ".windsurf": "rules",
}
"""Each client's hidden folder, and the one within it that holds a rule file for each subject."""

_GENERAL = (
    r"(?i)(?:^|/)(?:(?:agents?|claude|gemini)(?:\.\w+)?\.md|\.(?:cursor|windsurf|cline|roo)rules"
    r"|copilot-instructions\.md|\.junie/guidelines\.md)$"
)
_IN_FOLDER = "|".join(re.escape(f"{a}/{b}".rstrip("/")) for a, b in RULE_FOLDERS.items())
_ON_A_SUBJECT = rf"(?i)(?:^|/)(?:{_IN_FOLDER})/.*\.(?:md|txt|markdown)$|\.mdc$|instructions\.md$"
_PERSONAL = r"(?i)\.local\.\w+$|^~/"
_INCLUDE = r"(?<![^\s(*_])@((?:~/|\.{0,2}/)?[\w.-]+(?:/[\w.-]+)*+)"
_TEXT = (".md", ".mdc", ".markdown", ".txt")
_MOST_INCLUDED = 200
_CLAUDE_READS_AGENTS_MD = (2, 1, 358)
_GUIDES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


class Include(NamedTuple):
    """An `@path` in a file. `name` is its path in the repository, or else `fault` says why not."""

    line: int
    given: str
    name: str = ""
    fault: str = ""


def is_rule_file(name: str) -> bool:
    return is_general(name) or re.search(_ON_A_SUBJECT, name) is not None


def is_general(name: str) -> bool:
    """Whether a file of this name holds all of a project's rules, or all of a folder's."""
    return re.search(_GENERAL, name) is not None


def is_personal(name: str) -> bool:
    return re.search(_PERSONAL, name) is not None


def folder_of(name: str) -> str:
    """The folder to which a rule file's place confines it: `web` for `web/.cursor/rules/a.mdc`."""
    *folders, file = name.split("/")
    hidden = next((n for n, folder in enumerate(folders) if folder in RULE_FOLDERS), None)
    if hidden is not None and folders[hidden] == ".github" and file in _GUIDES:
        hidden = None  # it is about that folder's own files, such as the workflows
    if name.startswith("~/") or (hidden is None and not is_general(name)):
        return ""
    return "/".join(folders[:hidden])


def including_folder(name: str, project: str) -> str:
    """For a file that only a nested rule file above it includes, that one's folder."""
    for folder in _folders_above([name]):
        guides = [posixpath.join(folder, guide) for guide in _GUIDES]
        if name in _with_includes(guides, project) - set(guides):
            return folder
    return ""


def only_includes(text: str) -> bool:
    """Whether a block does nothing but name other files, as `@docs/git.md` does."""
    words = re.sub(r"(?m)^[ \t]*+[-+*] ", "", text).split()
    return all(re.fullmatch(_INCLUDE, word) and word.lower().endswith(_TEXT) for word in words)


def includes(text: str, name: str, project: str) -> Iterator[Include]:
    """The files that `@path` names in the text of the file `name`, outside code."""
    lines = text.split("\n") if "@" in text else []
    for number, (line, in_code) in enumerate(zip(lines, fenced(lines), strict=True), 1):
        for given in () if in_code else re.findall(_INCLUDE, re.sub(r"`[^`]*`", "", line)):
            given = given.rstrip(".")
            if given.lower().endswith(_TEXT):
                yield _located(number, given, name, project)


def loaded_by(
    client: str,
    project: str,
    cwd: str = "",
    files: Iterable[str] = (),
    version: tuple[int, ...] = (),
) -> set[str]:
    """The rule files that `client` reads by itself, as paths in the repository.

    `cwd` is the folder in which it started and `files` those that it works on, both as paths in
    the repository. A link brings the file that it leads to, and a copy the file that it repeats.
    Where it depends on a setting, or on a `version` that is not known, a file counts as not loaded:
    a rule given twice costs tokens, but one that is withheld is lost.
    """
    started = _folders_above([posixpath.join(cwd, "_")])
    touched = list(dict.fromkeys([*started, *_folders_above(files)]))

    def present(folders: list[str], *names: str) -> list[str]:
        joined = (posixpath.join(folder, name) for folder in folders for name in names)
        return [name for name in joined if os.path.isfile(f"{project}/{name}")]

    followed, plain = [], []
    if client == "claude-code":
        own = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        followed = present(touched, *own) + _below(project, ".claude/rules", ".md")
        if version >= _CLAUDE_READS_AGENTS_MD and not present(started, *own):
            followed += present(started, "AGENTS.md")
    elif client == "codex":
        either = ("AGENTS.override.md", "AGENTS.md")
        plain = [name for folder in started for name in present([folder], *either)[:1]]
    elif client == "gemini":
        followed = present(touched, *_gemini_names(project))
    elif client == "cursor":
        plain = present([""], "AGENTS.md")
        attached = r"(?im)^(?:alwaysApply:[ \t]*true|globs:[ \t]*(?:\n\s*-|[^\s]))"
        rules = _below(project, ".cursor/rules", ".mdc")
        plain += [name for name in rules if re.search(attached, text_of(name, project)[:2000])]
    elif client == "vscode":
        plain = present([""], ".github/copilot-instructions.md")
        plain += _below(project, ".github/instructions", ".instructions.md")
    elif client == "copilot":
        followed = present(touched, "AGENTS.md", "CLAUDE.md")
        followed += present([""], ".github/copilot-instructions.md")
        plain = present(touched, "GEMINI.md") + _below(project, ".claude/rules", ".md")
        plain += _below(project, ".github/instructions", ".instructions.md")
    found = _with_includes(followed, project) | set(plain)
    return found | {twin for name in found for twin in _twins(name, project)}


def readers(names: list[str], project: str) -> dict[str, list[str]]:
    """For each of these files, the titles of the clients that load it by themselves."""
    inside = [posixpath.join(folder_of(name), "_") for name in names]
    loaded = {title: loaded_by(client, project, "", inside) for client, title in CLIENTS.items()}
    recent = loaded_by("claude-code", project, "", inside, _CLAUDE_READS_AGENTS_MD)
    loaded = {"recent Claude Code": recent - loaded["Claude Code"]} | loaded
    return {name: [title for title in loaded if name in loaded[title]] for name in names}


def same_rules(name: str, project: str) -> set[str]:
    """The file, what it includes, and any file that it links to or repeats."""
    return _with_includes([name], project) | set(_twins(name, project))


def _located(line: int, given: str, name: str, project: str) -> Include:
    if given.startswith(("~", "/")):
        return Include(line, given, fault="is outside the repository")
    for folder in dict.fromkeys((posixpath.dirname(name), folder_of(name), "")):
        try:
            real = paths.resolve(os.path.join(project, folder, given), project, is_quoted=True)
        except MpfsError:
            return Include(line, given, fault="is outside the repository, or is a link")
        if os.path.isfile(real):
            return Include(line, given, _name_of(real, project))
    return Include(line, given, fault="does not exist")


def _with_includes(names: list[str], project: str) -> set[str]:
    found, pending = set(names), list(names)
    while pending and len(found) < len(names) + _MOST_INCLUDED:
        name = pending.pop()
        new = {each.name for each in includes(text_of(name, project), name, project)} - found - {""}
        found |= new
        pending += new
    return found


def _twins(name: str, project: str) -> Iterator[str]:
    """The other names under which the same rules may have been imported."""
    yield _name_of(os.path.realpath(f"{project}/{name}"), project)
    if posixpath.basename(name) in _GUIDES:
        for guide in _GUIDES:
            other = posixpath.join(posixpath.dirname(name), guide)
            if (
                other != name
                and (text := text_of(other, project))
                and text == text_of(name, project)
            ):
                yield other


def _name_of(real: str, project: str) -> str:
    return os.path.relpath(real, os.path.realpath(project)).replace(os.sep, "/")


def text_of(name: str, project: str) -> str:
    """A file's text. Empty if it is missing, or cannot or may not be read."""
    if not os.path.isfile(f"{project}/{name}"):
        return ""
    try:
        real = paths.resolve(f"{project}/{name}", project, is_quoted=True)
        return (disk.read(real, limits.DOCUMENT_BYTES) or b"").decode(errors="replace")
    except (MpfsError, OSError):
        return ""


def _folders_above(files: Iterable[str]) -> list[str]:
    """The folders that hold these files, from the top, which is the empty name, down."""
    parts = [file.split("/")[:-1] for file in files]
    below = ("/".join(each[:depth]) for each in parts for depth in range(1, len(each) + 1))
    return list(dict.fromkeys(["", *below]))


def _below(project: str, folder: str, ending: str) -> list[str]:
    return [
        os.path.relpath(os.path.join(parent, name), project).replace(os.sep, "/")
        for parent, _, names in os.walk(f"{project}/{folder}")
        for name in names
        if name.endswith(ending)
    ]


def _gemini_names(project: str) -> list[str]:
    try:
        named = json.loads(text_of(".gemini/settings.json", project))["context"]["fileName"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ["GEMINI.md"]
    return [str(name) for name in (named if isinstance(named, list) else [named])]
