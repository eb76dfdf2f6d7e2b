"""What a long-running process does between requests: index, read for meaning, and collect."""

import contextlib
import random
import threading
import time
from collections.abc import Callable
from typing import Any

from mpfs.capture.operations import drain
from mpfs.errors import MpfsError
from mpfs.index.watcher import Watcher
from mpfs.model import about_paths
from mpfs.model.fact import Place
from mpfs.review import dead_names, maintenance
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.search import context_vectors
from mpfs.store import settings

Change = dict[str, Any]
_POLL_EVERY = 0.25
_LOOK_EVERY = 2.0  # for a vault that was moved away, which sends no event
_LONGEST_BURST = 0.2
_BATCH = 16
_NAMES_EVERY = 30.0  # a commit sends no event


class Indexer:
    """Keeps one vault's indexes current. `report` hears of each change that the caller may see."""

    def __init__(
        self,
        connection: Connection,
        *,
        poll: bool = False,
        report: Callable[[Change], None] | None = None,
    ) -> None:
        self._connection, self._report = connection, report
        self._source = connection.workspace.source
        self._stirred = threading.Event()
        self._is_doubted = True
        self._source.on_change = self._stir
        self._source.index.own.stop()
        self.watcher = Watcher(connection.layout, self._stir, poll=poll)
        self._source.index.own.watcher = self.watcher
        self._stopped = threading.Event()
        self._files: dict[str, tuple[bytes, bool]] | None = None
        self._version: object = None
        self._collected = -float("inf")
        self._marked = -float("inf")
        self._encoding = _EncodingThread(connection, self._stopped)
        self._thread = threading.Thread(target=self.run, daemon=True)

    def __enter__(self) -> "Indexer":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._stirred.set()
        self._thread.join(5)
        self._encoding.join(5)

    def run(self) -> None:
        """Work until stopped. A vault that is broken or gone is waited for."""
        has_work = True
        while not self._stopped.is_set():
            started = time.monotonic()
            if self._connection.workspace.models.has_arrived() or has_work:
                thorough, self._is_doubted = self._is_doubted, False
                self.step(thorough=thorough)
            self._collect_if_due()
            self._mark_names_if_due()
            if self.watcher.is_polling:  # a large vault must not keep a processor busy
                self._stopped.wait(2 * (time.monotonic() - started))
            has_work = self._stopped.is_set() or self._wait()

    def step(self, *, thorough: bool) -> None:
        connection = self._connection
        try:
            with connection.workspace.lock:
                self.watcher.watch_documents(self._document_folders())
                connection.run(maintenance.catch_up, thorough=thorough)
                changes = connection.run(self._changes) if self._report else []
        except MpfsError as error:
            connection.caller.notices.warn_once(str(error))
            return
        self._encoding.wake()
        if self._report:
            for change in changes:
                self._report(change)

    def _stir(self, is_doubt: bool) -> None:
        self._is_doubted = self._is_doubted or is_doubt
        self._stirred.set()

    def _wait(self) -> bool:
        """Sleep until there may be work, and say if there is.

        With nobody to report to, what the watcher misses can wait for the next request.
        """
        pauses = [_NAMES_EVERY]
        if interval := settings.seconds(self._source.settings.gc_interval):
            pauses.append(max(self._collected + interval - self._connection.caller.clock(), 0))
        if self._connection.workspace.models.is_fetching:
            pauses.append(_POLL_EVERY)
        if self._report:
            pauses.append(_LOOK_EVERY if self.watcher.is_watching else _POLL_EVERY)
        if not self._stirred.wait(min(pauses)):
            return bool(self._report) and not self.watcher.is_watching
        deadline = time.monotonic() + _LONGEST_BURST  # let a checkout die down a little
        while self._stirred.is_set() and time.monotonic() < deadline:
            self._stirred.clear()
            self._stopped.wait(0.03)
        return True

    def _collect_if_due(self) -> None:
        interval = settings.seconds(self._source.settings.gc_interval)
        if interval and self._connection.caller.clock() - self._collected >= interval:
            self._collected = self._connection.caller.clock()
            with contextlib.suppress(MpfsError):
                self._connection.run(maintenance.gc)
            # Turns that were queued while the model was down. A model can take minutes.
            threading.Thread(target=drain, args=(self._connection,), daemon=True).start()

    def _mark_names_if_due(self) -> None:
        if time.monotonic() - self._marked >= _NAMES_EVERY:
            self._marked = time.monotonic()
            with contextlib.suppress(MpfsError):
                dead_names.catch_up(self._connection)

    def _document_folders(self) -> dict[str, bool]:
        """The folders to watch for documents, and whether in depth, which the top never is."""
        top, folders = self._source.layout.project, {}
        for pattern in self._source.settings.knowledge_paths:
            fixed = about_paths.fixed_part(pattern)
            folders[f"{top}/{fixed}"] = fixed != "."
            folders.setdefault(f"{top}/{fixed.rpartition('/')[0] or '.'}", False)
        return folders

    def _changes(self, request: Request) -> list[Change]:
        """What differs from the last call, whichever process indexed it."""
        version = (request.catalog.marks(), request.index.generations.folder)
        if version == self._version:
            return []
        before, now = self._files, request.visible.files()
        self._files, self._version = now, version
        if before is None:
            return []
        changes = []
        for path in sorted(now.keys() | before.keys()):
            old, new = before.get(path, (b"", False)), now.get(path, (b"", False))
            if old != new and (old[1] or new[1]):
                event = "changed" if old[1] and new[1] else "added" if new[1] else "removed"
                place = Place.of(path)
                changes.append({"event": event, "path": path.lstrip("@"), "id": place and place.id})
        return changes


class _EncodingThread:
    """Reads new facts for their meaning, in a thread that lives only while there is work.

    It holds no lock while the model runs.
    """

    def __init__(self, connection: Connection, stopped: threading.Event) -> None:
        self._connection, self._stopped = connection, stopped
        self._lock = threading.Lock()
        self._is_due = False
        self._thread: threading.Thread | None = None

    def wake(self) -> None:
        """Look for work, as rows or a model may have arrived."""
        with self._lock:
            self._is_due = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def join(self, seconds: float) -> None:
        if thread := self._thread:
            thread.join(seconds)

    def _run(self) -> None:
        while self._take_turn():
            with contextlib.suppress(MpfsError):
                for batch in _batches(self._connection.run(context_vectors.unread)):
                    self._connection.run(context_vectors.job, batch)()
                    if self._is_due or self._stopped.is_set():
                        break

    def _take_turn(self) -> bool:
        with self._lock:
            is_due, self._is_due = self._is_due and not self._stopped.is_set(), False
            if not is_due:
                self._thread = None
            return is_due


def _batches(numbers: list[int]) -> list[list[int]]:
    """Rows in batches: the newest first, then shuffled, so that two servers read different ones."""
    batches = [numbers[max(end - _BATCH, 0) : end] for end in range(len(numbers), 0, -_BATCH)]
    return batches[:1] + random.sample(batches[1:], len(batches[1:]))
