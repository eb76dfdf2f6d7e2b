"""Narrowing facts that are about whole files to the parts that their texts name."""

from typing import Any

from mpfs.anchors import freshness, parts, suggest
from mpfs.anchors.code import Code
from mpfs.git.snapshot import is_code
from mpfs.index.catalog import Row
from mpfs.lookup.refs import load_row, resolve_ref
from mpfs.lookup.rows import live_rows
from mpfs.model import about_paths, fields
from mpfs.model.fields import Fields
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.store.batch import Batch


def narrow(
    request: Request, refs: Words = None, *, dry_run: object = False
) -> list[dict[str, Any]]:
    is_dry = arguments.flag("dry_run", dry_run)
    request.refresh()
    named = fields.argument("refs", refs or [], lambda value: fields.items(value, r"\n"))
    rows = [resolve_ref(request, ref) for ref in named]
    rows = rows or live_rows(request, request.visible.anchored())
    code = Code(request.layout, request.project)
    found = {row.path: (row, _narrowed(request, code, row.fields)) for row in rows}
    planned = [(row, changes) for _, (row, changes) in sorted(found.items()) if changes]

    def write(batch: Batch) -> list[tuple[Row, Fields]]:
        """Save the changes, but leave for the next run a fact that has changed meanwhile."""
        done = []
        for row, changes in planned:
            stored = load_row(request, batch, row)
            if stored.fields == row.fields:
                batch.change(stored, changes, "narrow")
                done.append((row, changes))
        return done

    if planned and not is_dry:
        planned = request.write(write, allow_secret=None)
    return [
        {
            "ref": f"{row.place.scope_with(row.fields)}:{row.place.id}",
            "content": row.fields["content"],
            "from": row.fields["about"],
            "to": changes["about"],
            "stale": freshness.drift(request.project, fields.essential(row.fields | changes)).stale,
        }
        for row, changes in planned
    ]


def _narrowed(request: Request, code: Code, old: Fields) -> Fields | None:
    """The changes that narrow a fact, if any.

    The parts are taken from the file as it was verified, so this confirms nothing new.
    """
    project, verified = request.project, dict(old.get("verified", {}))
    about: list[str] = []
    for anchor in old.get("about", []):
        blob = verified.get(anchor)
        version = project.version(anchor) if is_code(request.layout, anchor) else None
        if version and blob and blob != version.blob:
            version = code.earlier(anchor, blob)
        found = suggest.parts(anchor, version.text, old["content"]) if version else []
        if (
            not version
            or not found
            or (not blob and any(about_paths.split(each)[2] for each in found))
        ):
            about.append(anchor)  # lines cannot be followed until they have been verified
            continue
        about += found
        for each in found if blob else ():
            verified.setdefault(each, freshness.record(project, parts.select(each, *version)))
    about = list(dict.fromkeys(about))
    whole = [anchor for anchor in about if not freshness.is_narrow(project, anchor, verified)]
    kept = {
        path: value
        for path, value in verified.items()
        if path in about or any(about_paths.covers(anchor, path) for anchor in whole)
    }
    return {"about": about, "verified": kept or None} if about != old.get("about", []) else None
