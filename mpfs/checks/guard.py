"""Checks at the moments of a conversation: before and after a tool, and at the stop."""

import functools
import itertools
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mpfs.checks import gitchanges
from mpfs.checks.change import UNREAD, FileChange, text_of, with_renames
from mpfs.checks.journal import Journal, digest
from mpfs.checks.judge import Breach, Judge
from mpfs.checks.rulebook import Rulebook
from mpfs.model import about_paths, checks
from mpfs.runtime.request import Request
from mpfs.store import gitrun
from mpfs.text import shell
from mpfs.text.edits import Edit

Decision = Literal["", "hold", "ask", "block", "continue"]

_MOST_CONTINUED = 3  # times in one turn, however many new breaches the mending brings
# A line of nothing but these runs no generator, so what it writes is written by hand.
_PLAIN_TOOLS = frozenset(
    """cat cd cp echo git head ls mkdir mv perl printf rm sed tail tee touch truncate
    add-content remove-item set-content""".split()  # noqa: SIM905
)


class Ruling(NamedTuple):
    """With no `decision`, the breaches are only told. They are `overridden` on a second try."""

    breaches: Sequence[Breach] = ()
    decision: Decision = ""
    is_overridden: bool = False


class ToolCall(NamedTuple):
    """Paths are the repository's. `id` is the same when one call is asked about twice."""

    id: str
    edits: Sequence[Edit] = ()
    command: str = ""
    is_powershell: bool = False
    written: Sequence[str] = ()  # by the command
    removed: Sequence[str] = ()  # these may be folders, or hold wildcards


