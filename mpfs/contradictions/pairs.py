"""The alike pairs among many texts, in time that grows about as their number does.

Texts that clash or repeat share a subject, so each is compared only with a few that have its
rarest topics.
"""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set

from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.clash import Stated
from mpfs.contradictions.claims.compare import Clash, Text

COMPARED = 6
"""How many of the closest are worth reading."""
_RAREST = 4  # topics of a set, whose pairs find those like it
_SHORT = 3  # topics, up to which one alone may be the subject
_GATHERED = 16  # sets, for each pair of topics


def closest(sets: Sequence[Set[str]]) -> Iterator[list[int]]:
    """For each set of topics, the positions of others that share much of it, the closest first."""
    holders: dict[str, set[int]] = defaultdict(set)
    for number, topics in enumerate(sets):
        for topic in topics:
            holders[topic].add(number)
    holding = functools.lru_cache(20_000)(lambda a, b: sorted(holders[a] & holders[b]))
    for number, topics in enumerate(sets):
        ranked = sorted((len(holders[topic]), topic) for topic in topics)
        rarest = [topic for count, topic in ranked if count > 1][:_RAREST]
        wanted = list(itertools.combinations(rarest, 2))
        if len(topics) <= _SHORT:
            wanted += zip(rarest, rarest, strict=True)
        scored = []
        for other in {n for pair in wanted for n in _around(holding(*pair), number)} - {number}:
            shared = len(topics & sets[other])
            if 5 * shared >= 2 * min(len(topics), len(sets[other])):
                scored.append((-shared / (len(topics) + len(sets[other]) - shared), other))
        yield [other for _, other in sorted(scored)]


def contradictions(
    texts: Sequence[Text], involving: Collection[int] | None = None
) -> dict[tuple[int, int], Clash]:
    """The pairs that clash, by the texts' positions, the lower first.

    `involving` keeps only the pairs with one of those positions.
    """
    owners: list[int] = []
    sides: list[Stated] = []
    for owner, text in enumerate(texts):
        laid_down = [claim for claim in text.reading.claims if not claim.is_aside]
        owners += [owner] * len(laid_down)
        sides += [Stated(claim, text.reading) for claim in laid_down]
    said = [(side.claim.sentence, side.claim.is_denial) for side in sides]
    nominated: dict[tuple[int, int], None] = {}
    for own, others in enumerate(closest([side.claim.topics for side in sides])):
        rivals = [n for n in others if owners[n] != owners[own] and said[n] != said[own]]
        nominated |= dict.fromkeys((min(own, n), max(own, n)) for n in rivals[:COMPARED])
    found: dict[tuple[int, int], Clash] = {}
    for first, second in nominated:
        pair = owners[first], owners[second]
        is_wanted = involving is None or any(owner in involving for owner in pair)
        if is_wanted and pair not in found and compare.claims_clash(sides[first], sides[second]):
            found[pair] = Clash(sides[first].claim.sentence, sides[second].claim.sentence)
    return found


def _around(numbers: list[int], own: int) -> list[int]:
    """The nearest of them. Texts come in the order of their paths, so these are on its topic."""
    start = max(bisect.bisect(numbers, own) - _GATHERED // 2, 0)
    return numbers[start : start + _GATHERED] if len(numbers) > _GATHERED else numbers
