"""Which fact each imported record is, and the write that makes that fact say what it says.

A record is the fact with its id, else with its key, else with its source and `x-id`, else with its
source and text. So importing a file again finds every fact that the first run made.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from mpfs.contradictions import distinct
from mpfs.errors import MpfsError, NotFoundError
from mpfs.facts.write import check_may_reuse, default_scope, expiry, folder_for
from mpfs.index.catalog import Row
from mpfs.model.fact import Place
from mpfs.model.fields import READERS, SCOPES, Fields, Scope, is_active, is_restated, same_text
from mpfs.runtime.request import Request
from mpfs.store import history, names
from mpfs.store.batch import Batch, Stored
from mpfs.text import dates
from mpfs.text.outline import STAMP
from mpfs.transfer.formats import records
from mpfs.transfer.formats.records import Raw, Record, Skip

Identity = tuple[Any, ...]


class Outcome(NamedTuple):
    """What came of one record.

    `detail` is a reason where `action` is skipped or failed, and else a fact's ref. `written` has
    the fields that were set, and `former` the text that an amended fact had.
    """

    file: str
    line: int | None
    action: str
    detail: str
    written: Fields | None = None
    former: str = ""

    @classmethod
    def of(cls, file: str, skip: Skip) -> "Outcome":
        return cls(file, skip.line, "failed" if skip.failed else "skipped", skip.reason)


@dataclass
class RecordWrite:
    """One record, with the scope that it gets if it is new, and its fact if it is not."""

    file: str
    line: int
    record: Record
    scope: Scope
    known: Place | None
    is_signed: bool = True


class Amendment(NamedTuple):
    """A change to a known fact, worked out from its fields as they are under the lock."""

    file: str
    line: int | None
    place: Place
    changes: Callable[[Fields], Fields]
    action: str


class Importer:
    def __init__(self, request: Request, rows: list[Row], scope: Scope | None) -> None:
        self._request, self._scope, self._now = request, scope, request.now()
        self._rows: dict[Identity, list[Row]] = defaultdict(list)
        self._last_seq: dict[Identity, int] = defaultdict(int)
        self._edited: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self._note(row)

    def plan(
        self, items: Iterable[tuple[str, Raw | Skip]]
    ) -> tuple[list[RecordWrite], list[Outcome]]:
        """The steps to write, and the records that are left out.

        A fact gets at most one: with two, each import would undo the last one's first.
        """
        steps: dict[object, RecordWrite] = {}
        left_out = []
        for file, item in items:
            if isinstance(item, Skip):
                left_out.append(Outcome.of(file, item))
                continue
            try:
                step = self._step(file, item)
            except MpfsError as error:
                left_out.append(Outcome(file, item.line, "failed", str(error)))
                continue
            identity = _identity(step.record)
            folder = step.record.namespace if identity[0] == "key" else None
            fact = step.known or (step.scope, folder or "", identity)
            if fact not in steps:
                steps[fact] = step
            elif identity[0] == "text":
                left_out.append(_gave_way(step, steps[fact], "says the same as"))
            else:
                left_out.append(_gave_way(steps[fact], step, "is replaced by"))
                steps[fact] = step
        for step in steps.values():
            self._date(step)
        return list(steps.values()), left_out

    def write(self, batch: Batch, steps: list[RecordWrite | Amendment]) -> list[Outcome]:
        return [self._attempt(batch, step) for step in steps]

    def _note(self, row: Row) -> None:
        fields = row.fields
        source, text = fields.get("source"), same_text(fields["content"])
        identities = {("id", row.place.id), ("text", None, text), ("text", source, text)}
        for identity in identities | {_identity(Record(fields))}:
            self._rows[identity].append(row)
        if source:
            group = source, fields.get("created")
            self._last_seq[group] = max(self._last_seq[group], fields.get("seq", 0))
            if row.updated:
                self._edited[source].append(row)

    def _step(self, file: str, raw: Raw) -> RecordWrite:
        record = records.checked(raw.data)
        fields = record.fields
        named = self._scope or record.scope
        names_given = (record.id, f"{_folder(record)}/", fields.get("key"))
        scope = named or default_scope(self._request, *names_given)
        self._request.check_may_write(scope)
        if record.scope and SCOPES.index(scope) > SCOPES.index(record.scope):
            record.history = []  # as in a promotion, only present values are published
        rows = [row for row in self._candidates(record) if named in (None, _scope_of(row))]
        best = min(rows, key=lambda row: _distance(row, record, scope), default=None)
        return RecordWrite(file, raw.line, record, scope, best.place if best else None)

    def _candidates(self, record: Record) -> list[Row]:
        identity = _identity(record)
        if identity[0] == "text":
            self._recall_earlier_texts(identity[1])
        rows = self._rows.get(identity, [])
        if not rows and record.id and record.namespace and record.former_namespace:
            former = record.id.replace(record.namespace, record.former_namespace, 1)
            rows = self._rows.get(("id", former), [])
        if not rows and record.id and not record.whole and "key" in record.fields:
            folder = record.id.rpartition("/")[0]  # a key is unique in its folder
            rows = self._rows.get(("key", record.fields["key"]), [])
            return [row for row in rows if row.place.namespace == folder]
        if identity[0] == "key" and record.namespace:
            folders = (record.namespace, record.former_namespace)
            return [row for row in rows if row.place.namespace.lower() in folders]
        return rows

    def _recall_earlier_texts(self, source: str) -> None:
        """Know a source's facts by their old words too, so that those do not come back."""
        for row in self._edited.pop(source, ()):
            for past in history.read(self._request.layout, row.place):
                text = same_text(past["fact"].get("content") or "")
                self._rows["text", source, text].append(row)

    def _date(self, step: RecordWrite) -> None:
        """Give a new fact its `created`, and a `seq` that keeps its source's order."""
        if step.known or step.record.whole:
            return
        fields = step.record.fields
        fields.setdefault("created", dates.from_timestamp(self._now))
        if "source" in fields:
            group = fields["source"], fields["created"]
            self._last_seq[group] = fields.setdefault("seq", self._last_seq[group] + 1)

    def _attempt(self, batch: Batch, step: RecordWrite | Amendment) -> Outcome:
        try:
            with _all_or_nothing(batch):
                if isinstance(step, Amendment):
                    return self._revise(batch, step)
                self._request.check_may_write(step.scope)
                place, action = self._write(batch, step)
                content = step.record.fields["content"]
                distinct.from_import(batch, place, content, step.record.distinct)
        except MpfsError as error:
            return Outcome(step.file, step.line, "failed", str(error))
        except UnicodeEncodeError:
            reason = "needs a file name that this locale cannot spell; set PYTHONUTF8=1"
            return Outcome(step.file, step.line, "failed", reason)
        written = step.record.fields if action == "added" else None
        return Outcome(step.file, step.line, action, f"{place.scope}:{place.id}", written)

    def _revise(self, batch: Batch, step: Amendment) -> Outcome:
        """Amend a fact. A new place is no new version, and a first stamp alone is not written."""
        ref = f"{step.place.scope}:{step.place.id}"
        if (stored := batch.load(step.place)) is None:
            raise NotFoundError(f"{ref} was moved or removed just now; run this again")
        check_may_reuse(self._request, stored)
        old = stored.fields
        changes = {name: new for name, new in step.changes(old).items() if new != old.get(name)}
        action = "unchanged"
        if changes.keys() - {"source", "seq", STAMP}:
            batch.change(stored, changes, step.action, new_version=step.action != "delete")
            action = "deleted" if step.action == "delete" else "updated"
        elif changes and (changes.keys() != {STAMP} or STAMP in old or step.action == "delete"):
            batch.save(stored.place, stored.file, changes)
            action = "updated"
        return Outcome(step.file, step.line, action, ref, changes, old["content"])

    def _write(self, batch: Batch, step: RecordWrite) -> tuple[Place, str]:
        record = step.record
        stored = batch.load(step.known) if step.known else None
        place, stored = (stored.place, stored) if stored else self._slot(batch, step)
        if stored:
            check_may_reuse(self._request, stored)
        past = record.history if record.history and not batch.history_paths(place) else []
        for entry in past:
            batch.add_record(place, entry)
        if stored is None:
            fields = record.fields
            if not record.whole:
                signature = {"author": batch.author} if step.is_signed else {}
                fields = signature | self._expiring(place, fields)
            return batch.create(place, fields), "added"
        after = batch.change(stored, self._changes(stored, record), "import")
        return place, "unchanged" if after is stored and not past else "updated"

    def _slot(self, batch: Batch, step: RecordWrite) -> tuple[Place, Stored | None]:
        record, fields = step.record, step.record.fields
        owner = self._request.owner if step.scope == "private" else ""
        if record.id:
            place = Place(step.scope, owner, names.checked_id(record.id))
            stored = batch.load_id(place)
            return stored.place if stored else place, stored
        folder = _folder(record)
        origin = salt = _origin(fields)
        while True:
            place, stored = batch.slot(step.scope, owner, folder, fields, salt)
            if stored is None or "key" in fields or _origin(stored.fields) == origin:
                return place, stored
            salt += "+"  # the same text from another source happens to have this name

    def _changes(self, stored: Stored, record: Record) -> Fields:
        old, new = stored.fields, dict(record.fields)
        version = new.pop("version", 0)
        if record.whole:
            new = dict.fromkeys(READERS.keys() - {"version", "scope"}) | new
        elif not is_restated(old["content"], new["content"]):
            if _identity(record)[0] == "text":
                return {}  # matched by an earlier text: the vault has moved on
            new = {"summary": None, "status": None} | new
        else:
            del new["content"]
            if "confidence" in new:  # it may have been confirmed since
                new["confidence"] = max(new["confidence"], old.get("confidence", 0))
        if stored.place.committed and "expires" in old and "content" not in new:
            new.pop("ttl_days", None)  # or each import would push the date on
        if not record.whole:
            new = self._expiring(stored.place, new)
        return new | ({"version": version} if version > old.get("version", 1) else {})

    def _expiring(self, place: Place, fields: Fields) -> Fields:
        """`fields` with a committed fact's TTL as a date, unless they give a date too."""
        stated = {"expires": fields["expires"]} if "expires" in fields else {}
        return fields | expiry(self._request, place, fields) | stated


