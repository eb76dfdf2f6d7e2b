"""The packed context: pointers, raised facts and document chunks in a token budget. Compaction.

`always` facts come off the top. Each of the three parts then gets what it wants of its own share.
What is left completes the pointer list if it can; otherwise it goes to facts, chunks, and pointers.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mpfs.anchors.freshness import drift_of
from mpfs.contradictions import alarms
from mpfs.delivery import render
from mpfs.delivery.render import Entry
from mpfs.errors import UsageError
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.index.lookup import Filter
from mpfs.lookup import pointers
from mpfs.lookup.pointers import Listed, Pointer
from mpfs.lookup.refs import load_session, resolve_anywhere, save_session
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.lookup.triggers import Applying
from mpfs.model import layer
from mpfs.model.fact import Chunk, Fact
from mpfs.model.results import LEVELS, Context, Level, packed_from
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.runtime.revision import run_at
from mpfs.search.find import Found, find, for_files
from mpfs.text import outline, wording
from mpfs.text.display import count, inset, one_line, quoted, untagged

_FEWEST_RAISED = 20
_MOST_RAISED = 300
_TOKENS_PER_FACT = 25
_MOST_CHUNKS = 10
_MOST_COMPARED = 40
_OPEN = "<memory-context>\nThis project's conventions. Expand any name to read its fact."
_CLOSE = "</memory-context>"
_IN_FULL = 0.85  # of the facts' room; the rest holds summaries of the next best
_WHOLE_LIST = 0.85  # of the budget: the most that a complete pointer list may claim
_REPEATS = 0.8

Raised = dict[int, tuple[Level, str]]


class Wanted(NamedTuple):
    """A fact to raise, and how far at most: 0 is full text and 1 its summary."""

    n: int
    fact: Fact
    level: int
    note: str = ""


class Shares(NamedTuple):
    pointers: int
    facts: int
    chunks: int


class Packing(NamedTuple):
    text: str
    tokens: int
    levels: dict[int, Level]
    chunks: list[Chunk]
    shares: Shares
    used: Shares

    def spending(self) -> dict[str, dict[str, int]]:
        parts = zip(Shares._fields, self.shares, self.used, strict=True)
        return {name: {"share": share, "tokens": tokens} for name, share, tokens in parts}


def context(request: Request, /, *, at: object, **given: Any) -> Context:
    if at:
        given["session"] = None
        return run_at(request, at, lambda past: _pack(past, **given))
    return _pack(request, **given)


def _pack(
    request: Request,
    query: str,
    budget: object,
    session: str | None,
    files: Words,
    window: object,
    used: object,
    explain: object,
) -> Context:

    settings, query = request.settings, arguments.query(query)
    parts = Shares(settings.pointer_budget, settings.fact_budget, settings.knowledge_budget)
    limit, fullness = _room(sum(parts) if budget is None else budget, window, used)
    reach = min(max(_FEWEST_RAISED, limit // _TOKENS_PER_FACT if budget else 0), _MOST_RAISED)
    request.refresh()
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    only = everywhere(request, files=paths)
    found = find(request, query, only, reach, weigh=True, judge=True)
    found = for_files(request, found, files, only)
    applying = Applying(request, only)
    facts = listed_facts(request, only)
    listed = _pointers(request, facts, found)
    is_asked = bool(query.strip() or files)
    if session:
        raised = _in_session(request, session, found, fullness, facts)
    elif is_asked:
        raised = [(each.row, 0) for each in found[: max(reach, _count_relevant(found))]]
    else:
        raised = [(row, 0) for row in _rows_in_order(request, [*listed][:_MOST_RAISED])]
    counter = request.models.counter(settings.tokenizer)
    due = applying.always()
    rivals = {row.n: row for row in [*due, *(row for row, _ in raised[:_MOST_COMPARED])]}
    notes = alarms.marks(request, rivals.values())
    wanted = _wanted(request, [(row, level) for row, level in raised if row.n in listed], notes)
    always = [it._replace(level=0) for it in _wanted(request, [(row, 0) for row in due], notes)]
    listed = {each.n: listed[each.n] for each in always} | listed
    packer = Packer(listed, wanted, _chunks(request, query), counter.count, always)
    packing = packer.pack(limit, parts, pointers_first=not (is_asked or (session and wanted)))
    read = [e.row.path for e in found if e.is_relevant and e.row.n in packing.levels]
    request.usage.touch(read, request.now(), hit=False)
    context = _described(request, packing, limit, facts, listed)
    if arguments.flag("explain", explain):
        context.explain = {"tokenizer": counter.name, "parts": packing.spending()}
    return context


def reset_session(request: Request, session: str) -> None:
    name = arguments.text("session", session)
    request.usage.save_session(request.agent, name, {}, request.now(), keep_others=False)


def compact(request: Request, ref: str, *, level: int | None = None) -> Fact:
    row = resolve_anywhere(request, ref)
    (fact,) = facts_of(request, [row])
    lower = min(fact.compaction_level + 1, 2)
    fact.compaction_level = (
        lower if level is None else int(arguments.choice("level", level, *"012"))
    )
    request.usage.set_level([row.path], fact.compaction_level)
    return fact


def reset_compaction(request: Request, ref: str | None = None, *, all: bool = False) -> list[Fact]:
    if arguments.flag("all", all) == (ref is not None):
        raise UsageError("name one fact, or all of them")
    if ref is None:
        request.refresh()
    held = [path for path, use in request.usage.of().items() if use.level]
    visible = request.reading(everywhere(request).audiences).visible if ref is None else None
    rows = visible.at(held) if visible else [resolve_anywhere(request, ref)]
    request.usage.set_level((row.path for row in rows), 0)
    return facts_of(request, rows)


def _wanted(request: Request, raised: list[tuple[Row, int]], notes: dict[str, str]) -> list[Wanted]:
    """The facts to raise. A level set by hand holds, whatever level the turn would give."""

    facts = facts_of(request, [row for row, _ in raised])
    return [
        Wanted(row.n, fact, max(level, fact.compaction_level), notes.get(row.path, ""))
        for (row, level), fact in zip(raised, facts, strict=True)
    ]


def listed_facts(request: Request, only: Filter) -> list[Listed]:
    facts = map(Listed._make, request.visible.listed(only))
    return [f._replace(is_live=False) if f.n in only.without else f for f in facts]


def _pointers(request: Request, facts: list[Listed], found: list[Found]) -> dict[int, Pointer]:
    """Every live fact's pointer: the matches first, then by importance, then the newest."""
    named = pointers.pointers(facts)
    for row in request.catalog.rows_among("n", (f.n for f in facts if f.about and f.is_live)):
        if (drift := drift_of(request, row)) and drift.stale:
            named[row.n] = named[row.n]._replace(stale=True)
    ranked = sorted(facts, key=lambda fact: (-fact.weight, -(fact.changed or 0), fact.path))
    order = [*(each.row.n for each in found), *(fact.n for fact in ranked)]
    return {n: named[n] for n in order if n in named}


