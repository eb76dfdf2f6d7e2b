"""Bringing back files that have gone, from their safety copies."""

from typing import TYPE_CHECKING

from mpfs.errors import MpfsError
from mpfs.git import states
from mpfs.lookup.rows import facts_of
from mpfs.model.fact import Fact, Place
from mpfs.runtime import agent_writes
from mpfs.runtime.request import Request
from mpfs.store import history

if TYPE_CHECKING:
    from mpfs.store.batch import Batch


def lost_files(request: Request) -> dict[str, bytes]:
    """By path, the copies of files that have gone and that git does not have, whoever's they are.

    A copy that git has, or that has been missing for 30 days, is dropped here.
    """
    request.refresh()
    absent = request.copies.absent(request.now())
    found = request.copies.of(absent) if absent else {}
    if news := {path: data for path, data in found.items() if absent[path]}:
        from mpfs.git import kept

        safe = kept.in_git(request.layout, news)
        request.copies.drop(safe)
        return {path: data for path, data in found.items() if path not in safe}
    return found


def missing_paths(request: Request) -> list[str]:
    """The caller's facts that `restore_missing` would bring back."""
    return sorted(path for path in _restorable(request) if Place.of(path))


def restore_missing(request: Request) -> list[Fact]:
    files = _restorable(request)
    paths = sorted(path for path in files if Place.of(path))

    def write(batch: "Batch") -> None:
        for path in (*sorted(files.keys() - paths), *paths):
            if batch.files.read(path) is None:
                batch.files.put(path, files[path])

    if files:
        request.write(write)
    facts = facts_of(request, request.visible.at(paths))
    for fact in facts:
        fact.action = "restored"
    return facts


def _restorable(request: Request) -> dict[str, bytes]:
    lost = lost_files(request)
    return {path: data for path, data in lost.items() if _is_wanted(request, path, data)}


def _is_wanted(request: Request, path: str, data: bytes) -> bool:
    try:
        request.layout.guarded(path)
    except MpfsError:  # its folder has become a link
        return False
    if place := Place.of(path):
        is_renamed = any(states.read(request.layout, each) for each in history.files_of(place))
        return not is_renamed and request.may_see(place, states.parse(data) or {})
    if (place := history.place_of(path)) is None:  # such as what capture has learnt
        return path.startswith(agent_writes.FOLDER) or path.partition("/.")[0] in request.audiences
    if not request.may_see(place, {}):
        return False
    now = states.parse(states.read(request.layout, place.path)) if place.committed else None
    record = history.load(path, lambda _: data)
    if now is None or record["fact"].get("created") != now.get("created"):
        return True
    return states.is_in_effect(record, now)
