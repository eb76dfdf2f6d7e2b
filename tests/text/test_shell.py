"""Shell command lines, the files that they touch, and the patterns of `before`."""

import os
import random
import shutil
import subprocess

import pytest

from mpfs import UsageError
from mpfs.text import shell


def matches(patterns, line, **how):
    return bool(shell.matching(patterns, shell.simple_commands(line, **how)))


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
        "bash <<EOF\ncd x\ngit push --force\nEOF",
        "cat <<'EOF' | sudo sh -s\ngit push --force\nEOF",
        "bash <<< 'git push --force'",
        "echo 'git push --force' | sh",
        "bash -euo pipefail -c 'git push --force'",
        "bash -euxo pipefail <<EOF\ngit push --force\nEOF",
        "bash --rcfile a -c 'git push --force'",
        "echo 'git push --force' |\n  sh",
        "ssh host sh -c '\"git push --force\"'",
        "time { git push --force; }",
        "trap 'git push --force' EXIT",
        "a[1<<n]=$[1<<2]\ngit push --force",
        "x=$(((1 + (2 * (3 + (4)))) << 20))\ngit push --force",
        "x=$((1 << 20))\ngit push --force",
        "(( x = (1 << 2) + 1 ))\ngit push --force",
        "for ((i = 0; i < 1 << 2; i++)); do\ngit push --force\ndone",
        "echo ${x#a} ${#y} a#b; git push --force",
        "echo ${x:-$(git push --force)}",
        'echo "$(echo "$(git push --force)")"',
        "cat <<EOF\n$(git push --force)\nEOF",
        "cat <<A <<-\\B\na\nA\n\tb\n\tB\ngit push --force",
        "echo $'it\\'s'; git push --force",
        "case $a in b) git push --force;; esac",
        "f() { git push --force; }; f",
        "function f { git push --force; }",
        "diff <(git push --force) a",
        "ls | xargs -I {} -P 4 sh -c 'git -C {} push --force'",
        "\\git push --force",
        "eval 'git push --force'",
        "watch -n 5 'git push --force'",
        "ssh -p 22 host 'cd a && git push --force'",
        'cmd /c "cd C:\\a\\ && git push --force"',
        "pwsh -NoProfile -Command 'cd C:\\a\\; git push --force'",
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
        "cat <<EOF\n  EOF\ngit push --force\nEOF",
        "python <<EOF\ngit push --force\nEOF",
        "bash a.sh <<EOF\ngit push --force\nEOF",
        "bash -c 'echo $@' git push --force",
        "words=(git push --force)",
        "for word in git push --force; do :; done",
        "command -v git push --force",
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
        ("rm -rf", "rm -r -f x", True),
        ("rm -r -f", "rm x -Rfv", True),
        ("rm -rf", "rm --recursive --force x", True),
        ("rm -rf", "rm -r x; rm -f y", False),
        ("rm -rf", "find . -name x -exec rm -rf {} +", True),
        ("rm -rf", r"find . -exec ls {} \; -execdir rm -r -f {} \;", True),
        ("rm -rf", r"find . -exec rm {} \; -exec ls -rf {} \;", False),
        ("rm -rf", "ls | xargs -0 -n1 rm -rf", True),
        ("git stash", "git -C x -c a=b --no-pager stash pop", True),
        ("git stash", "git log --grep stash", False),
        ("git stash", "git -C stash status", False),
        ("git stash", "git --no-pager show stash", False),
        ("git stash drop", "git stash push -m drop", False),
        ("git push main", "git push origin main", True),
        ("git push --force origin", "git push origin --force", True),
        ("gh pr create", "gh -R a/b pr create", True),
        ("gh pr create", "gh pr list --search create", False),
        ("kubectl delete", "kubectl --as me -n a delete pod b", True),
        ("kubectl delete", "kubectl auth can-i delete pods", False),
        ("docker compose down", "docker compose -f a.yml down", True),
        ("cargo fmt", "cargo +nightly fmt", True),
        ("npm test", "npm run test", True),
        ("npm test", "npm install test", False),
        ("yarn test", "yarn workspace a test", True),
        ("make lint", "make build lint", True),
        ("pip install", "pip3 install x", True),
        ("uv run pytest", "uv run --frozen python -m pytest", True),
        ("uv run pytest", "pytest", False),
        ("./deploy.sh", "bash -x deploy.sh", True),
        ("manage.py migrate", "python manage.py migrate", True),
        ("prisma migrate reset", "npx -y prisma@latest migrate reset", True),
        ("prisma migrate reset", "pnpm --filter db prisma migrate reset", True),
        ("pytest", "uv run --with pytest ruff", False),
        ("pytest", "uv add pytest", False),
        ("pytest", "case $1 in\n  pytest|tox|nox) ls;;\nesac", False),
        ("python manage.py migrate", "python3.12 manage.py migrate", True),
        ("python2", "python3 a.py", False),
        ("seed.js", "node -r dotenv/config seed.js", True),
        ("git clean -f", "git clean -ffdxq", True),
        ("pnpm run build", "pnpm build", True),
        ("cargo test", "cargo run -- test", False),
        ("uv build", "uv run build", False),
        ("docker rm", "docker container rm a", True),
        ("docker build", "docker run build", False),
        ("pytest", "python -c pytest", False),
        ("pytest", "python -mpytest", True),
        ("pytest", "PATH=/opt/pytest ls", False),
    ],
)
def test_other_spellings(pattern, line, is_match):
    assert bool(shell.matching([pattern], shell.simple_commands(line))) == is_match


