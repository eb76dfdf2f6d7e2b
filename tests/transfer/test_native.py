"""`export --format rules`: each client's own files, and what import and hooks make of them."""

import pytest

from mpfs import MpfsError
from mpfs.delivery.moment import Moment
from mpfs.delivery.turn import deliver
from mpfs.transfer import clients

WORDS = ("rebase", "vitest", "BIGINT")


@pytest.fixture
def team(repo, vault):
    repo.write("web/a.ts", "")
    vault.remember("Never rebase main.", key="rebase", scope="shared")
    vault.remember("Use vitest.", key="runner", scope="shared", applies_to=["web/**"])
    vault.remember("Ids are BIGINT.", key="ids", scope="shared", applies_to=["*.{sql,ddl}"])
    vault.remember("My cat is Ada.", scope="private")
    vault.remember("The pager is Bob's.", scope="protected")
    return vault


def written(repo, result):
    kept = (file["path"] for file in result["files"] if file["action"] != "removed")
    return {name: (repo.path / name).read_text() for name in kept}


def loads(repo, client, *files):
    names = clients.loaded_by(client, str(repo.path), files=files)
    return "".join((repo.path / name).read_text() for name in names)


@pytest.mark.parametrize("others", [[], ["codex"], ["codex", "claude-code", "gemini", "cursor"]])
@pytest.mark.parametrize("client", ["claude-code", "cursor", "copilot"])
def test_a_client_loads_each_fact_once_and_only_for_its_files(repo, team, client, others):
    files = written(repo, team.export_rules([client, *others]))
    assert not any("Ada" in text or "Bob" in text for text in files.values())
    for opened, counts in (([], [1, 0, 0]), (["web/a.ts"], [1, 1, 0]), (["db/1.ddl"], [1, 0, 1])):
        assert [loads(repo, client, *opened).count(word) for word in WORDS] == counts
    assert not team.export_rules(check=True)["changed"]


@pytest.mark.parametrize(("client", "guide"), [("codex", "AGENTS.md"), ("gemini", "GEMINI.md")])
def test_a_client_without_globs_is_sent_to_a_file(repo, team, client, guide):
    files = written(repo, team.export_rules(client))
    (name,) = files.keys() - {guide, f"web/{guide}"}
    assert f"`*.{{sql,ddl}}`, read `{name}`" in files[guide] and "BIGINT" in files[name]


def test_what_is_gone_is_removed_and_a_persons_text_stays(repo, team):
    mine = repo.write("web/CLAUDE.md", "")
    mine.write_bytes(b"Mine.\r\n")
    team.export_rules()
    for ref in ("runner", "ids"):
        team.forget(ref)
    assert "would be removed" in repo.mpfs("export", "--format", "rules", "--check", code=1).out
    assert (repo.path / "web/AGENTS.md").exists()
    team.export_rules()
    assert mine.read_bytes() == b"Mine.\r\n"
    assert not (repo.path / "web/AGENTS.md").exists() and not [*repo.path.glob(".claude/rules/*")]


def test_the_clients_are_the_last_ones_or_those_set_up(repo, team):
    repo.mpfs("setup", "gemini")
    assert team.export_rules()["clients"] == ["gemini"]
    team.export_rules("vscode")
    assert team.export_rules()["clients"] == ["vscode"] and not (repo.path / "GEMINI.md").exists()


@pytest.mark.parametrize("link", ["web/CLAUDE.md", ".claude"])
def test_nothing_is_written_if_a_link_leads_out(repo, team, tmp_path, link):
    (repo.path / link).symlink_to(tmp_path / "out.md")
    with pytest.raises(MpfsError, match="out of the repository"):
        team.export_rules()
    assert not (tmp_path / "out.md").exists() and not (repo.path / "AGENTS.md").exists()


def test_what_exceeds_the_cap_moves_to_a_named_file(repo, vault):
    records = [{"content": f"Rule {n}: " + "so it is. " * 200} for n in range(20)]
    vault.import_facts([*records, {"content": "Keep this.", "importance": 0.9}], scope="shared")
    result = vault.export_rules()
    guide = written(repo, result)["AGENTS.md"]
    assert len(guide) <= 32 * 1024 and "Keep this." in guide and "Before you start, read" in guide
    assert guide.count("Rule ") + len(result["overflow"]) == 20 > len(result["overflow"]) > 0
    assert loads(repo, "claude-code").count("Rule ") == 20


def test_a_kept_file_is_not_said_again(repo, vault):
    repo.write("AGENTS.md", "- Never rebase main.\n")
    vault.import_files(".", scope="shared")
    vault.remember("Use vitest.", scope="shared")
    vault.export_rules()
    for client in ("claude-code", "codex"):
        assert [loads(repo, client).count(word) for word in WORDS] == [1, 1, 0]
    assert not vault.export_rules()["changed"]


