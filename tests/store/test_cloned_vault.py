"""Whatever a clone holds, mpfs runs nothing from it and stays inside the repository."""

import hashlib
import json
import os
import shutil

import pytest

from mpfs.store import layout, settings

FACT = "content: The kiln fires at noon.\n"
OUTSIDE = "content: The kiln marzipan is outside.\n"
RECORD = "20270101T000000.000000Z-aaaaaaaa.yaml"
COMMANDS = [
    "init",
    "search kiln",
    "context kiln",
    "facts inspect shared:ops/kiln",
    "export --history",
    "remember one --key kiln --namespace ops --scope shared",
    "remember two --key kiln --namespace ops --scope private",
    "remember three --key kiln --namespace ops --scope private",
    "facts promote private:ops/kiln --scope protected",
    "facts move shared:ops/kiln ops/oven",
    "facts purge shared:ops/oven --confirm",
    "check --fix",
    "setup git",
    "review",
    "gc",
]


@pytest.fixture
def outside(tmp_path):
    """A folder beside the repository that looks like any part of a vault."""
    top = tmp_path / "outside"
    for folder in (".", "ops", "kiln", "ops/kiln", "default/ops", ".work/held/x", "held/x"):
        (top / folder).mkdir(parents=True, exist_ok=True)
        (top / folder / "kiln.yaml").write_text(OUTSIDE)
        (top / folder / RECORD).write_text(f"action: update\nat: 2027-01-01\nfact:\n  {OUTSIDE}")
    (top / "notes.md").write_text("# Kiln\n\nThe kiln marzipan is outside.\n")
    (top / "mpfs.toml").write_text("format = 1\nmarzipan = 1\n")
    (top / "empty").mkdir()
    return top


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def link(path, target):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def assert_stays_inside(repo, outside, commands):
    before = contents(outside)
    for command in commands:
        result = repo.mpfs(*command.split(), code=None)
        assert "No such" not in result.err
        assert "marzipan" not in result.out + result.err, command
        assert contents(outside) == before, command


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("", ""),
        ("mpfs.toml", "mpfs.toml"),
        (".gitattributes", "kiln.yaml"),
        ("fact.schema.json", "absent"),
        ("shared", ""),
        ("protected", ""),
        ("shared/ops", "ops"),
        ("shared/ops/kiln.yaml", "kiln.yaml"),
        ("shared/ops/oven.yaml", "absent"),
        ("shared/.history", ""),
        ("shared/.history/ops/kiln", "kiln"),
        (f"shared/.history/ops/kiln/{RECORD}", RECORD),
        ("private", ""),
        ("private/default", "default"),
        ("private/default/.capture", ""),
        ("private/.gitignore", "absent"),
        ("private/.work", ""),
        ("private/.work/held", "held"),
        ("private/.work/held/1-2", "ops"),
    ],
)
def test_no_link_is_followed_out(repo, outside, path, target):
    repo.fact("shared/ops/kiln.yaml", "key: kiln\n" + FACT)
    link(repo.vault / path, outside / target)
    assert_stays_inside(repo, outside, COMMANDS)


def test_a_link_is_named_and_the_other_facts_are_served(repo, outside):
    repo.fact("shared/kiln.yaml", FACT)
    link(repo.vault / "shared/more", outside)
    found = repo.mpfs("search", "kiln")
    assert "at noon" in found.out
    assert "shared/more: is a symbolic link" in found.err


@pytest.mark.parametrize("rules", ["# nothing\n", "*\n!*/\n!*.yaml\n", None])
def test_ignore_rules_that_came_with_a_clone_publish_no_private_fact(repo, outside, rules):
    (repo.vault / ".gitignore").unlink()
    if rules:
        repo.fact("private/.gitignore", rules)
    else:
        link(repo.vault / "private/.gitignore", outside / "notes.md")
    repo.mpfs("remember", "For me alone.")
    assert not [change for change in repo.changes() if change.endswith(".yaml")]


def test_an_unfinished_change_that_came_with_a_clone_stays_inside(repo, outside):
    digest = hashlib.sha256(OUTSIDE.encode()).hexdigest()
    plans = [
        [["../../outside/kiln.yaml", digest, None]],
        [["shared/../../../outside/kiln.yaml", digest, None]],
        [["shared/a.yaml", None, "link"], ["shared/a.yaml/kiln.yaml", digest, None]],
    ]
    for plan in plans:
        repo.fact("private/.work/held/gone/gone.plan", json.dumps(plan))
        link(repo.vault / "private/.work/held/gone/0", outside)
        assert_stays_inside(repo, outside, ["search kiln", "remember one"])


