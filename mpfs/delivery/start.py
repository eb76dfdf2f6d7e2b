"""The start of a conversation: the whole vault if it fits, else its general rules and a map."""

import math
import statistics
from collections import Counter
from collections.abc import Callable

from mpfs.delivery import context, due, entries, render
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Delivery, Item
from mpfs.delivery.scene import Scene
from mpfs.index.catalog import Row
from mpfs.index.lookup import groups, weightiest
from mpfs.lookup import pointers
from mpfs.lookup.triggers import precedence
from mpfs.model import about_paths
from mpfs.store import stamp
from mpfs.text import budget, outline
from mpfs.text.display import count, one_line, untagged

Load = Callable[[str], float]
Mapper = Callable[[set[int], int, Callable[[str], int]], str]
"""From the rows to leave out, the room and what a text costs, to a map of the vault."""

_MOST_WEIGHED = 1_000  # facts, by importance and then recency
_MOST_TRIED = 200  # of those, in a vault that has more
_MOST_NAMED = 20
_MOST_FOLDERS = 6
_MAP_SHARE = 0.1  # that rules leave for the map
_MAP_LEAD = "More in memory; expand any name or topic:"


def opening(scene: Scene, conversation: Conversation) -> Delivery:
    """What a conversation begins with.

    Of a large vault it reads only the weightiest facts and the sizes of the topics.
    """
    request = scene.request
    weighed = weightiest(request.catalog, scene.only, _MOST_WEIGHED + 1)
    is_large = len(weighed) > _MOST_WEIGHED
    here = due.for_files(scene, [f"{folder}/_" for folder in scene.folders])
    rows = [row for row in sorted(weighed, key=precedence) if _may_open(scene, row)]
    rows = _by_generality(rows, is_whole_sections=request.settings.start_budget == "auto")
    items = [*due.always(scene), *(it._replace(is_due=False) for it in here)]
    items += [
        Item(row, "the whole vault fits") for row in rows[: _MOST_TRIED if is_large else None]
    ]
    pairs = entries.paired(request, conversation.lacking(scene, items))
    load, note = _load(scene), _folders_with_rules(scene, weighed, here)
    coming = {item.row.n for item in (*here, *due.general(scene))}
    if not is_large and load(_text(pairs, note)) <= 1:
        return _with_warnings(scene, Delivery(given=pairs), note, load)
    unnamed = [pair for pair in pairs if pair[0].row.n not in coming]
    if is_large:
        draw = _topic_map(groups(request.catalog, scene.only))
    elif coming and all(stamp.is_rule(item.row.fields) for item, _ in unnamed):
        draw = _topic_map([(entry.fact.id, entry.fact.pointer, 1) for _, entry in unnamed])
    else:
        draw = _label_map(scene, unnamed)
    filled = _Filler(pairs, draw, load, coming).fill(scene, note)
    taken = {item.row.n for item, _ in filled.given}
    later = [item for item in here if item.row.n not in taken]
    return filled._replace(held_back=[*filled.held_back, *later])


def _may_open(scene: Scene, row: Row) -> bool:
    """Whether a fact can be part of the start. One that is confined comes with its files."""
    if not stamp.is_confined(row.fields):
        return not stamp.is_optional(row.fields)
    return not (stamp.is_rule(row.fields) or _folders_of(row))


def _folders_of(row: Row) -> list[str]:
    """The folders to which a fact's globs confine it; none if one can match anywhere."""
    listed = [glob for glob in row.fields["applies_to"] if not glob.startswith("!")]
    folders = [about_paths.fixed_part(glob.strip("/")) if "/" in glob else "." for glob in listed]
    return [] if "." in folders else folders


