"""One timeline from a fact's history records and git commits.

Each commit is a step from one state to the next, and so is the working tree. The records that a
step added explain its changes; what they leave unexplained was edited by hand.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.anchors.code import Code
from mpfs.git import log, objects, states
from mpfs.git.log import Change, Commit
from mpfs.git.sight import Sight
from mpfs.index.project import blob_id_of
from mpfs.lookup.refs import resolve_ref
from mpfs.lookup.rows import facts_of
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.runtime.revision import sight
from mpfs.store import history
from mpfs.store.history import Record
from mpfs.store.layout import Layout
from mpfs.text import dates

_MOST_MOVES = 20
# Git reads a whole history folder at each commit to find one new record. So it is asked only for
# the latest ones, and earlier records are matched to commits by their versions.
_MOST_TRACED = 200
Event = dict[str, Any]
_MOVES = ("move", "promote")
# The fields that an action can change, where that is not all of them.
_REACH = {
    "confirm": states.CONFIRMED,
    "confirmed": states.CONFIRMED,
    "captured": (),
    "verify": ("verified",),
    "delete": ("status",),
    "expire": ("status",),
    "move": (),
    "promote": ("scope",),
}


class Transition(NamedTuple):
    """One step of a fact's past. `source` is where the fact was before, if the step moved it."""

    place: Place
    old: Fields | None
    new: Fields | None
    records: list[Record]
    commit: Commit | None = None
    source: Place | None = None


def inspect(request: Request, ref: str) -> Fact:
    """A fact with its timeline, and how its code has changed."""
    row = resolve_ref(request, ref, match="loose")
    (fact,) = facts_of(request, [row])
    timeline = Timeline(request.layout, row.place, row.fields, sight(request))
    fact.history = timeline.told(request.copies.recorded(row.path).get(row.path), request.owner)
    fact.changes = []
    if fact.stale:
        fact.changes = Code(request.layout, request.project).with_diffs(row.fields)
    return fact


