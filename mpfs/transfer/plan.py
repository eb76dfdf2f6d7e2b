"""The writes that bring a file's facts level with the file."""

import functools
from collections.abc import Iterator

from mpfs.facts.write import default_scope
from mpfs.model.fields import Fields, Scope, delivery_faults
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import dates
from mpfs.text.display import count
from mpfs.text.outline import STAMP
from mpfs.transfer import comparison
from mpfs.transfer.comparison import Comparison, Known, body
from mpfs.transfer.formats import commands, sources
from mpfs.transfer.formats.mentions import Tree
from mpfs.transfer.formats.records import Record
from mpfs.transfer.importer import Amendment, Outcome, RecordWrite

Planned = RecordWrite | Amendment | Outcome


class Planner:
    """Plans each file's writes. Without `is_sync`, no rule is reworded or removed."""

    def __init__(self, request: Request, is_sync: bool) -> None:
        self._request, self._is_sync = request, is_sync
        self._created = dates.from_timestamp(request.now())

    def plan(self, compared: Comparison) -> Iterator[Planned]:
        source, found = compared.document.source, compared.matching
        file = str(source.path)
        yield from (Outcome.of(file, skip) for skip in compared.left_out)
        scopes = (fact.row.place.scope_with(fact.row.fields) for fact in found.facts.values())
        usual = (compared.usual or next(scopes, None)) if self._is_sync else None
        # No team reads the personal vault, and its private facts would not count as preferences.
        is_users_own = source.is_rules and self._request.layout.is_personal
        for index, record in enumerate(self._records(compared)):
            if index in found.facts:
                yield from self._revised(file, compared.lines[index], found.facts[index], record)
            else:
                scope = compared.scope or (None if is_users_own else record.scope) or usual
                yield self._new(compared, compared.lines[index], record, scope)
        may_remove = self._is_sync and compared.is_sound
        removed = [fact for fact in found.merged if fact.is_active]
        removed += compared.gone if may_remove else []
        for fact in removed:
            yield from _removed(file, fact, source.name)
            if not fact.is_edited and (ended := ", ".join(stamp.guards(fact.row.fields))):
                self._request.warn(
                    f"{_ref(fact)} has left {file}, which ends its {ended}; restore it if needed"
                )
        renamed, is_removed = {"source": source.name}, set(removed)
        for fact in found.gone:  # of a renamed file: the next sync is to find them here
            if fact.source != source.name and fact not in is_removed:
                yield Amendment(file, None, fact.row.place, lambda _: renamed, "import")
        for warning in self._warnings(compared):
            self._request.warn(warning)

    def plan_arrivals(self, compared: Comparison, origins: set[str]) -> Iterator[Planned]:
        """For a file that was not asked for, only the rules that have come from one of these."""
        source, found = compared.document.source, compared.matching
        arrivals = {at: fact for at, fact in found.facts.items() if fact.source in origins}
        records = self._records(compared) if arrivals else []
        for at, fact in arrivals.items():
            yield from self._revised(str(source.path), compared.lines[at], fact, records[at])
        for twin in (fact for fact in found.merged if arrivals and fact.stamp):
            yield from _removed(str(source.path), twin, source.name)

    def _records(self, compared: Comparison) -> list[Record]:
        """A file's records, with their triggers, their order and their stamps."""
        source, facts = compared.document.source, compared.matching.facts
        # Facts that come from another file must not push the others out of their places.
        settled = {at: it for at, it in facts.items() if it.source == source.name} or facts
        seqs = [
            settled[at].row.fields.get("seq") if at in settled else None
            for at in range(len(compared.rules))
        ]
        for at, seq in enumerate(comparison.order(seqs)):
            fields = compared.rules[at].fields
            if source.is_rules:
                self._infer(fields)
            if at in facts:
                fields |= _lasting_triggers(facts[at].row.fields, fields)
            fields |= {"seq": seq, STAMP: stamp.of(fields, is_outside=source.is_outside)}
        return compared.rules

    def _warnings(self, compared: Comparison) -> Iterator[str]:
        source, found = compared.document.source, compared.matching
        file = str(source.path)
        live = (fact for fact in found.merged if fact.is_active and not fact.stamp)
        if joined := sum(not fact.is_edited for fact in live):
            yield (
                f"an earlier import cut {file} too finely; the text of "
                f"{count(joined, 'deleted fact')} is in other facts now"
            )
        if compared.gone and not self._is_sync and not source.is_outside:
            yield (
                f"{file} no longer says {count(len(compared.gone), 'fact')} imported from it; "
                f"to update or delete them, run `mpfs import --sync {file}`"
            )
        shared = sum(not f.stamp and f.row.place.committed for f in found.facts.values())
        if shared and source.is_personal and not compared.scope:
            yield (
                f"{file} is personal, but an earlier import shared {count(shared, 'fact')}; "
                "take them back with `mpfs facts promote REF --scope private`"
            )

    @functools.cached_property
    def _tree(self) -> Tree:
        return Tree(sources.files_of(self._request.layout.project) or [])

    def _infer(self, fields: Fields) -> None:
        """Guess a rule's triggers, unless it is always given. Declared paths are not added to."""
        if fields.get("always"):
            return
        before = _sound("before", commands.named_in(fields["content"]))
        if before:
            fields["before"] = before
        if "applies_to" not in fields:
            globs = self._tree.named_in(fields["content"], is_command=bool(before))
            fields |= {"applies_to": sound} if (sound := _sound("applies_to", globs)) else {}

    def _new(
        self, compared: Comparison, line: int, record: Record, scope: Scope | None
    ) -> RecordWrite:
        """A new fact. Anyone may bring a later rule in, so its file names no author and no time."""
        scope = scope or default_scope(
            self._request, f"{record.namespace}/" if "x-id" in record.fields else ""
        )
        is_signed = scope == "private" or not (self._is_sync or compared.matching.facts)
        if is_signed:
            record.fields.setdefault("created", self._created)
        return RecordWrite(str(compared.document.source.path), line, record, scope, None, is_signed)

    def _revised(self, file: str, line: int, fact: Known, record: Record) -> Iterator[Planned]:
        new = record.fields

        def revise(old: Fields) -> Fields:
            keeps_text = fact.is_edited or stamp.is_edited(old)
            changes = stamp.revision(old, new, fact.first, keeps_text=keeps_text)
            return changes if fact.stamp else changes | _without_former_globs(fact, old, new)

        changes = revise(fact.row.fields)
        is_reworded = "content" in changes and body(fact.text) != body(new["content"])
        if is_reworded and fact.is_active and fact.row.fields.get("checks"):
            self._request.warn(
                f"{_ref(fact)} is reworded in {file}, but keeps its checks; see if they still fit"
            )
        if any(value != fact.row.fields.get(name) for name, value in changes.items()):
            yield Amendment(file, line, fact.row.place, revise, "import")
        else:
            yield Outcome(file, line, "unchanged", _ref(fact))
        has_moved_on = bool(fact.stamp) and stamp.is_changed_in_file(fact.row.fields, new)
        if fact.is_edited and fact.is_active and (self._is_sync or has_moved_on):
            also = (
                "both here and in the vault; the vault's text"
                if has_moved_on
                else "in the vault, and"
            )
            yield Outcome(file, line, "skipped", f"{_ref(fact)} was edited {also} is kept")


