"""Instruction files (`AGENTS.md`, `CLAUDE.md`, Cursor rules): a fact for each rule.

A rule is read alone once it is a fact, so all that stands above it goes into its trail: its file's
folder, globs, condition and status, its headings, and the text that introduces those.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from mpfs.text import outline, wording
from mpfs.transfer.formats import front_matter, grouping, markup, rule_files, topics, units
from mpfs.transfer.formats.markdown import LABEL_CHARS, Block, Page, Section
from mpfs.transfer.formats.records import Raw, Skip
from mpfs.transfer.formats.units import Unit

_BOLD_LINE = r"(?:[^\w\s*]{1,3} ?)?(\*\*|__)(?:(?!\1).){1,60}\1[:：]?"
_INTRO_CHARS = 240
_SAMPLE_CHARS = 250
_SECTIONS_OF_A_GUIDE = 4


class Rule(NamedTuple):
    """`steps` are the headings above it, and the sentences that introduce them."""

    steps: tuple[str, ...]
    unit: Unit


def read(page: Page, source: str, folder: str) -> Iterator[Raw | Skip]:
    """`folder` is the one to which the file's place confines its rules, if any."""
    declared = front_matter.declared(page.front, folder)
    path = PurePosixPath(source)
    is_plain = not path.suffix or path.suffix.lower() == ".txt"
    title = page.title if _is_titled_as_a_guide(page, source) else ""
    opening: tuple[str, ...] | None = None
    for rule in _rules(page, is_plain):
        if isinstance(rule, Skip):
            yield rule
            continue
        steps = rule.steps
        if title:  # it is about the whole project, so only the file's first rules keep it
            opening = steps[:2] if opening is None else opening
            steps = steps if steps[:2] == opening else steps[steps[:1] == (title,) :]
        headings = [s for s in rule.steps if s != page.title and not outline.is_sentence(s)]
        values: dict[str, Any] = {
            "content": outline.join([*declared.steps, *steps], rule.unit.text),
            "namespace": topics.namespace(source, folder, headings),
            "source": source,
        }
        yield Raw(rule.unit.line, values | declared.fields)


def _is_titled_as_a_guide(page: Page, source: str) -> bool:
    """A short file's title, or that of a file on one subject, may be what governs its rules."""
    if not page.top or not rule_files.is_general(source) or wording.negations(page.title):
        return False
    chapters = sum(section.parent is page.top for section in page.sections)
    names_the_file = re.search(r"(?i)\b(?:agents?|claude|gemini)\.md\b", page.title)
    return bool(names_the_file) or chapters >= _SECTIONS_OF_A_GUIDE


def _rules(page: Page, is_plain: bool) -> list[Rule | Skip]:
    """In the order of the file's lines."""
    found: list[Rule | Skip] = []
    handed_down: dict[Section | None, tuple[str, ...]] = {None: ()}
    for index, section in enumerate(page.sections):
        heading = _heading(section.heading)
        steps = (*handed_down[section.parent], *([heading] if heading else []))
        blocks, left_out = _kept(section.blocks)
        found += left_out
        if is_plain:
            blocks = [line for block in blocks for line in _lines(block)]
        is_top = section is page.top or not section.parent
        intro = _intro(blocks, is_top) if section.has_sections else []
        handed_down[section] = (*steps, *_as_step(intro))
        if intro and grouping.is_label(intro[-1]):  # anything else may also be a rule by itself
            blocks = blocks[: len(blocks) - len(intro)]
        if blocks and _is_sample(section, blocks):
            found.append(Rule(steps, units.whole(blocks)))
        elif blocks:
            found += _section_rules(steps, blocks, is_top)
        elif heading and not section.has_sections and not section.blocks:
            is_title = index == 1 and any(each.blocks for each in page.sections[2:3])
            found.append(_bare_heading(steps, section, is_title))
    found += _unused_intros(found, handed_down)
    return sorted(found, key=lambda r: (r.line if isinstance(r, Skip) else r.unit.line) or 0)


def _unused_intros(
    found: list[Rule | Skip], handed_down: dict[Section | None, tuple[str, ...]]
) -> list[Rule]:
    """Text that introduces only empty sections is a rule itself."""
    used = {
        rule.steps[:end]
        for rule in found
        if isinstance(rule, Rule)
        for end in range(len(rule.steps) + 1)
    }
    return [
        Rule(steps[:-1], Unit(section.blocks[-1].line, steps[-1]))
        for section, steps in handed_down.items()
        if section and section.blocks and steps and steps not in used
        if outline.is_sentence(steps[-1]) and grouping.is_label(section.blocks[-1])
    ]


