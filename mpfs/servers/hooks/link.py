"""Where a running server listens for hooks, and the hook's end of that socket.

A socket is named PROJECT-INSTALLATION-PID, in a folder that only this user can open. The server
greets, the hook sends its call, and the server sends the answer, or None to decline. So a server
that is stopped is soon passed over, and finds no old call to answer when it goes on.
"""

import _socket  # `socket` would take longer to import than a server takes to answer
import marshal
import os
import stat
import time
import zlib

import mpfs
from mpfs.servers.hooks.call import Call

GREETING = b"+"
_GREETING_WITHIN = 0.25
_ANSWER_WITHIN = 2.0
_HOMES = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
_ANY_VALUE_WILL_DO = ("MPFS_AGENT", "MPFS_WATCH")


def folder() -> str | None:
    """The sockets' folder. It ignores TMPDIR, which a client may hide from its server."""
    return f"/tmp/mpfs-{os.getuid()}" if hasattr(_socket, "AF_UNIX") and os.name != "nt" else None


def is_private(path: str) -> bool:
    status = os.lstat(path)
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return is_ours and not status.st_mode & 0o077


def installation() -> str:
    """The code and the environment. Two processes that agree on these give the same answers."""
    variables = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name in _HOMES or (name.startswith("MPFS_") and name not in _ANY_VALUE_WILL_DO)
    )
    return repr((mpfs.__version__, mpfs.__file__, os.stat(mpfs.__file__).st_mtime_ns, variables))


def prefix(project: str, installed: str) -> str:
    return "".join(f"{zlib.crc32(os.fsencode(text)):08x}-" for text in (project, installed))


def ask(call: Call, data: bytes) -> tuple[str, str] | None:
    """A server's output and warning, or None if no server gives them in time."""
    try:
        installed = installation()
        addresses = _addresses(call, installed)
    except OSError:
        return None
    call.deadline = time.time() + _ANSWER_WITHIN
    message = marshal.dumps((installed, vars(call), data))
    for address in addresses:
        try:
            if answer := _exchange(address, message, call.deadline):
                return answer
        except (OSError, EOFError, ValueError):  # stopped, killed or slow
            continue
    return None


def read_all(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def _addresses(call: Call, installed: str) -> list[str]:
    """The servers of the projects that the hook may be in, the nearest first."""
    sockets = folder()
    if sockets is None or not is_private(sockets):
        return []
    prefixes = []
    for start in filter(None, (call.vault, call.folder, call.project)):
        place, below = os.path.realpath(os.path.expanduser(start)), ""
        while place != below:
            prefixes.append(prefix(place, installed))
            place, below = os.path.dirname(place), place
    names = os.listdir(sockets)
    return [f"{sockets}/{n}" for p in dict.fromkeys(prefixes) for n in names if n.startswith(p)]


def _exchange(address: str, message: bytes, deadline: float) -> tuple[str, str] | None:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(min(_GREETING_WITHIN, deadline - time.time()))
        connection.connect(address)
        if connection.recv(1) != GREETING:
            return None
        connection.settimeout(deadline - time.time())
        connection.sendall(message)
        connection.shutdown(_socket.SHUT_WR)
        answer: tuple[str, str] | None = marshal.loads(read_all(connection))
        return answer
    finally:
        connection.close()
