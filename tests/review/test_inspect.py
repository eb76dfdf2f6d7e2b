"""`facts inspect`: one timeline from records and commits, and the code's change."""

import shutil

import pytest

from mpfs import Vault
from mpfs.errors import NotFoundError
from mpfs.review import timeline

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def edit(repo, fact, old, new):
    file = repo.vault / fact.path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def story(fact):
    """Each event's action and new content, or else the fields that it changed."""
    told = []
    for event in fact.history:
        changes = {change["field"]: change["to"] for change in event["changes"]}
        told.append((event["action"], changes.get("content") or sorted(changes)))
    return told


def test_records_and_commits_make_one_timeline(repo, vault):
    fact = vault.remember("CI uses Python 3.10.", key="ci", scope="shared")
    repo.commit("Note the version")
    vault.remember("CI uses Python 3.11.", key="ci")
    vault.remember("CI uses Python 3.11.", key="ci")
    repo.commit("Move on")
    edit(repo, fact, "3.11", "3.12")
    repo.commit("By hand")
    vault.forget("ci")
    edit(repo, fact, "3.12", "3.13")

    seen = vault.inspect("ci")
    assert story(seen) == [
        ("create", "CI uses Python 3.10."),
        ("update", "CI uses Python 3.11."),
        ("confirm", ["confidence"]),
        ("edit", "CI uses Python 3.12."),
        ("delete", ["status"]),
        ("edit", "CI uses Python 3.13."),
    ]
    subjects = [event["subject"] for event in seen.history]
    assert subjects == ["Note the version", "Move on", "Move on", "By hand", None, None]
    assert seen.history[3]["by"] == "dev@example.com"
    text = repo.mpfs("facts", "inspect", "ci").out
    assert "- CI uses Python 3.11.\n    + CI uses Python 3.12." in text and "By hand" in text
    assert repo.mpfs("facts", "inspect", "ci", "--json").json["history"] == seen.history


@pytest.mark.parametrize("scope", ["private", "shared"])
def test_a_hand_edit_after_an_update_is_told_apart_and_listed_once(repo, vault, scope):
    fact = vault.remember("Port 1.", key="port", scope=scope)
    vault.update("port", content="Port 2.")
    edit(repo, fact, "Port 2", "Port 3")
    expected = [("create", "Port 1."), ("update", "Port 2."), ("edit", "Port 3.")]
    assert story(vault.inspect("port")) == expected
    vault.check(fix=True)
    assert story(vault.inspect("port")) == expected


def test_a_record_committed_later_than_its_change_is_one_event(repo, vault):
    fact = vault.remember("Port 1.", key="port", scope="shared")
    repo.commit()
    vault.update("port", content="Port 2.")
    repo.git("commit", "-qam", "Without the record")
    edit(repo, fact, "Port 2", "Port 3")
    repo.git("commit", "-qam", "By hand")
    vault.check(fix=True)
    repo.commit("Records")
    seen = vault.inspect("port")
    assert story(seen) == [("create", "Port 1."), ("update", "Port 2."), ("edit", "Port 3.")]
    assert [event["subject"] for event in seen.history[1:]] == ["Without the record", "By hand"]


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_parallel_branches_show_no_hand_edit(repo, vault, clock, how):
    vault.remember("Port 1.", key="port", scope="shared", keywords="net")
    repo.commit()
    repo.git("checkout", "-qb", "side")
    vault.update("port", importance=0.9)
    repo.commit()
    repo.git("checkout", "-q", "main")
    clock.advance(1)
    vault.update("port", content="Port 2.")
    repo.commit()
    repo.git(how, "side", *["--no-edit"] * (how == "merge"))
    told = [event for event in story(vault.inspect("port")) if event[0] != "merge"]
    assert told[0] == ("create", "Port 1.")
    assert sorted(told[1:], key=str) == [("update", "Port 2."), ("update", ["importance"])]
    assert vault.check(fix=True) == [] and repo.changes() == []


