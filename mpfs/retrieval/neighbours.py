"""Facts that were stored one after another from one conversation.

"Yes, last Friday" says nothing of its subject; the turn before it does. So a fact is found through
its neighbours, and may borrow from them the words that it lacks. The bullets of a file are
neighbours by accident, and a fact with a key was written to stand alone, so those borrow nothing.
"""

import re

import numpy as np

from mpfs.embeddings.embedder import Matrix
from mpfs.index.catalog import Row
from mpfs.index.view import View

_SEEDS = 15
_FROM_BEFORE = 0.8
_FROM_AFTER = 0.6
_FROM_QUESTION = 1.0
_DOCUMENT = re.compile(r"(?i)(\.(md|mdc|mdx|markdown|rst|adoc|txt)|(^|/)\.\w+)$")
_SPEAKER = re.compile(r"[^\W\d][\w.'-]*( [\w.'-]+)?: ")


def is_turn(row: Row) -> bool:
    """Whether a row is somebody's own words in a conversation, as in "Ann: yes, on Friday"."""
    return _has_talk_as_source(row) and bool(_SPEAKER.match(row.fields["content"]))


def is_from_conversation(row: Row) -> bool:
    return is_turn(row) if "key" in row.fields else _has_talk_as_source(row)


def _has_talk_as_source(row: Row) -> bool:
    source = row.fields.get("source")
    return bool(source and not _DOCUMENT.search(source))


def around(view: View, ranked: list[int]) -> tuple[list[int], dict[int, int]]:
    """`ranked` and the neighbours of its best, and for each row the one that came before it."""
    said = [row.n for row in view.rows(ranked) if is_from_conversation(row)]
    before = view.adjacent(said, later=False)
    seeds = [n for n in ranked[:_SEEDS] if n in said]
    next_ones = view.adjacent(seeds, later=True)
    after = next_ones | view.adjacent([*next_ones.values()], later=True)
    added = [*after.values(), *(before[n] for n in seeds if n in before)]
    return [*dict.fromkeys([*ranked, *added])], before | {n: first for first, n in after.items()}


def lent(words: Matrix, rows: list[Row], before: dict[int, int]) -> Matrix:
    """`words`, raised to a share of what the two rows before and the two after have."""
    column = {row.n: place for place, row in enumerate(rows)}
    pairs = [(column[a], column[b]) for b, a in before.items() if a in column and b in column]
    if not pairs:
        return words
    nobody = len(rows)
    padded = np.concatenate([words, np.full((len(words), 1), -1, np.float32)], axis=1)
    earlier, later = np.full((2, nobody + 1), nobody)
    first, second = np.array(pairs).T
    earlier[second], later[first] = first, second
    asks = np.array([*("?" in row.fields["content"] for row in rows), False])
    offers = [
        padded[:, earlier] * np.where(asks[earlier], _FROM_QUESTION, _FROM_BEFORE),
        padded[:, earlier[earlier]] * _FROM_BEFORE,
        np.maximum(padded[:, later], padded[:, later[later]]) * _FROM_AFTER,
    ]
    return np.asarray(np.max([padded, *offers], axis=0)[:, :nobody], np.float32)