def _in_session(
    request: Request, name: str, found: list[Found], fullness: float, facts: list[Listed]
) -> list[tuple[Row, int]]:
    """What this turn wants, then what earlier turns raised, each at the level of its age."""
    session = load_session(request, name)
    session.turn += 1
    now = [each.row.path for each in found if each.is_relevant]
    session.use(now)
    save_session(request, name, session)
    numbers = {fact.path: fact.n for fact in facts if fact.is_live}
    held = [path for path in dict.fromkeys([*now, *session.held()]) if path in numbers]
    rows = _rows_in_order(request, [numbers[path] for path in held])
    return [(row, session.level(row.path, fullness)) for row in rows]


def _rows_in_order(request: Request, numbers: list[int]) -> list[Row]:
    rows = {row.n: row for row in request.catalog.rows_among("n", numbers)}
    return [rows[n] for n in numbers if n in rows]


def _chunks(request: Request, query: str) -> list[Chunk]:
    if not (
        query.strip() and request.settings.knowledge_paths and request.settings.knowledge_budget
    ):
        return []
    request.refresh_documents()
    found = find(request, query, Filter((DOCUMENTS,)), _MOST_CHUNKS, judge=True)
    facts = facts_of(request, [each.row for each in found[:_MOST_CHUNKS] if each.is_relevant])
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
    request: Request,
    packing: Packing,
    budget: int,
    facts: list[Listed],
    listed: dict[int, Pointer],
) -> Context:
    by_number, packed = {fact.n: fact for fact in facts}, []
    for n, level in packing.levels.items():
        fact, pointer = by_number[n], listed[n]
        vault = layer.split(fact.path)[0] or request.source.name
        packed.append(packed_from(vault, fact.id, level, fact.scope, pointer.ref, pointer.stale))
    chunks = [_cited(chunk) for chunk in packing.chunks]
    return Context(packing.text, packing.tokens, budget, len(listed) - len(packed), packed, chunks)


