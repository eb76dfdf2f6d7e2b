"""Reading a query: its passages, the dates that it names, and its typos.

Any text is a query: nothing in it is an operator.
"""

import math
import re
from typing import TYPE_CHECKING, NamedTuple

from mpfs.index import analysis, text
from mpfs.index.view import View
from mpfs.text import wording
from mpfs.text.dates import MONTHS
from mpfs.text.wording import FILLERS

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Matrix
    from mpfs.embeddings.encoder import Encoder

_WHOLE_UP_TO = 20  # words; a longer prompt is read as passages
_PASSAGE_PIECES = 30
_PASSAGE_CHARS = 400
_PASSAGE_TERMS = 40  # of each kind
_MOST_PASSAGES = 6
_READ_AT_EACH_END = 150_000  # characters
_EVERYWHERE = (20, 0.1)  # a name is in so many rows, and such a share of them

_ALSO_VERBS = ("may", "march")

_SHORTEST = 5
_TWO_EDITS_FROM = 9
_LONGEST = 30
_MOST_TRIED = 4
_ROWS_READ = 3
_LETTERS = r"[^\W\d_]+"


class Passage(NamedTuple):
    """`words`, `identifiers` and `fragments` are as in `analysis.Piece`."""

    text: str
    words: list[str]
    identifiers: list[str]
    fragments: list[str]
    names: list[str]
    """The terms of words with a capital that do not start a sentence."""
    rivals: int
    """How many passages of the prompt it was picked from, itself included."""


class Query:
    def __init__(self, passages: list[Passage], gists: list[str]) -> None:
        self.passages = passages
        """The whole of a short query; of a long one, the parts most likely to find something."""
        self.gists = gists
        """What the encoder reads of each passage."""
        self.nearest: dict[int, Matrix] = {}
        """For each row compared so far, the likeness of each of `words` to its nearest one."""
        self.text = " ".join(passage.text for passage in passages)
        by_stem = {wording.stem(word): word for part in passages for word in part.words}
        self.words, self.stems = [*by_stem.values()], [*by_stem]
        self.identifiers = [*dict.fromkeys(name for part in passages for name in part.identifiers)]
        self.dates = named_dates(self.text)
        # One character of a longer word would match far too much.
        fragments = [name for part in passages for name in part.fragments if len(name) > 1]
        self.terms = [*dict.fromkeys([*self.stems, *self.identifiers, *fragments, *self.dates])]


def read(view: View, prompt: str) -> Query:
    """The query with its typos mended, as far as the rows in `view` tell."""
    if len(prompt) <= _PASSAGE_CHARS and len((whole := _passage(prompt, 1)).words) <= _WHOLE_UP_TO:
        passages = [whole]
    else:
        passages = _most_telling(view, _parts(prompt))
    if mended := corrections(view, [word for part in passages for word in part.words]):
        passages = [_passage(_mended(mended, part.text), part.rivals) for part in passages]
    return Query(passages, [_gist(view, passage) for passage in passages])


def vectors(encoder: "Encoder", query: Query) -> "list[Matrix]":
    """The encoder's vector of each passage."""
    return [encoder.query(gist) for gist in query.gists]


def _gist(view: View, passage: Passage) -> str:
    """A passage without the names that are all over the vault, which would drown the rest."""
    least = max(_EVERYWHERE[0], _EVERYWHERE[1] * view.count())
    common = {name for name in passage.names if view.count(name) >= least}
    pieces = passage.text.split()
    return " ".join(piece for piece in pieces if analysis.terms(piece) not in common)


def _passage(part: str, rivals: int) -> Passage:
    pieces = part.split()
    parsed = [analysis.read(piece) for piece in pieces]
    words, identifiers, fragments = (
        [*dict.fromkeys(term for piece in parsed for term in piece[kind])][:_PASSAGE_TERMS]
        for kind in range(len(analysis.Piece._fields))
    )
    names = [
        wording.stem(piece.words[0])
        for before, spelled, piece in zip(pieces, pieces[1:], parsed[1:], strict=False)
        if spelled[0].isupper() and before[-1] not in ".!?:" and len(piece.words) == 1
    ]
    return Passage(part, words, identifiers, fragments, names, rivals)


