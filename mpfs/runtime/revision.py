"""Answering from the vault as it was at a git revision."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from mpfs.index.lookup import Lookup
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.runtime import arguments
from mpfs.runtime.caller import Notices
from mpfs.runtime.request import Request
from mpfs.runtime.source import Past, Source, is_document
from mpfs.store.layout import SETTINGS_NAME

if TYPE_CHECKING:
    from mpfs.git.sight import Sight

T = TypeVar("T")


def run_at(request: Request, revision: object, work: Callable[[Request], T]) -> T:
    """Do `work` on the vault of a commit.

    Facts, documents, code and the date are the commit's. Trust and settings are today's.
    """
    from mpfs.git import objects
    from mpfs.git.snapshot import Snapshot, export

    name, layout = arguments.text("at", revision), request.layout
    commit = objects.resolve(objects.top_of(layout), name)
    snapshot = Snapshot(layout, commit.id)
    if layout.prefix + SETTINGS_NAME not in snapshot.tree:
        request.warn(f"{name} has no vault at {layout.prefix or './'}")
    patterns = request.settings.knowledge_paths
    found = (path for pattern in patterns for path in snapshot.documents(pattern))
    folder = export(layout, snapshot, [p for p in found if is_document(p, patterns)])
    notices = Notices(lambda said: request.warn(f"at {commit.id[:7]}: {said}"), request.progress)
    caller = request.caller._replace(notices=notices, clock=lambda: commit.time)
    source = Source(folder, request.options, caller, Past(snapshot, request.settings))
    allowed = sight(request).allows

    def guarded(past: Request) -> T:
        if not caller.is_owner:
            past.refresh()
            rows = past.visible.all()
            past.withheld = {row.place.id for row in rows if not allowed(row.place, row.fields)}
        return work(past)

    try:
        return Request(request.workspace, source, caller).run(guarded)
    finally:
        source.close()


def sight(request: Request) -> "Sight":
    """What the caller may see of the past."""
    from mpfs.git import states
    from mpfs.git.sight import Sight

    def present() -> dict[Place, Fields]:
        request.refresh()
        problems = request.index.problems()
        broken = (Place.of(each.path) for each in problems if each.skipped)
        rows = Lookup(request.catalog, ("shared", "protected", "private/")).all()
        found: dict[Place, Fields] = {place: {} for place in broken if place and place.committed}
        for place in filter(None, (Place.of(p.path) for p in problems if p.code == "unmerged")):
            # Until its place is settled, it may hold a protected side's text.
            fields = states.parse(states.read(request.layout, place.path)) or {}
            found[place] = fields | {"scope": "protected"}
        return found | {row.place: row.fields for row in rows}

    return Sight(request.layout, request.may_see, present)
