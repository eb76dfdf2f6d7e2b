"""The index of one vault: keeping the catalog level with the files, and giving views of it."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from mpfs.index import intake, integrity
from mpfs.index.catalog import (
    STALLED,
    BusyError,
    Catalog,
    DamagedError,
    stamp_mark,
)
from mpfs.index.filters import Filter
from mpfs.index.generations import Generations
from mpfs.index.intake import Problem
from mpfs.model.fact import Seen
from mpfs.store import disk, scan
from mpfs.store.layout import Layout
from mpfs.store.sqlite import error_name, is_busy

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.index.view import Engines, View
    from mpfs.index.watcher import Watcher

Progress = Callable[[str, int, int], None]
FAULTS = (DamagedError, sqlite3.DatabaseError)

_BATCH = 1000
_SMALL = 500  # so few files are scanned faster than anyone can notice
_SCAN_EVERY = 0.25
_DOUBLE_CHECK_EVERY = 30.0
_HURRIED_FILES = 1000
_NO_ROOM = ("FULL", "IOERR_WRITE", "IOERR_SHMSIZE")


class Index:
    """Not safe between threads; safe between processes.

    A hurried index raises BusyError rather than do or wait for more than a moment's work.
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
        self.watcher: Watcher | None = None
        self.generations = Generations(layout.root)
        self.scans = 0
        self._layout, self._on_seen, self._is_news = layout, on_seen, is_news
        self._notify, self._progress, self._hurried = notify, progress, hurried
        self._catalog: Catalog | None = None
        self._engines: Engines | None = None
        self._scanned = self._checked = -float("inf")

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            try:
                self._catalog = self.generations.open(0.3 if self._hurried else 3.0)
            except OSError as error:
                raise DamagedError from error
            self._scanned = self._checked = -float("inf")
            if self._catalog.is_new and self.generations.folder:
                was_built = not self._is_news(f"index {self.generations.base}")
                if was_built and self.generations.is_first:
                    self._notify("the index was missing; building it again")
        return self._catalog

    @property
    def is_large(self) -> bool:
        return self.catalog.marks()["files"] > _SMALL

    def close(self) -> None:
        catalog, self._catalog, self._engines = self._catalog, None, None
        if catalog:
            catalog.close()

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
        marks, now = self.catalog.marks(), time.monotonic()
        reported = self.watcher.take() if self.watcher else None
        age = now - self._scanned
        if (
            reported is not None
            and not thorough
            and marks["files"] > _SMALL
            and age != float("inf")
        ):
            # If this is interrupted, what was reported is lost, and only a scan will do.
            scanned, self._scanned = self._scanned, -float("inf")
            self.update(reported)
            self._scanned = scanned
            if self.watcher and age > _DOUBLE_CHECK_EVERY:
                self.watcher.doubt()
        elif thorough or self.watcher or marks["files"] <= _SMALL or age > _SCAN_EVERY:
            self._scanned = -float("inf")
            total = scan.early_total(self._layout)
            if total is None or total != marks.get("stamps", 0):
                self._level(scan.stamps(self._layout), "")
            self._scanned = now
            self.scans += 1

    def refresh_documents(self, paths: Iterable[str]) -> None:
        stamps = {}
        for path in paths:
            with contextlib.suppress(OSError):
                stamps[f"@{path}"] = disk.stamp(
                    f"@{path}", os.lstat(f"{self._layout.project}/{path}")
                )
        self._level(stamps, "@")

    def update(self, paths: Iterable[str]) -> None:
        """Read these files again. They are read under the lock, so the last reader is right."""
        pending = sorted(paths)
        if self._hurried and len(pending) > _HURRIED_FILES:
            raise BusyError
        for start in range(0, len(pending), _BATCH):
            batch = pending[start : start + _BATCH]
            seen: list[Seen] = []
            with self.catalog.writing():
                known = self.catalog.known(batch)
                read = {p: intake.read(self._layout, p, known.get(p), seen) for p in batch}
                gone = [path for path in known if read[path] is None]
                self._on_seen(seen)
                self.catalog.replace([file for file in read.values() if file], gone, known)
            if len(pending) > _BATCH:
                self._progress("reading facts", start + len(batch), len(pending))

    def problems(self) -> list[Problem]:
        found = self.catalog.query("SELECT problems FROM files WHERE problems IS NOT NULL")
        try:
            return [Problem(*problem) for (listed,) in found for problem in json.loads(listed)]
        except (ValueError, TypeError):
            raise DamagedError from None

    def is_in_flux(self, path: str) -> bool:
        """Whether a file has changed since it was read, or is one that git has yet to fill."""
        git = self._layout.git_dir
        trees = [".", *(f"worktrees/{n}" for n in disk.names_in(f"{git}/worktrees"))] if git else []
        is_git_busy = any(os.path.exists(f"{git}/{tree}/index.lock") for tree in trees)
        try:
            status = os.lstat(self._layout.locate(path))
        except OSError:
            return True
        stamp, known = disk.stamp(path, status), self.catalog.known([path]).get(path, (0,))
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
            if time.monotonic() - self._checked > _SCAN_EVERY:
                integrity.check(folder)
                self._checked = time.monotonic()
            engines.load(marks, embedder)
            with catalog.reading():
                if engines.has_loaded(catalog.marks(), embedder):
                    yield engines.view(only, embedder)
                    return
        total = engines.backlog(marks, embedder)
        if self._hurried and total > 3 * _HURRIED_FILES:
            raise BusyError
        while True:
            # Searching under the lock cannot be starved by other processes' writes.
            with catalog.writing():
                if engines.backlog(catalog.marks(), embedder):
                    with integrity.opened(folder):
                        engines.catch_up(embedder)
                marks = catalog.marks()
                left = engines.backlog(marks, embedder)
                if total > _BATCH:
                    self._progress("indexing", max(total - left, 0), total)
                if not left:
                    engines.load(marks, embedder)
                    yield engines.view(only, embedder)
                    return

    def _level(self, stamps: dict[str, int], prefix: str) -> None:
        if sum(stamps.values()) % disk.STAMP_RANGE == self.catalog.marks().get(
            stamp_mark(prefix), 0
        ):
            return
        side = "<" if prefix else ">"  # @ sorts before the letters
        stored = dict(self.catalog.query(f"SELECT path, stamp FROM files WHERE path {side} 'A'"))
        changed = [path for path, stamp in stamps.items() if stored.get(path) != stamp]
        self.update([*changed, *(path for path in stored if path not in stamps)])
