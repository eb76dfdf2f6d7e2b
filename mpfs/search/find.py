"""Search and recall."""

import bisect
from typing import Any, NamedTuple

from mpfs.anchors.freshness import drift_of
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.index.lookup import Filter
from mpfs.lookup.rows import everywhere, facts_of, filter_for
from mpfs.model import about_paths
from mpfs.model.results import Hit
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.runtime.revision import run_at
from mpfs.search import rank
from mpfs.search.context_vectors import open_view
from mpfs.search.rank import Match

_WORTH_READING = 0.7  # less than it takes to speak up unasked
_ORDERING_FILES = 50  # matches whose scores order the facts about one file


class Found(NamedTuple):
    row: Row
    match: Match
    is_relevant: bool = False
    relevance: float = 0.0
    """From about 0 to 2, and comparable between queries. From 1 up, the row is relevant."""


def search(request: Request, /, query: object, *, at: object, **given: Any) -> list[Hit]:
    if at:
        return run_at(request, at, lambda past: _search(past, query, **given))
    return _search(request, query, **given)


def _search(
    request: Request,
    query: object,
    *,
    limit: int,
    mode: str,
    files: Words,
    knowledge: object,
    explain: object,
    **filters: Any,
) -> list[Hit]:
    mode = arguments.choice("mode", mode, "hybrid", "text", "vector")
    limit = arguments.whole("limit", limit)
    request.refresh()
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    only = filter_for(request, **filters)
    only = everywhere(request, only, paths, with_overridden=request.caller.is_owner)
    if arguments.flag("knowledge", knowledge):
        request.refresh_documents()
        only = only._replace(audiences=(*only.audiences, DOCUMENTS))
    depth = max(limit, _ORDERING_FILES) if files else limit
    found = find(request, arguments.query(query), only, depth, mode=mode)
    return _hits(request, for_files(request, found, files, only)[:limit], explain)


def recall(request: Request, /, query: object, *, explain: object, **given: Any) -> list[Hit]:
    """The best facts for a query, weighed by age, use and importance. Each gets a hit."""
    found = _recalled(request, query, judge=False, **given)
    return _hits(request, found, explain)


def recall_judged(request: Request, query: object, **given: Any) -> tuple[list[Hit], bool]:
    """As `recall`, and whether anything matches well. If nothing does, no fact gets a hit."""
    found = _recalled(request, query, judge=True, **given)
    return _hits(request, found, False), matches_well(found)


def _recalled(
    request: Request, query: object, *, scope: object, namespace: object, limit: int, judge: bool
) -> list[Found]:
    limit = arguments.whole("limit", limit)
    request.refresh()
    only = everywhere(request, filter_for(request, scope, namespace))
    found = find(request, arguments.query(query), only, limit, weigh=True, judge=judge)
    if not judge or matches_well(found):
        request.usage.touch((each.row.path for each in found), request.now(), hit=True)
    return found


def find(
    request: Request,
    query: str,
    only: Filter,
    limit: int,
    *,
    mode: str = "hybrid",
    weigh: bool = False,
    judge: bool = False,
) -> list[Found]:
    """The best `limit` matches. `weigh` orders them as `recall` does; `judge` sets `relevance`."""
    if not query.strip() or not limit:
        return []
    from mpfs.search import candidates
    from mpfs.search import query as queries

    with open_view(request, only, mode) as view:
        asked = queries.read(view, query)
        matches = candidates.find(view, asked, mode, limit)
        if len(matches) > limit:
            least = matches[limit - 1].score * rank.WIDEST_SWING
            matches = [match for match in matches if match.score >= least]
        rows = {row.n: row for row in view.rows([match.n for match in matches])}
        judged = dict.fromkeys(rows, 0.0)
        if judge:
            from mpfs.search import gate

            judged = dict(zip(rows, gate.relevance(view, asked, [*rows]), strict=True))
    if weigh:
        matches = _weighed(request, matches, rows)
    return [
        Found(rows[match.n], match, judged[match.n] >= 1, judged[match.n])
        for match in _best_counting_stale(request, matches, rows, limit)
    ]


