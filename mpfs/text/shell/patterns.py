"""The patterns of `before`: a program and some of its words, such as `git push --force`."""

import functools
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from mpfs import limits
from mpfs.text.shell.programs import Words, family, launched, program, skip_flags
from mpfs.text.shell.syntax import Reader

# Programs whose first words choose what they do, with how many such words there are.
SUBCOMMANDS = dict.fromkeys(
    """apt apt-get bazel brew bun bundle cargo composer conda dart deno docker dotnet flutter git go
    hatch helm kubectl mise mix nix npm pdm pip pip3 pipenv pnpm podman poetry rustup swift
    terraform tofu uv yarn""".split(),  # noqa: SIM905
    1,
) | dict.fromkeys(("gh", "glab", "aws", "gcloud", "az"), 2)
_GROUPS = ("compose", "pip", "remote", "stash", "submodule", "worktree")  # these have one more
# Words that may stand before a subcommand: `npm test` is `npm run test`.
_PASSED = dict.fromkeys(("npm", "pnpm", "yarn", "bun", "composer"), "run run-script workspace")
_PASSED |= {"docker": "compose container image", "podman": "compose container image"}
_PASSED |= {"gcloud": "alpha beta"}
_NO_WORDY_FLAGS = ("git", "rm", "rsync", "tar")  # in the others, `-name` may be one flag
_RM_FLAGS = {"--recursive": "-r", "--force": "-f"}
_SHORT_FLAGS = "-[A-Za-z]{1,4}"


def matching(patterns: Sequence[str], commands: list[Words]) -> str | None:
    """The first pattern that one of `commands` matches. A bad pattern matches nothing.

    One that starts with `!` excludes each command that it matches, with or without a launcher.
    """
    excluded = [_words_of(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
    for pattern in patterns:
        wanted = [] if pattern.startswith("!") else _words_of(pattern)
        for words in (words for words in commands if _matches(wanted, words)):
            if not any(_matches(each, form) for each in excluded for form in words.forms):
                return pattern
    return None


def fault(patterns: Sequence[str]) -> str | None:
    """Why these patterns cannot work, and what to do; None if they can."""
    for pattern in patterns:
        try:
            _parse(pattern.removeprefix("!"))
        except ValueError as error:
            return f"has the pattern {pattern[:80]!r}, which {error}"
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        return "only excludes; add a pattern without !, as in 'git stash' and '!git stash list'"
    return None


@functools.lru_cache(maxsize=4096)
def _words_of(pattern: str) -> list[str]:
    try:
        return _parse(pattern)
    except ValueError:
        return []


def _parse(pattern: str) -> list[str]:
    if len(pattern) > limits.PATH_CHARS or not pattern.isprintable():
        raise ValueError(f"is over {limits.PATH_CHARS:,} characters or not printable; rewrite it")
    read = Reader(pattern)
    if read.has_open_quote:
        raise ValueError("has a quote that is not closed; close it")
    if read.is_compound:
        raise ValueError("is more than one simple command; give a program and some of its words")
    words = read.commands[0].words if read.commands else []
    if words and not program(words[0]):
        words = launched(words)
    if not words or words[0].startswith("-") or not re.search(r"\w", words[0]):
        raise ValueError("names no program; start it with one, as in 'git push --force'")
    return words


def _matches(wanted: list[str], words: Words) -> bool:
    """Whether it has the program, then the subcommand, the flags, and the other words in order."""
    if not wanted or not _is_program(program(wanted[0]), words.program):
        return False
    if words.program in ("pnpm", "yarn") and len(wanted) > 2 and wanted[1] == "run":
        wanted = [wanted[0], *wanted[2:]]  # which they do without
    most = SUBCOMMANDS.get(family(words.program), 0) + (len(wanted) > 1 and wanted[1] in _GROUPS)
    taken, place = 1, 1
    while taken <= most and taken < len(wanted) and re.match(r"\w", wanted[taken]):
        place = _after_subcommand(wanted[taken], words, place)
        if not place:
            return False
        taken += 1
    needed, rest = wanted[taken:], words[place:]
    if words.program == "rm":
        needed, rest = _as_rm_reads(needed), _as_rm_reads(rest)
    cluster = "-[A-Za-z]{1,6}" if words.program in _NO_WORDY_FLAGS else _SHORT_FLAGS
    short = {letter for word in rest if re.fullmatch(cluster, word) for letter in word}
    in_order = iter(rest)
    return all(
        set(each) <= short
        if re.fullmatch(_SHORT_FLAGS, each)
        else any(_is_word(each, word) for word in (rest if each.startswith("-") else in_order))
        for each in needed
    )


def _after_subcommand(wanted: str, words: Words, place: int) -> int:
    """The place after `wanted`, or 0 if another subcommand comes first.

    A word after a flag may be its value, and is passed over. All of git's own flags are known.
    """
    while (found := skip_flags(words.program, words, place)) < len(words):
        if _is_word(wanted, words[found]):
            return found + 1
        may_be_value = found > place and re.fullmatch(r"-(?!-no-)[\w-]+", words[found - 1])
        is_passed = words[found] in _PASSED.get(words.program, "").split()
        if words.program == "git" or not (may_be_value or is_passed):
            break
        place = found + 1
    return 0


def _is_program(wanted: str, name: str) -> bool:
    if wanted in (name, family(name)):
        return True
    if wanted[:1].isupper() or name[:1].isupper():  # as PowerShell's are, where case is nothing
        wanted, name = wanted.lower(), name.lower()
    return wanted == name or (bool({"*", "?", "["} & {*wanted}) and fnmatchcase(name, wanted))


def _is_word(wanted: str, word: str) -> bool:
    """Whether they agree. `--body` is in `--body=x`, but `--force` not in `--force-with-lease`."""
    if wanted in (word, word.removeprefix("./")):
        return True
    if wanted.startswith("--") and word.startswith(f"{wanted}="):
        return True
    if re.match("-[A-Z][a-z]{3}", wanted):  # a parameter in PowerShell
        return wanted.lower() == word.lower()
    return "*" in wanted and fnmatchcase(word, wanted)


def _as_rm_reads(words: list[str]) -> list[str]:
    return [
        w.replace("R", "r") if re.fullmatch(_SHORT_FLAGS, w) else _RM_FLAGS.get(w, w) for w in words
    ]