class Timeline:
    def __init__(self, layout: Layout, place: Place, now: Fields, sight: Sight) -> None:
        self._layout, self._place, self._now, self._sight = layout, place, now, sight
        self._records = history.past(layout, place, now, sight.may_see)
        self._known: dict[str, Fields | None] = {}

    def told(self, copy: bytes | None, owner: str) -> list[Event]:
        """The events, oldest first. `copy` is this machine's last write, `owner` the caller's."""
        top = self._layout.repository if self._place.committed else None
        steps = self._in_git(top) if top else []
        steps += self._uncommitted(steps, copy)
        _return_late_records(steps)
        earlier = self._private_past({self._place.id, steps[0].place.id}, owner)
        if earlier and steps[0].old is None:
            steps[0] = steps[0]._replace(old=earlier[-1].new, source=earlier[-1].place)
        return _events_of([self._shown(step) for step in earlier + steps])

    def _in_git(self, top: str) -> list[Transition]:
        steps: list[Transition] = []
        added: dict[str, str] = {}
        place, start = self._place, "HEAD"
        for _ in range(_MOST_MOVES):
            found, records = self._commits(top, place, start)
            added |= records
            self._load(top, [blob for _, change in found for blob in (change.old, change.new)])
            steps[:0] = [
                Transition(place, self._known.get(c.old), self._known.get(c.new), [], commit)
                for commit, c in found
            ]
            origin = self._origin(top, place, steps[0] if found else None, start)
            if origin is None:
                break
            if found and steps[0].commit:
                steps[0] = steps[0]._replace(old=origin[1], source=origin[0])
                start = steps[0].commit.parents[0]
            place = origin[0]
        by_commit = {step.commit.id: step for step in steps if step.commit}
        for name, commit_id in sorted(added.items()):
            if commit_id in by_commit and name in self._records:
                by_commit[commit_id].records.append(self._records[name])
        return steps

    def _commits(
        self, top: str, place: Place, start: str
    ) -> tuple[list[tuple[Commit, Change]], dict[str, str]]:
        """The file's changes since it last appeared, oldest first, and each record's commit."""
        path = self._layout.prefix + place.path
        homes = {place, place._replace(scope="protected")} if self._records else set()
        folders = sorted(self._layout.prefix + each.history for each in homes)
        found: list[tuple[Commit, Change]] = []
        is_long = len(self._records) > _MOST_TRACED
        commits = log.commits(top, [path] if is_long else [path, *folders], start=start)
        for number, commit in enumerate(commits):
            own = [change for change in commit.changes if change.path == path]
            if own and not own[0].new:
                del commits[number:]
                break
            found += [(commit, change) for change in own]
        if is_long:
            commits = log.commits(top, folders, start=start, most=_MOST_TRACED // 10 + 1)
        added = {
            change.path.rpartition("/")[2]: commit.id
            for commit in commits
            for change in commit.changes
            if change.status == "A"
        }
        return found[::-1], added

    def _load(self, top: str, blobs: list[str]) -> None:
        """Read the states in these blobs. Most facts have just one, which the file still holds."""
        if not self._known and len({*blobs} - {""}) == 1:
            self._known[blob_id_of(states.read(self._layout, self._place.path) or b"")] = self._now
        wanted = [blob for blob in blobs if blob not in self._known]
        self._known |= {
            b: states.parse(data) for b, data in objects.read(top, wanted, None).items()
        }

    def _origin(
        self, top: str, place: Place, first: Transition | None, start: str
    ) -> tuple[Place, Fields] | None:
        """The fact that went where this one came. Git's own guess pairs any two short facts."""
        if first and first.commit and first.commit.parents and first.old is None:
            gone = log.between(top, first.commit.parents[0], first.commit.id, "--diff-filter=D")
        elif not first and place == self._place and self._was_moved():
            gone = log.since(top, start, "--diff-filter=D")
        else:
            return None
        places = [(states.place_of(self._layout.prefix, c.path), c.old) for c in gone]
        self._load(top, [blob for old, blob in places if old])
        marked = {
            mark: (old, state)
            for old, blob in places
            if old and (state := self._known.get(blob)) and self._sight.may_see(old, state)
            for mark in states.marks(old, state)
        }
        own = states.marks(place, (first and first.new) or self._now, self._records.values())
        return next((marked[mark] for mark in own if mark in marked), None)

    def _was_moved(self) -> bool:
        return any(record["action"] in _MOVES for record in self._records.values())

    def _uncommitted(self, steps: list[Transition], data: bytes | None) -> list[Transition]:
        place, taken = self._place, {id(record) for step in steps for record in step.records}
        records = [record for record in self._records.values() if id(record) not in taken]
        head = steps[-1].new if steps else None
        source = steps[-1].place if steps and steps[-1].place != place else None
        is_news = data and (records or not steps) and data != states.read(self._layout, place.path)
        copy = states.parse(data) if is_news else None
        if states.is_last_write(place, copy, self._now, [*self._records.values()]):
            return [
                Transition(place, head, copy, records, None, source),
                Transition(place, copy, self._now, []),
            ]
        return [Transition(place, head, self._now, records, None, source)]

    def _private_past(self, ids: set[str], owner: str) -> list[Transition]:
        """The steps before the fact was shared, from the folder of the agent who promoted it."""
        for known_id in sorted(ids) if self._place.committed else ():
            place = Place("private", owner, known_id)
            left = history.left_behind(place, self._now, history.by_name(self._layout, place))
            if records := list(history.readable(place, left, self._sight.may_see).values()):
                return [Transition(place, None, records[-1]["fact"], records)]
        return []

    def _shown(self, step: Transition) -> Transition:
        """The step without states that the caller may not see, and credentials that git has."""

        def shown(state: Fields | None) -> Fields | None:
            if not state or (state != self._now and not self._sight.allows(step.place, state)):
                return None
            return history.redacted(state) if self._place.committed else state

        records = [record | {"fact": shown(record["fact"])} for record in step.records]
        return step._replace(old=shown(step.old), new=shown(step.new), records=records)


def _events_of(steps: list[Transition]) -> list[Event]:
    seen: set[str] = set()
    return _with_moves_merged([event for step in steps for event in _events(step, seen)])


def _return_late_records(steps: list[Transition]) -> None:
    """Give each record to the step that it explains.

    `git commit -a` and `check --fix` both have a record committed after its change.
    """
    by_version: dict[int, list[tuple[int, int]]] = defaultdict(list)
    by_state: dict[str, list[tuple[int, int]]] = defaultdict(list)
    waiting: dict[tuple[int, int], Record] = {}
    for number, step in enumerate(steps):
        start = states.signature(step.old or {}) if step.records else ""
        for position, record in enumerate(step.records):
            waiting[number, position] = record
            if record["fact"] and (before := states.signature(record["fact"])) != start:
                by_version[states.version(record["fact"])].append((number, position))
                by_state[before].append((number, position))
    versions = sorted(by_version)
    for number, step in enumerate(steps):
        spots = [(number, n) for n in range(len(step.records)) if (number, n) in waiting]
        if not spots and versions and not (step.commit and len(step.commit.parents) > 1):
            low, high = (bisect_left(versions, states.version(s)) for s in (step.old, step.new))
            fitting = [spot for each in versions[low:high] for spot in by_version.pop(each, ())]
            fitting += by_state.pop(states.signature(step.old or {}), ())
            spots = sorted(waiting.keys() & set(fitting))
        step.records[:] = [waiting.pop(spot) for spot in spots]


def _events(step: Transition, seen: set[str]) -> Iterator[Event]:
    state, is_new = step.old, not seen
    if state:
        seen.add(states.signature(state))
    for number, record in enumerate(step.records, 1):
        later = (step.records[n] for n in range(number, len(step.records)))
        before = record["fact"]
        after = next(
            (each["fact"] for each in later if each["fact"] and "side" not in each), step.new
        )
        if not before:
            yield _event(step, record, None, [])
            continue
        if "side" in record:  # it lost a conflict, so it leads to the result and follows nothing
            state = before
        elif record["action"] == "captured" and state is None:  # the record of its creation
            state, is_new = before, False
            seen.add(states.signature(before))
            yield _event(step, record, before, states.changes({}, before, ["content"]))
            continue
        # A state met earlier is where another branch started from, and no step back by hand.
        elif state is None or states.signature(before) not in seen:
            yield from _unrecorded(step, state, before, is_new)
            state = before
        is_new = False
        reach = _REACH.get(record["action"])
        changed = [
            n for n in states.differing(state, after or state) if reach is None or n in reach
        ]
        yield _event(step, record, after, states.changes(state, after or state, changed))
        state = state | {name: after.get(name) for name in [*changed, "version"] if after}
        state = {name: value for name, value in state.items() if value is not None}
        seen.update(map(states.signature, (before, state)))
    if step.source:
        yield _event(step, {"action": "moved"}, step.new, _moved(step.source, step.place))
    if step.new:
        yield from _unrecorded(step, state, step.new, is_new)
        seen.add(states.signature(step.new))


def _unrecorded(step: Transition, old: Fields | None, new: Fields, is_new: bool) -> Iterator[Event]:
    if old is None and is_new:
        said = {"action": "create", "at": new.get("created"), "by": new.get("author")}
        yield _event(step, said, new, states.changes({}, new, ["content"]))
    elif changes := states.changes(old or {}, new, None if old else ["content"]):
        is_merge = step.commit and len(step.commit.parents) > 1
        yield _event(step, {"action": "merge" if is_merge else "edit"}, new, changes)


def _moved(old: Place, new: Place) -> list[dict[str, Any]]:
    return states.changes({"id": old.id, "scope": old.scope}, {"id": new.id, "scope": new.scope})


def _with_moves_merged(events: list[Event]) -> list[Event]:
    """Make one event of each move: its record says who moved the fact, and git from where."""
    merged: list[Event] = []
    open_moves: list[Event] = []
    for event in events:
        if event["action"] != "moved":
            merged.append(event)
            if event["action"] in _MOVES and not event["changes"]:
                open_moves.append(event)
        elif open_moves:
            open_moves[-1] |= {name: event[name] for name in ("changes", "commit", "subject")}
            if event["changes"]:
                open_moves.pop()
        elif event["changes"]:
            merged.append(event | {"action": "move"})
    return merged


def _event(
    step: Transition, said: Record, after: Fields | None, changes: list[dict[str, Any]]
) -> Event:
    commit = step.commit
    return {
        "action": said["action"],
        "at": said.get("at") or (commit and dates.from_timestamp(commit.time)),
        "by": said.get("by") or (commit and commit.author),
        "agent": said.get("agent"),
        "scope": step.place.scope,
        "version": states.version(after) or None,
        "commit": commit and commit.id,
        "subject": commit and commit.subject,
        "changes": changes,
    } | {name: said[name] for name in ("evidence", "source", "side", "error") if name in said}
