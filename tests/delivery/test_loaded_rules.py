"""A rule is left to the client only while the file that the client loads still says it."""

import pytest

from mpfs.delivery.moment import Moment
from mpfs.delivery.turn import deliver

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
