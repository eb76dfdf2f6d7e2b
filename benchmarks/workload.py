"""Realistic vaults of any size, and the means to time things in them.

The prose comes from the docstrings of Python's standard library, which every machine has: real
technical English with a natural spread of words, given a service's name and an identifier.
"""

import ast
import compileall
import functools
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
import uuid
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import mpfs

MPFS = str(Path(sys.executable).with_name("mpfs"))
TOPICS = [
    "api", "auth", "billing", "build", "cache", "database", "deploy", "email", "events", "frontend",
    "infra", "logging", "mobile", "network", "queue", "search", "security", "storage", "testing",
]  # fmt: skip


@functools.cache
def sentences() -> list[str]:
    found: set[str] = set()
    library = Path(sysconfig.get_path("stdlib"))
    for file in [*library.glob("*.py"), *library.glob("*/*.py")]:
        if "test" in file.parent.name or file.parent.name == "site-packages":
            continue
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                text = " ".join((ast.get_docstring(node) or "").split())
                found.update(re.findall(r"[A-Z][\w ,()'-]{45,130}\.", text))
    return sorted(found)


def facts(size: int, seed: int = 1) -> list[tuple[str, str]]:
    """Ids and contents, of about 200 characters."""
    chance, pool = random.Random(seed), sentences()
    made = []
    for number in range(size):
        topic = chance.choice(TOPICS)
        lead = f"In {topic}-{chance.randrange(40)} (OPS-{seed}{number}):"
        made.append((f"{topic}/note-{seed}-{number}", " ".join([lead, *chance.sample(pool, 2)])))
    return made


def questions(contents: list[str], size: int) -> list[str]:
    chance = random.Random(2)
    runs = (content.split()[3:] for content in chance.choices(contents, k=size))
    return [
        f"What do we know about {' '.join(words[(at := chance.randrange(8)) : at + 6])}?"
        for words in runs
    ]


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def write_facts(folder: Path, made: Iterable[tuple[str, str]]) -> None:
    for name, content in made:
        file = folder / f".mpfs/shared/{name}.yaml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            "# yaml-language-server: $schema=../../fact.schema.json\n"
            f"content: {json.dumps(content)}\n"
            "author: dev@example.com\ncreated: 2026-11-02T09:14:00Z\n",
            encoding="utf-8",
        )


def repository(folder: Path, made: Iterable[tuple[str, str]]) -> None:
    """Make it, or put one that an earlier run kept back as it was made."""
    compileall.compile_dir(Path(mpfs.__file__).parent, quiet=1)  # as an installer does
    if folder.exists():
        git(folder, "checkout", "-qf", "main")
        git(folder, "clean", "-qfd")
        return
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    mpfs.Vault.init(folder, default_scope="shared").close()
    write_facts(folder, made)
    commit(folder)


def rule_files() -> dict[str, list[str]]:
    """250 rules by file: at the top, in each topic's folder, and in two files with globs."""
    chance, pool = random.Random(5), sentences()
    sizes = {"AGENTS.md": 60, ".claude/rules/python.md": 25, ".claude/rules/tests.md": 13}
    sizes |= {f"src/{topic}/AGENTS.md": 8 for topic in TOPICS}
    leads = ("Always check this", "Never rely on this", "Prefer this", "Note", "Background")
    return {
        path: [f"{chance.choice(leads)}: {' '.join(chance.sample(pool, 2))}" for _ in range(size)]
        for path, size in sizes.items()
    }


def rule_repository(folder: Path) -> list[str]:
    """Make one whose rule files were imported and deleted, with 150 checks. Gives some prompts."""
    shutil.rmtree(folder, ignore_errors=True)
    repository(folder, [])
    code = "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(100))
    files = {f"src/{topic}/client.py": code for topic in TOPICS}
    globs = {".claude/rules/python.md": "**/*.py", ".claude/rules/tests.md": "tests/**"}
    for path, rules in rule_files().items():
        head = f"---\npaths: ['{globs[path]}']\n---\n" if path in globs else ""
        lines = (f"\n## Part {n}\n\n" * (n % 6 == 0) + f"- {it}\n" for n, it in enumerate(rules))
        files[path] = head + "".join(lines)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    process(folder, MPFS, "import", *rule_files())()
    for path in rule_files():
        (folder / path).unlink()
    with mpfs.Vault.open(folder) as vault:
        imported = vault.list_facts(limit=1000)
        for number, fact in enumerate(random.Random(6).sample(imported, 150)):
            vault.update(fact.ref, checks=[_check(number)])
    commit(folder)
    return questions([fact.content for fact in imported], 21)


def _check(number: int) -> dict[str, object]:
    if number % 5 == 0:
        return {"command": rf"tool{number}\s.*--force", "bad": f"tool{number} --force"}
    within = "**/*.py" if number % 2 else f"src/{TOPICS[number % len(TOPICS)]}/**"
    return {"forbid": rf"\bold_{number}\(", "in": [within], "bad": f"old_{number}()"}


def commit(folder: Path) -> None:
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Facts")


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def process(folder: Path, *command: str, stdin: str = "") -> Callable[[], bytes]:
    def run() -> bytes:
        how = {"cwd": folder, "input": stdin.encode(), "capture_output": True, "check": True}
        return subprocess.run(command, **how).stdout

    return run


def hook(folder: Path, event: str, payloads: Iterable[object]) -> Callable[[], bytes]:
    """Each run is in a new conversation, so that there is always something to give."""
    following = itertools.cycle(payloads)

    def run() -> bytes:
        sent = {"session_id": uuid.uuid4().hex, "cwd": str(folder), **next(following)}
        return process(folder, MPFS, "hook", event, stdin=json.dumps(sent))()

    return run


def child(marker: str, column: str) -> str:
    """What `ps` says of the child process that has `marker` in its command line."""
    listing = subprocess.check_output(
        ["ps", "-A", "-ww", "-o", f"ppid=,{column}=,args="], text=True
    )
    rows = (line.split(None, 2) for line in listing.splitlines())
    return next(
        said for parent, said, line in rows if int(parent) == os.getpid() and marker in line
    )


def resident_megabytes(marker: str) -> float:
    return int(child(marker, "rss")) / 1024


def medians(works: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each in turn, round after round, so that a busy moment touches all alike."""
    times = [[milliseconds(work) for work in works.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(works, map(statistics.median, zip(*times, strict=True)), strict=True))
