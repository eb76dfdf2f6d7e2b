"""Hooks that meet another process at work on the catalog."""

import contextlib
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import hook

from mpfs.servers.hooks import answer
from mpfs.servers.hooks.call import Call


def reading(repo, number):
    given = {"file_path": str(repo.write(f"src/part{number}.py", "pass"))}
    return {"tool_name": "Read", "tool_input": given}


def pull(repo, size):
    for n in range(size):
        repo.fact(f"shared/{n}.yaml", f"content: Shelf {n} is oak.\napplies_to: [src/part{n}.py]\n")


@contextlib.contextmanager
def locked_catalog():
    (path,) = Path(os.environ["MPFS_HOME"]).rglob("catalog.db")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def test_six_hooks_at_once_all_deliver_what_has_just_arrived(repo):
    """In threads, each with its own connection, as a process gives up on a busy machine."""

    def answered(number):
        call = Call("PostToolUse", None, None, None)
        call.deadline = float("inf")
        sent = {"session_id": "one", "cwd": str(repo.path)} | reading(repo, number)
        return answer.alone(call, json.dumps(sent).encode())

    hook(repo, "SessionStart")
    pull(repo, 12)
    with ThreadPoolExecutor(6) as pool:
        outputs, warnings = zip(*pool.map(answered, range(6)), strict=True)
    assert warnings == ("",) * 6
    said = "".join(outputs)
    assert [said.count(f"Shelf {n} is oak") for n in range(6)] == [1] * 6


def test_a_hook_outwaits_a_writer(repo):
    hook(repo, "SessionStart")
    pull(repo, 1)
    with ThreadPoolExecutor(1) as pool, locked_catalog():
        waiting = pool.submit(hook, repo, "PostToolUse", **reading(repo, 0))
        with contextlib.suppress(TimeoutError):
            waiting.result(timeout=1.5)
    assert "Shelf 0 is oak" in waiting.result().out