def _folders_with_rules(scene: Scene, rows: list[Row], here: list[Item]) -> str:
    """A line that names the places whose rules are still to come, unless the client loads them."""
    given = {item.row.n for item in here}
    confined = [row for row in rows if stamp.is_confined(row.fields) and row.n not in given]
    places = (
        place
        for row in confined
        if not (_may_open(scene, row) or row.fields.get("always") or scene.loaded.has(row))
        for place in _folders_of(row) or row.fields["applies_to"][:1]
    )
    listed = sorted(set(places), key=lambda place: (place.count("/"), place))
    names = budget.first_few([untagged(one_line(place)) for place in listed], _MOST_FOLDERS)
    return f"Further rules come as these are worked on: {names}" if names else ""


def _label_map(scene: Scene, pairs: list[Pair]) -> Mapper:
    named = pointers.pointers(context.listed_facts(scene.request, scene.only))
    rest = {item.row.n: named[item.row.n] for item, _ in pairs if item.row.n in named}

    def draw(taken: set[int], room: int, cost: Callable[[str], int]) -> str:
        return pointers.best_map(
            {n: it for n, it in rest.items() if n not in taken}, room, cost
        ).text

    return draw


def _topic_map(grouped: list[tuple[str, str, int]]) -> Mapper:
    sizes: Counter[str] = Counter()
    for fact_id, pointer, size in grouped:
        sizes[pointers.topic_of(fact_id, pointer)] += size
    return lambda taken, room, cost: pointers.overview(sizes, room, cost)


def _by_generality(rows: list[Row], *, is_whole_sections: bool) -> list[Row]:
    """The most general first. Where the rest will follow, a section's rules stay together."""
    sections: dict[object, list[Row]] = {}
    for row in rows:
        is_joined = is_whole_sections and due.is_general(row) and "importance" not in row.fields
        heading = row.fields.get("source"), outline.split(row.fields["content"])[0][:2]
        sections.setdefault(heading if is_joined else row.n, []).append(row)
    ranked = sorted(sections.values(), key=lambda it: -statistics.fmean(map(generality, it)))
    return [row for section in ranked for row in section]


def generality(row: Row) -> float:
    """How likely a fact is to matter to any task, for what it costs to give."""
    fields = row.fields
    trail, body = outline.split(fields["content"])
    score: float = 4 * fields.get("importance", 0.5) - 0.5 * math.log(max(len(body), 40))
    score -= 0.2 * len(trail)  # the deeper its heading, the narrower its subject
    if fields.get("pinned"):
        score += 2
    if due.is_order(row):
        score += 0.25
    if any(name in fields for name in ("applies_to", "before", "about", "on_error")):
        score -= 0.4  # it comes when it is due
    return score - 1 if stamp.is_confined(fields) else score


def _is_first(row: Row, coming: set[int]) -> bool:
    """Whether a fact goes before the map. Others get only the room that the map leaves."""
    fields = row.fields
    if coming and due.is_general(row):
        return row.n in coming and not due.is_listing(row)
    is_marked = row.n in coming or fields.get("pinned") or fields.get("importance", 0.5) > 0.5
    is_imported = outline.STAMP in fields and not due.is_listing(row)
    return bool(is_marked or is_imported or due.is_order(row))


