"""Listing and settling what capture has left for a person to look at.

An entry counts only while its fact is as capture left it. Editing, moving, sharing or deleting
the fact by any other means is a review too.
"""

from typing import TYPE_CHECKING, Any

from mpfs.errors import NotFoundError, RefusedError
from mpfs.facts.move import promote
from mpfs.facts.write import remember, saved_fact, update
from mpfs.index.catalog import Row
from mpfs.lookup.refs import load_row, resolve_ref
from mpfs.lookup.rows import live_rows
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.store import history, secrets
from mpfs.store.ledger import Entry, Ledger, ref_of, text_mark

if TYPE_CHECKING:
    from mpfs.store.batch import Batch

_CHANGED_BY_CAPTURE = ("content", "summary", "confidence", "source", "about", "verified")


class Reviewer:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._ledger = Ledger(request.layout, request.owner)
        request.refresh()

    def waiting(self) -> list[tuple[Entry, Row]]:
        entries = {entry.get("path", ""): entry for entry in self._ledger.pending()}
        rows = self._live(list(entries)) if entries else []
        rows.sort(key=lambda row: (entries[row.path].get("at", ""), row.fields.get("seq", 0)))
        return [(entries[row.path], row) for row in rows if _is_open(entries[row.path], row)]

    def items(self) -> list[dict[str, Any]]:
        waiting = self.waiting()
        near = {row.path: row for row in self._live([e.get("similar", "") for e, _ in waiting])}
        return [
            self._item(entry, row, near.get(entry.get("similar", ""))) for entry, row in waiting
        ]

    def has(self, path: str) -> bool:
        return any(row.path == path for _, row in self.waiting())

    def settle(self, ref: str, decision: str, content: str | None) -> Fact:
        row = resolve_ref(self._request, ref)
        entry = self._ledger.pending_for(row.path)
        if not self._live([row.path]) or not _is_open(entry, row):
            raise NotFoundError(f"{ref} awaits no review; `mpfs review` lists what does")
        if decision == "reject":
            return self._reject(entry, row)
        if entry["kind"] == "proposal":
            return self._accept(entry, row, decision, content or entry["content"])
        return self._keep(row, decision, content)

    def _live(self, paths: list[str]) -> list[Row]:
        return live_rows(self._request, self._request.visible.at(paths))

    def _item(self, entry: Entry, row: Row, similar: Row | None) -> dict[str, Any]:
        if entry["kind"] == "proposal":
            said, content, was = entry, entry["content"], row.fields["content"]
        else:
            records = history.read(self._request.layout, row.place)
            said = next(
                (r for r in reversed(records) if r["action"] in ("captured", "changed")), {}
            )
            content, was = row.fields["content"], self._earlier(entry, row).get("content")
        return {
            "ref": ref_of(row.place),
            "kind": entry["kind"],
            "content": content,
            "was": was,
            "evidence": said.get("evidence"),
            "source": said.get("source"),
            "at": entry.get("at"),
            "similar": similar and ref_of(similar.place),
            "similar_content": similar and similar.fields["content"],
            "agent": None,
            "changes": [],
            "weakened": [],
        }

    def _earlier(self, entry: Entry, row: Row) -> Fields:
        """The fact before capture changed it; empty if capture made it."""
        records = history.read(self._request.layout, row.place)
        facts = (record["fact"] for record in reversed(records) if record["action"] == "changed")
        back_to = entry.get("back_to")
        return next((fact for fact in facts if str(fact.get("version", 1)) == back_to), {})

    def _keep(self, row: Row, decision: str, content: str | None) -> Fact:
        """Reword and share as asked. A fact that cannot be shared still awaits review."""
        if content and decision == "share" and secrets.find(content):
            raise RefusedError("this looks like a credential; say where it is kept instead")
        fact = update(self._request, row.path, content=content) if content else None
        if decision == "share":
            fact = promote(self._request, row.path, "shared")
        self._close(row)
        return fact or saved_fact(self._request, row.place, row.fields, "kept")

    def _accept(self, entry: Entry, row: Row, decision: str, content: str) -> Fact:
        source = entry.get("source")
        if decision == "share":
            fact = update(self._request, row.path, content=content, source=source)
        else:
            fact = remember(self._request, content=content, scope="private", source=source)
        self._close(row)
        return fact

    def _reject(self, entry: Entry, row: Row) -> Fact:
        """A proposal is dropped, a change is undone, and a new fact is deleted."""
        changes: Fields = {}
        if entry["kind"] == "new":
            changes = {"status": "superseded"}
        elif entry["kind"] == "changed":
            if not (earlier := self._earlier(entry, row)):
                raise RefusedError(f"the history of {row.place.id} is gone; update or delete it")
            changes = {name: earlier.get(name) for name in _CHANGED_BY_CAPTURE}

        def write(batch: "Batch") -> tuple[Place, Fields, str]:
            stored = load_row(self._request, batch, row)
            if entry["kind"] != "new":  # a deleted fact is its own reminder, until it is purged
                content = entry.get("content") or row.fields["content"]
                self._ledger.reject(batch.files, row.path, content)
            after = batch.change(stored, changes, "reject")
            self._ledger.set_pending(batch.files, row.path, None)
            return row.place, after.fields, "rejected"

        return saved_fact(self._request, *self._request.write(write))

    def _close(self, row: Row) -> None:
        self._request.write(lambda batch: self._ledger.set_pending(batch.files, row.path, None))


def _is_open(entry: Entry, row: Row) -> bool:
    has_that_text = entry.get("text") == text_mark(row.fields["content"])
    if entry.get("kind") == "proposal":
        return "content" in entry and not has_that_text
    return entry.get("kind") in ("new", "changed") and has_that_text and not row.place.committed
