"""Usage and conversations, for facts of several vaults."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mpfs.model import layer
from mpfs.model.lifetime import Use
from mpfs.state.localdb import LocalDb
from mpfs.state.usage import Usage, session_state

# The parts of a conversation's state that have a fact's path as their key.
_BY_PATH = {"given", "shortened", "unsure", "wordings", "unmended", "counted", "used"}


class Outermost(NamedTuple):
    """The vault above all others of a repository, and the prefix that each has in the other."""

    usage: Usage
    its_prefix: str
    own_prefix: str

    def sent(self, path: str) -> str:
        return _renamed(path, add=self.own_prefix, remove=self.its_prefix)

    def received(self, path: str) -> str:
        return _renamed(path, add=self.its_prefix, remove=self.own_prefix)


class LayeredUsage(Usage):
    """Usage that sends each record to the vault that keeps it.

    A layer's private facts are counted in their own vault, where use keeps them alive.
    Conversations and their tallies are kept by the outermost vault, since an agent changes folder
    in the middle of one, and with that its nearest vault.
    """

    def __init__(self, owner: str | None, notify: Callable[[str], None]) -> None:
        super().__init__(owner, notify)
        self.layers: dict[str, Usage] = {}
        """By prefix."""
        self.outermost: Callable[[], Outermost | None] = lambda: None

    @property
    def common(self) -> LocalDb:
        outer = self.outermost()
        return outer.usage.db if outer else self.db

    def of(self, paths: Iterable[str] | None = None) -> dict[str, Use]:
        if paths is None or not self.layers:
            return super().of(paths)
        own, others = self._divided(paths)
        uses = super().of(own)
        for prefix, theirs in others.items():
            uses |= {prefix + path: use for path, use in self.layers[prefix].of(theirs).items()}
        return uses

    def touch(self, paths: Iterable[str], now: float, *, hit: bool) -> None:
        own, others = self._divided(paths)
        super().touch(own, now, hit=hit)
        for prefix, theirs in others.items():
            self.layers[prefix].touch(theirs, now, hit=hit)

    def session_text(self, agent: str, name: str) -> str | None:
        if (outer := self.outermost()) is None:
            return super().session_text(agent, name)
        text = outer.usage.session_text(agent, name)
        return text and _with_paths(text, outer.received)

    def swap_session(self, agent: str, name: str, old: str | None, new: str, now: float) -> bool:
        if (outer := self.outermost()) is None:
            return super().swap_session(agent, name, old, new, now)
        old, new = old and _with_paths(old, outer.sent), _with_paths(new, outer.sent)
        return outer.usage.swap_session(agent, name, old, new, now)

    def save_session(
        self, agent: str, name: str, state: dict[str, Any], now: float, *, keep_others: bool = True
    ) -> None:
        if (outer := self.outermost()) is None:
            return super().save_session(agent, name, state, now, keep_others=keep_others)
        state = json.loads(_with_paths(json.dumps(state), outer.sent))
        return outer.usage.save_session(agent, name, state, now, keep_others=keep_others)

    def tally(self, events: Iterable[tuple[str, str]]) -> None:
        outer = self.outermost()
        super().tally((outer.sent(path) if outer else path, event) for path, event in events)

    def tallies(self) -> dict[tuple[str, str], int]:
        if (outer := self.outermost()) is None:
            return super().tallies()
        return {(outer.received(path), it): n for (path, it), n in outer.usage.tallies().items()}

    def move_tallies(self, old: str, new: str | None) -> None:
        if outer := self.outermost():
            old, new = outer.sent(old), new and outer.sent(new)
        super().move_tallies(old, new)

    def _divided(self, paths: Iterable[str]) -> tuple[list[str], dict[str, list[str]]]:
        own: list[str] = []
        others: dict[str, list[str]] = {}
        for path in paths:
            prefix = layer.prefix_of(path)
            if prefix in self.layers and path.startswith(f"{prefix}private/"):
                others.setdefault(prefix, []).append(path.removeprefix(prefix))
            else:
                own.append(path)
        return own, others


def _renamed(path: str, *, add: str, remove: str) -> str:
    """A fact's path as another vault's index has it."""
    if remove and path.startswith(remove):
        return path.removeprefix(remove)
    return path if layer.prefix_of(path) else add + path


def _with_paths(text: str, moved: Callable[[str], str]) -> str:
    """A conversation's JSON, with each fact's path renamed."""
    state = session_state(text)
    for name in state.keys() & _BY_PATH:
        state[name] = {moved(path): value for path, value in state[name].items()}
    if "held" in state:
        state["held"] = [*map(moved, state["held"])]
    logged = (each for entry in state.get("log", ()) for each in entry["facts"])
    for each in (*state.get("waiting", ()), *logged):
        each[0] = moved(each[0])
    return json.dumps(state)
