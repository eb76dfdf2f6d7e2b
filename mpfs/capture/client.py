"""A chat completion from any OpenAI-compatible endpoint, with bounded waits and retries."""

import email.utils
import http.client
import json
import re
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from time import monotonic, sleep, time
from typing import Any

from mpfs import limits
from mpfs.capture import messages
from mpfs.errors import ModelError
from mpfs.store import secrets
from mpfs.text import display

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
REPLY_TOKENS = 1000
THINKING_TOKENS = 8000
LOADING_PAUSE_SECONDS = 2.0
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ABOUT_THE_TEXT = r"(?i)context|too (?:long|large)|filter|policy"
_ADVICE = {
    400: "check MPFS_LLM_MODEL",
    401: "check MPFS_LLM_API_KEY",
    403: "check MPFS_LLM_API_KEY",
    404: "check MPFS_LLM_MODEL, and that MPFS_LLM_URL ends in /v1",
}


class UnusableReplyError(ModelError):
    """The model is up, but these messages got no answer that can be read. Others may."""


class _BusyError(Exception):
    """A fault that may pass. `pause` is the wait that the server asked for."""

    def __init__(self, reason: str, pause: float | None = None) -> None:
        super().__init__(reason)
        self.pause = pause


class _LoadingError(_BusyError):
    """The server is still reading its model, which can take minutes."""


class _ThoughtTooLongError(ModelError):
    """The reply's tokens all went on thinking. The turn is not at fault, so it waits."""


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """Follows no redirect: urllib would hand the API key to whichever host it names."""

    def redirect_request(self, *_: object) -> None:
        return None


@dataclass
class Client:
    url: str
    model: str
    api_key: str = field(repr=False)
    timeout: float
    _unsupported: set[str] = field(default_factory=set, init=False)
    _is_thinker: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        try:
            parts = urllib.parse.urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or not _fits_header(self.url):
            raise ModelError(
                "MPFS_LLM_URL must be an address such as http://localhost:11434/v1, "
                "with any key in MPFS_LLM_API_KEY"
            )
        if not _fits_header(self.api_key):
            raise ModelError("MPFS_LLM_API_KEY holds a space or a character that no key has")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._endpoint = parts._replace(path=path).geturl()
        self._name = f"the model at {parts.scheme}://{parts.netloc}{parts.path}"
        proxies = urllib.request.ProxyHandler({} if parts.hostname in _LOOPBACK else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirect)

    def complete(self, chat: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The reply's text. Servers may ignore `schema`, so the caller must still validate it."""
        attempt, waited = 1, 0.0
        while True:
            try:
                return self._ask(chat, schema)
            except _ThoughtTooLongError:
                if self._is_thinker:
                    raise
                self._is_thinker = True
            except _BusyError as busy:
                if isinstance(busy, _LoadingError) and not busy.pause and waited < self.timeout:
                    sleep(LOADING_PAUSE_SECONDS)
                    waited += LOADING_PAUSE_SECONDS
                    continue
                pause = FIRST_PAUSE_SECONDS * attempt if busy.pause is None else busy.pause
                if pause > LONGEST_PAUSE_SECONDS:
                    raise ModelError(f"{self._name} {busy}; try again in {pause:.0f} s") from None
                if attempt == ATTEMPTS:
                    raise ModelError(f"after {ATTEMPTS} tries, {self._name} {busy}") from None
                sleep(pause)
                attempt += 1

    def _wishes(self, schema: dict[str, Any]) -> dict[str, Any]:
        """A request's options. A model that thinks is asked not to, and given room if it must."""
        cap = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        wishes = {
            "temperature": 0,
            cap: THINKING_TOKENS if self._is_thinker else REPLY_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "facts", "strict": True, "schema": schema},
            },
        }
        quiet = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
        return wishes | quiet if self._is_thinker else wishes

    def _ask(self, chat: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """Make one request. Hosted models differ in their options, so a refused one is left out."""
        options = {
            name: wish
            for name, wish in self._wishes(schema).items()
            if name not in self._unsupported
        }
        status, pause, body = self._post({"model": self.model, "messages": chat, **options})
        if status == 200:
            return self._content(body)
        if status in (400, 422) and (refused := {name for name in options if name in body}):
            self._unsupported |= refused
            return self._ask(chat, schema)
        reason = f"answered HTTP {status} ({self._excerpt(body)})"
        if status == 503 and re.search(r"(?i)load|start|warm", body.replace("overload", "")):
            raise _LoadingError(reason, pause)
        if status in _BUSY:
            raise _BusyError(reason, pause)
        if status in (400, 413, 422) and re.search(_ABOUT_THE_TEXT, body):
            raise UnusableReplyError(f"{self._name} {reason}")
        raise ModelError(f"{self._name} {reason}; {_ADVICE.get(status, 'check MPFS_LLM_URL')}")

    def _post(self, payload: dict[str, Any]) -> tuple[int, float | None, str]:
        headers = {"Content-Type": "application/json", "User-Agent": "mpfs"}
        if self.api_key:
            headers["Authorization"] = f"Bearer {self.api_key}"
        request = urllib.request.Request(self._endpoint, json.dumps(payload).encode(), headers)
        deadline = monotonic() + self.timeout
        try:
            try:
                response = self._opener.open(request, timeout=self.timeout)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                pause = _seconds(response.headers.get("Retry-After", ""))
                return response.status, pause, self._read(response, deadline)
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise _BusyError(
                    f"gave no answer in {self.timeout:g} s; raise MPFS_LLM_TIMEOUT if it is slow"
                ) from None
            raise _BusyError(
                f"cannot be reached ({self._excerpt(str(cause))}); start it, or check MPFS_LLM_URL"
            ) from None

    def _read(self, response: http.client.HTTPResponse, deadline: float) -> str:
        """The reply's body. The socket's timeout is for each read, so there is a deadline too."""
        body = bytearray()
        while chunk := response.read1(65536):
            body += chunk
            if monotonic() > deadline:
                raise TimeoutError
            if len(body) > limits.REPLY_BYTES:
                raise UnusableReplyError(f"{self._name} sent an endless reply")
        return body.decode("utf-8", "replace")

    def _content(self, body: str) -> str:
        try:
            choice = json.loads(body)["choices"][0]
            text = messages.text_of(choice["message"].get("content"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _BusyError(
                f"sent no chat completion ({self._excerpt(body)}); check MPFS_LLM_URL"
            ) from None
        answer = re.sub(r"(?s)<think>.*?(?:</think>|$)", "", text)
        if choice.get("finish_reason") == "length" and "}" not in answer:
            raise _ThoughtTooLongError(
                f"{self._name} spent its whole reply on thinking; turn that off in its server"
            )
        return text

    def _excerpt(self, body: str) -> str:
        """The start of a reply, for an error. Some servers repeat the key that they refuse."""
        text = body.replace(self.api_key, secrets.REDACTED) if self.api_key else body
        return display.clip(display.one_line(secrets.redact(text[:2000])), 200) or "no text"


def _fits_header(text: str) -> bool:
    return all("!" <= character <= "~" for character in text)


def _seconds(retry_after: str) -> float | None:
    """The pause in `Retry-After`, which is a number of seconds or a date."""
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        pass
    try:
        return max(0.0, email.utils.parsedate_to_datetime(retry_after).timestamp() - time())
    except (ValueError, OverflowError):
        return None
