"""Settings: each one, where it comes from, and files as people type them."""

import os
from pathlib import Path

import pytest
from support import hook

from mpfs import Vault
from mpfs.cli.main import cli, facts
from mpfs.errors import VaultError
from mpfs.store import home, layout, settings

# Name, default, another value as TOML, and what that means.
MEMORY = [
    ("enabled", True, "false", False),
    ("inject", True, "false", False),
    ("inject_max_items", 3, "5", 5),
    ("inject_max_chars", 0, "1_500", 1500),
    ("default_ttl_days", 180, "30", 30),
    ("gc_interval", "1h", "'1h30m'", "1h30m"),
    ("auto_capture", False, "true", True),
    ("pinned_scopes", [], "['user/', 'shared']", ["user/", "shared"]),
    ("default_scope", "private", "'shared'", "shared"),
    ("default_trust", 0.5, "0.75", 0.75),
    ("protected_min_trust", 0.7, "1", 1),
    ("pointer_budget", 2000, "100", 100),
    ("fact_budget", 4000, "200", 200),
    ("knowledge_budget", 6000, "0", 0),
]
PANDO = [
    *("MemoryEnabled", "MemoryContextEnrichmentEnabled", "MemoryContextMaxItems"),
    *("MemoryContextMaxChars", "MemoryDefaultTTLDays", "MemoryGCInterval", "MemoryAutoCapture"),
    "MemoryPinnedScopes",
]
CLEAN = """\
format = 1
# Réglages
[memory]
default_scope = "shared"
inject = false
default_trust = 0.6  # for all
gc_interval = "30m"
pinned_scopes = ["user/", "ops/"]
[agents]
reviewer = 0.9
"""
TYPED = {
    "bom and crlf": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "tabs": CLEAN.replace(" = ", "\t=\t").encode(),
    "no-break spaces": CLEAN.replace(" = ", "\xa0=\xa0").encode(),
    "upper case": CLEAN.upper().encode(),
    "python's False": CLEAN.replace("false", "False").encode(),
    "off": CLEAN.replace("false", "off").encode(),
    "bare words": CLEAN.replace('"shared"', "shared").replace('"30m"', "30m").encode(),
    "curly quotes": CLEAN.replace('"shared"', "“shared”").replace('"ops/"', "‘ops/’").encode(),
    "percent and comma": CLEAN.replace("0.6", "60%").replace("0.9", "0,9").encode(),
    "quoted": CLEAN.replace("0.6", '"0.6"').replace("false", '"false"').encode(),
    "one string": CLEAN.replace('["user/", "ops/"]', '"user/, ops/"').encode(),
    "hyphens": CLEAN.replace("_", "-").encode(),
    "no heading": CLEAN.replace("[memory]\n", "").encode(),
    "added at the end": (CLEAN.replace("default_trust", "#") + "default_trust = 0.6").encode(),
}


def loaded(repo):
    return settings.load(layout.find(repo.vault))


def values(repo):
    return {name: shown["value"] for name, shown in loaded(repo).effective().items()}


def write_own(text):
    file = Path(home.settings_file())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return str(file)


def test_every_setting_has_its_default_and_can_be_set_in_either_file(repo):
    repo.settings("")
    defaults = values(repo)
    assert defaults.items() >= {name: default for name, default, *_ in MEMORY}.items()
    for name, _, spelled, meant in MEMORY:
        write_own(f"[memory]\n{name} = {spelled}")
        assert values(repo) == defaults | {name: meant}
    write_own("")
    repo.settings("[memory]\n" + "".join(f"{row[0]} = {row[2]}\n" for row in MEMORY))
    assert values(repo) == defaults | {name: meant for name, *_, meant in MEMORY}


def test_a_pasted_pando_table_works_as_it_is(repo):
    repo.settings("")
    defaults = values(repo)
    for pasted, (name, _, spelled, meant) in zip(PANDO, MEMORY, strict=False):
        repo.settings(f"[Remembrances]\nEnabled = false\nChunkSize = 800\n{pasted} = {spelled}")
        assert values(repo) == defaults | {name: meant}
        assert loaded(repo).remarks == []
    repo.settings("[Remembrances]\nMemoryDefaultTTLDays = 0\nMemoryGCInterval = ''")
    assert values(repo) == defaults


def test_status_shows_what_won_and_where_it_came_from(repo, monkeypatch):
    own = write_own(
        "[memory]\ninject_max_items = 4\nfact_budget = 9\n[agents]\nci = 0.1\nBot = 0.2\n"
        "[models]\nllm_model = 'mine'\nllm_timeout = 5\nllm_api_key = 'hush'\n"
    )
    repo.settings(
        "[memory]\ninject_max_items = 5\n[agents]\nci = 0.9\n"
        "[Remembrances]\nMemoryContextMaxItems = 6\nMemoryContextMaxChars = 7"
    )
    monkeypatch.setenv("MPFS_LLM_MODEL", "other")
    of_vault = str(repo.vault / "mpfs.toml")
    expected = {
        "inject": (True, "default"),
        "fact_budget": (9, own),
        "inject_max_items": (5, of_vault),
        "inject_max_chars": (7, of_vault),
        "agents.ci": (0.9, of_vault),
        "agents.bot": (0.2, own),
        "llm_timeout": (5, own),
        "llm_model": ("other", "MPFS_LLM_MODEL"),
        "llm_api_key": ("(set)", own),
    }
    shown = repo.mpfs("status", "--json").json["settings"]
    assert {name: (shown[name]["value"], shown[name]["from"]) for name in expected} == expected
    text = repo.mpfs("status").out
    assert "MPFS_LLM_MODEL" in text and "hush" not in text


