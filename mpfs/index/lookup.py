"""The questions that operations ask of the catalog, each answered for given audiences only."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from mpfs.index.catalog import DOCUMENTS, HAS_TRIGGER, Catalog, Row
from mpfs.index.filters import Filter


class Lookup:
    """Rows of any status come back, unless a method says otherwise."""

    def __init__(self, catalog: Catalog, audiences: tuple[str, ...]) -> None:
        self._catalog, self._audiences = catalog, audiences
        self._where, self._values = Filter(audiences).sql()

    def all(self) -> list[Row]:
        return self._rows("1")

    def active(self) -> list[Row]:
        return self._rows("status = 'active'")

    def inactive(self) -> list[Row]:
        return self._rows("status != 'active'")

    def anchored(self) -> list[Row]:
        return self._rows("status = 'active' AND about NOT NULL")

    def expiring(self, by: float) -> list[Row]:
        return self._rows("expires <= ? AND status = 'active'", by)

    def with_key(self, key: str) -> list[Row]:
        return self._rows("key = ?", key)

    def with_id(self, id: str) -> list[Row]:
        return self._rows("id = ?", id)

    def with_text(self, text_hash: int) -> list[Row]:
        return self._rows("same = ?", text_hash)

    def at(self, paths: Iterable[str]) -> list[Row]:
        rows = self._catalog.rows_among("path", paths)
        return [row for row in rows if row.audience in self._audiences]

    def matching(self, only: Filter) -> list[Row]:
        """In the order of their ids."""
        where, values = only.sql()
        return self._catalog.rows(f"{where} ORDER BY id, audience", values)

    def listed(self, only: Filter) -> list[Any]:
        """The columns of `pointers.Listed`, which are cheaper than whole rows."""
        where, values = only.sql()
        columns = "n, audience, path, id, key, pointer, about, weight, changed, status = 'active'"
        return self._catalog.query(f"SELECT {columns} FROM docs WHERE {where}", values)

    def anchors(self, only: Filter) -> dict[int, list[str]]:
        """The `about` of each active row that has one."""
        where, values = only.sql()
        sql = f"SELECT n, about FROM docs WHERE about NOT NULL AND status = 'active' AND +{where}"
        return {n: about.split("\n") for n, about in self._catalog.query(sql, values)}

    def pointers(self) -> list[tuple[int, str, str]]:
        """Each row's number, id and pointer."""
        sql = f"SELECT n, id, pointer FROM docs WHERE {self._where}"
        return self._catalog.query(sql, self._values)

    def some_names(self) -> set[str]:
        """The keys, or else ids, of up to 5,000 active rows."""
        sql = f"SELECT coalesce(key, id) FROM docs WHERE {self._where} AND status = 'active'"
        return {name for (name,) in self._catalog.query(f"{sql} LIMIT 5000", self._values)}

    def numbers(self, only: Filter) -> list[int]:
        """Those of the rows that a search with this filter could find."""
        where, values = only.sql()
        sql = f"SELECT n FROM docs WHERE {where} AND status = 'active'"
        return [n for (n,) in self._catalog.query(sql, values) if n not in only.without]

    def paths_in(self, audience: str) -> list[str]:
        found = self._catalog.query("SELECT path FROM docs WHERE audience = ?", [audience])
        return [path for (path,) in found]

    def chunks_of(self, path: str) -> list[Row]:
        return self._catalog.rows("path = ? AND audience = ?", (f"@{path}", DOCUMENTS))

    def files(self) -> dict[str, tuple[bytes, bool]]:
        """Each file's digest, and whether it is a document or a fact for these audiences."""
        audience = "SELECT audience FROM docs WHERE docs.path = files.path"
        sql = f"SELECT path, digest, ({audience}) FROM files"
        seen = (*self._audiences, DOCUMENTS)
        return {path: (digest, who in seen) for path, digest, who in self._catalog.query(sql)}

    def _rows(self, where: str, *values: object) -> list[Row]:
        return self._catalog.rows(f"+{self._where} AND {where}", [*self._values, *values])


# JOINED Finding the rows whose fields say when they are due, without reading the others.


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


# JOINED What can be told of a large vault without reading each row.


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
