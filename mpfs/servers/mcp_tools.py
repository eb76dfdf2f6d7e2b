"""The MCP tools: arguments as models really send them, and replies as compact text."""

import json
import re
from typing import Any

from mpfs.errors import MpfsError, NotFoundError, UsageError
from mpfs.model import fields
from mpfs.model.display import clip, count, one_line, untagged
from mpfs.model.fact import Fact
from mpfs.servers.host import Host
from mpfs.servers.mcp_schema import ACTIONS, TOOLS
from mpfs.vault import Vault

_IN_FULL_UP_TO = 800
_REPLY_CHARS = 60_000  # clients cut a result at about 25,000 tokens
_LISTED = 100
_HISTORY = 10
# Names that models use instead of ours. Each counts only where the tool has no such argument.
_OTHER_NAMES = {
    "text": ("content", "query"),
    "tags": ("keywords",),
    "file": ("files", "about"),
    "id": ("ref", "refs", "key"),
    "key": ("refs",),
    "ref": ("refs", "key"),
    "ids": ("refs",),
    "refs": ("ref",),
}
_REMEDIES = {
    "confirm": "set confirm=true",
    "replace": "set replace=true to overwrite it",
    "allow_secret": "say where it is kept instead, or keep the fact private",
    "restore": "facts(action=restore) brings it back",
}


class Tools:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._session: str | None = None

    def call(self, name: str, given: dict[str, Any]) -> str:
        if name not in TOOLS:
            raise UsageError(f"there is no tool {name[:40]!r}; use one of {', '.join(TOOLS)}")
        reply: str = getattr(self, f"_{name}")(self._host.vault(), **_arguments(name, given))
        if len(reply) > _REPLY_CHARS and name not in ("expand", "context"):
            return reply[:_REPLY_CHARS].rpartition("\n")[0] + "\n(cut short; ask for fewer)"
        return reply

    def _remember(self, vault: Vault, **given: Any) -> str:
        return _saved(vault.remember(**given))

    def _recall(self, vault: Vault, **given: Any) -> str:
        hits = vault.recall(**given)
        return "\n".join(_entry(hit.fact, _IN_FULL_UP_TO) for hit in hits) or "No fact matches."

    def _forget(self, vault: Vault, key: str) -> str:
        return _saved(vault.forget(key))

    def _expand(self, vault: Vault, refs: Any) -> str:
        """What can be found is given, beside the reason for each ref that cannot."""
        named = fields.argument("refs", refs, lambda value: fields.items(value, r"\n"))
        replies: list[str] = []
        faults = []
        while named:
            ref = named.pop(0)
            try:
                replies += map(_entry, vault.expand(ref, session=self._session))
            except MpfsError as error:
                parts = re.split(r",\s*" if "," in ref else r"(?<!:)\s+", ref)
                if isinstance(error, NotFoundError) and 1 < len(parts) <= _LISTED:
                    named[:0] = filter(None, parts)  # several refs in one string
                else:
                    faults.append(explained(error))
        if not replies:
            raise NotFoundError("\n".join(faults) or "refs is empty; name at least one fact")
        return "\n\n".join([*replies, *map(untagged, faults)])

    def _context(self, vault: Vault, **given: Any) -> str:
        packed = vault.context(**given)
        self._session = given.get("session", self._session)
        return packed.text or ("" if packed.omitted else "Memory is empty.")

    def _facts(self, vault: Vault, action: str, **given: Any) -> str:
        action = fields.argument("action", str(action).replace("-", "_"), fields.one_of(*ACTIONS))

        def take(*names: str) -> dict[str, Any]:
            return {name: given[name] for name in names if name in given}

        if action == "list":
            listed = vault.list_facts(**take("scope", "namespace", "status", "keywords"))
            return _listing(
                listed, fields.argument("limit", given.get("limit", _LISTED), fields.whole)
            )
        ref = given.pop("ref", None) or given.pop("key", None)
        if ref is None:
            raise UsageError(f"{action} needs ref: the fact's ref or key")
        if action == "inspect":
            return _story(vault.inspect(ref))
        if action == "update":
            if "scope" in given:
                raise UsageError("update cannot change the scope; use action promote")
            if given.get("status", "active") != "active":
                raise UsageError("update cannot change the status; use the tool forget")
            return _saved(vault.update(ref, **take(*fields.READERS.keys() - {"status"})))
        if action == "promote":
            if "scope" not in given:
                raise UsageError("promote needs scope: shared, protected or private")
            return _saved(vault.promote(ref, **take("scope", "replace", "confirm")))
        if action in ("restore", "verify"):
            return _saved(getattr(vault, action)(ref))
        fact = (
            vault.compact(ref, **take("level"))
            if action == "compact"
            else vault.reset_compaction(ref)[0]
        )
        return f"[{one_line(fact.ref)}] is at compaction level {fact.compaction_level}."


