"""Setting git up, and resolving conflicts."""

import contextlib
import re
from typing import TYPE_CHECKING, Any

from mpfs.errors import AmbiguousError, FileError, NotFoundError, VaultError
from mpfs.features.refs import paths_of
from mpfs.features.write import saved_fact
from mpfs.model import limits
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, same_text
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, gitrun, names

if TYPE_CHECKING:
    from mpfs.git.conflicts import Conflict, Stages
    from mpfs.store.batch import Batch
    from mpfs.store.factfile import FactFile
    from mpfs.store.textfile import Style

Outcome = tuple[Place, Fields, str]


def setup_git(request: Request, *, dry_run: bool = False, remove: bool = False) -> dict[str, Any]:
    from mpfs.git import driver

    dry_run, remove = arguments.flag("dry_run", dry_run), arguments.flag("remove", remove)
    changes = driver.configure(request.layout, dry_run=dry_run, remove=remove)
    return {
        "changes": changes + ([] if remove else driver.declare(request.layout, dry_run=dry_run))
    }


def list_conflicts(request: Request, ref: str | None = None) -> list[dict[str, Any]]:
    from mpfs.git import conflicts, mergefields

    unmerged = conflicts.unmerged(request.layout)
    found = _conflicts(request, unmerged, ref)
    if found and unmerged and conflicts.is_rebasing(request.layout):
        request.warn_once(
            "in a rebase, ours is the branch you rebase onto, and theirs is your commit"
        )
    listed = []
    for place, conflict in found.items():
        ours, theirs = conflict.choices
        left, right = (conflicts.fields_of(text) if text else {} for text in conflict.choices)
        named = {"id": place.id, "path": place.path, "scope": place.scope}
        differing = mergefields.differing((left, right))
        listed.append(named | {"fields": differing, "ours": ours, "theirs": theirs})
    return listed


def resolve(request: Request, ref: str, take: str) -> list[Fact]:
    from mpfs.git import conflicts

    take = arguments.choice("take", take, "ours", "theirs", "both")
    unmerged = conflicts.unmerged(request.layout)
    ((place, conflict),) = _conflicts(request, unmerged, arguments.text("ref", ref)).items()

    def write(batch: "Batch") -> tuple[list[Outcome], list[str]]:
        text, style = text_of(place, batch.files.read(place.path))
        if conflicts.read(request.layout, text, unmerged.get(place.path, {})) != conflict:
            raise NotFoundError(f"{place.path} changed just now; look at it again")
        return _take(batch, place, conflict, take, style), list(batch.files.written)

    # Both sides are in git already, so a credential in one is not published by this.
    outcomes, written = request.write(write, allow_secret=None)
    mark_merged(request, place, written, unmerged)
    return [saved_fact(request, *outcome) for outcome in outcomes]


def _conflicts(
    request: Request, unmerged: dict[str, "Stages"], ref: object
) -> dict[Place, "Conflict"]:
    from mpfs.git import conflicts

    request.refresh(quietly=True)
    marked = [problem.path for problem in request.problems() if problem.code == "conflict"]
    found = {}
    for place in filter(None, map(Place.of, sorted({*marked, *unmerged}))):
        if request.may_see(place, {}) and not names.is_leftover(place.path):
            with contextlib.suppress(NotFoundError, FileError):
                text, _ = text_on_disk(request, place)
                conflict = conflicts.read(request.layout, text, unmerged.get(place.path, {}))
                if conflict and may_open(request, place, text, *conflict.sides):
                    found[place] = conflict
                elif not conflict and place.path in marked:
                    request.warn_once(f"{place.path} has incomplete markers; run `mpfs facts edit`")
                elif not conflict and may_open(request, place, text):
                    request.warn_once(
                        f"git lists {place.path} as unmerged; if it is right, `git add` it"
                    )
    if ref is None:
        return found
    if named := named_among(request, arguments.text("ref", ref), list(found)):
        return {named: found[named]}
    raise NotFoundError(f"no fact named {ref!r} has a conflict; `mpfs resolve` lists them")


def named_among(request: Request, ref: str, places: list[Place]) -> Place | None:
    """The one of `places` that `ref` names. They cannot be read, so only their paths count."""
    scope, _, rest = ref.partition(":")
    if scoped := [place for place in places if place.scope == scope and rest]:
        ref, places = rest, scoped
    paths = paths_of(request, ref)
    fitting = (
        [place for place in places if place.path in paths]
        or [place for place in places if place.id.rpartition("/")[2] == names.encode(ref)]
        or [place for place in places if place.id.startswith(ref)]
    )
    if len(fitting) > 1:
        listed = ", ".join(place.path for place in fitting)
        raise AmbiguousError(f"{ref!r} fits several facts; name one of {listed}")
    return fitting[0] if fitting else None


