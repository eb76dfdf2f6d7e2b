"""What each field of a fact becomes when two sides changed it. See `lines` for `lean`."""

import re
from itertools import groupby
from typing import Any

from mpfs.anchors import parts
from mpfs.merge import lines
from mpfs.merge.lines import SIDES, Side, pick
from mpfs.model import about_paths, checks
from mpfs.model.checks import Spec
from mpfs.model.fields import DEFAULTS, READERS, Fields, essential, same_text
from mpfs.store import stamp
from mpfs.text import dates
from mpfs.text.outline import STAMP

Sides = tuple[Fields, Fields]

_ABSENT = object()  # a user's own field may be null, so None will not do
_PROVENANCE = ("author", "source", "created", "seq")
_OF_THE_TEXT = ("pointer", "summary", "status", "verified", *_PROVENANCE)


def merge(base: Fields, sides: Sides) -> Sides:
    """The fact leaning to ours, and leaning to theirs. `base` is empty if both sides added it."""
    ours, theirs = (_leaning(base, sides, lean) for lean in SIDES)
    is_disputed = ours["content"] != theirs["content"]
    for lean, merged in zip(SIDES, (ours, theirs), strict=True):
        if is_disputed:  # whoever chooses a text gets what was said about that text
            merged |= {name: sides[lean].get(name) for name in _OF_THE_TEXT}
        else:
            merged |= {"summary": _summary(base, sides, lean, merged["content"])}
            merged |= {} if base else _provenance(sides)
        if all(STAMP in side for side in sides) and sides[0][STAMP] != sides[1][STAMP]:
            merged[STAMP] = stamp.merged(base, sides, merged)
        if merged.get("verified") and all(s.get("verified") != merged["verified"] for s in sides):
            merged["verified"] = _covered(merged["verified"], merged.get("about") or [])
    return essential(ours), essential(theirs)


def differing(sides: Sides) -> list[str]:
    ours, theirs = (essential(side) for side in sides)
    return [name for name in ours | theirs if ours.get(name, _ABSENT) != theirs.get(name, _ABSENT)]


def is_outdated(summary: str, described: str, content: str) -> bool:
    """Whether a summary of the text `described` uses a word or number that `content` has lost."""
    return bool(_words(summary) & (_words(described) - _words(content)))


def _leaning(base: Fields, sides: Sides, lean: Side) -> Fields:
    merged = {}
    for name in sides[0] | sides[1]:
        old = base.get(name, DEFAULTS.get(name, _ABSENT))
        ours, theirs = (side.get(name, DEFAULTS.get(name, _ABSENT)) for side in sides)
        if name == "confidence" and not base:
            old = _ABSENT
        if (value := _field(name, old, (ours, theirs), lean)) is not _ABSENT:
            merged[name] = value
    return merged


def _field(name: str, old: Any, values: tuple[Any, Any], lean: Side) -> Any:
    if old in values or values[0] == values[1]:
        return pick(old, values, lean)
    if name in ("keywords", "about", "before", "on_error"):
        return _set(*([] if value is _ABSENT else value for value in (old, *values))) or _ABSENT
    if name == "applies_to":
        return (
            _globs(*([] if value is _ABSENT else value for value in (old, *values))) or values[lean]
        )
    if name == "checks":
        lists: list[Any] = [[] if value is _ABSENT else value for value in (old, *values)]
        return _checks(lists[0], lists[1], lists[2], lean)
    if name == "seq" and _ABSENT not in (old, *values):
        return max(values)  # each side added rules above this one
    if name in ("confidence", "version"):
        return max(values)
    if name == "verified":
        return _blobs(*({} if value is _ABSENT else value for value in (old, *values))) or _ABSENT
    if name == "status" and "active" not in values:
        return "superseded"
    if name == "content" and same_text(values[0]) == same_text(values[1]) and old is _ABSENT:
        return max(values)
    if name == "created" and _ABSENT not in values:
        return min(values, key=dates.parse)
    return values[lean] if name in READERS and name != "content" else _value(old, values, lean)


def _value(old: Any, values: tuple[Any, Any], lean: Side) -> Any:
    """Text by its lines, and a mapping by its names."""
    if old in values or values[0] == values[1]:
        return pick(old, values, lean)
    if all(isinstance(value, str) for value in (old, *values)):
        merged = lines.merge(old, values, lean, is_prose=True)
        return merged if merged.strip() else values[lean]
    old = {} if old is _ABSENT else old
    if not all(isinstance(value, dict) for value in (old, *values)):
        return values[lean]
    ours, theirs = values
    parts = {
        name: _value(
            old.get(name, _ABSENT), (ours.get(name, _ABSENT), theirs.get(name, _ABSENT)), lean
        )
        for name in ours | theirs
    }
    return {name: value for name, value in parts.items() if value is not _ABSENT}