def nearest(request: Request, query: str, only: Filter) -> list[Found]:
    """The few dozen best matches, weighed and judged. Unlike `find`, it reads no anchored code."""
    from mpfs.search import candidates, gate
    from mpfs.search.query import read

    with open_view(request, only) as view:
        asked = read(view, query)
        matches = candidates.find(view, asked, "hybrid", 1)
        rows = {row.n: row for row in view.rows([match.n for match in matches])}
        judged = dict(zip(rows, gate.relevance(view, asked, [*rows]), strict=True))
    return [
        Found(rows[match.n], match, judged[match.n] >= 1, judged[match.n])
        for match in _weighed(request, matches, rows)
    ]


def _weighed(request: Request, matches: list[Match], rows: dict[int, Row]) -> list[Match]:
    uses = request.usage.of(row.path for row in rows.values())
    return rank.weighed(matches, [*rows.values()], uses, request.now())


def matches_well(found: list[Found]) -> bool:
    """Whether any of these judged matches is worth an agent's reading, when it has asked."""
    return any(each.relevance >= _WORTH_READING for each in found)


def _best_counting_stale(
    request: Request, matches: list[Match], rows: dict[int, Row], limit: int
) -> list[Match]:
    """The first `limit` once stale facts are lowered. Only those that could be are checked."""
    best: list[Match] = []
    for match in matches:
        if len(best) >= limit and best[limit - 1].score >= match.score:
            break
        drift = drift_of(request, rows[match.n])
        lowered = rank.with_stale(match) if drift and drift.stale else match
        bisect.insort(best, lowered, key=lambda each: -each.score)
    return best[:limit]


def for_files(request: Request, found: list[Found], files: Words, only: Filter) -> list[Found]:
    """The facts that apply to `files`, then those about them, then the rest of `found`.

    A rule that holds only for other files is left out.
    """
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    if not paths:
        return found
    from mpfs.lookup.triggers import Applying, is_for_other_files

    places = {each.row.n: place for place, each in enumerate(found[:_ORDERING_FILES])}
    due = Applying(request, only).to_files(paths)
    due.sort(key=lambda pair: places.get(pair[0].n, len(places)))
    found = about_first(request, found, files, only)
    lead = max((each.match.score for each in found), default=0)
    first = {
        row.n: Found(row, Match(row.n, lead + 1 / rank, {"applies_to": glob}), True, 1.0)
        for rank, (row, glob) in enumerate(due, 1)
    }
    rest = (each for each in found if each.row.n not in first)
    return [*first.values(), *(each for each in rest if not is_for_other_files(each.row, paths))]


def about_first(request: Request, found: list[Found], files: Words, only: Filter) -> list[Found]:
    """`found` behind the facts about `files`, of which the most specific anchor leads."""
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    if not paths:
        return found
    closeness = {}
    for n, about in request.visible.anchors(only).items():
        fits = [
            about_paths.specificity(anchor, path)
            if about_paths.covers(anchor, path)
            else (False, -1, 0)
            for anchor in about
            for path in paths
            if about_paths.covers(anchor, path) or anchor.startswith(path + "/")
        ]
        if fits and n not in only.without:
            closeness[n] = max(fits)
    scores = {each.row.n: each.match.score for each in found[:_ORDERING_FILES]}
    rows = request.catalog.rows_among("n", closeness)
    rows.sort(key=lambda row: (-row.fields.get("importance", 0.5), row.path))
    rows.sort(key=lambda row: (closeness[row.n], scores.get(row.n, 0)), reverse=True)
    lead = max(scores.values(), default=0)
    first = [
        Found(row, Match(row.n, lead + 1 / rank, {"file": rank}), True, 1.0)
        for rank, row in enumerate(rows, 1)
    ]
    return first + [each for each in found if each.row.n not in closeness]


def _hits(request: Request, found: list[Found], explain: object) -> list[Hit]:
    explained = arguments.flag("explain", explain)
    return [
        Hit(fact, round(each.match.score, 6), each.match.explain if explained else None)
        for each, fact in zip(found, facts_of(request, [each.row for each in found]), strict=True)
    ]
