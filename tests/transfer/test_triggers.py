"""The commands and files for which a rule's own text makes it due."""

import pytest

from mpfs.transfer.formats import commands
from mpfs.transfer.formats.mentions import Tree

FILES = [
    *("README.md", "web/README.md", "db/migrations/1.sql", "web/src/api/client.ts", "Makefile"),
    *(f"src/module{n}.py" for n in range(200)),
    *(f"tests/test_{n}.py" for n in range(30)),
]


@pytest.mark.parametrize(
    ("content", "patterns"),
    [
        ("Never run `git push --force`.", ["git push --force"]),
        ("Never force-push to main.", ["git push --force", "git push -f"]),
        ("Stage with `git add <paths>`.", ["git add"]),
        ("Use `uv run --frozen pytest -x`.", ["pytest"]),
        ("Run `uv run --with a ruff`, then `python -u -m mypy`.", ["ruff", "mypy"]),
        ("Mind the `node version`, `watch mode` and the `dotenv file`.", []),
        ("Use uv, never pip.", ["pip"]),
        ("Run `make lint` before committing.", ["make lint", "git commit"]),
        ("The `save()` helper commits the draft.", []),
        ("`flush()` commits rows, and the worker commits its offset.", []),
        ("Keep commits small.", ["git commit"]),
        ("Pull requests ›\nSay why.", ["gh pr create"]),
        ("Never merge a PR that is red.", ["gh pr merge"]),
        ("Deploy:\n```sh\ncd ops && FOO=1 ./ship.sh now  # then make tea\n```", ["./ship.sh"]),
        ("```python\nmake(a)\nnpm = 1\n```", []),
        ("Read `git status` and `git` output; call `go`, `task` or `useState`.", []),
        ("The client is built into `app/generated/prisma`.", []),
    ],
)
def test_commands(content, patterns):
    assert commands.named_in(content) == patterns


@pytest.mark.parametrize(
    ("content", "globs"),
    [
        ("Never edit `db/migrations/`.", ["db/migrations/**"]),
        ("Retries belong in api/client.ts.", ["web/src/api/client.ts"]),
        ("Keep README.md short.", ["/README.md"]),
        ("Front end (`web/`) ›\nUse hooks.", ["web/**"]),
        ("Format `*.sql` by hand.", ["*.sql"]),
        ("Put drafts in `.drafts/`.", [".drafts/"]),
        ("Testing ›\nPrefer fakes.", ["tests/"]),
        ("All code is in `src/`, as `*.py`.", []),
        ("Use Node.js and/or `os.path`, e.g. https://example.com/README.md", []),
        ("Run `cat db/migrations/1.sql`.", []),
    ],
)
def test_files(content, globs):
    assert Tree(FILES).named_in(content, is_command=False) == globs
