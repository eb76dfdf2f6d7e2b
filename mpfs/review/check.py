"""`check`, and its rules. Each rule is given only what the caller may see."""

import itertools
import os
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from mpfs.anchors.code import Code
from mpfs.anchors.freshness import drift_of, is_narrow
from mpfs.checks import trial
from mpfs.contradictions import alarms, duplicates
from mpfs.delivery.moment import Moment
from mpfs.delivery.render import CODE_STATES
from mpfs.delivery.scene import Scene
from mpfs.delivery.start import always_left_out
from mpfs.errors import FileError, UsageError
from mpfs.git import objects, states
from mpfs.index.catalog import Row
from mpfs.index.intake import Problem
from mpfs.lookup.rows import live_rows
from mpfs.model.fields import TEXT_FIELDS, is_active
from mpfs.review import dead_names
from mpfs.review.fix import fix_all
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import factfile, gitrun, names, secrets, stamp, textfile
from mpfs.store.batch import ALLOW_SECRET
from mpfs.store.layout import Layout
from mpfs.text import hidden
from mpfs.text.budget import first_few
from mpfs.text.display import clip, count, one_line
from mpfs.transfer import comparison, survey
from mpfs.transfer.notices import changed_sources

Severity = Literal["error", "warning", "fixed"]
_MOST_FILES = 10
_MOST_RUNS = 1000  # of one file
_QUOTED = 200


class Finding(NamedTuple):
    path: str
    line: int | None
    code: str
    message: str
    severity: Severity = "warning"


def check(request: Request, *, fix: bool = False, stale: bool = False) -> list[dict[str, Any]]:
    fix, stale = arguments.flag("fix", fix), arguments.flag("stale", stale)
    request.index.refresh(thorough=True)
    request.caller.notices.given.update(request.problems())  # the answer here, so no warning
    request.refresh()
    fixes = fix_all(request) if fix else []
    layout, rows = request.layout, request.visible.all()
    found = [
        *(Finding(path, None, code, message, "fixed") for path, code, message in fixes),
        *map(_of_problem, request.problems()),
        *(of_settings(layout, remark, "warning") for remark in request.settings.remarks),
        *_in_files(layout, rows),
        *_doubled(rows),
        *_unportable([row.path for row in rows]),
        *_tracked_private(request),
        *_ignored(layout, {row.path for row in rows}),
        *_of_pairs(request),
        *_left_out(request, rows),
        *_failed_examples(request, rows),
        *_changed_sources(request),
        *differing_sources(request),
        *_dead_names(request),
        *_unverified(request),
        *(_stale(request) if stale else ()),
    ]
    return [each._asdict() for each in sorted(found, key=lambda f: (f.path, f.line or 0))]


def _of_problem(problem: Problem) -> Finding:
    severity: Severity = (
        "error" if problem.skipped or problem.code in ("scope", "checks") else "warning"
    )
    return Finding(problem.path, problem.line, problem.code, problem.message, severity)


def of_settings(layout: Layout, error: FileError, severity: Severity) -> Finding:
    path = layout.relative(error.path) or error.path
    return Finding(path, error.line, "settings", error.reason, severity)


def _in_files(layout: Layout, rows: list[Row]) -> Iterator[Finding]:
    """What the files should not hold, in comments and deleted facts too."""
    for row in rows:
        data = states.read(layout, row.path) if row.place.committed else None
        try:
            text = textfile.decode(data or b"", row.path)[0]
        except FileError:
            continue
        yield from _hidden(layout, row, text)
        if text and ALLOW_SECRET not in text:
            yield from _credentials(row, text)


def _hidden(layout: Layout, row: Row, text: str) -> Iterator[Finding]:
    """Invisible characters, on their own line, or if they are escaped, on their field's."""
    found: dict[int | None, str] = {None: hidden.first(row.path)}
    for run in itertools.islice(hidden.runs(text), _MOST_RUNS):
        found.setdefault(text.count("\n", 0, run.start()) + 1, run[0])
    for name, value in row.fields.items():
        if (escaped := hidden.first([name, value])) and escaped not in text:
            found.setdefault(_line(layout, row, name), escaped)
    for line, shown in found.items():
        if shown:
            message = f"holds {hidden.described(shown)}, which a reviewer may miss; retype it"
            yield Finding(row.path, line, "hidden-text", message)


def _credentials(row: Row, text: str) -> Iterator[Finding]:
    found = {text.count("\n", 0, s.start) + 1: s.kind for s in secrets.find(text)}
    if not found and "\\" in text:  # an escape in quoted text can hide one
        values = (row.fields[name] for name in TEXT_FIELDS if name in row.fields)
        found = {1: escaped[0].kind} if (escaped := secrets.find("\n".join(values))) else {}
    for line, kind in found.items():
        advice = f"remove it and revoke it, or add the line `{ALLOW_SECRET}`"
        message = f"looks like a credential ({kind}); {advice}"
        yield Finding(row.path, line, "credential", message, "error")


