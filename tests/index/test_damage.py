"""Damaged local state, and disks, pipes and homes that do not behave."""

import contextlib
import ctypes
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs.embeddings.cache import Slot

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and capabilities")


def garble(file):
    file.write_bytes(random.Random(1).randbytes(file.stat().st_size))


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda file: os.truncate(file, 0),
    "halved": lambda file: os.truncate(file, file.stat().st_size // 2),
    "garbled": garble,
}


@pytest.fixture
def home(repo, tmp_path, monkeypatch):
    """Of a vault with two facts, all indexed."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    repo.mpfs("remember", "The kiln fires at noon.", "--key", "kiln", "--scope", "shared")
    repo.mpfs("remember", "Glaze dries overnight.", "--key", "glaze")
    repo.commit()
    notices(repo.mpfs)
    return Path(os.environ["MPFS_HOME"])


def notices(run, **how):
    """What a search that finds both facts says besides."""
    found = run("search", "kiln glaze", "--json", **how)
    assert sorted(ids(found.json)) == ["glaze", "kiln"]
    return [line for line in found.err.splitlines() if "words only" not in line]


def obey_permissions():
    """Root gives up CAP_DAC_OVERRIDE for the command that it starts."""
    if os.getuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1) == 0


def fill_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_file_is_rebuilt_with_one_notice(model, repo, home, damage, capfd):
    for kind in ("catalog.db", "vectors-*", "meta.json", "*.term", "*.idx", "*.fast", "*.store"):
        file = next(home.glob(f"cache/index/**/{kind}"))
        # A thread of tantivy's from the last search may still have the old file mapped.
        os.replace(shutil.copy2(file, home / "copy"), file)
        DAMAGE[damage](file)
        assert len(notices(repo.mpfs)) == 1, kind
        assert notices(repo.mpfs) == []
    assert capfd.readouterr().err == ""


def test_an_older_or_missing_index_is_rebuilt_with_one_notice(repo, home):
    db = sqlite3.connect(next(home.glob("cache/index/**/catalog.db")))
    db.execute("PRAGMA user_version = 1")
    db.close()
    assert ["another version" in line for line in notices(repo.mpfs)] == [True]
    shutil.rmtree(home / "cache")
    assert ["missing" in line for line in notices(repo.mpfs)] == [True]


def test_an_open_vault_outlives_its_home(vault, home):
    vault.recall("kiln")
    shutil.rmtree(home)
    assert ids(vault.recall("kiln")) == ["kiln"]
    assert list(home.glob("data/**/usage.db"))


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_usage_costs_no_fact(repo, home, damage):
    for file in home.glob("data/**/*.db"):
        DAMAGE[damage](file)
    assert repo.mpfs("gc", "--json").json["expired"] == []
    assert repo.mpfs("recall", "glaze", "--json").json[0]["hits"] == 1


def test_half_a_model_is_prepared_again():
    def build(folder, notify):
        Path(folder, "weights").write_bytes(b"whole")
        return {}

    said, slot = [], Slot("embedding", "some/model")
    weights = Path(slot.prepare(build, said.append).folder, "weights")
    weights.write_bytes(b"wh")
    assert slot.ready() is None
    assert slot.prepare(build, said.append) == slot.ready()
    assert weights.read_bytes() == b"whole" and len(said) == 1


@linux
def test_on_a_full_disk_writes_are_refused_and_reads_work(repo, home):
    refused = repo.process("remember", "At dusk.", "--key", "kiln", code=1, preexec_fn=fill_disk)
    assert "free some space" in refused.err and repo.changes() == []
    assert len(notices(repo.process, preexec_fn=fill_disk)) <= 1
    assert repo.mpfs("remember", "At dusk.", "--key", "kiln", "--json").json["version"] == 2


@linux
@pytest.mark.parametrize("folder", [".", "shared"])
def test_a_read_only_vault_refuses_writes(repo, home, folder):
    subprocess.run(["chmod", "-R" if folder == "." else "--", "555", repo.vault / folder])
    repo.git("config", "core.fileMode", "false")
    refused = repo.process("forget", "kiln", code=1, preexec_fn=obey_permissions)
    assert "make it writable" in refused.err and repo.changes() == []
    assert notices(repo.process, preexec_fn=obey_permissions) == []


@linux
def test_a_read_only_home_is_done_without(repo, home):
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    repo.process("remember", "Glaze runs.", "--key", "glaze", preexec_fn=obey_permissions)
    assert notices(repo.process, preexec_fn=obey_permissions) == []
    assert repo.changes() == []


def test_a_home_that_cannot_exist_is_done_without(repo, home, monkeypatch):
    monkeypatch.setenv("MPFS_HOME", str(repo.vault / "mpfs.toml/home"))
    repo.mpfs("remember", "Glaze runs.", "--key", "glaze")
    assert notices(repo.mpfs) == [] and repo.changes() == []


@linux
def test_a_closed_pipe_and_ctrl_c_end_quietly(repo, home):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["mpfs", "facts", "list"], **pipes) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
    script = (
        "import signal; signal.signal(2, signal.default_int_handler); import mpfs.__main__ as m"
    )
    with subprocess.Popen(
        [sys.executable, "-c", f"{script}; m.main()", "sidecar"], **pipes
    ) as child:
        os.write(child.stdin.fileno(), b'{"op": "list_facts"}\n')
        assert b"kiln" in child.stdout.readline()
        for _ in range(3):  # Python sleeps through a signal that comes just before it reads
            child.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(10)
        assert child.returncode in (0, 130)
        assert b"Traceback" not in child.stderr.read()


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_repository_keeps_working(repo, home, tmp_path, monkeypatch, carry):
    monkeypatch.chdir(tmp_path)
    carry(repo.path, tmp_path / "elsewhere")
    other = Repo(tmp_path / "elsewhere")
    assert other.mpfs("remember", "Glaze runs.", "--key", "glaze", "--json").json["version"] == 2
    assert notices(other.mpfs) == []


def test_an_edit_that_keeps_size_and_time_is_seen(repo, vault):
    files = [repo.fact(f"shared/{name}.yaml", "content: '1000'\n") for name in "ab"]
    for number in range(1001, 1020):
        for file in files:
            status = file.stat()
            file.write_text(f"content: '{number}'\n")
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert [fact.content for fact in vault.list_facts()] == [str(number)] * 2
