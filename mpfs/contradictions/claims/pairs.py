"""The contradicting pairs among many texts, in time that grows about as their number does.

Claims that clash share a subject, so each is compared only with a few that have its rarest topics.
"""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence

from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.compare import Clash, Text
from mpfs.contradictions.claims.subjects import Side

_RAREST = 4  # topics of a claim, whose pairs find its rivals
_SHORT = 3  # topics, up to which one alone may be the subject
_GATHERED = 16  # claims, for each pair of topics
_COMPARED = 6


def contradictions(
    texts: Sequence[Text], involving: Collection[int] | None = None
) -> dict[tuple[int, int], Clash]:
    """By the texts' positions, the lower first. `involving` keeps the pairs with one of those."""
    claims = _Claims(texts)
    found: dict[tuple[int, int], Clash] = {}
    compared = set()
    for number, owner in enumerate(claims.owners):
        for rival in claims.rivals(number):
            first, second = sorted((number, rival))
            pair = claims.owners[first], claims.owners[second]
            is_wanted = involving is None or owner in involving or claims.owners[rival] in involving
            if is_wanted and pair not in found and (first, second) not in compared:
                compared.add((first, second))
                one, other = claims.sides[first], claims.sides[second]
                if compare.claims_clash(one, other):
                    found[pair] = Clash(one.claim.sentence, other.claim.sentence)
    return found


class _Claims:
    def __init__(self, texts: Sequence[Text]) -> None:
        self.sides: list[Side] = []
        self.owners: list[int] = []
        self._holders: dict[str, set[int]] = defaultdict(set)
        for owner, text in enumerate(texts):
            for claim in text.reading.claims:
                if not claim.is_aside:
                    for topic in claim.topics:
                        self._holders[topic].add(len(self.sides))
                    self.sides.append(Side(claim, text.reading))
                    self.owners.append(owner)
        self._holding = functools.lru_cache(maxsize=20_000)(self._find_holders)

    def rivals(self, number: int) -> list[int]:
        """The claims of other texts that are most like this one, without being the same."""
        claim = self.sides[number].claim
        topics = claim.topics
        ranked = sorted((len(self._holders[topic]), topic) for topic in topics)
        rarest = [topic for holders, topic in ranked if holders > 1][:_RAREST]
        wanted = list(itertools.combinations(rarest, 2))
        if len(topics) <= _SHORT:
            wanted += zip(rarest, rarest, strict=True)
        scored = []
        for rival in set[int]().union(*(_around(self._holding(*pair), number) for pair in wanted)):
            other = self.sides[rival].claim
            is_same = other.sentence == claim.sentence and other.is_denial == claim.is_denial
            if not is_same and self.owners[rival] != self.owners[number]:
                shared = len(topics & other.topics)
                if 5 * shared >= 2 * min(len(topics), len(other.topics)):
                    scored.append((-shared / (len(topics) + len(other.topics) - shared), rival))
        return [rival for _, rival in sorted(scored)[:_COMPARED]]

    def _find_holders(self, topic: str, another: str) -> list[int]:
        return sorted(self._holders[topic] & self._holders[another])


def _around(numbers: list[int], own: int) -> list[int]:
    """The nearest of them. Texts come in the order of their paths, so these are on its topic."""
    start = max(bisect.bisect(numbers, own) - _GATHERED // 2, 0)
    return numbers[start : start + _GATHERED] if len(numbers) > _GATHERED else numbers
