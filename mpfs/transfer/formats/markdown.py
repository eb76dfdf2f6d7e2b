"""A Markdown file as front matter and sections of blocks, each block with its text as written.

People write more than Markdown: tags that enclose sections, comments, and typed bullets.
"""

import functools
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpfs.errors import FileError
from mpfs.store.yaml import reader
from mpfs.text import labels
from mpfs.text.display import clip
from mpfs.text.outline import fenced

_FRONT_MATTER = r"\s*---[ \t]*\n((?:(?:#.*)?\n)*+[ \t]*[\w\"'][^\n:]*:(?s:.*?)\n|\n*)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"  # noqa: E501
LABEL_CHARS = 300  # of a heading, title or lead-in, which many facts may repeat
_HEADING_CHARS = 80  # of a line that a ruler under it makes a heading
_KINDS = {
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "heading_open": "heading",
    "fence": "code",
    "code_block": "indented",
    "bullet_list_open": "bullets",
    "ordered_list_open": "steps",
    "table_open": "table",
}
_TAG = r"""<(/?)([^\W\d][\w.:-]*+)((?:\s(?:"[^"]*+"|'[^']*+'|[^<>"'])*+)?)>"""
_SUMMARY = r"(?i)\s*<summary\b[^<>]*>(.*)</summary>\s*"
# HTML that only lays a page out says nothing of its text. A table or a list is the text itself.
_LAYOUT = ("div", "p", "span", "center", "section", "details", "a", "picture", "body", "html")
_INLINE = ("table", "thead", "tbody", "tr", "td", "th", "ul", "ol", "li", "pre", "code", "summary")
_HTML = "|".join([*_LAYOUT, *_INLINE, "img", "br", "hr", "source", "b", "i", "sub", "sup"])
_NO_WORDS = (
    rf"(?i)</[^<>]*+>|<(?:{_HTML})\b[^<>]*+>|<[^<>]*/>|&nbsp;|\[?!\[[^\]\[]*+\]\([^()]*+\)"
    r"(?:\]\([^()]*+\))?|\[[^\]\[]*+\]\(#[^()]*+\)|\[+_*TOC_*\]+|(?m:^[ \t]*+(?:\d+[.)]|```\w*))"
)
_DIVIDER = r"[=─━═-]{3,}+ *([^\s=─━═|-][^=|]{0,60}?) *[=─━═-]{3,}"
_DEEPEST_TAG = 8


class Block(NamedTuple):
    """A paragraph, code, bullets, steps, table, heading or item, as `kind` says.

    A list has its `items`, whose text lacks their `mark`: `-` or `3.`. A heading's mark is `##`.
    """

    kind: str
    line: int
    text: str
    items: tuple["Block", ...] = ()
    mark: str = ""


@dataclass(eq=False)
class Section:
    """What stands under one heading, or within one pair of tags, where `level` is 0."""

    heading: str = ""
    level: float = 0
    line: int = 1
    parent: "Section | None" = None
    blocks: list[Block] = field(default_factory=list)
    has_sections: bool = False
    is_divider: bool = False

    def lineage(self) -> list["Section"]:
        """The sections that hold this one, outermost first, and itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]


class Page(NamedTuple):
    """A file's `sections` in order. `top` is the one whose heading titles the whole file."""

    front: dict[str, Any]
    top: Section | None
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.top.heading if self.top else ""

    def path(self, section: Section) -> tuple[str, ...]:
        """The headings above a section's text, without the title."""
        return tuple(s.heading for s in section.lineage() if s.heading and s is not self.top)


class _Edge(NamedTuple):
    """The index of a line on which a tag opens or closes. `label` is what the tag says."""

    at: int
    opens: bool
    label: str = ""


def parse(text: str) -> Page:
    """Read a page. Raises FileError, with a line and no path, for bad front matter."""
    if conflict := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise FileError("has merge conflict markers; resolve them first", line=line)
    text = text.replace("\xa0", " ")  # pasted from a web page, it would hide headings and bullets
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # as would a terminal's colours
    front: dict[str, Any] = {}
    if notice := re.match(r"(?s)\s*<!--.*?-->", text):  # generators put one above the front matter
        text = "\n" * notice[0].count("\n") + text[notice.end() :]
    if match := re.match(_FRONT_MATTER, text):
        front = _front_matter("\n" * text.count("\n", 0, match.start(1)) + match[1])
        text = "\n" * match[0].count("\n") + text[match.end() :]
    sections = _sections(_plain(textwrap.dedent(text)))
    tops = [section for section in sections if section.level == 1]
    has_title = len(tops) == 1 and tops[0] is sections[1]
    return Page(front, tops[0] if has_title else None, sections)