def _parts(prompt: str) -> list[str]:
    """A long prompt's lines and sentences, so that a pasted log does not drown a question."""
    if len(prompt) > 2 * _READ_AT_EACH_END:
        prompt = f"{prompt[:_READ_AT_EACH_END]}\n{prompt[-_READ_AT_EACH_END:]}"
    parts = []
    for sentence in (each for line in prompt.split("\n") for each in wording.sentences(line)):
        pieces = re.findall(rf"\S{{1,{_PASSAGE_CHARS}}}", sentence)
        for start in range(0, len(pieces), _PASSAGE_PIECES):
            parts.append(" ".join(pieces[start : start + _PASSAGE_PIECES]))
    return [*dict.fromkeys(parts)]


def _most_telling(view: View, parts: list[str]) -> list[Passage]:
    """The passages to search by: the two ends, where people ask, and those with rare terms."""
    total = view.count()

    def promise(part: str) -> float:
        counts = [view.count(term) for term in set(analysis.terms(part).split())]
        return sum(text.idf(count, total) for count in counts if count) / math.sqrt(len(counts) + 1)

    ends = dict.fromkeys(parts[:1] + parts[-1:])
    middle = sorted(parts[1:-1], key=promise, reverse=True)[: _MOST_PASSAGES - len(ends)]
    return [_passage(part, len(ends if part in ends else parts)) for part in (*ends, *middle)]


def named_dates(query: str) -> list[str]:
    found = []
    for year, month, day in re.findall(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b", query):
        found += [f"@{year}", f"@{month}"]
        if day:
            found.append(f"@{month}-{day}")
    words = ["", *wording.words(query.lower().replace(" of ", " ")), ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if word in MONTHS:
            found += _month(before, word, after)
        elif _is_year(word) and (found or before in ("in", "during")):
            found.append(f"@{word}")
    return [*dict.fromkeys(found)]


def _month(before: str, name: str, after: str) -> list[str]:
    day = _day(before) or _day(after)
    if name in _ALSO_VERBS and not (day or _is_year(after) or before in ("in", "during", "last")):
        return []
    month = f"@{MONTHS.index(name) + 1:02}"
    return [month, f"{month}-{day:02}"] if day else [month]


def _day(word: str) -> int:
    number = re.fullmatch(r"([0-3]?[0-9])(?:st|nd|rd|th)?", word)
    return int(number[1]) if number else 0


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit() and word.startswith(("19", "20"))


def corrections(view: View, words: list[str]) -> dict[str, str]:
    """For words that no fact holds, a word of some fact that is an edit or two away."""
    doubtful = [word for word in dict.fromkeys(words) if _is_doubtful(view, word)]
    found = {word: _nearest(view, word) for word in doubtful[:_MOST_TRIED]}
    return {word: mended for word, mended in found.items() if mended}


def _mended(mended: dict[str, str], passage: str) -> str:
    plain = analysis.unaccented(passage)
    return re.sub(_LETTERS, lambda word: mended.get(word[0].lower(), word[0]), plain)


def _is_doubtful(view: View, word: str) -> bool:
    if not (_SHORTEST <= len(word) <= _LONGEST and word.isalpha()) or word in FILLERS:
        return False
    if view.count(wording.stem(word)):
        return False
    # A word that the model knows whole is no typo: "lunch" must not become "launch".
    return not view.vectors or len(view.vectors.embedder.tokenize([word])[0]) != 1


def _nearest(view: View, word: str) -> str | None:
    """The word of a fact that is closest to this one. tantivy names the rows, but not the word."""
    edits = 2 if len(word) >= _TWO_EDITS_FROM else 1
    found = view.text.spelled_like(word, edits, _ROWS_READ, view.allowed)
    if not found:
        return None
    import difflib

    said = " ".join(map(analysis.searchable, view.rows(found)))
    known = set(re.findall(_LETTERS, analysis.unaccented(said).lower()))
    alike = [other for other in known if abs(len(other) - len(word)) <= edits]
    return next(iter(difflib.get_close_matches(word, alike, 1, 0.75)), None)
