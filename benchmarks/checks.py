"""How many of a repository's last commits its checks flag, and how long that takes beside git.

    python benchmarks/checks.py REPOSITORY... [--commits 200] [--runs 3] [--json]

Each repository needs a vault whose facts have checks. `mpfs lint --history N` and `git log -p -N`
take turns, and each time is the least of its runs. Processor time includes child processes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

MPFS = str(Path(sys.executable).parent / "mpfs")


def timed(repository: Path, *command: str) -> tuple[float, float]:
    """The seconds that pass, and those of the processor."""
    before, began = os.times(), time.perf_counter()
    subprocess.run(command, cwd=repository, stdout=subprocess.DEVNULL, check=True)
    passed, after = time.perf_counter() - began, os.times()
    used = after.children_user + after.children_system
    return passed, used - before.children_user - before.children_system


def measured(repository: Path, commits: int, runs: int) -> dict[str, float]:
    lint = (MPFS, "lint", "--history", str(commits), "--json")
    log = ("git", "log", "-p", f"-{commits}")
    breaches = json.loads(subprocess.check_output(lint, cwd=repository))
    pairs = [(*timed(repository, *lint), *timed(repository, *log)) for _ in range(runs)]
    lint_wall, lint_cpu, git_wall, git_cpu = map(min, zip(*pairs, strict=True))
    return {
        "flagged": len({breach["commit"] for breach in breaches}),
        "rules": len({breach["ref"] for breach in breaches}),
        "lint_s": round(lint_wall, 2),
        "git_s": round(git_wall, 2),
        "lint_cpu_s": round(lint_cpu, 2),
        "git_cpu_s": round(git_cpu, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    found = {
        str(repository): measured(repository, arguments.commits, arguments.runs)
        for repository in arguments.repositories
    }
    if arguments.json:
        print(json.dumps(found))
        return
    for repository, figures in found.items():
        print(repository, *(f"{name} {value}" for name, value in figures.items()), sep="  ")


if __name__ == "__main__":
    main()
