"""One run of extraction: ask the model about each window, check its answer, and store the rest.

The vault is free while the model thinks. A window is marked as read only after its facts are
stored, so a run that is cut short can be repeated.

Only the agent's private folder is ever written. The quoted words go into the fact's private
history. So they follow a move, go with a purge, show in `inspect`, and stay behind when the fact is
shared.
"""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from mpfs.anchors import freshness
from mpfs.capture import judge, prompt, relative, support, windows
from mpfs.capture.client import Client, UnusableReplyError
from mpfs.capture.judge import Verdict
from mpfs.capture.prompt import Candidate
from mpfs.capture.queue import Queue
from mpfs.capture.support import Quote
from mpfs.capture.windows import Window
from mpfs.errors import ModelError
from mpfs.facts.write import derived
from mpfs.index.catalog import Row
from mpfs.lookup.rows import expired_rows, filter_for, live_rows
from mpfs.model import about_paths, fields
from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.search.find import find
from mpfs.store import history, home, names, secrets
from mpfs.store.batch import Batch, Stored
from mpfs.store.ledger import Entry, Ledger, ref_of, text_mark
from mpfs.store.transaction import Transaction
from mpfs.text import dates
from mpfs.text.display import count, printable

Outcome = dict[str, Any]
_SHOWN_FACTS = 3
_TRIES = 3  # for a queued turn; and in one run, the unusable answers in a row that end it
_NO_MODEL = """no model is set for extraction. To use a local one:
  ollama pull smollm2:1.7b
  export MPFS_LLM_URL=http://localhost:11434/v1 MPFS_LLM_MODEL=smollm2:1.7b
Or set llm_url and llm_model under [models] in {}"""
_COMPARED_FACTS = 10
_CONFIDENCE = {"user": 0.7, "assistant": 0.6}  # below that of a fact stated on purpose
_UNSURE_CONFIDENCE = 0.5


class Supported(NamedTuple):
    """A fact that the conversation bears out. `message` is a digest of the quoted message, and
    `linked` the path that the model pointed to.
    """

    content: str
    quote: Quote
    source: str
    message: str
    linked: str | None
    at: float  # when it was said

    @property
    def evidence(self) -> str:
        return f"{self.quote.role}: {self.quote.text}"


class _OvertakenError(Exception):
    """Another writer changed the fact after it was judged."""


@dataclass
class Run:
    """What one run of extraction carries from candidate to candidate."""

    ledger: Ledger
    is_dry: bool
    added: int = 0
    pretended: dict[str, Row] = field(default_factory=dict)  # what a dry run would have written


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
        known = [printable(secrets.redact(row.fields["content"])) for row in shown]
        chat = prompt.build(known, said)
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
            return _outcome("dropped", secrets.redact(found.text), reason=str(reason))
        linked = shown[found.same_as - 1].path if 0 < found.same_as <= len(shown) else None
        message = next(message for message in window.messages if message.role == quote.role)
        at = min(message.at or self._started, self._started)
        text = relative.absolute(found.text, date.fromtimestamp(at))
        claim = Supported(text, quote, source, names.digest(message.text, 12), linked, at)
        return self._connection.run(lambda request: Recorder(request, self._run).learn(claim))

    def _mark_read(self, request: Request, digest: str) -> None:
        request.refresh()
        request.write(lambda batch: self._ledger.mark_read(batch.files, digest, batch.now))


def _outcome(kind: str, content: str, **details: str | None) -> Outcome:
    blank = dict.fromkeys(("ref", "evidence", "similar", "reason"))
    return {"outcome": kind, "content": content} | blank | details


