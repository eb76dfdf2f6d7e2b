"""Stating, changing, forgetting and restoring facts."""

from typing import TYPE_CHECKING, Any

from mpfs.errors import AmbiguousError, RefusedError, UsageError
from mpfs.facts.write_rules import (
    Step,
    carry_out,
    check_key_is_free,
    check_may_reuse,
    default_scope,
    derived,
    folder_for,
    revival_of,
    with_keywords,
)
from mpfs.index.catalog import Row
from mpfs.lookup.refs import ambiguous, load_row, resolve_ref
from mpfs.lookup.rows import facts_of
from mpfs.model import fields
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import SCOPES, Fields, Scope, is_active
from mpfs.model.schema import DELIVERY
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import history, names
from mpfs.store.names import text_hash

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_STATING = ("added", "updated", "confirmed", "restored", "promoted")


def remember(
    request: Request,
    /,
    *,
    scope: object = None,
    namespace: object = None,
    replaces: object = None,
    allow_secret: object = False,
    **given: Any,
) -> Fact:
    values = _values(request, given)
    if not values.get("content"):
        raise UsageError("content is empty; say what to remember")
    named, folder = arguments.scope_and_namespace(scope, namespace)
    spellings = names.spellings(folder)
    request.refresh()
    known = _known(request, values, named, spellings)
    folder = folder_for(spellings[0], values)
    retiring = _plan_retiring(request, replaces)
    replaced = [step.row for step in retiring]
    inherited = scope_after(replaced)
    target = named or inherited or default_scope(request, f"{folder}/", values.get("key"))

    def write(batch: "Batch") -> tuple[Place, Fields, str]:
        stored = batch.load(known.place) if known else None
        if stored is None or not _is_restatement(stored, values):
            request.check_may_write(target)
            place, stored = batch.slot(target, request.owner, folder, values)
            if stored is None:
                new = derived(request, place, values, {}, is_confirmed=True)
                new = fields.essential(new | {"author": batch.author, "created": batch.now})
                return batch.create(place, new), new, "added"
        check_may_reuse(request, stored)
        return _restate(request, batch, stored, values)

    def write_all(batch: "Batch") -> tuple[Place, Fields, str]:
        saved = write(batch)
        for step in retiring:
            if step.row.place != saved[0]:
                step.write(batch)
        return saved

    allowed = arguments.flag("allow_secret", allow_secret)
    fact = saved_fact(request, *request.write(write_all, allow_secret=allowed))
    return noted(request, fact, replaced)


def update(
    request: Request,
    /,
    ref: str,
    *,
    replaces: object = None,
    allow_secret: object = False,
    **given: Any,
) -> Fact:
    allowed = arguments.flag("allow_secret", allow_secret)
    step = plan_update(request, ref, **given)
    others = [each for each in _plan_retiring(request, replaces) if each.row.path != step.row.path]
    fact = carry_out(request, [step, *others], allowed)[0]
    return noted(request, fact, [each.row for each in others])


def forget(request: Request, key: str) -> Fact:
    return carry_out(request, [plan_deletion(request, key)])[0]


def restore(request: Request, ref: str) -> Fact:
    return carry_out(request, [plan_restoring(request, ref)])[0]


def verify(request: Request, ref: str) -> Fact:
    return carry_out(request, [plan_verifying(request, ref)])[0]


def plan_update(
    request: Request,
    /,
    ref: str,
    *,
    add_keywords: object = None,
    remove_keywords: object = None,
    **given: Any,
) -> Step:
    values = _values(request, given)
    added = fields.argument("add_keywords", add_keywords, fields.keywords)
    removed = fields.argument("remove_keywords", remove_keywords, fields.keywords)
    if not (values or added or removed):
        raise UsageError("nothing to update; give a field, such as content")
    row = resolve_ref(request, ref)
    if values.get("key"):
        check_key_is_free(request, values["key"], row.place, row)

    def write(batch: "Batch") -> tuple[Place, Fields, str]:
        stored = load_row(request, batch, row)
        is_new_text = values.get("content", stored.fields["content"]) != stored.fields["content"]
        changes = derived(request, row.place, values, stored.fields, is_confirmed=is_new_text)
        if added or removed:
            changes["keywords"] = with_keywords(stored.fields | changes, added, removed)
        after = batch.change(stored, changes, "update")
        return row.place, after.fields, "unchanged" if after is stored else "updated"

    return Step(row, write, lambda saved: saved_fact(request, *saved))


def plan_deletion(request: Request, ref: str) -> Step:
    row = resolve_ref(request, ref, prefer=None)
    if ref == row.place.id != row.fields.get("key"):  # one fact's id may be another's key
        request.refresh()
        if others := request.visible.with_key(ref):
            raise ambiguous(ref, [row, *others])
    return plan_amending(request, row, {"status": "superseded"}, "delete", "deleted")


def _plan_retiring(request: Request, replaces: object) -> list[Step]:
    return [plan_deletion(request, ref) for ref in refs_of(replaces)]


def plan_restoring(request: Request, ref: str) -> Step:
    row = resolve_ref(request, ref, prefer="inactive")
    return plan_amending(request, row, revival_of(request, row.fields), "restore", "restored")


