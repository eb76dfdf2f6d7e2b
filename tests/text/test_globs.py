"""The globs of `applies_to` and `about`."""

import random
import subprocess

import pytest

from mpfs import UsageError
from mpfs.model import about_paths, fields
from mpfs.text import globs


@pytest.mark.parametrize(
    ("given", "path", "is_match"),
    [
        ("*.mdx", "docs/a.mdx", True),
        ("/*.mdx", "docs/a.mdx", False),
        ("./src", "lib/src/a.py", False),
        ("src/**/*.{ts,tsx}", "src/a.ts", True),
        ("{src,lib/{a,b}}/*.{c,h{,pp}}", "lib/b/x.hpp", True),
        ("{src,lib/{a,b}}/*.{c,h{,pp}}", "lib/c/x.hpp", False),
        ("*.py, *.pyi", "a/b.pyi", True),
        ("src/, !src/gen/**", "src/gen/a.py", False),
        ("src/, !src/gen/**, keep.py", "src/gen/keep.py", True),
        ("build/", "build", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("[ab].[ch]", "x/a.c", True),
        (r"\{a\}.txt", "{a}.txt", True),
        ("*a" * 200, "a" * 150, False),
    ],
)
def test_globs(given, path, is_match):
    assert bool(globs.matching(fields.glob_list(given), path)) == is_match


def test_a_glob_matches_what_git_says_it_does(repo):
    chance = random.Random(1)
    names = ["a", "b", "ab", "a.py", "b.c"]
    paths = sorted({"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(80)})
    for _ in range(120):
        parts = chance.choices(
            [*names, "*", "**", "*.py", "?", "[ab]", "[!a]*"], k=chance.randint(1, 3)
        )
        glob = chance.choice(["", "", "/"]) + "/".join(parts) + chance.choice(["", "", "/"])
        repo.write(".gitignore", glob + "\n")
        asked = ["git", "check-ignore", "--no-index", *paths]
        ignored = subprocess.run(asked, cwd=repo.path, capture_output=True, text=True).stdout
        assert [p for p in paths if globs.matching([glob], p)] == ignored.split(), glob


@pytest.mark.parametrize(
    ("anchor", "path", "is_match"),
    [
        ("a.py", "src/a.py", False),
        ("*.py", "src/a.py", False),
        ("src/*.{ts,tsx}", "src/a.tsx", True),
        ("{src,lib}/db", "lib/db/a.py", True),
        ("src/**/*.py", "src/a.py", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("{{name}}/*.py", "{{name}}/a.py", True),
        ("a[/*.py", "a[/b.py", True),
        ("!a/*", "!a/b", True),
    ],
)
def test_an_anchor_is_read_from_the_top(anchor, path, is_match):
    assert about_paths.covers(anchor, path) == is_match


@pytest.mark.parametrize(
    ("given", "folder", "is_reached"),
    [
        ("db/migrations/", "db/migrations", True),
        ("db/migrations/*.sql", "db", True),
        ("db/migrations/", "db/migrations/old", True),
        ("db/migrations/", "db/*", True),
        ("db/migrations/", ".", True),
        ("db/migrations/", "db/seeds", False),
        ("db/migrations/", "*.pyc", False),
        ("db/*.sql", "db/seeds", False),
        ("db/**/*.sql", "db/seeds", True),
        ("migrations/", "db/migrations", True),
        ("migrations/", "build", False),
        ("migrations/", "build/*", False),
        ("packages/*/gen/**", "packages/a", True),
        ("*.py", "src", False),
        ("**", "src", False),
        ("**", ".", False),
        ("db/, !db/tmp/", "db/tmp", False),
        ("db/, !db/tmp/", "db", True),
        ("db/, !*.md", "db", True),
    ],
)
def test_a_glob_reaches_the_folders_that_it_names(given, folder, is_reached):
    assert bool(globs.reaches(fields.glob_list(given), folder)) == is_reached


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("src/{a,b", "a { with no }"),
        ("src/[a", r"a \[ with no \]"),
        ("../x", "outside the repository"),
        ("src\\lib", "backslash"),
        ("!a", "only excludes"),
        ("{a,b}" * 9, "over 256 globs"),
        ("a" * 1001, "over 1,000 characters"),
        ([f"{n}.py" for n in range(501)], "more than 500"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_one_is_refused_at_the_write(repo, vault, value, said):
    with pytest.raises(UsageError, match=f"^applies_to .*{said}"):
        vault.remember("A rule.", applies_to=value)
    assert vault.list_facts() == []
