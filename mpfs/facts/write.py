"""Stating, changing, forgetting and restoring facts, and the rules that every write shares.

A `plan_` function checks one change and writes nothing; `carry_out` writes several as one.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from mpfs.anchors.confirm import confirmed, reverified, suggested
from mpfs.anchors.names import in_text, marked, unmark
from mpfs.errors import AmbiguousError, RefusedError, UsageError
from mpfs.index.catalog import Row
from mpfs.lookup.refs import ambiguous, load_row, resolve_ref
from mpfs.lookup.rows import facts_of
from mpfs.model import fields, layer
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import SCOPES, Fields, Scope, is_active
from mpfs.model.schema import DELIVERY
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import history, names, secrets
from mpfs.store.names import text_hash
from mpfs.text import dates

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_STATING = ("added", "updated", "confirmed", "restored", "promoted")


class PlannedWrite(NamedTuple):
    """A checked change to one fact. `write` may run twice; `finish` gets what it returned."""

    row: Row
    write: "Callable[[Batch], Any]"
    finish: Callable[[Any], Fact]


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
    """Add a fact, or confirm or update the one that has this key or text."""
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
    # A new fact takes the strictest scope of those that it replaces, so that nothing leaks.
    scopes = [row.place.scope_with(row.fields) for row in replaced]
    inherited = min(scopes, key=SCOPES.index) if scopes else None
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
    return _noted(request, _with_trial(request, fact, values), replaced)


def update(
    request: Request,
    /,
    ref: str,
    *,
    replaces: object = None,
    allow_secret: object = False,
    **given: Any,
) -> Fact:
    """Change a fact's fields, and delete in the same transaction those that it `replaces`."""
    allowed = arguments.flag("allow_secret", allow_secret)
    step = plan_update(request, ref, **given)
    others = [each for each in _plan_retiring(request, replaces) if each.row.path != step.row.path]
    fact = carry_out(request, [step, *others], allowed)[0]
    return _noted(request, fact, [each.row for each in others])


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
) -> PlannedWrite:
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
            changes["keywords"] = _with_keywords(stored.fields | changes, added, removed)
        after = batch.change(stored, changes, "update")
        return row.place, after.fields, "unchanged" if after is stored else "updated"

    def finish(saved: tuple[Place, Fields, str]) -> Fact:
        is_said_anew = values.keys() != {"checks"} or bool(added or removed)
        fact = saved_fact(request, *saved, with_advice=is_said_anew)
        return _with_trial(request, fact, values)

    return PlannedWrite(row, write, finish)


def plan_deletion(request: Request, ref: str) -> PlannedWrite:
    row = resolve_ref(request, ref, prefer=None)
    if ref == row.place.id != row.fields.get("key"):  # one fact's id may be another's key
        request.refresh()
        if others := request.visible.with_key(ref):
            raise ambiguous(ref, [row, *others])
    return plan_amending(request, row, {"status": "superseded"}, "delete", "deleted")


def plan_restoring(request: Request, ref: str) -> PlannedWrite:
    row = resolve_ref(request, ref, prefer="inactive")
    return plan_amending(request, row, _revival_of(request, row.fields), "restore", "restored")


def plan_verifying(request: Request, ref: str) -> PlannedWrite:
    row = resolve_ref(request, ref)
    has_anchor = "about" in row.fields
    if not (has_anchor or in_text(row.fields["content"])):
        raise UsageError(f"{ref} is about no code; give it `about` paths with an update")
    try:
        changes = reverified(request, row.fields) if has_anchor else {}
    except RefusedError as error:
        raise RefusedError(f"{ref}: {error.problem}", remedy=error.remedy) from None
    is_moved = "about" in changes  # its lines have other numbers now
    settles_names = not has_anchor or bool(marked(request.catalog, [row]))

    def write(batch: "Batch") -> Fields:
        stored = load_row(request, batch, row)
        action = "update" if is_moved else "verify"
        changed = batch.change(stored, changes, action, new_version=is_moved)
        if settles_names and (is_moved or changed is stored):
            batch.record(changed.place, changed.fields, "verify")
        return changed.fields

    def finish(values: Fields) -> Fact:
        unmark(request.catalog, row.path)
        return saved_fact(request, row.place, values, "verified")

    return PlannedWrite(row, write, finish)


def plan_amending(
    request: Request, row: Row, changes: Fields, action: str, done: str
) -> PlannedWrite:
    """Plan fixed changes. `action` goes into the history, and `done` into the result."""

    def write(batch: "Batch") -> Fields:
        stored = load_row(request, batch, row)
        return batch.change(stored, changes, action).fields

    return PlannedWrite(row, write, lambda values: saved_fact(request, row.place, values, done))


def carry_out(
    request: Request, steps: list[PlannedWrite], allow_secret: bool = False
) -> list[Fact]:
    """Write every step in one transaction, or none of them."""

    def write(batch: "Batch") -> list[Any]:
        results = []
        for step in steps:
            try:
                results.append(step.write(batch))
            except RefusedError as error:
                if len(steps) == 1:
                    raise
                problem = f"nothing was changed: {step.row.place.id}: {error.problem}"
                raise RefusedError(problem, remedy=error.remedy) from None
        return results

    results = request.write(write, allow_secret=allow_secret) if steps else []
    return [step.finish(result) for step, result in zip(steps, results, strict=True)]


