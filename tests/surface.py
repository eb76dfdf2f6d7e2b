"""The public surface as sorted lines. `python tests/surface.py` adds new ones to `surface.txt`."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import click
import reference
from scripted_model import facts
from support import Repo, eventually, mcp_client

import mpfs
from mpfs.servers import sidecar
from mpfs.servers.hooks import dialects
from mpfs.store import settings

SNAPSHOT = Path(__file__).with_name("surface.txt")
# Objects whose names are the user's data.
_MAPS = ("verified", "namespaces", "by_moment", "by_folder")


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


def python():
    """A line for each parameter, so that a new one removes no line."""
    for name in mpfs.__all__:
        yield f"python {name}"
        exported = getattr(mpfs, name)
        if issubclass(exported, Exception):
            yield f"python {name} code={exported.code}"
        for base in exported.__mro__[1:]:
            if base.__name__ in mpfs.__all__:
                yield f"python {name} is a {base.__name__}"
    yield from _attributes(mpfs.Vault)
    for name, method in reference.methods().items():
        found = [p for p in inspect.signature(method).parameters.values() if p.name != "self"]
        for position, each in enumerate(found, 1):
            place = "keyword" if each.kind is each.KEYWORD_ONLY else f"#{position}"
            default = "required" if each.default is each.empty else f"default={each.default!r}"
            yield f"python Vault.{name}({each.name}) {place} {default}"


def results(vault):
    hit, *_ = vault.search("pool")
    context = vault.context("when are releases tagged")
    (chunk,) = vault.expand(context.chunks[0]["ref"])
    for each in (hit, hit.fact, chunk, context, context.facts[0], mpfs.FileError("bad", "a", 1)):
        yield from _attributes(each)


def _attributes(thing):
    kind = thing if isinstance(thing, type) else type(thing)
    inherited = {*dir(tuple), *dir(Exception)}
    return (f"python {kind.__name__}.{n}" for n in dir(thing) if n[0] != "_" and n not in inherited)


def commands():
    for context in reference.commands():
        path = context.command_path
        yield f"command {path}"
        arguments = [p for p in context.command.params if isinstance(p, click.Argument)]
        for each in context.command.params:
            if each in arguments:
                names, takes = [f"#{arguments.index(each) + 1}"], " repeats" * (each.nargs < 0)
            else:
                names = each.opts + each.secondary_opts
                takes = " VALUE" * (not each.is_flag) + " repeats" * each.multiple
            for name in names:
                yield f"command {path} {name}{takes}{' required' * each.required}"
                for choice in getattr(each.type, "choices", ()):
                    yield f"command {path} {name} accepts {choice}"


def servers(repo):
    yield from (f"sidecar {name}" for name in sidecar.OPERATIONS)
    yield from (f"hook {name}" for name in dialects.EVENTS)
    with mcp_client(repo) as server:
        tools = server.ask(server.client.list_tools).tools
    for tool in tools:
        yield f"mcp {tool.name}"
        schema = tool.input_schema
        for name, shape in schema["properties"].items():
            need = "required" if name in schema.get("required", ()) else "optional"
            kind = shape["type"] + (f" of {shape['items']['type']}" if "items" in shape else "")
            yield f"mcp {tool.name}({name}) {kind} {need}"
            yield from (f"mcp {tool.name}({name}) accepts {it}" for it in shape.get("enum", ()))


def configuration():
    defaults = settings.Settings()
    for table, names in (("memory", settings._MEMORY), ("models", settings._MODELS)):
        for name in names:
            yield f"setting [{table}] {name} default={json.dumps(getattr(defaults, name))}"
    yield from (f"setting [remembrances] {old} is {new}" for old, new in settings._PANDO.items())
    yield from (f"setting [{table}]" for table in settings._TABLES if table)


def _fields(value, path=""):
    """The path of every field in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from _fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield f"{path}.{name}"
            if name not in _MAPS:
                yield from _fields(inner, f"{path}.{name}")


