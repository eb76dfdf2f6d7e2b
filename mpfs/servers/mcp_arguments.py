"""Tool arguments as models really send them: under other names, wrapped, and padded with blanks."""

from typing import Any, NamedTuple

from mpfs.errors import UsageError
from mpfs.model.schema import OPTIONAL
from mpfs.servers.mcp_schema import TOOLS

# Each counts only where the tool has no such argument.
_OTHER_NAMES = {
    "text": ("content", "query"),
    "tags": ("keywords",),
    "file": ("files", "about"),
    "id": ("ref", "refs", "key"),
    "key": ("refs",),
    "ref": ("refs", "key"),
    "ids": ("refs",),
}
_MOST_CLEARED_IN_PASSING = 2


class Arguments(NamedTuple):
    """`blank` names those that were sent as "" or []. The API converts the `given` values."""

    given: dict[str, Any]
    blank: list[str]

    def cleared(self, has_changes: bool) -> list[str]:
        """The fields that an update means to remove.

        Some models fill every argument that they do not use with a blank. Such a call blanks
        what cannot be removed, or much at once beside a real change, and it removes nothing.
        """
        is_padded = any(name not in OPTIONAL for name in self.blank)
        if is_padded or (has_changes and len(self.blank) > _MOST_CLEARED_IN_PASSING):
            return []
        return self.blank


def read(tool: str, sent: dict[str, Any]) -> Arguments:
    accepted = TOOLS[tool].properties
    found = Arguments({}, [])
    for name, value in sent.items():
        known = next((n for n in (name, *_OTHER_NAMES.get(name, ())) if n in accepted), None)
        is_blank = value in ("", []) or (known == "ttl_days" and value in (0, "0"))
        if known != "query" and (is_blank or value is None):
            if is_blank and known:
                found.blank.append(known)
            continue
        if known is None:
            raise UsageError(
                f"{tool} has no argument {name[:40]!r}; it takes {', '.join(accepted)}"
            )
        is_wrapped = isinstance(value, list) and len(value) == 1
        is_list = accepted[known]["type"] == "array"
        found.given[known] = value[0] if is_wrapped and not is_list else value
    if missing := [name for name in TOOLS[tool].required if name not in found.given]:
        raise UsageError(f"{tool} needs {missing[0]}")
    return found
