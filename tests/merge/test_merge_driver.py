"""The driver under real git, and what happens when mpfs is not there."""

import os
import shutil
from pathlib import Path

import pytest

PATH = "shared/it's a fact.yaml"
BASE = "content: Use port 80.\nkeywords: a\n"
OURS = "content: Use port 90.\nkeywords: a\n"
THEIRS = "content: Use port 80.\nkeywords: a b\n"
MERGED = "content: Use port 90.\nkeywords: a b\n"
RIVAL = "content: Use port 70.\nkeywords: a\n"


def diverge(repo, base, ours, theirs, path=PATH):
    """Branch `other` has theirs. None is no file. Returns the file."""
    file = repo.vault / path
    for text, then in ((base, ["-b", "other"]), (theirs, ["main"]), (ours, [])):
        file.unlink(missing_ok=True) if text is None else repo.fact(path, text)
        repo.commit()
        if then:
            repo.git("checkout", "-q", *then)
    return file


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_git_runs_the_driver_that_init_set_up(repo, command):
    file = diverge(repo, BASE, OURS, THEIRS)
    repo.git(command, "other")
    assert file.read_text() == MERGED and repo.changes() == []


def test_stash(repo):
    file = repo.fact(PATH, BASE)
    repo.commit()
    file.write_text(THEIRS)
    repo.git("stash")
    file.write_text(OURS)
    repo.commit()
    repo.git("stash", "pop")
    assert file.read_text() == MERGED


def test_a_conflict_has_markers_and_is_not_served(repo):
    file = diverge(repo, BASE, OURS, RIVAL)
    assert "CONFLICT" in repo.git("merge", "other", check=False)
    assert "<<<<<<< ours\ncontent: Use port 90.\n=======\ncontent: Use port 70." in file.read_text()
    assert repo.mpfs("search", "port", "--json").json == []


def test_clones_that_add_and_change_different_facts_need_no_set_up(repo, tmp_path):
    for key in ("one", "two"):
        repo.mpfs("remember", f"Fact {key}.", "--key", key, "--scope", "shared")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    for side, key in ((repo, "one"), (clone, "two")):
        side.mpfs("remember", f"New {key}.", "--key", key)
        side.mpfs("remember", f"Extra {key}.", "--scope", "shared")
        side.commit()
    clone.git("pull", "--no-rebase")
    found = {fact["content"] for fact in clone.mpfs("facts", "list", "--json").json}
    assert found == {"New one.", "New two.", "Extra one.", "Extra two."}


@pytest.mark.parametrize("stand_in", [None, "", "exit 1", "echo Traceback; exit 2", "kill -9 $$"])
def test_a_missing_or_broken_mpfs_leaves_the_merge_to_git(repo, tmp_path, monkeypatch, stand_in):
    repo.fact("shared/far.yaml", "content: a\n\n\nkeywords: a\n")
    repo.commit()
    repo.fact("shared/far.yaml", "content: a\n\n\nkeywords: b\n")
    repo.git("stash")
    repo.fact("shared/far.yaml", "content: b\n\n\nkeywords: a\n")
    file = diverge(repo, BASE, OURS, RIVAL)
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    if stand_in is not None:
        (tools / "mpfs").write_text(f"#!/bin/sh\n{stand_in}\n")
        (tools / "mpfs").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools))
    repo.git("stash", "pop")
    assert (repo.vault / "shared/far.yaml").read_text() == "content: b\n\n\nkeywords: b\n"
    repo.commit()
    assert "CONFLICT" in repo.git("merge", "other", check=False)
    assert all(part in file.read_text() for part in ("<<<<<<< ours", "port 90", "port 70"))


def test_it_needs_no_vault_and_says_when_new_text_stays_deleted(repo, tmp_path):
    files = [tmp_path / name for name in "abc"]
    for file, text in zip(files, (BASE, OURS, BASE + "status: superseded\n"), strict=True):
        file.write_text(text)
    shutil.rmtree(repo.vault)
    assert "stays deleted" in repo.mpfs("merge-driver", *files).err
    assert files[1].read_text() == OURS + "status: superseded\n"
    assert "absent: cannot be read" in repo.mpfs("merge-driver", "absent", *files[1:], code=1).err


@pytest.mark.parametrize("step", ["write", "fsync", "replace"])
def test_an_interrupted_driver_leaves_ours_whole_and_nothing_stray(repo, monkeypatch, step):
    files = [repo.write(name, text) for name, text in zip("abc", (BASE, OURS, THEIRS), strict=True)]
    repo.commit()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, step, interrupt)
        repo.mpfs("merge-driver", *files, code=130)
    assert repo.changes() == []


def test_setup_git_in_a_clone(repo, tmp_path):
    repo.fact(".gitattributes", "* text=auto")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    config = Path(clone.path, ".git/config")
    before = config.read_text()
    planned = clone.mpfs("setup", "git", "--dry-run", "--json").json["changes"]
    assert len(planned) == 2 and config.read_text() == before and clone.changes() == []
    assert clone.mpfs("setup", "git", "--json").json["changes"] == planned
    assert "merge: mpfs" in clone.git("check-attr", "merge", ".mpfs/shared/a/b.yml")
    assert "text: auto" in clone.git("check-attr", "text", ".mpfs/shared/a/b.yml")
    assert clone.mpfs("setup", "git", "--json").json["changes"] == []
    clone.mpfs("setup", "git", "--remove")
    assert config.read_text() == before
    assert clone.mpfs("setup", "git", "--remove", "--json").json["changes"] == []


def test_two_branches_sync_different_parts_of_one_rule(repo):
    def sync(old, new):
        file.write_text(file.read_text().replace(old, new))
        repo.mpfs("import", "--sync")
        repo.commit()

    text = "---\nalwaysApply: false\n---\n\n## Style\n\n- Indent all code by two spaces.\n"
    file = repo.write(".cursor/rules/a.mdc", text)
    repo.mpfs("import", file, "--scope", "shared")
    repo.commit()
    repo.git("checkout", "-qb", "other")
    sync("two", "four")
    repo.git("checkout", "-q", "main")
    sync("false", "true")
    repo.git("merge", "--no-edit", "other")
    (fact,) = repo.mpfs("facts", "list", "--json").json
    assert fact["always"] and "four spaces" in fact["content"]
    assert repo.mpfs("check", "--json").json == []
    repo.mpfs("import", "--sync")
    assert repo.changes() == []
