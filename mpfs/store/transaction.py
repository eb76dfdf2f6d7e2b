"""The one way in which a vault's files change: all of a change, or none of it.

An operation reads and writes in memory, under the lease. Its writes then become a `Plan`, whose
every step checks that its file still has the bytes that were read. So a save from an editor wins,
and the operation starts again.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from mpfs import limits
from mpfs.errors import FileError, MpfsError, StorageError, VaultError
from mpfs.model.fact import EXTENSIONS
from mpfs.model.fields import SCOPES
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.lease import PLAN, RECEIPT, UNDO, Lease
from mpfs.store.paths import inside

T = TypeVar("T")
Written = dict[str, bytes | None]
_ATTEMPTS = 20
_PLAN_BYTES = 64 * 1024 * 1024
_SYNC_TOGETHER = 16


class Transaction:
    """An operation's files.

    Reads see the transaction's own writes. Nothing reaches the disk before it is committed.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.written: Written = {}
        self._found: Written = {}

    def read(self, path: str) -> bytes | None:
        if path in self.written:
            return self.written[path]
        if path not in self._found:
            self._found[path] = disk.read(self.layout.guarded(path), limits.HISTORY_BYTES, path)
        return self._found[path]

    def put(self, path: str, data: bytes | None) -> None:
        """Write a file, or remove it with None. Add new files before changing old ones."""
        if data and len(data) > limits.HISTORY_BYTES:  # a copy of it would be cut short
            reason = f"would be larger than {limits.HISTORY_BYTES >> 20} MB; shorten it by hand"
            raise FileError(reason, path, kind="limit")
        if self.read(path) != data:
            self.written[path] = data

    def plans(self, leases: dict[str, Lease]) -> list["Plan"]:
        """The writes as a plan for each worktree.

        That which removes goes last: a crash leaves two files, never none.
        """
        parts: dict[str, list[FileStep]] = {}
        for path, data in self.written.items():
            if data != self._found[path]:
                step = FileStep(path, _digest(self._found[path]), _digest(data))
                parts.setdefault(self.layout.base(path), []).append(step)
        plans = [Plan(leases[base], steps, leases[base].token) for base, steps in parts.items()]
        return sorted(plans, key=lambda plan: any(step.after is None for step in plan.steps))


class ChangedError(Exception):
    """A file no longer has the bytes that were read."""


class FileStep(NamedTuple):
    path: str
    before: str | None  # digests; None is "no file"
    after: str | None