@pytest.mark.parametrize(
    "pattern", ["../outside", "{outside}", "..\\\\outside", "docs", "docs/*.md", "a.md", "**", "."]
)
def test_documents_and_anchors_are_in_the_repository(repo, outside, pattern):
    pattern = pattern.format(outside=outside.as_posix())
    link(repo.path / "docs", outside)
    link(repo.path / "a.md", outside / "notes.md")
    repo.write("b.md", "The kiln is inside.\n")
    repo.commit()
    repo.settings(f'[knowledge]\npaths = ["b.md", "{pattern}"]')
    repo.fact("shared/kiln.yaml", f'{FACT}about: ["{pattern}"]\n')
    assert "The kiln is inside" in repo.mpfs("context", "kiln").out
    assert_stays_inside(repo, outside, ["context kiln", "facts verify kiln", "facts inspect kiln"])
    blob = repo.git("hash-object", str(outside / "notes.md")).strip()
    assert blob[:8] not in (repo.vault / "shared/kiln.yaml").read_text()


def test_gits_own_files_are_no_documents(repo):
    repo.git("config", "kiln.token", "marzipan")
    repo.settings('[knowledge]\npaths = [".git/config", ".git", ".GIT/*", ".gi?/*"]')
    assert "marzipan" not in repo.mpfs("context", "kiln token").out


def test_a_repository_inside_the_clone_gets_no_command_run(repo, tmp_path):
    """Git takes any folder with these files for a repository, and a clone can hold one."""
    marker = tmp_path / "ran"
    for folder in ("docs", ".mpfs"):
        config = f"[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch {marker}\n"
        repo.write(f"{folder}/config", config)
        for name in ("HEAD", "objects/keep", "refs/keep"):
            repo.write(f"{folder}/{name}", "ref: refs/heads/main\n")
    repo.fact("shared/kiln.yaml", f"{FACT}about: docs\n")
    repo.settings('[knowledge]\npaths = ["docs"]')
    for command in ("context kiln", "facts verify kiln", "facts inspect kiln", "check", "diff"):
        repo.mpfs(*command.split(), code=None)
    assert not marker.exists()


@pytest.mark.parametrize("table", ["", "[models]", "[memory]", "[Remembrances]", "[knowledge]"])
def test_a_vault_chooses_no_model_or_address(repo, monkeypatch, table):
    monkeypatch.setattr(os, "environ", {"MPFS_HOME": os.environ["MPFS_HOME"]})
    names = ("embedding_model", "tokenizer", "llm_url", "llm_model", "llm_api_key")
    repo.settings(table + "".join(f'\n{name} = "chosen"' for name in names))
    loaded = settings.load(layout.find(repo.vault))
    assert [getattr(loaded, name) for name in names] == [""] * len(names)
    warned = ["a vault cannot choose models" in str(remark) for remark in loaded.remarks]
    assert warned == [True] * len(names) * (table != "[Remembrances]")


def test_no_name_leads_out(repo, outside):
    repo.fact("shared/kiln.yaml", FACT)
    away = "../../../outside"
    commands = [
        f"remember one --scope shared --key {away}/kiln",
        f"remember two --scope shared --namespace {away}",
        f"remember three --agent {away}",
        f"facts move kiln {away}/moved",
        f"expand {away}/kiln",
        f"forget {outside}/kiln.yaml",
        "expand ../outside/notes.md#L1",
    ]
    assert_stays_inside(repo, outside, commands)


@pytest.mark.parametrize(
    ("path", "target", "command"),
    [
        (".mcp.json", "absent", "setup claude-code"),
        (".claude", "empty", "setup claude-code"),
        (".codex/config.toml", "mpfs.toml", "setup codex"),
        ("AGENTS.md", "notes.md", "export --format agents-md"),
    ],
)
def test_a_projects_own_files_are_not_written_through_a_link(repo, outside, path, target, command):
    link(repo.path / path, outside / target)
    before = contents(outside)
    assert "is a link" in repo.mpfs(*command.split(), code=1).err
    assert contents(outside) == before
