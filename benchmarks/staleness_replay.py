"""Replaying a repository's commits under anchored facts, for `staleness.py`.

Whether a part changed is decided without mpfs: by Python's `ast` for a definition, and by the
hunks of `git diff` for lines.
"""

import ast
import dataclasses
import functools
import random
import re
import subprocess
import textwrap
from collections import Counter
from pathlib import Path

from mpfs import MpfsError, Vault

PER_COMMIT = 25  # new facts of each kind, at most
TEXT = (
    ".py",
    ".md",
    ".toml",
    ".yaml",
    ".yml",
    ".json",
    ".cfg",
    ".ts",
    ".js",
    ".go",
    ".rs",
    ".java",
)


@dataclasses.dataclass
class Watched:
    """A fact's part, by `name` or by lines, and the code as it was at the previous commit."""

    path: str
    name: str = ""
    first: int = 0
    last: int = 0
    source: str = ""

    @property
    def anchor(self) -> str:
        return f"{self.path}::{self.name}" if self.name else f"{self.path}:{self.first}-{self.last}"


def git(top: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=top, text=True, errors="replace")


def read(top: Path, path: str) -> str:
    return (top / path).read_text(errors="replace") if (top / path).is_file() else ""


@functools.lru_cache(maxsize=256)
def definitions(source: str) -> dict[str, tuple[str, str]]:
    """The text and the syntax tree of each function, class and constant."""
    found: dict[str, tuple[str, str]] = {}
    lines = source.encode().split(b"\n")

    def text_of(node: ast.stmt) -> str:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        *above, last = lines[first - 1 : node.end_lineno]
        held = [*above, last[: node.end_col_offset]]
        return textwrap.dedent("".join(line.decode().rstrip() + "\n" for line in held))

    def collect(parent: ast.AST, owner: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names = [node.name]
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names = [target.id for target in targets if isinstance(target, ast.Name)]
            else:
                collect(node, owner)
                continue
            for name in names:
                text, tree = found.get(owner + name, ("", ""))
                found[owner + name] = text + text_of(node), tree + ast.dump(node)
            if isinstance(node, ast.ClassDef):
                collect(node, f"{owner}{node.name}.")

    try:
        collect(ast.parse(source), "")
    except SyntaxError:
        return {}
    return found


def judge(top: Path, commits: tuple[str, str], part: Watched, source: str) -> bool:
    """Whether the part changed or went. Lines that only moved are given their new numbers."""
    if source == part.source:
        return False
    if part.name:
        return definitions(source).get(part.name) != definitions(part.source)[part.name]
    shift, is_hit = 0, False
    patch = git(top, "diff", "-U0", "--patience", "--no-renames", *commits, "--", part.path)
    for at, removed, added in re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?", patch):
        start, gone = int(at), int(removed or 1)
        end = start + gone - 1 if gone else start
        if end < part.first:
            shift += int(added or 1) - gone
        elif start < part.last or (gone and start == part.last):
            is_hit = True
    if is_hit:  # git takes a move for a removal
        text = "\n".join(["", *part.source.split("\n")[part.first - 1 : part.last], ""])
        if f"\n{source}".count(text) != 1 or f"\n{part.source}".count(text) != 1:
            return True
        shift = source.count("\n", 0, f"\n{source}".find(text)) + 1 - part.first
    part.first, part.last = part.first + shift, part.last + shift
    return False


def is_cosmetic(part: Watched, source: str) -> bool:
    """Whether a definition has the same syntax tree, so that only comments or layout differ."""
    now = definitions(source).get(part.name) if part.name else None
    return now is not None and now[1] == definitions(part.source)[part.name][1]


def choose(top: Path, kind: str, chance: random.Random) -> Watched | None:
    endings = (".py",) if kind == "definitions" else TEXT
    paths = [path for path in git(top, "ls-files").split("\n") if path.endswith(endings)]
    path = chance.choice(paths or [""])
    source = read(top, path)
    if kind == "definitions":
        names = list(definitions(source))
        return Watched(path, chance.choice(names), source=source) if names else None
    numbers = [number for number, line in enumerate(source.split("\n"), 1) if line.strip()]
    if not numbers:
        return None
    start = chance.randrange(len(numbers))
    run = numbers[start : start + chance.randint(1, 4)]
    return Watched(path, "", run[0], run[-1], source)


def replay(repository: str, end: str, count: int, most: int, top: Path, seed: int) -> None:
    """After each commit, every fact that was flagged or whose part changed is replaced."""
    subprocess.run(["git", "clone", "-q", "--no-checkout", repository, top], check=True)
    end = git(Path(repository), "rev-parse", end).strip()
    commits = git(top, "rev-list", "--first-parent", f"-{count + 1}", end).split()[::-1]
    chance, tally = random.Random(seed), Counter[tuple[str, str]]()
    watched: dict[str, dict[str, Watched]] = {"definitions": {}, "lines": {}}
    with Vault.init(top / ".replay") as vault:
        for before, commit in zip([commits[0], *commits], commits, strict=False):
            git(top, "checkout", "-qf", commit)
            flagged = {fact.id for fact in vault.list_facts(stale=True)}
            for kind, facts in watched.items():
                for key, part in list(facts.items()):
                    source = read(top, part.path)
                    if source != part.source:
                        tally[kind, "whole"] += 1
                    is_changed = judge(top, (before, commit), part, source)
                    if is_changed and key in flagged and is_cosmetic(part, source):
                        tally[kind, "cosmetic"] += 1
                    part.source = source
                    if is_changed or key in flagged:
                        verdict = (
                            "missed" if key not in flagged else "true" if is_changed else "false"
                        )
                        tally[kind, verdict] += 1
                        if verdict != "true":
                            print(f"{verdict}: {part.anchor} at {commit[:7]}")
                        vault.forget(key)
                        del facts[key]
                for number in range(min(PER_COMMIT, most - len(facts))):
                    key, new = f"{kind}-{commit[:9]}-{number}", choose(top, kind, chance)
                    try:
                        if new:
                            vault.remember(f"About {key}", key=key, about=[new.anchor])
                            facts[key] = new
                    except MpfsError as error:
                        print(f"refused: {error}")
    print(f"{len(commits) - 1} commits, up to {most} facts of each kind at a time")
    print("| Anchors | Flags | Part changed | Only cosmetically | Missed | Whole-file flags |")
    for kind in watched:
        true, false, missed, whole = (tally[kind, n] for n in ("true", "false", "missed", "whole"))
        share = true / max(true + false, 1)
        cells = (true + false, f"{true} ({share:.0%})", tally[kind, "cosmetic"], missed, whole)
        print(f"| {kind} |", *(f"{cell} |" for cell in cells))
