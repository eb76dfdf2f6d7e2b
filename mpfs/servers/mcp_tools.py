"""What each MCP tool does."""

import os
import re
from typing import Any

from mpfs.anchors.changes import changed_lines_of
from mpfs.contradictions import alarms
from mpfs.errors import MpfsError, NotFoundError, UsageError
from mpfs.lookup import guesses
from mpfs.model import fields
from mpfs.model.fact import Fact
from mpfs.model.layer import PERSONAL, PROJECT
from mpfs.model.schema import OPTIONAL
from mpfs.runtime.caller import Notices
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.search import find
from mpfs.servers import mcp_arguments
from mpfs.servers import mcp_replies as replies
from mpfs.servers.host import Host
from mpfs.servers.mcp_arguments import Arguments
from mpfs.servers.mcp_schema import ACTIONS
from mpfs.store import names
from mpfs.text.display import one_line, untagged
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


class Tools:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._session: str | None = None

    def call(self, name: str, sent: dict[str, Any]) -> str:
        """`name` is one of `TOOLS`."""
        call = _Call(self._host.connection(), mcp_arguments.read(name, sent), self._session)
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
        caller = connection.caller._replace(notices=notices)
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
                    faults.append(untagged(replies.explained(error)))
            else:
                found |= {fact.ref + fact.path: fact for fact in facts}
        if not found:
            raise NotFoundError("\n".join(faults) or "refs is empty; name at least one fact")
        entries = self._connection.run(_entries, [*found.values()])
        return "\n\n".join([replies.within_limit(entries, "\n\n", "expand fewer"), *faults])

    def _is_a_name(self, word: str) -> bool:
        """A label has spaces too, and one of its words must not bring up another fact."""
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
            return self._with_notes(replies.listing(listed, limit))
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
        return self._with_notes(replies.within_limit(parts, "\n\n", "ask for fewer"))

    def _look_at(self, action: str, ref: str, taken: dict[str, Any]) -> str:
        if action == "inspect":
            return replies.story(self._vault.inspect(ref))
        if action == "compact":
            fact = self._vault.compact(ref, **taken)
        else:
            (fact,) = self._vault.reset_compaction(ref)
        return f"[{one_line(fact.ref)}] is at compaction level {fact.compaction_level}."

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
        if len(facts) == 1:
            return self._with_notes(replies.saved(facts[0], self._file(facts[0])))
        outcomes = [*map(replies.outcome, facts)]
        return self._with_notes(replies.within_limit(outcomes, "\n", "the same happened to them"))

    def _file(self, fact: Fact) -> str:
        """In full unless it is in the server's own checkout, which the agent may have left."""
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
        return replies.no_good_match(facts)
    rows = {row.ref: row for row in request.visible.at(f.path for f in facts if f.vault == PROJECT)}
    others = (guesses.qualified(request, fact.ref)[0] for fact in facts if fact.vault != PROJECT)
    rows |= {row.ref: row for row in others if row}
    marks = alarms.marks(request, rows.values())
    notes = {ref: marks.get(row.path, "") for ref, row in rows.items()}
    entries = _entries(request, facts, _IN_FULL_UP_TO, notes)
    return replies.within_limit(entries, "\n", "ask for fewer")


def _entries(
    request: Request,
    facts: list[Fact],
    most: int | None = None,
    notes: dict[str, str] | None = None,
) -> list[str]:
    """The first few stale facts come with their changed lines, to be checked on the spot."""
    entries = [replies.entry(fact, most, (notes or {}).get(fact.ref, "")) for fact in facts]
    for place in [place for place, fact in enumerate(facts) if fact.stale][:_WITH_CHANGES]:
        lines = untagged(changed_lines_of(request, facts[place])).splitlines()
        entries[place] = "\n  ".join([entries[place], *lines])
    return entries


def _listed(refs: object) -> list[str]:
    found: list[str] = fields.argument("refs", refs, lambda value: fields.items(value, r"\n"))
    return found
