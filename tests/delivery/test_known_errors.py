"""A known error comes with its fix, and one that recurs is asked about."""

import json

import pytest
from agent import Agent

from mpfs import UsageError
from mpfs.delivery.conversation import Conversation
from mpfs.text.error_text import KnownError, Output, cleaned

pytestmark = pytest.mark.usefixtures("never_behind")

FIX = "Load .env first."
UNSET = "python -c 'import os; os.environ[\"KILN_URL\"]'"


@pytest.mark.parametrize(
    ("pasted", "fix", "same", "other"),
    [
        (
            "Error: Cannot find module 'sharp'\n    at load (/home/a/x/node.js:3:1)",
            "Rebuild it.",
            "\x1b[31mError: Cannot find module 'sharp'\x1b[0m",
            "Error: Cannot find module 'canvas'",
        ),
        (
            "the variable KILN_URL is not set; please define it in your shell or in a file",
            "Copy the sample.",
            "12:01 app: the variable KILN_URL is not set; please define it in your shell or in a "
            "file",
            "the variable OVEN_URL is not set; please define it in your shell or in a file",
        ),
        (
            "dial tcp 127.0.0.1:5432: connect: connection refused (request 9f8e7d6c5b4a)",
            "Start the database.",
            "a.go:1: dial tcp 10.0.0.7:6543: connect: connection refused (request 0a1b2c3d4e5f)",
            "dial tcp 127.0.0.1:5432: i/o timeout",
        ),
        (
            "OSError: [Errno 13] Permission denied: '/home/a/app/var/kiln.pid'",
            "Root made it.",
            r"OSError: [Errno 13] Permission denied: 'C:\Users\b\app\kiln.pid'",
            "OSError: [Errno 13] Permission denied: '/etc/shadow'",
        ),
        (
            "a.c:9: undefined reference to `gzopen'\ncollect2: error: ld returned 1 exit status",
            "An undefined reference to gzopen or deflate needs -lz.",
            "b.c:1: undefined reference to `deflate'\ncollect2: error: ld returned 1 exit status",
            "b.c:1: undefined reference to `main'\ncollect2: error: ld returned 1 exit status",
        ),
        (
            "Error: the package 'left' was built for another version of the runtime than ours",
            "Reinstall everything.",
            "Error: the package 'right' was built for another version of the\n runtime than ours",
            "Error: the package 'left' was not built",
        ),
        (
            "E   ModuleNotFoundError: No module named 'yaml'",
            "Install the extras.",
            "ModuleNotFoundError: No module named 'yaml'",
            "E   ModuleNotFoundError: No module named 'ruamel.yaml'",
        ),
        (
            "up.sh: line 2: KILN_URL: unbound variable",
            FIX,
            "./ci/deploy: line 40: KILN_URL: unbound variable",
            "up.sh: line 2: TEST_KILN_URL: unbound variable",
        ),
        (
            "bash: task: command not found",
            "It comes with the toolchain.",
            "(eval):1: command not found: task",
            "zsh: command not found: make",
        ),
        (
            "zsh:1: command not found: make",
            "It comes with the toolchain.",
            "/bin/sh: 1: make: not found",
            "make: kilnc: command not found",
        ),
        (
            "bash: line 1: kilnc: command not found",
            "Install the toolchain.",
            "/bin/bash: kilnc: command not found",
            "bash: line 1: ovenc: command not found",
        ),
        (
            "bash: kilnc: command not found",
            "Install the toolchain.",
            "/bin/ash: kilnc: not found",
            "publish: kilnc: not found",
        ),
        (
            "Dockerfile:2: unknown instruction: FORM",
            "Mind the spelling.",
            "ci.docker:9: unknown instruction: FORM",
            "Dockerfile:2: unknown flag: link",
        ),
        (
            "error TS2307: Cannot find module 'sharp'",
            "Rebuild it.",
            "\n".join(f"error TS2307: Cannot find module '{it}'" for it in ["sharp", *range(99)]),
            "error TS2307: Cannot find module 'gatsby-plugin-sharp'",
        ),
    ],
)
def test_what_is_the_same_error_and_what_is_another(pasted, fix, same, other):
    known = KnownError(pasted, fix)
    assert [known.is_in(Output(f"ok\n{it}\ndone")) for it in (pasted, same, other)] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "pasted",
    [
        "Error",
        "Traceback (most recent call last):\nAssertionError",
        "make: *** [Makefile:3: all] Error 1",
        "Command failed with exit code 1.",
        "No such file or directory",
        "npm ERR! code 1",
        "3 tests failed",
    ],
)
def test_an_error_that_most_failures_have_is_refused(vault, pasted):
    with pytest.raises(UsageError, match="so general"):
        vault.remember(FIX, on_error=pasted)


