"""A section cut into the smallest pieces that make sense alone.

An item of a list takes along the text that introduces the list, and a row its table's header.
Blocks are judged by their shape, so in any language. Where that leaves it open, text stays
together: a long fact is dearer, but never wrong.

A stamp holds a digest of each piece, so any change to a cut makes imported files look edited. That
is why words and sentences are told here, and not by `wording`.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.transfer.formats import markdown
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
_LISTS = ("bullets", "steps")
_LABEL_WORDS = 5
_CLOSED_LIST_CHARS = 400
_RUN_CHARS = 1500
_DATE = (
    r"\d{4}[-/.年]\s?\d\d?(?:[-/.月]\s?\d\d?日?)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|(?:\d\d?\.? )?[^\W\d]{3,9}\.? (?:\d\d?, )?(?:19|20)\d\d"
)
# No rule keeps its meaning by these words. They only spare a fact from starting in mid-thought.
_REFERS_BACK = (
    r"[*_]*(?:(?:It|They|Otherwise|Then|Else|Instead|Both|That)\b|Where `|Why\W{0,2}:"
    r"|(?:This|These) (?:is|are|will|way|\w+ly|means|ensures|keeps|makes|avoids|prevents)\b)"
)
_REFERS_ON = (
    r"(?i)\b(?:the following|(?:any|all|none) of these|folgende|siguientes|suivant[es]|seguintes"
    r"|следующ)|以下|下記|다음을|다음은"
)


class Unit(NamedTuple):
    line: int
    text: str


def cut(blocks: list[Block], above: int, depth: int = 0) -> Iterator[Unit]:
    """Cut blocks into units. `above` is the length of the headings, which each will repeat."""
    for group in _groups(blocks):
        yield from _cut_group(group, above, depth)


def whole(blocks: list[Block]) -> Unit:
    return Unit(blocks[0].line, text_of(blocks))


def text_of(blocks: list[Block]) -> str:
    """The blocks as Markdown, with an empty line only where one is needed."""
    parts = []
    for earlier, block in zip([None, *blocks], blocks, strict=False):
        is_tight = block.kind in ("code", "bullets") or block.text.startswith("1.")
        if earlier:
            parts.append("\n" if earlier.kind == "paragraph" and is_tight else "\n\n")
        parts.append("\n".join(map(_marked, block.items)) if block.items else block.text)
    return "".join(parts)


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def announces(text: str) -> bool:
    """Whether a text introduces what follows: by a colon, or by a word for `the following`."""
    return ends_in_colon(text) or (len(text) < 120 and re.search(_REFERS_ON, text) is not None)


def ends_a_sentence(text: str) -> bool:
    return text.rstrip("*_ )\"'”").endswith((".", "!", "?", "。", "！", "？", "।"))


def is_label(block: Block) -> bool:
    """A paragraph that announces what follows: `Never:`, `**Bad**`, `On Windows only`."""
    if block.kind != "paragraph":
        return False
    is_short = "\n" not in block.text and word_count(block.text) <= _LABEL_WORDS
    return announces(block.text) or (is_short and not ends_a_sentence(block.text))


def is_statement(block: Block) -> bool:
    """A paragraph that could govern what follows, as `Build tool: Vite` could not."""
    return block.kind == "paragraph" and (ends_a_sentence(block.text) or is_label(block))


def is_date(text: str) -> bool:
    """Whether a text is only a date, with a word or two at most: `Last updated: 2026-03-02`."""
    rest, dates = re.subn(_DATE, "", text[:80])
    return dates > 0 and len(text) < 80 and word_count(rest) <= 2 and not ends_a_sentence(text)


def word_count(text: str) -> int:
    """Count words. A span of code is one, and so are two letters of a script without spaces."""
    words = re.findall(r"`[^`]*`|[^\W_]+(?:['’./-]\w+)*", text)
    wide = sum(unicodedata.east_asian_width(c) == "W" for w in words if w[0] != "`" for c in w)
    return max(len(words), wide // 2)


def _cut_group(group: list[Block], above: int, depth: int) -> Iterator[Unit]:
    at = next((n for n, block in enumerate(group) if block.kind in (*_LISTS, "table")), None)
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
    sentences = sum(ends_a_sentence(item.text) for item in items)
    if has_lead:
        is_terse = counts[len(counts) // 2] <= _FRAGMENT_WORDS and 2 * sentences < len(items)
        return is_terse or counts[0] == 1
    return has_heading and counts[len(counts) // 2] <= 2 and not sentences


def _items(listed: Block, lead: str, depth: int) -> Iterator[Unit]:
    before = f"{lead}\n" if lead else ""
    for run in _item_groups(listed.items):
        first = run[0]
        if len(run) > 1:
            yield Unit(first.line, before + "\n".join(map(_marked, run)))
            continue
        for part in _parts(first, depth):
            is_bare = not lead and first.mark == "-" and not depth
            text = part.text if is_bare else _marked(first._replace(text=part.text))
            yield Unit(part.line, before + text)


def _parts(item: Block, depth: int) -> list[Unit]:
    """An item's units. A long one with its own list is cut, and its first words lead each part."""
    if len(item.text) > _ITEM_CHARS and depth < _DEEPEST:
        blocks = list(markdown.blocks_of(item.text, item.line))
        if [block.kind for block in blocks] == ["paragraph", "bullets"]:
            return list(_cut_group(blocks, 1, depth + 1))
    return [Unit(item.line, item.text)]