def _kept(blocks: list[Block]) -> tuple[list[Block], list[Skip]]:
    kept, left_out = [], []
    for block in blocks:
        if block.kind != "code" and markup.is_only_markup(block.text):
            left_out.append(Skip(block.line, "is only markup", failed=False))
        elif not rule_files.only_includes(block.text):
            kept.append(block)
    return kept, left_out


def _heading(text: str) -> str:
    """Without the marks that only decorate it."""
    text = re.sub(r"\*\*|\s*\{#[\w-]+\}$", "", text).strip()
    return text if grouping.word_count(text) > 8 else text.rstrip(":： ")


def _intro(blocks: list[Block], is_top: bool) -> list[Block]:
    """The last paragraphs of a section, where they govern the sections within it.

    At the top of a file, text that announces nothing only says what the file is.
    """
    if not blocks or blocks[-1].kind != "paragraph":
        return []
    is_short = sum(len(block.text) for block in blocks) <= _INTRO_CHARS
    if is_short and not is_top and all(block.kind == "paragraph" for block in blocks):
        return blocks
    last = blocks[-1]
    return [last] if grouping.announces(last.text) and len(last.text) <= LABEL_CHARS else []


def _as_step(intro: list[Block]) -> list[str]:
    text = " ".join(" ".join(block.text for block in intro).split())
    return [text if outline.is_sentence(text) else f"{text}:"] if text else []


def _is_sample(section: Section, blocks: list[Block]) -> bool:
    """What one pair of tags holds, if it is short or has no list of rules."""
    if section.level or not section.heading or section.has_sections:
        return False
    size = sum(len(block.text) for block in blocks)
    return size <= _SAMPLE_CHARS * (1 if any(block.items for block in blocks) else 5)


def _section_rules(
    steps: tuple[str, ...], blocks: list[Block], is_top: bool
) -> Iterator[Rule | Skip]:
    if len(blocks) == 1 and is_top and grouping.is_date(blocks[0].text):
        yield Skip(blocks[0].line, "is only a date", failed=False)
        return
    if _introduces_labelled_lists(blocks):
        steps, blocks = (*steps, *_as_step(blocks[:1])), blocks[1:]
    for label, run in _under_bold_lines(blocks):
        own = (*steps, label) if label else steps
        yield from (Rule(own, unit) for unit in units.cut(run, len("".join(own))))


def _introduces_labelled_lists(blocks: list[Block]) -> bool:
    """As in `None of this is allowed.`, then `In git:` with a list, then `In CI:` with another."""
    first, *rest = blocks
    labels, lists = rest[0:4:2], rest[1:4:2]
    return (
        grouping.is_statement(first)
        and len(first.text) <= _INTRO_CHARS
        and len(lists) == 2
        and all(map(grouping.is_label, labels))
        and all(block.items for block in lists)
    )


def _under_bold_lines(blocks: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """A line in bold is a heading, if it heads a label of its own or several paragraphs."""
    label, start = "", 0
    for index, block in enumerate(blocks):
        if not _is_bold_line(block):
            continue
        following = blocks[index + 1 : index + 2]
        is_heading = any(b.kind == "paragraph" and not _is_bold_line(b) for b in following)
        is_sample = any(b.kind == "code" for b in following)
        if is_heading or (label and not is_sample):
            yield label, blocks[start:index]
            label, start = (_heading(block.text), index + 1) if is_heading else ("", index)
    yield label, blocks[start:]


def _is_bold_line(block: Block) -> bool:
    is_bold = block.kind == "paragraph" and re.fullmatch(_BOLD_LINE, block.text)
    return bool(is_bold) and not grouping.ends_a_sentence(block.text)


def _bare_heading(steps: tuple[str, ...], section: Section, is_title: bool) -> Rule | Skip:
    """With nothing under it, a heading of several words is itself the rule."""
    if grouping.word_count(section.heading) < 3 or (is_title and section.level == 1):
        return Skip(section.line, "is a heading with nothing under it", failed=False)
    return Rule(steps[:-1], Unit(section.line, section.heading))


def _lines(block: Block) -> list[Block]:
    """Plain-text rule files have a rule a line. A line in lower case continues the one before."""
    if block.kind != "paragraph":
        return [block]
    line, items = block.line, []
    for text in re.split(r"\n(?=[A-Z])", block.text):
        items.append(Block("item", line, text, mark="-"))
        line += text.count("\n") + 1
    first, *rest = (item._replace(kind="paragraph") for item in items)
    if not rest:
        return [block]
    if grouping.is_label(first) and (grouping.ends_in_colon(first.text) or len(rest) > 1):
        return [first, Block("bullets", items[1].line, block.text, tuple(items[1:]))]
    return [Block("bullets", block.line, block.text, tuple(items))]
