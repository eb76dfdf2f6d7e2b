"""The writes that bring a file's facts level with the file."""

import functools
from collections import Counter
from collections.abc import Iterator

from mpfs.facts.write import default_scope
from mpfs.index.catalog import Row
from mpfs.model.fields import Fields, Scope, delivery_faults
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import dates
from mpfs.text.display import count
from mpfs.text.outline import STAMP
from mpfs.transfer import comparison
from mpfs.transfer.comparison import Comparison, Known, compare
from mpfs.transfer.formats import commands, sources
from mpfs.transfer.formats.mentions import Tree
from mpfs.transfer.formats.records import Raw, Record
from mpfs.transfer.formats.sources import STREAM, Document
from mpfs.transfer.importer import Amendment, Outcome, RecordWrite

Planned = RecordWrite | Amendment | Outcome


class Planner:
    """Plans each file's writes. Without `is_sync`, no rule is reworded or removed."""

    def __init__(
        self, request: Request, imported: dict[str, list[Row]], scope: Scope | None, is_sync: bool
    ) -> None:
        self._request, self._imported = request, imported
        self._scope, self._is_sync = scope, is_sync
        self._created = dates.from_timestamp(request.now())

    def plan(self, document: Document) -> Iterator[Planned]:
        source, file = document.source, str(document.source.path)
        named = self._named_scope(document)
        compared = compare(self._request, document, self._imported, named)
        yield from (Outcome.of(file, skip) for skip in compared.left_out)
        rules, found = [rule.fields for rule in compared.rules], compared.matching
        is_sound = not any(skip.failed for skip in compared.left_out)
        may_remove = self._is_sync and is_sound and source.name != STREAM
        if may_remove:
            comparison.pair_reworded(found, rules)
        seqs = [
            found.facts[n].row.fields.get("seq") if n in found.facts else None
            for n in range(len(rules))
        ]
        usual = self._usual_scope(compared)
        # No team reads the personal vault, and its private facts would not count as preferences.
        is_users_own = source.is_rules and self._request.layout.is_personal
        for index, seq in enumerate(comparison.order(seqs)):
            record, line = compared.rules[index], compared.lines[index]
            if source.is_rules:
                self._infer(record.fields)
            record.fields |= {
                "seq": seq,
                STAMP: stamp.of(record.fields, is_outside=source.is_outside),
            }
            if index in found.facts:
                yield from self._revised(file, line, found.facts[index], record.fields)
            else:
                own = None if is_users_own else record.scope
                yield self._new(file, line, record, named or own or usual)
        live = [fact for fact in found.merged if fact.is_active]
        for fact in live + (compared.gone if may_remove else []):
            yield from _removed(file, fact)
            if not fact.is_edited:
                self._warn_of_checks(
                    fact, f"has left {file}, which ends", "restore it if they are still needed"
                )
        for warning in self._warnings(compared, named):
            self._request.warn(warning)

    def _warnings(self, compared: Comparison, named: Scope | None) -> Iterator[str]:
        source, found = compared.document.source, compared.matching
        file = str(source.path)
        live = (fact for fact in found.merged if fact.is_active)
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
        if shared and source.is_personal and not named:
            yield (
                f"{file} is personal, but an earlier import shared {count(shared, 'fact')}; "
                "take them back with `mpfs facts promote REF --scope private`"
            )

    def _warn_of_checks(self, fact: Known, what: str, advice: str) -> None:
        if fact.row.fields.get("checks"):
            self._request.warn(f"{_ref(fact)} {what} its checks; {advice}")

    def _named_scope(self, document: Document) -> Scope | None:
        """The scope that was asked for. What is personal has none, unless its file was named."""
        raws = (item.data for item in document.items if isinstance(item, Raw))
        is_personal = any(data.get("scope") == "private" for data in raws)
        return None if is_personal and not document.source.is_named else self._scope

    def _usual_scope(self, compared: Comparison) -> Scope | None:
        """In a sync, the scope of most of the file's facts, which a new rule joins."""
        facts = [*compared.matching.facts.values(), *compared.matching.gone]
        scopes = Counter(fact.row.place.scope_with(fact.row.fields) for fact in facts)
        return scopes.most_common(1)[0][0] if scopes and self._is_sync else None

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

    def _new(self, file: str, line: int, record: Record, scope: Scope | None) -> RecordWrite:
        record.fields.setdefault("created", self._created)
        scope = scope or default_scope(
            self._request, f"{record.namespace}/" if "x-id" in record.fields else ""
        )
        return RecordWrite(file, line, record, scope, None)

    def _revised(self, file: str, line: int, fact: Known, new: Fields) -> Iterator[Planned]:
        def revise(old: Fields) -> Fields:
            keeps_text = fact.is_edited or stamp.is_edited(old)
            changes = stamp.revision(old, new, keeps_text=keeps_text)
            return changes if fact.stamp else changes | _without_former_globs(fact, old, new)

        changes = revise(fact.row.fields)
        if "content" in changes and fact.is_active:
            self._warn_of_checks(fact, f"is reworded in {file}, but keeps", "see if they still fit")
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


def _removed(file: str, fact: Known) -> Iterator[Planned]:
    def remove(old: Fields) -> Fields:
        return stamp.removal(old, fact.text, is_kept=fact.is_edited or stamp.is_edited(old))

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
