"""What the caller's memory gained and lost between two copies of a linked vault."""

from typing import Any

from mpfs.errors import MpfsError
from mpfs.git import compare, states
from mpfs.git.compare import Side
from mpfs.model.fact import Place
from mpfs.runtime.request import Request
from mpfs.store import settings
from mpfs.store.layout import Layout

Copy = tuple[str, dict[str, bytes]]  # its folder and its files


def between(request: Request, old: Copy, new: Copy) -> dict[str, list[dict[str, Any]]]:
    """The sections of a `diff`. A fact that is now hidden from the caller is not even lost."""
    could_see, can_see = _audiences(request, old[0]), _audiences(request, new[0])
    differing = {
        path
        for path in old[1].keys() | new[1].keys()
        if old[1].get(path) != new[1].get(path) or could_see != can_see
    }
    before, after = (_sides(files, differing) for _, files in (old, new))
    broken = {place for path in differing & new[1].keys() if (place := Place.of(path))}
    gone = {place.id: place for place in before if place not in after}  # or in another scope
    pairs: list[tuple[Side | None, Side | None]] = [
        (before.pop(place if place in before else gone.get(place.id, place), None), side)
        for place, side in after.items()
    ]
    sections: dict[str, list[dict[str, Any]]] = {"gained": [], "changed": [], "lost": []}
    for was, now in (*pairs, *((side, None) for side in before.values())):
        if now is None or _is_for(now, can_see):
            shown = was if was and _is_for(was, can_see) and _is_for(was, could_see) else None
            for section, entry in compare.entries(shown, now, broken):
                sections[section].append(entry)
    return {name: sorted(found, key=lambda entry: entry["id"]) for name, found in sections.items()}


def _audiences(request: Request, root: str) -> tuple[str, ...]:
    try:
        return request.audiences_under(settings.load(Layout.apart(root))) if root else ()
    except MpfsError:
        return ()


def _sides(files: dict[str, bytes], paths: set[str]) -> dict[Place, Side]:
    return {
        place: Side(place, fields)
        for path in sorted(paths & files.keys())
        if (place := Place.of(path)) and (fields := states.parse(files[path]))
    }


def _is_for(side: Side, audiences: tuple[str, ...]) -> bool:
    audience = side.place.audience(side.fields)
    return audience in audiences and not audience.startswith("private")
