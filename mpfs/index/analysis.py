"""From a fact or a query to the text that is embedded and the terms that are indexed.

Text is analysed one space-separated piece at a time, so that nearly all of the work is a look-up.
A change to what is indexed needs a new `catalog.VERSION`.
"""

import itertools
import re
import unicodedata
from typing import NamedTuple

from mpfs.index.catalog import Row
from mpfs.model import layer
from mpfs.text.wording import STOP_WORDS, humps, stem

_SEARCHED = ("heading", "key", "pointer", "summary", "content")
_PUNCTUATION = "\"'.,;:!?()[]`*"
_LONGEST_TERM = 200
_CACHED_PIECES = 50_000
_CACHED_LENGTH = 60

# Patterns are compiled when first used: those with wide ranges take a millisecond each.
_CONTRACTION = r"(?i)\b[a-z]{2,6}n't\b|(?<=\w)'(?:s|d|m|ll|re|ve)\b"
# Not `wording.runs`: a search must tell C from C++ and C#, and find a compound whole.
_ASCII_WORD = r"[A-Za-z0-9]+(?:(?:\+\+|#)(?!\w))?"
_ANY_WORD = r"(?:[^\W_]|[\u0900-\u0963\u0981-\u0df3])+"  # Indic vowel signs are not letters to `re`
_UNSPACED = (  # Thai and Lao, Burmese, Khmer, kana, Han, Hangul
    r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
    r"\U00020000-\U0003134f]+)"
)
_PLAIN = str.maketrans("’øØłŁđĐı", "'oOlLdDi") | dict.fromkeys(range(0x300, 0x370))


class Piece(NamedTuple):
    """What one stretch of text without spaces holds, in lower case and without accents."""

    words: list[str]
    """Without stop words. A script that has no spaces gives each pair of characters."""
    identifiers: list[str]
    """Terms for what only makes sense whole: `src/app.py`, `3.11.4`, `camelCase`, `40P01`."""
    fragments: list[str]
    """Terms by which a part is found: `app.py` of `src/app.py`, or one Chinese character."""


def searchable(row: Row) -> str:
    """What a row says, with its namespace, which is often the only word for its topic."""
    fields = row.fields
    path = layer.split(row.path)[1]  # `row.place` checks more, and this is called very often
    folders = [] if row.is_chunk else path.split("/")[2 if path.startswith("private/") else 1 : -1]
    said = filter(None, map(fields.get, _SEARCHED))
    return " ".join([*folders, *said, *fields.get("keywords", ())])


def terms(text: str) -> str:
    """The terms of a text, with one or more spaces between them."""
    return " ".join(map(_TERMS.__getitem__, text.split()))


def indexed(row: Row) -> list[str]:
    """Every term by which a row is found."""
    return [*terms(searchable(row)).split(), *date_terms(row)]


def date_terms(row: Row) -> list[str]:
    """When a fact was created, as terms that no word can be mistaken for."""
    day = row.fields.get("created")
    return [f"@{day[:4]}", f"@{day[5:7]}", f"@{day[5:10]}"] if day else []


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_PLAIN))


def read(text: str) -> Piece:
    """The words, identifiers and fragments of a stretch of text without spaces."""
    bare = text.strip(_PUNCTUATION)
    if bare.isascii() and bare.isalpha() and (bare.islower() or bare.istitle()):
        word = bare.lower()[:_LONGEST_TERM]
        return Piece([] if word in STOP_WORDS else [word], [], [])
    piece = Piece([], [], [])
    text = unaccented(text)
    if "'" in text:
        text = re.sub(_CONTRACTION, "", text)
    for place, run in enumerate([text] if text.isascii() else re.split(_UNSPACED, text)):
        if place % 2:
            piece.words.extend([a + b for a, b in itertools.pairwise(run)] or [run])
            piece.fragments.extend(run if len(run) > 1 else "")
            continue
        word = _ASCII_WORD if run.isascii() else _ANY_WORD
        for compound in re.findall(rf"{word}(?:[-_./:@]{{1,3}}{word})*", run):
            _add_compound(piece, compound[:_LONGEST_TERM], word)
    return piece


def _add_compound(piece: Piece, compound: str, word: str) -> None:
    parts = [] if compound.isalnum() else list(re.finditer(word, compound))
    if len(parts) > 1:
        piece.identifiers.append(compound.casefold())
    if len(parts) > 2:
        pairs = itertools.pairwise(parts)
        piece.fragments.extend(compound[a.start() : b.end()].casefold() for a, b in pairs)
    for part in [match[0] for match in parts] or [compound]:
        named = humps(part)
        is_code = len(part) > 3 and not (part.isalpha() or part.isdigit())
        if len(named) > 1:
            piece.identifiers.append(stem(part.casefold()))
        elif is_code and len(parts) < 2 and part.isascii():
            piece.identifiers.append(stem(part.lower()))
        piece.words.extend(hump for hump in map(str.casefold, named) if hump not in STOP_WORDS)


class _Terms(dict[str, str]):
    def __missing__(self, text: str) -> str:
        piece = read(text)
        found = " ".join([*map(stem, piece.words), *piece.identifiers, *piece.fragments])
        if len(self) >= _CACHED_PIECES:
            self.clear()
        if len(text) <= _CACHED_LENGTH:
            self[text] = found
        return found


_TERMS = _Terms()
