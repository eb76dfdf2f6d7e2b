"""`mpfs setup`, with the home folder in a scratch folder as in every test."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Repo

from mpfs import Vault
from mpfs.servers.clients.jsonc import Document

FILES = {
    "claude-code": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "codex": ".codex/config.toml",
}
SETTINGS = ".claude/settings.json"


def loaded(repo, name):
    text = (repo.path / name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def server(repo, client):
    (servers,) = loaded(repo, FILES[client]).values()
    return servers["mpfs"]


def commands(repo, event):
    groups = loaded(repo, SETTINGS)["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


def actions(repo, *arguments):
    return {file["action"] for file in repo.mpfs("setup", *arguments, "--json").json["files"]}


@pytest.mark.parametrize("client", FILES)
def test_setup_can_be_rehearsed_repeated_and_removed(repo, client):
    assert "mcp-server" in repo.mpfs("setup", client, "--dry-run").out
    assert actions(repo, client, "--remove") == {"unchanged"}
    assert repo.changes() == []
    (repo.path / "src").mkdir()
    assert actions(Repo(repo.path / "src"), client) == {"created"}
    assert (server(repo, client)["command"], server(repo, client)["args"][0]) == (
        "mpfs",
        "mcp-server",
    )
    assert not any(str(repo.path) in (repo.path / line[3:]).read_text() for line in repo.changes())
    assert actions(repo, client) == {"unchanged"}
    assert actions(repo, client, "--remove") == {"removed"}
    assert sorted(os.listdir(repo.path)) == [".git", ".mpfs", "src"]


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("vscode", None, '// top\n{\n\t"servers": {\n\t\t"a": {"url": "http://x"} // a\n\t}\n}'),
        (
            "vscode",
            None,
            '{\n  "servers": {\n    /* } */\n    "a": {},\n  },\n  "inputs": [],\n}\n',
        ),
        ("vscode", None, '{\n  "servers": {\n    // none yet\n  }\n}\n'),
        ("cursor", None, '{"mcpServers": {"a": {"args": ["é", 1.10]}}}'),
        ("claude-code", None, '\ufeff{\r\n    "other": 1,\n    "more": 2\r\n}\r\n'),
        ("claude-code", SETTINGS, '{\n "hooks": {\n  "Stop": [\n   {"hooks": []}\n  ]\n }\n}\n'),
        ("codex", None, '# top\r\nmodel = "m" # why\r\n\r\n[mcp_servers.a]\r\ncommand = "a"\r\n'),
        ("codex", None, 'note = """\n[mcp_servers.mpfs]\n"""\nrows = [\n[1],\n]\n'),
    ],
)
def test_all_else_in_a_file_is_kept_to_the_byte(repo, client, name, text):
    file = repo.write(name or FILES[client], text)
    file.chmod(0o600)
    assert "updated" in actions(repo, client)
    characters = iter(file.read_bytes().decode())
    assert all(old in characters for old in text), "setup only inserts"
    assert actions(repo, client) == {"unchanged"}
    repo.mpfs("setup", client, "--remove")
    assert (file.read_bytes().decode(), file.stat().st_mode & 0o777) == (text, 0o600)


def test_new_lines_follow_the_files_indentation_and_line_ends(repo):
    file = repo.write(".vscode/mcp.json", '{\r\n\t"inputs": []\r\n}\r\n')
    repo.mpfs("setup", "vscode")
    expected = json.dumps(json.loads(file.read_bytes()), indent="\t") + "\n"
    assert file.read_bytes().decode() == expected.replace("\n", "\r\n")


def test_what_someone_added_to_our_entry_or_after_it_stays(repo):
    repo.write(".mcp.json", '{"mcpServers": {"mpfs": {"command": "old", "env": {"A": "1"}}}}')
    ours = '[mcp_servers."mpfs"]\nargs = [\n  "old",\n]\n\n[mcp_servers.mpfs.env]\nA = "1"\n'
    after = "\n# about b\n[mcp_servers.b]\nargs = []\n"
    file = repo.write(FILES["codex"], ours + after)
    for client in ("claude-code", "codex"):
        repo.mpfs("setup", client)
    for entry in (server(repo, "claude-code"), server(repo, "codex")):
        assert (entry["command"], entry["args"], entry["env"]) == (
            "mpfs",
            ["mcp-server"],
            {"A": "1"},
        )
    repo.mpfs("setup", "codex", "--remove")
    assert file.read_text() == after


def test_other_peoples_hooks_are_neither_changed_nor_doubled(repo):
    def group(*listed):
        return [{"hooks": [{"type": "command", "command": command} for command in listed]}]

    mine = {
        "Stop": group("lint", "mpfs hook Stop"),
        "SessionStart": group("uvx mpfs hook SessionStart"),
    }
    repo.write(SETTINGS, json.dumps({"hooks": mine}, indent=2))
    repo.mpfs("setup", "claude-code")
    assert commands(repo, "Stop") == ["lint", "mpfs hook Stop || true"]
    assert commands(repo, "SessionStart") == ["uvx mpfs hook SessionStart"]
    (edits,) = loaded(repo, SETTINGS)["hooks"]["PostToolUse"]
    assert edits["matcher"] == "Read|Edit|Write|MultiEdit|NotebookEdit"
    repo.mpfs("setup", "claude-code", "--remove")
    assert loaded(repo, SETTINGS) == {"hooks": mine | {"Stop": group("lint")}}


def run_prompt_hook(repo, folder, **environment):
    (command,) = commands(repo, "UserPromptSubmit")
    event = {"session_id": "s", "cwd": str(folder), "prompt": "When do the vans charge?"}
    return subprocess.run(
        [shutil.which("sh"), "-c", command],
        input=json.dumps(event),
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_a_teammate_without_mpfs_is_never_blocked(repo, tmp_path):
    repo.mpfs("setup", "claude-code")
    done = run_prompt_hook(repo, repo.path, PATH=str(tmp_path / "nothing"))
    assert (done.returncode, done.stdout) == (0, "")


def test_a_vault_elsewhere_in_the_project_is_named_from_the_project(repo, tmp_path):
    with Vault.init("docs/team's memory", agent="bot") as vault:
        vault.remember("The vans charge overnight.")
    options = ("--vault", vault.path, "--agent", "bot")
    for client in FILES:
        repo.mpfs("setup", client, *options)
    assert server(repo, "codex")["args"][1:] == ["--vault", "docs/team's memory", "--agent", "bot"]
    assert server(repo, "vscode")["args"][2] == "${workspaceFolder}/docs/team's memory"
    done = run_prompt_hook(repo, repo.path / "docs", CLAUDE_PROJECT_DIR=str(repo.path))
    assert "overnight" in done.stdout
    assert actions(repo, "claude-code", "--remove") == {"removed"}

    Vault.init(tmp_path / "outside").close()
    refused = repo.mpfs("setup", "claude-code", "--vault", tmp_path / "outside", code=2)
    assert "outside this project" in refused.err


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "Roaming")],
)
def test_claude_desktop_gets_whole_paths(repo, monkeypatch, platform, folder):
    from mpfs.servers.clients import configs

    monkeypatch.setenv("APPDATA", str(Path.home() / "Roaming"))
    monkeypatch.setattr(configs, "sys", type("sys", (), vars(sys) | {"platform": platform}))
    repo.mpfs("setup", "claude-desktop")
    file = Path.home() / folder / "Claude/claude_desktop_config.json"
    entry = json.loads(file.read_text())["mcpServers"]["mpfs"]
    assert os.path.isabs(entry["command"]) and os.access(entry["command"], os.X_OK)
    assert entry["args"][-3:] == ["mcp-server", "--vault", str(repo.vault)]
    assert repo.changes() == []


@pytest.mark.parametrize(
    ("client", "name", "text", "message"),
    [
        ("claude-code", SETTINGS, '{\n"a": 1\n"b": 2}', "settings.json:3: expected a comma"),
        ("claude-code", SETTINGS, '{"hooks": {"Stop": {}}}', '"Stop" should be a list'),
        ("cursor", None, '{"mcpServers": []}', '"mcpServers" should be an object'),
        ("cursor", None, '{"a": 1, "a": 2}', "twice"),
        ("cursor", None, '{"a": ' * 5000, "nested"),
        ("vscode", None, "[]", "expected an object"),
        ("codex", None, "a = \n", "line 1"),
        ("codex", None, 'mcp_servers = { a = { command = "a" } }\n', "inline"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_edited_stops_every_change(repo, client, name, text, message):
    repo.write(name or FILES[client], text)
    repo.commit()
    assert message in repo.mpfs("setup", client, code=1).err
    assert repo.changes() == []


def test_a_link_out_of_the_project_is_not_written_through(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".cursor").symlink_to(tmp_path / "elsewhere")
    assert "outside the project" in repo.mpfs("setup", "cursor", code=1).err
    assert os.listdir(tmp_path / "elsewhere") == []


def test_setup_before_init_says_what_is_missing(tmp_path):
    assert "mpfs init" in Repo(tmp_path).mpfs("setup", "vscode").err
    assert "mpfs init" in Repo(tmp_path).mpfs("setup", "claude-desktop", code=1).err


json_values = st.recursive(
    st.integers() | st.text('a"/*,}\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text("ab"), json_values, min_size=2), st.sampled_from([None, 0, 2, "\t"]))
def test_any_member_of_any_document_can_be_set_and_removed(data, indent):
    for name in [*data, "new"]:
        document = Document(json.dumps(data, indent=indent), "file")
        document.set([name], {"a": [1]})
        assert json.loads(document.text) == data | {name: {"a": [1]}}
        document.remove([name])
        assert json.loads(document.text) == {n: value for n, value in data.items() if n != name}


def test_setup_git_is_the_same_command(repo):
    def driver():
        return repo.git("config", "merge.mpfs.driver", check=False)

    repo.mpfs("setup", "git", "--remove")
    assert repo.mpfs("setup", "git", "--dry-run", "--json").json["changes"] and not driver()
    repo.mpfs("setup", "git")
    assert "merge-driver" in driver()
    assert "Nothing to change" in repo.mpfs("setup", "git").out
