"""Telling a lock's holder that is slow from one that has stopped.

While it holds the lock, a thread of the holder touches a folder. A process that is paused or
killed touches nothing, so a waiter needs only watch that folder's time.
"""

import _thread
import contextlib
import os
import time

_BEAT = 0.2
_MOST_BEATS = 150  # a holder that hangs, on a full pipe say, counts as stopped after that


class Heartbeat:
    """Beats from now until `stop`."""

    def __init__(self, folder: str) -> None:
        self._running = _thread.allocate_lock()
        self._running.acquire()
        # `threading` would wait for the thread to start, which a busy machine makes slow.
        with contextlib.suppress(RuntimeError):
            _thread.start_new_thread(self._beat, (folder,))

    def stop(self) -> None:
        self._running.release()

    def _beat(self, folder: str) -> None:
        for _ in range(_MOST_BEATS):
            if self._running.acquire(timeout=_BEAT):
                return
            with contextlib.suppress(OSError):
                os.utime(folder)


class Silence:
    """How long a waiter has seen no sign of life. Its own pauses do not count."""

    def __init__(self) -> None:
        self._sign: object = None
        self._length, self._looked = 0.0, time.monotonic()

    def length(self, sign: object) -> float:
        now = time.monotonic()
        self._length = self._length + min(now - self._looked, _BEAT) if sign == self._sign else 0.0
        self._sign, self._looked = sign, now
        return self._length


def last_beat(folder: str) -> float | None:
    try:
        return os.lstat(folder).st_mtime
    except OSError:
        return None
