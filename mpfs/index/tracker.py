"""Keeping the catalog level with the files of one vault: the nearest one, or a layer."""

import contextlib
import json
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from mpfs.index.catalog import BusyError, Catalog, DamagedError, File
from mpfs.index.intake import Intake, Problem, scan
from mpfs.model import layer
from mpfs.model.fact import Place, Seen
from mpfs.model.fields import SCOPES
from mpfs.store import disk, unmerged
from mpfs.store.layout import Layout
from mpfs.store.mounts import Mount

if TYPE_CHECKING:
    from mpfs.index.watcher import Watcher

Progress = Callable[[str, int, int], None]

BATCH = 1000
SCAN_EVERY = 0.25
_SMALL = 500  # so few files are scanned faster than anyone can notice
_SCANNED_AS_FAST = 100  # files, as a watcher settles
_DOUBLE_CHECK_EVERY = 30.0
_NEVER = -float("inf")

_UNMERGED = "unmerged"


class Tracker:
    """Reads one vault's changed files into the catalog.

    A hurried one reads one batch of files at most, and raises BusyError if more are left.
    """

    def __init__(
        self,
        vault: Layout | Mount,
        on_seen: Callable[[list[Seen]], None],
        progress: Progress,
        *,
        hurried: bool,
    ) -> None:
        self.mount = vault if isinstance(vault, Mount) else None
        self.layout = vault.layout if isinstance(vault, Mount) else vault
        self.prefix = self.mount.prefix if self.mount else ""
        self.watcher: Watcher | None = None
        self.scans = self.updates = 0
        self._scopes = self.mount.scopes if self.mount else SCOPES
        self._on_seen, self._progress, self._hurried = on_seen, progress, hurried
        self._scanned = _NEVER
        self._last_write: object = None
        self._is_blind = self._is_settled = False
        self._early: int | None = None  # the pipe from `scan_early`

    def wants_watcher(self, catalog: Catalog) -> bool:
        """Whether it has none, and one would be cheaper than scanning again and again."""
        is_fixed = self.mount and self.mount.is_fixed
        return not self.watcher and not is_fixed and self._is_large(catalog)

    def forget(self) -> None:
        """Scan at the next refresh."""
        self._scanned = _NEVER

    def scan_early(self) -> None:
        """Do the next scan in a child process, while this one loads its models.

        Measured at 10,000 facts on an idle machine: `mpfs search` takes 263 ms instead of 322.
        It is for a command that has no threads yet, and that ends soon: the child is not reaped.
        """
        if not hasattr(os, "fork") or "numpy" in sys.modules:  # no wait is left to fill
            return
        self._early, writer = os.pipe()
        with contextlib.suppress(OSError):
            if os.fork() == 0:
                try:
                    os.closerange(0, 3)  # whoever reads our output must not wait for the child
                    os.write(writer, b"%d" % _total(scan(self.layout, self._scopes)))
                finally:
                    os._exit(0)
        os.close(writer)

    def take_early_total(self) -> int | None:
        """The sum of the stamps that `scan_early` found. It is given once, as it soon is stale."""
        reader, self._early = self._early, None
        if reader is None:
            return None
        with open(reader, "rb") as pipe:
            total = pipe.read()
        return int(total) if total else None

    def settle(self, catalog: Catalog) -> None:
        """Make the next refresh see every file that has been saved, as a command does."""
        is_writable = not self.mount or self.mount.kind != "linked"
        if self.watcher and is_writable and self._is_large(catalog, _SCANNED_AS_FAST):
            self.watcher.settle()
            self._is_settled = True
        else:
            self.forget()

    def stop(self) -> None:
        watcher, self.watcher = self.watcher, None
        if watcher:
            watcher.stop()

    def refresh(self, catalog: Catalog, *, thorough: bool) -> None:
        """Read what the watcher reports, or scan if that may not be all."""
        if self.mount and self.mount.is_fixed:
            return self._refresh_copy(catalog, thorough=thorough)
        self.update(catalog, ())  # a merge may have stopped, or been settled
        reported = self.watcher.take() if self.watcher else None
        if self.mount and (written := self._lease_stamp()) != self._last_write:
            # A process that writes there updates the index of that vault, and not this one.
            self._last_write, self._scanned = written, _NEVER
        scanned, self._scanned = self._scanned, _NEVER  # in case this is interrupted
        now = time.monotonic()
        is_settled, self._is_settled = self._is_settled, False
        is_due = thorough or scanned == _NEVER or not (is_settled or self._is_large(catalog))
        if reported is not None and not is_due and not self._is_blind:
            self.update(catalog, (path for path in reported if path.startswith(self._scopes)))
            if self.watcher and now - scanned > _DOUBLE_CHECK_EVERY:
                self.watcher.doubt()
        elif is_due or self.watcher or now - scanned > SCAN_EVERY:
            self._scan(catalog)
            scanned = now
        self._scanned = scanned
        return None

    def refresh_documents(self, catalog: Catalog, paths: Iterable[str]) -> None:
        stamps = {}
        for path in paths:
            with contextlib.suppress(OSError):
                stamps[path] = disk.stamp(f"@{path}", os.lstat(f"{self.layout.project}/{path}"))
        changed, gone = _differences(catalog, "@", stamps)
        drop(catalog, [f"@{path}" for path in gone])  # also those that are no documents any more
        self.update(catalog, (f"@{path}" for path in changed))

    def update(self, catalog: Catalog, paths: Iterable[str]) -> None:
        """Read these files again. They are read under the lock, so the last reader is right."""
        unsettled = _follow_merge(self.layout, catalog, self.prefix)
        pending = sorted({*(self.prefix + path for path in paths), *unsettled})
        if self._hurried and len(pending) > BATCH and not self.mount:
            raise BusyError  # a detached process does it all, but it knows only some layers
        for start in range(0, len(pending), BATCH):
            if self._hurried and start:
                raise BusyError
            batch, reader = pending[start : start + BATCH], Intake(self.layout, self.prefix)
            with catalog.writing():
                known = catalog.known(batch)
                read = {path: reader.read(path, known.get(path)) for path in batch}
                _withhold_displaced(catalog, read, self.prefix)
                gone = [path for path in known if read[path] is None]
                self._on_seen(reader.seen)
                catalog.replace([file for file in read.values() if file], gone, known)
            if gone or any(file and file.docs is not None for file in read.values()):
                self.updates += 1
            if len(pending) > BATCH:
                self._progress("reading facts", start + len(batch), len(pending))

    def _is_large(self, catalog: Catalog, small: int = _SMALL) -> bool:
        return catalog.marks().get(f"files{self.prefix}", 0) > small

    def _lease_stamp(self) -> object:
        """A value that changes with each write by mpfs. One too new to trust never repeats."""
        try:
            status = os.stat(f"{self.layout.private}/.work")
        except OSError:
            return None
        stamp = disk.stamp("", status)
        return stamp if stamp == disk.settled_stamp("", status) else object()

    def _scan(self, catalog: Catalog) -> None:
        self.scans += 1
        if self.take_early_total() == catalog.marks().get(f"stamps{self.prefix}", 0):
            return
        stamps = scan(self.layout, self._scopes)
        if self.watcher:  # it cannot look into an unreadable folder, and must once that changes
            was_blind, self._is_blind = self._is_blind, any(path[-1] == "/" for path in stamps)
            if was_blind and not self._is_blind:
                self.watcher.start_again()
        changed, gone = _differences(catalog, self.prefix, stamps)
        self.update(catalog, changed + gone)

    def _refresh_copy(self, catalog: Catalog, *, thorough: bool) -> None:
        """Scan a pulled copy, once. The sum tells if another has been read in its place."""

        def state() -> int:
            total = catalog.marks().get(f"stamps{self.prefix}", 0)
            return total ^ zlib.crc32(os.fsencode(self.layout.root))

        name = f"copy{self.prefix}"
        if thorough or catalog.marks().get(name) != state():
            self._scan(catalog)
            with catalog.writing():
                catalog.mark({name: state()})


