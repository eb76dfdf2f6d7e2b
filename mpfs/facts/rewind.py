"""Taking a change to facts back exactly: their files and records become what they were."""

from collections.abc import Iterable

from mpfs.anchors import names
from mpfs.errors import RefusedError
from mpfs.facts.move import tell_capture
from mpfs.git import states
from mpfs.model.fact import Place
from mpfs.model.fields import SCOPES
from mpfs.runtime.request import Request
from mpfs.store import history
from mpfs.store.batch import Batch

Files = dict[str, bytes | None]
CHANGED = "nothing was undone, as {} has changed since; change it back yourself"
_RESCUING = ("edit", "replace")  # such a record may be all that is left of an edit by hand


def files_of(request: Request, ids: Iterable[str]) -> Files:
    """The files and records that these ids have, in each of the caller's scopes."""
    owners = {scope: request.owner if scope == "private" else "" for scope in SCOPES}
    places = [Place(scope, owner, id) for id in ids for scope, owner in owners.items()]

    def read(batch: Batch) -> Files:
        paths = (path for it in places for path in history.files_of(it))
        records = (path for it in places for path in batch.history_paths(it))
        return {path: batch.files.read(path) for path in (*paths, *records)}

    return request.write(read)


def rewind(request: Request, before: Files, after: Files, moves: list[tuple[Place, Place]]) -> None:
    """Put back what a change altered, unless any of it has been altered again.

    Only bytes that were in a scope return to it, so nothing private is published. The change must
    have reworded no fact: new words are another writer's, who came between the two looks.
    """
    if _texts(before) != _texts(after):
        raise RefusedError(CHANGED.format("the text of a fact"))
    known = {path.rpartition("/")[2] for path in before}

    def is_rescued(path: str) -> bool:
        is_new = history.place_of(path) and path.rpartition("/")[2] not in known
        return bool(is_new) and history.load(path, after.get)["action"] in _RESCUING

    altered = [path for path in before | after if before.get(path) != after.get(path)]

    def write(batch: Batch) -> None:
        for path in (*(new.path for _, new in moves), *altered):
            if batch.files.read(path) != after.get(path):
                raise RefusedError(CHANGED.format(path))
        for path in (path for path in altered if not is_rescued(path)):
            batch.files.put(path, before.get(path))
        for old, new in (it for it in moves if it[0] != it[1]):
            tell_capture(request, batch, new, old)

    request.write(write)
    for old, new in (it for it in moves if it[0] != it[1]):
        request.usage.moved(new.path, old.path)
    request.catalog.keep(names.state_memo(request), None)  # dead names may be unconfirmed again


def _texts(files: Files) -> set[str]:
    facts = (states.parse(data) for path, data in files.items() if data and Place.of(path))
    return {fact["content"] for fact in facts if fact}
