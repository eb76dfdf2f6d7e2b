"""Following a narrow anchor whose part has gone to where that part is now."""

import os

from mpfs.anchors import definitions, languages, parts
from mpfs.anchors.parts import Part, Record
from mpfs.git import log
from mpfs.git.code import Code, committed, is_code
from mpfs.git.renames import Renames
from mpfs.index import anchors
from mpfs.model import globs
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.store import gitrun

_MOST_FILES = 300
_COMMITS_SEARCHED = 20
_ALIKE = 0.6


def followed(request: Request, fields: Fields, code: Code, renames: Renames) -> Fields:
    """`about` and `verified` with today's paths. A part that also changed stays stale."""
    project, verified = request.project, dict(fields.get("verified") or {})
    about = []
    for anchor in fields["about"]:
        value = verified.get(anchor)
        is_narrow = anchors.is_narrow(project, anchor, verified)
        if is_narrow and anchors.state(project, anchor, value) == "removed":
            moved = _in_renamed_file(request, anchor, value, renames)
            moved = moved or _elsewhere(request, anchor, parts.parse(value), code)
            if moved and value:
                verified[moved] = _carried(request, anchor, moved, verified.pop(anchor), code)
            anchor = moved or anchor
        about.append(anchor)
    return {"about": list(dict.fromkeys(about)), "verified": verified or None}


def _in_renamed_file(
    request: Request, anchor: str, value: str | None, renames: Renames
) -> str | None:
    path = globs.path_of(anchor)
    moved = renames.now_at(path) + anchor.removeprefix(path)
    return moved if anchors.state(request.project, moved, value) != "removed" else None


def _carried(request: Request, anchor: str, moved: str, value: str, code: Code) -> str:
    """The record under its new anchor: renewed if the part is the same, or else with its text."""
    project, record = request.project, parts.parse(value)
    if record and record.trace is None and anchors.state(project, moved, value) == "same":
        return anchors.record(project, anchors.select(project, moved))
    if record and (text := code.earlier_part(anchor, record)):
        anchors.record(project, Part(moved, record, text))
    return value


def _elsewhere(request: Request, anchor: str, record: Record | None, code: Code) -> str | None:
    """The one definition that this has become. A namesake that stood beside it before is not."""
    path, name, _ = globs.split(anchor)
    if not name or record is None:
        return None
    namesakes = _namesakes(request, path, name.rpartition(".")[2])
    if not namesakes:
        return None
    top, before = request.layout.project, code.earlier_part(anchor, record)
    commits = log.commits(top, [path], f"-{_COMMITS_SEARCHED}")
    last = next((commit.id for commit in commits if _is_in(top, commit.id, anchor)), None)
    same: list[str] = []
    alike: list[str] = []
    in_other_class: list[str] = []
    for part in namesakes:
        has_name = globs.split(part.anchor)[1] == name
        if part.record.digest == record.digest:
            (same if has_name else in_other_class).append(part.anchor)
        elif has_name and before and _is_alike(before, part.text):
            alike.append(part.anchor)
    for found in (same, alike, in_other_class):
        if new := [each for each in found if not (last and _is_in(top, last, each))]:
            return new[0] if len(new) == 1 else None
    return None


def _namesakes(request: Request, path: str, last: str) -> list[Part]:
    """The definitions whose names end in `last`, in files of the same language."""
    words = ("grep", "--untracked", "--no-color", "-lzIwF", "-e", last)
    listed = os.fsdecode(gitrun.attempt(request.layout.project, *words) or b"").split("\0")
    paths = [each for each in listed if languages.are_akin(path, each)]
    found = []
    for each in [each for each in paths if is_code(request.layout, each)][:_MOST_FILES]:
        version = request.project.version(each)
        defined = definitions.of(each, version.text) if version else None
        if version and defined:
            names = [
                n for n in defined.names if n.rpartition(".")[2] == last and defined.is_whole(n)
            ]
            found += [parts.select(f"{each}::{name}", *version) for name in names]
    return found


def _is_in(top: str, commit: str, anchor: str) -> bool:
    path, name, _ = globs.split(anchor)
    version = committed(top, commit, path)
    defined = definitions.of(path, version.text) if version else None
    return defined is not None and name in defined.names


def _is_alike(before: str, now: str) -> bool:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, before.split(), now.split(), autojunk=False).ratio() >= _ALIKE
