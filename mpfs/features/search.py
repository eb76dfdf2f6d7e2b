"""Search and recall."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from mpfs.errors import ModelError
from mpfs.features.facts import drift_of, facts_of, filter_for
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.index.filters import Filter
from mpfs.model import globs
from mpfs.model.results import Hit
from mpfs.retrieval.match import Match
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.runtime.revision import run_at

if TYPE_CHECKING:
    from mpfs.index.view import View

_SPARE = 5  # further matches, which may overtake a stale one
_RECALL_POOL = 20


class Found(NamedTuple):
    row: Row
    match: Match
    is_relevant: bool = False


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
    only = filter_for(request, **filters)
    if arguments.flag("knowledge", knowledge):
        request.refresh_documents()
        only = only._replace(audiences=(*only.audiences, DOCUMENTS))
    found = find(request, arguments.query(query), only, limit, mode=mode)
    return _hits(request, about_first(request, found, files, only)[:limit], explain)


def recall(
    request: Request,
    query: object,
    *,
    scope: object,
    namespace: object,
    limit: int,
    explain: object,
) -> list[Hit]:
    limit = arguments.whole("limit", limit)
    request.refresh()
    only = filter_for(request, scope, namespace)
    found = find(request, arguments.query(query), only, limit, weigh=True)[:limit]
    request.usage.touch((each.row.path for each in found), request.now(), hit=True)
    return _hits(request, found, explain)


@contextlib.contextmanager
def open_view(request: Request, only: Filter, mode: str = "hybrid") -> Iterator["View"]:
    embedder = None if mode == "text" else request.models.embedder(request.settings.embedding_model)
    if mode == "vector" and embedder is None:
        why = request.models.why_not["embedding"]
        raise ModelError(f"cannot search by meaning: {why}; use mode text or hybrid")
    with request.index.view(only, embedder) as view:
        yield view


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
    """At least `limit` matches, if there are so many. `judge` sets `is_relevant`."""
    if not query.strip() or not limit:
        return []
    from mpfs.retrieval import ranking, search

    with open_view(request, only, mode) as view:
        matches = search.find(view, query, mode, max(limit + _SPARE, _RECALL_POOL if weigh else 0))
        relevant = set()
        if judge:
            from mpfs.retrieval import gate

            relevant = {match.n for match in gate.relevant(view, query, matches)}
        rows = view.rows([match.n for match in matches])
    by_number = {row.n: row for row in rows}
    if weigh:
        uses = request.usage.of(row.path for row in rows)
        matches = ranking.weighed(matches, rows, uses, request.now())
    for place, match in enumerate(matches[: limit + _SPARE]):
        if (drift := drift_of(request, by_number[match.n])) and drift.stale:
            matches[place] = ranking.with_stale(match)
    matches.sort(key=lambda match: -match.score)
    return [Found(by_number[match.n], match, match.n in relevant) for match in matches]


def about_first(request: Request, found: list[Found], files: Words, only: Filter) -> list[Found]:
    """`found` behind the facts about `files`, of which the most specific anchor leads."""
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    if not paths:
        return found
    closeness = {}
    for n, about in request.visible.anchors(only).items():
        fits = [
            globs.specificity(anchor, path) if globs.covers(anchor, path) else (False, -1, 0)
            for anchor in about
            for path in paths
            if globs.covers(anchor, path) or anchor.startswith(path + "/")
        ]
        if fits and n not in only.without:
            closeness[n] = max(fits)
    scores = {each.row.n: each.match.score for each in found}
    rows = request.catalog.rows_among("n", closeness)
    rows.sort(key=lambda row: (-row.fields.get("importance", 0.5), row.path))
    rows.sort(key=lambda row: (closeness[row.n], scores.get(row.n, 0)), reverse=True)
    lead = max(scores.values(), default=0)
    first = [
        Found(row, Match(row.n, lead + 1 / rank, {"file": rank}), True)
        for rank, row in enumerate(rows, 1)
    ]
    return first + [each for each in found if each.row.n not in closeness]


def _hits(request: Request, found: list[Found], explain: object) -> list[Hit]:
    explained = arguments.flag("explain", explain)
    return [
        Hit(fact, round(each.match.score, 6), each.match.explain if explained else None)
        for each, fact in zip(found, facts_of(request, [each.row for each in found]), strict=True)
    ]
