"""Shell commands, and the patterns of `before` that match them.

This reads a command line well enough to tell which programs it runs. It is a reminder's trigger
and no sandbox: a command that is built at run time, or sits in a script, is not seen.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from mpfs import limits

Words = list[str]

_TOKEN = r"""(?x)
    (?P<space>[^\S\n]+|\\\r?\n)
  | <<-?[ \t]*(?P<here>'[^'\n]*'|"[^"\n]*"|\\?[\w.-]+)
  | (?P<redirect>&>>?|\d{0,2}(?:<<<|>>|[<>][&|]?)(?!\())
  | (?P<open>[$<>]?\() | (?P<close>\)) | (?P<end>[;&|\n`])
  | \$?'(?P<single>[^']*+)' | "(?P<double>(?:[^"\\]++|\\.)*+)"
  | \\(?P<escaped>[^\w.]) | (?P<plain>[^\s;&|`()<>'"\\$]++|.)
"""
# How agents pass a commit message. Its quotes and backticks are only text, even inside "...".
_MESSAGE = r"""(?sx)
    \$\(\s*cat[ \t]*<<-?[ \t]*['"\\]?(\w+)['"]?\r?\n
    .*?(?:(?<=\n)[ \t]*\1(?=[\r\n)])|\Z)
"""
_KEYWORDS = frozenset(("if", "then", "else", "elif", "while", "until", "do", "!", "{"))
# Programs that only run the rest of their line, and the flags of theirs that take a value.
_WRAPPERS = {
    "sudo": "ugCDhpRT", "doas": "uC", "env": "uC", "time": "fo", "nohup": "", "exec": "a",
    "command": "", "nice": "n", "timeout": "sk", "xargs": "adEILnPs", "stdbuf": "ioe",
}  # fmt: skip
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"))
_DEEPEST = 4


def simple_commands(line: str, depth: int = 0) -> list[Words]:
    """Each program that `line` runs, with its arguments. Under `sudo` and the like, both."""
    if depth > _DEEPEST:
        return []
    found, inner = _scan(re.sub(_MESSAGE, "$(cat", line[: limits.COMMAND_CHARS]))
    commands = [each for words in found for each in _unwrapped(words, depth)]
    return commands + [each for text in inner for each in simple_commands(text, depth + 1)]


def matching(patterns: Sequence[str], commands: list[Words]) -> str | None:
    """The first pattern whose program one of `commands` runs, with its other words in order."""
    for pattern in patterns:
        wanted = _words_of(pattern)
        if wanted and any(_matches(wanted, words) for words in commands):
            return pattern
    return None


def fault(patterns: Sequence[str]) -> str | None:
    """Why one of these patterns cannot work, and what to do; None if all can."""
    for pattern in patterns:
        if reason := _fault(pattern):
            return f"has the pattern {pattern[:80]!r}, which {reason}"
    return None


def _fault(pattern: str) -> str | None:
    if len(pattern) > limits.PATH_CHARS or not pattern.isprintable():
        return f"is over {limits.PATH_CHARS:,} characters or not printable; rewrite it"
    tokens = [(token.lastgroup, token[0]) for token in re.finditer(_TOKEN, pattern)]
    if any(kind == "plain" and text in "'\"" for kind, text in tokens):
        return "has a quote that is not closed; close it"
    if any(kind in ("here", "redirect", "open", "close", "end") for kind, _ in tokens):
        return "is more than one simple command; give a program and some of its words"
    found = _scan(pattern)[0]
    words = _bare(found[0]) if found else []
    if not words or words[0].startswith("-") or not re.search(r"\w", words[0]):
        return "names no program; start it with one, as in 'git push --force'"
    return None


@functools.lru_cache(maxsize=4096)
def _words_of(pattern: str) -> Words:
    return [] if _fault(pattern) else _bare(_scan(pattern)[0][0])


def _matches(wanted: Words, words: Words) -> bool:
    if not fnmatchcase(_program(words[0]), _program(wanted[0])):
        return False
    rest = iter(words[1:])
    return all(any(_is_word(each, word) for word in rest) for each in wanted[1:])


def _is_word(wanted: str, word: str) -> bool:
    """`--body` is in `--body=x`, and `-f` in `-uf`, but `--force` not in `--force-with-lease`."""
    if wanted in (word, word.removeprefix("./")) or (
        wanted[:2] == "--" and word.startswith(f"{wanted}=")
    ):
        return True
    if all(re.fullmatch("-[A-Za-z]{1,4}", each) for each in (wanted, word)):
        return set(wanted) <= set(word)
    return "*" in wanted and fnmatchcase(word, wanted)


def _program(word: str) -> str:
    return re.sub(r"(?i)\.(?:exe|cmd|bat)$", "", word.replace("\\", "/").rpartition("/")[2])


def _bare(words: Words) -> Words:
    """Without the shell's keywords and the variables that are set in front."""
    for place, word in enumerate(words):
        if word not in _KEYWORDS and not re.match(r"\w+=", word):
            return words[place:]
    return []


def _unwrapped(words: Words, depth: int) -> Iterator[Words]:
    for _ in range(2 * _DEEPEST):
        if not (words := _bare(words)):
            return
        yield words
        program, rest = _program(words[0]), words[1:]
        if program == "eval":
            yield from simple_commands(" ".join(rest), depth + 1)
        elif program in _SHELLS:
            flags = (n for n, w in enumerate(rest) if re.fullmatch(r"(?i)-[a-z]*c|-command|/c", w))
            yield from simple_commands(" ".join(rest[next(flags, len(rest)) + 1 :]), depth + 1)
        if re.fullmatch(r"python[\d.]*|py", program) and rest[:1] == ["-m"]:
            words = rest[1:]
        elif program in _WRAPPERS and (program, rest[:1]) != ("command", ["-v"]):
            words = _after_flags(rest, _WRAPPERS[program])
        else:
            return


def _after_flags(words: Words, with_value: str) -> Words:
    place = 0
    while place < len(words) and re.match(r"-|[\d.]+[smhd]?$", words[place]):
        takes_value = re.fullmatch("-[A-Za-z]", words[place]) and words[place][1] in with_value
        place += 2 if takes_value else 1
    return words[place:]


def _scan(line: str) -> tuple[list[Words], list[str]]:
    """The words of each simple command, and the text of substitutions inside double quotes."""
    token_at = re.compile(_TOKEN, re.DOTALL).match
    commands: list[Words] = [[]]
    words = commands[0]
    outer: list[Words] = []  # commands that go on after a substitution
    inner: list[str] = []
    documents: list[str] = []  # the closing words of here-documents
    pieces: list[str] | None = None
    place, is_target, in_backticks, line = 0, False, False, line + "\n"
    while token := token_at(line, place):
        kind, place = token.lastgroup or "", token.end()
        if token[0] == "`":
            kind, in_backticks = "close" if in_backticks else "open", not in_backticks
        if kind == "plain" and token[0].startswith("#") and pieces is None:
            place = line.index("\n", token.start())
        elif kind in ("single", "double", "escaped", "plain"):
            pieces = pieces or []
            pieces.append(token[kind])
            if kind == "double":
                inner += map("".join, re.findall(r"\$\(([^()]*+)|(?<!\\)`([^`]*+)`", token[kind]))
        else:
            if pieces is not None:
                if not is_target:
                    words.append("".join(pieces))
                pieces, is_target = None, False
            is_target |= kind == "redirect"
            if kind == "here":
                documents.append(token[kind].strip("'\"\\"))
            elif kind == "close" and outer:
                words = outer.pop()
            elif kind in ("open", "close", "end"):
                if kind == "open":
                    outer.append(words)
                commands.append(words := [])
                while token[0] == "\n" and documents:
                    ending = re.compile(rf"(?m)^[ \t]*{re.escape(documents.pop(0))}\r?$")
                    place = found.end() if (found := ending.search(line, place)) else len(line)
    return [words for words in commands if words], inner