def _lasting_triggers(old: Fields, new: Fields) -> Fields:
    """The triggers of an earlier import that stay, although this one does not give them."""
    kept = {}
    if old.get("hold") and "before" not in old and "applies_to" not in new:
        kept["applies_to"] = old.get("applies_to")  # or it would hold nothing
    was, now = old.get("before", []), new.get("before", [])
    launched = tuple(f" {pattern}" for pattern in now)
    if [pattern for pattern in was if not pattern.endswith(launched)] == now:
        kept["before"] = was  # release 1.1 listed `uv run pytest` beside `pytest`
    return {name: it for name, it in kept.items() if it and not stamp.is_set_by_hand(old, name)}


def _removed(file: str, fact: Known, source: str) -> Iterator[Planned]:
    def remove(old: Fields) -> Fields:
        is_kept = fact.is_edited or stamp.is_edited(old)
        return stamp.removal(old, fact.text, is_kept=is_kept) | {"source": source}

    yield Amendment(file, None, fact.row.place, remove, "delete")
    if fact.is_edited:
        reason = f"{_ref(fact)} has left the file, but was edited in the vault, and is kept"
        yield Outcome(file, None, "skipped", reason)


def _without_former_globs(fact: Known, old: Fields, new: Fields) -> Fields:
    """Take out of `about` the file's globs, which release 1.0 put there and so made it stale."""
    former = fact.first.get("about", []) if "x-id" not in new else []
    if not set(former) & set(old.get("about", [])):
        return {}
    about = [path for path in old["about"] if path not in former]
    return {"about": about} if about else {"about": None, "verified": None}


def _sound(name: str, values: list[str]) -> list[str]:
    """The guesses that the field would accept."""
    return [value for value in values if not delivery_faults({name: [value]})]


def _ref(fact: Known) -> str:
    return f"{fact.row.place.scope}:{fact.row.place.id}"
