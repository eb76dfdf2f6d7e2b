"""The last fault of a vault's hooks. It is a file of its own, as the database may be the fault."""

import json
import time

from mpfs.errors import MpfsError
from mpfs.store import disk, home
from mpfs.store.layout import Layout

_MOST_CHARS = 500
_FIELDS = ("time", "event", "message")


def record(layout: Layout, event: str, message: str) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    fault = dict(zip(_FIELDS, (now, event[:40], message[:_MOST_CHARS]), strict=True))
    if folder := next(home.writable("cache", "hooks"), None):
        disk.replace(f"{folder}/{_name(layout)}", json.dumps(fault).encode())


def last(layout: Layout) -> dict[str, str] | None:
    """The last fault's `time`, `event` and `message`, if there was one."""
    for folder in home.candidates("cache", "hooks"):
        try:
            fault = json.loads(disk.read(f"{folder}/{_name(layout)}", 1 << 16, folder) or b"")
            return {name: str(fault[name]) for name in _FIELDS}
        except (MpfsError, ValueError, LookupError, TypeError):
            continue
    return None


def _name(layout: Layout) -> str:
    return f"{home.name_for(layout.private)}.fault"
