"""Changes to facts within one transaction: naming, history, versions and the credential check."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from mpfs.errors import FileError, RefusedError, UsageError
from mpfs.model import fields as field_rules
from mpfs.model.fact import EXTENSIONS, Place, pointer_of
from mpfs.model.fields import DEFAULTS, Fields, Scope
from mpfs.store import factfile, history, names, secrets, unmerged
from mpfs.store.factfile import FactFile
from mpfs.store.transaction import Transaction
from mpfs.store.yaml import writer
from mpfs.text import dates, hidden

ALLOW_SECRET = "# mpfs: allow-secret"


class Stored(NamedTuple):
    place: Place
    file: FactFile

    @property
    def fields(self) -> Fields:
        return self.file.fields


class Unsaved(NamedTuple):
    """What only a safety copy still has of one place: a state, and records by their paths."""

    fields: Fields | None
    records: dict[str, bytes]


class Batch:
    """Writes facts and their history through one transaction."""

    def __init__(
        self,
        files: Transaction,
        now: float,
        agent: str,
        author: str | None,
        allow_secret: bool | None,
        unsaved: Callable[[Place, bytes | None], Unsaved] | None = None,
    ) -> None:
        """`allow_secret` is None for a write that publishes nothing new.

        `unsaved` is asked, with the file's bytes, before a place's fact or history first changes.
        """
        self.files = files
        self.now = dates.from_timestamp(now)
        self.author = author
        self.hidden: dict[str, str] = {}
        """The first run of invisible characters in each live fact that was written, by path."""
        self._agent = agent
        self._allow_secret = allow_secret
        self._unsaved = unsaved
        self._rescued: set[str] = set()
        self._recorded: dict[str, list[str]] = {}

    @functools.cached_property
    def _displaced(self) -> set[str]:
        return unmerged.displaced(self.files.layout)

    def load(self, place: Place) -> Stored | None:
        """The fact at a place, if any. A broken file raises FileError, and so is kept."""
        data = self.files.read(place.path)
        if data is not None and place.committed and place.path in self._displaced:
            raise FileError(unmerged.DISPLACED, place.path, kind="unmerged")
        return None if data is None else Stored(place, factfile.parse(data, place.path))

    def load_id(self, place: Place) -> Stored | None:
        """The fact with this id, under either extension."""
        found = (self.load(place._replace(extension=extension)) for extension in EXTENSIONS)
        return next(filter(None, found), None)

    def slot(
        self, scope: Scope, owner: str, namespace: str, fields: Fields, identity: str = ""
    ) -> tuple[Place, Stored | None]:
        """Where a fact with these fields belongs, and that same fact if it is there already.

        A keyless fact is named from its content and `identity`, which tells equal texts apart.
        """
        owner = owner if scope == "private" else ""
        for name in _file_names(fields, namespace, identity):
            place = Place(scope, owner, f"{namespace}/{name}" if namespace else name)
            stored = self.load_id(place)
            if stored is None or _is_same(stored.fields, fields):
                return place, stored
        raise RefusedError(f"{place.path} holds another fact; move it with `mpfs facts move`")

    def create(self, place: Place, fields: Fields) -> Place:
        """Write a new fact with exactly these fields."""
        data = writer.new_file(place, fields)
        data += self._waiver(place, fields, "").encode()
        self._put(place, fields, data)
        return place

    def change(
        self, stored: Stored, changes: Mapping[str, Any], action: str, *, new_version: bool = True
    ) -> Stored:
        """Record the fact as it is, then change it. If nothing would differ, nothing happens."""
        old = stored.fields
        changes = {
            name: value
            for name, value in changes.items()
            if (DEFAULTS.get(name) if value is None else value) != field_rules.value_of(old, name)
        }
        if not changes:
            return stored
        if "content" in changes and changes["content"] is None:
            raise UsageError("content is empty; to remove the fact, delete it")
        if new_version:
            changes.setdefault("version", old.get("version", 1) + 1)
        self.record(stored.place, old, action, salt=ascii(changes))
        return self.save(stored.place, stored.file, changes)

    def save(self, place: Place, file: FactFile, changes: Mapping[str, Any]) -> Stored:
        """Write `file` at `place` with `changes`, and no record."""
        data = writer.edit(file, changes, place.path) if changes else None
        edited = factfile.parse(data, place.path) if data else file
        before = self.files.read(place.path)
        # What is there already, comments included, is `check`'s business and blocks no change.
        known = before.decode(file.style.encoding, "replace") if before else ""
        text = edited.text
        if (waiver := self._waiver(place, [edited.fields, text], known)) and waiver not in text:
            ending = "" if text.endswith(("\n", "\r")) else "\n"
            text += (ending + waiver).replace("\n", file.style.newline)
        elif ALLOW_SECRET in text and not any(map(secrets.find, _texts([edited.fields, text]))):
            # The waiver goes with its credential, or it would hide the next one from `check`.
            text = re.sub(rf"(?m)^{ALLOW_SECRET}[ \t]*(?:\r?\n|\Z)", "", text)
        data = file.style.encode_exact(text)
        self._put(place, edited.fields, data)
        return Stored(place, edited if text == edited.text else factfile.parse(data, place.path))

    def record(
        self, place: Place, fields: Fields, action: str, salt: str = "", **more: str
    ) -> None:
        """Add a history record, made now by this caller, that holds `fields`."""
        said = {"action": action, "at": self.now, "by": self.author, "agent": self._agent}
        self.add_record(place, said | more | {"fact": fields}, salt)

    def add_record(self, place: Place, record: history.Record, salt: str = "") -> None:
        self._rescue(place, record["fact"])
        earlier = self._names(place)
        path, data = history.new_record(place, record, earlier, salt)
        earlier.append(path.rpartition("/")[2])
        self.files.put(path, data)

    def history_paths(self, place: Place) -> list[str]:
        return [f"{place.history}/{name}" for name in self._names(place)]

    def records(self, place: Place) -> dict[str, history.Record]:
        """A place's records by file name, oldest first, as this transaction has them."""
        return {
            name: history.load(f"{place.history}/{name}", self.files.read)
            for name in sorted(set(self._names(place)))
        }

    def move_records(self, old: Place, names: list[str], new: Place | None) -> None:
        """Give records to another place, or with None remove them."""
        if new and new.history == old.history:
            return
        for name in names:
            if new:
                self._names(new).append(name)
                self.files.put(f"{new.history}/{name}", self.files.read(f"{old.history}/{name}"))
            self.files.put(f"{old.history}/{name}", None)
        self._recorded[old.history] = sorted(set(self._names(old)) - set(names))

    def remove(self, place: Place, *, with_history: bool = False) -> None:
        self.files.put(place.path, None)
        if with_history:
            self.move_records(place, list(self._names(place)), None)

    def _put(self, place: Place, fields: Fields, data: bytes) -> None:
        self._rescue(place, fields)
        self.files.put(place.path, data)
        if field_rules.is_active(fields) and (run := hidden.first(fields)):
            self.hidden[place.path] = run

    def _names(self, place: Place) -> list[str]:
        if place.history not in self._recorded:
            self._recorded[place.history] = history.names(self.files.layout, place)
        return self._recorded[place.history]

    def _rescue(self, place: Place, kept: Fields) -> None:
        """Put into history what only the place's safety copy has, as a write replaces that copy.

        `kept` is a state that the write keeps anyway.
        """
        if self._unsaved is None or place.history in self._rescued:
            return
        self._rescued.add(place.history)
        data = self.files.read(place.path)
        lost, records = self._unsaved(place, data)
        names = self._names(place)
        for path, record in records.items():
            if self.files.read(path) is None:
                self.files.put(path, record)
                names.append(path.rpartition("/")[2])
        if lost and lost != kept:
            self.record(place, lost, "replace" if data is None else "edit")

    def _waiver(self, place: Place, values: object, known: str) -> str:
        """The comment that marks an allowed credential, if there is one; else a refusal."""
        if not place.committed or self._allow_secret is None:
            return ""
        for text in _texts(values):
            for secret in secrets.find(text):
                if text[secret.start : secret.end].partition("\n")[0] in known:
                    continue
                if self._allow_secret:
                    return ALLOW_SECRET + "\n"
                raise RefusedError(
                    f"this looks like a credential ({secret.kind}), and {place.scope} facts are "
                    "committed",
                    remedy="allow_secret",
                )
        return ""


def _file_names(fields: Fields, namespace: str, identity: str) -> Iterator[str]:
    if key := fields.get("key"):
        yield from (names.encode(key), names.hashed(key))
        return
    pointer = pointer_of(Place("shared", "", f"{namespace}/"), fields)
    folder = None if fields.get("pointer") else namespace
    for length in (4, 8, 12, 16, 20, 24, 28, 32):
        yield names.from_pointer(
            pointer, field_rules.same_text(fields["content"]) + identity, length, folder
        )


def _is_same(stored: Fields, new: Fields) -> bool:
    if stored.get("key") or new.get("key"):
        return stored.get("key") == new.get("key")
    return field_rules.same_text(stored["content"]) == field_rules.same_text(new["content"])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
