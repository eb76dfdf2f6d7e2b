"""What the MCP server and the sidecar share: one vault, kept current, and bounded input."""

import contextlib
import ctypes
import os
import re
import sys
import threading
import time
from typing import BinaryIO

from mpfs import limits
from mpfs.errors import MpfsError, VaultError
from mpfs.runtime.connection import Connection, connect
from mpfs.runtime.options import SERVER
from mpfs.servers.hooks import worktrees
from mpfs.servers.hooks.listener import Listener
from mpfs.servers.indexer import Indexer
from mpfs.store.layout import find
from mpfs.text.display import printable
from mpfs.vault import Vault

_M_ARENA_MAX = -8
TOO_LONG = f"the request is longer than {limits.REQUEST_BYTES >> 20} MB; send less at once"


class Host:
    """Keeps a vault open for a server. It starts even with none, and finds one made later.

    With `serves_agent`, it answers the agent's hooks too, and follows it into another worktree.
    """

    def __init__(self, path: str | None, agent: str | None, *, serves_agent: bool = True) -> None:
        self._path, self._agent, self._serves_agent = path, agent, serves_agent
        self._start, self._started = os.environ.get("CLAUDE_PROJECT_DIR"), time.time()
        self._first: Connection | None = None
        self._entered: Connection | None = None
        self._lock = threading.Lock()
        self._closing, self._leaving = contextlib.ExitStack(), contextlib.ExitStack()

    def __enter__(self) -> "Host":
        _share_one_heap()
        if problem := self.problem():
            say(problem)
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()
        self._leaving.close()

    def vault(self) -> Vault:
        return Vault(self.connection())

    def connection(self) -> Connection:
        """The connection, or an error that says why there is nothing to serve."""
        with self._lock:
            first = self._first
            if first is None or self._has_outgrown(first):
                first = self._open()
            connection = self._follow_agent(first) if self._serves_agent else first
        settings = connection.settings()
        if not settings.enabled:
            raise VaultError(f"memory is off: `enabled` is false in {settings.origins['enabled']}")
        return connection

    def problem(self) -> str | None:
        try:
            self.vault()
        except MpfsError as error:
            return str(error)
        return None

    def _has_outgrown(self, first: Connection) -> bool:
        """Whether only the personal vault was there, and the project now has one."""
        if not first.layout.is_placeholder:
            return False
        return not find(self._path, self._start, or_personal=True).is_placeholder

    def _open(self) -> Connection:
        first = connect(SERVER, self._path, self._agent, say, start=self._start)
        self._closing.close()
        self._first = first
        self._closing.enter_context(Indexer(first))
        if self._serves_agent:
            listener = Listener(first.layout.project, lambda: filter(None, (first, self._entered)))
            self._closing.enter_context(listener)
        return first

    def _follow_agent(self, first: Connection) -> Connection:
        """The connection to the worktree that the agent last called from. Only that one is kept."""
        layout = worktrees.entered(first.layout, self._started)
        if layout is None:
            return first
        if self._entered is None or self._entered.layout != layout:
            entered = Connection.open(layout, SERVER, self._agent, first.caller.notices)
            self._leaving.close()
            self._entered = entered
            self._leaving.callback(entered.workspace.close)
            self._leaving.enter_context(Indexer(entered))
        return self._entered


def say(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"mpfs: {printable(message)}", file=sys.stderr, flush=True)


def read_line(source: BinaryIO) -> tuple[bytes, bool]:
    """The next line, and whether it is whole. Of one that is too long, the two ends are kept."""
    line = source.readline(limits.REQUEST_BYTES)
    if len(line) < limits.REQUEST_BYTES or line.endswith(b"\n"):
        return line, True
    head, tail = line[:200], line[-200:]
    while not tail.endswith(b"\n") and (more := source.readline(1 << 20)):
        tail = (tail + more)[-200:]
    return head + tail, False


def request_id(fragment: bytes) -> int | str | None:
    """The id of a request that cannot be parsed, so that its sender is not left waiting."""
    found = re.search(rb'"id"\s*:\s*(?:(-?\d{1,18})|"([\w .:-]{0,80})")', fragment)
    if found is None:
        return None
    return int(found[1]) if found[1] else found[2].decode()


def _share_one_heap() -> None:
    """Have glibc keep one heap for all threads. Ours take turns, so more only cost some 20 MB."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
