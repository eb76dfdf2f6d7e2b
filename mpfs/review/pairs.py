"""Pairs of facts for a reviewer to judge, with the words in which they differ."""

from typing import Any

from mpfs.contradictions import alarms
from mpfs.index.catalog import Row
from mpfs.review.check import duplicates
from mpfs.runtime.request import Request


def similar_pairs(request: Request) -> list[dict[str, Any]]:
    request.refresh()
    clashing = [("contradicts", pair.older, pair.newer) for pair in alarms.in_vault(request)]
    alike = [("same", *pair) for pair in duplicates(request)]
    return [_described(*each) for each in clashing + alike]


def _described(relation: str, one: Row, other: Row) -> dict[str, Any]:
    texts = [row.fields["content"] for row in (one, other)]
    return {
        "relation": relation,
        "facts": [
            {"ref": row.ref, "content": own, "differing": differing(own, rival)}
            for row, own, rival in zip((one, other), texts, reversed(texts), strict=True)
        ],
    }


def differing(text: str, other: str) -> list[str]:
    """The words of `text` that `other` lacks. A sign is part of its word, so $10 is not €10."""
    known = {_bare(word) for word in other.split()}
    return list(dict.fromkeys(word for word in text.split() if _bare(word) not in known))


def _bare(word: str) -> str:
    return word.strip(".,;:!?()`*\"'").casefold()
