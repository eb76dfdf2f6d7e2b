"""Rule files cut into facts that say alone what they said in place."""

import io
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpfs.text import outline
from mpfs.transfer.formats import sources
from mpfs.transfer.formats.records import Raw, Skip

LONG = [f"Do thing number {n} to the main branch of the repository by hand." for n in range(5)]
LIST = "".join(f"- {item}\n" for item in LONG)


def read(text, name="AGENTS.md"):
    return sources.read_stream(
        io.BytesIO(text.encode()), sources.SourceFile(Path(name), name)
    ).items


def rules(text, name="AGENTS.md"):
    return [item.data for item in read(text, name) if isinstance(item, Raw)]


def contents(text, name="AGENTS.md"):
    return [rule["content"] for rule in rules(text, name)]


@pytest.mark.parametrize(
    "governor", ["Never do this", "Common mistakes", "❌ Bad", "On Windows only", "禁止事項", "Älä"]
)
@pytest.mark.parametrize(
    "shape",
    [
        "## {}\n{list}",
        "## {}\n### Git\n{list}",
        "# {}\n## Git\n{list}",
        "{}\n===\n\n{list}",
        "{}.\n\n{list}",
        "{}:\n{list}",
        "> [!NOTE]\n> {}.\n\n{list}",
        "{}.\n```sh\nmake\n```\n{list}",
        "{}: any of the following.\n## Git\n{list}",
        "\x1b[31m## {}\x1b[0m\n{list}",
        "**{}**\n\n{list}",
        "**{}**\n\nIn git:\n{list}\nIn CI:\n- Skip a job.\n",
        "{}.\n\nIn git:\n- Skip a hook.\n\nIn CI:\n{list}",
        "{}.\n\nThey have all cost us a night.\n\n{list}",
        "## Git\n{}.\n### Branches\n{list}",
        "## Git\n- Be calm.\n\n{}:\n### Branches\n{list}",
        "- {}:\n{list}",
        "- {}\n{nested}",
        "- {}\n{nested}{nested}{nested}",
        "{}:\n\n{paragraphs}",
        "{}\n{typed}",
        "{list}\n{}.\n",
        "<details>\n<summary>{}</summary>\n\n{list}\n</details>\n",
        '<rules when="{}">\n{list}</rules>\n',
        "---\ndescription: {}\n---\n{list}",
        "| {} | Why |\n|---|---|\n{rows}{rows}{rows}",
    ],
)
def test_what_governs_a_rule_goes_with_it(shape, governor):
    text = shape.format(
        governor,
        list=LIST,
        nested=LIST.replace("- ", "  - "),
        typed=LIST.replace("- ", "    • "),
        paragraphs="\n\n".join(LONG),
        rows="".join(f"| {item} | Risk |\n" for item in LONG),
    )
    holding = [content for content in contents(text) if "thing number" in content]
    assert all(any(item in content for content in holding) for item in LONG)
    assert [content for content in holding if governor not in content] == []


def test_nothing_governs_what_comes_after_it():
    text = (
        f"<never>\n## Git\n{LIST}</never>\nBe kind.\n\n## A\nBanned:\n{LIST}\nWrite tests first.\n"
    )
    assert [contents(text)[5], contents(text)[-1]] == ["Be kind.", "A ›\nWrite tests first."]


@pytest.mark.parametrize(
    "text",
    [
        "Document each one. Include:\n- What changed\n- Why",
        "## Libraries\n- `assertk`\n- Turbine\n- JUnit",
        "1. Tag it.\n```sh\ngit tag v1\n```\n2. Push it.\n\nWait for CI.\n\n3. Announce it.",
        "If unsure about:\n- scope\n- design\n\n**Then:**\n\n1. Stop.\n2. Ask.",
        "Name things well.\n\n**Good:**\n```\ndistance_m\n```\n**Bad:**\n```\nd\n```",
        "- Close the issue by its number.\n- Otherwise it stays open.",
        "<example>\nuser: Is it done?\n\nassistant: Yes.\n</example>",
        "## Freeze\nNo merges in a freeze.\n\nUpdated: 2026-03-02",
    ],
)
def test_what_means_nothing_apart_stays_together(text):
    assert len(contents(text)) == 1


def test_long_steps_keep_their_numbers():
    found = contents("To release:\n" + "".join(f"1. {item} {item} {item}\n" for item in LONG))
    assert [content[:15] for content in found] == [f"To release:\n{n}. " for n in range(1, 6)]


def test_no_fact_is_only_markup_or_a_date():
    text = (
        "# Guide\n_Last updated: 2026-03-02_\n\n[![CI](a.svg)](b)\n\n"
        "## Contents\n- [Build](#build)\n"
        '## Build\n<Steps>\n<Step title="a">\nRun it.\n\n</Step>\n</Steps>\n\n</div>\n'
    )
    assert contents(text) == ["Guide › Build › Steps › Step: a ›\nRun it."]
    assert [item.line for item in read(text) if isinstance(item, Skip)] == [2, 4, 7, 16]


@pytest.mark.parametrize("text", ["Keep it small.\n---\nBe kind.", "Keep it small\n---\n"])
def test_a_paragraph_above_a_ruler_is_kept(text):
    assert contents(text)[0].startswith("Keep it small")


def test_a_rule_above_other_sections_is_a_fact_too_and_is_printed_once():
    found = contents("## Git\nNever force-push.\n### Commits\n- Keep them small.\n")
    assert found[0] == "Git ›\nNever force-push."
    assert outline.render(found) == "## Git\n- Never force-push.\n\n### Commits\n- Keep them small."


