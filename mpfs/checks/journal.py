"""What a conversation has changed, told apart from what its user changed in the same tree.

Hooks only append to a journal in the user's cache, so they need no lock. A file counts as the
conversation's if an edit tool named it, or if it changed while one of its shell commands ran.
"""

import contextlib
import hashlib
import json
import math
import os
import time
from collections.abc import Iterator
from typing import Any

from mpfs.checks import gitchanges
from mpfs.checks.change import UNREAD, FileChange, is_checkable, with_renames
from mpfs.checks.rulebook import Rulebook
from mpfs.git import log, objects
from mpfs.runtime.request import Request
from mpfs.store import disk, gitrun, home
from mpfs.text.dates import DAY

Note = dict[str, Any]

_KEPT_DAYS = 14
_READ_BYTES = 1024 * 1024
_MOST_COPIES = 2_000
_CLOCK_TICK = 0.02  # a file's time may lag the clock by this much
_NO_COPY = ""


class Journal:
    """A subagent shares its parent's. Without a session or a writable cache, nothing is kept."""

    def __init__(self, request: Request, book: Rulebook, session: str | None) -> None:
        self._top, self._is_in_git = request.layout.project, bool(request.layout.repository)
        self._book = book
        name = digest(self._top, request.agent, (session or "").partition("/")[0])
        self._folder = next(home.writable("cache", "work"), "") if session else ""
        self._folder = self._folder and os.path.join(self._folder, name)
        self.notes = list(self._read()) if self._folder else []

    @property
    def is_kept(self) -> bool:
        return bool(self._folder)

    @property
    def turn(self) -> list[Note]:
        """The notes since the last stop that found nothing more to say."""
        ends = (at + 1 for at, note in enumerate(self.notes) if "settled" in note)
        return self.notes[max(ends, default=0) :]

    def listed(self, name: str, notes: list[Note] | None = None) -> set[Any]:
        """All that the notes list under this name."""
        return {
            it for note in (self.notes if notes is None else notes) for it in note.get(name, ())
        }

    def add(self, **note: object) -> None:
        self.notes.append(note := note | {"at": time.time()})
        if self._folder:
            self._make_folder()
            with open(os.path.join(self._folder, "journal"), "ab") as file:
                file.write(f"{json.dumps(note)}\n".encode())

    def will_edit(self, path: str, before: bytes | None, **note: object) -> None:
        is_first = not any(each.get("edit") == path for each in self.turn)
        self.add(edit=path, before=self._copy(path, before) if is_first else None, **note)

    def will_run(self, command: str, satisfied: list[int]) -> None:
        """Before a turn's first command, this sets aside what is uncommitted."""
        if self._is_in_git and self._folder and not any("shell" in note for note in self.turn):
            self.add(shell="")  # so that a slow git is not waited for again
            head, changes = gitchanges.status(self._top)
            copies = {
                it.path: self._copy(it.path, gitchanges.on_disk(self._top, it.path))
                if number < _MOST_COPIES and self._book.for_file(it.path)
                else _NO_COPY
                for number, it in enumerate(changes)
            }
            self.add(head=head, dirty=self._keep(json.dumps(copies).encode()))
        self.add(shell=digest(command), runs=satisfied)

    def has_run(self, command: str) -> None:
        if any(note.get("shell") == digest(command) for note in self.turn):
            self.add(ended=digest(command))

    def commands(self) -> Iterator[tuple[Note, float]]:
        """Each command of the turn, and when it ended. A client may not say; the next note does."""
        turn = self.turn
        for at, note in enumerate(turn):
            if note.get("shell"):
                ends = (it["at"] for it in turn[at:] if it.get("ended") == note["shell"])
                others = (it["at"] for it in turn[at + 1 :] if it.get("shell") != note["shell"])
                yield note, next(ends, None) or next(others, math.inf)

    def changed_at(self, path: str) -> float:
        """When a file last changed; for one that is gone, when its folder did."""
        whole = os.path.join(self._top, path)
        while not os.path.lexists(whole):
            whole = os.path.dirname(whole)
        status = os.lstat(whole)
        return status.st_mtime if os.name == "nt" else status.st_ctime

    def changes(self) -> list[FileChange]:
        """What this turn has done to each file, whether or not it has committed that."""
        earlier: dict[str, list[bytes | None]] = {}
        start = next((note for note in self.turn if "head" in note), None)
        edits = {note["edit"]: note for note in reversed(self.turn) if "edit" in note}
        if start:
            earlier = self._before_commands(start, edits)
        for path, note in edits.items():
            if path not in earlier or (start and note["at"] < start["at"]):
                earlier[path] = [self._copied(note["before"]), *earlier.get(path, [])[1:]]
        found = (
            gitchanges.against(path, versions, gitchanges.on_disk(self._top, path))
            for path, versions in sorted(earlier.items())
        )
        return with_renames([change for change in found if change])

    def before_turn(self, path: str) -> tuple[bool, bytes | None]:
        """Whether an edit of this turn has named the file, and what it held then."""
        first = next((note for note in self.turn if note.get("edit") == path), None)
        return bool(first), self._copied(first["before"]) if first else None

    def settle(self, changed: list[str]) -> None:
        """End the turn. From here on, whatever is in the tree is old."""
        if self.turn:
            self.add(settled=True, changed=sorted(set(changed) - self.listed("changed")))
            disk.remove_tree(os.path.join(self._folder, "copies"))

    def _before_commands(
        self, start: Note, edits: dict[str, Note]
    ) -> dict[str, list[bytes | None]]:
        """Each file that a command changed: as it was, then as any commit of others has it."""
        top, head = self._top, start["head"]
        dirty = json.loads(self._copied(start["dirty"]).removeprefix(UNREAD) or "{}")  # type: ignore[union-attr]
        now, uncommitted = gitchanges.status(top)
        base = _without_own_commits(top, head, now)
        paths = {*dirty, *(change.path for change in uncommitted)}
        if now != base:
            paths |= (
                {it.path for it in log.between(top, base, now)}
                if base
                else {*objects.tree(top, now)}
            )
        spans = [(note["at"] - _CLOCK_TICK, end) for note, end in self.commands()]
        own = [
            p for p in paths if p in edits or any(a <= self.changed_at(p) <= b for a, b in spans)
        ]
        merging = objects.find(top, "MERGE_HEAD") if own else None
        commits = dict.fromkeys([head, base, merging.id if merging else head])
        was, *others = (gitchanges.versions(top, commit, own) for commit in commits)
        return {
            path: [
                self._copied(dirty[path]) if path in dirty else was.get(path),
                *(each.get(path) for each in others),
            ]
            for path in own
        }

    def _copy(self, path: str, data: bytes | None) -> str | None:
        return None if data is None else self._keep(data) if is_checkable(data) else _NO_COPY

    def _keep(self, data: bytes) -> str:
        name = hashlib.blake2b(data, digest_size=12).hexdigest()
        if self._folder:
            self._make_folder()
            os.makedirs(os.path.join(self._folder, "copies"), exist_ok=True)
            with contextlib.suppress(FileExistsError):
                disk.write_new(os.path.join(self._folder, "copies", name), data, sync=False)
        return name

    def _copied(self, name: str | None) -> bytes | None:
        if name is None:
            return None
        try:
            with open(os.path.join(self._folder, "copies", name), "rb") as file:
                return file.read()
        except OSError:
            return UNREAD

    def _read(self) -> Iterator[Note]:
        with (
            contextlib.suppress(OSError),
            open(os.path.join(self._folder, "journal"), "rb") as file,
        ):
            file.seek(max(os.fstat(file.fileno()).st_size - _READ_BYTES, 0))
            for line in file:
                with contextlib.suppress(ValueError):
                    yield json.loads(line)

    def _make_folder(self) -> None:
        """A new conversation clears away the journals that have long been idle."""
        if os.path.isdir(self._folder):
            return
        os.makedirs(self._folder, 0o700, exist_ok=True)
        for entry in os.scandir(os.path.dirname(self._folder)):
            with contextlib.suppress(OSError):
                if time.time() - entry.stat().st_mtime > _KEPT_DAYS * DAY:
                    disk.remove_tree(entry.path)


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=10).hexdigest()


def _without_own_commits(top: str, start: str, now: str) -> str:
    """The commit that HEAD was last moved to by anything but `git commit`, such as a pull."""
    if now == start:
        return start
    moves = gitrun.attempt(top, "log", "-g", "-n200", "--no-show-signature", "--format=%H %gs")
    for move in os.fsdecode(moves or b"").splitlines():
        commit, _, how = move.partition(" ")
        if commit == start or not how.startswith(("commit:", "commit (amend)", "commit (initial)")):
            return commit
    return now if start else ""
