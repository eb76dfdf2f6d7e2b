"""What the views share: the vault, the templates, and what the last changes have to say."""

import contextlib
import functools
import os
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jinja2
from starlette.datastructures import URL, QueryParams
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mpfs.errors import MpfsError, RefusedError
from mpfs.facts import rewind
from mpfs.layers import route
from mpfs.model import layer
from mpfs.model.fact import Fact, Place
from mpfs.review import dead_names
from mpfs.runtime.connection import connect
from mpfs.runtime.options import PYTHON
from mpfs.runtime.request import Request
from mpfs.text.display import printable
from mpfs.ui import markup
from mpfs.ui.listing import KeptFacts
from mpfs.vault import Vault

Step = Callable[[], object]
_MOST_MESSAGES = 50
_OPTIONS = PYTHON._replace(fetching="background")


class Toast(NamedTuple):
    """What came of a change, and the steps that would undo it."""

    id: str
    text: str
    warnings: list[str]
    undo: list[Step]
    undo_label: str
    is_error: bool


class WebPage:
    """One caller's page. The shell that started it does not make that caller an agent."""

    def __init__(self, path: str | None, agent: str | None, *, read_only: bool) -> None:
        self._warnings: list[str] = []
        self._connection = connection = connect(_OPTIONS, path, agent, self._warnings.append)
        connection.layout.require_vault()
        self.vault, self.read_only = Vault(connection), read_only
        self._slow = connect(_OPTIONS, path, agent, lambda warning: None)
        self.checker = Vault(self._slow)
        """The vault again, for reads that may take seconds, so that no other view waits."""
        self.name = connection.workspace.source.name
        self.messages: dict[str, Toast] = {}
        self._listing = KeptFacts()
        self._lock = threading.Lock()
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("mpfs.ui"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters.update(markup.FILTERS)
        self._templates.globals.update(
            url=markup.url,
            read_only=read_only,
            nearest=self.name,
            project=os.path.basename(connection.layout.project),
            agent=connection.caller.acting,
        )

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Make one change at a time, so that the vault's warnings are that change's own."""
        with self._lock:
            self._warnings.clear()
            yield

    def listed(self) -> list[Fact]:
        return self._connection.run(self._listing.facts)

    def skipped(self) -> list[str]:
        """The caller's files that cannot be read, and so are not `listed`."""
        return [it.path for it in self._connection.run(Request.problems) if it.skipped]

    def is_linked(self, fact: Fact) -> bool:
        return fact.vault in self._connection.settings().links

    def putting_back(self, ref: str, text: str) -> Step:
        """The step that gives a fact's file this text again, and keeps later changes by others."""
        now = self.vault.read_file(ref)["text"]
        return functools.partial(self.vault.edit, ref, text, original=now)

    def bulk(self, action: str, facts: list[Fact], how: dict[str, Any]) -> tuple[int, list[Step]]:
        """`Vault.bulk`: how many facts it changed, and the step that takes that back."""
        if not facts:
            return 0, []

        def in_their_vault(work: Callable[..., Any], *given: Any) -> Any:
            return self._connection.run(
                route.run, lambda there, _: work(there, *given), facts[0].ref
            )

        ids = [it.id for it in facts]
        before = in_their_vault(rewind.files_of, ids)
        results = zip(facts, self.vault.bulk(action, [it.ref for it in facts], **how), strict=True)
        pairs = [(old, new) for old, new in results if new.action != "unchanged"]
        if carried := [new.ref for old, new in pairs if old.vault != new.vault]:
            return len(pairs), [*map(self._carrying_back, carried)]
        after = in_their_vault(rewind.files_of, ids)
        moves = [[Place.of(it.path) for it in pair] for pair in pairs]
        step = functools.partial(in_their_vault, rewind.rewind, before, after, moves)
        return len(pairs), [step] if before != after else []

    def _carrying_back(self, ref: str) -> Step:
        """The step that returns a fact to the personal vault, if it still says what it did."""
        file = self.vault.read_file(ref)

        def step() -> None:
            if self.vault.read_file(ref) != file:
                raise RefusedError(rewind.CHANGED.format(ref))
            self.vault.promote(ref, layer.PERSONAL, confirm=True)

        return step

    def removed_names(self) -> list[dead_names.Dead]:
        return self._slow.run(dead_names.find)

    def mark_dead_names(self) -> None:
        """Search history, as an idle server does. If that fails, the Review view says why."""
        with contextlib.suppress(MpfsError):
            dead_names.catch_up(self._slow)

    def render(
        self, template: str, given: QueryParams, status: int = 200, **values: Any
    ) -> Response:
        message = self.messages.get(given.get("done", ""))
        text = self._templates.get_template(f"{template}.html").render(
            values, given=given, message=message
        )
        return HTMLResponse(printable(text), status)

    def failure(self, error: object, status: int) -> Response:
        return self.render("failure", QueryParams(), status, error=str(error))

    def done(
        self,
        back: str,
        text: str,
        undo: Sequence[Step] = (),
        undo_label: str = "Undo",
        *,
        is_error: bool = False,
    ) -> Response:
        """Go `back` to a view of this page, which then shows `text`."""
        id = secrets.token_hex(4)
        self.messages[id] = Toast(id, text, [*self._warnings], [*undo], undo_label, is_error)
        if len(self.messages) > _MOST_MESSAGES:
            del self.messages[next(iter(self.messages))]
        path, _, query = back.partition("?")
        view = URL(path=path if path[:1] == "/" and path[1:].isalpha() else "/", query=query)
        return RedirectResponse(view.include_query_params(done=id), 303)
