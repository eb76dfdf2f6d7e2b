"""What the callers in one process share: the source, the models, and a lock."""

import threading

from mpfs.embeddings.loader import Models
from mpfs.runtime.caller import Caller
from mpfs.runtime.options import Options
from mpfs.runtime.source import Source
from mpfs.store.layout import Layout


class Workspace:
    def __init__(self, layout: Layout, options: Options, opener: Caller) -> None:
        self.options = options
        self.lock = threading.RLock()
        self.source = Source(layout, options, opener)
        self.models = Models(options.fetching, opener.notices.warn, self._tip)
        self._notices = opener.notices

    def close(self) -> None:
        with self.lock:
            self.source.close()

    def _tip(self, message: str) -> None:
        """Say something once on this machine."""
        if self.options.gives_tips and message not in self._notices.given:
            self._notices.given.add(message)
            if self.source.usage.is_news(message):
                self._notices.warn(message)