@pytest.mark.parametrize(
    "launcher",
    [
        *("uv run", "uv --directory a run --with b -p 3.12 --no-sync --", "uv run -m", "uvx -q"),
        *("python -u -m", "python3.12 -X dev -Wd -m", "py -3 -m", "coverage run --source a -m"),
        *("poetry -C a run", "pipenv run", "pdm run", "hatch run", "conda run -n a"),
        *("npx -p a", "bunx", "pnpm -r exec", "pnpm dlx", "yarn dlx", "npm exec --", "yarn"),
        *("bundle exec", "mise exec python@3 --", "timeout -k 1 5m", "sudo -Eu me env -i A=1"),
        *("PYTHONPATH=$(pwd)/src", 'A="$(a "b c")" B=`c d` time -p', "nice -n 5 nohup"),
        *("docker compose -f a.yml exec -T web", "docker run --rm -it -v a:b image"),
    ],
)
def test_a_pattern_sees_through_a_launcher(launcher):
    assert shell.simple_commands(f"{launcher} pytest -x")[-1] == ["pytest", "-x"]


@pytest.mark.parametrize(
    ("patterns", "line", "is_match"),
    [
        (["git stash", "!git stash list"], "sudo git stash list", False),
        (["!git stash list", "git stash"], "git stash list && git stash", True),
        (["git stash", "!git stash list"], "git stash push -m list", True),
        (["git stash", "!git stash list"], "sh -c 'git stash list; git stash'", True),
        (["pytest", "!uv run pytest"], "uv run python -m pytest", False),
        (["pytest", "!uv run pytest"], "uv run pytest; pytest", True),
    ],
)
def test_an_exclusion_spares_only_its_own_command(patterns, line, is_match):
    assert matches(patterns, line) == is_match


@pytest.mark.parametrize(
    ("line", "is_match"),
    [
        (r"cd C:\app\; git reset --hard", True),
        (r'cd "C:\my app\"; git reset --hard', True),
        ("git reset `\r\n  --hard", True),
        ("if ($?) {git reset --hard}", True),
        ("$out = git reset --hard HEAD@{1} 2>$null", True),
        (r'& "C:\Program Files\Git\Git.EXE" reset --hard', True),
        ("echo 'it''s' \"a`\"b\"; Git reset --hard", True),
        ("$out=git reset --hard", True),
        ("git -C (Get-Location) reset --hard", True),
        ("function f { return git reset --hard }", True),
        ("iex 'git reset --hard'", True),
        ("Start-Process git -ArgumentList 'reset','--hard' -Wait", True),
        ('echo "a`"; git reset --hard"', False),
        ("git commit -m @'\nit's\ngit reset --hard\n'@", False),
        ("<#\ngit reset --hard\n#>", False),
    ],
)
def test_powershell(line, is_match):
    assert matches(["git reset --hard"], line, powershell=True) == is_match