def test_a_long_past_is_told_as_a_short_one_is(repo, vault, monkeypatch):
    for number in range(6):
        vault.remember(f"Port {number}.", key="port", scope="shared")
        repo.commit(f"Port {number}")
    whole = vault.inspect("port").history
    monkeypatch.setattr(timeline, "_MOST_TRACED", 2)
    assert vault.inspect("port").history == whole and len(whole) == 6


def test_moves_are_followed_and_a_lookalike_is_not(repo, vault):
    fact = vault.remember("Port 1.", key="port", scope="shared")
    repo.commit()
    edit(repo, fact, "Port 1", "Port 2")
    repo.commit()
    vault.move("port", "net/port")
    expected = [("create", "Port 1."), ("edit", "Port 2."), ("move", ["id"])]
    assert story(vault.inspect("net/port")) == expected
    repo.commit()
    assert story(vault.inspect("net/port")) == expected

    repo.fact("shared/a.yaml", "content: Alpha.\nauthor: dev@example.com\nimportance: 0.9\n")
    repo.commit()
    repo.git("mv", ".mpfs/shared/a.yaml", ".mpfs/shared/b.yaml")
    repo.commit()
    assert story(vault.inspect("b")) == [("create", "Alpha."), ("move", ["id"])]
    repo.git("rm", "-q", ".mpfs/shared/b.yaml")
    repo.fact("shared/c.yaml", "content: Gamma.\nauthor: dev@example.com\nimportance: 0.9\n")
    repo.commit()
    assert story(vault.inspect("c")) == [("create", "Gamma.")]


def test_private_history_shows_to_its_owner_alone(repo, vault):
    fact = vault.remember("A rough draft.", key="plan")
    record = "action: captured\nat: 2027-03-01T00:00:00Z\nevidence: as I said\nsource: chat\n"
    repo.fact(
        "private/default/.history/plan/20270301T000000.000000Z-a.yaml",
        record
        + "fact:\n  key: plan\n  content: A rough draft.\n"
        + f"  author: {fact.author}\n  created: {fact.created}\n",
    )
    vault.update("plan", content="The plan.")
    vault.promote("plan", "shared")
    for _ in ("uncommitted", "committed"):
        actions = [action for action, _ in story(vault.inspect("plan"))]
        assert actions == ["captured", "update", "promote"]
        text = repo.mpfs("facts", "inspect", "plan").out
        assert "evidence: as I said" in text and "source: chat" in text
        assert "scope: private → shared" in text
        other = repo.mpfs("facts", "inspect", "plan", "--agent", "other", "--json").out
        assert "draft" not in other and "as I said" not in other
        repo.commit()


def test_git_shows_no_hidden_state_and_no_credential(repo):
    repo.fact("protected/a.yaml", "content: The hidden wording.\n")
    repo.fact("shared/b.yaml", f"content: The token is {TOKEN}\n")
    repo.commit()
    repo.fact("protected/a.yaml", "content: The open wording.\n")
    repo.fact("shared/b.yaml", "content: The token is in the keychain.\n")
    repo.commit()
    with Vault.open(agent="guest") as guest, pytest.raises(NotFoundError):
        guest.inspect("a")
    repo.git("mv", ".mpfs/protected/a.yaml", ".mpfs/shared/a.yaml")
    repo.commit()
    assert "hidden" in repo.mpfs("facts", "inspect", "a").out
    assert "hidden" not in repo.mpfs("facts", "inspect", "a", "--agent", "guest").out
    assert TOKEN not in repo.mpfs("facts", "inspect", "b").out


