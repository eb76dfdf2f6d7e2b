"""The files that a command line reads, writes, removes or only names."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mpfs import limits
from mpfs.text import globs
from mpfs.text.shell.programs import Invocation, Words, runs, skip_flags
from mpfs.text.shell.syntax import Unexpanded

How = Literal["read", "write", "remove", "named"]
_Uses = Iterator[tuple[str, How]]

# What a program does to each file that it is given. PowerShell's are in lower case.
_DOES: dict[How, str] = {
    "read": "cat tac head tail nl less more bat sed awk type get-content gc",
    "write": """tee touch truncate sponge set-content add-content clear-content out-file new-item
        tee-object ni""",
    "remove": "rm rmdir unlink shred trash rimraf del erase rd ri remove-item",
}
_HOW = {name: how for how, names in _DOES.items() for name in names.split()}
_COPIES = ("cp", "install", "ln", "rsync", "copy", "copy-item", "cpi")
_MOVES = ("mv", "move", "move-item", "mi")
_CHANGES_FOLDER = ("cd", "chdir", "pushd", "set-location", "sl", "push-location")
_TAKE_NO_FILES = ("echo", "printf", "export", "write-host", "write-output", "[[", "")
# Flags whose value is no file to act on.
_VALUED = {
    "head": "-n -c", "tail": "-n -c", "sed": "-e -f --expression", "awk": "-F -v -f",
    "perl": "-e -E", "touch": "-d -r -t", "truncate": "-s -r", "install": "-g -m -o",
    "rsync": "-e --exclude --include", "git": "-m --message -s --source",
}  # fmt: skip
_PARAMETER = "(?i)-(?:value|encoding|itemtype|type|totalcount|head|tail|erroraction|inputobject)"
_HERE = r"(?i)^(?:\$PWD\b|\$\{PWD\}|\$\(pwd\))"
_HOME = r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)"


class Touch(NamedTuple):
    """`path` is absolute. It may be a folder, hold a wildcard, or not exist."""

    path: str
    how: How


def touched(line: str, folder: str, *, powershell: bool = False) -> list[Touch]:
    """What `line` does to which paths when it starts in `folder`, in order and each once.

    Words with a variable in them are left out, and so are relative paths after `cd $somewhere`.
    """
    found: dict[Touch, None] = {}
    # For each shell: its folder, the one before, and those that `pushd` keeps. "" is unknown.
    folders: dict[tuple[int, ...], list[str]] = {(): [folder, ""]}
    kept: list[str] = []
    for run in runs(line, powershell=powershell):
        shell = run.command.shell
        if shell not in folders:
            outer = next(shell[:n] for n in reversed(range(len(shell))) if shell[:n] in folders)
            folders[shell] = ["", ""] if shell[-1] < 0 and run.is_elsewhere else [*folders[outer]]
        here, before = folders[shell]
        name = run.forms[-1].program.lower() if run.forms else ""
        if name in ("popd", "pop-location"):
            folders[shell] = [kept.pop() if kept else here, here]
        elif name in _CHANGES_FOLDER:
            kept += [here] if name.startswith("push") else []
            to = [*_operands(run.forms[-1][1:], name), "~"][0]
            folders[shell] = [before if to == "-" else _path(to, here, run), here]
        elif not run.is_elsewhere:
            found |= dict.fromkeys(_of_arguments(run, here))
        for redirect, word in run.command.redirects:
            is_stream = redirect.endswith("&") and re.fullmatch(r"\d*-?", word)
            if not is_stream and (path := _path(word, here, run)):
                how: How = "read" if _HOW.get(name) == "read" else "named"
                found[Touch(path, "write" if ">" in redirect else how)] = None
    return list(found)


def _of_arguments(run: Invocation, here: str) -> Iterator[Touch]:
    for words, inner in zip(run.forms, [*run.forms[1:], None], strict=False):
        own = words if words.program == "find" or not inner else words[: -len(inner)]
        start = _path(moved, here, run) if (moved := _own_folder(words, own)) else here
        is_script = words.program and re.search(r"[/.]\w", words[0])
        if is_script and (path := _path(words[0], here, run)):
            yield Touch(path, "named")
        for word, how in _uses(words) if own is words else ():
            for each in _spelled_out(word, run):
                if path := _path(each, start, run):
                    yield Touch(path, how)
        here = start


def _own_folder(words: Words, own: list[str]) -> str:
    """Where git or a launcher is told to work, as by `-C`."""
    if words.program == "git":
        own = words[: skip_flags("git", words, 1)]
    elif own is words:
        return ""
    flags = ("-C", "--directory", "--chdir", "--cwd", "--dir")
    return next((own[n + 1] for n, word in enumerate(own[:-1]) if word in flags), "")


def _uses(words: Words) -> _Uses:
    name, rest = words.program.lower(), words[1:]
    if name == "git":
        yield from _of_git(words[skip_flags(name, words, 1) :])
    elif name in _COPIES or name in _MOVES:
        yield from _of_copy(rest, name)
    elif name in ("sed", "awk", "perl"):
        yield from _of_editor(rest, name)
    elif name == "find":
        yield from _of_find(words)
    elif name in _HOW:
        files = _operands(rest, name)
        is_cmdlet = _HOW[name] == "write" and "-" in name  # whose second word is the text
        yield from ((file, _HOW[name]) for file in (files[:1] if is_cmdlet else files))
    elif name not in _TAKE_NO_FILES:
        for flag, word in zip(words, rest, strict=False):
            if name == "dd" and word.startswith("of="):
                yield word[3:], "write"
            elif (name, flag) in (("curl", "-o"), ("wget", "-O"), ("sort", "-o")):
                yield word, "write"
            else:
                yield from _named([word])


def _named(words: list[str]) -> _Uses:
    """Those that could be paths, as can the value in `--config=a.toml`."""
    for word in words:
        path = _like(word, word.partition("=")[2] if word.startswith("-") else word)
        if not re.search(r"[|;<>=]|://", path) and (" " not in path or re.search(r"\.\w+$", path)):
            yield _like(word, path.partition("::")[0]), "named"


def _of_git(words: list[str]) -> _Uses:
    name, rest = (words[0], words[1:]) if words else ("", [])
    if name == "mv":
        yield from _of_copy(rest, "mv")
    elif name == "rm" and "--cached" not in rest:
        yield from ((file, "remove") for file in _operands(rest, "git"))
    elif name == "restore" and ("--staged" not in rest or "--worktree" in rest):
        yield from ((file, "write") for file in _operands(rest, "git"))
    elif name == "checkout" and "--" in rest:
        yield from ((file, "write") for file in rest[rest.index("--") + 1 :])
    else:
        yield from _named(_operands(rest, "git"))


def _of_copy(words: list[str], name: str) -> _Uses:
    """A file that surely goes into a folder is written under its own name there."""
    sources = _operands(words, name)
    told = [words[n + 1] for n, w in enumerate(words[:-1]) if w.lower() == "-destination"]
    if "-t" in words[:-1] and name != "rsync":
        told = [words[words.index("-t") + 1]]
    target = [*told, *sources[-1:], ""][0]
    if target in sources:
        sources.remove(target)
    is_folder = "-t" in words or len(sources) > 1 or re.search(r"(?:[/\\]|(?:^|/)\.\.?)$", target)
    for source in sources:
        yield source, "remove" if name in _MOVES else "named"
        last = "" if isinstance(source, Unexpanded) else re.split(r"[/\\]", source)[-1]
        yield (
            _like(target, f"{target[: limits.PATH_CHARS]}/{last}") if is_folder else target,
            "write",
        )


def _of_editor(words: list[str], name: str) -> _Uses:
    """The first word is the script, unless a flag gives that."""
    files = [word for word in _operands(words, name) if word]
    is_in_place = any(re.match(r"-[a-zE0]{0,3}i|--in-place", word) for word in words)
    how: How = "write" if is_in_place else _HOW.get(name, "named")
    has_flag = {"-f", "--expression", *(() if name == "awk" else ("-e",))} & {*words}
    yield from ((file, how) for file in (files if has_flag else files[1:]))


def _of_find(words: Words) -> _Uses:
    """What it deletes or edits is given as a wildcard in the folder where it starts."""
    end = next((n for n, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    name = words[words.index("-name") + 1] if "-name" in words[:-1] else "*"
    hows: list[How] = ["remove"] if "-delete" in words else []
    for inner in words.forms[words.forms.index(words) + 1 :]:
        if inner.program != "find":
            hows += dict.fromkeys(how for word, how in _uses(inner) if word == "{}")
    for start in words[1:end] or ["."]:
        yield start, "named"
        for how in hows if (start, name) != (".", "*") else ():
            yield _like(start, f"{start}/{name[: limits.PATH_CHARS]}"), how


def _operands(words: list[str], name: str) -> list[str]:
    """The words that are neither flags nor their values. A `-Path` comes first."""
    found: list[str] = []
    valued, flag = _VALUED.get(name, "").split(), ""
    for place, word in enumerate(words):
        if word == "--":
            return found + words[place + 1 :]
        if flag in valued or re.fullmatch(_PARAMETER, flag):
            flag = ""
        elif word.startswith("-") and word != "-":
            flag = word
        elif flag.lower() in ("-path", "-literalpath", "-filepath"):
            found.insert(0, word)
        elif not re.fullmatch("/[A-Za-z]", word):  # a flag on Windows
            found.append(word)
    return found


def _spelled_out(word: str, run: Invocation) -> list[str]:
    """The names in `a/{b,c}`, or in PowerShell's `a,b`."""
    if "," not in word or isinstance(word, Unexpanded) or len(word) > limits.PATH_CHARS:
        return [word]
    if run.powershell:
        return word.split(",")
    try:
        return globs.expanded(word, most=16)
    except ValueError:
        return []


def _like(word: str, text: str) -> str:
    return Unexpanded(text) if isinstance(word, Unexpanded) else text


def _path(word: str, here: str, run: Invocation) -> str:
    """The absolute path that `word` stands for, or "" if it is none or cannot be known."""
    if word in ("", "-") or len(word) > limits.PATH_CHARS or not word.isprintable() or "{}" in word:
        return ""
    path = word.replace("\\", "/") if run.powershell else word
    path = re.sub(_HOME, lambda _: os.path.expanduser("~"), re.sub(_HERE, ".", path))
    if isinstance(word, Unexpanded) and re.search(r"[$`(]", path):
        return ""
    path = os.path.normpath(path if re.match("[A-Za-z]:/", path) else os.path.join(here, path))
    is_device = re.fullmatch(r"(?i)/dev/(?:fd/|pts/|tcp/.*/)?\w+|nul", word)
    return path if os.path.isabs(path) and len(path) <= limits.PATH_CHARS and not is_device else ""
