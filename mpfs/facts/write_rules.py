"""The rules that every way of writing a fact shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from mpfs.errors import RefusedError
from mpfs.index.catalog import Row
from mpfs.model import fields, layer
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, Scope, is_active
from mpfs.runtime.request import Request
from mpfs.store import names
from mpfs.text import dates

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored


class Step(NamedTuple):
    """A checked change to one fact. `write` may run twice; `finish` gets what it returned."""

    row: Row
    write: "Callable[[Batch], Any]"
    finish: Callable[[Any], Fact]


def carry_out(request: Request, steps: list[Step], allow_secret: bool = False) -> list[Fact]:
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


def default_scope(request: Request, *named: str | None) -> Scope:
    """For a new fact with these ids, keys or folders. What is under `user/` is personal."""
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
        from mpfs.anchors.confirm import confirmed

        changes |= confirmed(request, about or [], old, is_given="about" in values)
    return changes


def with_keywords(values: Fields, added: list[str], removed: list[str]) -> list[str] | None:
    """A fact's keywords with some added and some removed. Letter case does not tell them apart."""
    gone = {word.lower() for word in removed}
    kept = [word for word in values.get("keywords") or () if word.lower() not in gone]
    known = {word.lower() for word in kept}
    new = [word for word in added if word.lower() not in known]
    return fields.argument("keywords", kept + new, fields.keywords) or None


def revival_of(request: Request, old: Fields) -> Fields:
    changes: Fields = {"status": None} if not is_active(old) else {}
    if "expires" in old and (dates.timestamp(old["expires"]) or 0) <= request.now():
        changes |= {} if old.get("pinned") else {"expires": None}
    return changes


def check_key_is_free(request: Request, key: str, place: Place, own: Row) -> None:
    request.refresh()
    for row in request.visible.with_key(key):
        is_beside = (row.place.folder, row.place.namespace) == (place.folder, place.namespace)
        if is_beside and row.path != own.path and row.place.id != place.id:
            raise RefusedError(f"{row.path} has the key {key!r} already; change one of them")
