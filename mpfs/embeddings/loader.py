"""The models in use, loaded when first needed. A missing one never fails an operation."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from mpfs.embeddings.cache import Builder, Notify, Prepared, Slot
from mpfs.errors import ModelError

if TYPE_CHECKING:
    from mpfs.embeddings.embedder import Embedder
    from mpfs.embeddings.encoder import Encoder
    from mpfs.embeddings.tokens import Counter

T = TypeVar("T")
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
        self._loaded: dict[str, tuple[str, Any]] = {}
        self._threads: dict[str, threading.Thread] = {}

    def embedder(self, source: str, *, retry: bool = False) -> "Embedder | None":
        """The static model, or None with the reason in `why_not["embedding"]`."""
        if source.lower() == "none":
            self.why_not["embedding"] = "the embedding model is set to none"
        elif model := self._model("embedding", source, _embedding_builder, _embedder, retry):
            return model
        self.tip(f"searching by words only: {self.why_not['embedding']}")
        return None

    def encoder(self, source: str, *, retry: bool = False) -> "Encoder | None":
        """The context model, or None with the reason in `why_not["encoder"]`."""
        if source.lower() == "none":
            self.why_not["encoder"] = "the context model is set to none"
            return None
        if find_spec("onnxruntime") is None:
            self.why_not["encoder"] = "onnxruntime is not installed; it may have no build here"
        elif model := self._model("encoder", source, _encoder_builder, _encoder, retry):
            return model
        if self.why_not["encoder"] != _NOT_YET:
            self.tip(f"paraphrases are found less often: {self.why_not['encoder']}")
        return None

    def counter(self, source: str, *, retry: bool = False) -> "Counter":
        """What counts tokens: a tiktoken encoding if one can be had, else the estimate."""
        from mpfs.embeddings import tokens

        if source.lower() == "estimate":
            return tokens.ESTIMATE
        found = self._model("tokens", source, lambda _: tokens.builder(source), tokens.load, retry)
        return found or tokens.ESTIMATE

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

    def _model(
        self,
        kind: str,
        source: str,
        builder: Callable[[Slot], Builder],
        load: Callable[[Prepared], T],
        retry: bool,
    ) -> T | None:
        """Load a model, unless it is the last one loaded of its kind."""
        if kind not in self._loaded or self._loaded[kind][0] != source:
            if (prepared := self._prepared(kind, source, builder, retry)) is None:
                return None
            try:
                self._loaded[kind] = source, load(prepared)
            except ModelError as error:
                self.why_not[kind] = str(error)
                return None
            except (OSError, ValueError, KeyError, EOFError, TypeError):
                prepared.discard()
                self.why_not[kind] = "the stored model was damaged; it is fetched next time"
                return None
        return cast(T, self._loaded[kind][1])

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


def _embedder(model: Prepared) -> "Embedder":
    from mpfs.embeddings.embedder import Embedder

    return Embedder(model)


def _encoder(model: Prepared) -> "Encoder":
    from mpfs.embeddings.encoder import Encoder

    return Encoder(model)


def _encoder_builder(slot: Slot) -> Builder:
    from mpfs.embeddings import transformer

    return transformer.builder(slot.source, slot.is_local)


def _embedding_builder(slot: Slot) -> Builder:
    from mpfs.embeddings import hub

    return hub.embedding_builder(slot.source, slot.is_local)
