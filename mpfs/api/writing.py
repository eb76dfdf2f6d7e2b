"""Stating, changing, forgetting and restoring facts."""

from typing import TYPE_CHECKING, Any

from mpfs.api import arguments
from mpfs.api.arguments import Words
from mpfs.api.core import operation
from mpfs.api.refs import Refs, ambiguous
from mpfs.errors import AmbiguousError, NotFoundError, RefusedError, UsageError
from mpfs.index.catalog import Row
from mpfs.model import dates, fields
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, Scope
from mpfs.store import history, names
from mpfs.store.names import text_hash

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored


class Writing(Refs):
    @operation
    def remember(
        self,
        content: str,
        *,
        key: str | None = None,
        scope: str | None = None,
        namespace: str | None = None,
        summary: str | None = None,
        pointer: str | None = None,
        keywords: Words = None,
        confidence: float | None = None,
        importance: float | None = None,
        ttl_days: int | None = None,
        expires: str | None = None,
        pinned: bool | None = None,
        about: Words = None,
        source: str | None = None,
        allow_secret: bool = False,
    ) -> Fact:
        """Store a fact, and return it with `action` set to what happened.

        A known key is `updated` where it is. Known content is `confirmed`: its confidence grows.
        A deleted or expired fact is `restored`. Anything else is `added`.
        """
        values = self._values(locals())
        if not values.get("content"):
            raise UsageError("content is empty; say what to remember")
        named, folder = arguments.scope_and_namespace(scope, namespace)
        folder = names.namespace(folder)
        self._fresh()
        known = self._known(values, named, folder)
        if not folder and not values.get("key") and values.get("pointer"):
            folder = names.namespace_of_pointer(values["pointer"])
        is_personal = f"{folder}/".startswith("user/") or (values.get("key") or "").startswith(
            "user/"
        )
        target = named or ("private" if is_personal else self._settings.default_scope)

        def write(batch: "Batch") -> tuple[Place, Fields, str]:
            stored = batch.load(known.place) if known else None
            if stored is None or not self._is_restatement(stored, values):
                self._check_may_write(target)
                place, stored = batch.slot(target, self._owner, folder, values)
                if stored is None:
                    new = self._derived(place, values, {}, is_confirmed=True)
                    new = fields.essential(new | {"author": batch.author, "created": batch.now})
                    return batch.create(place, new), new, "added"
            if not self._may_see(stored.place, stored.fields):
                raise RefusedError("that name cannot be used here; choose another key or namespace")
            return self._restate(batch, stored, values)

        allowed = arguments.flag("allow_secret", allow_secret)
        return self._saved(*self._write(write, allow_secret=allowed))

    @operation
    def update(
        self,
        ref: str,
        *,
        content: str | None = None,
        key: str | None = None,
        summary: str | None = None,
        pointer: str | None = None,
        keywords: Words = None,
        confidence: float | None = None,
        importance: float | None = None,
        ttl_days: int | None = None,
        expires: str | None = None,
        pinned: bool | None = None,
        about: Words = None,
        source: str | None = None,
        allow_secret: bool = False,
    ) -> Fact:
        """Change the given fields of a fact. An empty string removes a field."""
        values = self._values(locals())
        if not values:
            raise UsageError("nothing to update; give a field, such as content")
        row = self._resolve(ref)
        if values.get("key"):
            self._check_key_is_free(values["key"], row.place, row)

        def write(batch: "Batch") -> tuple[Place, Fields, str]:
            stored = self._load(batch, row)
            is_new_text = (
                values.get("content", stored.fields["content"]) != stored.fields["content"]
            )
            changes = self._derived(row.place, values, stored.fields, is_confirmed=is_new_text)
            after = batch.change(stored, changes, "update")
            return row.place, after.fields, "unchanged" if after is stored else "updated"

        allowed = arguments.flag("allow_secret", allow_secret)
        return self._saved(*self._write(write, allow_secret=allowed))

    @operation
    def forget(self, key: str) -> Fact:
        """Delete a fact softly: its file stays, marked `superseded`. `key` is any REF."""
        row = self._resolve(key, prefer=None)
        if key == row.place.id != row.fields.get("key"):  # one fact's id may be another's key
            self._fresh()
            if others := self._visible("key = ?", (key,)):
                raise ambiguous(key, [row, *others])
        return self._amend(row, {"status": "superseded"}, "delete", "deleted")

    @operation
    def restore(self, ref: str) -> Fact:
        """Bring back a deleted or expired fact."""
        row = self._resolve(ref, prefer="inactive")
        return self._amend(row, self._revival(row.fields), "restore", "restored")

    @operation
    def verify(self, ref: str) -> Fact:
        """Confirm that a fact still holds for its code as that is now."""
        row = self._resolve(ref)
        drift = self._drift(row)
        if drift is None:
            raise UsageError(f"{ref} is about no code; give it `about` paths with an update")
        if drift.gone:
            raise RefusedError(
                f"{', '.join(drift.gone)} is gone; run `mpfs check --fix` if it was renamed, "
                "or else update the fact's `about` or delete the fact"
            )
        changes = self._derived(row.place, {}, row.fields, is_confirmed=True)
        return self._amend(row, changes, "verify", "verified", new_version=False)

    def _values(self, given: dict[str, Any]) -> Fields:
        """The fields among a method's arguments, checked."""
        values = {name: given[name] for name in fields.READERS if name in given and name != "scope"}
        if values.get("about") is not None:
            values["about"] = arguments.project_paths(
                "about", values["about"], self._layout.project
            )
        return fields.checked(values)

    def _known(self, values: Fields, scope: Scope | None, namespace: str) -> Row | None:
        """The fact that `values` state again: the one with that key, or else with that content."""
        key = values.get("key")
        same = ("key = ?", key) if key else ("same = ?", text_hash(values["content"]))
        rows = [
            row
            for row in self._visible(same[0], same[1:])
            if scope in (None, row.place.scope) and namespace in ("", row.place.namespace.lower())
        ]
        rows = [row for row in rows if row.fields.get("status", "active") == "active"] or rows
        if key:
            rows = [row for row in rows if row.place.namespace == namespace] or rows
            # A copied file keeps its key. The original is the one that is named after it.
            rows = [r for r in rows if r.place.id.rpartition("/")[2] == names.encode(key)] or rows
            if len(rows) > 1:
                listed = ", ".join(f"{row.place.scope}:{row.place.id}" for row in rows)
                raise AmbiguousError(f"key {key!r} is set in {listed}; give a scope or namespace")
        return min(rows, key=lambda row: row.path, default=None)

    def _is_restatement(self, stored: "Stored", values: Fields) -> bool:
        """Checked again under the lock: the file may have changed since the catalog saw it."""
        if values.get("key"):
            return bool(stored.fields.get("key") == values["key"])
        return text_hash(stored.fields["content"]) == text_hash(values["content"])

    def _restate(
        self, batch: "Batch", stored: "Stored", values: Fields
    ) -> tuple[Place, Fields, str]:
        old = stored.fields
        values = {name: value for name, value in values.items() if value is not None}
        is_same = fields.is_restated(old["content"], values["content"])
        if is_same:
            del values["content"]
            if "source" in old:
                values.pop("source", None)
            grown = fields.confirmed(fields.value_of(old, "confidence"))
            values["confidence"] = max(grown, values.get("confidence", 0))
        revival = self._revival(old)
        changes = revival | self._derived(stored.place, values, old, is_confirmed=True)
        differing = {name for name in changes if changes[name] != fields.value_of(old, name)}
        if differing <= {"confidence", "verified"}:
            after = batch.change(stored, changes, "confirm", new_version=False)
            return stored.place, after.fields, "confirmed"
        action, done = ("restore", "restored") if revival and is_same else ("update", "updated")
        return stored.place, batch.change(stored, changes, action).fields, done

    def _derived(self, place: Place, values: Fields, old: Fields, *, is_confirmed: bool) -> Fields:
        """`values` and what follows: no old summary, an expiry date, the code's state."""
        changes = dict(values)
        if "summary" in old and values.get("content", old["content"]) != old["content"]:
            changes.setdefault("summary", None)
        if place.committed and (days := changes.get("ttl_days")):
            changes["ttl_days"] = None
            changes["expires"] = dates.from_timestamp(self._clock() + days * dates.DAY)[:10]
        about = changes.get("about", old.get("about"))
        if about != old.get("about") or (about and is_confirmed):
            from mpfs.index import anchors

            changes["verified"] = anchors.snapshot(self._project, about or []) or None
        return changes

    def _revival(self, old: Fields) -> Fields:
        changes: Fields = {"status": None} if old.get("status", "active") != "active" else {}
        if "expires" in old and (dates.timestamp(old["expires"]) or 0) <= self._clock():
            changes |= {} if old.get("pinned") else {"expires": None}
        return changes

    def _amend(
        self, row: Row, changes: Fields, action: str, done: str, *, new_version: bool = True
    ) -> Fact:
        def write(batch: "Batch") -> Fields:
            stored = self._load(batch, row)
            return batch.change(stored, changes, action, new_version=new_version).fields

        return self._saved(row.place, self._write(write), done)

    def _load(self, batch: "Batch", row: Row) -> "Stored":
        """The file of a resolved fact, as it is under the lock."""
        stored = batch.load(row.place)
        if stored is None or not self._may_see(stored.place, stored.fields):
            raise NotFoundError(f"{row.place.id} was moved or removed just now; look it up again")
        return stored

    def _check_key_is_free(self, key: str, place: Place, own: Row) -> None:
        self._fresh()
        for row in self._visible("key = ? AND path != ?", (key, own.path)):
            is_beside = (row.place.folder, row.place.namespace) == (place.folder, place.namespace)
            if is_beside and row.place.id != place.id:
                raise RefusedError(f"{row.path} has the key {key!r} already; change one of them")

    def _saved(self, place: Place, values: Fields, action: str) -> Fact:
        """What a write returns: the fact as this write left it, whatever has happened since."""
        if action in ("confirmed", "restored"):  # the file may not have changed
            self._usage.touch([place.path], self._clock(), hit=False)
        updated = history.updated(self._layout, place)
        (fact,) = self._facts([Row(0, place.audience(values), place.path, updated, values)])
        fact.action = action
        if action in ("added", "updated") and not fact.about:
            from mpfs.index import anchors

            fact.suggested_about = anchors.mentioned(self._layout.project, fact.content) or None
        if fact.orphaned and action in ("added", "updated"):
            self._notify(f"no file in the repository matches {', '.join(fact.about)}")
        return fact
