"""Where an index lives, and noticing that something else has changed its files.

A vault has an index for each format, so releases that share a cache leave each other's alone.
In it each build has a numbered folder, and the highest number is in use. An index that is
damaged, or locked by a process that has stopped, is never repaired or waited for: the next number
is started beside it, and every process moves over when it notices.

Neither tantivy nor the vectors check what they read: a damaged file gives wrong answers, a panic,
or a bus error. So a seal notes the sizes and times of their files after each update.
"""

import contextlib
import os
import time
from collections.abc import Iterator

from mpfs.index.catalog import VERSION, Catalog, DamagedError
from mpfs.store import disk, home

_UNUSED_FOR = 30 * 24 * 3600.0


class Generations:
    def __init__(self, root: str) -> None:
        self._homes = home.writable("cache", "index", f"{home.name_for(root)}-{VERSION}")
        self.base = next(self._homes, None)
        self.folder: str | None = None
        self._number = 0
        self._inode: int | None = None

    def open(self, *, hurried: bool) -> Catalog:
        """The newest catalog. With nowhere to write, it is in memory and `folder` is None."""
        if self.base is None:
            self.folder = None
            return Catalog(None)
        self._number = self._newest()
        self.folder = f"{self.base}/{self._number}"
        os.makedirs(self.base, 0o700, exist_ok=True)
        os.makedirs(self.folder, 0o700, exist_ok=True)
        path = f"{self.folder}/catalog.db"
        if os.path.exists(f"{self.folder}/text") and not (
            os.path.exists(path) and os.path.getsize(path)
        ):
            raise DamagedError
        catalog = Catalog(self.folder, hurried=hurried)
        self._inode = self._catalog_inode()
        self._note_use()
        return catalog

    @property
    def is_first(self) -> bool:
        return self._number == 1

    def is_current(self) -> bool:
        return self.base is None or (
            not self.is_replaced() and self._catalog_inode() == self._inode
        )

    def is_replaced(self) -> bool:
        """Whether another process has started a newer index than the one that was opened."""
        return self.base is not None and self._newest() != self._number

    def start_again(self, *, if_current: bool = False) -> bool:
        """Begin an empty index. Of several processes that try at once, one is told that it did."""
        if self.base is None:
            return True
        number = (self._number if if_current else self._newest()) + 1
        os.makedirs(self.base, 0o700, exist_ok=True)
        try:
            os.mkdir(f"{self.base}/{number}", 0o700)
        except FileExistsError:
            return False
        for old in self._numbers():
            if old < number:
                disk.remove_tree(f"{self.base}/{old}")
        return True

    def move_on(self) -> None:
        """Use the next place for an index, since this disk will not hold one."""
        self.base = next(self._homes, None)

    def remove_unused(self) -> None:
        """Remove the indexes, of any vault or release, in which nothing has changed for a month."""
        self._note_use()
        for index in _every_index():
            builds = [f"{index}/{name}" for name in disk.names_in(index)]
            files = (f"{build}/{name}" for build in builds for name in disk.names_in(build))
            with contextlib.suppress(OSError):  # a file that has just gone is a sign of use
                times = map(os.path.getmtime, (index, *builds, *files))
                if all(time.time() - used > _UNUSED_FOR for used in times):
                    disk.remove_tree(index)

    def _note_use(self) -> None:
        with contextlib.suppress(OSError):
            os.utime(self.base or "")

    def _numbers(self) -> list[int]:
        return [int(name) for name in disk.names_in(self.base or "") if name.isdecimal()]

    def _newest(self) -> int:
        return max(self._numbers(), default=1)

    def _catalog_inode(self) -> int | None:
        try:
            return os.stat(f"{self.folder}/catalog.db").st_ino
        except OSError:
            return None


def remove_all(root: str, *, but: str | None = None) -> None:
    """Remove a vault's indexes of every format."""
    for index in _every_index():
        if os.path.basename(index).startswith(home.name_for(root)) and index != but:
            disk.remove_tree(index)


def _every_index() -> Iterator[str]:
    for folder in home.candidates("cache", "index"):
        yield from (os.path.join(folder, name) for name in disk.names_in(folder))


def check_seal(folder: str | None) -> None:
    """Raise DamagedError if the files differ from their seal. During an update there is none."""
    if folder is None or not (seal := _seal(folder)):
        return
    if seal.partition(b" ")[0] != _sealed_state(folder) and _seal(folder) == seal:
        raise DamagedError


@contextlib.contextmanager
def unsealed(folder: str | None) -> Iterator[None]:
    """Lift the seal for an update, and renew it after. The caller holds the write lock."""
    if folder is None:
        yield
        return
    check_seal(folder)
    disk.remove_tree(f"{folder}/seal")
    yield
    with contextlib.suppress(OSError):
        # The random part tells this seal from an earlier one of the same state.
        disk.write_new(f"{folder}/seal", _sealed_state(folder) + b" " + os.urandom(8), sync=False)


def _seal(folder: str) -> bytes:
    try:
        with open(f"{folder}/seal", "rb", buffering=0) as file:
            return file.read(64)
    except OSError:
        return b""


def _sealed_state(folder: str) -> bytes:
    names = [n for n in disk.names_in(folder) if n.startswith("vectors") and "." not in n]
    names += [f"text/{n}" for n in disk.names_in(f"{folder}/text") if not n.startswith(".")]
    total = 0
    for name in names:
        with contextlib.suppress(OSError):
            status = os.stat(f"{folder}/{name}")
            total += hash((status.st_size, status.st_mtime_ns))
    return b"%d" % total
