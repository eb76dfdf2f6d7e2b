"""Finding the fact that a REF means: by id, key or label, in this vault or in another.

Facts that the caller may not see do not exist here.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from mpfs.errors import (
    AmbiguousError,
    FileError,
    MpfsError,
    NotFoundError,
    RefusedError,
    UsageError,
)
from mpfs.index.catalog import Row
from mpfs.index.lookup import Lookup
from mpfs.lookup.compaction import Session
from mpfs.lookup.pointers import STALE, topic_of
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.model import layer
from mpfs.model.fact import EXTENSIONS, Fact, Place, pointer_of
from mpfs.model.fields import SCOPES, is_active
from mpfs.runtime import arguments
from mpfs.runtime.layers import Layer
from mpfs.runtime.request import Request
from mpfs.text import labels
from mpfs.text.display import clip, one_line
from mpfs.text.outline import STAMP

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_MOST_CANDIDATES = 8
_CUT_FOLDER = "…/"  # as a narrow terminal shows an id
_SESSION_IS_CURRENT_FOR = 3600.0

Strictness = Literal["loose", "whole", "exact"]
"""How much of its name picks a fact that a person named.

`loose` is for reads, and takes the start of an id. `whole` takes a label or a file's name, as a
list prints it. `exact` takes only an id, a key or a pointer with its topic: once the fact `db` is
purged, `db` must not come to mean `infra.db`.
"""

_LONGEST_FORMER = 300


class _Fitting(NamedTuple):
    """Facts that fit a name equally. `accepts` says whether the name is enough to pick one."""

    rows: list[Row]
    accepts: Callable[[Row], bool] = lambda row: True


def expand(request: Request, refs: str | list[str], *, session: str | None = None) -> list[Fact]:
    """The facts, chunks and topics that `refs` name. They count as used in the session."""
    listed = refs if isinstance(refs, list | tuple) else [refs]
    if not listed:
        raise UsageError("refs is empty; name at least one fact")
    rows = [row for ref in listed for row in _expanded(request, arguments.text("ref", ref))]
    facts, paths = facts_of(request, rows), [row.path for row in rows if not row.is_chunk]
    now = request.now()
    request.usage.touch(paths, now, hit=False)
    name = session or request.usage.latest_session(request.agent, now - _SESSION_IS_CURRENT_FOR)
    if name:
        state = load_session(request, name)
        state.use(paths)
        save_session(request, name, state)
    return facts


def load_session(request: Request, name: object) -> Session:
    return Session(request.usage.session(request.agent, arguments.text("session", name)))


def save_session(request: Request, name: object, session: Session) -> None:
    name = arguments.text("session", name)
    request.usage.save_session(request.agent, name, session.state(), request.now())


def _expanded(request: Request, ref: str) -> list[Row]:
    """A chunk, a fact, or all the facts of a topic, in any vault."""
    if chunk := _chunk(request, ref):
        return [chunk]
    row, ref = qualified(request, ref)
    counted = re.fullmatch(r"(.+?)(?: \(\d+\)|:)", ref, re.DOTALL)
    topic = counted[1] if counted else ref
    row = row or _picked(request, ref, _by_id_or_key(request, ref))
    is_as_listed = counted or topic == topic.upper()
    if row is None and is_as_listed and (rows := _of_topic(request, topic)):
        return rows
    row = row or _found(request, ref, "loose", may_guess=False) or _elsewhere(request, ref)
    if row is None and (rows := _of_topic(request, topic)):
        return rows
    row = row or resolve_ref(request, ref, match="loose")
    (fact,) = facts_of(request, [row])
    if fact.status != "active":
        state = "has expired" if fact.status == "expired" else "was deleted"
        raise NotFoundError(f"{fact.ref} {state}", remedy="restore")
    return [row]


def _of_topic(request: Request, topic: str) -> list[Row]:
    only = everywhere(request)
    rows = _under_topic(request.reading(only.audiences), topic)
    return [row for row in rows if is_active(row.fields) and row.n not in only.without]


def resolve_anywhere(request: Request, ref: object) -> Row:
    """As `resolve_ref`, but a ref that starts with another vault's name is looked up there."""
    row, rest = qualified(request, arguments.text("ref", ref))
    return row or resolve_ref(request, rest)


