"""Noticing that something else has changed tantivy's files or the vectors.

Neither checks what it reads: a damaged file gives wrong answers, a panic, or a bus error. So the
sizes and times of those files are noted after each update, and compared before they are used.
"""

import contextlib
import os
from collections.abc import Iterator

from mpfs.index.catalog import DamagedError
from mpfs.store import disk


def check(folder: str | None) -> None:
    """While an update is under way there is no seal, and nothing to compare."""
    if folder is None or not (seal := _read(folder)):
        return
    if seal.partition(b" ")[0] != _state(folder) and _read(folder) == seal:
        raise DamagedError


@contextlib.contextmanager
def opened(folder: str | None) -> Iterator[None]:
    """Around an update. The caller holds the catalog's write lock."""
    if folder is None:
        yield
        return
    check(folder)
    disk.remove_tree(f"{folder}/seal")
    yield
    with contextlib.suppress(OSError):
        # The random part tells this seal from an earlier one of the same state.
        disk.write_new(f"{folder}/seal", _state(folder) + b" " + os.urandom(8), sync=False)


def _read(folder: str) -> bytes:
    try:
        with open(f"{folder}/seal", "rb", buffering=0) as file:
            return file.read(64)
    except OSError:
        return b""


def _state(folder: str) -> bytes:
    names = [n for n in disk.names_in(folder) if n.startswith("vectors") and "." not in n]
    names += [f"text/{n}" for n in disk.names_in(f"{folder}/text") if not n.startswith(".")]
    total = 0
    for name in names:
        with contextlib.suppress(OSError):
            status = os.stat(f"{folder}/{name}")
            total += hash((status.st_size, status.st_mtime_ns))
    return b"%d" % total
