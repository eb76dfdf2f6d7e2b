"""Do the rules that a task needs reach the agent, and at what cost beside pasting the file?

    python benchmarks/replay.py [--start-budget TOKENS] [FOLDER...]

A folder holds a project's `rules.md`, its file names in `paths.txt`, and `tasks.jsonl`. A task has
a `prompt`, the `files` that it reads and edits, its `commands`, and the ranges of lines that it
`needs`. Each is played as a new conversation through the hooks that `setup claude-code` writes.
"""

import argparse
import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

SAMPLE = Path(__file__).parent / "data" / "tile-server"
ENOUGH = 0.8  # of a rule's pairs of neighbouring words
CLIENT_CHARS = 10_000


class Project:
    def __init__(self, top: Path, folder: Path, start_budget: str) -> None:
        self.top = top
        for name in (folder / "paths.txt").read_text(encoding="utf-8").splitlines():
            is_config = re.search(r"(\.git\w+|settings\.json|mcp\.json|(AGENTS|CLAUDE)\.md)$", name)
            if not is_config:
                (top / name).parent.mkdir(parents=True, exist_ok=True)
                (top / name).touch()
        self.run("git init -q && mpfs init --default-scope shared")
        settings = (
            f'format = 1\n[memory]\ndefault_scope = "shared"\nstart_budget = "{start_budget}"\n'
        )
        (top / ".mpfs/mpfs.toml").write_text(settings)
        (top / "AGENTS.md").write_bytes((folder / "rules.md").read_bytes())
        self.run("mpfs import AGENTS.md && rm AGENTS.md && mpfs setup claude-code && mpfs reindex")
        self._hooks = json.loads((top / ".claude/settings.json").read_text())["hooks"]

    def run(self, command: str | list[str], stdin: str = "") -> str:
        how = {"cwd": self.top, "input": stdin, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(command, shell=isinstance(command, str), check=True, **how).stdout

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """A server answers the hooks, as an agent's would. That only saves time."""
        with subprocess.Popen(["mpfs", "watch"], cwd=self.top, stderr=subprocess.PIPE) as server:
            server.stderr.readline()
            try:
                yield
            finally:
                server.terminate()

    def told(self, session: str, event: str, said: dict) -> str:
        payload = json.dumps(
            said | {"session_id": session, "cwd": str(self.top), "hook_event_name": event}
        )
        subject = said.get("tool_name", said.get("source", ""))
        texts = []
        for group in self._hooks.get(event, []):
            if re.fullmatch(group.get("matcher", "").strip("*") or ".*", subject):
                for hook in group["hooks"]:
                    command = (
                        [hook["command"], *hook["args"]] if "args" in hook else hook["command"]
                    )
                    texts.append(_for_the_model(self.run(command, payload))[:CLIENT_CHARS])
        return "".join(texts)


def _for_the_model(output: str) -> str:
    if not output.startswith("{"):
        return output
    answer = json.loads(output).get("hookSpecificOutput", {})
    return answer.get("additionalContext") or answer.get("permissionDecisionReason", "")


def events(top: Path, task: dict) -> Iterator[tuple[str, dict]]:
    yield "UserPromptSubmit", {"prompt": task["prompt"]}
    uses = [(tool, {"file_path": str(top / f)}) for f in task["files"] for tool in ("Read", "Edit")]
    for tool, given in uses + [("Bash", {"command": command}) for command in task["commands"]]:
        yield "PreToolUse", {"tool_name": tool, "tool_input": given}
        yield "PostToolUse", {"tool_name": tool, "tool_input": given}


def word_pairs(text: str) -> set[tuple[str, str]]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return set(itertools.pairwise(words))


def measure(folder: Path, start_budget: str) -> dict[str, float]:
    rules = (folder / "rules.md").read_text(encoding="utf-8")
    tasks = map(json.loads, (folder / "tasks.jsonl").read_text(encoding="utf-8").splitlines())
    seen: dict[str, list[float]] = {"arrived": [], "cost": [], "at the start": [], "silent": []}
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch).resolve(), folder, start_budget)
        with project.watched():
            for number, task in enumerate(tasks):
                start = project.told(str(number), "SessionStart", {"source": "startup"})
                later = "".join(project.told(str(number), *e) for e in events(project.top, task))
                if not task["needs"]:
                    seen["silent"].append(not later.strip())
                    continue
                seen["cost"].append(len(start + later) / len(rules))
                seen["at the start"].append(len(start) / len(rules))
                given = word_pairs(start + later)
                for first, last in task["needs"]:
                    needed = word_pairs("\n".join(rules.split("\n")[first - 1 : last]))
                    seen["arrived"].append(len(needed & given) >= ENOUGH * len(needed))
    return {name: mean(values) for name, values in seen.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="*", type=Path, default=[SAMPLE])
    parser.add_argument("--start-budget", default="auto")
    given = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    rows = {folder.name: measure(folder, given.start_budget) for folder in given.folders}
    names = [*next(iter(rows.values()))]
    rows["mean"] = {name: mean(row[name] for row in rows.values()) for name in names}
    print(f"| | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for label, row in rows.items():
        print(f"| {label} | {' | '.join(f'{row[name]:.2f}' for name in names)} |")


if __name__ == "__main__":
    main()
