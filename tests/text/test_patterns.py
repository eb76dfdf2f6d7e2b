"""The globs of `applies_to` and the patterns of `before`."""

import random
import subprocess

import pytest

from mpfs import UsageError
from mpfs.model import fields
from mpfs.text import globs, shell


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
    "line",
    [
        "cd x && git push origin main --force",
        "git -C x push --force; ls",
        "GIT_TRACE=1 sudo -u me /usr/bin/git push '--force'",
        "ls\ngit push \\\n  --force 2>&1 | tail",
        "if true; then (git push --force); fi",
        'bash -lc "make && git push --force"',
        'echo "$(git push --force)"',
        "git push $(git remote) --force",
        "git push `git remote` --force",
        """git commit -m "$(cat <<'EOF'\nSay "don't"\nEOF\n)" && git push --force; echo 'ok'""",
        "cat <<EOF >a\nit's text\nEOF\ntimeout 5 git push --force",
        r"& 'C:\Program Files\Git\git.exe' push --force",
    ],
)
def test_a_pattern_finds_its_command(line):
    assert shell.matching(["git push --force"], shell.simple_commands(line))


@pytest.mark.parametrize(
    "line",
    [
        'echo "git push --force"',
        "echo git push --force",
        "git push --force-with-lease",
        "git push; rm --force a",
        "git --force push",
        "git commit -m 'x; git push --force'",
        "git push # --force",
        "git push > --force",
        "cat <<'EOF'\ngit push --force\nEOF",
        "git commit -m \"$(cat <<'EOF'\ngit push --force is banned\nEOF\n)\"",
        """git commit -m "$(cat <<'EOF'\ndocs(git): ban `git push --force`\nEOF\n)\"""",
        "legit push --force",
        "git push '" + "(" * 200_000,
    ],
    ids=lambda line: line[:40],
)
def test_a_pattern_ignores_mere_mentions(line):
    assert not shell.matching(["git push --force"], shell.simple_commands(line))


@pytest.mark.parametrize(
    ("pattern", "line", "is_match"),
    [
        ("rm -rf", "rm -fr build", True),
        ("git commit -a", "git commit -am fix", True),
        ("git commit -a", "git commit --amend", False),
        ("gh pr comment --body", "gh pr comment 1 --body=hi", True),
        ("npm run release:*", "npm run release:patch", True),
        ("pip install", "python3 -m pip install x", True),
        ("pip install", "uv pip install x", False),
        ("./gradlew test", "../gradlew :app test", True),
    ],
)
def test_other_spellings(pattern, line, is_match):
    assert bool(shell.matching([pattern], shell.simple_commands(line))) == is_match


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("applies_to", "src/{a,b", "a { with no }"),
        ("applies_to", "src/[a", r"a \[ with no \]"),
        ("applies_to", "../x", "outside the repository"),
        ("applies_to", "src\\lib", "backslash"),
        ("applies_to", "!a", "only excludes"),
        ("applies_to", "{a,b}" * 9, "over 256 globs"),
        ("applies_to", "a" * 1001, "over 1,000 characters"),
        ("applies_to", [f"{n}.py" for n in range(501)], "more than 500"),
        ("before", "git push 'a", "quote"),
        ("before", "make && make test", "more than one simple command"),
        ("before", "--force", "names no program"),
        ("before", "a" * 1001, "over 1,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_one_is_refused_at_the_write(repo, vault, name, value, said):
    with pytest.raises(UsageError, match=f"^{name} .*{said}"):
        vault.remember("A rule.", **{name: value})
    assert vault.list_facts() == []
