"""One folder's or git revision's facts: their settings, their index and their local state."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mpfs.errors import StorageError, VaultError
from mpfs.index.catalog import BusyError
from mpfs.index.index import FAULTS, Index
from mpfs.index.tracker import Tracker
from mpfs.model import layer
from mpfs.model.fact import Place, Seen
from mpfs.runtime.caller import Caller
from mpfs.runtime.options import Options
from mpfs.runtime.usage import LayeredUsage
from mpfs.state.copies import Copies
from mpfs.store import disk, gitrun, lease, settings
from mpfs.store.layout import Layout
from mpfs.store.mounts import Mount
from mpfs.store.settings import Settings

if TYPE_CHECKING:
    from mpfs.git.snapshot import Snapshot
    from mpfs.store.transaction import Transaction

T = TypeVar("T")
_RECOVERIES = 20
_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".text", ".rst", ".adoc", ".org")


class Past(NamedTuple):
    """What a source that reads a commit has in place of a working tree and a settings file."""

    snapshot: "Snapshot"
    settings: Settings


class Source:
    """A vault as all callers share it, with no knowledge of scopes.

    `opener` only hears of the index's troubles and lends a clock.
    """

    def __init__(
        self, layout: Layout, options: Options, opener: Caller, revision: Past | None = None
    ) -> None:
        self.layout, self.revision = layout, revision
        self._options, self._clock = options, opener.clock
        self.name = layer.PERSONAL if layout.is_personal else layer.PROJECT
        """What its facts give as their `vault`."""
        self.on_change: Callable[[bool], None] | None = None
        """Set by a process that indexes in the background, to be woken. True asks for a scan."""
        self._process = os.getpid()
        self._settings_stamp: object = None
        self.read_settings()
        self._index: Index | None = None
        self._notices, warn = opener.notices, opener.notices.warn
        self.usage = LayeredUsage(None if revision else layout.private, warn)
        self.copies = Copies(layout, warn)

    @property
    def index(self) -> Index:
        """The index, made when first asked for. A layer that is only read needs none of its own."""
        if self._index is None:
            warn, progress, is_news = self._notices.warn, self._notices.progress, self.usage.is_news
            hurried = self._options.is_hurried
            self._index = Index(self.layout, self._saw, warn, progress, is_news, hurried=hurried)
        return self._index

    @functools.cached_property
    def author(self) -> str | None:
        return gitrun.user_email(self.layout.root)

    def close(self) -> None:
        if self._index:
            self._index.stop_watching()
            self._index.close()
        self.usage.db.close()
        self.copies.db.close()

    def read_settings(self) -> Settings:
        """The settings as their files have them now."""
        if self.revision:
            self.settings = self.revision.settings
            return self.settings
        stamps: list[float] = []
        for path in settings.files(self.layout):
            with contextlib.suppress(OSError):
                stamps.append(disk.settled_stamp(path, os.stat(path)))
                stamps.append(time.time() if stamps[-1] != disk.stamp(path, os.stat(path)) else 0)
        if stamps != self._settings_stamp:
            if not os.path.isdir(root := self.layout.root):
                raise VaultError(f"the vault {root} is gone; restore it or run `mpfs init`")
            self.settings = settings.load(self.layout)
            self._settings_stamp = stamps
        return self.settings

    def follow_others(self) -> None:
        """Finish a write that another process abandoned, and move to its newer index."""
        if self._process != os.getpid():  # SQLite's locks do not pass to a forked child
            self._process = os.getpid()
            self.close()
        if any(lease.Lease(base).is_abandoned() for base in self.layout.bases):
            from mpfs.store import transaction

            transaction.recover(self.layout)
            self.index.own.take_early_total()  # it may be from before, so it must not be used
        self.index.follow()

    def refresh(self, *, thorough: bool) -> None:
        self._refresh(self.index.own, thorough=thorough)

    def refresh_layer(self, mount: Mount, *, thorough: bool) -> None:
        self._refresh(self.index.tracker_of(mount), thorough=thorough)

    def write(self, change: "Callable[[Transaction], T]", on_rebuild: Callable[[], None]) -> T:
        from mpfs.store import transaction

        self.layout.require_vault()
        result, written = transaction.run(self.layout, change)
        self.copies.wrote(written)
        # The files are safe now. Whatever befalls the index, the change must not be made twice.
        paths = [path for path in written if Place.of(path)]
        with contextlib.suppress(BusyError):
            self.recovering(lambda: self._reread(paths), on_rebuild)
        return result

    def recovering(self, work: Callable[[], T], on_rebuild: Callable[[], None]) -> T:
        """Run `work`, and again on a new index each time that the index fails it."""
        rebuilt: list[str | None] = []
        for _ in range(_RECOVERIES):
            try:
                return work()
            except FAULTS as error:
                if None in rebuilt:  # not even in memory
                    break
                self.index.recover(error, rebuilt)
                on_rebuild()
        raise StorageError("no index can be built; set MPFS_HOME to a folder with free space")

    def _refresh(self, tracker: Tracker, *, thorough: bool) -> None:
        catalog = self.index.catalog
        may_watch = self.on_change or (self._options.starts_watcher and tracker.scans > 1)
        if may_watch and tracker.wants_watcher(catalog):
            from mpfs.index.watcher import Watcher

            tracker.watcher = Watcher(tracker.layout, self.on_change)
        updates = tracker.updates
        tracker.refresh(catalog, thorough=thorough)
        if self.on_change and tracker.updates != updates:
            self.on_change(False)

    def _reread(self, paths: list[str]) -> None:
        self.index.follow()
        if not self.index.catalog.marks()["files"]:
            self.index.refresh(thorough=True)
        self.index.update(paths)

    def _saw(self, facts: list[Seen]) -> None:
        """Start the clocks of facts that are new to the index, and make their safety copies."""
        if facts and not self.revision:
            self.usage.first("seen", self._clock())
            self.usage.saw(facts, self._clock())
            self.copies.saw(facts)


def is_document(path: str, patterns: list[str]) -> bool:
    """Whether a file is indexed as knowledge: Markdown, text, and any that is named outright."""
    return path.lower().endswith(_DOCUMENTS) or path in patterns
