"""Anchoring a fact that is written: the state of its code, and narrower anchors to suggest."""

from mpfs.anchors import freshness
from mpfs.errors import RefusedError, UsageError
from mpfs.model import about_paths
from mpfs.model.fields import Fields, essential
from mpfs.runtime.request import Request

_FILES_READ = 5


def confirmed(request: Request, about: list[str], old: Fields, *, is_given: bool) -> Fields:
    """`about` and `verified` for the code as it is now. `old` is the fact before this write.

    A narrow anchor that the fact has already means the part that it has followed. If `about`
    `is_given` by the writer, a part that cannot be found is refused. If not, or if the writer
    only adds other anchors, it stays stale.
    """
    project, known = request.project, old.get("verified", {})
    spelled: list[str] = []
    verified: dict[str, str] = {}
    kept = old.get("about", []) if set(about) > set(old.get("about", [])) else []
    for anchor in about:
        if freshness.is_narrow(project, anchor, known):
            anchor, value = _part(
                request, anchor, known.get(anchor), is_given and anchor not in kept
            )
            verified |= {anchor: value} if value else {}
        else:
            if is_given and anchor not in old.get("about", []):
                _refuse_if_malformed(request, anchor)
            verified |= freshness.listing(project, anchor)
        spelled.append(anchor)
    return {"about": list(dict.fromkeys(spelled)) or None, "verified": verified or None}


def _refuse_if_malformed(request: Request, anchor: str) -> None:
    path = anchor.partition(":")[0]
    if path != anchor and not request.project.has(anchor) and request.project.version(path):
        raise UsageError(f"about: {anchor} names no part; write {path}::NAME or {path}:12-14")


def _part(
    request: Request, anchor: str, value: str | None, is_given: bool
) -> tuple[str, str | None]:
    from mpfs.anchors import parts
    from mpfs.anchors.code import Code

    project, record = request.project, parts.parse(value)
    state = freshness.state(project, anchor, value) if record else None
    if not is_given and state == "removed":
        return anchor, value
    part, version = None, project.version(about_paths.path_of(anchor))
    if record and version:
        is_changed = record.trace and state == "modified"
        before = Code(request.layout, project).earlier_part(anchor, record) if is_changed else None
        part = parts.follow(anchor, record, *version, before)
        if part is None and not is_given:
            return anchor, value
        is_moved = part is not None and part.anchor != anchor
        gains_place = part is not None and parts.gains_place(record, part.record)
        if state == "same" and not (gains_place or (is_moved and is_given)):
            return anchor, value
        if part and is_moved:
            request.warn(f"the lines of {anchor} are now {part.anchor}")
    try:
        part = part or freshness.select(project, anchor)
    except UsageError:
        if is_given:
            raise
        return anchor, value
    return part.anchor, freshness.record(project, part)


def reverified(request: Request, old: Fields) -> Fields:
    """The changes that verifying makes. They hold `about` only if changed lines have moved."""
    changes = confirmed(request, old["about"], old, is_given=False)
    if reason := unconfirmed(request, essential(old | changes)):
        raise RefusedError(reason)
    return changes if changes["about"] != old["about"] else {"verified": changes["verified"]}


def unconfirmed(request: Request, fields: Fields) -> str | None:
    """Why a fact that has just been through `confirmed` is stale all the same, and what to do."""
    drift = freshness.drift(request.project, fields)
    if not drift.stale:
        return None
    if drift.gone:
        return (
            f"{', '.join(drift.gone)} is gone; run `mpfs check --fix` if it was renamed, "
            "or else update the fact's `about` or delete the fact"
        )
    anchor = drift.changed[0]
    return f"what became of {anchor} is unclear; update the fact's `about` with the new lines"


def suggested(request: Request, fields: Fields) -> list[str] | None:
    """A better `about` for a fact: the paths that it names if it has none, as narrow as can be."""
    project, given = request.project, fields.get("about", [])
    about = given or freshness.mentioned(request.layout.project, fields["content"])
    whole = [anchor for anchor in about if about_paths.path_of(anchor) == anchor][:_FILES_READ]
    better: list[str] = []
    for anchor in about:
        version = project.version(anchor) if anchor in whole else None
        found = []
        if version:
            from mpfs.anchors import suggest
            from mpfs.git.snapshot import is_code

            if is_code(request.layout, anchor):
                found = suggest.parts(anchor, version.text, fields["content"])
        better += found or [anchor]
    better = list(dict.fromkeys(better))
    return better if better != given else None
