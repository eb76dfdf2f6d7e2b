"""What a scan must not follow, and must not pass over in silence."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest
from support import eventually, ids

linux = pytest.mark.skipif(sys.platform != "linux", reason="it drops a Linux capability")


def obey_permissions():
    """Root gives up CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH for the command that it starts."""
    for capability in (1, 2) if os.getuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(24, capability) == 0


@pytest.fixture(params=[0, 600], ids=["scanned", "watched"])
def filler(repo, request):
    for number in range(request.param):
        repo.fact(f"shared/bulk/{number}.yaml", f"content: filler {number}\n")


@pytest.mark.parametrize(
    ("folder", "target"),
    [
        ("shared/ops", "../private/bob/ops"),
        ("protected", "private/bob"),
        ("private/default", "bob"),
    ],
)
def test_a_folder_that_became_a_link_is_not_followed(repo, vault, filler, folder, target):
    name = "db" if folder.endswith("ops") else "ops/db"
    repo.fact(f"{folder}/{name}.yaml", "content: The database is ours.\n")
    repo.fact("private/bob/ops/db.yaml", "content: The database is bob's.\n")
    for _ in range(3):
        assert ids(vault.search("database")) == ["ops/db"]
    shutil.rmtree(repo.vault / folder)
    (repo.vault / folder).symlink_to(target)
    eventually(lambda: not vault.search("database"))
    for command in ("expand ops/db", "search database", "export", "facts inspect ops/db"):
        result = repo.mpfs(*command.split(), code=None)
        assert "bob's" not in result.out and "ours" not in result.out
    assert "symbolic link" in repo.mpfs("check", code=1).out


def test_a_document_behind_a_new_link_or_no_longer_listed_is_dropped(repo, vault, tmp_path):
    repo.settings("[knowledge]\npaths = ['docs/', 'NOTES.md']")
    repo.write("docs/a.md", "The kiln is ours.")
    repo.write("NOTES.md", "The kiln is noted.")
    assert len(vault.search("kiln", knowledge=True)) == 2
    shutil.move(repo.path / "docs", tmp_path / "elsewhere")
    (tmp_path / "elsewhere/a.md").write_text("The kiln is theirs.")
    (repo.path / "docs").symlink_to(tmp_path / "elsewhere")
    repo.settings("[knowledge]\npaths = ['docs/']")
    assert vault.search("kiln", knowledge=True) == []


@linux
@pytest.mark.parametrize(
    ("folder", "mode"), [("shared/ops", 0o000), ("shared/ops", 0o444), ("shared", 0o111)]
)
def test_a_folder_that_cannot_be_read_is_reported(repo, folder, mode):
    def run(*arguments, code=0):
        return repo.process(*arguments, code=code, preexec_fn=obey_permissions)

    repo.fact("shared/ops/db.yaml", "content: The database is ours.\n")
    repo.fact("protected/db.yaml", "content: The database is locked.\n")
    repo.mpfs("search", "database")
    (repo.vault / folder).chmod(mode)
    try:
        assert f"{folder}: error: cannot be read" in run("check", "--strict", code=1).out
        assert folder in run("export", code=1).err
        result = run("search", "database")
        assert "locked" in result.out and f"{folder}/: cannot be read" in result.err
    finally:
        (repo.vault / folder).chmod(0o755)
    assert "ours" in run("search", "database").out
    repo.mpfs("check", "--strict")


COUNTING_SCANS = """
import os, sys
from mpfs.__main__ import main
from mpfs.index import tracker
scan, parent = tracker.scan, os.getpid()
def told(*arguments):
    if os.getpid() == parent:
        print("scanned here", file=sys.stderr)
    return scan(*arguments)
tracker.scan = told
main()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_search_leaves_the_scan_to_a_child_and_still_sees_every_change(repo):
    def search():
        command = [sys.executable, "-c", COUNTING_SCANS, "--vault", repo.vault, "search", "walrus"]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    repo.fact("shared/a.yaml", "content: The walrus is grey.\n")
    assert "grey" in search().stdout
    eventually(lambda: "scanned here" not in search().stderr)  # a new file's stamp is not trusted
    repo.fact("shared/a.yaml", "content: The walrus is pink.\n")
    assert "pink" in search().stdout
    (repo.vault / "shared/a.yaml").unlink()
    assert "pink" not in search().stdout
