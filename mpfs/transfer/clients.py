"""Which rule files each client loads by itself. Hooks, exports and advice all go by this table.

In doubt a file counts as not loaded: a rule given twice costs tokens, but one withheld is lost.
Every hook calls `loaded_by`, so nothing here runs git or parses YAML or Markdown.
"""

import functools
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpfs.text import globs
from mpfs.transfer.formats import rule_files
from mpfs.transfer.formats.rule_files import FRONT_MATTER, text_of


class RuleFolder(NamedTuple):
    """A folder of files whose front matter lists, under `key`, the globs that bring each in."""

    path: str
    ending: str
    key: str


class ClientFiles(NamedTuple):
    """What a client reads. `guides` are in each folder from the top to the one it started in."""

    title: str
    marker: str  # a file that `mpfs setup` writes for it
    guides: tuple[str, ...] = ()
    at_top: tuple[str, ...] = ()
    at_home: tuple[str, ...] = ()
    home_variable: str = ""
    rules: RuleFolder | None = None
    follows_work: bool = True  # opening a file brings its folders' guides and its globs' rules
    hops: int = 0  # of `@path` includes
    override: str = ""  # a file that it reads in place of a guide beside it
    most_bytes: int = 0  # of all guides together


CLAUDE_RULES = RuleFolder(".claude/rules", ".md", "paths")
CURSOR_RULES = RuleFolder(".cursor/rules", ".mdc", "globs")
INSTRUCTIONS = RuleFolder(".github/instructions", ".instructions.md", "applyTo")
CLIENTS = {
    "claude-code": ClientFiles(
        "Claude Code",
        ".claude/settings.json",
        guides=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        at_home=("~/.claude/CLAUDE.md",),
        home_variable="CLAUDE_CONFIG_DIR",
        rules=CLAUDE_RULES,
        hops=4,
    ),
    "codex": ClientFiles(
        "Codex",
        ".codex/config.toml",
        guides=("AGENTS.md",),
        at_home=("~/.codex/AGENTS.md",),
        home_variable="CODEX_HOME",
        follows_work=False,
        override="AGENTS.override.md",
        most_bytes=32 * 1024,
    ),
    "gemini": ClientFiles(
        "Gemini CLI",
        ".gemini/settings.json",
        guides=("GEMINI.md",),
        at_home=("~/.gemini/GEMINI.md",),
        hops=5,
    ),
    "cursor": ClientFiles("Cursor", ".cursor/mcp.json", guides=("AGENTS.md",), rules=CURSOR_RULES),
    "vscode": ClientFiles(
        "VS Code",
        ".vscode/mcp.json",
        at_top=(".github/copilot-instructions.md",),
        rules=INSTRUCTIONS,
        follows_work=False,
    ),
    "copilot": ClientFiles(
        "Copilot CLI",
        ".github/hooks/mpfs.json",
        guides=("AGENTS.md", "CLAUDE.md"),
        at_top=(".github/copilot-instructions.md",),
        rules=INSTRUCTIONS,
        hops=1,
    ),
}
_CLAUDE_LOADS_ON_EDIT = (2, 1, 288)
_CLAUDE_READS_AGENTS_MD = (2, 1, 358)


class Portion(NamedTuple):
    """How much a client has of a file. As a string, it is what a conversation remembers."""

    name: str
    size: int | None = None  # the bytes before a cut
    is_overridden: bool = False

    def __str__(self) -> str:
        cut = "" if self.size is None else f" (its first {self.size} bytes)"
        return f"the override of {self.name}" if self.is_overridden else self.name + cut

    @classmethod
    def of(cls, said: str) -> "Portion":
        if cut := re.fullmatch(r"(.*) \(its first (\d+) bytes\)", said):
            return cls(cut[1], int(cut[2]))
        name = said.removeprefix("the override of ")
        return cls(name, is_overridden=name != said)


