"""A fact's fields at one moment, and how two such states differ."""

import json
from collections.abc import Iterable
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, MpfsError
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, essential, same_text, value_of
from mpfs.store import disk, history, names
from mpfs.store.history import Record
from mpfs.store.layout import Layout

CONFIRMING = ("confirm", "verify")
"""The actions that change a fact and leave its version."""
CONFIRMED = ("confidence", "verified")
"""The fields that those change."""


def place_of(layout_prefix: str, path: str) -> Place | None:
    """The committed fact that a path in the repository is, if the index would take it for one."""
    place = Place.of(path[len(layout_prefix) :]) if path.startswith(layout_prefix) else None
    is_plain = place and place.committed and disk.is_text(path) and not names.is_leftover(path)
    return place if is_plain else None


def record_of(layout_prefix: str, path: str) -> tuple[str, str] | None:
    """The history folder, relative to the vault, and the name of a record in the repository."""
    folder, _, name = path[len(layout_prefix) :].rpartition("/")
    is_record = folder.startswith(("shared/.history/", "protected/.history/"))
    return (folder, name) if is_record and path.startswith(layout_prefix) else None


def parse(data: bytes | None) -> Fields | None:
    """A file's fields; None if it is absent or broken."""
    if data is None:
        return None
    from mpfs.store import factfile

    try:
        return factfile.parse(data, "").fields
    except FileError:
        return None


def read(layout: Layout, path: str) -> bytes | None:
    """A file of the vault as it is now. None if it is absent, or lies behind a link."""
    try:
        return disk.read(layout.guarded(path), limits.FACT_BYTES)
    except MpfsError:
        return None


def version(state: Fields | None) -> int:
    return 0 if state is None else int(value_of(state, "version"))


def differing(old: Fields, new: Fields) -> list[str]:
    """The fields that differ, but for `version`, which only counts such differences."""
    named = essential(old) | essential(new)
    return [n for n in named if n != "version" and value_of(old, n) != value_of(new, n)]


def changes(old: Fields, new: Fields, among: Iterable[str] | None = None) -> list[dict[str, Any]]:
    return [
        {"field": name, "from": value_of(old, name), "to": value_of(new, name)}
        for name in (differing(old, new) if among is None else among)
    ]


def is_same(one: Fields, other: Fields) -> bool:
    return version(one) == version(other) and not differing(one, other)


def signature(state: Fields) -> str:
    """A text that is equal for two states of which `is_same` holds."""
    return json.dumps(essential(state), sort_keys=True)


def marks(place: Place, state: Fields, past: Iterable[Record] = ()) -> list[tuple[str, str]]:
    """What a fact keeps when it moves, surest first. Two files that share one are one fact."""
    texts = [state["content"], *(record["fact"].get("content", "") for record in past)]
    key = [("key", state["key"])] if "key" in state else []
    return [("id", place.id), *(("text", same_text(text)) for text in texts), *key]


def is_in_effect(record: Record, now: Fields) -> bool:
    """Whether a record's write still stands. `git restore` leaves the record of one behind."""
    if record["action"] in (*CONFIRMING, "move", "promote"):
        return version(record["fact"]) <= version(now)
    return version(record["fact"]) < version(now)


def is_last_write(place: Place, copy: Fields | None, now: Fields, past: list[Record]) -> bool:
    """Whether `copy`, this machine's note of its last write, is the state that `now` came from."""
    if copy is None or not differing(copy, now):
        return False
    if place.committed and version(copy) > version(now):
        return False  # git has taken that write back
    recorded = history.redacted(copy) if place.committed else copy
    return not any(is_same(record["fact"], recorded) for record in past)
