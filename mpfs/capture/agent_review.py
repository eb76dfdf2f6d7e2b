"""Listing and settling what agents have written to the team's facts."""

from typing import Any

from mpfs.errors import MpfsError, RefusedError
from mpfs.facts.move import promote
from mpfs.facts.write import check_key_is_free, saved_fact, update
from mpfs.git import states
from mpfs.index.catalog import Row
from mpfs.lookup.refs import resolve_ref
from mpfs.model import checks, layer
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, is_active
from mpfs.runtime.agent_writes import AgentWrite, AgentWrites
from mpfs.runtime.request import Request
from mpfs.store import factfile, history
from mpfs.store.batch import Batch
from mpfs.store.ledger import ref_of

_UNREMARKABLE = ("content", "author", "created", "seq", "verified")  # of a new fact


def items(request: Request) -> list[dict[str, Any]]:
    """The writes that wait, here and in the repository's vaults above this one."""
    above = [request.within(it) for it in request.layers.joined if it.mount.kind == "repository"]
    found = []
    for there in (request, *above):
        record = AgentWrites(there.layout)
        waiting = _visible(there, record)
        head = record.in_head(path for write, _ in waiting for path in (write.origin, write.path))
        for write, now in waiting:
            committed = states.parse(head.get(write.origin) or head.get(write.path))
            found.append(_item(there, write, _teams_before(record, write), now, committed))
    return found


def named(request: Request, ref: str) -> AgentWrite | None:
    """The waiting write that `ref` means. A fact that has left the team goes by its old name."""
    writes = [write for write, _ in _visible(request, AgentWrites(request.layout))]
    for write in writes:
        if ref == ref_of(_shown(write)) or (write.has_left and ref == _shown(write).id):
            return write
    try:
        path = resolve_ref(request, ref, prefer=None).path if writes else None
    except MpfsError:
        return None
    return next((write for write in writes if write.path == path), None)


def settle(request: Request, write: AgentWrite, decision: str, content: str | None) -> Fact:
    place = _shown(write)
    if request.caller.acting:
        raise RefusedError(
            f"an agent wrote {ref_of(place)}, and the caller is an agent too "
            f"({request.caller.acting}); a person runs `mpfs review` in a terminal of their own, "
            "with no --agent or MPFS_AGENT"
        )
    record = AgentWrites(request.layout)
    before, now = _teams_before(record, write), _now(request, write)
    if write.has_left or not is_active(now):
        is_private = write.has_left and write.mark
        if content or (decision == "private" and not is_private):
            raise RefusedError(f"the team no longer has {place.id}; keep that, or reject it")
    elif decision == "private":
        if before and is_active(before):  # a private fact overrides none of the team's
            raise RefusedError(
                f"the team has its own version of {ref_of(place)}, and agents would be given "
                "both; keep this write or reject it, which leaves it in the fact's history"
            )
        fact = _take(request, write, now) if before else None
        fact = fact or promote(request, write.path, "private", confirm=True)
        return update(request, fact.path, content=content) if content else fact
    if decision == "reject":
        undone = request.write(lambda batch: _undo(request, batch, write), allow_secret=None)
        return saved_fact(request, *undone, "rejected")
    fact = update(request, write.path, content=content) if content else None
    request.write(lambda batch: AgentWrites(request.layout).close(batch.files, write.path))
    if fact and fact.action == "updated":
        return fact
    return saved_fact(request, place, before if write.has_left else now, "kept")


def _weakenings(committed: Fields, now: Fields | None, scope: str) -> list[str]:
    """How a fact enforces less than its committed form. `scope` is a narrower one that it took."""
    if not is_active(committed) or not (committed.get("checks") or committed.get("hold")):
        return []
    rule = "checks" if committed.get("checks") else "hold"
    if scope:
        return [f"it was made {scope}, with its {rule}"]
    if now is None or not is_active(now):
        return [f"it was deleted, with its {rule}"]
    found = [
        f"a check was {each['change']} ({checks.described(each['old'])})"
        for each in checks.differences(committed.get("checks", []), now.get("checks", []))
        if each["change"] in ("removed", "weakened")
    ]
    if committed.get("hold") and not now.get("hold"):
        found.append("its hold was dropped")
    elif committed.get("hold") and (spared := _spared(committed, now)):
        found.append(f"its hold was narrowed ({', '.join(spared)})")
    if (end := _expiry(now)) and end < (_expiry(committed) or "9999"):
        found.append(f"it expires on {end}, with its {rule}")
    return found


def _spared(old: Fields, new: Fields) -> list[str]:
    """The patterns that a hold has lost, and the exceptions that it has gained."""
    found = []
    for name in ("before", "applies_to"):
        was, now = old.get(name, []), new.get(name, [])
        found += [it for it in was if it not in now and not it.startswith("!")]
        found += [it for it in now if it not in was and it.startswith("!")]
    return found


