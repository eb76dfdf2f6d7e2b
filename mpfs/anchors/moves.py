"""Following an anchor whose files or part have gone to where they are now."""

import functools
import os
from collections import Counter
from difflib import SequenceMatcher

from mpfs.anchors import definitions, freshness, parts
from mpfs.anchors.code import Code
from mpfs.anchors.parts import Part, Verified
from mpfs.git import log
from mpfs.git.log import Change
from mpfs.git.snapshot import committed, is_code
from mpfs.index.project import Project
from mpfs.model import about_paths
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.store import disk, gitrun

_MOST_FILES = 300
_COMMITS_SEARCHED = 20
_ALIKE = 0.6
_MOST_HOPS = 20
_FIND = ("-M", "-l10000", "--diff-filter=DR")


class Renames:
    """Where git says that files went, in the index or in commits."""

    def __init__(self, top: str, project: Project, code: Code) -> None:
        self._top, self._project, self._code = top, project, code
        self._in_commit: dict[str, list[Change]] = {}
        self._followed: dict[str, str] = {}

    def follow(self, fields: Fields) -> Fields:
        """`about` and `verified` under today's names.

        The blob ids stay those that were verified, so a file that also changed stays stale.
        Narrow anchors are left as they are.
        """
        about, known = [], fields.get("verified", {})
        whole = [a for a in fields["about"] if not freshness.is_narrow(self._project, a, known)]
        verified = {  # what no anchor covers any more is no rename's business
            path: blob
            for path, blob in known.items()
            if freshness.is_part(blob)
            or not any(about_paths.covers(anchor, path) for anchor in whole)
        }
        for anchor in fields["about"]:
            if anchor not in whole:
                about.append(anchor)
                continue
            moved = self.now_at(anchor)
            about.append(moved)
            verified |= self._verified(anchor, moved, fields)
        return {"about": list(dict.fromkeys(about)), "verified": verified or None}

    def _verified(self, anchor: str, moved: str, fields: Fields) -> dict[str, str]:
        then, now = self._code.verified(anchor, fields), self._project.blobs(moved)
        if then is None:
            digest = fields["verified"][anchor]
            as_before = {_rebased(path, moved, anchor): blob for path, blob in now.items()}
            return {
                moved: freshness.digest(now) if freshness.digest(as_before) == digest else digest
            }
        files = {}
        for path, blob in then.items():
            name = _rebased(path, anchor, moved)
            if now and name not in now and (renamed := self.now_at(path)) in now:
                name = renamed if renamed not in then else name
            files[name] = blob
        is_digest = freshness.is_digest(fields.get("verified", {}).get(anchor, ""))
        return {moved: freshness.digest(files)} if is_digest else files

    def now_at(self, anchor: str) -> str:
        """The anchor's name today: its own, unless its files have gone and can be found."""
        if anchor not in self._followed:
            name: str | None = anchor
            for _ in range(_MOST_HOPS):
                if name is None or self._project.blobs(name):
                    break
                name = self._next(name)
            self._followed[anchor] = name if name and self._project.blobs(name) else anchor
        return self._followed[anchor]

    def _next(self, anchor: str) -> str | None:
        """Where most of the anchor's files went in the change that took the last of them."""
        gone = [change for change in self._staged if about_paths.covers(anchor, change.source)]
        gone = gone or self._committed(anchor)
        votes = Counter(_target(anchor, change) for change in gone if change.status == "R")
        target, count = votes.most_common(1)[0] if votes else (None, 0)
        return target if count * 2 > len(gone) and disk.is_text(target or "") else None

    @functools.cached_property
    def _staged(self) -> list[Change]:
        return log.since(self._top, "HEAD", "--cached", *_FIND)

    def _committed(self, anchor: str) -> list[Change]:
        start = about_paths.fixed_part(anchor)
        depth = ["-1"] if start == anchor else []
        for commit in log.commits(self._top, [start], "--diff-filter=D", "--no-merges", *depth):
            if any(about_paths.covers(anchor, change.path) for change in commit.changes):
                if commit.id not in self._in_commit:
                    found = log.between(self._top, commit.parents[0], commit.id, *_FIND)
                    self._in_commit[commit.id] = found
                return [
                    c for c in self._in_commit[commit.id] if about_paths.covers(anchor, c.source)
                ]
        return []


def followed(request: Request, fields: Fields, code: Code, renames: Renames) -> Fields:
    """`about` and `verified` with each moved part's anchor. One that also changed stays stale."""
    project, verified = request.project, dict(fields.get("verified") or {})
    about = []
    for anchor in fields["about"]:
        value = verified.get(anchor)
        is_narrow = freshness.is_narrow(project, anchor, verified)
        if is_narrow and freshness.state(project, anchor, value) == "removed":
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
    path = about_paths.path_of(anchor)
    moved = renames.now_at(path) + anchor.removeprefix(path)
    return moved if freshness.state(request.project, moved, value) != "removed" else None


def _carried(request: Request, anchor: str, moved: str, value: str, code: Code) -> str:
    """The record under its new anchor: renewed if the part is the same, or else with its text."""
    project, record = request.project, parts.parse(value)
    if record and record.trace is None and freshness.state(project, moved, value) == "same":
        return freshness.record(project, freshness.select(project, moved))
    if record and (text := code.earlier_part(anchor, record)):
        freshness.record(project, Part(moved, record, text))
    return value


def _elsewhere(request: Request, anchor: str, record: Verified | None, code: Code) -> str | None:
    """The one definition that this has become. A namesake that stood beside it before is not."""
    path, name, _ = about_paths.split(anchor)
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
        has_name = about_paths.split(part.anchor)[1] == name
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
    paths = [each for each in listed if definitions.are_akin(path, each)]
    found = []
    for each in [each for each in paths if is_code(request.layout, each)][:_MOST_FILES]:
        version = request.project.version(each)
        defined = definitions.of(each, version.text) if version else None
        if version and defined:
            names = [name for name in defined.names if name.rpartition(".")[2] == last]
            found += [parts.select(f"{each}::{name}", *version) for name in names]
    return found


def _is_in(top: str, commit: str, anchor: str) -> bool:
    path, name, _ = about_paths.split(anchor)
    version = committed(top, commit, path)
    defined = definitions.of(path, version.text) if version else None
    return defined is not None and name in defined.names


def _is_alike(before: str, now: str) -> bool:
    return SequenceMatcher(None, before.split(), now.split(), autojunk=False).ratio() >= _ALIKE


def _target(anchor: str, change: Change) -> str | None:
    """The anchor as this rename would have it: the same files below another folder."""
    if change.source == anchor:
        return change.path
    start = _start(anchor, change.source)
    below = "/" + change.source.removeprefix(start)
    if not f"/{change.path}".endswith(below):
        return None
    folder = f"/{change.path}".removesuffix(below)
    return f"{folder}/{f'{anchor}/'.removeprefix(start)}".strip("/") or None


def _rebased(path: str, old: str, new: str) -> str:
    """A file of the anchor `old` under the anchor `new`."""
    if old == new or path == old:
        return new if old != new else path
    start = _start(old, path)
    pattern = f"{old}/".removeprefix(start)
    return f"{new}/".removesuffix(pattern) + path.removeprefix(start)


def _start(anchor: str, path: str) -> str:
    """The folder, with its slash, from which `anchor` reaches `path`."""
    folder = anchor if path.startswith(f"{anchor}/") else about_paths.fixed_part(anchor)
    return "" if folder == "." else f"{folder}/"
