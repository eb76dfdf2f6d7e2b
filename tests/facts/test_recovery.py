"""What `git clean`, a moved repository and a merge must not lose, and a purge must not leave."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs import Vault, VaultError


def clean(repo):
    repo.git("clean", "-xdfq")


def past(vault, ref):
    return json.dumps(vault.inspect(ref).history)


def holding(folder, word):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return [file for file in files if word.encode() in file.read_bytes()]


def restored(repo):
    return [fact["content"] for fact in repo.mpfs("facts", "restore", "--missing", "--json").json]


@pytest.mark.parametrize("scope", ["private", "shared"])
@pytest.mark.parametrize("how", ["remember", "import", "move"])
def test_a_write_over_a_cleaned_fact_keeps_it_in_history(repo, vault, clock, scope, how):
    for text in ("First.", "Second."):
        vault.remember(text, key="k", scope=scope)
    clean(repo)
    clock.advance(1)
    if how == "import":
        vault.import_facts([{"key": "k", "content": "Third.", "scope": scope}])
    else:
        vault.remember("Third.", key="k" if how == "remember" else "other", scope=scope)
    if how == "move":
        vault.move("other", "k")
    assert "First." in past(vault, "k") and "Second." in past(vault, "k")
    assert vault.restore_missing() == []


def test_a_hand_edit_is_recorded_before_the_next_write_replaces_its_copy(repo, vault):
    fact = vault.remember("First.", key="k")
    file = repo.vault / fact.path
    file.write_text(file.read_text().replace("First", "Second"))
    vault.update("k", content="Third.")
    assert [each["action"] for each in vault.inspect("k").history] == ["create", "edit", "update"]
    assert "First." in past(vault, "k")


def test_an_uncommitted_promotion_comes_back_with_its_private_past(repo, vault):
    for text in ("Draft.", "Final."):
        vault.remember(text, key="k")
    vault.promote("k", "shared")
    clean(repo)
    assert vault.status()["health"]["missing"]["count"] == 1
    assert [(f.ref, f.content) for f in vault.restore_missing()] == [("shared:k", "Final.")]
    assert "Draft." in past(vault, "k") and repo.changes() == ["?? .mpfs/shared/k.yaml"]


def test_a_private_twin_of_a_shared_fact_comes_back(repo, vault):
    for scope in ("shared", "private"):
        vault.remember("The same.", key="k", scope=scope)
    repo.commit()
    clean(repo)
    vault.reindex()
    vault.gc()
    assert [fact.ref for fact in vault.restore_missing()] == ["private:k"]


def test_versions_between_two_commits_come_back(repo, vault):
    vault.remember("First.", key="k", scope="shared")
    repo.commit()
    for text in ("Second.", "Third."):
        vault.update("k", content=text)
    clean(repo)
    vault.restore_missing()
    assert "Second." in past(vault, "k")


def test_a_record_that_two_facts_both_hold_comes_back(repo, vault):
    for key in "ab":
        vault.remember(f"Use port {key}.", key=key)
    vault.distinct("a", "b")
    clean(repo)
    vault.restore_missing()
    assert vault.distinct("a", "b")["action"] == "unchanged"


def test_what_git_has_is_not_missing(repo, vault):
    repo.git("checkout", "-qb", "side")
    for text in ("First.", "Second."):
        fact = vault.remember(text, key="k", scope="shared")
    file = repo.vault / fact.path
    file.write_text(file.read_text().replace("Second", "By hand"))
    repo.commit()
    repo.git("checkout", "-q", "main")
    vault.remember("Stashed.", key="stashed", scope="shared")
    repo.git("stash", "-u")
    vault.remember("Another.", key="k", scope="shared")
    assert vault.restore_missing() == [] and repo.changes() == ["?? .mpfs/shared/k.yaml"]


def test_each_caller_restores_only_what_it_may_see(repo, vault, clock):
    vault.remember("Guarded.", scope="protected")
    vault.remember("Mine.")
    clean(repo)
    with Vault.open(agent="guest", clock=clock) as guest:
        assert guest.restore_missing() == [] and guest.status()["health"]["missing"]["count"] == 0
    assert sorted(fact.content for fact in vault.restore_missing()) == ["Guarded.", "Mine."]


def test_a_removed_worktrees_uncommitted_fact_comes_back(repo):
    repo.git("worktree", "add", "-q", "../linked")
    Repo(repo.path.parent / "linked").mpfs("remember", "Learnt there.", "--scope", "shared")
    assert restored(repo) == []
    repo.git("worktree", "remove", "--force", "../linked")
    assert restored(repo) == ["Learnt there."]


@pytest.mark.parametrize("asked_in", ["moved", "linked"])
def test_a_fact_from_a_worktree_that_had_lost_its_repository_is_found(repo, tmp_path, asked_in):
    os.chdir(tmp_path)
    repo.mpfs("remember", "Before.", "--key", "k")
    repo.git("worktree", "add", "-q", "../linked")
    linked, moved = Repo(tmp_path / "linked"), Repo(tmp_path / "moved")
    with Vault.open(linked.vault) as running:
        repo.path.rename(moved.path)
        with pytest.raises(VaultError, match="git worktree repair"):
            running.remember("Into a folder that is gone.")
    linked.mpfs("remember", "Meanwhile.", "--key", "k")
    linked.mpfs("remember", "Quite new.", "--key", "new")
    moved.git("worktree", "repair")
    with Vault.open(tmp_path / asked_in) as vault:
        assert [fact.content for fact in vault.list_facts()] == ["Meanwhile.", "Quite new."]
        assert "Before." in past(vault, "k")
    assert not list(linked.vault.glob("private/**/*.yaml")) and not repo.path.exists()
    assert linked.changes() == moved.changes() == []


def forget_the_note():
    """State as release 1.0 left it."""
    for note in Path(os.environ["MPFS_HOME"]).glob("data/vaults/*/vault.json"):
        note.unlink()


@pytest.mark.parametrize("is_released_state", [False, True])
def test_a_new_project_at_an_old_path_gets_nothing(repo, tmp_path, is_released_state):
    os.chdir(tmp_path)
    repo.mpfs("remember", "Of the old project.")
    if is_released_state:
        forget_the_note()
    shutil.rmtree(repo.path)
    assert restored(Repo.create(repo.path)) == []


def test_a_fresh_clone_gets_its_projects_state_and_no_other(repo, tmp_path):
    os.chdir(tmp_path)
    other = Repo.create(tmp_path / "other", "shared")
    mirror = repo.clone(tmp_path / "mirror")
    repo.mpfs("remember", "Of the project.")
    for origin, expected in ((mirror, ["Of the project."]), (other, [])):
        shutil.rmtree(repo.path)
        assert restored(origin.clone(repo.path)) == expected


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("then", ["nothing", "another at the old path", "released state"])
def test_state_follows_a_move(repo, tmp_path, has_git, then):
    os.chdir(tmp_path)
    if not has_git:
        shutil.rmtree(repo.path / ".git")
    for key in ("kept", "lost"):
        repo.mpfs("remember", f"The {key} one.", "--key", key)
    repo.mpfs("recall", "kept")
    moved = Repo(repo.path.rename(tmp_path / "moved"))
    if then == "released state":
        forget_the_note()
    elif then != "nothing":
        assert restored(Repo.create(repo.path)) == []
    (moved.vault / "private/default/lost.yaml").unlink()
    assert restored(moved) == ["The lost one."]
    assert moved.mpfs("facts", "inspect", "kept", "--json").json["hits"] == 1


def test_a_copy_of_a_repository_takes_no_state_from_it(repo, tmp_path):
    repo.mpfs("remember", "Mine.")
    Repo(shutil.copytree(repo.path, tmp_path / "copy")).mpfs("status")
    clean(repo)
    assert restored(repo) == ["Mine."]


def test_state_outlives_the_cleaning_of_a_whole_uncommitted_vault(tmp_path):
    repo = Repo(tmp_path / "new")
    repo.path.mkdir()
    repo.git("init", "-q")
    repo.mpfs("init")
    repo.mpfs("remember", "Mine.")
    clean(repo)
    repo.mpfs("init")
    assert restored(repo) == ["Mine."]


@pytest.mark.parametrize("is_key_used_again", [False, True])
def test_purge_finds_records_that_a_merge_left_under_an_earlier_id(
    repo, vault, clock, is_key_used_again
):
    vault.remember("Zanzibar one.", key="db", scope="shared")
    repo.commit()
    repo.git("checkout", "-qb", "other")
    for text in ("Zanzibar two.", "Zanzibar three."):
        vault.update("db", content=text)
    repo.commit()
    repo.git("checkout", "-q", "main")
    vault.move("db", "infra/db")
    repo.commit()
    repo.git("merge", "--no-edit", "other")
    assert holding(repo.vault / "shared/.history/db", "Zanzibar")
    clock.advance(1)
    if is_key_used_again:
        repo.fact("shared/db.yaml", "content: New one.\ncreated: 2027-03-02T00:00:00Z\n")
        vault.update("shared:db", content="New two.")
        assert "Zanzibar" not in json.dumps(vault.export(history=True)[0])
    vault.purge("infra/db", confirm=True)
    assert holding(repo.vault, "Zanzibar") == []
    assert not is_key_used_again or "New one." in past(vault, "db")


@pytest.mark.parametrize("way", ["promote and move", "move by hand", "clean"])
def test_purge_leaves_no_text_in_any_scope_or_copy(repo, vault, tmp_path, way):
    for text in ("Zanzibar one.", "Zanzibar two."):
        vault.remember(text, key="k")
    if way == "move by hand":
        (repo.vault / "private/default/k.yaml").rename(repo.vault / "shared/b.yaml")
    else:
        for scope in ("protected", "shared"):
            vault.promote("k", scope)
            vault.update("k", content=f"Zanzibar {scope}.")
        if way == "clean":
            shutil.rmtree(repo.vault / "private/default")
        vault.move("k", "b")
    vault.purge("b", confirm=True)
    assert holding(tmp_path, "Zanzibar") == []


def test_purge_spares_the_past_of_another_fact_with_that_key(repo, vault, clock):
    for text in ("Draft.", "Final."):
        vault.remember(text, key="k")
    vault.promote("k", "shared")
    clock.advance(1)
    for text in ("Other one.", "Other two."):
        vault.remember(text, key="k", scope="private")
    assert "Draft." not in past(vault, "private:k")
    vault.purge("private:k", confirm=True)
    assert "Draft." in past(vault, "k") and ids(vault.list_facts()) == ["k"]
    assert holding(repo.vault, "Other") == []
