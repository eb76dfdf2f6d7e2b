"""What the callers in one process share: the sources, the models, and a lock."""

import threading

from mpfs.embeddings.loader import Models
from mpfs.model.fact import Fact
from mpfs.runtime.caller import Caller
from mpfs.runtime.layers import Stack
from mpfs.runtime.options import Options
from mpfs.runtime.source import Source
from mpfs.runtime.usage import Outermost
from mpfs.store import mounts
from mpfs.store.layout import DEFAULT_NAME, Layout
from mpfs.store.mounts import Mount


class Workspace:
    def __init__(self, layout: Layout, options: Options, opener: Caller) -> None:
        self.options = options
        self.lock = threading.RLock()
        self.source = Source(layout, options, opener)
        self.models = Models(options.fetching, opener.notices.warn, self.tip)
        self._opener, self._notices = opener, opener.notices
        self._layers: dict[str, Source] = {}
        self._nest(self.source)

    def close(self) -> None:
        with self.lock:
            for source in (self.source, *self._layers.values()):
                source.close()

    def file_of(self, fact: Fact) -> str:
        """Where the file really is of a fact that a request has given, whichever vault has it."""
        sources = (each for each in self._layers.values() if each.name == fact.vault)
        return next(sources, self.source).layout.locate(fact.path)

    def settle(self) -> None:
        """Have the next request see every file saved so far, and not only those reported."""
        with self.lock:
            self.source.index.settle()

    def source_of(self, mount: Mount) -> Source:
        """A layer's own source, with its settings as they are now."""
        source = self._layers.get(mount.prefix)
        if source and source.layout == mount.layout:
            source.read_settings()
            return source
        if source:
            source.close()
        source = self._layers[mount.prefix] = Source(mount.layout, self.options, self._opener)
        source.name = mount.name
        self.source.usage.layers[mount.prefix] = source.usage
        if mount.kind == "repository":
            self._nest(source)
        return source

    def tip(self, message: str) -> None:
        """Say something once on this machine."""
        if self.options.gives_tips and message not in self._notices.given:
            self._notices.given.add(message)
            if self.source.usage.is_news(message):
                self._notices.warn(message)

    def _nest(self, source: Source) -> None:
        if source.layout.repository and source.layout.prefix not in ("", f"{DEFAULT_NAME}/"):
            source.usage.outermost = lambda: self._outermost(source)

    def _outermost(self, source: Source) -> Outermost | None:
        joined = Stack(source, self.source_of).joined
        above = [each for each in joined if each.mount.kind == "repository"]
        if not above:
            return None
        own = mounts.of_repository(source.layout)
        return Outermost(above[-1].source.usage, above[-1].mount.prefix, own.prefix)
