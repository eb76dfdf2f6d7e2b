"""A Markdown file as front matter and sections of blocks, each block with its text as written."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpfs.errors import FileError
from mpfs.model import labels
from mpfs.model.display import clip
from mpfs.store.yaml import reader

_FRONT_MATTER = r"\s*---[ \t]*\n((?:(?:#.*)?\n)*+[ \t]*[\w\"'][^\n:]*:(?s:.*?)\n|\n*)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"  # noqa: E501
LABEL_CHARS = 300  # of a heading, title or lead-in, which many facts may repeat
_COMMENTS = r"(?s)<!--.*?(?:-->|\Z)"


class Block(NamedTuple):
    """`kind` is paragraph, code, bullets, steps or other. A list has its `items`, unmarked."""

    kind: str
    line: int
    text: str
    items: tuple["Block", ...] = ()


@dataclass
class Section:
    """What stands under one heading. `path` leaves out a heading that titles the whole file."""

    heading: str = ""
    level: int = 0
    line: int = 1
    path: tuple[str, ...] = ()
    blocks: list[Block] = field(default_factory=list)


class Page(NamedTuple):
    front: dict[str, Any]
    title: str
    sections: list[Section]


def parse(text: str) -> Page:
    """Raises FileError, with a line and no path, for front matter that cannot be read."""
    if conflict := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise FileError("has merge conflict markers; resolve them first", line=line)
    text = text.replace("\xa0", " ")  # pasted from a web page, it would hide headings and bullets
    front: dict[str, Any] = {}
    if match := re.match(_FRONT_MATTER, text):
        front = _front_matter("\n" * text.count("\n", 0, match.start(1)) + match[1])
        text = "\n" * match[0].count("\n") + text[match.end() :]
    sections = _sections(textwrap.dedent(text))
    tops = [section for section in sections if section.level == 1]
    title = tops[0] if len(tops) == 1 and tops[0] is sections[1] else None
    above: list[Section] = []
    for section in sections[2 if title else 1 :]:
        above = [*(other for other in above if other.level < section.level), section]
        section.path = tuple(other.heading for other in above)
    return Page(front, title.heading if title else "", sections)


def namespace_of(titles: Iterable[str]) -> str:
    """Folders from headings or names of any length: `2. Code style` gives `code-style`."""
    unnumbered = (re.sub(r"^\d+(\.\d+)*[.)]\s+|['’]", "", title) for title in titles)
    slugs = (labels.slug(clip(title, 40))[:40] for title in unnumbered)
    return "/".join([slug for slug in slugs if slug][:3])


def _front_matter(text: str) -> dict[str, Any]:
    """Cursor writes `globs: *.ts` and people write `title: a: b`. Neither is YAML until quoted."""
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


def _sections(text: str) -> list[Section]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
    tokens, lines = parser.parse(text), text.split("\n")
    sections = [Section()]
    for index, token in enumerate(tokens):
        if not token.map or token.level > 0 or token.type == "hr":
            continue
        first, last = token.map
        if token.type == "heading_open":
            heading = clip(" ".join(tokens[index + 1].content.split()), LABEL_CHARS)
            sections.append(Section(heading, int(token.tag[1]), first + 1))
            continue
        block = Block(_KINDS.get(token.type, "other"), first + 1, _joined(lines[first:last]))
        if token.type == "html_block":
            block = block._replace(text=re.sub(_COMMENTS, "", block.text).strip())
        elif block.kind in ("bullets", "steps"):
            block = block._replace(items=tuple(_items(tokens, index, lines)))
        if block.text:
            sections[-1].blocks.append(block)
    return sections


_KINDS = {
    "paragraph_open": "paragraph",
    "fence": "code",
    "code_block": "code",
    "bullet_list_open": "bullets",
    "ordered_list_open": "steps",
}


def _items(tokens: list[Any], opening: int, lines: list[str]) -> Iterator[Block]:
    index = opening + 1
    while (token := tokens[index]).level > 0:
        if token.level == 1 and token.type == "list_item_open":
            first, last = token.map
            head = re.sub(r"^\s*(?:[-+*]|\d+[.)])\s*", "", lines[first])
            rest = textwrap.dedent("\n".join(lines[first + 1 : last]))
            if text := _joined([head, *rest.split("\n")]):
                yield Block("item", first + 1, text)
        index += 1


def _joined(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")
