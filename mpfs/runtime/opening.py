"""Opening a vault for a command, a server or a hook."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mpfs.runtime.options import Options
from mpfs.store import layout, scan

if TYPE_CHECKING:
    from mpfs.index.index import Progress
    from mpfs.runtime.connection import Connection


def connect(
    options: Options,
    path: str | None,
    agent: str | None,
    warn: Callable[[str], None],
    progress: "Progress | None" = None,
    *,
    start: str | None = None,
    for_one_search: bool = False,
) -> "Connection":
    """To the vault at `path`, else the nearest from `start` upward.

    `for_one_search` suits a process with no threads that is about to search by meaning: it has
    the files checked on another processor while the model loads on this one.
    """
    found = layout.find(path, start, or_personal=True)
    if for_one_search:
        scan.start_early(found)
    from mpfs.runtime.caller import Notices
    from mpfs.runtime.connection import Connection

    connection = Connection.open(found, options, agent, Notices(warn, progress))
    if for_one_search:
        models, settings = connection.workspace.models, connection.settings()
        if models.embedder(settings.embedding_model):
            models.encoder(settings.context_model)
    return connection
