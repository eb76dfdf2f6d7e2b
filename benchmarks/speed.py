"""Times mpfs at several vault sizes, beside its peers.

python benchmarks/speed.py [--sizes 1000 10000 100000] [--peers] [--plot FILE]
python benchmarks/speed.py --quick [--keep FOLDER]
"""

import argparse
import asyncio
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import quick_vectors
import workload
from mcp import Client, StdioServerParameters
from workload import MPFS, hook, medians, milliseconds, process

from mpfs import Vault

REFERENCE = "@modelcontextprotocol/server-memory"
CALLS = 100
MADE_UP_VECTORS_FROM = 20_000
Figures = dict[str, float]
BASELINE = "import numpy, click"
RULE_HOOKS = ("start", "prompt", "read", "edit", "command")
# Times differ between machines and moments, so the targets are for these quotients.
RATIOS = [
    ("prompt hook beside a server", f"{BASELINE}, beside a server"),
    ("file hook beside a server", f"{BASELINE}, beside a server"),
    ("command hook beside a server", f"{BASELINE}, beside a server"),
    ("start hook beside a server", f"{BASELINE}, beside a server"),
    *((f"{name} hook on rules", f"{BASELINE}, on rules") for name in RULE_HOOKS),
    ("prompt hook", BASELINE),
    ("mpfs search", BASELINE),
    ("MCP recall", "reference search"),
    ("MCP remember", "reference write"),
    ("MCP recall straight after a write", "MCP recall"),
]


def first_index(folder: Path, size: int) -> Figures:
    def cold() -> float:
        shutil.rmtree(Path(os.environ["MPFS_HOME"], "cache/index"), ignore_errors=True)
        return milliseconds(process(folder, MPFS, "search", "deploy"))

    taken = statistics.median(cold() for _ in range(3))
    return {"first index, ms": taken, "first index, facts a second": size / taken * 1000}


def commands(folder: Path, name: str, asked: list[str], is_quick: bool) -> Figures:
    queries = itertools.cycle(asked)
    works = {
        BASELINE: process(folder, sys.executable, "-c", BASELINE),
        "mpfs search": lambda: process(folder, MPFS, "search", next(queries))(),
        "prompt hook": hook(folder, "UserPromptSubmit", ({"prompt": each} for each in asked)),
    }
    if not is_quick:
        works |= {
            "import click": process(folder, sys.executable, "-c", "import click"),
            "mpfs --help": process(folder, MPFS, "--help"),
            "mpfs expand": process(folder, MPFS, "expand", name),
            "mpfs facts inspect": process(folder, MPFS, "facts", "inspect", name),
            "grep -r": process(folder, "grep", "-ril", "OPS-17", ".mpfs"),
        }
    times = medians(works, 7 if is_quick else 21)
    return {f"{label}, ms": value for label, value in times.items()}


def hooks_beside_a_server(folder: Path, asked: list[str]) -> Figures:
    reads = (
        {"tool_name": "Read", "tool_input": {"file_path": f"src/{topic}/client.py"}}
        for topic in workload.TOPICS
    )
    runs = (
        {"tool_name": "Bash", "tool_input": {"command": f"pytest tests/{topic} -q"}}
        for topic in workload.TOPICS
    )
    hooks = {
        "prompt": hook(folder, "UserPromptSubmit", ({"prompt": each} for each in asked)),
        "file": hook(folder, "PostToolUse", reads),
        "command": hook(folder, "PreToolUse", runs),
        "start": hook(folder, "SessionStart", [{"source": "startup"}]),
    }
    works = {f"{name} hook beside a server": work for name, work in hooks.items()}
    works[f"{BASELINE}, beside a server"] = process(folder, sys.executable, "-c", BASELINE)
    figures = {f"{label}, ms": value for label, value in medians(works, 21).items()}
    answered = statistics.mean(bool(hooks["prompt"]()) for _ in range(20))
    return figures | {"prompt hooks that gave a fact, %": 100 * answered}