def resolve_ref(
    request: Request,
    ref: object,
    *,
    prefer: str | None = "active",
    away_from: str = "",
    match: Strictness = "whole",
) -> Row:
    """The one fact that `ref` names.

    Where several fit equally, `prefer` picks the `active` or `inactive` one, and `away_from` the
    one that is not in that scope. The default `match` is safe for a write that can be undone.
    """
    given = arguments.text("ref", ref)
    row = _found(request, given, match, prefer=prefer, away_from=away_from)
    if row is None:
        raise _misdirected(request, given) or _not_found(request, given)
    return row


def _found(
    request: Request,
    given: str,
    match: Strictness,
    *,
    prefer: str | None = "active",
    away_from: str = "",
    may_guess: bool = True,
) -> Row | None:
    """The fact that a name picks, if any. `may_guess` adds an id's start, and former pointers."""
    for scope, topic, name in _readings(given):
        groups = (
            group._replace(rows=[row for row in group.rows if _is_in(row, scope, topic)])
            for group in _candidates(request, name, match, may_guess)
        )
        if row := _picked(request, given, groups, prefer, away_from):
            return row
        _raise_if_unreadable(request, name)
    return None


def _picked(
    request: Request,
    given: str,
    groups: Iterator[_Fitting],
    prefer: str | None = "active",
    away_from: str = "",
) -> Row | None:
    """The one fact of the first group that has any."""
    rows, accepts = next((group for group in groups if group.rows), _Fitting([]))
    rows = [row for row in rows if row.place.scope != away_from] or rows
    if len(rows) > 1 and prefer:
        facts = facts_of(request, rows[:200])
        fits = [(fact.status == "active") == (prefer == "active") for fact in facts]
        rows = [row for row, fit in zip(rows, fits, strict=False) if fit] or rows
    if len(rows) > 1:
        raise ambiguous(given, rows)
    if rows and not accepts(rows[0]):
        raise NotFoundError(
            f"no fact is named {clip(given, 80)!r}, and a change needs the whole name; "
            f"did you mean {facts_of(request, rows)[0].ref}?"
        )
    return rows[0] if rows else None


def _is_in(row: Row, scope: str, topic: str) -> bool:
    if scope not in ("", row.scope):
        return False
    if topic in ("", row.place.namespace.upper()):
        return True
    return topic == topic_of(row.place.id, pointer_of(row.place, row.fields))


def _candidates(
    request: Request, name: str, match: Strictness, may_guess: bool
) -> Iterator[_Fitting]:
    """Groups of facts, from the surest kind of match to the loosest."""
    yield from _by_id_or_key(request, name)
    if not name.lower().endswith(EXTENSIONS):
        _raise_if_unreadable(request, name)
    yield from _by_label(request, name, match)
    if may_guess:
        yield _by_start(request, name, match)
        yield _by_former_pointer(request, name, match)


def _by_id_or_key(request: Request, name: str) -> Iterator[_Fitting]:
    paths = paths_of(request, name)
    present = [path for path in paths if os.path.lexists(request.layout.locate(path))]
    known = request.catalog.known(paths)
    if present and not request.is_fresh and all(path in known for path in present):
        request.index.update(known)  # an id names its files, so the rest need no scan
        yield _Fitting(request.visible.at(paths))
    request.refresh()
    yield _Fitting(request.visible.at(paths))
    yield _Fitting(request.visible.with_key(unicodedata.normalize("NFC", name)))


def paths_of(request: Request, name: str) -> list[str]:
    """The files that `name` could be, as an id or as a path."""
    folders = (f"private/{request.owner}", "shared", "protected")
    paths = [f"{folder}/{name}{extension}" for folder in folders for extension in EXTENSIONS]
    if name.lower().endswith(EXTENSIONS) and "\0" not in name:
        files = (os.path.realpath(name), os.path.normpath(f"{request.layout.project}/{name}"))
        paths += [name, *filter(None, map(request.layout.relative, files))]
    return [path for path in dict.fromkeys(paths) if Place.of(path)]


def _raise_if_unreadable(request: Request, name: str) -> None:
    paths = paths_of(request, name)
    for problem in request.problems():
        if problem.skipped and problem.path in paths:
            raise FileError(problem.message, problem.path, problem.line, problem.code)


def _not_found(request: Request, given: str) -> NotFoundError:
    import difflib

    close = difflib.get_close_matches(given[:200], request.visible.some_names(), 3, 0.7)
    advice = f"did you mean {' or '.join(close)}?" if close else "search or list facts to find it"
    return NotFoundError(f"no fact is named {clip(given, 80)!r}; {advice}")


