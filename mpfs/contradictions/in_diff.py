"""The contradictions that a range of commits brings, and the alarms that it settles."""

from collections.abc import Callable
from typing import Any

from mpfs.contradictions import distinct, pairs
from mpfs.contradictions.alarms import can_dispute, limited, text_of
from mpfs.git import objects, states
from mpfs.git.compare import Range, Side
from mpfs.index.catalog import Row
from mpfs.lookup.rows import live_rows
from mpfs.model.fact import Place
from mpfs.model.fields import is_active
from mpfs.runtime.request import Request
from mpfs.text import dates

Shown = Callable[[Side | None], Side | None]
Changes = list[tuple[Side | None, Side | None]]
_FOLDERS = ("shared", "protected")


def sections(
    request: Request, given: str, span: Range, changes: Changes, shown: Shown
) -> dict[str, list[dict[str, Any]]]:
    """The `contradictions` and `similar` pairs that a gained or reworded fact is part of, and the
    pairs declared `distinct`.

    For `A...B` they are sought in what a merge would make, so A's own new facts count.
    """
    brought = {new.place.path for old, new in changes if new and _says_more(old, new)}
    records = _new_records(request, span)
    if not brought and not records:
        return {"contradictions": [], "similar": [], "distinct": []}
    sides, is_settled = _outcome(request, given, span, changes)
    rows = [_row(side) for side in sides if shown(side) and _is_live(request, side)]
    rows.sort(key=lambda row: row.path)
    texts = [text_of(row) for row in rows]
    involved = {number for number, row in enumerate(rows) if row.path in brought}
    found = pairs.contradictions(texts, involved) if involved else {}

    def is_open(a: int, b: int) -> bool:
        record = distinct.BothHold.of(texts[a].content, texts[b].content)
        return can_dispute(rows[a], rows[b]) and not is_settled(record)

    contradictions = []
    for pair in limited(found, is_open):
        said = sorted(zip(pair, found[pair], strict=True), key=lambda each: each[0] in involved)
        facts = [_entry(rows[n]) | {"says": says, "is_new": n in involved} for n, says in said]
        message = f"{facts[1]['ref']} contradicts {facts[0]['ref']}"
        contradictions.append({"code": "contradiction", "message": message, "facts": facts})
    similar = [
        {"facts": [_entry(rows[n]) | {"is_new": n in involved} for n in pair]}
        for pair in limited(pairs.alike(texts, involved) if involved else (), is_open)
    ]
    by_digest = {distinct.digest(row.fields["content"]): row for row in rows} if records else {}
    settled = [
        {"facts": [_entry(by_digest[digest]) for digest in record]}
        for record in records
        if all(digest in by_digest for digest in record)
    ]
    return {"contradictions": contradictions, "similar": similar, "distinct": settled}


def _says_more(old: Side | None, new: Side) -> bool:
    if old is None or not is_active(old.fields):
        return True
    return any(old.fields.get(name) != new.fields.get(name) for name in ("content", "applies_to"))


def _is_live(request: Request, side: Side) -> bool:
    end = None if side.fields.get("pinned") else dates.timestamp(side.fields.get("expires"))
    return is_active(side.fields) and (not end or end > request.now())


def _outcome(
    request: Request, given: str, span: Range, changes: Changes
) -> tuple[list[Side], Callable[[distinct.BothHold], bool]]:
    """The facts once the range has had its effect, and a test for the records among them."""
    layout = request.layout
    if span.new is None:
        sides = [Side(row.place, row.fields) for row in live_rows(request)]
        return sides, lambda record: any(record.is_in(layout, name) for name in _FOLDERS)
    top, folders = objects.top_of(layout), objects.committed_folders(layout)
    first, dots, _ = given.partition("...")
    base = objects.resolve(top, first or "HEAD").id if dots else span.new
    tree = objects.tree(top, base, folders)
    blobs = {
        place: entry.blob
        for path, entry in tree.items()
        if objects.is_file(entry.mode) and (place := states.place_of(layout.prefix, path))
    }
    texts = objects.read(top, blobs.values())
    facts: dict[Place, Side] = {
        place: Side(place, values)
        for place, blob in blobs.items()
        if (values := states.parse(texts.get(blob)))
    }
    for old, new in changes if dots else ():
        current = facts.pop(old.place, None) if old else None
        if new:  # a text that only A changed is the one that a merge keeps
            facts[new.place] = current if current and not _is_decided(old, new) else new
    gone = {change.path for change in span.files if not change.new}
    files = (tree.keys() | {change.path for change in span.files}) - gone
    return list(facts.values()), lambda record: any(
        layout.prefix + record.path(name) in files for name in _FOLDERS
    )


def _is_decided(old: Side | None, new: Side) -> bool:
    return _says_more(old, new) or not is_active(new.fields)


def _new_records(request: Request, span: Range) -> list[distinct.BothHold]:
    layout = request.layout
    folders = tuple(f"{layout.prefix}{name}/{distinct.FOLDER}/" for name in _FOLDERS)
    added = [c for c in span.files if c.new and not c.old and c.path.startswith(folders)]
    if span.new:
        texts = list(objects.read(objects.top_of(layout), [c.new for c in added]).values())
    else:
        texts = [states.read(layout, c.path[len(layout.prefix) :]) or b"" for c in added]
    return list(filter(None, map(distinct.BothHold.parse, texts)))


def _row(side: Side) -> Row:
    return Row(0, side.place.audience(side.fields), side.place.path, None, side.fields)


def _entry(row: Row) -> dict[str, Any]:
    where = {"ref": row.ref, "id": row.place.id, "path": row.path}
    return where | {"scope": row.place.scope_with(row.fields), "content": row.fields["content"]}