def saved_fact(
    request: Request, place: Place, values: Fields, action: str, *, with_advice: bool = True
) -> Fact:
    """What a write returns: the fact as this write left it, whatever has happened since."""
    if action in ("confirmed", "restored"):  # the file may not have changed
        request.usage.touch([place.path], request.now(), hit=False)
    updated = history.updated(request.layout, place)
    row = Row(0, place.audience(values), place.path, updated, values)
    (fact,) = facts_of(request, [row])
    fact.action = action
    if with_advice and action in ("added", "updated"):
        fact.suggested_about = suggested(request, values)
    fact.similar = []
    if with_advice and action in _STATING and fact.status == "active" and not request.is_bulk:
        from mpfs.contradictions import similar

        similar.attach(request, fact, row)
    if fact.orphaned and action in ("added", "updated"):
        request.warn(f"no file in the repository matches {', '.join(fact.about)}")
    return fact


def default_scope(request: Request, *named: str | None) -> Scope:
    """The scope of a new fact with these ids, keys or folders. `user/` is private."""
    is_personal = any((name or "").startswith("user/") for name in named)
    is_private = is_personal and request.source.name != layer.PERSONAL
    return "private" if is_private else request.settings.default_scope


def folder_for(namespace: str | None, values: Fields) -> str:
    """The folder of a new fact. With no namespace and no key, its pointer's topic names it."""
    if namespace or values.get("key"):
        return namespace or ""
    return names.namespace_of_pointer(values.get("pointer") or "")


def check_may_reuse(request: Request, stored: "Stored") -> None:
    if not request.may_see(stored.place, stored.fields):
        raise RefusedError("that name cannot be used here; choose another key or namespace")


def expiry(request: Request, place: Place, values: Fields) -> Fields:
    """The changes that make a committed fact's `ttl_days` a date, the same for everyone."""
    if not place.committed or not values.get("ttl_days"):
        return {}
    end = request.now() + values["ttl_days"] * dates.DAY
    return {"ttl_days": None, "expires": dates.from_timestamp(end)[:10]}


def derived(
    request: Request, place: Place, values: Fields, old: Fields, *, is_confirmed: bool
) -> Fields:
    """`values` and what follows: no old summary, an expiry date, the code's state."""
    changes = dict(values)
    if "summary" in old and values.get("content", old["content"]) != old["content"]:
        changes.setdefault("summary", None)
    changes |= expiry(request, place, changes)
    about = changes.get("about", old.get("about"))
    if about != old.get("about") or (about and is_confirmed):
        changes |= confirmed(request, about or [], old, is_given="about" in values)
    return changes


def check_key_is_free(request: Request, key: str, place: Place, own: Row) -> None:
    """Refuse a key that a fact other than `own` has in the folder of `place`."""
    request.refresh()
    for row in request.visible.with_key(key):
        is_beside = (row.place.folder, row.place.namespace) == (place.folder, place.namespace)
        if is_beside and row.path != own.path and row.place.id != place.id:
            raise RefusedError(f"{row.path} has the key {key!r} already; change one of them")


def _plan_retiring(request: Request, replaces: object) -> list[PlannedWrite]:
    """Plan to delete each fact that `replaces` names. A comma may be part of a key."""
    refs = fields.argument("replaces", replaces, lambda value: fields.items(value, r"\n"))
    return [plan_deletion(request, ref) for ref in refs]


def _values(request: Request, given: dict[str, Any]) -> Fields:
    """The given fields, checked."""
    values = {name: given[name] for name in fields.READERS if name in given}
    if values.get("about") is not None:
        values["about"] = arguments.project_paths("about", values["about"], request.layout.project)
    values = fields.checked(values)
    if values.get("on_error"):
        values["on_error"] = [secrets.redact(pasted) for pasted in values["on_error"]]
    if values.get("checks"):
        from mpfs.checks import trial

        trial.refuse_failed_examples(request, values["checks"])
    return values


def _with_trial(request: Request, fact: Fact, values: Fields) -> Fact:
    """`fact` with what its checks make of recent history, if this write has set them."""
    if values.get("checks") and not request.is_bulk:
        from mpfs.checks import trial

        fact.trial = trial.tried(request, values["checks"], fact.ref)
    return fact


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
    """Apply `values` to the fact that they state again. If nothing is new, it is confirmed."""
    old = stored.fields
    values = {name: value for name, value in values.items() if value is not None}
    is_same = fields.is_restated(old["content"], values["content"])
    if is_same:
        del values["content"]
        if "source" in old:
            values.pop("source", None)
        grown = fields.confirmed(fields.value_of(old, "confidence"))
        values["confidence"] = max(grown, values.get("confidence", 0))
    revival = _revival_of(request, old)
    changes = revival | derived(request, stored.place, values, old, is_confirmed=True)
    differing = {name for name in changes if changes[name] != fields.value_of(old, name)}
    if differing <= {"confidence", "verified"}:
        after = batch.change(stored, changes, "confirm", new_version=False)
        return stored.place, after.fields, "confirmed"
    action, done = ("restore", "restored") if revival and is_same else ("update", "updated")
    return stored.place, batch.change(stored, changes, action).fields, done


def _noted(request: Request, fact: Fact, replaced: list[Row]) -> Fact:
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


def _with_keywords(values: Fields, added: list[str], removed: list[str]) -> list[str] | None:
    """A fact's keywords with some added and some removed. Letter case does not tell them apart."""
    gone = {word.lower() for word in removed}
    kept = [word for word in values.get("keywords") or () if word.lower() not in gone]
    known = {word.lower() for word in kept}
    new = [word for word in added if word.lower() not in known]
    return fields.argument("keywords", kept + new, fields.keywords) or None


def _revival_of(request: Request, old: Fields) -> Fields:
    """The changes that bring back a deleted or expired fact."""
    changes: Fields = {"status": None} if not is_active(old) else {}
    if "expires" in old and (dates.timestamp(old["expires"]) or 0) <= request.now():
        changes |= {} if old.get("pinned") else {"expires": None}
    return changes
