"""Worktrees, submodules, a vault in a subfolder, and no git at all."""

import pytest
from support import Repo, ids
from test_merge_driver import BASE, MERGED, OURS, RIVAL, THEIRS, diverge


def worktree(repo, path):
    repo.git("worktree", "add", "-q", str(path))
    return Repo(path)


def found(repo):
    return sorted(ids(repo.mpfs("search", "note", "--json").json))


def note(repo, key, scope="private"):
    repo.mpfs("remember", f"A note on {key}.", "--key", key, "--scope", scope)


def test_a_shared_fact_stays_in_its_worktree(repo, tmp_path):
    linked = worktree(repo, tmp_path / "linked")
    note(linked, "there", "shared")
    assert repo.changes() == [] and linked.changes() == ["?? .mpfs/shared/there.yaml"]
    assert (found(repo), found(linked)) == ([], ["there"])


def test_private_facts_are_common_and_outlive_a_worktree(repo, tmp_path):
    linked = worktree(repo, tmp_path / "linked")
    note(repo, "here")
    note(linked, "there")
    assert found(repo) == found(linked) == ["here", "there"]
    assert repo.changes() == linked.changes() == []
    repo.git("worktree", "remove", str(linked.path))
    assert found(repo) == ["here", "there"]


def test_promoting_in_a_worktree_publishes_there(repo, tmp_path):
    linked = worktree(repo, repo.path / "trees/linked")
    note(repo, "here")
    linked.mpfs("facts", "promote", "here", "--scope", "shared")
    assert (found(repo), found(linked)) == ([], ["here"])


def test_a_main_worktree_on_a_branch_without_the_vault(repo, tmp_path):
    linked = worktree(repo, tmp_path / "linked")
    repo.git("rm", "-rq", ".mpfs")
    repo.commit()
    note(linked, "there")
    assert found(linked) == ["there"] and repo.changes() == []


@pytest.mark.parametrize("name", ["bare.git", "project/.git"])
def test_worktrees_of_a_bare_repository(repo, tmp_path, name):
    bare = repo.clone(tmp_path / name, "--bare")
    first, second = (worktree(bare, tmp_path / each) for each in ("first", "second"))
    note(first, "mine")
    first.mpfs("setup", "git")
    bare.git("worktree", "remove", str(first.path))
    assert found(second) == ["mine"] and second.changes() == []
    assert "merge-driver" in second.git("config", "merge.mpfs.driver")


def test_a_submodule_has_a_vault_of_its_own(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path.as_uri(), "lib")
    repo.commit()
    inner = Repo(repo.path / "lib")
    note(repo, "outer")
    note(inner, "inner")
    assert (found(repo), found(inner)) == (["outer"], ["inner"]) and repo.changes() == []
    assert found(worktree(inner, tmp_path / "linked")) == ["inner"]
    inner.mpfs("setup", "git")
    file = diverge(inner, BASE, OURS, THEIRS)
    inner.git("merge", "other")
    assert file.read_text() == MERGED


def test_a_vault_in_a_subfolder(repo, tmp_path):
    service = Repo(repo.path / "services/web app")
    service.path.mkdir(parents=True)
    service.mpfs("init")
    note(service, "web")
    repo.commit()
    linked = worktree(repo, tmp_path / "linked")
    assert found(Repo(linked.path / "services/web app")) == ["web"] and found(repo) == []
    diverge(service, BASE, OURS, RIVAL)
    service.git("merge", "other", check=False)
    service.mpfs("resolve", "--theirs")
    repo.git("commit", "--no-edit")
    assert repo.changes() == []


@pytest.mark.parametrize("is_repository", [False, True])
def test_no_git_at_all(tmp_path, monkeypatch, is_repository):
    plain = Repo(tmp_path / "plain")
    plain.path.mkdir()
    if is_repository:
        plain.git("init", "-q")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    plain.mpfs("init")
    note(plain, "mine")
    plain.fact("shared/a.yaml", "<<<<<<< a\ncontent: A note\n=======\ncontent: B\n>>>>>>> b\n")
    plain.mpfs("resolve", "--ours")
    assert found(plain) == ["a", "mine"]
    assert "git" in plain.mpfs("setup", "git", code=1).err