def blocks_of(text: str, line: int) -> Iterator[Block]:
    """The outermost blocks of a text that starts on `line`."""
    tokens, lines = _parser().parse(text), text.split("\n")
    for index, token in enumerate(tokens):
        if not token.map or token.level > 0 or token.type == "hr":
            continue
        first, last = token.map
        block = Block(_KINDS[token.type], line + first, _joined(lines[first:last]))
        if block.kind == "heading":
            yield _heading(block, token, tokens[index + 1].content)
        elif block.kind == "indented" and re.match(r"[-+*] |\d+[.)] ", block.text):
            yield from blocks_of(block.text, block.line)
        elif block.kind == "indented":
            fence = "~~~~" if "```" in block.text else "```"
            yield Block("code", block.line, f"{fence}\n{block.text}\n{fence}")
        elif block.kind not in ("bullets", "steps"):
            yield block
        elif items := tuple(_items(tokens, index, lines, line)):
            yield block._replace(items=items)


def namespace_of(titles: Iterable[str]) -> str:
    """Folders from headings or names of any length: `2. Code style` gives `code-style`."""
    unnumbered = (re.sub(r"^\d+(\.\d+)*[.)]\s+|['’]", "", title) for title in titles)
    slugs = (labels.slug(clip(title, 40))[:40] for title in unnumbered)
    return "/".join([slug for slug in slugs if slug][:3])


def is_only_markup(text: str) -> bool:
    """Whether a text has no words, as badges, rulers, stray tags and a table of contents."""
    return re.search(r"[^\W_]", re.sub(_NO_WORDS, "", text)) is None


def _front_matter(text: str) -> dict[str, Any]:
    """Read front matter, quoting what is not yet YAML: `globs: *.ts`, `title: a: b`."""
    if not text.strip():
        return {}
    try:
        entries = reader.entries(text, "")
    except FileError:
        unquoted = r"""(?m)^([\w-]+:)[ \t]+(?!["'|>].*["'|>-]$|[|>]$|\[[^*]*\]$|\[\s*["'])(\S.*)"""
        quoted = re.sub(
            unquoted, lambda m: f"{m[1]} {json.dumps(m[2].strip(), ensure_ascii=False)}", text
        )
        try:
            entries = reader.entries(quoted, "")
        except FileError as error:
            raise FileError(f"its front matter {error.reason}", line=error.line) from None
    return {entry.name.strip().lower(): reader.typed(entry.value) for entry in entries}


@functools.cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "html_block"])


def _sections(lines: list[str]) -> list[Section]:
    """The sections of these lines. The headings within a pair of tags end where it closes."""
    current = Section()
    sections, start = [current], 0
    for edge in [*_edges(lines), _Edge(len(lines), False)]:
        blocks = [*blocks_of(textwrap.dedent("\n".join(lines[start : edge.at])), start + 1)]
        for at, block in enumerate(blocks):
            if block.kind != "heading":
                current.blocks.append(block)
                continue
            divider = re.fullmatch(_DIVIDER, block.text) if len(block.mark) == 6 else None
            level = _divider_level(current, blocks[at + 1 : at + 2]) if divider else len(block.mark)
            while current.parent and current.level >= level:
                current = current.parent
            current.has_sections = True
            current = Section(divider[1] if divider else block.text, level, block.line, current)
            current.is_divider = bool(divider)
            sections.append(current)
        if edge.opens:
            current.has_sections = True
            current = Section(clip(edge.label, LABEL_CHARS), 0, edge.at + 1, current)
            sections.append(current)
        else:
            tag = next(section for section in reversed(current.lineage()) if not section.level)
            current = tag.parent or tag
        start = edge.at + 1
    return sections


def _divider_level(current: Section, following: list[Block]) -> float:
    """A divider stands above a heading right after it, and else beside the section that it ends."""
    levels = [len(block.mark) - 0.5 for block in following if block.kind == "heading"]
    levels += [section.level for section in current.lineage() if section.is_divider]
    return min(levels, default=max(current.level + (0 if current.blocks else 0.5), 1.5))


