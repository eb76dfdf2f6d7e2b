"""What a supported candidate does to the vault. Only the agent's private folder is ever written.

The quoted words go into the fact's private history. So they follow a move, go with a purge, show
in `inspect`, and stay behind when the fact is shared.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpfs.anchors import freshness
from mpfs.capture import judge, support
from mpfs.capture.judge import Verdict
from mpfs.capture.support import Quote
from mpfs.facts.write_rules import derived
from mpfs.index.catalog import Row
from mpfs.lookup.rows import expired_rows, filter_for, live_rows
from mpfs.model import about_paths, fields
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.search.find import find
from mpfs.store import history
from mpfs.store.batch import Batch, Stored
from mpfs.store.ledger import Entry, Ledger, ref_of, text_mark
from mpfs.store.transaction import Transaction
from mpfs.text import dates

_COMPARED_FACTS = 10
_CONFIDENCE = {"user": 0.7, "assistant": 0.6}  # below that of a fact stated on purpose
_UNSURE_CONFIDENCE = 0.5


class Claim(NamedTuple):
    """`message` is a digest of the quoted message. `linked` is the path the model pointed to."""

    content: str
    quote: Quote
    source: str
    message: str
    linked: str | None
    at: float  # when it was said

    @property
    def evidence(self) -> str:
        return f"{self.quote.role}: {self.quote.text}"


class _OvertakenError(Exception):
    """Another writer changed the fact after it was judged."""


def outcome(kind: str, content: str, **details: str | None) -> dict[str, Any]:
    blank = dict.fromkeys(("ref", "evidence", "similar", "reason"))
    return {"outcome": kind, "content": content} | blank | details


@dataclass
class Run:
    """What one run of extraction carries from candidate to candidate."""

    ledger: Ledger
    is_dry: bool
    added: int = 0
    pretended: dict[str, Row] = field(default_factory=dict)  # what a dry run would have written


class Recorder:
    """Compares a claim with the vault, and adds, confirms, changes or drops it."""

    def __init__(self, request: Request, run: Run) -> None:
        self._request, self._run = request, run
        self._ledger, self._dry_run, self._pretended = run.ledger, run.is_dry, run.pretended
        request.refresh()

    def nearest(self, text: str, limit: int) -> list[Row]:
        found = find(self._request, text, filter_for(self._request), limit)[:limit]
        return [self._pretended.get(each.row.path, each.row) for each in found]

    def learn(self, claim: Claim) -> dict[str, Any]:
        for _ in range(2):
            try:
                return self._learn(claim)
            except _OvertakenError:
                self._request.refresh(thorough=True)
        return outcome("dropped", claim.content, reason="another writer keeps changing it")

    def _learn(self, claim: Claim) -> dict[str, Any]:
        verdict, row = self._judge(claim)
        if reason := self._objection(claim, verdict, row):
            return outcome("dropped", claim.content, evidence=claim.evidence, reason=reason)
        similar = None
        if row and verdict is Verdict.KNOWN:
            kind, place = "known", self._confirm(claim, row)
        elif row and verdict is Verdict.CHANGED and claim.quote.role == "user":
            kind, place = (
                "proposed" if row.place.committed else "changed",
                self._change(claim, row),
            )
        else:
            similar = ref_of(row.place) if row else None
            kind, place = "new", self._add(claim, row)
        details = {"ref": ref_of(place), "evidence": claim.evidence, "similar": similar}
        return outcome(kind, claim.content, **details)

    def _judge(self, claim: Claim) -> tuple[Verdict, Row | None]:
        by_path = {row.path: row for row in self.nearest(claim.content, _COMPARED_FACTS)}
        if claim.linked:
            by_path |= {
                row.path: row
                for row in live_rows(self._request, self._request.visible.at([claim.linked]))
            }
        rows = list((by_path | self._pretended).values())
        linked = next((n for n, row in enumerate(rows) if row.path == claim.linked), None)
        contents = [row.fields["content"] for row in rows]
        verdict, about = judge.judge(claim.content, claim.quote.text, contents, linked)
        return verdict, None if about is None else rows[about]

    def _objection(self, claim: Claim, verdict: Verdict, row: Row | None) -> str | None:
        """An assistant repeats what mpfs told it, so its word confirms nothing."""
        is_echo = row and not judge.has_news(claim.content, row.fields["content"])
        if claim.quote.role == "assistant" and is_echo:
            return "repeats a memory"
        if verdict is Verdict.KNOWN:
            is_said = support.is_word_for_word(claim.content, claim.quote)
            return None if is_said else "copied from a known fact"
        if judge.repeats_any(claim.content, self._ledger.rejected()):
            return "rejected in review"
        gone = [*self._request.visible.inactive(), *expired_rows(self._request)]
        if judge.repeats_any(claim.content, (each.fields["content"] for each in gone)):
            return "forgotten"
        return None

    def _add(self, claim: Claim, similar: Row | None) -> Place:
        values = self._values(claim, []) | {
            "created": dates.from_timestamp(claim.at),
            "seq": self._run.added,
        }
        values |= {"confidence": _UNSURE_CONFIDENCE} if similar else {}
        entry = {"kind": "new"} | ({"similar": similar.path} if similar else {})

        def write(batch: Batch) -> Place:
            place, stored = batch.slot("private", self._request.owner, "", values)
            if stored:
                raise _OvertakenError
            new = derived(self._request, place, values, {}, is_confirmed=True) | {
                "author": batch.author
            }
            self._record(batch, place, "captured", new, claim)
            self._await_review(batch, place, entry, claim)
            return batch.create(place, fields.essential(new))

        if self._dry_run:  # on a transaction that is never committed
            place = write(
                Batch(Transaction(self._request.layout), self._request.now(), "", None, False)
            )
            self._pretended[place.path] = Row(0, place.folder, place.path, None, values)
        else:
            place = self._request.write(write)
        self._run.added += 1
        return place

    def _confirm(self, claim: Claim, row: Row) -> Place:
        def write(batch: Batch) -> None:
            stored = self._as_judged(batch, row)
            records = history.read(self._request.layout, row.place)
            counted = {(record.get("source"), record.get("message")) for record in records}
            if (claim.source, claim.message) not in counted:
                grown = fields.confirmed(fields.value_of(stored.fields, "confidence"))
                self._record(batch, row.place, "confirmed", stored.fields, claim)
                batch.save(row.place, stored.file, {"confidence": grown})

        if not self._dry_run and not row.place.committed:
            self._request.write(write)
        return row.place

    def _change(self, claim: Claim, row: Row) -> Place:
        def propose(batch: Batch) -> None:
            said = {
                "content": claim.content,
                "evidence": claim.evidence,
                "source": claim.source,
            }
            self._await_review(batch, row.place, {"kind": "proposal"} | said, claim)

        def write(batch: Batch) -> None:
            stored = self._as_judged(batch, row)
            old, version = stored.fields, fields.value_of(stored.fields, "version")
            values = self._values(claim, old.get("about", [])) | {"version": version + 1}
            # Rejecting it goes back to the last text that a person has seen, if there is one.
            entry = self._ledger.pending_for(row.path)
            if entry.get("text") != text_mark(old["content"]):
                entry = {"kind": "changed", "back_to": str(version)}
            self._record(batch, row.place, "changed", old, claim)
            self._await_review(batch, row.place, entry, claim)
            changes = derived(self._request, row.place, values, old, is_confirmed=True)
            batch.save(row.place, stored.file, changes)

        if not self._dry_run:
            self._request.write(propose if row.place.committed else write)
        elif not row.place.committed:
            self._pretended[row.path] = row._replace(fields={"content": claim.content})
        return row.place

    def _values(self, claim: Claim, about: list[str]) -> Fields:
        named = freshness.mentioned(self._request.layout.project, claim.content)
        named = [path for path in named if path not in map(about_paths.path_of, about)]
        values = {"content": claim.content, "source": claim.source}
        anchored = {"about": list(dict.fromkeys(about + named))} if named else {}
        return values | {"confidence": _CONFIDENCE[claim.quote.role]} | anchored

    def _as_judged(self, batch: Batch, row: Row) -> Stored:
        stored = batch.load(row.place)
        compared = ("content", "status")
        if not stored or any(stored.fields.get(name) != row.fields.get(name) for name in compared):
            raise _OvertakenError
        return stored

    def _record(self, batch: Batch, place: Place, action: str, fact: Fields, claim: Claim) -> None:
        who = {"action": action, "at": batch.now, "by": batch.author, "agent": self._request.agent}
        why = {
            "source": claim.source,
            "evidence": claim.evidence,
            "message": claim.message,
        }
        batch.add_record(place, who | why | {"fact": fact})

    def _await_review(self, batch: Batch, place: Place, entry: Entry, claim: Claim) -> None:
        stamp = {"at": batch.now, "text": text_mark(claim.content)}
        self._ledger.set_pending(batch.files, place.path, entry | stamp)
