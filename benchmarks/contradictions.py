"""How well writes and `check` find facts that cannot both hold.

python benchmarks/contradictions.py                    the reported half of the labelled pairs
python benchmarks/contradictions.py --half development --errors
python benchmarks/contradictions.py --also facts.jsonl AGENTS.md    false pairs in your own files
python benchmarks/contradictions.py --scale            the cost of `check` and of a write
python benchmarks/contradictions.py --nli              a cross-encoder on the same pairs

The pairs are model-labelled. Tune on the development half, and leave the other's errors unread.
"""

import argparse
import contextlib
import json
import os
import resource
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


def labelled(half: str) -> list[dict]:
    lines = (DATA / f"contradictions/{half}.jsonl").read_text(encoding="utf-8").splitlines()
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


def alarms(vault: Vault) -> list[dict]:
    return [finding for finding in vault.check() if finding["code"] == "contradiction"]


def pairs(half: str, show_errors: bool) -> None:
    """Every older fact is in one vault with two teams' facts. Then each newer one is written."""
    cases = labelled(half)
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
        messages = [finding["message"] for finding in alarms(vault)]
    for case, (fact, is_shown) in zip(cases, written, strict=True):
        both = (f"{ref} says" for ref in (fact.ref, refs[case["old"]]))
        is_found = bool(set.intersection(*({m for m in messages if said in m} for said in both)))
        label = "contradictions" if case["contradicts"] else "near misses"
        for group in (label, f"{label}: {case['kind']}"):
            counts.update({(group, "pairs"): 1, (group, "shown"): is_shown})
            counts[group, "found"] += is_found
        if show_errors and (
            is_found != case["contradicts"]
            or is_found > is_shown
            or (case["contradicts"] and not is_shown)
        ):
            print(f"shown {is_shown}, found {is_found}: {case['old']!r} and {case['new']!r}")
    print(f"| {half} half | pairs | shown at the write | reported by `check` |\n|---|--:|--:|--:|")
    for group in sorted({group for group, _ in counts} - {"all"}):
        total, shown, found = (counts[group, what] for what in ("pairs", "shown", "found"))
        print(
            f"| {group} | {total} | {shown} ({shown / total:.0%}) | {found} ({found / total:.0%}) |"
        )
    print(f"\nA write lists {counts['all', 'listed'] / len(cases):.1f} facts on average.\n")


def false_pairs(files: list[str], show_errors: bool) -> None:
    """Real sets of facts, taken to hold no contradiction."""
    print("| facts from | facts | pairs reported |\n|---|--:|--:|")
    for file in (None, str(TEAM), *files):
        with Vault.open(EXAMPLE) if file is None else empty_vault() as vault:
            if file:
                copy = Path(vault.path).with_name(
                    "AGENTS.md" if file.endswith(".md") else "f.jsonl"
                )
                copy.write_bytes(Path(file).read_bytes())
                vault.import_files([str(copy)])
            found = alarms(vault)
            name = Path(file).parent.name if file else EXAMPLE.name
            print(f"| {name} | {len(vault.list_facts())} | {len(found)} |")
            for finding in found if show_errors else ():
                print(finding["message"])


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


def cross_encoder(half: str) -> None:
    """Each pair is handed to it, read in both orders; finding the pairs would cost more."""
    import nli

    from mpfs.contradictions.claims.compare import Text, contradiction

    model, cases = nli.Model(), labelled(half)
    start = time.process_time()
    chances = [model.contradiction(case["old"], case["new"]) for case in cases]
    middle = time.process_time()
    rules = [bool(contradiction(Text(case["old"]), Text(case["new"]))) for case in cases]
    costs = [1000 * spent / len(cases) for spent in (middle - start, time.process_time() - middle)]
    both = list(zip(rules, chances, strict=True))
    judges = {
        "the rules": rules,
        **{f"the model, over {bar}": [c > bar for c in chances] for bar in (0.5, 0.9, 0.99)},
        "the rules, or the model over 0.99": [rule or chance > 0.99 for rule, chance in both],
        "the rules, and the model over 0.5": [rule and chance > 0.5 for rule, chance in both],
    }
    print("| judge | contradictions found | near misses flagged |\n|---|--:|--:|")
    for name, verdicts in judges.items():
        shares = (
            statistics.mean(
                v for v, c in zip(verdicts, cases, strict=True) if c["contradicts"] == x
            )
            for x in (True, False)
        )
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    print(f"\nCPU ms a pair: the model {costs[0]:.0f}, the rules {costs[1]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--half", choices=["development", "reported"], default="reported")
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--also", nargs="*", default=[], metavar="FILE")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--nli", action="store_true")
    given = parser.parse_args()
    if given.errors and given.half == "reported":
        parser.error("the reported half's errors stay unread; add --half development")
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"MPFS_HOME": home, "MPFS_EMBEDDING_MODEL": "none"}
        if given.scale:
            scale()
        elif given.nli:
            cross_encoder(given.half)
        else:
            pairs(given.half, given.errors)
            false_pairs(given.also, given.errors)


if __name__ == "__main__":
    main()
