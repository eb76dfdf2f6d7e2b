"""Running an operation in the vault that its ref names."""

from collections.abc import Callable
from typing import Any, TypeVar

from mpfs.errors import UsageError, VaultError
from mpfs.lookup.refs import addressed, named_row, row_in
from mpfs.lookup.rows import facts_of
from mpfs.model import layer
from mpfs.model.fact import Fact
from mpfs.model.fields import SCOPES
from mpfs.runtime import arguments
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request

T = TypeVar("T")


def run(request: Request, feature: Callable[..., T], ref: object, /, *args: Any, **how: Any) -> T:
    """`feature(request, ref, ...)`, in the vault that `ref` starts with."""
    other, rest = located(request, ref)
    return run_in(request, other, lambda there: feature(there, rest, *args, **_bare(there, how)))


def located(request: Request, ref: object) -> tuple[Layer | None, str]:
    """A ref's layer, and a name that means the same fact within that vault."""
    other, rest = addressed(request, arguments.text("ref", ref))
    row = row_in(request, other, rest) if other else None
    if row and row.place.id == rest:  # a private fact may have that id too
        rest = layer.ref("", row.audience.partition("/")[0], rest)
    return other, rest


def run_in(request: Request, other: Layer | None, work: Callable[[Request], T]) -> T:
    if other is None:
        return work(request)
    result = request.within(other).run(work)
    request.recovering(lambda: _follow(request, other))
    for fact in result if isinstance(result, list) else [result]:
        if isinstance(fact, Fact):
            fact.similar = fact.similar and [_in_full(other, ref) for ref in fact.similar]
            fact.replaced = fact.replaced and [_in_full(other, ref) for ref in fact.replaced]
            for said in fact.similar_facts or ():
                said["ref"] = _in_full(other, said["ref"])
    return result


def inspect(request: Request, feature: Callable[[Request, str], Fact], ref: object) -> Fact:
    """Inspect a fact in its vault. A linked one lacks its timeline, which is at its source."""
    other, rest = located(request, ref)
    if other is None or other.mount.kind != "linked":
        return run_in(request, other, lambda there: feature(there, rest))
    (fact,) = facts_of(request, [named_row(request, other, rest)])
    fact.history, fact.changes = [], []
    return fact


def personal_layer(request: Request) -> Layer | None:
    """The personal vault; None if that is the nearest one."""
    if request.source.name == layer.PERSONAL:
        return None
    if found := request.layers.named(layer.PERSONAL):
        return found
    for fault in request.layers.faults:
        if fault.kind == "personal":
            raise VaultError(f"the personal vault cannot be used: {fault.reason}")
    raise VaultError(
        "there is no personal vault yet; the user makes it with `mpfs init --personal`"
    )


def remember(
    request: Request, feature: Callable[..., Fact], /, *, personal: object, **given: Any
) -> Fact:
    """Remember a fact here, or in the personal vault.

    A personal fact is shared there, so every agent reads it and git carries it.
    """
    if str(given.get("scope")).lower() == layer.PERSONAL:
        given["scope"], personal = None, True
    if not arguments.flag("personal", personal):
        return feature(request, **given)
    if given.get("about"):
        raise UsageError("a personal fact is about no one project's files; use applies_to instead")
    return run_in(
        request, personal_layer(request), lambda there: feature(there, **_bare(there, given))
    )


def _in_full(other: Layer, ref: str) -> str:
    """A ref that holds within a layer, as it is said from outside."""
    scope, _, name = ref.partition(":")
    return layer.ref(other.mount.name, scope, name) if scope in SCOPES else ref


def _bare(request: Request, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments, without this vault's name in front of the refs that they replace."""
    replaced, name = given.get("replaces"), request.source.name
    listed = [replaced] if isinstance(replaced, str) else replaced
    if name == layer.PROJECT or not isinstance(listed, list | tuple):
        return given
    bare = [ref.removeprefix(f"{name}:") if isinstance(ref, str) else ref for ref in listed]
    return given | {"replaces": bare}


def _follow(request: Request, other: Layer) -> None:
    """Bring this vault's rows of a layer level, so that purged text does not stay in them."""
    request.source.refresh_layer(other.mount, thorough=False)
    request.catalog.empty_log()
