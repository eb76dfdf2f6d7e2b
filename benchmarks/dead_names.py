"""Import a repository's rule files as they stood some commits ago, and list what has died since.

    python benchmarks/dead_names.py REPOSITORY [--commits 400] [--every 100]

Each finding is printed once with its fact, for a reader to judge. The repository is not changed.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from mpfs import Vault

CODES = ("names-missing", "applies-to-nothing")


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def replay(clone: Path, commits: list[str], every: int) -> None:
    """The vault is committed nowhere, so the repository's own commits can be checked out."""
    git(clone, "checkout", "-q", commits[0])
    seen = set()
    with Vault.init(clone / ".mpfs", default_scope="shared") as vault:
        vault.import_files(clone, scope="shared")
        texts = {fact.path: fact.content for fact in vault.list_facts()}
        print(f"{len(texts)} facts at {commits[0][:10]}, replayed to {commits[-1][:10]}")
        for step in [*range(0, len(commits) - 1, every), len(commits) - 1]:
            git(clone, "checkout", "-q", commits[step])
            started = time.monotonic()
            found = [each for each in vault.check() if each["code"] in CODES]
            print(f"\nAfter {step} commits: {len(found)} in {time.monotonic() - started:.1f} s")
            for each in found:
                if (each["path"], each["message"]) not in seen:
                    seen.add((each["path"], each["message"]))
                    print(f"\n* {each['path']}: {each['message']}\n{texts[each['path']]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=400, help="how many to replay")
    parser.add_argument("--every", type=int, default=100, help="commits between two checks")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"MPFS_HOME": f"{scratch}/home", "MPFS_TOKENIZER": "estimate"}
        os.environ |= {"MPFS_EMBEDDING_MODEL": "none", "MPFS_CONTEXT_MODEL": "none"}
        clone = Path(scratch, "clone")
        git(Path.cwd(), "clone", "-q", "--shared", "-n", str(given.repository), str(clone))
        listed = git(clone, "rev-list", "--first-parent", f"-{given.commits + 1}", "HEAD")
        replay(clone, listed.split()[::-1], given.every)


if __name__ == "__main__":
    main()
