"""Finding the rows that match a query.

BM25 and the vectors each rank the whole vault, and Reciprocal Rank Fusion joins the two lists.
Fusion alone misses much that a close reading finds, so its best are then ordered by `signals`.

Results come in tiers of fixed depth, each behind the last, so that a limit never changes the order.
"""

from typing import Any

from mpfs.index import analysis
from mpfs.index.text import Ranked
from mpfs.index.view import View
from mpfs.search import query as queries
from mpfs.search.query import Query
from mpfs.search.rank import WIDEST_SWING, Match
from mpfs.text import wording

_FIRST_TIER = 60
_DEEPER = 5  # times, from one tier to the next
_READ_CLOSELY_UP_TO = 300
_RRF_CONSTANT = 10
_FUSION_WEIGHT = 0.05


def find(view: View, query: Query, mode: str, limit: int) -> list[Match]:
    """At least `limit` matches, if there are so many, best first. Scores are above zero."""
    matches: list[Match] = []
    depth = _FIRST_TIER
    while True:
        lists = _lists(view, query, mode, min(depth, max(view.size, 1)))
        seen = {match.n for match in matches}
        if mode == "hybrid":
            fused = _fused(lists)
            tier = [match for match in fused[:depth] if match.n not in seen]
            if depth <= _READ_CLOSELY_UP_TO:
                tier = _read_closely(view, query, tier)
        else:
            fused = tier = [Match(n, score, {mode: at}) for n, score, at in _ranks(lists[mode])]
        tier = [match for match in tier if match.n not in seen and match.score > 0]
        matches += _behind(matches[-1], tier) if matches and tier else tier
        if len(matches) >= limit or len(fused) < depth:
            return matches
        depth *= _DEEPER


def _behind(last: Match, tier: list[Match]) -> list[Match]:
    if "fusion" not in last.explain:  # the scores of one list already fall from tier to tier
        return [match._replace(score=min(match.score, last.score)) for match in tier]
    factor = min(WIDEST_SWING * last.score / tier[0].score, 1)
    return [Match(n, score * factor, explain | {"tier": factor}) for n, score, explain in tier]


def _lists(view: View, query: Query, mode: str, depth: int) -> dict[str, Ranked]:
    lists = {}
    if mode != "vector":
        lists["text"] = _by_text(view, query, depth)
    if mode != "text" and view.vectors:
        lists["vector"] = _by_vector(view, query, depth)
    return lists


def _by_vector(view: View, query: Query, depth: int) -> Ranked:
    """The nearest rows by the encoder. One that it has not read yet goes by its static vector."""
    found: Ranked = []
    unread: bytes | bytearray = view.allowed
    if view.encoded:
        unread = view.encoded.missing(view.allowed).tobytes()
    if view.encoded and unread != view.allowed:
        encoder = view.encoded.encoder
        for vector in queries.vectors(encoder, query):
            found += _beyond(encoder.chance, view.encoded.nearest(vector, depth, view.allowed))
    if view.vectors and 1 in unread:
        embedder = view.vectors.embedder
        nearest = view.vectors.nearest(embedder.encode([query.text])[0], depth, unread)
        found += _beyond(embedder.chance.text, nearest) if found else nearest
    best_of_each = dict(sorted(found, key=lambda hit: hit[1]))
    return sorted(best_of_each.items(), key=lambda hit: (-hit[1], hit[0]))[:depth]


def _beyond(chance: float, found: Ranked) -> Ranked:
    """Cosines on a scale that two models share. Zero is as far below chance as the top is above."""
    return [(n, (1 + (cosine - chance) / (1 - chance)) / 2) for n, cosine in found]


def _by_text(view: View, query: Query, depth: int) -> Ranked:
    if not query.terms:
        stop_words = wording.words(analysis.unaccented(query.text))
        return view.text.by_spelling(set(stop_words), depth, view.allowed)
    found = view.text.by_terms(query.terms, view.filter.audiences, depth, view.allowed)
    if not (found and query.identifiers) or len(query.text.split()) > 1:
        return found
    # A short row with the parts of an identifier can outscore a long one that has it whole.
    whole = view.text.by_terms(query.identifiers[:1], view.filter.audiences, depth, view.allowed)
    first = {n: found[0][1] + score for n, score in whole}
    return [*first.items(), *(hit for hit in found if hit[0] not in first)]


def _ranks(found: Ranked) -> list[tuple[int, float, int]]:
    """Each row with its score and rank. Ties share one, so indexing order decides nothing."""
    ranks: dict[float, int] = {}
    return [(n, score, ranks.setdefault(score, rank)) for rank, (n, score) in enumerate(found, 1)]


def _fused(lists: dict[str, Ranked]) -> list[Match]:
    ranks: dict[int, dict[str, Any]] = {}
    for name, found in lists.items():
        for n, _, rank in _ranks(found):
            ranks.setdefault(n, {})[name] = rank
    scale = _FUSION_WEIGHT * (_RRF_CONSTANT + 1) / len(lists)
    fused = [
        Match(n, sum(scale / (_RRF_CONSTANT + rank) for rank in by.values()), by)
        for n, by in ranks.items()
    ]
    return sorted(fused, key=lambda match: -match.score)


def _read_closely(view: View, query: Query, fused: list[Match]) -> list[Match]:
    if not (fused and query.words):
        return fused
    from mpfs.search import signals

    found = signals.Candidates(view, query, [match.n for match in fused])
    parts = {
        signal.__name__: (column * weight).tolist()
        for signal, weight in signals.WEIGHTS.items()
        if (column := signal(found)) is not None
    }
    matches = {match.n: match for match in fused}
    for n, *values in zip(found.numbers, *parts.values(), strict=True):
        _, fusion, ranks = matches.get(n, (n, 0.0, {}))
        shown = {name: value for name, value in zip(parts, values, strict=True) if value}
        matches[n] = Match(n, fusion + max(sum(values), 0), ranks | {"fusion": fusion} | shown)
    return sorted(matches.values(), key=lambda match: -match.score)
