"""The record of what agents have written to the team's facts and no person has looked at.

It lies in `private/.review/`, apart for each worktree, and changes in the fact's own transaction.
A write waits while its fact is as the agent left it and `HEAD` has something else, so an edit by
hand or a commit ends it with no help. A damaged record counts as empty.
"""

import contextlib
import functools
import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from mpfs import limits
from mpfs.errors import MpfsError
from mpfs.git import objects, states
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, is_active, value_of
from mpfs.store import disk, history, ledger, names, stamp
from mpfs.store.layout import Layout, git_folder

if TYPE_CHECKING:
    from mpfs.store.batch import Batch
    from mpfs.store.transaction import Transaction

FOLDER = "private/.review"


class AgentWrite(NamedTuple):
    """All the writes to one fact since a person last saw it."""

    path: str
    origin: str  # its path before the first
    mark: str  # of the fact after the last; empty if its file is gone
    agent: str
    at: str
    last_record: str  # the newest of its history before the first
    was_committed: bool = True  # found out only once it has left the team's folders

    @property
    def has_left(self) -> bool:
        return not self.mark or self.path.startswith("private/")

    @property
    def name(self) -> str:
        return f"{self.at} {self.mark} {self.path}"


class _State(NamedTuple):
    path: str
    data: bytes | None
    fields: Fields | None


class AgentWrites:
    """One vault's record, as it was when first asked. Git runs only once a fact matches it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        own = git_folder(layout.repository) if layout.repository else ""
        is_linked = os.path.exists(f"{own}/commondir")
        self._base = f"{FOLDER}/{names.digest(os.path.basename(own), 12) if is_linked else 'main'}"
        self._writes: dict[str, AgentWrite] = {}
        self._unsaved: dict[str, bytes | None] = {}  # copies, by the path of their write
        for listed in ledger.read_json(layout, f"{self._base}.yaml", limits.HISTORY_BYTES).values():
            with contextlib.suppress(TypeError):
                write = AgentWrite(*listed)
                if all(isinstance(it, str) for it in write[:-1]) and all(map(Place.of, write[:2])):
                    self._writes[write.path] = write

    def at(self, path: str, fields: Fields | None) -> AgentWrite | None:
        """The write that waits for a file with these fields, or with None for one that is gone."""
        write = self._writes.get(path)
        if write is None or write.mark != _mark(fields) or write.name in self._committed:
            return None
        return write

    def waiting(self) -> list[tuple[AgentWrite, Fields | None]]:
        """Each write that waits, with its fact as it is now, the oldest first."""
        found = []
        for path, write in sorted(self._writes.items(), key=lambda item: item[1].at):
            fields = states.parse(states.read(self._layout, path))
            is_back = write.has_left and states.read(self._layout, write.origin) is not None
            if not is_back and self.at(path, fields):
                found.append((write, fields))
        return found

    def before(self, write: AgentWrite) -> bytes | None:
        """The file before the first write. Of a purged fact, only what git has is left."""
        kept = self._unsaved.get(write.path) or states.read(self._layout, self._copy(write.path))
        if kept is None and not write.mark:
            return self.in_head([write.origin]).get(write.origin)
        return kept

    def in_head(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The committed bytes of those of these files that `HEAD` has."""
        named = {f"HEAD:{self._layout.prefix}{path}": path for path in paths}
        if self._layout.repository:
            with contextlib.suppress(MpfsError):
                found = objects.read(self._layout.repository, named)
                return {named[name]: data for name, data in found.items()}
        return {}

    def close(self, files: "Transaction", path: str) -> None:
        self._drop(files, path)
        self._save(files)

    def follow(self, batch: "Batch", agent: str) -> None:
        """Note what a transaction has written. With no `agent`, that ends what waited."""
        files = batch.files
        if f"{self._base}.yaml" in files.written:  # by a review, or as a lost file
            return
        for write in [*self._writes.values()]:
            if write.origin in files.written and write.path not in files.written:
                self._part(files, write)
        touched = [it for it in files.written if Place.of(it) and (agent or it in self._writes)]
        if not any(path in self._writes or not path.startswith("private/") for path in touched):
            return
        is_purge = not any(data and history.place_of(path) for path, data in files.written.items())
        for old, new in self._paired(files, touched):
            if agent:
                self._note(batch, agent, old, new, is_purge=is_purge and new.data is None)
            elif old.data or self._writes[new.path].mark != _mark(new.fields):
                self._drop(files, old.path)  # a lost file that is brought back still waits
        for write in [*self._writes.values()]:
            if write.name in self._known[1]:
                self._drop(files, write.path)
        self._save(files)

    def _part(self, files: "Transaction", write: AgentWrite) -> None:
        """Another fact takes the path that this write left, so it cannot go back there.

        It counts from now on as a deletion there, and as a new fact where it went.
        """
        now = states.parse(states.read(self._layout, write.path))
        is_waiting, before = self.at(write.path, now), self.before(write)
        self._drop(files, write.path)
        if is_waiting:
            self._writes[write.origin] = write._replace(path=write.origin, mark="")
            self._unsaved[write.origin] = before
            if now and is_active(now) and not write.has_left:
                self._writes[write.path] = write._replace(origin=write.path)
        self._save(files)

    def _paired(self, files: "Transaction", paths: list[str]) -> list[tuple[_State, _State]]:
        """Each fact before and after. One that went here and came to an unused path has moved."""
        pairs = [
            (_state(path, states.read(self._layout, path)), _state(path, files.written[path]))
            for path in paths
        ]
        gone = {_identity(old.fields): old for old, new in pairs if old.fields and not new.data}
        for number, (old, new) in enumerate(pairs):
            if new.fields and not old.data and not self.at(new.path, None):
                pairs[number] = gone.pop(_identity(new.fields), old), new
        moved = {old.path for old, new in pairs if old.path != new.path}
        return [(old, new) for old, new in pairs if new.path not in moved]

    def _note(
        self, batch: "Batch", agent: str, old: _State, new: _State, *, is_purge: bool
    ) -> None:
        earlier = self.at(old.path, old.fields)
        if earlier is None and not _needs_review(old, new):
            return
        if earlier:
            first, last_record = _state(earlier.origin, self.before(earlier)), earlier.last_record
        else:
            records = history.names(self._layout, place) if (place := Place.of(old.path)) else []
            first, last_record = old, max(records, default="")
        self._drop(batch.files, old.path)
        write = AgentWrite(new.path, first.path, _mark(new.fields), agent, batch.now, last_record)
        if write.has_left:
            write = write._replace(was_committed=bool(self.in_head([first.path])))
        was_teams = first.fields and not first.path.startswith("private/")
        is_teams = new.fields and not write.has_left and is_active(new.fields)
        is_as_before = first.path == new.path and _is_unchanged(first.fields, new.fields)
        if (was_teams or is_teams) and not is_as_before and (write.was_committed or not is_purge):
            self._writes[new.path] = write
            batch.files.put(self._copy(new.path), None if is_purge else first.data)

    def _drop(self, files: "Transaction", path: str) -> None:
        if self._writes.pop(path, None):
            files.put(self._copy(path), None)

    def _save(self, files: "Transaction") -> None:
        files.put(f"{self._base}.yaml", json.dumps(self._writes).encode() if self._writes else None)

    def _copy(self, path: str) -> str:
        return f"{self._base}/{names.digest(path, 20)}.yaml"

    @functools.cached_property
    def _known(self) -> tuple[set[str], set[str]]:
        """What git said last: the writes that this `HEAD` lacks, and those ever committed."""
        said = ledger.read_json(self._layout, f"{self._base}.head", limits.HISTORY_BYTES)
        lacking = {name for name, head in said.items() if head == self._head}
        return lacking, {name for name, head in said.items() if head is True}

    @functools.cached_property
    def _committed(self) -> set[str]:
        """The names of the writes that a commit has ended. Git is asked once for each `HEAD`."""
        lacking, committed = self._known
        asked = lacking | committed
        new = [write for write in self._writes.values() if write.name not in asked]
        if not new or not self._layout.repository:
            return committed
        found = self.in_head(it.origin if it.has_left else it.path for it in new)
        for write in new:
            if write.has_left:
                is_in = write.was_committed and write.origin not in found
            else:
                is_in = _mark(states.parse(found.get(write.path))) == write.mark
            if is_in:
                committed.add(write.name)
        said = {it.name: it.name in committed or self._head for it in self._writes.values()}
        with contextlib.suppress(MpfsError):
            disk.replace(self._layout.guarded(f"{self._base}.head"), json.dumps(said).encode())
        return committed

    @functools.cached_property
    def _head(self) -> str:
        """A text that changes whenever `HEAD` does, from git's own files."""
        own, common = git_folder(self._layout.project), self._layout.git_dir
        parts: list[object] = []
        with contextlib.suppress(MpfsError):
            parts.append(head := disk.read(f"{own}/HEAD", 4096) or b"")
            if head.startswith(b"ref: "):
                parts.append(disk.read(f"{common}/{os.fsdecode(head[5:].strip())}", 4096))
        tables = (f"{folder}/reftable/tables.list" for folder in (own, common))
        for path in (f"{common}/packed-refs", *tables):
            with contextlib.suppress(OSError):
                parts.append(disk.stamp(path, os.stat(path)))
        return names.digest(ascii(parts), 12)


