"""The one way in which a vault's files change: all of a change, or none of it.

An operation reads and writes in memory, under the lease. Its writes then become a `Plan`, whose
every step checks that its file still has the bytes that were read. So a save from an editor wins,
and the operation starts again.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeVar

from mpfs import limits
from mpfs.errors import FileError, MpfsError, StorageError, VaultError
from mpfs.store import disk
from mpfs.store.layout import Layout
from mpfs.store.lease import Lease
from mpfs.store.plan import ChangedError, Plan, Step, digest, finish

T = TypeVar("T")
Written = dict[str, bytes | None]
_ATTEMPTS = 20


class Transaction:
    """Reads see the transaction's own writes. Nothing reaches the disk before it is committed."""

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

    def plans(self, leases: dict[str, Lease]) -> list[Plan]:
        """One for each worktree. That which removes goes last: a crash leaves two, never none."""
        parts: dict[str, list[Step]] = {}
        for path, data in self.written.items():
            if data != self._found[path]:
                step = Step(path, digest(self._found[path]), digest(data))
                parts.setdefault(self.layout.base(path), []).append(step)
        plans = [Plan(leases[base], steps, leases[base].token) for base, steps in parts.items()]
        return sorted(plans, key=lambda plan: any(step.after is None for step in plan.steps))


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
    """A lease whose folder is empty."""
    while True:
        lease = Lease(base)
        stack.callback(lease.release)
        if not lease.acquire():
            return lease
        finish(lease)
        lease.release(drop_plan=True)


def _commit(plans: list[Plan], contents: Written) -> bool:
    """False if a lease was taken over meanwhile, so that the outcome is not yet known."""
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
