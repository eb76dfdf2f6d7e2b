"""The index of one vault: keeping the catalog level with the files, and giving views of it."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from mpfs.index import lookup, tracker
from mpfs.index.catalog import STALLED, BusyError, Catalog, DamagedError
from mpfs.index.generations import Generations, check_seal, unsealed
from mpfs.index.intake import Problem
from mpfs.index.lookup import Filter
from mpfs.index.tracker import BATCH, SCAN_EVERY, Tracker
from mpfs.index.tracker import Progress as Progress
from mpfs.model import layer
from mpfs.model.fact import Seen
from mpfs.state.localdb import error_name, is_busy
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.mounts import Mount

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.index.view import Engines, View

FAULTS = (DamagedError, sqlite3.DatabaseError)

_HURRIED_ROWS = 3 * BATCH
_NO_ROOM = ("FULL", "IOERR_WRITE", "IOERR_SHMSIZE")


class Index:
    """A vault's catalog, trackers and engines. Not safe between threads; safe between processes.

    A hurried index raises BusyError rather than do long work, or wait long for another's.
    """

    def __init__(
        self,
        layout: Layout,
        on_seen: Callable[[list[Seen]], None],
        notify: Callable[[str], None],
        progress: Progress,
        is_news: Callable[[str], bool],
        *,
        hurried: bool = False,
    ) -> None:
        self.generations = Generations(layout.root)
        self.own = Tracker(layout, on_seen, progress, hurried=hurried)
        self._layers: dict[str, Tracker] = {}
        self._overridden: tuple[object, dict[int, str]] = (None, {})
        self._layout, self._is_news = layout, is_news
        self._notify, self._progress, self._hurried = notify, progress, hurried
        self._catalog: Catalog | None = None
        self._engines: Engines | None = None
        self._checked = -float("inf")

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            try:
                self._catalog = self.generations.open(hurried=self._hurried)
            except OSError as error:
                raise DamagedError from error
            self._checked, self._overridden = -float("inf"), (None, {})
            for each in (self.own, *self._layers.values()):
                each.forget()
            if self._catalog.is_new and self.generations.folder:
                was_built = not self._is_news(f"index {self.generations.base}")
                if was_built and self.generations.is_first:
                    self._notify("the index was missing; building it again")
                if not self._hurried:
                    self.generations.remove_unused()
        return self._catalog

    def close(self) -> None:
        catalog, self._catalog, self._engines = self._catalog, None, None
        if catalog:
            catalog.close()

    def settle(self) -> None:
        """Make the next refresh see every file that has been saved, as a command does."""
        for each in (self.own, *self._layers.values()):
            try:
                each.settle(self.catalog)
            except FAULTS:
                each.forget()

    def stop_watching(self) -> None:
        for each in (self.own, *self._layers.values()):
            each.stop()

    def follow(self) -> None:
        """Move to the newest index, if another process has started one."""
        if self._catalog and not self.generations.is_current():
            self.close()

    def recover(self, error: BaseException, rebuilt: list[str | None]) -> None:
        """Get a usable index after `error`.

        `rebuilt` lists the places where this operation has done so: a second fault blames the disk.
        """
        self.close()
        generations, is_stalled = self.generations, is_busy(error) or str(error) == STALLED
        if generations.is_replaced():
            return
        if self._hurried and is_stalled:
            raise BusyError
        place = generations.base
        try:
            if error_name(error) in _NO_ROOM or (place in rebuilt and not is_stalled):
                generations.move_on()
            elif not generations.start_again(if_current=True):
                return
        except OSError:
            generations.move_on()
        if not rebuilt:
            known = STALLED if is_stalled else isinstance(error, DamagedError) and str(error)
            known = "is on a full disk" if error_name(error) in _NO_ROOM else known
            self._notify(f"the index {known or 'could not be used'}; building it again")
        rebuilt.append(place)

    def start_again(self) -> None:
        self.close()
        with contextlib.suppress(OSError):
            self.generations.start_again()

    def refresh(self, *, thorough: bool = False) -> None:
        """Bring the catalog level with the vault's files."""
        self.own.refresh(self.catalog, thorough=thorough)

    def refresh_documents(self, paths: Iterable[str]) -> None:
        self.own.refresh_documents(self.catalog, paths)

    def update(self, paths: Iterable[str]) -> None:
        """Read these files of the vault again."""
        self.own.update(self.catalog, paths)

    def tracker_of(self, mount: Mount) -> Tracker:
        """What keeps a layer's rows level with its files."""
        known = self._layers.get(mount.prefix)
        if known and known.mount == mount:
            return known
        if known:
            known.stop()
        made = Tracker(mount, lambda seen: None, self._progress, hurried=self._hurried)
        self._layers[mount.prefix] = made
        return made

    def drop_layers(self, is_kept: Callable[[str], bool]) -> None:
        """Remove the rows of each layer whose prefix is not to be kept."""
        for name, number in self.catalog.marks().items():
            prefix = layer.prefix_of(name.removeprefix("files"))
            if prefix and number and not is_kept(prefix):
                if known := self._layers.pop(prefix, None):
                    known.stop()
                tracker.drop(self.catalog, [prefix + path for path in self.catalog.stamps(prefix)])
                self.catalog.empty_log()

    def overridden(self, only: Filter, order: tuple[str, ...]) -> dict[int, str]:
        """What `lookup.overridden` says, kept until a row comes or goes."""
        marks = self.catalog.marks()
        asked = (marks["docs"], marks["removals"], only, order)
        if self._overridden[0] != asked:
            self._overridden = asked, lookup.overridden(self.catalog, only, order)
        return self._overridden[1]

    def problems(self) -> list[Problem]:
        found = self.catalog.query("SELECT problems FROM files WHERE problems IS NOT NULL")
        try:
            return [Problem(*problem) for (listed,) in found for problem in json.loads(listed)]
        except (ValueError, TypeError):
            raise DamagedError from None

    def is_in_flux(self, path: str) -> bool:
        """Whether a file has changed since it was read, or is one that git has yet to fill."""
        prefix, name = layer.prefix_of(path), layer.split(path)[1]
        layout = self._layers[prefix].layout if prefix else self._layout
        git = layout.git_dir
        trees = [".", *(f"worktrees/{n}" for n in disk.names_in(f"{git}/worktrees"))] if git else []
        is_git_busy = any(os.path.exists(f"{git}/{tree}/index.lock") for tree in trees)
        try:
            status = os.lstat(layout.locate(name))
        except OSError:
            return True
        stamp, known = disk.stamp(name, status), self.catalog.known([path]).get(path, (0,))
        return (is_git_busy and not status.st_size) or known[0] not in (stamp, stamp + 1)

    def is_bloated(self) -> bool:
        """Whether dead rows so outnumber the living that a fresh build is worth its time."""
        marks = self.catalog.marks()
        return marks["removals"] > max(20_000, 3 * (marks["docs"] - marks["removals"]))

    @property
    def engines(self) -> "Engines":
        if self._engines is None:
            from mpfs.index.view import Engines

            self._engines = Engines(self.catalog, self.generations.folder)
        return self._engines

    @contextlib.contextmanager
    def view(self, only: Filter, embedder: "Embedder | None") -> Iterator["View"]:
        """Catalog, tantivy and vectors in one and the same state, for the length of a search."""
        engines, catalog = self.engines, self.catalog
        marks, folder = catalog.marks(), self.generations.folder
        if not engines.backlog(marks, embedder):
            if time.monotonic() - self._checked > SCAN_EVERY:
                check_seal(folder)
                self._checked = time.monotonic()
            engines.load(marks, embedder)
            with catalog.reading():
                if engines.has_loaded(catalog.marks(), embedder):
                    yield engines.view(only, embedder)
                    return
        total = engines.backlog(marks, embedder)
        if self._hurried and total > _HURRIED_ROWS:
            raise BusyError
        while True:
            # Searching under the lock cannot be starved by other processes' writes.
            with catalog.writing():
                if engines.backlog(catalog.marks(), embedder):
                    with unsealed(folder):
                        engines.catch_up(embedder)
                marks = catalog.marks()
                left = engines.backlog(marks, embedder)
                if total > BATCH:
                    self._progress("indexing", max(total - left, 0), total)
                if not left:
                    engines.load(marks, embedder)
                    yield engines.view(only, embedder)
                    return
