"""`check --fix`: recording hand edits, and following renamed code and files.

mpfs raises `version` and adds a record whenever it changes a fact. So a commit that changes one
and does neither is a hand edit, and it stops being one to record once the version has risen.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mpfs.anchors import names
from mpfs.anchors.code import Code
from mpfs.anchors.freshness import drift_of
from mpfs.anchors.moves import Renames, followed
from mpfs.anchors.removals import Listing
from mpfs.errors import FileError
from mpfs.git import log, objects, states
from mpfs.git.log import Change, Commit
from mpfs.index.catalog import Row
from mpfs.index.project import blob_id_of
from mpfs.lookup.rows import live_rows
from mpfs.model import checks, fields
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.review import dead_names
from mpfs.runtime.request import Request
from mpfs.store import gitrun, history
from mpfs.store.batch import Batch, Stored
from mpfs.store.history import Record
from mpfs.store.layout import Layout
from mpfs.text import dates
from mpfs.text.display import count

_AT_ONCE = 200
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Fix(NamedTuple):
    """What was done to a fact's file."""

    path: str
    code: str
    message: str


def fix_all(request: Request) -> list[Fix]:
    """Record edits, then follow renames, which would raise the version that shows an edit."""
    top = request.layout.repository
    if top and _is_merging(top):
        request.warn("nothing is fixed in the middle of a merge; commit it, then run this again")
        return []
    done = _record_edits(request, top)
    if top:
        done += _follow_renames(request, top)
        done += _follow_globs(request, top)
    return done


def _record_edits(request: Request, top: str | None) -> list[Fix]:
    layout, rows, copies = request.layout, request.visible.all(), request.copies.recorded()
    in_git = {row.place: row.fields for row in rows if top and row.place.committed}
    found = _Committed(layout, top).edits(in_git, copies) if top and in_git else {}
    for row in rows:
        if row.place not in found:
            found[row.place] = _since_copy(layout, row.place, row.fields, copies.get(row.path))

    def record(batch: Batch, stored: Stored) -> Fix:
        made = found[stored.place]
        for before, commit in made:
            if commit:  # the same record in every clone, so two that fix it merge as one
                said = {"action": "edit", "at": dates.from_timestamp(commit.time)}
                batch.add_record(stored.place, said | {"by": commit.author, "fact": before})
            else:
                batch.record(stored.place, before, "edit")
        old = states.version(stored.fields)
        version = max(old, states.version(made[0].before) + len(made))
        batch.save(stored.place, stored.file, {"version": version} if version != old else {})
        message = f"recorded {count(len(made), 'hand edit')}; this is version {version}"
        return Fix(stored.place.path, "hand-edit", message)

    done = _mend(request, [row for row in rows if found[row.place]], record)
    # A file whose version was raised by hand has not been written, but it is accounted for.
    request.copies.wrote({each.path: states.read(layout, each.path) for each in done})
    return done


def _follow_renames(request: Request, top: str) -> list[Fix]:
    code = Code(request.layout, request.project)
    renames = Renames(top, request.project, code)
    found: dict[Place, dict[str, object]] = {}
    rows = [
        row
        for row in live_rows(request, request.visible.anchored())
        if (d := drift_of(request, row)) and d.stale
    ]
    for row in rows:
        found[row.place] = followed(request, renames.follow(row.fields), code, renames)

    def follow(batch: Batch, stored: Stored) -> Fix:
        about = batch.change(stored, found[stored.place], "rename").fields["about"]
        message = f"followed renamed code; it is about {', '.join(about)}"
        return Fix(stored.place.path, "renamed", message)

    moved = [row for row in rows if states.differing(row.fields, row.fields | found[row.place])]
    return _mend(request, moved, follow)


