"""Releases that share a cache, and the indexes that nobody uses any more."""

import os
import time
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs.index import catalog, generations


def index_of(repo):
    return Path(repo.mpfs("status", "--json").json["index"])


def age(folder, days):
    then = time.time() - days * 24 * 3600
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (then, then))


@pytest.fixture
def other(repo, monkeypatch):
    """The index that a release with another format has made of the vault."""
    repo.fact("shared/kiln.yaml", "content: The kiln fires at noon.\n")
    with monkeypatch.context() as patch:
        for module in (catalog, generations):
            patch.setattr(module, "VERSION", 99)
        return index_of(repo)


def test_another_releases_index_is_left_alone(repo, other):
    before = (other / "catalog.db").read_bytes()
    found = repo.mpfs("search", "kiln", "--json")
    assert ids(found.json) == ["kiln"] and "index" not in found.err
    repo.mpfs("reindex")
    repo.mpfs("gc")
    assert (other / "catalog.db").read_bytes() == before


def test_a_purge_leaves_no_text_in_another_releases_index(repo, other):
    own = index_of(repo)
    repo.mpfs("facts", "purge", "kiln", "--confirm")
    assert (own.exists(), other.exists()) == (True, False)


@pytest.mark.parametrize(("days", "stays"), [(29, True), (31, False)])
@pytest.mark.parametrize("command", ["gc", "reindex"])
def test_an_index_goes_after_a_month_without_use(repo, other, command, days, stays):
    index_of(repo)
    age(other.parent, days)
    repo.mpfs(command)
    assert other.parent.exists() == stays


def test_a_read_counts_as_use(repo, other, tmp_path):
    own = index_of(repo)
    age(own.parent, 31)
    repo.mpfs("facts", "list")
    elsewhere = Repo(tmp_path / "elsewhere")
    elsewhere.path.mkdir()
    elsewhere.mpfs("init")
    elsewhere.mpfs("gc")
    assert own.exists()
