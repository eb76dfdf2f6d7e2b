"""What follows from a write that retires other facts."""

from mpfs.index.catalog import Row
from mpfs.model import fields
from mpfs.model.fact import Fact
from mpfs.model.fields import SCOPES, Scope
from mpfs.runtime.request import Request

_WHEN_GIVEN = ("always", "applies_to", "before", "hold")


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
        if lost := [
            name for name in _WHEN_GIVEN if row.fields.get(name) and not getattr(fact, name)
        ]:
            request.warn(f"{row.place.id} had {' and '.join(lost)}, which {fact.id} lacks")
    if rows:
        fact.replaced = list(dict.fromkeys(row.ref for row in rows))
    return fact
