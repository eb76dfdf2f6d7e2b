"""The right to write in a vault, which can be taken from a holder that has stopped.

The holder owns the folder `private/.work/held/<token>`. Every change that it makes is a rename
into or out of that folder. To take over, a waiter renames the folder to its own token, and from
that moment the old holder can change nothing, even if it was only paused. So taking over is
always safe, and the timeouts below decide only how long anyone waits. No system lock is used:
this works the same on every platform, and between processes with different home folders.
"""

import _thread
import contextlib
import errno
import functools
import os
import time
import zlib

from mpfs.store import disk
from mpfs.store.paths import inside

PLAN, UNDO, RECEIPT = ".plan", ".undo", ".done"
"""Endings of the files that `transaction.Plan` names after a token."""

_PATIENCE = 2.0
_PATIENCE_WITH_THE_DEAD = 0.05
_LITTER_AFTER = 7 * 24 * 3600.0
_MOST_FAULTS = 50
_BEAT = 0.2
_MOST_BEATS = 150  # a holder that hangs, on a full pipe say, counts as stopped after that


class Heartbeat:
    """Touches a folder from now until `stop`, to tell a slow holder of a lock from a stopped one.

    A process that is paused or killed touches nothing, so a waiter needs only watch that folder's
    time.
    """

    def __init__(self, folder: str) -> None:
        self._running = _thread.allocate_lock()
        self._running.acquire()
        # `threading` would wait for the thread to start, which a busy machine makes slow.
        with contextlib.suppress(RuntimeError):
            _thread.start_new_thread(self._beat, (folder,))

    def stop(self) -> None:
        self._running.release()

    def _beat(self, folder: str) -> None:
        for _ in range(_MOST_BEATS):
            if self._running.acquire(timeout=_BEAT):
                return
            with contextlib.suppress(OSError):
                os.utime(folder)


class Silence:
    """How long a waiter has seen no sign of life. Its own pauses do not count."""

    def __init__(self) -> None:
        self._sign: object = None
        self._length, self._looked = 0.0, time.monotonic()

    def length(self, sign: object) -> float:
        now = time.monotonic()
        self._length = self._length + min(now - self._looked, _BEAT) if sign == self._sign else 0.0
        self._sign, self._looked = sign, now
        return self._length


def last_beat(folder: str) -> float | None:
    try:
        return os.lstat(folder).st_mtime
    except OSError:
        return None


class Lease:
    """One turn at writing: acquire it once, and then release it."""

    def __init__(self, base: str) -> None:
        self.base = base
        self.token = f"{os.getpid()}-{_machine()}-{os.urandom(6).hex()}"
        self.work = f"{base}/private/.work"
        self._held = f"{self.work}/held"
        self._waiting = f"{self.work}/{self.token}"
        self.folder = f"{self._held}/{self.token}"
        self._pulse: Heartbeat | None = None
        self._is_inside = False

    def acquire(self) -> bool:
        """Wait for the lease. True if it was taken over, along with what its holder left."""
        inside(self.base, "private/.work/held/token")
        self._is_inside = True
        self._prepare()
        silence, faults = Silence(), 0
        while True:
            try:
                if (is_new := self._enter()) or self._take_over(silence):
                    self._pulse = Heartbeat(self.folder)
                    return not is_new
            except OSError:  # on Windows, an open file stops its folder from being renamed
                faults += 1
                if faults > _MOST_FAULTS:
                    raise
            time.sleep(0.0005 + os.urandom(1)[0] / 64_000)

    def is_held(self) -> bool:
        return os.path.isdir(self.folder)

    def is_abandoned(self) -> bool:
        """Whether the holder has died, or has gone silent in the middle of a change."""
        return any(self._has_left(token) for token in disk.names_in(self._held))

    def plan_name(self) -> str | None:
        return _plan_in(self.folder)

    def release(self, *, drop_plan: bool = False) -> None:
        """Give the lease up.

        A change that is neither finished nor undone stays, for whoever takes the lease over.
        """
        if not self._is_inside:  # tidying up behind a link would empty someone else's folder
            return
        if self._pulse:
            self._pulse.stop()
            self._pulse = None
        disk.remove_tree(self._waiting)
        if drop_plan or not self.plan_name():
            # In one step, since a plan that had lost some of its files would look partly done.
            with contextlib.suppress(OSError):
                os.rename(self.folder, self._waiting)
            with contextlib.suppress(OSError):
                os.rmdir(self._held)
            disk.remove_tree(self._waiting)
            self._sweep()

    def _prepare(self) -> None:
        protect_private(self.base)
        os.makedirs(f"{self._waiting}/{self.token}", exist_ok=True)

    def _enter(self) -> bool:
        try:
            os.rename(self._waiting, self._held)
        except FileNotFoundError:  # `git clean` removed the folder
            self._prepare()
            return False
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            if os.name == "nt":  # it renames onto no folder, not even an empty one
                with contextlib.suppress(OSError):
                    os.rmdir(self._held)
            return False
        return True

    def _take_over(self, silence: Silence) -> bool:
        token = min(disk.names_in(self._held), default=None)
        theirs = f"{self._held}/{token}"
        silent = silence.length((token, last_beat(theirs)))
        if token is None or silent < _PATIENCE_WITH_THE_DEAD:
            return False
        if silent < _PATIENCE and not self._has_left(token):
            return False
        with contextlib.suppress(FileNotFoundError):  # another waiter was first
            if os.path.isdir(theirs) and not os.path.islink(theirs):
                os.rename(theirs, self.folder)
                return True
            os.unlink(theirs)
        return False

    def _has_left(self, token: str) -> bool:
        theirs = f"{self._held}/{token}"
        return _is_dead(token) or (_age(theirs) > _PATIENCE and bool(_plan_in(theirs)))

    def _sweep(self) -> None:
        """Remove what killed processes left: it may hold the text of a fact."""
        for name in disk.names_in(self.work):
            path = f"{self.work}/{name}"
            is_orphan = not name.endswith(RECEIPT) and _is_dead(name)
            if name != "held" and (is_orphan or _age(path) > _LITTER_AFTER):
                disk.remove_tree(path)


def protect_private(base: str) -> None:
    """Have git ignore all of `private/`. Call it before anything is put there."""
    path = f"{base}/private/.gitignore"
    if os.path.islink(path):  # a clone may bring one, or rules that ignore less
        os.unlink(path)
    elif (disk.read(path, 4096) or b"").splitlines()[-1:] == [b"*"]:
        return
    os.makedirs(f"{base}/private", exist_ok=True)
    with open(path, "wb") as file:
        file.write(b"*\n")


def _plan_in(folder: str) -> str | None:
    return next((name for name in disk.names_in(folder) if name.endswith((PLAN, UNDO))), None)


def _age(path: str) -> float:
    beat = last_beat(path)
    return 0.0 if beat is None else time.time() - beat


@functools.cache
def _machine() -> str:
    """A name for where a process id holds: a container cannot see its neighbours' processes."""
    name = os.uname().nodename if hasattr(os, "uname") else ""
    with contextlib.suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def _is_dead(token: str) -> bool:
    """Whether a token's process is certainly gone, or the token is no process's."""
    try:
        process, machine, _ = token.split("-")
        if machine == _machine() and os.name != "nt":  # there, signal 0 is Ctrl-C
            os.kill(int(process), 0)
    except PermissionError:
        return False
    except (OSError, ValueError, OverflowError):
        return True
    return False
