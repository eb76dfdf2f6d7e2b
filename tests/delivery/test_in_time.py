"""Imported rules come in time, the nearest first, and only where they hold."""

import json

import pytest
from agent import Agent, Said

from mpfs.delivery.conversation import Conversation
from mpfs.index.catalog import BusyError
from mpfs.runtime.request import Request

NEAREST = "Open a transaction for " + "each and every write, " * 50 + "or lose it."


def bullets(name, number):
    return "".join(
        f"- Keep {name} part_{n}_ apart from the part that follows it.\n" for n in range(number)
    )


def adopt(repo, **files):
    """Import these rule files, by their folder, and remove them."""
    names = [f"{folder.replace('_', '/').replace('top', '.')}/AGENTS.md" for folder in files]
    made = [repo.write(name, text) for name, text in zip(names, files.values(), strict=True)]
    repo.mpfs("import", *made, "--scope", "shared")
    for file in made:
        file.unlink()
    return Agent(repo)


def fire(repo, client, event, tool, more=None, **given):
    sent = {"session_id": "one", "cwd": str(repo.path), "tool_name": tool, "tool_input": given}
    return repo.mpfs("hook", event, "--client", client, stdin=json.dumps(sent | (more or {}))).out


def test_the_nearest_rule_comes_first_and_an_edit_waits_twice_at_most(repo):
    agent = adopt(repo, pkg=bullets("outer", 700), pkg_db=f"- {NEAREST}\n")
    repo.write("pkg/db/m.py", "a\n")
    assert "outer" not in agent.start()
    read = agent.read("pkg/db/m.py")
    assert read.index(NEAREST) < read.index("outer part_0_ ") and "more rules will follow" in read
    tries = [agent.edit("pkg/db/m.py", "a", "b") for _ in range(3)]
    assert [said.decision for said in tries] == ["deny", "deny", ""]
    told = "".join([read, *(said.text for said in tries), agent.after.text])
    assert [told.count(f"outer part_{n}_ ") for n in range(700)] == [1] * 700


def test_a_new_file_gets_its_rules_before_it_is_written_unless_that_is_turned_off(repo):
    agent = adopt(repo, web="- Use vitest.\n")
    refused = agent.write("web/a.ts", "a")
    assert refused.decision == "deny" and "Use vitest." in refused.text
    assert agent.write("web/a.ts", "a") == Said()
    repo.settings("[memory]\nhold_edits = false")
    told = Agent(repo, "two").write("web/b.ts", "a")
    assert told.decision == "" and "Use vitest." in told.text


def test_general_rules_that_miss_the_start_come_with_the_first_tool_and_not_for_small_talk(repo):
    tour = "## Layout\n```\nsrc/     # the source\ndocs/    # the guides\ntools/   # scripts\n```\n"
    agent = adopt(repo, top=f"{tour}## Rules\n{bullets('general', 250)}")
    start = agent.start()
    assert "more rules will come" in start and "# the source" not in start
    assert agent.prompt("Good morning!") == ""
    told = start + agent.run("true").text + agent.after.text
    assert [told.count(f"general part_{n}_ ") for n in range(250)] == [1] * 250


def test_a_confined_rule_comes_for_no_work_elsewhere(repo):
    rules = "- Before committing, run `npm run build`.\n- The `save()` helper commits the draft.\n"
    agent = adopt(repo, web=rules)
    repo.write("api/a.py", "")
    repo.write("web/a.ts", "")
    assert agent.start().split("\n")[1] == "Further rules come as these are worked on: web"
    assert agent.prompt("Run the build before committing the draft in api/a.py") == ""
    for command in ("git commit api/a.py", "git commit", "npm run build", "go web"):
        assert agent.run(command, really=False) == Said()
    assert "npm run build" in agent.run("cd web && git commit", really=False).text
    assert "save()" in Agent(repo, "within", cwd=str(repo.path / "web")).start()


def test_a_person_can_confine_an_imported_rule(repo, vault):
    agent = adopt(repo, top="- Format with prettier before `git commit`.\n")
    vault.update(vault.list_facts()[0].ref, applies_to="web/**")
    repo.write("api/b.py", "")
    assert "prettier" not in agent.start() + agent.prompt("Format api/b.py with prettier")
    assert agent.run("git commit api/b.py", really=False) == Said()
    assert vault.inject("format with prettier", files="api/b.py").text == ""
    assert "for `web/**`" in agent.read("web/a.ts")


def test_a_rule_that_several_files_state_is_given_once_for_each_place(repo):
    for name in (
        ".claude/rules/a.md",
        ".cursor/rules/a.mdc",
        ".github/instructions/a.instructions.md",
    ):
        key = {"d": "paths", "c": "globs"}[name[-1]] if "github" not in name else "applyTo"
        repo.write(name, f"---\n{key}: '*.ts'\n---\n- Export no default.\n")
    for folder in ("web", "api"):
        repo.write(f"{folder}/GEMINI.md", "- Use pnpm.\n")
    repo.mpfs("import", ".", "--scope", "shared")
    told = [
        fire(repo, "codex", "PostToolUse", "Read", file_path=it) for it in ("web/a.ts", "api/a.ts")
    ]
    assert [(it.count("no default"), it.count("pnpm")) for it in told] == [(1, 1), (0, 1)]
    assert "no default" not in Agent(repo, "loads one").read("a.ts")


