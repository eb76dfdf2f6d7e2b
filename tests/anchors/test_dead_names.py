"""Names and globs that have left the repository, and edited facts whose files lag behind."""

import os
import shutil
from unittest import mock

import pytest
from agent import Agent
from support import eventually

from mpfs.anchors import names
from mpfs.servers import detached

START = detached.start
POOL = "def open_pool():\n    pass\n"


@pytest.fixture
def repo(repo):
    repo.write("src/db/pool.py", POOL)
    repo.write("src/app.py", "MAX_USERS = 3\n")
    repo.commit("Add a pool")
    return repo


def found(repo, code="names-missing"):
    findings = repo.mpfs("check", "--json", code=None).json
    return [each["message"] for each in findings if each["code"] == code]


def remember(repo, text, *options, scope="shared"):
    repo.mpfs("remember", text, "--key", "rule", "--scope", scope, *options)
    if scope == "shared":
        repo.commit("Remember")


def drop_pool(repo):
    repo.git("rm", "-q", "src/db/pool.py")
    repo.commit("Drop the pool")
    return repo.git("rev-parse", "HEAD")[:10]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call open_pool, not **fetchAll**.", ["open_pool", "fetchAll"]),
        ("See `./src/db/` and `connect()`, or `make all`.", ["src/db/", "connect"]),
        ("Read https://example.com/a_b.html and `*.py` first.", []),
        ("```py {line_numbers}\nopen_pool()\n```", ["open_pool"]),
        ("Pass `--dry-run` or `-n`, for a well-known effect.", ["--dry-run"]),
        ("请用open_pool连接", ["open_pool"]),
    ],
)
def test_what_counts_as_a_name(text, expected):
    assert [name.text for name in names.in_text(text)] == expected


@pytest.mark.parametrize("scope", ["shared", "private"])
def test_a_removed_name_is_reported_with_its_commit(repo, scope):
    remember(repo, "Use `open_pool` of src/db/pool.py for MAX_USERS, never `raw_sql`.", scope=scope)
    assert found(repo) == []
    repo.write("CHANGELOG.md", "Removed open_pool.\n")
    repo.write(".cursorrules", "Use open_pool.\n")
    commit = drop_pool(repo)
    (message,) = found(repo)
    assert f'names `open_pool`, `src/db/pool.py`, removed in {commit} ("Drop the pool")' in message
    assert repo.mpfs("status", "--json").json["health"]["names_missing"]["count"] == 1
    repo.git("revert", "--no-edit", "HEAD")
    assert found(repo) == []
    assert "missing_names" not in repo.mpfs("facts", "list", "--json").json[0]


def test_a_name_that_moved_is_dead_only_when_its_last_file_loses_it(repo):
    remember(repo, "Use `open_pool`.")
    repo.write("src/other.py", POOL)
    drop_pool(repo)
    assert found(repo) == []
    repo.write("src/other.py", "open_pool_twice = 1\n")
    repo.commit("Inline it")
    repo.write("src/other.py", "")
    repo.commit("Later")
    assert "Inline it" in found(repo)[0]


@pytest.mark.parametrize("scope", ["shared", "private"])
def test_a_fact_written_or_reworded_after_the_removal_is_no_finding(repo, scope):
    remember(repo, "Use `open_pool`.", scope=scope)
    drop_pool(repo)
    repo.mpfs("facts", "update", "rule", "--importance", "0.9")
    repo.commit()
    assert found(repo)
    repo.mpfs("facts", "update", "rule", "--content", "Do not bring `open_pool` back.")
    repo.mpfs("remember", "There is no src/db/pool.py now.", "--scope", scope)
    assert found(repo) == []


def test_stating_a_fact_again_confirms_it(repo):
    remember(repo, "Avoid `open_pool`.")
    drop_pool(repo)
    assert found(repo)
    remember(repo, "Avoid `open_pool`.")
    assert found(repo) == []


def test_clones_agree_as_far_as_their_history_goes(repo, tmp_path):
    repo.fact("shared/by-hand.yaml", "content: Use `open_pool`.\n")
    repo.commit()
    repo.commit()
    drop_pool(repo)
    assert found(repo.clone(tmp_path / "whole")) == found(repo) != []
    assert found(repo.clone(tmp_path / "two", "--depth=2")) == found(repo)
    assert found(repo.clone(tmp_path / "one", "--depth=1")) == []
    shutil.rmtree(repo.path / ".git")
    assert found(repo) == []


def test_a_name_of_another_branch_or_an_untracked_file_is_not_dead(repo):
    repo.git("checkout", "-qb", "side")
    repo.write("src/side.py", "side_effect = 1\n")
    repo.commit()
    remember(repo, "Mind `side_effect` and src/app.py.", scope="private")
    repo.git("checkout", "-q", "main")
    repo.git("rm", "-q", "--cached", "src/app.py")
    repo.git("commit", "-qm", "Generate it")
    assert found(repo) == []


def test_an_imported_rule_is_as_old_as_its_line(repo):
    rules = "# Rules\n\n- Connect with `open_pool`.\n"
    repo.write("AGENTS.md", rules)
    repo.commit()
    drop_pool(repo)
    repo.write("AGENTS.md", f"{rules}\n# Past\n\n- Never restore `src/db/pool.py`.\n")
    repo.commit()
    repo.mpfs("import", "AGENTS.md", "--scope", "shared")
    repo.commit()
    (message,) = found(repo)
    assert "`open_pool`" in message


