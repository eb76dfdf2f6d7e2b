"""A match, and what besides relevance decides its place in an answer.

Each factor is within a few percent of 1, so they settle near-ties and no more. Use is worth less
than recency, and recency counts from the last change and not the last recall: otherwise a fact
would keep its place by having had it.
"""

from typing import Any, NamedTuple

from mpfs.index.catalog import Row
from mpfs.model.fields import value_of
from mpfs.model.lifetime import Use
from mpfs.text import dates

WIDEST_SWING = 0.65
"""A match with less than this share of another's score cannot overtake it."""

_RECENCY = 0.06
_USE = 0.03
_IMPORTANCE = 0.12  # from the least important to the most
_CONFIDENCE = 0.06
_STALE = 0.9
_HALF_LIFE = 90 * dates.DAY
_HITS_FOR_HALF = 3


class Match(NamedTuple):
    """One row that a search found. `explain` holds each signal's rank and each factor, by name."""

    n: int
    score: float
    explain: dict[str, Any]


def weighed(matches: list[Match], rows: list[Row], uses: dict[str, Use], now: float) -> list[Match]:
    """The matches in the order of `recall`. `rows` belong to them, and `uses` is by path."""
    scaled = []
    for match, row in zip(matches, rows, strict=True):
        factors = _factors(row, uses.get(row.path, Use()), now)
        score = match.score
        for factor in factors.values():
            score *= factor
        scaled.append(Match(match.n, score, match.explain | {"relevance": match.score} | factors))
    return sorted(scaled, key=lambda match: -match.score)


def with_stale(match: Match) -> Match:
    """The match lowered a little, because its fact's code has changed."""
    return Match(match.n, match.score * _STALE, match.explain | {"stale": _STALE})


def _factors(row: Row, use: Use, now: float) -> dict[str, float]:
    changed = dates.timestamp(row.updated or row.fields.get("created"))
    habit = use.hits / (use.hits + _HITS_FOR_HALF) * _freshness(use.recalled, now)
    return {
        "recency": 1 + _RECENCY * _freshness(changed, now),
        "use": 1 + _USE * habit,
        "importance": 1 + _IMPORTANCE * (value_of(row.fields, "importance") - 0.5),
        "confidence": 1 + _CONFIDENCE * (value_of(row.fields, "confidence") - 0.8),
    }


def _freshness(then: float | None, now: float) -> float:
    return 0.0 if then is None else float(0.5 ** (max(now - then, 0) / _HALF_LIFE))