def plan_verifying(request: Request, ref: str) -> Step:
    row = resolve_ref(request, ref)
    if "about" not in row.fields:
        raise UsageError(f"{ref} is about no code; give it `about` paths with an update")
    from mpfs.anchors.confirm import reverified

    try:
        changes = reverified(request, row.fields)
    except RefusedError as error:
        raise RefusedError(f"{ref}: {error.problem}", remedy=error.remedy) from None
    if "about" in changes:  # its lines have other numbers now
        return plan_amending(request, row, changes, "update", "verified")
    return plan_amending(request, row, changes, "verify", "verified", new_version=False)


def _values(request: Request, given: dict[str, Any]) -> Fields:
    """The given fields, checked."""
    values = {name: given[name] for name in fields.READERS if name in given}
    if values.get("about") is not None:
        values["about"] = arguments.project_paths("about", values["about"], request.layout.project)
    return fields.checked(values)


def _known(
    request: Request, values: Fields, scope: Scope | None, folders: tuple[str, ...]
) -> Row | None:
    """The fact that `values` state again: the one with that key, or else with that content."""
    key = values.get("key")
    visible = request.visible
    rows = [
        row
        for row in (
            visible.with_key(key) if key else visible.with_text(text_hash(values["content"]))
        )
        if scope in (None, row.place.scope)
        and (not folders[0] or row.place.namespace.lower() in folders)
    ]
    rows = [row for row in rows if is_active(row.fields)] or rows
    if key:
        rows = [row for row in rows if row.place.namespace == folders[0]] or rows
        # A copied file keeps its key. The original is the one that is named after it.
        rows = [r for r in rows if r.place.id.rpartition("/")[2] == names.encode(key)] or rows
        if len(rows) > 1:
            listed = ", ".join(f"{row.place.scope}:{row.place.id}" for row in rows)
            raise AmbiguousError(f"key {key!r} is set in {listed}; give a scope or namespace")
    return min(rows, key=lambda row: row.path, default=None)


def _is_restatement(stored: "Stored", values: Fields) -> bool:
    """Whether `values` state this fact, asked under the lock: the file may have changed."""
    if values.get("key"):
        return bool(stored.fields.get("key") == values["key"])
    return text_hash(stored.fields["content"]) == text_hash(values["content"])


def _restate(
    request: Request, batch: "Batch", stored: "Stored", values: Fields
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
    revival = revival_of(request, old)
    changes = revival | derived(request, stored.place, values, old, is_confirmed=True)
    differing = {name for name in changes if changes[name] != fields.value_of(old, name)}
    if differing <= {"confidence", "verified"}:
        after = batch.change(stored, changes, "confirm", new_version=False)
        return stored.place, after.fields, "confirmed"
    action, done = ("restore", "restored") if revival and is_same else ("update", "updated")
    return stored.place, batch.change(stored, changes, action).fields, done


def amend(
    request: Request, row: Row, changes: Fields, action: str, done: str, *, new_version: bool = True
) -> Fact:
    step = plan_amending(request, row, changes, action, done, new_version=new_version)
    return carry_out(request, [step])[0]


def plan_amending(
    request: Request, row: Row, changes: Fields, action: str, done: str, *, new_version: bool = True
) -> Step:
    def write(batch: "Batch") -> Fields:
        stored = load_row(request, batch, row)
        return batch.change(stored, changes, action, new_version=new_version).fields

    return Step(row, write, lambda values: saved_fact(request, row.place, values, done))


def saved_fact(request: Request, place: Place, values: Fields, action: str) -> Fact:
    """What a write returns: the fact as this write left it, whatever has happened since."""
    if action in ("confirmed", "restored"):  # the file may not have changed
        request.usage.touch([place.path], request.now(), hit=False)
    updated = history.updated(request.layout, place)
    row = Row(0, place.audience(values), place.path, updated, values)
    (fact,) = facts_of(request, [row])
    fact.action = action
    if action in ("added", "updated"):
        from mpfs.anchors.confirm import suggested

        fact.suggested_about = suggested(request, values)
    fact.similar = []
    if action in _STATING and fact.status == "active" and not request.is_bulk:
        from mpfs.contradictions import similar

        similar.attach(request, fact, row)
    if fact.orphaned and action in ("added", "updated"):
        request.warn(f"no file in the repository matches {', '.join(fact.about)}")
    return fact


# JOINED What follows from a write that retires other facts.


def refs_of(given: object) -> list[str]:
    """One REF or several. A comma may be part of a key, so it separates nothing."""
    found: list[str] = fields.argument("replaces", given, lambda value: fields.items(value, r"\n"))
    return found


def scope_after(replaced: list[Row]) -> Scope | None:
    """A new fact takes the place of those it replaces: the strictest, so that nothing leaks."""
    scopes = (row.place.scope_with(row.fields) for row in replaced)
    return min(scopes, key=SCOPES.index, default=None)


def noted(request: Request, fact: Fact, replaced: list[Row]) -> Fact:
    """`fact` with its `replaced`, after a warning of whatever went with them."""
    rows = [row for row in replaced if row.path != fact.path]
    for row in rows:
        if row.place.committed and fact.scope == "private":
            request.warn(f"the team loses {row.place.id}, and the fact that replaces it is private")
        if lost := [name for name in DELIVERY if row.fields.get(name) and not getattr(fact, name)]:
            request.warn(f"{row.place.id} had {' and '.join(lost)}, which {fact.id} lacks")
    if rows:
        fact.replaced = list(dict.fromkeys(row.ref for row in rows))
    return fact
