"""`lint`: the verdicts of the hooks, for people, pre-commit and CI."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mpfs.checks import gitchanges
from mpfs.checks.change import FileChange
from mpfs.checks.judge import Breach, Judge
from mpfs.checks.rulebook import Rulebook
from mpfs.errors import UsageError
from mpfs.git import objects
from mpfs.git.log import Commit
from mpfs.model import checks
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import paths, secrets
from mpfs.text import dates
from mpfs.text.display import clip, count, one_line

MOST_COMMITS = 100_000
_REACH = 20  # lines; in history, a match that needs more on either side of an added line is missed
_WIDTH = 160


class Linted(NamedTuple):
    """The breaches, and how much was looked at: files or commits, and facts with checks."""

    breaches: list[dict[str, Any]]
    judged: int
    facts: int


def lint(request: Request, revisions: object, staged: object, history: object) -> Linted:
    is_staged = arguments.flag("staged", staged)
    if sum((revisions is not None, is_staged, history is not None)) > 1:
        raise UsageError("give only one of a range, staged and history")
    top, book = objects.top_of(request.layout), Rulebook(request)
    for name, source in request.layers.waiting.items():
        request.warn_once(f"the checks of {source} are not applied; run `mpfs link {name}` first")
    if history is not None:
        most = arguments.whole("history", history)
        if not 0 < most <= MOST_COMMITS:
            raise UsageError(f"history must be from 1 to {MOST_COMMITS:,} commits")
        commits = gitchanges.recent_commits(top, most)
        found = []
        for done, (commit, breaches) in enumerate(replayed(request, book, commits), 1):
            found += [described(book, breach) | _about(commit) for breach in breaches]
            request.progress("judging commits", done, len(commits))
        return Linted(found, len(commits), len({rule.path for rule in book.met()}))
    if revisions is None:
        changes = gitchanges.uncommitted(top, book, staged=is_staged)
    else:
        changes = gitchanges.in_range(top, book, arguments.text("revisions", revisions))
    found = [described(book, it) for it in _breaches(Judge(book, request.warn_once), changes)]
    files = sum(not paths.is_of_a_vault(top, change.path) for change in changes)
    return Linted(found, files, len({rule.path for rule in book.met()}))


def replayed(
    request: Request, book: Rulebook, commits: list[Commit]
) -> Iterator[tuple[Commit, list[Breach]]]:
    """Each commit with its breaches of today's checks."""
    judge, top, unread = Judge(book, request.warn_once, _REACH), objects.top_of(request.layout), 0
    for commit, changes in gitchanges.of_commits(top, book, commits):
        yield commit, _breaches(judge, changes)
        unread += any(not it.is_text and _reads_text(book, it.path) for it in changes)
    if unread and objects.is_partial(top):
        request.warn(
            f"this is a partial clone, and lacks files of {count(unread, 'commit')}, which were "
            "not judged; use a full clone"
        )


def described(book: Rulebook, breach: Breach) -> dict[str, Any]:
    """A breach as JSON data. A credential in the offending line is left out."""
    rule = breach.rule
    row = book.rows.get(rule.path)
    return {
        "ref": rule.ref,
        "path": breach.path,
        "line": breach.line,
        "level": rule.check.level,
        "text": offence(breach),
        "rule": row.fields["content"] if row else "",
    }


def offence(breach: Breach) -> str:
    """The offending line or command, or else what is amiss with the file, on one line."""
    spec, kind = breach.rule.check.spec, breach.rule.check.kind
    wanted = ", ".join(checks.listed(spec, kind))
    said = {
        "require": f"this new file has no match for {wanted}",
        "protect": "this file is not to be changed by hand",
        "change": f"this changed, and nothing in {wanted} did",
        "run": f"this changed, and {' or '.join(checks.listed(spec, kind))} was not run afterwards",
    }
    return clip(one_line(said.get(kind) or secrets.redact(breach.text[:2000])), _WIDTH)


def _breaches(judge: Judge, changes: list[FileChange]) -> list[Breach]:
    """In the order of files and lines. Two checks of one fact on one line are one breach."""
    found = [*judge.texts(changes), *judge.unaccompanied(changes)]
    found.sort(key=lambda it: checks.LEVELS.index(it.rule.check.level))
    distinct = {(it.path, it.line or 0, it.rule.ref): it for it in found}
    return [distinct[place] for place in sorted(distinct)]


def _reads_text(book: Rulebook, path: str) -> bool:
    return any(rule.check.reads_text for rule in book.for_file(path))


def _about(commit: Commit) -> dict[str, str]:
    when = dates.from_timestamp(commit.time)
    return {"commit": commit.id, "date": when, "subject": commit.subject}
