"""What each MCP tool does, and its reply: compact text that tells a model what it can do next."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from mpfs.anchors.changes import changed_lines_of
from mpfs.checks import trial
from mpfs.contradictions import alarms, similar
from mpfs.delivery import render
from mpfs.delivery.render import Entry
from mpfs.errors import MpfsError, NotFoundError, UsageError
from mpfs.lookup.refs import qualified
from mpfs.model import fields
from mpfs.model.fact import Fact
from mpfs.model.layer import PERSONAL, PROJECT
from mpfs.model.schema import DELIVERY, OPTIONAL
from mpfs.runtime.caller import Notices
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.search import find
from mpfs.servers import mcp_schema
from mpfs.servers.host import Host
from mpfs.servers.mcp_schema import ACTIONS, Arguments
from mpfs.store import names
from mpfs.text import budget
from mpfs.text.display import clip, count, inset, one_line, untagged
from mpfs.vault import Vault

_IN_FULL_UP_TO = 800
_LISTED = 100
_WITH_CHANGES = 3  # each asks git
_CHANGES = ("content", *OPTIONAL, "add_keywords", "remove_keywords", "replaces")
_TAKES = {
    "list": ("scope", "namespace", "status", "keywords", "source", "about", "stale", "orphaned"),
    "update": _CHANGES,
    "promote": ("scope", "replace", "confirm"),
    "compact": ("level",),
}
_REPLY_CHARS = 60_000  # clients cut a result at about 25,000 tokens
_HISTORY = 10
_NEAREST = 3
_INSPECTED = (
    "key", "pointer", "keywords", "about", *DELIVERY, "confidence",
    "importance", "version", "source", "ttl_days", "expires", "pinned",
)  # fmt: skip
_REMEDIES = {
    "confirm": "set confirm=true",
    "replace": "set replace=true to overwrite it",
    "allow_secret": "say where it is kept instead, or keep the fact private",
    "restore": "facts(action=restore) brings it back",
}


class Tools:
    """Runs the tools, and keeps the session that `context` last named for `expand`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._session: str | None = None

    def call(self, name: str, sent: dict[str, Any]) -> str:
        """The reply of the tool `name`, which is one of `TOOLS`."""
        call = _Call(self._host.connection(), mcp_schema.read_arguments(name, sent), self._session)
        reply: str = getattr(call, name)()
        self._session = call.session
        return reply


