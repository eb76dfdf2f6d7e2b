"""Thanks, greetings and assent in many languages: what a prompt that needs no fact looks like.

Their vectors are stored with a prepared encoder, so a change here reaches only new ones.
"""

import functools
import os

from mpfs.index import analysis

_TELLING_LETTERS = 5  # "logo" alone is English, though the Portuguese say "até logo"


@functools.cache
def phrases() -> dict[str, list[str]]:
    """By language."""
    with open(os.path.join(os.path.dirname(__file__), "small_talk.txt"), encoding="utf-8") as file:
        lines = [line.strip().partition(": ") for line in file]
    return {language: said.split(" | ") for language, _, said in lines}


def without(words: list[str]) -> list[str]:
    """A prompt's words, less those of small talk in the foreign language that has the most."""
    shared = max((known.intersection(words) for known in _vocabularies()), key=_letters)
    if _letters(shared) < _TELLING_LETTERS:
        return words
    return [word for word in words if word not in shared and len(word.encode()) > 2]


def _letters(words: set[str]) -> int:
    return len("".join(words).encode())


@functools.cache
def _vocabularies() -> list[set[str]]:
    return [
        {word for piece in " ".join(said).split() for word in analysis.read(piece).words}
        for language, said in phrases().items()
        if language != "en"
    ]
