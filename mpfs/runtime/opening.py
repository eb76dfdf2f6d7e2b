"""Opening a vault for a command, a server or a hook."""

from collections.abc import Callable

from mpfs.index.tracker import Progress
from mpfs.runtime.caller import Notices
from mpfs.runtime.connection import Connection
from mpfs.runtime.options import Options
from mpfs.store.layout import find


def connect(
    options: Options,
    path: str | None,
    agent: str | None,
    warn: Callable[[str], None],
    progress: Progress | None = None,
    *,
    start: str | None = None,
    for_one_search: bool = False,  # has no effect
) -> Connection:
    """Open the vault at `path`, else the nearest from `start` upward."""
    found = find(path, start, or_personal=True)
    return Connection.open(found, options, agent, Notices(warn, progress))