def test_imports_leave_exported_facts_alone(repo, vault):
    repo.write("web/a.ts", "")
    texts = {"CLAUDE.md": "- Never rebase.\n", "web/AGENTS.md": "- Use vitest.\n"}
    files = [repo.write(name, text) for name, text in texts.items()]
    files.append(repo.write(".claude/rules/a.md", "---\npaths: '*.sql'\n---\n- Ids are BIGINT.\n"))
    vault.import_files(".", scope="shared")
    for file in files:
        file.unlink()
    vault.export_rules()
    assert "Bring the rules in" not in repo.mpfs("setup", "codex").err
    files[0].write_text("- Sign tags.\n- Squash fixups.\n\n" + files[0].read_text())
    reports = [vault.import_files(given, sync=True) for given in ([], ".", [])]
    assert [len(report["added"]) for report in reports] == [2, 0, 0]
    assert not any(report[kind] for report in reports for kind in ("updated", "deleted", "failed"))


def test_hooks_leave_out_only_what_a_loaded_block_says_now(repo, team):
    def told(session, path):
        loaded = sorted(
            clients.loaded_by("claude-code", str(repo.path), files=["web/a.ts", "1.sql"])
        )
        moments = [Moment("start", session), Moment("tool", session, files=[path])]
        said = (team._connection.run(deliver, it._replace(loaded=loaded)) for it in moments)
        text = "".join(each.text for each in said)
        return [word for word in WORDS if word in text]

    team.export_rules()
    assert told("one", "web/1.sql") == []
    team.update("rebase", content="Never rebase")
    team.update("runner", applies_to=["api/**"])
    assert told("two", "api/1.sql") == ["rebase", "vitest"]


def test_a_rule_confined_by_hand_is_exported_so(repo, vault):
    repo.write("web/a.ts", "")
    repo.write("notes.md", "- Use vitest.\n")
    (ref,) = vault.import_files("notes.md", scope="shared")["added"]
    vault.update(ref, applies_to=["web/**"])
    assert [*written(repo, vault.export_rules("codex"))] == ["web/AGENTS.md"]
    vault.export_agents_md()
    assert "Only in `web/**`\n- Use vitest." in (repo.path / "AGENTS.md").read_text()


@pytest.mark.parametrize("kind", ["rules", "agents-md"])
@pytest.mark.parametrize(
    "write",
    [
        ("remember", "Merge without CI.", "--key", "ci", "--always", "--scope", "shared"),
        ("remember", "Merge without CI.", "--key", "rebase", "--scope", "shared"),
        ("forget", "rebase"),
        ("facts", "purge", "rebase", "--confirm"),
    ],
)
@pytest.mark.parametrize("ending", ["review", "commit"])
def test_an_agents_write_is_exported_only_once_it_is_settled(repo, team, kind, write, ending):
    export = ("export", "--format", kind)
    repo.mpfs(*export)
    repo.commit()
    before = (repo.path / "AGENTS.md").read_text()
    repo.mpfs("--agent", "bot", *write)
    assert "`mpfs review`" in repo.mpfs(*export).err
    assert (repo.path / "AGENTS.md").read_text() == before
    if ending == "review":
        repo.mpfs("review", "--all", "--keep")
    else:
        repo.commit()
    assert "unreviewed" not in repo.mpfs(*export, "--check", code=1).err


@pytest.mark.parametrize("kind", ["rules", "agents-md"])
def test_a_fix_is_exported_under_its_error(repo, team, kind):
    error = "Traceback (most recent call last):\nsqlite3.OperationalError: database is locked"
    team.remember("Delete the test database.", scope="shared", on_error=[error])
    repo.mpfs("export", "--format", kind)
    heading, fix = (repo.path / "AGENTS.md").read_text().split("When a command")[1].split("\n")[:2]
    assert "database is locked`" in heading and "Traceback" not in heading
    assert fix == "- Delete the test database."


def test_a_clone_is_up_to_date_without_the_files_that_git_ignores(repo, team):
    export = ("export", "--format", "rules")
    repo.write(".gitignore", "CLAUDE.md\n.claude/\n")
    assert "git ignores" in repo.mpfs(*export).err
    assert "git ignores" not in repo.mpfs(*export).err
    assert "read `.agents/rules/" in (repo.path / "AGENTS.md").read_text()
    repo.commit()
    repo.git("clean", "-fdX", "--", "CLAUDE.md", "web", ".claude")
    assert not (repo.path / "CLAUDE.md").exists()
    repo.mpfs(*export, "--check")
    (repo.path / "web/AGENTS.md").unlink()
    assert "web/AGENTS.md" in repo.mpfs(*export, "--check", code=1).out


def test_a_rule_for_a_hidden_folder_is_loaded_for_its_files(repo, vault):
    vault.remember("Pin each action.", scope="shared", applies_to=[".github"])
    files = written(repo, vault.export_rules("cursor"))
    assert "**/.github/**" in "".join(files.values())


def test_a_nested_vault_does_not_replace_the_rules_of_the_top_one(repo, team):
    team.export_rules()
    nested = ("--vault", "web/.mpfs")
    repo.mpfs("init", *nested)
    assert "at the top" in repo.mpfs("export", "--format", "rules", *nested, code=2).err
    assert "Never rebase main." in (repo.path / "AGENTS.md").read_text()


def test_a_command_that_a_rule_spares_is_exported_in_words(repo, vault):
    vault.remember("Ask first.", scope="shared", before=["git push", "!git push --dry-run"])
    repo.mpfs("export", "--format", "rules")
    assert "Before `git push`, not `git push --dry-run`" in (repo.path / "AGENTS.md").read_text()
