"""Learning from the operating system which files to read again.

The watcher only takes notes; it touches no index and holds no lock. Whenever it cannot be sure
that its notes are complete, it says so, and the reader scans the whole vault.
"""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any

from watchdog import events
from watchdog.observers import Observer

from mpfs.index import intake
from mpfs.model.fields import SCOPES
from mpfs.store import disk
from mpfs.store.layout import SETTINGS_NAME, Layout

_MOST_NOTES = 5000
_SETTLE_WITHIN = 0.1
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirModifiedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Notes which of a vault's files change.

    `on_change` is called on any thread, with True if nothing short of a full scan will do.
    """

    def __init__(
        self,
        layout: Layout,
        on_change: Callable[[bool], None] | None = None,
        *,
        poll: bool = False,
    ) -> None:
        self._on_change = on_change or (lambda is_doubt: None)
        self._process = os.getpid()
        self.is_polling = poll or os.environ.get("MPFS_WATCH") == "poll"
        self._layout = layout
        self._roots = layout.bases
        self._documents: dict[str, bool] = {}
        self._observer: Any = None
        self._watched: list[int | None] = []
        self._lock = threading.Lock()
        self._notes: set[str] | None = None
        self._markers: dict[str, threading.Event] = {}

    @property
    def is_watching(self) -> bool:
        """Whether every change is being noticed. Never so when polling."""
        return bool(self._observer) and self._identities() == self._watched

    def take(self) -> set[str] | None:
        """The paths that changed since the last call, or None if everything must be scanned."""
        if not self.is_polling and self._identities() != self._watched:
            self._start()
        with self._lock:
            notes, self._notes = self._notes, set()
        return notes if self._observer else None

    def watch_documents(self, folders: dict[str, bool]) -> None:
        """Also wake for changes in these folders; for those marked True, at any depth."""
        if folders != self._documents:
            self._documents, self._watched = folders, []

    def settle(self) -> None:
        """Wait until every change made so far is noted, or else note that a scan is needed.

        Events come in order, so it is enough to cause one and see it come. git never sees it.
        """
        name = f".settle-{os.urandom(6).hex()}"
        self._markers = {os.path.join(root, name): threading.Event() for root in self._roots}
        try:
            for marker in self._markers if self._observer else ():
                os.mkdir(marker)
                os.rmdir(marker)
            is_settled = self._observer and all(
                seen.wait(_SETTLE_WITHIN) for seen in self._markers.values()
            )
        except OSError:
            is_settled = False
        if not is_settled:
            with self._lock:
                self._notes = None

    def doubt(self) -> None:
        """Ask whoever listens to check with a full scan: some disks deliver no events."""
        self._on_change(True)

    def start_again(self) -> None:
        """Set the watches anew at the next `take`."""
        self._watched = []

    def stop(self) -> None:
        observer, self._observer = self._observer, None
        if observer and self._process == os.getpid():  # a forked child would stop its parent's
            with contextlib.suppress(OSError, RuntimeError):
                observer.stop()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._watched = []  # new folders may have been missed too
            return self._note(None)
        if seen := self._markers.get(os.fsdecode(event.src_path)):
            return seen.set()
        for file in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            path = self._layout.relative(file)
            if isinstance(event, events.DirModifiedEvent):
                if path and intake.why_unreadable(file):
                    self._note(None)
            elif path is None or path == SETTINGS_NAME:
                self._on_change(False)
            elif "/." in f"/{path}" or (path and path.partition("/")[0] not in SCOPES):
                continue
            elif event.is_directory or "/" not in path:
                if not isinstance(event, events.DirCreatedEvent) or disk.names_in(file):
                    self._watched = []  # a folder that was moved in has no watches yet
                self._note(None)
            elif disk.is_text(path):
                self._note(path)
        return None

    def _note(self, path: str | None) -> None:
        with self._lock:
            if path is None or self._notes is None or len(self._notes) >= _MOST_NOTES:
                self._notes = None
            else:
                self._notes.add(path)
        self._on_change(False)

    def _identities(self) -> list[int | None]:
        return [_inode(folder) for folder in (*self._roots, *self._documents)]

    def _start(self) -> None:
        self.stop()
        with self._lock:
            self._notes = None
        self._watched = self._identities()
        if not all(map(os.path.isdir, self._roots)):
            self._watched = []
            return
        try:
            self._observer = _new_observer()
            for folder, deep in (self._documents | dict.fromkeys(self._roots, True)).items():
                if os.path.isdir(folder):
                    self._observer.schedule(
                        self,
                        folder,
                        recursive=deep,
                        event_filter=[*_WRITES, events.EventsLostEvent],
                    )
            self._observer.start()
        except FileNotFoundError:  # a folder went away meanwhile
            self.stop()
            self._watched = []
        except OSError:  # the system has no watches left
            self.stop()
            self.is_polling = True


def _inode(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None


def _new_observer() -> Any:
    """watchdog's observer, with two of its habits on Linux turned off."""
    if sys.platform == "linux":
        from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

        # By default all events wait 0.5 s after a file is moved out of sight, which is too late.
        InotifyMoveEventGrouper.delay = 0.02
        # About one write in 600 renames its lease just as that folder is first watched.
        warnings.filterwarnings("ignore", "Callback with id", RuntimeWarning, r"watchdog\.")
    return Observer()
