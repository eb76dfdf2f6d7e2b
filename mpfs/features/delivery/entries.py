"""From chosen facts to text that fits a limit."""

from collections.abc import Callable

from mpfs.features.delivery.moment import Item
from mpfs.features.facts import facts_of
from mpfs.model.results import LEVELS
from mpfs.retrieval.injection import Entry
from mpfs.runtime.request import Request

Pair = tuple[Item, Entry]
Fits = Callable[[list[Pair]], bool]
_MOST_WITH_CHANGES = 3  # each asks git


def paired(request: Request, items: list[Item]) -> list[Pair]:
    """Each fact once, for the first reason. A level set by hand holds unless the fact is due."""
    first = {item.row.path: item for item in reversed(items)}
    distinct = [first[path] for path in dict.fromkeys(item.row.path for item in items)]
    facts = facts_of(request, [item.row for item in distinct])
    return [
        (item, Entry(fact, "full" if item.is_due else LEVELS[fact.compaction_level]))
        for item, fact in zip(distinct, facts, strict=True)
    ]


def with_warnings(request: Request, pairs: list[Pair]) -> list[Pair]:
    """Stale facts come with their changed lines."""
    result = dict(enumerate(pairs))
    for place in [place for place, (_, e) in result.items() if e.fact.stale][:_MOST_WITH_CHANGES]:
        from mpfs.features.anchors.changes import changed_lines

        item, entry = result[place]
        result[place] = item, entry._replace(changes=changed_lines(request, item.row))
    return [*result.values()]


def fit_due(due: list[Pair], fits: Fits) -> list[Pair]:
    """In full, as far as there is room. Only a fact too long for any block becomes a summary."""
    if fits(due):
        return due
    kept: list[Pair] = []
    misses = 0
    for item, entry in due:
        if not fits([(item, entry)]):
            entry = entry._replace(level="summary", changes="")
        if fits([*kept, (item, entry)]):
            kept.append((item, entry))
        elif (misses := misses + 1) > 20:
            break
    return kept


def fit_retrieved(kept: list[Pair], best: list[Pair], fits: Fits) -> list[Pair]:
    """`kept` and some of `best`, which become summaries from the last up before one is dropped."""
    for size in range(len(best), 0, -1):
        for in_full in range(size, -1, -1):
            shorter = [(item, _shortened(entry)) for item, entry in best[in_full:size]]
            if fits(chosen := [*kept, *best[:in_full], *shorter]):
                return chosen
    return kept


def _shortened(entry: Entry) -> Entry:
    return entry._replace(level="summary" if entry.level == "full" else entry.level, changes="")
