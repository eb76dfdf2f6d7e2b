"""Fetching model files from the Hugging Face hub, and preparing embedding models from them."""

import contextlib
import functools
import json
import logging
import os
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mpfs.embeddings import wordpiece
from mpfs.embeddings.cache import Builder, Notify, store
from mpfs.errors import ModelError

T = TypeVar("T")
Layout = tuple[str, ...]
"""The files that make up a model."""

DEFAULT_MODEL = "minishlab/potion-base-8M"
STAND_IN_SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
STAND_IN_FILES = ("model.safetensors", "tokenizer.json")
_LAYOUTS = (  # those that model2vec reads
    ("config.json", *STAND_IN_FILES),
    (
        *(f"0_StaticEmbedding/{name}" for name in STAND_IN_FILES),
        "config_sentence_transformers.json",
    ),
    (*STAND_IN_FILES, "config_sentence_transformers.json"),
)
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


def fetch(
    repository: str,
    layouts: Sequence[Layout],
    notify: Notify,
    optional: Layout = (),
    *,
    again: bool = False,
) -> Path:
    """The folder that holds the first of `layouts` that the repository has.

    The hub's own cache is used when it has all of one.
    """
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    def download(files: Layout, **how: Any) -> Path:
        paths = [Path(str(hub.hf_hub_download(repository, name, **how))) for name in files]
        return paths[0].parents[files[0].count("/")]

    def ask(name: str) -> bool:
        try:
            return bool(hub.get_hf_file_metadata(hub.hf_hub_url(repository, name)))
        except HfHubHTTPError as error:  # a mirror does not say which kind of 404 it is
            if error.response.status_code != 404 or isinstance(error, RepositoryNotFoundError):
                raise
            return False

    @functools.cache
    def has(name: str) -> bool:
        # The library retries for half a minute on a closed network, so ask once first.
        answer = None if is_offline() else within(_ANSWER_WITHIN, lambda: ask(name))
        if answer is None:
            raise ModelError(f"{repository} cannot be fetched from the model hub")
        return answer

    with _quiet():
        for layout in () if again else layouts:
            with contextlib.suppress(Exception):
                return download(layout, local_files_only=True)
        files = next((layout for layout in layouts if all(map(has, layout))), None)
        if files is None:
            needed = ", ".join(layouts[-1])
            raise ModelError(
                f"{repository} lacks the files of that kind of model, such as {needed}"
            )
        files += tuple(filter(has, optional))
        notify(f"downloading {repository}; this happens once")
        try:
            return download(files, force_download=again)
        except Exception as error:  # the hub and its HTTP client share no base class
            raise ModelError(f"downloading {repository} failed ({type(error).__name__})") from None


def use(
    repository: str,
    layouts: Sequence[Layout],
    notify: Notify,
    work: Callable[[Path], T],
    optional: Layout = (),
) -> T:
    """What `work` makes of the fetched folder. If it fails, the hub's cache may be damaged."""
    folder = fetch(repository, layouts, notify, optional)
    try:
        return work(folder)
    except ModelError:
        return work(fetch(repository, layouts, notify, optional, again=True))


def plain_tokenizer(path: Path) -> str:
    """A tokenizer.json that neither pads nor cuts. tokenizers 1.0 has no call that says so."""
    return json.dumps(json.loads(path.read_bytes()) | {"padding": None, "truncation": None})


def embedding_builder(source: str, is_local: bool) -> Builder:
    """Prepares the named model; with no name, the default or, failing that, its stand-in."""

    def build(target: str, notify: Notify) -> dict[str, Any]:
        if is_local:
            return _prepare(Path(source), target, source)
        if source:
            return use(source, _LAYOUTS, notify, lambda at: _prepare(at, target, source))
        with contextlib.suppress(ModelError):
            return embedding_builder(DEFAULT_MODEL, False)(target, notify)
        try:
            return use(STAND_IN_SOURCE, [STAND_IN_FILES], notify, lambda at: _stand_in(at, target))
        except ModelError:
            raise ModelError(
                f"neither {DEFAULT_MODEL} nor {STAND_IN_SOURCE} can be fetched"
            ) from None

    return build


def _stand_in(source: Path, target: str) -> dict[str, Any]:
    from mpfs.embeddings import derive

    with tempfile.TemporaryDirectory(dir=target) as built, _quiet():
        try:
            derive.build(source, plain_tokenizer(source / "tokenizer.json"), Path(built))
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
    return {
        "name": name,
        "id": f"{zlib.crc32(data):08x}",
        "dimensions": table.shape[1],
        "checksums": store(target, files),
    }


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Silence the libraries' advice, which is for their own users. Their progress bars stay."""
    loggers = [logging.getLogger(name) for name in ("huggingface_hub", "model2vec")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
