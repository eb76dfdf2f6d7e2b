"""Markdown notes: a fact for each section, and for each basic-memory observation and relation."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from mpfs.errors import FileError
from mpfs.model import fields as rules
from mpfs.text import outline
from mpfs.text.display import clip
from mpfs.transfer.formats import front_matter, markdown, units
from mpfs.transfer.formats.markdown import LABEL_CHARS, Block, Page, namespace_of
from mpfs.transfer.formats.records import Raw, Skip

# `- [category] text`, but not a task's checkbox, a link or a `[[wiki link]]`.
_CATEGORY = r"(?s)\[(?![ xX-]\])([^\[\]()\n]+)\][ \t]+(\S.*)"
_RELATION = r"""(?:([\w-]+)|"([^"]+)"|'([^']+)') \[\[([^\[\]]+)\]\]( \(.*\))?"""
_TAG = r"(?<!\S)#([^\W\d][\w/-]*)"
_CLOSING_TAGS = r"(?: #[^\W\d][\w/-]*){1,20}(?=$| \([^()]*\)$)"
_FRONT_NAMES = {
    "created": ("created", "created_at", "date"),
    "keywords": ("tags", "keywords"),
    "author": ("author",),
}
_NOT_KEPT = ("title", "permalink", "schema")
_USUAL = ("observations", "relations")  # basic-memory's headings, which add nothing
_STATUS_LINE = (
    rf"(?im)^[-*|> ]*(?:{'|'.join(front_matter.STATUS_NAMES)})\**\s*[:：|]\**\s*(\S.{{0,200}})"
)
_NOTE_LINK = r"\**(?:\[[^\]]*\]\((?!\w+:)[^()]*\.md\)|`?[\w./-]+\.md\b)"


def is_note(page: Page, source: str) -> bool:
    """Whether a file that was named by itself is a note, and not a list of rules."""
    items = (item for section in page.sections for block in section.blocks for item in block.items)
    has_observations = any(re.fullmatch(_CATEGORY, item.text) for item in items)
    return bool(page.front or has_observations or _status(page)[0] or _is_index(source))


def read(page: Page, source: str, folders: tuple[str, ...]) -> Iterator[Raw | Skip]:
    """A note's records. `folders` lead to it from the imported folder, and are its namespace."""
    if page.front.get("type") == "schema":
        yield Skip(1, "is a basic-memory schema, not a note", failed=False)
        return
    stated = str(page.front.get("title") or page.title)[:LABEL_CHARS]
    title = stated or PurePosixPath(source).stem[:LABEL_CHARS]
    status, said_in = _status(page)
    trail = _trail(page, stated, status)
    common = _from_front_matter(page.front) | {"source": source, "namespace": namespace_of(folders)}
    common |= {"status": "superseded"} if front_matter.is_retired(status) else {}
    common |= {"scope": "private"} if _is_about_the_user(page.front) else {}
    seen: Counter[str] = Counter()
    for section in page.sections:
        blocks = [block for block in section.blocks if block not in said_in]
        if _is_index(source) and any(map(_links_to_notes, blocks)):
            yield Skip(blocks[0].line, "is an index of other notes", failed=False)
            blocks = [rest for block in blocks for rest in _without_links(block)]
        statements, prose = _separate(blocks, title)
        text = "\n\n".join(block.text for block in prose)
        if section is page.top and section.has_sections and units.is_date(text):
            trail.append(text)
        elif not markdown.is_only_markup(text):
            name = " / ".join([title, *page.path(section)])
            seen[name] += 1
            # With an id, a section that was edited updates its fact on the next import.
            identifier = name if seen[name] == 1 else f"{name} ({seen[name]})"
            content = outline.join([*trail, *page.path(section)], text)
            values = {"content": content, "pointer": name, "x-id": identifier, "keywords": []}
            statements.insert(0, Raw(prose[0].line, values))
        for line, values in statements:
            if "x-id" not in values:
                headings = [step for step in page.path(section) if step.lower() not in _USUAL]
                values["content"] = outline.join(headings, values["content"])
            keywords = [*values["keywords"], *common.get("keywords", [])]
            yield Raw(line, common | values | {"keywords": keywords})


