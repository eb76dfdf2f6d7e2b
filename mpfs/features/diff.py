"""What the team's memory gained, changed and lost."""

from typing import TYPE_CHECKING, Any

from mpfs.features.facts import live_rows
from mpfs.model import fields
from mpfs.runtime.request import Request
from mpfs.runtime.revision import withheld

if TYPE_CHECKING:
    from mpfs.git.compare import Range, Side


def diff(request: Request, revisions: str | None = None) -> dict[str, Any]:
    from mpfs.git import compare

    given = fields.argument("revisions", revisions or "", fields.text).strip()
    span, hidden = compare.Range(request.layout, given), withheld(request)

    def shown(side: "Side | None") -> "Side | None":
        is_open = side and side.place.committed and side.place.id not in hidden
        return side if side and is_open and request.may_see(*side) else None

    sections: dict[str, list[dict[str, Any]]] = {"gained": [], "changed": [], "lost": []}
    pairs, broken = span.pairs()
    for old, new in pairs:
        if new is None or shown(new):  # a fact that is now hidden from the caller is left out
            for section, entry in compare.entries(shown(old), new, broken):
                sections[section].append(entry)
    sections["touched"] = [entry for side, entry in _touched(request, span) if shown(side)]
    for entries in sections.values():
        entries.sort(key=lambda entry: (entry["id"], entry["scope"]))
    return {"from": span.old, "to": span.new, **sections}


def _touched(request: Request, span: "Range") -> list[tuple["Side", dict[str, Any]]]:
    """The facts about code that changed, and whether each is verified for the range's end."""
    from mpfs.git import code, compare
    from mpfs.git.snapshot import Snapshot
    from mpfs.index import anchors

    paths = sorted(c.path for c in span.files if code.is_code(request.layout, c.path))
    if not paths:
        return []
    snapshot = Snapshot(request.layout, span.new) if span.new else None
    rows = [] if snapshot else live_rows(request, request.visible.anchored())
    facts = snapshot.anchored() if snapshot else {row.place: row.fields for row in rows}
    about = {anchor for values in facts.values() for anchor in values["about"]}
    covered = {anchor: code.covered(anchor, paths) for anchor in about}
    touched = []
    for place, values in facts.items():
        if files := sorted({path for anchor in values["about"] for path in covered[anchor]}):
            drift = snapshot.drift(values) if snapshot else anchors.drift(request.project, values)
            fresh = "verified" if "verified" in values else "unverified"
            how = "orphaned" if drift.orphaned else "stale" if drift.stale else fresh
            side = compare.Side(place, values)
            touched.append((side, compare.entry(side, how) | {"files": files}))
    return touched
