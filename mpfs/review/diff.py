"""What the team's memory gained, changed and lost."""

from collections.abc import Callable
from typing import Any

from mpfs.anchors import code, freshness, parts
from mpfs.anchors.changes import excerpt
from mpfs.contradictions import in_diff
from mpfs.git import compare
from mpfs.git.compare import Range, Side
from mpfs.git.snapshot import Snapshot, covered_by, is_code
from mpfs.index.project import Project
from mpfs.lookup.rows import live_rows
from mpfs.model import about_paths, checks, fields
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.runtime.revision import sight


def diff(request: Request, revisions: str | None = None) -> dict[str, Any]:

    request.refresh()
    given = fields.argument("revisions", revisions or "", fields.text).strip()
    span, allows = compare.Range(request.layout, given), sight(request).allows

    def shown(side: Side | None) -> Side | None:
        return side if side and side.place.committed and allows(*side) else None

    sections: dict[str, list[dict[str, Any]]] = {"gained": [], "changed": [], "lost": []}
    pairs, broken = span.pairs()
    for old, new in pairs:
        if new is None or shown(new):  # a fact that is now hidden from the caller is left out
            for section, entry in compare.entries(shown(old), new, broken):
                sections[section].append(entry | _of_checks(section, old, new))
    sections["touched"] = _touched(request, span, shown)
    for entries in sections.values():
        entries.sort(key=lambda entry: (entry["id"], entry["scope"]))
    sections |= in_diff.sections(request, given, span, pairs, shown)
    return {"from": span.old, "to": span.new, **sections}


def _of_checks(section: str, old: Side | None, new: Side | None) -> dict[str, Any]:
    """`check_changes`, where a fact's checks were added, removed, weakened or changed."""
    before = old.fields.get("checks", []) if old and section != "gained" else []
    after = new.fields.get("checks", []) if new and section != "lost" else []
    return {"check_changes": checks.differences(before, after)} if before != after else {}


def _touched(
    request: Request, span: Range, shown: Callable[[Side], Side | None]
) -> list[dict[str, Any]]:
    """The facts about code that changed, and whether each is verified for the range's end."""

    paths = sorted(c.path for c in span.files if is_code(request.layout, c.path))
    if not paths:
        return []
    snapshot = Snapshot(request.layout, span.new) if span.new else None
    project = snapshot or request.project
    rows = [] if snapshot else live_rows(request, request.visible.anchored())
    facts = snapshot.anchored() if snapshot else {row.place: row.fields for row in rows}
    about = {anchor for values in facts.values() for anchor in values["about"]}
    covered = {anchor: covered_by(anchor, paths) for anchor in about}
    at_end = code.Code(request.layout, project)
    touched = []
    for side in filter(shown, (compare.Side(*fact) for fact in facts.items())):
        values = side.fields
        reached = [a for a in values["about"] if covered[a] and _is_hit(span, project, a, values)]
        if reached:
            drift = (
                freshness.drift_at(snapshot, values)
                if snapshot
                else freshness.drift(project, values)
            )
            fresh = "verified" if "verified" in values else "unverified"
            how = "orphaned" if drift.orphaned else "stale" if drift.stale else fresh
            entry = compare.entry(side, how)
            entry["files"] = sorted({path for anchor in reached for path in covered[anchor]})
            if drift.stale:
                entry["changed_lines"] = "\n".join(excerpt(at_end, values))
            touched.append(entry)
    return touched


def _is_hit(span: Range, project: Project, anchor: str, values: Fields) -> bool:
    """Whether the change to an anchor's file is to the part that the anchor names."""

    verified = values.get("verified", {})
    if not freshness.is_narrow(project, anchor, verified):
        return True
    path = about_paths.path_of(anchor)
    old, new = span.at_start(path), project.version(path)
    return not old or not new or parts.differs(anchor, verified.get(anchor), old.text, new.text)
