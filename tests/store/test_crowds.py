"""Many processes and threads on one vault, some of them stopped or killed."""

import contextlib
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from crowd import Crowd
from faults import fork
from support import eventually, ids, mcp_client

from mpfs import Vault
from mpfs.index import intake
from mpfs.index.text import TextIndex
from mpfs.store import disk

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")
# For each lock, a function that runs while it is held.
HOLDERS = {
    "lease": (disk, "rename"),
    "catalog": (intake.Intake, "read"),
    "tantivy": (TextIndex, "load"),
    "copies": (disk, "read"),
}


def test_eight_processes_lose_nothing_from_a_cold_start(repo):
    crowd = Crowd(repo, each=10)
    crowd.run()
    outcome = crowd.outcome()
    assert outcome.pop("complaints") == []
    assert set(outcome.values()) == {54}
    assert crowd.switches and repo.changes() == []


def test_four_processes_remember_25_facts_each(repo):
    def remember(writer):
        with Vault.open() as vault:
            for number in range(25):
                vault.remember(f"Note {number} of writer {writer}.")

    children = [fork(lambda writer=writer: remember(writer)) for writer in range(4)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
    assert len(repo.mpfs("search", "note", "--limit", 200, "--json").json) == 100


def test_threads_share_a_vault(vault):
    def work(number):
        version = vault.remember(f"Turn {number}.", key="turn").version
        assert ids(vault.list_facts()) == ["turn"]
        return version

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(work, range(50))) == list(range(1, 51))


def test_a_write_beside_a_server_outlives_its_restart(repo):
    with mcp_client(repo) as server:
        repo.process("remember", "The kiln fires at noon.")
        assert "noon" in server.call("recall", query="kiln")
    with mcp_client(repo) as server:
        assert "noon" in server.call("recall", query="kiln")


@contextlib.contextmanager
def holder(lock, hold):
    """A process that updates a fact and searches, and calls `hold` once with that lock held."""
    owner, name = HOLDERS[lock]
    real, held = getattr(owner, name), []
    file = Path(".mpfs/private/default/kiln.yaml")

    def work():
        def holding(*arguments):
            db = vault._connection.workspace.source.copies.db._db
            is_written = file.exists() and "dusk" in file.read_text()
            is_due = {"catalog": is_written, "copies": is_written and db and db.in_transaction}
            if not held and is_due.get(lock, True):
                held.append(hold())
            return real(*arguments)

        with Vault.open() as vault, mock.patch.object(owner, name, holding):
            vault.remember("The kiln fires at dusk.", key="kiln")
            assert vault.search("dusk") and held

    child = fork(work)
    try:
        yield child
    finally:
        with contextlib.suppress(ChildProcessError):
            if os.waitpid(child, os.WNOHANG)[0] == 0:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


@pytest.mark.parametrize("ending", ["resumed", "killed"])
@pytest.mark.parametrize("lock", HOLDERS)
def test_a_holder_that_stops_holds_no_one_up(repo, lock, ending):
    repo.mpfs("remember", "The kiln fires at noon.", "--key", "kiln")
    with holder(lock, lambda: os.kill(os.getpid(), signal.SIGSTOP)) as child:
        assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
        if ending == "killed":
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        said = repo.mpfs("remember", "Glaze dries overnight.", "--key", "glaze").err
        assert ids(repo.mpfs("search", "glaze", "--json").json) == ["glaze"]
        if ending == "resumed":
            os.kill(child, signal.SIGCONT)
            assert os.waitpid(child, 0)[1] == 0
    assert ending == "resumed" or "index" not in said
    found = repo.mpfs("search", "dusk glaze", "--json").json
    assert {fact["id"]: fact["version"] for fact in found} == {"glaze": 1, "kiln": 2}


def test_a_slow_holder_is_waited_for(repo, tmp_path):
    def dawdle():
        (tmp_path / "held").touch()
        time.sleep(3.5)

    with holder("catalog", dawdle) as child:
        eventually((tmp_path / "held").exists)
        assert "index" not in repo.mpfs("remember", "Glaze dries overnight.").err
        assert os.waitpid(child, 0)[1] == 0


def test_a_file_that_git_has_yet_to_fill_is_not_called_broken(repo):
    lock = repo.write(".git/index.lock", "")
    repo.fact("shared/kiln.yaml", "")
    assert "kiln.yaml" not in repo.mpfs("facts", "list").err
    lock.unlink()
    assert "kiln.yaml" in repo.mpfs("facts", "list").err


def test_usage_waits_in_memory_while_its_database_is_locked(vault):
    vault.remember("The kiln fires at noon.", key="kiln")
    other = sqlite3.connect(next(Path(os.environ["MPFS_HOME"]).glob("data/**/usage.db")))
    with contextlib.closing(other):
        other.execute("BEGIN IMMEDIATE")
        for _ in range(3):
            assert ids(vault.recall("kiln")) == ["kiln"]
    assert vault.list_facts()[0].hits == 3
