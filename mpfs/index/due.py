"""Finding the rows whose fields say when they are due, without reading the others."""

import json
from typing import NamedTuple

from mpfs.index.catalog import HAS_TRIGGER, Catalog
from mpfs.index.filters import Filter


class Triggers(NamedTuple):
    n: int
    always: bool
    applies_to: list[str]
    before: list[str]


def triggers(catalog: Catalog, only: Filter) -> list[Triggers]:
    where, values = only.sql()
    said = "json_extract(fields, '$.always', '$.applies_to', '$.before')"
    sql = f"SELECT n, {said} FROM docs WHERE {HAS_TRIGGER} AND +status = 'active' AND +{where}"
    found = ((n, *json.loads(text)) for n, text in catalog.query(sql, values))
    return [
        Triggers(n, bool(always), globs or [], patterns or [])
        for n, always, globs, patterns in found
        if n not in only.without
    ]


def count_live(catalog: Catalog, only: Filter, most: int) -> int:
    """How many active rows there are, counted no further than `most`."""
    where, values = only.sql()
    sql = f"SELECT count(*) FROM (SELECT 1 FROM docs WHERE {where} AND status = 'active' LIMIT ?)"
    return int(catalog.query(sql, [*values, most])[0][0])
