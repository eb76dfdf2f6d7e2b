"""Which rows give way to one of a nearer vault."""

from typing import NamedTuple

from mpfs.index.catalog import Catalog, Row
from mpfs.index.filters import Filter
from mpfs.model import layer
from mpfs.model.schema import DELIVERY

_TWINS = """+status = 'active' AND +{audiences} AND {column} IN (
    SELECT {column} FROM docs WHERE {column} NOT NULL GROUP BY {column} HAVING count(*) > 1
)"""


class _Claim(NamedTuple):
    rank: int
    namespace: str
    row: Row


def overridden(catalog: Catalog, only: Filter, order: tuple[str, ...]) -> dict[int, str]:
    """For each row that gives way, the ref of the one that wins. `order` lists the prefixes.

    Two facts have one key if they have it in one namespace, or if either is in none, just as
    `remember` would update the one with the other. The same text, due at the same time, is given
    once too.
    """
    audiences, values = Filter(only.audiences).sql()
    found = {
        row.n: row
        for column in ("key", "same")
        for row in catalog.rows(_TWINS.format(audiences=audiences, column=column), values)
        if row.n not in only.without
    }
    ranks = {prefix: rank for rank, prefix in enumerate(order)}
    claims: dict[str, list[_Claim]] = {}
    texts: dict[str, _Claim] = {}
    lost = {}
    for row in sorted(found.values(), key=lambda row: (ranks[layer.prefix_of(row.path)], row.path)):
        own = _Claim(ranks[layer.prefix_of(row.path)], row.place.namespace.lower(), row)
        key = row.fields.get("key")
        text = repr([row.fields["content"].split(), *map(row.fields.get, DELIVERY)])
        rivals = [claim for claim in claims.get(key or "", ()) if _is_beside(own, claim)]
        rivals += [texts[text]] if text in texts else []
        if winner := next((claim for claim in rivals if claim.rank < own.rank), None):
            lost[row.n] = winner.row.ref
        else:
            texts.setdefault(text, own)
        if key:  # also if it lost by its text, which then stands for the key
            claims.setdefault(key, []).append(own._replace(row=winner.row) if winner else own)
    return lost


def _is_beside(one: _Claim, other: _Claim) -> bool:
    return one.namespace == other.namespace or not (one.namespace and other.namespace)