async def hooks_on_rules(folder: Path) -> Figures:
    """Hooks beside a server, on imported rules with checks. Each round is a new conversation."""
    asked = workload.rule_repository(folder)
    process(folder, MPFS, "reindex")()
    baseline, times, answers = process(folder, sys.executable, "-c", BASELINE), [], []

    def timed(event: str, **payload: object) -> float:
        sent = json.dumps({"session_id": session, "cwd": str(folder), **payload})
        run = process(folder, MPFS, "hook", event, stdin=sent)
        return milliseconds(lambda: answers.append(run()))

    async with Client(server_in(folder)) as client:
        await client.call_tool("recall", {"query": asked[0]})
        await caught_up()
        for prompt, topic in zip(asked, itertools.cycle(workload.TOPICS)):
            session, file = uuid.uuid4().hex, {"file_path": f"{folder}/src/{topic}/client.py"}
            edit = file | {"old_string": "return 7\n", "new_string": "return load(7)\n"}
            command = {"command": f"pytest tests/{topic} -q"}
            times.append(
                [
                    timed("SessionStart", source="startup"),
                    timed("UserPromptSubmit", prompt=prompt),
                    timed("PreToolUse", tool_name="Read", tool_input=file),
                    timed("PreToolUse", tool_name="Edit", tool_input=edit),
                    timed("PreToolUse", tool_name="Bash", tool_input=command),
                    milliseconds(baseline),
                ]
            )
    names = [*(f"{name} hook on rules, ms" for name in RULE_HOOKS), f"{BASELINE}, on rules, ms"]
    figures = dict(zip(names, map(statistics.median, zip(*times, strict=True)), strict=True))
    return figures | {"hooks on rules that gave one, %": 100 * statistics.mean(map(bool, answers))}


def server_in(folder: Path) -> StdioServerParameters:
    return StdioServerParameters(command=MPFS, args=["mcp-server"], cwd=folder, env={**os.environ})


