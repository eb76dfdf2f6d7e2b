"""Moving a fact between the personal vault and the project's.

Two vaults cannot share a transaction. The fact arrives before it leaves, so a crash leaves two,
and never none. Its history stays behind, as a private fact's does when it is promoted.
"""

from typing import Any, NamedTuple

from mpfs.errors import RefusedError, StorageError, UsageError
from mpfs.facts import bulk, move
from mpfs.facts.write import check_key_is_free, saved_fact
from mpfs.index.catalog import Row
from mpfs.layers import route
from mpfs.lookup.refs import load_row, resolve_ref
from mpfs.model import layer
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import SCOPES, Fields, Scope
from mpfs.runtime import arguments
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request
from mpfs.store.batch import Batch, Stored
from mpfs.store.yaml import writer


class _Allowed(NamedTuple):
    replace: bool
    confirm: bool
    allow_secret: bool


def promote(
    request: Request,
    ref: object,
    scope: object,
    *,
    replace: bool,
    confirm: bool,
    allow_secret: bool,
) -> Fact:
    """Move a fact to `personal`, from there to a scope of the project, or within its vault."""
    target = arguments.choice("scope", scope, *SCOPES, layer.PERSONAL)
    allowed = _Allowed(
        arguments.flag("replace", replace),
        arguments.flag("confirm", confirm),
        arguments.flag("allow_secret", allow_secret),
    )
    origin, rest = route.located(request, ref)
    is_personal = (origin.source if origin else request.source).name == layer.PERSONAL
    if target == layer.PERSONAL and is_personal:
        return route.run_in(request, origin, lambda there: _unchanged(there, rest))
    if target == layer.PERSONAL:
        return _carry(request, origin, rest, route.personal_layer(request), None, allowed)
    if origin and is_personal:
        request.layout.require_vault()
        return _carry(
            request, origin, rest, None, arguments.choice("scope", scope, *SCOPES), allowed
        )
    return route.run_in(
        request, origin, lambda there: move.promote(there, rest, target, **allowed._asdict())
    )


def change_all(request: Request, /, action: str, refs: object, **given: Any) -> list[Fact]:
    """Run `bulk` in the vault of its refs. Between two vaults, facts move one at a time."""
    listed = [refs] if isinstance(refs, str) else refs
    if not isinstance(listed, list | tuple) or not all(isinstance(r, str) and r for r in listed):
        return bulk.bulk(request, action, refs, **given)  # which explains what is wrong
    located = [route.located(request, ref) for ref in listed]
    if action == "promote" and (
        str(given.get("scope")).lower() == layer.PERSONAL
        or any(other and other.mount.kind == "personal" for other, _ in located)
    ):
        if len(listed) > 1:
            raise UsageError("facts move between vaults one at a time; name one")
        allowed = {name: given.pop(name, False) for name in _Allowed._fields}
        scope = given.pop("scope", None)
        if given:
            raise UsageError(f"promote takes no {next(iter(given))[:40]!r}")
        return [promote(request, ref, scope, **allowed) for ref in listed]
    vaults = {other.mount.name if other else request.source.name: other for other, _ in located}
    if len(vaults) > 1:
        raise UsageError(f"these facts are in {' and '.join(vaults)}; change one vault at a time")
    other, rests = next(iter(vaults.values()), None), [rest for _, rest in located]
    return route.run_in(request, other, lambda there: bulk.bulk(there, action, rests, **given))


def _unchanged(request: Request, ref: str) -> Fact:
    row = resolve_ref(request, ref)
    return saved_fact(request, row.place, row.fields, "unchanged")


def _carry(
    request: Request,
    origin: Layer | None,
    ref: str,
    destination: Layer | None,
    scope: Scope | None,
    allowed: _Allowed,
) -> Fact:
    """Move a fact to another vault. With no `scope`, it is shared unless it was protected."""

    def take(there: Request) -> tuple[Row, Stored]:
        row = resolve_ref(there, ref)
        return row, there.write(lambda batch: load_row(there, batch, row))

    row, stored = route.run_in(request, origin, take)
    if scope is None and row.place.committed and not allowed.confirm:
        raise RefusedError(f"this takes {row.place.id} away from the team", remedy="confirm")
    is_protected = "protected" in (row.place.scope, row.place.scope_with(row.fields))
    target: Scope = scope or ("protected" if is_protected else "shared")
    fact = route.run_in(request, destination, lambda it: _arrive(it, stored, target, allowed))
    route.run_in(request, origin, lambda there: _depart(there, row, stored, fact))
    if scope:
        request.warn(f"{row.place.id} has left your personal vault, and so your other projects")
    elif row.place.committed:
        request.warn(f"{row.place.id} is personal now; git history may still hold its text")
    if scope is None and "about" in stored.fields:
        request.warn("a personal fact is about no one project's files, so `about` was dropped")
    move.warn_of_ttl(request, row.place._replace(scope=target), stored.fields)
    return fact


def _arrive(request: Request, stored: Stored, scope: Scope, allowed: _Allowed) -> Fact:
    request.check_may_write(scope)
    place = stored.place._replace(scope=scope, owner=request.owner if scope == "private" else "")
    if key := stored.fields.get("key"):
        check_key_is_free(request, key, place, Row(0, "", "", None, {}))
    dropped = ("scope", "about", "verified")
    ref = layer.ref(request.source.name, scope, place.id)

    def write(batch: Batch) -> tuple[Place, Fields]:
        new, changes = move.make_room(request, batch, stored, place, allowed.replace, ref)
        changes |= {name: None for name in dropped if name in stored.fields}
        return new, batch.save(new, writer.relocated(stored.file, new), changes).fields

    new, values = request.write(write, allow_secret=allowed.allow_secret)
    return request.recovering(lambda: saved_fact(request, new, values, "promoted"))


def _depart(request: Request, row: Row, carried: Stored, arrived: Fact) -> None:
    def write(batch: Batch) -> None:
        stored = batch.load(row.place)
        if stored is None:
            return
        if stored.file.text != carried.file.text:
            raise StorageError(
                f"{row.place.id} was changed just now, so it stays, and {arrived.ref} has its "
                "earlier text; promote it again",
                remedy="replace",
            )
        batch.record(stored.place, stored.fields, "promote")
        batch.remove(stored.place)
        move.tell_capture(request, batch, row.place, None)

    request.write(write, allow_secret=None)
    request.usage.moved(row.path, None)
