"""Renaming a fact, changing its scope, and removing it for good."""

from typing import TYPE_CHECKING

from mpfs.api import arguments
from mpfs.api.core import operation
from mpfs.api.writing import Writing
from mpfs.errors import RefusedError
from mpfs.model.fact import EXTENSIONS, Fact, Place
from mpfs.model.fields import SCOPES, Fields
from mpfs.store import disk, names
from mpfs.store.names import text_hash

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_IN_GIT = "if it was ever committed, git history still holds its text"


class Moving(Writing):
    @operation
    def move(self, ref: str, id: str) -> Fact:
        """Give a fact another id within its scope. Its history moves with it."""
        row = self._resolve(ref)
        new_id = arguments.text("id", id)
        for extension in EXTENSIONS:
            new_id = new_id.removesuffix(extension)
        if new_id.endswith("/"):
            new_id += row.place.id.rpartition("/")[2]
        place = row.place._replace(id=names.checked_id(new_id))
        if place == row.place:
            return self._saved(place, row.fields, "unchanged")
        self._check_spelling(place)
        if "key" in row.fields:
            self._check_key_is_free(row.fields["key"], place, row)

        def write(batch: "Batch") -> Fields:
            if batch.load_id(place):
                raise RefusedError(f"the id {place.id} is taken; choose another")
            return self._relocate(batch, self._load(batch, row), place, {}, "move")

        # Nothing is published that was not before.
        return self._arrived(row.place, place, self._write(write, allow_secret=None), "moved")

    @operation
    def promote(
        self,
        ref: str,
        scope: str,
        *,
        replace: bool = False,
        confirm: bool = False,
        allow_secret: bool = False,
    ) -> Fact:
        """Move a fact to another scope. Private history stays private.

        `replace` overwrites a fact of that id there. `confirm` is needed to make a committed fact
        private, which takes it away from the team.
        """
        target = arguments.choice("scope", scope, *SCOPES)
        self._check_may_write(target)
        row = self._resolve(ref, away_from=target)
        place = row.place._replace(scope=target, owner=self._owner if target == "private" else "")
        if place == row.place:
            return self._amend(row, {"scope": None}, "update", "unchanged")
        is_demotion = row.place.committed and not place.committed
        if is_demotion and not arguments.flag("confirm", confirm):
            raise RefusedError(f"this takes {row.place.id} away from the team; pass --confirm")
        if "key" in row.fields:
            self._check_key_is_free(row.fields["key"], place, row)

        def write(batch: "Batch") -> tuple[Place, Fields]:
            stored, there = self._load(batch, row), batch.load_id(place)
            changes: Fields = {"scope": None} if "scope" in stored.fields else {}
            if there is None:
                return place, self._relocate(batch, stored, place, changes, "promote")
            if not self._may_see(there.place, there.fields):
                raise RefusedError(f"the id {place.id} cannot be used there; move the fact first")
            if not arguments.flag("replace", replace):
                raise RefusedError(f"{target}:{place.id} exists; pass --replace to overwrite it")
            batch.record(there.place, there.fields, "replace")
            changes["version"] = max(each.fields.get("version", 1) for each in (stored, there)) + 1
            return there.place, self._relocate(batch, stored, there.place, changes, "promote")

        new, values = self._write(write, allow_secret=arguments.flag("allow_secret", allow_secret))
        if is_demotion:
            self._notify(f"{row.place.id} is private now; {_IN_GIT}")
        elif new.committed and "ttl_days" in values and "expires" not in values:
            self._notify("a committed fact ignores ttl_days; update it with an `expires` date")
        return self._arrived(row.place, new, values, "promoted")

    @operation
    def purge(self, ref: str, *, confirm: bool = False) -> Fact:
        """Remove a fact's file, its history and its safety copy. This cannot be undone."""
        row = self._resolve(ref, prefer=None)
        if not arguments.flag("confirm", confirm):
            raise RefusedError(f"purging {row.place.id} cannot be undone; pass --confirm")
        (fact,) = self._facts([row])

        def write(batch: "Batch") -> None:
            batch.remove(self._load(batch, row).place, with_history=True)
            former = row.place._replace(scope="private", owner=self._owner, extension=".yaml")
            if not any(batch.files.read(former._replace(extension=e).path) for e in EXTENSIONS):
                batch.remove(former, with_history=True)  # from before it was promoted
            self._tell_capture(batch, row.place, None)

        self._write(write)
        self._followed(row.place, None)
        self._copies.purge(row.path, text_hash(fact.content))
        self._index.catalog.empty_log()
        if row.place.committed:
            self._notify(f"{row.place.id} is purged; {_IN_GIT}")
        fact.action = "purged"
        return fact

    def _relocate(
        self, batch: "Batch", stored: "Stored", place: Place, changes: Fields, action: str
    ) -> Fields:
        from mpfs.store.yaml import writer

        old = stored.place
        is_published = place.committed and not old.committed
        for path in () if is_published else batch.history_paths(old):
            batch.files.put(f"{place.history}/{path.rpartition('/')[2]}", batch.files.read(path))
        batch.record(old if is_published else place, stored.fields, action)
        saved = batch.save(place, writer.relocated(stored.file, place), changes)
        batch.remove(old, with_history=not is_published)
        self._tell_capture(batch, old, place)
        return saved.fields

    def _tell_capture(self, batch: "Batch", old: Place, new: Place | None) -> None:
        """Proposals and rejected changes hold text about a fact, which a purge must find."""
        from mpfs.extraction.ledger import Ledger

        Ledger(self._layout, self._owner).follow(batch.files, old.path, new.path if new else None)

    def _arrived(self, old: Place, new: Place, values: Fields, action: str) -> Fact:
        self._followed(old, new)
        return self._saved(new, values, action)

    def _followed(self, old: Place, new: Place | None) -> None:
        """Local state goes where the fact went. None is a purge."""
        self._usage.moved(old.path, new.path if new else None)

    def _check_spelling(self, place: Place) -> None:
        """Names that differ only in case are one name on most Mac and Windows disks."""
        folder = place.folder
        for part in (place.id + place.extension).split("/"):
            for name in disk.names_in(self._layout.locate(folder)):
                if name != part and name.casefold() == part.casefold():
                    raise RefusedError(f"{part} differs only in case from a name in {folder}/")
            folder += f"/{part}"