class Plan:
    """A change to the files of one vault folder, as renames that can be finished or taken back.

    For step `n`, the lease's folder holds the new bytes as `n` until they are moved into place, and
    the old bytes as `n.old` from then on. So that folder alone tells how far a change has come. A
    change of several steps is first written down as `<token>.plan`, renamed to `<token>.undo` when
    it is to be taken back, and whoever takes the lease over goes on with either.
    """

    def __init__(self, lease: Lease, steps: list[FileStep], author: str) -> None:
        self.lease, self.steps = lease, steps
        self.is_done = False
        self._file = f"{lease.folder}/{author}"
        self._receipt = f"{lease.work}/{author}{RECEIPT}"
        self._has_begun = self._is_written = False

    def stage(self, contents: Mapping[str, bytes | None]) -> None:
        """Put the new bytes on the disk. If it is full, this fails before anything has changed."""
        together = len(self.steps) >= _SYNC_TOGETHER
        staged = []
        for number, step in enumerate(self.steps):
            if (data := contents[step.path]) is not None:
                staged.append(self._new(number))
                disk.write_new(staged[-1], data, sync=not together)
                if step.before:
                    disk.keep_mode(self._target(step), staged[-1])
        if together:
            from concurrent.futures import ThreadPoolExecutor

            # From several threads, so that the disk flushes once for many files.
            with ThreadPoolExecutor(_SYNC_TOGETHER) as pool:
                list(pool.map(disk.sync_file, staged))
        disk.flush_drive(self.lease.folder)
        if any(_digest_of(self._target(step)) != step.before for step in self.steps):
            raise ChangedError

    def carry_out(self, *, write_down: bool) -> None:
        """Do the steps. `write_down` lets a successor go on if this process is killed."""
        if write_down:
            disk.write_new(self._file, json.dumps(self.steps).encode(), sync=False)
            self._is_written = True
            os.rename(self._file, self._file + PLAN)
        self._has_begun = True
        for number, step in enumerate(self.steps):
            self._do(number, step)
        self._settle()
        self.is_done = True

    def take_back(self) -> bool:
        """Undo the steps, last first. False if someone has changed one of their files since.

        Steps add before they remove, so stopping early leaves a file too many, never one too few.
        """
        if self._is_written and not os.path.lexists(self._file + UNDO):
            with contextlib.suppress(FileNotFoundError):
                os.rename(self._file + PLAN, self._file + UNDO)
        if not self.lease.is_held():
            return False
        self.is_done = False
        begun = list(enumerate(self.steps)) if self._has_begun else []
        is_whole = all(self._undo(number, step) for number, step in reversed(begun))
        self._settle()
        self.close()
        return is_whole

    def close(self) -> None:
        if self._is_written:
            with contextlib.suppress(OSError):
                os.unlink(self._file + (PLAN if self.is_done else UNDO))

    def take_receipt(self) -> None:
        """Learn whether the process that took the lease away has carried this plan out."""
        if os.path.lexists(self._receipt):
            self.is_done = True
            disk.remove_tree(self._receipt)

    def go_on(self, name: str) -> None:
        """Finish or take back the plan that an earlier holder wrote down under this file name."""
        self._has_begun = self._is_written = True
        with contextlib.suppress(OSError, MpfsError, ChangedError):
            if name.endswith(PLAN):
                for number, step in enumerate(self.steps):
                    if not self._was_done(number, step):
                        self._do(number, step)
                self._settle()
                self.is_done = True
                os.replace(self._file + PLAN, self._receipt)
                os.truncate(self._receipt, 0)
        if not self.is_done:
            self.take_back()

    def _do(self, number: int, step: FileStep) -> None:
        target, old = self._target(step), self._old(number)
        if step.before and step.after:
            _keep(target, old)
        if _digest_of(target) != step.before:
            raise ChangedError
        if step.after:
            self._put(self._new(number), target)
        else:
            disk.rename(target, old)
        # An editor may have written into the old file in the instant since it was checked.
        if step.before and _digest_of(old) not in (None, step.before):
            raise ChangedError

    def _undo(self, number: int, step: FileStep) -> bool:
        target, old = self._target(step), self._old(number)
        if not self._was_done(number, step) or (step.before and not os.path.lexists(old)):
            return True
        if _digest_of(target) != step.after:
            return False
        if step.before:
            self._put(old, target)
        else:
            disk.rename(target, self._new(number))
        return True

    def _was_done(self, number: int, step: FileStep) -> bool:
        if step.after:
            return not os.path.lexists(self._new(number))
        return os.path.lexists(self._old(number))

    def _put(self, source: str, target: str) -> None:
        try:
            disk.rename(source, target)
        except FileNotFoundError:
            if not self.lease.is_held():
                raise
            os.makedirs(os.path.dirname(target), exist_ok=True)
            disk.rename(source, target)

    def _settle(self) -> None:
        """Sync the folders that changed, new ones' parents too, and remove those left empty."""
        folders: dict[str, bool] = {}
        for step in self.steps:
            folder = step.path
            while folder := folder.rpartition("/")[0]:
                folders[folder] = folders.get(folder, False) or step.after is None
        for folder in sorted(folders, reverse=True):
            if folders[folder] and "/" in folder and self.lease.is_held():
                with contextlib.suppress(OSError):
                    os.rmdir(f"{self.lease.base}/{folder}")
            disk.sync_folder(f"{self.lease.base}/{folder}")
        disk.flush_drive(self.lease.base)

    def _target(self, step: FileStep) -> str:
        return f"{self.lease.base}/{step.path}"

    def _new(self, number: int) -> str:
        return f"{self.lease.folder}/{number}"

    def _old(self, number: int) -> str:
        return f"{self.lease.folder}/{number}.old"


