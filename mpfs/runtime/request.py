"""One operation by one caller on one source. The only scope check is here."""

import copy
import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from mpfs.errors import RefusedError
from mpfs.index.catalog import Catalog, Row
from mpfs.index.intake import Problem
from mpfs.index.lookup import Lookup
from mpfs.model import layer
from mpfs.model.fact import Place
from mpfs.model.fields import Fields, Scope
from mpfs.runtime.agent_writes import AgentWrites
from mpfs.runtime.caller import Caller
from mpfs.runtime.layers import Layer, Stack
from mpfs.runtime.source import Source, is_document
from mpfs.runtime.workspace import Workspace
from mpfs.store import names, strays
from mpfs.store.settings import Settings
from mpfs.text import hidden
from mpfs.text.display import count, one_line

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
        self.audiences = self.audiences_under(self.settings)
        """The folders whose facts the caller may see and change."""
        self.withheld: set[str] = set()
        """In a revision, the ids of facts that have since been hidden from the caller."""
        self.overridden: dict[int, str] = {}
        """Once all layers were asked for: the rows that give way, each with its winner's ref."""
        self.is_bulk = False
        """Whether many facts are written, so that none is compared with its neighbours."""
        self.is_fresh = False
        self._project: Project | None = None
        self._stack: Stack | None = None
        self._fresh_layers: set[str] = set()
        self._agent_writes: dict[str, AgentWrites] = {}

    def audiences_under(self, settings: Settings) -> tuple[str, ...]:
        """What the caller may see of a vault with these settings."""
        own = (f"private/{self.owner}", "shared")
        if self.caller.is_owner:
            return (*own, "protected", "private/")
        trust = settings.agents.get(self.agent, settings.default_trust)
        return (*own, "protected") if trust >= settings.protected_min_trust else own

    def audiences_in(self, other: Layer) -> tuple[str, ...]:
        """What the caller may see of a layer, by that vault's own trust, as the index names it."""
        theirs = self.audiences_under(other.source.settings)
        name, scopes = other.mount.name, other.mount.scopes
        return tuple(layer.audience(name, who) for who in theirs if who.startswith(scopes))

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
    def layers(self) -> Stack:
        """The other vaults. Their rows are fresh only after `refresh_layers`."""
        if self._stack is None:
            self._stack = Stack(self.source, self.workspace.source_of)
        return self._stack

    def within(self, other: Layer) -> "Request":
        """This caller's request to a layer as a vault of its own, which is how one is changed."""
        if other.mount.kind == "linked":
            raise RefusedError(
                f"{other.mount.name} is a linked vault, which is read-only; change the fact at its "
                "source, or override it with a fact of the same key here"
            )
        return Request(self.workspace, other.source, self.caller)

    def reading(self, audiences: tuple[str, ...]) -> "Request":
        """This request with `visible` set to other audiences of the caller's, to look facts up."""
        wider = copy.copy(self)
        wider.audiences = audiences
        return wider

    def settings_of(self, path: str) -> Settings:
        """The settings of the vault that a row's path is in."""
        prefix = layer.prefix_of(path)
        joined = self.layers.joined if prefix else []
        return next((e.source.settings for e in joined if e.mount.prefix == prefix), self.settings)

    def agent_behind(self, row: Row) -> str | None:
        """The agent that wrote or changed one of the team's facts, while that awaits review."""
        if self.source.revision or row.is_chunk or row.scope == "private":
            return None
        prefix = layer.prefix_of(row.path)
        if prefix not in self._agent_writes:
            joined = self.layers.joined if prefix else []
            source = next((e.source for e in joined if e.mount.prefix == prefix), self.source)
            self._agent_writes[prefix] = AgentWrites(source.layout)
        write = self._agent_writes[prefix].at(row.path.removeprefix(prefix), row.fields)
        return write.agent if write else None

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
            strays.gather(self.layout, self.write)
            return self.recovering(lambda: work(self))
        finally:
            if self._project:
                self._project.save()

    def recovering(self, work: Callable[[], T]) -> T:
        """Do `work` again if the index fails it, without what came before it in the request."""
        return self.source.recovering(work, self._forget)

    def refresh(self, *, thorough: bool = False, quietly: bool = False) -> None:
        """Bring the catalog level with the files, once. `quietly` warns of no broken file."""
        if thorough or not self.is_fresh:
            self.source.refresh(thorough=thorough)
            self.is_fresh = True
            if not quietly:
                self._warn_of_problems(self.problems(), "run `mpfs check`")

    def refresh_layers(self, files: Iterable[str] = (), *, thorough: bool = False) -> list[Layer]:
        """The layers, level with their files. Those that cover `files` join for this request."""
        if self.source.revision:
            return []
        stack = self.layers
        stack.cover(files)
        if not self._fresh_layers:
            self.index.drop_layers(stack.may_return)
        for other in stack.joined:
            if thorough or other.mount.prefix not in self._fresh_layers:
                self.source.refresh_layer(other.mount, thorough=thorough)
                self._fresh_layers.add(other.mount.prefix)
                seen = self.audiences_in(other)
                problems = [p for p in self.index.problems() if p.audience in seen and p.skipped]
                self._warn_of_problems(problems, f"run `mpfs check` in {other.mount.name}", most=1)
        for fault in stack.faults:
            self.warn_once(one_line(f"the vault {fault.name} is left out: {fault.reason}"))
        for name, source in stack.waiting.items():
            self.workspace.tip(f"this project links {source}; to read it, run `mpfs link {name}`")
        return stack.joined

    def forget_layers(self) -> None:
        """Look for the layers again, as after a link has changed."""
        self.settings = self.source.read_settings()
        self._stack, self._fresh_layers = None, set()

    def refresh_documents(self) -> None:
        patterns = self.settings.knowledge_paths
        found = {path for pattern in patterns for path in self.project.documents(pattern)}
        self.index.refresh_documents(path for path in found if is_document(path, patterns))

    def write(self, change: "Callable[[Batch], T]", *, allow_secret: bool | None = False) -> T:
        """Run `change` as one transaction. It may run more than once, so it must only write."""
        from mpfs.git import kept
        from mpfs.store.batch import Batch

        author = self.source.author
        unsaved = functools.partial(kept.unsaved, self.layout, self.copies)

        def run(files: "Transaction") -> tuple[T, dict[str, str]]:
            batch = Batch(files, self.now(), self.agent, author, allow_secret, unsaved)
            result = change(batch)
            if self.source.name != layer.PERSONAL:
                AgentWrites(self.layout).follow(batch, self.caller.acting)
            return result, batch.hidden

        self._agent_writes.clear()
        result, unseen = self.source.write(run, self._forget)
        for path, found in list(unseen.items())[:_MOST_WARNINGS]:
            self.warn(f"{path} holds {hidden.described(found)}; `mpfs check` says where")
        return result

    def _forget(self) -> None:
        self.is_fresh, self._project, self._fresh_layers = False, None, set()

    def _warn_of_problems(
        self, problems: list[Problem], advice: str, most: int = _MOST_WARNINGS
    ) -> None:
        given = self.caller.notices.given
        serious = [p for p in problems if p.skipped or "did you mean" in p.message]
        new = [p for p in serious if p not in given and not self.index.is_in_flux(p.path)]
        new.sort(key=lambda problem: not problem.skipped)  # only the first few are named
        given.update(new)
        lines = [_described(problem) for problem in new[:most]]
        if len(new) > most:
            more = f"and {count(len(new) - most, 'more problem')}; {advice}"
            lines = [f"{lines[0]}; {more}"] if most == 1 else [*lines, more]
        for line in lines:
            self.warn(line)


def _described(problem: Problem) -> str:
    name, path = layer.split(problem.path)
    place = f"{path}:{problem.line}" if problem.line else path
    place += f" of the vault {name}" if name else ""
    return f"{'skipped ' if problem.skipped else ''}{place}: {problem.message}"
