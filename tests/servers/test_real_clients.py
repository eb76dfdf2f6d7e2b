"""What the real clients send to their model, once `mpfs setup` has run. Opt in with:

npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli @github/copilot
REAL_CLIENTS=DIR pytest tests/servers/test_real_clients.py
"""

import due_facts
import pytest
from due_facts import ALWAYS, ASKED, BEFORE, HELD, ON_FILE, QUESTION, among
from real_clients import PACKAGES, converse

pytestmark = pytest.mark.skipif(not PACKAGES, reason="REAL_CLIENTS names no folder")
every_client = pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "copilot"])
RULE_FILES = {"claude-code": "CLAUDE.md", "gemini": "GEMINI.md"}


def run(client, command):
    return {
        "claude-code": ("Bash", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "copilot": ("bash", {"command": command, "description": "Run"}),
    }[client]


def read(client, file):
    return {
        "claude-code": ("Read", {"file_path": str(file)}),
        "codex": run("codex", f"cat {file}"),
        "gemini": ("read_file", {"file_path": str(file)}),
        "copilot": ("view", {"path": str(file)}),
    }[client]


@every_client
def test_each_fact_reaches_the_model_once_and_a_hold_stops_one_try(repo, client):
    due_facts.write(repo)
    repo.mpfs("setup", "claude-code")  # Copilot CLI runs these hooks too
    repo.mpfs("setup", client)
    push = run(client, "echo try >> tries; git push nowhere --force")
    steps = [read(client, repo.path / "src/pay.py"), run(client, "git status"), push, push]
    told = [among(request) for request in converse(client, repo.path, QUESTION, steps)]
    facts = [ALWAYS, ASKED, ON_FILE, BEFORE, HELD]
    assert told == [facts[:2], facts[:3], facts[:4], facts, facts]
    assert (repo.path / "tries").read_text() == "try\n"


@pytest.mark.parametrize(
    ("client", "tool", "given"),
    [
        ("claude-code", "Agent", {"subagent_type": "Explore"}),
        ("copilot", "task", {"agent_type": "explore", "name": "look", "mode": "sync"}),
    ],
)
def test_a_subagent_gets_the_rules(repo, client, tool, given):
    due_facts.write(repo)
    repo.mpfs("setup", client)
    step = (tool, given | {"description": "Look", "prompt": "Look around"})
    _, of_subagent, _ = converse(client, repo.path, "Good morning", [step])
    assert "Good morning" not in of_subagent and among(of_subagent) == [ALWAYS]


@every_client
def test_a_rule_file_that_the_client_loads_is_not_repeated(repo, client):
    name = RULE_FILES.get(client, "AGENTS.md")
    file = repo.write(name, "# Tools\n\n- Use uv, never pip.\n")
    repo.mpfs("import", name)
    repo.mpfs("setup", client)
    assert among(*converse(client, repo.path, "Good morning")) == [ALWAYS]
    file.unlink()
    assert among(*converse(client, repo.path, "Good morning")) == [ALWAYS]


def test_claude_code_gets_the_rules_again_after_compaction(repo):
    due_facts.write(repo)
    repo.mpfs("setup", "claude-code")
    converse("claude-code", repo.path, QUESTION)
    converse("claude-code", repo.path, "/compact", options=["--continue"])
    (request,) = converse("claude-code", repo.path, "Good morning", options=["--continue"])
    assert among(request) == [ALWAYS]


def test_a_fact_is_written_in_the_worktree_that_claude_code_entered(repo):
    repo.mpfs("setup", "claude-code")
    repo.commit()
    fact = {"content": "The glaze is blue.", "key": "glaze", "scope": "shared"}
    steps = [("EnterWorktree", {"name": "task"}), ("mcp__mpfs__remember", fact)]
    converse("claude-code", repo.path, "Good morning", steps)
    written = [file.relative_to(repo.path).as_posix() for file in repo.path.rglob("glaze.yaml")]
    assert written == [".claude/worktrees/task/.mpfs/shared/glaze.yaml"]


@every_client
def test_a_full_start_arrives_uncut_in_any_script(repo, client):
    for number in range(60):
        repo.fact(f"shared/{number}.yaml", f"content: {'规则' * 60} end{number}.\nalways: true\n")
    repo.settings("[memory]\nstart_budget = 100000")
    repo.mpfs("setup", client)
    request = converse(client, repo.path, "Good morning", [run(client, "true")])[-1]
    assert [number for number in range(60) if f"end{number}." not in request] == []


def create(client, file, text):
    patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}*** End Patch\n"
    return {
        "claude-code": ("Write", {"file_path": str(file), "content": text}),
        "codex": ("apply_patch", patch),
        "gemini": ("write_file", {"file_path": str(file), "content": text}),
        "copilot": ("create", {"path": str(file), "file_text": text}),
    }[client]


@every_client
def test_a_breach_is_refused_at_the_edit_and_the_stop_continues_once(repo, client):
    check = "checks: [{forbid: 'process[.]env', in: '*.ts'}]"
    repo.fact("shared/env.yaml", f"content: Read settings through env.\n{check}\n")
    repo.mpfs("setup", client)
    repo.commit()
    steps = [
        create(client, repo.path / "a.ts", "let a = process.env.A\n"),
        create(client, repo.path / "good.ts", "let a = env.A\n"),
        run(client, "echo 'let b = process.env.B' > b.ts"),
    ]
    requests = converse(client, repo.path, "Good morning", steps)
    assert sorted(file.name for file in repo.path.glob("*.ts")) == ["b.ts", "good.ts"]
    assert ["at a.ts:1" in request for request in requests] == [False, True, True, True, True]
    assert ["at b.ts:1" in request for request in requests] == [False, False, False, False, True]
    told = [request.count("Read settings through env.") for request in requests]
    assert told[0] < told[1] == told[3] < told[4]


@every_client
def test_a_command_that_fails_is_answered_with_its_fix(repo, client):
    repo.fact("shared/fix.yaml", "content: Load .env first.\non_error: \"KeyError: 'KILN_URL'\"\n")
    repo.write("job.py", "import os\nos.environ['KILN_URL']\n")
    repo.mpfs("setup", client)
    steps = [run(client, "python3 job.py"), run(client, "cat .mpfs/shared/fix.yaml")]
    requests = converse(client, repo.path, "Good morning", steps)
    assert [request.count("has been met before") for request in requests] == [0, 1, 1]
    assert "Load .env first." in requests[1].partition("has been met before")[2]