def _chunk(request: Request, ref: str) -> Row | None:
    """The chunk at those lines. If the document has changed, the one that is there now."""
    named = re.fullmatch(r"\[?(.+)#L(\d{1,9})(?:-L?\d+)?\]?", ref)
    if not named:
        return None
    request.refresh_documents()
    rows = request.visible.chunks_of(named[1])
    after = [row for row in rows if row.fields["end_line"] >= int(named[2])]
    return (after or rows[::-1])[0] if rows else None


def _readings(given: str) -> Iterator[tuple[str, str, str]]:
    """Scope, topic and name: as given, then without what a pointer list prints around a name."""
    bare = given.removesuffix(STALE).strip('[]"` ')
    bare = bare.removeprefix(_CUT_FOLDER)
    topic, unlisted = labels.split_pointer(bare)
    readings = {given: "", bare: ""}
    readings.setdefault(unlisted.strip('"'), topic.upper())
    for text, under in readings.items():
        scope, colon, name = text.partition(":")
        if colon and scope in SCOPES and name.strip():
            yield scope, under, name.strip()
        if text:
            yield "", under, text


def ambiguous(given: str, rows: list[Row]) -> AmbiguousError:
    refs = [f"{row.scope}:{row.place.id}" for row in rows[:_MOST_CANDIDATES]]
    lines = [
        f"  {row.path if refs.count(ref) > 1 else ref}  {clip(one_line(row.fields['content']), 60)}"
        for row, ref in zip(rows, refs, strict=False)
    ]
    if len(rows) > len(lines):
        lines.append(f"  and {len(rows) - len(lines)} more")
    return AmbiguousError("\n".join([f"{given!r} fits several facts; name one:", *lines]))


def load_row(request: Request, batch: "Batch", row: Row) -> "Stored":
    """The file of a resolved fact, as it is under the lock."""
    stored = batch.load(row.place)
    if stored is None or not request.may_see(stored.place, stored.fields):
        raise NotFoundError(f"{row.place.id} was moved or removed just now; look it up again")
    return stored


def _by_label(request: Request, name: str, match: Strictness) -> Iterator[_Fitting]:
    """Groups of facts, from the surest kind of match to the loosest."""
    listed = request.visible.pointers()
    topic, label = labels.split_pointer(name)
    handle = labels.handle(name)
    labelled = [
        (n, topic_of(known_id, pointer), labels.split_pointer(pointer)[1])
        for n, known_id, pointer in listed
        if handle and labels.handle(pointer) == handle
    ]
    under = [(n, said) for n, its_topic, said in labelled if topic.upper() in ("", its_topic)]
    is_partial = match == "exact" and not topic
    for numbers, is_unsure in (
        ([n for n, _, pointer in listed if pointer == name and topic], False),
        ([n for n, said in under if label in (said, handle)], is_partial),
        ([n for n, _ in under], match != "loose"),
        ([n for n, _, pointer in listed if pointer == name], is_partial),
        ([n for n, known_id, _ in listed if known_id.rpartition("/")[2] == name], is_partial),
    ):
        rows = request.catalog.rows_among("n", numbers)
        yield _Fitting(rows, _is_generated) if is_unsure else _Fitting(rows)


def _by_start(request: Request, name: str, match: Strictness) -> _Fitting:
    """The facts whose id starts so. A write takes only a generated name's, never a folder alone."""
    numbers = [n for n, known_id, _ in request.visible.pointers() if known_id.startswith(name)]
    rows = request.catalog.rows_among("n", numbers)
    if match == "loose":
        return _Fitting(rows)
    return _Fitting(
        rows, lambda row: _is_generated(row) and len(name) > row.place.id.rfind("/") + 1
    )


def _by_former_pointer(request: Request, name: str, match: Strictness) -> _Fitting:
    """The facts whose pointer or label was `name` in release 1.0."""
    from mpfs.text import former

    topic, handle = labels.split_pointer(name)[0].upper(), former.handle(name)
    if not handle or len(name) > _LONGEST_FORMER:
        return _Fitting([])
    word = former.handle(name.rpartition(": ")[2]).partition("-")[0]
    same, alike = [], []
    for row in request.visible.all():
        content, key = row.fields["content"], row.fields.get("key")
        may_fit = key or word == "fact" or word in f"{row.path} {content[:600]}".lower()
        if "pointer" not in row.fields and (may_fit or not content.isascii()):
            pointer = former.pointer(content, key, row.place.namespace)
            if pointer == name:
                same.append(row)
            elif former.handle(pointer) == handle and topic in ("", topic_of("", pointer)):
                alike.append(row)
    rows = same or alike
    return _Fitting(rows) if match == "loose" or topic else _Fitting(rows, _is_generated)