def _heading(block: Block, token: Any, text: str) -> Block:
    """A heading's block, or a paragraph's if it is prose that only has a ruler under it."""
    is_prose = "\n" in text or len(text) > _HEADING_CHARS or text.endswith((".", "!", "。", "！"))
    if len(text) > LABEL_CHARS or (token.markup == "-" and is_prose):
        return Block("paragraph", block.line, text)
    mark = "#" * int(token.tag[1])
    return Block("heading", block.line, " ".join(text.split()), mark=mark)


def _items(tokens: list[Any], opening: int, lines: list[str], line: int) -> Iterator[Block]:
    number = tokens[opening].attrs.get("start", 1)
    index = opening + 1
    while (token := tokens[index]).level > 0:
        if token.level == 1 and token.type == "list_item_open":
            first, last = token.map
            head = re.sub(r"^\s*(?:[-+*]|\d+[.)])\s*", "", lines[first])
            rest = textwrap.dedent("\n".join(lines[first + 1 : last]))
            if text := _joined([head, *rest.split("\n")]):
                yield Block("item", line + first, text, mark=f"{number}." if token.info else "-")
            number += 1
        index += 1


def _joined(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")


def _plain(text: str) -> list[str]:
    """The lines without comments, and with Markdown's bullets and dividers. None is added."""
    lines = text.split("\n")
    in_comment = False
    last_end = max((n for n, line in enumerate(lines) if "-->" in line), default=-1)
    for number, in_code in enumerate(list(fenced(lines))):
        line = lines[number]
        if in_comment or (not in_code and number <= last_end and re.match(r"\s*<!--", line)):
            _, end, rest = line.partition("-->")
            in_comment, lines[number] = not end, rest.lstrip()
        elif not in_code and re.fullmatch(_DIVIDER, line.rstrip()):
            lines[number] = f"###### {line}"
        elif not in_code and _is_a_ruler(line.rstrip(), lines[number - 1] if number else ""):
            lines[number] = "***"
        elif not in_code:
            # Indented by four, as a word processor leaves them, the items would be code.
            lines[number] = re.sub(r"^( {0,3})\s*+(?:[•●◦▪‣・]\s*|[–—]\s+)(?=\S)", r"\1- ", line)
    return lines


def _is_a_ruler(line: str, above: str) -> bool:
    """Whether a line is drawn across the page, where Markdown would take it for text."""
    underlines = line[:1] == "=" and not re.match(r"\s|$|[-+*] |\d+[.)] ", above)
    return re.fullmatch("[=─━═]{3,}", line) is not None and not underlines


def _edges(lines: list[str]) -> list[_Edge]:
    """The pairs of tags that stand on lines of their own, in order. Their lines are emptied."""
    found: list[_Edge] = []
    opened: list[tuple[str, int, str]] = []
    for number, in_code in enumerate(list(fenced(lines))):
        line = lines[number]
        tag = None if in_code else re.fullmatch(_TAG, line.strip())
        if not tag or tag[3].endswith("/") or tag[2] in _INLINE:
            continue
        names = [name for name, _, _ in opened]
        if tag[1] and tag[2] in names:
            depth = len(names) - names[::-1].index(tag[2]) - 1
            name, first, attributes = opened[depth]
            del opened[depth:]
            found += [
                _Edge(first, True, _label(name, attributes, lines, first)),
                _Edge(number, False),
            ]
            lines[first] = lines[number] = ""
        elif not tag[1] and len(opened) < _DEEPEST_TAG and (opened or not line[0].isspace()):
            opened.append((tag[2], number, tag[3]))
    return sorted(found)


def _label(name: str, attributes: str, lines: list[str], first: int) -> str:
    """What a tag says: its name and attributes, or its summary. Mere layout says nothing."""
    if name.lower() == "details":
        for number in range(first + 1, min(first + 3, len(lines))):
            if summary := re.fullmatch(_SUMMARY, lines[number]):
                lines[number] = ""
                return re.sub(r"</?\w+>", "", summary[1]).strip()
    if name in _LAYOUT:
        return ""
    said = re.sub(r"""\b(?:title|name|label)=|["']""", "", attributes).replace("=", " ").strip()
    return f"{name}: {said}" if said else name