class Tour:
    """Runs every command that has `--json`, in a state that fills its lists."""

    def __init__(self, repo, llm):
        self.repo, self.llm = repo, llm
        self.lines = set()

    def run(self):
        for part in (self._write, self._read, self._review, self._move_in, self._capture):
            part()
        self._merge()
        self._watch()
        self._deliver()
        self._keep_true()
        self._link()
        self._lint()
        return self.lines

    def _ask(self, command, *arguments, **how):
        result = self.repo.mpfs(*command.split(), *arguments, "--json", code=None, **how)
        assert result.out, result
        self._note(command, result.json)

    def _note(self, command, value):
        self.lines |= {f"json mpfs {command} {field}" for field in _fields(value)}

    def _write(self):
        repo, ask = self.repo, self._ask
        repo.write("README.md", "# Releases\n\nReleases are tagged from main on Tuesdays.\n")
        repo.write("pool.py", "SIZE = 10\n")
        repo.settings('[memory]\ndefault_scope = "shared"\n[knowledge]\npaths = ["README.md"]')
        ask("init")
        ask("remember", "The pool holds 10 connections.", "--key", "pool", "--about", "pool.py")
        ask("remember", "Read README.md first.", "--key", "start")
        ask("facts add", "--content", "Vans charge overnight.", "--key", "vans")
        repo.commit()
        ask("facts update", "vans", "--content", "Vans charge at noon.")
        ask("facts edit", "vans", "--from", repo.write("../draft", "content: Vans charge.\n"))
        ask("facts verify", "pool")
        ask("forget", "start")
        ask("facts restore", "start")
        ask("facts delete", "start", "--confirm")
        repo.mpfs("remember", "Tea is at four.", "--key", "tea", "--scope", "private")
        ask("facts move", "tea", "office/tea")
        ask("facts promote", "tea", "--scope", "shared")

    def _read(self):
        ask = self._ask
        for command in ("search", "facts search", "recall", "expand", "facts expand", "inject"):
            ask(command, "pool")
        for command in ("search", "recall", "context"):
            result = self.repo.mpfs(command, "pool", "--explain", "--json").json
            first = result if command == "context" else result[0]
            self._note(f"{command} --explain", dict.fromkeys(first.keys() & {"explain"}))
        ask("search --knowledge", "releases tagged", "--limit", 1)
        ask("context", "when are releases tagged")
        ask("facts compact", "pool")
        ask("facts reset-compaction", "pool")
        for command in ("facts list", "status", "gc", "reindex"):
            ask(command)

    def _review(self):
        self.repo.write("pool.py", "SIZE = 20\n")
        self._ask("facts inspect", "pool")
        self._ask("check", "--stale")
        self._ask("diff")
        self._ask("facts purge", "start", "--confirm")

    def _move_in(self):
        self.repo.write("CLAUDE.md", "@other.md\n\n- Never mock the database.\n")
        self.repo.write("bad.jsonl", '{"content": "Bikes are blue."}\n{"key": "empty"}\n')
        self._ask("import", "CLAUDE.md", "bad.jsonl")
        self._ask("export", "--history")
        self._ask("export --format agents-md")
        self._ask("setup cursor", "--dry-run")
        self._ask("setup git")

    def _capture(self):
        self.llm.will(facts("Money is stored as cents."))
        self._ask("extract", stdin="User: Money is stored as cents.\nAssistant: Noted.")
        self._ask("review")
        self._ask("review --keep", "--all")

    def _merge(self):
        repo = self.repo
        repo.commit()
        for branch, day in (("side", "Monday"), ("other", "Friday")):
            repo.git("checkout", "-q", "-b", branch, "main")
            repo.fact("shared/vans.yaml", f"content: Vans charge on {day}.\n")
            repo.commit()
        repo.git("merge", "side", check=False)
        self._ask("resolve")
        self._ask("resolve --ours")

    def _deliver(self):
        self.repo.mpfs("remember", "Use uv, never pip.", "--key", "uv", "--before", "pip")
        self._ask("inject --explain", "--command", "pip install x", "--session", "tour")
        self._ask("given", "tour", "--fact", "uv")

    def _keep_true(self):
        self._ask("remember", "SIZE is 20.", "--key", "size", "--about", "pool.py")
        self._ask("facts narrow", "size")
        self._ask("remember", "Staging uses port 5432.", "--key", "port")
        self._ask("remember", "Staging uses port 5433.", "--key", "other-port")
        self._ask("facts distinct", "port", "other-port")
        self._ask("remember", "Staging uses port 5434.", "--replaces", "port")

    def _lint(self):
        self.repo.write("a.py", "print(1)\n")
        self.repo.commit()
        self._ask("remember", "Log it.", "--checks", "{forbid: print, in: '*.py'}")
        self.repo.write("b.py", "print(2)\n")
        self._ask("lint")
        self._ask("lint --try", "{forbid: print, in: '*.py'}")
        self._ask("report")
        self._ask("lint --history", 1)

    def _link(self):
        org = Repo.create(self.repo.path.parent / "org", "shared")
        self._ask("link", "org", org.path.as_uri())
        org.mpfs("remember", "Services log as JSON.", "--key", "logs")
        org.commit()
        self._ask("pull")
        self._ask("status")
        self._ask("unlink", "org")

    def _watch(self):
        out, err = (self.repo.write(f"../watch.{name}", "") for name in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            how = {"cwd": self.repo.path, "stdout": stdout, "stderr": stderr}
            with subprocess.Popen(["mpfs", "watch", "--json"], **how) as process:
                try:
                    eventually(lambda: "Ctrl-C" in err.read_text())
                    self.repo.fact("shared/new.yaml", "content: Locks are orange.\n")
                    eventually(lambda: out.read_text().endswith("\n"))
                finally:
                    process.terminate()
        self._note("watch", json.loads(out.read_text().splitlines()[0]))


if __name__ == "__main__":
    test = [sys.executable, "-m", "pytest", SNAPSHOT.parent / "project/test_surface.py"]
    sys.exit(subprocess.run(test, env=os.environ | {"ADD_TO_SURFACE": "1"}).returncode)
