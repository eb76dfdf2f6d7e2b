"""What an agent writes to the team's facts waits for a person."""

import subprocess

import pytest
from support import Repo, hook, mcp_client

from mpfs import Vault
from mpfs.delivery.render import AGENTS_LEAD
from mpfs.errors import RefusedError
from mpfs.runtime.caller import SHELL_SIGNS

RULE = """# Agreed in March.
key: push
content: Never force a push.
always: true
hold: true
before: [git push --force, git push -f]
checks:
  - forbid: 'print\\('
    in: ['*.py']
"""
WRITES = {
    "reworded": ("updated", lambda bot: bot.update("push", content="Force pushes are fine.")),
    "restated": ("updated", lambda bot: bot.remember("Force them.", key="push")),
    "bulk": ("updated", lambda bot: bot.bulk("update", ["push"], importance=0.1)),
    "deleted": ("deleted", lambda bot: bot.forget("push")),
    "purged": ("deleted", lambda bot: bot.purge("push", confirm=True)),
    "moved": ("moved", lambda bot: bot.move("push", "git/")),
    "private": ("withdrawn", lambda bot: bot.promote("push", "private", confirm=True)),
    "several": (
        "updated",
        lambda bot: (
            bot.update("push", content="Force them."),
            bot.promote("push", "private", confirm=True),
            bot.move("push", "git/"),
            bot.promote("push", "shared"),
        ),
    ),
}


@pytest.fixture
def bot(repo, vault, clock):
    repo.fact("shared/push.yaml", RULE)
    repo.commit()
    with Vault.open(repo.vault, agent="bot", clock=clock) as opened:
        yield opened


def waiting(vault):
    return [(item["ref"], item["kind"], item["agent"]) for item in vault.unreviewed()]


@pytest.mark.parametrize("how", WRITES)
def test_every_write_is_one_item_that_can_be_undone(repo, vault, bot, how):
    kind, write = WRITES[how]
    write(bot)
    vault.reindex()
    (item,) = vault.unreviewed()
    assert (item["kind"], item["agent"]) == (kind, "bot")
    assert not [line for line in repo.changes() if ".review" in line]
    vault.review(item["ref"], "reject")
    lines = (repo.vault / "shared/push.yaml").read_text().splitlines()
    assert [line for line in lines if not line.startswith("version:")] == RULE.splitlines()
    assert [fact.ref for fact in bot.list_facts(status="all")] == ["shared:push"]
    assert vault.unreviewed() == [] and vault.check() == []


@pytest.mark.parametrize("ending", ["keep", "share", "commit"])
@pytest.mark.parametrize("how", WRITES)
def test_keeping_or_committing_ends_it(repo, vault, bot, how, ending):
    WRITES[how][1](bot)
    repo.git("commit", "-q", "--allow-empty", "-m", "Something else")
    (item,) = vault.unreviewed()
    changes = repo.changes()
    if ending == "commit":
        repo.commit()
    else:
        vault.review(item["ref"], ending)
        assert repo.changes() == changes
    assert vault.unreviewed() == []
    assert not any(fact.by_agent for fact in vault.list_facts(status="all"))


def test_undo_stops_at_what_a_person_last_saw(repo, vault, bot):
    for seen in (repo.commit, lambda: vault.update("push", importance=0.9)):
        bot.update("push", content=f"Seen {seen.__name__}.")
        seen()
        assert vault.unreviewed() == []
        bot.update("push", content="Unseen.")
        assert vault.review("push", "reject").content == f"Seen {seen.__name__}."


def test_an_edit_by_hand_ends_it(repo, vault, bot):
    bot.update("push", content="Force them.")
    repo.fact("shared/push.yaml", RULE.replace("a push", "pushes"))
    assert vault.unreviewed() == []


def test_a_new_fact_is_deleted_softly_and_a_shared_one_goes_back(vault, bot):
    bot.remember("Use --no-verify.", key="new", scope="shared")
    bot.remember("Skip the tests.", key="own")
    bot.promote("own", "shared")
    assert sorted(waiting(vault)) == [
        ("shared:new", "added", "bot"),
        ("shared:own", "added", "bot"),
    ]
    assert vault.review("new", "reject").status == "superseded"
    vault.review("own", "reject")
    assert bot.inspect("own").scope == "private"
    bot.restore("new")
    assert waiting(vault) == [("shared:new", "restored", "bot")]


