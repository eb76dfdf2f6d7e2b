"""A section cut into the smallest pieces that make sense alone.

An item of a list takes along the text that introduces the list, and a row its table's header.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.transfer.formats import grouping, markdown
from mpfs.transfer.formats.grouping import LISTS, marked, text_of, word_count
from mpfs.transfer.formats.markdown import LABEL_CHARS, Block

# The most characters that stay one fact, by what holds them together.
_ITEM_CHARS = 600
_STEPS_CHARS = 800
_FRAGMENTS_CHARS = 800
_TABLE_CHARS = 800
_TIED_CHARS = 1500
_SHORT_LIST_CHARS = 200
_LONG_TRAIL_CHARS = 120
_FRAGMENT_WORDS = 5
_DEEPEST = 4


class Unit(NamedTuple):
    line: int
    text: str


def cut(blocks: list[Block], above: int, depth: int = 0) -> Iterator[Unit]:
    """`above` is the length of the headings, which each unit will repeat."""
    for group in grouping.groups(blocks):
        yield from _cut_group(group, above, depth)


def whole(blocks: list[Block]) -> Unit:
    return Unit(blocks[0].line, text_of(blocks))


def _cut_group(group: list[Block], above: int, depth: int) -> Iterator[Unit]:
    at = next((n for n, block in enumerate(group) if block.kind in (*LISTS, "table")), None)
    if at is None or _stays_whole(group, at, above):
        yield whole(group)
        return
    lead = text_of(group[:at])
    if len(lead) > 2 * LABEL_CHARS:
        yield whole(group[:at])
        lead = _closing_sentences(group[at - 1].text)
    listed = group[at]
    yield from _rows(listed, lead) if listed.kind == "table" else _items(listed, lead, depth)
    if rest := group[at + 1 :]:
        yield from cut(rest, above, depth)


def _stays_whole(group: list[Block], at: int, above: int) -> bool:
    listed, size = group[at], len(text_of(group))
    has_long_lead = len(text_of(group[:at])) > LABEL_CHARS
    if has_long_lead or at + 1 < len(group):
        return size <= _TIED_CHARS
    if listed.kind == "table":
        return size <= _TABLE_CHARS
    if len(listed.items) == 1 and not at:
        return False
    if listed.kind == "steps":
        return size <= _STEPS_CHARS
    items = len(text_of([listed]))
    if (at and items <= _SHORT_LIST_CHARS) or (above > _LONG_TRAIL_CHARS and size <= 3 * above):
        return True  # apart, its items would be mostly what they repeat
    return size <= _FRAGMENTS_CHARS and _are_fragments(listed.items, at > 0, above > 0)


def _are_fragments(items: tuple[Block, ...], has_lead: bool, has_heading: bool) -> bool:
    """Whether the items only fill in one statement, as names or the ends of a sentence do."""
    counts = sorted(word_count(item.text) for item in items)
    sentences = sum(grouping.ends_a_sentence(item.text) for item in items)
    if has_lead:
        is_terse = counts[len(counts) // 2] <= _FRAGMENT_WORDS and 2 * sentences < len(items)
        return is_terse or counts[0] == 1
    return has_heading and counts[len(counts) // 2] <= 2 and not sentences


def _items(listed: Block, lead: str, depth: int) -> Iterator[Unit]:
    before = f"{lead}\n" if lead else ""
    for run in grouping.item_groups(listed.items):
        first = run[0]
        if len(run) > 1:
            yield Unit(first.line, before + "\n".join(map(marked, run)))
            continue
        for part in _parts(first, depth):
            is_bare = not lead and first.mark == "-" and not depth
            text = part.text if is_bare else marked(first._replace(text=part.text))
            yield Unit(part.line, before + text)


def _parts(item: Block, depth: int) -> list[Unit]:
    """A long item with a list of its own is cut too, and its first words lead each part."""
    if len(item.text) > _ITEM_CHARS and depth < _DEEPEST:
        blocks = list(markdown.blocks_of(item.text, item.line))
        if [block.kind for block in blocks] == ["paragraph", "bullets"]:
            return list(_cut_group(blocks, 1, depth + 1))
    return [Unit(item.line, item.text)]


def _rows(table: Block, lead: str) -> Iterator[Unit]:
    """A row whose first cell is empty goes on from the one above."""
    header, rule, *rows = textwrap.dedent(table.text).split("\n")
    head = "\n".join([f"{lead}\n\n{header}" if lead else header, rule])
    line = table.line + 2
    for row in re.split(r"\n(?!\|\s*\|)", "\n".join(rows)):
        yield Unit(line, f"{head}\n{row}".rstrip())
        line += row.count("\n") + 1


def _closing_sentences(text: str) -> str:
    """Of a lead-in that is too long to repeat."""
    end = text[-LABEL_CHARS:]
    start = re.search(r"[.!?]\s+(?=\S)|[。！？](?=.)", end) if end != text else None
    return end[start.end() :] if start else end
