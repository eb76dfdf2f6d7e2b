"""The block of shared facts that mpfs keeps in an `AGENTS.md`, or in another rule file."""

import functools
import re
from collections.abc import Callable, Sequence

from mpfs.errors import FileError, UsageError
from mpfs.model.fact import Fact
from mpfs.model.fields import Fields
from mpfs.store import stamp
from mpfs.text import labels, outline, wording
from mpfs.text.display import clip, one_line, printable, quoted, untagged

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
    for fact in sorted(facts, key=importance):
        # A summary that was derived from a rule is only a fragment of it.
        is_summed_up = outline.STAMP not in fact.extra or fact.summary != labels.summary(
            fact.content
        )
        for text in (fact.content, one_line(fact.summary))[: 2 if is_summed_up else 1]:
            content = placed(_fields(fact), fact.namespace, text)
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


def rules_block(facts: Sequence[Fact], folder: str, notes: list[str], clients: list[str]) -> str:
    """The block for a rule file in `folder`, with all these facts. Its marker names the clients."""
    contents = (
        placed(_fields(it), it.namespace, folder=folder) for it in sorted(facts, key=_order)
    )
    parts = filter(None, ["\n".join(map(untagged, notes)), outline.render(contents)])
    begin = f"<!-- mpfs:begin for {' '.join(clients)} (generated; do not edit) -->"
    return "\n".join([begin, "\n\n".join(parts), _END])


def clients_of(text: str) -> set[str]:
    """The clients that a file's `rules_block` was written for. Empty if it has none."""
    named = re.match(r"\s*<!-- mpfs:begin for ([\w -]+) \(", apart(text)[1])
    return set(named[1].split()) if named else set()


def whole_folder(listed: Sequence[str]) -> str:
    """The folder, if the globs stand for all of one folder and nothing else."""
    found = re.fullmatch(r"/?([^*?[{!\\]+)/\*\*(?:/\*)?", listed[0]) if len(listed) == 1 else None
    return found[1] if found else ""


@functools.lru_cache(maxsize=256)
def apart(text: str) -> tuple[str, str]:
    """The text outside the block, and the block. One with no end runs to the last line."""
    markers = _markers(text) if "mpfs:begin" in text else []
    if not markers or markers[0][1] != "begin":
        return text, ""
    start, end = markers[0].start(), markers[1].end() if markers[1:] else len(text)
    return text[:start] + text[end:], text[start:end]


def says(text: str, content: str) -> bool:
    """Whether a text has a fact's headings and then each of its lines, whole and in order."""
    trail, body = outline.split(content)
    lines, at = _bare_lines(text), 0
    steps = [_bare_lines(step).strip("\n:") for step in trail]
    for piece in (*steps, *(f"\n{it}\n" for it in _bare_lines(body).split("\n") if it)):
        if (at := lines.find(piece, at)) < 0:
            return False
        at += len(piece.rstrip("\n"))
    return True


@functools.lru_cache(maxsize=4096)
def _bare_lines(text: str) -> str:
    """The lines without their bullets and spacing, each with a line end on both sides."""
    lines = (" ".join(line.lstrip("-+* \t").split()) for line in text.split("\n"))
    return "\n" + "\n".join(lines) + "\n"


def repeated(facts: Sequence[Fact], text: str) -> int:
    """How many of these facts the file also says outside its block."""
    outside = " ".join(without_block(text).split())
    return sum(" ".join(fact.content.rpartition("\n")[2].split()) in outside for fact in facts)


def place(text: str, block: str, newline: str, path: str) -> str:
    """`text` with `block` in place of the old one, or at its end. An empty one takes it out."""
    block = block.replace("\n", newline)
    if span := _span(text, path):
        if not block and not text[span[1] :].strip():
            return text[: span[0]].rstrip("\r\n") + newline
        return text[: span[0]] + block + text[span[1] :]
    ends = len(re.findall(r"\r\n?|\n", text[len(text.rstrip("\r\n")) :]))
    longer = text + newline * (max(2 - ends, 0) if text else 0) + block + newline
    if not _span(longer, path):
        raise FileError("ends inside a code block; close it with ```", path)
    return longer


def without_block(text: str) -> str:
    """The text with its exported block blank, so that those facts do not come back as new."""
    start, end = _span(text, "") or (0, 0)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]


def _markers(text: str) -> list[re.Match[str]]:
    """Those that are only shown, in a code block, do not count."""
    markers: list[re.Match[str]] = []
    fence = ""
    for match in re.finditer(_MARKER, text, re.MULTILINE):
        if match[1] and not fence:
            markers.append(match)
        elif match[2] and fence:
            fence = "" if match[2].startswith(fence) and not match[3].strip() else fence
        elif match[2] and len(markers) % 2 == 0 and "`" not in match[3]:
            fence = match[2]
    return markers


def _span(text: str, path: str) -> tuple[int, int] | None:
    """Where the block lies."""
    if not (markers := _markers(text)):
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        line = text.count("\n", 0, markers[-1].start()) + 1
        reason = "needs one mpfs:begin marker and then one mpfs:end; fix them, or remove the block"
        raise FileError(reason, path, line)
    return markers[0].start(), markers[1].end()


def importance(fact: Fact) -> tuple[object, ...]:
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


def placed(fields: Fields, namespace: str, text: str = "", *, folder: str = "") -> str:
    """A fact, or `text` in its place, under its headings and with what it applies to.

    In the rule file of `folder`, a fact for that whole folder needs no word of it.
    """
    trail, body = outline.split(printable((text or fields["content"]).strip()))
    is_imported = outline.STAMP in fields
    trail = trail or outline.split(printable(fields["content"]))[0]
    if not trail and not is_imported:
        trail = (one_line(namespace),)
    if is_imported and trail and trail[0].startswith("Only in `"):
        trail = trail[1:]  # the globs may have been changed since
    if stamp.is_confined(fields) and not (folder and folder == whole_folder(fields["applies_to"])):
        only_in = outline.only_in(fields["applies_to"], most=None)
        trail = (only_in, *trail) if is_imported else (*trail, only_in)
    moments = []
    if fields.get("before") and not is_imported:  # an imported rule names its commands itself
        named = (f"not `{it[1:]}`" if it.startswith("!") else f"`{it}`" for it in fields["before"])
        moments.append(f"Before {', '.join(named)}")
    if fields.get("on_error") and not fields.get("always"):
        errors = " or ".join(_error(pasted, fields["content"]) for pasted in fields["on_error"])
        moments.append(f"{'or when' if moments else 'When'} a command fails with {errors}")
    body = _without_open_comment(outline.closed(body))
    return quoted(untagged(outline.join((*trail, ", ".join(moments)), body)))


def _error(pasted: str, fix: str) -> str:
    """The line by which a pasted error is known, as a span of code."""
    from mpfs.text.error_text import KnownError

    known = KnownError(pasted, fix)
    line = one_line(pasted if known.is_too_general else known.shown())
    return "`" + clip(line, 300).replace("`", "'") + "`"


def _fields(fact: Fact) -> Fields:
    said = {"content": fact.content, "applies_to": fact.applies_to, "before": fact.before}
    return said | {"on_error": fact.on_error, "always": fact.always} | fact.extra


def _without_open_comment(body: str) -> str:
    """The text without a comment that is left open, which would hide the rules after it."""
    head, end, rest = body.rpartition("-->")
    return head + end + re.sub("(?<!`)<!--", "&lt;!--", rest)
