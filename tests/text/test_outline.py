"""A fact's trail, and facts printed together."""

import pytest

from mpfs.text import outline


def test_a_trail_comes_back_as_it_went_in():
    content = outline.join(["Never do this", "Git"], "Force-push.\nOr rebase.")
    assert content == "Never do this › Git ›\nForce-push.\nOr rebase."
    assert outline.split(content) == (("Never do this", "Git"), "Force-push.\nOr rebase.")
    assert outline.split(outline.join(["File › Save"], "Often.")) == (("File > Save",), "Often.")


@pytest.mark.parametrize("content", ["Open Settings › Privacy.", "One.\nTwo ›\nThree.", "Next ›\n"])
def test_other_text_has_no_trail(content):
    assert outline.split(content) == ((), content)


def test_what_facts_share_is_printed_once():
    contents = [
        "Security ›\nAgents must not:\n- Add telemetry.",
        "Security ›\nAgents must not:\n- Log tokens.",
        "Security › Keys › Rotation ›\n1. Make one.\n2. Revoke the old one.",
        "Security ›\nValidate input.",
        "Tools ›\n| Need | Use |\n|---|---|\n| Paths | pathlib |",
        "Tools ›\n| Need | Use |\n|---|---|\n| Dates | datetime |",
        "Be brief.",
    ]
    assert outline.render(contents).split("\n") == [
        "- Be brief.",
        "",
        "## Security",
        "- Agents must not:",
        "  - Add telemetry.",
        "  - Log tokens.",
        "- Validate input.",
        "",
        "### Keys › Rotation",
        "1. Make one.",
        "2. Revoke the old one.",
        "",
        "## Tools",
        "| Need | Use |",
        "|---|---|",
        "| Paths | pathlib |",
        "| Dates | datetime |",
    ]


def test_equal_lines_of_two_samples_are_both_printed():
    contents = [f"Write:\n```\n- name: {name}\n```" for name in "ab"]
    assert outline.render(contents).count("Write:") == 2


def test_only_declared_paths_restrict_a_fact():
    imported = {"applies_to": ["web/"], outline.STAMP: "text:abc"}
    confined = outline.join([outline.only_in(["web/"])], "Use vitest.")
    assert outline.is_restricted(imported | {"content": confined})
    assert not outline.is_restricted(imported | {"content": "The app is in `web/`."})
    assert outline.is_restricted({"applies_to": ["web/"], "content": "Use vitest."})
    assert not outline.is_restricted({"content": confined})


def test_a_list_with_a_closing_paragraph_gets_no_second_bullet():
    said = outline.render(["- pnpm\n- vitest\n\nAll are pinned.", "Use tabs."])
    assert said == "- pnpm\n- vitest\n\n  All are pinned.\n- Use tabs."
