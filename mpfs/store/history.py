"""History records: one immutable file per change, holding the fact as it was before.

History lies under a fact's id, so a folder can also hold what another fact left there: one that was
promoted to a wider scope, moved on another branch, or removed by hand. `own` tells which records
are a fact's, and `readable` who may read them.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, MpfsError
from mpfs.model.fact import EXTENSIONS, Place
from mpfs.model.fields import SCOPES, Fields, essential
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.text import dates

Record = dict[str, Any]
"""`action`, `at`, `by`, `agent` and `fact`. A move or promotion has `from`, the ref before it."""

_NAME = r"(\d{8}T\d{6}(?:\.\d{6})?Z)-\w+\.yaml"
Records = dict[str, Record]
"""By file name, oldest first."""
MaySee = Callable[[Place, Fields], bool]
_TAKING_OVER = ("replace", "resolve")


def names(layout: Layout, place: Place) -> list[str]:
    """The file names of a fact's records, oldest first. A folder behind a link holds none."""
    found = [n for n in disk.names_in(layout.locate(place.history)) if re.fullmatch(_NAME, n)]
    try:
        return sorted(found) if found and layout.guarded(f"{place.history}/{found[0]}") else []
    except MpfsError:
        return []


def updated(layout: Layout, place: Place) -> str | None:
    newest = _newest(names(layout, place))
    return dates.iso(newest.replace(microsecond=0)) if newest else None


def read(layout: Layout, place: Place) -> list[Record]:
    """A fact's records, oldest first. One that cannot be read says what is wrong with it."""
    return list(by_name(layout, place).values())


def by_name(layout: Layout, place: Place) -> dict[str, Record]:
    def read_file(path: str) -> bytes | None:
        return disk.read(layout.locate(path), limits.HISTORY_BYTES, path)

    return {name: load(f"{place.history}/{name}", read_file) for name in names(layout, place)}


def load(path: str, read_file: Callable[[str], bytes | None]) -> Record:
    try:
        return parse(read_file(path) or b"", path)
    except MpfsError as error:
        return {"action": "unreadable", "at": "", "fact": {}, "error": str(error)}


def place_of(path: str) -> Place | None:
    """The fact that the record at this path in the vault is about."""
    folder, _, rest = path.partition("/.history/")
    known_id, _, name = rest.rpartition("/")
    return Place.of(f"{folder}/{known_id}.yaml") if re.fullmatch(_NAME, name) else None


def places(layout: Layout, folder: str) -> list[Place]:
    """Every id that has records in a scope's or an agent's folder, with or without a fact."""
    top = layout.locate(f"{folder}/.history")
    found = (
        place_of(f"{folder}/.history{parent[len(top) :].replace(os.sep, '/')}/{name}")
        for parent, _, files in os.walk(top)
        for name in files
    )
    return list(dict.fromkeys(filter(None, found)))


def parse(data: bytes, path: str) -> Record:
    from mpfs.store import factfile, textfile
    from mpfs.store.yaml import reader

    entries = reader.entries(textfile.decode(data, path)[0], path)
    values = {entry.name: entry.value for entry in entries}
    try:
        stored = values.pop("fact") or {}
        fact = essential({name: factfile.read_value(name, v) for name, v in stored.items()})
        said = {name: str(value) for name, value in values.items()}
        at = dates.iso(dates.parse(said["at"]))
        return said | {"action": said["action"], "at": at, "fact": fact}
    except (KeyError, ValueError, AttributeError):
        raise FileError("is not a history record; restore it from git", path) from None


def new_record(
    place: Place, record: Record, earlier: list[str], salt: str = ""
) -> tuple[str, bytes]:
    """The path and bytes of a record that sorts after the `earlier` ones, whatever the clock.

    `salt` tells apart two changes that start from one state in one second, on two branches.
    """
    from mpfs.store import names as file_names
    from mpfs.store.yaml import scalars

    fact = essential(record["fact"])
    head = {name: value for name, value in record.items() if value and name != "fact"}
    if place.committed:
        head, fact = redacted(head), redacted(fact)
    text = scalars.mapping(head) + "fact:\n" + re.sub(r"(?m)^(?=.)", "  ", scalars.mapping(fact))
    moment = dates.parse(record["at"])
    if (newest := _newest(earlier)) and newest >= moment:
        moment = newest + timedelta(microseconds=1)
    name = f"{moment.year:04}{moment:%m%dT%H%M%S.%f}Z-{file_names.digest(text + salt, 8)}.yaml"
    return f"{place.history}/{name}", text.encode()


