"""Writing the outcome of a conflict: the side that wins, where it goes, and records of the rest."""

from mpfs.errors import FileError, RefusedError
from mpfs.git import conflicts, mergefields, mergetext
from mpfs.git.conflicts import Conflict
from mpfs.git.places import Dispute, Unmerged
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, same_text
from mpfs.store import factfile
from mpfs.store.batch import Batch
from mpfs.store.factfile import FactFile
from mpfs.store.textfile import Style
from mpfs.store.unmerged import stages_of
from mpfs.store.yaml import writer

Outcome = tuple[Place, Fields, str]


def choose_place(batch: Batch, dispute: Dispute, take: str) -> Place:
    """The fact's one place from now on. The records of its other place go there."""
    home = dispute.theirs if take == "theirs" else dispute.ours
    if home not in dispute.files and batch.files.read(home.path) is not None:
        raise RefusedError(
            f"{home.path} holds another fact; move that first, or take the other side"
        )
    for place in dispute.files:
        batch.move_records(place, list(batch.records(place)), home)
    return home


def settle(batch: Batch, place: Place, conflict: Conflict, kept: Fields) -> Fields:
    """Record the sides that lose, or both if neither does. Returns the rise in version."""

    def differs(text: str | None) -> bool:
        differing = mergefields.differing((conflicts.fields_of(text), kept)) if text else []
        return bool(set(differing) - {"version"})

    has_lost = [differs(choice) for choice in conflict.choices]
    versions = [kept.get("version", 1) - 1]
    layout = batch.files.layout
    guarded = Unmerged(layout, stages_of(layout)).protected_stages(place)
    sides = zip(mergetext.SIDE_NAMES, conflict.sides, has_lost, strict=True)
    for stage, (side, text, is_loser) in enumerate(sides, 2):
        values = conflicts.fields_of(text) if text else {}
        versions.append(values.get("version", 1))
        if values and (is_loser or (not any(has_lost) and differs(text))):
            if stage in guarded and place.scope == "shared":  # the other side shared the fact
                values = values | {"scope": "protected"}
            batch.record(place, values, "resolve", side=side)
    return {"version": max(versions) + 1}


def take_side(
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
