"""Fresh reads in long-running processes, and `mpfs watch`."""

import contextlib
import json
import os
import shutil
import subprocess
import threading
import time
import warnings
from pathlib import Path

import pytest
from faults import fork
from support import eventually, ids
from watchdog.events import EventsLostEvent

from mpfs import Vault, VaultError
from mpfs.servers.indexer import Indexer

MANY = 600  # past the size at which every read simply scans


@pytest.fixture
def large(repo):
    for number in range(MANY):
        repo.fact(f"shared/bulk/{number}.yaml", f"content: filler {number}\n")
    repo.commit()


@contextlib.contextmanager
def watching(repo, *options):
    """The events that `mpfs watch --json` has printed so far."""
    command = ["mpfs", "watch", "--json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=repo.path, **pipes) as process:
        try:
            assert any("Ctrl-C" in line for line in process.stderr)
            events = []

            def read():
                for line in process.stdout:
                    events.append(tuple(json.loads(line).values())[:2])

            reader = threading.Thread(target=read)
            reader.start()
            yield events
        finally:
            process.terminate()
        reader.join()
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0


def found(vault, query):
    with contextlib.suppress(VaultError):
        return ids(vault.search(query, limit=5000))


def started_watcher(vault):
    """An open vault starts one once it has scanned a few times."""

    def watcher():
        found(vault, "warm")
        return vault._connection.workspace.source.index.own.watcher

    return eventually(watcher)


@pytest.mark.parametrize("options", [[], ["--poll"]])
def test_a_line_for_each_change_and_none_for_an_editors_litter(repo, large, options):
    repo.settings("[knowledge]\npaths = ['README.md']")
    file = repo.fact("shared/port.yaml", "content: port 8080\n")
    with watching(repo, *options) as events:
        for name in (".port.yaml.swp", "port.yaml~", "4913"):
            repo.fact(f"shared/{name}", "content: litter\n")
        repo.fact("private/other/hidden.yaml", "content: hidden\n")
        os.replace(repo.fact("shared/port.yaml.tmp", "content: port 9090\n"), file)
        eventually(lambda: events)
        assert [f["content"] for f in repo.mpfs("search", "port", "--json").json] == ["port 9090"]
        repo.mpfs("remember", "from another process", "--key", "k")
        eventually(lambda: len(events) == 2)
        file.unlink()
        eventually(lambda: len(events) == 3)
        repo.write("README.md", "Hello")
        eventually(lambda: len(events) == 4)
    assert events == [
        ("changed", "shared/port.yaml"),
        ("added", "private/default/k.yaml"),
        ("removed", "shared/port.yaml"),
        ("added", "README.md"),
    ]


def test_a_checkout_of_many_files_and_one_that_removes_the_vault(repo, vault, large):
    repo.git("checkout", "-qb", "without")
    repo.git("rm", "-rq", ".mpfs")
    repo.git("commit", "-qm", "No vault")
    repo.git("checkout", "-q", "main")
    with Indexer(vault._connection):
        for _ in range(2):
            eventually(lambda: len(found(vault, "filler") or ()) == MANY)
            repo.git("checkout", "-q", "without")
            shutil.rmtree(repo.vault, ignore_errors=True)
            assert found(vault, "filler") is None
            repo.git("checkout", "-q", "main")
        eventually(lambda: len(found(vault, "filler") or ()) == MANY)
        repo.fact("shared/bulk/7.yaml", "content: afterwards\n")
        eventually(lambda: found(vault, "afterwards") == ["bulk/7"])


def test_folders_that_are_moved_in_out_and_about(repo, vault, large):
    with Indexer(vault._connection):
        found(vault, "warm")
        repo.write("outside/deep/a.yaml", "content: walrus\n")
        (repo.path / "outside").rename(repo.vault / "shared/in")
        eventually(lambda: found(vault, "walrus") == ["in/deep/a"])
        (repo.vault / "shared/in").rename(repo.vault / "shared/renamed")
        eventually(lambda: found(vault, "walrus") == ["renamed/deep/a"])
        repo.fact("shared/renamed/deep/a.yaml", "content: narwhal\n")
        eventually(lambda: found(vault, "narwhal") == ["renamed/deep/a"])
        (repo.vault / "shared/renamed").rename(repo.path / "outside")
        eventually(lambda: found(vault, "narwhal") == [])


def test_lost_events_lead_to_a_scan(repo, vault, large, monkeypatch):
    watcher = Indexer(vault._connection).watcher
    with monkeypatch.context() as patch:
        for _ in range(2):
            found(vault, "warm")
        patch.setattr(watcher, "_note", lambda path: None)
        repo.fact("shared/bulk/lost.yaml", "content: walrus\n")
        time.sleep(0.1)
        assert found(vault, "walrus") == []
    watcher.dispatch(EventsLostEvent(str(repo.vault)))
    assert found(vault, "walrus") == ["bulk/lost"]


def test_an_open_vault_sees_other_writers_at_once_and_editors_soon(repo, vault, large):
    with Vault.open(repo.vault) as other:
        for number in range(5):
            other.remember(f"walrus {number}")
            assert len(found(vault, "walrus")) == number + 1
            repo.fact("shared/bulk/1.yaml", f"content: narwhal{number}x\n")
            eventually(lambda: vault.expand("bulk/1")[0].content == f"narwhal{number}x")  # noqa: B023


def test_several_watchers_share_a_vault(repo):
    with watching(repo) as first, watching(repo) as second:
        repo.process("remember", "one", "--key", "k")
        eventually(lambda: first and second)
    assert first == second == [("added", "private/default/k.yaml")]


def test_a_forked_child_sees_new_files_and_leaves_its_parent_watching(repo, vault, large):
    def child():
        repo.fact("shared/bulk/child.yaml", "content: walrus\n")
        eventually(lambda: found(vault, "walrus") == ["bulk/child"], 5)
        for number in range(4):
            repo.fact("shared/bulk/child.yaml", f"content: orca{number}x\n")
            eventually(lambda: found(vault, f"orca{number}x"), 5)  # noqa: B023
        vault.remember("A seal.", key="seal")
        vault.close()

    assert started_watcher(vault).is_watching
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        assert os.waitpid(fork(child), 0)[1] == 0
    repo.fact("shared/bulk/parent.yaml", "content: narwhal\n")
    eventually(lambda: sorted(found(vault, "narwhal seal")) == ["bulk/parent", "seal"], 5)


def test_watching_gives_no_warning_and_hides_none_of_the_hosts(vault, large):
    with warnings.catch_warnings(record=True, action="always") as said:
        watcher = started_watcher(vault)
        for number in range(25):
            vault.remember(f"walrus {number}")
        assert watcher.is_watching
        warnings.warn("Callback with id of the host", RuntimeWarning, stacklevel=1)
    assert [str(each.message) for each in said] == ["Callback with id of the host"]


def test_a_settled_vault_has_seen_every_saved_file(repo, vault, large):
    with Indexer(vault._connection):
        for number in range(10):
            repo.fact("shared/bulk/1.yaml", f"content: narwhal{number}x\n")
            vault._connection.workspace.settle()
            assert found(vault, f"narwhal{number}x") == ["bulk/1"]
    assert repo.changes() == [" M .mpfs/shared/bulk/1.yaml"]


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="it reads Linux's counters")
@pytest.mark.parametrize("how", ["events", "poll"])
def test_an_idle_server_is_never_woken(repo, large, monkeypatch, how):
    def wakings():
        counts = set()
        for task in Path(f"/proc/{server.pid}/task").iterdir():
            with contextlib.suppress(OSError):  # the thread has just ended
                name, *lines = (task / "status").read_text().splitlines()
                if "tantivy" not in name:  # it has a timer of its own
                    counts |= {(task, line) for line in lines if "ctxt_switches" in line}
        return counts

    def is_asleep():
        before = wakings()
        time.sleep(1.2)
        return before and before == wakings()

    monkeypatch.setenv("MPFS_WATCH", how)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["mpfs", "sidecar"], cwd=repo.path, **pipes) as server:
        print(
            json.dumps({"op": "search", "args": {"query": "filler"}}), file=server.stdin, flush=True
        )
        assert "filler" in server.stdout.readline()
        eventually(is_asleep)
