"""What every operation shares: the caller, the settings, a fresh index, and the way to write."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, TypeVar

from mpfs.embeddings.loader import Fetching, Models
from mpfs.errors import RefusedError, StorageError, VaultError
from mpfs.index.catalog import BusyError
from mpfs.index.index import FAULTS, Index, Progress
from mpfs.index.intake import Problem
from mpfs.model import fields
from mpfs.model.display import count
from mpfs.model.fact import Place, Seen
from mpfs.model.fields import Scope
from mpfs.state.copies import Copies
from mpfs.state.usage import Usage
from mpfs.store import disk, gitrun, lease, names, scan, settings
from mpfs.store.layout import Layout

if TYPE_CHECKING:
    from mpfs.index.project import Project
    from mpfs.store.batch import Batch
    from mpfs.store.transaction import Transaction

Door = Literal["python", "cli", "server", "hook", "chore"]
P = ParamSpec("P")
T = TypeVar("T")
V = TypeVar("V", bound="Core")

_FETCHING: dict[Door, Fetching] = {"server": "background", "hook": "never"}
_MOST_WARNINGS = 5
_RECOVERIES = 20


def operation(method: Callable[Concatenate[V, P], T]) -> Callable[Concatenate[V, P], T]:
    """Runs a method alone among this vault's threads, and again if the index had to be rebuilt."""

    @functools.wraps(method)
    def run(self: V, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._lock:
            if self._is_running:
                return method(self, *args, **kwargs)
            self._is_running = True
            try:
                self._begin()
                return self._recovering(lambda: method(self, *args, **kwargs))
            finally:
                self._end()

    return run


class Core:
    def __init__(
        self,
        layout: Layout,
        *,
        agent: str | None = None,
        door: Door = "python",
        clock: Callable[[], float] = time.time,
        notify: Callable[[str], None] | None = None,
        progress: Progress | None = None,
    ) -> None:
        named = fields.argument("agent", agent or os.environ.get("MPFS_AGENT", ""), fields.key)
        self._layout, self._door, self._clock = layout, door, clock
        self._agent: str = named.lower() or "default"
        self._owner = names.encode(self._agent)
        self._is_vault_owner = not named and door in ("python", "cli")
        self._notify = notify or _log
        self._progress: Progress = progress or (lambda label, done, total: None)
        self._lock = threading.RLock()
        self._is_running = self._is_fresh = False
        self._warned: set[object] = set()
        self._settings_stamp: object = None
        self._read_settings()
        self._usage = Usage(layout.private, self._notify)
        self._copies = Copies(layout, self._notify)
        self._models = Models(_FETCHING.get(door, "now"), self._notify, self._notify_once)
        self._index = Index(
            layout,
            self._saw,
            self._notify,
            self._progress,
            self._usage.is_news,
            hurried=door == "hook",
        )
        self._project_files: Project | None = None

    @property
    def _audiences(self) -> tuple[str, ...]:
        """The folders whose facts the caller may see and change. Every scope check uses this."""
        trust = self._settings.agents.get(self._agent, self._settings.default_trust)
        trusted = self._is_vault_owner or trust >= self._settings.protected_min_trust
        own = (f"private/{self._owner}", "shared", *["protected"] * trusted)
        return (*own, "private/") if self._is_vault_owner else own

    def _may_see(self, place: Place, values: fields.Fields) -> bool:
        return place.audience(values) in self._audiences

    def _check_may_write(self, scope: Scope) -> None:
        if scope == "protected" and scope not in self._audiences:
            raise RefusedError(
                f"agent {self._agent} is not trusted with protected facts; use scope shared or "
                "private, or raise its trust under [agents] in mpfs.toml"
            )

    @functools.cached_property
    def _author(self) -> str | None:
        return gitrun.user_email(self._layout.root)

    @property
    def _project(self) -> "Project":
        if self._project_files is None:
            from mpfs.index.project import Project

            self._project_files = Project(self._layout, self._index.catalog)
        return self._project_files

    def _fresh(self, *, thorough: bool = False) -> None:
        """Bring the catalog level with the files, once in an operation."""
        if self._is_fresh and not thorough:
            return
        index = self._index
        if self._door == "python" and not index.watcher and index.scans > 1 and index.is_large:
            from mpfs.index.watcher import Watcher

            index.watcher = Watcher(self._layout)  # cheaper by now than scanning again and again
        index.refresh(thorough=thorough)
        self._is_fresh = True
        self._warn_of_problems()

    def _problems(self) -> list[Problem]:
        return [
            problem for problem in self._index.problems() if problem.audience in self._audiences
        ]

    def _write(self, change: "Callable[[Batch], T]", *, allow_secret: bool | None = False) -> T:
        """Run `change` as one transaction. It may run more than once, so it must only write."""
        from mpfs.store import transaction
        from mpfs.store.batch import Batch

        author = self._author

        def run(files: "Transaction") -> T:
            return change(Batch(files, self._clock(), self._agent, author, allow_secret))

        result, written = transaction.run(self._layout, run)
        self._copies.wrote(written)
        # The files are safe now. Whatever befalls the index, the change must not be made twice.
        with contextlib.suppress(BusyError):
            self._recovering(lambda: self._reread([path for path in written if Place.of(path)]))
        return result

    def _reread(self, paths: list[str]) -> None:
        self._index.follow()
        if not self._index.catalog.marks()["files"]:
            self._index.refresh(thorough=True)
        self._index.update(paths)

    def _warn(self, message: str) -> None:
        """Say something once in the life of this object."""
        if message not in self._warned:
            self._warned.add(message)
            self._notify(message)

    def _notify_once(self, message: str) -> None:
        """Say something once on this machine."""
        if message not in self._warned and self._door not in ("hook", "chore"):
            self._warned.add(message)
            if self._usage.is_news(message):
                self._notify(message)

    def _begin(self) -> None:
        self._read_settings()
        if any(lease.Lease(base).is_abandoned() for base in self._layout.bases):
            from mpfs.store import transaction

            transaction.recover(self._layout)
            scan.early_total(self._layout)  # it is from before, so it must not be used
        self._index.follow()

    def _end(self) -> None:
        project, self._project_files = self._project_files, None
        self._is_running = self._is_fresh = False
        if project:
            project.save()

    def _recovering(self, work: Callable[[], T]) -> T:
        rebuilt: list[str | None] = []
        for _ in range(_RECOVERIES):
            try:
                return work()
            except FAULTS as error:
                if None in rebuilt:  # not even in memory
                    break
                self._index.recover(error, rebuilt)
                self._is_fresh, self._project_files = False, None
        raise StorageError("no index can be built; set MPFS_HOME to a folder with free space")

    def _current_settings(self) -> "settings.Settings":
        """The settings as their files have them now, for use outside an operation."""
        with self._lock:
            self._read_settings()
            return self._settings

    def _read_settings(self) -> None:
        stamps: list[float] = []
        for path in settings.files(self._layout):
            with contextlib.suppress(OSError):
                stamps.append(disk.settled_stamp(path, os.stat(path)))
                stamps.append(time.time() if stamps[-1] != disk.stamp(path, os.stat(path)) else 0)
        if stamps != self._settings_stamp:
            if not os.path.isdir(self._layout.root):
                raise VaultError(
                    f"the vault {self._layout.root} is gone; restore it or run `mpfs init`"
                )
            self._settings: settings.Settings = settings.load(self._layout)
            self._settings_stamp = stamps
            for remark in self._settings.remarks:
                self._warn(str(remark))

    def _saw(self, facts: list[Seen]) -> None:
        if not facts:
            return
        self._usage.first("seen", self._clock())
        self._usage.saw(facts, self._clock())
        self._copies.saw(facts)

    def _warn_of_problems(self) -> None:
        serious = [p for p in self._problems() if p.skipped or "did you mean" in p.message]
        new = [p for p in serious if p not in self._warned and not self._index.is_in_flux(p.path)]
        new.sort(key=lambda problem: not problem.skipped)  # only the first few are named
        self._warned.update(new)
        for problem in new[:_MOST_WARNINGS]:
            place = f"{problem.path}:{problem.line}" if problem.line else problem.path
            self._notify(f"{'skipped ' * problem.skipped}{place}: {problem.message}")
        if len(new) > _MOST_WARNINGS:
            self._notify(
                f"and {count(len(new) - _MOST_WARNINGS, 'more problem')}; run `mpfs check`"
            )


def _log(message: str) -> None:
    import logging

    logging.getLogger("mpfs").warning("%s", message)
