"""Which rows a listing or a search may return."""

from typing import NamedTuple


class Filter(NamedTuple):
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
