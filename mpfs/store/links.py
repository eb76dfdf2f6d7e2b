"""The links that a vault's `mpfs.toml` records. A clone can bring any, so each is checked."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.errors import FileError
from mpfs.model import layer
from mpfs.store import disk, settings, textfile
from mpfs.store.layout import SETTINGS_NAME, Layout

_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"
_COMMAND_TRANSPORTS = r"(?i)(?:ext|fd)::"
_OPTION_AS_HOST = r"(?:\w+::)?(?:[\w+.-]+://)?(?:[^/@]*@)?\[?-"
_PASSWORD = r"(?:\w+::)?[\w+.-]+://[^/@]*:[^/]*@"


class Link(NamedTuple):
    name: str
    source: str
    branch: str = ""
    subfolder: str = ""

    @property
    def shown(self) -> str:
        branch = f", branch {self.branch}" if self.branch else ""
        subfolder = f", in {self.subfolder}" if self.subfolder else ""
        return f"{self.source}{branch}{subfolder}"


def checked(name: str, source: object, branch: object = "", subfolder: object = "") -> Link:
    """A link from its parts.

    Raises ValueError for anything that git or ssh could take for an option or a command.
    """
    check_name(name)
    source, branch = _line("source", source), _line("branch", branch)
    subfolder = posixpath.normpath(_line("subfolder", subfolder).replace("\\", "/"))
    if not source:
        raise ValueError("the source is empty; give a folder or a git URL")
    if re.match(_OPTION_AS_HOST, source) or re.match(_COMMAND_TRANSPORTS, source):
        raise ValueError("the source reads as an option or a command; give a folder or a git URL")
    if re.match(_PASSWORD, source):
        raise ValueError(
            "the source holds a password, and mpfs.toml is committed; leave the password to "
            "git's credential helper"
        )
    if branch.startswith("-"):
        raise ValueError("the branch reads as an option; give the name of a branch or a tag")
    if re.match(r"/|\.\.(?:/|$)|[A-Za-z]:", subfolder):
        raise ValueError("the subfolder leads out of the source; give a path inside it")
    return Link(name, source, branch, "" if subfolder == "." else subfolder)


def check_name(name: str) -> None:
    if not re.fullmatch(_NAME, name):
        raise ValueError("a link's name is up to 40 small letters, digits, - and _, such as org")
    if name in layer.RESERVED:
        raise ValueError(f"the name {name} has another meaning; choose one such as org")


def from_setting(name: str, value: object) -> Link:
    """One entry of the `links` table: a source, or a table that has one."""
    given = value if isinstance(value, dict) else {"source": value}
    if unknown := sorted(given.keys() - set(Link._fields[1:])):
        raise ValueError(f"`{unknown[0][:40]}` is not one of source, branch and subfolder")
    return checked(name, *(given.get(field, "") for field in Link._fields[1:]))


def record(layout: Layout, name: str, link: Link | None) -> None:
    """Add a link to the settings file, or remove it with None. No other line changes."""
    path = layout.locate(SETTINGS_NAME)
    text, style = textfile.decode_exact(disk.read(path, limits.SETTINGS_BYTES) or b"", path)
    lines = list(_without(name, text.splitlines(keepends=True)))
    wanted = settings.parse_toml(text, path)
    wanted.setdefault("links", {}).pop(name, None)
    if link:
        values = {field: value for field, value in link._asdict().items() if value}
        del values["name"]
        wanted["links"][name] = values
        _insert(lines, name, values, style.newline)
    edited = "".join(lines)
    if _parsed(edited, path) != wanted:
        raise FileError(f"has its links in a form that is not edited; change {name} by hand", path)
    disk.replace(path, style.encode_exact(edited))


def _line(what: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable() or len(value) > limits.PATH_CHARS:
        raise ValueError(f"the {what} must be one line of text")
    return value.strip()


def _parsed(text: str, path: str) -> dict[str, Any] | None:
    try:
        return {"links": {}} | settings.parse_toml(text, path)
    except FileError:
        return None


def _dotted(text: str) -> list[str]:
    return [part.strip(" \t\"'") for part in text.split(".")]


def _table_of(line: str) -> list[str] | None:
    header = re.match(r"\s*\[([^\[\],]+)\]\s*(?:#|$)", line)
    return _dotted(header[1]) if header else None


def _without(name: str, lines: list[str]) -> Iterator[str]:
    table: list[str] = []
    for line in lines:
        header = _table_of(line)
        table = header or table
        key = [] if header else _dotted(line.partition("=")[0])
        if line.lstrip()[:1] in ("", "#") or [*table, *key][:2] != ["links", name]:
            yield line


def _insert(lines: list[str], name: str, values: dict[str, str], newline: str) -> None:
    """Add a link's line. A table at the end would swallow the next setting that is appended."""
    inline = ", ".join(f"{n} = {json.dumps(v, ensure_ascii=False)}" for n, v in values.items())
    tables = [_table_of(line) for line in lines]
    if ["links"] in tables:
        after, key = tables.index(["links"]) + 1, name
    else:
        top = next((n for n, table in enumerate(tables) if table), len(lines))
        leading = [n + 1 for n in range(top) if re.match(r"\s*(?:format\s*=|links\.)", lines[n])]
        after, key = max(leading, default=0), f"links.{name}"
    if after and not lines[after - 1].endswith(("\n", "\r")):
        lines[after - 1] += newline
    lines.insert(after, f"{key} = {{ {inline} }}{newline}")
