"""The alike pairs among many texts, in time that grows about as their number does.

Texts that clash share a frame, and those that repeat share a gist. For likeness, each is compared
only with a few that have its rarest topics.
"""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set

from mpfs.contradictions import topics
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.compare import Clash, Terms, Text

_ALIKE = 0.75
_COMPARED = 3  # of the closest
_RAREST = 4  # topics of a set, whose pairs find those like it
_SHORT = 3  # topics, up to which one alone may be the subject
_GATHERED = 16  # sets, for each pair of topics


def contradictions(
    texts: Sequence[Text], involving: Collection[int] | None = None
) -> dict[tuple[int, int], Clash]:
    """The pairs that clash, by the texts' positions, the lower first.

    `involving` keeps only the pairs with one of those positions.
    """
    fillers: dict[Terms, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, text in enumerate(texts):
        for claim in text.claims:
            fillers[claim.frame][claim.value].append(number)
    nominated = set()
    for by_value in fillers.values():
        groups = list(by_value.values())
        for place, group in enumerate(groups):
            rivals = [n for earlier in groups[max(place - _COMPARED, 0) : place] for n in earlier]
            nominated |= {(own, n) for own in group for n in rivals[-_GATHERED:]}
            nominated |= {(group[0], n) for n in rivals}
    return {
        (a, b): clash
        for a, b in _wanted(nominated, involving)
        if (clash := compare.contradiction(texts[a], texts[b]))
    }


def repeats(texts: Sequence[Text]) -> list[tuple[int, int]]:
    """The pairs that say the same. A text is paired with a few earlier ones at most."""
    earlier: dict[Terms, list[int]] = defaultdict(list)
    found = []
    for number, text in enumerate(texts):
        same = earlier[text.gist]
        found += [(n, number) for n in same[-_GATHERED:] if compare.is_same(texts[n], text)]
        same.append(number)
    return found


def alike(texts: Sequence[Text], involving: Collection[int] | None = None) -> list[tuple[int, int]]:
    """The pairs that have most of their words in common, and neither repeat nor clash."""
    closest = _closest([topics.of(text.content) for text in texts])
    nominated = {(own, n) for own, others in enumerate(closest) for n in others[:_COMPARED]}
    return [
        (a, b)
        for a, b in _wanted(nominated, involving)
        if compare.likeness(texts[a], texts[b]) >= _ALIKE
        and not compare.is_worded_alike(texts[a], texts[b])
        and not compare.contradiction(texts[a], texts[b])
    ]


def _wanted(
    nominated: set[tuple[int, int]], involving: Collection[int] | None
) -> list[tuple[int, int]]:
    found = {(min(pair), max(pair)) for pair in nominated if pair[0] != pair[1]}
    return sorted(p for p in found if involving is None or p[0] in involving or p[1] in involving)


def _closest(sets: Sequence[Set[str]]) -> Iterator[list[int]]:
    """For each set of topics, the positions of others that share much of it, the closest first."""
    holders: dict[str, set[int]] = defaultdict(set)
    for number, held in enumerate(sets):
        for topic in held:
            holders[topic].add(number)
    holding = functools.lru_cache(20_000)(lambda a, b: sorted(holders[a] & holders[b]))
    for number, held in enumerate(sets):
        ranked = sorted((len(holders[topic]), topic) for topic in held)
        rarest = [topic for count, topic in ranked if count > 1][:_RAREST]
        wanted = list(itertools.combinations(rarest, 2))
        if len(held) <= _SHORT:
            wanted += zip(rarest, rarest, strict=True)
        scored = []
        for other in {n for pair in wanted for n in _around(holding(*pair), number)} - {number}:
            shared = len(held & sets[other])
            if 5 * shared >= 2 * min(len(held), len(sets[other])):
                scored.append((-shared / (len(held) + len(sets[other]) - shared), other))
        yield [other for _, other in sorted(scored)]


def _around(numbers: list[int], own: int) -> list[int]:
    """The nearest of them. Texts come in the order of their paths, so these are on its topic."""
    start = max(bisect.bisect(numbers, own) - _GATHERED // 2, 0)
    return numbers[start : start + _GATHERED] if len(numbers) > _GATHERED else numbers