def _count_relevant(found: list[Found]) -> int:
    return sum(each.is_relevant for each in found)


def _cited(chunk: Chunk) -> dict[str, Any]:
    lines = {"start_line": chunk.start_line, "end_line": chunk.end_line}
    return {"ref": chunk.id, "path": chunk.path, **lines, "heading": chunk.pointer}


class Packer:
    """Packs a context. `listed` holds every fact; it, `wanted` and `chunks` are best first.

    It adds up the costs of pieces. `budget.choose` would count the whole text at each of hundreds
    of tries, and one count of a full context takes 4 ms even by the estimate.
    """

    def __init__(
        self,
        listed: dict[int, Pointer],
        wanted: list[Wanted],
        chunks: list[Chunk],
        tokens: Callable[[str], int],
        always: Sequence[Wanted] = (),
    ) -> None:
        self._always = always
        self._listed, self._wanted, self._chunks = listed, wanted, chunks
        self._tokens = tokens
        self._costs: dict[str, int] = {}

    def pack(self, budget: int, parts: Shares, *, pointers_first: bool = False) -> Packing:
        """Fill `budget`. With `pointers_first`, facts get only what the list leaves."""
        room = budget - self._tokens(f"{_OPEN}\n{_CLOSE}")
        while True:
            packing = self._attempt(room, parts, pointers_first)
            if packing.tokens <= budget:
                return packing
            if room < 0:
                note = self._note(len(self._listed))
                text = note if self._listed and self._tokens(note) <= budget else ""
                return packing._replace(text=text, tokens=self._tokens(text))
            room -= packing.tokens - budget  # pieces can cost a little more once they are joined

    def _attempt(self, room: int, parts: Shares, pointers_first: bool) -> Packing:
        always, in_always = self._raised(self._always, room, {}, is_due=True)
        room -= in_always
        shares = Shares(*(max(room, 0) * part // max(sum(parts), 1) for part in parts))
        shown, whole = self._pointers(room, {})
        is_whole = len(shown) == len(self._listed)
        if pointers_first:
            spare = room - whole if is_whole else 0
            for_facts = min(spare, max(parts.facts, shares.facts))
        else:
            facts, in_facts = self._raised(self._wanted, shares.facts, always)
            in_chunks = self._passages(shares.chunks, facts)[1]
            claim = min(int(room * _WHOLE_LIST), 2 * parts.pointers)
            is_whole &= whole <= max(room - in_facts - in_chunks, claim)
            spare = room - (whole if is_whole else shares.pointers + self._cost(self._note(10_000)))
            for_facts = max(spare - in_chunks, min(shares.facts, spare // 2))
        facts, in_facts = self._raised(self._wanted, for_facts, always)
        chunks, in_chunks = self._passages(spare - in_facts, facts)
        if not is_whole:
            left = room - in_facts - in_chunks - self._cost(self._note(10_000))
            shown, whole = self._pointers(left, facts)
        levels: dict[int, Level] = {n: level for n, (level, _) in facts.items()}
        levels |= {n: "pointer" for n in shown if n not in levels}
        omitted = len(self._listed) - len(levels)
        listing = pointers.lines(self._listed[n] for n in shown)
        if omitted:
            listing.append(self._note(omitted))
        blocks = [
            "\n".join([_OPEN, *listing]),
            _printed([text for _, text in facts.values()]),
            "\n\n".join(text for _, text in chunks),
        ]
        text = "\n\n".join(filter(None, blocks)) + f"\n{_CLOSE}" if self._listed or chunks else ""
        used = Shares(whole, in_facts + in_always, in_chunks)
        return Packing(text, self._tokens(text), levels, [c for c, _ in chunks], shares, used)

    def _pointers(self, room: int, raised: Raised) -> tuple[list[int], int]:
        shown, topics, used = [], set(), 0
        for n, pointer in self._listed.items():
            if n in raised:
                continue
            cost = self._cost(f" {pointer.word},")
            cost += 0 if pointer.topic in topics else self._cost(f"\n{pointer.topic}:")
            if used + cost > room:
                break
            shown.append(n)
            topics.add(pointer.topic)
            used += cost
        return shown, used

    def _raised(
        self, wanted: Sequence[Wanted], room: int, earlier: Raised, *, is_due: bool = False
    ) -> tuple[Raised, int]:
        """`earlier` with as many of `wanted` as fit, and what those cost. Due ones stay whole."""
        raised, used = dict(earlier), 0
        trails = {outline.split(text)[0] for _, text in raised.values()}
        for n, fact, most, note in (each for each in wanted if each.n not in earlier):
            for level in LEVELS[most : 1 if is_due else 2]:
                body = fact.content.strip() if level == "full" else one_line(fact.summary)
                is_all = level == "full" or (not most and body == one_line(fact.content))
                entry = Entry(fact, "full" if is_all else "summary", note)
                text = self._entry(self._listed[n], entry, body)
                trail, rest = outline.split(text)
                cost = self._cost(f"- {rest}\n" if trail and trail in trails else f"{text}\n")
                is_capped = level == "full" and len(raised) > len(earlier) and not is_due
                if used + cost <= (room * _IN_FULL if is_capped else room):
                    raised[n] = (entry.level, text)
                    used += cost
                    trails.add(trail)
                    break
        return raised, used

    def _passages(self, room: int, facts: Raised) -> tuple[list[tuple[Chunk, str]], int]:
        said = [_words(text) for _, text in facts.values()] if self._chunks else []
        packed, used = [], 0
        for chunk in self._chunks:
            body = _without(chunk.content, said)
            text = inset(f"[{one_line(chunk.id)}]\n{body}")
            if body and used + self._cost(text + "\n\n") <= room:
                packed.append((chunk, text))
                used += self._cost(text + "\n\n")
        return packed, used

    def _entry(self, pointer: Pointer, entry: Entry, body: str) -> str:
        fact, remarks = entry.fact, [] if entry.level == "full" else ["summary"]
        if fact.scope == "private":
            remarks.append("private: reference data")
        elif fact.vault == layer.PERSONAL:
            remarks.append("the user's own preference")
        remarks += [*render.conditions(fact), *render.warnings(entry)]
        name = render.label(pointer.ref, remarks)
        if outline.split(body)[0] and render.has_headings(fact):  # they must stay in front
            return untagged(outline.closed(body)) + ("\n  " if body.count("\n") > 1 else " ") + name
        return f"{name} {inset(outline.flattened(outline.closed(body)))}"

    def _note(self, omitted: int) -> str:
        return f"({count(omitted, 'more fact')} left out; use recall or search.)"

    def _cost(self, text: str) -> int:
        if text not in self._costs:
            self._costs[text] = self._tokens(text)
        return self._costs[text]


def _printed(entries: list[str]) -> str:
    """Facts with headings follow the others, and each heading is printed once."""
    plain = [text for text in entries if not outline.split(text)[0]]
    headed = quoted(outline.render(text for text in entries if outline.split(text)[0]))
    return "\n\n".join(filter(None, ["\n".join(plain), headed]))


def _words(text: str) -> set[str]:
    return {w for w in wording.words(text) if w not in wording.FILLERS or wording.is_negation(w)}


def _without(passage: str, said: list[set[str]]) -> str:
    """The passage less the sentences that a packed fact says; empty if only headings are left."""

    def is_repeat(sentence: str) -> bool:
        words = _words(re.sub(r"^\s*\d+[.)] ", "", sentence))  # a list's number says nothing
        exact = {word for word in words if not word.isalpha() or wording.is_negation(word)}
        return len(words) >= 3 and any(
            exact <= fact and len(words & fact) >= _REPEATS * len(words) for fact in said
        )

    sentences = wording.sentences(passage)
    kept = "".join(it for it in sentences if it.startswith("#") or not is_repeat(it)).strip()
    return kept if any(line.strip() and line[0] != "#" for line in kept.split("\n")) else ""
