"""Hooks that meet another process at work on the catalog."""

import contextlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import hook


def read(repo, number):
    given = {"file_path": str(repo.write(f"src/part{number}.py", "pass"))}
    return hook(repo, "PostToolUse", tool_name="Read", tool_input=given)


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
    hook(repo, "SessionStart")
    pull(repo, 12)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda number: read(repo, number), range(6)))
    assert [answer.err for answer in answers] == [""] * 6
    said = "".join(answer.out for answer in answers)
    assert [said.count(f"Shelf {n} is oak") for n in range(6)] == [1] * 6


def test_a_hook_outwaits_a_writer(repo):
    hook(repo, "SessionStart")
    pull(repo, 1)
    with ThreadPoolExecutor(1) as pool, locked_catalog():
        answer = pool.submit(read, repo, 0)
        with contextlib.suppress(TimeoutError):
            answer.result(timeout=1.5)
    assert "Shelf 0 is oak" in answer.result().out
