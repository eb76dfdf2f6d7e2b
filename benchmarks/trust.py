"""Larger runs than the tests make: `python benchmarks/trust.py crowd|crashes|past`."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import faults
from support import Repo

from mpfs.model.fact import Place
from mpfs.store import history


def crowd(repo, options):
    from crowd import Crowd

    run = Crowd(repo, options.each)
    run.run()
    outcome = run.outcome()
    print(outcome | {"branch switches": run.switches})
    return not outcome.pop("complaints") and len(set(outcome.values())) == 1


def crashes(repo, options):
    scene, unsound = faults.Scene(repo), 0
    for fault in options.faults or faults.FAULTS:
        counts = Counter()
        for name, write in faults.WRITES.items():
            for step, (told, state) in enumerate(faults.trials(scene, write, fault)):
                is_sound = faults.is_sound(told, state)
                counts[state if is_sound else "unsound"] += 1
                if not is_sound:
                    print(f"{name}, {fault} at step {step}: {told}", flush=True)
        print(f"{fault}: {counts.total()} trials, {dict(counts)}", flush=True)
        unsound += counts["unsound"]
    return not unsound


def past(repo, options):
    """The processor time of `facts inspect`, git's included, as a fact's past grows tenfold."""
    for kind, size in (("versions", 5000), ("commits", 2000), ("commits by hand", 2000)):
        costs = []
        for count in (size // 10, size):
            grown = Repo.create(repo.path.parent / f"{kind} {count}")
            lengthen(grown, kind, count)
            costs.append(min(cost_of_inspect(grown, count) for _ in range(3)))
        print(f"{size // 10} {kind}: {costs[0]:.2f} s; {size}: {costs[1]:.2f} s; ", end="")
        print(f"{costs[1] / costs[0]:.1f} times", flush=True)
    return True


def lengthen(repo, kind, count):
    place, stream, names = Place("shared", "", "port"), b"", []
    for version in range(1, count + 1):
        files = {place.path: f"content: Port {version}.\nversion: {version}\n".encode()}
        if kind == "commits by hand":
            files = {place.path: f"content: Port {version}.\n".encode()}
        elif version > 1:
            before = {"content": f"Port {version - 1}.", "version": version - 1}
            record = {"action": "update", "at": "2027-01-01T00:00:00Z", "fact": before}
            path, data = history.new_record(place, record, names[-1:])
            names.append(path.rpartition("/")[2])
            files[path] = data
        stream += b"commit refs/heads/long\ncommitter D <d@example.com> %d +0000\n" % version
        stream += b"data 0\n" + (b"from HEAD^0\n" if version == 1 else b"")
        for path, data in files.items():
            if kind == "versions":
                repo.fact(path, data)
            else:
                stream += b"M 100644 inline .mpfs/%b\ndata %d\n%b" % (
                    path.encode(),
                    len(data),
                    data,
                )
    if kind != "versions":
        subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
        repo.git("checkout", "-q", "long")
        repo.git("repack", "-adfq")


def cost_of_inspect(repo, events):
    before = sum(os.times()[2:4])
    shown = repo.process("facts", "inspect", "port", "--json")
    assert len(shown.json["history"]) == events
    return sum(os.times()[2:4]) - before


def main():
    runs = {"crowd": crowd, "crashes": crashes, "past": past}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--each", type=int, default=40, help="facts for each server to add")
    parser.add_argument("--faults", nargs="+", choices=faults.FAULTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        os.environ.update(HOME=folder, TMPDIR=folder, MPFS_HOME=f"{folder}/home")
        os.environ.update(MPFS_EMBEDDING_MODEL="none", MPFS_TOKENIZER="estimate")
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return 0 if runs[options.run](Repo.create(Path(folder, "repo")), options) else 1


if __name__ == "__main__":
    sys.exit(main())