def test_a_guides_title_is_not_on_every_rule():
    text = "# Guide\nHello there.\n" + "".join(f"## Part {n}\n- Rule {n}.\n" for n in range(4))
    assert contents(text)[:2] == ["Guide ›\nHello there.", "Part 0 ›\nRule 0."]
    assert contents(text, ".claude/rules/old.md")[1] == "Guide › Part 0 ›\nRule 0."


@pytest.mark.parametrize(
    ("name", "front", "expected"),
    [
        ("web/AGENTS.md", "", {"applies_to": ["web/**"]}),
        ("app/[id]/CLAUDE.md", "", {"applies_to": [r"app/\[id\]/**"]}),
        (".claude/CLAUDE.md", "", {}),
        (
            "web/.cursor/rules/a.mdc",
            "globs: *.ts, /a/b",
            {"applies_to": ["web/**/*.ts", "web/a/b"]},
        ),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", {"applies_to": ["web/**"]}),
        ("a.mdc", "globs: src/**/*.{ts, tsx}", {"applies_to": ["src/**/*.{ts,tsx}"]}),
        ("a.mdc", "globs: !*.md", {"applies_to": ["**", "!*.md"]}),
        ("a.mdc", "globs:\nalwaysApply: true", {"always": True}),
        ("a.instructions.md", 'applyTo: "**"', {"always": True}),
        (".windsurf/rules/a.md", "trigger: always_on", {"always": True}),
        (".claude/rules/a.md", "status: deprecated", {"status": "superseded"}),
    ],
)
def test_what_a_file_declares(name, front, expected):
    (rule,) = rules(f"---\n{front}\n---\n- Be brief.\n", name)
    assert {
        n: v for n, v in rule.items() if n not in ("content", "namespace", "source")
    } == expected
    assert outline.is_restricted(rule | {outline.STAMP: "a"}) == ("applies_to" in expected)


def test_a_bad_glob_is_one_fault():
    (fault,) = read(f"---\nglobs: src/{{a,b\n---\n{LIST}", "a.mdc")
    assert fault.failed and "src/{a,b" in fault.reason


@pytest.mark.parametrize(
    ("head", "is_retired"),
    [
        ("---\nstatus: superseded by ADR-9\n---\n# Use Mongo\n", True),
        ("# Use Mongo\nDate: 2026-01-02\n## Status\nAccepted\n\nSuperseded by [9](9.md)\n", True),
        ("# Use Mongo\n**Status:** Rejected\n", True),
        ("# Use Mongo\n> Superseded by ADR-9, which explains why.\n", True),
        ("# Use Mongo\n## Status\nAccepted\n\nSupersedes ADR-1\n", False),
        ("# Use Mongo\n- Status: Superseded in part by ADR-9\n- Date: 2026-01-02\n", False),
    ],
)
def test_a_decision_keeps_its_title_and_its_status(head, is_retired):
    found = rules(f"{head}## Decision\nWe store rides there.\n", "docs/adr/0002.md")
    assert found[-1]["content"].endswith("Decision ›\nWe store rides there.")
    for rule in found:
        assert rule["content"].startswith("Use Mongo › Status: ")
        assert not rule["content"].endswith("\nAccepted")
        assert ("status" in rule) == is_retired


@pytest.mark.parametrize(
    ("heading", "topic"),
    [
        ("2. Adding a New LLM Provider (packages/ai)", "adding-a-new-llm-provider"),
        ("코드 스타일", "코드-스타일"),
        ("禁止事项", "禁止事项"),
        ("❌ Examples", "wrong-examples"),
        (
            "Things that contributors to this repository should never do",
            "contributors-repository-never",
        ),
    ],
)
def test_topics_are_short_and_readable(heading, topic):
    assert rules(f"## {heading}\n- Rule.")[0]["namespace"] == topic


SHAPES = [
    *("# {} {} {}", "## {} {} {}", "### {} {} {}", "{} {} {}\n---", "{} {}.\n---", "---"),
    *("{} {}.", "{}:", "**{}**", "{} {}\n{} {}", "> {}", "It {}.", "    {}", "{} " * 70),
    *("- {}", "- {} {}.\n- {}:", "  - {}", "* {}\n\n  {}", "1. {}", "3. {}", "• {}"),
    *("- {}\n" + "  - {} {} {} {} {} {}.\n" * 20, "```\n{}\n\n# {}\n```", "```sh"),
    *("| {} | {} |\n|---|---|\n| {} | {} |", "| {} |\n|---|\n" + "| {} {} {} {} |\n" * 40),
    *("<rules>", "</rules>", '<a1 if="{}">\n{}\n</a1>', "<b>{}</b>", "<div>\n{}\n</div>"),
]  # fmt: skip


@given(
    st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from(["\n", "\n\n"])), max_size=14),
    st.sampled_from(["AGENTS.md", ".cursorrules", "web/.cursor/rules/a.mdc"]),
)
def test_no_word_of_a_rule_file_is_lost(parts, name):
    numbers = iter(range(10**6))
    shape = "\n" + "".join(shape + end for shape, end in [("Start.", "\n\n"), *parts])
    text = re.sub(r"\{\}", lambda _: f"word{next(numbers)}x", shape)
    items = read(text, name)
    found = [item.data["content"] for item in items if isinstance(item, Raw)]
    words = set(re.findall(r"word\d+x", text))
    assert words - set(re.findall(r"word\d+x", "\n".join(found))) == set()
    assert words - set(re.findall(r"word\d+x", outline.render(found))) == set()
