"""Setting git up, and resolving conflicts."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mpfs.errors import AmbiguousError, FileError, NotFoundError, RefusedError, VaultError
from mpfs.features.refs import paths_of
from mpfs.features.write import saved_fact
from mpfs.model import limits
from mpfs.model.fact import Fact, Place
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, gitrun, names

if TYPE_CHECKING:
    from mpfs.features.settling import Outcome
    from mpfs.git.conflicts import Conflict
    from mpfs.git.places import Dispute, Unmerged
    from mpfs.store.batch import Batch
    from mpfs.store.textfile import Style
    from mpfs.store.unmerged import Stages


def setup_git(request: Request, *, dry_run: bool = False, remove: bool = False) -> dict[str, Any]:
    from mpfs.git import driver

    dry_run, remove = arguments.flag("dry_run", dry_run), arguments.flag("remove", remove)
    changes = driver.configure(request.layout, dry_run=dry_run, remove=remove)
    return {
        "changes": changes + ([] if remove else driver.declare(request.layout, dry_run=dry_run))
    }


class Open(NamedTuple):
    """A conflict that the caller may settle. With a `dispute`, the fact's place is open too."""

    conflict: "Conflict"
    dispute: "Dispute | None"


def list_conflicts(request: Request, ref: str | None = None) -> list[dict[str, Any]]:
    from mpfs.git import conflicts, mergefields

    unmerged = conflicts.unmerged(request.layout)
    found = _conflicts(request, unmerged, ref)
    if found and unmerged and conflicts.is_rebasing(request.layout):
        request.warn_once(
            "in a rebase, ours is the branch you rebase onto, and theirs is your commit"
        )
    listed = []
    for place, (conflict, dispute) in found.items():
        ours, theirs = conflict.choices
        left, right = (conflicts.fields_of(text) if text else {} for text in conflict.choices)
        entry: dict[str, Any] = {"id": place.id, "path": place.path, "scope": place.scope}
        entry |= {"fields": mergefields.differing((left, right)), "ours": ours, "theirs": theirs}
        if dispute:
            entry["paths"] = {"ours": dispute.ours.path, "theirs": dispute.theirs.path}
        listed.append(entry)
    return listed


def resolve(request: Request, ref: str, take: str) -> list[Fact]:
    from mpfs.features import settling
    from mpfs.git import conflicts

    take = arguments.choice("take", take, "ours", "theirs", "both")
    unmerged = conflicts.unmerged(request.layout)
    found = _conflicts(request, unmerged, arguments.text("ref", ref))
    ((place, (conflict, dispute)),) = found.items()

    def write(batch: "Batch") -> tuple[list["Outcome"], list[str]]:
        text, style = text_of(place, batch.files.read(place.path))
        if conflicts.read(request.layout, text, unmerged.get(place.path, {})) != conflict:
            raise NotFoundError(f"{place.path} changed just now; look at it again")
        home = settling.choose_place(batch, dispute, take) if dispute else place
        outcomes = settling.take_side(batch, home, conflict, take, style)
        for other in set(dispute.files if dispute else ()) - {home}:
            batch.remove(other)
        return outcomes, list(batch.files.written)

    # Both sides are in git already, so a credential in one is not published by this.
    outcomes, written = request.write(write, allow_secret=None)
    mark_merged(request, dispute.files if dispute else [place], written, unmerged)
    return [saved_fact(request, *outcome) for outcome in outcomes]


def _conflicts(request: Request, unmerged: dict[str, "Stages"], ref: object) -> dict[Place, Open]:
    """A fact that git left in two places is listed once, and either names it."""
    from mpfs.git import conflicts
    from mpfs.git.places import Unmerged

    request.refresh(quietly=True)
    marked = [problem.path for problem in request.problems() if problem.code == "conflict"]
    merge, found, barred = Unmerged(request.layout, unmerged), {}, []
    for place in filter(None, map(Place.of, sorted({*marked, *unmerged}))):
        if not request.may_see(place, {}) or names.is_leftover(place.path):
            continue
        with contextlib.suppress(NotFoundError, FileError):
            text, _ = text_on_disk(request, place)
            conflict = conflicts.read(request.layout, text, unmerged.get(place.path, {}))
            dispute = merge.dispute(place)
            if not may_open(request, merge, place, text, *(conflict.sides if conflict else ())):
                barred += [place.path] if dispute else []
            elif conflict:
                found[place] = Open(conflict, dispute)
            elif place.path in marked:
                request.warn_once(f"{place.path} has incomplete markers; run `mpfs facts edit`")
            else:
                request.warn_once(
                    f"git lists {place.path} as unmerged; if it is right, `git add` it"
                )
    if barred and not found:
        raise RefusedError(
            f"{barred[0]} was moved in a merge, and only someone who is trusted with protected "
            "facts can settle it; ask them to run `mpfs resolve`"
        )
    first = {(each.dispute or place): place for place, each in reversed(found.items())}
    if ref is None:
        return {place: found[place] for place in sorted(first.values(), key=lambda p: p.path)}
    if named := named_among(request, arguments.text("ref", ref), list(found)):
        place = first[found[named].dispute or named]
        return {place: found[place]}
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


def may_open(request: Request, merge: "Unmerged", place: Place, *texts: str | None) -> bool:
    """Whether the caller may see these texts. A `scope:` line counts even in a broken file."""
    line = r"(?im)^[ \t]*[\"']?scope[\"']?:\s*[\"']?(private|protected)\b"
    stated = [scope.lower() for text in texts for scope in re.findall(line, text or "")]
    if not request.may_see(place, {"scope": "protected"}):
        dispute = merge.dispute(place)
        if merge.was_protected(place) or (dispute and dispute.ours.scope == "protected"):
            return False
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
    request: Request, places: Sequence[Place], written: list[str], unmerged: dict[str, "Stages"]
) -> None:
    """Stage the fact with its new records, so that the merge commit holds the side that lost."""
    if not any(place.path in unmerged for place in places):
        return
    folders = {place.history for place in places}
    paths = {*written, *(place.path for place in places)}
    paths |= {path for path in unmerged if path.rpartition("/")[0] in folders}
    # Where a file was before both sides moved it. No choice is left to make about that.
    paths |= {path for path, stages in unmerged.items() if list(stages) == [1]}
    listed = os.fsencode("".join(f"{path}\0" for path in sorted(paths)))
    try:
        how = ("update-index", "--add", "--remove", "-z", "--stdin")
        gitrun.run(request.layout.root, *how, stdin=listed)
    except VaultError as error:
        request.warn(f"{error}; run `git add {request.layout.root}` yourself")
