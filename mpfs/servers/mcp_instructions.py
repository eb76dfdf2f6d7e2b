"""The server's instructions, which carry the `always` facts to a client that has no hooks."""

import os
import re
import threading

from mpfs import limits
from mpfs.delivery import render
from mpfs.delivery.render import Entry
from mpfs.errors import MpfsError
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.lookup.triggers import Applying
from mpfs.runtime.request import Request
from mpfs.servers.host import Host, say
from mpfs.servers.mcp_schema import INSTRUCTIONS
from mpfs.store import disk
from mpfs.text.display import count

_BYTES = 2_040  # Claude Code cuts instructions at 2 KB
_MOST_TRIED = 200
_PATIENCE = 3.0  # seconds that a client's handshake may wait for the index
_ASK = "Call `context` before any task: it gives"


def instructions(host: Host) -> str:
    if problem := host.problem():
        return f"This server has nothing to offer: {problem}."
    if _has_start_hook():
        return INSTRUCTIONS
    texts = [f"{INSTRUCTIONS}\n{_ASK} the rules that always hold."]

    def read() -> None:
        try:
            texts.append(host.connection().run(_with_rules))
        except MpfsError as error:
            say(str(error))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_PATIENCE)
    return texts[-1]


def _with_rules(request: Request) -> str:
    """Whole facts only, the most important first. The others are counted."""
    if not request.settings.inject:
        return INSTRUCTIONS
    rows = Applying(request, everywhere(request)).always()
    entries = [*map(Entry, facts_of(request, rows[:_MOST_TRIED]))]

    def text(given: list[Entry]) -> str:
        left = len(rows) - len(given)
        note = f"{_ASK} {count(left, 'more rule' if given else 'rule')} for all work."
        parts = [INSTRUCTIONS, render.markdown(given), note if left else ""]
        return "\n".join(filter(None, parts))

    if len(text(entries).encode()) <= _BYTES:
        return text(entries)
    kept: list[Entry] = []
    for entry in entries:
        if len(text([*kept, entry]).encode()) <= _BYTES:
            kept.append(entry)
    return text(kept)


def _has_start_hook() -> bool:
    """Whether this is Claude Code or Gemini CLI, in a project whose hooks give the same facts."""
    if os.environ.get("GEMINI_CLI"):
        file = ".gemini/settings.json"  # it starts its servers in the project
    elif project := os.environ.get("CLAUDE_PROJECT_DIR"):
        file = f"{project}/.claude/settings.json"
    else:
        return False
    try:
        settings = disk.read(file, limits.SETTINGS_BYTES)
    except (MpfsError, OSError):
        return False
    return re.search(rb"\bmpfs hook SessionStart\b", settings or b"") is not None
