"""Contextual embeddings: a small transformer, run by onnxruntime."""

import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from mpfs.embeddings.cache import Prepared
from mpfs.embeddings.embedder import Matrix, Numbers, unit
from mpfs.embeddings.wordpiece import WordPiece
from mpfs.errors import ModelError

MODEL_FILE = "model.ort"
POOLINGS: dict[str, Callable[[Matrix], Any]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.mean(axis=0),  # it differs only in length
    "weightedmean": lambda tokens: np.arange(1, len(tokens) + 1) @ tokens,
}
"""From the vectors of a text's tokens to its own, by sentence-transformers' names."""

INPUTS: dict[str, Callable[[Numbers], Numbers]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.arange(ids.size, dtype=np.int64)[None],
}
_CACHED_QUERIES = 64
_PACKING_PAYS_AFTER = 12  # texts
_MOST_CHARS = 4000  # more than the tokens that are read


def runtime() -> Any:
    """onnxruntime, which unless told not to sends usage reports to its maker."""
    if sys.platform == "linux" and "usearch" in sys.modules and "onnxruntime" not in sys.modules:
        # A program that uses mpfs may have it. Its own C++ library would crash this import.
        raise ModelError("onnxruntime cannot be loaded after usearch; import it first")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import; no call does as much
    try:
        import onnxruntime  # type: ignore[import-untyped]
    except ImportError as error:
        raise ModelError(f"onnxruntime cannot be loaded ({error})") from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session_options() -> Any:
    """Options for one thread, since a pool spins while it waits. Callers run texts side by side."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    return options


class Encoder:
    """The context model, safe between threads. Damaged files raise OSError or ValueError."""

    def __init__(self, model: Prepared) -> None:
        self.name: str = model.facts["name"]
        self.id: str = model.facts["id"]
        self.dimensions: int = model.facts["dimensions"]
        self.chance: float = model.facts["chance"]
        """The cosine that this model gives to unrelated texts."""
        self._model = model
        files = model.checked()
        self._tokenizer = files["tokenizer.json"]
        self._light = WordPiece(files["wordpiece"]) if "wordpiece" in files else None
        self.small_talk: Matrix = np.frombuffer(files.get("talk", b""), np.float32).reshape(
            -1, self.dimensions
        )
        """The vectors of `small_talk.phrases`."""
        self._session = _session(model, is_packed=False)
        self._runs = itertools.count()
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.query: Callable[[str], Matrix] = functools.lru_cache(_CACHED_QUERIES)(self._query)
        """The unit vector of a query."""

    def fact(self, text: str) -> Matrix:
        """The unit vector of a fact or a passage."""
        return self._encode(self._model.facts["fact_prefix"] + text)

    def _query(self, text: str) -> Matrix:
        return self._encode(self._model.facts["query_prefix"] + text)

    def _encode(self, text: str) -> Matrix:
        """A text's unit vector. In a batch, a quantised model's answer depends on other texts."""
        if next(self._runs) == _PACKING_PAYS_AFTER:
            with contextlib.suppress(ValueError):  # the cache may have been emptied since
                self._session = _session(self._model, is_packed=True)
        ids = np.array([self.tokens(text)], np.int64)
        inputs = {name: INPUTS[name](ids) for name in self._inputs}
        output = self._session.run([self._model.facts["output"]], inputs)[0][0]
        if output.ndim > 1:
            output = POOLINGS[self._model.facts["pooling"]](output)
        return unit(np.asarray(output, np.float32))

    def tokens(self, text: str) -> list[int]:
        """What the model reads of a text, with its marks for the start and the end."""
        text, most = text[:_MOST_CHARS], self._model.facts["most_tokens"]
        if self._light and self._light.can_read(text):
            first, last, unknown = self._model.facts["marks"]
            ids = [first, *self._light.all_tokens(text, unknown), last]
        else:
            ids = self._real_tokenizer.encode(text.encode(errors="replace").decode()).ids
        return ids if len(ids) <= most else [*ids[: most - 1], ids[-1]]

    @functools.cached_property
    def _real_tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_str(self._tokenizer.decode())


def _session(model: Prepared, *, is_packed: bool) -> Any:
    """A session over the prepared weights, which are optimised already, and mapped rather than
    read.

    Packing them for this processor takes as long as five queries, and saves a fifth of each.
    """
    path, options = f"{model.folder}/{MODEL_FILE}", session_options()
    options.add_session_config_entry("session.disable_prepacking", "0" if is_packed else "1")
    options.graph_optimization_level = runtime().GraphOptimizationLevel.ORT_DISABLE_ALL
    for name in ("use_memory_mapped_ort_model", "use_ort_model_bytes_for_initializers"):
        options.add_session_config_entry(f"session.{name}", "1")
    try:
        return runtime().InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class
        raise ValueError(str(error)) from None
