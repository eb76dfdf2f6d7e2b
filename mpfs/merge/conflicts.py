"""Facts that a merge left undecided, from their markers and from git's index."""

import contextlib
import functools
import os
from typing import NamedTuple

from mpfs.errors import FileError, VaultError
from mpfs.git import objects, states
from mpfs.merge import lines, three_way
from mpfs.model.fact import EXTENSIONS, Place
from mpfs.model.fields import SCOPES, Fields
from mpfs.store import gitrun, textfile
from mpfs.store.layout import Layout
from mpfs.store.textfile import Style
from mpfs.store.unmerged import Stages, is_displaced, stages_of

Texts = tuple[str | None, str | None]
"""Ours and theirs. None is a side that removed the file."""
_REVISIONS = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "refs/stash")


class Conflict(NamedTuple):
    """A file's two sides. Each of `choices` also has the other's changes that do not clash."""

    choices: Texts
    sides: Texts


class Dispute(NamedTuple):
    """Where each side puts a fact that a merge displaced.

    `files` are where git left the fact. The stricter scope holds whichever side is taken.
    """

    files: tuple[Place, ...]
    ours: Place
    theirs: Place


def unmerged(layout: Layout) -> dict[str, Stages]:
    """The stages of each file that git lists as unmerged, by its path in the vault.

    If one side moved a fact and the other added to its history, git moves the new record too, and
    waits for a confirmation. The fact is then listed as well, with that record as stage 0.
    """
    found = stages_of(layout)
    for path, stages in list(found.items()):
        scope, is_record, record = path.partition("/.history/")
        for extension in EXTENSIONS if is_record else ():
            fact = f"{scope}/{record.rpartition('/')[0]}{extension}"
            if os.path.lexists(layout.locate(fact)):
                found.setdefault(fact, {})[0] = max(stages.values())
    return found


def is_rebasing(layout: Layout) -> bool:
    folder = os.fsdecode(gitrun.attempt(layout.root, "rev-parse", "--absolute-git-dir") or b"")
    names = ("rebase-merge", "rebase-apply") if folder else ()
    return any(os.path.isdir(os.path.join(folder.rstrip("\n"), name)) for name in names)


def read(layout: Layout, text: str, stages: Stages) -> Conflict | None:
    """The conflict in a file with this text. None if there is none, or someone settled it by hand.

    Markers come before the index, as the lines around them may have been edited since.
    """
    base, ours, theirs = (
        decoded(gitrun.run(layout.root, "cat-file", "blob", stages[n]))[0] if n in stages else None
        for n in (1, 2, 3)
    )
    marked = lines.unmarked(text)
    if ours is not None and theirs is not None:
        if marked is None and text != ours:
            return None
        is_usable = marked and all(map(three_way.parsed, marked.sides))
        sides = marked.sides if marked and is_usable else (ours, theirs)
        return Conflict(three_way.texts(base or "", sides).sides, (ours, theirs))
    if marked:
        # With no base, what one side added cannot be told from what the other removed.
        choices = three_way.texts(marked.base, marked.sides).sides if marked.base else marked.sides
        return Conflict(choices, marked.sides)
    if list(stages) == [0] or is_displaced(stages):
        return Conflict((text, text), (text, text))
    if base is None or (ours is None and theirs is None):
        return None
    return Conflict((None, text) if ours is None else (text, None), (ours, theirs))


def decoded(data: bytes) -> tuple[str, Style]:
    """A file's text and style. One that is not Unicode still opens, to be saved as UTF-8."""
    try:
        return textfile.decode(data, "")
    except FileError:
        return textfile.decode(data.decode("cp1252", "backslashreplace").encode(), "")


def fields_of(text: str) -> Fields:
    """What a history record keeps of a file: its fields, or all its text if it is no valid fact."""
    file = three_way.parsed(text)
    return file.fields if file else {"content": text}


class Unmerged:
    """Where facts belong when both sides moved them, or one side moved their folder."""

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
        """Whether the two are one fact: git writes the same merged text in both places."""
        ((side, blob),), ((other_side, other_blob),) = (
            self._displaced[each].items() for each in (one, other)
        )
        if side == other_side:
            return False
        return blob == other_blob or self._texts[one] == self._texts[other] is not None

    @functools.cached_property
    def _protected(self) -> set[str]:
        blobs = set()
        for side in _REVISIONS:
            with contextlib.suppress(VaultError):
                folder = [f"{self._layout.prefix}protected"]
                tree = objects.tree(objects.top_of(self._layout), side, folder)
                blobs |= {entry.blob for entry in tree.values()}
        return blobs