def _follow_globs(request: Request, top: str) -> list[Fix]:
    """Rewrite the globs whose files were renamed, in commits or in the index."""
    renames = Renames(top, request.project, Code(request.layout, request.project))
    lost = {(dead.row.path, dead.name) for dead in dead_names.find(request)}
    staged = Listing(each.path for each in log.since(top, "HEAD", "--cached", "--diff-filter=D"))
    tracked = Listing(gitrun.listed(top, []))
    found: dict[Place, Fields] = {}
    rows = live_rows(request)
    for row in rows:
        gone = {
            name.glob
            for name in names.globs_of(row.fields)
            if (row.path, name) in lost or (staged.has(name.glob) and not tracked.has(name.glob))
        }
        if gone and (changes := _with_globs_moved(row.fields, gone, renames)):
            found[row.place] = changes

    def follow(batch: Batch, stored: Stored) -> Fix:
        before = names.globs_of(stored.fields)
        after = names.globs_of(batch.change(stored, found[stored.place], "rename").fields)
        new = ", ".join(dict.fromkeys(name.glob for name in after if name not in before))
        return Fix(stored.place.path, "renamed", f"followed renamed files to {new}")

    return _mend(request, [row for row in rows if row.place in found], follow)


def _with_globs_moved(old: Fields, gone: set[str], renames: Renames) -> Fields:
    """The changes that give the `gone` globs, and the exceptions beside them, today's names."""

    def moved(listed: list[str]) -> list[str]:
        if all(_renamed(glob, renames) == glob for glob in gone.intersection(listed)):
            return listed
        return [_renamed(g, renames) if g in gone or g.startswith("!") else g for g in listed]

    specs = [dict(spec) for spec in old.get("checks", ())]
    for spec in specs:
        for key in names.glob_keys(spec):
            if (new := moved(listed := checks.listed(spec, key))) != listed:
                spec[key] = ", ".join(new) if isinstance(spec[key], str) else new
    changes = {"applies_to": moved(old.get("applies_to", [])), "checks": specs}
    return {name: value for name, value in changes.items() if value != old.get(name, [])}


def _renamed(glob: str, renames: Renames) -> str:
    sign, path = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    old = path.removeprefix("./").strip("/")
    if not old or (new := renames.now_at(old)) == old:
        return glob
    # Without a slash in it, a glob would match in every folder.
    is_rooted = path.startswith("/") or ("/" in path.rstrip("/") and "/" not in new)
    return f"{sign}{'/' * is_rooted}{new}{'/' * path.endswith('/')}"


def _mend(request: Request, rows: list[Row], change: Callable[[Batch, Stored], Fix]) -> list[Fix]:
    """Apply `change` to each file. One that has changed since it was read is left for next time."""
    done = []
    for start in range(0, len(rows), _AT_ONCE):

        def write(batch: Batch, share: list[Row] = rows[start : start + _AT_ONCE]) -> list[Fix]:
            loaded = ((row, _load(batch, row)) for row in share)
            return [change(batch, now) for row, now in loaded if now and now.fields == row.fields]

        done += request.write(write, allow_secret=None)
    return done


def _load(batch: Batch, row: Row) -> Stored | None:
    try:
        return batch.load(row.place)
    except FileError:
        return None


class _Edit(NamedTuple):
    """The state that an edit replaced, and the commit that made it, if one has."""

    before: Fields
    commit: Commit | None = None


def _is_merging(top: str) -> bool:
    """Whether a merge is under way, in which the other side's changes look like hand edits."""
    folder = os.fsdecode(gitrun.attempt(top, "rev-parse", "--absolute-git-dir") or b"").strip()
    return any(os.path.exists(f"{folder}/{name}") for name in _UNFINISHED)


def _since_copy(layout: Layout, place: Place, now: Fields, copy: bytes | None) -> list[_Edit]:
    """The hand edit made since this machine last wrote the fact, if there is one."""
    if copy is None or copy == states.read(layout, place.path):
        return []
    before = states.parse(copy)
    is_edited = states.is_last_write(place, before, now, history.read(layout, place))
    return [_Edit(before)] if before and is_edited else []