class _Call:
    """One use of a tool. A client hides stderr, so a write's warnings go into its reply too."""

    def __init__(self, connection: Connection, arguments: Arguments, session: str | None) -> None:
        self._arguments, self._given, self.session = arguments, arguments.given, session
        self._log = connection.caller.notices
        self._notes: list[str] = []
        notices = Notices(self._warn)
        notices.given = self._log.given
        caller = connection.caller._replace(
            notices=notices, acting=connection.caller.acting or "mcp"
        )
        self._connection = Connection(connection.workspace, caller)
        self._vault = Vault(self._connection)

    def _warn(self, message: str) -> None:
        self._log.warn(message)
        self._notes.append(message)

    def remember(self) -> str:
        if str(self._given.get("scope")).lower() == PERSONAL:  # as it is for promote
            self._given |= {"scope": None, "personal": True}
        return self._saved([self._vault.remember(**self._given)])

    def forget(self) -> str:
        return self._saved([self._vault.forget(**self._given)])

    def recall(self) -> str:
        return self._connection.run(_recalled, **self._given)

    def expand(self) -> str:
        """What can be found, beside the reason for each ref that cannot."""
        named = _listed(self._given["refs"])
        found: dict[str, Fact] = {}
        faults = []
        while named:
            ref = named.pop(0)
            try:
                facts = self._vault.expand(ref, session=self.session)
            except MpfsError as error:
                parts = re.split(r",\s*" if "," in ref else r"(?<!:)\s+", ref)
                is_list = "," in ref or all(map(self._is_a_name, parts[:_LISTED]))
                if isinstance(error, NotFoundError) and 1 < len(parts) <= _LISTED and is_list:
                    named[:0] = filter(None, parts)  # several refs in one string
                else:
                    faults.append(untagged(explained(error)))
            else:
                found |= {fact.ref + fact.path: fact for fact in facts}
        if not found:
            raise NotFoundError("\n".join(faults) or "refs is empty; name at least one fact")
        entries = self._connection.run(_entries, [*found.values()])
        return "\n\n".join([_within_limit(entries, "\n\n", "expand fewer"), *faults])

    def _is_a_name(self, word: str) -> bool:
        """Whether `word` is a ref. A label has spaces too, and its words must bring up no fact."""
        try:
            self._vault.read_file(word)
        except MpfsError:
            return False
        return True

    def context(self) -> str:
        packed = self._vault.context(**self._given)
        self.session = self._given.get("session", self.session)
        return packed.text or ("" if packed.omitted else "Memory is empty.")

    def facts(self) -> str:
        given = self._given
        spelled = str(given.pop("action")).replace("-", "_").replace("forget", "delete")
        action = fields.argument("action", spelled, fields.one_of(*ACTIONS))
        if action == "list":
            limit = fields.argument("limit", given.pop("limit", _LISTED), fields.whole)
            listed = self._vault.list_facts(**self._taken(action))
            return self._with_notes(_listing(listed, limit))
        refs = [given.pop("ref")] if "ref" in given else []
        refs += _listed(given.pop("refs", []))
        if not refs and "key" not in given:
            raise UsageError(f"{action} needs ref: the fact's ref or key")
        refs = refs or [given.pop("key")]
        if action == "update":
            return self._update(refs)
        taken = self._taken(action)
        if action == "distinct":
            if len(refs) != 2:
                raise UsageError("distinct needs refs: the two facts that both hold")
            named = " and ".join(self._vault.distinct(*refs)["refs"])
            return self._with_notes(untagged(f"Recorded that {one_line(named)} both hold."))
        if action == "promote" and "scope" not in taken:
            raise UsageError("promote needs scope: shared, protected, private or personal")
        if action in ("promote", "delete", "restore", "verify"):
            return self._saved(self._vault.bulk(action, refs, **taken))
        parts = [self._look_at(action, ref, taken) for ref in refs]
        return self._with_notes(_within_limit(parts, "\n\n", "ask for fewer"))

    def _look_at(self, action: str, ref: str, taken: dict[str, Any]) -> str:
        if action == "inspect":
            return _story(self._vault.inspect(ref))
        if action == "compact":
            fact = self._vault.compact(ref, **taken)
        else:
            (fact,) = self._vault.reset_compaction(ref)
        return untagged(f"[{one_line(fact.ref)}] is at compaction level {fact.compaction_level}.")

    def _update(self, refs: list[str]) -> str:
        given = self._given
        if "scope" in given:
            raise UsageError("update cannot change the scope; use action promote")
        if given.pop("status", "active") != "active":
            raise UsageError("update cannot change the status; use the tool forget")
        folder = given.pop("namespace", None)
        changes = self._taken("update")
        if folder is not None:
            folder = names.namespace(fields.argument("namespace", folder, fields.text))
            if any(self._vault.inspect(ref).namespace != folder for ref in refs):
                return self._move(refs, folder, changes)
        cleared = self._arguments.cleared(bool(changes))
        if not cleared and any(name in OPTIONAL for name in self._arguments.blank):
            advice = "to clear a field, send it empty with no other empty argument"
            if not changes:
                raise UsageError(f"nothing to update; {advice}")
            self._notes.append(f"empty arguments were left alone; {advice}")
        if cleared:
            self._notes.append(f"cleared {', '.join(cleared)}")
        return self._saved(self._vault.bulk("update", refs, **dict.fromkeys(cleared, "") | changes))

    def _move(self, refs: list[str], folder: str, changes: dict[str, Any]) -> str:
        if changes or refs[1:]:
            raise UsageError(
                "a new namespace moves the fact and changes its ref; "
                "send it alone for one fact, and update the other fields separately"
            )
        return self._saved([self._vault.move(refs[0], f"{folder}/")])

    def _taken(self, action: str) -> dict[str, Any]:
        """The arguments that `action` uses. No other is dropped in silence."""
        takes = _TAKES.get(action, ())
        unused = [name for name, value in self._given.items() if name not in takes and value]
        lost = [name for name in unused if name in (*_CHANGES, "namespace") and name != "key"]
        if lost and action not in ("list", "inspect"):
            raise UsageError(f"{action} cannot change {lost[0]}; do that with action update")
        if unused:
            self._notes.append(f"{action} does not use {', '.join(unused)}")
        return {name: value for name, value in self._given.items() if name in takes}

    def _saved(self, facts: list[Fact]) -> str:
        """What a write did; for one fact, also its file and what may be worth doing next."""
        if len(facts) == 1:
            where = f"{_outcome(facts[0])} File: {one_line(self._file(facts[0]))}"
            return self._with_notes(untagged("\n".join([where, *_advice(facts[0])])))
        outcomes = [*map(_outcome, facts)]
        return self._with_notes(_within_limit(outcomes, "\n", "the same happened to them"))

    def _file(self, fact: Fact) -> str:
        """A fact's file: in full, unless it is in the server's own checkout."""
        layout = self._connection.layout
        file = self._connection.workspace.file_of(fact)
        here = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
        is_here = layout.project == here and file.startswith(os.path.join(here, ""))
        return os.path.relpath(file, here) if is_here else file

    def _with_notes(self, reply: str) -> str:
        notes = [untagged(f"Note: {one_line(note)}") for note in dict.fromkeys(self._notes)]
        return "\n".join([reply, *notes[:_LISTED]])


def _recalled(request: Request, query: str, scope: object = None, limit: int = 5) -> str:
    hits, is_good = find.recall_judged(request, query, scope=scope, namespace=None, limit=limit)
    facts = [hit.fact for hit in hits]
    if not is_good:
        return _no_good_match(facts)
    rows = {row.ref: row for row in request.visible.at(f.path for f in facts if f.vault == PROJECT)}
    others = (qualified(request, fact.ref)[0] for fact in facts if fact.vault != PROJECT)
    rows |= {row.ref: row for row in others if row}
    marks = alarms.marks(request, rows.values())
    notes = {ref: marks.get(row.path, "") for ref, row in rows.items()}
    entries = _entries(request, facts, _IN_FULL_UP_TO, notes)
    return _within_limit(entries, "\n", "ask for fewer")


