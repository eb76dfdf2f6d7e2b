"""Times mpfs at several vault sizes, beside its peers.

python benchmarks/speed.py [--sizes 1000 10000 100000] [--peers] [--plot docs/speed.svg]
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
from pathlib import Path

import workload
from mcp import Client, StdioServerParameters
from workload import MPFS, medians, milliseconds, process

from mpfs import Vault

REFERENCE = "@modelcontextprotocol/server-memory"
CALLS = 100
GRAPH_FROM = 20_000
Figures = dict[str, float]


def first_index(folder: Path, size: int) -> Figures:
    def cold() -> float:
        shutil.rmtree(Path(os.environ["MPFS_HOME"], "cache/index"), ignore_errors=True)
        return milliseconds(process(folder, MPFS, "search", "deploy"))

    taken = statistics.median(cold() for _ in range(3))
    return {"first index, ms": taken, "first index, facts a second": size / taken * 1000}


def commands(folder: Path, name: str, asked: list[str]) -> Figures:
    queries, sessions = itertools.cycle(asked), itertools.count()

    def hook() -> bytes:
        payload = json.dumps({"prompt": next(queries), "session_id": f"s{next(sessions)}"})
        return process(folder, MPFS, "hook", "UserPromptSubmit", stdin=payload)()

    works = {
        "import numpy, click": process(folder, sys.executable, "-c", "import numpy, click"),
        "mpfs search": lambda: process(folder, MPFS, "search", next(queries))(),
        "prompt hook": hook,
        "import click": process(folder, sys.executable, "-c", "import click"),
        "mpfs --help": process(folder, MPFS, "--help"),
        "mpfs expand": process(folder, MPFS, "expand", name),
        "mpfs facts inspect": process(folder, MPFS, "facts", "inspect", name),
        "grep -r": process(folder, "grep", "-ril", "OPS-17", ".mpfs"),
    }
    return {f"{label}, ms": value for label, value in medians(works, 21).items()}


def checkout(folder: Path, made: list[tuple[str, str]]) -> Figures:
    """The first search after switching to a branch on which 100 facts differ."""
    workload.git(folder, "checkout", "-qb", "other")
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


def resident_megabytes(marker: str) -> float:
    listing = ["ps", "-A", "-ww", "-o", "ppid=,rss=,args="]
    rows = (
        line.split(None, 2) for line in subprocess.check_output(listing, text=True).splitlines()
    )
    return (
        max(int(rss) for parent, rss, args in rows if int(parent) == os.getpid() and marker in args)
        / 1024
    )


async def our_server(folder: Path, size: int, asked: list[str], new: list[str]) -> Figures:
    server = StdioServerParameters(
        command=MPFS, args=["mcp-server"], cwd=folder, env=dict(os.environ)
    )
    queries: list[dict[str, object]] = [{"query": query} for query in asked]
    figures = {}
    async with Client(server) as client:
        await timed_calls(client, "recall", queries[-10:])
        if size >= GRAPH_FROM:
            figures["MCP recall, graph being built, ms"] = await timed_calls(
                client, "recall", queries[CALLS:]
            )
            while not list(Path(os.environ["MPFS_HOME"]).glob("cache/index/*/*/*.usearch")):
                await asyncio.sleep(1)
        await asyncio.sleep(1)
        figures["MCP recall, ms"] = await timed_calls(client, "recall", queries[:CALLS])
        figures["MCP remember, ms"] = await timed_calls(
            client, "remember", [{"content": text} for text in new]
        )
        after_a_write = []
        for text, query in zip(new[:20], queries[CALLS:], strict=False):
            await client.call_tool("remember", {"content": f"Again: {text}"})
            after_a_write.append(await timed_calls(client, "recall", [query]))
        figures["MCP recall straight after a write, ms"] = statistics.median(after_a_write)
        await client.call_tool("context", queries[0])
        figures["server memory, MB"] = resident_megabytes("mcp-server")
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
            "reference memory, MB": resident_megabytes("server-memory"),
        }


def graph_recall(folder: Path, asked: list[str]) -> Figures:
    """The share of the exact top 10 that search through the graph finds."""
    from mpfs.features import maintenance

    filters: dict[str, dict[str, str]] = {
        "no filter": {},
        "half of the facts": {"scope": "shared"},
        "one namespace": {"namespace": "deploy"},
    }
    for topic in workload.TOPICS[::2]:
        (folder / ".mpfs/protected").mkdir(exist_ok=True)
        (folder / f".mpfs/shared/{topic}").rename(folder / f".mpfs/protected/{topic}")
    with Vault.open(folder) as vault:
        vault.reindex()
        vault._connection.run(maintenance.prepare)

        def tops(only: dict[str, str]) -> list[set[str]]:
            return [{h.fact.id for h in vault.search(q, mode="vector", **only)} for q in asked]

        exact = {name: tops(only) for name, only in filters.items()}
        vault._connection.workspace.source.index.engines.loaded_vectors.grow_graph(lambda: True)
        return {
            f"graph finds, {name}, %": 100
            * statistics.mean(
                len(found & true) / len(true)
                for found, true in zip(tops(only), exact[name], strict=True)
            )
            for name, only in filters.items()
        }


def measure(scratch: Path, size: int, reference: Path | None) -> Figures:
    folder, made = scratch / str(size), workload.facts(size)
    workload.repository(folder, made)
    asked = workload.questions([text for _, text in made], 2 * CALLS)
    new = [text for _, text in workload.facts(CALLS, seed=4)]
    process(folder, MPFS, "reindex")()  # fetches the models
    figures = (
        first_index(folder, size) | commands(folder, made[7][0], asked) | checkout(folder, made)
    )
    figures |= asyncio.run(our_server(folder, size, asked, new))
    if reference:
        figures |= asyncio.run(reference_server(reference, made, asked, new))
    if size >= GRAPH_FROM:
        figures |= graph_recall(folder, asked)
    shutil.rmtree(folder)
    return figures


def plot(results: dict[int, Figures], target: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    panels = {
        "A running server": ("MCP recall", "MCP remember", "reference search", "reference write"),
        "A whole process": ("mpfs search", "prompt hook", "mpfs expand", "grep -r"),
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
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--peers", action="store_true", help=f"install and time {REFERENCE}")
    parser.add_argument("--plot", type=Path, help="draw time against size; needs matplotlib")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, reference = Path(name), None
        os.environ["MPFS_HOME"] = str(scratch / "home")
        if options.peers:
            subprocess.run(["npm", "install", "--silent", "--prefix", name, REFERENCE], check=True)
            reference = scratch / "node_modules/.bin/mcp-server-memory"
        results = {size: measure(scratch, size, reference) for size in options.sizes}
    print(
        "| |" + "".join(f" {size:,} facts |" for size in results) + "\n|-|" + "-:|" * len(results)
    )
    for label in dict.fromkeys(label for figures in results.values() for label in figures):
        cells = (f"{f[label]:,.1f}" if label in f else "" for f in results.values())
        print(f"| {label} | {' | '.join(cells)} |")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