def explained(error: MpfsError) -> str:
    """The error for a model, which can act only on tools and their arguments."""
    return f"{error.problem}; {_REMEDIES[error.remedy]}" if error.remedy else str(error)


def _arguments(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """Models fill unused arguments with null, "" or []. Values are converted by the API."""
    accepted = TOOLS[tool].properties
    found = {}
    for name, value in given.items():
        known = next((n for n in (name, *_OTHER_NAMES.get(name, ())) if n in accepted), None)
        if value in (None, "", []) and known != "query":
            continue
        if known is None:
            raise UsageError(
                f"{tool} has no argument {name[:40]!r}; it takes {', '.join(accepted)}"
            )
        is_wrapped = isinstance(value, list) and len(value) == 1
        found[known] = value[0] if is_wrapped and accepted[known]["type"] != "array" else value
    if missing := [name for name in TOOLS[tool].required if name not in found]:
        raise UsageError(f"{tool} needs {missing[0]}")
    return found


def _entry(fact: Fact, most: int | None = None) -> str:
    is_cut = most is not None and len(fact.content) > most
    remarks = [
        *[{"superseded": "deleted"}.get(fact.status, fact.status)] * (fact.status != "active"),
        *[f"stale: its code {'is gone' if fact.orphaned else 'has changed'}"] * fact.stale,
        *["summary; expand for all"] * (is_cut and most != 0),
    ]
    remark = f" ({'; '.join(remarks)})" if remarks else ""
    text = one_line(fact.summary) if is_cut else fact.content.strip()
    return untagged(f"[{one_line(fact.ref)}]{remark} {text}")


def _listing(facts: list[Fact], limit: int) -> str:
    lines = [_entry(fact, 0) for fact in facts[:limit]]
    if len(facts) > limit:
        lines.append(f"({count(len(facts) - limit, 'more fact')}; narrow by namespace, or recall)")
    return "\n".join(lines) or "No facts."


def _saved(fact: Fact) -> str:
    parts = [f"{(fact.action or 'saved').capitalize()} [{one_line(fact.ref)}]"]
    parts[0] += f", version {fact.version}." if fact.version > 1 else "."
    if fact.scope == "private" and fact.action == "added":
        parts.append("It is private; facts(action=promote, scope=shared) shares it with the team.")
    if fact.action == "updated" and fact.status != "active":
        parts.append("It stays out of results until facts(action=restore).")
    if fact.suggested_about:
        paths = json.dumps(fact.suggested_about)
        when = "only when the part that it names" if fact.about else "when its code"
        parts.append(f"To be told {when} changes, update it with about={paths}.")
    if fact.orphaned:
        parts.append("No file matches its about paths.")
    return untagged(" ".join(parts))


def _story(fact: Fact) -> str:
    data = fact.to_dict()
    shown = ("key", "pointer", "about", "confidence", "importance", "version", "source", "expires")
    lines = [_entry(fact), "; ".join(f"{name}: {data[name]}" for name in shown if data[name])]
    for title, events in (("History", (fact.history or [])[-_HISTORY:]), ("Code", fact.changes)):
        lines += [f"{title}:"] * bool(events)
        lines += (clip(json.dumps(_set(event), ensure_ascii=False), 1500) for event in events or ())
    return untagged("\n".join(lines))


def _set(event: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in event.items() if value}
