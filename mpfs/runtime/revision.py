"""Answering from the vault as it was at a git revision."""

from collections.abc import Callable
from typing import TypeVar

from mpfs.runtime import arguments
from mpfs.runtime.caller import Notices
from mpfs.runtime.request import Request
from mpfs.runtime.source import Revision, Source, is_document
from mpfs.store.layout import SETTINGS_NAME

T = TypeVar("T")


def run_at(request: Request, revision: object, work: Callable[[Request], T]) -> T:
    """Facts, documents, code and the date are the commit's. Trust and settings are today's."""
    from mpfs.git import export, objects
    from mpfs.git.snapshot import Snapshot

    name, layout = arguments.text("at", revision), request.layout
    commit = objects.resolve(objects.top_of(layout), name)
    hidden, snapshot = withheld(request), Snapshot(layout, commit.id)
    if layout.prefix + SETTINGS_NAME not in snapshot.tree:
        request.warn(f"{name} has no vault at {layout.prefix or './'}")
    patterns = request.settings.knowledge_paths
    found = (path for pattern in patterns for path in snapshot.documents(pattern))
    folder = export.export(layout, snapshot, [p for p in found if is_document(p, patterns)])
    notices = Notices(lambda said: request.warn(f"at {commit.id[:7]}: {said}"), request.progress)
    caller = request.caller._replace(notices=notices, clock=lambda: commit.time)
    source = Source(folder, request.options, caller, Revision(snapshot, request.settings))
    try:
        past = Request(request.workspace, source, caller)
        past.withheld = hidden
        return past.run(work)
    finally:
        source.close()


def withheld(request: Request) -> set[str]:
    """The ids of committed facts that the caller may not see now, nor in an earlier scope."""
    request.refresh()
    return request.visible.withheld()
