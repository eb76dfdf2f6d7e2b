"""Who is asking, by which clock, and where their warnings go."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from mpfs.index.index import Progress
from mpfs.model import fields
from mpfs.runtime.options import Options

# What clients set in their agent's shell. Those that a user sets, as CODEX_HOME, are no sign.
SHELL_SIGNS = {
    "CLAUDECODE": "claude-code",
    "GEMINI_CLI": "gemini",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "COPILOT_CLI": "copilot",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "AUGMENT_AGENT": "augment",
    "AI_AGENT": "agent",
}


class Notices:
    """Warnings and progress for one reader. With no `warn`, they go to the logger `mpfs`."""

    def __init__(
        self, warn: Callable[[str], None] | None = None, progress: Progress | None = None
    ) -> None:
        self.warn = warn or _log
        self.progress: Progress = progress or (lambda label, done, total: None)
        self.given: set[object] = set()

    def warn_once(self, message: str) -> None:
        if message not in self.given:
            self.given.add(message)
            self.warn(message)


class Caller(NamedTuple):
    agent: str
    is_owner: bool
    notices: Notices
    clock: Callable[[], float] = time.time
    acting: str = ""  # the agent or client whose writes these are; empty for a person


def identify(
    agent: str | None, options: Options, notices: Notices, clock: Callable[[], float] = time.time
) -> Caller:
    """The caller named `agent`, else `MPFS_AGENT`, else `default`."""
    named = fields.argument("agent", agent or os.environ.get("MPFS_AGENT", ""), fields.key)
    clients = (client for sign, client in SHELL_SIGNS.items() if os.environ.get(sign))
    acting = named.lower() or (next(clients, "") if options.heeds_shell else "")
    is_owner = options.unnamed_is_owner and not named
    return Caller(named.lower() or "default", is_owner, notices, clock, acting)


def _log(message: str) -> None:
    import logging

    logging.getLogger("mpfs").warning("%s", message)
