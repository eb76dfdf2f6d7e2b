"""Telling the rows that bear on a prompt from those that are merely the nearest.

A rank cannot tell that, so each row is weighed on its own, by this sum:

    the prompt's words that it has, or nearly has
    + 4 * the encoder's likeness of the prompt to the row
    - 2 * its likeness of the prompt to small talk

The static vectors, or the words again, stand in for an encoder that has not read the row.
"""

import math

import numpy as np

from mpfs.embeddings import small_talk
from mpfs.embeddings.embedder import Matrix
from mpfs.index.view import View
from mpfs.search.query import Passage, Query
from mpfs.search.signals import Likeness
from mpfs.text import labels, wording
from mpfs.text.wording import FILLERS

_ENOUGH = 1.1
_MEANING = 4.0
_SMALL_TALK = 2.0
_UNREADABLE = 0.33  # likeness to small talk; a model finds all of a language it lacks that alike
_PER_TENFOLD_RIVALS = 0.4  # the best of many pasted lines is a fair match by chance alone
_WORDS_AGAIN = 0.8
_IDENTIFIER = 0.5

_FILLER_WEIGHT = 0.3
_FULL_WORD = 5  # bytes; in every language, the shorter a word, the less it says
_USUAL_CHARS = 250
_LUCK = 0.4  # the likeness that any word finds in a row ten times as long as that
_ASSENT = """agreed ahead alright continue cool correct exactly fine lgtm looks nice nope proceed
resume right sounds yep"""
_IDLE = FILLERS | wording.listed(_ASSENT)


def relevance(view: View, query: Query, numbers: list[int]) -> list[float]:
    """How well each row bears on the passage of the prompt that suits it best. 1 is enough."""
    if not numbers:
        return []
    alike = Likeness(view, query, numbers)
    best = np.zeros(len(numbers), np.float32)
    for passage, gist in zip(query.passages, query.gists, strict=True):
        words = small_talk.without(passage.words)
        telling = [word for word in words if not _is_idle(word)]
        names = [name for name in passage.identifiers if len(name) > 3]  # not "e.g"
        if not (words and (telling or names)):
            continue
        evidence = _evidence(alike, passage, gist, words)
        evidence += _IDENTIFIER * alike.holding(names).max(axis=0, initial=0)
        evidence -= _PER_TENFOLD_RIVALS * math.log10(passage.rivals)
        if passage.rivals == 1:  # with no encoder to ask, having all of a short prompt will do
            has_all = np.concatenate([alike.exact[alike.places(telling)], alike.holding(names)])
            evidence = np.maximum(
                evidence, np.where(has_all.all(axis=0) & ~alike.is_encoded, _ENOUGH, 0)
            )
        best = np.maximum(best, evidence)
    return list((best.astype(np.float64) / _ENOUGH).round(4).tolist())


def _is_idle(word: str) -> bool:
    """Whether a word names no subject: assent, a filler, or an option's number or letter."""
    return word in _IDLE or (word.isascii() and len(word) <= (2 if word.isdigit() else 1))


def _evidence(alike: Likeness, passage: Passage, gist: str, kept: list[str]) -> Matrix:
    """The module's sum for each row. `kept` are the passage's words but for foreign small talk."""
    places = alike.places(passage.words)
    weights = np.array([_weight(word) for word in passage.words], np.float32)
    # Divided by a root, because three words of nine say more than one word of three.
    shares = np.where([word in kept for word in passage.words], weights, 0) / math.sqrt(
        weights.sum() + 1
    )
    understood = alike.understood[places]
    counted = _counted(alike.exact[places], passage, kept)
    luck = _LUCK * np.log10(alike.sizes / _USUAL_CHARS).clip(0, 1) * understood[:, None]
    words = counted * (shares @ ((alike.words[places] - luck) / (1 - luck)))
    exact = counted * (shares @ alike.exact[places])
    if alike.is_encoded.all():
        evidence = words
    elif len(kept) < len(passage.words):
        evidence = (1 + _WORDS_AGAIN) * exact
    else:
        known = weights @ understood / weights.sum()
        evidence = words + known * alike.whole(passage.text) + (1 - known) * _WORDS_AGAIN * words
    if not alike.is_encoded.any():
        return np.asarray(evidence, np.float32)
    meaning, talk = alike.as_encoded(gist)
    if talk < _UNREADABLE:
        encoded = words + _MEANING * meaning - _SMALL_TALK * talk
    else:
        encoded = exact + np.maximum(_WORDS_AGAIN * exact, _MEANING * (meaning - talk))
    return np.asarray(np.where(alike.is_encoded, encoded, evidence), np.float32)


def _counted(has: Matrix, passage: Passage, kept: list[str]) -> Matrix:
    """How far each row's words count. `has` tells which words of the passage it has.

    Only English has a list of fillers. In other languages the short words are taken for fillers,
    in a row that has none of the longer ones.
    """
    if labels.is_english(passage.text):
        return np.ones(has.shape[1], np.float32)
    is_long = [word in kept and len(word.encode()) >= _FULL_WORD for word in passage.words]
    return np.where(has[is_long].any(axis=0), 1, _FILLER_WEIGHT).astype(np.float32)


def _weight(word: str) -> float:
    return _FILLER_WEIGHT if word in FILLERS else min(len(word.encode()) / _FULL_WORD, 1)
