"""Measure what it costs to split one vault's facts over three. Prints Markdown tables.

    python benchmarks/layers.py [--team FOLDER]... [--size 9000] [--only recall|speed]

The three are the nearest vault, the one above it and a linked folder, which unlike a pulled copy
must be checked for changes at each search. See `docs/vaults.md`.
"""

import argparse
import functools
import itertools
import os
import resource
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import recall
import recall_data
import workload

from mpfs import Vault
from mpfs.store import home

ROUNDS = 15


def split(scratch: Path) -> list[Path]:
    """Three folders with an empty vault each. The first reads all of them."""
    top, linked = scratch / "top", scratch / "linked"
    for folder in (top, linked):
        workload.repository(folder, [])
    with Vault.init(top / "inner/.mpfs", default_scope="shared") as inner:
        inner.link("org", linked)
    return [top / "inner", top, linked]


def recall_of(scratch: Path, team: Path) -> list[object]:
    case = recall_data.team(team)
    workload.repository(scratch / "whole", [])
    figures: list[object] = [team.resolve().name]
    for folders in ([scratch / "whole"], split(scratch)):
        for number, folder in enumerate(folders):
            with Vault.open(folder) as vault:
                vault.import_facts(case.records[number :: len(folders)], scope="shared")
        with Vault.open(folders[0]) as vault:
            vault.reindex()
            asked = [(vault, question) for question in case.questions]
            figures.append(recall.recall(recall.Measure("", asked, 5, recall.evidence_found)))
    return figures


def processor_time(work: Callable[[], object]) -> float:
    def used() -> float:
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return sum(sum(resource.getrusage(who)[:2]) for who in whose)

    before = used()
    work()
    return (used() - before) * 1000


def speed(scratch: Path, size: int) -> list[list[object]]:
    os.environ["MPFS_CONTEXT_MODEL"] = "none"  # it costs both the same, and would hide the rest
    made = workload.facts(size)
    workload.repository(scratch / "whole", made)
    layers = split(scratch)
    for number, folder in enumerate(layers):
        workload.write_facts(folder, made[number::3])
    asked = workload.questions([content for _, content in made], 20)

    def searches(vault: Vault) -> None:
        for question in asked:
            vault.search(question)

    rows = []
    with Vault.open(scratch / "whole") as whole, Vault.open(layers[0]) as layered:
        pairs = {
            "`mpfs search`": [
                workload.process(folder, workload.MPFS, "search", asked[0])
                for folder in (scratch / "whole", layers[0])
            ],
            "20 searches in an open vault": [
                functools.partial(searches, vault) for vault in (whole, layered)
            ],
        }
        clocks = {"elapsed": workload.milliseconds, "processor": processor_time}
        for (name, works), (kind, clock) in itertools.product(pairs.items(), clocks.items()):
            rounds = [[clock(work) for work in works] for _ in range(ROUNDS + 1)][1:]
            one, three = map(statistics.median, zip(*rounds, strict=True))
            rows.append([f"{name}, {kind} ms", round(one), round(three), f"{three / one:.2f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--team", type=Path, action="append", default=[], help="has facts.jsonl and queries.jsonl"
    )
    parser.add_argument("--size", type=int, default=9000, help="facts in all, for the timing")
    parser.add_argument("--only", choices=("recall", "speed"))
    given = parser.parse_args()
    models = Path(home.folder("cache"), "models")
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["MPFS_HOME"] = str(scratch / "home")  # with no personal vault and no links
        (scratch / "home/cache").mkdir(parents=True)
        (scratch / "home/cache/models").symlink_to(models)
        if given.only != "speed":
            teams = enumerate([*given.team, recall.OWN_TEAM])
            rows = (recall_of(scratch / f"team-{number}", team) for number, team in teams)
            recall.table("recall@5", ("one vault", "three"), rows)
        if given.only != "recall":
            heads = ("one vault", "three", "ratio")
            recall.table(f"{given.size:,} facts", heads, speed(scratch / "speed", given.size))


if __name__ == "__main__":
    main()
