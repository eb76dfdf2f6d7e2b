"""Text as the templates show it. Only these functions make markup, and they escape all text."""

import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup, escape

from mpfs.cli import output
from mpfs.text import outline
from mpfs.text.display import clip, count, one_line, printable, to_json

_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def url(path: str, **query: object) -> str:
    """An address within the page. Empty values are left out."""
    said = urlencode({name: it for name, it in query.items() if it}, safe=":/", errors="replace")
    return f"{path}?{said}" if said else path


def prose(text: str, words: Collection[str] = ()) -> Markup:
    """Text with what stands between backticks set as code, and `words` marked in any case."""
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))

    def marked(part: str) -> Markup:
        return _every_other(re.split(f"(?i)({pattern})", part), "mark") if words else escape(part)

    return _every_other([marked(part) for part in _CODE.split(printable(text))], "code")


def differing(text: str, words: Collection[str]) -> Markup:
    """Text with each of these whole words marked."""
    parts = re.split(r"(\s+)", text)
    return Markup().join(
        Markup("<mark>{}</mark>" if it in words else "{}").format(printable(it)) for it in parts
    )


def _every_other(parts: list[Any], tag: str) -> Markup:
    wrapped = Markup(f"<{tag}>{{}}</{tag}>")
    return Markup().join(wrapped.format(it) if n % 2 else it for n, it in enumerate(parts))


FILTERS: dict[str, Callable[..., Any]] = {
    "prose": prose,
    "differing": differing,
    "trail": lambda content: " › ".join(outline.split(content)[0]),
    "body": lambda content: outline.split(content)[1],
    "printable": printable,
    "brief": lambda text, width=240: clip(one_line(text), width),
    "counted": count,
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:],
    "json": lambda value: to_json(value, indent=2),
    "value": output.shown_value,
    "patch": lambda changes: [*output.patch_lines(changes)],
}