def test_no_credential_or_home_folder_reaches_the_file_and_the_reply_shows_what_is_left(repo):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    pasted = (
        f"[auth] \x1b[1mfatal: token {token} in /home/kim/.netrc has expired\nC:\\Users\\kim\\a"
    )
    out = repo.mpfs(
        "remember", FIX, "--key", "a", "--scope", "shared", "--on-error", "-", stdin=pasted
    ).out
    assert "fatal: token … in …/.netrc has expired" in out
    written = (repo.vault / "shared/a.yaml").read_text()
    assert token not in written and "kim" not in written and "\x1b" not in written
    again = pasted.replace("kim", "lee").replace("a1B2", "z9Y8")
    assert FIX in repo.mpfs("inject", "--error", "-", stdin=again).out


def test_check_warns_of_a_home_folder_that_was_typed_into_the_file(repo, vault):
    for path, found in (("/home/kim/a.pid", [(2, "warning")]), ("~/a.pid", [])):
        repo.fact("shared/a.yaml", f"content: Remove it.\non_error:\n  - stale lock in {path}\n")
        assert [(it["line"], it["severity"]) for it in vault.check()] == found


def test_the_fix_comes_each_time_but_not_for_a_file_that_quotes_the_error(repo, vault):
    vault.remember(FIX, scope="shared", on_error="KeyError: 'KILN_URL'")
    agent = Agent(repo)
    agent.start()
    for command in (UNSET, f"{UNSET} 2>&1 | tee log | tail -1"):
        assert agent.run(command).text == "" and FIX in agent.after.text
    for command in ("cat log", "grep -r KeyError . | sort", UNSET.replace("KILN", "OVEN")):
        agent.run(command)
        assert agent.after.text == ""


ERROR = "x\nKeyError: 'KILN_URL'\n"


@pytest.mark.parametrize(
    ("client", "event", "said"),
    [
        ("claude-code", "PostToolUseFailure", {"error": f"Exit code 1\n{ERROR}"}),
        ("codex", "PostToolUse", {"tool_response": "ok\n" * 1_000_000 + ERROR}),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": f"Output: {ERROR}Exit Code: 1"}}),
        ("cursor", "postToolUseFailure", {"error_message": ERROR}),
        ("cursor", "postToolUse", {"tool_output": json.dumps({"exitCode": 1, "stdout": ERROR})}),
        ("vscode", "PostToolUse", {"tool_response": ERROR}),
        ("copilot", "PostToolUse", {"tool_result": {"text_result_for_llm": ERROR}}),
    ],
)
def test_each_clients_failure_is_read(repo, vault, client, event, said):
    vault.remember(FIX, scope="shared", on_error="KeyError: 'KILN_URL'")
    sent = {"session_id": "a", "tool_name": "shell", "tool_input": {"command": "make"}} | said
    assert FIX in repo.mpfs("hook", event, "--client", client, stdin=json.dumps(sent)).out


def test_a_fact_that_quotes_the_message_comes_too(vault):
    vault.remember('"Two ovens share one flue" means that a lock was left; delete it.', key="a")
    vault.remember("The ovens are cleaned on Fridays.", key="b")
    assert [it.id for it in vault.inject(error="fatal: two ovens share one flue").facts] == ["a"]
    assert vault.inject(error="fatal: no oven is lit").facts == []


def overcome(repo, session, failing=UNSET, mend=lambda agent: None, working=f"KILN_URL=a {UNSET}"):
    agent = Agent(repo, session)
    agent.run(failing)
    mend(agent)
    agent.run(working)
    return "on_error" in agent.after.text


def test_the_agent_is_asked_once_about_a_failure_that_an_earlier_conversation_met(repo):
    assert [overcome(repo, name) for name in ("a", "a", "a/helper", "b", "c")] == [False] * 3 + [
        True,
        False,
    ]


def test_a_fix_that_was_stored_meanwhile_is_not_asked_for(repo, vault):
    overcome(repo, "a")
    assert not overcome(
        repo, "b", mend=lambda _: vault.remember(FIX, on_error="KeyError: 'KILN_URL'")
    )


@pytest.mark.parametrize("broken", ["assert 1 == 2, 'the kiln total differs'\n", "kiln_total()\n"])
def test_a_red_test_that_turns_green_is_no_lesson(repo, broken):
    for session in "ab":
        repo.write("t.py", broken)
        run = "python t.py"
        assert not overcome(repo, session, run, lambda it: it.write("t.py", "pass\n"), run)


