"""The shell commands that a rule is about, as `before` patterns.

A pattern is as wide as the mistake: a rule that says `uv run pytest` is due before a bare `pytest`,
and one about `git push --force` is not due before every push.
"""

import re
from collections.abc import Iterator

from mpfs.text import outline
from mpfs.text.outline import fenced
from mpfs.text.shell.patterns import SUBCOMMANDS
from mpfs.text.shell.programs import launched

# Programs of which a rule names a subcommand or a task, with how many such words to keep.
_SUITES = SUBCOMMANDS | dict.fromkeys(
    ("gradle", "gradlew", "just", "make", "mvn", "mvnw", "nx", "rails", "rake", "task", "turbo"), 1
)
_TOOLS = frozenset(
    """alembic ansible-playbook awk biome black cat clang-format cmake ctest curl cypress eslint
    flake8 gofmt golangci-lint isort jest mocha mypy nox php-cs-fixer phpstan phpunit playwright
    pre-commit prettier prisma psql pylint pyright pytest rm rspec rsync rubocop ruff rustfmt sed
    shellcheck ssh sudo swiftlint tmux tox tsc vitest wget xcodebuild""".split()  # noqa: SIM905
)
_INTERPRETERS = ("python", "python3", "node", "bash", "sh", "ruby", "php", "tsx", "ts-node")
# Launchers that a rule is about themselves, whatever they run.
_SUBJECTS = ("sudo", "docker", "podman", "kubectl", "nix", "mise")
# These run in every task, and change nothing.
_EVERYDAY = r"git (?:status|log|diff|show|blame|grep|ls-\w+|rev-\w+|merge-base)$"
_NOT_PROGRAMS = frozenset(
    """cat cd cp do done echo else export fi find for grep head if ls mkdir mv open rm sed set sleep
    source tail then touch which while""".split()  # noqa: SIM905
)
# Names that are no ordinary word, so that they need no backticks to be known as programs.
_IN_PROSE = r"(?<![\w./@-])(pip|npm|yarn|mypy|pytest|sudo|sed|git \w+(?: --?[\w-]+)+)(?![\w-]|\.\w)"
# What people call the steps that publish work.
_ACTS = (
    (r"force[- ]push", ["git push --force", "git push -f"]),
    (r"\bmerg\w+ (?:\w+ )?(?:PR|pull request)", ["gh pr merge"]),
    (r"\b(?:issue|PR) comments?\b", ["gh pr comment", "gh issue comment"]),
    (r"\b(?:creat|open|fil)\w* (?:an? )?issues?\b", ["gh issue create"]),
    (r"\b(?:PRs?|pull requests?)\b|プルリク", ["gh pr create"]),
    (r"\bcommit(?:s|ting)?\b|コミット|커밋|提交", ["git commit"]),
    (r"\bpush(?:ing)?\b(?! notif)|プッシュ|푸시|推送", ["git push"]),
)
# What a piece of code does, and no step of the agent's: "`save()` commits", "it commits the draft".
_CODE_COMMITS = r"(\(\)`(?: \w+){0,2}) commits\b|\bcommits(?= (?:the|an?|its)\b)"
_SHELLS = ("sh", "bash", "shell", "zsh", "console", "powershell", "pwsh", "fish")
_RULE_CHARS = 400
_MOST = 10
_MOST_WORDS = 40


def named_in(content: str) -> list[str]:
    """The patterns for a fact with this content. Its headings count if its text names none."""
    trail, body = outline.split(content)
    found = _patterns(body)
    opening = body if len(body) <= _RULE_CHARS else re.split(r"(?<=[.。])\W", body, maxsplit=1)[0]
    found += _acts(opening, found)
    for step in () if found else reversed(trail[-2:]):
        if found := _patterns(step) + ([] if outline.is_sentence(step) else _acts(step, [])):
            break
    found = list(dict.fromkeys(found))
    return [p for p in found if not any(p.startswith(f"{wider} ") for wider in found)][:_MOST]


def _patterns(text: str) -> list[str]:
    return [
        pattern
        for line, is_sure, is_quoted in _lines(text)
        for command in re.split(r"&&|\|\|?|;", line)
        for pattern in _command(command, is_sure, is_quoted)
        if not re.match(_EVERYDAY, pattern)
    ]


