"""One run of extraction: ask the model about each window, check its answer, and store the rest.

The vault is free while the model thinks. A window is marked as read only after its facts are
stored, so a run that is cut short can be repeated.
"""

from datetime import date
from typing import Any

from mpfs.capture import judge, prompt, relative, support, windows
from mpfs.capture.candidates import Claim, Recorder, Run, outcome
from mpfs.capture.client import Client, UnusableReplyError
from mpfs.capture.prompt import Candidate
from mpfs.capture.queue import Queue
from mpfs.capture.windows import Window
from mpfs.errors import ModelError
from mpfs.index.catalog import Row
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import home, names, secrets
from mpfs.store.ledger import Ledger
from mpfs.text.display import count

Outcome = dict[str, Any]
_SHOWN_FACTS = 3
_TRIES = 3  # for a queued turn; and in one run, the unusable answers in a row that end it
_NO_MODEL = """no model is set for extraction. To use a local one:
  ollama pull smollm2:1.7b
  export MPFS_LLM_URL=http://localhost:11434/v1 MPFS_LLM_MODEL=smollm2:1.7b
Or set llm_url and llm_model under [models] in {}"""


class Learner:
    def __init__(self, connection: Connection, *, dry_run: bool) -> None:
        settings = connection.settings()
        if not settings.llm_url:
            raise ModelError(_NO_MODEL.format(home.settings_file()))
        self._client = Client(
            settings.llm_url, settings.llm_model, settings.llm_api_key, settings.llm_timeout
        )
        self._connection, self._dry_run = connection, dry_run
        self._notices = connection.caller.notices
        self._ledger = Ledger(connection.layout, names.encode(connection.caller.agent))
        self._run, self._started = Run(self._ledger, dry_run), connection.caller.clock()

    def read(self, found: list[Window], source: str) -> list[Outcome]:
        """Learn from the unread windows. One that the model cannot answer stays unread."""
        unread = self._unread(found)
        outcomes: list[Outcome] = []
        failures: list[ModelError] = []
        in_a_row = done = 0
        for number, window in enumerate(unread, 1):
            self._report(number - 1, len(unread))
            try:
                outcomes += self._read_window(window, source)
                in_a_row, done = 0, done + 1
            except ModelError as error:
                failures.append(error)
                in_a_row += 1
                if in_a_row == _TRIES or not isinstance(error, UnusableReplyError):
                    break
        self._report(done if failures else len(unread), len(unread))
        if failures:
            kept = f". What {count(done, 'window')} gave is stored; a new run reads only the rest"
            raise ModelError(f"{failures[-1]}{kept if done and not self._dry_run else ''}")
        return outcomes

    def read_queue(self, queue: Queue) -> list[Outcome]:
        """Read every queued turn. It looks again after letting go, as a hook may have added one."""
        outcomes: list[Outcome] = []
        tried: set[str] = set()
        while set(queue.paths()) - tried:
            with queue.claimed() as is_ours:
                if not is_ours:
                    self._notices.warn("another process is reading the queue")
                    break
                for path in [path for path in queue.paths() if path not in tried]:
                    tried.add(path)
                    outcomes += self._read_queued(queue, path)
        return outcomes

    def _read_queued(self, queue: Queue, path: str) -> list[Outcome]:
        outcomes: list[Outcome] = []
        if (turn := queue.load(path)) is None:
            self._notices.warn(f"{path} was damaged, and has left the queue")
            queue.remove(path)
            return outcomes
        try:
            for window in self._unread(windows.split(turn.messages, is_excerpt=True)):
                outcomes += self._read_window(window, turn.source)
        except UnusableReplyError as error:
            stays = turn.tries + 1 < _TRIES
            self._notices.warn(f"{error}; the turn {'stays in' if stays else 'has left'} the queue")
            if stays:
                queue.save(path, turn._replace(tries=turn.tries + 1))
                return outcomes
        queue.remove(path)
        return outcomes

    def _unread(self, found: list[Window]) -> list[Window]:
        distinct = {window.digest: window for window in found}.values()
        return [window for window in distinct if not self._ledger.has_read(window.digest)]

    def _report(self, done: int, total: int) -> None:
        if total > 1:
            self._notices.progress("Reading windows", done, total)

    def _read_window(self, window: Window, source: str) -> list[Outcome]:
        if not (said := support.worth_asking(window)):
            return []
        query = "\n".join(message.text for message in said)
        nearest = self._connection.run(
            lambda it: Recorder(it, self._run).nearest(query, _SHOWN_FACTS)
        )
        shown = [row for row in nearest if judge.bears_on(row.fields["content"], query)]
        chat = prompt.build([secrets.redact(row.fields["content"]) for row in shown], said)
        outcomes = [self._learn(found, window, shown, source) for found in self._ask(chat)]
        if not self._dry_run:
            self._connection.run(self._mark_read, window.digest)
        return outcomes

    def _ask(self, chat: list[dict[str, str]]) -> list[Candidate]:
        for _ in range(2):
            reply = self._client.complete(chat, prompt.SCHEMA)
            if (candidates := prompt.parse(reply)) is not None:
                return list({found.text: found for found in candidates}.values())
        fault = "is not the JSON that was asked for" if reply.strip() else "is empty"
        raise UnusableReplyError(f"the model's reply {fault}; try again, or use a larger model")

    def _learn(self, found: Candidate, window: Window, shown: list[Row], source: str) -> Outcome:
        try:
            quote = support.find(found, window)
        except support.UnsupportedError as reason:
            return outcome("dropped", secrets.redact(found.text), reason=str(reason))
        linked = shown[found.same_as - 1].path if 0 < found.same_as <= len(shown) else None
        message = next(message for message in window.messages if message.role == quote.role)
        at = min(message.at or self._started, self._started)
        text = relative.absolute(found.text, date.fromtimestamp(at))
        claim = Claim(text, quote, source, names.digest(message.text, 12), linked, at)
        return self._connection.run(lambda request: Recorder(request, self._run).learn(claim))

    def _mark_read(self, request: Request, digest: str) -> None:
        request.refresh()
        request.write(lambda batch: self._ledger.mark_read(batch.files, digest, batch.now))