class _Committed:
    """What git knows of every committed fact's past, read in a few runs."""

    def __init__(self, layout: Layout, top: str) -> None:
        self._layout, self._top = layout, top
        folders, head = objects.committed_folders(layout), objects.find(top, "HEAD")
        self._head = objects.tree(top, head.id, folders) if head else {}
        self._changes: dict[str, list[tuple[Commit, Change]]] = defaultdict(list)
        self._records: dict[tuple[str, str], list[str]] = defaultdict(list)
        for commit in log.commits(top, folders):
            for change in commit.changes:
                if record := states.record_of(layout.prefix, change.path):
                    self._records[commit.id, record[0]].append(record[1])
                else:
                    self._changes[change.path].append((commit, change))
        self._blobs: dict[str, bytes] = {}

    def edits(
        self, facts: dict[Place, Fields], copies: dict[str, bytes]
    ) -> dict[Place, list[_Edit]]:
        """Each fact's unrecorded hand edits, oldest first."""
        dirty = {place for place in facts if self._differs_from_head(place)}
        changed = (change for place in facts for _, change in self._modifications(place))
        blobs = [blob for change in changed for blob in (change.old, change.new)]
        self._blobs = objects.read(self._top, [*blobs, *map(self._in_head, dirty)])
        found = {}
        for place, now in facts.items():
            latest = self._uncommitted(place, now, copies.get(place.path)) if place in dirty else []
            version = states.version(latest[0].before if latest else now)
            found[place] = [*reversed([*self._in_commits(place, version)]), *latest]
        return found

    def _in_head(self, place: Place) -> str:
        entry = self._head.get(self._layout.prefix + place.path)
        return entry.blob if entry else ""

    def _differs_from_head(self, place: Place) -> bool:
        return blob_id_of(states.read(self._layout, place.path) or b"") != self._in_head(place)

    def _modifications(self, place: Place) -> Iterator[tuple[Commit, Change]]:
        """The commits that changed the file since its creation, newest first, without merges."""
        for commit, change in self._changes.get(self._layout.prefix + place.path, ()):
            if len(commit.parents) < 2:
                if not (change.old and change.new):
                    return
                yield commit, change

    def _uncommitted(self, place: Place, now: Fields, copy: bytes | None) -> list[_Edit]:
        """The hand edit since HEAD; or, if mpfs has written the fact after that, since its copy."""
        head = states.parse(self._blobs.get(self._in_head(place)))
        if head is None:
            return _since_copy(self._layout, place, now, copy)
        folder = self._layout.prefix + place.history
        records = [
            record
            for name, record in history.by_name(self._layout, place).items()
            if f"{folder}/{name}" not in self._head and states.is_in_effect(record, now)
        ]
        if not records:
            return [_Edit(head)] if _is_by_hand(head, now, []) else []
        edits = _since_copy(self._layout, place, now, copy)
        if edits and not states.is_same(records[0]["fact"], history.redacted(head)):
            # HEAD may have moved under the write, as with a stash, bringing changes of its own.
            mine = set(states.differing(edits[0].before, now)) & set(states.differing(head, now))
            return edits if mine else []
        return edits

    def _in_commits(self, place: Place, version: int) -> Iterator[_Edit]:
        seen: list[Fields] = []
        for commit, change in self._modifications(place):
            old, new = (states.parse(self._blobs.get(blob)) for blob in (change.old, change.new))
            if new and states.version(new) != version:
                return
            if old is None or old in seen or states.version(old) != version:
                continue
            names = self._records.get((commit.id, place.history), [])
            records = [
                history.by_name(self._layout, place).get(name, {"action": ""}) for name in names
            ]
            if new is None or _is_by_hand(old, new, records):
                seen.append(old)
                yield _Edit(old, commit)


def _is_by_hand(old: Fields, new: Fields, records: list[Record]) -> bool:
    """Whether a change has more than mpfs explains by the `records` that came with it.

    `git commit -a` leaves them behind, being new files.
    """
    if any(record["action"] not in states.CONFIRMING for record in records):
        return False
    confirmed = fields.confirmed(fields.value_of(old, "confidence")) == new.get("confidence")
    explained = states.CONFIRMED if records or confirmed else ("verified",)
    return any(name not in explained for name in states.differing(old, new))
