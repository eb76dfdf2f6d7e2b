"""The programs that a line runs: through wrappers, launchers and other shells too."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpfs import limits
from mpfs.text.shell.syntax import Command, Reader

_CONTAINER = """-e -f -h -l -m -p -u -v -w -H --add-host --context --cpus --entrypoint --env
    --env-file --file --label --memory --mount --name --network --platform --profile
    --project-directory --project-name --publish --pull --user --volume --workdir"""
_UV = """-C -f -i -p -P -w --cache-dir --color --config-file --default-index --directory --env-file
    --exclude-newer --extra --extra-index-url --find-links --from --group --index --index-url
    --link-mode --no-extra --no-group --only-group --package --prerelease --project --python
    --resolution --with --with-editable --with-requirements"""
_CONDA = "-n -p --name --prefix --cwd"
# The flags that take a value, where that hides the next word that matters.
_VALUED = {
    "sudo": "-C -D -g -h -p -R -T -u --chdir --group --user", "doas": "-C -u", "exec": "-a",
    "env": "-C -u --chdir --unset", "time": "-f -o", "nice": "-n", "ionice": "-c -n",
    "timeout": "-k -s --kill-after --signal", "stdbuf": "-e -i -o", "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs", "parallel": "-j -n --jobs",
    "flock": "-E -w", "xvfb-run": "-n -s --server-args", "dotenv": "-e -f -v", "wsl": "-d -u --cd",
    "python": "-W -X", "coverage": "--data-file --include --omit --rcfile --source",
    "node": "-r --import --loader --require", "ruby": "-I -r",
    "sh": "-o -O +o --init-file --rcfile", "pwsh": "-ExecutionPolicy -ep",
    "uv": _UV, "uvx": _UV, "poetry": "-C -P --directory --project", "pdm": "-p --project --venv",
    "hatch": "-e --env", "pipx": "--python --spec", "pixi": "-e --environment --manifest-path",
    "conda": _CONDA, "mamba": _CONDA, "micromamba": _CONDA,
    "npx": "-p -w --package --prefix --workspace", "npm": "-w --package --prefix --workspace",
    "pnpm": "-C -F --dir --filter --package", "yarn": "-p --cwd --package",
    "bun": "--cwd --filter", "bunx": "-p --package",
    "git": "-C -c --git-dir --namespace --work-tree", "gh": "-R --repo",
    "docker": _CONTAINER, "podman": _CONTAINER, "docker-compose": _CONTAINER,
    "kubectl": "-c -n --container --context --kubeconfig --namespace",
    "ssh": "-b -c -D -E -F -i -J -L -l -o -p -R",
}  # fmt: skip
# The words that start a command which runs the rest of its line. A * is any one word.
_LAUNCHERS = """
    sudo, doas, env, time, nohup, exec, command, builtin, nice, ionice, setsid, stdbuf, unbuffer,
    caffeinate, chronic, timeout *, flock *, xargs, parallel, watch, xvfb-run, wsl, source, .,
    python, node, tsx, ts-node, ruby, php, coverage run,
    uv run, uv tool run, uvx, pipx run, poetry run, pipenv run, pdm run, hatch run, rye run,
    pixi run, conda run, mamba run, micromamba run,
    npx, pnpx, bunx, bun x, npm exec, npm x, pnpm exec, pnpm dlx, yarn exec, yarn dlx, corepack,
    cross-env, dotenv run, dotenv, dotenvx run, bundle exec, composer exec, rustup run *,
    direnv exec *, asdf exec, pyenv exec, rbenv exec, devbox run, doppler run, op run, xcrun,
    docker run *, docker exec *, docker compose run *, docker compose exec *, podman run *,
    podman exec *, docker-compose run *, docker-compose exec *"""
# These run what follows one of the given words.
_AFTER = {"mise": ("--",), "kubectl": ("--",), "nix": ("-c", "--command")}
# These take any word but their own commands for a program of the project's.
_RUN_BY_NAME = ("pnpm", "yarn", "bun")
_THEIR_OWN = r"add|i|install|link|ls|patch|publish|remove|rm|test|unlink|up|update|why"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "su")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_EVALS = ("eval", "iex", "invoke-expression")
# With one of these flags an interpreter is given code, and no program.
_CODE_FLAGS = {"python": "-c", "ruby": "-e", "php": "-r"} | dict.fromkeys(
    ("node", "tsx", "ts-node"), "-c -e -p --check --eval --print"
)
_ELSEWHERE = ("docker", "docker-compose", "podman", "kubectl", "ssh")
_MOST_LAUNCHERS = 12
_DEEPEST = 4


class Words(list[str]):
    """A program and its arguments. `forms` are this command with and without each launcher."""

    def __init__(self, words: Sequence[str], forms: list["Words"]) -> None:
        super().__init__(words)
        self.program, self.forms = program(words[0]), forms


class Invocation(NamedTuple):
    """A simple command. One that `is_elsewhere` runs in a container, or on another machine."""

    command: Command
    forms: list[Words]
    powershell: bool
    is_elsewhere: bool


def simple_commands(line: str, *, powershell: bool = False) -> list[Words]:
    """Each program that `line` runs, with its unquoted words: with and without each launcher.

    `"$(cat <<EOF ... EOF)"` becomes its text. Other substitutions and variables stay as written.
    """
    return [words for run in runs(line, powershell=powershell) for words in run.forms]


def spellings(line: str, *, powershell: bool = False) -> list[str]:
    """Each of `simple_commands` as one text, for a regex to match.

    It also comes without the folder of its program, and with its redirections at the end.
    """
    found = []
    for run in runs(line, powershell=powershell):
        redirects = [word for redirect in run.command.redirects for word in redirect]
        for words in run.forms:
            for first in (words[0], words.program or words[0]):
                found += [" ".join([first, *words[1:], *end]) for end in ([], redirects)]
    return list(dict.fromkeys(found))


def runs(line: str, *, powershell: bool) -> list[Invocation]:
    """The simple commands of `line`, each followed by those of the script that it is given."""
    found: list[Invocation] = []
    left = 2 * limits.COMMAND_CHARS  # a script within a script is read again at each level

    def read(text: str, powershell: bool, shell: tuple[int, ...], is_afar: bool) -> None:
        nonlocal left
        text = text[: min(left, limits.COMMAND_CHARS)]
        left -= len(text)
        for command in Reader(text, powershell=powershell, shell=shell).commands:
            forms = _forms(command.words)
            is_elsewhere = is_afar or any(words.program in _ELSEWHERE for words in forms)
            found.append(Invocation(command, forms, powershell, is_elsewhere))
            for words in forms if sum(n < 0 for n in shell) < _DEEPEST else ():
                if script := _script(words, command):
                    name, inner = words.program.lower(), (*command.shell, -len(found))
                    is_windows = powershell if name in _EVALS else name in _WINDOWS_SHELLS
                    read(script, is_windows, inner, is_elsewhere)

    read(line, powershell, (), False)
    return found


@functools.lru_cache(maxsize=1024)
def program(word: str) -> str:
    """The name of the program that a command's first word starts. Empty for `NAME=value`."""
    if re.match(r"\w+(?:\[\w*\])?\+?=", word):
        return ""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name.lower().endswith((".exe", ".cmd", ".bat")) else name


