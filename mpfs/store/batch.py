"""Changes to facts within one transaction: naming, history, versions and the credential check."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mpfs.errors import FileError, RefusedError, UsageError
from mpfs.model import dates, limits
from mpfs.model import fields as field_rules
from mpfs.model.fact import EXTENSIONS, Place, pointer_of
from mpfs.model.fields import DEFAULTS, Fields, Scope
from mpfs.store import factfile, history, names, secrets
from mpfs.store.factfile import FactFile
from mpfs.store.transaction import Transaction
from mpfs.store.yaml import writer

ALLOW_SECRET = "# mpfs: allow-secret"


class Stored(NamedTuple):
    place: Place
    file: FactFile

    @property
    def fields(self) -> Fields:
        return self.file.fields


class Batch:
    def __init__(
        self,
        files: Transaction,
        now: float,
        agent: str,
        author: str | None,
        allow_secret: bool | None,
    ) -> None:
        """`allow_secret` is None for a write that publishes nothing new."""
        self.files = files
        self.now = dates.from_timestamp(now)
        self.author = author
        self._agent = agent
        self._allow_secret = allow_secret
        self._recorded: dict[str, list[str]] = {}

    def load(self, place: Place) -> Stored | None:
        """Raises FileError for a file that cannot be parsed, so that none is ever overwritten."""
        data = self.files.read(place.path)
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
        for name in _names(fields, namespace, identity):
            place = Place(scope, owner, f"{namespace}/{name}" if namespace else name)
            stored = self.load_id(place)
            if stored is None or _is_same(stored.fields, fields):
                return place, stored
        raise RefusedError(f"{place.path} holds another fact; move it with `mpfs facts move`")

    def create(self, place: Place, fields: Fields) -> Place:
        """Write a new fact with exactly these fields."""
        data = writer.new_file(place, fields)
        if len(data) > limits.FACT_BYTES:
            raise UsageError("this fact is too large for one file; split it into several")
        if any(isinstance(fields[name], list | dict) for name in fields if name != "keywords"):
            try:
                factfile.parse(data, place.path)
            except FileError as error:
                raise UsageError(f"this fact {error.reason}") from None
        self.files.put(place.path, data + self._waiver(place, fields, "").encode())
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
        data = file.style.mark + text.encode(file.style.encoding)
        self.files.put(place.path, data)
        return Stored(place, edited if text == edited.text else factfile.parse(data, place.path))

    def record(
        self, place: Place, fields: Fields, action: str, salt: str = "", **more: str
    ) -> None:
        """Add a history record, made now by this caller, that holds `fields`."""
        said = {"action": action, "at": self.now, "by": self.author, "agent": self._agent}
        self.add_record(place, said | more | {"fact": fields}, salt)

    def add_record(self, place: Place, record: history.Record, salt: str = "") -> None:
        if place.history not in self._recorded:
            self._recorded[place.history] = history.names(self.files.layout, place)
        earlier = self._recorded[place.history]
        path, data = history.new_record(place, record, earlier, salt)
        earlier.append(path.rpartition("/")[2])
        self.files.put(path, data)

    def history_paths(self, place: Place) -> list[str]:
        return [f"{place.history}/{name}" for name in history.names(self.files.layout, place)]

    def remove(self, place: Place, *, with_history: bool) -> None:
        self.files.put(place.path, None)
        for path in self.history_paths(place) if with_history else ():
            self.files.put(path, None)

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


def _names(fields: Fields, namespace: str, identity: str) -> Iterator[str]:
    if key := fields.get("key"):
        yield from (names.encode(key), names.hashed(key))
        return
    pointer = pointer_of(Place("shared", "", f"{namespace}/"), fields)
    for length in (4, 8, 12, 16, 20, 24, 28, 32):
        yield names.from_pointer(
            pointer, field_rules.same_text(fields["content"]) + identity, length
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
