"""A text as the words that are compared, and the words in which two texts differ."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.text import wording

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
PIECE = re.compile(rf"([{CJK}]|[^\s{CJK}]+)")
"""What is shown as a word: all between two spaces, or one character of a script that has none."""
NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2
    )
}
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_OPENING, _CLOSING = "(\"'“‘«", ".,;:!)\"'”»。、"
_BOLD = re.compile(r"(?<!\S)\*\*(?=[\w`])|(?<=[\w`.:!])\*\*(?=[\s.,:]|$)")
_CONTRACTED = {"can't": "can not", "cannot": "can not", "won't": "will not", "dont": "do not"}
_INFLECTION = re.compile(r"(?:e?s|e|.?ed|.?ing)?")
_COMPOUND = re.compile(r"(?!non-)[^\W\d_]+(?:-[^\W\d_]+)+", re.IGNORECASE)


class Word(NamedTuple):
    text: str
    """As it is written, without the punctuation around it."""
    term: str
    """What is compared: a plain word without its ending. Code, numbers and signs are kept."""
    is_code: bool
    closing: str
    """The punctuation after it."""

    @property
    def is_denial(self) -> bool:
        """A verdict is none, since "deprecated calls are logged" denies nothing."""
        lower = self.text.lower()
        if self.is_code or lower in wording.VERDICTS:
            return False
        return wording.is_negation(lower) or bool(re.fullmatch(wording.UNSPACED_NEGATION, lower))


def read(text: str) -> list[Word]:
    found: list[Word] = []
    for place, part in enumerate(_CODE.split(_BOLD.sub("", text))):
        if place % 2:
            found += [Word(piece, piece, True, "") for piece in part.strip("`").split()]
            continue
        if place and (closing := part[: len(part) - len(part.lstrip(_CLOSING))]) and found:
            found[-1], part = found[-1]._replace(closing=closing), part[len(closing) :]
        found += [word for piece in PIECE.findall(part) for word in _words_of(piece)]
    return found


@functools.lru_cache(maxsize=50_000)
def _words_of(piece: str) -> tuple[Word, ...]:
    piece = unicodedata.normalize("NFC", piece).replace("’", "'")
    bare = piece.rstrip(_CLOSING)
    closing, bare = piece[len(bare) :], bare.lstrip(_OPENING)
    if not bare and not piece.isascii():
        return ()
    bare = _CONTRACTED.get(bare.lower()) or re.sub(r"(?i)n't$", " not", bare) or piece
    *first, last = bare.split("-") if _COMPOUND.fullmatch(bare) else bare.split()
    opening = (Word(each, _term(each), False, "") for each in first)
    return *opening, Word(last, _term(last), False, closing)


def _term(word: str) -> str:
    """Only an inflection is cut off: to the stemmer, "operator" and "operation" are one word."""
    if not word.isalpha():
        return re.sub(r"(?<=\d),(?=\d{3}\b)", "", word)
    lower = word.casefold()
    if lower in NUMBERS:
        return NUMBERS[lower]
    stem = wording.stem(lower)
    return stem if _INFLECTION.fullmatch(lower[len(stem) :]) else lower.removesuffix("s")


def differing(text: str, other: str) -> list[str]:
    """The words of `text` that `other` lacks, as written. If the two have the same words, those
    that stand elsewhere. A sign is part of its word, so $10 is not €10.
    """
    pieces = PIECE.findall(text)
    ours, theirs = ([_bare(piece) for piece in PIECE.findall(each)] for each in (text, other))
    if (known := set(theirs)) == set(ours):
        found = _moved(pieces, ours, theirs)
    else:
        found = (piece for piece, bare in zip(pieces, ours, strict=True) if bare not in known)
    whole = (piece.replace("`", "") if piece.count("`") % 2 else piece for piece in found)
    return list(dict.fromkeys(whole))


def _moved(pieces: list[str], ours: list[str], theirs: list[str]) -> Iterator[str]:
    for change, start, end, _, _ in difflib.SequenceMatcher(None, ours, theirs).get_opcodes():
        yield from pieces[start:end] if change != "equal" else ()


def _bare(piece: str) -> str:
    bare = _BOLD.sub("", piece).replace("`", "").rstrip(_CLOSING).lstrip(_OPENING)
    return bare.casefold() if bare.isalpha() else bare