def redacted(fact: Fields) -> Fields:
    return {name: _redacted(value) for name, value in fact.items()}


def _redacted(value: Any) -> Any:
    from mpfs.store import secrets

    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, dict):
        return redacted(value)
    return secrets.redact(value) if isinstance(value, str) else value


def _newest(record_names: list[str]) -> datetime | None:
    for name in sorted(record_names, reverse=True):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(name.partition("-")[0]).astimezone(UTC)
            if moment.year < 9999:
                return moment
    return None


def is_wider(new: Place, old: Place) -> bool:
    """Whether a move widens the scope, so that the fact takes only its present values along."""
    return SCOPES.index(new.scope) > SCOPES.index(old.scope)


def narrower(place: Place, owner: str) -> list[Place]:
    """Where a fact with this id may have left records, the narrowest scope first."""
    scopes = SCOPES[: SCOPES.index(place.scope)]
    return [Place(scope, owner if scope == "private" else "", place.id) for scope in scopes]


def past(layout: Layout, place: Place, now: Fields, may_see: MaySee) -> Records:
    """The history of a visible fact as the caller is given it, but for what stays private."""
    records = own(place, now, by_name(layout, place))
    former = place._replace(scope="protected")
    if place.scope == "shared" and may_see(former, {}):
        records = left_behind(former, now, by_name(layout, former)) | records
    return readable(place, records, may_see)


def own(place: Place, now: Fields, records: Records) -> Records:
    """The records less those of an earlier fact of this id, unless this one replaced it."""
    kept = without_promoted(place, now, records)
    born = dates.timestamp(now.get("created"))
    last = {record["fact"].get("created"): record for record in kept.values()}
    strangers = {
        created
        for created, record in last.items()
        if born
        and created not in (None, now["created"])
        and record["action"] not in _TAKING_OVER
        and (dates.timestamp(record["at"]) or 0) <= born
    }
    return {n: each for n, each in kept.items() if each["fact"].get("created") not in strangers}


def without_promoted(place: Place, now: Fields, records: Records) -> Records:
    """The records less those that a promoted fact left behind, unless it has come back."""
    has_left: dict[str | None, bool] = {}
    kept = {}
    for name, record in reversed(records.items()):
        created = record["fact"].get("created")
        if record["action"] == "promote":
            has_left.setdefault(created, _is_departure(place, record, now))
        if not has_left.get(created):
            kept[name] = record
    return dict(reversed(kept.items()))


def left_behind(place: Place, now: Fields, records: Records) -> Records:
    """What the fact that has the fields `now` left in `place` when it was promoted from there."""
    found: Records = {}
    pending: Records = {}
    for name, record in records.items():
        if record["fact"].get("created") == now.get("created"):
            pending[name] = record
            if record["action"] == "promote" and source(record)[0] in ("", place.scope):
                found |= pending
                pending = {}
    return found


def readable(place: Place, records: Records, may_see: MaySee) -> Records:
    """Those of a visible fact's records that the caller could have read when they were made.

    A record does not say its scope, but the promotion that follows it does. Release 1.0 took a
    protected fact's records along to `shared/`, and noted no source.
    """
    is_trusted = may_see(Place("protected", "", place.id), {})
    shown: Records = {}
    for name, record in records.items():
        scope = source(record)[0] or ("protected" if place.scope == "shared" else "")
        if record["action"] == "promote" and scope == "protected" and not is_trusted:
            shown.clear()
        elif may_see(place, record["fact"]) and (
            is_trusted or record["fact"].get("scope") != "protected"
        ):
            shown[name] = record
    return shown


def source(record: Record) -> tuple[str, str]:
    """The scope and id that a move or promotion started from. Empty if the record does not say."""
    scope, _, known_id = record.get("from", "").partition(":")
    return scope, known_id


def texts(now: Fields, records: Iterable[Record]) -> set[str]:
    states = (now, *(record["fact"] for record in records))
    return {state["content"] for state in states if "content" in state}


def files_of(place: Place) -> list[str]:
    return [place._replace(extension=extension).path for extension in EXTENSIONS]


def _is_departure(place: Place, record: Record, now: Fields) -> bool:
    if record["action"] != "promote":
        return False
    if scope := source(record)[0]:
        return scope == place.scope
    return not place.committed and record["fact"].get("created") != now.get("created")