class Guard:
    def __init__(self, request: Request, session: str | None) -> None:
        self._request, self._session, self._top = request, session, request.layout.project
        self.book = Rulebook(request)
        self._left: dict[str, str] = {}  # by path, the digest of the text that an edit will leave

    @functools.cached_property
    def _journal(self) -> Journal:
        return Journal(self._request, self.book, self._session)

    @functools.cached_property
    def _judge(self) -> Judge:
        judge = Judge(self.book, self._warn)
        judge.runaways |= self._journal.listed("runaways")
        return judge

    def before(self, call: ToolCall, *, can_ask: bool) -> Ruling:
        """Judge a call that has not run. `refused` or `allowed` must follow."""
        if not self._has_checks(call):
            return Ruling()
        breaches = [*self._of_edits(call), *self._of_command(call)]
        levels = {breach.rule.check.level for breach in breaches}
        if "block" in levels or ("ask" in levels and not can_ask):
            return Ruling(breaches, "block")
        if "hold" in levels and self._journal.is_kept and not self._was_tried(call):
            return Ruling(breaches, "hold")
        return Ruling(breaches, "ask" if "ask" in levels else "", "hold" in levels)

    def refused(self, call: ToolCall, ruling: Ruling) -> None:
        if ruling.decision == "hold":
            self._journal.add(tried=_identity(call), call=call.id)

    def allowed(self, call: ToolCall, ruling: Ruling) -> None:
        """Note what the call is about to change, for the stop."""
        if not self._has_checks(call):
            return
        # The user has decided on these, or the agent has been told and need not act.
        ended = [_mark(it) for it in ruling.breaches if it.rule.check.level in ("ask", "tell")]
        for path in dict.fromkeys(p for edit in call.edits for p in (edit.source, edit.path) if p):
            before = gitchanges.on_disk(self._top, path)
            self._journal.will_edit(path, before, left=self._left.get(path), told=ended)
        if call.command:
            run = shell.simple_commands(call.command, powershell=call.is_powershell)
            wanted = (rule.check for rule in self.book.of_kind("run"))
            met = [it.mark for it in wanted if shell.matching(checks.listed(it.spec, "run"), run)]
            self._journal.will_run(call.command, met)

    def after(self, call: ToolCall) -> Ruling:
        """Judge an edit whose text was not shown beforehand, or that turned out otherwise."""
        if not self._has_checks(call):
            return Ruling()
        journal, breaches = self._journal, []
        if call.command:
            journal.has_run(call.command)
        for edit in call.edits:
            now = gitchanges.on_disk(self._top, edit.path)
            notes = [note for note in journal.turn if note.get("edit") == edit.path]
            if notes and notes[-1].get("left") == digest(text_of(now)):
                journal.has_edited(edit.path, now)
                continue
            is_known, before = journal.before_turn(edit.path)
            if not is_known:
                journal.will_edit(edit.path, before := self._unseen_original(edit, now))
            journal.has_edited(edit.path, now)
            if change := gitchanges.against(edit.path, [before], now):
                breaches += self._judge.texts([change], journal.changes)
                breaches += [] if is_known else self._judge.by_hand(change, self._is_committed)
        new = [it for it in breaches if _mark(it) not in journal.listed("seen", journal.turn)]
        if new:
            ended = [_mark(it) for it in new if it.rule.check.level == "tell"]
            journal.add(seen=[_mark(it) for it in new], told=ended)
        return Ruling(new)

    def stop(self, call_id: str) -> Ruling:
        """Judge all that the turn changed. Each breach makes it go on once."""
        journal = self._journal
        if not journal.turn:
            return Ruling()
        changes = journal.changes()
        earlier = [note for note in journal.turn if note.get("call") != call_id]
        told = journal.listed("told", earlier)
        told |= journal.listed(
            "told_for_good", [n for n in journal.notes if n.get("call") != call_id]
        )
        breaches = [
            *self._judge.texts(changes),
            *self._judge.unaccompanied(changes, journal.listed("changed")),
            *self._not_run(changes),
        ]
        new = [it for it in breaches if _mark(it) not in told]
        is_spent = sum("continued" in note for note in earlier) >= _MOST_CONTINUED
        if is_spent or all(it.rule.check.level == "tell" for it in new):
            journal.settle([path for it in changes for path in (it.path, it.source)])
            return Ruling(new)
        lasting = [_mark(it) for it in new if it.rule.check.kind == "change"]
        journal.add(continued=True, call=call_id, told=[*map(_mark, new)], told_for_good=lasting)
        return Ruling(new, "continue")

    def _has_checks(self, call: ToolCall) -> bool:
        for path in (*(edit.path for edit in call.edits), *call.written, *call.removed):
            self.book.for_file(path)
        return self.book.has_any()

    def _of_edits(self, call: ToolCall) -> list[Breach]:
        changes: dict[str, FileChange] = {}
        breaches = []
        for edit in call.edits:
            source = edit.source or edit.path
            if not (self.book.for_file(edit.path) or self.book.for_file(source)):
                continue
            was = FileChange.of_bytes(source, gitchanges.on_disk(self._top, source), b"")
            after = edit.applied(changes[source].after if source in changes else was.before)
            for path in dict.fromkeys((source, edit.path)):
                touched = FileChange(path, was.before if path == source else None, after or "")
                breaches += self._judge.by_hand(touched, self._is_committed)
            if was.is_text and (edit.removes or after is not None):
                new = None if edit.removes else (after or "").encode(errors="replace")
                old = None if was.before is None else was.before.encode()
                changes[edit.path] = FileChange.of_bytes(edit.path, old, new, source)
                self._left[edit.path] = digest(changes[edit.path].after)
        made = with_renames(list(changes.values()))
        return breaches + self._judge.texts(made, self._journal.changes)

    def _of_command(self, call: ToolCall) -> list[Breach]:
        if not call.command:
            return []
        breaches = self._judge.command(shell.spellings(call.command, powershell=call.is_powershell))
        if not ((call.written or call.removed) and self.book.of_kind("protect")):
            return breaches
        run = shell.simple_commands(call.command, powershell=call.is_powershell)
        if all(words.program.lower() in _PLAIN_TOOLS for words in run):
            files = [it for it in call.written if not os.path.isdir(os.path.join(self._top, it))]
            files += [file for path in call.removed for file in self._files_at(path)]
            for path in filter(self.book.for_file, files):
                change = FileChange.of_bytes(path, gitchanges.on_disk(self._top, path), b"")
                breaches += self._judge.by_hand(change, self._is_committed)
        return breaches

    def _files_at(self, path: str) -> list[str]:
        """A file, or the tracked files that a folder or a wildcard stands for."""
        if os.path.isfile(os.path.join(self._top, path)):
            return [path]
        tracked = gitrun.listed(self._top, [about_paths.fixed_part(path)])
        return [file for file in tracked if about_paths.covers(path, file)]

    def _not_run(self, changes: list[FileChange]) -> list[Breach]:
        """Of `when` with `run`. What that command changes, as a formatter does, is no news."""
        journal, runs, breaches = self._journal, self._journal.commands(), list[Breach]()
        for rule, triggers in self._judge.triggers(changes, "run").items():
            last = max((run.ended for run in runs if rule.check.mark in run.satisfied), default=0)
            later = (it for it in triggers if journal.changed_at(it.path) > last)
            breaches += itertools.islice(later, 1)
        return breaches

    def _unseen_original(self, edit: Edit, now: bytes | None) -> bytes | None:
        """A file as it was before an edit of which no hook heard in time."""
        if (text := edit.undone(text_of(now) or "")) is not None and edit.replacements:
            return text.encode(errors="replace")
        if not self._request.layout.repository:
            return None if edit.whole is not None else UNREAD
        return gitchanges.versions(self._top, "HEAD", [edit.path]).get(edit.path)

    def _is_committed(self, path: str) -> bool:
        is_in_git = bool(self._request.layout.repository)
        return is_in_git and path in gitchanges.versions(self._top, "HEAD", [path])

    def _was_tried(self, call: ToolCall) -> bool:
        identity, notes = _identity(call), self._journal.notes
        return any(it.get("tried") == identity and it["call"] != call.id for it in notes)

    def _warn(self, message: str) -> None:
        self._request.warn(message)
        self._journal.add(runaways=sorted(self._judge.runaways))


def _identity(call: ToolCall) -> str:
    return digest(call.edits, " ".join(call.command.split()))


def _mark(breach: Breach) -> str:
    """The same for a breach that has only moved within its file, or that another file sets off."""
    is_whole = "when" in breach.rule.check.spec
    return digest(breach.rule.check.mark, *(() if is_whole else (breach.path, breach.text)))