def _state(path: str, data: bytes | None) -> _State:
    return _State(path, data, states.parse(data))


def _mark(fields: Fields | None) -> str:
    return names.digest(states.signature(fields), 12) if fields else ""


def _identity(fields: Fields) -> tuple[object, ...]:
    return fields["content"], fields.get("created"), fields.get("key")


def _is_unchanged(old: Fields | None, new: Fields | None) -> bool:
    """Whether a fact is the same, or was only stated again or verified."""
    if not (old and new):
        return old == new
    is_as_sure = value_of(new, "confidence") >= value_of(old, "confidence")
    return is_as_sure and set(states.differing(old, new)) <= set(states.CONFIRMED)


def _needs_review(old: _State, new: _State) -> bool:
    """Not the mending of a broken file, which cannot be undone, nor an import of the team's rules.

    Only an import changes a rule's stamp, or its place in its file. Holds, checks and known errors
    are not in that file, so its reviewer would not see what a change does to them.
    """
    if old.data and not old.fields:
        return False
    rule, before = new.fields or {}, old.fields or {}
    if old.path != new.path or not stamp.is_rule(rule) or "outside" in stamp.read(rule):
        return True
    is_in_place = set(states.differing(before, rule)) <= {"seq", "source"}
    is_guarded = bool(stamp.guards(before) or stamp.guards(rule))
    return not is_in_place and (is_guarded or stamp.read(before) == stamp.read(rule))