def client_in(name: str, project: str) -> ClientFiles:
    """A client as the project has configured it."""
    if name != "gemini":
        return CLIENTS[name]
    try:
        named = json.loads(text_of(CLIENTS[name].marker, project))["context"]["fileName"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return CLIENTS[name]
    listed = named if isinstance(named, list) else [named]
    guides = tuple(it for it in map(str, listed) if re.fullmatch(r"[\w.-]+\.md", it))
    return CLIENTS[name]._replace(guides=guides or CLIENTS[name].guides)


def opens_files(name: str, tool: str, is_edit: bool, version: tuple[int, ...]) -> bool:
    """Whether a client loads the rules for the files of this tool. No shell command does that."""
    if name != "claude-code":
        return True
    return version >= _CLAUDE_LOADS_ON_EDIT if is_edit else tool == "Read"


def loaded_by(
    name: str,
    project: str,
    cwd: str = "",
    files: Iterable[str] = (),
    version: tuple[int, ...] = (),
) -> set[str]:
    """The rule files that a client has read, each as `Portion` spells it.

    `cwd` is the folder in which it started and `files` those that it has opened, both as paths in
    the repository. A link brings the file that it leads to, and a copy the file that it repeats.
    """
    if name not in CLIENTS:
        return set()
    client = client_in(name, project)
    opened = list(files) if client.follows_work else []
    started = rule_files.folders_above([posixpath.join(cwd, "_")])
    guides = _guides(client, project, [*started, *rule_files.folders_above(opened)])
    is_recent_claude = name == "claude-code" and version >= _CLAUDE_READS_AGENTS_MD
    if is_recent_claude and not _guides(client, project, started):
        guides += _present(project, started, ["AGENTS.md"])
    guides += _scoped(client, project, opened)
    found = rule_files.with_includes(guides, project, client.hops)
    parts = _capped(client, project, guides) if client.most_bytes else map(Portion, found)
    return {
        str(part._replace(name=twin))
        for part in (*parts, *map(Portion, _at_home(client, project)))
        for twin in (part.name, *rule_files.twins(part.name, project))
    }


def in_reach(client: ClientFiles, project: str, folders: Iterable[str]) -> set[str]:
    """The files that a client loads at some time for work in these folders.

    What an export has written makes no difference, so that the next export comes out the same.
    """
    above = rule_files.folders_above(posixpath.join(folder, "_") for folder in folders)
    names = _guides(client, project, above) + _scoped(client, project, None)
    found = rule_files.with_includes(names, project, client.hops, rule_files.own_text)
    twins = (rule_files.twins(name, project, rule_files.own_text) for name in found)
    return found.union(*twins)


def readers(names: list[str], project: str) -> dict[str, list[str]]:
    """For each of these files, the titles of the clients that load it by themselves."""
    folders = [rule_files.folder_of(name) for name in names]
    clients = [client_in(name, project) for name in CLIENTS]
    loaded = {client.title: in_reach(client, project, folders) for client in clients}
    recent = loaded_by("claude-code", project, version=_CLAUDE_READS_AGENTS_MD)
    loaded = {"recent Claude Code": recent - loaded["Claude Code"]} | loaded
    return {name: [title for title in loaded if name in loaded[title]] for name in names}


def is_scoped(name: str, text: str) -> bool:
    """Whether a file holds only for a folder or for some globs."""
    listed = (_listed(text, each.key) for each in (CLAUDE_RULES, CURSOR_RULES, INSTRUCTIONS))
    return bool(rule_files.folder_of(name)) or any(it not in ([], ["**"]) for it in listed)


def _present(project: str, folders: Iterable[str], names: Iterable[str]) -> list[str]:
    joined = (posixpath.join(folder, name) for folder in dict.fromkeys(folders) for name in names)
    return [name for name in joined if os.path.isfile(f"{project}/{name}")]


def _guides(client: ClientFiles, project: str, folders: list[str]) -> list[str]:
    names = [client.override, *client.guides] if client.override else client.guides
    return _present(project, [""], client.at_top) + _present(project, folders, names)


def _capped(client: ClientFiles, project: str, guides: list[str]) -> Iterator[Portion]:
    """The guides, from the top down, as far as the client's cap. An empty override is none."""
    left = client.most_bytes
    for name in guides:
        override = posixpath.join(posixpath.dirname(name), client.override)
        if name != override and text_of(override, project).strip():
            yield Portion(name, is_overridden=True)
        elif left > 0:
            size = os.path.getsize(f"{project}/{name}")
            yield Portion(name, left if size > left else None)
            left -= size


def _at_home(client: ClientFiles, project: str) -> list[str]:
    """The user's own files. A variable that moves the client's folder leaves them in doubt."""
    names = [] if os.environ.get(client.home_variable) else list(client.at_home)
    if names and client.rules:
        home = os.path.expanduser("~")
        names += [f"~/{name}" for name in _scoped(client, home, [])]
    return [name for name in names if text_of(name, project)]


def _scoped(client: ClientFiles, project: str, opened: list[str] | None) -> list[str]:
    """The files of its rule folder that `opened` bring in, or with None that any file would."""
    if not (rules := client.rules):
        return []
    names = (
        os.path.relpath(os.path.join(parent, name), project).replace(os.sep, "/")
        for parent, _, names in os.walk(f"{project}/{rules.path}")
        for name in names
        if name.endswith(rules.ending)
    )
    return [name for name in names if _is_attached(rules, text_of(name, project), opened)]


def _is_attached(rules: RuleFolder, text: str, opened: list[str] | None) -> bool:
    listed = _listed(text, rules.key)
    if rules is CURSOR_RULES:
        is_always = _listed(text, "alwaysApply") == ["true"]
    else:
        is_always = "**" in listed or (rules is CLAUDE_RULES and not listed)
    if rules is INSTRUCTIONS:
        if set(_listed(text, "excludeAgent")) - {"code-review"}:
            return False
        # Here `*.md` is at the top. Claude Code's manual says so too, but it matches at any depth.
        listed = [re.sub(r"^(!?)/?", r"\1/", glob) for glob in listed]
    if opened is None:
        return is_always or bool(listed)
    return is_always or any(globs.matching(listed, path) for path in opened)


@functools.lru_cache(maxsize=1024)
def _listed(text: str, key: str) -> list[str]:
    """The values of a key in the front matter: a list in either form, or a text with commas."""
    front = re.match(FRONT_MATTER, text)
    found = re.search(rf"(?m)^{key}:(.*(?:\n[ \t-].*)*)", front[1]) if front else None
    value = re.sub(r"(?m)^\s*- ", ",", re.sub(r"\s#.*", "", found[1])).strip() if found else ""
    value = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    return list(filter(None, (each.strip(" \t\r\n\"'") for each in globs.split(value))))
