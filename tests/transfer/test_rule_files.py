"""Finding a repository's rule files, and keeping their facts in step with them."""

import json

import pytest
from support import Repo

from mpfs import Vault
from mpfs.text import outline
from mpfs.transfer import clients

RULES = "## Tools\n- Use npm for packages.\n- Run `make lint` first.\n- Write short functions.\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repo.create(tmp_path / "repo", default_scope="shared")
    monkeypatch.chdir(made.path)
    return made


def counts(report):
    names = ("added", "updated", "deleted", "unchanged", "skipped", "failed")
    return {name: len(report[name]) for name in names if report[name]}


def bodies(vault):
    facts = sorted(vault.list_facts(), key=lambda fact: (fact.source, fact.seq))
    return [outline.split(fact.content)[1] for fact in facts]


def fact_with(vault, text):
    (fact,) = (fact for fact in vault.list_facts() if text in fact.content)
    return fact


def changed(vault):
    return [f["message"] for f in vault.check() if f["code"] == "source-changed"]


def sync(vault):
    return vault.import_files([], sync=True)


def test_a_reworded_rule_is_a_new_version_and_a_removed_one_is_deleted(repo, vault):
    repo.write("AGENTS.md", RULES)
    npm, lint, short = vault.import_files("AGENTS.md")["added"]
    repo.commit()
    assert changed(vault) == []
    text = "## Tools\n- Be kind.\n- Use pnpm for packages.\n- Write short functions.\n"
    repo.write("AGENTS.md", text)
    (message,) = changed(vault)
    assert "1 rule changed, 1 rule new, 1 rule removed" in message
    rehearsed = vault.import_files([], sync=True, dry_run=True)
    report = sync(vault)
    assert report == rehearsed | {"dry_run": False}
    assert (report["updated"], report["deleted"], report["unchanged"]) == ([npm], [lint], [short])
    assert bodies(vault) == ["Be kind.", "Use pnpm for packages.", "Write short functions."]
    assert (fact_with(vault, "pnpm").version, fact_with(vault, "pnpm").before) == (2, [])
    assert not any("short" in line for line in repo.changes())
    assert (changed(vault), counts(sync(vault))) == ([], {"unchanged": 3})
    repo.write("AGENTS.md", RULES)
    sync(vault)
    assert fact_with(vault, "make lint").ref == lint


def test_an_import_without_sync_deletes_nothing_and_says_so(repo, vault):
    repo.write("AGENTS.md", "- Use npm.\n")
    repo.mpfs("import", "AGENTS.md")
    repo.write("AGENTS.md", "- Use pnpm.\n")
    assert "import --sync AGENTS.md" in repo.mpfs("import", "AGENTS.md").err
    assert len(changed(vault)) == 1
    assert "1 deleted" in repo.mpfs("import", "--sync").out
    assert bodies(vault) == ["Use pnpm."]


def test_rules_follow_a_renamed_heading_and_a_new_order(repo, vault):
    repo.write("AGENTS.md", RULES)
    before = set(vault.import_files("AGENTS.md")["added"])
    heading, *items = RULES.replace("Tools", "Never").splitlines()
    repo.write("AGENTS.md", "\n".join([heading, *items[::-1]]))
    assert set(sync(vault)["updated"]) == before
    assert bodies(vault) == [item[2:] for item in items[::-1]]


def test_one_rule_under_two_headings_is_two_facts(repo, vault):
    repo.write("AGENTS.md", "## Python\n- Run the linter.\n## Go\n- Run the linter.\n" * 2)
    assert counts(vault.import_files("AGENTS.md")) == {"added": 2, "skipped": 2}


