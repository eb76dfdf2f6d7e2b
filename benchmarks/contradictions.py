"""How well writes and `check` find facts that cannot both hold.

python benchmarks/contradictions.py                    the reported set of labelled pairs
python benchmarks/contradictions.py --set fresh        a second set, on which nothing was tuned
python benchmarks/contradictions.py --set development --errors
python benchmarks/contradictions.py --also facts.jsonl AGENTS.md project/    your own files
python benchmarks/contradictions.py --scale            the cost of `check` and of a write

The pairs are model-labelled. Tune on the development set, and leave the others' errors unread.
"""

import argparse
import contextlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import workload

from mpfs import Vault

DATA = Path(__file__).parent / "data"
EXAMPLE = Path(__file__).parent.parent / "example-vault"
TEAM = DATA / "mobile-team/facts.jsonl"


def labelled(name: str) -> list[dict]:
    lines = (DATA / f"contradictions/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def example_facts() -> list[str]:
    with Vault.open(EXAMPLE) as vault:
        return [fact.content.strip() for fact in vault.list_facts()]


@contextlib.contextmanager
def empty_vault() -> Iterator[Vault]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True)
        with Vault.init(f"{folder}/.mpfs", default_scope="shared") as vault:
            yield vault


def pairs(name: str, show_errors: bool) -> None:
    """Every older fact is in one vault with two teams' facts. Then each newer one is written."""
    cases = labelled(name)
    team = [json.loads(line)["content"] for line in TEAM.read_text(encoding="utf-8").splitlines()]
    counts: Counter[tuple[str, str]] = Counter()
    with empty_vault() as vault:
        older = dict.fromkeys([*example_facts(), *team, *(case["old"] for case in cases)])
        refs = {text: vault.remember(text).ref for text in older}
        written = []
        for case in cases:
            fact = vault.remember(case["new"])
            written.append((fact, refs[case["old"]] in fact.similar))
            counts["all", "listed"] += len(fact.similar)
            if fact.action == "added":
                vault.forget(fact.ref)
        for case in cases:
            vault.remember(case["new"])
        listed = {
            frozenset(fact["ref"] for fact in pair["facts"]): pair["relation"]
            for pair in vault.similar_pairs()
        }
    for case, (fact, is_shown) in zip(cases, written, strict=True):
        relation = listed.get(frozenset((fact.ref, refs[case["old"]])))
        is_found = relation == "contradicts"
        label = "contradictions" if case["contradicts"] else "near misses"
        for group in (label, f"{label}: {case['kind']}"):
            counts.update({(group, "pairs"): 1, (group, "shown"): is_shown})
            counts[group, relation or "unlisted"] += 1
        if show_errors and (
            is_found != case["contradicts"]
            or is_found > is_shown
            or (case["contradicts"] and not is_shown)
        ):
            print(f"shown {is_shown}, found {is_found}: {case['old']!r} and {case['new']!r}")
    print(f"| {name} | pairs | shown at the write | contradiction | similar | duplicate |")
    print("|---|--:|--:|--:|--:|--:|")
    for group in sorted({group for group, _ in counts} - {"all"}):
        total = counts[group, "pairs"]
        numbers = (counts[group, what] for what in ("shown", "contradicts", "related", "same"))
        print(f"| {group} | {total} | {' | '.join(f'{n} ({n / total:.0%})' for n in numbers)} |")
    print(f"\nA write lists {counts['all', 'listed'] / len(cases):.1f} facts on average.\n")


def false_pairs(sources: list[str], show_errors: bool) -> None:
    """Real sets of facts, taken to hold no contradiction. A folder gives all its rule files.

    Then the development set's newer facts, which are about other projects, are written there.
    """
    print("| facts from | facts | contradictions | similar | duplicates | writes that show any |")
    print("|---|--:|--:|--:|--:|--:|")
    for source in (EXAMPLE, TEAM, *map(Path, sources)):
        with empty_vault() as vault:
            _fill(vault, source)
            size, found = len(vault.list_facts()), vault.similar_pairs()
            relations = Counter(pair["relation"] for pair in found)
            cells = [size, *(relations[each] for each in ("contradicts", "related", "same"))]
            name = source.name if source.is_dir() else source.parent.name
            noise = f" {_noise(vault)} |" if sources else ""
            print(f"| {name} | {' | '.join(map(str, cells))} |{noise}")
            for pair in found if show_errors else ():
                print(pair["relation"], [fact["content"] for fact in pair["facts"]])


def _fill(vault: Vault, source: Path) -> None:
    project = Path(vault.path).parent
    if source == EXAMPLE:
        for text in example_facts():
            vault.remember(text)
    elif source.is_dir():
        left_out = shutil.ignore_patterns(".git", ".mpfs")
        shutil.copytree(source, project, ignore=left_out, dirs_exist_ok=True)
        vault.import_files([str(project)])
    else:
        copy = project / ("AGENTS.md" if source.suffix == ".md" else "f.jsonl")
        vault.import_files([str(shutil.copyfile(source, copy))])


def _noise(vault: Vault) -> str:
    texts = [case["new"] for case in labelled("development") if case["kind"] != "in-longer-fact"]
    showing = 0
    for text in texts:
        fact = vault.remember(text)
        showing += bool(fact.similar)
        vault.forget(fact.ref)
    return f"{showing} of {len(texts)}"


def scale() -> None:
    """CPU time of a whole `mpfs check` just after a write, and of the median write."""
    print("| facts | `check`, CPU s | again, unchanged | `remember`, CPU ms | of which `similar` |")
    print("|--:|--:|--:|--:|--:|")
    for size in (1000, 10_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name) / "project"
            workload.repository(folder, workload.facts(size))
            with Vault.open(folder / ".mpfs") as vault:
                writes = [_timed_write(vault, text) for _, text in workload.facts(41, seed=2)][1:]
            checks = [_cpu_of_check(folder), _cpu_of_check(folder)]
        whole, part = (1000 * statistics.median(times) for times in zip(*writes, strict=True))
        print(f"| {size:,} | {checks[0]:.2f} | {checks[1]:.2f} | {whole:.1f} | {part:.1f} |")


def _timed_write(vault: Vault, text: str) -> tuple[float, float]:
    from mpfs.contradictions import similar

    attach, spent = similar.attach, []

    def timed(*given: object) -> None:
        start = time.process_time()
        attach(*given)
        spent.append(time.process_time() - start)

    similar.attach, start = timed, time.process_time()
    try:
        vault.remember(text, scope="shared")
    finally:
        similar.attach = attach
    return time.process_time() - start, spent[0]


def _cpu_of_check(folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([workload.MPFS, "check"], cwd=folder, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--set", choices=["development", "reported", "fresh"], default="reported")
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--also", nargs="*", default=[], metavar="FILE")
    parser.add_argument("--scale", action="store_true")
    given = parser.parse_args()
    if given.errors and given.set != "development":
        parser.error("only the development set's errors may be read; add --set development")
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"MPFS_HOME": home, "MPFS_EMBEDDING_MODEL": "none"}
        if given.scale:
            scale()
        else:
            pairs(given.set, given.errors)
            false_pairs(given.also, given.errors)


if __name__ == "__main__":
    main()
