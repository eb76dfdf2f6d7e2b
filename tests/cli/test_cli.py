"""The command line as a person meets it."""

import os
import pty
import subprocess

import pytest
from support import Repo, ids


def on_a_terminal(repo, *arguments, typed=b""):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["mpfs", *arguments], cwd=repo.path, **streams):
        os.close(theirs)
        shown = b""
        while True:
            try:
                shown += os.read(ours, 65536)
            except OSError:
                return shown.decode()


def test_colour_on_a_terminal_and_none_in_a_pipe(repo, monkeypatch):
    repo.mpfs("remember", "The kiln fires at noon", "--key", "kiln")
    assert "\x1b[36m" in on_a_terminal(repo, "facts", "list")
    assert repo.process("facts", "list").out == "kiln  private  The kiln fires at noon\n"
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_a_terminal(repo, "facts", "list")


def test_a_terminal_is_asked_instead_of_needing_confirm(repo):
    repo.mpfs("remember", "The kiln fires at noon", "--key", "kiln")
    assert "--confirm" in repo.process("facts", "delete", "kiln", code=1).err
    assert "nothing was changed" in on_a_terminal(repo, "facts", "delete", "kiln", typed=b"n\n")
    assert "Deleted" in on_a_terminal(repo, "facts", "delete", "kiln", typed=b"y\n")


def test_long_work_shows_progress(repo):
    for number in range(1100):
        repo.fact(f"shared/{number}.yaml", f"content: fact {number}\n")
    assert "1,000/1,100" in on_a_terminal(repo, "reindex")


@pytest.mark.parametrize(
    ("words", "offered"),
    [("mpfs rem", "remember"), ("mpfs search --li", "--limit"), ("mpfs facts update k", "kiln")],
)
def test_shell_completion(repo, words, offered):
    repo.mpfs("remember", "The kiln fires at noon", "--key", "kiln")
    asked = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    environment = os.environ | asked | {"_MPFS_COMPLETE": "bash_complete"}
    assert repo.process(env=environment).out.split() == [f"plain,{offered}"]


def test_the_vault_is_named_before_or_after_or_found_upward(repo, tmp_path, monkeypatch):
    repo.mpfs("--agent", "bot", "remember", "mine", "--key", "k")
    outside, below = Repo(tmp_path), Repo(repo.write("a/b/file", "").parent)
    assert "run `mpfs init`" in outside.mpfs("facts", "list", code=1).err
    listing = ["facts", "list", "--json"]
    for result in (
        outside.mpfs("--vault", repo.vault, *listing, "--agent", "bot"),
        outside.mpfs("facts", "--agent=bot", *listing[1:], "--vault", repo.path),
        below.mpfs(*listing, "--agent", "bot"),
    ):
        assert ids(result.json) == ["k"]
    monkeypatch.setenv("MPFS_VAULT", str(repo.vault))
    monkeypatch.setenv("MPFS_AGENT", "bot")
    assert ids(outside.mpfs(*listing).json) == ["k"]


def test_text_may_start_with_a_dash_or_come_from_stdin(repo):
    for text in ("-v is verbose", "--force is banned"):
        assert repo.mpfs("remember", text, "--json").json["content"] == text
    assert (
        repo.mpfs("remember", "-", "--json", stdin="two\r\nlines\n").json["content"] == "two\nlines"
    )
    assert "verbose" in repo.mpfs("search", "-v", "--limit", 1).out
    assert "banned" in repo.mpfs("search", "--", "--force").out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("serach x", "Did you mean 'search'?"),
        ("list", "Did you mean 'facts list'?"),
        ("search x --limt 3", "--limit"),
        ("search x --limit", "requires an argument"),
        ("search x --since yesterday-ish", "since 'yesterday-ish' is not a date"),
        ("remember x --importance 7", "importance must be from 0 to 1"),
        ("remember x --namespace ../up", "plain folder names"),
        ("context --used 5", "used needs window"),
        ("facts restore", "either a REF or --missing"),
    ],
)
def test_wrong_usage_is_status_two_with_advice(repo, arguments, advice):
    assert advice in repo.mpfs(*arguments.split(), code=2).err


def test_init_twice_changes_nothing(repo):
    assert "already" in repo.mpfs("init").out
    assert repo.changes() == []


def test_a_skipped_file_is_named_before_lesser_faults(repo):
    for number in range(6):
        repo.fact(f"shared/a{number}.yaml", "content: a\nconfidnce: 1\n")
    repo.fact("shared/z.yaml", "content: rule: never push\n")
    assert "skipped shared/z.yaml" in repo.mpfs("facts", "list").err


@pytest.mark.skipif(os.name == "nt", reason="closes a descriptor before the program starts")
@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_closed_stream_is_an_empty_one(repo, closed):
    repo.fact("shared/a.yaml", "content: a\nconfidnce: 1\n")
    repo.process("facts", "list", preexec_fn=lambda: os.close(closed))
    repo.process("sidecar", preexec_fn=lambda: os.close(closed))


def test_a_flag_can_be_searched_for_as_the_error_says(repo):
    repo.fact("shared/a.yaml", "content: Never push with --force-with-lease\n")
    assert "-- --force-with-lease" in repo.mpfs("search", "--force-with-lease", code=2).err
    assert "put --" not in repo.mpfs("status", "--force", code=2).err
    assert "Never push" in repo.mpfs("search", "--", "--force-with-lease").out
