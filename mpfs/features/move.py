"""Renaming a fact, changing its scope, and removing it for good."""

from typing import TYPE_CHECKING

from mpfs.errors import RefusedError
from mpfs.features import traces
from mpfs.features.facts import facts_of
from mpfs.features.missing import lost_files
from mpfs.features.refs import resolve_ref
from mpfs.features.write import plan_amending, saved_fact
from mpfs.features.write_rules import Step, carry_out, check_key_is_free, load_row
from mpfs.model.fact import EXTENSIONS, Fact, Place
from mpfs.model.fields import SCOPES, Fields
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, names

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_IN_GIT = "if it was ever committed, git history still holds its text"


def move(request: Request, ref: str, id: str) -> Fact:
    row = resolve_ref(request, ref)
    new_id = arguments.text("id", id)
    for extension in EXTENSIONS:
        new_id = new_id.removesuffix(extension)
    if new_id.endswith("/"):
        new_id += row.place.id.rpartition("/")[2]
    place = row.place._replace(id=names.checked_id(new_id))
    if place == row.place:
        return saved_fact(request, place, row.fields, "unchanged")
    _check_spelling(request, place)
    if "key" in row.fields:
        check_key_is_free(request, row.fields["key"], place, row)

    def write(batch: "Batch") -> Fields:
        if batch.load_id(place):
            raise RefusedError(f"the id {place.id} is taken; choose another")
        return _relocate(request, batch, load_row(request, batch, row), place, {}, "move")

    # Nothing is published that was not before.
    return _arrived(request, row.place, place, request.write(write, allow_secret=None), "moved")


def promote(
    request: Request,
    ref: str,
    scope: str,
    *,
    replace: bool = False,
    confirm: bool = False,
    allow_secret: bool = False,
) -> Fact:
    step = plan_promotion(request, ref, scope, replace=replace, confirm=confirm)
    return carry_out(request, [step], arguments.flag("allow_secret", allow_secret))[0]


def plan_promotion(
    request: Request, ref: str, scope: str, *, replace: bool = False, confirm: bool = False
) -> Step:
    target = arguments.choice("scope", scope, *SCOPES)
    request.check_may_write(target)
    row = resolve_ref(request, ref, away_from=target)
    place = row.place._replace(scope=target, owner=request.owner if target == "private" else "")
    if place == row.place:
        return plan_amending(request, row, {"scope": None}, "update", "unchanged")
    is_demotion = row.place.committed and not place.committed
    if is_demotion and not arguments.flag("confirm", confirm):
        raise RefusedError(f"this takes {row.place.id} away from the team", remedy="confirm")
    if "key" in row.fields:
        check_key_is_free(request, row.fields["key"], place, row)

    def write(batch: "Batch") -> tuple[Place, Fields]:
        stored, there = load_row(request, batch, row), batch.load_id(place)
        changes: Fields = {"scope": None} if "scope" in stored.fields else {}
        if there is None:
            return place, _relocate(request, batch, stored, place, changes, "promote")
        if not request.may_see(there.place, there.fields):
            raise RefusedError(f"the id {place.id} cannot be used there; move the fact first")
        if not arguments.flag("replace", replace):
            raise RefusedError(f"{target}:{place.id} exists", remedy="replace")
        batch.record(there.place, there.fields, "replace")
        changes["version"] = max(each.fields.get("version", 1) for each in (stored, there)) + 1
        return there.place, _relocate(request, batch, stored, there.place, changes, "promote")

    def finish(written: tuple[Place, Fields]) -> Fact:
        new, values = written
        if is_demotion:
            request.warn(f"{row.place.id} is private now; {_IN_GIT}")
        elif new.committed and "ttl_days" in values and "expires" not in values:
            request.warn("a committed fact ignores ttl_days; update it with an `expires` date")
        return _arrived(request, row.place, new, values, "promoted")

    return Step(row, write, finish)


def purge(request: Request, ref: str, *, confirm: bool = False) -> Fact:
    row = resolve_ref(request, ref, prefer=None, match="exact")
    if not arguments.flag("confirm", confirm):
        raise RefusedError(f"purging {row.place.id} cannot be undone", remedy="confirm")
    (fact,) = facts_of(request, [row])

    missing = set(lost_files(request))

    def write(batch: "Batch") -> traces.Traces:
        stored = load_row(request, batch, row)
        found = traces.Traces(request, batch, stored)
        batch.remove(stored.place)
        found.remove_records(missing)
        _tell_capture(request, batch, row.place, None)
        return found

    request.write(write).drop_copies()
    request.usage.moved(row.path, None)
    request.catalog.empty_log()
    if row.place.committed:
        request.warn(f"{row.place.id} is purged; {_IN_GIT}")
    fact.action = "purged"
    return fact


def _relocate(
    request: Request, batch: "Batch", stored: "Stored", place: Place, changes: Fields, action: str
) -> Fields:
    from mpfs.store.yaml import writer

    old = stored.place
    traces.carry(request, batch, stored, place, action)
    saved = batch.save(place, writer.relocated(stored.file, place), changes)
    batch.remove(old)
    _tell_capture(request, batch, old, place)
    return saved.fields


def _tell_capture(request: Request, batch: "Batch", old: Place, new: Place | None) -> None:
    """Move or drop the proposals and rejected changes that hold text about this fact."""
    from mpfs.extraction.ledger import Ledger

    Ledger(request.layout, request.owner).follow(batch.files, old.path, new.path if new else None)


def _arrived(request: Request, old: Place, new: Place, values: Fields, action: str) -> Fact:
    request.usage.moved(old.path, new.path)
    return saved_fact(request, new, values, action)


def _check_spelling(request: Request, place: Place) -> None:
    """Refuse a name that differs from another only in case: on many disks the two are one."""
    folder = place.folder
    for part in (place.id + place.extension).split("/"):
        for name in disk.names_in(request.layout.locate(folder)):
            if name != part and name.casefold() == part.casefold():
                raise RefusedError(f"{part} differs only in case from a name in {folder}/")
        folder += f"/{part}"
