"""Serving the page on loopback, to whoever has its token."""

import contextlib
import os
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mpfs.errors import MpfsError, NotFoundError, RefusedError
from mpfs.ui import actions, editor, views
from mpfs.ui.page import WebPage

Handler = Callable[[WebPage, QueryParams], Response]
_VIEWS: dict[str, Handler] = {
    "/": views.facts,
    "/results": views.results,
    "/fact": views.fact,
    "/use": views.use,
    "/edit": editor.form,
    "/file": editor.file_form,
    "/review": views.review,
    "/findings": views.findings,
    "/gone": views.gone,
    "/said": views.said,
    "/report": views.report,
    "/conversations": views.conversation,
    "/try": views.try_form,
}
_WRITES: dict[str, Handler] = {
    "/edit": editor.save,
    "/file": editor.save_file,
    "/change": actions.change,
    "/decide": actions.decide,
    "/distinct": actions.distinct,
    "/undo": actions.undo,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a form's Origin would be `null`
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer:
    """Listens from the moment that it is made, so its `address` works as soon as it is known."""

    def __init__(self, page: WebPage, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
            raise RefusedError(
                f"cannot listen on port {port}: {reason}; give another --port, or leave it out"
            ) from None
        port = self._socket.getsockname()[1]
        self._page, self._token = page, secrets.token_urlsafe(24)
        self._cookie = f"mpfs-{port}"  # a browser shares cookies between ports
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")
        self.address = f"http://127.0.0.1:{port}/?token={self._token}"

    def run(self) -> None:
        routes = [
            *(Route(path, self._endpoint(it)) for path, it in _VIEWS.items()),
            *(
                Route(path, self._endpoint(it, writes=True), methods=["POST"])
                for path, it in _WRITES.items()
            ),
            Route("/try", self._endpoint(views.tried), methods=["POST"]),
            Mount("/static", StaticFiles(packages=[("mpfs.ui", "static")])),
            Route("/{rest:path}", self._endpoint(views.nowhere)),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, self._guard)])
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", ws="none", proxy_headers=False
        )
        threading.Thread(target=self._page.mark_dead_names, daemon=True).start()
        uvicorn.Server(config).run([self._socket])

    async def _guard(self, request: Request, proceed: RequestResponseEndpoint) -> Response:
        if refusal := self._refusal(request):
            return PlainTextResponse(refusal, 403, _HEADERS)
        response = await proceed(request)
        response.headers.update(_HEADERS)
        if "token" in request.query_params:
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response

    def _refusal(self, request: Request) -> str:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return f"This page answers only as {self._hosts[0]}."
        if (origin or request.method == "POST") and origin != f"http://{host}":
            return "This page takes requests only from itself."
        token = request.query_params.get("token") or request.cookies.get(self._cookie, "")
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return "This page needs its token. Open the address that `mpfs ui` printed."
        return ""

    def _endpoint(
        self, handler: Handler, *, writes: bool = False
    ) -> Callable[[Request], Awaitable[Response]]:
        page = self._page

        def answer(given: QueryParams) -> Response:
            if writes and page.read_only:
                return page.failure("This page was started with --read-only.", 403)
            with page.writing() if writes else contextlib.nullcontext():
                try:
                    return handler(page, given)
                except MpfsError as error:
                    return page.failure(error, 404 if isinstance(error, NotFoundError) else 400)

        async def endpoint(request: Request) -> Response:
            given = request.query_params
            if request.method == "POST":
                pairs = parse_qsl((await request.body()).decode(errors="replace"), True)
                given = QueryParams([(name, it.replace("\r\n", "\n")) for name, it in pairs])
            return await run_in_threadpool(answer, given)

        return endpoint
