"""Work that a hook leaves to a process of its own, so that no prompt waits for it."""

import contextlib
import os
import sys
import time

from mpfs.errors import MpfsError
from mpfs.index.generations import Generations
from mpfs.runtime.connection import connect
from mpfs.runtime.options import DETACHED

_ONE_PREPARATION_IN = 120.0
_MARKERS = {"prepare": "preparing", "names": "searching"}
"""The jobs that run one at a time, and the file by which each says that it is running."""


def start(job: str, vault: str, agent: str | None) -> None:
    if job in _MARKERS and not _claim(job, vault):
        return
    import subprocess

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


def _marker(job: str, vault: str) -> str | None:
    folder = Generations(vault).base
    return folder and f"{folder}/{_MARKERS[job]}"


def _claim(job: str, vault: str) -> bool:
    """Take on a job for a vault. False while another is at it, or if no work can be kept."""
    marker = _marker(job, vault)
    if marker is None:
        return False
    with contextlib.suppress(OSError):
        if time.time() - os.path.getmtime(marker) < _ONE_PREPARATION_IN:
            return False
    with open(marker, "wb"):
        return True


def _run(job: str, path: str, agent: str) -> None:
    from mpfs.capture.operations import drain
    from mpfs.review import dead_names, maintenance

    connection = connect(DETACHED, path, agent, lambda message: None)
    with contextlib.closing(connection.workspace):
        if job == "capture":
            drain(connection)
            return
        if job == "prepare":
            connection.run(maintenance.prepare)
        dead_names.catch_up(connection)
        if marker := _marker(job, path):
            os.unlink(marker)


if __name__ == "__main__":
    with contextlib.suppress(MpfsError, OSError):
        _run(*sys.argv[1:])
