"""Pairs of facts for a reviewer to judge, with the words in which they differ."""

from typing import Any

from mpfs.contradictions import alarms, duplicates
from mpfs.contradictions.claims.words import differing
from mpfs.index.catalog import Row
from mpfs.runtime.request import Request


def similar_pairs(request: Request) -> list[dict[str, Any]]:
    request.refresh()
    clashing = [("contradicts", pair.older, pair.newer) for pair in alarms.in_vault(request)]
    same = [("same", *pair) for pair in duplicates.same(request)]
    close = [("related", *pair) for pair in duplicates.close(request)]
    return [_described(*each) for each in clashing + same + close]


def _described(relation: str, one: Row, other: Row) -> dict[str, Any]:
    texts = [row.fields["content"] for row in (one, other)]
    return {
        "relation": relation,
        "facts": [
            {"ref": row.ref, "path": row.path, "content": own, "differing": differing(own, rival)}
            for row, own, rival in zip((one, other), texts, reversed(texts), strict=True)
        ],
    }
