"""One operation by one caller on one source. The only scope check is here."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from mpfs.errors import RefusedError
from mpfs.index.catalog import Catalog
from mpfs.index.intake import Problem
from mpfs.index.lookup import Lookup
from mpfs.model.display import count
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, Scope
from mpfs.runtime.caller import Caller
from mpfs.runtime.source import Source, is_document
from mpfs.runtime.workspace import Workspace
from mpfs.store import names

if TYPE_CHECKING:
    from mpfs.index.project import Project
    from mpfs.store.batch import Batch
    from mpfs.store.transaction import Transaction

T = TypeVar("T")
_MOST_WARNINGS = 5


class Request:
    def __init__(self, workspace: Workspace, source: Source, caller: Caller) -> None:
        self.workspace, self.source, self.caller = workspace, source, caller
        self.options, self.models = workspace.options, workspace.models
        self.layout, self.settings, self.index = source.layout, source.settings, source.index
        self.usage, self.copies = source.usage, source.copies
        self.agent, self.now, self.progress = caller.agent, caller.clock, caller.notices.progress
        self.warn, self.warn_once = caller.notices.warn, caller.notices.warn_once
        self.owner = names.encode(caller.agent)
        """The name of the caller's private folder."""
        self.audiences = self._audiences()
        """The folders whose facts the caller may see and change."""
        self.withheld: set[str] = set()
        """In a revision, the ids of facts that have since been hidden from the caller."""
        self.is_fresh = False
        self._project: Project | None = None

    def _audiences(self) -> tuple[str, ...]:
        own = (f"private/{self.owner}", "shared")
        if self.caller.is_owner:
            return (*own, "protected", "private/")
        trust = self.settings.agents.get(self.agent, self.settings.default_trust)
        return (*own, "protected") if trust >= self.settings.protected_min_trust else own

    def may_see(self, place: Place, values: Fields) -> bool:
        return place.audience(values) in self.audiences

    def check_may_write(self, scope: Scope) -> None:
        if scope == "protected" and scope not in self.audiences:
            raise RefusedError(
                f"agent {self.agent} is not trusted with protected facts; use scope shared or "
                "private, or raise its trust under [agents] in mpfs.toml"
            )

    @property
    def catalog(self) -> Catalog:
        return self.index.catalog

    @property
    def visible(self) -> Lookup:
        """The catalog's rows that the caller may see, whatever their status."""
        return Lookup(self.catalog, self.audiences)

    @property
    def project(self) -> "Project":
        """The files that facts are about."""
        if self.source.revision:
            return self.source.revision.snapshot
        if self._project is None:
            from mpfs.index.project import Project

            self._project = Project(self.layout, self.catalog)
        return self._project

    def problems(self) -> list[Problem]:
        return [problem for problem in self.index.problems() if problem.audience in self.audiences]

    def run(self, work: "Callable[[Request], T]") -> T:
        """Do `work`, and again if the index had to be rebuilt. The workspace's lock is held."""
        try:
            self.source.follow_others()
            return self.source.recovering(lambda: work(self), self._forget)
        finally:
            if self._project:
                self._project.save()

    def refresh(self, *, thorough: bool = False, quietly: bool = False) -> None:
        """Bring the catalog level with the files, once. `quietly` warns of no broken file."""
        if thorough or not self.is_fresh:
            self.source.refresh(thorough=thorough)
            self.is_fresh = True
            if not quietly:
                self._warn_of_problems()

    def refresh_documents(self) -> None:
        patterns = self.settings.knowledge_paths
        found = {path for pattern in patterns for path in self.project.documents(pattern)}
        self.index.refresh_documents(path for path in found if is_document(path, patterns))

    def write(self, change: "Callable[[Batch], T]", *, allow_secret: bool | None = False) -> T:
        """Run `change` as one transaction. It may run more than once, so it must only write."""
        from mpfs.store.batch import Batch

        author = self.source.author

        def run(files: "Transaction") -> T:
            return change(Batch(files, self.now(), self.agent, author, allow_secret))

        return self.source.write(run, self._forget)

    def _forget(self) -> None:
        self.is_fresh, self._project = False, None

    def _warn_of_problems(self) -> None:
        given = self.caller.notices.given
        serious = [p for p in self.problems() if p.skipped or "did you mean" in p.message]
        new = [p for p in serious if p not in given and not self.index.is_in_flux(p.path)]
        new.sort(key=lambda problem: not problem.skipped)  # only the first few are named
        given.update(new)
        for problem in new[:_MOST_WARNINGS]:
            place = f"{problem.path}:{problem.line}" if problem.line else problem.path
            self.warn(f"{'skipped ' if problem.skipped else ''}{place}: {problem.message}")
        if len(new) > _MOST_WARNINGS:
            self.warn(f"and {count(len(new) - _MOST_WARNINGS, 'more problem')}; run `mpfs check`")
