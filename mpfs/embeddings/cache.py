"""Models kept in the user's cache: each is fetched and prepared once, then only read.

A prepared model is a folder with a `model.json` that lists its files' sizes. It is built under
another name and renamed when complete, and one that no longer matches the list is built again.
"""

import contextlib
import json
import os
import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from mpfs.errors import ModelError
from mpfs.store import disk, home

Notify = Callable[[str], None]
Builder = Callable[[str, Notify], dict[str, Any]]
"""Fills the given folder and returns facts about the model. Raises ModelError."""

_RETRY_AFTER = 24 * 3600.0
# A bare name is never a folder: a cloned repository could hold one that is named like a model.
_RELATIVE = ("./", "../", ".\\", "..\\")

_RECIPES = {"encoder": "2"}
"""Releases share the cache, and each must find only models that it would have made. So raise a
number when a model is prepared differently: `KIND` if it is named in the settings, and
`default KIND` if it is the default, or its pin changes. Its users then need the hub again."""


class Prepared(NamedTuple):
    folder: str
    facts: dict[str, Any]

    def checked(self) -> dict[str, bytes]:
        """The files that `store` wrote, by name. Raises ValueError if one has changed."""
        files = {}
        for name, checksum in self.facts["checksums"].items():
            with open(f"{self.folder}/{name}", "rb") as file:
                files[name] = file.read()
            if zlib.crc32(files[name]) != checksum:
                raise ValueError(name)
        return files

    def discard(self) -> None:
        """Mark a model that would not load, so that it is prepared again."""
        with contextlib.suppress(OSError):
            os.unlink(f"{self.folder}/model.json")


class Slot:
    """The place of one model in the cache. `source` is a name, or a path on this machine."""

    def __init__(self, kind: str, source: str) -> None:
        self.source = os.path.expanduser(source)
        self.is_local = os.path.isabs(self.source) or source.startswith(_RELATIVE)
        identity = _fingerprint(self.source) if self.is_local else source
        recipe = _RECIPES.get(kind if source else f"default {kind}", "")
        self._name = f"{kind}{recipe}-{zlib.crc32(os.fsencode(identity)):08x}"

    def ready(self) -> Prepared | None:
        return next(
            filter(None, map(_complete, home.candidates("cache", "models", self._name))), None
        )

    def failure(self) -> str | None:
        """Why the last attempt failed, if it is too soon for another."""
        for path in home.candidates("cache", "models", f"{self._name}.failed"):
            with (
                contextlib.suppress(OSError),
                open(path, encoding="utf-8", errors="replace") as file,
            ):
                if time.time() - os.path.getmtime(path) < _RETRY_AFTER:
                    return file.read()
        return None

    def prepare(self, build: Builder, notify: Notify) -> Prepared:
        """Build the model now. A failure is remembered, so that later commands do not wait."""
        base = next(home.writable("cache", "models"), None)
        if base is None:
            raise ModelError("there is no writable folder for models; set MPFS_HOME to one")
        target, draft = f"{base}/{self._name}", f"{base}/{self._name}.{os.urandom(4).hex()}"
        if os.path.exists(target) and not _complete(target):
            notify("a stored model is incomplete; preparing it again")
            disk.remove_tree(target)
        self._sweep(base)
        try:
            if self.is_local and not os.path.exists(self.source):
                raise ModelError(f"{self.source} does not exist; check the path in your settings")
            os.mkdir(draft)
            facts = build(draft, notify)
            sizes = {name: os.path.getsize(f"{draft}/{name}") for name in os.listdir(draft)}
            for name in sizes:
                disk.sync_file(f"{draft}/{name}")
            disk.write_new(f"{draft}/model.json", json.dumps(facts | {"sizes": sizes}).encode())
            with contextlib.suppress(OSError):  # another process was first
                os.rename(draft, target)
        except (ModelError, OSError) as error:
            with (
                contextlib.suppress(OSError),
                open(f"{target}.failed", "w", encoding="utf-8") as file,
            ):
                file.write(str(error))
            raise ModelError(str(error)) from None
        finally:
            disk.remove_tree(draft)
        if prepared := _complete(target):
            disk.remove_tree(f"{target}.failed")
            return prepared
        raise ModelError(f"{target} cannot be written; delete it and try again")

    def _sweep(self, base: str) -> None:
        """Remove the drafts of processes that were killed."""
        for name in disk.names_in(base):
            with contextlib.suppress(OSError):
                is_old = time.time() - os.path.getmtime(f"{base}/{name}") > _RETRY_AFTER
                if is_old and name.startswith(f"{self._name}."):
                    disk.remove_tree(f"{base}/{name}")


def store(folder: str, files: dict[str, bytes]) -> dict[str, int]:
    """Write files of a model that is being built, and return their `checksums` for its facts."""
    for name, content in files.items():
        with open(f"{folder}/{name}", "wb") as file:
            file.write(content)
    return {name: zlib.crc32(content) for name, content in files.items()}


def _complete(folder: str) -> Prepared | None:
    try:
        with open(f"{folder}/model.json", "rb") as file:
            facts = json.load(file)
        whole = all(os.path.getsize(f"{folder}/{n}") == size for n, size in facts["sizes"].items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    return Prepared(folder, facts) if whole else None


def _fingerprint(path: str) -> str:
    """What changes when a model's files do, those in `onnx/` and `1_Pooling/` too."""
    files = [os.path.join(path, name) for name in sorted(disk.names_in(path))] or [path]
    files += [f"{each}/{name}" for each in files for name in sorted(disk.names_in(each))]
    sizes = [(s.st_size, s.st_mtime_ns) for s in map(os.stat, filter(os.path.isfile, files))]
    return f"{os.path.realpath(path)} {sizes}"
