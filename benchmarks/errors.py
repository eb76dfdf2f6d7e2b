"""Do known errors bring their fixes, and what do they cost a hook?

    python benchmarks/errors.py [FOLDER]

A folder holds `fixes.jsonl`, of `key`, `content` and the pasted `error`, and `failures.jsonl`, of
`output` and the key of its `fix` or null. The timing needs no folder.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mpfs import Vault

MPFS = str(Path(sys.executable).with_name("mpfs"))
SHAPES = (
    "ModuleNotFoundError: No module named '{}'",
    "error: cannot open the {} registry because its lock is held by another process",
    "Error: Cannot find module '{}'",
    "fatal: the remote {} has hung up before the pack was complete",
)


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def accuracy(folder: Path, top: str) -> None:
    with Vault.init(f"{top}/.mpfs", default_scope="shared") as vault:
        for fix in records(folder / "fixes.jsonl"):
            vault.remember(fix["content"], key=fix["key"], on_error=fix["error"])
        failures = records(folder / "failures.jsonl")
        given = [[fact.id for fact in vault.inject(error=it["output"]).facts] for it in failures]
    pairs = list(zip(failures, given, strict=True))
    repeats = [ids == [it["fix"]] for it, ids in pairs if it["fix"]]
    others = [not ids for it, ids in pairs if not it["fix"]]
    print(f"right for {sum(repeats)} of {len(repeats)}; silent on {sum(others)} of {len(others)}")


def seconds(command: list[str], top: str, sent: str = "") -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=top, input=sent, text=True, capture_output=True, check=True)
    return time.perf_counter() - began


def speed(top: str) -> None:
    """A command's hook beside a server, with 1,000 known errors and 10,000 characters of output."""
    chance = random.Random(1)
    names = ["".join(chance.choices("bdgklmnprstaeiou", k=9)) for _ in range(1_100)]
    errors = [SHAPES[number % len(SHAPES)].format(name) for number, name in enumerate(names)]
    with Vault.init(f"{top}/.mpfs", default_scope="shared") as vault:
        fixes = zip(names[:1_000], errors, strict=False)
        vault.import_facts({"content": f"Install {name}.", "on_error": it} for name, it in fixes)
        vault.reindex()
    noise = "".join(f"compiling src/{name}.c into build/{name}.o\n" for name in names)[:9_900]
    endings = {"a known error": errors[:40], "another": errors[1_000:1_040], "none": [""] * 40}
    with subprocess.Popen([MPFS, "watch"], cwd=top, stderr=subprocess.PIPE) as server:
        server.stderr.readline()
        for label, lines in endings.items():
            ratios = []
            for line in lines:
                call = {"tool_input": {"command": "make"}, "tool_response": noise + line}
                sent = json.dumps({"session_id": label, "tool_name": "Bash"} | call)
                unit = seconds([sys.executable, "-c", "import numpy, click"], top)
                ratios.append(seconds([MPFS, "hook", "PostToolUse"], top, sent) / unit)
            print(f"output with {label}: {statistics.median(ratios):.2f} of import numpy, click")
        server.terminate()


def main() -> None:
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as top:
            accuracy(Path(folder), top)
    with tempfile.TemporaryDirectory() as top:
        speed(top)


if __name__ == "__main__":
    main()
