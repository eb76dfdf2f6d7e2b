"""The models in use, loaded when first needed. A missing one never fails an operation."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from mpfs.embeddings.cache import Builder, Notify, Prepared, Slot
from mpfs.errors import ModelError

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.embeddings.encoder import Encoder
    from mpfs.embeddings.tokens import Counter

Fetching = Literal["now", "background", "never"]
_NOT_YET = "the model is not downloaded yet"


class Models:
    def __init__(self, fetching: Fetching, notify: Notify, notify_once: Notify) -> None:
        self.fetching = fetching
        self.is_lacking = False
        """Whether a model could be fetched, or vectors made, and that was left for later."""
        self.why_not: dict[str, str] = {}
        self.tip = notify_once
        """Say something once on this machine."""
        self._notify = notify
        self._embedder: tuple[str, Embedder] | None = None
        self._encoder: tuple[str, Encoder] | None = None
        self._counter: tuple[str, Counter] | None = None
        self._threads: dict[str, threading.Thread] = {}

    def embedder(self, source: str, *, retry: bool = False) -> "Embedder | None":
        if self._embedder and self._embedder[0] == source:
            return self._embedder[1]
        if source.lower() == "none":
            self.why_not["embedding"] = "the embedding model is set to none"
        elif model := self._prepared("embedding", source, _embedding_builder, retry):
            from mpfs.embeddings.embedder import Embedder

            try:
                self._embedder = source, Embedder(model)
            except (OSError, ValueError, KeyError):
                model.discard()
                self.why_not["embedding"] = "the stored model was damaged; it is fetched next time"
            else:
                return self._embedder[1]
        self.tip(f"searching by words only: {self.why_not['embedding']}")
        return None

    def encoder(self, source: str, *, retry: bool = False) -> "Encoder | None":
        if self._encoder and self._encoder[0] == source:
            return self._encoder[1]
        if source.lower() == "none":
            self.why_not["encoder"] = "the context model is set to none"
            return None
        if find_spec("onnxruntime") is None:
            self.why_not["encoder"] = "onnxruntime is not installed; it may have no build here"
        elif model := self._prepared("encoder", source, _encoder_builder, retry):
            from mpfs.embeddings.encoder import Encoder

            try:
                self._encoder = source, Encoder(model)
            except ModelError as error:
                self.why_not["encoder"] = str(error)
            except (OSError, ValueError, KeyError):
                model.discard()
                self.why_not["encoder"] = "the stored model was damaged; it is fetched next time"
            else:
                return self._encoder[1]
        if self.why_not["encoder"] != _NOT_YET:
            self.tip(f"paraphrases are found less often: {self.why_not['encoder']}")
        return None

    @property
    def has_encoder(self) -> bool:
        """Whether one is loaded already."""
        return self._encoder is not None

    def counter(self, source: str, *, retry: bool = False) -> "Counter":
        from mpfs.embeddings import tokens

        if self._counter and self._counter[0] == source:
            return self._counter[1]
        if source.lower() == "estimate":
            return tokens.ESTIMATE
        if model := self._prepared("tokens", source, lambda _: tokens.builder(source), retry):
            try:
                self._counter = source, tokens.load(model)
            except (OSError, ValueError, EOFError, TypeError):
                model.discard()
            else:
                return self._counter[1]
        return tokens.ESTIMATE

    @property
    def is_fetching(self) -> bool:
        """Whether a download in the background has begun that `has_arrived` has not reported."""
        return bool(self._threads)

    def has_arrived(self) -> bool:
        """True once for each download in the background that has ended."""
        ended = [kind for kind, thread in list(self._threads.items()) if not thread.is_alive()]
        for kind in ended:
            self._threads.pop(kind, None)
        return bool(ended)

    def _prepared(
        self, kind: str, source: str, builder: Callable[[Slot], Builder], retry: bool
    ) -> Prepared | None:
        slot = Slot(kind, source)
        if model := slot.ready():
            return model
        if not retry and (failure := slot.failure()):
            self.why_not[kind] = f"{failure}; `mpfs reindex` tries again"
            return None

        def fetch() -> Prepared | None:
            try:
                return slot.prepare(builder(slot), self._notify)
            except ModelError as error:
                self.why_not[kind] = f"{error}; `mpfs reindex` tries again"
                return None

        if self.fetching == "now" or retry:
            return fetch()
        self.why_not[kind] = _NOT_YET
        self.is_lacking = True
        running = kind in self._threads and self._threads[kind].is_alive()
        if self.fetching == "background" and not running:
            self._threads[kind] = threading.Thread(target=fetch, daemon=True)
            self._threads[kind].start()
        return None


def _encoder_builder(slot: Slot) -> Builder:
    from mpfs.embeddings import transformer

    return transformer.builder(slot.source, slot.is_local)


def _embedding_builder(slot: Slot) -> Builder:
    from mpfs.embeddings import hub

    return hub.embedding_builder(slot.source, slot.is_local)
