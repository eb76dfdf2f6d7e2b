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
from mpfs.servers.clients.jsonc import JsonText

FILES = {
    "claude-code": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "copilot": ".mcp.json",
}
SETTINGS = ".claude/settings.json"


def loaded(repo, name):
    text = (repo.path / name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def server(repo, client):
    servers, *_ = loaded(repo, FILES[client]).values()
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
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "a"}]}}'),
        ("gemini", None, '{\n  // mine\n  "ui": {"theme": "x"}\n}\n'),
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
    assert commands(repo, "Stop") == ["lint", "mpfs hook Stop ; exit 0"]
    assert commands(repo, "SessionStart") == ["uvx mpfs hook SessionStart"]
    (edits,) = loaded(repo, SETTINGS)["hooks"]["PostToolUse"]
    assert edits["matcher"] == "Read|Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit"
    repo.mpfs("setup", "claude-code", "--remove")
    assert loaded(repo, SETTINGS) == {"hooks": mine | {"Stop": group("lint")}}


def test_codex_is_told_to_pass_our_variables_beside_those_it_had(repo):
    repo.write(FILES["codex"], '[mcp_servers.mpfs]\nenv_vars = ["MINE"]\n')
    repo.mpfs("setup", "codex")
    mine, *ours = server(repo, "codex")["env_vars"]
    assert mine == "MINE" and {"MPFS_HOME", "MPFS_AGENT", "MPFS_LLM_URL"} <= set(ours)
    assert {"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "no_proxy"} <= set(ours)


def test_removing_copilot_leaves_the_files_that_other_clients_need(repo):
    for client in ("claude-code", "vscode"):
        repo.mpfs("setup", client)
    repo.commit()
    repo.mpfs("setup", "copilot")
    repo.mpfs("setup", "copilot", "--remove")
    assert repo.changes() == []


@pytest.fixture(params=[["sh", "-c"], ["pwsh", "-NoProfile", "-Command"]], ids=["sh", "pwsh"])
def shell(request):
    name, *options = request.param
    return [shutil.which(name) or pytest.skip(f"there is no {name}"), *options]


def run_prompt_hook(repo, shell, folder, **environment):
    (command,) = commands(repo, "UserPromptSubmit")
    event = {"cwd": str(folder), "prompt": "When do the vans charge?"}
    return subprocess.run(
        [*shell, command],
        input=json.dumps(event),
        cwd=folder,
        env=os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1"} | environment,
        capture_output=True,
        text=True,
    )


def test_a_teammate_without_mpfs_is_never_blocked(repo, shell):
    repo.mpfs("setup", "claude-code")
    others = [folder for folder in os.get_exec_path() if not shutil.which("mpfs", path=folder)]
    done = run_prompt_hook(repo, shell, repo.path, PATH=os.pathsep.join(others))
    assert (done.returncode, done.stdout) == (0, "") and "mpfs" in done.stderr


def test_the_first_releases_hooks_work_and_are_brought_up_to_date(repo):
    with Vault.init("docs/memory") as vault:
        vault.remember("The vans charge overnight.")
    old = 'mpfs hook UserPromptSubmit --vault "$CLAUDE_PROJECT_DIR"/docs/memory || true'
    group = {"hooks": [{"type": "command", "command": old, "timeout": 10}]}
    repo.write(SETTINGS, json.dumps({"hooks": {"UserPromptSubmit": [group]}}))
    done = run_prompt_hook(repo, ["sh", "-c"], repo.path, CLAUDE_PROJECT_DIR=str(repo.path))
    assert "overnight" in done.stdout
    repo.mpfs("setup", "claude-code", "--vault", "docs/memory")
    new = "mpfs hook UserPromptSubmit --vault docs/memory ; exit 0"
    assert commands(repo, "UserPromptSubmit") == [new]
    assert {"PreToolUse", "SubagentStart"} <= loaded(repo, SETTINGS)["hooks"].keys()


def test_a_vault_elsewhere_in_the_project_is_named_from_the_project(repo, shell, tmp_path):
    with Vault.init("docs/team's memory", agent="bot") as vault:
        vault.remember("The vans charge overnight.")
    options = ("--vault", vault.path, "--agent", "bot")
    for client in FILES:
        repo.mpfs("setup", client, *options)
    assert server(repo, "codex")["args"][1:] == ["--vault", "docs/team's memory", "--agent", "bot"]
    assert server(repo, "vscode")["args"][2] == "${workspaceFolder}/docs/team's memory"
    assert "overnight" in run_prompt_hook(repo, shell, repo.path / "docs").stdout
    assert actions(repo, "claude-code", "--remove") == {"removed"}
    assert "cannot be quoted" in repo.mpfs("setup", "codex", "--agent", "$me", code=2).err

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
    assert "is a link" in repo.mpfs("setup", "cursor", code=1).err
    assert os.listdir(tmp_path / "elsewhere") == []


@pytest.mark.parametrize(
    "target", [".git/new.json", ".git/config", ".mpfs/shared/a.json", "run.sh"]
)
def test_a_link_into_git_or_the_vault_is_not_written_through(repo, target):
    (repo.path / ".mcp.json").symlink_to(target)
    repo.commit()
    assert "is a link" in repo.mpfs("setup", "claude-code", code=1).err
    assert repo.changes() == [] and not (repo.path / ".git/new.json").exists()


def test_two_clients_may_share_a_file_through_a_link(repo):
    repo.write(".cursor/mcp.json", "{}")
    (repo.path / ".mcp.json").symlink_to(".cursor/mcp.json")
    repo.mpfs("setup", "claude-code")
    assert server(repo, "cursor")["command"] == "mpfs" and (repo.path / ".mcp.json").is_symlink()


def test_setup_says_what_to_do_with_a_rule_file(repo):
    repo.write("CLAUDE.md", "- Use uv, never pip.\n")
    assert "mpfs import" in repo.mpfs("setup", "claude-code").err
    repo.mpfs("import", "CLAUDE.md")
    assert "CLAUDE.md is still loaded" in repo.mpfs("setup", "claude-code").err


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
        document = JsonText(json.dumps(data, indent=indent), "file")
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


def test_setup_names_a_file_that_teammates_will_not_get(repo):
    repo.write(".gitignore", ".claude/\n")
    said = repo.mpfs("setup", "claude-code").err
    assert "git ignores .claude/settings.json" in said and "ignores .mcp.json" not in said