def test_a_message_is_its_text_and_other_substitutions_stay():
    line = """gh pr create -t "$(date) a" --body="$(cat <<'EOF'\n1) "Don't" `b`\n\nc\nEOF\n)\""""
    assert shell.simple_commands(line) == [
        ["date"],
        ["gh", "pr", "create", "-t", "$(date) a", """--body=1) "Don't" `b`\n\nc"""],
    ]


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_words_are_those_that_bash_passes():
    chance = random.Random(1)
    pieces = [
        *("a", " ", " ", "'b \"$c\\'", '"d \'\\" \\$ \\e"', "\\ ", "\\;", "\\\n", "''", "a#", "="),
        *("$'f\\n\\''", "\"$(cat <<'E'\n) ' `\nE\n)\"", '"$(cat <<-E\n\t\\$g "\n\tE\n)"'),
    ]
    pieces += ["\xa0", "\x0c", r"$'\x41\101\e\q'", " 123>&2 ", " {fd}>&2 "]
    around = [
        *("@", "@", "time -p { @; }", "case x in (y|x) @;; esac", 'x="$(case x in x) @;; esac)"'),
        *(': "${y:-"}"}"; @', ": <<E\\F\nshow no\nEF\n@", "if [[ a < b ]]; then @; fi"),
    ]
    lines = [f"show {''.join(chance.choices(pieces, k=8))} z" for _ in range(150)]
    lines = [chance.choice(around).replace("@", line) for line in lines]
    show = r"""exec 9>&1; show() { printf '%s\1' show "$@"; printf '\2'; } >&9 2>&-"""
    script = "\n".join([show, *lines])
    shown = subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout
    for line, words in zip(lines, shown.split("\2")[:-1], strict=True):
        found = [it for it in shell.simple_commands(line) if it[0] == "show"]
        assert found == [words.split("\1")[:-1]], line


def test_no_line_is_an_error():
    chance = random.Random(1)
    pieces = [*"'\"`\\$(){}<>|&;\n#@=,", *[" "] * 12, "<<", "$(", "--", "-c", "-t", "-C", "a"]
    names = "sh cd git mv sed find -exec -name uv run ssh pnpm cat popd pwsh Start-Process ''"
    pieces += [f" {name} " for name in names.split()]
    for number in range(3000):
        line = "".join(chance.choices(pieces, k=chance.randint(1, 12)))
        assert all(shell.simple_commands(line, powershell=number % 2 == 0))
        found = shell.touched(line, os.path.abspath("/top"), powershell=number % 2 == 0)
        assert all(os.path.isabs(touch.path) for touch in found)


def touches(line, top, **how):
    found = shell.touched(line, str(top), **how)
    said = (f"{how} {os.path.relpath(path, top)}" for path, how in found)
    return ", ".join(said).replace(os.sep, "/")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat > db/2.sql <<EOF\nrm a\nEOF", "write db/2.sql"),
        ("cd db && rm -f m/1.sql ../a", "remove db/m/1.sql, remove a"),
        (
            "(cd a; rm b); rm c; sh -c 'cd d; rm e'; rm f",
            "remove a/b, remove c, remove d/e, remove f",
        ),
        ("pushd a; cd b; cd -; rm c; popd; rm d", "remove a/c, remove d"),
        ("cd $X; rm a", ""),
        ("rm $X/a \"$(b)\" '$c' $PWD/d", "remove $c, remove d"),
        ("echo a/b >> c 2>&1 2>/dev/null | sudo tee -a d", "write c, write d"),
        ("sed -n 1,5p a; head -n 5 b; cat < c", "read a, read b, read c"),
        (
            "sed -i '' s/a/b/ c; sed -Ei.bak -e s/a/b/ d; perl -pi -e s/a/b/ e",
            "write c, write d, write e",
        ),
        ("cp a b; mv c/d e/", "named a, write b, remove c/d, write e/d"),
        ("cp -t a b", "named b, write a/b"),
        (
            "git -C a rm -r b; git mv c d; git checkout x -- e",
            "remove a/b, remove c, write d, write e",
        ),
        ("git commit -m 'a.b' c", "named c"),
        ("touch a/{b,c}.py", "write a/b.py, write a/c.py"),
        ("find db -name '*.sql' -exec rm {} +", "named db, remove db/*.sql"),
        ("python a.py --config=b.toml c.py::d https://e/f", "named a.py, named b.toml, named c.py"),
        ("uv run --directory a rm b", "remove a/b"),
        ("docker exec a rm b > c; ssh a 'rm d > e'", "write c"),
        ("[[ a > b ]]; (( c > 1 ))", ""),
    ],
)
def test_touched(tmp_path, line, expected):
    assert touches(line, tmp_path) == expected


def test_touched_in_powershell(tmp_path):
    line = r"cd db\; Remove-Item -Recurse m\a,b; Set-Content -Value x -Path c; gc d 2>$null"
    expected = "remove db/m/a, remove db/b, write db/c, read db/d"
    assert touches(line, tmp_path, powershell=True) == expected


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("git push 'a", "quote"),
        ("make && make test", "more than one simple command"),
        ("!git stash list", "only excludes"),
        ("--force", "names no program"),
        ("a" * 1001, "over 1,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_one_is_refused_at_the_write(repo, vault, value, said):
    with pytest.raises(UsageError, match=f"^before .*{said}"):
        vault.remember("A rule.", before=value)
    assert vault.list_facts() == []
