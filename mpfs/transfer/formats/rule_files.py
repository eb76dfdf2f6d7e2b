"""The files in which clients keep rules: their names, their texts and their includes.

Hooks call this, so nothing here walks a tree, runs git or parses Markdown.
"""

import functools
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import MpfsError
from mpfs.store import disk, paths
from mpfs.text.outline import fenced
from mpfs.transfer.formats import agents_md

FRONT_MATTER = r"---[ \t\r]*\n((?:.*\n)*?)---[ \t\r]*(?:\n|$)"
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

# At the top or in a hidden folder, a name is meant for a client. Elsewhere `agent.md` is a page.
_APART = r"(?:^|(?:^|/)\.\w+/)"
_GENERAL = (
    rf"(?i)(?:{_APART}(?:agents?|claude|gemini)|/(?-i:AGENTS?|CLAUDE|GEMINI))(?:\.\w+)?\.md$"
    r"|(?:^|/)(?:\.(?:cursor|windsurf|cline|roo)rules"
    r"|copilot-instructions\.md|\.junie/guidelines\.md)$"
)
_IN_FOLDER = "|".join(re.escape(f"{a}/{b}".rstrip("/")) for a, b in RULE_FOLDERS.items())
_ON_A_SUBJECT = (
    rf"(?i)(?:^|/)(?:{_IN_FOLDER})/.*\.(?:md|txt|markdown)$|\.mdc$"
    rf"|(?:{_APART}[^/]*|\.)instructions\.md$"
)
_PERSONAL = r"(?i)\.local\.\w+$|^~/"
_INCLUDE = r"(?<![^\s(*_])@((?:~/|\.{0,2}/)?[\w.-]+(?:/[\w.-]+)*+)"
_TEXT = (".md", ".mdc", ".markdown", ".txt")
_MOST_INCLUDED = 200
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
    # By the file's name alone, so that an imported `docs/agent.md` does not hold everywhere.
    if name.startswith("~/") or (hidden is None and not (is_general(name) or is_general(file))):
        return ""
    return "/".join(folders[:hidden])


def including_folder(name: str, project: str) -> str:
    """For a file that only a nested rule file above it includes, that one's folder."""
    for folder in folders_above([name]):
        guides = [posixpath.join(folder, guide) for guide in _GUIDES]
        if name in with_includes(guides, project) - set(guides):
            return folder
    return ""


def only_includes(text: str) -> bool:
    """Whether a block does nothing but name other files, as `@docs/git.md` does."""
    words = re.sub(r"(?m)^[ \t]*+[-+*] ", "", text).split()
    return all(re.fullmatch(_INCLUDE, word) and word.lower().endswith(_TEXT) for word in words)


def includes(text: str, name: str, project: str) -> Iterator[Include]:
    """The files that `@path` names in the text of the file `name`, outside code."""
    return (_located(number, given, name, project) for number, given in _mentions(text))


def text_of(name: str, project: str) -> str:
    """A file's text, read once while it is unchanged. Empty if it cannot or may not be read."""
    is_at_home = name.startswith("~/") and is_rule_file(name) and ".." not in name
    path = os.path.expanduser(name) if is_at_home else f"{project}/{name}"
    try:
        status = os.stat(path)
        mark = disk.stamp(path, status)
        read = _read if mark == disk.settled_stamp(path, status) else _read.__wrapped__
        return read(path, project, not is_at_home, mark)
    except (MpfsError, OSError, ValueError):
        return ""


def own_text(name: str, project: str) -> str:
    """A file's text without what mpfs exported into it."""
    return agents_md.apart(text_of(name, project))[0]


def is_only_export(name: str, project: str) -> bool:
    """Whether a file holds an export and nothing that a person wrote."""
    own, block = agents_md.apart(text_of(name, project))
    if posixpath.basename(name).startswith("mpfs-"):
        own = re.sub(f"^{FRONT_MATTER}", "", own)
    return bool(block) and not own.strip()


def with_includes(
    names: list[str],
    project: str,
    hops: int = _MOST_INCLUDED,
    read: Callable[[str, str], str] = text_of,
) -> set[str]:
    found, last = set(names), set(names)
    while last and hops and len(found) < len(names) + _MOST_INCLUDED:
        named = {it.name for name in last for it in includes(read(name, project), name, project)}
        last, hops = named - found - {""}, hops - 1
        found |= last
    return found


def twins(name: str, project: str, read: Callable[[str, str], str] = text_of) -> Iterator[str]:
    """The other names under which the same rules may have been imported."""
    if name.startswith("~/"):
        return
    yield real_name(name, project)
    if posixpath.basename(name) in _GUIDES and (text := read(name, project).strip()):
        others = (posixpath.join(posixpath.dirname(name), guide) for guide in _GUIDES)
        yield from (it for it in others if it != name and read(it, project).strip() == text)


def same_rules(name: str, project: str) -> set[str]:
    """The file, what it includes, and any file that it links to or repeats."""
    return with_includes([name], project) | set(twins(name, project))


def real_name(name: str, project: str) -> str:
    """The path from the repository's top once links are followed, wherever they lead."""
    return _name_of(os.path.realpath(f"{project}/{name}"), project)


def folders_above(files: Iterable[str]) -> list[str]:
    """The folders that hold these files, from the top, which is the empty name, down."""
    parts = [file.split("/")[:-1] for file in files]
    below = ("/".join(each[:depth]) for each in parts for depth in range(1, len(each) + 1))
    return list(dict.fromkeys(["", *below]))


@functools.lru_cache(maxsize=256)
def _read(path: str, project: str, is_quoted: bool, stamp: int) -> str:
    real = paths.resolve(path, project, is_quoted=is_quoted)
    return (disk.read(real, limits.DOCUMENT_BYTES) or b"").decode("utf-8-sig", "replace")


@functools.lru_cache(maxsize=256)
def _mentions(text: str) -> list[tuple[int, str]]:
    lines = text.split("\n") if "@" in text else []
    return [
        (number, given.rstrip("."))
        for number, (line, in_code) in enumerate(zip(lines, fenced(lines), strict=True), 1)
        if "@" in line and not in_code
        for given in re.findall(_INCLUDE, re.sub(r"`[^`]*`", "", line))
        if given.rstrip(".").lower().endswith(_TEXT)
    ]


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


def _name_of(real: str, project: str) -> str:
    return os.path.relpath(real, os.path.realpath(project)).replace(os.sep, "/")