def run(layout: Layout, operation: Callable[[Transaction], T]) -> tuple[T, Written]:
    """Run `operation` alone among writers, again if it must. Returns its result and its writes."""
    if Layout.at(layout.root).private != layout.private:
        raise VaultError(
            "the main checkout has moved since this vault was opened, and private facts with it; "
            "run `git worktree repair` there, and start this program again"
        )
    for _ in range(_ATTEMPTS):
        transaction = Transaction(layout)
        try:
            with _leased(layout) as leases:
                result = operation(transaction)
                plans = transaction.plans(leases)
                is_done = _commit(plans, transaction.written)
            if is_done or _resume(layout, plans, transaction.written):
                return result, transaction.written
        except ChangedError:
            continue
        except OSError as error:
            raise disk.storage_error(error, f"in {layout.root}") from None
    raise StorageError("another program keeps changing this fact; let it finish and try again")


def recover(layout: Layout) -> None:
    """Finish the write of a process that was killed."""
    with contextlib.suppress(OSError, MpfsError), _leased(layout):
        pass


@contextlib.contextmanager
def _leased(layout: Layout) -> Iterator[dict[str, Lease]]:
    with contextlib.ExitStack() as stack:
        yield {base: _take(base, stack) for base in layout.bases}


def _take(base: str, stack: contextlib.ExitStack) -> Lease:
    """Take the lease, with its folder empty: what an earlier holder left is dealt with first."""
    while True:
        lease = Lease(base)
        stack.callback(lease.release)
        if not lease.acquire():
            return lease
        _finish(lease)
        lease.release(drop_plan=True)


def _commit(plans: list[Plan], contents: Written) -> bool:
    """Carry the plans out.

    False if a lease was taken over meanwhile, so that the outcome is not yet known.
    """
    write_down = sum(len(plan.steps) for plan in plans) > 1
    try:
        for plan in plans:
            plan.stage(contents)
        for plan in plans:
            plan.carry_out(write_down=write_down)
    except BaseException as error:
        if _are_held(plans):
            with contextlib.suppress(OSError, MpfsError):
                all(plan.take_back() for plan in reversed(plans))
        if _are_held(plans) or not isinstance(error, Exception):
            raise
        return False
    for plan in plans:
        plan.close()
    return True


def _resume(layout: Layout, plans: list[Plan], contents: Written) -> bool:
    """Wait for whoever took over, and do what is left. False if nothing at all was done."""
    is_begun = False
    while True:
        with _leased(layout) as leases:
            for plan in plans:
                plan.take_receipt()
            is_begun = is_begun or any(plan.is_done for plan in plans)
            if not is_begun:
                return False
            left = [(leases[plan.lease.base], plan.steps) for plan in plans if not plan.is_done]
            plans = [Plan(lease, steps, lease.token) for lease, steps in left]
            if _commit(plans, contents):
                return True


def _are_held(plans: list[Plan]) -> bool:
    return all(plan.lease.is_held() for plan in plans)


def _finish(lease: Lease) -> None:
    """Go on with what the last holder left.

    A plan could have come with a clone, so it may touch nothing but YAML in the scopes.
    """
    if (name := lease.plan_name()) is None:
        return
    staged = (f"{lease.folder}/{each}" for each in disk.names_in(lease.folder))
    if any(os.path.islink(path) or os.path.isdir(path) for path in staged):
        return  # once in place, it could lead the next step out of the vault
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError, MpfsError):
        listed = json.loads(disk.read(f"{lease.folder}/{name}", _PLAN_BYTES) or b"")
        steps = [FileStep(str(path), before, after) for path, before, after in listed]
        for step in steps:
            inside(lease.base, step.path)
            if step.path.split("/")[0] not in SCOPES or not step.path.lower().endswith(EXTENSIONS):
                return
        Plan(lease, steps, os.path.splitext(name)[0]).go_on(name)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _digest_of(path: str) -> str | None:
    return _digest(disk.read(path, limits.HISTORY_BYTES))


def _keep(target: str, old: str) -> None:
    """A second name for the file, so that a late write into it is kept too; else a copy."""
    try:
        os.link(target, old)
    except OSError:
        disk.remove_tree(old)
        disk.write_new(old, disk.read(target, limits.HISTORY_BYTES) or b"")
        disk.keep_mode(target, old)