def _trail(page: Page, title: str, status: str) -> list[str]:
    description = clip(" ".join(str(page.front.get("description") or "").split()), LABEL_CHARS)
    steps = (title, page.title, description, f"Status: {status}" if status else "")
    return list(dict.fromkeys(filter(None, steps)))


def _status(page: Page) -> tuple[str, list[Block]]:
    """A decision record's status, and the blocks that say nothing but that."""
    for section in page.sections[:5]:
        is_named = section.heading.strip("*: ").lower() in front_matter.STATUS_NAMES
        text = " ".join(block.text for block in section.blocks)
        if is_named and text and len(page.sections) > 2 and len(text) <= LABEL_CHARS:
            return " ".join(
                ". ".join(b.text.rstrip(".") for b in section.blocks).split()
            ), section.blocks
        if section is page.top or not section.parent:
            for block in section.blocks[:3]:
                if re.match(r"(?i)[>*_ ]*super[sc]eded by\b", block.text):
                    return clip(" ".join(block.text.split()).strip(">*_ "), LABEL_CHARS), []
                if line := re.search(_STATUS_LINE, block.text):
                    return line[1].strip(" *|"), [block] if "\n" not in block.text else []
    return front_matter.status_of(page.front), []


def _is_about_the_user(front: dict[str, Any]) -> bool:
    """Whether Claude Code has marked the note as what it has learnt of the person."""
    nested = front.get("metadata")
    return "user" in (front.get("type"), nested.get("type") if isinstance(nested, dict) else None)


def _is_index(source: str) -> bool:
    return PurePosixPath(source).name == "MEMORY.md"


def _links_to_notes(block: Block) -> bool:
    return any(re.match(_NOTE_LINK, each.text) for each in block.items or [block])


def _without_links(block: Block) -> list[Block]:
    if not _links_to_notes(block):
        return [block]
    items = tuple(item for item in block.items if not re.match(_NOTE_LINK, item.text))
    rest = block._replace(items=items)
    return [rest._replace(text=units.text_of([rest]))] if items else []


def _from_front_matter(front: dict[str, Any]) -> dict[str, Any]:
    """A note's fields. Its `status: draft` is no fact's status, so the rest become `x-` fields."""
    rest = {name: value for name, value in front.items() if value not in (None, "", [])}
    values: dict[str, Any] = {}
    for name, spellings in _FRONT_NAMES.items():
        if spelled := next((spelled for spelled in spellings if spelled in rest), None):
            value = rest.pop(spelled)
            if name == "author" and isinstance(value, list):
                value = ", ".join(map(str, value))
            try:
                values[name] = rules.normalise(name, value)
            except ValueError as error:
                raise FileError(f"`{spelled}` in its front matter {error}", line=1) from None
    values["keywords"] = [tag.lstrip("#") for tag in values.get("keywords") or []]
    if rest.get("type") == "note":
        del rest["type"]
    kept = (name for name in rest if name not in _NOT_KEPT)
    return values | {f"x-{name.removeprefix('x-')}": rest[name] for name in kept}


def _separate(blocks: list[Block], title: str) -> tuple[list[Raw], list[Block]]:
    """The list items that are facts by themselves, and everything else."""
    statements: list[Raw] = []
    prose: list[Block] = []
    for block in blocks:
        found = [(item, _statement(item.text, title)) for item in block.items]
        statements += [Raw(item.line, values) for item, values in found if values]
        if not any(values for _, values in found):
            prose.append(block)
        elif others := [item.text.replace("\n", "\n  ") for item, values in found if not values]:
            prose.append(block._replace(text="\n".join(f"- {text}" for text in others)))
    return statements, prose


def _statement(text: str, title: str) -> dict[str, Any] | None:
    """An observation or a relation as a record, joined to the title that gives it a subject."""
    if relation := re.fullmatch(_RELATION, text):
        verb = (relation[1] or relation[2] or relation[3]).replace("_", " ")
        return {"content": f"{title} {verb} {relation[4]}{relation[5] or ''}", "keywords": []}
    observation, tags = re.fullmatch(_CATEGORY, text), re.findall(_TAG, text)
    if observation:
        subject, text, tags = f"{title} ({observation[1]})", observation[2], [observation[1], *tags]
    elif tags and not text.startswith("[") and "\n" not in text:
        subject = title
    else:
        return None
    return {"content": f"{subject}: {re.sub(_CLOSING_TAGS, '', text)}", "keywords": tags}