def test_an_open_vault_sees_a_changed_setting(repo, vault):
    assert vault.remember("One.").scope == "private"
    repo.settings("[memory]\ndefault_scope = 'shared'")
    assert vault.remember("Two.").scope == "shared"


def test_however_it_was_typed_it_reads_the_same(repo):
    repo.fact("mpfs.toml", CLEAN)
    clean = values(repo)
    for how, data in TYPED.items():
        repo.fact("mpfs.toml", data)
        assert (values(repo), loaded(repo).remarks) == (clean, []), how


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[memory]\ninjct = false", "3: unknown setting `injct`; did you mean `inject`?"),
        ("[memroy]\ninject = false", "2: unknown setting `memroy`; did you mean `memory`?"),
        ("[Remembrances]\nMemoryEnabeld = true", "3: unknown setting `MemoryEnabeld`; did you"),
        ("[knowledge]\npath = ['a']", "3: unknown setting `path`; did you mean `paths`?"),
        ("[knowledge]\npaths = ['../a']", "3: ignored: '../a' is outside the repository"),
    ],
)
def test_an_unknown_key_is_named_and_the_command_goes_on(repo, text, said):
    repo.settings(text)
    assert f"mpfs.toml:{said}" in repo.mpfs("facts", "list").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inject = 'maybe'", "`inject` must be true or false"),
        ("inject_max_items = -1", "whole number"),
        ("inject_max_items = true", "must be a number"),
        ("inject_max_chars = 1.000", "thousands or a fraction"),
        ("inject_max_chars = 1,500", "thousands or a fraction"),
        ("default_trust = 70", "0.8 or 80%"),
        ("default_trust = nan", "must be a number"),
        ("default_scope = 'public'", "one of private"),
        ("gc_interval = 30", "like '30m'"),
        ("gc_interval = '99999999999999999999d'", "at most"),
        ("pinned_scopes = {a = 1}", "must be a list"),
        ("pinned_scopes = [user/]", "quote"),
        ("inject: false", 'name = "value"'),
        ("[memory]", "under one heading"),
        ('x = "C:\\Users"', "single quotes"),
        ("<<<<<<< HEAD", "resolve the merge"),
        ("# r\udce9glages", "encoding UTF-8"),
    ],
)
def test_a_bad_value_stops_the_command_and_is_named_with_its_line(repo, line, cause):
    repo.fact("mpfs.toml", f"format = 1\n[memory]\n{line}\n".encode(errors="surrogateescape"))
    error = repo.mpfs("facts", "list", code=1).err
    assert "mpfs.toml:3: " in error and cause in error


def test_faults_in_the_users_file_and_environment_are_named(repo, monkeypatch):
    own = write_own('[models]\nembedding_model = "C:\\temp\\new"\n')
    error = repo.mpfs("status", code=1).err
    assert f"{own}:2" in error and "single quotes" in error
    write_own("")
    monkeypatch.setenv("MPFS_LLM_TIMEOUT", "soon")
    assert "MPFS_LLM_TIMEOUT must be a number" in repo.mpfs("status", code=2).err


ARGUMENTS = {
    **dict.fromkeys(("remember", "recall", "search", "expand", "forget", "inject"), "a"),
    **dict.fromkeys(("inspect", "edit", "verify", "restore", "compact", "reset-compaction"), "a"),
    "add": "--content b",
    **dict.fromkeys(("delete", "purge"), "a --confirm"),
    **dict.fromkeys(("import", "extract"), "in.jsonl"),
    "update": "a --content b",
    **dict.fromkeys(("move", "distinct", "link"), "a b"),
    "unlink": "a",
    "promote": "a --scope protected",
    "setup": "git",
    "check": "--fix",
    "merge-driver": "base .mpfs/shared/a.yaml theirs .mpfs/shared/a.yaml",
}


def test_a_newer_format_is_refused_untouched_by_every_command(repo):
    def files():
        found = (path for path in repo.path.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in found}

    repo.fact("mpfs.toml", "format = 2\n[memory]\ninject = 'a kind of value to come'\n")
    (repo.vault / "fact.schema.json").unlink()
    repo.fact("shared/a.yaml", "content: a\n")
    repo.write("base", "content: a\n")
    repo.write("theirs", "content: b\n")
    repo.write("in.jsonl", '{"role": "user", "content": "b"}\n')
    before = files()
    commands = [[name] for name in cli.list_commands(None)]
    commands += [["facts", name] for name in facts.list_commands(None)]
    for command in commands:
        if command[-1] not in ("facts", "hook", "mcp-server", "sidecar"):
            result = repo.mpfs(*command, *ARGUMENTS.get(command[-1], "").split(), code=1)
            assert "upgrade mpfs" in result.err, command
    assert "upgrade mpfs" in hook(repo, "UserPromptSubmit", prompt="a").err
    answer = repo.process("sidecar", stdin='{"id": 1, "op": "gc", "args": {}}\n', code=None)
    assert "upgrade mpfs" in answer.out + answer.err
    with pytest.raises(VaultError, match="upgrade mpfs"):
        Vault.open(repo.vault)
    assert files() == before


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", [".config/mpfs", ".cache/mpfs", ".local/share/mpfs"]),
        ("darwin", ["Library/Application Support/mpfs", "Library/Caches/mpfs"]),
        ("win32", ["Roaming/mpfs/config", "Local/mpfs/cache", "Local/mpfs/data"]),
    ],
)
def test_the_users_folders_on_each_platform(monkeypatch, platform, expected):
    monkeypatch.delenv("MPFS_HOME")
    monkeypatch.setenv("APPDATA", str(Path.home() / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(Path.home() / "Local"))
    monkeypatch.setattr("sys.platform", platform)
    found = [os.path.relpath(home.folder(k), Path.home()) for k in ("config", "cache", "data")]
    assert list(dict.fromkeys(found)) == expected
