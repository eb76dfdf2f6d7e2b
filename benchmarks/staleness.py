"""Whether stale flags are true, and what checking anchors adds to a search.

python benchmarks/staleness.py replay REPOSITORY [--end REV] [--commits 70]
python benchmarks/staleness.py speed [--packages 50]

`speed` builds a repository of 1,000 files a package, with 1,000 facts.
"""

import argparse
import itertools
import os
import random
import tempfile
from pathlib import Path

import staleness_replay
import workload
from workload import MPFS, medians, process

from mpfs import Vault

MODULES, FILES = 40, 25
FACTS = 1000


SOURCE = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(25))


def anchor(chance: random.Random, packages: int) -> str:
    """Mostly parts and files; some folders and globs of 25 files; now and then a package."""
    package = f"src/p{chance.randrange(packages)}"
    module = f"{package}/m{chance.randrange(MODULES)}"
    file = f"{module}/f{chance.randrange(FILES)}.py"
    kinds = [f"{file}::step_7", f"{file}:9-10", file, module, f"{module}/*.py", package]
    return chance.choices(kinds, [30, 15, 25, 18, 10, 2])[0]


def build(folder: Path, made: list[tuple[str, str]], packages: int) -> None:
    workload.repository(folder, [])
    for package, module, file in itertools.product(range(packages), range(MODULES), range(FILES)):
        path = folder / f"src/p{package}/m{module}/f{file}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{SOURCE}PLACE = {package, module, file}\n")
    workload.commit(folder)
    chance = random.Random(5)
    with Vault.init(folder / "plain") as plain, Vault.init(folder / "anchored") as anchored:
        for _, content in made:
            plain.remember(content, scope="shared")
            anchored.remember(content, scope="shared", about=anchor(chance, packages))
        for path in chance.sample(sorted(folder.glob("src/*/*/*.py")), 10 * packages):
            path.write_text(SOURCE.replace("+ 7", "- 7"))
        print(f"{len(anchored.list_facts(stale=True))} of {FACTS} facts are stale")


def speed(folder: Path, packages: int) -> None:
    made = workload.facts(FACTS)
    build(folder, made, packages)
    asked = workload.questions([text for _, text in made], 60)
    commands, calls = {}, {}
    for kind in ("plain", "anchored"):
        vault, queries = Vault.open(folder / kind), itertools.cycle(asked)
        calls[kind] = lambda vault=vault, queries=queries: vault.search(next(queries))
        commands[kind] = lambda kind=kind, queries=queries: process(
            folder, MPFS, "--vault", kind, "search", next(queries)
        )()
    for label, works in (("an open vault", calls), ("a whole process", commands)):
        plain, anchored = medians(works, len(asked) - 1).values()
        print(f"{label}: {plain:.1f} ms, and {anchored - plain:+.1f} ms with anchors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "replay"], nargs="?", default="speed")
    parser.add_argument("repository", nargs="?", default=".")
    parser.add_argument("--end", default="HEAD")
    parser.add_argument("--commits", type=int, default=70)
    parser.add_argument("--facts", type=int, default=400, help="of each kind, in a replay")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--packages", type=int, default=50)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "repository")
        os.environ["MPFS_HOME"] = str(Path(name, "home"))
        os.environ["MPFS_EMBEDDING_MODEL"] = "none"  # anchors cost the same with any model
        if given.what == "speed":
            speed(folder, given.packages)
        else:
            staleness_replay.replay(
                given.repository, given.end, given.commits, given.facts, folder, given.seed
            )


if __name__ == "__main__":
    main()
