"""Text as the templates show it. Only these functions make markup, and they escape all text."""

import re
import textwrap
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup, escape

from mpfs.cli import output
from mpfs.contradictions.claims.words import PIECE
from mpfs.model.checks import fault
from mpfs.store.yaml import scalars
from mpfs.text import outline
from mpfs.text.display import clip, count, one_line, printable, to_json

_FENCED = re.compile(r"(?ms)\n?^( *```[^`\n]*\n.*?\n *```)$\n?")
_DECORATION = re.compile(
    r"(?m)^ *```\w*$|(?<![\w/*])\*\*(?=[\w`])(.{1,300}?)(?<![\s/])\*\*(?![\w/])"
)
_CODE = re.compile(r"(?<!`)(?:``((?:[^`\n]|`(?!`)){1,500})``|`([^`\n]+)`)(?!`)")


def url(path: str, /, **query: object) -> str:
    """An address within the page. Empty values are left out."""
    said = urlencode({name: it for name, it in query.items() if it}, safe=":/", errors="replace")
    return f"{path}?{said}" if said else path


def prose(text: str, words: Collection[str] = ()) -> Markup:
    """Text with what stands between backticks set as code, and `words` marked in any case."""
    parts = (part for part in _CODE.split(printable(text)) if part is not None)
    return _every_other([_marked(part, words) for part in parts], "code")


def document(text: str, words: Collection[str] = ()) -> Markup:
    """As `prose`, with what stands between fences set as a block."""
    parts = _FENCED.split(text.strip("\n"))
    shown = (
        _marked(printable(it), words) if n % 2 else prose(it, words) for n, it in enumerate(parts)
    )
    return _every_other([*shown], "pre")


def gist(content: str, width: int) -> str:
    """The start of a fact on one line, without its trail, fences and stars."""
    body = outline.split(content)[1][: 4 * width]
    return clip(one_line(_DECORATION.sub(r"\1", body)), width)


def checks_as_yaml(checks: list[Any] | None) -> str:
    return textwrap.dedent(scalars.field("checks", checks)).strip() if checks else ""


def differing(text: str, words: Collection[str]) -> Markup:
    """Text with each of these whole words marked."""
    parts = PIECE.split(printable(text))
    return Markup().join(
        Markup("<mark>{}</mark>" if it in words else "{}").format(it) for it in parts
    )


def _marked(text: str, words: Collection[str]) -> Markup:
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return _every_other(re.split(f"(?i)({pattern})", text), "mark") if words else escape(text)


def _every_other(parts: list[Any], tag: str) -> Markup:
    wrapped = Markup(f"<{tag}>{{}}</{tag}>")
    return Markup().join(wrapped.format(it) if n % 2 else it for n, it in enumerate(parts))


FILTERS: dict[str, Callable[..., Any]] = {
    "prose": prose,
    "document": document,
    "differing": differing,
    "trail": lambda content: " › ".join(outline.split(content)[0]),
    "gist": gist,
    "body": lambda content: outline.split(content)[1],
    "brief": lambda text, width=240: clip(one_line(text), width),
    "counted": count,
    "number": "{:,}".format,
    "sentence": lambda text: re.sub(r"^[a-z](?=[a-z]*(?: |$))", lambda it: it[0].upper(), text),
    "json": to_json,
    "fault": fault,
    "yaml": checks_as_yaml,
    "value": output.shown_value,
    "patch": lambda changes: [*output.patch_lines(changes)],
}