class _Filler:
    """Spends a budget that is too small for everything."""

    def __init__(self, pairs: list[Pair], draw: Mapper, load: Load, coming: set[int]) -> None:
        self._pairs, self._draw, self._load = pairs, draw, load
        self._coming = coming  # the rows that the first tools bring, if the start cannot
        self._chosen: list[Pair] = []

    def fill(self, scene: Scene, places: str = "") -> Delivery:
        teams = [pair for pair in self._pairs if not pair[1].fact.by_agent]
        agents = [pair for pair in self._pairs if pair[1].fact.by_agent]
        always = [pair for pair in teams if pair[0].is_due]
        others = [(i._replace(why="likely to matter"), e) for i, e in teams if not i.is_due]
        left, note = self._add(always, "", 1), ""
        while left and self._load(_text(self._chosen, note := self._named(left))) > 1:
            if not self._chosen:
                note = ""
                break
            left.insert(0, self._chosen.pop())
        rules = [pair for pair in others if _is_first(pair[0].row, self._coming)]
        left_out = self._add(rules, note, 1 - _MAP_SHARE)
        waiting = sum(item.row.n in self._coming for item, _ in left_out)
        more = f"{count(waiting, 'more rule')} will come with the first tools." if waiting else ""
        fuller = "\n".join(filter(None, [note, more, places]))
        note = fuller if self._load(_text(self._chosen, fuller)) <= 1 else note
        for _ in range(0 if waiting else 3):  # full text in the map's spare room shrinks the map
            self._add(left_out or others, self._closing(note), 1)
        left += [pair for pair in self._add(agents, self._closing(note), 1) if pair[0].is_due]
        delivery = Delivery(given=self._chosen, held_back=[item for item, _ in left])
        return _with_warnings(scene, delivery, self._closing(note), self._load)

    def _add(self, pairs: list[Pair], closing: str, share: float) -> list[Pair]:
        """Choose those that fit, and return the others."""
        used = self._load(_text(self._chosen, closing))

        def fits(more: list[Pair]) -> bool:
            nonlocal used
            # A last line that is too long spares rendering the block, which halves a start's time.
            entry = more[-1][1]
            least = entry.body.rpartition("\n")[2] if entry.level == "full" else ""
            if used + self._load(least) > share:
                return False
            load = self._load(_text([*self._chosen, *more], closing))
            if load <= share:
                used = load
            return load <= share

        taken = {item.row.n for item, _ in self._chosen}
        added, left = budget.choose([p for p in pairs if p[0].row.n not in taken], fits)
        self._chosen += added
        return left

    def _named(self, left: list[Pair]) -> str:
        names = [untagged(one_line(entry.fact.ref)) for _, entry in left]
        listed = budget.first_few(names, _MOST_NAMED)
        return f"These always hold too, but did not fit; expand them: {listed}"

    def _closing(self, note: str) -> str:
        """`note`, and the best map of what is not chosen that still fits."""
        always = (pair for pair in self._pairs if pair[0].is_due)  # chosen, or named in `note`
        taken = {item.row.n for item, _ in (*self._chosen, *always)}
        lead = f"{note}\n{_MAP_LEAD}".lstrip()
        spare = 1 - self._load(_text(self._chosen, lead))
        room = int(spare * 100_000)
        while room > 0:
            text = self._draw(taken, room, lambda it: int(self._load(it) * 100_000) + 1)
            if not text:
                break
            if self._load(_text(self._chosen, f"{lead}\n{text}")) <= 1:
                return f"{lead}\n{text}"
            room -= 1_000
        return note


def always_left_out(scene: Scene) -> list[Row]:
    """The `always` facts that the start of a conversation has no room for."""
    pairs = entries.paired(scene.request, due.always(scene))
    if not pairs:
        return []
    filler = _Filler(pairs, lambda taken, room, cost: "", _load(scene), set())
    return [item.row for item in filler.fill(scene).held_back]


def _load(scene: Scene) -> Load:
    """How much of the start's budget, or of the client's limit, a text takes: 1 is all."""
    request, chars, size = scene.request, scene.moment.max_chars, scene.moment.size
    most = request.settings.start_budget
    if isinstance(most, str):
        return lambda text: size(text) / chars
    tokens = request.models.counter(request.settings.tokenizer).count
    return lambda text: (
        size(text) / chars
        if size(text) > chars
        else max(size(text) / chars, tokens(text) / max(most, 0.5))
    )


def _text(pairs: list[Pair], closing: str = "") -> str:
    return render.markdown([entry for _, entry in pairs], closing)


def _with_warnings(scene: Scene, delivery: Delivery, closing: str, load: Load) -> Delivery:
    """Add the text, with warnings of stale and contradicted facts. They may push the last out."""
    given = entries.with_warnings(scene.request, [*delivery.given], [])
    kept = budget.leading(given, lambda some: load(_text(some, closing)) <= 1)
    held_back = [*delivery.held_back, *(item for item, _ in given[len(kept) :] if item.is_due)]
    return Delivery(_text(kept, closing), "tell", kept, held_back)