@functools.lru_cache(maxsize=1024)
def family(name: str) -> str:
    """`python` or `pip` for any version of those; else the name."""
    if re.fullmatch(r"(?:python|pypy)[\d.]*|py", name):
        return "python"
    return "pip" if re.fullmatch(r"pip[\d.]+", name) else name


def skip_flags(name: str, words: Sequence[str], place: int) -> int:
    """The place of the next word that is neither a flag of this program nor a flag's value."""
    valued = _valued(name)
    cluster = "-[A-Za-z]{2,}" if name == "sh" else "-[A-Za-z]{2,3}"  # a longer one may be a word
    while place < len(words) and re.match(r"[-+].", words[place]):
        flag = words[place]
        if flag == "--":
            return place + 1
        is_cluster = re.fullmatch(cluster, flag) and f"-{flag[1]}" not in valued
        place += 2 if (f"-{flag[-1]}" if is_cluster else flag) in valued else 1
    return place


def launched(words: Sequence[str]) -> list[str]:
    """The command that a wrapper or launcher surely runs. Empty if `words` start with none."""
    name = program(words[0])
    if not name:
        return list(words[next((n for n, word in enumerate(words) if program(word)), len(words)) :])
    if name in _AFTER:
        return next((list(words[n + 1 :]) for n, w in enumerate(words) if w in _AFTER[name]), [])
    name = family(name)
    if name == "python" and words[1:] and re.fullmatch(r"-m[\w.]+", words[1]):
        return [words[1][2:], *words[2:]]
    for launcher in _launchers().get(name, ()):
        place = skip_flags(name, words, 1)
        for wanted in launcher:
            if place >= len(words) or wanted not in ("*", words[place]):
                break
            place = place + 1 if wanted == "*" else skip_flags(name, words, place + 1)
        else:
            return _inner(name, words, place + (list(words[place : place + 1]) == ["--"]))
    return []


