"""`mpfs diff`, and `search` and `context` as of a revision."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs import Vault
from mpfs.errors import UsageError

SECTIONS = ("gained", "changed", "lost", "touched")


def outline(result):
    return {(name, entry["id"], entry["how"]) for name in SECTIONS for entry in result[name]}


def exports():
    return sorted(Path(os.environ["MPFS_HOME"]).glob("cache/revisions/*/*"))


def test_every_kind_of_change_before_and_after_a_commit(repo, vault):
    names = (
        "updated",
        "deleted",
        "restored",
        "purged",
        "guarded",
        "confirmed",
        "demoted",
        "broken",
    )
    for name in names:
        vault.remember(f"The {name} one.", key=name, scope="shared")
    moving = vault.remember("The moved one.", scope="shared")
    repo.fact("shared/restyled.yaml", "content: Restyled.\n")
    vault.forget("restored")
    repo.commit()
    assert outline(vault.diff()) == set()

    vault.remember("The added one.", key="added", scope="shared")
    vault.remember("A private one.", key="private")
    vault.update("updated", content="New words.")
    vault.forget("deleted")
    vault.restore("restored")
    vault.purge("purged", confirm=True)
    vault.promote("guarded", "protected")
    vault.promote("demoted", "private", confirm=True)
    vault.remember("The confirmed one.", key="confirmed")
    vault.move(moving.id, "moved")
    vault.update("moved", content="Nothing is as it was.")
    repo.fact("shared/broken.yaml", "content: a: b\n")
    repo.fact("shared/restyled.yaml", "# Why\ncontent: 'Restyled.'\n")
    expected = {
        ("gained", "added", "added"),
        ("gained", "restored", "restored"),
        ("changed", "updated", "updated"),
        ("changed", "guarded", "moved"),
        ("changed", "moved", "moved"),
        ("changed", "confirmed", "confirmed"),
        ("lost", "deleted", "deleted"),
        ("lost", "purged", "removed"),
        ("lost", "demoted", "removed"),
        ("lost", "broken", "unreadable"),
    }
    assert outline(vault.diff()) == expected
    text = repo.mpfs("diff").out
    assert "- The updated one.\n    + New words." in text and "scope: shared → protected" in text
    repo.commit()
    for revisions in ("HEAD~1", "HEAD~1..", "HEAD~1..main", ":/Change..HEAD~1"):
        result = repo.mpfs("diff", revisions, "--json").json
        assert (outline(result) == expected) != revisions.startswith(":/")


def test_three_dots_show_what_a_branch_did(repo, vault):
    repo.git("checkout", "-qb", "side")
    repo.fact("shared/side.yaml", "content: Side.\n")
    repo.commit()
    repo.git("tag", "-a", "-m", "A tag", "v1")
    repo.git("checkout", "-q", "main")
    repo.fact("shared/main.yaml", "content: Main.\n")
    repo.commit()
    assert outline(vault.diff("main...v1")) == {("gained", "side", "added")}
    assert ("lost", "main", "removed") in outline(vault.diff("main..side"))


def test_facts_about_touched_code(repo, vault):
    for name in ("a", "b", "c"):
        repo.write(f"src/{name}.py", "one\n")
        vault.remember(f"About {name}.", key=name, about=f"src/{name}.py", scope="shared")
    vault.remember("Mine.", key="mine", about="src")
    repo.commit()
    repo.write("src/a.py", "two\n")
    repo.write("src/b.py", "two\n")
    os.utime(repo.path / "src/c.py", (1, 1))
    vault.verify("b")
    expected = {
        ("touched", "a", "stale"),
        ("touched", "b", "verified"),
        ("changed", "b", "confirmed"),
    }
    assert outline(vault.diff()) == expected
    repo.commit()
    repo.write("src/b.py", "three\n")
    result = vault.diff("HEAD~1..HEAD")
    assert outline(result) == expected and result["touched"][0]["files"] == ["src/a.py"]


def test_hidden_facts_never_show(repo):
    repo.write("a.py", "one\n")
    repo.fact("protected/guarded.yaml", "content: Classified one.\nabout: a.py\n")
    repo.fact("shared/raised.yaml", "content: Classified two.\nabout: a.py\n")
    repo.fact("shared/marked.yaml", "content: Classified three.\nscope: protected\n")
    repo.commit()
    repo.write("a.py", "two\n")
    repo.git("mv", ".mpfs/shared/raised.yaml", ".mpfs/protected/")
    repo.fact("protected/new.yaml", "content: Classified four.\n")
    repo.settings("[agents]\nguest = 1.0")
    repo.commit()
    repo.settings("")
    for command in (
        ("diff", "HEAD~2"),
        ("diff", "HEAD~1..HEAD"),
        ("diff", "HEAD~2..HEAD~1"),
        ("search", "classified", "--at", "HEAD~1"),
        ("context", "classified", "--at", "HEAD"),
    ):
        assert "Classified" in repo.mpfs(*command).out
        result = repo.mpfs(*command, "--agent", "guest", "--json")
        assert "lassified" not in result.out + result.err and "raised" not in result.out


def test_markdown_keeps_stored_text_inside_code(repo):
    from markdown_it import MarkdownIt

    repo.fact("shared/a`b <i>.yaml", 'content: "```\\n# Title\\n<img src=x> @team\\e[31m"\n')
    text = repo.mpfs("diff", "--format", "markdown").out
    html = MarkdownIt().render(text)
    assert "<h3>Gained (1)</h3>" in html and "<code>a`b &lt;i&gt;</code>" in html
    assert "<img" not in html and "<h1>" not in html and "\x1b" not in text


@pytest.mark.parametrize(
    "name",
    ["--output=made", "-p", "nowhere", "HEAD:.mpfs", "HEAD\nHEAD", "a\0b", "HEAD@{9}", "@{u}"],
)
def test_a_bad_revision_is_refused(repo, vault, name):
    for attempt in (
        vault.diff,
        lambda n: vault.diff(f"HEAD...{n}"),
        lambda n: vault.search("a", at=n),
    ):
        with pytest.raises(UsageError, match="is no commit"):
            attempt(name)
    assert repo.changes() == []


def test_a_subfolder_no_commit_and_no_git(tmp_path):
    repo = Repo(tmp_path / "new")
    repo.write("team/memory/shared/a.yaml", "content: Alpha.\n")
    repo.git("init", "-q")
    with Vault.init(repo.path / "team/memory") as vault:
        assert outline(vault.diff()) == {("gained", "a", "added")}
        assert vault.check(fix=True) == [] and len(vault.inspect("a").history) == 1
        repo.commit()
        assert ids(vault.search("alpha", at="HEAD")) == ["a"]
    shutil.rmtree(repo.path / ".git")
    assert "no git repository" in repo.mpfs("diff", "--vault", "team/memory", code=1).err


def test_the_past_is_searched_without_a_trace(repo, vault):
    vault.remember("Staging runs Postgres 15.", key="db", scope="shared")
    vault.remember("Postgres notes of my own.")
    updated = vault.update("db", importance=0.9).updated
    repo.commit()
    vault.update("db", content="Staging runs Postgres 16.")
    repo.commit()
    usage = vault._connection.workspace.source.usage.of()
    (hit,) = vault.search("postgres", at="HEAD~1")
    assert (hit.fact.content, hit.fact.updated) == ("Staging runs Postgres 15.", updated)
    assert "Postgres 15" in vault.context("staging postgres", at="HEAD~1", session="s").text
    assert "Postgres 16" in repo.mpfs("context", "postgres", "--at", "main").out
    assert vault.search("postgres", at="HEAD~2") == []
    assert repo.changes() == [] and vault._connection.workspace.source.usage.of() == usage
    assert len(list(Path(os.environ["MPFS_HOME"]).glob("data/vaults/*"))) == 1


def test_code_documents_and_dates_are_those_of_the_commit(repo, vault, monkeypatch):
    repo.settings('[knowledge]\npaths = ["docs/"]')
    repo.write("docs/release.md", "# Release\n\nReleases are signed with the amber key.\n")
    repo.write("a.py", "one\r\n")
    vault.remember(
        "The module is slow.", key="a", about="a.py", scope="shared", expires="2021-01-01"
    )
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repo.commit()
    repo.write("a.py", "two\n")
    repo.write("docs/release.md", "# Release\n\nReleases are signed with the violet key.\n")
    repo.commit()
    repo.write("a.py", "one\n")
    assert vault.search("module") == []
    assert [hit.fact.stale for hit in vault.search("module", at="HEAD~1")] == [False]
    assert [hit.fact.stale for hit in vault.search("module", at="HEAD")] == [True]
    text = vault.context("which key are releases signed with?", at="HEAD~1").text
    assert "amber" in text and "violet" not in text


def test_links_and_odd_paths_in_a_tree_are_not_written(repo, vault, tmp_path):
    def git(*arguments, given):
        done = subprocess.run(
            ["git", *arguments], input=given.encode(), capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    outside = tmp_path / "outside.yaml"
    outside.write_text("content: Alpha outside.\n")
    blob, link = (
        git("hash-object", "-w", "--stdin", given=t) for t in ("content: Alpha.", str(outside))
    )
    tree = git("mktree", given=f"100644 blob {blob}\tescaped.yaml\n")
    odd = git("mktree", given=f"040000 tree {tree}\t..\n120000 blob {link}\tlink.md\n")
    shared = git(
        "mktree",
        given=f"100644 blob {blob}\tplain.yaml\n120000 blob {link}\tlink.yaml\n"
        f"040000 tree {odd}\t..\n100644 blob {blob}\t{'n' * 300}.yaml\n",
    )
    private = git("mktree", given=f"040000 tree {tree}\tdefault\n")
    root = git("mktree", given=f"040000 tree {shared}\tshared\n040000 tree {private}\tprivate\n")
    top = git("mktree", given=f"040000 tree {root}\t.mpfs\n040000 tree {odd}\tdocs\n")
    commit = git("commit-tree", top, given="Odd")
    repo.settings('[knowledge]\npaths = ["docs", "**/*.yaml", "docs/../escaped.yaml"]')
    assert ids(vault.search("alpha", at=commit, knowledge=True)) == ["plain"]
    assert not list(tmp_path.rglob("escaped.yaml")) and not list(tmp_path.rglob("link.*"))


def test_exports_are_shared_mended_and_collected(repo, vault):
    repo.fact("shared/a.yaml", "content: Alpha 0.\n")
    repo.commit()
    repo.write("code.py", "other files do not count\n")
    repo.commit()
    vault.search("alpha", at="HEAD~1")
    (only,) = exports()
    (only / ".mpfs/shared/a.yaml").unlink()
    assert ids(vault.search("alpha", at="HEAD")) == ["a"] and exports() == [only]
    for n in range(1, 7):
        for folder in exports():
            os.utime(folder, (n - (folder == only) * n,) * 2)
        repo.fact("shared/a.yaml", f"content: Alpha {n}.\n")
        repo.commit()
        vault.search("alpha", at="HEAD")
    assert len(exports()) == 5 and only not in exports()
    assert len(list(Path(os.environ["MPFS_HOME"]).glob("cache/index/*"))) == 5 + 1


def test_rules_that_only_moved_to_another_file_take_one_line(repo):
    rules = "- Use tabs.\n- Pin each tool.\n- Run the tests on Postgres 15 first.\n"
    repo.mpfs("import", repo.write("CLAUDE.md", rules), "--scope", "shared")
    repo.commit()
    repo.git("mv", "CLAUDE.md", "AGENTS.md")
    repo.write("AGENTS.md", rules.replace("15", "17"))
    repo.mpfs("import", "--sync")
    said = repo.mpfs("diff").out
    assert "Changed (1)" in said and "Only their source differs (2):" in said
    assert "Postgres 17" in said and "x-imported" not in said


def test_a_changed_citation_is_shown(repo):
    repo.fact("shared/a.yaml", "content: Deploys need approval.\nsource: the handbook\n")
    repo.commit()
    repo.fact("shared/a.yaml", "content: Deploys need approval.\nsource: a rumour\n")
    assert "a rumour" in repo.mpfs("diff").out
