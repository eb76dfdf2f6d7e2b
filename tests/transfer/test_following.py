"""A rule keeps its fact, and all that a person set on it, through moves, syncs and merges."""

import json

import pytest
from support import Repo

from mpfs.store import stamp
from mpfs.text import outline

DB = "## Database\n- Staging runs Postgres 15.\n- Never run `git stash` here.\n"
STYLE = "## Style\n- Write short functions.\n- Name things for what they do.\n"
BOTH = f"{DB}\n{STYLE}"
REWORDED = DB.replace("here", "in this repository")
SET = {
    "hold": True,
    "keywords": ["shelve"],
    "pointer": "GIT: stash",
    "on_error": ["error: could not restore untracked files from stash"],
    "checks": [{"command": "git stash", "bad": "git stash", "good": "git status"}],
    "about": ["web/a.ts"],
}
NOTE = "---\ntags: [ops, db]\nowner: ops\n---\n# Backups\n## Nightly\nThey run at two each night.\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repo.create(tmp_path / "repo", default_scope="shared")
    monkeypatch.chdir(made.path)
    for name in ("web/a.ts", "api/a.py", *(f"src/{n}.py" for n in range(5))):
        made.write(name, "")
    return made


def put(repo, files):
    for name, text in files.items():
        (repo.path / name).unlink() if text is None else repo.write(name, text)


def sync(vault):
    return vault.import_files([], sync=True)


def fact_with(vault, text):
    (fact,) = (fact for fact in vault.list_facts() if text in fact.content)
    return fact


def sources(vault):
    return sorted(fact.source for fact in vault.list_facts())


def is_level(repo, vault):
    repo.commit()
    sync(vault)
    return not repo.changes() and not [f for f in vault.check() if f["code"] == "source-changed"]


