"""The server's end of the hook socket."""

import contextlib
import marshal
import os
import re
import socket
import threading
from collections.abc import Callable, Iterable

from mpfs.runtime.connection import Connection
from mpfs.servers.hooks import answer, link
from mpfs.servers.hooks.call import Call

_CALL_WITHIN = 2.0


class Listener:
    """Answers the hooks of `project` from whichever of the open `connections` they are meant for.

    Where there can be no socket it does nothing, and hooks answer by themselves.
    """

    def __init__(self, project: str, connections: Callable[[], Iterable[Connection]]) -> None:
        self._connections = connections
        self._installed = link.installation()
        self._name = f"{link.prefix(project, self._installed)}{os.getpid()}"
        self._server: socket.socket | None = None

    def __enter__(self) -> "Listener":
        if folder := link.folder():
            with contextlib.suppress(OSError):
                self._listen(folder)
        return self

    def __exit__(self, *error: object) -> None:
        if self._server:
            with self._server, contextlib.suppress(OSError):
                os.unlink(self._server.getsockname())
                self._server.shutdown(socket.SHUT_RDWR)  # ends the wait for the next hook

    def _listen(self, folder: str) -> None:
        os.makedirs(folder, 0o700, exist_ok=True)
        if not link.is_private(folder):
            return
        _remove_abandoned(folder)
        address = f"{folder}/{self._name}"
        server = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        server.bind(address)
        self._server = server
        os.chmod(address, 0o600)
        server.listen()
        threading.Thread(target=self._accept, args=(server,), daemon=True).start()

    def _accept(self, server: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                hook, _ = server.accept()
                threading.Thread(target=self._serve, args=(hook,), daemon=True).start()

    def _serve(self, hook: socket.socket) -> None:
        """After any fault the hook tries by itself, and reports the fault if it meets it too."""
        with hook, contextlib.suppress(Exception):
            hook.settimeout(_CALL_WITHIN)
            hook.sendall(link.GREETING)
            installed, values, data = marshal.loads(link.read_all(hook))
            if installed == self._installed:
                said = answer.in_server(Call.received(values), data, self._connections())
                hook.sendall(marshal.dumps(said))


def _remove_abandoned(folder: str) -> None:
    """Remove the sockets of servers that were killed."""
    for name in os.listdir(folder):
        found = re.fullmatch(r"(?:[0-9a-f]{8}-){2}(\d{1,9})", name)
        if found and not _is_another_process(int(found[1])):
            with contextlib.suppress(OSError):
                os.unlink(f"{folder}/{name}")


def _is_another_process(number: int) -> bool:
    try:
        os.kill(number, 0)
    except OSError:
        return False
    return number != os.getpid()
