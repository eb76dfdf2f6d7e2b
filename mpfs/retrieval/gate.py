"""Telling the matches that bear on a prompt from those that are merely the nearest.

A rank cannot tell that, so each match is weighed on its own: by how many of the prompt's words it
has, or has words like, and by how alike the two are as a whole.
"""

import math

import numpy as np

from mpfs.embeddings.embedder import Matrix
from mpfs.index import analysis
from mpfs.index.view import View
from mpfs.model.labels import FILLERS
from mpfs.retrieval import query as queries
from mpfs.retrieval.likeness import Likeness
from mpfs.retrieval.match import Match
from mpfs.retrieval.query import Passage

_JUDGED = 20
_ENOUGH = 1.1
_USUAL_ROWS = 100
_USUAL_CHARS = 250
_LUCK = 0.4  # the likeness that any word finds in a row ten times as long as that
_PER_TENFOLD_FEWER_ROWS = 0.2
_PER_TENFOLD_RIVALS = 0.4

_FILLER_WEIGHT = 0.3
_COMMONNESS = 0.5  # what a word loses by being in every row
_SHORTEST_SENTENCE = 4  # a pasted line of fewer words is weighed as if it had so many
_WITHOUT_MODEL = 0.9  # of the words' evidence, which then stands in for that of the whole
_IDENTIFIER = 0.5
_ASSENT = """agreed ahead alright continue cool correct exactly fine lgtm looks nice nope proceed
resume right sounds yep"""
_IDLE = FILLERS | set(_ASSENT.split())


def relevant(view: View, query: str, matches: list[Match]) -> list[Match]:
    judged = matches[:_JUDGED]
    if not judged:
        return []
    asked = queries.read(view, query)
    alike = Likeness(view, asked, [match.n for match in judged])
    passed = np.zeros(len(judged), np.bool_)
    for passage in asked.passages:
        if telling := [word for word in passage.words if not _is_idle(word)]:
            evidence = _of_words(view, passage, alike) + _of_identifiers(view, passage, alike)
            passed |= evidence >= _bar(view, passage)
            if passage.rivals == 1:
                passed |= alike.exact[alike.places(telling)].all(axis=0)
    return [match for match, is_passed in zip(judged, passed, strict=True) if is_passed]


def _is_idle(word: str) -> bool:
    """A prompt of only such words, or of an option's number or letter, names no subject."""
    return word in _IDLE or (word.isascii() and len(word) <= (2 if word.isdigit() else 1))


def _bar(view: View, passage: Passage) -> float:
    """The more rows and passages there are, the better the best match that chance alone gives.

    Past a hundred rows that is left to `_rarity`, which can tell variety from repetition.
    """
    fewer = math.log10(_USUAL_ROWS / min(view.count(), _USUAL_ROWS))
    rivals = math.log10(passage.rivals)
    return _ENOUGH - _PER_TENFOLD_FEWER_ROWS * fewer + _PER_TENFOLD_RIVALS * rivals


def _of_words(view: View, passage: Passage, alike: Likeness) -> Matrix:
    """Divided by a root, because three words of nine say more than one word of three."""
    places = alike.places(passage.words)
    weights = np.array([_FILLER_WEIGHT if word in FILLERS else 1 for word in passage.words])
    rarity = [_rarity(view, analysis.stem(word)) for word in passage.words]
    length = max(weights.sum(), _SHORTEST_SENTENCE * (passage.rivals > 1))
    tenfolds = np.log10(alike.sizes / _USUAL_CHARS).clip(0, 1)
    luck = _LUCK * tenfolds * alike.understood[places, None]
    beyond_luck = (alike.words[places] - luck) / (1 - luck)
    words = (weights * rarity) @ beyond_luck / math.sqrt(length + 1)
    understood = weights @ alike.understood[places] / weights.sum()
    whole = understood * alike.whole(passage.text) + (1 - understood) * _WITHOUT_MODEL * words
    return np.asarray(words + whole, np.float32)


def _of_identifiers(view: View, passage: Passage, alike: Likeness) -> Matrix:
    """One is seldom shared by chance, unless it is as short as "e.g"."""
    names = [name for name in passage.identifiers if len(name) > 3]
    worth = np.array([_IDENTIFIER * _rarity(view, name) for name in names], np.float32)
    return np.asarray((alike.holding(names) * worth[:, None]).max(axis=0, initial=0))


def _rarity(view: View, term: str) -> float:
    spread = math.log(max(view.count(term), 1)) / math.log(max(view.count(), _USUAL_ROWS))
    return 1 - _COMMONNESS * spread
