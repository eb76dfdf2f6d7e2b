"""Which records are a fact's own, and who may read them.

History lies under a fact's id, so a folder can also hold what another fact left there: one that
was promoted to a wider scope, moved on another branch, or removed by hand.
"""

from collections.abc import Callable, Iterable

from mpfs.model.fact import EXTENSIONS, Place
from mpfs.model.fields import SCOPES, Fields
from mpfs.store import history
from mpfs.store.history import Record
from mpfs.store.layout import Layout
from mpfs.text import dates

Records = dict[str, Record]
"""By file name, oldest first."""
MaySee = Callable[[Place, Fields], bool]

_TAKING_OVER = ("replace", "resolve")


def is_wider(new: Place, old: Place) -> bool:
    """Whether a move widens the scope, so that the fact takes only its present values along."""
    return SCOPES.index(new.scope) > SCOPES.index(old.scope)


def narrower(place: Place, owner: str) -> list[Place]:
    """Where a fact with this id may have left records, the narrowest scope first."""
    scopes = SCOPES[: SCOPES.index(place.scope)]
    return [Place(scope, owner if scope == "private" else "", place.id) for scope in scopes]


def past(layout: Layout, place: Place, now: Fields, may_see: MaySee) -> Records:
    """The history of a visible fact as the caller is given it, but for what stays private."""
    records = own(place, now, history.by_name(layout, place))
    former = place._replace(scope="protected")
    if place.scope == "shared" and may_see(former, {}):
        records = left_behind(former, now, history.by_name(layout, former)) | records
    return readable(place, records, may_see)


def own(place: Place, now: Fields, records: Records) -> Records:
    """The records less those of an earlier fact of this id, unless this one replaced it."""
    kept = without_promoted(place, now, records)
    born = dates.timestamp(now.get("created"))
    last = {record["fact"].get("created"): record for record in kept.values()}
    strangers = {
        created
        for created, record in last.items()
        if born
        and created not in (None, now["created"])
        and record["action"] not in _TAKING_OVER
        and (dates.timestamp(record["at"]) or 0) <= born
    }
    return {n: each for n, each in kept.items() if each["fact"].get("created") not in strangers}


def without_promoted(place: Place, now: Fields, records: Records) -> Records:
    """The records less those that a promoted fact left behind, unless it has come back."""
    has_left: dict[str | None, bool] = {}
    kept = {}
    for name, record in reversed(records.items()):
        created = record["fact"].get("created")
        if record["action"] == "promote":
            has_left.setdefault(created, _is_departure(place, record, now))
        if not has_left.get(created):
            kept[name] = record
    return dict(reversed(kept.items()))


def left_behind(place: Place, now: Fields, records: Records) -> Records:
    """What the fact that has the fields `now` left in `place` when it was promoted from there."""
    found: Records = {}
    pending: Records = {}
    for name, record in records.items():
        if record["fact"].get("created") == now.get("created"):
            pending[name] = record
            if record["action"] == "promote" and source(record)[0] in ("", place.scope):
                found |= pending
                pending = {}
    return found


def readable(place: Place, records: Records, may_see: MaySee) -> Records:
    """Those of a visible fact's records that the caller could have read when they were made.

    A record does not say its scope, but the promotion that follows it does. Release 1.0 took a
    protected fact's records along to `shared/`, and noted no source.
    """
    is_trusted = may_see(Place("protected", "", place.id), {})
    shown: Records = {}
    for name, record in records.items():
        scope = source(record)[0] or ("protected" if place.scope == "shared" else "")
        if record["action"] == "promote" and scope == "protected" and not is_trusted:
            shown.clear()
        elif may_see(place, record["fact"]) and (
            is_trusted or record["fact"].get("scope") != "protected"
        ):
            shown[name] = record
    return shown


def source(record: Record) -> tuple[str, str]:
    """The scope and id that a move or promotion started from. Empty if the record does not say."""
    scope, _, known_id = record.get("from", "").partition(":")
    return scope, known_id


def texts(now: Fields, records: Iterable[Record]) -> set[str]:
    states = (now, *(record["fact"] for record in records))
    return {state["content"] for state in states if "content" in state}


def files_of(place: Place) -> list[str]:
    return [place._replace(extension=extension).path for extension in EXTENSIONS]


def _is_departure(place: Place, record: Record, now: Fields) -> bool:
    if record["action"] != "promote":
        return False
    if scope := source(record)[0]:
        return scope == place.scope
    return not place.committed and record["fact"].get("created") != now.get("created")