def drop(catalog: Catalog, paths: list[str]) -> None:
    """Take files out of the catalog, though they may still be on the disk."""
    if paths:
        with catalog.writing():
            catalog.remove(paths)


def _total(stamps: dict[str, int]) -> int:
    return sum(stamps.values()) % disk.STAMP_RANGE


def _differences(
    catalog: Catalog, prefix: str, stamps: dict[str, int]
) -> tuple[list[str], list[str]]:
    """The paths that are new or changed, and those that are gone."""
    if _total(stamps) == catalog.marks().get(f"stamps{prefix}", 0):
        return [], []
    stored = catalog.stamps(prefix)
    changed = [path for path, stamp in stamps.items() if stored.get(path) != stamp]
    return changed, [path for path in stored if path not in stamps]


def _follow_merge(layout: Layout, catalog: Catalog, prefix: str) -> list[str]:
    """Note the files whose place a merge has left unsettled, and return those to read again.

    Settling one changes git's index and not the file, so git is asked when its index has changed.
    """
    name, state = _UNMERGED + prefix, unmerged.state(layout)
    if state == catalog.marks().get(name, 0):
        return []
    with catalog.writing():
        now = {prefix + path for path in unmerged.displaced(layout) if Place.of(path)}
        changed = sorted(now ^ _displaced(catalog, prefix))
        catalog.remove(changed)
        catalog.put_memo(name, [*now])
        catalog.mark({name: state})
    return changed


def _withhold_displaced(catalog: Catalog, files: dict[str, File | None], prefix: str) -> None:
    """Of the files just read, make problems of the displaced ones."""
    for path in _displaced(catalog, prefix) & files.keys():
        if file := files[path]:
            name, own = layer.split(path)
            audience = layer.audience(name, own.partition("/")[0])
            problem = Problem(path, audience, None, _UNMERGED, unmerged.DISPLACED, True)
            files[path] = file._replace(digest=b"", problems=json.dumps([problem]), docs=[])


def _displaced(catalog: Catalog, prefix: str) -> set[str]:
    try:
        return set(catalog.memo(_UNMERGED + prefix) or ())
    except (ValueError, TypeError):
        raise DamagedError from None
