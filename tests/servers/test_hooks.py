"""Claude Code's hooks, as real processes."""

import json
import subprocess

import pytest
from support import Repo, eventually, hook

QUESTION = "When does the kiln fire?"


@pytest.fixture
def kiln(repo):
    repo.write("src/kiln.py", "pass")
    repo.mpfs("remember", "The kiln fires at noon.", "--key", "kiln", "--about", "src/kiln.py")


def test_a_fact_is_given_once_until_it_changes_or_the_conversation_is_compacted(repo, kiln):
    def given(**payload):
        return "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION, **payload).out

    assert [given(), given(), given(session_id="two")] == [True, False, True]
    hook(repo, "SessionStart", source="resume")
    assert not given()
    assert "noon" in hook(repo, "SessionStart", source="compact").out
    assert not given()
    repo.mpfs("remember", "The kiln fires at noon and at six.", "--key", "kiln")
    assert given()


def test_reading_a_file_brings_its_facts_once(repo, kiln):
    def read(path):
        return hook(repo, "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)})

    assert read("/somewhere/else.py")[1:] == ("", "")
    answer = read(repo.path / "src/kiln.py").json["hookSpecificOutput"]
    assert answer["hookEventName"] == "PostToolUse" and "noon" in answer["additionalContext"]
    assert read(repo.path / "src/kiln.py").out == ""


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["hook"], "{}"),
        (["hook", "Nonsense", "--bogus"], "{}"),
        (["hook", "UserPromptSubmit"], "not json"),
        (["hook", "UserPromptSubmit"], "[]"),
        (["hook", "PreToolUse", "--client", "nobody"], "{}"),
        (["hook", "SessionStart", "--agent", "a" * 2000], "{}"),
        (["--vault", "nowhere", "hook", "SessionStart"], "{}"),
    ],
)
def test_a_fault_is_one_line_and_status_zero(repo, arguments, stdin):
    result = repo.process(*arguments, stdin=stdin)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert result.err.removeprefix("mpfs: ").strip() in repo.mpfs("status").out


def test_too_much_input_is_taken_and_told_by_its_limit(repo):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["mpfs", "hook", "PostToolUse"], cwd=repo.path, **pipes) as process:
        process.stdin.write(json.dumps({"tool_response": "x" * (17 << 20)}).encode())
        assert process.communicate() == (b"", b"mpfs: its input is over 16 MB, and was not read\n")


def test_a_client_that_has_stopped_reading_still_sees_status_zero(repo, kiln):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["mpfs", "hook", "SessionStart"], **pipes) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_a_hook_that_cannot_finish_gives_up(repo):
    with subprocess.Popen(["mpfs", "hook", "PreToolUse"], stdin=subprocess.PIPE) as never_told:
        assert never_told.wait(60) == 0
    assert "took too long" in repo.mpfs("status").out


@pytest.mark.parametrize("junk", [None, 7, "\ud800\0", [[]], {"command": {}, "files": [3, {}]}])
def test_fields_of_the_wrong_kind_are_no_fault(repo, kiln, junk):
    names = "session_id agent_id cwd source prompt tool_name tool_input workspace_roots".split()
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"):
        for tool in ({}, {"tool_name": "Bash"}, {"tool_name": "Edit"}):
            sent = json.dumps(dict.fromkeys(names, junk) | tool)
            assert repo.mpfs("hook", event, stdin=sent).err == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_input_may_come_in_powershells_encodings(repo, kiln, encoding):
    sent = json.dumps({"prompt": f"{QUESTION} é"}, ensure_ascii=False).encode(encoding)
    done = subprocess.run(["mpfs", "hook", "UserPromptSubmit"], input=sent, capture_output=True)
    assert b"noon" in done.stdout


