"""A record is a fact on its way in or out. Readers yield `Raw` ones, which `checked` vets."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.errors import FileError, UsageError
from mpfs.model import fields as rules
from mpfs.model.fact import Place, build_fact
from mpfs.model.fields import READERS, Fields, Scope
from mpfs.store import names
from mpfs.text import former, labels

# What other programs call our fields. Used only where the record lacks our name.
_ALIASES = {
    "content": ("memory", "text", "fact"),
    "keywords": ("tags", "categories"),
    "created": ("created_at", "createdat", "timestamp", "date"),
    "expires": ("expires_at", "expiration_date"),
}
_ENVELOPE = ("id", "namespace", "history", "derived", "extra")
# Shown with a fact by `--json`, but derived or true of one machine only.
_SHOWN_ONLY = (
    "path", "updated", "hits", "last_recalled", "compaction_level", "stale", "orphaned", "score",
    "vault", "ref", "overridden_by", "similar",
)  # fmt: skip
_LABELS = ("pointer", "summary")


class Raw(NamedTuple):
    """What a reader found at a line, not yet checked."""

    line: int
    data: Any


class Skip(NamedTuple):
    """Something that is not imported. `failed` tells a fault from what is rightly left out."""

    line: int | None
    reason: str
    failed: bool = True


@dataclass
class Record:
    """A checked record. A `whole` one came from mpfs: a field that it lacks is to be unset."""

    fields: Fields
    id: str | None = None
    scope: Scope | None = None
    namespace: str | None = None
    history: list[dict[str, Any]] = field(default_factory=list)
    whole: bool = False
    former_namespace: str | None = None
    """Where release 1.0 put its namespace, if that is in another script."""
    distinct: object = None
    """What an export said of the facts that this one was declared distinct from."""


def exported(place: Place, fields: Fields) -> dict[str, Any]:
    """The JSON of a fact without local state. `derived` has a digest of each made-up label."""
    fact = build_fact(place, fields)
    own = {name: value for name, value in fact.extra.items() if _is_own(name)}
    unknown = {name: value for name, value in fact.extra.items() if name not in own}
    record = {name: getattr(fact, name) for name in ("id", "scope", "namespace", *READERS)}
    record["derived"] = {name: _digest(record[name]) for name in _LABELS if name not in fields}
    return record | own | ({"extra": unknown} if unknown else {})


def checked(data: Any) -> Record:
    """Make a record of raw data. Raises FileError, without a place, if it cannot be a fact."""
    if isinstance(data, str):
        data = {"content": data}
    if not isinstance(data, Mapping):
        raise FileError('is not a record; write one as {"content": "the text"}')
    values = _by_field_name(data)
    whole = "derived" in values or {"path", "id", "scope"} <= values.keys()
    envelope = {name: values.pop(name, None) for name in _ENVELOPE if whole or name != "extra"}
    if isinstance(scope := values.get("scope"), str) and "/" in scope:
        envelope["namespace"] = envelope["namespace"] or rules.namespace_in_scope(scope)
        del values["scope"]
    fields = _fields(values, whole)
    for name, fault in rules.delivery_faults(fields).items() if not whole else ():
        raise FileError(f"`{name}` {fault}")
    record = Record(fields, scope=fields.pop("scope", None), whole=whole)
    _read_envelope(record, envelope)
    if whole:
        _drop_derived_labels(record, envelope["derived"])
    return record


def _json_data(value: Any, depth: int = 0) -> Any:
    """A value of the user's own, if a fact's file and its history can hold it."""
    if depth > limits.YAML_DEPTH - 2:
        raise ValueError(f"is nested more than {limits.YAML_DEPTH - 2} deep; flatten it")
    if isinstance(value, Mapping):
        return {rules.text(str(name)): _json_data(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_data(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value if value is None or isinstance(value, int | float) else rules.text(str(value))


def _is_own(name: str) -> bool:
    return name.lower().startswith("x-")


def _by_field_name(data: Mapping[Any, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for given, value in data.items():
        name = rules.canonical_name(str(given))
        name = folded if (folded := name.strip().lower()) in _ENVELOPE else name
        if name in values:
            raise FileError(f"sets `{name}` twice; keep one")
        values[name] = value
    spelled = {name.strip().lower().replace(" ", "_"): name for name in values}
    for name, aliases in _ALIASES.items():
        alias = next((spelled[alias] for alias in aliases if alias in spelled), None)
        if alias and name not in values:
            values[name] = values.pop(alias)
    return values


def _fields(values: dict[str, Any], whole: bool) -> Fields:
    """The values, checked. Those whose names are not ours are kept as `x-` fields."""
    fields: Fields = {}
    for name, value in values.items():
        try:
            if name in READERS:
                if (normal := rules.normalise(name, value)) is not None:
                    fields[name] = normal
            elif _is_own(name):
                fields[rules.key(name)] = _json_data(value)
            elif value not in (None, "", [], {}) and not (whole and name in _SHOWN_ONLY):
                fields.setdefault(rules.key(f"x-{name}"), _json_data(value))
        except ValueError as error:
            raise FileError(f"`{name[:40]}` {error}") from None
    if "content" not in fields:
        raise FileError("has no `content`; put the text of the fact there")
    return fields


def _read_envelope(record: Record, envelope: dict[str, Any]) -> None:
    given, history, extra = envelope["id"], envelope["history"], envelope.get("extra")
    try:
        if isinstance(given, str) and (record.whole or _is_id(given)):
            record.id = rules.text(given)
        elif given not in (None, ""):
            record.fields.setdefault("x-id", _json_data(given))
        if envelope["namespace"] not in (None, "") and not (record.id and record.whole):
            record.namespace = names.namespace(rules.text(envelope["namespace"]))
            record.former_namespace = names.ascii_namespace(rules.text(envelope["namespace"]))
        if record.id and record.namespace and "/" not in record.id:
            record.id = f"{record.namespace}/{record.id}"
        if record.whole and isinstance(history, list):
            record.history = [_past(entry) for entry in history if _is_change(entry)]
        elif history:
            record.fields.setdefault("x-history", _json_data(history))
        if isinstance(envelope.get("derived"), Mapping):
            record.distinct = envelope["derived"].get("distinct")
        if isinstance(extra, Mapping):
            unknown = _json_data(extra, -1).items()
            record.fields |= {n: v for n, v in unknown if rules.canonical_name(n) not in READERS}
    except UsageError as error:
        raise FileError(str(error)) from None
    except ValueError as error:
        raise FileError(f"its id, namespace or history {error}") from None


def _is_change(entry: Any) -> bool:
    """Whether a history entry holds a fact. `inspect --json` lists commits too, which do not."""
    return isinstance(entry, Mapping) and isinstance(entry.get("fact"), Mapping) and "at" in entry


def _past(entry: Mapping[str, Any]) -> dict[str, Any]:
    said = {rules.key(n): rules.text(v) for n, v in entry.items() if n != "fact" and v}
    fact = {
        name: rules.normalise(name, value) for name, value in _json_data(entry["fact"], -1).items()
    }
    if not fact.get("content") or not "1970" <= rules.moment(entry["at"]) < "9999":
        raise ValueError("has a record with no content or an impossible date; remove it")
    return {"action": "update"} | said | {"at": rules.moment(entry["at"]), "fact": fact}


def _is_id(given: str) -> bool:
    """Whether an id can name a file. Other programs' numbers and codes become `x-id`."""
    try:
        return names.checked_id(given) == given.lower() and not given.isdigit()
    except UsageError:
        return False


def _drop_derived_labels(record: Record, derived: Any) -> None:
    """Drop the labels that mpfs made up, so that they follow the content. An edited one stays."""
    fields = record.fields
    if isinstance(derived, Mapping):
        made_up = {name: [derived.get(name)] for name in _LABELS}
    else:  # the output of `facts list --json`, from this release or from 1.0
        named = fields["content"], fields.get("key"), (record.id or "").rpartition("/")[0]
        made_up = {
            "summary": [_digest(labels.summary(fields["content"]))],
            "pointer": [_digest(labels.pointer(*named)), _digest(former.pointer(*named))],
        }
    for name in _LABELS:
        if name in fields and _digest(fields[name]) in made_up[name]:
            del fields[name]


def _digest(label: str) -> str:
    return names.digest(label, 6)
