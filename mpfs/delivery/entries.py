"""From chosen facts to text that fits a limit."""

from collections.abc import Callable

from mpfs.anchors.changes import changed_lines
from mpfs.delivery.moment import Item
from mpfs.delivery.render import Entry
from mpfs.lookup.rows import facts_of, live_rows
from mpfs.model.fact import Fact
from mpfs.model.results import LEVELS, Level
from mpfs.runtime.request import Request
from mpfs.text import budget, labels, outline

Pair = tuple[Item, Entry]
Fits = Callable[[list[Pair]], bool]
_MOST_WITH_CHANGES = 3  # each asks git
_MOST_COMPARED = 100


def paired(request: Request, items: list[Item]) -> list[Pair]:
    """Each fact once, with its first reason. A level set by hand holds unless the fact is due."""
    first = {item.row.path: item for item in reversed(items)}
    distinct = [first[path] for path in dict.fromkeys(item.row.path for item in items)]
    facts = facts_of(request, [item.row for item in distinct])
    return [(item, _entry(item, fact)) for item, fact in zip(distinct, facts, strict=True)]


def with_warnings(request: Request, pairs: list[Pair], earlier: list[str]) -> list[Pair]:
    """Add changed lines to stale facts, and to a fact that contradicts another, that one's name.

    `earlier` holds the paths of the facts that the conversation has already.
    """
    from mpfs.contradictions import alarms

    known = request.catalog.rows_among("path", earlier[-_MOST_COMPARED:])
    live = live_rows(request, known) if known and pairs else []
    notes = alarms.marks(request, (item.row for item, _ in pairs), live)
    stale = [item.row.n for item, entry in pairs if entry.fact.stale][:_MOST_WITH_CHANGES]
    return [
        (
            item,
            entry._replace(
                note=notes.get(item.row.path, ""),
                changes=changed_lines(request, item.row) if item.row.n in stale else "",
            ),
        )
        for item, entry in pairs
    ]


def fit_due(due: list[Pair], fits: Fits) -> list[Pair]:
    """The due facts that there is room for, in full. One too long for any block is a summary."""
    if fits(due):
        return due
    forms = [(item, it if fits([(item, it)]) else _shortened(it)) for item, it in due]
    return budget.leading(forms, fits) or budget.choose(forms, fits)[0]


def fit_retrieved(kept: list[Pair], best: list[Pair], fits: Fits) -> list[Pair]:
    """`kept` and some of `best`, which become summaries from the last up before one is dropped."""
    for size in range(len(best), 0, -1):
        for in_full in range(size, -1, -1):
            shorter = [(item, _shortened(entry)) for item, entry in best[in_full:size]]
            if fits(chosen := [*kept, *best[:in_full], *shorter]):
                return chosen
    return kept


def _shortened(entry: Entry) -> Entry:
    level: Level = "summary" if entry.level == "full" else entry.level
    return entry._replace(level=level, changes="", abridged="")


def within_reach(items: list[Item], room: int) -> list[Item]:
    """The first due items that `room` could hold and a few to spare, and those that are not due.

    Making a fact of each of several hundred rows would take a hook longer than all else.
    """
    kept, left = [], 1.25 * room
    for item in items:
        if left > 0 or not item.is_due:
            kept.append(item)
            left -= min(len(outline.split(item.row.fields["content"])[1]), room / 4)
    return kept


def _entry(item: Item, fact: Fact) -> Entry:
    if item.is_brief and len(short := labels.abridged(fact.content)) < 0.8 * len(fact.content):
        return Entry(fact, "summary", abridged=short)
    return Entry(fact, "full" if item.is_due else LEVELS[fact.compaction_level])
