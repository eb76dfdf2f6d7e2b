"""Instruction files (`AGENTS.md`, `CLAUDE.md`, Cursor rules): a fact for each rule.

A rule is read alone once it is a fact, so all that stands above it goes into its trail: its file's
folder, globs, condition and status, its headings, and the text that introduces those.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from mpfs.text import outline, wording
from mpfs.transfer.formats import front_matter, markdown, rule_files, units
from mpfs.transfer.formats.markdown import LABEL_CHARS, Block, Page, Section
from mpfs.transfer.formats.records import Raw, Skip
from mpfs.transfer.formats.units import Unit

_BOLD_LINE = r"(?:[^\w\s*]{1,3} ?)?(\*\*|__)(?:(?!\1).){1,60}\1[:：]?"
_INTRO_CHARS = 240
_SAMPLE_CHARS = 250
_SECTIONS_OF_A_GUIDE = 4
_TOPIC_CHARS = 26
_TOPIC_DEPTH = 2


class _Rule(NamedTuple):
    """A unit, under its `steps`: the headings above it and the sentences that introduce them."""

    steps: tuple[str, ...]
    unit: Unit


def read(page: Page, source: str, folder: str) -> Iterator[Raw | Skip]:
    """A record for each rule. `folder` is the one to which the file's place confines it."""
    declared = front_matter.declared(page.front, source, folder)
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
            "namespace": _namespace(source, folder, headings),
            "source": source,
        }
        yield Raw(rule.unit.line, values | declared.fields)


def _is_titled_as_a_guide(page: Page, source: str) -> bool:
    """Whether the title only names the file. That of a short one may govern its rules."""
    if not page.top or not rule_files.is_general(source) or wording.negations(page.title):
        return False
    chapters = sum(section.parent is page.top for section in page.sections)
    names_the_file = re.search(r"(?i)\b(?:agents?|claude|gemini)\.md\b", page.title)
    return bool(names_the_file) or chapters >= _SECTIONS_OF_A_GUIDE


def _rules(page: Page, is_plain: bool) -> list[_Rule | Skip]:
    """The page's rules and what is left out, in the order of its lines."""
    found: list[_Rule | Skip] = []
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
        if intro and units.is_label(intro[-1]):  # anything else may also be a rule by itself
            blocks = blocks[: len(blocks) - len(intro)]
        if blocks and _is_sample(section, blocks):
            found.append(_Rule(steps, units.whole(blocks)))
        elif blocks:
            found += _section_rules(steps, blocks, is_top)
        elif heading and not section.has_sections and not section.blocks:
            is_title = index == 1 and any(each.blocks for each in page.sections[2:3])
            found.append(_bare_heading(steps, section, is_title))
    found += _unused_intros(found, handed_down)
    return sorted(found, key=lambda r: (r.line if isinstance(r, Skip) else r.unit.line) or 0)


def _unused_intros(
    found: list[_Rule | Skip], handed_down: dict[Section | None, tuple[str, ...]]
) -> list[_Rule]:
    """A rule for each text that introduces only empty sections."""
    used = {
        rule.steps[:end]
        for rule in found
        if isinstance(rule, _Rule)
        for end in range(len(rule.steps) + 1)
    }
    return [
        _Rule(steps[:-1], Unit(section.blocks[-1].line, steps[-1]))
        for section, steps in handed_down.items()
        if section and section.blocks and steps and steps not in used
        if outline.is_sentence(steps[-1]) and units.is_label(section.blocks[-1])
    ]


def _kept(blocks: list[Block]) -> tuple[list[Block], list[Skip]]:
    kept, left_out = [], []
    for block in blocks:
        if block.kind != "code" and markdown.is_only_markup(block.text):
            left_out.append(Skip(block.line, "is only markup", failed=False))
        elif not rule_files.only_includes(block.text):
            kept.append(block)
    return kept, left_out


def _heading(text: str) -> str:
    """A heading without the marks that only decorate it."""
    text = re.sub(r"\*\*|\s*\{#[\w-]+\}$", "", text).strip()
    return text if units.word_count(text) > 8 else text.rstrip(":： ")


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
    return [last] if units.announces(last.text) and len(last.text) <= LABEL_CHARS else []


def _as_step(intro: list[Block]) -> list[str]:
    text = " ".join(" ".join(block.text for block in intro).split())
    return [text if outline.is_sentence(text) else f"{text}:"] if text else []


