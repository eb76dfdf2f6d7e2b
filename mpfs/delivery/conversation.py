"""What one conversation has been given and why, and what waits for its next moment."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from mpfs.anchors.freshness import drift_of
from mpfs.delivery.moment import Delivery, Item, Moment
from mpfs.delivery.scene import Scene
from mpfs.index.catalog import Row
from mpfs.model import layer
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.state.usage import session_state
from mpfs.store import stamp
from mpfs.store.names import text_hash
from mpfs.text import budget, outline
from mpfs.text.display import clip, one_line

OVERRIDE = "override"
_TWICE_WITHIN = 10.0  # seconds in which a second start is taken for a second set of hooks
_MOST_WAITING = 1_500
_MOST_LOGGED = 200
_MOST_ASKED = 200
_MOST_PLACES = 50
_MOST_UNTOLD = 10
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
        self._unsure: dict[str, bool] = state.setdefault("unsure", {})
        """What a subagent may have been given in its parent's name."""
        self._wordings: dict[str, Any] = state.setdefault("wordings", {})
        self.held: list[str] = state.setdefault("held", [])
        """Each fact that has refused a call, as its path, `#` and a digest of that call."""
        self.log: list[dict[str, Any]] = state.setdefault("log", [])
        self.loaded: list[str] = state.get("loaded", [])
        self.places: list[str] = state.setdefault("places", [])
        """The paths that it has worked on lately."""
        self.owed_files: list[str] = state.setdefault("owed_files", [])
        """Those whose rules a hook could not look up."""
        self.failing: dict[str, Any] = state.setdefault("failing", {})
        """By job: the fingerprint of its last failure, and digests of the file endings in it."""
        self.unmended: dict[str, str] = state.setdefault("unmended", {})
        """Each fact that was last broken, and in which file; in none, by a command."""
        self.counted: dict[str, dict[str, bool]] = state.setdefault("counted", {})
        """By fact, the files in which a call's breach of it has been tallied."""
        self._untold: list[str] = state.setdefault("put_off", [])
        self.refused_edits: int = state.get("refused_edits", 0)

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

    def has_text(self, path: str, digest: int) -> bool:
        """Whether the agent has the fact with this `text_hash`, as one that is not stale."""
        return self._given.get(path) == digest

    def has(self, row: Row, *, is_due: bool = False) -> bool:
        """Whether the agent has a fact as it now is. A summary will not do for a due one."""
        if row.path not in self._given or (is_due and row.path in self._shortened):
            return False
        drift = drift_of(self._request, row)
        return self._given[row.path] == _as_said(row, bool(drift and drift.stale))

    def lacking(self, scene: Scene, items: Iterable[Item]) -> list[Item]:
        """The items that the agent has neither from us nor from its client, each once.

        A rule that several files state in the same words counts as one.
        """
        distinct: dict[str, Item] = {}
        for item in items:
            distinct.setdefault(item.row.path, item)
        new = [
            it
            for it in distinct.values()
            if not self.has(it.row, is_due=it.is_due and not it.is_brief)
        ]
        known = dict(map(tuple, self._wordings.values()))
        loaded = {item.row.n for item in new if scene.loaded.has(item.row)}
        found = []
        for item in sorted(new, key=lambda it: it.row.n not in loaded):
            if outline.STAMP in item.row.fields:
                mark, source = _wording(item.row)
                anywhere = known.get(_wording(item.row, is_placed=False)[0], source)
                if source != known.setdefault(mark, source) or source != anywhere:
                    continue
            if item.row.n not in loaded:
                found.append(item)
        return found

    def begin(self, moment: Moment) -> None:
        """Take back an answer that may not have arrived, and forget what the agent has lost."""
        state, now = self._state, self._request.now()
        for entry in [entry for entry in self.log if moment.call and entry["call"] == moment.call]:
            self._take_back(entry)
        last = state.pop("last_start", None)
        if moment.reason == "subagent ended":
            self.doubt(list(self._unsure))
            state["asked"] = []
        if moment.kind != "start":
            return
        is_twin = last and last[0] == moment.reason and 0 <= now - last[1] < _TWICE_WITHIN
        if moment.reason in ("clear", "compact") and not is_twin:
            self._forget(list(self._given))
            self.loaded.clear()
            state |= {"started": False, "waiting": [], "asked": [], "turn": 0, "used": {}}
            if moment.reason == "clear":
                self.held.clear()
                self.places.clear()
                self._untold.clear()
                self.refused_edits = 0
        if moment.can_tell:
            state["last_start"] = [moment.reason, now]
        if not self.is_started:
            state["owed"] = True

    def works_in(self, scene: Scene) -> None:
        """Note this moment's paths, and that it makes up the `owed_files` which it has seen."""
        paths = scene.paths
        self.places[:] = [*(it for it in self.places if it not in paths), *paths][-_MOST_PLACES:]
        self.owed_files[:] = [it for it in self.owed_files if it not in scene.owed]

    def doubt(self, paths: list[str]) -> None:
        """Forget those of these facts that only a subagent may have read."""
        self._forget([path for path in paths if path in self._unsure])

    def vaults_waiting(self) -> list[str]:
        """The other vaults of the repository whose facts wait, so that they join again."""
        prefixes = {layer.prefix_of(path) for path, *_ in self._state.get("waiting", ())}
        return [layer.split(it)[0] for it in sorted(prefixes) if it and not layer.is_outside(it)]

    def take_waiting(self, scene: Scene) -> list[Item]:
        listed = self._state.pop("waiting", [])
        found = self._request.catalog.rows_among("path", (path for path, *_ in listed))
        rows = {row.path: row for row in found if scene.is_live(row)}
        return [Item(rows[path], *rest) for path, *rest in listed if path in rows]

    def wait(self, items: Iterable[Item]) -> None:
        """Keep these for the next moments."""
        listed = [
            [it.row.path, it.why, it.is_due, round(min(it.score, 99), 3), it.is_brief]
            for it in items
        ]
        self._state["waiting"] = listed[:_MOST_WAITING]

    def put_off(self, text: str) -> None:
        """Keep a text for the next moment at which the client passes one on."""
        if text and text not in self._untold:
            self._untold[:] = [*self._untold, text][-_MOST_UNTOLD:]

    def take_untold(self, fits: Callable[[str], bool]) -> str:
        """The oldest of the texts that were put off, as far as they fit together."""
        taken = budget.leading([*self._untold], lambda some: fits("\n".join(some)))
        del self._untold[: len(taken)]
        return "\n".join(taken)

    def is_new_question(self, question: object) -> bool:
        """True once for each question, since its further answers wait their turn."""
        asked, mark = self._state.setdefault("asked", []), text_hash(repr(question))
        if mark in asked:
            return False
        asked[:] = [*asked[-_MOST_ASKED:], mark]
        return True

    def record(self, moment: Moment, delivery: Delivery, *, is_start: bool) -> None:
        state = self._state
        is_unsure = moment.may_be_a_subagent and moment.kind == "tool" and not moment.edits
        for item, entry in delivery.given:
            path = item.row.path
            self._forget([path])
            self._given[path] = _as_said(item.row, entry.fact.stale)
            if item.is_brief or not (item.is_due or entry.is_whole):
                self._shortened[path] = True
            elif outline.STAMP in item.row.fields:
                self._wordings[path] = list(_wording(item.row))
            if is_unsure:
                self._unsure[path] = True
        if is_start:
            state |= {"started": True, "owed": False}
        if moment.loaded or self.loaded:
            state["loaded"] = sorted({*self.loaded, *moment.loaded})
        facts = [[item.row.path, item.why, entry.level] for item, entry in delivery.given]
        if facts or is_start or moment.kind == "prompt":
            kind = _ANSWERS.get(delivery.answer) or ("start" if is_start else moment.kind)
            self._add_to_log(moment, kind, facts, moment.call, len(delivery.text))

    def count(self, breaches: Iterable[tuple[str, str]]) -> None:
        """Note that these breaches, each as its fact's path and its file, have been tallied."""
        for path, file in breaches:
            if file:  # with none it is a command's, which no stop finds again
                files = [*self.counted.get(path, ()), file][-_MOST_LOGGED:]
                self.counted[path] = dict.fromkeys(files, True)

    def note_override(self, moment: Moment, paths: Iterable[str]) -> None:
        """Log a call that was tried again against these facts' checks. It gave the agent none."""
        facts = [[path, "its check was overridden", "full"] for path in paths]
        self._add_to_log(moment, OVERRIDE, facts)

    def save(self) -> bool:
        """False if it could not be, and the conversation must be read again."""
        self._state["refused_edits"] = self.refused_edits
        text, request = json.dumps(self._state), self._request
        if not self.name or text == self._stored:
            return True
        return request.usage.swap_session(
            request.agent, self.name, self._stored, text, request.now()
        )

    def is_repeat(self) -> bool:
        """Whether `begin` has put this moment's earlier answer in front of what waits."""
        return bool(self._state.pop("again", False))

    def _add_to_log(
        self, moment: Moment, kind: str, facts: list[list[str]], call: str = "", chars: int = 0
    ) -> None:
        said = {"at": self._request.now(), "moment": kind, "detail": self._detail(moment)}
        self.log.append(said | {"call": call, "facts": facts, "chars": chars})
        del self.log[1:-_MOST_LOGGED]

    def _forget(self, paths: list[str]) -> None:
        for path in paths:
            for record in (self._given, self._shortened, self._unsure, self._wordings):
                record.pop(path, None)

    def _take_back(self, entry: dict[str, Any]) -> None:
        self.log.remove(entry)
        paths = [path for path, *_ in entry["facts"]]
        self._forget(paths)
        again = [[path, why, True, 99] for path, why, _ in entry["facts"]]
        if entry["moment"] == "start":
            self._state |= {"started": False, "owed": True, "waiting": []}
            return
        self._state["waiting"] = again + self._state.get("waiting", [])
        if entry["moment"] == "hold":
            self.held[:] = [it for it in self.held if it.rpartition("#")[0] not in paths]
            self.refused_edits = max(self.refused_edits - 1, 0)
        else:
            self._state["again"] = True

    def _detail(self, moment: Moment) -> str:
        from mpfs.store import secrets

        top = self._request.layout.project
        files = arguments.project_paths("files", [*moment.files], top, strict=False)
        said = moment.reason or moment.prompt or moment.command or ", ".join(files)
        return clip(one_line(secrets.redact(said[:2000])), 70)


def _as_said(row: Row, is_stale: bool) -> int:
    """A fact is given again when its text changes, or it becomes stale or fresh."""
    return text_hash(row.fields["content"]) ^ is_stale


def _wording(row: Row, *, is_placed: bool = True) -> tuple[int, int]:
    """A digest of an imported rule's words and of where it holds, and one of its file."""
    fields = row.fields
    where = sorted(fields["applies_to"]) if is_placed and stamp.is_confined(fields) else []
    said = outline.split(fields["content"])[1].lstrip("-* ")
    return text_hash(f"{where}{said}"), text_hash(f"{row.layer} {fields.get('source')}") >> 40
