"""Finding the fact that a REF means. Facts that the caller may not see do not exist here."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mpfs.errors import AmbiguousError, FileError, NotFoundError, UsageError
from mpfs.index.catalog import Row
from mpfs.lookup import guesses
from mpfs.lookup.compaction import Session
from mpfs.lookup.guesses import Group, Match
from mpfs.lookup.pointers import STALE, topic_of
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.model.fact import EXTENSIONS, Fact, Place, pointer_of
from mpfs.model.fields import SCOPES, is_active
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text import labels
from mpfs.text.display import clip, one_line

if TYPE_CHECKING:
    from mpfs.store.batch import Batch, Stored

_MOST_CANDIDATES = 8
_CUT_FOLDER = "…/"  # as a narrow terminal shows an id
_SESSION_IS_CURRENT_FOR = 3600.0


def expand(request: Request, refs: str | list[str], *, session: str | None = None) -> list[Fact]:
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
    row, ref = guesses.qualified(request, ref)
    counted = re.fullmatch(r"(.+?)(?: \(\d+\)|:)", ref, re.DOTALL)
    topic = counted[1] if counted else ref
    row = row or _picked(request, ref, _by_id_or_key(request, ref))
    is_as_listed = counted or topic == topic.upper()
    if row is None and is_as_listed and (rows := _of_topic(request, topic)):
        return rows
    row = row or _found(request, ref, "loose", may_guess=False) or guesses.elsewhere(request, ref)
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
    rows = guesses.under_topic(request.reading(only.audiences), topic)
    active = (row for row in rows if is_active(row.fields))
    return [row for row in active if row.n not in only.without]


def resolve_anywhere(request: Request, ref: object) -> Row:
    """As `resolve_ref`, but a ref that starts with another vault's name is looked up there."""
    row, rest = guesses.qualified(request, arguments.text("ref", ref))
    return row or resolve_ref(request, rest)


def resolve_ref(
    request: Request,
    ref: object,
    *,
    prefer: str | None = "active",
    away_from: str = "",
    match: Match = "whole",
) -> Row:
    """The one fact that `ref` names.

    Where several fit equally, `prefer` picks the `active` or `inactive` one, and `away_from` the
    one that is not in that scope. The default `match` is safe for a write that can be undone.
    """
    given = arguments.text("ref", ref)
    row = _found(request, given, match, prefer=prefer, away_from=away_from)
    if row is None:
        raise guesses.misdirected(request, given) or _not_found(request, given)
    return row


def _found(
    request: Request,
    given: str,
    match: Match,
    *,
    prefer: str | None = "active",
    away_from: str = "",
    may_guess: bool = True,
) -> Row | None:
    """`may_guess` adds the start of an id, and the pointers of an earlier release."""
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
    groups: Iterator[Group],
    prefer: str | None = "active",
    away_from: str = "",
) -> Row | None:
    """The one fact of the first group that has any."""
    rows, accepts = next((group for group in groups if group.rows), Group([]))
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
    if scope not in ("", row.audience.partition("/")[0]):
        return False
    if topic in ("", row.place.namespace.upper()):
        return True
    return topic == topic_of(row.place.id, pointer_of(row.place, row.fields))


def _candidates(request: Request, name: str, match: Match, may_guess: bool) -> Iterator[Group]:
    """Groups of facts, from the surest kind of match to the loosest."""
    yield from _by_id_or_key(request, name)
    if not name.lower().endswith(EXTENSIONS):
        _raise_if_unreadable(request, name)
    yield from guesses.by_label(request, name, match)
    if may_guess:
        yield guesses.by_start(request, name, match)
        yield guesses.by_former_pointer(request, name, match)


def _by_id_or_key(request: Request, name: str) -> Iterator[Group]:
    paths = paths_of(request, name)
    present = [path for path in paths if os.path.lexists(request.layout.locate(path))]
    known = request.catalog.known(paths)
    if present and not request.is_fresh and all(path in known for path in present):
        request.index.update(known)  # an id names its files, so the rest need no scan
        yield Group(request.visible.at(paths))
    request.refresh()
    yield Group(request.visible.at(paths))
    yield Group(request.visible.with_key(unicodedata.normalize("NFC", name)))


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
    refs = [f"{row.audience.partition('/')[0]}:{row.place.id}" for row in rows[:_MOST_CANDIDATES]]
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
