"""What a conversation has changed, told apart from what its user changed in the same tree.

Hooks only append to a journal in the user's cache, so they need no lock. A file counts as the
conversation's if an edit tool named it, or if it changed while one of its shell commands ran.
"""

import contextlib
import hashlib
import json
import math
import os
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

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
_MOST_MOVES = 5  # of HEAD to others' commits; the files of each are read
_COMMITTED = ("commit:", "commit (amend)", "commit (initial)")  # as the reflog says it
_REBASED = r"[^:]*\((?:pick|reword|edit|squash|fixup|continue|finish)\):"


class ShellCall(NamedTuple):
    """A shell command. One that `is_doubtful` never ended, so the user may have turned it down."""

    began: float
    ended: float
    satisfied: list[int]  # the marks of the checks that ask for it
    is_doubtful: bool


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
        """The first edit of a file keeps a copy, and says whether a command has been at it."""
        self._set_aside_users_lines()
        if not any(each.get("edit") == path for each in self.turn):
            is_begun = self._is_by_command(path, self.commands())
            note |= {"before": self._copy(before), "begun": is_begun}
        self.add(edit=path, **note)

    def has_edited(self, path: str, now: bytes | None, **note: object) -> None:
        self.add(edited=path, text=self._copy(now), time=self.changed_at(path), **note)

    def will_run(self, command: str, satisfied: list[int]) -> None:
        """Before a turn's first command, this sets aside what is uncommitted."""
        self._set_aside_users_lines()
        if self._is_in_git and self._folder and not any("shell" in note for note in self.turn):
            self.add(shell="")  # so that a slow git is not waited for again
            head, changes = gitchanges.status(self._top)
            covered = [it.path for it in changes if self._book.for_file(it.path)][:_MOST_COPIES]
            copies: dict[str, str | None] = {it.path: _NO_COPY for it in changes}
            copies |= {path: self._copy(gitchanges.on_disk(self._top, path)) for path in covered}
            stash = gitrun.attempt(self._top, "rev-parse", "-q", "--verify", "refs/stash") or b""
            dirty = self._keep(json.dumps(copies).encode())
            self.add(head=head, dirty=dirty, stash=stash.decode().strip())
        self.add(shell=digest(command), runs=satisfied)

    def has_run(self, command: str) -> None:
        """Another hook may have rewritten the command; it is then taken for the last one."""
        begun = [note["shell"] for note in self.turn if note.get("shell")]
        if begun:
            self.add(ended=digest(command) if digest(command) in begun else begun[-1])

    def commands(self) -> list[ShellCall]:
        """Those of this turn. Where a client does not say when one ended, the next note does."""
        says_ends = any("ended" in note or "edited" in note for note in self.notes)
        runs, ends, following = [], dict[str, float](), math.inf
        for note in reversed(self.turn):
            if "ended" in note:
                ends[note["ended"]] = note["at"]
            elif note.get("shell"):
                end = ends.pop(note["shell"], None)
                runs.append(
                    ShellCall(note["at"], end or following, note["runs"], says_ends and not end)
                )
            following = note["at"]
        return runs

    def changed_at(self, path: str) -> float:
        """When a file last changed; for one that is gone, when its folder did."""
        whole = os.path.join(self._top, path)
        while not os.path.lexists(whole):
            whole = os.path.dirname(whole)
        status = os.lstat(whole)
        return status.st_mtime if os.name == "nt" else status.st_ctime

    def changes(self) -> list[FileChange]:
        """What this turn has done to each file, whether or not it has committed that."""
        self._set_aside_users_lines()
        turn = self.turn
        start = next((note for note in turn if "head" in note), None)
        edits = {note["edit"]: note for note in reversed(turn) if "edit" in note}
        earlier = self._before_commands(start, edits) if start else {}
        for path, note in edits.items():
            if not (path in earlier and note.get("begun")):
                earlier[path] = [self._before(note), *earlier.get(path, [])[1:]]
        for note in turn:
            if "users" in note and note["edited"] in earlier:
                earlier[note["edited"]].append(self._copied(note["users"]))
        found = (
            gitchanges.against(path, versions, gitchanges.on_disk(self._top, path))
            for path, versions in sorted(earlier.items())
        )
        return with_renames([change for change in found if change])

    def before_turn(self, path: str) -> tuple[bool, bytes | None]:
        """Whether an edit of this turn has named the file, and what it held then."""
        first = next((note for note in self.turn if note.get("edit") == path), None)
        return bool(first), self._before(first) if first else None

    def settle(self, changed: list[str]) -> None:
        """End the turn. From here on, whatever is in the tree is old."""
        if self.turn:
            self.add(settled=True, changed=sorted(set(changed) - self.listed("changed")))
            disk.remove_tree(os.path.join(self._folder, "copies"))

    def _before(self, edit: Note) -> bytes | None:
        return self._copied(edit.get("before", _NO_COPY))

    def _is_by_command(self, path: str, runs: list[ShellCall]) -> bool:
        """A file that is gone may have gone at any time up to its folder's last change."""
        when, is_there = self.changed_at(path), os.path.lexists(os.path.join(self._top, path))
        return any(
            run.began - _CLOCK_TICK <= when and (when <= run.ended or not is_there)
            for run in runs
            if not run.is_doubtful
        )

    def _set_aside_users_lines(self) -> None:
        """Note the lines that an edited file has gained outside the conversation's calls."""
        last = {note.get("edit") or note.get("edited"): note for note in self.turn}
        runs = self.commands()
        for path, note in last.items():
            if not (path and "edited" in note) or self.changed_at(path) == note["time"]:
                continue
            if not self._is_by_command(path, runs):
                now = gitchanges.on_disk(self._top, path)
                change = FileChange.of_bytes(path, self._copied(note["text"]), now)
                lines = "\n".join(change.lines[place] for place in change.added)
                self.has_edited(path, now, **{"users": self._copy(lines.encode())} if lines else {})

    def _before_commands(
        self, start: Note, edits: dict[str, Note]
    ) -> dict[str, list[bytes | None]]:
        """Each file that a command changed: as it was, then as any commit of others has it."""
        top, head = self._top, start["head"]
        dirty = json.loads((self._copied(start["dirty"]) or b"").removeprefix(UNREAD) or "{}")
        now, uncommitted = gitchanges.status(top)
        made, brought = _moves(top, head, now)
        commits = log.commits(top, [], "--no-walk", *made, start=made[0]) if made else []
        changes = [*uncommitted, *(change for commit in commits for change in commit.changes)]
        runs = self.commands()
        paths = {*dirty, *(change.path for change in changes)}
        own = [path for path in paths if path in edits or self._is_by_command(path, runs)]
        was = gitchanges.versions(top, head, own)
        found = {it: [self._copied(dirty[it]) if it in dirty else was.get(it)] for it in own}
        stash = start.get("stash")
        for commit in [*brought[-_MOST_MOVES:], *((stash, f"{stash}^3") if stash else ())]:
            for path, data in gitchanges.versions(top, commit, own).items():
                found[path].append(data)
        if own and (merging := objects.find(top, "MERGE_HEAD")):
            theirs = gitchanges.versions(top, merging.id, own)
            return {path: [*versions, theirs.get(path)] for path, versions in found.items()}
        return found

    def _copy(self, data: bytes | None) -> str | None:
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


def _moves(top: str, start: str, now: str) -> tuple[list[str], list[str]]:
    """The commits that were made since `start`, and those that a pull or the like has brought."""
    if now == start:
        return [], []
    reflog = gitrun.attempt(top, "log", "-g", "-n200", "--no-show-signature", "--format=%H %gs")
    moves = [line.partition(" ")[::2] for line in os.fsdecode(reflog or b"").split("\n")[:-1]]
    visited = [commit for commit, _ in moves]
    if start and start not in visited:
        return [], [now]
    made, brought, carrying = [], [], set[str]()  # the last hold what was made
    for commit, how in reversed(moves[: visited.index(start) if start else None]):
        if how.startswith(_COMMITTED):
            made.append(commit)
        elif made and (how.startswith("commit (merge)") or ": Merge made by" in how):
            brought.append(f"{commit}^2")
        elif commit not in carrying and not (made and re.match(_REBASED, how)):
            brought.append(commit)
            continue
        carrying.add(commit)
    return made, brought
