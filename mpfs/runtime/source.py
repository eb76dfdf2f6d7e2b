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
from mpfs.model.fact import Place, Seen
from mpfs.runtime.caller import Caller
from mpfs.runtime.options import Options
from mpfs.state.copies import Copies
from mpfs.state.usage import Usage
from mpfs.store import disk, gitrun, lease, scan, settings
from mpfs.store.layout import Layout
from mpfs.store.settings import Settings

if TYPE_CHECKING:
    from mpfs.git.snapshot import Snapshot
    from mpfs.store.transaction import Transaction

T = TypeVar("T")
_RECOVERIES = 20
_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".text", ".rst", ".adoc", ".org")


class Revision(NamedTuple):
    """What a source that reads a commit has in place of a working tree and a settings file."""

    snapshot: "Snapshot"
    settings: Settings


class Source:
    """It knows nothing of scopes. `opener` only hears of the index's troubles and lends a clock."""

    def __init__(
        self, layout: Layout, options: Options, opener: Caller, revision: Revision | None = None
    ) -> None:
        self.layout, self.revision = layout, revision
        self._options, self._clock = options, opener.clock
        self._settings_stamp: object = None
        self.read_settings()
        warn, progress = opener.notices.warn, opener.notices.progress
        self.usage = Usage(None if revision else layout.private, warn)
        self.copies = Copies(layout, warn)
        is_news = self.usage.is_news
        self.index = Index(layout, self._saw, warn, progress, is_news, hurried=options.is_hurried)

    @functools.cached_property
    def author(self) -> str | None:
        return gitrun.user_email(self.layout.root)

    def close(self) -> None:
        if self.index.watcher:
            self.index.watcher.stop()
            self.index.watcher = None
        self.index.close()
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
        if any(lease.Lease(base).is_abandoned() for base in self.layout.bases):
            from mpfs.store import transaction

            transaction.recover(self.layout)
            scan.early_total(self.layout)  # it is from before, so it must not be used
        self.index.follow()

    def refresh(self, *, thorough: bool) -> None:
        index = self.index
        may_watch = self._options.starts_watcher and not index.watcher
        if may_watch and index.scans > 1 and index.is_large:
            from mpfs.index.watcher import Watcher

            index.watcher = Watcher(self.layout)
        index.refresh(thorough=thorough)

    def write(self, change: "Callable[[Transaction], T]", on_rebuild: Callable[[], None]) -> T:
        from mpfs.store import transaction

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
    """Markdown and text, and any file that is named outright."""
    return path.lower().endswith(_DOCUMENTS) or path in patterns