@pytest.mark.parametrize("named", [[], ["."]])
@pytest.mark.parametrize(
    ("files", "home"),
    [
        ({"CLAUDE.md": None, "AGENTS.md": BOTH.replace("15", "17")}, "AGENTS.md"),
        ({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": f"{REWORDED}{STYLE}"}, "AGENTS.md"),
        ({"CLAUDE.md": "AGENTS.md", "AGENTS.md": BOTH}, "AGENTS.md"),
        ({"CLAUDE.md": STYLE, "api/AGENTS.md": f"- Use ruff.\n{DB}"}, "api/AGENTS.md"),
        ({"CLAUDE.md": STYLE, ".claude/rules/db.md": REWORDED[1:]}, ".claude/rules/db.md"),
        ({"CLAUDE.md": None, "GEMINI.md": STYLE, "web/AGENTS.md": REWORDED}, "web/AGENTS.md"),
        ({"CLAUDE.md": f"@docs/db.md\n{STYLE}", "docs/db.md": DB}, "docs/db.md"),
        ({"CLAUDE.md": f"- Use ruff.\n{BOTH}", "api/AGENTS.md": None}, "CLAUDE.md"),
    ],
)
def test_a_fact_follows_its_rule(repo, vault, files, home, named):
    put(repo, {"CLAUDE.md": BOTH, "api/AGENTS.md": "- Use ruff.\n"})
    refs = vault.import_files(".")["added"]
    held = vault.update(fact_with(vault, "stash").ref, **SET)
    put(repo, files)
    assert any(f["code"] == "source-changed" for f in vault.check())
    rehearsed = vault.import_files(named, sync=True, dry_run=True)
    assert vault.import_files(named, sync=True) == rehearsed | {"dry_run": False}
    assert sorted(fact.ref for fact in vault.list_facts()) == sorted(refs)
    for fact in vault.list_facts():
        assert outline.split(fact.content)[1] in (repo.path / fact.source).read_text()
    now = vault.inspect(held.ref)
    assert (now.source, now.before, now.stale) == (home, ["git stash"], False)
    assert {name: getattr(now, name) for name in SET} == {n: getattr(held, n) for n in SET}
    assert is_level(repo, vault)


@pytest.mark.parametrize("first", ["CLAUDE.md", "api/AGENTS.md"])
def test_a_move_is_followed_whichever_file_is_named(repo, vault, first):
    put(repo, {"CLAUDE.md": BOTH, "api/AGENTS.md": "- Use ruff.\n"})
    vault.import_files(".")
    put(repo, {"CLAUDE.md": STYLE, "api/AGENTS.md": f"{DB}# Tools\n- Use ruff.\n"})
    report = vault.import_files(first, sync=True)
    assert (report["added"], report["deleted"]) == ([], [])
    assert fact_with(vault, "stash").applies_to == ["api/**"]


@pytest.mark.parametrize(
    "steps", [[{"CLAUDE.md": STYLE}, {"GEMINI.md": DB}], [{"GEMINI.md": DB}, {"CLAUDE.md": STYLE}]]
)
def test_a_move_in_two_steps_keeps_the_hold(repo, vault, steps):
    repo.write("CLAUDE.md", BOTH)
    vault.import_files(".")
    ref = vault.update(fact_with(vault, "stash").ref, hold=True).ref
    for files in steps:
        put(repo, files)
        vault.import_files(".", sync=True)
    fact = fact_with(vault, "stash")
    assert (fact.ref, fact.hold, fact.source) == (ref, True, "GEMINI.md")
    assert is_level(repo, vault)


def test_what_a_renamed_file_lost_is_deleted_even_after_a_plain_import(repo, vault):
    repo.write("CLAUDE.md", BOTH)
    vault.import_files(".")
    vault.forget(fact_with(vault, "short").ref)
    put(repo, {"CLAUDE.md": None, "AGENTS.md": BOTH.replace("15", "17")})
    assert "no longer says 1 fact" in repo.mpfs("import", ".").err
    sync(vault)
    assert "17" in fact_with(vault, "Postgres").content
    assert sources(vault) == ["AGENTS.md"] * 3


def test_a_short_rule_is_followed_though_its_file_was_renamed(repo, vault):
    repo.write("CLAUDE.md", "## Tools\n- Use npm.\n")
    refs = vault.import_files(".")["added"]
    put(repo, {"CLAUDE.md": None, "AGENTS.md": "## Tools\n- Use pnpm.\n"})
    assert sync(vault)["updated"] == refs


@pytest.mark.parametrize("link", [None, "AGENTS.md", "@AGENTS.md\n"])
@pytest.mark.parametrize("is_exported", [False, True])
def test_a_file_that_became_a_link_says_what_its_target_says(repo, vault, link, is_exported):
    repo.write("CLAUDE.md", DB)
    vault.import_files(".")
    put(repo, {"CLAUDE.md": link, "AGENTS.md": STYLE})
    if link is None:
        (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    if is_exported:
        vault.export_agents_md()
    sync(vault)
    assert sources(vault).count("CLAUDE.md") == (2 if is_exported else 0)
    assert is_exported or sources(vault) == ["AGENTS.md"] * 2


@pytest.mark.parametrize(
    "text", ["<claude-mem-context>\nNone.\n</claude-mem-context>", "@AGENTS.md"]
)
def test_a_file_without_rules_in_the_place_of_one_that_moved_in_ends_no_fact(repo, vault, text):
    repo.write("CLAUDE.md", DB)
    vault.import_files(".")
    repo.write("CLAUDE.md", text)
    vault.export_agents_md()
    assert vault.import_files(".", sync=True)["deleted"] == sync(vault)["deleted"] == []


def test_documentation_is_left_out_even_if_it_is_most_of_a_repository(repo, vault):
    put(repo, {"CLAUDE.md": DB} | {f"docs/{n}/agents.md": "A page.\n" for n in range(9)})
    vault.import_files(".")
    assert sources(vault) == ["CLAUDE.md"] * 2


def test_a_file_that_moved_in_gives_no_rule_to_another_folder(repo, vault):
    repo.write("web/AGENTS.md", BOTH)
    vault.import_files(".")
    put(repo, {"web/AGENTS.md": None, "api/AGENTS.md": "## Style\n- Write short functions.\n"})
    assert not any(sync(vault).values())
    repo.write("api/AGENTS.md", BOTH)
    assert len(vault.import_files(".")["added"]) == 4


def test_a_stale_copy_takes_no_rule(repo, vault):
    put(repo, {"AGENTS.md": BOTH, "CLAUDE.md": BOTH})
    vault.import_files(".")
    repo.write("AGENTS.md", BOTH.replace("15", "17").replace("- Write short functions.\n", ""))
    sync(vault)
    assert sources(vault) == ["AGENTS.md"] * 3


def test_a_shared_fact_does_not_follow_into_a_personal_file(repo, vault):
    repo.write("CLAUDE.md", BOTH)
    vault.import_files(".")
    put(repo, {"CLAUDE.md": STYLE, "CLAUDE.local.md": REWORDED})
    vault.import_files(".", sync=True)
    assert {f.scope for f in vault.list_facts() if f.source != "CLAUDE.md"} == {"private"}
    assert sources(vault).count("CLAUDE.local.md") == 2


@pytest.mark.parametrize("personal", ["CLAUDE.local.md", "GEMINI.md"])
def test_a_private_fact_does_not_make_a_new_file_of_the_teams_private(repo, vault, personal):
    put(repo, {".gitignore": personal, personal: BOTH})
    vault.import_files(personal)
    put(repo, {personal: STYLE, "AGENTS.md": f"{DB}- Use ruff.\n"})
    vault.import_files(".", sync=True)
    assert [f.scope for f in vault.list_facts() if f.source == "AGENTS.md"] == ["shared"] * 3


def test_a_personal_file_changes_no_fact_of_the_teams(repo, vault):
    put(repo, {".gitignore": "CLAUDE.local.md", "CLAUDE.local.md": BOTH})
    vault.import_files("CLAUDE.local.md", scope="shared")
    repo.commit()
    mine = "## Database\n- Staging runs Postgres on my laptop.\n## Mine\n- Write short functions.\n"
    repo.write("CLAUDE.local.md", mine)
    (skip,) = sync(vault)["skipped"]
    assert "4 facts of the team's" in skip["reason"] and is_level(repo, vault)
    assert fact_with(vault, "laptop").scope == "private" and len(sources(vault)) == 6
    report = vault.import_files("CLAUDE.local.md", scope="shared", sync=True)
    assert (len(report["updated"]), len(report["deleted"])) == (2, 2)


@pytest.mark.parametrize(
    ("text", "is_followed"),
    [
        ("Always run `git fetch` before a migration.", False),
        ("Never run `git rebase` here.", False),
        ("Never run the migrations here.", False),
        ("Never use `git stash -u`; commit instead.", True),
        ("Never stash with git here.", True),
    ],
)
def test_a_hold_passes_to_no_rule_that_only_sounds_alike(repo, vault, text, is_followed):
    repo.write("CLAUDE.md", BOTH)
    vault.import_files(".")
    vault.update(fact_with(vault, "stash").ref, hold=True)
    repo.write("CLAUDE.md", BOTH.replace("Never run `git stash` here.", text))
    sync(vault)
    assert fact_with(vault, text).hold == is_followed


@pytest.mark.parametrize("own", ["", "- Use React hooks.\n"])
def test_one_common_rule_takes_no_facts_from_a_small_file_that_moved_in(repo, vault, own):
    repo.write("web/AGENTS.md", f"- Write short functions.\n{own}")
    refs = vault.import_files(".")["added"]
    put(repo, {"web/AGENTS.md": None, "api/AGENTS.md": "- Write short functions.\n- Use ruff.\n"})
    assert len(vault.import_files(".", sync=True)["added"]) == 2
    assert {vault.inspect(ref).source for ref in refs} == {"web/AGENTS.md"}


def test_a_small_file_is_followed_to_another_folder(repo, vault):
    repo.write("web/AGENTS.md", DB)
    refs = vault.import_files(".")["added"]
    put(repo, {"web/AGENTS.md": None, "api/AGENTS.md": DB.replace("15", "17")})
    assert sync(vault)["updated"] == refs


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": STYLE},
        {"CLAUDE.md": REWORDED + STYLE},
        {"CLAUDE.md": STYLE, "web/AGENTS.md": DB},
    ],
)
def test_an_agents_sync_of_a_rule_with_checks_awaits_review(repo, vault, files):
    repo.write("CLAUDE.md", BOTH)
    vault.import_files(".")
    held = vault.update(fact_with(vault, "stash").ref, checks=SET["checks"])
    repo.commit()
    put(repo, files)
    repo.mpfs("import", "--sync", "--agent", "coder")
    assert [item["ref"] for item in vault.unreviewed()] == [held.ref]


def test_a_rule_that_a_sync_adds_has_a_time(repo, vault):
    repo.write("CLAUDE.md", DB)
    vault.import_files(".")
    repo.write("CLAUDE.md", BOTH)
    sync(vault)
    listed = repo.mpfs("facts", "list", "--since", "1d", "--refs").out
    assert fact_with(vault, "short").ref in listed


def test_a_hold_on_files_and_a_distinct_mark_outlive_a_move(repo, vault):
    repo.write("web/AGENTS.md", "- The pool has 10 connections.\n- The pool has 20 connections.\n")
    one, other = vault.import_files(".")["added"]
    vault.update(one, hold=True)
    vault.distinct(one, other)
    (repo.path / "web/AGENTS.md").rename(repo.path / "AGENTS.md")
    sync(vault)
    assert vault.distinct(one, other)["action"] == "unchanged"
    assert [vault.inspect(ref).applies_to for ref in (one, other)] == [["web/**"], []]
    assert is_level(repo, vault)


@pytest.mark.parametrize("is_of_1_1", [False, True])
def test_a_note_changes_only_what_it_brought(repo, vault, is_of_1_1):
    repo.write("notes/backups.md", NOTE)
    (ref,) = vault.import_files("notes")["added"]
    file = repo.vault / vault.inspect(ref).path
    if is_of_1_1:
        head, _, rest = file.read_text().partition(" with:")
        file.write_text(head + rest.lstrip("abcdefghijklmnopqrstuvwxyz234567."))
    vault.update(ref, keywords=["ops", "restic"], pointer="OPS: backups")
    assert is_level(repo, vault)
    text = NOTE.replace("db]", "db, cron]").replace("owner: ops", "owner: sre")
    put(repo, {"notes/backups.md": None, "wiki/b.md": text.replace("Nightly", "At night")})
    assert sync(vault)["updated"] == [ref]
    fact = vault.inspect(ref)
    assert (fact.keywords, fact.pointer) == (["ops", "restic", "cron"], "OPS: backups")
    assert (fact.source, fact.extra["x-owner"]) == ("wiki/b.md", "sre")
    repo.write("wiki/b.md", text.replace("ops, db", "db").replace("owner: sre\n", ""))
    sync(vault)
    fact = vault.inspect(ref)
    assert (fact.keywords, fact.extra["x-owner"]) == (["restic", "cron"], None)


def test_a_note_outside_the_repository_is_followed_within_its_folder(repo, vault, tmp_path):
    file = repo.write("../memory/backups.md", NOTE)
    refs = vault.import_files(tmp_path / "memory")["added"]
    file.rename(file.with_name("ops.md"))
    assert vault.import_files(tmp_path / "memory", sync=True)["updated"] == refs


def test_facts_of_the_first_release_follow_a_rename(repo, vault):
    former = ["Database: Staging runs Postgres 15.", "Database: Never run `git stash` here."]
    refs = vault.import_facts([{"content": it, "source": "CLAUDE.md"} for it in former])["added"]
    repo.write("AGENTS.md", DB.replace("15", "17"))
    assert sync(vault)["updated"] == refs
    assert is_level(repo, vault)


def test_a_rule_of_the_second_release_is_left_as_it_is(repo, vault):
    repo.write("AGENTS.md", "- Test with `uv run pytest`.\n")
    fields = {"content": "Test with `uv run pytest`.", "before": ["pytest", "uv run pytest"]}
    fields |= {"source": "AGENTS.md", "seq": 10, "x-imported": stamp.of(fields, is_outside=False)}
    repo.fact("shared/a.yaml", json.dumps(fields))
    assert is_level(repo, vault)


def merge_of_syncs(repo, ours, theirs):
    repo.commit()
    for branch, files in (("theirs", theirs), ("ours", ours)):
        repo.git("checkout", "-qb", branch, "main")
        repo.git("config", "user.email", f"{branch}@example.com")
        put(repo, files)
        repo.mpfs("import", "--sync")
        repo.commit()
    repo.git("merge", "theirs")


@pytest.mark.parametrize(
    ("name", "text", "ours", "theirs"),
    [
        ("AGENTS.md", BOTH, ("Database", "Storage"), ("stash` here", "stash -u` here")),
        ("notes/a.md", NOTE, ("db]", "db, cron]"), ("two", "three")),
    ],
)
def test_syncs_of_one_rule_on_two_branches_merge(repo, vault, name, text, ours, theirs):
    repo.mpfs("setup", "git")
    repo.write(name, text)
    refs = vault.import_files(name)["added"]
    merge_of_syncs(repo, {name: text.replace(*ours)}, {name: text.replace(*theirs)})
    assert is_level(repo, vault)
    repo.write(name, text.replace(*ours).replace(theirs[0], f"{theirs[1]} or so"))
    assert sync(vault)["skipped"] == []
    assert fact_with(vault, "or so").ref in refs


def test_two_authors_who_sync_the_same_change_need_no_merge_driver(repo, vault):
    repo.write("AGENTS.md", BOTH)
    vault.import_files(".")
    text = BOTH.replace("15.", "17.\n- Back it up.").replace("- Write short functions.\n", "")
    merge_of_syncs(repo, {"AGENTS.md": text}, {"AGENTS.md": text})
    assert is_level(repo, vault) and len(sources(vault)) == 4


@pytest.mark.parametrize(
    ("block", "is_skipped"),
    [
        ("<claude-mem-context>\n# Recent\n| ID | T |\n|-|-|\n| 1 | x |\n</claude-mem-context>", 1),
        ("<!-- BEGIN:tool (auto-generated) -->\n- Indexed 4 files.\n<!-- END:tool -->", 1),
        ("<!-- tool:start -->\n<!-- Do not edit. -->\n- Indexed 4 files.\n<!-- tool:end -->", 1),
        ("<!-- BEGIN safety -->\n- Do not edit auto-generated files.\n<!-- END safety -->", 0),
    ],
)
def test_a_block_that_says_it_is_generated_is_skipped(repo, vault, block, is_skipped):
    repo.write("AGENTS.md", f"{DB}\n{block}\n\n{STYLE}")
    report = vault.import_files("AGENTS.md")
    assert len(report["added"]) == 5 - is_skipped
    assert [entry["line"] for entry in report["skipped"]] == [5] * is_skipped


@pytest.mark.parametrize(
    ("between", "trail"),
    [
        ("=== sql rules ===", ("sql rules",)),
        ("\n=== sql rules ===\n\n## Joins", ("sql rules", "Joins")),
        ("## Never\n--- in SQL ---", ("Never", "in SQL")),
        ("==========\nSQL\n==========", ("SQL",)),
        ("━━━━━━━━", ("Style",)),
    ],
)
def test_a_divider_is_no_part_of_a_rule(repo, vault, between, trail):
    repo.write("AGENTS.md", f"## Style\n- Write short functions.\n{between}\n- Name each join.\n")
    vault.import_files("AGENTS.md")
    assert sorted(outline.split(fact.content)[::-1] for fact in vault.list_facts()) == [
        ("Name each join.", trail),
        ("Write short functions.", ("Style",)),
    ]


def test_a_dependencys_export_is_not_ours(repo, vault):
    block = "<!-- mpfs:begin for gemini (generated; do not edit) -->\n- A.\n<!-- mpfs:end -->\n"
    file = repo.write("vendor/lib/AGENTS.md", block)
    vault.remember("Never patch it in place.", applies_to=["vendor/lib/**"])
    assert vault.export_rules()["clients"] == ["claude-code", "codex"]
    assert file.read_text() == block