def test_what_a_person_did_is_respected(repo, vault):
    repo.write("AGENTS.md", RULES + "- Name things well.\n")
    npm, lint, short, name = vault.import_files("AGENTS.md")["added"]
    file = repo.vault / fact_with(vault, "npm").path
    file.write_text(file.read_text().replace("for packages", "for packages, version 10"))
    vault.update(lint, before=["make"], hold=True)
    vault.update(short, content="Functions fit a screen.")
    vault.forget(name)
    repo.write(
        "AGENTS.md",
        "## Tools\n- Use yarn for packages.\n- Run `make check` first.\n- Name things well.\n",
    )
    reasons = sorted(entry["reason"] for entry in sync(vault)["skipped"])
    assert [reason.split()[0] for reason in reasons] == sorted([npm, short])
    assert sorted(bodies(vault)) == [
        "Functions fit a screen.",
        "Run `make check` first.",
        "Use npm for packages, version 10.",
    ]
    assert (fact_with(vault, "make check").before, changed(vault)) == (["make"], [])


@pytest.mark.parametrize("text", [None, "", "<!-- mpfs:begin -->\n- A.\n<!-- mpfs:end -->\n"])
def test_a_source_that_is_gone_has_moved_in(repo, vault, text):
    file = repo.write("AGENTS.md", RULES)
    vault.import_files("AGENTS.md")
    file.unlink() if text is None else file.write_text(text)
    assert (changed(vault), counts(sync(vault)), len(bodies(vault))) == ([], {}, 3)


def test_rules_that_gave_way_to_their_own_export_are_kept(repo, vault):
    repo.write("AGENTS.md", RULES)
    vault.import_files("AGENTS.md")
    repo.write("AGENTS.md", "See below.\n")
    vault.export_agents_md()
    assert counts(sync(vault)) == {"added": 1}
    assert (changed(vault), len(bodies(vault))) == ([], 4)


def test_a_file_that_cannot_be_read_loses_no_fact_and_stops_no_other(repo, vault):
    repo.write("AGENTS.md", RULES)
    repo.write("web/AGENTS.md", "- Use jest.\n")
    vault.import_files(".")
    repo.write("AGENTS.md", "- A\n<<<<<<< ours\n")
    repo.write("web/AGENTS.md", "- Use vitest.\n")
    assert "AGENTS.md:2: has merge conflict" in repo.mpfs("import", "--sync", code=1).err
    assert bodies(vault)[2:] == ["Write short functions.", "Use vitest."]


def test_a_new_rule_joins_the_scope_of_its_file(repo, vault):
    repo.write("AGENTS.md", RULES)
    vault.import_files("AGENTS.md", scope="private")
    repo.write("AGENTS.md", RULES + "- Be kind.\n")
    assert sync(vault)["added"][0].startswith("private:")


def test_a_change_of_globs_reaches_every_rule_and_makes_none_stale(repo, vault):
    repo.write("docs/a.mdx", "")
    repo.write(".cursor/rules/a.mdc", "---\nglobs: *.mdx\n---\n- Use sentence case.\n")
    vault.import_files(".")
    assert "sentence case" in repo.mpfs("inject", "--file", "docs/a.mdx").out
    repo.write(".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n- Use sentence case.\n")
    assert len(changed(vault)) == 1
    sync(vault)
    (fact,) = vault.list_facts()
    assert (fact.always, fact.applies_to, fact.stale, fact.version) == (True, [], False, 2)


def test_a_decision_that_is_superseded_later_is_no_longer_served(repo, vault):
    text = "# Use Mongo\n## Status\nAccepted\n## Decision\nRides go there.\n"
    repo.write("adr/1.md", text)
    vault.import_files("adr")
    assert bodies(vault) == ["Rides go there."]
    repo.write("adr/1.md", text.replace("Accepted", "Superseded by 2"))
    assert (counts(sync(vault)), bodies(vault)) == ({"updated": 1}, [])


def test_only_a_files_own_facts_follow_it(repo, vault, tmp_path):
    repo.write("AGENTS.md", RULES)
    repo.write("docs/a.md", "Unrelated.\n")
    (tmp_path / "AGENTS.md").write_text("- From elsewhere.\n")
    vault.import_files(["AGENTS.md", tmp_path / "AGENTS.md"])
    vault.remember("Said by hand.", source="AGENTS.md")
    vault.import_facts([{"content": "From a record.", "source": "docs/a.md"}])
    repo.fact("shared/a.yaml", "content: A.\nsource: ../AGENTS.md\nx-imported: text:a\n")
    assert (changed(vault), counts(sync(vault))) == ([], {"unchanged": 3})


