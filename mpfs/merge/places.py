"""Where a fact belongs when both sides of a merge moved it, or one side moved its folder."""

import contextlib
import functools
from typing import NamedTuple

from mpfs.errors import VaultError
from mpfs.git import objects, states
from mpfs.model.fact import Place
from mpfs.model.fields import SCOPES
from mpfs.store.layout import Layout
from mpfs.store.unmerged import Stages, is_displaced

_SIDES = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "refs/stash")


class Dispute(NamedTuple):
    """`files` are where git left the fact. The stricter scope holds whichever side is taken."""

    files: tuple[Place, ...]
    ours: Place
    theirs: Place


class Unmerged:
    def __init__(self, layout: Layout, stages: dict[str, Stages]) -> None:
        self._layout, self._stages = layout, stages
        self._displaced = {
            place: {n: blob for n, blob in listed.items() if n}
            for path, listed in stages.items()
            if is_displaced(listed) and (place := states.place_of("", path))
        }
        self._texts = {place: states.read(layout, place.path) for place in self._displaced}

    def dispute(self, place: Place) -> Dispute | None:
        if place not in self._displaced:
            return None
        files = [place, *[each for each in self._displaced if self._is_pair(place, each)][:1]]
        files.sort(key=lambda each: min(self._displaced[each]))
        scope = min((each.scope for each in files), key=SCOPES.index)
        if self.was_protected(place):
            scope = "protected"
        return Dispute(tuple(files), *(files[end]._replace(scope=scope) for end in (0, -1)))

    def was_protected(self, place: Place) -> bool:
        """Whether one side's text is from `protected/`, wherever git has put it."""
        return bool(self.protected_stages(place))

    def protected_stages(self, place: Place) -> set[int]:
        stages = self._stages.get(place.path, {})
        return {number for number, blob in stages.items() if number and blob in self._protected}

    def _is_pair(self, one: Place, other: Place) -> bool:
        """Git writes the same merged text in both places."""
        ((side, blob),), ((other_side, other_blob),) = (
            self._displaced[each].items() for each in (one, other)
        )
        if side == other_side:
            return False
        return blob == other_blob or self._texts[one] == self._texts[other] is not None

    @functools.cached_property
    def _protected(self) -> set[str]:
        blobs = set()
        for side in _SIDES:
            with contextlib.suppress(VaultError):
                folder = [f"{self._layout.prefix}protected"]
                tree = objects.tree(objects.top_of(self._layout), side, folder)
                blobs |= {entry.blob for entry in tree.values()}
        return blobs
