"""Whether the code that a fact describes is still what it was when the fact was confirmed."""

import hashlib
import os
import re
from typing import TYPE_CHECKING, NamedTuple

from mpfs.errors import UsageError
from mpfs.index.catalog import Row
from mpfs.index.project import Project
from mpfs.model import about_paths
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.text import wording

if TYPE_CHECKING:
    from mpfs.anchors.parts import Part, State
    from mpfs.git.snapshot import Snapshot

_KEPT_CHARS = 50_000
_LISTED_FILES = 50
_DIGEST = "files-"
_MOST_SUGGESTIONS = 5


class Drift(NamedTuple):
    """How a fact's code differs from what was verified.

    `changed` names files, parts, or an anchor with too many to list. `gone` names anchors.
    """

    changed: list[str]
    gone: list[str]
    orphaned: bool

    @property
    def stale(self) -> bool:
        return bool(self.changed or self.gone)


def drift(project: Project, fields: Fields) -> Drift:
    """How the fact's code has changed. If it was never verified, the code can only be gone."""
    about, verified = fields.get("about", []), fields.get("verified", {})
    changed: dict[str, None] = {}
    gone = []
    for anchor in about:
        if is_narrow(project, anchor, verified):
            found = state(project, anchor, verified.get(anchor))
            if found == "removed":
                gone.append(anchor)
            elif found != "same":
                changed[anchor] = None
        elif not (blobs := project.blobs(anchor)):
            gone.append(anchor)
        elif is_digest(verified.get(anchor, "")):
            changed |= {anchor: None} if verified[anchor] != digest(blobs) else {}
        elif then := recorded(anchor, verified):
            changed |= dict.fromkeys(p for p in sorted(then | blobs) if then.get(p) != blobs.get(p))
    return Drift(list(changed), gone, bool(about) and len(gone) == len(about))


def drift_at(commit: "Snapshot", fields: Fields) -> Drift:
    """As `drift`, at a commit. Git's own ids settle most anchors, with no file read."""
    fields = fields | {"about": commit.outside_submodules(fields.get("about", []))}
    commit.hash_again(drift(commit, fields).changed)
    return drift(commit, fields)


def drift_of(request: Request, row: Row) -> Drift | None:
    """How a fact's code has changed, as the request sees it. None if it has no anchor."""
    if "about" not in row.fields:
        return None
    if request.source.revision:
        return drift_at(request.source.revision.snapshot, row.fields)
    return drift(request.project, row.fields)


def is_narrow(project: Project, anchor: str, verified: dict[str, str]) -> bool:
    """Whether it names part of a file. A file that is really called `notes:12` stays a file."""
    if about_paths.path_of(anchor) == anchor:
        return False
    return is_part(verified[anchor]) if anchor in verified else not project.has(anchor)


def state(project: Project, anchor: str, value: str | None) -> "State":
    """How a narrow anchor stands. Its file is read only once for each change to it."""
    path = about_paths.path_of(anchor)
    blob = project.blobs(path).get(path)
    if blob is None:
        return "removed"
    if value and f" {blob[:16]}" in value:
        return "same"
    name = f"state of {anchor} {value}"
    known: list[State] | None = project.memo(name)
    if known and known[1] == blob:
        return known[0]
    from mpfs.anchors import parts

    version = project.version(path)
    if version is None:
        return "modified" if value else "removed"
    found = parts.state(anchor, value, version.text)
    project.keep(name, [found, version.blob])
    return found


def select(project: Project, anchor: str) -> "Part":
    """The part that a narrow anchor names now. Raises UsageError, which says what would do."""
    from mpfs.anchors import parts

    path = about_paths.path_of(anchor)
    if version := project.version(path):
        return parts.select(anchor, *version)
    if project.has(path):
        raise UsageError(f"about: {path} is not a text file of up to 8 MB; give its path alone")
    raise UsageError(f"about: {anchor}: there is no file {path}; give its path from the top")


def record(project: Project, part: "Part") -> str:
    """A part's value in `verified`. Its text is kept on this machine, as git may never have it."""
    from mpfs.store import secrets

    if len(part.text) <= _KEPT_CHARS:
        project.keep(_text_name(part.anchor, part.record.digest), secrets.redact(part.text))
    return str(part.record)


def recorded_text(project: Project, anchor: str, digest: str) -> str | None:
    """What `record` kept, with credentials redacted."""
    text: str | None = project.memo(_text_name(anchor, digest))
    return text


def _text_name(anchor: str, digest: str) -> str:
    return f"text {about_paths.path_of(anchor)} {digest}"


def mentioned(top: str, text: str) -> list[str]:
    """The paths that `text` names and that exist in the project."""
    found = []
    for word in dict.fromkeys(
        re.findall(r"(?<![\w./:~-])[\w.@-]+(?:/[\w.@\[\]-]*)*", text[:20_000])
    ):
        path = word.rstrip(".").removeprefix("./")
        parts = path.rstrip("/").split("/")
        looks_like_one = "/" in path or "." in path or path.endswith("file")
        is_plain = looks_like_one and not {"", ".", "..", ".git"} & set(parts)
        if is_plain and os.path.lexists(os.path.join(top, *parts)):
            found.append("/".join(parts))
    return list(dict.fromkeys(found))[:_MOST_SUGGESTIONS]


def clues(text: str) -> set[str]:
    """The numbers and the starts of the words by which a fact and a line of code are compared.

    Starts stand in for stems, as the stemmer would load tantivy into a hook.
    """
    humps = (hump for run in wording.runs(text) for hump in wording.humps(run))
    return {hump.lower()[:5] for hump in humps if len(hump) > 3 or hump.isdigit()}


def listing(project: Project, anchor: str) -> dict[str, str]:
    """What `verified` holds for a file, folder or glob: each blob id, or one digest of many."""
    blobs = project.blobs(anchor)
    return blobs if len(blobs) <= _LISTED_FILES else {anchor: digest(blobs)}


def recorded(anchor: str, verified: dict[str, str]) -> dict[str, str]:
    """The blob ids in `verified` of the files that `anchor` covers."""
    return {
        path: blob
        for path, blob in verified.items()
        if not is_digest(blob) and not is_part(blob) and about_paths.covers(anchor, path)
    }


def is_part(value: str) -> bool:
    return value.startswith(("def ", "lines "))


def is_digest(value: str) -> bool:
    return value.startswith(_DIGEST)


def digest(blobs: dict[str, str]) -> str:
    listing = "".join(f"{blobs[path]} {path}\n" for path in sorted(blobs))
    return _DIGEST + hashlib.sha256(listing.encode()).hexdigest()[:32]