def test_facts_that_the_first_release_imported_are_upgraded_in_place(repo, vault):
    repo.write(
        "a.mdc",
        "---\nglobs: *.py\n---\n## Never\n### Git\n- Force-push to main.\n- Skip hooks.\n"
        "- Rewrite tags.\n## Docs\nInclude:\n- What changed\n- Why\n\n"
        "<Steps>\nRun it.\n\n</Steps>\n",
    )
    former = ["Force-push to main.", "Skip hooks.", "Rewrite tags.", "Include: What changed"]
    former += ["Include: Why", "<Steps>\nRun it.", "</Steps>"]
    records = [{"content": text, "source": "a.mdc", "about": ["*.py"]} for text in former]
    push, hooks, tags, what, why, run, markup = vault.import_facts(records)["added"]
    vault.forget(hooks)
    vault.update(tags, content="Never rewrite tags.")
    assert changed(vault) == []
    report = vault.import_files("a.mdc")
    assert (report["added"], report["deleted"]) == ([], [why, markup])
    assert [fact.ref for fact in sorted(vault.list_facts(), key=lambda f: f.seq)] == [
        push,
        tags,
        what,
        run,
    ]
    fact = vault.inspect(push)
    assert "Never › Git" in fact.content and (fact.about, fact.applies_to) == ([], ["*.py"])
    (record,) = (each for each in vault.export(history=True) if each["id"] == fact.id)
    assert [past["fact"]["content"] for past in record["history"]] == ["Force-push to main."]
    assert fact_with(vault, "tags").content == "Never rewrite tags."
    assert (changed(vault), counts(vault.import_files("a.mdc"))) == ([], {"unchanged": 5})


def test_a_block_that_the_first_release_kept_whole_is_no_change_of_its_source(repo, vault):
    items = [
        f"- Keep rule number {n} of this list in mind whenever you write code." for n in range(6)
    ]
    block = "\n".join(["<style>", *items, "</style>"])
    repo.write("AGENTS.md", block)
    (ref,) = vault.import_facts([{"content": block, "source": "AGENTS.md"}])["added"]
    assert changed(vault) == []
    report = vault.import_files("AGENTS.md")
    assert (report["updated"], len(report["added"]), len(bodies(vault))) == ([ref], 5, 6)


def test_a_repository_is_searched_for_every_clients_rules(repo, vault):
    shared = [
        *("AGENTS.md", ".github/copilot-instructions.md", ".github/instructions/a.instructions.md"),
        *(".claude/rules/b/c.md", ".clinerules/d.md", ".windsurfrules", "web/GEMINI.md"),
    ]
    private = ["CLAUDE.local.md", ".cursor/rules/mine.mdc", "api/AGENTS.md"]
    others = ["README.md", "docs/guide.md", "node_modules/x/AGENTS.md", ".claude/commands/e.md"]
    for name in (*shared, *private, *others, *(f"src/{n}.py" for n in range(9))):
        repo.write(name, f"Rule of {len(name)} {name}.\n")
    repo.write(".gitignore", ".cursor/\n/api/AGENTS.md\n")
    text = "See @docs/git.md, not `@docs/guide.md`.\n\n@../secret.md @docs/lost.md\n"
    repo.write("AGENTS.md", text)
    repo.write("CLAUDE.md", text)
    repo.write("docs/git.md", "Rebase first.\n\n@../AGENTS.md\n")
    repo.write("../secret.md", "Not ours.\n")
    result = repo.mpfs("import", ".", "--scope", "shared")
    assert {fact.source: fact.scope for fact in vault.list_facts()} == dict.fromkeys(
        [*shared, "docs/git.md"], "shared"
    ) | dict.fromkeys(private, "private")
    for said in (
        "is a copy of AGENTS.md",
        "@../secret.md, which is outside",
        "lost.md, which does",
    ):
        assert said in result.err
    assert "still loaded by" in result.err + result.out
    assert changed(vault) == []


