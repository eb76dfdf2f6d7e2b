"""`check --fix`: recording hand edits, and following renamed code."""

from collections.abc import Callable

from mpfs.errors import FileError
from mpfs.features.anchors.moves import followed
from mpfs.features.check.findings import Finding
from mpfs.features.facts import drift_of, live_rows
from mpfs.git import edits, states
from mpfs.git.code import Code
from mpfs.git.renames import Renames
from mpfs.index.catalog import Row
from mpfs.model import dates
from mpfs.model.display import count
from mpfs.model.fact import Place
from mpfs.runtime.request import Request
from mpfs.store.batch import Batch, Stored

_AT_ONCE = 200


def fix_all(request: Request) -> list[Finding]:
    """Record edits, then follow renames, which would raise the version that shows an edit."""
    top = request.layout.repository
    if top and edits.is_merging(top):
        request.warn("nothing is fixed in the middle of a merge; commit it, then run this again")
        return []
    return _record_edits(request, top) + (_follow_renames(request, top) if top else [])


def _record_edits(request: Request, top: str | None) -> list[Finding]:
    layout, rows, copies = request.layout, request.visible.all(), request.copies.recorded()
    in_git = {row.place: row.fields for row in rows if top and row.place.committed}
    found = edits.Committed(layout, top).edits(in_git, copies) if top and in_git else {}
    for row in rows:
        if row.place not in found:
            found[row.place] = edits.since_copy(layout, row.place, row.fields, copies.get(row.path))

    def record(batch: Batch, stored: Stored) -> Finding:
        made = found[stored.place]
        for before, commit in made:
            if commit:  # the same record in every clone, so two that fix it merge as one
                said = {"action": "edit", "at": dates.from_timestamp(commit.time)}
                batch.add_record(stored.place, said | {"by": commit.author, "fact": before})
            else:
                batch.record(stored.place, before, "edit")
        old = states.version(stored.fields)
        version = max(old, states.version(made[0].before) + len(made))
        batch.save(stored.place, stored.file, {"version": version} if version != old else {})
        message = f"recorded {count(len(made), 'hand edit')}; this is version {version}"
        return Finding(stored.place.path, None, "hand-edit", message, "fixed")

    done = _mend(request, [row for row in rows if found[row.place]], record)
    # A file whose version was raised by hand has not been written, but it is accounted for.
    request.copies.wrote({each.path: states.read(layout, each.path) for each in done})
    return done


def _follow_renames(request: Request, top: str) -> list[Finding]:
    code = Code(request.layout, request.project)
    renames = Renames(top, request.project, code)
    found: dict[Place, dict[str, object]] = {}
    rows = [
        row
        for row in live_rows(request, request.visible.anchored())
        if (d := drift_of(request, row)) and d.stale
    ]
    for row in rows:
        found[row.place] = followed(request, renames.follow(row.fields), code, renames)

    def follow(batch: Batch, stored: Stored) -> Finding:
        about = batch.change(stored, found[stored.place], "rename").fields["about"]
        message = f"followed renamed code; it is about {', '.join(about)}"
        return Finding(stored.place.path, None, "renamed", message, "fixed")

    moved = [row for row in rows if states.differing(row.fields, row.fields | found[row.place])]
    return _mend(request, moved, follow)


def _mend(
    request: Request, rows: list[Row], change: Callable[[Batch, Stored], Finding]
) -> list[Finding]:
    """A file that has changed since it was looked at is left for the next run."""
    done = []
    for start in range(0, len(rows), _AT_ONCE):

        def write(batch: Batch, share: list[Row] = rows[start : start + _AT_ONCE]) -> list[Finding]:
            loaded = ((row, _load(batch, row)) for row in share)
            return [change(batch, now) for row, now in loaded if now and now.fields == row.fields]

        done += request.write(write, allow_secret=None)
    return done


def _load(batch: Batch, row: Row) -> Stored | None:
    try:
        return batch.load(row.place)
    except FileError:
        return None
