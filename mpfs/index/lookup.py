"""The questions that operations ask of the catalog, each answered for given audiences only."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from mpfs.index.catalog import DOCUMENTS, HAS_ERRORS, HAS_TRIGGER, Catalog, Row
from mpfs.model import layer
from mpfs.model.schema import DELIVERY

_TWINS = """+status = 'active' AND +{audiences} AND {column} IN (
    SELECT {column} FROM docs WHERE {column} NOT NULL GROUP BY {column} HAVING count(*) > 1
)"""

_IS_RULE = """(instr(fields, '"x-imported": ') AND NOT instr(fields, '"x-id": '))"""


class Filter(NamedTuple):
    """Which rows a listing or a search may return."""

    audiences: tuple[str, ...]
    namespaces: tuple[str, ...] = ()  # spellings of one namespace
    keywords: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    without: frozenset[int] = frozenset()  # rows that have expired, or give way to a nearer vault's
    scope: str | None = None  # the one that `audiences` were narrowed to

    def sql(self) -> tuple[str, list[object]]:
        """A condition on the catalog's `docs` for all but `without`. It ignores status."""
        parts = [f"audience IN ({', '.join('?' * len(self.audiences))})"]
        values: list[object] = [*self.audiences]
        if self.namespaces:
            parts.append(f"({' OR '.join(['instr(lower(id), ?) = 1'] * len(self.namespaces))})")
            values += [f"{namespace}/" for namespace in self.namespaces]
        for condition, value in (
            *(("instr(keywords, ?) > 0", f" {word.lower()} ") for word in self.keywords),
            ("changed IS NOT NULL AND changed >= ?", self.since),
            ("changed IS NOT NULL AND changed < ?", self.until),
        ):
            if value is not None:
                parts.append(condition)
                values.append(value)
        return " AND ".join(parts), values


class Lookup:
    """The catalog as some audiences see it. Rows are of any status, unless a method says so."""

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
        """The rows that pass a filter, in the order of their ids."""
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


class Triggers(NamedTuple):
    n: int
    always: bool
    applies_to: list[str]
    before: list[str]


def triggers(catalog: Catalog, only: Filter) -> list[Triggers]:
    """The fields that say when each live row is due, found without reading the other rows."""
    where, values = only.sql()
    said = "json_extract(fields, '$.always', '$.applies_to', '$.before')"
    sql = f"SELECT n, {said} FROM docs WHERE {HAS_TRIGGER} AND +status = 'active' AND +{where}"
    found = catalog.query(sql, values)
    parsed = json.loads(f"[{','.join(text for _, text in found)}]")  # much faster than one by one
    return [
        Triggers(n, bool(always), globs or [], patterns or [])
        for (n, _), (always, globs, patterns) in zip(found, parsed, strict=True)
        if n not in only.without
    ]


def having(name: str, catalog: Catalog, only: Filter) -> list[Row]:
    """The live rows that have this one of the fields in `HAS_TRIGGER`, in the order of paths."""
    where, values = only.sql()
    has = f"{HAS_TRIGGER} AND json_type(fields, ?) NOT NULL AND +status = 'active' AND +{where}"
    rows = catalog.rows(has, [f"$.{name}", *values])
    return sorted((row for row in rows if row.n not in only.without), key=lambda row: row.path)


def with_errors(catalog: Catalog, only: Filter) -> list[tuple[int, str]]:
    """The number of each live row that has `on_error`, and its fields as JSON."""
    where, values = only.sql()
    sql = f"SELECT n, fields FROM docs WHERE {HAS_ERRORS} AND +status = 'active' AND +{where}"
    return [(n, fields) for n, fields in catalog.query(sql, values) if n not in only.without]


def imported(catalog: Catalog, only: Filter) -> list[Row]:
    """The live rows that an import has stamped, but for the sections of notes."""
    live, values = _live(only)
    return catalog.rows(f"source NOT NULL AND {_IS_RULE} AND {live}", values)


def texts(catalog: Catalog, only: Filter, most: int, *, with_rules: bool) -> list[tuple[str, int]]:
    """The path and `text_hash` of up to `most` live rows; 0 for one that could be stale."""
    live, values = _live(only)
    which = live if with_rules else f"{live} AND NOT {_IS_RULE}"
    sql = (
        f"SELECT path, CASE WHEN about IS NULL THEN same ELSE 0 END FROM docs WHERE {which} LIMIT ?"
    )
    return [(path, same) for path, same in catalog.query(sql, [*values, most])]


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
