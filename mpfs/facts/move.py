"""Renaming a fact, changing its scope, and removing it for good."""

import os
from collections.abc import Container

from mpfs.errors import RefusedError
from mpfs.facts.recovery import lost_files
from mpfs.facts.write import PlannedWrite, carry_out, check_key_is_free, plan_amending, saved_fact
from mpfs.git import states
from mpfs.index import generations
from mpfs.lookup.refs import load_row, resolve_ref
from mpfs.lookup.rows import facts_of
from mpfs.model.fact import EXTENSIONS, Fact, Place
from mpfs.model.fields import SCOPES, Fields
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, history, names
from mpfs.store.batch import Batch, Stored
from mpfs.store.ledger import Ledger
from mpfs.store.yaml import writer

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

    def write(batch: Batch) -> Fields:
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
) -> PlannedWrite:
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

    def write(batch: Batch) -> tuple[Place, Fields]:
        stored = load_row(request, batch, row)
        new, changes = make_room(request, batch, stored, place, replace, f"{target}:{place.id}")
        changes |= {"scope": None} if "scope" in stored.fields else {}
        return new, _relocate(request, batch, stored, new, changes, "promote")

    def finish(written: tuple[Place, Fields]) -> Fact:
        new, values = written
        if is_demotion:
            request.warn(f"{row.place.id} is private now; {_IN_GIT}")
        warn_of_ttl(request, new, values)
        return _arrived(request, row.place, new, values, "promoted")

    return PlannedWrite(row, write, finish)


def purge(request: Request, ref: str, *, confirm: bool = False) -> Fact:
    row = resolve_ref(request, ref, prefer=None, match="exact")
    if not arguments.flag("confirm", confirm):
        raise RefusedError(f"purging {row.place.id} cannot be undone", remedy="confirm")
    (fact,) = facts_of(request, [row])

    missing = set(lost_files(request))

    def write(batch: Batch) -> _Traces:
        stored = load_row(request, batch, row)
        found = _Traces(request, batch, stored)
        batch.remove(stored.place)
        found.remove_records(missing)
        tell_capture(request, batch, row.place, None)
        return found

    request.write(write).drop_copies()
    request.usage.moved(row.path, None)
    request.catalog.empty_log()
    # Another release's index would keep the text until that release next ran.
    generations.remove_all(request.layout.root, but=request.index.generations.base)
    if row.place.committed:
        request.warn(f"{row.place.id} is purged; {_IN_GIT}")
    fact.action = "purged"
    return fact


def make_room(
    request: Request, batch: Batch, stored: Stored, place: Place, replace: object, ref: str
) -> tuple[Place, Fields]:
    """Where a promoted fact goes, and its new version if it takes another's place there.

    That other fact, which an error calls `ref`, goes into the history.
    """
    there = batch.load_id(place)
    if there is None:
        return place, {}
    if not request.may_see(there.place, there.fields):
        raise RefusedError(f"the id {place.id} cannot be used there; move the fact first")
    if not arguments.flag("replace", replace):
        raise RefusedError(f"{ref} exists", remedy="replace")
    batch.record(there.place, there.fields, "replace")
    version = max(each.fields.get("version", 1) for each in (stored, there)) + 1
    return there.place, {"version": version}


def warn_of_ttl(request: Request, place: Place, values: Fields) -> None:
    if place.committed and "ttl_days" in values and "expires" not in values:
        request.warn("a committed fact ignores ttl_days; update it with an `expires` date")


def tell_capture(request: Request, batch: Batch, old: Place, new: Place | None) -> None:
    """Move or drop the proposals and rejected changes that hold text about this fact."""
    Ledger(request.layout, request.owner).follow(batch.files, old.path, new.path if new else None)


def _relocate(
    request: Request, batch: Batch, stored: Stored, place: Place, changes: Fields, action: str
) -> Fields:
    old = stored.place
    _move_history(request, batch, stored, place, action)
    saved = batch.save(place, writer.relocated(stored.file, place), changes)
    batch.remove(old)
    tell_capture(request, batch, old, place)
    return saved.fields


