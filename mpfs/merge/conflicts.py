"""Facts that a merge left undecided, from their markers and from git's index."""

import os
from typing import NamedTuple

from mpfs.errors import FileError
from mpfs.merge import lines, three_way
from mpfs.model.fact import EXTENSIONS
from mpfs.model.fields import Fields
from mpfs.store import gitrun, textfile
from mpfs.store.layout import Layout
from mpfs.store.textfile import Style
from mpfs.store.unmerged import Stages, is_displaced, stages_of

Texts = tuple[str | None, str | None]
"""Ours and theirs. None is a side that removed the file."""


class Conflict(NamedTuple):
    """Each of `choices` also has the other side's changes that do not clash; `sides` do not."""

    choices: Texts
    sides: Texts


def unmerged(layout: Layout) -> dict[str, Stages]:
    """By path in the vault.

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
    """Even a file in an old Windows encoding, which is then saved as UTF-8."""
    try:
        return textfile.decode(data, "")
    except FileError:
        return textfile.decode(data.decode("cp1252", "backslashreplace").encode(), "")


def fields_of(text: str) -> Fields:
    """What a history record keeps of a file: its fields, or all its text if it is no valid fact."""
    file = three_way.parsed(text)
    return file.fields if file else {"content": text}
