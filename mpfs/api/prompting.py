"""Text for prompts: the packed context, the `<memories>` block, and compaction."""

from typing import TYPE_CHECKING, Any

from mpfs.api import arguments
from mpfs.api.arguments import Words
from mpfs.api.core import operation
from mpfs.api.refs import Refs
from mpfs.api.searching import Found, Searching
from mpfs.errors import UsageError
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.index.filters import Filter
from mpfs.model.fact import Chunk, Fact
from mpfs.model.results import Context, Packed
from mpfs.retrieval import pointers
from mpfs.retrieval.pointers import Listed, Pointer
from mpfs.retrieval.session import Session
from mpfs.store.names import text_hash

if TYPE_CHECKING:
    from mpfs.retrieval.packing import Packing, Wanted

_FEWEST_RAISED = 20
_MOST_RAISED = 300
_TOKENS_PER_FACT = 25
_MOST_CHUNKS = 10
_JUDGED = 10
_HOOK_CHARS = 9_000  # clients cut a hook's output at 10,000


class Prompting(Searching, Refs):
    @operation
    def context(
        self,
        query: str = "",
        *,
        budget: int | None = None,
        session: str | None = None,
        files: Words = None,
        window: int | None = None,
        used: int | None = None,
        at: str | None = None,
        explain: bool = False,
    ) -> Context:
        """Every visible fact as a pointer, and the most relevant in full, within `budget` tokens.

        In a `session`, facts that were raised step down as they go unused, and faster as the
        model's `window` fills: `used` is how many of its tokens are taken.
        """
        if at:
            given = {
                n: value for n, value in locals().items() if n not in ("self", "at", "session")
            }
            with self._as_of(at) as past:
                return past.context(**given)
        from mpfs.retrieval.packing import Packer, Shares

        settings, query = self._settings, arguments.query(query)
        parts = Shares(settings.pointer_budget, settings.fact_budget, settings.knowledge_budget)
        limit, fullness = _room(sum(parts) if budget is None else budget, window, used)
        reach = min(max(_FEWEST_RAISED, bool(budget) * limit // _TOKENS_PER_FACT), _MOST_RAISED)
        self._fresh()
        only = self._filter()
        found = self._about_first(
            self._find(query, only, reach, weigh=True, judge=True), files, only
        )
        facts = self._listed(only)
        listed = self._pointers(facts, found)
        is_asked = bool(query.strip() or files)
        if session:
            raised = self._in_session(session, found, fullness, facts)
        elif is_asked:
            raised = [(each.row, 0) for each in found[: max(reach, _count_relevant(found))]]
        else:
            raised = [(row, 0) for row in self._rows_in_order([*listed][:_MOST_RAISED])]
        wanted = self._wanted([(row, level) for row, level in raised if row.n in listed])
        counter = self._models.counter(settings.tokenizer)
        packer = Packer(listed, wanted, self._chunks(query), counter.count)
        packing = packer.pack(limit, parts, pointers_first=not (is_asked or (session and wanted)))
        read = [e.row.path for e in found if e.is_relevant and e.row.n in packing.levels]
        self._usage.touch(read, self._clock(), hit=False)
        context = _described(packing, limit, facts, listed)
        if arguments.flag("explain", explain):
            context.explain = {"tokenizer": counter.name, "parts": packing.spending()}
        return context

    @operation
    def inject(
        self, query: str = "", *, session: str | None = None, files: Words = None
    ) -> Context:
        """The `<memories>` block for a prompt, or for `files`; empty if nothing applies.

        In a `session`, a fact is given once, and again only if it has changed.
        """
        from mpfs.embeddings import tokens
        from mpfs.retrieval import injection

        settings = self._settings
        if not (settings.enabled and settings.inject):
            return Context("", 0, None, 0, [])
        self._fresh()
        only, most = self._filter(), settings.inject_max_items
        found = self._find(arguments.query(query), only, max(most, _JUDGED), weigh=True, judge=True)
        relevant = [each.row for each in self._about_first(found, files, only) if each.is_relevant]
        state = self._session(session) if session else Session({})
        facts = [f for f in self._facts(relevant[:most]) if state.given.get(f.path) != _said(f)]
        limits = (settings.inject_max_chars, _HOOK_CHARS * (self._door == "hook"))
        text, levels = injection.block(facts, min(filter(None, limits), default=0))
        given = facts[: len(levels)]
        self._usage.touch((fact.path for fact in given), self._clock(), hit=False)
        if session and given:
            state.given |= {fact.path: _said(fact) for fact in given}
            self._save_session(session, state)
        packed = [
            Packed(fact.id, level, fact.scope, fact.ref, fact.stale)
            for fact, level in zip(facts, levels, strict=False)
        ]
        # Loading a vocabulary would double the time that a prompt waits for its hook.
        is_counted = text and self._door != "hook"
        counter = self._models.counter(settings.tokenizer) if is_counted else tokens.ESTIMATE
        return Context(text, counter.count(text), None, len(relevant) - len(packed), packed)

    @operation
    def reset_session(self, session: str) -> None:
        """Forget what a session has been given, as when its conversation was compacted."""
        self._save_session(session, Session({}))

    @operation
    def compact(self, ref: str, *, level: int | None = None) -> Fact:
        """Hold a fact at a level in prompts: 0 full, 1 summary, 2 pointer; by default one lower."""
        (fact,) = self._facts([self._resolve(ref)])
        lower = min(fact.compaction_level + 1, 2)
        fact.compaction_level = (
            lower if level is None else int(arguments.choice("level", level, *"012"))
        )
        self._usage.set_level([fact.path], fact.compaction_level)
        return fact

    @operation
    def reset_compaction(self, ref: str | None = None, *, all: bool = False) -> list[Fact]:
        """Let one fact, or `all`, be shown in full again. Returns the facts that were reset."""
        if arguments.flag("all", all) == (ref is not None):
            raise UsageError("name one fact, or all of them")
        if ref is None:
            self._fresh()
        held = [path for path, use in self._usage.of().items() if use.level]
        rows = self._at(held) if ref is None else [self._resolve(ref)]
        self._usage.set_level((row.path for row in rows), 0)
        return self._facts(rows)

    def _wanted(self, raised: list[tuple[Row, int]]) -> list["Wanted"]:
        """A level set by hand holds, whatever level the turn would give."""
        from mpfs.retrieval.packing import Wanted

        facts = self._facts([row for row, _ in raised])
        return [
            Wanted(row.n, fact, max(level, fact.compaction_level))
            for (row, level), fact in zip(raised, facts, strict=True)
        ]

    def _listed(self, only: Filter) -> list[Listed]:
        where, values = only.sql()
        columns = "n, audience, path, id, key, pointer, about, weight, changed, status = 'active'"
        found = self._index.catalog.query(f"SELECT {columns} FROM docs WHERE {where}", values)
        facts = map(Listed._make, found)
        return [f._replace(is_live=False) if f.n in only.without else f for f in facts]

    def _pointers(self, facts: list[Listed], found: list[Found]) -> dict[int, Pointer]:
        """Every live fact's pointer: the matches first, then by importance, then the newest."""
        named = pointers.pointers(facts)
        for row in self._index.catalog.rows_among(
            "n", (f.n for f in facts if f.about and f.is_live)
        ):
            if (drift := self._drift(row)) and drift.stale:
                named[row.n] = named[row.n]._replace(stale=True)
        ranked = sorted(facts, key=lambda fact: (-fact.weight, -(fact.changed or 0), fact.path))
        order = [*(each.row.n for each in found), *(fact.n for fact in ranked)]
        return {n: named[n] for n in order if n in named}

    def _in_session(
        self, name: str, found: list[Found], fullness: float, facts: list[Listed]
    ) -> list[tuple[Row, int]]:
        """What this turn wants, then what earlier turns raised, each at the level of its age."""
        session = self._session(name)
        session.turn += 1
        now = [each.row.path for each in found if each.is_relevant]
        session.use(now)
        self._save_session(name, session)
        numbers = {fact.path: fact.n for fact in facts if fact.is_live}
        held = [path for path in dict.fromkeys([*now, *session.held()]) if path in numbers]
        rows = self._rows_in_order([numbers[path] for path in held])
        return [(row, session.level(row.path, fullness)) for row in rows]

    def _rows_in_order(self, numbers: list[int]) -> list[Row]:
        rows = {row.n: row for row in self._index.catalog.rows_among("n", numbers)}
        return [rows[n] for n in numbers if n in rows]

    def _chunks(self, query: str) -> list[Chunk]:
        if not (
            query.strip() and self._settings.knowledge_paths and self._settings.knowledge_budget
        ):
            return []
        self._fresh_documents()
        found = self._find(query, Filter((DOCUMENTS,)), _MOST_CHUNKS, judge=True)
        facts = self._facts([each.row for each in found[:_MOST_CHUNKS] if each.is_relevant])
        return [fact for fact in facts if isinstance(fact, Chunk)]


def _room(budget: object, window: object, used: object) -> tuple[int, float]:
    """The budget, cut to what the window has left, and how full the window is."""
    limit = arguments.whole("budget", budget)
    if window is None:
        if used is not None:
            raise UsageError("used needs window, the size of the model's context")
        return limit, 0.0
    size, taken = arguments.whole("window", window), arguments.whole("used", used or 0)
    return min(limit, max(size - taken, 0)), taken / max(size, 1)


def _described(
    packing: "Packing", budget: int, facts: list[Listed], listed: dict[int, Pointer]
) -> Context:
    by_number = {fact.n: fact for fact in facts}
    packed = [
        Packed(by_number[n].id, level, by_number[n].scope, listed[n].ref, listed[n].stale)
        for n, level in packing.levels.items()
    ]
    chunks = [_cited(chunk) for chunk in packing.chunks]
    return Context(packing.text, packing.tokens, budget, len(listed) - len(packed), packed, chunks)


def _count_relevant(found: list[Found]) -> int:
    return sum(each.is_relevant for each in found)


def _said(fact: Fact) -> int:
    return text_hash(fact.content) ^ fact.stale


def _cited(chunk: Chunk) -> dict[str, Any]:
    lines = {"start_line": chunk.start_line, "end_line": chunk.end_line}
    return {"ref": chunk.id, "path": chunk.path, **lines, "heading": chunk.pointer}