def _set(old: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    removed = set(old) - (set(ours) & set(theirs))
    return [item for item in dict.fromkeys([*ours, *theirs]) if item not in removed]


def _checks(old: list[Spec], ours: list[Spec], theirs: list[Spec], lean: Side) -> Any:
    """Merge checks one by one, and the keys of one that both sides changed."""
    sides = [checks.differences(old, side) for side in (ours, theirs)]
    merged = []
    for check in old:
        mine, other = (next((it["new"] for it in s if it["old"] == check), check) for s in sides)
        if None in (mine, other):
            merged.append(pick(check, (mine, other), lean))
        else:
            merged.append(_keys(check, (mine, other), lean))
    merged += [each["new"] for side in sides for each in side if each["change"] == "added"]
    return [it for at, it in enumerate(merged) if it and it not in merged[:at]] or _ABSENT


def _keys(old: Spec, sides: tuple[Spec, Spec], lean: Side) -> Spec:
    ours, theirs = sides
    values = {
        key: pick(old.get(key), (ours.get(key), theirs.get(key)), lean) for key in ours | theirs
    }
    return {key: value for key, value in values.items() if value is not None}


def _globs(old: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """Merge globs as a set, but in order, as a later one overrides an earlier across a `!`.

    None if it matters which side's changes come first, or if nothing would be included.
    """
    kept = set(_set(old, ours, theirs))

    def woven(first: list[str], second: list[str]) -> list[str]:
        merged, position = [glob for glob in first if glob in kept], 0
        for glob in (glob for glob in second if glob in kept):
            if glob not in merged:
                merged.insert(position, glob)
            position = merged.index(glob) + 1
        return merged

    def runs(listed: list[str]) -> list[set[str]]:
        return [set(run) for _, run in groupby(listed, lambda glob: glob.startswith("!"))]

    one, other = woven(theirs, ours), woven(ours, theirs)
    includes = any(not glob.startswith("!") for glob in kept)
    return one if includes and runs(one) == runs(other) else None


def _blobs(old: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> dict[str, str]:
    """Merge `verified` by path. Code that both sides changed is unconfirmed, so it is stale."""
    merged = {}
    for path in ours | theirs:
        changed = {ours.get(path), theirs.get(path)} - {old.get(path)}
        if len(changed) == 1:
            blob = changed.pop()
        elif len(changed) == 2 and parts.agree(*changed):
            blob = min(ours[path], theirs[path])
        else:
            blob = old.get(path) or min(ours[path], theirs[path])
        if blob:
            merged[path] = blob
    return merged


def _covered(verified: dict[str, str], about: list[str]) -> dict[str, str] | None:
    whole = [anchor for anchor in about if not parts.parse(verified.get(anchor))]
    files = [path for path in verified if not parts.parse(verified[path])]
    covered = {path for path in files if any(about_paths.covers(anchor, path) for anchor in whole)}
    kept = [path for path in verified if path in about or path in covered]
    return {path: verified[path] for path in kept} or None


def _summary(base: Fields, sides: Sides, lean: Side, content: str) -> str | None:
    """The merged summary. One side's stands, unless the other's new text has outdated it."""
    written = [side for side in sides if side.get("summary") not in (None, base.get("summary"))]
    if len(written) == 1:
        (writer,) = written
        (other,) = (side for side in sides if side is not writer)
        was_struck = "summary" in base and "summary" not in other
        is_disputed = was_struck and other["content"] == base["content"]
        if is_disputed or is_outdated(writer["summary"], writer["content"], content):
            return sides[lean].get("summary")
        return str(writer["summary"])
    old, ours, theirs = (each.get("summary") for each in (base, *sides))
    merged: str | None = _value(old, (ours, theirs), lean)
    return merged


def _provenance(sides: Sides) -> Fields:
    """The origin of a fact that both sides added: as with `remember`, the first to do so."""

    def order(side: Fields) -> tuple[float, str]:
        said = repr([side.get(name) for name in _PROVENANCE])
        return dates.timestamp(side.get("created")) or float("inf"), said

    first, second = sorted(sides, key=order)
    return {name: first.get(name, second.get(name)) for name in _PROVENANCE}


def _words(text: str) -> set[str]:
    """The numbers and long words of a text, as two texts share short words by chance.

    Unlike `wording.words`, this keeps `3.11` whole and finds the number in `PG15`.
    """
    words = re.findall(r"[\u3040-\u9fff]|\d+(?:\.\d+)*|[^\W\d\u3040-\u9fff]{4,}", text.casefold())
    return set(words)
