"""What a reader needs to confirm or correct a stale fact on the spot: its few changed lines.

Every hook loads this, so git and the parsers are imported only once a fact proves stale.
"""

import itertools
from typing import TYPE_CHECKING, Any

from mpfs.anchors import freshness
from mpfs.index.catalog import Row
from mpfs.index.lookup import Filter
from mpfs.model import about_paths
from mpfs.model.fact import Fact
from mpfs.model.fields import Fields
from mpfs.runtime.request import Request
from mpfs.text.display import one_line, printable

if TYPE_CHECKING:
    from mpfs.anchors.code import Code

_MOST_LINES = 8
_MOST_PLACES = 3
_WIDTH = 160
_HOW = {"modified": "changed", "removed": "is gone", "added": "is new"}


def changed_lines(request: Request, row: Row) -> str:
    """Each changed place on a line of its own, followed by lines as in a patch. "" if fresh.

    Credentials are redacted, but the text is a repository's, so it must be escaped as a fact is.
    """
    drift = freshness.drift_of(request, row)
    if not drift or not drift.stale:
        return ""
    project, fields = request.project, row.fields
    now = [project.blobs(about_paths.path_of(place)) for place in drift.changed + drift.gone]
    key = repr((fields["content"], fields.get("verified"), drift, now))
    known = project.memo(f"changed {row.path}")
    if known and known[0] == key:
        return str(known[1])
    from mpfs.anchors.code import Code

    lines = excerpt(Code(request.layout, project), fields)
    if any(line.startswith(("-", "+")) for line in lines):  # if not, git may have more next time
        project.keep(f"changed {row.path}", [key, "\n".join(lines)])
    return "\n".join(lines)


def changed_lines_of(request: Request, fact: Fact) -> str:
    """`changed_lines` for a fact that the caller has been given."""
    fields = {"content": fact.content, "about": fact.about, "verified": fact.verified}
    return changed_lines(request, Row(0, "", fact.path, None, fields))


def made_stale(request: Request, files: list[str], only: Filter) -> list[Row]:
    """The facts that are stale through edits to `files`, given by their repository paths.

    A part that is as it was in the last commit is left out: this edit did not touch it.
    """
    numbers = [
        n
        for n, about in request.visible.anchors(only).items()
        if n not in only.without
        and any(about_paths.covers(a, path) for a in about for path in files)
    ]
    rows = request.catalog.rows_among("n", numbers)
    return [row for row in rows if _is_stale_through(request, row, files)]


def _is_stale_through(request: Request, row: Row, files: list[str]) -> bool:
    drift, verified = freshness.drift_of(request, row), row.fields.get("verified", {})
    for place in drift.changed + drift.gone if drift else ():
        if any(about_paths.covers(place, path) for path in files):
            is_narrow = freshness.is_narrow(request.project, place, verified)
            if not is_narrow or _differs_from_commit(request, place, verified.get(place)):
                return True
    return False


def _differs_from_commit(request: Request, anchor: str, value: str | None) -> bool:
    from mpfs.anchors import parts
    from mpfs.git.snapshot import committed

    top, path = request.layout.repository, about_paths.path_of(anchor)
    if not top:
        return True
    then = committed(top, "HEAD", path)
    now = request.project.version(path)
    return not then or not now or parts.differs(anchor, value, then.text, now.text)


def excerpt(code: "Code", fields: Fields) -> list[str]:
    """At most a few lines for each of a few places. Those that share the fact's words are kept."""
    changes = code.with_diffs(fields, _MOST_PLACES)
    shown, lines = changes[:_MOST_PLACES], []
    for change in shown:
        patch = _lines_of(change, fields["content"], max(_MOST_LINES // len(shown), 2))
        how = _HOW[change["change"]]
        if "now" in change:
            how += ", and now reads"
        lines.append(f"{one_line(change['path'])} {how}{':' if patch else ''}")
        lines += [_clipped(printable(line)) for line in patch]
    if changes[_MOST_PLACES:]:
        lines.append(f"and {len(changes) - _MOST_PLACES:,} more")
    return lines


def _lines_of(change: dict[str, Any], content: str, most: int) -> list[str]:
    if "now" in change:
        edits = [[f" {line}"] for line in change["now"].split("\n") if line.strip()]
    else:
        edits = _edits(change["diff"] or "")
    said = freshness.clues(content)
    shared = [len(said & freshness.clues(" ".join(edit))) for edit in edits]
    chosen: list[int] = []
    for at in sorted(range(len(edits)), key=lambda at: -shared[at]):
        if sum(len(edits[each]) for each in [*chosen, at]) <= most:
            chosen.append(at)
    lines = [line for at in sorted(chosen) for line in edits[at]]
    indent = min((len(line) - len(line[1:].lstrip()) for line in lines), default=0)
    lines = [f"{line[0]} {line[indent:]}" for line in lines]
    return [*lines, "…"] if len(chosen) < len(edits) else lines


def _edits(diff: str) -> list[list[str]]:
    """Each removed line with the one that replaces it, and lines that have no such partner."""
    from mpfs.store import secrets

    edits = []
    changed = itertools.groupby(
        secrets.redact(diff).split("\n"), lambda line: line[:1] in ("-", "+")
    )
    for run in (list(lines) for is_changed, lines in changed if is_changed):
        old, new = ([line for line in run if line[0] == mark and line[1:].strip()] for mark in "-+")
        edits += [[line for line in pair if line] for pair in itertools.zip_longest(old, new)]
    return edits


def _clipped(line: str) -> str:
    return line if len(line) <= _WIDTH else line[: _WIDTH - 1] + "…"