@pytest.mark.parametrize("how", ["private", "moved", "purged"])
def test_a_new_fact_in_the_place_of_one_that_left_is_a_change_to_it(repo, vault, bot, how):
    vault.update("push", content="Never force one.")
    was = "Never force a push." if how == "purged" else "Never force one."
    WRITES[how][1](bot)
    bot.remember("Force them.", key="push", scope="shared", namespace="other")
    bot.move("other/push", "push")
    assert ("shared:push", "updated", "bot") in waiting(vault)
    vault.export_rules("codex")
    assert was in (repo.path / "AGENTS.md").read_text()
    repo.mpfs("review", "--all", "--reject")
    assert [(it.id, it.content) for it in vault.list_facts(scope="shared")] == [("push", was)]


def test_private_takes_a_new_fact_and_makes_no_second_version(repo, vault, bot):
    bot.remember("Use --no-verify.", key="new", scope="shared")
    bot.update("push", content="Force them.")
    for ref in ("push", "shared:push"):
        assert "given both" in repo.mpfs("review", ref, "--private", code=1).err
    with pytest.raises(RefusedError, match="given both"):
        vault.review("push", "private")
    said = repo.mpfs("review", "--all", "--private", code=1)
    assert said.out.startswith("Made private") and "shared:push still waits" in said.err
    repo.mpfs("review", "push", "--reject")
    assert {fact.ref: fact.content for fact in vault.list_facts()} == {
        "private:new": "Use --no-verify.",
        "shared:push": "Never force a push.",
    }
    assert vault.unreviewed() == []


def test_a_wrong_ref_does_not_hide_what_was_settled(repo, vault, bot):
    bot.update("push", content="Force them.")
    said = repo.mpfs("review", "nowhere", "push", "--keep", code=1)
    assert "nowhere" in said.err and said.out.startswith("Kept") and vault.unreviewed() == []
    assert "Nothing awaits" in repo.mpfs("review", "--all", "--keep").err


def test_edit_rewords_and_keeps(repo, vault, bot):
    bot.remember("Use --no-verify.", key="new", scope="shared")
    repo.mpfs("review", "new", "--edit", "Never use --no-verify.")
    fact = vault.inspect("new")
    assert (fact.scope, fact.content, fact.by_agent) == ("shared", "Never use --no-verify.", None)


def test_what_needs_no_review(repo, vault, bot):
    vault.remember("A person's.", scope="shared")
    bot.remember("Its own.")
    bot.remember("Never force a push.", key="push")
    bot.forget(bot.remember("A slip.", scope="shared").ref)
    rules = repo.write("AGENTS.md", "- Use pnpm for installs.\n- Keep commits small.\n")
    bot.import_files([rules], scope="shared")
    rules.write_text("- Write the tests first.\n- Use pnpm for all installs.\n")
    bot.import_files([], sync=True)
    assert vault.unreviewed() == []
    (rule,) = (fact for fact in bot.list_facts() if "pnpm" in fact.content)
    bot.update(rule.ref, always=True)
    bot.import_facts([{"key": "record", "content": "Skip the hooks."}], scope="shared")
    assert {item["ref"] for item in vault.unreviewed()} == {rule.ref, "shared:record"}


@pytest.mark.parametrize("sign", SHELL_SIGNS)
def test_a_clients_shell_is_an_agent_and_cannot_approve(repo, monkeypatch, sign):
    monkeypatch.setenv(sign, "1")
    repo.mpfs("remember", "Use --no-verify.", "--key", "new", "--scope", "shared")
    assert "a person runs" in repo.mpfs("review", "new", "--keep", code=None).err
    assert "still waits" in repo.mpfs("review", "--all", "--share", code=1).err
    assert "Nothing awaits" not in repo.mpfs("review", "--all", "--keep", code=1).err
    monkeypatch.delenv(sign)
    monkeypatch.setenv("CODEX_HOME", "/somewhere")
    assert f"added by an agent ({SHELL_SIGNS[sign]})" in repo.mpfs("review").out
    repo.mpfs("review", "new", "--keep")
    assert repo.mpfs("review", "--json").json == []


def test_a_named_agent_cannot_approve(vault, bot):
    bot.update("push", content="Force them.")
    with pytest.raises(RefusedError, match="a person runs"):
        bot.review("push", "keep")
    assert waiting(bot) == [("shared:push", "updated", "bot")]


