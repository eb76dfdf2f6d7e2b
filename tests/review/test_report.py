"""What `mpfs report` says after real conversations."""

import pytest
from agent import Agent

from mpfs import Vault

FAILING = "python -c 'import os; os.environ[\"{}\"]'"
CHECK = {"forbid": r"print\(", "in": "*.py"}


def test_each_facts_use_is_counted_and_each_finding_says_what_to_do(repo, vault):
    assert "mpfs setup" in repo.mpfs("report").err
    vault.remember("Log it.", key="log", scope="shared", checks=[CHECK])
    vault.remember("Load .env.", key="env", scope="shared", on_error="KeyError: 'KILN_URL'")
    vault.remember("Use vitest.", key="idle", scope="shared", applies_to="web/**")
    repo.commit()
    for number in range(5):
        agent = Agent(repo, f"talk-{number}")
        agent.start()
        agent.write(f"{number}.py", "print(1)\n")
        agent.write(f"{number}.py", "print(1)\n" if number else "log(1)\n")
        agent.stop()
        agent.run(FAILING.format("KILN_URL" if number else "OVEN_URL"))
        agent.run(FAILING.format("FLUE_URL"))
    found = repo.mpfs("report", "--json").json
    facts = {fact.pop("ref"): fact for fact in found["facts"]}
    log, env = facts["shared:log"], facts["shared:env"]
    assert (log["breached"], log["mended"], log["overridden"], env["answered"]) == (5, 1, 4, 4)
    assert env["given"] == 9 and found["never_given"] == []
    assert [(it["command"], it["conversations"]) for it in found["recurring_errors"]] == [
        ("python", 5)
    ]
    assert [it["refusals"] for it in found["sessions"]] == [1] * 5
    assert 0 <= found["chars_per_conversation"] - sum(found["by_moment"].values()) < 4
    out = repo.mpfs("report").out
    assert len(found["findings"]) == 3 and all(it["advice"] in out for it in found["findings"])
    assert len(out.splitlines()) < 30
    vault.update("env", on_error="KeyError: 'FLUE_URL'")
    vault.move("log", "style/log")
    after = vault.report()
    assert after["recurring_errors"] == [] and after["mostly_overridden"] == ["shared:style/log"]


def test_the_stop_counts_a_breach_that_no_call_showed(repo, vault):
    vault.remember("Log it.", key="log", scope="shared", checks=[CHECK])
    repo.commit()
    agent = Agent(repo)
    agent.write("a.py", "print(1)\n")
    agent.write("a.py", "log(1)\n")
    agent.run("python -c \"open('a.py', 'w').write('print(2)')\"")
    agent.stop()
    assert [(it["breached"], it["mended"]) for it in vault.report()["facts"]] == [(2, 1)]


def test_rules_that_clients_load_do_not_look_unused(repo, vault):
    repo.write("CLAUDE.md", "- Glazes must dry overnight.\n- Sweep the kiln on Fridays.\n")
    repo.mpfs("import", "CLAUDE.md")
    vault.remember("Use vitest.", key="web", scope="shared", applies_to="web/**")
    Agent(repo).start()
    found = vault.report()
    assert (len(found["loaded"]), found["not_yet_due"]) == (2, ["shared:web"])
    assert found["never_given"] == [] and "your rule files: 2 more" in repo.mpfs("report").out


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("pnpm build 2>&1 | tail", "pnpm build"),
        ("KEY=hunter2 uv run pytest tests/a.py", "uv run pytest"),
        ("cargo build --token hunter2", "cargo build"),
        ("mysql -p hunter", "mysql"),
    ],
)
def test_a_recurring_error_names_its_command_and_conversation(repo, vault, clock, command, name):
    for session in ("first", "second"):
        clock.advance(1)
        Agent(repo, session).fire(
            "PostToolUseFailure",
            tool_name="Bash",
            tool_input={"command": command},
            error="Exit code 1\nKeyError: 'FLUE_URL'",
        )
    advice = vault.report()["findings"][0]["advice"]
    assert f"`{name}`" in advice and "conversation second" in advice


def test_only_a_long_record_calls_a_fact_idle_and_none_that_has_a_trigger(vault, clock):
    vault.remember("Use pnpm.", key="pnpm", scope="shared", always=True)
    vault.remember("Use vitest.", key="web", scope="shared", applies_to="web/**")
    vault.remember("Tag it first.", key="publish", scope="shared", before="npm publish")
    for number in range(5):
        vault.inject("hello", session=f"talk-{number}")
    vault.remember("The kiln is blue.", key="idle", scope="shared")
    (finding,) = vault.report()["findings"]
    assert finding["code"] == "short-record" and "5 conversations in 1 day" in finding["message"]
    clock.advance(14)
    assert vault.report()["findings"] == [finding]
    vault.inject("hello", session="talk-0")
    found = vault.report()
    assert [it["code"] for it in found["findings"]] == ["never-given"]
    assert found["never_given"] == ["shared:idle"]


def test_nested_vaults_count_the_same_conversations_and_tallies(repo, vault):
    vault.remember("Never force a push.", key="push", scope="shared")
    with Vault.init(repo.path / "web/.mpfs") as web:
        web.remember("Use vitest.", key="vitest", scope="shared")
        for folder in ("web", "."):
            agent = Agent(repo, folder, cwd=str(repo.path / folder))
            assert "Never force" in agent.start()
            agent.run(FAILING.format("FLUE_URL"))
        vault.move("web/.mpfs:vitest", "tests/")
        web.move(".mpfs:push", "git/")
        top, below = vault.report(), web.report()
    assert [(it["ref"], it["given"]) for it in top["facts"]] == [("shared:git/push", 2)]
    assert [it["given"] for it in below["facts"]] == [2, 1]
    for found in (top, below):
        assert (found["conversations"], found["never_given"]) == (2, [])
        assert [it["conversations"] for it in found["recurring_errors"]] == [2]


def test_a_caller_is_told_only_of_facts_that_it_may_see(repo, vault):
    vault.remember("The safe is red.", key="safe", scope="protected")
    assert repo.mpfs("report", "--json", "--agent", "guest").json["facts"] == []


def test_checks_can_be_tried_without_storing_them(repo, vault):
    repo.write("a.py", "print(1)\n")
    repo.commit()
    found = vault.try_checks([CHECK], text="a = 1\nprint(a)\n")
    assert (found["flagged"], found["breaches"]) == (1, [{"line": 2, "text": "print(a)"}])
    assert vault.try_checks([CHECK], text="print(a)", path="a.rb")["breaches"] == []
    assert "flagged 1 of" in repo.mpfs("lint", "--try", "{forbid: print, in: a.py}").out
    assert repo.changes() == []


def test_a_pair_comes_with_the_words_in_which_it_differs(vault):
    vault.remember("Staging uses port 5432.", key="a")
    vault.remember("Staging uses port 5433.", key="b")
    (pair,) = vault.similar_pairs()
    assert sorted(fact["differing"] for fact in pair["facts"]) == [["5432."], ["5433."]]
