"""`mpfs check`, with `--stale` and `--fix`."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from support import Repo

from mpfs import Vault
from mpfs.model.fact import Place
from mpfs.store import history
from mpfs.store.layout import Layout

pytestmark = pytest.mark.usefixtures("never_behind")

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
CODE = "".join(f"line_{n} = {n}\n" for n in range(20))


def found(repo, *options, code=0):
    findings = repo.mpfs("check", "--json", *options, code=code).json
    return [(finding["path"], finding["code"]) for finding in findings]


def edit(repo, path, old, new):
    file = repo.vault / path
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def files(repo):
    return {path: path.read_bytes() for path in repo.vault.rglob("*.yaml")}


def recorded(repo, path):
    records = history.read(Layout.at(str(repo.vault)), Place.of(path))
    return [(record["action"], record["fact"]["content"]) for record in records]


def fix(repo):
    """What `--fix` did. A second run must do nothing."""
    done = found(repo, "--fix")
    before = files(repo)
    assert found(repo, "--fix") == [] and files(repo) == before
    return done


@pytest.mark.parametrize(
    ("path", "text", "line", "code"),
    [
        ("shared/a.yaml", "content: rule: never push\n", 1, "yaml"),
        (
            "shared/a.yaml",
            "<<<<<<< HEAD\ncontent: a\n=======\ncontent: b\n>>>>>>> x\n",
            1,
            "conflict",
        ),
        ("shared/a_BASE_1.yaml", "content: a\n", None, "leftover"),
        ("shared/a.yaml", "content: a\nscope: protected\n", 2, "scope"),
        ("shared/a.yaml", f"content: a\n# {TOKEN}\n", 2, "credential"),
        (
            "shared/a.yaml",
            f"content: {TOKEN}\nstatus: superseded\n".encode("utf-16"),
            1,
            "credential",
        ),
        ("shared/a.yaml", f'content: "\\x67{TOKEN[1:]}"\n', 1, "credential"),
        ("private/a.yaml", "content: a\n", None, "misplaced"),
    ],
)
def test_errors_fail_and_change_nothing(repo, path, text, line, code):
    repo.fact(path, text)
    repo.commit()
    result = repo.mpfs("check", "--json", "--fix", code=1)
    (finding,) = result.json
    assert finding | {"message": ""} == {
        "path": path, "line": line, "code": code, "message": "", "severity": "error",
    }  # fmt: skip
    assert result.err == "" and TOKEN not in result.out and repo.changes() == []


@pytest.mark.parametrize(
    ("facts", "code"),
    [
        ({"a.yaml": "content: a\nkeywrods: b\n"}, "unknown-field"),
        ({"a.yaml": "content: a\nsummary: fixed in build #42\n"}, "comment"),
        ({"a.yaml": "content: one\n", "a.yml": "content: other\n"}, "duplicate-id"),
        (
            {"a.yaml": "key: k\ncontent: one\n", "k.yaml": "key: k\ncontent: other\n"},
            "duplicate-key",
        ),
        ({"Db/a.yaml": "content: one\n", "db/b.yaml": "content: other\n"}, "name"),
        ({"con.yaml": "content: a\n"}, "name"),
        ({"why?.yaml": "content: a\n"}, "name"),
        ({"a.yaml": "content: Same text\n", "b.yaml": "content: same  text.\n"}, "duplicate"),
    ],
)
def test_warnings_fail_only_when_strict(repo, facts, code):
    for name, text in facts.items():
        repo.fact(f"shared/{name}", text)
    assert [each for _, each in found(repo)] == [code]
    text = repo.mpfs("check", "--strict", code=1).out
    assert text.startswith(".mpfs/shared/") and ": warning: " in text and f"[{code}]" in text


def test_allowed_and_private_credentials_pass(repo, vault):
    vault.remember(f"The test token is {TOKEN}", scope="shared", allow_secret=True)
    vault.remember(f"Mine: {TOKEN}x")
    assert "credential" not in [code for _, code in found(repo)]


def test_settings_and_what_git_does_with_the_files(repo, vault):
    repo.settings("[memory]\ninjcet = true")
    repo.write(".gitignore", "build/\n")
    repo.fact("shared/build/a.yaml", "content: Ignored.\n")
    repo.fact("private/other/secret-name.yaml", "content: Tracked.\n")
    repo.git("add", "-f", ".mpfs/private/other")
    assert found(repo) == [
        ("mpfs.toml", "settings"),
        ("private/other", "tracked-private"),
        ("shared/build/a.yaml", "ignored"),
    ]
    assert "private" not in repo.mpfs("check", "--agent", "guest").out
    repo.settings("[memory")
    assert found(repo, code=1) == [("mpfs.toml", "settings")]


def test_hidden_facts_are_neither_reported_nor_fixed(repo):
    repo.fact("shared/a.yaml", "content: Same text.\n")
    repo.fact("protected/a.yaml", "content: Same text.\n")
    repo.fact("protected/b.yaml", f"content: {TOKEN}\nabout: gone.py\n")
    repo.fact("protected/c.yaml", "content: a: b\n")
    repo.commit()
    edit(repo, "protected/a.yaml", "text.", "text")
    assert len(found(repo, "--stale", code=1)) == 4
    before = files(repo)
    assert found(repo, "--stale", "--strict", "--fix", "--agent", "guest") == []
    assert files(repo) == before


def test_it_fetches_no_model(repo, monkeypatch):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(repo.path / "no-model"))
    repo.fact("shared/a.yaml", "content: One.\n")
    repo.fact("shared/b.yaml", "content: Other.\n")
    assert repo.mpfs("check").err == "No problems.\n"
    assert not Path(os.environ["MPFS_HOME"], "cache/models").exists()


def test_stale_lists_the_changed_files(repo, vault):
    for path in ("src/a.py", "src/b.py", "old.py"):
        repo.write(path, CODE)
    vault.remember("The source.", key="src", about="src", scope="shared")
    vault.remember("The old part.", key="old", about="old.py", scope="shared")
    assert found(repo, "--stale") == []
    repo.write("src/a.py", "changed\n")
    (repo.path / "old.py").unlink()
    assert found(repo) == []
    assert found(repo, "--stale", code=1) == [
        ("shared/old.yaml", "orphaned"),
        ("shared/src.yaml", "stale"),
    ]
    text = repo.mpfs("check", "--stale", code=1).out
    assert "src/a.py (modified)" in text and "src/b.py" not in text


@pytest.mark.parametrize("state", ["private", "new", "committed", "updated", "no git"])
def test_fix_records_an_uncommitted_edit(repo, state):
    if state == "no git":
        shutil.rmtree(repo.path / ".git")
    with Vault.open() as vault:
        scope = "private" if state == "private" else "shared"
        path = vault.remember("Port 1.", key="port", scope=scope).path
        if state in ("committed", "updated"):
            repo.commit()
        if state == "updated":
            vault.update("port", importance=0.9)
    edit(repo, path, "Port 1.", "Port 2.")
    assert fix(repo) == [(path, "hand-edit")]
    assert recorded(repo, path)[-1] == ("edit", "Port 1.")
    edit(repo, path, "Port 2.", "Port 3.")
    assert fix(repo) == [(path, "hand-edit")]
    assert recorded(repo, path)[-2:] == [("edit", "Port 1."), ("edit", "Port 2.")]
    assert repo.mpfs("expand", "port", "--json").json[0]["version"] == 3 + (state == "updated")


def test_fix_touches_only_the_version(repo):
    text = "# A note\r\ncontent: 'Port 1.'   # why\r\nx-mine: [a,  b]\r\n"
    file = repo.fact("shared/a.yaml", text)
    repo.fact("shared/b.yaml", "content: Only restyled.\n")
    repo.commit()
    repo.fact("shared/b.yaml", '# A comment\ncontent: "Only restyled."\n')
    repo.fact("shared/c.yaml", "content: Made by hand.\n")
    edit(repo, "shared/a.yaml", "1", "2")
    assert fix(repo) == [("shared/a.yaml", "hand-edit")]
    assert file.read_bytes().replace(b"version: 2\r\n", b"") == text.replace("1", "2").encode()


def test_fix_keeps_a_version_raised_by_hand(repo, vault):
    path = vault.remember("Port 1.", key="port").path
    edit(repo, path, "content:", "version: 5\ncontent:")
    for old, new, version in (("Port 1", "Port 2", 5), ("Port 2", "Port 3", 6)):
        edit(repo, path, old, new)
        assert fix(repo) == [(path, "hand-edit")] and vault.inspect("port").version == version


def test_clones_fix_committed_edits_alike(repo, tmp_path):
    for n in (1, 2, 3):
        repo.fact("shared/a.yaml", f"content: Port {n}.\n")
        repo.commit()
    clone = repo.clone(tmp_path / "clone")
    for each in (repo, clone):
        assert fix(each) == [("shared/a.yaml", "hand-edit")]
        each.commit()
    assert recorded(repo, "shared/a.yaml") == [("edit", "Port 1."), ("edit", "Port 2.")]
    assert "version: 3" in (repo.vault / "shared/a.yaml").read_text()
    assert repo.git("rev-parse", "HEAD^{tree}") == clone.git("rev-parse", "HEAD^{tree}")
    assert fix(repo.clone(tmp_path / "third")) == []


def test_what_mpfs_or_git_did_is_no_hand_edit(repo, vault, clock, tmp_path):
    repo.write("a.py", CODE)
    vault.remember("Port 1.", key="port", scope="shared", about="a.py")
    repo.commit()
    repo.write("a.py", "changed\n")
    for step in (
        lambda: vault.remember("Port 1.", key="port"),
        lambda: vault.update("port", content="Port 2."),
        lambda: vault.forget("port"),
        lambda: vault.restore("port"),
    ):
        step()
        assert fix(repo) == []
        repo.git("commit", "-qam", "Without the new records")
        assert fix(repo) == []
    assert fix(repo.clone(tmp_path / "clone")) == []
    repo.commit()
    vault.update("port", content="Taken back.")
    repo.git("restore", ".")
    assert fix(repo) == []
    repo.git("clean", "-fdq")

    repo.git("checkout", "-qb", "side")
    vault.update("port", importance=0.9)
    repo.commit()
    repo.git("checkout", "-q", "main")
    clock.advance(1)
    vault.update("port", content="Port 3.")
    repo.git("stash", "-uq")
    repo.git("merge", "-q", "side")
    repo.git("stash", "pop")
    assert fix(repo) == []
    repo.commit()
    assert fix(repo) == []
    repo.git("revert", "--no-edit", "HEAD")
    assert fix(repo) == []


def test_nothing_is_fixed_in_the_middle_of_a_merge(repo):
    repo.fact("shared/a.yaml", "content: One.\n")
    repo.commit()
    repo.git("checkout", "-qb", "side")
    repo.fact("shared/a.yaml", "content: Other.\n")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    assert "middle of a merge" in repo.mpfs("check", "--fix").err
    assert recorded(repo, "shared/a.yaml") == []
    repo.commit()
    assert fix(repo) == [("shared/a.yaml", "hand-edit")]
    assert recorded(repo, "shared/a.yaml") == [("edit", "One.")]


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("about", "old", "new", "followed", "size"),
    [
        ("src/m0.py", "src/m0.py", "src/é new.py", "src/é new.py", 2),
        ("src", "src", "lib", "lib", 2),
        ("src/*.py", "src", "lib", "lib/*.py", 2),
        ("src", "src/m0.py", "src/renamed.py", "src", 2),
        ("src", "src", "lib", "lib", 55),
        ("src", "src/m0.py", "src/renamed.py", "src", 55),
    ],
)
def test_a_pure_rename_stays_fresh(repo, vault, about, old, new, followed, size, is_committed):
    for n in range(size):
        repo.write(f"src/m{n}.py", f"module = {n}\n" * 5)
    vault.remember("The source.", key="src", about=about, scope="shared")
    repo.commit()
    repo.git("mv", old, new)
    if is_committed:
        repo.commit()
    assert vault.inspect("src").stale
    assert fix(repo) == [("shared/src.yaml", "renamed")]
    fact = vault.inspect("src")
    assert (fact.about, fact.stale) == ([followed], False)


def test_renames_are_followed_in_a_chain_and_changes_stay_stale(repo, vault):
    repo.write("a.py", CODE)
    repo.write("deleted.py", "gone = True\n")
    vault.remember("The module.", key="a", about="a.py")
    vault.remember("The deleted one.", key="deleted", about="deleted.py")
    repo.commit()
    repo.git("mv", "a.py", "b.py")
    repo.git("rm", "-q", "deleted.py")
    repo.write("b.py", CODE + "more = 1\n")
    repo.commit()
    repo.git("mv", "b.py", "c.py")
    assert fix(repo) == [("private/default/a.yaml", "renamed")]
    fact = vault.inspect("a")
    assert (fact.about, fact.stale, fact.orphaned) == (["c.py"], True, False)
    assert fact.changes[0]["diff"].endswith("+more = 1")
    assert vault.inspect("deleted").orphaned


def test_a_stale_fact_with_no_rename_is_left_alone(repo):
    repo.write("a.py", CODE)
    repo.fact("shared/a.yaml", "content: A.\nabout: a.py\nverified: {a.py: x, former.py: y}\n")
    repo.commit()
    assert fix(repo) == [] and repo.changes() == []


def test_a_shallow_clone_and_a_linked_worktree(repo, vault, tmp_path):
    repo.write("a.py", CODE)
    path = vault.remember("Port 1.", key="port", scope="shared", about="a.py").path
    repo.commit()
    repo.write("a.py", "changed\n")
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    for other in (repo.clone(tmp_path / "shallow", "--depth=1"), Repo(tmp_path / "linked")):
        assert found(other, "--stale", "--fix", code=1) == [(path, "stale")]
        assert other.changes() == []
        edit(other, path, "Port 1", "Port 2")
        assert fix(other) == [(path, "hand-edit")]
        assert "+ Port 2." in other.mpfs("facts", "inspect", "port").out
    assert repo.changes() == []


def test_the_pre_commit_hooks_run(repo):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    repo.fact("shared/a.yaml", "content: a: b\n")
    repo.fact("shared/b.yaml", "content: Log it.\nchecks: [{forbid: print, in: '*.py'}]\n")
    repo.write("b.py", "print()\n")
    repo.git("add", "b.py")
    for hook, place in zip(hooks, ("shared/a.yaml:1", "b.py:1"), strict=True):
        program, *arguments = hook["entry"].split()
        assert program == "mpfs" and hook["pass_filenames"] is False
        assert place in repo.mpfs(*arguments, code=1).out
