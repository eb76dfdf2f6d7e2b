"""The one rule for what a caller may see of the past, in `inspect`, `diff` and `--at`.

A past state shows only if the caller may see both the scope that it was in and the fact that it
has since become. `store/history.py` tells the scope of a history record.
"""

import functools
from collections.abc import Callable

from mpfs.git import log, objects, states
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.store import history
from mpfs.store.history import MaySee
from mpfs.store.layout import Layout

Facts = dict[Place, Fields]
_Mark = tuple[str, ...]


class Sight:
    """Judges past states for one caller."""

    def __init__(self, layout: Layout, may_see: MaySee, present: Callable[[], Facts]) -> None:
        """`present` gives every committed fact, whoever may see it; a broken file has no fields."""
        self._layout, self.may_see, self._present = layout, may_see, present

    def allows(self, place: Place, fields: Fields) -> bool:
        if not self.may_see(place, fields):
            return False
        return not place.committed or self._hidden.isdisjoint(_marks(place, fields))

    @functools.cached_property
    def _hidden(self) -> set[_Mark]:
        """What tells a state of a hidden fact, less what the caller can read today anyway."""
        if self.may_see(Place("shared", "", ""), {"scope": "private"}):
            return set()  # the vault's owner
        hidden: set[_Mark] = set()
        visible: set[_Mark] = set()
        for place, fields in self._present().items():
            if self.may_see(place, fields):
                visible |= _marks(place, fields)
                continue
            hidden |= _marks(place, fields)
            records = history.without_promoted(place, fields, history.by_name(self._layout, place))
            for record in records.values():
                earlier = place._replace(id=history.source(record)[1] or place.id)
                hidden |= _marks(earlier, record["fact"])
        if self._layout.repository and not self.may_see(Place("protected", "", ""), {}):
            hidden |= self._once_protected(self._layout.repository, visible)
        return hidden - visible

    def _once_protected(self, top: str, visible: set[_Mark]) -> set[_Mark]:
        """The marks of facts that git shows were protected.

        Moves and edits by hand leave no record. A fact may have been shared again.
        """
        prefix = self._layout.prefix
        blobs: dict[Place, list[str]] = {}
        shared_again = set()
        for commit in log.commits(top, [f"{prefix}protected"], "--full-diff"):
            changes = {p: c for c in commit.changes if (p := states.place_of(prefix, c.path))}
            for place, change in changes.items():
                if place.scope != "protected" or place in shared_again:
                    continue
                arrival = changes.get(place._replace(scope="shared"))
                if not change.new and arrival and arrival.new and place not in blobs:
                    shared_again.add(place)
                elif change.new:
                    blobs.setdefault(place, []).append(change.new)
        texts = objects.read(top, (blob for each in blobs.values() for blob in each))
        found: set[_Mark] = set()
        for place, newest_first in blobs.items():
            marks = [_marks(place, states.parse(texts.get(blob)) or {}) for blob in newest_first]
            if visible.isdisjoint(marks[0]) or states.read(self._layout, place.path):
                found.update(*marks)
        return found


def _marks(place: Place, fields: Fields) -> set[_Mark]:
    marks: set[_Mark] = {("id", place.id)}
    if "content" in fields:
        marks.add(("text", fields["content"]))
    if "key" in fields and "created" in fields:
        marks.add(("key", fields["key"], fields["created"]))
    return marks
