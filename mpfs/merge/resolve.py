"""Setting git up for merges, listing conflicts, and writing how one was settled."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.errors import AmbiguousError, FileError, NotFoundError, RefusedError, VaultError
from mpfs.facts.write import saved_fact
from mpfs.lookup.refs import paths_of
from mpfs.merge import conflicts, driver, fieldwise, lines
from mpfs.merge.conflicts import Conflict, Dispute, Unmerged
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, same_text
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, factfile, gitrun, names
from mpfs.store.batch import Batch
from mpfs.store.factfile import FactFile
from mpfs.store.textfile import Style
from mpfs.store.unmerged import Stages, stages_of
from mpfs.store.yaml import writer

Outcome = tuple[Place, Fields, str]


class Open(NamedTuple):
    """A conflict that the caller may settle. With a `dispute`, the fact's place is open too."""

    conflict: Conflict
    dispute: Dispute | None


def setup_git(request: Request, *, dry_run: bool = False, remove: bool = False) -> dict[str, Any]:
    dry_run, remove = arguments.flag("dry_run", dry_run), arguments.flag("remove", remove)
    changes = driver.configure(request.layout, dry_run=dry_run, remove=remove)
    return {
        "changes": changes + ([] if remove else driver.declare(request.layout, dry_run=dry_run))
    }


def list_conflicts(request: Request, ref: str | None = None) -> list[dict[str, Any]]:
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
        entry |= {"fields": fieldwise.differing((left, right)), "ours": ours, "theirs": theirs}
        if dispute:
            entry["paths"] = {"ours": dispute.ours.path, "theirs": dispute.theirs.path}
        listed.append(entry)
    return listed


def resolve(request: Request, ref: str, take: str) -> list[Fact]:
    take = arguments.choice("take", take, "ours", "theirs", "both")
    unmerged = conflicts.unmerged(request.layout)
    found = _conflicts(request, unmerged, arguments.text("ref", ref))
    ((place, (conflict, dispute)),) = found.items()

    def write(batch: Batch) -> tuple[list[Outcome], list[str]]:
        text, style = text_of(place, batch.files.read(place.path))
        if conflicts.read(request.layout, text, unmerged.get(place.path, {})) != conflict:
            raise NotFoundError(f"{place.path} changed just now; look at it again")
        home = _choose_place(batch, dispute, take) if dispute else place
        outcomes = _take_side(batch, home, conflict, take, style)
        for other in set(dispute.files if dispute else ()) - {home}:
            batch.remove(other)
        return outcomes, list(batch.files.written)

    # Both sides are in git already, so a credential in one is not published by this.
    outcomes, written = request.write(write, allow_secret=None)
    mark_merged(request, dispute.files if dispute else [place], written, unmerged)
    return [saved_fact(request, *outcome) for outcome in outcomes]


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


def may_open(request: Request, merge: Unmerged, place: Place, *texts: str | None) -> bool:
    """Whether the caller may see these texts. A `scope:` line counts even in a broken file."""
    line = r"(?im)^[ \t]*[\"']?scope[\"']?:\s*[\"']?(private|protected)\b"
    stated = [scope.lower() for text in texts for scope in re.findall(line, text or "")]
    if not request.may_see(place, {"scope": "protected"}):
        dispute = merge.dispute(place)
        if merge.was_protected(place) or (dispute and dispute.ours.scope == "protected"):
            return False
    return all(request.may_see(place, {"scope": scope}) for scope in (place.scope, *stated))


def text_on_disk(request: Request, place: Place) -> tuple[str, Style]:
    data = disk.read(request.layout.guarded(place.path), limits.FACT_BYTES, place.path)
    return text_of(place, data)


def text_of(place: Place, data: bytes | None) -> tuple[str, Style]:
    if data is None:
        raise NotFoundError(f"{place.id} was moved or removed just now; look it up again")
    if len(data) > limits.FACT_BYTES:
        raise FileError("is too large for a fact; split it by hand", place.path, 1, "limit")
    return conflicts.decoded(data)


def mark_merged(
    request: Request, places: Sequence[Place], written: list[str], unmerged: dict[str, Stages]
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


def settle(batch: Batch, place: Place, conflict: Conflict, kept: Fields) -> Fields:
    """Record the sides that lose, or both if neither does. Returns the rise in version."""

    def differs(text: str | None) -> bool:
        differing = fieldwise.differing((conflicts.fields_of(text), kept)) if text else []
        return bool(set(differing) - {"version"})

    has_lost = [differs(choice) for choice in conflict.choices]
    versions = [kept.get("version", 1) - 1]
    layout = batch.files.layout
    guarded = Unmerged(layout, stages_of(layout)).protected_stages(place)
    sides = zip(lines.SIDE_NAMES, conflict.sides, has_lost, strict=True)
    for stage, (side, text, is_loser) in enumerate(sides, 2):
        values = conflicts.fields_of(text) if text else {}
        versions.append(values.get("version", 1))
        if values and (is_loser or (not any(has_lost) and differs(text))):
            if stage in guarded and place.scope == "shared":  # the other side shared the fact
                values = values | {"scope": "protected"}
            batch.record(place, values, "resolve", side=side)
    return {"version": max(versions) + 1}


def _conflicts(request: Request, unmerged: dict[str, Stages], ref: object) -> dict[Place, Open]:
    """The open conflicts, or the one that `ref` names. A fact in two places is listed once."""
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


def _choose_place(batch: Batch, dispute: Dispute, take: str) -> Place:
    """The fact's one place from now on. The records of its other place go there."""
    home = dispute.theirs if take == "theirs" else dispute.ours
    if home not in dispute.files and batch.files.read(home.path) is not None:
        raise RefusedError(
            f"{home.path} holds another fact; move that first, or take the other side"
        )
    for place in dispute.files:
        batch.move_records(place, list(batch.records(place)), home)
    return home


def _take_side(
    batch: Batch, place: Place, conflict: Conflict, take: str, style: Style
) -> list[Outcome]:
    ours, theirs = conflict.choices
    wanted = {"ours": [ours], "theirs": [theirs], "both": [ours, theirs]}[take]
    files = [_valid(text, style, place) for text in wanted if text is not None]
    if not files:
        settle(batch, place, conflict, {})
        batch.remove(place)
        return [(place, conflicts.fields_of(ours or theirs or ""), "removed")]
    first, last = writer.relocated(files[0], place), files[-1]
    changes = settle(batch, place, conflict, first.fields)
    is_distinct = same_text(first.fields["content"]) != same_text(last.fields["content"])
    added = [_beside(batch, place, last)] if is_distinct else []
    return [(place, batch.save(place, first, changes).fields, "resolved"), *added]


def _valid(text: str, style: Style, place: Place) -> FactFile:
    try:
        return factfile.parse(style.encode(text), place.path)
    except FileError as error:
        reason = f"that side is no valid fact (line {error.line} {error.reason}), so edit it"
        raise FileError(reason, place.path) from None


def _beside(batch: Batch, place: Place, file: FactFile) -> Outcome:
    """A second fact in the same folder. It gives up the key, which must be unique there."""
    keyless = {name: value for name, value in file.fields.items() if name != "key"}
    new, known = batch.slot(place.scope, place.owner, place.namespace, keyless, place.id)
    if known:
        return known.place, known.fields, "unchanged"
    return new, batch.save(new, file, {"key": None, "version": None}).fields, "added"
