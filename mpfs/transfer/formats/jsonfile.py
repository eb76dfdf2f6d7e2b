"""The records in JSON or JSON Lines, with their lines. Other tools' are put in mpfs's terms."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from mpfs import limits
from mpfs.transfer.formats.markdown import LABEL_CHARS, namespace_of
from mpfs.transfer.formats.records import Raw, Skip

# Members under which programs put their list of records.
_LISTS = ("facts", "memories", "results", "entities", "relations", "records", "items", "data")
_STRING_OR_CLUTTER = r'("(?:[^"\\]++|\\.)*+"?)|(?://|#|```).*|,(?=\s*+[}\]])'
_GAP = re.compile(r"[\s,:\ufeff\x1a\x1e]*")
# mem0 fields that it derives from the text, or that belong to one search.
_MEM0_DERIVED = ("hash", "score", "structured_attributes", "text_lemmatized", "category_ids")
_OPENMEMORY_STATES = {"deleted": "superseded", "archived": "expired"}


class _Repeating(dict[str, Any]):
    """An object in which a name came twice, so that one of its values would be lost."""

    name = ""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(pairs)
    if len(unique) == len(pairs):
        return unique
    repeating = _Repeating(unique)
    repeating.name = next((name for name, value in pairs if unique[name] != value), "")
    return repeating


_decode = json.JSONDecoder(strict=False, object_pairs_hook=_object).raw_decode


def read(text: str) -> list[Raw | Skip]:
    """The records of a file. Where they have a line each, a broken one costs only itself."""
    try:
        return _scan(text, 1)
    except (ValueError, RecursionError) as error:
        lines = text.split("\n")
        filled = [line.strip() for line in lines if line.strip()]
        if 2 * sum(line.startswith('{"') for line in filled) < len(filled) - 2:
            return [_fault(error, getattr(error, "lineno", 1))]
        return [item for number, line in enumerate(lines, 1) for item in _read_line(line, number)]


def translate_all(items: Iterable[Raw | Skip], source: str) -> Iterator[Raw | Skip]:
    """The facts in one file's records. `source` names the file, for tools that record no source.

    mem0's graph relations seldom say whose they are, so they go with the file's user, as private.
    """
    items = list(items)
    records = (item.data for item in items if isinstance(item, Raw) and isinstance(item.data, dict))
    users = {str(record["user_id"]) for record in records if record.get("user_id")}
    user = users.pop() if len(users) == 1 else ""
    for item in items:
        yield from _translate(item, source, user) if isinstance(item, Raw) else [item]


def _read_line(line: str, number: int) -> list[Raw | Skip]:
    try:
        return [] if line.strip() in ("[", "]") else _scan(line, number)
    except (ValueError, RecursionError) as error:
        return [_fault(error, number)]


def _scan(text: str, first_line: int) -> list[Raw | Skip]:
    """The records of a text, which may have comments, a closing comma or a Markdown fence."""
    try:
        return list(_Scanner(text, first_line).records())
    except json.JSONDecodeError:
        tidy = re.sub(_STRING_OR_CLUTTER, lambda found: found[1] or " " * len(found[0]), text)
        return list(_Scanner(tidy, first_line).records())


def _fault(error: Exception, line: int) -> Skip:
    if isinstance(error, json.JSONDecodeError):
        problem = error.msg.removesuffix(" at")
        return Skip(line, f"is not valid JSON ({problem} at column {error.colno}); fix it there")
    if isinstance(error, RecursionError):
        return Skip(line, "is nested too deep; flatten it")
    return Skip(line, "holds a number too long to read; put it in quotes")


class _Scanner:
    """Walks the outer lists by itself: the decoder tells nothing of where a value stood."""

    def __init__(self, text: str, line: int) -> None:
        self._text = text
        self._position = 0
        self._line = line
        self._counted = 0

    def records(self) -> Iterator[Raw | Skip]:
        while opening := self._peek():
            if opening == "[":
                yield from self._items()
                continue
            start, value = self._position, self._value()
            if _wraps_records(value):
                self._position = start + 1
                yield from self._members()
            else:  # text counts as a record only in a list; alone it is a stray piece of one
                yield self._record(start, value if isinstance(value, dict) else None)

    def _members(self) -> Iterator[Raw | Skip]:
        while self._peek() != "}":
            if self._value().lower() in _LISTS and self._peek() == "[":
                yield from self._items()
            else:
                self._value()
        self._position += 1

    def _items(self) -> Iterator[Raw | Skip]:
        self._position += 1
        while self._peek() != "]":
            yield self._record(self._position, self._value())
        self._position += 1

    def _peek(self) -> str:
        """Move to the next value or bracket, and give its first character."""
        if gap := _GAP.match(self._text, self._position):
            self._position = gap.end()
        return self._text[self._position : self._position + 1]

    def _value(self) -> Any:
        self._peek()
        value, self._position = _decode(self._text, self._position)
        return value

    def _record(self, start: int, value: Any) -> Raw | Skip:
        self._line += self._text.count("\n", self._counted, start)
        self._counted = start
        has_history = isinstance(value, dict) and isinstance(value.get("history"), list)
        if self._position - start > limits.RECORD_BYTES and not (
            has_history and "derived" in value
        ):
            megabytes = limits.RECORD_BYTES >> 20
            return Skip(self._line, f"is larger than {megabytes} MB; split it into several facts")
        if isinstance(value, _Repeating) and value.name:
            return Skip(self._line, f"sets `{value.name[:40]}` twice; keep one")
        return Raw(self._line, value)


def _wraps_records(value: Any) -> bool:
    if not isinstance(value, dict) or "content" in value or "memory" in value:
        return False
    names = {name.lower(): held for name, held in value.items()}
    has_text = any(name in names for name in ("content", "text", "fact"))
    return not has_text and any(isinstance(names.get(name), list) for name in _LISTS)


def _translate(raw: Raw, source: str, user: str) -> Iterator[Raw | Skip]:
    data = raw.data
    if not isinstance(data, dict):
        yield raw
    elif "memory" in data or {"content", "state", "created_at"} <= data.keys():
        yield Raw(raw.line, _mem0(data))
    elif "content" in data:
        yield raw
    elif "entityType" in data or "observations" in data:
        yield from _entity(raw, source)
    elif "relationType" in data:
        yield _relation(raw.line, [data.get(n) for n in ("from", "relationType", "to")], source)
    elif "relationship" in data:
        target = data.get("target", data.get("destination"))
        is_agents = data.get("agent_id") and not data.get("user_id")
        folders = [] if is_agents else ["user", str(data.get("user_id") or user)]
        parts = [data.get("source"), data["relationship"], target]
        yield _relation(raw.line, parts, "mem0", folders)
    else:
        yield raw


def _mem0(data: dict[str, Any]) -> dict[str, Any]:
    """A memory from `get_all()`, hosted or not, or from an OpenMemory backup.

    Under `user/`, a person's memories stay private whatever the vault's default scope is.
    """
    record = {name: value for name, value in data.items() if name not in _MEM0_DERIVED}
    if (identifier := record.pop("id", None)) is not None:
        record["x-id"] = identifier
    if status := _OPENMEMORY_STATES.get(str(record.get("state"))):
        record["status"] = status
    for owner in ("user", "agent"):
        if name := record.get(f"{owner}_id"):
            record.setdefault("namespace", namespace_of([owner, str(name)]))
    record.setdefault("source", "mem0")
    return record


def _entity(raw: Raw, source: str) -> Iterator[Raw | Skip]:
    """An entity of the reference MCP memory server. Its observations leave their subject out."""
    name, kind = raw.data.get("name"), str(raw.data.get("entityType") or "")
    observations = raw.data.get("observations") or []
    if isinstance(observations, str):
        observations = [observations]
    if not _is_text(name) or not isinstance(observations, list):
        yield Skip(raw.line, "is an entity without a `name` or a list of `observations`; add it")
        return
    common = {"namespace": namespace_of([kind]), "source": source}
    if not observations:
        yield Raw(raw.line, {"content": f"{name} ({kind})" if kind else name, **common})
    for number, observation in enumerate(observations, 1):
        if _is_text(observation):
            yield Raw(
                raw.line, {"content": f"{name[:LABEL_CHARS]}: {observation.strip()}", **common}
            )
        else:
            yield Skip(raw.line, f"observation {number} is empty or not text; fix or remove it")


def _relation(line: int, parts: list[Any], source: str, folders: Iterable[str] = ()) -> Raw | Skip:
    if not all(map(_is_text, parts)):
        return Skip(line, "is a relation that lacks an end or its type; add it")
    subject, verb, target = parts
    content = f"{subject} {verb.replace('_', ' ')} {target}"
    namespace = namespace_of([*folders, "relations"])
    return Raw(line, {"content": content, "namespace": namespace, "source": source})


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
