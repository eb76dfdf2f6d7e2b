"""Which links are followed."""

import os

import pytest
from support import Repo

from mpfs.errors import FileError, VaultError
from mpfs.store import paths


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


@pytest.mark.parametrize(
    ("name", "target", "fault"),
    [
        ("AGENTS.md", ".git/config", "git's own folder"),
        ("AGENTS.md", ".git/notes.md", "git's own folder"),
        ("AGENTS.md", ".GIT./notes.md", "git's own folder"),
        ("AGENTS.md", "vendor/lib/.git/notes.md", "git's own folder"),
        ("AGENTS.md", "../notes.md", "out of the repository"),
        ("AGENTS.md", "../repo-two/notes.md", "out of the repository"),
        ("AGENTS.md", ".mpfs/private/bob/notes.md", "into a vault"),
        (".codex/config.toml", "../.mpfs/mpfs.toml", "into a vault"),
        ("AGENTS.md", ".husky/pre-commit", "another kind"),
        ("AGENTS.md", ".env", "another kind"),
        (".mcp.json", "Makefile", "another kind"),
        ("AGENTS.md", "AGENTS.md", "circle"),
    ],
)
def test_a_link_in_the_repository_is_kept_within_bounds(repo, name, target, fault):
    link(repo.path / name, target)
    with pytest.raises(FileError, match=fault) as caught:
        paths.resolve(name, str(repo.path))
    assert caught.value.path == name


def test_a_linked_folder_and_a_chain_are_held_to_the_same_bounds(repo, tmp_path):
    link(repo.path / ".claude", ".git/hooks")
    link(repo.path / "CLAUDE.md", "AGENTS.md")
    link(repo.path / "AGENTS.md", "docs/../.claude/../notes.md")
    link(tmp_path / "mine", repo.path)
    for path in (".claude/settings.json", "CLAUDE.md", tmp_path / "mine/CLAUDE.md"):
        with pytest.raises(FileError, match="git's own folder"):
            paths.resolve(path, str(repo.path))


def test_gits_folder_is_known_under_another_name(repo):
    repo.git("init", "-q", "--separate-git-dir", "store")
    with pytest.raises(FileError, match="git's own folder"):
        paths.resolve(link(repo.path / "AGENTS.md", "store/a.md"), str(repo.path))


def test_another_clones_links_are_not_trusted_either(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    with pytest.raises(FileError, match="out of the repository"):
        paths.resolve(link(other.path / "AGENTS.md", "../diary.md"), str(repo.path))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("CLAUDE.md", "AGENTS.md"),
        (".cursorrules", "docs/rules.md"),
        (".mcp.json", ".cursor/mcp.json"),
        ("rules", "docs"),
    ],
)
def test_the_links_that_teams_make_are_followed(repo, name, target):
    repo.write("docs/rules.md", "- Be kind.\n")
    link(repo.path / name, target)
    assert paths.resolve(name, str(repo.path)) == os.path.realpath(target)


def test_a_users_own_links_are_followed_though_the_home_is_in_git(repo, tmp_path):
    (tmp_path / "user/.git").mkdir()
    own = link(tmp_path / "user/.codex/config.toml", tmp_path / "dotfiles/codex")
    assert paths.resolve(own, str(repo.path)) == os.path.realpath(tmp_path / "dotfiles/codex")


@pytest.mark.parametrize("path", [".git/config", "../a.md", ".mpfs/protected/a.yaml"])
def test_a_path_from_a_file_is_bounded_and_a_typed_one_is_not(repo, path):
    assert paths.resolve(path, str(repo.path)) == os.path.realpath(path)
    with pytest.raises(FileError, match="left alone"):
        paths.resolve(path, str(repo.path), is_quoted=True)


def test_a_path_may_hold_forty_links_and_no_more(repo):
    for number in range(41):
        link(repo.path / f"{number}.md", f"{number + 1}.md")
    assert paths.resolve("1.md", str(repo.path)).endswith("41.md")
    with pytest.raises(FileError, match="more than 40 links"):
        paths.resolve("0.md", str(repo.path))


def test_any_vaults_scopes_are_told_from_code(repo):
    repo.write("team/memory/mpfs.toml", "format = 1\n")
    facts = ["team/memory/protected/a.yaml", "gone/.mpfs/private/bob/a.yaml", ".mpfs/SHARED/a.yaml"]
    code = ["team/protected/a.py", "team/memory/unprotected/a.py", "shared/a.py"]
    assert [path for path in facts + code if paths.is_of_a_vault(str(repo.path), path)] == facts


def test_in_a_vault_no_link_is_followed(repo):
    link(repo.vault / "shared/ops", "../protected")
    checked = set()
    assert paths.inside(str(repo.vault), "shared/a.yaml", checked) == f"{repo.vault}/shared/a.yaml"
    for _ in range(2):
        with pytest.raises(FileError, match="shared/ops: is a symbolic link"):
            paths.inside(str(repo.vault), "shared/ops/a.yaml", checked)
    with pytest.raises(VaultError, match="outside"):
        paths.inside(str(repo.vault), "shared/../../a.yaml")
