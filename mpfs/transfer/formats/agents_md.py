"""The block of shared facts that mpfs keeps in an `AGENTS.md`, for tools with no MCP."""

import re
from collections.abc import Callable, Sequence

from mpfs.errors import FileError, UsageError
from mpfs.model.fact import Fact
from mpfs.text import labels, outline, wording
from mpfs.text.display import one_line, printable
from mpfs.text.outline import fenced

_BEGIN = "<!-- mpfs:begin (generated; do not edit) -->"
_END = "<!-- mpfs:end -->"
_DEMANDS = r"(?i)\b(?:always|must|only|required|critical|important)\b"
_MARKER = (
    r"(?:^|(?<=\r))(?:[ \t]*<!--\s*mpfs:(begin|end)\b[^\r\n]*?-->| {0,3}(`{3,}|~{3,})([^\r\n]*))"
)


def render(
    facts: Sequence[Fact], budget: int, count: Callable[[str], int]
) -> tuple[str, list[Fact]]:
    """The block, and the facts that it holds. The least important are left out first.

    Only what is in the facts' files decides, so every clone renders the same block. It is committed
    and `--check` compares it, so it keeps its own fitter: another would choose otherwise.
    """
    left = budget - count(_block([]))
    if left < 0:
        raise UsageError(f"the budget must be at least {budget - left} tokens, for the markers")
    chosen: list[tuple[Fact, str]] = []
    beside: dict[outline.Trail, str] = {}  # the last text chosen under each trail
    for fact in sorted(facts, key=_importance):
        # A summary that was derived from a rule is only a fragment of it.
        is_summed_up = outline.STAMP not in fact.extra or fact.summary != labels.summary(
            fact.content
        )
        for text in (fact.content, one_line(fact.summary))[: 2 if is_summed_up else 1]:
            content = _placed(fact, text)
            trail = outline.split(content)[0]
            earlier = [beside[trail]] if trail in beside else []
            cost = count(outline.render([*earlier, content])) - count(outline.render(earlier))
            if cost <= left:
                chosen.append((fact, content))
                beside[trail] = content
                left -= cost
                break
    while count(block := _block(chosen)) > budget:  # parts can count for less than their whole
        chosen.pop()
    return block, [fact for fact, _ in chosen]


def repeated(facts: Sequence[Fact], text: str) -> int:
    """How many of these facts the file also says outside its block."""
    outside = " ".join(without_block(text).split())
    return sum(" ".join(fact.content.rpartition("\n")[2].split()) in outside for fact in facts)


def place(text: str, block: str, newline: str, path: str) -> str:
    """`text` with `block` in place of the old one, or at its end."""
    block = block.replace("\n", newline)
    if span := _span(text, path):
        return text[: span[0]] + block + text[span[1] :]
    ends = len(re.findall(r"\r\n?|\n", text[len(text.rstrip("\r\n")) :]))
    placed = text + newline * (max(2 - ends, 0) if text else 0) + block + newline
    if not _span(placed, path):
        raise FileError("ends inside a code block; close it with ```", path)
    return placed


def without_block(text: str) -> str:
    """The text with its exported block blank, so that those facts do not come back as new."""
    start, end = _span(text, "") or (0, 0)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]


def _span(text: str, path: str) -> tuple[int, int] | None:
    """Where the block lies. Markers that are only shown, in a code block, do not count."""
    markers: list[re.Match[str]] = []
    fence = ""
    for match in re.finditer(_MARKER, text, re.MULTILINE):
        if match[1] and not fence:
            markers.append(match)
        elif match[2] and fence:
            fence = "" if match[2].startswith(fence) and not match[3].strip() else fence
        elif match[2] and len(markers) % 2 == 0 and "`" not in match[3]:
            fence = match[2]
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        line = text.count("\n", 0, markers[-1].start()) + 1
        reason = "needs one mpfs:begin marker and then one mpfs:end; fix them, or remove the block"
        raise FileError(reason, path, line)
    return markers[0].start(), markers[1].end()


def _importance(fact: Fact) -> tuple[object, ...]:
    """The order in which facts get room. Among equals, orders come before descriptions."""
    is_order = bool(wording.negations(fact.content) or re.search(_DEMANDS, fact.content))
    return (
        not (fact.always or fact.pinned),
        -fact.importance,
        -fact.confidence,
        not (is_order or fact.hold),
        not fact.before,
        _order(fact),
    )


def _order(fact: Fact) -> tuple[object, ...]:
    """Each file's rules in its own order, those for the whole project first; then the rest."""
    if fact.source and fact.seq is not None:
        return False, fact.source.count("/"), fact.source, fact.seq, fact.id
    return True, 0, fact.namespace, 0, fact.id


def _block(chosen: list[tuple[Fact, str]]) -> str:
    contents = [content for _, content in sorted(chosen, key=lambda pair: _order(pair[0]))]
    text = outline.render(contents, level=3)
    return f"{_BEGIN}\n## Team memory\n" + (f"\n{text}\n" if text else "") + _END


def _placed(fact: Fact, text: str) -> str:
    """The text under its headings, with what it applies to, and unable to end the block."""
    trail, body = outline.split(printable(text.strip()))
    is_imported = outline.STAMP in fact.extra
    trail = trail or outline.split(printable(fact.content))[0]
    if not trail and not is_imported:
        trail = (one_line(fact.namespace),)
    fields = {"content": fact.content, "applies_to": fact.applies_to} | fact.extra
    if outline.is_restricted(fields):
        only_in = outline.only_in(fact.applies_to, most=None)
        trail = (only_in, *trail[1:]) if is_imported else (*trail, only_in)
    if fact.before and not is_imported:  # an imported rule names its commands itself
        trail = (*trail, "Before " + ", ".join(f"`{pattern}`" for pattern in fact.before))
    return re.sub(r"<!--(?=\s*mpfs:)", "&lt;!--", outline.join(trail, _closed(body)))


def _closed(body: str) -> str:
    """The text with any open block of code closed, lest it take in the rest of the file."""
    *_, is_open = fenced([*body.split("\n"), ""])
    fences = re.findall(r"(?m)^[ \t]*+(`{3,}|~{3,})", body)
    return f"{body}\n{max(fences, key=len)}" if is_open and fences else body
