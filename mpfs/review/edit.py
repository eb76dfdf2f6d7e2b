"""Replacing a fact's whole file with text that a person typed."""

from collections.abc import Sequence

from mpfs.checks import trial
from mpfs.errors import FileError, NotFoundError, RefusedError, UsageError
from mpfs.facts.write import check_key_is_free, derived, saved_fact
from mpfs.index.catalog import Row
from mpfs.lookup.refs import resolve_ref
from mpfs.merge import conflicts, fieldwise, three_way
from mpfs.merge.conflicts import Conflict, Unmerged
from mpfs.merge.resolve import (
    Outcome,
    mark_merged,
    may_open,
    named_among,
    settle,
    text_of,
    text_on_disk,
)
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields, delivery_faults
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import factfile, textfile
from mpfs.store.batch import Batch
from mpfs.store.factfile import FactFile
from mpfs.store.unmerged import DISPLACED, Stages
from mpfs.text import error_text


class OvertakenError(RefusedError):
    """The file became `current` during an edit. `marked` has both changes, between markers."""

    def __init__(self, path: str, current: str, marked: str) -> None:
        super().__init__(f"{path} changed while you edited the same lines; settle the two versions")
        self.current = current
        self.marked = marked


def read_file(request: Request, ref: str) -> dict[str, str]:

    place = _editable(request, ref)
    stages = conflicts.unmerged(request.layout)
    return {
        "path": place.path,
        "text": _opened(request, place, text_on_disk(request, place)[0], stages)[0],
    }


def edit(
    request: Request,
    ref: str,
    text: str,
    *,
    original: str | None = None,
    allow_secret: bool = False,
) -> Fact:

    typed = _as_text("text", text)
    base = None if original is None else _as_text("original", original)
    place = _editable(request, ref)
    unmerged = conflicts.unmerged(request.layout)
    proposed = factfile.parse(typed.encode(), place.path)
    key = proposed.fields.get("key")
    if key and all(row.path != place.path for row in request.visible.with_key(key)):
        check_key_is_free(request, key, place, Row(0, "", place.path, None, proposed.fields))

    def write(batch: Batch) -> tuple[Outcome, list[str]]:
        on_disk, style = text_of(place, batch.files.read(place.path))
        current, conflict = _opened(request, place, on_disk, unmerged)
        merged = typed if base in (None, current) else _caught_up(place, base or "", typed, current)
        file = factfile.parse(style.encode(merged), place.path)
        _refuse_unclean_errors(place, file)
        _refuse_new_faults(request, place, file, conflict.sides if conflict else (current,))
        changes = _record_edit(request, batch, place, current, conflict, file)
        values = batch.save(place, file, changes).fields
        action = "resolved" if conflict else "updated" if batch.files.written else "unchanged"
        return (place, values, action), list(batch.files.written)

    outcome, written = request.write(
        write, allow_secret=arguments.flag("allow_secret", allow_secret)
    )
    mark_merged(request, [place], written, unmerged)
    for remark in factfile.remarks(proposed):
        request.warn_once(f"{place.path}:{remark.line}: {remark.message}")
    return saved_fact(request, *outcome)


def _editable(request: Request, ref: object) -> Place:
    request.refresh(quietly=True)
    skipped = [p.path for p in request.problems() if p.skipped and p.code != "leftover"]
    try:
        return resolve_ref(request, ref).place
    except (FileError, NotFoundError):
        broken = list(filter(None, map(Place.of, skipped)))
        if place := named_among(request, arguments.text("ref", ref), broken):
            return place
        raise


def _opened(
    request: Request, place: Place, text: str, unmerged: dict[str, Stages]
) -> tuple[str, Conflict | None]:
    """What there is to edit: with a conflict, markers around only what really clashes."""

    state = Unmerged(request.layout, unmerged)
    if state.dispute(place):
        raise FileError(DISPLACED, place.path, kind="unmerged")
    conflict = conflicts.read(request.layout, text, unmerged.get(place.path, {}))
    if (conflict or not three_way.parsed(text)) and not may_open(
        request, state, place, text, *(conflict.sides if conflict else ())
    ):
        raise NotFoundError(f"no fact is named {place.id!r}; search or list facts to find it")
    ours, theirs = conflict.choices if conflict else (None, None)
    return (three_way.Merged((ours, theirs)).text if ours and theirs else text), conflict


def _refuse_unclean_errors(place: Place, file: FactFile) -> None:
    """Reading a file cleans its `on_error`, so this looks at the text as it would be saved."""
    if not (entry := file.entries.get("on_error")):
        return
    for number, pasted in enumerate(
        entry.value if isinstance(entry.value, list) else [entry.value]
    ):
        if isinstance(pasted, str) and error_text.cleaned(pasted) != pasted.strip():
            reason = "`on_error` has a home folder or a colour code; write ~, or take it out"
            raise FileError(reason, place.path, factfile.line_of(entry, number))


def _refuse_new_faults(
    request: Request, place: Place, file: FactFile, earlier: Sequence[str | None]
) -> None:
    """Refuse the checks and errors that a write would. Those that were there block no edit."""
    olds = [old.entries for old in map(three_way.parsed, earlier) if old]
    for name in ("checks", "on_error"):
        entry = file.entries.get(name)
        if not entry or any(name in old and old[name].value == entry.value for old in olds):
            continue
        try:
            value = factfile.read_value(name, entry.value)
        except ValueError as error:
            raise FileError(f"`{name}` {error}", place.path, entry.line) from None
        fault = delivery_faults({name: value}).get(name)
        if name == "checks" and value and not fault:
            fault = next(iter(trial.example_faults(request, value).values()), None)
        if fault:
            raise FileError(f"`{name}` {fault}", place.path, entry.line)


def _record_edit(
    request: Request,
    batch: Batch,
    place: Place,
    current: str,
    conflict: Conflict | None,
    new: FactFile,
) -> Fields:
    """Put the fact as it was into history, and return the changes that follow from those typed."""

    if conflict:
        return settle(batch, place, conflict, new.fields)
    old = conflicts.fields_of(current)
    typed = {name: new.fields.get(name) for name in fieldwise.differing((old, new.fields))}
    if not typed:
        return {}
    batch.record(place, old, "edit")
    summary = new.fields.get("summary")
    is_left = summary and "content" in typed and "summary" not in typed
    texts = old["content"], new.fields["content"]
    if is_left and fieldwise.is_outdated(old["summary"], *texts):
        request.warn_once("the summary described the old text, so it has gone into the history")
        summary = None
    follows = derived(request, place, typed, old, is_confirmed="content" in typed)
    version = max(each.get("version", 1) for each in (old, new.fields)) + 1
    own: Fields = {
        name: follows[name] for name in ("ttl_days", "expires", "verified") if name in follows
    }
    if follows.get("about") and follows["about"] != new.fields.get("about"):
        own["about"] = follows["about"]  # a part's full name, or its lines' new numbers
    return own | {"summary": summary, "version": version}


def _as_text(name: str, value: object) -> str:

    if not isinstance(value, str):
        raise UsageError(f"{name} must be the text of a YAML file")
    return textfile.decode(value.encode(errors="surrogatepass"), name)[0]


def _caught_up(place: Place, original: str, typed: str, current: str) -> str:

    merged = three_way.texts(original, (typed, current))
    if not merged.is_clean:
        raise OvertakenError(place.path, current, merged.text)
    return merged.text