def _is_sample(section: Section, blocks: list[Block]) -> bool:
    """Whether a pair of tags holds one piece: it is short, or has no list of rules."""
    if section.level or not section.heading or section.has_sections:
        return False
    size = sum(len(block.text) for block in blocks)
    return size <= _SAMPLE_CHARS * (1 if any(block.items for block in blocks) else 5)


def _section_rules(
    steps: tuple[str, ...], blocks: list[Block], is_top: bool
) -> Iterator[_Rule | Skip]:
    if len(blocks) == 1 and is_top and units.is_date(blocks[0].text):
        yield Skip(blocks[0].line, "is only a date", failed=False)
        return
    if _introduces_labelled_lists(blocks):
        steps, blocks = (*steps, *_as_step(blocks[:1])), blocks[1:]
    for label, run in _under_bold_lines(blocks):
        own = (*steps, label) if label else steps
        yield from (_Rule(own, unit) for unit in units.cut(run, len("".join(own))))


def _introduces_labelled_lists(blocks: list[Block]) -> bool:
    """Whether a statement governs lists with labels, such as `In git:` and then `In CI:`."""
    first, *rest = blocks
    labels, lists = rest[0:4:2], rest[1:4:2]
    return (
        units.is_statement(first)
        and len(first.text) <= _INTRO_CHARS
        and len(lists) == 2
        and all(map(units.is_label, labels))
        and all(block.items for block in lists)
    )


def _under_bold_lines(blocks: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Runs of blocks by label. A bold line that heads a paragraph counts as a heading."""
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
    return bool(is_bold) and not units.ends_a_sentence(block.text)


def _bare_heading(steps: tuple[str, ...], section: Section, is_title: bool) -> _Rule | Skip:
    """The rule that a heading with nothing under it states, if it has several words."""
    if units.word_count(section.heading) < 3 or (is_title and section.level == 1):
        return Skip(section.line, "is a heading with nothing under it", failed=False)
    return _Rule(steps[:-1], Unit(section.line, section.heading))


def _lines(block: Block) -> list[Block]:
    """A plain-text paragraph as a rule a line. A line in lower case continues the one before."""
    if block.kind != "paragraph":
        return [block]
    line, items = block.line, []
    for text in re.split(r"\n(?=[A-Z])", block.text):
        items.append(Block("item", line, text, mark="-"))
        line += text.count("\n") + 1
    first, *rest = (item._replace(kind="paragraph") for item in items)
    if not rest:
        return [block]
    if units.is_label(first) and (units.ends_in_colon(first.text) or len(rest) > 1):
        return [first, Block("bullets", items[1].line, block.text, tuple(items[1:]))]
    return [Block("bullets", block.line, block.text, tuple(items))]


def _namespace(source: str, folder: str, headings: list[str]) -> str:
    """A rule's folder: its file's folder or subject, then its headings, and any that says no."""
    name = PurePosixPath(source).name.partition(".")[0]
    subject = "" if rule_files.is_general(source) or not rule_files.is_rule_file(source) else name
    given = (folder.rpartition("/")[2], subject, *headings)
    steps = list(dict.fromkeys(filter(None, map(_short, given))))
    forbidding = [step for step in steps[_TOPIC_DEPTH:] if wording.negations(step)]
    return "/".join(steps[:_TOPIC_DEPTH] + forbidding[:1])


def _short(heading: str) -> str:
    """A heading as a folder's name: `Adding a New Provider (src/ai)` may be `adding-provider`."""
    text = re.sub(
        r"^\W*\d+(?:\.\d+)*[.)_ -]+|\([^()]*[./`][^()]*\)|['’]|(?<=\])\(.*?\)", "", heading
    )
    words = wording.runs(text.replace(wording.NO_SIGN.strip(), " wrong ").lower())
    if len("-".join(words)) <= _TOPIC_CHARS:
        return "-".join(words)
    kept: list[str] = []
    for word in dict.fromkeys(words):
        fits = len("-".join([*kept, word])) <= _TOPIC_CHARS
        if wording.negations(word) or (word not in wording.FILLERS and (fits or not kept)):
            kept.append(
                word[-_TOPIC_CHARS:] if wording.has_verb_last(word) else word[:_TOPIC_CHARS]
            )
    return "-".join(kept[:5] or words[:3])
