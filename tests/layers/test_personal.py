"""The personal vault, and moving facts to and from it."""

import pytest
from faults import is_killed_at
from layered import found, home
from support import Repo, hook, mcp_client

from mpfs import RefusedError, Vault

LIKING = "I like short answers."
TOKEN = "ghp_" + "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5"


@pytest.fixture
def personal(repo):
    repo.mpfs("init", "--personal")
    return Repo(home() / "personal")


@pytest.fixture
def nowhere(tmp_path):
    (tmp_path / "nowhere").mkdir()
    return Repo(tmp_path / "nowhere")


def test_every_project_and_agent_reads_it_and_no_project_holds_it(repo, personal, tmp_path):
    said = repo.mpfs("remember", "--personal", LIKING, "--key", "user/style", "--always")
    assert "personal/shared/" in said.out and repo.changes() == []
    other = Repo.create(tmp_path / "other")
    assert found(other, "answers", "--agent", "cursor") == {("personal", LIKING)}
    start = hook(other, "SessionStart", source="startup").out
    assert LIKING in start and "own preferences" in start and "project's conventions" not in start
    other.mpfs("facts", "purge", "personal:user/style", "--confirm")
    assert found(repo, "answers") == set()


def test_a_personal_fact_replaces_only_a_personal_one(repo, personal, vault):
    old = vault.remember("I like long answers.", scope="personal")
    with pytest.raises(RefusedError, match="another vault"):
        vault.remember(LIKING, replaces=old.ref)
    assert vault.remember(LIKING, personal=True, replaces=old.ref).replaced == [old.ref]
    assert found(repo, "answers") == {("personal", LIKING)}


def test_it_must_be_made_first(repo, nowhere):
    assert "mpfs init --personal" in repo.mpfs("remember", "--personal", LIKING, code=1).err
    assert "no vault" in nowhere.mpfs("search", "answers", code=1).err
    assert repo.mpfs("facts", "list", "--json").json == []


def test_it_works_where_there_is_no_vault_and_takes_nothing_unasked(personal, nowhere):
    nowhere.mpfs("remember", "--personal", LIKING, "--key", "style", "--always")
    assert found(nowhere, "answers") == {("personal", LIKING)}
    assert "personal:style" in nowhere.mpfs("facts", "list").out
    assert LIKING in hook(nowhere, "SessionStart", source="startup").out
    assert "personal" in nowhere.mpfs("status").out
    for command in ("remember other", "check", "export", "export --format agents-md", "diff"):
        assert "mpfs init" in nowhere.mpfs(*command.split(), code=1).err
    assert list(nowhere.path.iterdir()) == []
    assert nowhere.mpfs("export", "--vault", "personal").json["content"] == LIKING
    assert found(nowhere, "answers", "--vault", "personal") == {("personal", LIKING)}
    nowhere.mpfs("forget", "personal:style", "--vault", "personal")


def test_an_agent_writes_it_over_mcp_and_then_finds_a_new_project_vault(personal, nowhere):
    with mcp_client(nowhere) as mcp:
        assert "personal:style" in mcp.call("remember", content=LIKING, key="style", personal=True)
        assert LIKING in mcp.call("recall", query="short answers")
        assert "no vault" in mcp.call("remember", fails=True, content="The kiln is hot.")
        nowhere.mpfs("init")
        mcp.call("remember", content="The kiln is hot.")
        assert LIKING in mcp.call("expand", refs=["personal:style"])
    assert found(nowhere, "kiln answers") == {("personal", LIKING), ("project", "The kiln is hot.")}


def test_git_carries_it_to_another_machine(repo, personal, tmp_path, monkeypatch):
    repo.mpfs("remember", "--personal", LIKING)
    assert "credential" in repo.mpfs("remember", "--personal", f"Use {TOKEN}", code=1).err
    personal.git("init", "-q")
    personal.commit()
    monkeypatch.setenv("MPFS_HOME", str(tmp_path / "laptop"))
    personal.clone(home() / "personal")
    assert found(repo, "answers") == {("personal", LIKING)}
    assert "setup git --vault personal" in repo.mpfs("status").out
    repo.mpfs("init", "--personal")
    assert "merge driver" not in repo.mpfs("status").out


def test_a_fact_moves_into_the_project_without_its_past(repo, personal):
    for text in ("My boss hates long answers.", LIKING):
        repo.mpfs("remember", "--personal", text, "--key", "style")
    moved = repo.mpfs("facts", "promote", "personal:style", "--scope", "shared", "--json").json
    assert (moved["vault"], moved["scope"]) == ("project", "shared")
    assert found(repo, "answers") == {("project", LIKING)}
    assert repo.changes() == ["?? .mpfs/shared/style.yaml"]
    assert "boss" not in repo.mpfs("facts", "inspect", "style").out


def test_moving_takes_the_care_that_promotion_does(repo, personal):
    def move(ref, scope, *options, code=1):
        return repo.mpfs("facts", "promote", ref, "--scope", scope, *options, code=code).err

    repo.write("app.py", "")
    repo.mpfs("remember", LIKING, "--key", "style", "--scope", "shared", "--about", "app.py")
    repo.mpfs("remember", "--personal", "I like long answers.", "--key", "style")
    repo.mpfs("remember", "--personal", f"Use {TOKEN}", "--key", "token", "--scope", "private")
    repo.commit()
    assert "--confirm" in move("style", "personal")
    assert "--replace" in move("style", "personal", "--confirm")
    assert "--replace" in move("personal:style", "shared")
    assert "--allow-secret" in move("personal:token", "shared")
    assert "not trusted" in move("personal:style", "protected", "--agent", "bot")
    assert repo.changes() == [] and len(found(repo, "answers")) == 2
    assert "`about` was dropped" in move("style", "personal", "--confirm", "--replace", code=0)
    assert found(repo, "answers") == {("personal", LIKING)}
    assert "long answers" in repo.mpfs("facts", "inspect", "personal:style").out


def test_a_protected_fact_stays_protected(repo, personal, vault):
    vault.remember("The door code is in the safe.", key="door", scope="protected")
    assert vault.promote("door", "personal", confirm=True).ref == "personal:protected:door"
    assert found(repo, "door", "--agent", "bot") == set()


def test_a_move_that_is_killed_at_any_step_loses_nothing(repo, personal):
    def move():
        with Vault.open(repo.vault) as vault:
            vault.promote("private:style", "personal", replace=True)

    repo.mpfs("remember", LIKING, "--key", "style")
    step = 1
    while ("project", LIKING) in found(repo, "answers") and is_killed_at(step, move):
        step += 3
    assert step > 4 and found(repo, "answers") == {("personal", LIKING)}
