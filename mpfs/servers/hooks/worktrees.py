"""Telling an MCP server that its agent has entered another worktree.

Claude Code leaves its servers in the folder where it started, and only its hooks learn of the
move. They leave a note, named for the vault that the agent came from and for the client's process.
"""

import contextlib
import os
import time

from mpfs.errors import MpfsError
from mpfs.servers.hooks.call import Call
from mpfs.store import disk, home, layout
from mpfs.store.layout import Layout
from mpfs.text.dates import DAY


def note(call: Call, current: Layout) -> None:
    with contextlib.suppress(MpfsError, OSError):
        origin = os.path.dirname(current.private)  # the main worktree's vault
        if call.project:
            origin = layout.find(call.vault, call.project).root
        path, said = _file(origin, call.client_process), os.fsencode(current.root)
        if origin == current.root:
            os.unlink(path)
        elif disk.read(path, len(said), path) == said:
            os.utime(path)
        elif folder := next(home.writable("cache", "hooks"), None):
            disk.replace(path, said)
            for entry in os.scandir(folder):
                if entry.name.endswith(".worktree") and time.time() - entry.stat().st_mtime > DAY:
                    os.unlink(entry.path)


def entered(origin: Layout, since: float) -> Layout | None:
    """This vault in the worktree that this process's client has gone to since that time."""
    for process in (str(os.getppid()), ""):
        path = _file(origin.root, process)
        with contextlib.suppress(MpfsError, OSError, ValueError), open(path, "rb") as file:
            found = layout.find(os.fsdecode(file.read()))
            is_same_vault = found.private == origin.private
            if is_same_vault and os.fstat(file.fileno()).st_mtime >= since:
                return found
    return None


def _file(origin: str, process: str) -> str:
    name = f"{home.name_for(origin)}-{process if process.isdecimal() else 'any'}.worktree"
    return os.path.join(home.folder("cache"), "hooks", name)