class Recorder:
    """Compares a claim with the vault, and adds, confirms, changes or drops it."""

    def __init__(self, request: Request, run: Run) -> None:
        self._request, self._run = request, run
        self._ledger, self._dry_run, self._pretended = run.ledger, run.is_dry, run.pretended
        request.refresh()

    def nearest(self, text: str, limit: int) -> list[Row]:
        found = find(self._request, text, filter_for(self._request), limit)[:limit]
        return [self._pretended.get(each.row.path, each.row) for each in found]

    def learn(self, claim: Supported) -> Outcome:
        for _ in range(2):
            try:
                return self._learn(claim)
            except _OvertakenError:
                self._request.refresh(thorough=True)
        return _outcome("dropped", claim.content, reason="another writer keeps changing it")

    def _learn(self, claim: Supported) -> Outcome:
        verdict, row = self._judge(claim)
        if reason := self._objection(claim, verdict, row):
            return _outcome("dropped", claim.content, evidence=claim.evidence, reason=reason)
        similar = None
        if row and verdict is Verdict.KNOWN:
            kind, place = "known", self._confirm(claim, row)
        elif row and verdict is Verdict.CHANGED and claim.quote.role == "user":
            kind, place = (
                "proposed" if row.place.committed else "changed",
                self._change(claim, row),
            )
        else:
            similar = ref_of(row.place) if row else None
            kind, place = "new", self._add(claim, row)
        details = {"ref": ref_of(place), "evidence": claim.evidence, "similar": similar}
        return _outcome(kind, claim.content, **details)

    def _judge(self, claim: Supported) -> tuple[Verdict, Row | None]:
        by_path = {row.path: row for row in self.nearest(claim.content, _COMPARED_FACTS)}
        if claim.linked:
            by_path |= {
                row.path: row
                for row in live_rows(self._request, self._request.visible.at([claim.linked]))
            }
        rows = list((by_path | self._pretended).values())
        linked = next((n for n, row in enumerate(rows) if row.path == claim.linked), None)
        contents = [row.fields["content"] for row in rows]
        verdict, about = judge.judge(claim.content, claim.quote.text, contents, linked)
        return verdict, None if about is None else rows[about]

    def _objection(self, claim: Supported, verdict: Verdict, row: Row | None) -> str | None:
        """Why to drop the claim, if so. An assistant's word confirms nothing: it repeats mpfs."""
        is_echo = row and not judge.has_news(claim.content, row.fields["content"])
        if claim.quote.role == "assistant" and is_echo:
            return "repeats a memory"
        if verdict is Verdict.KNOWN:
            is_said = support.is_word_for_word(claim.content, claim.quote)
            return None if is_said else "copied from a known fact"
        if judge.repeats_any(claim.content, self._ledger.rejected()):
            return "rejected in review"
        gone = [*self._request.visible.inactive(), *expired_rows(self._request)]
        if judge.repeats_any(claim.content, (each.fields["content"] for each in gone)):
            return "forgotten"
        return None

    def _add(self, claim: Supported, similar: Row | None) -> Place:
        values = self._values(claim, []) | {
            "created": dates.from_timestamp(claim.at),
            "seq": self._run.added,
        }
        values |= {"confidence": _UNSURE_CONFIDENCE} if similar else {}
        entry = {"kind": "new"} | ({"similar": similar.path} if similar else {})

        def write(batch: Batch) -> Place:
            place, stored = batch.slot("private", self._request.owner, "", values)
            if stored:
                raise _OvertakenError
            new = derived(self._request, place, values, {}, is_confirmed=True) | {
                "author": batch.author
            }
            self._record(batch, place, "captured", new, claim)
            self._await_review(batch, place, entry, claim)
            return batch.create(place, fields.essential(new))

        if self._dry_run:  # on a transaction that is never committed
            place = write(
                Batch(Transaction(self._request.layout), self._request.now(), "", None, False)
            )
            self._pretended[place.path] = Row(0, place.folder, place.path, None, values)
        else:
            place = self._request.write(write)
        self._run.added += 1
        return place

    def _confirm(self, claim: Supported, row: Row) -> Place:
        def write(batch: Batch) -> None:
            stored = self._as_judged(batch, row)
            records = history.read(self._request.layout, row.place)
            counted = {(record.get("source"), record.get("message")) for record in records}
            if (claim.source, claim.message) not in counted:
                grown = fields.confirmed(fields.value_of(stored.fields, "confidence"))
                self._record(batch, row.place, "confirmed", stored.fields, claim)
                batch.save(row.place, stored.file, {"confidence": grown})

        if not self._dry_run and not row.place.committed:
            self._request.write(write)
        return row.place

    def _change(self, claim: Supported, row: Row) -> Place:
        def propose(batch: Batch) -> None:
            said = {
                "content": claim.content,
                "evidence": claim.evidence,
                "source": claim.source,
            }
            self._await_review(batch, row.place, {"kind": "proposal"} | said, claim)

        def write(batch: Batch) -> None:
            stored = self._as_judged(batch, row)
            old, version = stored.fields, fields.value_of(stored.fields, "version")
            values = self._values(claim, old.get("about", [])) | {"version": version + 1}
            # Rejecting it goes back to the last text that a person has seen, if there is one.
            entry = self._ledger.pending_for(row.path)
            if entry.get("text") != text_mark(old["content"]):
                entry = {"kind": "changed", "back_to": str(version)}
            self._record(batch, row.place, "changed", old, claim)
            self._await_review(batch, row.place, entry, claim)
            changes = derived(self._request, row.place, values, old, is_confirmed=True)
            batch.save(row.place, stored.file, changes)

        if not self._dry_run:
            self._request.write(propose if row.place.committed else write)
        elif not row.place.committed:
            self._pretended[row.path] = row._replace(fields={"content": claim.content})
        return row.place

    def _values(self, claim: Supported, about: list[str]) -> Fields:
        named = freshness.mentioned(self._request.layout.project, claim.content)
        named = [path for path in named if path not in map(about_paths.path_of, about)]
        values = {"content": claim.content, "source": claim.source}
        anchored = {"about": list(dict.fromkeys(about + named))} if named else {}
        return values | {"confidence": _CONFIDENCE[claim.quote.role]} | anchored

    def _as_judged(self, batch: Batch, row: Row) -> Stored:
        stored = batch.load(row.place)
        compared = ("content", "status")
        if not stored or any(stored.fields.get(name) != row.fields.get(name) for name in compared):
            raise _OvertakenError
        return stored

    def _record(
        self, batch: Batch, place: Place, action: str, fact: Fields, claim: Supported
    ) -> None:
        who = {"action": action, "at": batch.now, "by": batch.author, "agent": self._request.agent}
        why = {
            "source": claim.source,
            "evidence": claim.evidence,
            "message": claim.message,
        }
        batch.add_record(place, who | why | {"fact": fact})

    def _await_review(self, batch: Batch, place: Place, entry: Entry, claim: Supported) -> None:
        stamp = {"at": batch.now, "text": text_mark(claim.content)}
        self._ledger.set_pending(batch.files, place.path, entry | stamp)
