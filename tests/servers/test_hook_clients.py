"""Each client's hooks, run from the file that `setup` writes, with that client's input."""

import json
import re
import shlex

import due_facts
import pytest
from due_facts import ALWAYS, ASKED, BEFORE, FORCED, HELD, ON_FILE, QUESTION, among

from mpfs.servers.hooks import tools

STAMP = {"session_id": "s", "timestamp": "2027-03-01T00:00:00Z"}
NESTED = "hookSpecificOutput.additionalContext"
DENIED = "hookSpecificOutput.permissionDecision"
CLAUDE = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
# The file, the fields always sent, the events, the shell tool, a read, and where answers go.
CLIENTS = {
    "claude-code": (
        ".claude/settings.json",
        {"session_id": "s"},
        CLAUDE,
        "Bash",
        ("Read", {"file_path": "src/pay.py"}),
        ("", NESTED, DENIED),
    ),
    "codex": (
        ".codex/hooks.json",
        {"session_id": "s"},
        CLAUDE,
        "Bash",
        ("Bash", {"command": "cd src && sed -n 1,9p pay.py"}),
        (NESTED, NESTED, DENIED),
    ),
    "gemini": (
        ".gemini/settings.json",
        STAMP,
        ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"),
        "run_shell_command",
        ("read_file", {"file_path": "src/pay.py"}),
        (NESTED, NESTED, "decision"),
    ),
    "cursor": (
        ".cursor/hooks.json",
        {"conversation_id": "s", "cursor_version": "3"},
        ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse"),
        "Shell",
        ("Read", {"file_path": "src/pay.py"}),
        ("additional_context", "additional_context", "permission"),
    ),
    "vscode": (
        ".github/hooks/mpfs.json",
        STAMP,
        CLAUDE,
        "run_in_terminal",
        ("read_file", {"filePath": "src/pay.py"}),
        (NESTED, NESTED, DENIED),
    ),
    "copilot": (
        ".github/hooks/mpfs.json",
        STAMP,
        CLAUDE,
        "Bash",
        ("Read", {"path": "src/pay.py"}),
        ("additionalContext", "additionalContext", DENIED),
    ),
}


class Client:
    def __init__(self, repo, name):
        self.repo, self.name = repo, name
        file, self.fields, self.events, self.shell, self.read, self.answers = CLIENTS[name]
        repo.mpfs("setup", name)
        self.hooks = json.loads((repo.path / file).read_text())["hooks"]

    def fire(self, event, subject="", **payload):
        out = ""
        for entry in self.hooks.get(event, []):
            if self.name == "vscode" or re.fullmatch(entry.get("matcher", ".*"), subject):
                command = entry.get("hooks", [entry])[0]["command"].removesuffix("; exit 0")
                sent = json.dumps(self.fields | {"cwd": str(self.repo.path)} | payload)
                result = self.repo.mpfs(*shlex.split(command)[1:], stdin=sent)
                assert result.err == "" and '"allow"' not in result.out
                out += result.out
        return out

    def use(self, tool, given):
        call = {"tool_name": tool, "tool_input": given}
        before = self.fire(self.events[2], tool, **call)
        return before if '"deny"' in before else before + self.fire(self.events[3], tool, **call)


def field(output, path):
    value = json.loads(output) if path else output
    for name in filter(None, path.split(".")):
        value = value[name]
    return value


@pytest.fixture(params=CLIENTS)
def client(repo, request, monkeypatch):
    if request.param == "copilot":
        monkeypatch.setenv("COPILOT_CLI", "1")
    due_facts.write(repo)
    return Client(repo, request.param)


def test_each_fact_arrives_once_where_the_client_looks_for_it(client):
    start, prompt, *_ = client.events
    at_start, after_tool, denial = client.answers
    assert among(field(client.fire(start, source="startup"), at_start)) == [ALWAYS]
    asked = client.fire(prompt, prompt=QUESTION)
    read = field(client.use(*client.read), after_tool)
    if client.name == "cursor":  # it drops whatever a prompt's hook says
        assert (asked, among(read)) == ("", [ASKED, ON_FILE])
    else:
        assert (among(field(asked, at_start)), among(read)) == ([ASKED], [ON_FILE])
    status = client.use(client.shell, {"command": "git status"})
    assert among(status) == [BEFORE] and '"deny"' not in status
    refused = client.use(client.shell, {"command": FORCED})
    assert field(refused, denial) == "deny" and HELD in refused
    assert client.use(client.shell, {"command": FORCED}) == client.use(*client.read) == ""


def test_the_rules_come_again_after_compaction(client):
    client.fire(client.events[0], source="startup")
    if client.name in ("claude-code", "codex"):
        told = client.fire("SessionStart", source="compact")
    else:
        events = ("PreCompact", "preCompact", "PreCompress")
        assert [client.fire(event, "manual") for event in events] == ["", "", ""]
        told = client.use(*client.read)
    assert ALWAYS in told


@pytest.mark.parametrize("client", ["claude-code", "codex", "vscode", "copilot"], indirect=True)
def test_a_subagent_has_a_conversation_of_its_own(client):
    client.fire("SessionStart", source="startup")
    client.fire("UserPromptSubmit", prompt=QUESTION)
    assert among(field(client.fire("SubagentStart", agent_id="a"), client.answers[1])) == [ALWAYS]
    assert among(client.fire("UserPromptSubmit", prompt=QUESTION, agent_id="a")) == [ASKED]


@pytest.mark.parametrize("client", ["cursor", "vscode", "copilot"], indirect=True)
def test_a_client_that_also_runs_claude_codes_hooks_is_told_once_in_its_own_form(client):
    sent = json.dumps(client.fields | {"source": "startup"})
    first = client.repo.mpfs("hook", "SessionStart", stdin=sent).out
    assert among(field(first, client.answers[0])) == [ALWAYS]
    assert client.fire(client.events[0], source="startup") == ""


@pytest.mark.parametrize(
    ("name", "given", "files", "is_edit"),
    [
        ("NotebookEdit", {"notebook_path": "/p/a"}, "a", True),
        (
            "apply_patch",
            {"command": "*** Update File: a\n*** Move to: b\n+*** Add File: c"},
            "a b",
            True,
        ),
        ("Edit", "*** Begin Patch\r\n*** Add File: a\r\n", "a", True),
        (
            "Bash",
            {"command": "apply_patch <<E\n*** Delete File: a\nE", "workdir": "d"},
            "d/a",
            True,
        ),
        ("view", '{"path": "d/../a"}', "a", False),
        ("read_many_files", {"include": ["a", "b", "a"]}, "a b", False),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a"}]}, "a", True),
        ("grep_search", {"path": "a"}, "", False),
    ],
)
def test_the_files_of_a_tool_call(name, given, files, is_edit):
    action = tools.action({"tool_name": name, "tool_input": given}, "/p")
    assert (action.files, bool(action.edits)) == (tuple(f"/p/{f}" for f in files.split()), is_edit)
