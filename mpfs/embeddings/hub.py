"""Fetching model files from the Hugging Face hub, and preparing embedding models from them."""

import contextlib
import logging
import os
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from mpfs.embeddings import wordpiece
from mpfs.embeddings.cache import Builder, Notify
from mpfs.errors import ModelError

T = TypeVar("T")
DEFAULT_MODEL = "minishlab/potion-base-8M"
STAND_IN_SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
_MODEL_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ANSWER_WITHIN = 5.0


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """The result of `work`, or None if it fails or is late. For calls that have no timeout."""
    results: list[T] = []

    def run() -> None:
        with contextlib.suppress(Exception):
            results.append(work())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    return results[0] if results else None


def fetch(repository: str, files: tuple[str, ...], notify: Notify, *, again: bool = False) -> Path:
    """The folder that holds `files`. The hub's own cache is used when it has them all."""
    import huggingface_hub as hub

    def download(**how: Any) -> Path:
        paths = [Path(str(hub.hf_hub_download(repository, name, **how))) for name in files]
        return paths[0].parents[files[0].count("/")]

    def is_there() -> object:
        return hub.get_hf_file_metadata(hub.hf_hub_url(repository, files[0]))

    with _quiet():
        if not again:
            with contextlib.suppress(Exception):
                return download(local_files_only=True)
        # The library retries for half a minute on a closed network, so ask once first.
        if is_offline() or not within(_ANSWER_WITHIN, is_there):
            raise ModelError(f"{repository} cannot be fetched from the model hub")
        notify(f"downloading {repository}; this happens once")
        try:
            return download(force_download=again)
        except Exception as error:  # the hub and its HTTP client share no base class
            raise ModelError(f"downloading {repository} failed ({type(error).__name__})") from None


def embedding_builder(source: str, is_local: bool) -> Builder:
    """Prepares the named model; with no name, the default or, failing that, its stand-in."""

    def build(target: str, notify: Notify) -> dict[str, Any]:
        if is_local:
            return _prepare(Path(source), target, source)
        if source:
            return _from_hub(source, _MODEL_FILES, notify, lambda at: _prepare(at, target, source))
        with contextlib.suppress(ModelError):
            return embedding_builder(DEFAULT_MODEL, False)(target, notify)
        try:
            return _from_hub(
                STAND_IN_SOURCE, _MODEL_FILES[1:], notify, lambda at: _stand_in(at, target)
            )
        except ModelError:
            raise ModelError(
                f"neither {DEFAULT_MODEL} nor {STAND_IN_SOURCE} can be fetched"
            ) from None

    return build


def _from_hub(
    repository: str, files: tuple[str, ...], notify: Notify, use: Callable[[Path], T]
) -> T:
    folder = fetch(repository, files, notify)
    try:
        return use(folder)
    except ModelError:
        return use(fetch(repository, files, notify, again=True))  # the cached copy is damaged


def _stand_in(source: Path, target: str) -> dict[str, Any]:
    from mpfs.embeddings import derive

    with tempfile.TemporaryDirectory(dir=target) as built, _quiet():
        try:
            derive.build(source, Path(built))
        except Exception as error:  # safetensors and tokenizers raise bare exceptions
            raise ModelError(f"{STAND_IN_SOURCE} cannot be read ({error})") from None
        return _prepare(Path(built), target, f"static vectors built from {STAND_IN_SOURCE}")


def _prepare(source: Path, target: str, name: str) -> dict[str, Any]:
    """One plain table of floats, whatever quantisation the model came with."""
    import numpy as np
    from model2vec import StaticModel

    try:
        with _quiet():
            model = StaticModel.from_pretrained(source, force_download=False)
    except Exception as error:  # as above
        raise ModelError(f"{name} is not a Model2Vec model ({error})") from None
    table = np.asarray(model.embedding, np.float32)
    if model.token_mapping is not None:
        table = table[model.token_mapping]
    if model.weights is not None:
        table = table * np.asarray(model.weights, np.float32)[:, None]
    data = np.ascontiguousarray(table).data
    Path(target, "table.f32").write_bytes(data)
    tokenizer = model.tokenizer.to_str()
    light = wordpiece.prepared(tokenizer, model.rust_tokenizer.median_token_length)
    files = {"tokenizer.json": tokenizer.encode()} | ({"wordpiece": light} if light else {})
    for file, content in files.items():
        Path(target, file).write_bytes(content)
    return {
        "name": name,
        "id": f"{zlib.crc32(data):08x}",
        "dimensions": table.shape[1],
        "checksums": {file: zlib.crc32(content) for file, content in files.items()},
    }


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The libraries' advice is for their own users. Their progress bars stay."""
    loggers = [logging.getLogger(name) for name in ("huggingface_hub", "model2vec")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
