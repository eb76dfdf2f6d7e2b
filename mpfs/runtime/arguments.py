"""Checking a caller's arguments. Programs in other languages can pass anything."""

import os
import re
from typing import Any

from mpfs import limits
from mpfs.errors import UsageError
from mpfs.model import about_paths, fields
from mpfs.model.fields import SCOPES, Scope
from mpfs.text import dates

Words = str | list[str] | tuple[str, ...] | None


def query(value: object) -> str:
    if not isinstance(value, str):
        return str(fields.argument("query", "" if value is None else value, fields.text))
    if len(value) > limits.QUERY_CHARS:
        raise UsageError(f"query is longer than {limits.QUERY_CHARS:,} characters; shorten it")
    return value if value.isascii() else value.encode(errors="replace").decode()


def text(name: str, value: object) -> str:
    result: str = fields.argument(name, "" if value is None else value, fields.text).strip()
    if not result:
        raise UsageError(f"{name} is empty; give one")
    return result


def whole(name: str, value: object) -> int:
    return int(fields.argument(name, value, fields.whole))


def flag(name: str, value: object) -> bool:
    return value is not None and bool(fields.argument(name, value, fields.boolean))


def choice(name: str, value: object, *choices: str) -> Any:
    return fields.argument(name, value, fields.one_of(*choices))


def scope_and_namespace(scope: object, namespace: object) -> tuple[Scope | None, str]:
    """Both, checked. A scope that holds a `/` is a namespace; any other unknown one is an error."""
    named: str = fields.argument("scope", scope or "", fields.text).strip()
    folder: str = fields.argument("namespace", namespace or "", fields.text).strip()
    if "/" in named:
        if folder and folder.strip("/") != named.strip("/"):
            raise UsageError(f"scope {named!r} is a namespace, and so is {folder!r}; give one")
        return None, fields.namespace_in_scope(named)
    for known in SCOPES:
        if named.lower() == known:
            return known, folder
    if named:
        raise UsageError(
            f"scope must be private, shared or protected, not {named[:40]!r}; "
            f"for a namespace write {named[:40] + '/'!r}"
        )
    return None, folder


def moment(name: str, value: object, now: float, *, end_of_day: bool = False) -> float | None:
    """A date, a time, or an age such as `7d`."""
    if value is None or value == "":
        return None
    if age := re.fullmatch(r"(\d{1,6})\s*([hdw])", str(value).strip()):
        return now - int(age[1]) * {"h": 3600, "d": dates.DAY, "w": 7 * dates.DAY}[age[2]]
    seconds = float(fields.argument(name, value, dates.parse).timestamp())
    if not end_of_day:
        return seconds
    return seconds + (1 if ":" in str(value) or seconds % dates.DAY else dates.DAY)


def project_paths(name: str, given: object, top: str, *, strict: bool = True) -> list[str]:
    """Paths relative to the project, given so, or absolute, or relative to the current folder.

    Unless `strict`, paths outside the project are left out rather than refused.
    """
    if isinstance(given, str) and os.path.lexists(os.path.join(top, given)):
        given = [given]  # a comma in it separates nothing
    found = []
    for each in fields.argument(name, given, fields.path_items):
        path = each if os.path.lexists(each) else about_paths.path_of(each)
        part = each.removeprefix(path)
        is_local = os.path.lexists(path) and (".." in path or not os.path.lexists(f"{top}/{path}"))
        if "\0" not in path and (os.path.isabs(path) or is_local):
            folder, last = os.path.split(os.path.abspath(path))
            real = os.path.join(os.path.realpath(folder), last)
            if (real + os.sep).startswith(os.path.join(top, "")):
                path = os.path.relpath(real, top)
        try:
            found += fields.paths([path + part])
        except ValueError as error:
            if strict:
                raise UsageError(f"{name}: {error}") from None
    return found
