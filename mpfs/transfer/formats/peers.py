"""The JSON of other memory tools, told apart record by record and put in mpfs's terms."""

from collections.abc import Iterable, Iterator
from typing import Any

from mpfs.transfer.formats.markdown import LABEL_CHARS, namespace_of
from mpfs.transfer.formats.records import Raw, Skip

# mem0 fields that it derives from the text, or that belong to one search.
_MEM0_DERIVED = ("hash", "score", "structured_attributes", "text_lemmatized", "category_ids")
_OPENMEMORY_STATES = {"deleted": "superseded", "archived": "expired"}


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