@pytest.mark.parametrize("options", [[], ["--about", "src/app.py"]])
@pytest.mark.parametrize("scope", ["shared", "private"])
def test_verifying_settles_dead_names(repo, tmp_path, scope, options):
    remember(repo, "Avoid `open_pool`.", *options, scope=scope)
    drop_pool(repo)
    assert "facts verify rule" in found(repo)[0]
    repo.mpfs("facts", "verify", "rule")
    assert "missing_names" not in repo.mpfs("facts", "list", "--json").json[0]
    assert found(repo) == []
    repo.commit()
    assert repo.clone(tmp_path / "clone").mpfs("check", "--fix", "--json").json == []


def test_a_flag_is_followed_without_its_dashes(repo):
    repo.write("src/cli.py", 'flag("dry-run")\nflag("keep-going")\n')
    repo.commit()
    remember(repo, "Pass `--dry-run --keep-going`.")
    repo.write("src/cli.py", 'flag("keep-going")  # dry, as a run\n')
    repo.commit()
    assert found(repo)[0].startswith("names `--dry-run`, removed")


def test_the_commit_is_found_again_after_history_is_rewritten(repo):
    remember(repo, "Use `open_pool`.")
    drop_pool(repo)
    assert found(repo)
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "Reworded" in found(repo)[0]


def test_a_name_that_arrives_by_a_merge_can_die(repo):
    repo.git("checkout", "-qb", "side")
    repo.write("src/side.py", "side_effect = 1\n")
    repo.commit()
    remember(repo, "Mind `side_effect`.", scope="private")
    repo.git("checkout", "-q", "main")
    assert found(repo) == []
    repo.git("merge", "-q", "side")
    repo.git("rm", "-q", "src/side.py")
    repo.commit("Drop it")
    assert "Drop it" in found(repo)[0]


def test_a_hook_leaves_the_search_to_one_detached_job(repo, monkeypatch):
    remember(repo, "Use `open_pool`.", "--always")
    drop_pool(repo)
    monkeypatch.setattr(detached, "start", start := mock.Mock(wraps=START))
    with mock.patch("mpfs.anchors.removals.Search.__init__", side_effect=AssertionError):
        assert "no longer" not in Agent(repo).start()
    eventually(lambda: not os.path.exists(detached._marker("names", str(repo.vault))))
    Agent(repo, "idle").start()
    assert start.call_count == 1
    start.side_effect = lambda *_: None
    repo.commit("A later HEAD")
    mark = "no longer in the repository: `open_pool`; check before use"
    assert mark in Agent(repo, "two").start()
    assert mark in repo.mpfs("inject", "open_pool").out
    repo.mpfs("facts", "update", "rule", "--content", "Use `connect`.")
    assert "no longer" not in Agent(repo, "three").start()


def test_a_server_marks_facts_while_it_is_idle(repo):
    from mpfs.runtime.connection import connect
    from mpfs.runtime.options import COMMAND
    from mpfs.servers.indexer import Indexer

    remember(repo, "Use `open_pool`.")
    drop_pool(repo)
    connection = connect(COMMAND, str(repo.vault), None, print)
    with Indexer(connection):
        eventually(lambda: not connection.run(names.are_due))
    repo.commit()
    assert connection.run(names.are_due)
    connection.workspace.close()
    assert repo.mpfs("facts", "list", "--json").json[0]["missing_names"] == ["open_pool"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_globs_follow_a_rename(repo, is_committed):
    repo.write("src/db/old/a.py", "a = 1\n")
    repo.fact(
        "shared/rule.yaml",
        "content: Close what you open.\napplies_to: [src/db/, '!src/db/old/**', 'later/**']\n"
        "checks:\n- {forbid: leak, in: 'src/db/*.py'}\n",
    )
    repo.commit()
    repo.git("mv", "src/db", "store")
    if is_committed:
        repo.commit("Rename")
        applies, check = found(repo, "applies-to-nothing")
        assert "`src/db/`, left" in applies and "`src/db/*.py`" in check and "Rename" in check
    repo.mpfs("check", "--fix")
    (fact,) = repo.mpfs("facts", "list", "--json").json
    assert fact["applies_to"] == ["/store/", "!store/old/**", "later/**"]
    assert fact["checks"] == [{"forbid": "leak", "in": "store/*.py"}]
    assert found(repo, "applies-to-nothing") == []


def test_a_glob_whose_files_were_deleted_is_left_to_a_person(repo):
    remember(repo, "Close what you open.", "--applies-to", "src/db/**")
    drop_pool(repo)
    repo.mpfs("check", "--fix")
    assert "`src/db/**`" in found(repo, "applies-to-nothing")[0]
    assert repo.changes() == []


def test_an_edited_rule_differs_until_its_file_follows(repo):
    repo.write("AGENTS.md", "# Rules\n\n- Indent every file with tabs.\n")
    repo.mpfs("import", "AGENTS.md")
    (fact,) = repo.mpfs("facts", "list", "--json").json
    assert found(repo, "source-differs") == []
    text = fact["content"].replace("tabs", "spaces")
    repo.mpfs("facts", "update", fact["ref"], "--content", text)
    assert "AGENTS.md:3" in found(repo, "source-differs")[0]
    repo.write("AGENTS.md", "# Rules\n\n- Indent every file with spaces.\n")
    assert found(repo, "source-differs") == []