def checkout(folder: Path, made: list[tuple[str, str]]) -> Figures:
    """The first search after switching to a branch on which 100 facts differ."""
    workload.git(folder, "checkout", "-qB", "other")
    changed = zip(made[:: len(made) // 100], workload.facts(100, seed=3), strict=True)
    workload.write_facts(folder, ((name, text) for (name, _), (_, text) in changed))
    workload.commit(folder)
    search, fresh, warm = process(folder, MPFS, "search", "deploy"), [], []
    search()
    for branch in ("main", "other") * 3:
        workload.git(folder, "checkout", "-q", branch)
        fresh.append(milliseconds(search) - milliseconds(search))
    with Vault.open(folder) as vault:
        for branch in ("main", "other") * 4:
            workload.git(folder, "checkout", "-q", branch)
            time.sleep(0.5)
            warm.append(milliseconds(lambda: vault.search("deploy")))
    return {
        "checkout, added to a command, ms": statistics.median(fresh),
        "checkout, open vault, ms": statistics.median(warm[2:]),
    }


async def timed_calls(client: Client, tool: str, calls: list[dict[str, object]]) -> float:
    times = []
    for arguments in calls:
        started = time.perf_counter()
        result = await client.call_tool(tool, arguments)
        times.append((time.perf_counter() - started) * 1000)
        assert not result.is_error, result
    return statistics.median(times)


async def caught_up() -> None:
    """Wait until the server has no work left."""
    while True:
        before = workload.child("mcp-server", "time")
        await asyncio.sleep(3)
        if workload.child("mcp-server", "time") == before:
            return


async def our_server(folder: Path, asked: list[str], new: list[str]) -> Figures:
    queries: list[dict[str, object]] = [{"query": query} for query in asked]
    figures = {}
    async with Client(server_in(folder)) as client:
        await timed_calls(client, "recall", queries[-10:])
        await caught_up()
        figures["MCP recall, ms"] = await timed_calls(client, "recall", queries[:CALLS])
        figures |= hooks_beside_a_server(folder, asked)
        figures["MCP remember, ms"] = await timed_calls(
            client, "remember", [{"content": text} for text in new]
        )
        after_a_write = []
        for text, query in zip(new[:20], queries[CALLS:], strict=False):
            await client.call_tool("remember", {"content": f"Again: {text}"})
            after_a_write.append(await timed_calls(client, "recall", [query]))
        figures["MCP recall straight after a write, ms"] = statistics.median(after_a_write)
        await client.call_tool("context", queries[0])
        figures["server memory, MB"] = workload.resident_megabytes("mcp-server")
    return figures


async def reference_server(
    program: Path, made: list[tuple[str, str]], asked: list[str], new: list[str]
) -> Figures:
    def entity(name: str, text: str) -> dict[str, object]:
        return {"name": name, "entityType": "fact", "observations": [text]}

    store = program.parents[2] / "memory.jsonl"
    store.write_text("\n".join(json.dumps({"type": "entity", **entity(*fact)}) for fact in made))
    environment = {**os.environ, "MEMORY_FILE_PATH": str(store)}
    # It matches substrings, so it is asked for words that stand together in a fact.
    queries: list[dict[str, object]] = [{"query": q[22:-1]} for q in asked[:CALLS]]
    writes: list[dict[str, object]] = [{"entities": [entity(text[:40], text)]} for text in new]
    async with Client(StdioServerParameters(command=str(program), env=environment)) as client:
        await timed_calls(client, "search_nodes", queries[:10])
        return {
            "reference search, ms": await timed_calls(client, "search_nodes", queries),
            "reference write, ms": await timed_calls(client, "create_entities", writes),
            "reference memory, MB": workload.resident_megabytes("server-memory"),
        }


def measure(scratch: Path, size: int, reference: Path | None, is_quick: bool) -> Figures:
    folder, made = scratch / str(size), workload.facts(size)
    workload.repository(folder, made)
    asked = workload.questions([text for _, text in made], 2 * CALLS)
    new = [text for _, text in workload.facts(20 if is_quick else CALLS, seed=4)]
    if is_quick or size >= MADE_UP_VECTORS_FROM:
        quick_vectors.fill(folder)
    process(folder, MPFS, "reindex")()  # fetches the models, and embeds every fact
    figures = commands(folder, made[7][0], asked, is_quick)
    figures |= asyncio.run(our_server(folder, asked, new))
    if reference:
        figures |= asyncio.run(reference_server(reference, made, asked, new))
    if not is_quick:
        figures |= checkout(folder, made) | first_index(folder, size)
    return with_ratios(figures)


def with_ratios(figures: Figures) -> Figures:
    for ours, other in RATIOS:
        if f"{other}, ms" in figures:
            label = f"{ours}, over {BASELINE if other.startswith(BASELINE) else other}"
            figures[label] = figures[f"{ours}, ms"] / figures[f"{other}, ms"]
    return figures


def print_table(columns: dict[str, Figures]) -> None:
    print(f"| | {' | '.join(columns)} |\n|-|" + "-:|" * len(columns))
    for label in dict.fromkeys(label for figures in columns.values() for label in figures):
        digits = 2 if ", over " in label else 1
        cells = (f"{f[label]:,.{digits}f}" if label in f else "" for f in columns.values())
        print(f"| {label} | {' | '.join(cells)} |")
    print()


def plot(results: dict[int, Figures], target: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    panels = {
        "A running server": ("MCP recall", "MCP remember", "reference search", "reference write"),
        "A whole process": ("mpfs search", "prompt hook", "prompt hook beside a server", "grep -r"),
    }
    figure, axes = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for axis, (title, names) in zip(axes, panels.items(), strict=True):
        for name in (name for name in names if f"{name}, ms" in results[min(results)]):
            times = [figures[f"{name}, ms"] for figures in results.values()]
            is_peer = name.startswith(("reference", "grep"))
            axis.loglog(list(results), times, "o--" if is_peer else "o-", label=name)
        axis.set(title=title, xlabel="facts", ylabel="median, ms")
        axis.legend()
    figure.savefig(target, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", help="default: 1000 10000 100000")
    parser.add_argument("--quick", action="store_true", help="only the targets, at 10,000 facts")
    parser.add_argument("--keep", type=Path, help="keep the vaults and caches here for another run")
    parser.add_argument("--peers", action="store_true", help=f"install and time {REFERENCE}")
    parser.add_argument("--plot", type=Path, help="draw time against size; needs matplotlib")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, reference = (options.keep or Path(name)).resolve(), None
        os.environ["MPFS_HOME"] = str(scratch / "home")
        if options.peers:
            subprocess.run(["npm", "install", "--silent", "--prefix", name, REFERENCE], check=True)
            reference = Path(name, "node_modules/.bin/mcp-server-memory")
        sizes = options.sizes or ([10_000] if options.quick else [1000, 10_000, 100_000])
        results = {size: measure(scratch, size, reference, options.quick) for size in sizes}
        on_rules = with_ratios(asyncio.run(hooks_on_rules(scratch / "rules")))
    print_table({f"{size:,} facts": figures for size, figures in results.items()})
    print_table({"imported rules": on_rules})
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