def _move_history(request: Request, batch: Batch, stored: Stored, new: Place, action: str) -> None:
    """Record a move, and take the records along unless they would reach a wider audience."""
    old, fields = stored.place, stored.fields
    own = set(history.own(old, fields, batch.records(old)))
    before = set(batch.history_paths(old))
    batch.record(old, fields, action, **{"from": f"{old.scope}:{old.id}"})
    own.update(path.rpartition("/")[2] for path in set(batch.history_paths(old)) - before)
    if not history.is_wider(new, old):
        batch.move_records(old, sorted(own), new)
    for former in history.narrower(old, request.owner) if new.id != old.id else ():
        left = history.left_behind(former, fields, batch.records(former))
        batch.move_records(former, list(left), former._replace(id=new.id))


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


class _Traces:
    """Finds and removes what is left of a fact that is purged, and nothing of any other.

    Records lie in the fact's own folder, in each stricter scope that it was promoted from, and
    under any earlier id that another branch went on changing.
    """

    def __init__(self, request: Request, batch: Batch, stored: Stored) -> None:
        self._request, self._batch = request, batch
        self._place, self._now = place, now = stored.place, stored.fields
        self._records = history.without_promoted(place, now, batch.records(place))
        own = history.own(place, now, self._records).values()
        self._texts = history.texts(now, own)
        self._ids = {place.id, *(history.source(record)[1] for record in own)}
        self._births = {now.get("created"), *(record["fact"].get("created") for record in own)}

    def remove_records(self, missing: set[str]) -> None:
        """Remove its history. `missing` names lost facts, whose history is still theirs."""
        batch, layout = self._batch, self._request.layout
        batch.move_records(self._place, list(self._records), None)
        folders = (f"private/{self._request.owner}", "protected", "shared")
        for other in (place for folder in folders for place in history.places(layout, folder)):
            if other.history != self._place.history:
                batch.move_records(other, self._records_under(other, missing), None)

    def drop_copies(self) -> None:
        """Drop its safety copies whose files had gone before the purge."""
        request, dropped = self._request, []
        lost = lost_files(request)
        for path, data in lost.items():
            place = Place.of(path) or history.place_of(path)
            if place is None or place.owner not in ("", request.owner):
                continue
            state = states.parse(data) if Place.of(path) else history.load(path, lost.get)["fact"]
            if not self._is_ours(place, state or {}):
                continue
            if not self._is_taken(place, lost) or (state or {}).get("content") in self._texts:
                dropped.append(path)
        request.copies.drop(dropped)
        request.copies.empty_log()

    def _records_under(self, other: Place, missing: set[str]) -> list[str]:
        is_taken = self._is_taken(other, missing)
        is_named = other.id.rpartition("/")[2] == names.encode(self._now.get("key") or "/")
        if is_taken and not (other.id in self._ids or is_named):
            return []
        records = self._batch.records(other)
        ours = {name for name, record in records.items() if self._is_ours(other, record["fact"])}
        if not is_taken:
            replaced = {
                r["fact"].get("created") for r in records.values() if r["action"] == "replace"
            }
            earlier = {n for n, r in records.items() if r["fact"].get("created") in replaced}
            return sorted(ours | earlier) if ours else []
        return sorted(ours - self._of_occupant(other, records))

    def _is_taken(self, place: Place, missing: Container[str]) -> bool:
        locate, files = self._request.layout.locate, history.files_of(place)
        return any(path in missing or os.path.lexists(locate(path)) for path in files)

    def _of_occupant(self, other: Place, records: history.Records) -> set[str]:
        """The records of the fact that has that id now. All, if it cannot be read."""
        found = (states.read(self._request.layout, path) for path in history.files_of(other))
        occupant = states.parse(next(filter(None, found), None))
        if occupant is None:
            return set(records) - set(history.left_behind(other, self._now, records))
        own = history.own(other, occupant, records)
        if other.scope == self._place.scope and other.id in self._ids:
            return {
                n for n, record in own.items() if record["fact"].get("content") not in self._texts
            }
        return set(own)

    def _is_ours(self, place: Place, state: Fields) -> bool:
        if not state or state.get("created") not in self._births:
            return False
        has_key = "created" in state and "key" in state and state["key"] == self._now.get("key")
        return has_key or place.id in self._ids or state.get("content") in self._texts
