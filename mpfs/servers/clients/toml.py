"""Add or remove one server in Codex's `config.toml`, and leave every other line as it is.

Round-trip libraries file a comment under the table above it, so removing our table would take
the next one's comment along. This edits whole statements, and checks the result with tomllib.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from mpfs.errors import FileError

_OUR_HEADER = r"""\s*\[\s*(["']?)mcp_servers\1\s*\.\s*(["']?)mpfs\2\s*([.\]])"""


def with_server(text: str, path: str, server: dict[str, Any] | None) -> str:
    """`text` with `[mcp_servers.mpfs]` holding the values of `server`, or without it for None."""
    try:
        rest, old = _split(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"is not valid TOML: {error}. Fix that and run setup again", path) from None
    if server and old and isinstance(listed := old.get("env_vars"), list):
        added = [name for name in server["env_vars"] if name not in listed]
        is_plain = all(isinstance(name, str) for name in listed)
        server = server | {"env_vars": listed + added if is_plain else listed}
    wanted = None if server is None else (old or {}) | server
    if wanted == old:
        return text
    if server is None:
        edited = _without(text)
    elif old is None:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        edited = f"{text}{gap}[mcp_servers.mpfs]\n{_assignments(server)}"
    else:
        edited = _updated(text, {name: v for name, v in server.items() if old.get(name) != v})
    try:
        if _split(edited) == (rest, wanted):
            return edited
    except ValueError:
        pass
    reason = "has its servers inline or as dotted keys; give each a [mcp_servers.NAME] table"
    raise FileError(f"{reason} and run setup again", path)


def _split(text: str) -> tuple[Any, dict[str, Any] | None]:
    """Everything that is not ours, and our server."""
    data = tomllib.loads(text, parse_float=str)  # as text, `nan` equals itself
    servers = data.setdefault("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get("mpfs", {}), dict):
        raise ValueError("mcp_servers must hold a table for each server")
    return data, servers.pop("mpfs", None)


def _without(text: str) -> str:
    kept: list[str] = []
    ours = False
    for statement in _statements(text):
        if statement.lstrip().startswith("["):
            ours = bool(re.match(_OUR_HEADER, statement))
            if ours and kept and not kept[-1].strip():
                kept.pop()
        if not ours or statement.lstrip()[:1] in ("", "#"):
            kept.append(statement)
    return "".join(kept)


def _updated(text: str, changes: dict[str, Any]) -> str:
    kept: list[str] = []
    ours = False
    for statement in _statements(text):
        if statement.lstrip().startswith("["):
            header = re.match(_OUR_HEADER, statement)
            ours = header is not None and header[3] == "]"
            kept.append(
                statement.rstrip("\n") + "\n" + _assignments(changes) if ours else statement
            )
        elif not ours or not changes.keys() & tomllib.loads(statement):
            kept.append(statement)
    return "".join(kept)


def _statements(text: str) -> Iterator[str]:
    """Lines, joined where an array or a string runs over several."""
    statement = ""
    for line in re.findall(r".*\n|.+", text):
        statement += line
        try:
            tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            continue
        yield statement
        statement = ""


def _assignments(values: dict[str, Any]) -> str:
    return "".join(f"{name} = {json.dumps(v, ensure_ascii=False)}\n" for name, v in values.items())
