"""How the cost of importing a rule file grows with its length.

    python benchmarks/importing.py

Prints the CPU seconds of a first import, and of a sync after every tenth rule was reworded.
"""

import contextlib
import random
import subprocess
import tempfile
import time
from pathlib import Path

from mpfs import Vault

SIZES = (500, 5000)
VERBS = ("Use", "Never call", "Prefer", "Document", "Review", "Rename")


def rule_file(lines: int, *, is_reworded: bool = False) -> str:
    chance = random.Random(1)
    text = []
    for number in range(lines):
        words = " ".join(f"w{chance.randrange(4000)}" for _ in range(9))
        if number % 20 == 0:
            text.append(f"## Part {number}")
        elif number % 20 == 10:
            text.append(f"\nIn `src/m{number}/`, before `make t{number}`:")
        else:
            ending = " now" if is_reworded and number % 10 == 1 else ""
            text.append(f"- {chance.choice(VERBS)} {words}{ending}.")
    return "\n".join(text)


def measure(lines: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        subprocess.run(["git", "init", "-q"], check=True)
        seconds = []
        with Vault.init(".mpfs", default_scope="shared") as vault:
            for is_sync in (False, True):
                Path("AGENTS.md").write_text(rule_file(lines, is_reworded=is_sync))
                start = time.process_time()
                vault.import_files("AGENTS.md", sync=is_sync)
                seconds.append(time.process_time() - start)
    return seconds[0], seconds[1]


if __name__ == "__main__":
    measure(50)  # so that loading libraries counts for neither size
    small, large = map(measure, SIZES)
    for name, few, many in zip(("import", "sync"), small, large, strict=True):
        print(f"{name}: {few:.2f} s, and {many:.2f} s for ten times the lines: {many / few:.1f}x")
