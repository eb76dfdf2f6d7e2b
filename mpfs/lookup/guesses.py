"""The facts that a name may mean when it is neither an id nor a key."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from mpfs.errors import MpfsError, NotFoundError, RefusedError
from mpfs.index.catalog import Row
from mpfs.index.lookup import Lookup
from mpfs.lookup.pointers import STALE, topic_of
from mpfs.model import layer
from mpfs.model.fields import SCOPES, is_active
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request
from mpfs.text import labels
from mpfs.text.display import clip

Match = Literal["loose", "whole", "exact"]
"""How much of its name picks a fact that a person named.

`loose` is for reads, and takes the start of an id. `whole` takes a label or a file's name, as a
list prints it. `exact` takes only an id, a key or a pointer with its topic: once the fact `db` is
purged, `db` must not come to mean `infra.db`.
"""

_LONGEST_FORMER = 300


class Group(NamedTuple):
    """Facts that fit a name equally. `accepts` says whether the name is enough to pick one."""

    rows: list[Row]
    accepts: Callable[[Row], bool] = lambda row: True


def by_label(request: Request, name: str, match: Match) -> Iterator[Group]:
    """Groups of facts, from the surest kind of match to the loosest."""
    listed = request.visible.pointers()
    topic, label = labels.split_pointer(name)
    handle = labels.handle(name)
    labelled = [
        (n, topic_of(known_id, pointer), labels.split_pointer(pointer)[1])
        for n, known_id, pointer in listed
        if handle and labels.handle(pointer) == handle
    ]
    under = [(n, said) for n, its_topic, said in labelled if topic.upper() in ("", its_topic)]
    is_partial = match == "exact" and not topic
    for numbers, is_unsure in (
        ([n for n, _, pointer in listed if pointer == name and topic], False),
        ([n for n, said in under if label in (said, handle)], is_partial),
        ([n for n, _ in under], match != "loose"),
        ([n for n, _, pointer in listed if pointer == name], is_partial),
        ([n for n, known_id, _ in listed if known_id.rpartition("/")[2] == name], is_partial),
    ):
        rows = request.catalog.rows_among("n", numbers)
        yield Group(rows, _is_generated) if is_unsure else Group(rows)


def by_start(request: Request, name: str, match: Match) -> Group:
    """A write takes only the start of a generated name, and never a folder alone."""
    numbers = [n for n, known_id, _ in request.visible.pointers() if known_id.startswith(name)]
    rows = request.catalog.rows_among("n", numbers)
    if match == "loose":
        return Group(rows)
    return Group(rows, lambda row: _is_generated(row) and len(name) > row.place.id.rfind("/") + 1)


def by_former_pointer(request: Request, name: str, match: Match) -> Group:
    """The facts whose pointer or label was `name` in release 1.0."""
    from mpfs.text import former

    topic, handle = labels.split_pointer(name)[0].upper(), former.handle(name)
    if not handle or len(name) > _LONGEST_FORMER:
        return Group([])
    word = former.handle(name.rpartition(": ")[2]).partition("-")[0]
    same, alike = [], []
    for row in request.visible.all():
        content, key = row.fields["content"], row.fields.get("key")
        may_fit = key or word == "fact" or word in f"{row.path} {content[:600]}".lower()
        if "pointer" not in row.fields and (may_fit or not content.isascii()):
            pointer = former.pointer(content, key, row.place.namespace)
            if pointer == name:
                same.append(row)
            elif former.handle(pointer) == handle and topic in ("", topic_of("", pointer)):
                alike.append(row)
    rows = same or alike
    return Group(rows) if match == "loose" or topic else Group(rows, _is_generated)


def under_topic(request: Request, name: str) -> list[Row]:
    """The facts of a topic and its subtopics, those from one file in the file's order."""
    wanted = name.upper().rstrip("/") + "/"
    numbers = [
        n
        for n, known_id, pointer in request.visible.pointers()
        if f"{topic_of(known_id, pointer)}/".startswith(wanted)
        or known_id.upper().startswith(wanted)
    ]
    rows = request.catalog.rows_among("n", numbers)
    return sorted(rows, key=lambda r: (r.fields.get("source", ""), r.fields.get("seq", 0), r.path))


def _is_generated(row: Row) -> bool:
    """Whether mpfs made the fact's name up, from a label and a digest."""
    has_digest = re.search(r".-(?:[a-z2-7]{4})+$", row.place.id) is not None
    return has_digest and "key" not in row.fields and "created" in row.fields


# JOINED Finding the fact of another vault that a ref means.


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
    return is_active(row.fields)


def _preference(row: Row) -> tuple[bool, bool, str]:
    return not row.audience.startswith("shared"), not _is_active(row), row.path