def _rows(table: Block, lead: str) -> Iterator[Unit]:
    """A unit for each row, with the header. One whose first cell is empty goes with the last."""
    header, rule, *rows = textwrap.dedent(table.text).split("\n")
    head = "\n".join([f"{lead}\n\n{header}" if lead else header, rule])
    line = table.line + 2
    for row in re.split(r"\n(?!\|\s*\|)", "\n".join(rows)):
        yield Unit(line, f"{head}\n{row}".rstrip())
        line += row.count("\n") + 1


def _closing_sentences(text: str) -> str:
    """The last sentences of a lead-in that is too long to repeat."""
    end = text[-LABEL_CHARS:]
    start = re.search(r"[.!?]\s+(?=\S)|[。！？](?=.)", end) if end != text else None
    return end[start.end() :] if start else end


def _groups(blocks: list[Block]) -> list[list[Block]]:
    """Runs of blocks. None needs a block of another run to be understood."""
    blocks = _mended(blocks)
    found: list[list[Block]] = []
    size = 0
    for index, block in enumerate(blocks):
        ahead = blocks[index + 1 : index + 2]
        if found and _continues(found[-1], size, block, ahead):
            found[-1].append(block)
            size += len(block.text)
        else:
            found.append([block])
            size = len(block.text)
    return found


def _item_groups(items: tuple[Block, ...]) -> Iterator[list[Block]]:
    """Runs of items that belong together, as those after one that ends in a colon do."""
    run: list[Block] = []
    for item in items:
        is_introduced = run and ends_in_colon(run[0].text) and not ends_in_colon(item.text)
        if run and not (is_introduced or _refers_back(item.text) or is_date(item.text)):
            yield run
            run = []
        run.append(item)
    yield run


def _marked(item: Block) -> str:
    """An item as it stands in its list."""
    indent = " " * (len(item.mark) + 1)
    return f"{item.mark} " + re.sub(r"\n(?=.)", "\n" + indent, item.text)


def _refers_back(text: str) -> bool:
    return re.match(_REFERS_BACK, text) is not None


def _mended(blocks: list[Block]) -> list[Block]:
    """Lists made whole again, where code or a paragraph that was not indented has cut them."""
    mended: list[Block] = []
    items: list[Block] = []  # of the last list, which stands at `at`
    at = 0
    for index, block in enumerate(blocks):
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        resumes = following and following.kind == "steps" and following.items[0].mark != "1."
        if items and (block.kind == "code" or (resumes and items[-1].mark != "-")):
            gap = "\n" if block.kind == "code" else "\n\n"
            items[-1] = items[-1]._replace(text=items[-1].text + gap + block.text)
        elif items and block.kind == mended[at].kind:
            items += block.items
        elif items and block.kind == "bullets":
            items[-1] = items[-1]._replace(text=f"{items[-1].text}\n{text_of([block])}")
        else:
            if items:
                mended[at] = mended[at]._replace(items=tuple(items))
            items, at = list(block.items), len(mended)
            mended.append(block)
    if items:
        mended[at] = mended[at]._replace(items=tuple(items))
    return mended


def _continues(group: list[Block], size: int, block: Block, ahead: list[Block]) -> bool:
    last = group[-1]
    if size > 20 * _RUN_CHARS:
        return False
    if block.kind == "code" or is_label(last) or is_date(last.text):
        return True
    if block.kind in (*_LISTS, "table"):
        return last.kind == "paragraph" or (last.kind == "code" and group[0].kind == "paragraph")
    if block.kind != "paragraph" or size > _RUN_CHARS:
        return False
    if _introduces_list(group, block, ahead):
        return True
    following = ahead[0].kind if ahead else ""
    if is_label(block) and following:
        # `Example:` and `Then:` go on from what was said; `To release:` starts anew.
        most = {"code": 2, "steps": 1}.get(following, 0)
        return word_count(block.text) <= most or _refers_back(block.text)
    if following in (*_LISTS, "table"):
        return False
    if _refers_back(block.text) or is_date(block.text) or is_label(block):
        return True
    if following == "code":
        return False
    if last.kind == "code":
        return block.text[0].islower()
    if is_label(group[0]) and all(each.kind == "paragraph" for each in group):
        return True
    # With nothing before a list, what closes it may be what governs it.
    is_bare_list = len(group) == 1 and last.kind in _LISTS
    return is_bare_list and not ahead and size + len(block.text) <= _CLOSED_LIST_CHARS


def _introduces_list(group: list[Block], block: Block, ahead: list[Block]) -> bool:
    """Whether a statement and the paragraph after it make one short lead-in."""
    first, *rest = group
    is_short = len(first.text) + len(block.text) <= LABEL_CHARS
    has_list = any(each.kind in (*_LISTS, "table") for each in ahead)
    return is_short and has_list and not rest and is_statement(first)
