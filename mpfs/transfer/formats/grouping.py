"""Which blocks of a section belong together, judged by their shape, so in any language.

Where the shape leaves it open, text stays together: a long fact is dearer, but never wrong.
"""

import re
import unicodedata
from collections.abc import Iterator

from mpfs.transfer.formats.markdown import LABEL_CHARS, Block

LISTS = ("bullets", "steps")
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


def groups(blocks: list[Block]) -> list[list[Block]]:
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


def item_groups(items: tuple[Block, ...]) -> Iterator[list[Block]]:
    """An item that ends in a colon introduces those after it, though they are not indented."""
    run: list[Block] = []
    for item in items:
        is_introduced = run and ends_in_colon(run[0].text) and not ends_in_colon(item.text)
        if run and not (is_introduced or refers_back(item.text) or is_date(item.text)):
            yield run
            run = []
        run.append(item)
    yield run


def marked(item: Block) -> str:
    """An item as it stands in its list."""
    indent = " " * (len(item.mark) + 1)
    return f"{item.mark} " + re.sub(r"\n(?=.)", "\n" + indent, item.text)


def text_of(blocks: list[Block]) -> str:
    """The blocks as Markdown, with an empty line only where one is needed."""
    parts = []
    for earlier, block in zip([None, *blocks], blocks, strict=False):
        is_tight = block.kind in ("code", "bullets") or block.text.startswith("1.")
        if earlier:
            parts.append("\n" if earlier.kind == "paragraph" and is_tight else "\n\n")
        parts.append("\n".join(map(marked, block.items)) if block.items else block.text)
    return "".join(parts)


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def announces(text: str) -> bool:
    """By a colon, or in a short text by a word for `the following`."""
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
    """Or a date with a word or two: `Last updated: 2026-03-02`."""
    rest, dates = re.subn(_DATE, "", text[:80])
    return dates > 0 and len(text) < 80 and word_count(rest) <= 2 and not ends_a_sentence(text)


def refers_back(text: str) -> bool:
    return re.match(_REFERS_BACK, text) is not None


def word_count(text: str) -> int:
    """A span of code is one word, and so are two letters of a script without spaces."""
    words = re.findall(r"`[^`]*`|[^\W_]+(?:['’./-]\w+)*", text)
    wide = sum(unicodedata.east_asian_width(c) == "W" for w in words if w[0] != "`" for c in w)
    return max(len(words), wide // 2)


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
    if block.kind in (*LISTS, "table"):
        return last.kind == "paragraph" or (last.kind == "code" and group[0].kind == "paragraph")
    if block.kind != "paragraph" or size > _RUN_CHARS:
        return False
    if _introduces_list(group, block, ahead):
        return True
    following = ahead[0].kind if ahead else ""
    if is_label(block) and following:
        # `Example:` and `Then:` go on from what was said; `To release:` starts anew.
        most = {"code": 2, "steps": 1}.get(following, 0)
        return word_count(block.text) <= most or refers_back(block.text)
    if following in (*LISTS, "table"):
        return False
    if refers_back(block.text) or is_date(block.text) or is_label(block):
        return True
    if following == "code":
        return False
    if last.kind == "code":
        return block.text[0].islower()
    if is_label(group[0]) and all(each.kind == "paragraph" for each in group):
        return True
    # With nothing before a list, what closes it may be what governs it.
    is_bare_list = len(group) == 1 and last.kind in LISTS
    return is_bare_list and not ahead and size + len(block.text) <= _CLOSED_LIST_CHARS


def _introduces_list(group: list[Block], block: Block, ahead: list[Block]) -> bool:
    """Whether a statement and the paragraph after it make one short lead-in."""
    first, *rest = group
    is_short = len(first.text) + len(block.text) <= LABEL_CHARS
    has_list = any(each.kind in (*LISTS, "table") for each in ahead)
    return is_short and has_list and not rest and is_statement(first)
