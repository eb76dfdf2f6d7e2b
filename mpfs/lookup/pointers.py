"""The map of a vault: every fact as a label under its topic, in an order that does not change."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mpfs.model import layer
from mpfs.text import budget, hidden, labels, wording
from mpfs.text.display import count, one_line, untagged

STALE = " (stale)"
NO_TOPIC = "OTHER"
_LABEL_CHARS = 60


class Listed(NamedTuple):
    """What the catalog says of a visible fact, whatever its status."""

    n: int
    audience: str
    path: str
    id: str
    key: str | None
    pointer: str
    about: str | None
    weight: float
    changed: float | None
    is_live: bool

    @property
    def scope(self) -> str:
        return self.audience.partition("/")[0]


class Pointer(NamedTuple):
    """A fact in a list. `ref` names it anywhere; `label`, if it has one, only under its topic."""

    topic: str
    ref: str
    stale: bool = False
    label: str = ""

    @property
    def word(self) -> str:
        return (self.label or self.ref) + (STALE if self.stale else "")


class Map(NamedTuple):
    """A vault's map. `named` holds the numbers of the facts that `text` gives a label."""

    text: str
    named: list[int]


def topic_of(fact_id: str, pointer: str) -> str:
    topic = labels.split_pointer(pointer)[0] or labels.folder_topic(fact_id.rpartition("/")[0])
    return topic.upper() or NO_TOPIC


def pointers(facts: list[Listed]) -> dict[int, Pointer]:
    """For each live fact, its label, or its id where its topic has that label twice."""
    result = {f.n: _of_layer(f) for f in facts if f.is_live and layer.prefix_of(f.path)}
    topics = {pointer.topic for pointer in result.values()}
    facts = [fact for fact in facts if not layer.prefix_of(fact.path)]
    live = [fact for fact in facts if fact.is_live]
    said = [(topic_of(fact.id, fact.pointer), labels.handle(fact.pointer)) for fact in live]
    in_topic, anywhere = Counter(said), Counter(handle for _, handle in said)
    names = _Names(facts, topics.union(topic for topic, _ in said))
    for fact, (topic, handle) in zip(live, said, strict=True):
        label = labels.split_pointer(fact.pointer)[1]
        label = label if _is_plain(label) else handle
        if not handle or hidden.first(handle) or in_topic[topic, handle] > 1:
            result[fact.n] = Pointer(topic, names.shortest(fact))
        elif anywhere[handle] == 1 and not names.is_anothers(label, fact):
            result[fact.n] = Pointer(topic, label)
        elif labels.split_pointer(ref := f"{topic}: {label}")[0] == topic:
            result[fact.n] = Pointer(topic, ref, label=label)
        else:
            result[fact.n] = Pointer(topic, names.shortest(fact))
    return result


def _of_layer(fact: Listed) -> Pointer:
    """The pointer of another vault's fact: its whole ref, which says where it is from."""
    ref = untagged(one_line(layer.ref(layer.split(fact.path)[0], fact.scope, fact.id)))
    return Pointer(topic_of(fact.id, fact.pointer), f'"{ref}"' if "," in ref else ref)


def _is_plain(label: str) -> bool:
    """Whether a list can print it as it is, and a reader tell where it ends."""
    if len(label) > _LABEL_CHARS or label != one_line(label):
        return False
    if label.isascii():
        return re.fullmatch(r"\w[\w ./+'-]*", label) is not None
    return all(wording.is_letter(each) or each in " ./+'_-…❌" for each in label)


class _Names:
    """What `expand` tries before it looks at labels."""

    def __init__(self, facts: list[Listed], topics: set[str]) -> None:
        self._ids = Counter(fact.id for fact in facts)
        self._names = self._ids + Counter(f.key for f in facts if f.key and f.key != f.id)
        self._names.update(each for topic in topics for each in _with_parents(topic))
        self._in_scope = Counter((fact.scope, fact.id) for fact in facts if self._ids[fact.id] > 1)
        self._files = Counter(fact.id.rpartition("/")[2] for fact in facts)
        self._facts = facts
        self._handles: set[str] | None = None

    def is_anothers(self, name: str, fact: Listed) -> bool:
        own = 1 if name in (fact.id, fact.key) else 0
        return self._names[name] > own

    def shortest(self, fact: Listed) -> str:
        if self._handles is None:
            self._handles = {labels.handle(each.pointer) for each in self._facts}
        name = fact.id.rpartition("/")[2]
        is_taken = self.is_anothers(name, fact) or labels.handle(name) in self._handles
        if self._files[name] > 1 or is_taken:
            name = fact.id if self._ids[fact.id] == 1 else f"{fact.scope}:{fact.id}"
        name = untagged(one_line(fact.path if self._in_scope[fact.scope, fact.id] > 1 else name))
        return f'"{name}"' if "," in name else name


def lines(shown: Iterable[Pointer]) -> list[str]:
    topics: dict[str, list[str]] = {}
    for pointer in sorted(shown, key=lambda each: (each.topic, each.word)):
        topics.setdefault(pointer.topic, []).append(pointer.word)
    return [f"{_printed(topic)}: {', '.join(words)}" for topic, words in topics.items()]


def best_map(listed: dict[int, Pointer], room: int, cost: Callable[[str], int] = len) -> Map:
    """The most detailed map of `listed` that costs at most `room`. `expand` takes every name in it.

    `listed` has the most important facts first, and their topics keep their labels longest. Other
    topics are only counted, as in `DEPLOY (12)`, then counted with their parents, then left out.
    """
    groups: dict[str, list[int]] = {}
    for n, pointer in listed.items():
        groups.setdefault(pointer.topic, []).append(n)
    whole = "\n".join(lines(listed.values()))
    if len(whole) <= 16 * room and cost(whole) <= room:
        return Map(whole, [*listed])
    sizes = {topic: len(numbers) for topic, numbers in groups.items()}
    spare = room - cost(_counted(sizes))
    if spare < 0:
        return Map(overview(sizes, room, cost), [])
    opened: dict[str, str] = {}
    for topic, numbers in groups.items():
        (line,) = lines(listed[n] for n in numbers)
        more = cost(f"{line}\n") - cost(f" {_counted({topic: len(numbers)})},")
        if more <= spare:
            opened[topic] = line
            spare -= more
    while True:
        rest = _counted({topic: size for topic, size in sizes.items() if topic not in opened})
        text = "\n".join(filter(None, [*sorted(opened.values()), rest]))
        if cost(text) <= room:
            return Map(text, [n for topic in opened for n in groups[topic]])
        opened.popitem()  # pieces can cost a little more once they are joined


def overview(sizes: dict[str, int], room: int, cost: Callable[[str], int]) -> str:
    """Top-level topics with their counts: all, or the first that fit and how much is left."""
    tops: Counter[str] = Counter()
    for topic, size in sizes.items():
        tops[topic.partition("/")[0]] += size

    def text(topics: list[str]) -> str:
        kept = {topic: tops[topic] for topic in topics}
        left = tops.total() - sum(kept.values())
        return _counted(kept) + (f", and {count(left, 'more fact')}" if kept and left else "")

    return text(budget.leading([*tops], lambda topics: cost(text(topics)) <= room))


def _counted(sizes: dict[str, int]) -> str:
    return ", ".join(f"{_printed(topic)} ({size})" for topic, size in sorted(sizes.items()))


def _printed(topic: str) -> str:
    return untagged(one_line(topic))


def _with_parents(topic: str) -> list[str]:
    parts = topic.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
