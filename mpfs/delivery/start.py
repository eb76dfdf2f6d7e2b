"""The start of a conversation: the whole vault if it fits, else its general rules and a map."""

import math
from collections import Counter
from collections.abc import Callable

from mpfs.delivery import context, entries, render
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Delivery, Item
from mpfs.delivery.scene import Scene, is_order
from mpfs.index.catalog import Row
from mpfs.index.lookup import groups, weightiest
from mpfs.lookup import pointers
from mpfs.lookup.triggers import precedence
from mpfs.text import budget, outline
from mpfs.text.display import one_line, untagged

Mapper = Callable[[set[int], int, Callable[[str], int]], str]
"""From the rows to leave out, the room and what a text costs, to a map of the vault."""

_MOST_WEIGHED = 1_000  # facts, by importance and then recency
_MOST_TRIED = 200  # of those, in a vault that has more
_MOST_NAMED = 20
_MAP_SHARE = 0.1  # that rules leave for the map
_MAP_LEAD = "More in memory; expand any name or topic:"


def opening(scene: Scene, conversation: Conversation) -> Delivery:
    """What a conversation begins with.

    Of a large vault it reads only the weightiest facts and the sizes of the topics.
    """
    request = scene.request
    always = [Item(row, "always", True) for row in scene.applying.always()]
    weighed = weightiest(request.catalog, scene.only, _MOST_WEIGHED + 1)
    is_large = len(weighed) > _MOST_WEIGHED
    rows = sorted(sorted(weighed, key=precedence), key=generality, reverse=True)
    if is_large:
        rows = [row for row in rows if not scene.is_loaded(row)][:_MOST_TRIED]
    items = [*always, *(Item(row, "the whole vault fits") for row in rows)]
    every = entries.paired(request, items)
    pairs = [
        (item, entry)
        for item, entry in every
        if not scene.is_loaded(item.row) and not conversation.has(item.row.path, entry.fact)
    ]
    load = _load(scene)
    if is_large:
        return _Filler(pairs, _topic_map(scene), load).fill(scene)
    if load(_text(pairs)) <= 1:
        return _with_warnings(scene, Delivery(given=pairs), "", load)
    return _Filler(pairs, _label_map(scene, pairs), load).fill(scene)


def _label_map(scene: Scene, pairs: list[Pair]) -> Mapper:
    named = pointers.pointers(context.listed_facts(scene.request, scene.only))
    rest = {item.row.n: named[item.row.n] for item, _ in pairs if item.row.n in named}

    def draw(taken: set[int], room: int, cost: Callable[[str], int]) -> str:
        return pointers.best_map(
            {n: it for n, it in rest.items() if n not in taken}, room, cost
        ).text

    return draw


def _topic_map(scene: Scene) -> Mapper:
    sizes: Counter[str] = Counter()
    for fact_id, pointer, size in groups(scene.request.catalog, scene.only):
        sizes[pointers.topic_of(fact_id, pointer)] += size
    return lambda taken, room, cost: pointers.overview(sizes, room, cost)


def generality(row: Row) -> float:
    """How likely a fact is to matter to any task, for what it costs to give."""
    fields = row.fields
    trail, body = outline.split(fields["content"])
    score: float = 4 * fields.get("importance", 0.5) - 0.5 * math.log(max(len(body), 40))
    score -= 0.2 * len(trail)  # the deeper its heading, the narrower its subject
    if fields.get("pinned"):
        score += 2
    if is_order(row):
        score += 0.25
    if any(name in fields for name in ("applies_to", "before", "about")):
        score -= 0.4  # it comes when it is due
    return score - 1 if outline.is_restricted(fields) else score


def _is_rule(row: Row) -> bool:
    """Whether a fact goes before the map. Others get only the room that the map leaves."""
    fields = row.fields
    is_marked = fields.get("pinned") or fields.get("importance", 0.5) > 0.5
    return bool(is_marked or outline.STAMP in fields or is_order(row))


class _Filler:
    """Spends a budget that is too small for everything."""

    def __init__(self, pairs: list[Pair], draw: Mapper, load: Callable[[str], float]) -> None:
        self._pairs, self._draw, self._load = pairs, draw, load
        self._chosen: list[Pair] = []

    def fill(self, scene: Scene) -> Delivery:
        due = [pair for pair in self._pairs if pair[0].is_due]
        others = [(i._replace(why="likely to matter"), e) for i, e in self._pairs if not i.is_due]
        left, note = self._add(due, "", 1), ""
        while left and self._load(_text(self._chosen, note := self._named(left))) > 1:
            if not self._chosen:
                note = ""
                break
            left.insert(0, self._chosen.pop())
        self._add([p for p in others if _is_rule(p[0].row)], note, 1 - _MAP_SHARE)
        for _ in range(3):  # full text in the room that the map leaves, which shrinks the map
            self._add(others, self._closing(note), 1)
        closing = self._closing(note)
        delivery = Delivery(given=self._chosen, held_back=[item for item, _ in left])
        return _with_warnings(scene, delivery, closing, self._load)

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
        due = (pair for pair in self._pairs if pair[0].is_due)  # chosen, or named in `note`
        taken = {item.row.n for item, _ in (*self._chosen, *due)}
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
    pairs = entries.paired(scene.request, [Item(r, "", True) for r in scene.applying.always()])
    if not pairs:
        return []
    filler = _Filler(pairs, lambda taken, room, cost: "", _load(scene))
    return [item.row for item in filler.fill(scene).held_back]


def _load(scene: Scene) -> Callable[[str], float]:
    """How much of the start's budget, or of the client's limit, a text takes: 1 is all."""
    request, chars = scene.request, scene.moment.max_chars
    most = request.settings.start_budget
    if isinstance(most, str):
        return lambda text: len(text) / chars
    tokens = request.models.counter(request.settings.tokenizer).count
    return lambda text: (
        len(text) / chars
        if len(text) > chars
        else max(len(text) / chars, tokens(text) / max(most, 0.5))
    )


def _text(pairs: list[Pair], closing: str = "") -> str:
    return render.markdown([entry for _, entry in pairs], closing)


def _with_warnings(
    scene: Scene, delivery: Delivery, closing: str, load: Callable[[str], float]
) -> Delivery:
    """Add the text, with warnings of stale and contradicted facts. They may push the last out."""
    given = entries.with_warnings(scene.request, [*delivery.given], [])
    kept = budget.leading(given, lambda some: load(_text(some, closing)) <= 1)
    held_back = [*delivery.held_back, *(item for item, _ in given[len(kept) :] if item.is_due)]
    return Delivery(_text(kept, closing), "tell", kept, held_back)
