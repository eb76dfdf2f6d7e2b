"""What a long-running process does between requests: index, collect, and build the graph."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any

from mpfs.errors import MpfsError
from mpfs.features import maintenance
from mpfs.features.capture.run import drain
from mpfs.index.watcher import Watcher
from mpfs.model import globs
from mpfs.model.fact import Place
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import settings

Change = dict[str, Any]
_REGROW_AFTER = 2000  # rows that the graph lacks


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
        self.watcher = self._source.index.watcher = Watcher(connection.layout, poll=poll)
        self._stopped = threading.Event()
        self._files: dict[str, tuple[bytes, bool]] | None = None
        self._version: object = None
        self._collected = -float("inf")
        self._grower: threading.Thread | None = None
        self._thread = threading.Thread(target=self.run, daemon=True)

    def __enter__(self) -> "Indexer":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._thread.join(5)
        if self._grower:
            self._grower.join(5)

    def run(self) -> None:
        """Work until stopped. A vault that is broken or gone is waited for."""
        thorough: bool | None = True
        while not self._stopped.is_set():
            started = time.monotonic()
            if thorough is not None or self._connection.workspace.models.has_arrived():
                self.step(thorough=bool(thorough))
            self._collect_if_due()
            if self.watcher.is_polling:  # a large vault must not keep a processor busy
                self._stopped.wait(2 * (time.monotonic() - started))
            thorough = self.watcher.wait()

    def step(self, *, thorough: bool) -> None:
        connection = self._connection
        try:
            with connection.workspace.lock:
                self.watcher.watch_documents(self._document_folders())
                connection.run(maintenance.catch_up, thorough=thorough)
                changes = connection.run(self._changes) if self._report else []
                self._grow_graph()
        except MpfsError as error:
            connection.caller.notices.warn_once(str(error))
            return
        if self._report:
            for change in changes:
                self._report(change)

    def _collect_if_due(self) -> None:
        interval = settings.seconds(self._source.settings.gc_interval)
        if interval and self._connection.caller.clock() - self._collected >= interval:
            self._collected = self._connection.caller.clock()
            with contextlib.suppress(MpfsError):
                self._connection.run(maintenance.gc)
            # Turns that were queued while the model was down. A model can take minutes.
            threading.Thread(target=drain, args=(self._connection,), daemon=True).start()

    def _document_folders(self) -> dict[str, bool]:
        """The folders to watch for documents, and whether in depth, which the top never is."""
        top, folders = self._source.layout.project, {}
        for pattern in self._source.settings.knowledge_paths:
            fixed = globs.fixed_part(pattern)
            folders[f"{top}/{fixed}"] = fixed != "."
            folders.setdefault(f"{top}/{fixed.rpartition('/')[0] or '.'}", False)
        return folders

    def _grow_graph(self) -> None:
        vectors = self._source.index.engines.loaded_vectors
        if not vectors or not vectors.path or (self._grower and self._grower.is_alive()):
            return
        if vectors.wants_graph(_REGROW_AFTER):
            arguments = (lambda: not self._stopped.is_set(),)
            self._grower = threading.Thread(target=vectors.grow_graph, args=arguments, daemon=True)
            self._grower.start()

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
