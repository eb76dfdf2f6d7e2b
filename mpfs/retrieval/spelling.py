"""Mending typos with the words of the facts that the caller may see."""

import re

from mpfs.index import analysis
from mpfs.index.view import View
from mpfs.model.labels import FILLERS

_SHORTEST = 5
_TWO_EDITS_FROM = 9
_LONGEST = 30
_MOST_TRIED = 4
_ROWS_READ = 3
_LETTERS = r"[^\W\d_]+"


def corrections(view: View, words: list[str]) -> dict[str, str]:
    """For words that no fact holds, a word of some fact that is an edit or two away."""
    doubtful = [word for word in dict.fromkeys(words) if _is_doubtful(view, word)]
    found = {word: _nearest(view, word) for word in doubtful[:_MOST_TRIED]}
    return {word: mended for word, mended in found.items() if mended}


def apply(mended: dict[str, str], passage: str) -> str:
    plain = analysis.unaccented(passage)
    return re.sub(_LETTERS, lambda word: mended.get(word[0].lower(), word[0]), plain)


def _is_doubtful(view: View, word: str) -> bool:
    if not (_SHORTEST <= len(word) <= _LONGEST and word.isalpha()) or word in FILLERS:
        return False
    if view.count(analysis.stem(word)):
        return False
    # A word that the model knows whole is no typo: "lunch" must not become "launch".
    return not view.vectors or len(view.vectors.embedder.tokenize([word])[0]) != 1


def _nearest(view: View, word: str) -> str | None:
    """tantivy says which rows hold such a word, but not which word it is."""
    edits = 2 if len(word) >= _TWO_EDITS_FROM else 1
    found = view.text.spelled_like(word, edits, _ROWS_READ, view.allowed)
    if not found:
        return None
    import difflib

    said = " ".join(map(analysis.searchable, view.rows(found)))
    known = set(re.findall(_LETTERS, analysis.unaccented(said).lower()))
    alike = [other for other in known if abs(len(other) - len(word)) <= edits]
    return next(iter(difflib.get_close_matches(word, alike, 1, 0.75)), None)
