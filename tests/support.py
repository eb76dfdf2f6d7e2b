"""Real repositories and real commands for the tests."""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from mpfs import Vault
from mpfs.cli.main import run
from mpfs.store import home

DAY = 86400


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Clock:
    """Starts on 1 March 2027."""

    def __init__(self):
        self.now = 1_803_859_200.0

    def __call__(self):
        return self.now

    def advance(self, days):
        self.now += days * DAY


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.vault = self.path / ".mpfs"

    @classmethod
    def create(cls, path, default_scope="private"):
        repo = cls(path)
        repo.path.mkdir(parents=True)
        repo.git("init", "-q")
        Vault.init(repo.vault, default_scope=default_scope).close()
        repo.commit("Start")
        return repo

    @classmethod
    def from_release(cls, fixture, path):
        """A committed copy of a released vault, with the local state that came with it."""
        repo = cls(shutil.copytree(fixture / "project", path))
        for file in list(repo.path.rglob("dot*")):
            file.rename(file.with_name(file.name.removeprefix("dot")))
        repo.git("init", "-q")
        repo.commit()
        name = home.name_for(str(repo.vault / "private"))
        state = Path(os.environ["MPFS_HOME"], "data/vaults", name)
        state.mkdir(parents=True)
        for dump in fixture.glob("*.sql"):
            script = dump.read_text(encoding="utf-8").replace("{vault}", str(repo.vault))
            with contextlib.closing(sqlite3.connect(state / f"{dump.stem}.db")) as db:
                db.executescript(script)
        return repo

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def changes(self):
        return self.git("status", "--porcelain", "-uall").splitlines()

    def write(self, path, content):
        """Write a file, by its path in the repository."""
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def fact(self, path, content):
        """Write a file, by its path in the vault."""
        return self.write(f".mpfs/{path}", content)

    def settings(self, text):
        self.fact("mpfs.toml", f"format = 1\n{text}\n")

    def mpfs(self, *arguments, stdin="", code=0):
        """Run a command in this process. `code=None` accepts any exit status."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        source = io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
        with (
            contextlib.chdir(self.path),
            mock.patch.multiple(sys, stdin=source, stdout=out, stderr=err),
            mock.patch("mpfs.servers.hooks.process._GIVE_UP_AFTER", 3600),  # it would end the run
        ):
            status = run([str(argument) for argument in arguments])
        result = Result(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code in (None, status), result
        return result

    def process(self, *arguments, stdin="", code=0, **how):
        """Run a command as its own process, as a user does."""
        done = subprocess.run(
            ["mpfs", *map(str, arguments)],
            cwd=self.path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **how,
        )
        result = Result(done.returncode, done.stdout, done.stderr)
        assert code in (None, done.returncode) and "Traceback" not in done.stderr, result
        return result


def ids(results):
    """The ids of hits, facts or their JSON."""
    return [it["id"] if isinstance(it, dict) else getattr(it, "fact", it).id for it in results]


def eventually(condition, seconds=20):
    """Wait for another thread or process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def mcp_client(repo, *arguments, **how):
    """The SDK's client, talking to a real server over stdio, for use without `async`."""
    import anyio.from_thread
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command="mpfs", args=["mcp-server", *arguments], cwd=str(repo.path), env=dict(os.environ)
    )
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **how)) as client,
    ):
        yield Mcp(portal, client)


class Mcp:
    def __init__(self, portal, client):
        self.client = client
        self.ask = portal.call

    def call(self, tool, fails=False, **arguments):
        """The reply's text. `fails=None` accepts an error too."""
        result = self.ask(self.client.call_tool, tool, arguments)
        assert fails in (None, bool(result.is_error)), result
        return result.content[0].text


def hook(repo, event, *options, **payload):
    """Run a hook as Claude Code does."""
    sent = {"session_id": "one", "cwd": str(repo.path), "hook_event_name": event} | payload
    return repo.process("hook", event, *options, stdin=json.dumps(sent))


def sidecar(repo, requests, *options):
    """The answers to `requests`: pairs of op and arguments, or raw lines."""
    lines = [
        each if isinstance(each, str) else json.dumps({"id": n, "op": each[0], "args": each[1]})
        for n, each in enumerate(requests)
    ]
    out = repo.process("sidecar", *options, stdin="\n".join(lines) + "\n").out
    return [json.loads(line) for line in out.splitlines()]