def _acts(text: str, known: list[str]) -> list[str]:
    """The patterns for the steps that the text speaks of, such as a commit, beyond `known`."""
    prose = re.sub(r"(?s)```.*?```|`[^`]*`|pre-\w+", "", re.sub(_CODE_COMMITS, r"\1", text))
    found: list[str] = []
    for words, patterns in _ACTS:
        # A mere mention of a pull request adds nothing to a more exact act.
        family = "gh pr" if patterns == ["gh pr create"] else patterns[0].removesuffix(" --force")
        is_known = any(pattern.startswith(family) for pattern in known + found)
        if not is_known and re.search(words, prose, re.IGNORECASE):
            found += patterns
    return found


def _lines(text: str) -> Iterator[tuple[str, bool, bool]]:
    """What may be a command, whether it surely is one, and whether it is quoted in a sentence."""
    lines = text.replace("\\\n", " ").split("\n")
    language = None
    for line, in_code in zip(lines, fenced(lines), strict=True):
        if not in_code:
            language = None
            yield from ((span, False, True) for span in re.findall(r"`([^`]+)`", line))
            if len(text) <= _RULE_CHARS:
                named = re.findall(_IN_PROSE, re.sub(r"`[^`]*`", "", line))
                yield from ((name, False, True) for name in named)
        elif fence := re.match(r"\s*(?:[-+*] +|\d+[.)] +)?[`~]{3,}\s*(\w*)", line):
            language = fence[1].lower()
        elif language in ("", *_SHELLS):
            yield re.sub(r"""(?:^|\s)#.*|"[^"]*"|'[^']*'""", " …", line), bool(language), False


def _command(command: str, is_sure: bool, is_quoted: bool) -> list[str]:
    """The pattern for what a launcher runs, since that matches with the launcher too."""
    words = re.sub(r"^(?:\$ |\w+=\S* )+", "", " ".join(command.split())).split()[:_MOST_WORDS]
    inner = launched(words) if words and words[0] not in _SUBJECTS else []
    is_module = "-m" in words[: -len(inner)]
    if not inner or (words[0] in _INTERPRETERS and not is_module):
        return _simple(words, is_sure, is_quoted)
    # In a sentence, `watch mode` or `dotenv file` is no command.
    is_sure |= is_module or words[0] in (*_SUITES, "npx", "bunx", "uvx")
    return _command(" ".join(inner), is_sure, is_quoted)


def _simple(words: list[str], is_sure: bool, is_quoted: bool) -> list[str]:
    if not words or not re.fullmatch(r"(?:\./)?[a-z][\w/.+-]*", words[0]):
        return []
    program, *rest = words
    name = program.rpartition("/")[2]
    if "/" in program and not (is_sure or re.search(r"^\./|bin/", program)):
        return []
    if name in _INTERPRETERS:
        return [f"{program} {file}" for file in rest[:1] if re.fullmatch(r"\w[\w/-]*\.\w+", file)]
    if name in _SUITES:
        return _of_suite(program, rest, is_quoted)
    if is_quoted and name == "rm" and rest and rest[0].startswith("-"):
        return [f"rm {rest[0]}"]
    if name in _NOT_PROGRAMS:
        return [name] if is_quoted and name in ("sed", "cat", "grep") and not rest else []
    is_script = program.startswith("./") and re.fullmatch(r"[\w-]+(?:\.(?:sh|py|ps1))?", name)
    if name in _TOOLS or is_script:
        return [program]
    if not is_sure or "." in name or not name:
        return []
    return [" ".join([program, *(word for word in rest[:1] if re.fullmatch(r"[a-z][\w-]*", word))])]


def _of_suite(program: str, rest: list[str], is_quoted: bool) -> list[str]:
    name = program.rpartition("/")[2]
    if not rest:
        return [program] if name in ("pip", "npm", "yarn", "poetry", "conda") else []
    most = _SUITES[name] + (1 if rest[0] in ("run", "compose", "pip") else 0)
    chosen: list[str] = []
    for word in rest[:most]:
        if not re.fullmatch(r":?[a-zA-Z][\w:-]*", word):
            break
        chosen.append(word)
    if not chosen:
        return []
    options = rest[len(chosen) :]
    is_literal = all(re.fullmatch(r"--?[a-zA-Z][\w-]*|\.", word) for word in options)
    if name == "git" and is_quoted and is_literal and options not in (["-m"], ["-b"]):
        chosen += options
    elif name == "git" and is_quoted:
        chosen += [word for word in options if re.fullmatch(r"--(?:force\S*|hard|no-\S+)", word)]
    return [" ".join([program, *chosen])]
