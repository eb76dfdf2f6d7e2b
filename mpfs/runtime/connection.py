"""A caller's way into a workspace. Each call through it is one request."""

import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from mpfs.index.tracker import Progress
from mpfs.runtime.caller import Caller, Notices, identify
from mpfs.runtime.options import Options
from mpfs.runtime.request import Request
from mpfs.runtime.workspace import Workspace
from mpfs.store.layout import Layout, find
from mpfs.store.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


class Connection:
    """Runs one caller's requests. It is safe between threads, and many may share a workspace."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self.workspace, self.caller = workspace, caller
        self.layout = workspace.source.layout

    @classmethod
    def open(
        cls,
        layout: Layout,
        options: Options,
        agent: str | None = None,
        notices: Notices | None = None,
        clock: Callable[[], float] = time.time,
    ) -> "Connection":
        """A connection to a workspace of its own."""
        caller = identify(agent, options, notices or Notices(), clock)
        opened = cls(Workspace(layout, options, caller), caller)
        opened.settings()
        return opened

    def settings(self) -> Settings:
        """The settings as their files have them now."""
        with self.workspace.lock:
            settings = self.workspace.source.read_settings()
            for remark in settings.remarks:
                self.caller.notices.warn_once(str(remark))
            return settings

    def run(
        self, feature: Callable[Concatenate[Request, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.workspace.lock:
            self.settings()
            request = Request(self.workspace, self.workspace.source, self.caller)
            return request.run(lambda it: feature(it, *args, **kwargs))


def connect(
    options: Options,
    path: str | None,
    agent: str | None,
    warn: Callable[[str], None],
    progress: Progress | None = None,
    *,
    start: str | None = None,
) -> Connection:
    """Open the vault at `path`, else the nearest from `start` upward."""
    found = find(path, start, or_personal=True)
    return Connection.open(found, options, agent, Notices(warn, progress))
