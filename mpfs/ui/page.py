"""What the views share: the vault, the templates, and what the last changes have to say."""

import contextlib
import os
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jinja2
from starlette.datastructures import URL, QueryParams
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mpfs.model.fact import Fact
from mpfs.runtime.connection import connect
from mpfs.runtime.options import PYTHON
from mpfs.ui import markup
from mpfs.vault import Vault

Step = Callable[[], object]
_MOST_MESSAGES = 50


class Toast(NamedTuple):
    """What came of a change, and the steps that would undo it."""

    id: str
    text: str
    warnings: list[str]
    undo: list[Step]
    is_error: bool


class WebPage:
    """One caller's page. The shell that started it does not make that caller an agent."""

    def __init__(self, path: str | None, agent: str | None, *, read_only: bool) -> None:
        self._warnings: list[str] = []
        connection = connect(PYTHON, path, agent, self._warnings.append)
        connection.layout.require_vault()
        self.vault, self.read_only = Vault(connection), read_only
        self.messages: dict[str, Toast] = {}
        self._listed: list[Fact] | None = None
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
            project=os.path.basename(connection.layout.project),
            agent=connection.caller.acting,
        )

    @contextlib.contextmanager
    def turn(self, *, writes: bool) -> Iterator[None]:
        """Answer one request at a time, so that the vault's warnings are that request's own."""
        with self._lock:
            self._warnings.clear()
            try:
                yield
            finally:
                if writes:
                    self._listed = None

    def listed(self, *, afresh: bool = False) -> list[Fact]:
        """Every fact that the caller may see. Typing and browsing reuse what the view was given."""
        if afresh or self._listed is None:
            self._listed = self.vault.list_facts(status="all", all_vaults=True)
        return self._listed

    def render(
        self, template: str, given: QueryParams, status: int = 200, **values: Any
    ) -> Response:
        message = self.messages.get(given.get("done", ""))
        text = self._templates.get_template(f"{template}.html").render(
            values, given=given, message=message
        )
        return HTMLResponse(text.encode(errors="replace"), status)

    def failure(self, error: object, status: int) -> Response:
        return self.render("failure", QueryParams(), status, error=str(error))

    def done(
        self, back: str, text: str, undo: Sequence[Step] = (), *, is_error: bool = False
    ) -> Response:
        """Go `back` to a view of this page, which then shows `text`."""
        id = secrets.token_hex(4)
        self.messages[id] = Toast(id, text, [*self._warnings], [*undo], is_error)
        if len(self.messages) > _MOST_MESSAGES:
            del self.messages[next(iter(self.messages))]
        path, _, query = back.partition("?")
        view = URL(path=path if path[:1] == "/" and path[1:].isalpha() else "/", query=query)
        return RedirectResponse(view.include_query_params(done=id), 303)
