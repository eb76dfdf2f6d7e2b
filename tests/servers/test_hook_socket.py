"""Hooks beside a real `mcp-server` or `watch`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import due_facts
import pytest
from due_facts import ASKED, FORCED, QUESTION, among
from support import Repo, eventually, hook, mcp_client

from mpfs.servers.hooks import answer, link
from mpfs.servers.hooks.call import Call
from mpfs.servers.host import Host
from mpfs.store import layout

pytestmark = pytest.mark.skipif(link.folder() is None, reason="there are no Unix sockets")
LISTING_IMPORTS = """
import os, sys
before, leave = set(sys.modules), os._exit
def report(code):
    print(*set(sys.modules) - before, file=sys.stderr, flush=True)
    leave(code)
os._exit = report
from mpfs.__main__ import main
main()
"""


def address_of(repo):
    prefix = link.prefix(str(repo.path), link.installation())
    return next(Path(link.folder()).glob(f"{prefix}*"), None)


def ask(repo, event="UserPromptSubmit", *options, **payload):
    """The output, and the modules that the hook loaded."""
    sent = json.dumps({"prompt": QUESTION, "cwd": str(repo.path)} | payload)
    command = [sys.executable, "-c", LISTING_IMPORTS, "hook", event, *options]
    done = subprocess.run(command, input=sent, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0
    return done.stdout, set(done.stderr.splitlines()[-1].split())


def served(repo, *arguments, **payload):
    out, modules = ask(repo, *arguments, **payload)
    assert "sqlite3" not in modules, "the hook answered by itself"
    return out


@contextlib.contextmanager
def watching(repo, *options):
    with subprocess.Popen(["mpfs", "watch", *options], cwd=repo.path) as server:
        try:
            eventually(lambda: "sqlite3" not in ask(repo)[1])
            yield server
        finally:
            server.send_signal(signal.SIGCONT)
            server.terminate()


@pytest.fixture(autouse=True)
def facts(repo):
    due_facts.write(repo)


def test_a_server_gives_the_same_answers_to_a_hook_that_loads_almost_nothing(repo, model):
    calls = [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {}),
        ("UserPromptSubmit", {}),
        ("PostToolUse", {"cwd": str(repo.path / "src"), "tool_input": {"file_path": "pay.py"}}),
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": FORCED}}),
        ("Stop", {}),
    ]
    repo.mpfs("reindex")
    alone = [ask(repo, event, session_id="a", **payload)[0] for event, payload in calls]
    assert [bool(out) for out in alone] == [True, True, False, True, True, False]
    with mcp_client(repo) as server:
        server.call("recall", query="kiln")
        assert [served(repo, event, session_id="b", **payload) for event, payload in calls] == alone
        others = {name for name in ask(repo)[1] if not name.startswith("mpfs")}
        assert others <= {"_socket", "zlib", "gc"}
    assert repo.changes() == []


def test_the_hooks_caller_decides_what_is_seen_and_not_the_servers(repo, monkeypatch):
    repo.mpfs("remember", "The kiln fires with oak.", "--agent", "ann")
    repo.mpfs("remember", "The kiln fires on code 7.", "--scope", "protected")
    with watching(repo):  # as the vault's owner
        assert "oak" in served(repo, "UserPromptSubmit", "--agent", "ann")
        assert "oak" not in (told := served(repo)) and "code 7" not in told
        monkeypatch.setenv("MPFS_AGENT", "ann")
        assert "oak" in served(repo)


def test_a_file_saved_just_before_the_hook_is_seen(repo):
    for number in range(520):  # so many that the server goes by its watcher's events
        repo.fact(f"shared/shelves/{number}.yaml", f"content: Warehouse shelf {number}\n")
    with watching(repo):
        for hour in range(20):
            folder = f"shared/new-{hour // 2}"
            repo.fact(f"{folder}/glaze.yaml", f"content: Dry for {hour} h.\nalways: true\n")
            sent = json.dumps({"session_id": "s", "tool_input": {"path": "src/pay.py"}}).encode()
            assert f"Dry for {hour} h." in link.ask(Call("PostToolUse", None, None, None), sent)[0]
            if hour % 2:
                (repo.vault / folder / "glaze.yaml").unlink()


def test_only_this_user_can_open_the_socket_and_it_goes_with_its_server(repo):
    with watching(repo):
        address = address_of(repo)
        assert [path.stat().st_mode & 0o777 for path in (address.parent, address)] == [0o700, 0o600]
    assert not address.exists()


def test_a_folder_that_others_can_open_is_not_used(tmp_path):
    (tmp_path / "ours").mkdir(0o700)
    (tmp_path / "link").symlink_to("ours")
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o755)
    found = [link.is_private(str(tmp_path / name)) for name in ("ours", "link", "open")]
    assert found == [True, False, False]


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_a_hook_does_without_a_server_that_is_stopped_or_killed(repo, fate):
    with watching(repo) as server:
        server.send_signal(fate)
        assert among(ask(repo, session_id="s")[0]).count(ASKED) == 1
        server.send_signal(signal.SIGCONT)
        assert ask(repo, session_id="s")[0] == ""
    with watching(repo):
        pass
    assert address_of(repo) is None


def test_a_hook_does_not_wait_for_a_busy_server(repo):
    with Host(None, None) as host:
        eventually(lambda: "sqlite3" not in ask(repo)[1])
        with host.connection().workspace.lock:
            assert among(ask(repo, session_id="s")[0]).count(ASKED) == 1
        assert served(repo, session_id="s") == ""


def test_a_server_of_another_vault_version_or_environment_is_not_used(repo, monkeypatch):
    inner = Repo(repo.path / "src")
    inner.mpfs("init", ".mpfs")
    inner.mpfs("remember", "The kiln fires at dawn.")
    call = Call("SessionStart", None, None, None)
    with watching(repo):
        assert "dawn" in ask(inner)[0]
        assert link.ask(call, b"{}")
        with monkeypatch.context() as patch:
            patch.setattr("mpfs.__version__", "0.1")
            assert link.ask(call, b"{}") is None
        monkeypatch.setenv("MPFS_TOKENIZER", "other")
        assert link.ask(call, b"{}") is None


def test_an_answer_that_a_server_gave_too_late_is_given_again(repo):
    push = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": FORCED}}
    call, sent = Call("PreToolUse", None, None, None), json.dumps(push).encode()
    with watching(repo):
        lost = link.ask(call, sent)
    assert "deny" in lost[0] and answer.alone(call, sent) == lost
    assert "deny" not in hook(repo, "PreToolUse", **push).out


def test_nothing_counts_as_given_once_the_hook_has_stopped_waiting(repo):
    call = Call("UserPromptSubmit", None, None, None)
    call.deadline = 1.0
    sent = json.dumps({"session_id": "s", "prompt": QUESTION}).encode()
    assert answer.alone(call, sent) == ("", "")
    assert ASKED in ask(repo, session_id="s")[0]


def test_the_personal_vault_is_served_until_the_project_has_one(tmp_path, monkeypatch):
    bare = Repo(tmp_path / "bare")
    bare.path.mkdir()
    bare.git("init", "-q")
    bare.mpfs("init", "--personal")
    bare.mpfs("remember", "The kiln fires at dawn.", "--vault", layout.personal_root())
    assert "dawn" in ask(bare)[0]
    with mcp_client(bare) as server:
        assert "dawn" in served(bare)
        bare.mpfs("init")
        server.call("remember", content="The kiln fires with oak.")
        assert "oak" in (told := served(bare)) and "dawn" in told


def test_a_server_follows_its_own_agent_into_a_worktree_and_back(repo, tmp_path, monkeypatch):
    def remember(folder, key):
        hook(folder, "PreToolUse", tool_name="mcp__mpfs__remember")
        server.call("remember", content=f"The {key} is blue.", key=key, scope="shared")

    repo.git("worktree", "add", "-q", str(tmp_path / "branch"))
    branch = Repo(tmp_path / "branch")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    with mcp_client(repo) as server:
        remember(branch, "glaze")
        assert "blue" in served(branch, prompt="Is the glaze blue?")
        remember(repo, "door")
        monkeypatch.setenv("CLAUDE_PID", "1")  # another agent
        remember(branch, "roof")
    assert branch.changes() == ["?? .mpfs/shared/glaze.yaml"]
    assert repo.changes() == ["?? .mpfs/shared/door.yaml", "?? .mpfs/shared/roof.yaml"]
