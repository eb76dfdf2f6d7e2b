"""The headings that govern a fact, kept in its text, and facts printed together under them.

A first line that ends in an angle mark is the fact's trail. The line that introduces a list stays
in the body, as Markdown, so a body never says the opposite of what stood under its heading.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Trail = tuple[str, ...]

STAMP = "x-imported"
"""The field in which an import notes what it wrote, to tell a person's later edits from that."""

_STEP = " › "
_END = " ›\n"
_ONLY_IN = "Only in `"
_ITEM = r"\s*(?:[-+*] |\d{1,9}[.)] |\|)"
_OWN_BLOCK = r"\d{1,9}[.)] |```|~~~|\|"
_TABLE_RULE = r"\s*\|[-:| ]+$"


def split(content: str) -> tuple[Trail, str]:
    """The trail, outermost step first, and the rest. Most facts that people write have no trail."""
    first, end, body = content.partition(_END)
    if not end or "\n" in first or not body.strip():
        return (), content
    return tuple(first.split(_STEP)), body


def join(trail: Iterable[str], body: str) -> str:
    """The content that `split` takes apart."""
    steps = [" ".join(step.replace("›", ">").split()) for step in trail if step.strip()]
    return _STEP.join(steps) + _END + body if steps else body


def flattened(content: str) -> str:
    """The content with its trail as the first words of its text, where it makes no heading."""
    return content.replace(_END, _STEP)


def is_sentence(step: str) -> bool:
    """Whether a step of a trail is the text that introduces some sections, and not a heading."""
    return step.rstrip("*_").endswith((".", ":", "。", "："))


def without_padding(text: str) -> str:
    """The text without the spaces and dashes that only line its tables' columns up."""
    lines = text.split("\n")
    for place, is_code in enumerate(fenced(lines) if "|" in text else ()):
        if not is_code and (row := lines[place]).lstrip().startswith("|"):
            row = re.sub("-{4,}", "---", row) if re.match(_TABLE_RULE, row) else row
            lines[place] = re.sub(r"(?<=[^ ]) {2,}+\|", " |", row)
    return "\n".join(lines)


def only_in(globs: Sequence[str], most: int | None = 6) -> str:
    """The first step of the trail of a rule that its file confines to `globs`."""
    shown = ", ".join(f"`{glob.lstrip('/')}`" for glob in globs[:most])
    more = len(globs) - len(globs[:most])
    return _ONLY_IN + shown[1:] + (f" and {more} more" if more > 0 else "")


def is_only_in(content: str) -> bool:
    """Whether a text starts with a step that `only_in` made."""
    return content.startswith(_ONLY_IN)


def is_restricted(fields: Mapping[str, Any]) -> bool:
    """Whether a fact holds only for the files in its `applies_to`.

    It does if a person or a rule file declared them. Paths that an import found in a rule's text
    only say when the rule is due.
    """
    if not fields.get("applies_to"):
        return False
    return STAMP not in fields or is_only_in(fields["content"])


def render(contents: Iterable[str], level: int = 2) -> str:
    """Facts as one Markdown list under their headings, the outermost of which is at `level`.

    A shared heading, lead-in or table header is printed once. Facts keep their order, except that
    each joins the first with its trail, and none stands under a heading that is not its own. Text
    may be added to the end of a content, but not to its start. There is no final line end.
    """
    top = _Section()
    for content in contents:
        trail, body = split(content.strip())
        section = top
        for step in trail:
            section = section.below.setdefault(step, _Section())
        section.bodies.append(body)
    return "\n".join(_lines(top, level)).strip("\n")


@dataclass
class _Section:
    bodies: list[str] = field(default_factory=list)
    below: dict[str, "_Section"] = field(default_factory=dict)


def _lines(section: _Section, level: int) -> Iterator[str]:
    earlier: list[str] = []
    for body in section.bodies:
        lines = _as_item(body)
        shared = _shared_lead(earlier, lines)
        if earlier and not shared and _kind(earlier) != _kind(lines):
            yield ""
        yield from lines[shared:]
        earlier = lines
    for step, below in section.below.items():
        if len(section.below) == 1 and is_sentence(step):
            if " ".join(" ".join(section.bodies).split()).rstrip(":") != step.rstrip(":"):
                yield from ("", step) if section.bodies else (step,)
            yield from _lines(below, level)
            continue
        while not below.bodies and len(below.below) == 1 and not is_sentence(*below.below):
            ((inner, below),) = below.below.items()
            step += _STEP + inner
        yield ""
        yield f"{'#' * min(level, 6)} {step}"
        yield from _lines(below, level + 1)


def _as_item(body: str) -> list[str]:
    """A fact's lines as one list item, so that its lead-in cannot seem to govern the next fact."""
    lines = body.split("\n")
    if _is_one_block(lines):
        return lines
    if lines[0].startswith("- "):  # what follows a list joins its last item
        end = next(n for n, line in enumerate(lines) if line[:2] not in ("", "- ", "  "))
        return [*lines[:end], *(line and f"  {line}" for line in lines[end:])]
    return nested(body).split("\n")


def _is_one_block(lines: list[str]) -> bool:
    """Whether they are one list, table or block of code, with nothing at the margin after it."""
    if lines[0].startswith("- "):
        return all(line[:2] in ("", "- ", "  ") for line in lines)
    if not re.match(_OWN_BLOCK, lines[0]):
        return False
    *in_code, is_open = fenced([*lines, ""])
    # A table or code can be followed by its fact's label.
    allowed = r"\d{1,9}[.)] |  |$" if lines[0][0].isdigit() else r"\||  \["
    return not is_open and all(
        is_code or re.match(allowed, line) for line, is_code in zip(lines, in_code, strict=True)
    )


def nested(text: str) -> str:
    """The text as a single item of a list, whatever it holds."""
    first, *rest = text.split("\n")
    return "\n".join([f"- {first}", *(line and f"  {line}" for line in rest)])


def closed(body: str) -> str:
    """The text with any open block of code closed, lest it take in what follows."""
    if "```" not in body and "~~~" not in body:
        return body
    *_, is_open = fenced([*body.split("\n"), ""])
    fences = re.findall(r"(?m)^[ \t]*+(`{3,}|~{3,})", body)
    return f"{body}\n{max(fences, key=len)}" if is_open and fences else body


def _kind(lines: list[str]) -> object:
    """Equal for two facts that need no empty line between them."""
    if lines[0].startswith("- "):
        return "bullets"
    return "steps" if lines[0][:1].isdigit() else object()


def _shared_lead(earlier: list[str], lines: list[str]) -> int:
    """How many of the first `lines` only introduce an item, as they did in the `earlier` fact."""
    shared = 0
    for number, (old, new) in enumerate(zip(earlier, lines, strict=False)):
        if re.match(_ITEM, old) and re.match(_ITEM, new) and _starts_item(lines, number):
            shared = number
        if old != new or new.lstrip().startswith(("```", "~~~")):
            break
    return shared


def _starts_item(lines: list[str], number: int) -> bool:
    """Whether a line starts an item, as a table's header and the line under it do not."""
    return not any(re.match(_TABLE_RULE, line) for line in lines[number : number + 2])


def fenced(lines: list[str]) -> Iterator[bool]:
    """For each line, whether it is part of a code block."""
    fence = ""
    for line in lines:
        mark = re.match(r"\s*+(?:[-+*] +|\d+[.)] +)?(`{3,}|~{3,})(.*)", line)
        if mark and not fence and "`" not in mark[2]:
            fence = mark[1]
        elif mark and fence and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
            yield True
            continue
        yield bool(fence)