@pytest.mark.parametrize(
    "tag", ["task-notification", "teammate-message", "agent-message", "cross-session-message"]
)
def test_what_no_person_typed_brings_nothing(repo, kiln, tag):
    def given(prompt):
        return repo.mpfs("hook", "UserPromptSubmit", stdin=json.dumps({"prompt": prompt})).out

    notice = f'<{tag} from="a">\n<summary>{QUESTION}</summary>\n</{tag}>'
    assert given(notice) == given(f"{notice}\n{notice}") == ""
    assert "noon" in given(f"<{tag}>done</{tag}>\n{QUESTION}")


def test_hooks_are_silent_when_memory_is_off_and_stop_always_is(repo, kiln):
    assert hook(repo, "Stop", last_assistant_message="Done")[1:] == ("", "")
    repo.settings("[memory]\nenabled = false")
    for event in ("SessionStart", "UserPromptSubmit"):
        assert hook(repo, event, prompt=QUESTION)[1:] == ("", "")


def test_the_vault_is_found_from_the_clients_folder(repo, kiln, tmp_path):
    result = hook(Repo(tmp_path), "UserPromptSubmit", prompt=QUESTION, cwd=str(repo.path / "src"))
    assert "noon" in result.out


def test_an_agent_that_has_left_the_project_keeps_its_facts(repo, kiln, tmp_path, monkeypatch):
    stranger = Repo.create(tmp_path / "stranger")
    stranger.mpfs("remember", "The kiln fires at dawn.")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    for away in (Repo(tmp_path), stranger):
        told = hook(away, "UserPromptSubmit", prompt=QUESTION, session_id=str(away.path)).out
        assert "noon" in told and "dawn" not in told


@pytest.mark.parametrize("is_link", [False, True])
def test_rules_that_the_client_reads_itself_are_left_out(repo, is_link):
    def told(event="SessionStart", *options, **payload):
        return "never pip" in repo.mpfs("hook", event, *options, stdin=json.dumps(payload)).out

    repo.write("docs/rules.md", "- Use uv, never pip.\n")
    repo.mpfs("import", "docs/rules.md")
    file = repo.path / "CLAUDE.md"
    file.symlink_to("docs/rules.md") if is_link else file.write_text("See @docs/rules.md\n")
    assert not told() and not told("UserPromptSubmit", prompt="Should I use uv or pip?")
    assert told("SessionStart", "--client", "codex")
    assert told("SubagentStart", agent_id="a", agent_type="Explore")
    file.unlink()
    assert told()


def test_only_a_claude_code_that_is_known_to_read_agents_md_goes_without_it(repo, monkeypatch):
    repo.write("AGENTS.md", "- Use uv, never pip.\n")
    repo.mpfs("import", "AGENTS.md")
    for version, is_told in (("", True), ("2-1-99", True), ("2-1-358", False), ("3-0-1", False)):
        monkeypatch.setenv("AI_AGENT", version and f"claude-code_{version}_harness")
        assert ("never pip" in repo.mpfs("hook", "SessionStart").out) == is_told


def test_a_long_index_build_is_left_to_another_process(repo):
    repo.fact("shared/kiln.yaml", "content: The kiln fires at noon.\n")
    for number in range(1100):
        repo.fact(f"shared/{number}.yaml", f"content: Warehouse shelf {number}\n")
    first = hook(repo, "UserPromptSubmit", prompt=QUESTION)
    assert first.out == "" and "being built" in first.err
    eventually(lambda: "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION).out)
    start = eventually(lambda: hook(repo, "SessionStart").out)
    assert 2000 < len(start) < 10_000 and "OTHER (1101)" in start


def test_a_model_is_prepared_by_another_process(repo, kiln, prepared_models, monkeypatch, tmp_path):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(prepared_models / "static"))
    assert "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION).out
    eventually(lambda: list(tmp_path.rglob("vectors-*")))


def test_a_pasted_prompt_of_200_kb_gets_an_answer(repo, kiln, model):
    log = "".join(f"2027-03-01 worker-{n} finished batch {n * 31}\n" for n in range(5000))
    assert "noon" in hook(repo, "UserPromptSubmit", prompt=f"{log}\n{QUESTION}").out
