"""Faults at each step of a write. A step is a call that changes the disk."""

import contextlib
import errno
import itertools
import os
import signal
import sqlite3
import threading
from pathlib import Path
from unittest import mock

from support import Clock, Repo

from mpfs import Vault
from mpfs.errors import StorageError
from mpfs.runtime import connection
from mpfs.runtime.caller import Notices
from mpfs.runtime.options import PYTHON
from mpfs.store import lease, transaction
from mpfs.store.layout import Layout

_CALLS = ("rename", "replace", "link", "unlink", "mkdir", "rmdir", "write", "fsync")
FAULTS = ("kill", "error", "interrupt", "outage", "pause")
WRITES = {
    "add": lambda vault: vault.remember("Glaze dries overnight.", scope="shared", namespace="a/b"),
    "update": lambda vault: vault.remember("The kiln fires at dusk.", key="kiln"),
    "delete": lambda vault: vault.forget("kiln"),
    "move": lambda vault: vault.move("kiln", "ovens/kiln"),
    "promote": lambda vault: vault.promote("diary", "shared"),
    "replace": lambda vault: vault.promote("private:wheel", "shared", replace=True),
    "demote": lambda vault: vault.promote("kiln", "private", confirm=True),
    "purge": lambda vault: vault.purge("kiln", confirm=True),
    "gc": lambda vault: vault.gc(),
    "import": lambda vault: vault.import_facts(
        [{"key": "kiln", "content": "Cold."}, {"content": "New."}]
    ),
}


@contextlib.contextmanager
def at_step(number, action, *, after=False, lasting=False, skip_idle=False):
    """Call `action(name)` at that step, and if `lasting` at every later one. Yields the hits.

    With `skip_idle`, a run of calls that leave the disk as it is counts as one step.
    """
    counter, hits, thread = itertools.count(), [], threading.get_ident()
    acting, was_idle = threading.Lock(), False

    def step(name, target):
        nonlocal was_idle
        if threading.get_ident() == thread and not acting.locked():
            is_idle = skip_idle and _is_idle(name, target)
            if was_idle and is_idle:
                return
            was_idle = is_idle
            count = next(counter)
            if count == number or (lasting and count > number):
                hits.append(name)
                with acting:
                    action(name)

    def wrap(name, call):
        def wrapped(*arguments, **options):
            if not after:
                step(name, arguments[0])
            result = call(*arguments, **options)
            if after:
                step(name, arguments[0])
            return result

        return wrapped

    class Connection(sqlite3.Connection):
        commit = wrap("sqlite", sqlite3.Connection.commit)
        __enter__ = wrap("sqlite", sqlite3.Connection.__enter__)

    connect = sqlite3.connect
    with (
        mock.patch.multiple(os, **{name: wrap(name, getattr(os, name)) for name in _CALLS}),
        mock.patch("sqlite3.connect", lambda *a, **how: connect(*a, **how, factory=Connection)),
    ):
        yield hits


def _is_idle(name, target):
    if name == "mkdir":
        return os.path.isdir(target) or not os.path.isdir(os.path.dirname(target))
    return name == "fsync"


def fail(name):
    if name == "sqlite":
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorname = "SQLITE_IOERR_FSYNC"
        raise error
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def interrupt(_):
    raise KeyboardInterrupt


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def fork(work):
    """Run `work` in a copy of this process, which exits with 0 if it returns."""
    if child := os.fork():
        return child
    code = 1
    try:
        work()
        code = 0
    finally:
        os._exit(code)


def is_killed_at(number, work):
    """False if `work` came to its end before that step."""

    def doomed():
        with at_step(number, die, skip_idle=True):
            work()

    code = os.waitstatus_to_exitcode(os.waitpid(fork(doomed), 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def impatient():
    """Take the lease over at once, as a waiter would after two seconds."""
    return mock.patch.multiple(lease, _PATIENCE=-1, _PATIENCE_WITH_THE_DEAD=-1)


class Scene:
    """A vault that is put back after each trial. Its clock stands still, so a write always
    gives the same bytes, and the whole vault can be compared with how it was or should be.
    """

    def __init__(self, repo, *, linked=False):
        self.repo = repo
        with self.open() as vault:
            for text in ("The kiln fires at dawn.", "The kiln fires at noon."):
                vault.remember(text, key="kiln", scope="shared")
            for text in ("An unsaid thought.", "The diary is blue."):
                vault.remember(text, key="diary")
            for scope in ("shared", "private"):
                vault.remember(f"The wheel is {scope}.", key="wheel", scope=scope)
            for name in ("clay", "slip"):
                vault.remember(f"The {name} is wet.", key=name, expires="2020-01-01")
        repo.commit()
        self.folders = [repo.vault]
        if linked:
            repo.git("worktree", "add", "-q", "../linked")
            self.repo = Repo(repo.path.parent / "linked")
            self.folders.append(self.repo.vault)
        self.before = self.files()

    def open(self):
        return Vault(
            connection.Connection.open(
                Layout.at(str(self.repo.vault)),
                PYTHON,
                None,
                Notices(lambda message: None),
                Clock(),
            )
        )

    def do(self, write):
        with self.open() as vault:
            write(vault)

    def files(self):
        """All but what is under `.work/`, and the `.gitignore` that comes with it."""
        found = {}
        for top in self.folders:
            for folder, below, names in os.walk(top):
                below[:] = [name for name in below if name != ".work"]
                for name in set(names) - {".gitignore"}:
                    with open(path := f"{folder}/{name}", "rb", buffering=0) as file:
                        found[path] = file.read()
        return found

    def put_back(self):
        self.take_over("")  # a lease that could not be released
        now = self.files()
        for path in map(Path, now.keys() - self.before.keys()):
            path.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)
        for path, data in self.before.items():
            if now.get(path) != data:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(data)

    def recovered(self):
        """The files and the listed facts, after nothing more than the next read."""
        with impatient(), self.open() as vault:
            facts = [(fact.path, fact.content) for fact in vault.list_facts(status="all")]
        return self.files(), facts

    def take_over(self, name):
        if name != "sqlite":
            with impatient():
                transaction.recover(Layout.at(str(self.repo.vault)))

    def attempt(self, write, fault, number):
        """`acknowledged`, `refused` or `unknown`; None if the write has no such step."""
        if fault == "kill":
            return "unknown" if is_killed_at(number, lambda: self.do(write)) else None
        action = {"interrupt": interrupt, "pause": self.take_over}.get(fault, fail)
        how = {"after": fault == "interrupt", "lasting": fault == "outage"}
        try:
            with at_step(number, action, **how) as hits:
                self.do(write)
        except KeyboardInterrupt:
            return "unknown"
        except StorageError:
            assert fault != "pause"
            return "refused" if fault == "error" else "unknown"
        return "acknowledged" if hits else None


def trials(scene, write, fault):
    """For each step in turn: what the caller was told, and `old`, `new` or else the files."""
    old = scene.recovered()
    scene.do(write)
    state = new = scene.recovered()
    assert old != new
    for number in itertools.count():
        scene.put_back()
        if state != old:
            assert scene.recovered() == old
        if (told := scene.attempt(write, fault, number)) is None:
            break
        state = scene.recovered()
        yield told, "old" if state == old else "new" if state == new else state[0]
    scene.put_back()


def is_sound(told, state):
    allowed = {"acknowledged": ["new"], "refused": ["old"], "unknown": ["old", "new"]}
    return state in allowed[told]