def _entries(
    request: Request,
    facts: list[Fact],
    most: int | None = None,
    notes: dict[str, str] | None = None,
) -> list[str]:
    """Each fact as text, the team's first. The first few stale ones have their changed lines."""
    facts = sorted(facts, key=lambda fact: bool(fact.by_agent))
    entries = [_entry(fact, most, (notes or {}).get(fact.ref, "")) for fact in facts]
    for place in [place for place, fact in enumerate(facts) if fact.stale][:_WITH_CHANGES]:
        lines = untagged(changed_lines_of(request, facts[place])).splitlines()
        entries[place] = "\n  ".join([entries[place], *lines])
    return _with_lead(facts, entries)


def _with_lead(facts: list[Fact], entries: list[str]) -> list[str]:
    """`entries`, with the line that introduces agents' facts in front of the first of those."""
    first = next((place for place, fact in enumerate(facts) if fact.by_agent), None)
    return [f"{render.AGENTS_LEAD}\n{it}" if n == first else it for n, it in enumerate(entries)]


def _listed(refs: object) -> list[str]:
    found: list[str] = fields.argument("refs", refs, lambda value: fields.items(value, r"\n"))
    return found


def explained(error: MpfsError) -> str:
    """The error for a model, which can act only on tools and their arguments."""
    remedy = _REMEDIES.get(error.remedy or "")
    return f"{error.problem}; {remedy}" if remedy else str(error)


def _entry(fact: Fact, most: int | None = None, note: str = "") -> str:
    """A fact behind its ref: in full, or its summary if it has over `most` characters."""
    is_cut = most is not None and len(fact.content) > most
    remarks = render.warnings(Entry(fact, note=note))
    remarks += [clip(each, 200) for each in render.occasions(fact)]
    if is_cut and most:
        remarks.append("summary; expand for all")
    text = one_line(fact.summary) if is_cut else fact.content.strip()
    return f"{render.label(one_line(fact.ref), remarks)} {inset(text)}"


def _within_limit(parts: list[str], joint: str, advice: str) -> str:
    """As many of `parts` as a client takes, and at least one. The others are counted."""
    kept = budget.leading(parts, lambda some: len(joint.join(some)) <= _REPLY_CHARS) or parts[:1]
    left = len(parts) - len(kept)
    return joint.join([*kept, f"({count(left, 'more fact')}; {advice})"] if left else kept)


def _listing(facts: list[Fact], limit: int) -> str:
    advice = "narrow by namespace, or recall"
    shown = sorted(facts, key=lambda fact: bool(fact.by_agent))[:limit]
    lines = _with_lead(shown, [_entry(fact, 0) for fact in shown])
    if len(facts) > limit:
        lines.append(f"({count(len(facts) - limit, 'more fact')}; {advice})")
    return _within_limit(lines, "\n", advice) or "No facts."


def _outcome(fact: Fact) -> str:
    version = f", version {fact.version}" if fact.version > 1 else ""
    return untagged(f"{(fact.action or 'saved').capitalize()} [{one_line(fact.ref)}]{version}.")


def _advice(fact: Fact) -> Iterator[str]:
    if fact.scope == "private" and fact.action == "added":
        yield "It is private; facts(action=promote, scope=shared) shares it with the team."
    if fact.action == "updated" and fact.status != "active":
        yield "It stays out of results until facts(action=restore)."
    yield from render.errors_kept(fact) if fact.action in ("added", "updated") else ()
    yield from trial.summary(fact.trial) if fact.trial else ()
    if fact.suggested_about:
        when = "only when the part that it names" if fact.about else "when its code"
        yield f"To be told {when} changes, update it with about={json.dumps(fact.suggested_about)}."
    both_hold = "call facts(action=distinct, refs=[{ref}, {own}])"
    yield from similar.advice(fact, "call forget(key={ref})", both_hold)


def _no_good_match(nearest: list[Fact]) -> str:
    """Say that nothing matches, and name the nearest in case the question used other words."""
    if not nearest:
        return "No fact matches."
    named = "; ".join(one_line(fact.pointer) for fact in nearest[:_NEAREST])
    return untagged(f"Nothing in memory matches well. The nearest, which expand reads: {named}")


def _story(fact: Fact) -> str:
    """A fact with its fields, its latest history, and how its code has changed."""
    data = fact.to_dict()
    said = "; ".join(f"{name}: {data[name]}" for name in _INSPECTED if data[name])
    lines = [_entry(fact), one_line(said)]
    for title, events in (("History", (fact.history or [])[-_HISTORY:]), ("Code", fact.changes)):
        if events:
            lines += [f"{title}:", *map(_event, events)]
    return untagged(_within_limit(lines, "\n", "see `mpfs facts inspect`"))


def _event(event: dict[str, Any]) -> str:
    said = {name: value for name, value in event.items() if value}
    return clip(json.dumps(said, ensure_ascii=False), 1500)
