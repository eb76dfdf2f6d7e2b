"""Following anchors to where git says that their files went, in the index or in commits."""

import functools
from collections import Counter

from mpfs.git import log
from mpfs.git.code import Code
from mpfs.git.log import Change
from mpfs.index import anchors
from mpfs.index.project import Project
from mpfs.model import globs
from mpfs.model.fields import Fields
from mpfs.store import disk

_MOST_HOPS = 20
_FIND = ("-M", "-l10000", "--diff-filter=DR")


class Renames:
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
        whole = [a for a in fields["about"] if not anchors.is_narrow(self._project, a, known)]
        verified = {  # what no anchor covers any more is no rename's business
            path: blob
            for path, blob in known.items()
            if anchors.is_part(blob) or not any(globs.covers(anchor, path) for anchor in whole)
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
            return {moved: anchors.digest(now) if anchors.digest(as_before) == digest else digest}
        files = {}
        for path, blob in then.items():
            name = _rebased(path, anchor, moved)
            if now and name not in now and (renamed := self.now_at(path)) in now:
                name = renamed if renamed not in then else name
            files[name] = blob
        is_digest = anchors.is_digest(fields.get("verified", {}).get(anchor, ""))
        return {moved: anchors.digest(files)} if is_digest else files

    def now_at(self, anchor: str) -> str:
        """The anchor itself, unless its files have gone and can be found."""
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
        gone = [change for change in self._staged if globs.covers(anchor, change.source)]
        gone = gone or self._committed(anchor)
        votes = Counter(_target(anchor, change) for change in gone if change.status == "R")
        target, count = votes.most_common(1)[0] if votes else (None, 0)
        return target if count * 2 > len(gone) and disk.is_text(target or "") else None

    @functools.cached_property
    def _staged(self) -> list[Change]:
        return log.since(self._top, "HEAD", "--cached", *_FIND)

    def _committed(self, anchor: str) -> list[Change]:
        start = globs.fixed_part(anchor)
        depth = ["-1"] if start == anchor else []
        for commit in log.commits(self._top, [start], "--diff-filter=D", "--no-merges", *depth):
            if any(globs.covers(anchor, change.path) for change in commit.changes):
                if commit.id not in self._in_commit:
                    found = log.between(self._top, commit.parents[0], commit.id, *_FIND)
                    self._in_commit[commit.id] = found
                return [c for c in self._in_commit[commit.id] if globs.covers(anchor, c.source)]
        return []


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
    folder = anchor if path.startswith(f"{anchor}/") else globs.fixed_part(anchor)
    return "" if folder == "." else f"{folder}/"