def test_a_file_that_nested_rules_include_is_confined_as_they_are(repo, vault):
    repo.write("web/CLAUDE.md", "@docs/style.md\n")
    repo.write("web/docs/style.md", "Use tabs.\n")
    vault.import_files("web/CLAUDE.md")
    assert [fact.applies_to for fact in vault.list_facts()] == [["web/**"]]
    assert counts(sync(vault)) == {"unchanged": 1}


def test_import_warns_before_a_teams_file_is_deleted_for_private_facts(repo):
    repo.write("AGENTS.md", RULES)
    assert "team would lose" in repo.mpfs("import", ".", "--scope", "private").err
    refs = repo.mpfs("facts", "list", "--source", "AGENTS.md", "--refs").out
    repo.mpfs("facts", "promote", "-", "--scope", "shared", stdin=refs)
    assert "3 unchanged" in repo.mpfs("import", "--sync").out


def test_import_says_what_it_inferred(repo):
    repo.write("AGENTS.md", "- Never run `git stash`.\n- Do not edit `gen/`.\n")
    out = repo.mpfs("import", "AGENTS.md").out
    assert "before git stash" in out and "for gen/" in out


def test_what_an_assistant_learnt_of_a_person_stays_private(repo, vault, tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    (folder / "MEMORY.md").write_text("# Memory\n- [Role](role.md) — who\n- [CI](ci.md)\n")
    (folder / "role.md").write_text("---\nname: role\ntype: user\n---\nNew to Go.\n")
    (folder / "ci.md").write_text("---\nname: ci\ntype: project\n---\nCI is slow.\n")
    relation = {"source": "ann", "relationship": "lives_in", "target": "delft"}
    repo.write("m.json", json.dumps({"results": [], "relations": [relation]}))
    vault.import_files([folder, "m.json"])
    assert {fact.content: fact.scope for fact in vault.list_facts()} == {
        "New to Go.": "private",
        "CI is slow.": "shared",
        "ann lives in delft": "private",
    }


@pytest.mark.parametrize(
    ("client", "loaded"),
    [
        ("claude-code", {"CLAUDE.md", "docs/git.md", "web/CLAUDE.md", "web/AGENTS.md"}),
        ("codex", {"AGENTS.md"}),
        ("gemini", set()),
        ("cursor", {"AGENTS.md", "web/AGENTS.md", "web/CLAUDE.md", ".cursor/rules/a.mdc"}),
    ],
)
def test_which_client_loads_which_file(repo, client, loaded):
    for name in (
        "AGENTS.md",
        "docs/git.md",
        "web/AGENTS.md",
        "api/AGENTS.md",
        ".cursor/rules/b.mdc",
    ):
        repo.write(name, f"In {name}.\n")
    repo.write("CLAUDE.md", "@docs/git.md\n")
    repo.write(".cursor/rules/a.mdc", "---\nglobs: *.ts\n---\nA.\n")
    (repo.path / "web/CLAUDE.md").symlink_to("AGENTS.md")
    assert clients.loaded_by(client, str(repo.path), files=["web/a.ts"]) == loaded


def test_an_export_reads_like_the_file_that_was_imported(repo, tmp_path):
    text = (
        "### Security\n- Never log card numbers.\n- Agents must not:\n"
        + "".join(
            f"  - Add a tracker of kind {n}, whatever the reason that is given.\n" for n in "abcd"
        )
        + "\n### Releases\n1. Tag it.\n2. Push it.\n3. Announce it.\n"
        "\n#### Afterwards\n- Close the milestone.\n"
    )
    repo.write("CLAUDE.md", text)
    repo.write("web/AGENTS.md", "- Use vitest.\n")
    with Vault.open() as vault:
        vault.import_files(".")
        vault.remember("Ask first.", namespace="db", applies_to=["*.sql"], before=["psql"])
        vault.export_agents_md(tmp_path / "out.md")
    assert (tmp_path / "out.md").read_text().partition("## Team memory\n\n")[2] == (
        f"{text}\n### Only in `web/**`\n- Use vitest.\n"
        "\n### db › Only in `*.sql` › Before `psql`\n- Ask first.\n<!-- mpfs:end -->\n"
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_small_export_keeps_the_rule_and_cuts_the_remark(repo, order):
    parts = ["## Security\n- Never log card numbers.\n", "## Branding\n- The logo is green.\n"]
    repo.write("AGENTS.md", "".join(parts[::order]))
    repo.mpfs("import", "AGENTS.md")
    assert "1 rule twice" in repo.mpfs("export", "--format", "agents-md", "--budget", "70").err
    block = (repo.path / "AGENTS.md").read_text().partition("mpfs:begin")[2]
    assert "card numbers" in block and "logo" not in block


def test_only_a_recent_claude_code_is_taken_to_load_agents_md(repo):
    repo.write("AGENTS.md", RULES)
    assert clients.loaded_by("claude-code", str(repo.path)) == set()
    assert clients.loaded_by("claude-code", str(repo.path), version=(2, 2, 0)) == {"AGENTS.md"}
    assert "loaded by recent Claude Code, Codex" in repo.mpfs("import", "AGENTS.md").err


@pytest.mark.parametrize("again", [["--sync"], ["--sync", "."], ["."]])
@pytest.mark.parametrize("name", ["CLAUDE.local.md", "tools/AGENTS.md"])
def test_an_ignored_rule_file_stays_private_unless_it_is_named(repo, name, again):
    repo.write(".gitignore", f"{name}\n")
    repo.write("AGENTS.md", RULES)
    file = repo.write(name, "- My token is in the blue vault.\n")
    repo.mpfs("import", ".", "--scope", "shared")
    file.write_text("- My token is in the blue vault.\n- Call me before noon.\n")
    repo.mpfs("import", *again, "--scope", "shared")
    facts = repo.mpfs("facts", "list", "--json").json
    assert [fact["scope"] for fact in facts if fact["source"] == name] == ["private"] * 2


@pytest.mark.parametrize(
    ("now", "said"),
    [("- Never call eval in any script.\n", "keeps its checks"), ("", "ends its checks")],
)
def test_a_sync_says_what_became_of_a_rules_checks(repo, vault, now, said):
    repo.write("AGENTS.md", "- Never call eval in a script.\n- Sign tags.\n")
    ref = vault.import_files("AGENTS.md")["added"][0]
    vault.update(
        ref, checks=[{"forbid": "eval", "in": ["*.js"], "bad": "eval(a)", "good": "run(a)"}]
    )
    repo.write("AGENTS.md", f"{now}- Sign tags.\n")
    assert said in repo.mpfs("import", "--sync").err
    assert "checks" not in repo.mpfs("import", "--sync").err


def test_pages_are_no_rule_files_and_a_skipped_sample_is_named(repo, vault):
    rules = ["claude.md", ".gemini/gemini.md", "web/AGENTS.md", "web/sql.instructions.md"]
    pages = ["docs/agent.md", "docs/realtime/gemini.md", "docs/install-instructions.md"]
    for name in (*rules, *pages, "tests/fixtures/AGENTS.md", *(f"src/{n}.py" for n in range(9))):
        repo.write(name, f"Rule of {name}.\n")
    said = repo.mpfs("import", ".", "--scope", "shared").err
    assert {fact.source for fact in vault.list_facts()} == set(rules)
    assert "tests/fixtures/AGENTS.md" in said


def test_a_page_that_is_imported_under_a_rule_files_name_stays_in_its_folder(repo, vault):
    repo.mpfs("import", repo.write("docs/agent.md", "- Keep it short.\n"), "--scope", "shared")
    repo.mpfs("import", "--sync")
    assert [fact.applies_to for fact in vault.list_facts()] == [["docs/**"]]
