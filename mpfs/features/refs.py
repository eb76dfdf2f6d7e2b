"""Finding the fact that a REF means. Facts that the caller may not see do not exist here."""

import os
import re
import unicodedata
from collections.abc import Iterator

from mpfs.errors import AmbiguousError, FileError, NotFoundError, UsageError
from mpfs.features.facts import facts_of
from mpfs.index.catalog import Row
from mpfs.model import labels
from mpfs.model.display import clip, one_line
from mpfs.model.fact import EXTENSIONS, Chunk, Fact, Place
from mpfs.model.fields import SCOPES
from mpfs.retrieval.pointers import STALE
from mpfs.retrieval.session import Session
from mpfs.runtime import arguments
from mpfs.runtime.request import Request

_MOST_CANDIDATES = 8
_SESSION_IS_CURRENT_FOR = 3600.0


def expand(request: Request, refs: str | list[str], *, session: str | None = None) -> list[Fact]:
    listed = refs if isinstance(refs, list | tuple) else [refs]
    if not listed:
        raise UsageError("refs is empty; name at least one fact")
    facts = [_chunk(request, ref) or _active(request, ref) for ref in listed]
    paths = [fact.path for fact in facts if not isinstance(fact, Chunk)]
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


def _active(request: Request, ref: object) -> Fact:
    (fact,) = facts_of(request, [resolve_ref(request, ref)])
    if fact.status != "active":
        state = "has expired" if fact.status == "expired" else "was deleted"
        raise NotFoundError(f"{fact.ref} {state}", remedy="restore")
    return fact


def resolve_ref(
    request: Request, ref: object, *, prefer: str | None = "active", away_from: str = ""
) -> Row:
    """The one fact that `ref` names.

    Where several fit equally, `prefer` picks the `active` or `inactive` one, and `away_from` the
    one that is not in that scope.
    """
    given = arguments.text("ref", ref)
    for scope, name in _readings(given):
        for found in _candidates(request, name):
            rows = [row for row in found if scope in ("", row.audience.partition("/")[0])]
            rows = [row for row in rows if row.place.scope != away_from] or rows
            if len(rows) > 1 and prefer:
                facts = facts_of(request, rows[:200])
                fits = [(fact.status == "active") == (prefer == "active") for fact in facts]
                rows = [row for row, fit in zip(rows, fits, strict=False) if fit] or rows
            if len(rows) > 1:
                raise ambiguous(given, rows)
            if rows:
                return rows[0]
        _raise_if_unreadable(request, name)
    raise _not_found(request, given)


def _candidates(request: Request, name: str) -> Iterator[list[Row]]:
    """Groups of facts, from the surest kind of match to the loosest."""
    paths = paths_of(request, name)
    present = [path for path in paths if os.path.lexists(request.layout.locate(path))]
    known = request.catalog.known(paths)
    if present and not request.is_fresh and all(path in known for path in present):
        request.index.update(known)  # an id names its files, so the rest need no scan
        yield request.visible.at(paths)
    request.refresh()
    yield request.visible.at(paths)
    yield request.visible.with_key(unicodedata.normalize("NFC", name))
    if not name.lower().endswith(EXTENSIONS):
        _raise_if_unreadable(request, name)
    listed = request.visible.pointers()
    handle, topic = labels.handle(name), labels.split_pointer(name)[0].upper()
    labelled = [row for row in listed if handle and labels.handle(row[2]) == handle]
    for numbers in (
        [n for n, _, pointer in listed if pointer == name and topic],
        [n for n, _, said in labelled if labels.split_pointer(said)[0].upper() == topic != ""],
        [n for n, _, _ in labelled if not topic],
        [n for n, _, pointer in listed if pointer == name],
        [n for n, known_id, _ in listed if known_id.startswith(name)],
        [n for n, known_id, _ in listed if known_id.rpartition("/")[2] == name],
    ):
        yield request.catalog.rows_among("n", numbers)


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


def _chunk(request: Request, ref: object) -> Fact | None:
    """The chunk at those lines. If the document has changed, the one that is there now."""
    named = re.fullmatch(r"\[?(.+)#L(\d{1,9})(?:-L?\d+)?\]?", arguments.text("ref", ref))
    if not named:
        return None
    request.refresh_documents()
    rows = request.visible.chunks_of(named[1])
    after = [row for row in rows if row.fields["end_line"] >= int(named[2])]
    return facts_of(request, (after or rows[::-1])[:1])[0] if rows else None


def _readings(given: str) -> Iterator[tuple[str, str]]:
    """Scope and name: first as given, then without what a pointer list prints around a name."""
    bare = given.removesuffix(STALE).strip('[]"` ')
    unlisted = labels.split_pointer(bare)[1].strip('"')
    for text in dict.fromkeys((given, bare, unlisted)):
        scope, colon, name = text.partition(":")
        if colon and scope in SCOPES and name.strip():
            yield scope, name.strip()
        if text:
            yield "", text


def ambiguous(given: str, rows: list[Row]) -> AmbiguousError:
    refs = [f"{row.audience.partition('/')[0]}:{row.place.id}" for row in rows[:_MOST_CANDIDATES]]
    lines = [
        f"  {row.path if refs.count(ref) > 1 else ref}  {clip(one_line(row.fields['content']), 60)}"
        for row, ref in zip(rows, refs, strict=False)
    ]
    if len(rows) > len(lines):
        lines.append(f"  and {len(rows) - len(lines)} more")
    return AmbiguousError("\n".join([f"{given!r} fits several facts; name one:", *lines]))
