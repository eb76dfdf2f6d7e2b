"""What can be told of a large vault without reading each row."""

import json

from mpfs.index.catalog import Catalog, Row
from mpfs.index.filters import Filter


def weightiest(catalog: Catalog, only: Filter, most: int) -> list[Row]:
    """The live rows that are most important, and then newest."""
    live, values = _live(only)
    return catalog.rows(f"{live} ORDER BY weight DESC, changed DESC LIMIT ?", [*values, most])


def groups(catalog: Catalog, only: Filter) -> list[tuple[str, str, int]]:
    """For the live rows of each topic: the id and pointer of one, and their number."""
    live, values = _live(only)
    topic = "substr(pointer, 1, instr(pointer, ': '))"
    folder = "rtrim(id, replace(id, '/', ''))"
    group = f"CASE {topic} WHEN '' THEN {folder} ELSE {topic} END"
    sql = f"SELECT id, pointer, count(*) FROM docs WHERE {live} GROUP BY {group} ORDER BY 3 DESC"
    return catalog.query(sql, values)


def _live(only: Filter) -> tuple[str, list[object]]:
    where, values = only.sql()
    condition = f"+{where} AND +status = 'active' AND n NOT IN (SELECT value FROM json_each(?))"
    return condition, [*values, json.dumps([*only.without])]
