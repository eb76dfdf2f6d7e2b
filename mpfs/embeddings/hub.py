"""Fetching model files from the Hugging Face hub, and preparing embedding models from them."""

import contextlib
import functools
import json
import logging
import os
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeVar

from mpfs.embeddings import wordpiece
from mpfs.embeddings.cache import Builder, Notify, store
from mpfs.errors import ModelError
from mpfs.store import disk, secrets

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
PINS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    STAND_IN_SOURCE: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
}
"""The revisions that mpfs is tested with."""

_ANSWER_WITHIN = 5.0


class UnfitError(ModelError):
    """A model is whole, but cannot be run as its authors meant. A new download would not help."""


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError. For calls that have no timeout of their own."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise TimeoutError(f"no answer in {seconds:.0f} seconds")
    return outcome.result()


def cause(error: BaseException) -> str:
    """Why a download failed, in one line."""
    if isinstance(error, FileNotFoundError) and error.__cause__:  # the hub's word for any failure
        error = error.__cause__
    if (response := getattr(error, "response", None)) is not None and response.status_code >= 400:
        advice = "; check the name and HF_TOKEN" if response.status_code in (401, 404) else ""
        return f"HTTP status {response.status_code}{advice}"
    return secrets.redact(str(error)).strip().partition("\n")[0][:200] or type(error).__name__


def fetch(
    repository: str,
    layouts: Sequence[Layout],
    notify: Notify,
    optional: Layout = (),
    *,
    again: bool = False,
) -> Path:
    """The folder of one revision, with the first of `layouts` and all `optional` files that it has.

    The hub's own cache is enough if it has a layout, and knows of each optional file.
    """
    import huggingface_hub as hub

    pin = PINS.get(repository)
    with _quiet():
        folder = None if again else _cached(repository, layouts, pin)
        known = functools.partial(hub.try_to_load_from_cache, repository, revision=pin)
        if folder and all(map(known, optional)):
            return folder
        try:
            for revision in dict.fromkeys((pin, None)):  # a mirror may have only the newest
                has = functools.cache(functools.partial(_has, repository, revision))
                if files := next((layout for layout in layouts if all(map(has, layout))), None):
                    files += tuple(filter(has, optional))
                    notify(f"downloading {repository}; this happens once")
                    return _download(repository, files, revision=revision, force_download=again)
        except Exception as error:  # the hub and its HTTP client share no base class
            if pin and not optional and (untested := _cached(repository, layouts, None)):
                return untested
            problem = f"{repository} cannot be fetched from the model hub ({cause(error)})"
            if folder:
                problem += f"; its cached copy may lack files, but to use it anyway name {folder}"
            raise ModelError(problem) from None
    needed = ", ".join(layouts[-1])
    raise ModelError(f"{repository} lacks the files of that kind of model, such as {needed}")


def _cached(repository: str, layouts: Sequence[Layout], revision: str | None) -> Path | None:
    for layout in layouts:
        with contextlib.suppress(Exception):
            return _download(repository, layout, revision=revision, local_files_only=True)
    return None


def _has(repository: str, revision: str | None, name: str) -> bool:
    """Ask once. The library's download retries for half a minute on a closed network."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    if is_offline():
        raise ModelError("HF_HUB_OFFLINE is set")
    url = hub.hf_hub_url(repository, name, revision=revision)
    try:
        return bool(within(_ANSWER_WITHIN, lambda: hub.get_hf_file_metadata(url)))
    except HfHubHTTPError as error:  # a mirror does not say which kind of 404 it is
        if error.response.status_code != 404 or isinstance(error, RepositoryNotFoundError):
            raise
        return False


def _download(repository: str, files: Layout, **how: Any) -> Path:
    from huggingface_hub import hf_hub_download

    paths = {name: Path(str(hf_hub_download(repository, name, **how))) for name in files}
    folders = {path.parents[name.count("/")] for name, path in paths.items()}
    if len(folders) > 1:
        raise ModelError("it changed during the download")
    return folders.pop()


def use(
    repository: str,
    layouts: Sequence[Layout],
    notify: Notify,
    prepare: Callable[[Path], dict[str, Any]],
    optional: Layout = (),
) -> dict[str, Any]:
    """What `prepare` says of the fetched folder. If it fails, the hub's cache may be damaged."""
    folder = fetch(repository, layouts, notify, optional)
    try:
        facts = prepare(folder)
    except ModelError as error:
        if isinstance(error, UnfitError) or is_offline():
            raise
        folder = fetch(repository, layouts, notify, optional, again=True)
        facts = prepare(folder)
    if PINS.get(repository, folder.name) != folder.name:
        notify(f"{repository} has changed since mpfs was tested with it, and may rank differently")
        facts["name"] += f" (untested revision {folder.name[:7]})"
    return facts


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
        try:
            return embedding_builder(DEFAULT_MODEL, False)(target, notify)
        except ModelError as error:
            problem = str(error)
        try:
            return use(STAND_IN_SOURCE, [STAND_IN_FILES], notify, lambda at: _stand_in(at, target))
        except ModelError as error:
            raise ModelError(f"{problem}, and {error}") from None

    return build


def _stand_in(source: Path, target: str) -> dict[str, Any]:
    from mpfs.embeddings import derive

    built = Path(target, "built")
    try:
        with _quiet():
            derive.build(source, plain_tokenizer(source / "tokenizer.json"), built)
    except Exception as error:  # safetensors and tokenizers raise bare exceptions
        raise ModelError(f"{STAND_IN_SOURCE} cannot be read ({error})") from None
    facts = _prepare(built, target, f"static vectors built from {STAND_IN_SOURCE}")
    disk.remove_tree(str(built))
    return facts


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
        "id": f"{zlib.crc32(data, zlib.crc32(files['tokenizer.json'])):08x}",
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
