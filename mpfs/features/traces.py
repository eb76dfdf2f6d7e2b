"""A fact's history wherever it lies, so that a move takes all of it along and a purge leaves none.

Besides the fact's own folder, that is each stricter scope that it was promoted from, and any
earlier id under which another branch went on changing it.
"""

import os
from collections.abc import Container
from typing import TYPE_CHECKING

from mpfs.features.missing import lost_files
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.store import history, lineage, names

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored


def carry(request: Request, batch: "Batch", stored: "Stored", new: Place, action: str) -> None:
    """Record a move, and take the records along unless they would reach a wider audience."""
    old, fields = stored.place, stored.fields
    own = set(lineage.own(old, fields, batch.records(old)))
    before = set(batch.history_paths(old))
    batch.record(old, fields, action, **{"from": f"{old.scope}:{old.id}"})
    own.update(path.rpartition("/")[2] for path in set(batch.history_paths(old)) - before)
    if not lineage.is_wider(new, old):
        batch.move_records(old, sorted(own), new)
    for former in lineage.narrower(old, request.owner) if new.id != old.id else ():
        left = lineage.left_behind(former, fields, batch.records(former))
        batch.move_records(former, list(left), former._replace(id=new.id))


class Traces:
    """What tells the states of one fact from those of any other."""

    def __init__(self, request: Request, batch: "Batch", stored: "Stored") -> None:
        self._request, self._batch = request, batch
        self._place, self._now = place, now = stored.place, stored.fields
        self._records = lineage.without_promoted(place, now, batch.records(place))
        own = lineage.own(place, now, self._records).values()
        self._texts = lineage.texts(now, own)
        self._ids = {place.id, *(lineage.source(record)[1] for record in own)}
        self._births = {now.get("created"), *(record["fact"].get("created") for record in own)}

    def remove_records(self, missing: set[str]) -> None:
        """`missing` names facts whose files have gone, but whose history is still theirs."""
        batch, layout = self._batch, self._request.layout
        batch.move_records(self._place, list(self._records), None)
        folders = (f"private/{self._request.owner}", "protected", "shared")
        for other in (place for folder in folders for place in history.places(layout, folder)):
            if other.history != self._place.history:
                batch.move_records(other, self._records_under(other, missing), None)

    def drop_copies(self) -> None:
        """Those whose files had gone before the purge."""
        from mpfs.git import states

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
            replaced = {r["fact"].get("created") for r in records.values() if _is_replaced(r)}
            earlier = {n for n, r in records.items() if r["fact"].get("created") in replaced}
            return sorted(ours | earlier) if ours else []
        return sorted(ours - self._of_occupant(other, records))

    def _is_taken(self, place: Place, missing: Container[str]) -> bool:
        locate, files = self._request.layout.locate, lineage.files_of(place)
        return any(path in missing or os.path.lexists(locate(path)) for path in files)

    def _of_occupant(self, other: Place, records: lineage.Records) -> set[str]:
        """The records of the fact that has that id now. All, if it cannot be read."""
        from mpfs.git import states

        found = (states.read(self._request.layout, path) for path in lineage.files_of(other))
        occupant = states.parse(next(filter(None, found), None))
        if occupant is None:
            return set(records) - set(lineage.left_behind(other, self._now, records))
        own = lineage.own(other, occupant, records)
        if other.scope == self._place.scope and other.id in self._ids:
            return {
                n for n, record in own.items() if record["fact"].get("content") not in self._texts
            }
        return set(own)

    def _is_ours(self, place: Place, state: Fields) -> bool:
        if not state or not self._is_born_with(state):
            return False
        has_key = "created" in state and "key" in state and state["key"] == self._now.get("key")
        return has_key or place.id in self._ids or state.get("content") in self._texts

    def _is_born_with(self, state: Fields) -> bool:
        return state.get("created") in self._births


def _is_replaced(record: history.Record) -> bool:
    return bool(record["action"] == "replace")