@contextlib.contextmanager
def _all_or_nothing(batch: Batch) -> Iterator[None]:
    """Take back what a record wrote to the batch, if it is refused half-way."""
    written = batch.files.written
    before = len(written)
    try:
        yield
    except MpfsError:
        while len(written) > before:
            written.popitem()
        raise


def _identity(record: Record) -> Identity:
    fields = record.fields
    if record.id:
        return "id", record.id
    if "key" in fields:
        return "key", fields["key"]
    if "source" in fields and "x-id" in fields:
        return "x-id", _origin(fields)
    return "text", fields.get("source"), same_text(fields["content"])


def _folder(record: Record) -> str:
    return (record.namespace or "") if record.id else folder_for(record.namespace, record.fields)


def _origin(fields: Fields) -> str:
    return json.dumps([fields["source"], fields.get("x-id")]) if "source" in fields else ""


def _scope_of(row: Row) -> Scope:
    return row.place.scope_with(row.fields)


def _distance(row: Row, record: Record, scope: Scope) -> tuple[object, ...]:
    """Ranks the facts that fit a record: first the one that its earlier import would have made."""
    alike = ("key", "source", "content")
    return (
        row.place.namespace != (record.namespace or "") and "key" in record.fields,
        _scope_of(row) != scope,
        [row.fields.get(name) != record.fields.get(name) for name in alike],
        not is_active(row.fields),
        row.path,
    )


def _gave_way(step: RecordWrite, other: RecordWrite, how: str) -> Outcome:
    where = f"line {other.line}" if other.file == step.file else f"{other.file}:{other.line}"
    return Outcome(step.file, step.line, "skipped", f"{how} {where}")