def _inner(name: str, words: Sequence[str], place: int) -> list[str]:
    flags = words[1:place]
    is_code = {*_CODE_FLAGS.get(name, "").split()} & {*flags}
    if place >= len(words) or is_code or (name == "command" and {"-v", "-V"} & {*flags}):
        return []
    first = words[place]
    if name == "hatch":
        first = first.rpartition(":")[2]  # after the environment
    if program(first) and (versioned := re.fullmatch(r"(@?[\w./-]+)(?:@|==)[^/]+", first)):
        first = versioned[1]
    return [first, *words[place + 1 :]] if first != "-" else []


def _forms(words: list[str]) -> list[Words]:
    forms: list[Words] = []
    waiting = [words]
    while waiting and len(forms) <= _MOST_LAUNCHERS:
        if words := waiting.pop(0):
            forms.append(Words(words, forms))
            waiting += _started(forms[-1])
    return forms


def _started(words: Words) -> Iterator[list[str]]:
    """The commands that this one starts from its own words."""
    if inner := launched(words):
        yield inner
    elif words.program == "find":
        yield from _found_for(words)
    elif words.program in _RUN_BY_NAME:
        place = skip_flags(words.program, words, 1)
        if words[place : place + 1] == ["workspace"]:
            yield [words[0], *words[place + 2 :]]
        elif words[place : place + 1] == ["run"]:
            yield words[place + 1 :]
        elif place < len(words) and not re.fullmatch(_THEIR_OWN, words[place]):
            yield words[place:]
    elif words.program.lower() == "start-process":
        given = (w for w in words[1:] if not re.fullmatch("-[A-Z][A-Za-z]{3,}", w))
        yield " ".join(given).replace(",", " ").split()
    elif words.program in (*_SHELLS, "pwsh", "powershell") and _script_flag(words) is None:
        yield words[skip_flags("sh" if words.program in _SHELLS else "pwsh", words, 1) :]


def _found_for(words: Words) -> Iterator[list[str]]:
    """The commands of `find -exec`."""
    start = None
    for place, word in enumerate([*words, ";"]):
        if start is None and word in ("-exec", "-execdir", "-ok", "-okdir"):
            start = place + 1
        elif start is not None and word in (";", "+"):
            yield words[start:place]
            start = None


def _script(words: Words, command: Command) -> str:
    """The text that this command reads as a command line of its own."""
    name = words.program.lower()
    if name in _EVALS:
        return " ".join(words[1:])
    if name == "ssh":
        host = skip_flags(name, words, 1)
        rest = words[skip_flags(name, words, host + 1) :]
        is_fed = not rest or (rest[0] in _SHELLS and _script_flag(Words(rest, [])) is None)
        return command.input() if is_fed else " ".join(rest)
    if name == "trap":
        return " ".join(words[1:2])
    if name in (*_SHELLS, *_WINDOWS_SHELLS, "nix-shell"):
        flag = _script_flag(words)
        if flag is None:
            is_given_file = skip_flags("sh", words, 1) < len(words) and not {"-s", "-"} & {*words}
            return "" if is_given_file else command.input()
        rest = words[skip_flags("sh", words, flag + 1) :]
        return " ".join(rest if name in _WINDOWS_SHELLS else rest[:1])
    is_line = name and words is not words.forms[0] and " " in words[0]  # as in `watch 'ls -l'`
    return words[0] if is_line else ""


def _script_flag(words: Words) -> int | None:
    """The place of the flag after which a shell is given its script."""
    if words.program in (*_WINDOWS_SHELLS, "su", "nix-shell"):
        flag, end = r"(?i)-c|--?command|--run|//?[ck]", len(words)
    else:
        flag, end = r"-[a-z]*c[a-z]*", skip_flags("sh", words, 1)
    return next((n for n, word in enumerate(words[:end]) if re.fullmatch(flag, word)), None)


@functools.cache
def _launchers() -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for name, *rest in map(str.split, _LAUNCHERS.split(",")):
        found.setdefault(name, []).append(rest)
    return found


@functools.lru_cache(maxsize=256)
def _valued(name: str) -> frozenset[str]:
    return frozenset(_VALUED.get(name, "").split())
