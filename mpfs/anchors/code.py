"""How the code that a fact describes has changed since the fact was verified."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from mpfs import limits
from mpfs.anchors import freshness, parts
from mpfs.git import log, objects
from mpfs.git.snapshot import is_code, versions
from mpfs.index.project import Project, Version, blob_id_of
from mpfs.model import about_paths
from mpfs.model.fields import Fields
from mpfs.store import gitrun, secrets
from mpfs.store.layout import Layout

_COMMITS_SEARCHED = 200
_VERSIONS_SEARCHED = 20
_SHA1_CHARS = 40
_EMPTY = Version("", "")
_MOST_DIFFS = 20
_DIFF_LINES = 200


class Code:
    """The working tree or a commit, seen from facts' anchors. It lives for one operation."""

    def __init__(self, layout: Layout, project: Project) -> None:
        self._layout, self._project = layout, project
        self._start = project.commit or "HEAD"
        self._listings: dict[tuple[str, str], dict[str, str] | None] = {}
        self._histories: dict[str, list[Version]] = {}

    def changes(self, fields: Fields) -> list[dict[str, Any]]:
        """Each changed file or part. An anchor stands in for files that git cannot name."""
        found: dict[str, dict[str, Any]] = {}
        verified = fields.get("verified", {})
        for anchor in fields.get("about", []):
            if not freshness.drift(self._project, fields | {"about": [anchor]}).stale:
                continue
            if freshness.is_narrow(self._project, anchor, verified):
                found[anchor] = {
                    "change": freshness.state(self._project, anchor, verified.get(anchor))
                }
                continue
            then, now = self.verified(anchor, fields), self._project.blobs(anchor)
            if not then:
                found[anchor] = {"change": "modified" if now else "removed"}
                continue
            for path in sorted(then | now):
                if then.get(path) != now.get(path):
                    gone = "modified" if path in now else "removed"
                    found[path] = {"change": gone if path in then else "added"}
        return [{"path": path} | change for path, change in found.items()]

    def with_diffs(self, fields: Fields, most: int = _MOST_DIFFS) -> list[dict[str, Any]]:
        """The changes, each with a `diff`: None if the old text is lost, or is not tracked."""
        changes = self.changes(fields)
        for change in changes:
            change["diff"] = None
        verified = fields.get("verified", {})
        # An anchor from a cloned vault could name `.env`, or a fact that the caller may not see.
        shown = [change for change in changes[:most] if is_code(self._layout, change["path"])]
        narrow = [c for c in shown if freshness.is_narrow(self._project, c["path"], verified)]
        tracked = self._tracked([about_paths.path_of(change["path"]) for change in shown])
        for change in narrow:
            change |= self._part_diff(change["path"], verified.get(change["path"]), tracked)
        self._add_file_diffs([change for change in shown if change not in narrow], fields, tracked)
        return changes

    def earlier(self, path: str, blob: str) -> Version | None:
        """The version of a file whose id starts with `blob`, if git has it."""
        return next(
            (each for each in self._versions(path, blob) if each.blob.startswith(blob)), None
        )

    def earlier_part(self, anchor: str, record: parts.Verified) -> str | None:
        """A part's text when it was verified: from this machine, or any commit that has it."""
        if text := freshness.recorded_text(self._project, anchor, record.digest):
            return text
        for version in self._versions(about_paths.path_of(anchor), record.blob):
            part = parts.follow(anchor, record, *version)
            if part and parts.agree(str(part.record), str(record)):
                return secrets.redact(part.text)
        return None

    def _versions(self, path: str, blob: str) -> Iterator[Version]:
        """The blob, then the file's last versions. Git's ids differ with SHA-256 or CRLF."""
        top = self._layout.repository
        if not top:
            return
        if re.fullmatch("[0-9a-f]{16,40}", blob):
            yield from versions(top, [blob])
        if path not in self._histories:
            recent = log.commits(top, [path], f"-{_VERSIONS_SEARCHED}", start=self._start)
            own = [change for commit in recent for change in commit.changes if change.path == path]
            self._histories[path] = versions(top, [change.new for change in own])
        yield from self._histories[path]

    def _tracked(self, paths: list[str]) -> set[str]:
        top = self._layout.repository
        if not top or not paths:
            return set()
        return set(paths if self._project.commit else gitrun.listed(top, paths))

    def _add_file_diffs(
        self, changes: list[dict[str, Any]], fields: Fields, tracked: set[str]
    ) -> None:
        if not changes or not self._layout.repository:
            return
        then = {p: b for a in fields["about"] for p, b in (self.verified(a, fields) or {}).items()}
        for change in changes:
            path, how = change["path"], change["change"]
            if how == "removed":
                new: Version | None = _EMPTY
            else:
                new = self._project.version(path) if path in tracked else None
            if new and (how == "added" or path in then):
                old = _EMPTY if how == "added" else self.earlier(path, then[path])
                if old and max(len(old.text), len(new.text)) <= limits.DOCUMENT_BYTES:
                    change["diff"] = _diff(old.text, new.text)

    def _part_diff(self, anchor: str, value: str | None, tracked: set[str]) -> dict[str, Any]:
        """`diff`; or `now`, the part's text, if what it was is lost."""
        path, record = about_paths.path_of(anchor), parts.parse(value)
        if record is None:
            return {}
        version = self._project.version(path)
        if version and path not in tracked:
            is_own = freshness.recorded_text(self._project, anchor, record.digest) is not None
            if not is_own or path not in self._project.documents(path):
                return {}
        old = self.earlier_part(anchor, record)
        part = parts.follow(anchor, record, *version, old) if version else None
        new = secrets.redact(part.text) if part else ""
        if old is None:
            return {"now": "\n".join(new.split("\n")[:_DIFF_LINES])} if new else {}
        return {"diff": _diff(old, new)}

    def verified(self, anchor: str, fields: Fields) -> dict[str, str] | None:
        """The anchor's files when it was verified. None for a digest that git cannot explain."""
        verified: dict[str, str] = fields.get("verified", {})
        if not freshness.is_digest(digest := verified.get(anchor, "")):
            return freshness.recorded(anchor, verified)
        if (anchor, digest) not in self._listings:
            self._listings[anchor, digest] = self._with_digest(anchor, digest)
        return self._listings[anchor, digest]

    def _with_digest(self, anchor: str, digest: str) -> dict[str, str] | None:
        """The anchor's files in the newest commit where they have that digest."""
        top, folders = self._layout.repository, [about_paths.fixed_part(anchor)]
        recent = (
            log.commits(top, folders, f"-{_COMMITS_SEARCHED}", start=self._start) if top else []
        )
        if not top or not recent:
            return None
        newest = objects.tree(top, recent[0].id, folders).items()
        base = {path: entry.blob for path, entry in newest if entry.mode != objects.SUBMODULE}
        others = log.against(top, recent[0].id, [commit.id for commit in recent[1:]], folders)
        paths = {*base, *(change.path for commit in others for change in commit.changes)}
        inner = {p for p in paths if about_paths.covers(anchor, p) and is_code(self._layout, p)}
        blobs = {blob for path, blob in base.items() if path in inner}
        blobs |= {c.new for commit in others for c in commit.changes if c.path in inner}
        texts = objects.read(top, [blob for blob in blobs if len(blob) > _SHA1_CHARS], None)
        as_sha1 = {blob: blob_id_of(data) for blob, data in texts.items()}
        for changes in ([], *(commit.changes for commit in others)):
            files = base | {change.path: change.new for change in changes}
            files = {p: as_sha1.get(blob, blob) for p, blob in files.items() if blob and p in inner}
            if freshness.digest(files) == digest:
                return files
        return None


def _diff(old: str, new: str) -> str | None:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = [f"… {len(lines) - _DIFF_LINES:,} more lines"]
    return "\n".join(lines) or None
