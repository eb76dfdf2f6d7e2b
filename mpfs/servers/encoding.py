"""Reading new facts for their meaning in a long-running process, beside its answers."""

import contextlib
import random
import threading

from mpfs.errors import MpfsError
from mpfs.runtime.connection import Connection
from mpfs.search import context_vectors

_BATCH = 16


class EncodingThread:
    """It exists only while there is work, and holds no lock while the model runs."""

    def __init__(self, connection: Connection, stopped: threading.Event) -> None:
        self._connection, self._stopped = connection, stopped
        self._lock = threading.Lock()
        self._is_due = False
        self._thread: threading.Thread | None = None

    def wake(self) -> None:
        """Call it when rows or a model may have arrived."""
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
    """The newest first. The rest are shuffled, so that two servers do not read the same rows."""
    batches = [numbers[max(end - _BATCH, 0) : end] for end in range(len(numbers), 0, -_BATCH)]
    return batches[:1] + random.sample(batches[1:], len(batches[1:]))
