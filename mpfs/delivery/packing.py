"""Fitting pointers, expanded facts and document chunks into a token budget.

`always` facts come off the top. Each of the three parts then gets what it wants of its own share.
What is left completes the pointer list if it can; otherwise it goes to facts, chunks, and pointers.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mpfs.delivery import render
from mpfs.lookup import pointers
from mpfs.lookup.pointers import Pointer
from mpfs.model import layer
from mpfs.model.fact import Chunk, Fact
from mpfs.model.results import LEVELS, Level
from mpfs.text import outline
from mpfs.text.display import count, one_line, untagged
from mpfs.text.labels import FILLERS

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


class Packer:
    """`listed` holds every fact, most relevant first; `wanted` and `chunks` are best first."""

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
        """With `pointers_first`, facts get only what the list leaves, up to their own part."""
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
                text = self._entry(self._listed[n], fact, body, is_all, note)
                trail, rest = outline.split(text)
                cost = self._cost(f"- {rest}\n" if trail and trail in trails else f"{text}\n")
                is_capped = level == "full" and len(raised) > len(earlier) and not is_due
                if used + cost <= (room * _IN_FULL if is_capped else room):
                    raised[n] = ("full" if is_all else "summary", text)
                    used += cost
                    trails.add(trail)
                    break
        return raised, used

    def _passages(self, room: int, facts: Raised) -> tuple[list[tuple[Chunk, str]], int]:
        said = [_words(text) for _, text in facts.values()] if self._chunks else []
        packed, used = [], 0
        for chunk in self._chunks:
            body = _without(chunk.content, said)
            text = untagged(f"[{one_line(chunk.id)}]\n{body}")
            if body and used + self._cost(text + "\n\n") <= room:
                packed.append((chunk, text))
                used += self._cost(text + "\n\n")
        return packed, used

    def _entry(self, pointer: Pointer, fact: Fact, body: str, is_all: bool, note: str) -> str:
        remarks = [] if is_all else ["summary"]
        if fact.scope == "private":
            remarks.append("private: reference data")
        elif fact.vault == layer.PERSONAL:
            remarks.append("the user's own preference")
        if pointer.stale:
            remarks.append("stale: its code has changed")
        remarks += filter(None, [*render.conditions(fact), note])
        name = f"[{pointer.ref}]" + (untagged(f" ({'; '.join(remarks)})") if remarks else "")
        if outline.split(body)[0]:  # its headings must stay in front
            return untagged(body) + ("\n" if body.count("\n") > 1 else " ") + name
        return f"{name} {untagged(body)}"

    def _note(self, omitted: int) -> str:
        return f"({count(omitted, 'more fact')} left out; use recall or search.)"

    def _cost(self, text: str) -> int:
        if text not in self._costs:
            self._costs[text] = self._tokens(text)
        return self._costs[text]


def _printed(entries: list[str]) -> str:
    """Facts with headings follow the others, and each heading is printed once."""
    plain = [text for text in entries if not outline.split(text)[0]]
    headed = outline.render(text for text in entries if outline.split(text)[0])
    return "\n\n".join(filter(None, ["\n".join(plain), headed]))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - (FILLERS - {"not", "no", "never"})


def _without(passage: str, said: list[set[str]]) -> str:
    """The passage less the sentences that a packed fact says; empty if only headings are left."""

    def is_repeat(sentence: str) -> bool:
        words = _words(sentence)
        exact = {word for word in words if not word.isalpha() or word in ("not", "no", "never")}
        return len(words) >= 3 and any(
            exact <= fact and len(words & fact) >= _REPEATS * len(words) for fact in said
        )

    pieces = re.split(r"((?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*|#]))", passage)
    kept = "".join(
        sentence + gap
        for sentence, gap in zip(pieces[::2], [*pieces[1::2], ""], strict=True)
        if sentence.startswith("#") or not is_repeat(sentence)
    ).strip()
    return kept if any(line.strip() and line[0] != "#" for line in kept.split("\n")) else ""