def test_broken_records_odd_git_settings_and_no_git(repo, vault):
    fact = vault.remember("Port 1.", key="port", scope="shared")
    repo.commit("Red \x1b[31m subject")
    vault.update("port", content="Port 2.")
    repo.commit()
    edit(repo, fact, "content:", "content: a: [")
    repo.commit()
    edit(repo, fact, "content: a: [", "content:")
    repo.fact("shared/.history/port/20280101T000000Z-a.yaml", "nonsense")
    for name in ("log.follow", "log.showSignature", "diff.renames", "diff.relative"):
        repo.git("config", name, "true")
    repo.git("config", "color.ui", "always")
    text = repo.mpfs("facts", "inspect", "port").out
    assert "is not a history record" in text or "unreadable" in text
    assert "\x1b" not in text and "+ Port 2." in text
    shutil.rmtree(repo.path / ".git")
    assert "+ Port 1." in repo.mpfs("facts", "inspect", "port").out


def test_changes_hold_a_diff_where_git_has_the_old_text(repo, vault):
    for name in ("a", "b", "same"):
        repo.write(f"src/{name}.py", f"{name} = 1\n")
    repo.commit()
    repo.write("src/draft.py", "never committed\n")
    vault.remember("About the source.", key="src", about="src")
    assert vault.inspect("src").changes == []
    repo.write("src/a.py", "a = 2\r\n")
    repo.write("src/draft.py", "changed\n")
    (repo.path / "src/b.py").unlink()
    repo.commit()
    assert vault.inspect("src").changes == [
        {"path": "src/a.py", "change": "modified", "diff": "@@ -1 +1 @@\n-a = 1\n+a = 2"},
        {"path": "src/b.py", "change": "removed", "diff": "@@ -1 +0,0 @@\n-b = 1"},
        {"path": "src/draft.py", "change": "modified", "diff": None},
    ]
    assert "modified src/a.py\n    @@" in repo.mpfs("facts", "inspect", "src").out


def test_git_names_the_changed_files_of_a_large_anchor(repo, vault):
    for n in range(60):
        repo.write(f"src/m{n}.py", f"n = {n}\n")
    repo.commit()
    vault.remember("About the source.", key="src", about="src")
    repo.write("src/m1.py", "n = -1\n")
    vault.remember("Verified before a commit.", key="dirty", about="src")
    repo.write("src/m1.py", "n = -2\n")
    repo.commit()
    repo.write("src/new.py", "new = 1\n")
    changes = vault.inspect("src").changes
    assert [(c["path"], c["change"]) for c in changes] == [
        ("src/m1.py", "modified"),
        ("src/new.py", "added"),
    ]
    assert "-n = 1" in changes[0]["diff"]
    assert vault.inspect("dirty").changes == [{"path": "src", "change": "modified", "diff": None}]


def test_an_anchor_cannot_print_an_ignored_file_or_a_hidden_fact(repo):
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "the local text\n")
    repo.fact("protected/p.yaml", "content: the guarded text\n")
    blob = repo.git("hash-object", ".gitignore").strip()
    paths = (".env", ".mpfs/protected/p.yaml")
    verified = "".join(f"  {path}: {blob}\n" for path in paths)
    repo.fact("shared/a.yaml", f"content: A.\nabout: {', '.join(paths)}\nverified:\n{verified}")
    repo.commit()
    changes = repo.mpfs("facts", "inspect", "a", "--agent", "guest", "--json").json["changes"]
    assert [change["diff"] for change in changes] == [None, None]


def test_each_losing_side_of_a_conflict_leads_to_the_result(repo, vault):
    repo.fact("shared/a.yaml", "content: Ours.\n")
    repo.commit()
    for n, side in enumerate(("ours", "theirs")):
        head = f"action: resolve\nat: 2027-03-01T00:00:00Z\nside: {side}\n"
        record = f"{head}fact:\n  content: {side.title()}.\n"
        repo.fact(f"shared/.history/a/20270301T00000{n}Z-a.yaml", record)
    repo.fact("shared/a.yaml", "content: Both.\nversion: 2\n")
    assert [(event["side"], event["changes"]) for event in vault.inspect("a").history[1:]] == [
        ("ours", [{"field": "content", "from": "Ours.", "to": "Both."}]),
        ("theirs", [{"field": "content", "from": "Theirs.", "to": "Both."}]),
    ]