def _under_topic(request: Request, name: str) -> list[Row]:
    """The facts of a topic and its subtopics, those from one file in the file's order."""
    wanted = name.upper().rstrip("/") + "/"
    numbers = [
        n
        for n, known_id, pointer in request.visible.pointers()
        if f"{topic_of(known_id, pointer)}/".startswith(wanted)
        or known_id.upper().startswith(wanted)
    ]
    rows = request.catalog.rows_among("n", numbers)
    return sorted(rows, key=lambda r: (r.fields.get("source", ""), r.fields.get("seq", 0), r.path))


def _is_generated(row: Row) -> bool:
    """Whether mpfs made the fact's name up, from a label and a digest."""
    has_digest = re.search(r".-(?:[a-z2-7]{4})+$", row.place.id) is not None
    return has_digest and "key" not in row.fields and bool({"created", STAMP} & row.fields.keys())


def addressed(request: Request, ref: str) -> tuple[Layer | None, str]:
    """The layer that a ref starts with, or None for the nearest vault, and the rest of the ref.

    A key of the nearest vault that only looks like such a ref keeps its meaning.
    """
    bare = ref.removesuffix(STALE).strip('[]"` ')
    name, _, rest = bare.partition(":")
    if not rest.strip() or name in SCOPES or request.source.revision:
        return None, ref
    other, stack = request.layers.named(name), request.layers
    fault = next((each for each in stack.faults if each.name == name), None)
    if not (other or fault or name in (request.source.name, *stack.waiting)):
        return None, ref
    request.refresh()
    is_own = request.visible.with_key(ref) or request.visible.with_id(ref)
    if is_own and not (other and row_in(request, other, rest)):
        return None, ref
    if fault and not other and name != request.source.name:
        raise NotFoundError(f"the vault {name} is left out: {fault.reason}")
    if name in stack.waiting and not other:
        raise NotFoundError(f"{name} awaits your consent; run `mpfs link {name}` to read it")
    return other, rest.strip()


def row_in(request: Request, other: Layer, name: str) -> Row | None:
    """A layer's fact by id or key, with or without a scope in front. Of several, a shared one."""
    request.refresh_layers()
    visible = Lookup(request.catalog, request.audiences_in(other))
    scope, _, rest = name.strip().partition(":")
    if scope not in SCOPES:
        scope, rest = "", name.strip()
    for rows in (visible.with_id(rest), visible.with_key(unicodedata.normalize("NFC", rest))):
        if fits := [row for row in rows if scope in ("", row.scope)]:
            return min(fits, key=_preference)
    return None


def named_row(request: Request, other: Layer, name: str) -> Row:
    if row := row_in(request, other, name):
        return row
    raise NotFoundError(f"{other.mount.name} has no fact named {clip(name, 80)!r}; search for it")


def qualified(request: Request, ref: str) -> tuple[Row | None, str]:
    """The fact of a layer that `ref` names, or else None and the ref for the nearest vault."""
    other, rest = addressed(request, ref)
    return named_row(request, other, rest) if other else None, rest


def _elsewhere(request: Request, name: str) -> Row | None:
    """The fact with this id or key in the nearest layer that has an active one."""
    rows = (row_in(request, other, name) for other in request.refresh_layers())
    return next((row for row in rows if row and is_active(row.fields)), None)


def _misdirected(request: Request, name: str) -> MpfsError | None:
    """What to say of a name that only another vault has. A change never goes there unasked."""
    if request.source is not request.workspace.source:
        return None
    named, _ = qualified(request, name)
    if (row := named or _elsewhere(request, name)) is None:
        return None
    if row.is_outside and row.layer != layer.PERSONAL:
        return RefusedError(f"{row.ref} is in a linked vault, which is read-only")
    if named:
        return RefusedError(f"{row.ref} is in another vault; change it by itself")
    return NotFoundError(f"no fact of this vault is named {clip(name, 80)!r}; say {row.ref}")


def _preference(row: Row) -> tuple[bool, bool, str]:
    return not row.audience.startswith("shared"), not is_active(row.fields), row.path
