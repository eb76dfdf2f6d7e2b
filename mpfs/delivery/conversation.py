"""What one conversation has been given and why, and what waits for its next moment."""

import json
from typing import Any

from mpfs.delivery.moment import Delivery, Item, Moment
from mpfs.model.fact import Fact
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.state.usage import session_state
from mpfs.store.names import text_hash
from mpfs.text.display import clip, one_line

_TWICE_WITHIN = 10.0  # seconds in which a second start is taken for a second set of hooks
_MOST_WAITING = 500
_MOST_LOGGED = 200
_MOST_ASKED = 200
_ANSWERS = {"refuse": "hold", "ask": "ask"}


class Conversation:
    """Read, changed in memory, and saved only if no other hook has saved it meanwhile."""

    def __init__(self, request: Request, name: str | None) -> None:
        self._request = request
        self.name = arguments.text("session", name) if name else None
        self._stored = request.usage.session_text(request.agent, self.name) if self.name else None
        self._state = state = session_state(self._stored)
        self._given: dict[str, int] = state.setdefault("given", {})
        self._shortened: dict[str, bool] = state.setdefault("shortened", {})
        self.held: list[str] = state.setdefault("held", [])
        """Each fact that has refused a call, as its path, `#` and a digest of that call."""
        self.log: list[dict[str, Any]] = state.setdefault("log", [])
        self.loaded: list[str] = state.get("loaded", [])

    @property
    def is_started(self) -> bool:
        return bool(self._state.get("started"))

    @property
    def is_start_owed(self) -> bool:
        """After a start that could carry no text, or that failed."""
        return bool(self._state.get("owed"))

    def paths(self) -> list[str]:
        """Of the facts that the agent has, the latest last."""
        return list(self._given)

    def has(self, path: str, fact: Fact, *, is_due: bool = False) -> bool:
        """A summary or a pointer that was given earlier does not stand for a fact that is due."""
        is_enough = not (is_due and path in self._shortened)
        return is_enough and self._given.get(path) == _as_said(fact)

    def begin(self, moment: Moment) -> None:
        """Take back an answer that may not have arrived, and forget what the agent has lost."""
        state, now = self._state, self._request.now()
        for entry in [entry for entry in self.log if moment.call and entry["call"] == moment.call]:
            self._take_back(entry)
        last = state.pop("last_start", None)
        if moment.kind != "start":
            return
        is_twin = last and last[0] == moment.reason and 0 <= now - last[1] < _TWICE_WITHIN
        if moment.reason in ("clear", "compact") and not is_twin:
            self._given.clear()
            self.loaded.clear()
            state |= {"started": False, "waiting": [], "asked": [], "turn": 0, "used": {}}
            if moment.reason == "clear":
                self.held.clear()
        if moment.can_tell:
            state["last_start"] = [moment.reason, now]
        if not self.is_started:
            state["owed"] = True

    def take_waiting(self) -> list[Item]:
        listed = self._state.pop("waiting", [])
        found = self._request.catalog.rows_among("path", (path for path, *_ in listed))
        rows = {row.path: row for row in found}
        return [Item(rows[path], *rest) for path, *rest in listed if path in rows]

    def put_off(self, text: str) -> None:
        """Keep a text for the next moment at which the client passes one on."""
        self._state["untold"] = text

    def take_untold(self) -> str:
        return str(self._state.pop("untold", ""))

    def is_new_question(self, question: object) -> bool:
        """True once for each question, since its further answers wait their turn."""
        asked, mark = self._state.setdefault("asked", []), text_hash(repr(question))
        if mark in asked:
            return False
        asked[:] = [*asked[-_MOST_ASKED:], mark]
        return True

    def record(self, moment: Moment, delivery: Delivery, *, is_start: bool) -> None:
        state = self._state
        waiting = [[it.row.path, it.why, it.is_due, min(it.score, 99)] for it in delivery.held_back]
        state["waiting"] = [*state.get("waiting", []), *waiting][:_MOST_WAITING]
        self._given |= {item.row.path: _as_said(entry.fact) for item, entry in delivery.given}
        for item, entry in delivery.given:
            if item.is_due or entry.is_whole:
                self._shortened.pop(item.row.path, None)
            else:
                self._shortened[item.row.path] = True
        if is_start:
            state |= {"started": True, "owed": False}
        if moment.loaded or self.loaded:
            state["loaded"] = sorted({*self.loaded, *moment.loaded})
        facts = [[item.row.path, item.why, entry.level] for item, entry in delivery.given]
        if facts or is_start or moment.kind == "prompt":
            kind = _ANSWERS.get(delivery.answer) or ("start" if is_start else moment.kind)
            said = {"at": self._request.now(), "moment": kind, "detail": self._detail(moment)}
            self.log.append(said | {"call": moment.call, "facts": facts})
            del self.log[1:-_MOST_LOGGED]

    def save(self) -> bool:
        """False if it could not be, and the conversation must be read again."""
        text, request = json.dumps(self._state), self._request
        if not self.name or text == self._stored:
            return True
        return request.usage.swap_session(
            request.agent, self.name, self._stored, text, request.now()
        )

    def _take_back(self, entry: dict[str, Any]) -> None:
        self.log.remove(entry)
        paths = [path for path, *_ in entry["facts"]]
        for path in paths:
            self._given.pop(path, None)
        if entry["moment"] == "hold":
            self.held[:] = [it for it in self.held if it.rpartition("#")[0] not in paths]
        elif entry["moment"] == "start":
            self._state |= {"started": False, "owed": True, "waiting": []}
        else:
            again = [[path, why, True] for path, why, _ in entry["facts"]]
            self._state |= {"again": True, "waiting": again + self._state.get("waiting", [])}

    def is_repeat(self) -> bool:
        """Whether `begin` has put this moment's earlier answer in front of what waits."""
        return bool(self._state.pop("again", False))

    def _detail(self, moment: Moment) -> str:
        from mpfs.store import secrets

        top = self._request.layout.project
        files = arguments.project_paths("files", [*moment.files], top, strict=False)
        said = moment.reason or moment.prompt or moment.command or ", ".join(files)
        return clip(one_line(secrets.redact(said[:2000])), 70)


def _as_said(fact: Fact) -> int:
    """A fact is given again when its text changes, or it becomes stale or fresh."""
    return text_hash(fact.content) ^ fact.stale