def may_open(request: Request, place: Place, *texts: str | None) -> bool:
    """Whether the caller may see these texts. A `scope:` line counts even in a broken file."""
    line = r"(?im)^[ \t]*[\"']?scope[\"']?:\s*[\"']?(private|protected)\b"
    stated = [scope.lower() for text in texts for scope in re.findall(line, text or "")]
    return all(request.may_see(place, {"scope": scope}) for scope in (place.scope, *stated))


def text_on_disk(request: Request, place: Place) -> tuple[str, "Style"]:
    data = disk.read(request.layout.guarded(place.path), limits.FACT_BYTES, place.path)
    return text_of(place, data)


def text_of(place: Place, data: bytes | None) -> tuple[str, "Style"]:
    from mpfs.git import conflicts

    if data is None:
        raise NotFoundError(f"{place.id} was moved or removed just now; look it up again")
    if len(data) > limits.FACT_BYTES:
        raise FileError("is too large for a fact; split it by hand", place.path, 1, "limit")
    return conflicts.decoded(data)


def mark_merged(
    request: Request, place: Place, written: list[str], unmerged: dict[str, "Stages"]
) -> None:
    """Stage the fact with its new records, so that the merge commit holds the side that lost."""
    if place.path in unmerged:
        records = [path for path in unmerged if path.rpartition("/")[0] == place.history]
        try:
            gitrun.run(request.layout.root, "add", "--all", "--", place.path, *written, *records)
        except VaultError as error:
            request.warn(f"{error}; run `git add {request.layout.root}` yourself")


def settle(batch: "Batch", place: Place, conflict: "Conflict", kept: Fields) -> Fields:
    """Record the sides that lose, or both if neither does. Returns the rise in version."""
    from mpfs.git import conflicts, mergefields, mergetext

    def differs(text: str | None) -> bool:
        differing = mergefields.differing((conflicts.fields_of(text), kept)) if text else []
        return bool(set(differing) - {"version"})

    has_lost = [differs(choice) for choice in conflict.choices]
    versions = [kept.get("version", 1) - 1]
    for side, text, is_loser in zip(mergetext.SIDE_NAMES, conflict.sides, has_lost, strict=True):
        values = conflicts.fields_of(text) if text else {}
        versions.append(values.get("version", 1))
        if values and (is_loser or (not any(has_lost) and differs(text))):
            batch.record(place, values, "resolve", side=side)
    return {"version": max(versions) + 1}


def _take(
    batch: "Batch", place: Place, conflict: "Conflict", take: str, style: "Style"
) -> list[Outcome]:
    from mpfs.git import conflicts

    ours, theirs = conflict.choices
    wanted = {"ours": [ours], "theirs": [theirs], "both": [ours, theirs]}[take]
    files = [_valid(text, style, place) for text in wanted if text is not None]
    if not files:
        settle(batch, place, conflict, {})
        batch.remove(place, with_history=False)
        return [(place, conflicts.fields_of(ours or theirs or ""), "removed")]
    first, last = files[0], files[-1]
    changes = settle(batch, place, conflict, first.fields)
    is_distinct = same_text(first.fields["content"]) != same_text(last.fields["content"])
    added = [_beside(batch, place, last)] if is_distinct else []
    return [(place, batch.save(place, first, changes).fields, "resolved"), *added]


def _valid(text: str, style: "Style", place: Place) -> "FactFile":
    from mpfs.store import factfile

    try:
        return factfile.parse(style.encode(text), place.path)
    except FileError as error:
        reason = f"that side is no valid fact (line {error.line} {error.reason}), so edit it"
        raise FileError(reason, place.path) from None


def _beside(batch: "Batch", place: Place, file: "FactFile") -> Outcome:
    """A second fact in the same folder. It gives up the key, which must be unique there."""
    keyless = {name: value for name, value in file.fields.items() if name != "key"}
    new, known = batch.slot(place.scope, place.owner, place.namespace, keyless, place.id)
    if known:
        return known.place, known.fields, "unchanged"
    return new, batch.save(new, file, {"key": None, "version": None}).fields, "added"
