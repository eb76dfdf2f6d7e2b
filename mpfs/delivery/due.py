"""The facts that are due at a moment, and the order in which they get room.

A task's words do not tell which rules it needs, so nothing here searches. A rule file's general
rules all come once work begins, and the others with their files, those of the nearest folder first.
"""

import itertools
import math
import re
from collections import Counter

from mpfs.anchors.changes import made_stale
from mpfs.delivery.moment import Item
from mpfs.delivery.scene import Scene
from mpfs.index import lookup
from mpfs.index.catalog import Row
from mpfs.lookup.triggers import precedence
from mpfs.model import about_paths
from mpfs.store import stamp
from mpfs.text import outline, wording

GENERAL = "holds for all work"
_BEFORE, _STALE, _ALWAYS, _FOR_A_FILE = (
    95.0,
    90.0,
    85.0,
    10.0,
)  # scores; a general rule's is 0
_LONGEST = 900  # characters: a longer passage is an example or an essay more often than a rule
_ABOUT_OTHER_FILES = 2.5  # how many times longer a passage counts that only describes some files
_LONG_FILE = 10_000
_MOST_GENERAL_CHARS = 60_000
_LISTED_PATH = r"[\s|*+`│├└─-]*(?:[\w./@<>{}-]+(?:/\**|\.\w{1,5}))[`*\s]*(?:$|[#|:—–(-])"


def now(scene: Scene) -> list[Item]:
    """What a command, the files or an edit make due, the most pressing first."""
    moment = scene.moment
    items = [Item(row, f"before {it}", True, _BEFORE) for row, it in scene.due_before]
    if moment.has_run and (moment.edits or scene.changed):
        edited = made_stale(scene.request.reading(scene.only.audiences), scene.files, scene.only)
        stale = filter(scene.is_live, edited)
        items += [Item(row, "this edit made it stale", True, _STALE) for row in stale]
    if moment.session:  # new since the start, or the start never came
        items += always(scene)
    items += for_files(scene, scene.subjects)
    # A command that only names a file, as a test run does, brings no whole rule file.
    named = for_files(scene, [path for path in scene.paths if path not in scene.subjects])
    return items + [item for item in named if not _is_of_a_confined_file(item.row)]


def always(scene: Scene) -> list[Item]:
    return [Item(row, "always", True, _ALWAYS) for row in scene.applying.always()]


def for_files(scene: Scene, paths: list[str]) -> list[Item]:
    """The facts whose globs cover these paths: the nearest folder's and the narrowest first.

    The long passages of a long rule file come abridged, so that its rules come in time.
    """
    items = [
        Item(row, f"applies to {glob}", True, _FOR_A_FILE + _nearness(glob))
        for row, glob in scene.applying.to_files(paths, [it for it in paths if it in scene.changed])
        if not stamp.is_on_request(row.fields)
    ]
    sizes: Counter[str] = Counter()
    for item in (item for item in items if _is_of_a_confined_file(item.row)):
        sizes[item.row.fields["source"]] += len(item.row.fields["content"])
    briefed = (
        item._replace(
            is_brief=sizes[item.row.fields.get("source", "")] > _LONG_FILE and _is_long(item.row)
        )
        for item in items
    )
    return sorted(briefed, key=lambda item: -item.score)


def general(scene: Scene) -> list[Item]:
    """The imported rules that are confined to no files, and worth their length to any task.

    With a `start_budget` there are none: the user has chosen to pay only for what a search finds.
    """
    if scene.request.settings.start_budget != "auto":
        return []
    rows = sorted(
        filter(is_general, lookup.imported(scene.request.catalog, scene.only)), key=_length
    )
    sizes = itertools.accumulate(len(row.fields["content"]) for row in rows)
    kept = (row for row, size in zip(rows, sizes, strict=True) if size <= _MOST_GENERAL_CHARS)
    worthy = sorted((row for row in kept if _length(row) <= _LONGEST), key=precedence)
    return [Item(row, GENERAL, True) for row in worthy]


def is_general(row: Row) -> bool:
    """Whether a fact is a rule file's rule that a client would load for every task."""
    fields = row.fields
    return stamp.is_rule(fields) and not (stamp.is_confined(fields) or stamp.is_optional(fields))


def is_order(row: Row) -> bool:
    """Whether its English reads as an order. That only helps a fact; no language is left out."""
    return wording.is_order(row.fields["content"])


def is_listing(row: Row) -> bool:
    """Whether most of its lines start with a path, as in a tour of the repository's folders."""
    body = outline.split(row.fields["content"])[1]
    lines = [line for line in body.split("\n") if re.search(r"\w", line) and "```" not in line]
    listed = sum(re.match(_LISTED_PATH, line) is not None for line in lines)
    return 2 * listed >= len(lines) and listed > 0 and not is_order(row)


def _is_of_a_confined_file(row: Row) -> bool:
    return stamp.is_rule(row.fields) and outline.is_restricted(row.fields)


def _is_long(row: Row) -> bool:
    is_marked = any(row.fields.get(name) for name in ("pinned", "hold", "always", "importance"))
    return len(outline.split(row.fields["content"])[1]) > _LONGEST and not is_marked


def _length(row: Row) -> float:
    """What a general rule costs, for how often a task needs it."""
    fields = row.fields
    length: float = len(outline.split(fields["content"])[1])
    if fields.get("pinned") or fields.get("importance", 0.5) > 0.5:
        return 0
    if is_listing(row) and fields["content"].strip().count("\n") > 2:
        return math.inf
    if "applies_to" in fields and "before" not in fields and not is_order(row):
        length *= _ABOUT_OTHER_FILES
    return length * 0.5 / max(float(fields.get("importance", 0.5)), 0.01)


def _nearness(glob: str) -> float:
    """Greater for a glob in a deeper folder, and then for one that spells more out."""
    folder = about_paths.fixed_part(glob.strip("/"))
    depth = 0 if folder == "." else folder.count("/") + 1
    return 5 * min(depth, 12) + min(len(re.sub(r"[*?/]", "", glob)), 40) / 10
