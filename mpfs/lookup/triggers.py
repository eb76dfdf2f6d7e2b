"""Which facts their fields make due: always, for some files, or before a command."""

import functools
import itertools
import os
from collections.abc import Sequence

from mpfs.index import lookup
from mpfs.index.catalog import Row
from mpfs.index.lookup import Filter
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import globs, shell


class Applying:
    """Rows come back with the most important first, and a file's rules in their order.

    What an agent wrote and nobody has reviewed comes last.
    """

    def __init__(self, request: Request, only: Filter) -> None:
        self._catalog, self._top = request.catalog, request.layout.project
        self._agent_behind = request.agent_behind
        self._triggers = lookup.triggers(request.catalog, only)

    def always(self) -> list[Row]:
        return self._rows([each.n for each in self._triggers if each.always])

    def to_files(self, paths: Sequence[str], whole: Sequence[str] = ()) -> list[tuple[Row, str]]:
        """Each row whose `applies_to` covers one of `paths`, and the glob that does.

        Those of the paths that are taken `whole`, as by `rm -r`, stand for all that is in them.
        """
        folders = [f"{it}/_" for it in paths if os.path.isdir(f"{self._top}/{it}")]

        @functools.cache  # the rules of one file share their globs
        def bringing(listed: tuple[str, ...]) -> str | None:
            covering = (globs.matching(listed, path) for path in (*paths, *folders))
            inside = (globs.reaches(listed, path) for path in whole)
            return next(filter(None, itertools.chain(covering, inside)), None)

        brought = ((it.n, bringing(tuple(it.applies_to))) for it in self._triggers if paths)
        found = {n: glob for n, glob in brought if glob}
        return [(row, found[row.n]) for row in self._rows([*found])]

    def before(self, run: list[shell.Words]) -> list[tuple[Row, str]]:
        """Each row whose `before` matches one of these commands, and the pattern that does."""
        matches = ((each.n, shell.matching(each.before, run)) for each in self._triggers if run)
        found = {n: pattern for n, pattern in matches if pattern}
        return [(row, found[row.n]) for row in self._rows([*found])]

    def _rows(self, numbers: list[int]) -> list[Row]:
        rows = self._catalog.rows_among("n", numbers) if numbers else []
        return sorted(rows, key=lambda row: (bool(self._agent_behind(row)), precedence(row)))


def precedence(row: Row) -> tuple[float, str, int, str]:
    fields = row.fields
    return -fields.get("importance", 0.5), fields.get("source", ""), fields.get("seq", 0), row.path


def is_for_other_files(row: Row, paths: Sequence[str]) -> bool:
    """Whether the fact holds only for certain files, and `paths` names others."""
    if not paths or not stamp.is_confined(row.fields):
        return False
    return not any(globs.matching(row.fields["applies_to"], path) for path in paths)