def _doubled(rows: list[Row]) -> Iterator[Finding]:
    """One id under both extensions, or one key in two live facts of a folder."""
    first: dict[tuple[str, ...], str] = {}
    for row in sorted(rows, key=lambda row: (not _is_named_for_key(row), row.path)):
        place, key = row.place, row.fields.get("key")
        if (other := first.setdefault((place.folder, place.id), row.path)) != row.path:
            message = f"has the same id as {other}; rename or delete one of them"
            yield Finding(row.path, None, "duplicate-id", message)
        elif key and is_active(row.fields):
            other = first.setdefault((place.folder, place.namespace, key), row.path)
            if other != row.path:
                message = f"has the key {key!r}, as {other} does; change or remove it in one"
                yield Finding(row.path, None, "duplicate-key", message)


def _unportable(paths: list[str]) -> Iterator[Finding]:
    """Names that a teammate's disk would merge or refuse."""
    spellings: dict[str, str] = {}
    reported = set()
    for path in sorted(paths):
        parts = path.split("/")
        for name in ("/".join(parts[:depth]) for depth in range(2, len(parts) + 1)):
            other = spellings.setdefault(unicodedata.normalize("NFC", name).casefold(), name)
            if other != name and name not in reported:
                reported.add(name)
                message = f"{name} and {other} are one name on macOS and Windows; rename one"
                yield Finding(path, None, "name", message)
                break
        try:
            names.checked_id(path.partition("/")[2])
        except UsageError:
            message = "cannot be checked out on Windows; rename it with `mpfs facts move`"
            yield Finding(path, None, "name", message)


def _tracked_private(request: Request) -> Iterator[Finding]:
    """Private files that git tracks, counted by folder so that no other agent's fact is named."""
    top, prefix = request.layout.repository, request.layout.prefix
    folder = "private" if request.caller.is_owner else f"private/{request.owner}"
    paths = [path[len(prefix) :] for path in gitrun.listed(top, [prefix + folder])] if top else []
    folders = Counter("/".join(path.split("/")[:2]) for path in paths)
    for name, number in folders.items():
        if name != "private/.gitignore":
            message = (
                f"git tracks {count(number, 'private file')} here; "
                f"run `git rm -r --cached {prefix}{name}`"
            )
            yield Finding(name, None, "tracked-private", message)


def _ignored(layout: Layout, visible: set[str]) -> Iterator[Finding]:
    top, how = layout.repository, ("--others", "--ignored", "--exclude-standard")
    for path in gitrun.listed(top, objects.committed_folders(layout), *how) if top else ():
        if path[len(layout.prefix) :] in visible:
            message = "is ignored by git and will not reach the team; see `git check-ignore -v`"
            yield Finding(path[len(layout.prefix) :], None, "ignored", message)


def _left_out(request: Request, rows: list[Row]) -> Iterator[Finding]:
    message = (
        "is `always`, but does not fit at the start of a conversation, so it is only named there; "
        "shorten the `always` facts, give some `applies_to` or `before` instead, or raise "
        "`start_budget` if you set it"
    )
    own = {row.path for row in rows if row.fields.get("always")}
    for row in always_left_out(Scene(request, Moment("start"))) if own else ():
        if row.path in own:
            line = _line(request.layout, row, "always")
            yield Finding(row.path, line, "always-over-budget", message)


def _failed_examples(request: Request, rows: list[Row]) -> Iterator[Finding]:
    for row in (row for row in rows if "checks" in row.fields and is_active(row.fields)):
        for number, fault in trial.example_faults(request, row.fields["checks"]).items():
            line = _line(request.layout, row, "checks", number)
            yield Finding(row.path, line, "checks", f"`checks` {fault}", "error")


def _changed_sources(request: Request) -> Iterator[Finding]:
    for source, line, message in changed_sources(request):
        file = os.path.join(request.layout.project, source)
        yield Finding(file, line, "source-changed", f"{source} {message}")


