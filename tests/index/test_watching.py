"""Fresh reads in long-running processes, and `mpfs watch`."""

import contextlib
import json
import os
import shutil
import subprocess
import threading
import time

import pytest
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