def ended(agent, command, output="", event="PostToolUse", **more):
    """What is said after a command. Only the event tells whether it failed."""
    said = {"error": output} if event.endswith("Failure") else {"tool_response": {"stdout": output}}
    return agent.fire(event, tool_name="Bash", tool_input={"command": command}, **said, **more).text


FAILED = "PostToolUseFailure"
TRACE = "  File \"tests/test_a.py\", line 3\nTypeError: 'NoneType' object is not subscriptable"
STUCK = "the kiln registry is locked by another process"


@pytest.mark.parametrize(
    ("failing", "output", "later", "shown"),
    [
        ("python a.py", STUCK, "python b.py", ""),
        ("npm run lint", STUCK, "npm run build", ""),
        ("pytest", STUCK, "pytest --version", ""),
        ("make", STUCK, "make 2>&1 | tail", STUCK),
        ("cat kiln.txt", "cat: kiln.txt: No such file or directory", "cat kiln.txt", ""),
    ],
)
def test_nothing_is_asked_unless_the_same_job_got_past_it(repo, failing, output, later, shown):
    for agent in (Agent(repo, "a"), Agent(repo, "b")):
        ended(agent, failing, output, FAILED)
        assert ended(agent, later, shown) == ""


def test_an_interrupted_command_has_overcome_nothing(repo):
    for agent in (Agent(repo, "a"), Agent(repo, "b")):
        ended(agent, "make", STUCK, FAILED)
        assert ended(agent, "make", "", FAILED, is_interrupt=True) == ""


@pytest.mark.parametrize(("edited", "is_asked"), [("src/kiln.py", False), ("setup.cfg", True)])
def test_mending_the_code_that_a_test_calls_is_no_lesson(repo, edited, is_asked):
    for agent in (Agent(repo, "a"), Agent(repo, "b")):
        ended(agent, "pytest -x", TRACE, FAILED)
        agent.write(edited, "")
        said = ended(agent, "pytest -q")
    assert ("on_error" in said) == is_asked


def test_the_request_outlasts_a_parallel_hook(repo, monkeypatch):
    overcome(repo, "a")
    agent, save, tries = Agent(repo, "b"), Conversation.save, iter([False])
    agent.run(UNSET)
    monkeypatch.setattr(Conversation, "save", lambda self: next(tries, True) and save(self))
    assert "on_error" in ended(agent, UNSET)


@pytest.mark.parametrize("command", ["cat ci.log", "git status && git --no-pager diff"])
def test_a_log_that_tells_of_a_failure_is_no_failure(repo, vault, command):
    vault.remember(FIX, scope="shared", on_error="KeyError: 'KILN_URL'")
    assert ended(Agent(repo), command, f"{ERROR}Exit code 1") == ""


def test_each_fix_waits_where_the_client_drops_text_beside_an_error(repo, vault):
    def after(response):
        sent = {"session_id": "a", "tool_name": "shell", "tool_input": {"command": "make"}}
        return repo.mpfs("hook", "AfterTool", stdin=json.dumps(sent | {"tool_response": response}))

    for name in ("KILN_URL", "OVEN_URL"):
        vault.remember(f"Export {name}.", scope="shared", on_error=f"KeyError: '{name}'")
        assert after({"error": {"message": f"KeyError: '{name}'"}}).out == ""
    told = after({"llmContent": "ok"}).out
    assert "Export KILN_URL." in told and "Export OVEN_URL." in told


@pytest.mark.parametrize(
    ("pasted", "kept"),
    [
        ("cc -I/home/kim/inc -L/Users/kim/lib", "cc -I~/inc -L~/lib"),
        ("/mnt/c/Users/kim/a /c/Users/kim/b /export/home/kim/c", "~/a ~/b ~/c"),
        (r"C:\Users\Kim Lee\a and C:\Users\kim is full", r"~\a and ~ is full"),
        (r'"in\n/home/kim/a"', r'"in\n~/a"'),
        ("src/home/index.ts", "src/home/index.ts"),
    ],
)
def test_home_folders_in_their_other_spellings(pasted, kept):
    assert cleaned(pasted) == kept


def test_output_that_is_one_long_word_or_gap_does_not_hang_the_hook(repo):
    for filler in "a /":
        assert ended(Agent(repo), "make", f"fatal: {STUCK}\n{filler * 99_000}x", FAILED) == ""


def test_a_fix_that_comes_at_the_start_says_which_error_it_is_for(repo, vault):
    vault.remember(FIX, key="env", scope="shared", on_error="KeyError: 'KILN_URL'")
    assert f"{FIX} [env; on the error `KeyError: 'KILN_URL'`]" in Agent(repo).start()
