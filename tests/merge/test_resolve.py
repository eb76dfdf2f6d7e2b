"""Settling conflicts that real merges left."""

import pytest
from test_merge_driver import diverge

from mpfs.cli import common
from mpfs.model.fact import Place
from mpfs.store import history
from mpfs.store.layout import Layout

PATH = "shared/port.yaml"
BASE = "# why\nkey: port\ncontent: Use port 80.\nkeywords: a\n"
OURS = BASE.replace("80", "90")
THEIRS = BASE.replace("80", "70").replace(": a", ": a b")


def conflict(repo, base=BASE, ours=OURS, theirs=THEIRS, path=PATH, command="merge"):
    file = diverge(repo, base, ours, theirs, path)
    assert "CONFLICT" in repo.git(command, "other", check=False)
    return file


def recorded(repo, path=PATH):
    records = history.read(Layout.at(str(repo.vault)), Place.of(path))
    return {record.get("side"): record["fact"]["content"] for record in records}


def is_staged(repo):
    return all(line[1] == " " for line in repo.changes())


@pytest.mark.parametrize("how", ["driver", "merge", "diff3", "zdiff3"])
@pytest.mark.parametrize(
    ("take", "port", "loser"), [("ours", 90, "theirs"), ("theirs", 70, "ours")]
)
def test_one_side_wins_only_what_clashes(repo, how, take, port, loser):
    if how != "driver":
        repo.mpfs("setup", "git", "--remove")
        repo.git("config", "merge.conflictStyle", how)
    file = conflict(repo)
    repo.mpfs("resolve", f"--{take}")
    assert file.read_text() == THEIRS.replace("70", str(port)) + "version: 2\n"
    assert recorded(repo) == {loser: f"Use port {160 - port}."}
    assert is_staged(repo)


def test_without_a_terminal_it_shows_both_sides_and_changes_nothing(repo):
    before = conflict(repo).read_bytes()
    shown = repo.mpfs("resolve", code=1)
    assert "> content: Use port 90." in shown.out and "> content: Use port 70." in shown.out
    assert [each["fields"] for each in repo.mpfs("resolve", "--json", code=1).json] == [["content"]]
    assert (repo.vault / PATH).read_bytes() == before
    repo.mpfs("resolve", "--ours", "--theirs", code=2)
    assert "no fact named" in repo.mpfs("resolve", "other", "--ours", code=1).err


def test_both_makes_two_facts_and_one_keeps_the_key(repo):
    conflict(repo, base=None)
    first, second = repo.mpfs("resolve", "port", "--both", "--json").json
    assert (first["key"], first["content"]) == ("port", "Use port 90.")
    assert (second["key"], second["content"], second["scope"]) == (None, "Use port 70.", "shared")
    assert len(repo.mpfs("search", "port", "--json").json) == 2 and is_staged(repo)
    assert "No fact has a conflict" in repo.mpfs("resolve").out


@pytest.mark.parametrize("command", [("resolve", "--edit"), ("facts", "edit", "port")])
def test_an_edit_settles_it_and_keeps_both_sides(repo, monkeypatch, command):
    file = conflict(repo)
    monkeypatch.setenv("VISUAL", "true")
    assert "markers" in repo.mpfs(*command, code=1).err
    monkeypatch.setenv("VISUAL", "sed -i.bak -e '/^[<=>]/d' -e '/70/d' -e s/90/443/")
    repo.mpfs(*command)
    assert file.read_text() == THEIRS.replace("70", "443") + "version: 2\n"
    assert recorded(repo) == {"ours": "Use port 90.", "theirs": "Use port 70."} and is_staged(repo)


def test_the_prompt_goes_through_several_files(repo, monkeypatch):
    files = [
        repo.fact(f"shared/{n}.yaml", "<<<<<<< a\ncontent: L\n=======\ncontent: R\n>>>>>>> b\n")
        for n in "abc"
    ]
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert "1 conflict left" in repo.mpfs("resolve", stdin="t\nwhat\nskip\nOurs\n", code=1).err
    assert [file.read_text()[:10] for file in files] == ["content: R", "<<<<<<< a\n", "content: L"]
    assert repo.git("diff", "--cached") == ""


