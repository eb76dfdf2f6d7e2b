"""From the steps of a fact's past to the events that a reader is shown.

The records that a step added explain its changes; what they leave unexplained was edited by hand.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.git import states
from mpfs.git.log import Commit
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.store.history import Record
from mpfs.text import dates

Event = dict[str, Any]
MOVES = ("move", "promote")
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


class Step(NamedTuple):
    """`source` is where the fact was before, if this step moved it."""

    place: Place
    old: Fields | None
    new: Fields | None
    records: list[Record]
    commit: Commit | None = None
    source: Place | None = None


def told(steps: list[Step]) -> list[Event]:
    seen: set[str] = set()
    return _with_moves_merged([event for step in steps for event in _events(step, seen)])


def return_late_records(steps: list[Step]) -> None:
    """A record is committed after its change by `git commit -a`, and by `check --fix`."""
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


def _events(step: Step, seen: set[str]) -> Iterator[Event]:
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


def _unrecorded(step: Step, old: Fields | None, new: Fields, is_new: bool) -> Iterator[Event]:
    if old is None and is_new:
        said = {"action": "create", "at": new.get("created"), "by": new.get("author")}
        yield _event(step, said, new, states.changes({}, new, ["content"]))
    elif changes := states.changes(old or {}, new, None if old else ["content"]):
        is_merge = step.commit and len(step.commit.parents) > 1
        yield _event(step, {"action": "merge" if is_merge else "edit"}, new, changes)


def _moved(old: Place, new: Place) -> list[dict[str, Any]]:
    return states.changes({"id": old.id, "scope": old.scope}, {"id": new.id, "scope": new.scope})


def _with_moves_merged(events: list[Event]) -> list[Event]:
    """A record says who moved a fact, and git says from where. With no record, a hand did."""
    merged: list[Event] = []
    open_moves: list[Event] = []
    for event in events:
        if event["action"] != "moved":
            merged.append(event)
            if event["action"] in MOVES and not event["changes"]:
                open_moves.append(event)
        elif open_moves:
            open_moves[-1] |= {name: event[name] for name in ("changes", "commit", "subject")}
            if event["changes"]:
                open_moves.pop()
        elif event["changes"]:
            merged.append(event | {"action": "move"})
    return merged


def _event(step: Step, said: Record, after: Fields | None, changes: list[dict[str, Any]]) -> Event:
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