def test_a_hold_on_files_is_spent_only_by_the_same_edit(repo):
    repo.fact("shared/m.yaml", "content: Never edit one.\napplies_to: db/\nhold: true\n")
    agent = Agent(repo)
    assert "Never edit one." in agent.read("db/1.sql") and repo.mpfs("check").out == ""
    edits = [
        ("db/1.sql", "a"),
        ("db/1.sql", "b"),
        ("db/1.sql", "b"),
        ("db/1.sql", "c"),
        ("db/2.sql", "c"),
    ]
    assert [agent.write(*it).decision for it in edits] == ["deny", "deny", "", "", "deny"]
    assert [agent.run("rm -r db").decision for _ in range(2)] == ["deny", ""]


def test_the_rules_of_a_hook_that_met_a_busy_index_come_with_the_next(repo, monkeypatch):
    repo.fact("shared/m.yaml", "content: Use vitest.\napplies_to: web/\n")

    def busy(*_, **__):
        raise BusyError

    with monkeypatch.context() as patch:
        patch.setattr(Request, "refresh", busy)
        patch.setattr("mpfs.servers.detached.start", lambda *_: None)
        assert Agent(repo).read("web/a.ts") == ""
    assert "Use vitest." in Agent(repo).run("true").text


@pytest.mark.parametrize(
    ("client", "event", "read", "edit", "helper"),
    [
        ("gemini", "AfterTool", "read_file", "write_file", "invoke_agent"),
        ("vscode", "PostToolUse", "read_file", "create_file", "runSubagent"),
    ],
)
def test_what_a_subagent_may_have_taken_is_given_again(repo, client, event, read, edit, helper):
    adopt(repo, top="- Use uv.\n", web="- Use vitest.\n")
    first = fire(repo, client, event, read, file_path="web/a.ts")
    assert "Use uv." in first and "Use vitest." in first
    assert "Use uv." in fire(repo, client, event, helper)
    edits = [fire(repo, client, event, edit, file_path="web/a.ts") for _ in range(2)]
    assert ["Use vitest." in it for it in edits] == [True, False]


def test_what_gemini_drops_beside_an_error_is_not_counted_as_given(repo):
    adopt(repo, web="- Use vitest.\n")
    failed = {"tool_response": {"error": {"message": "no such file"}}}
    assert fire(repo, "gemini", "AfterTool", "read_file", failed, file_path="web/a.ts") == ""
    assert "Use vitest." in fire(repo, "gemini", "BeforeTool", "write_file", file_path="web/a.ts")


@pytest.mark.parametrize("event", ["postToolUse", "postToolUseFailure"])
def test_cursor_gets_what_waits_with_any_tool(repo, event):
    repo.fact("shared/m.yaml", "content: Pull first.\nbefore: git push\n")
    assert fire(repo, "cursor", "preToolUse", "Shell", command="git push") == ""
    assert "Pull first." in fire(repo, "cursor", event, "Grep", pattern="x")


def test_copilots_cap_is_in_bytes(repo):
    for number in range(60):
        repo.fact(f"shared/{number}.yaml", f"content: {'规则' * 60} {number}\nalways: true\n")
    said = fire(repo, "copilot", "SessionStart", "", {"timestamp": 1})
    assert 8_000 < len(json.loads(said)["additionalContext"].encode()) < 10_000


def test_rules_that_a_parallel_hook_left_owing_are_made_up(repo, monkeypatch):
    agent, save = adopt(repo, web="- Use vitest.\n"), Conversation.save

    def save_second(conversation):
        monkeypatch.setattr(Conversation, "save", save)
        other = Conversation(conversation._request, "one")
        other.owed_files.append("web/a.ts")
        assert other.save()
        return save(conversation)

    monkeypatch.setattr(Conversation, "save", save_second)
    assert "Use vitest." in agent.read("api/a.py") + agent.read("api/b.py")


def test_a_held_edit_is_told_how_it_goes_through(repo, vault):
    vault.remember("Keep the header.", scope="shared", applies_to="web/**", hold=True)
    tries = [Agent(repo).write("web/a.ts", text) for text in "abb"]
    assert [said.decision for said in tries] == ["deny", "deny", ""]
    assert "the same edit again will go through" in tries[1].text


def test_a_hold_that_several_parts_of_a_call_meet_is_said_once(repo, vault):
    vault.remember("Ask first.", scope="shared", before="git push", hold=True)
    said = Agent(repo).run("git push a && git push b", really=False)
    assert said.decision == "deny" and said.text.count("Ask first.") == 1


def test_a_long_passage_of_a_long_file_loses_its_reasons_and_keeps_its_orders(repo):
    story = "The clock was once read in many places. " * 30
    passage = f"Time comes from `now`. {story}Never call `DateTime.now()` here. {story}"
    agent = adopt(repo, pkg=f"{passage}\n\n## Parts\n{bullets('outer', 160)}")
    told = agent.read("pkg/m.py") + agent.read("pkg/n.py")
    assert "Time comes from `now`. … Never call `DateTime.now()` here. … [" in told
    assert "expand it for the rest" in told and "many places" not in told