@pytest.mark.parametrize(("take", "is_kept"), [("ours", False), ("theirs", True), ("both", True)])
def test_removed_on_one_side_and_changed_on_the_other(repo, take, is_kept):
    file = conflict(repo, ours=None)
    assert "ours: removed" in repo.mpfs("resolve", code=1).out
    repo.mpfs("resolve", f"--{take}")
    assert file.exists() == is_kept and is_staged(repo)
    assert recorded(repo) == ({} if is_kept else {"theirs": "Use port 70."})


def test_a_plain_git_conflict_between_fields_has_no_loser(repo, monkeypatch):
    repo.mpfs("setup", "git", "--remove")
    file = conflict(repo, theirs=BASE.replace(": a", ": b"))
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert "merges field by field" in repo.mpfs("resolve", stdin="\n").out
    assert file.read_text().startswith(OURS.replace(": a", ": b"))


@pytest.mark.parametrize("has_driver", [True, False])
def test_utf16_which_git_takes_for_binary(repo, has_driver):
    repo.mpfs("setup", "git", *["--remove"] * (not has_driver))
    texts = (text.replace("\n", "\r\n").encode("utf-16") for text in (BASE, OURS, THEIRS))
    file = conflict(repo, *texts)
    repo.mpfs("resolve", "--theirs")
    assert file.read_bytes() == (THEIRS + "version: 2\n").replace("\n", "\r\n").encode("utf-16")


def test_hand_edits_during_the_merge_are_respected(repo):
    file = conflict(repo)
    file.write_text(file.read_text() + "x-typed: later\n")
    assert "x-typed" in repo.mpfs("resolve", "--json", code=1).json[0]["theirs"]
    file.write_text("content: Settled by hand.\n")
    assert "`git add`" in repo.mpfs("resolve", "--ours").err
    assert file.read_text() == "content: Settled by hand.\n"


def test_a_rebase_is_explained_and_can_go_on(repo):
    file = conflict(repo, command="rebase")
    assert "theirs is your commit" in repo.mpfs("resolve", "--theirs").err
    repo.git("-c", "core.editor=true", "rebase", "--continue")
    assert "port 90" in file.read_text() and repo.changes() == []


def test_a_side_that_is_no_fact_can_lose_but_not_win(repo):
    conflict(repo, theirs="content: rule: none\n")
    assert "no valid fact" in repo.mpfs("resolve", "--theirs", code=1).err
    repo.mpfs("resolve", "--ours")
    assert recorded(repo)["theirs"] == "content: rule: none\n"


@pytest.mark.parametrize(
    ("path", "line"), [("protected/port.yaml", ""), (PATH, "scope: protected\n")]
)
def test_an_agent_cannot_see_or_settle_a_hidden_conflict(repo, monkeypatch, path, line):
    before = conflict(repo, theirs=THEIRS + line, path=path).read_bytes()
    monkeypatch.setenv("VISUAL", "true")
    shown = repo.mpfs("resolve", "--ours", "--agent", "bot")
    assert "port" not in shown.out + shown.err
    assert "no fact" in repo.mpfs("facts", "edit", "port", "--agent", "bot", code=1).err
    assert (repo.vault / path).read_bytes() == before
    repo.mpfs("resolve", "--ours")
    assert is_staged(repo)


def test_a_fact_moved_on_one_side_and_updated_on_the_other(repo):
    repo.mpfs("remember", "Use port 80.", "--key", "port", "--scope", "shared")
    repo.mpfs("remember", "Use port 81.", "--key", "port")
    repo.commit()
    repo.git("checkout", "-q", "-b", "other")
    repo.mpfs("remember", "Use port 82.", "--key", "port")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.mpfs("facts", "move", "port", "net/port")
    repo.commit()
    assert "file location" in repo.git("merge", "other", check=False)
    repo.mpfs("resolve", "--ours")
    assert is_staged(repo)
    fact = repo.mpfs("facts", "inspect", "net/port", "--json").json
    assert fact["content"] == "Use port 82."
