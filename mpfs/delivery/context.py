"""The packed context, and compaction."""

from typing import TYPE_CHECKING, Any

from mpfs.anchors.freshness import drift_of
from mpfs.contradictions import alarms
from mpfs.errors import UsageError
from mpfs.index.catalog import DOCUMENTS, Row
from mpfs.index.filters import Filter
from mpfs.lookup import pointers
from mpfs.lookup.pointers import Listed, Pointer
from mpfs.lookup.refs import load_session, resolve_anywhere, save_session
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.lookup.triggers import Applying
from mpfs.model import layer
from mpfs.model.fact import Chunk, Fact
from mpfs.model.results import Context, packed_from
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.runtime.revision import run_at
from mpfs.search.find import Found, find, for_files

if TYPE_CHECKING:
    from mpfs.delivery.packing import Packing, Wanted

_FEWEST_RAISED = 20
_MOST_RAISED = 300
_TOKENS_PER_FACT = 25
_MOST_CHUNKS = 10
_MOST_COMPARED = 40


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
    from mpfs.delivery.packing import Packer, Shares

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


def _wanted(
    request: Request, raised: list[tuple[Row, int]], notes: dict[str, str]
) -> list["Wanted"]:
    """A level set by hand holds, whatever level the turn would give."""
    from mpfs.delivery.packing import Wanted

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
    packing: "Packing",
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
