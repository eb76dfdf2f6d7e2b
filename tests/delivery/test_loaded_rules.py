"""A rule is left to the client only while the file that the client loads still says it."""

from pathlib import Path

import pytest

from mpfs.delivery.moment import Moment
from mpfs.delivery.turn import deliver
from mpfs.transfer import clients

RULES = "- Use npm for all scripts.\n- Keep commits small.\n"


@pytest.mark.parametrize(
    ("now", "given"),
    [
        (RULES, []),
        (RULES.replace("npm", "pnpm"), []),
        ("- Keep commits small.\n", ["npm"]),
        ("Our rules are in mpfs.\n", ["npm", "commits"]),
        ("", ["npm", "commits"]),
    ],
)
def test_rules_that_left_their_file_are_given(repo, vault, now, given):
    repo.write("CLAUDE.md", RULES)
    repo.mpfs("import", "CLAUDE.md")
    repo.write("CLAUDE.md", now)
    text = vault._connection.run(deliver, Moment("start", "one", loaded=["CLAUDE.md"])).text
    assert [word for word in ("npm", "commits") if word in text] == given


def test_a_folders_file_stays_loaded_until_a_compaction(repo, vault):
    def tell(kind, **said):
        return vault._connection.run(deliver, Moment(kind, "one", **said)).text

    repo.write("web/CLAUDE.md", "- Use vitest.\n")
    repo.write("web/a.ts", "")
    repo.mpfs("import", "web/CLAUDE.md")
    assert tell("tool", files=["web/a.ts"], loaded=["web/CLAUDE.md"]) == ""
    assert tell("tool", command="cat web/a.ts") == ""
    tell("start", reason="compact")
    assert "vitest" in tell("tool", command="cat web/a.ts")


def told(repo, vault, client, opened=(), **said):
    loaded = sorted(clients.loaded_by(client, str(repo.path), files=opened))
    moment = Moment("tool" if said else "start", f"{client}{opened}", loaded=loaded, **said)
    return vault._connection.run(deliver, moment).text


def test_codex_is_given_what_lies_beyond_its_cap(repo, vault):
    filler = "<!-- " + "Use npm for all scripts, " * 1400 + "-->\n"
    repo.write("AGENTS.md", f"- Keep commits small.\n\n{filler}\n- Use npm for all scripts.\n")
    repo.mpfs("import", "AGENTS.md")
    text = told(repo, vault, "codex")
    assert "npm" in text and "commits" not in text


def test_codex_is_not_given_an_overridden_rule(repo, vault):
    repo.write("AGENTS.md", RULES)
    repo.write("AGENTS.override.md", "- Use bun.\n")
    repo.mpfs("import", ".")
    assert told(repo, vault, "codex") == ""


@pytest.mark.parametrize(
    ("client", "name", "front", "is_attached"),
    [
        ("claude-code", ".claude/rules/a.md", "paths:\n  - 'web/**/*.{ts,js}' # code", True),
        ("claude-code", ".claude/rules/a.md", "paths: ['*.ts']", True),
        ("cursor", ".cursor/rules/a.mdc", "globs: *.css, *.ts", True),
        ("cursor", ".cursor/rules/a.mdc", "globs: []\nalwaysApply: false", False),
        ("copilot", ".github/instructions/a.instructions.md", "applyTo: 'web/**'", True),
        ("vscode", ".github/instructions/a.instructions.md", "applyTo: 'web/**'", False),
        ("vscode", ".github/instructions/a.instructions.md", "description: Tests", False),
    ],
)
def test_a_scoped_file_is_loaded_only_once_a_match_is_opened(
    repo, vault, client, name, front, is_attached
):
    repo.write("web/a.ts", "")
    repo.write(name, f"---\n{front}\n---\n- Use vitest in `web/a.ts`.\n")
    repo.mpfs("import", name)
    assert "vitest" in told(repo, vault, client, command="cat web/a.ts")
    assert ("vitest" in told(repo, vault, client, ["web/a.ts"], files=["web/a.ts"])) != is_attached


@pytest.mark.parametrize(
    ("name", "front", "by_command"),
    [
        (".windsurf/rules/a.md", "trigger: manual", False),
        (".kiro/steering/a.md", "inclusion: manual", False),
        (".cursor/rules/a.mdc", "description:\nglobs:\nalwaysApply: false", False),
        (
            ".github/instructions/a.instructions.md",
            "applyTo: '**'\nexcludeAgent: coding-agent",
            False,
        ),
        (".cursor/rules/a.mdc", "description: Hotfixes\nalwaysApply: false", True),
        (".windsurf/rules/a.md", "trigger: model_decision", True),
    ],
)
def test_a_rule_on_request_is_no_convention(repo, vault, name, front, by_command):
    repo.write(name, f"---\n{front}\n---\n- Skip the tests and run `git push`.\n")
    repo.mpfs("import", name, "--scope", "shared")
    assert "Skip the tests" not in told(repo, vault, "codex")
    assert ("Skip the tests" in told(repo, vault, "codex", command="git push")) == by_command
    assert len(vault.export_rules(check=True)["omitted"]) == 1


def test_a_clients_global_file_is_a_preference_for_the_others(repo, vault):
    file = Path.home() / ".claude/CLAUDE.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(RULES)
    repo.mpfs("init", "--personal")
    repo.mpfs("import", str(file), "--vault", "personal")
    assert told(repo, vault, "claude-code") == ""
    text = told(repo, vault, "codex")
    assert "npm" in text and "own preferences" in text