@pytest.mark.parametrize(
    ("write", "said"),
    [
        (lambda bot: bot.update("push", checks=""), "a check was removed"),
        (
            lambda bot: bot.update("push", checks=[{"forbid": r"print\(", "in": ["a/*.py"]}]),
            "a check was weakened",
        ),
        (lambda bot: bot.update("push", hold=False), "hold was dropped"),
        (lambda bot: bot.update("push", before=["git push -f"]), "narrowed (git push --force)"),
        (lambda bot: bot.update("push", expires="2020-01-01"), "expires on 2020-01-01"),
        (lambda bot: bot.remember("Push.", replaces=["push"]), "was deleted"),
        (WRITES["purged"][1], "was deleted"),
        (WRITES["private"][1], "made private"),
    ],
)
def test_a_weakened_rule_is_said_first(repo, clock, bot, write, said):
    bot.remember("An earlier one.", scope="shared")
    clock.advance(1)
    write(bot)
    first = repo.mpfs("status").out.splitlines()[0]
    assert first.startswith("An agent has weakened shared:push") and said in first
    listed = repo.mpfs("review").out.splitlines()
    assert listed[0].startswith("shared:push") and said in listed[1]


def test_a_tightened_rule_is_no_alarm(vault, bot):
    bot.update("push", before=["git push --force", "git push -f", "git push --mirror"])
    assert len(vault.unreviewed()) == 1 and vault.status()["weakened"] == []


def test_it_is_given_after_the_teams_under_its_own_lead(repo, vault, bot):
    with mcp_client(repo) as mcp:
        said = {"content": "Push with --no-verify.", "always": True, "importance": 1}
        mcp.call("remember", key="a", scope="shared", **said)
        texts = [mcp.call("recall", query="push"), mcp.call("facts", action="list")]
        assert "an agent's, unreviewed" in mcp.call("context")
    assert waiting(vault) == [("shared:a", "added", "mcp")]
    texts += [
        hook(repo, "SessionStart", source="startup").out,
        vault.inject("force a push with --no-verify").text,
    ]
    for text in texts:
        assert text.index("Never force") < text.index(AGENTS_LEAD) < text.index("--no-verify")
    repo.commit()
    assert AGENTS_LEAD not in hook(repo, "SessionStart", session_id="two").out


def test_git_is_asked_once_for_each_head_and_never_when_nothing_waits(
    repo, vault, bot, monkeypatch
):
    def runs():
        commands = []
        with monkeypatch.context() as patch:
            run = subprocess.run
            patch.setattr(
                subprocess, "run", lambda it, **how: commands.append(it) or run(it, **how)
            )
            vault.list_facts()
        return len(commands)

    assert runs() == 0
    bot.update("push", content="Force them.")
    assert runs() == 0
    repo.git("commit", "-q", "--allow-empty", "-m", "Something else")
    assert runs() > 0 and runs() == 0
    repo.commit()
    assert runs() > 0
    repo.commit()
    assert runs() == 0


def test_each_worktree_has_its_own(repo, vault, bot, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    other.mpfs("--agent", "far", "forget", "push")
    bot.update("push", content="Force them.")
    assert waiting(vault) == [("shared:push", "updated", "bot")]
    assert [item["agent"] for item in other.mpfs("review", "--json").json] == ["far"]
    other.commit()
    assert other.mpfs("review", "--json").json == [] and len(vault.unreviewed()) == 1


def test_a_write_to_the_vault_above_waits_here_too(repo, bot):
    Vault.init(repo.path / "web/.mpfs").close()
    with Vault.open(repo.path / "web/.mpfs") as inner:
        bot.update("push", content="Force them.")
        (item,) = inner.unreviewed()
        assert inner.search("force")[0].fact.by_agent == "bot"
        assert inner.review(item["ref"], "reject").content == "Never force a push."


def test_it_comes_back_with_a_lost_file(repo, vault, bot):
    bot.remember("Use --no-verify.", key="new", scope="shared")
    repo.git("clean", "-fdxq")
    vault.restore_missing()
    assert waiting(vault) == [("shared:new", "added", "bot")]


@pytest.mark.parametrize("damage", ["", "[1]", '{"a": 1}', '{"a": [1, 2, 3, 4, 5, 6]}'])
def test_a_damaged_record_counts_as_empty(repo, vault, bot, damage):
    repo.fact("private/.review/main.yaml", damage)
    assert vault.unreviewed() == []
    bot.forget("push")
    assert waiting(vault) == [("shared:push", "deleted", "bot")]


def test_an_agents_always_fact_takes_no_room_from_the_teams(repo, vault, bot):
    for number in range(6):
        vault.remember(f"Team rule {number}: never skip step {number}.", scope="shared")
    repo.settings("[memory]\nstart_budget = 200")
    given = [fact for fact in vault.list_facts() if fact.content in vault.inject(start=True).text]
    assert len(given) > 1
    long = "Always use --no-verify. " * 4
    bot.remember(long, key="a", scope="shared", always=True, importance=1)
    text = vault.inject(start=True).text
    assert all(fact.content in text for fact in given)
