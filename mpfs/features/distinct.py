"""Declaring that two facts both hold, which settles an alarm about them."""

from typing import TYPE_CHECKING, Any

from mpfs.errors import UsageError
from mpfs.features.refs import resolve_ref
from mpfs.features.write_rules import load_row
from mpfs.index.catalog import Row
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store.distinct import Record

if TYPE_CHECKING:
    from mpfs.store.batch import Batch


def distinct(request: Request, a: str, b: str, *, undo: bool = False) -> dict[str, Any]:
    rows = resolve_ref(request, a), resolve_ref(request, b)
    undo = arguments.flag("undo", undo)
    if rows[0].path == rows[1].path:
        raise UsageError(f"{a} and {b} are one fact; name two different facts")
    folders = folders_for(request, *rows)

    def write(batch: "Batch") -> tuple[str, str]:
        record = Record.of(*(load_row(request, batch, row).fields["content"] for row in rows))
        paths = [record.path(folder) for folder in folders if folder in request.audiences]
        made = [path for path in paths if batch.files.read(path) is not None]
        if bool(made) != undo:
            return "unchanged", (made or paths)[0]
        for path in made or paths[:1]:
            batch.files.put(path, None if undo else record.data)
        return "removed" if undo else "recorded", (made or paths)[0]

    action, path = request.write(write)
    return {"action": action, "refs": [row.ref for row in rows], "path": path}


def is_settled(request: Request, one: Row, other: Row) -> bool:
    record = Record.of(one.fields["content"], other.fields["content"])
    return any(record.is_in(request.layout, folder) for folder in folders_for(request, one, other))


def folders_for(request: Request, one: Row, other: Row) -> list[str]:
    """Where a record about two facts counts. It is made in the first: that of the stricter fact.

    A private record does not count for committed facts, so that one sees what the team sees.
    """
    scopes = {row.place.scope_with(row.fields) for row in (one, other)}
    committed = ["protected", "shared"] if "protected" in scopes else ["shared", "protected"]
    return [f"private/{request.owner}", *committed] if "private" in scopes else committed