def differing_sources(request: Request) -> Iterator[Finding]:
    """Imported facts that were edited, while their files go on saying what was imported."""
    imported = comparison.by_source(request.visible.all())
    edited = {row.path for rows in imported.values() for row in rows if stamp.is_edited(row.fields)}
    for document in survey.imported_documents(request, imported) if edited else ():
        compared = comparison.compare(request, document, imported, None)
        for index, fact in compared.matching.facts.items():
            in_file = stamp.text_digest(compared.rules[index].fields["content"])
            if fact.row.path in edited and fact.is_active and in_file == fact.stamp["text"]:
                message = (
                    f"was edited, but {document.source.name}:{compared.lines[index]} still says "
                    "the old thing; make the same edit there, or remove the rule from that file, "
                    "then run `mpfs import --sync`"
                )
                line = _line(request.layout, fact.row, "content")
                yield Finding(fact.row.path, line, "source-differs", message)


def _dead_names(request: Request) -> Iterator[Finding]:
    """One finding for each field of a fact, with its names by the commit that removed them."""
    found: dict[tuple[str, str], list[dead_names.Dead]] = {}
    for dead in dead_names.find(request):
        found.setdefault((dead.row.path, dead.name.field), []).append(dead)
    for (path, field), group in found.items():
        row, by_commit = group[0].row, dict[str, list[str]]()
        for dead in group:
            commit = f"{dead.commit[:10]} ({_quoted(dead.subject)})"
            by_commit.setdefault(commit, []).append(f"`{dead.name.text}`")
        code, lead, verb = "names-missing", "names", "removed in"
        advice = f"update or delete the fact, or if it holds, `mpfs facts verify {row.place.id}`"
        if field != "content":
            code, lead, verb = "applies-to-nothing", f"`{field}` has", "left with no file by"
            advice = "run `mpfs check --fix` to follow a rename, or else change or remove the glob"
        said = [f"{first_few(them, _MOST_FILES)}, {verb} {it}" for it, them in by_commit.items()]
        message = f"{lead} {' and '.join(said)}; {advice}"
        yield Finding(path, _line(request.layout, row, field), code, message)


def _unverified(request: Request) -> Iterator[Finding]:
    """Parts with no record: written by hand, or dropped when release 1.0 changed the fact."""
    for row in live_rows(request, request.visible.anchored()):
        bare = [each for each in row.fields["about"] if each not in row.fields.get("verified", {})]
        if parts := [each for each in bare if is_narrow(request.project, each, {})]:
            message = (
                f"`verified` has nothing for {first_few(parts, _MOST_FILES)}, so a change there "
                f"goes unnoticed; reread the fact, then run `mpfs facts verify {row.place.id}`"
            )
            yield Finding(row.path, _line(request.layout, row, "about"), "unverified", message)


def _stale(request: Request) -> Iterator[Finding]:
    code = Code(request.layout, request.project)
    for row in live_rows(request, request.visible.anchored()):
        drift = drift_of(request, row)
        if not (drift and drift.stale):
            continue
        named = [f"{c['path']} ({c['change']})" for c in code.changes(row.fields)]
        advice = f"reread the fact, then update it or run `mpfs facts verify {row.place.id}`"
        if drift.gone:
            advice = "run `mpfs check --fix` to follow a rename, or else update or delete the fact"
        mark = "orphaned" if drift.orphaned else "stale"
        message = f"{CODE_STATES[mark]}: {first_few(named, _MOST_FILES)}; {advice}"
        yield Finding(row.path, _line(request.layout, row, "about"), mark, message, "error")


def _line(layout: Layout, row: Row, field: str, item: int | None = None) -> int | None:
    try:
        entry = factfile.parse(states.read(layout, row.path) or b"", row.path).entries[field]
    except (FileError, KeyError):
        return None
    return entry.line if item is None else factfile.line_of(entry, item)


def _is_named_for_key(row: Row) -> bool:
    key = row.fields.get("key")
    return bool(key and row.place.id.rpartition("/")[2] == names.encode(key))


def _of_pairs(request: Request) -> Iterator[Finding]:
    """Facts that say the same, or that cannot both hold."""
    for first, second in duplicates.same(request):
        message = (
            f"says the same as {first.path}; merge them and delete one, "
            f"or run `{_command(first, second)}`"
        )
        yield Finding(second.path, None, "duplicate", message)
    for pair in alarms.in_vault(request):
        older = f"the older {pair.older.ref}" if pair.is_dated else pair.older.ref
        message = (
            f"{pair.newer.ref} says {_quoted(pair.newer_says)}, but {older} says "
            f"{_quoted(pair.older_says)}; update or delete the wrong one, or if both hold, run "
            f"`{_command(pair.older, pair.newer)}`"
        )
        yield Finding(pair.newer.path, None, "contradiction", message)


def _command(one: Row, other: Row) -> str:
    return shlex.join(["mpfs", "facts", "distinct", one.ref, other.ref])


def _quoted(sentence: str) -> str:
    return f'"{clip(one_line(sentence), _QUOTED)}"'
