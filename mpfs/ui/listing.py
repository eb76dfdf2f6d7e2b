"""`list_facts` for a page that asks at every keystroke."""

from mpfs.anchors.freshness import drift_of
from mpfs.anchors.names import marked
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.model.fact import Fact
from mpfs.runtime.request import Request


class KeptFacts:
    """Makes a `Fact` again only if its row or its state has changed. Its counts of use may lag."""

    def __init__(self) -> None:
        self._asked: object = None
        self._rows: list[Row] = []
        self._states: dict[str, object] = {}
        self._facts: dict[str, Fact] = {}

    def facts(self, request: Request) -> list[Fact]:
        """Every fact that the caller may see, in any vault and of any status."""
        only, catalog = everywhere(request, with_overridden=True), request.catalog
        asked = (catalog, catalog.marks(), only.audiences)
        if asked != self._asked:
            self._asked, self._rows = asked, request.visible.matching(only)
        missing = marked(catalog, self._rows)
        states: dict[str, object] = {
            row.path: (
                row,
                row.n in only.without,
                request.overridden.get(row.n),
                request.agent_behind(row),
                drift_of(request, row),
                missing.get(row.path),
            )
            for row in self._rows
        }
        changed = [row for row in self._rows if states[row.path] != self._states.get(row.path)]
        made = dict(zip((row.path for row in changed), facts_of(request, changed), strict=True))
        self._facts = {path: made.get(path) or self._facts[path] for path in states}
        self._states = states
        return [*self._facts.values()]
