"""watchdog on Linux, without its warnings about a folder that is renamed as it is first watched.

Every write renames such folders. A filter for the warning would change the whole host program.
"""

import functools
from typing import Any

from watchdog.observers.api import BaseObserver
from watchdog.observers.inotify import InotifyEmitter
from watchdog.observers.inotify_c import InotifyFD
from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper


class _QuietReader(InotifyFD):
    def _add_callback(self, path: bytes, mask: Any, callback: Any, id_: Any) -> Any:
        watch = self._get_or_create_watch(path, mask)
        watch.callbacks[id_] = callback
        return watch.wd

    def remove_callbacks(self, callbacks: list[Any]) -> None:
        with self._lock:
            for wd, id_ in callbacks:
                if wd in self._watch_for_wd and id_ in self._watch_for_wd[wd].callbacks:
                    self._remove_callback(wd, id_)


class Observer(BaseObserver):
    def __init__(self) -> None:
        # By default every event is held back for half a second after a file is moved out of sight.
        InotifyMoveEventGrouper.delay = 0.02
        self._reader = _QuietReader()
        emitter: Any = functools.partial(InotifyEmitter, inotify_fd=self._reader)
        super().__init__(emitter)
        self._reader.start()

    def on_thread_stop(self) -> None:
        try:
            super().on_thread_stop()
        finally:
            self._reader.stop()
            self._reader.join()
