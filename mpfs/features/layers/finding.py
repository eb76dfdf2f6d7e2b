"""Finding the fact of another vault that a ref means."""

import unicodedata

from mpfs.errors import MpfsError, NotFoundError, RefusedError
from mpfs.index.catalog import Row
from mpfs.index.lookup import Lookup
from mpfs.model import layer
from mpfs.model.display import clip
from mpfs.model.fields import SCOPES
from mpfs.retrieval.pointers import STALE
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request


def addressed(request: Request, ref: str) -> tuple[Layer | None, str]:
    """The layer that a ref starts with, or None for the nearest vault, and the rest of the ref.

    A key of the nearest vault that only looks like such a ref keeps its meaning.
    """
    bare = ref.removesuffix(STALE).strip('[]"` ')
    name, _, rest = bare.partition(":")
    if not rest.strip() or name in SCOPES or request.source.revision:
        return None, ref
    other, stack = request.layers.named(name), request.layers
    fault = next((each for each in stack.faults if each.name == name), None)
    if not (other or fault or name in (request.source.name, *stack.waiting)):
        return None, ref
    request.refresh()
    is_own = request.visible.with_key(ref) or request.visible.with_id(ref)
    if is_own and not (other and row_in(request, other, rest)):
        return None, ref
    if fault and not other and name != request.source.name:
        raise NotFoundError(f"the vault {name} is left out: {fault.reason}")
    if name in stack.waiting and not other:
        raise NotFoundError(f"{name} awaits your consent; run `mpfs link {name}` to read it")
    return other, rest.strip()


def row_in(request: Request, other: Layer, name: str) -> Row | None:
    """By its id or its key, with or without a scope in front. Of several, a shared one."""
    request.refresh_layers()
    visible = Lookup(request.catalog, request.audiences_in(other))
    scope, _, rest = name.strip().partition(":")
    if scope not in SCOPES:
        scope, rest = "", name.strip()
    for rows in (visible.with_id(rest), visible.with_key(unicodedata.normalize("NFC", rest))):
        if fits := [row for row in rows if scope in ("", row.audience.partition("/")[0])]:
            return min(fits, key=_preference)
    return None


def named_row(request: Request, other: Layer, name: str) -> Row:
    if row := row_in(request, other, name):
        return row
    raise NotFoundError(f"{other.mount.name} has no fact named {clip(name, 80)!r}; search for it")


def qualified(request: Request, ref: str) -> tuple[Row | None, str]:
    """The fact of a layer that `ref` names, or else None and the ref for the nearest vault."""
    other, rest = addressed(request, ref)
    return named_row(request, other, rest) if other else None, rest


def elsewhere(request: Request, name: str) -> Row | None:
    """The fact with this id or key in the nearest layer that has an active one."""
    rows = (row_in(request, other, name) for other in request.refresh_layers())
    return next((row for row in rows if row and _is_active(row)), None)


def misdirected(request: Request, name: str) -> MpfsError | None:
    """What to say of a name that only another vault has. A change never goes there unasked."""
    if request.source is not request.workspace.source:
        return None
    named, _ = qualified(request, name)
    if (row := named or elsewhere(request, name)) is None:
        return None
    if row.is_outside and row.layer != layer.PERSONAL:
        return RefusedError(f"{row.ref} is in a linked vault, which is read-only")
    if named:
        return RefusedError(f"{row.ref} is in another vault; change it by itself")
    return NotFoundError(f"no fact of this vault is named {clip(name, 80)!r}; say {row.ref}")


def _is_active(row: Row) -> bool:
    return bool(row.fields.get("status", "active") == "active")


def _preference(row: Row) -> tuple[bool, bool, str]:
    return not row.audience.startswith("shared"), not _is_active(row), row.path
