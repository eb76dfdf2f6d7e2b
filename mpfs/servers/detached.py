"""Work that a hook leaves to a process of its own, so that no prompt waits for it."""

import contextlib
import os
import subprocess
import sys
import time

from mpfs.errors import MpfsError
from mpfs.runtime.connection import connect
from mpfs.runtime.options import DETACHED
from mpfs.store import home

_ONE_PREPARATION_IN = 120.0


def start(job: str, vault: str, agent: str | None) -> None:
    if job == "prepare" and not _claim(vault):
        return
    # Without -P, a folder named mpfs in the user's project would be run in our place.
    command = [sys.executable, "-P", "-m", __name__, job, vault, agent or ""]
    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def _marker(vault: str) -> str | None:
    folder = next(home.writable("cache", "index", home.name_for(vault)), None)
    return folder and f"{folder}/preparing"


def _claim(vault: str) -> bool:
    """Take on preparing a vault. False while another is at it, or if no work can be kept."""
    marker = _marker(vault)
    if marker is None:
        return False
    with contextlib.suppress(OSError):
        if time.time() - os.path.getmtime(marker) < _ONE_PREPARATION_IN:
            return False
    with open(marker, "wb"):
        return True


def _run(job: str, path: str, agent: str) -> None:
    from mpfs.capture.operations import drain
    from mpfs.review import maintenance

    connection = connect(DETACHED, path, agent, lambda message: None)
    with contextlib.closing(connection.workspace):
        if job == "capture":
            drain(connection)
        else:
            connection.run(maintenance.prepare)
            if marker := _marker(path):
                os.unlink(marker)


if __name__ == "__main__":
    with contextlib.suppress(MpfsError, OSError):
        _run(*sys.argv[1:])
