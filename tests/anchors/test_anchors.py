"""Facts that know their code, and the repository's documents as knowledge."""

import shutil

import pytest
from support import Repo, ids

from mpfs import NotFoundError, RefusedError, UsageError, Vault

pytestmark = pytest.mark.usefixtures("never_behind")

GUIDE = """\
# Guide

## Releases

Releases are tagged from main every Tuesday. The changelog is written by hand.

```sh
# not a heading
make release
```

## Backups

Backups of the ledger run nightly and are kept for thirty days.
"""


@pytest.fixture
def code(repo):
    repo.write(".gitignore", "*.log\n")
    for name in ("src/app.py", "src/db/pool.py", "src/db/schema.sql"):
        repo.write(name, f"# {name}\nline\n")
    repo.commit()


def state(vault, key):
    (fact,) = vault.expand(key)
    return "orphaned" if fact.orphaned else "stale" if fact.stale else "fresh"


def test_verified_holds_gits_blob_ids(repo, vault, code):
    fact = vault.remember("x", about=["src/app.py"])
    assert fact.verified == {"src/app.py": repo.git("rev-parse", "HEAD:src/app.py").strip()}


@pytest.mark.parametrize("anchor", ["src/db/pool.py", "src/db/", "src/**/*.py", "src/*/p*"])
@pytest.mark.parametrize("has_git", [True, False])
def test_fresh_then_stale_then_verified_then_orphaned(repo, code, anchor, has_git):
    if not has_git:
        shutil.rmtree(repo.path / ".git")
    vault = Vault.open(repo.vault)
    vault.remember("The pool holds ten connections", key="k", about=anchor)
    repo.write("elsewhere.py", "new")
    assert state(vault, "k") == "fresh"
    repo.write("src/db/pool.py", "changed")
    assert state(vault, "k") == "stale"
    vault.verify("k")
    assert state(vault, "k") == "fresh"
    shutil.rmtree(repo.path / "src")
    assert state(vault, "k") == "orphaned"
    with pytest.raises(RefusedError, match="is gone"):
        vault.verify("k")


def test_new_files_count_and_ignored_ones_do_not(repo, vault, code):
    (repo.path / "src/empty/deeper").mkdir(parents=True)
    vault.remember("x", key="k", about="src")
    repo.write("src/debug.log", "noise")
    assert state(vault, "k") == "fresh"
    repo.write("src/empty/deeper/new.py", "")
    assert state(vault, "k") == "stale"


def test_a_large_folder_is_one_line_and_the_vault_is_not_code(repo, vault):
    for number in range(60):
        repo.write(f"lib/{number}.py", str(number))
    assert list(vault.remember("x", key="k", about=".", scope="shared").verified) == ["."]
    vault.remember("another", scope="shared")
    assert state(vault, "k") == "fresh"
    repo.write("lib/7.py", "changed")
    assert state(vault, "k") == "stale"


def test_every_clone_agrees(repo, vault, code, tmp_path):
    vault.remember("x", key="same", about="src/db", scope="shared")
    vault.remember("y", key="changed", about="src/app.py", scope="shared")
    repo.commit()
    repo.write("src/app.py", "changed\n")
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth", "1", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.path / "src/db/pool.py").read_bytes()
    assert ids(clone.mpfs("facts", "list", "--stale", "--json").json) == ["changed"]


def test_stale_facts_are_marked_everywhere_and_rank_lower(repo, vault, code):
    vault.remember("The pool holds ten connections", key="a", about="src/app.py")
    vault.remember("The pool holds ten connections", key="b", about="src/db")
    repo.write("src/app.py", "changed")
    assert ids(vault.search("pool connections")) == ["b", "a"]
    for command in ("search", "recall", "context", "inject"):
        assert "stale" in repo.mpfs(command, "pool connections").out
    assert "[stale]" in repo.mpfs("facts", "list").out
    assert vault.status()["health"]["stale"] == {"count": 1, "command": "mpfs check --stale"}


def test_a_path_in_the_text_is_suggested_as_an_anchor(repo, code):
    out = repo.mpfs("remember", "See src/db/pool.py. Not src/nope.py or and/or.", "--key", "k").out
    assert out.endswith("facts update private:k --about src/db/pool.py\n")


def test_anchors_stay_inside_the_repository(repo, vault, code, monkeypatch):
    with pytest.raises(UsageError, match="outside the repository"):
        vault.remember("x", about="../elsewhere")
    monkeypatch.chdir(repo.path / "src/db")
    given = ["pool.py", "../app.py", str(repo.path / "src/db")]
    assert vault.remember("x", about=given).about == ["src/db/pool.py", "src/app.py", "src/db"]


def test_facts_about_a_file_come_first_and_the_most_specific_leads(repo, vault, code):
    anchors = {"a": "src", "b": "src/db", "c": "src/db/pool.py", "d": "src/app.py", "e": "**/*.py"}
    for key, anchor in anchors.items():
        vault.remember(f"Fact {key}", key=key, about=anchor)
    vault.remember("Zebras", key="z")
    assert ids(vault.search(files="src/db/pool.py")) == list("cbae")
    assert ids(vault.search("zebras", files="src/db/schema.sql")) == list("baz")
    packed = repo.mpfs("context", "--file", "src/app.py", "--json").json["facts"]
    assert [fact["id"] for fact in packed if fact["level"] == "full"] == list("dae")


@pytest.fixture
def documents(repo):
    repo.settings("[knowledge]\npaths = ['docs/', 'NOTES']")
    repo.write(".gitignore", "docs/built/\n")
    repo.write("docs/guide.md", GUIDE)
    repo.write("NOTES", "Lunch is at noon.\n")
    repo.write("docs/built/copy.md", GUIDE)
    repo.write("docs/binary.md", b"backups\0\1\2")
    repo.write("docs/huge.md", "backups " * 200_000)
    repo.commit()


def test_documents_are_split_at_headings_and_found_only_on_request(repo, vault, documents):
    assert vault.search("backups") == []
    assert ids(vault.search("backups", knowledge=True)) == ["docs/guide.md#L12-L14"]
    (chunk,) = vault.expand(ids(vault.search("changelog", knowledge=True)))
    assert (chunk.pointer, chunk.start_line, chunk.end_line) == ("Guide > Releases", 3, 10)
    assert (vault.status()["chunks"], repo.changes()) == (3, [])
    with pytest.raises(NotFoundError):
        vault.expand("docs/built/copy.md#L1-L3")


def test_documents_are_fresh(repo, vault, documents):
    vault.search("backups", knowledge=True)
    repo.write("docs/more/new.md", "Giraffes are tall.")
    (repo.path / "docs/guide.md").unlink()
    assert ids(vault.search("giraffes backups", knowledge=True)) == ["docs/more/new.md#L1-L1"]


def test_context_packs_chunks_without_what_a_fact_says(vault, documents):
    vault.remember("Releases are tagged from main every Tuesday.")
    context = vault.context("When are releases tagged?")
    assert [(c["path"], c["start_line"]) for c in context.chunks] == [("docs/guide.md", 3)]
    assert context.text.count("every Tuesday") == context.text.count("changelog") == 1
    vault.remember("Backups of the ledger run nightly and are kept for thirty days.")
    assert vault.context("How long are ledger backups kept?").chunks == []


def test_init_proposes_the_documents_that_exist(tmp_path):
    project = Repo(tmp_path / "project")
    project.write("README.md", "# Hello")
    assert project.mpfs("init", "--json").json["knowledge"] == ["README.md"]
