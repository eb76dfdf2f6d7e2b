"""History records: one immutable file per change, holding the fact as it was before."""

import contextlib
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, MpfsError
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, essential
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.text import dates

Record = dict[str, Any]
"""`action`, `at`, `by`, `agent` and `fact`. A move or promotion has `from`, the ref before it."""

_NAME = r"(\d{8}T\d{6}(?:\.\d{6})?Z)-\w+\.yaml"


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