def _expiry(fields: Fields) -> str:
    return "" if fields.get("pinned") else str(fields.get("expires", ""))


def _place(path: str) -> Place:
    place = Place.of(path)
    assert place, "the record holds only the paths of facts"
    return place


def _shown(write: AgentWrite) -> Place:
    return _place(write.origin if write.has_left else write.path)


def _now(request: Request, write: AgentWrite) -> Fields:
    return states.parse(states.read(request.layout, write.path)) or {}


def _teams_before(record: AgentWrites, write: AgentWrite) -> Fields:
    """The fact before the first write; empty if the team did not have it."""
    return (states.parse(record.before(write)) or {}) if _place(write.origin).committed else {}


def _visible(request: Request, record: AgentWrites) -> list[tuple[AgentWrite, Fields | None]]:
    """The waiting writes of which the caller may see the team's fact, before and after."""

    def may_see(write: AgentWrite, now: Fields | None) -> bool:
        before = _teams_before(record, write)
        if before and not request.may_see(_place(write.origin), before):
            return False
        return bool(before) if write.has_left else request.may_see(_place(write.path), now or {})

    return [(write, now) for write, now in record.waiting() if may_see(write, now)]


def _item(
    request: Request, write: AgentWrite, old: Fields, now: Fields | None, committed: Fields | None
) -> dict[str, Any]:
    """An item of `unreviewed`. What became of a fact in an agent's private folder is not shown."""
    origin, place = _place(write.origin), _place(write.path)
    new = old if write.has_left or now is None else now
    changes = states.changes(old, new)
    if not old:
        changes = [each for each in changes if each["field"] not in _UNREMARKABLE]
    elif not write.has_left and origin != place:
        changes.append({"field": "ref", "from": ref_of(origin), "to": ref_of(place)})
    scope = place.scope_with(now or {})
    is_hidden = committed and scope not in ("shared", origin.scope_with(committed))
    return {
        "ref": layer.ref(request.source.name, _shown(write).scope, _shown(write).id),
        "kind": _kind(write, old, now),
        "content": new["content"],
        "was": old["content"] if old and old["content"] != new["content"] else None,
        "evidence": None,
        "source": new.get("source"),
        "at": write.at,
        "similar": None,
        "similar_content": None,
        "agent": write.agent,
        "changes": changes,
        "weakened": _weakenings(committed or {}, now, scope if is_hidden else ""),
    }


def _kind(write: AgentWrite, old: Fields, now: Fields | None) -> str:
    if not old:
        return "added"
    if now is None or (is_active(old) and not is_active(now)):
        return "deleted"
    if write.has_left:
        return "withdrawn"
    if is_active(now) and not is_active(old):
        return "restored"
    return "updated" if states.differing(old, now) else "moved"


def _take(request: Request, write: AgentWrite, now: Fields) -> Fact:
    """Give the reviewer a fact that the agent restored, and the team back its deleted one."""
    own = _place(write.path)._replace(scope="private", owner=request.owner)
    if "key" in now:
        check_key_is_free(request, now["key"], own, Row(0, "", write.path, None, now))

    def take(batch: Batch) -> None:
        if batch.load_id(own):
            raise RefusedError(f"{ref_of(own)} exists; move it, or reject this write")
        _undo(request, batch, write)
        batch.create(own, {name: value for name, value in now.items() if name != "scope"})

    request.write(take, allow_secret=None)
    return saved_fact(request, own, now, "promoted")


def _undo(request: Request, batch: Batch, write: AgentWrite) -> tuple[Place, Fields]:
    """Put the fact back as it was, with the agent's version in its history. A new one is deleted.

    What was recorded in a narrower scope stays there.
    """
    record = AgentWrites(request.layout)
    place, origin = _place(write.path), _place(write.origin)
    stored, data = batch.load(place), record.before(write)
    if record.at(write.path, stored.fields if stored else None) != write:
        raise RefusedError(f"{place.id} was changed just now; look at it again")
    record.close(batch.files, write.path)
    if stored and (data is None or (origin != place and batch.load_id(origin))):
        return place, batch.change(stored, {"status": "superseded"}, "reject").fields
    earlier = factfile.parse(data or b"", origin.path)
    changes = {}
    if stored:
        batch.record(place, stored.fields, "reject")
        if states.version(stored.fields) > states.version(earlier.fields):
            changes["version"] = states.version(stored.fields) + 1
    if origin != place:
        names = [path.rpartition("/")[2] for path in batch.history_paths(place)]
        if history.is_wider(origin, place):
            names = [name for name in names if name <= write.last_record]
        batch.move_records(place, names, origin)
        batch.remove(place)
    return origin, batch.save(origin, earlier, changes).fields
