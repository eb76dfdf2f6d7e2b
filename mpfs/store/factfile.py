"""From the bytes of a fact's file to its fields."""

import re
from typing import Any, NamedTuple

from mpfs import limits
from mpfs.errors import FileError
from mpfs.model import checks
from mpfs.model import fields as field_rules
from mpfs.model.fields import READERS, TEXT_FIELDS, Fields
from mpfs.model.schema import DELIVERY
from mpfs.store import textfile
from mpfs.store.textfile import Style
from mpfs.store.yaml import reader
from mpfs.store.yaml.reader import Element, Plain

_WORDED = TEXT_FIELDS | {"keywords"}
_TYPESET = {r"^[“‘]|[”’]$|(?<!\S)[–—]\w": "holds a word processor's quote or dash; retype it"}
_TWO_AS_ONE = "reads as one; if it is several, put each on a line that starts with `- `"
# Valid patterns that would never match what their writer meant.
_SLIPS = {
    "applies_to": _TYPESET | {r"\*\S{0,40} \S{0,200}\*": _TWO_AS_ONE},
    "before": _TYPESET | {r"^[^\"']*, \w": _TWO_AS_ONE},
}


class FactFile(NamedTuple):
    """A parsed file. `text` has its line ends as saved; `entries` are by canonical field name."""

    fields: Fields
    text: str
    style: Style
    entries: dict[str, Element]


class Remark(NamedTuple):
    """Something in a valid file that its writer probably did not mean."""

    line: int
    code: str
    message: str


def parse(data: bytes, path: str) -> FactFile:
    """Read a fact's file. Raises FileError, with the line and a remedy, if it is no fact."""
    if len(data) > limits.FACT_BYTES:
        reason = f"is larger than {limits.FACT_BYTES // 1024} KB; split it into several facts"
        raise FileError(reason, path, 1, "limit")
    text, style = textfile.decode_exact(data, path)
    entries: dict[str, Element] = {}
    fields: Fields = {}
    for entry in reader.entries(text, path):
        name = field_rules.canonical_name(entry.name)
        if name in entries:
            reason = f"sets `{name}` twice, first on line {entries[name].line}; keep one"
            raise FileError(reason, path, entry.line)
        entries[name] = entry
        try:
            value = read_value(name, entry.value)
        except ValueError as error:
            if name in DELIVERY:  # once an unknown field, which kept no fact from being served
                continue
            raise FileError(f"`{name}` {error}", path, entry.line) from None
        if value is not None or name not in READERS:
            fields[name] = value
    if "content" not in fields:
        raise _no_content(entries, path)
    return FactFile(fields, text, style, entries)


def read_value(name: str, value: Any) -> Any:
    """A field's value from what the YAML reader found. Raises ValueError if it does not fit."""
    if name not in READERS:
        return reader.typed(value)
    if isinstance(value, Plain):
        if name not in TEXT_FIELDS and value.lower() in ("~", "null"):
            return None
        value = str(value)
    return field_rules.normalise(name, value)


def remarks(file: FactFile) -> list[Remark]:
    found = []
    for number, (name, entry) in enumerate(file.entries.items()):
        if name not in READERS and not name.lower().startswith("x-"):
            likely = likely_field(name)
            advice = f"did you mean `{likely}`?" if likely else f"name it `x-{name}` if it is yours"
            found.append(Remark(entry.line, "unknown-field", f"unknown field `{name}`; {advice}"))
        elif name == "checks" and name in file.fields:
            faults = checks.faults(file.fields[name]).items()
            found += [Remark(line_of(entry, n), name, f"`checks` {fault}") for n, fault in faults]
        elif name in DELIVERY:
            if fault := _delivery_fault(name, entry, file.fields):
                found.append(
                    Remark(entry.line, name if name == "checks" else "pattern", f"`{name}` {fault}")
                )
        elif name in _WORDED and isinstance(entry.value, Plain):
            if _is_cut(entry, file.text):
                message = f"the rest of `{name}` from the # reads as a comment; quote the value"
                found.append(Remark(entry.line, "comment", message))
            if file.text.startswith("&", entry.value_start) and not _is_repeated(file, number):
                message = f"the first word of `{name}` reads as a YAML anchor; quote the value"
                found.append(Remark(entry.line, "yaml", message))
    return found


def line_of(entry: Element, item: int) -> int:
    """The line of a list's item, by its place."""
    return entry.items[item].line if item < len(entry.items) else entry.line


def _delivery_fault(name: str, entry: Element, fields: Fields) -> str | None:
    try:
        value = read_value(name, entry.value)
    except ValueError as error:
        return f"is ignored: it {error}"
    if name == "hold" and value and not fields.keys() & {"before", "applies_to"}:
        return "does nothing without `before` or `applies_to`; name a command or files there"
    if fault := field_rules.delivery_faults({name: value}).get(name):
        return fault
    if name == "on_error" and value:
        from mpfs.text.error_text import home_in

        if home := home_in(entry.value):
            return f"has the home folder {home[:80]!r}, which names a person; write ~ for it"
    for each in value if isinstance(value, list) else ():
        for sign, advice in _SLIPS.get(name, {}).items():
            if re.search(sign, each):
                return f"has {each[:80]!r}, which {advice}"
    return None


def likely_field(name: str) -> str | None:
    import difflib

    other_tools = {"tags": "keywords", "text": "content", "title": "pointer", "ttl": "ttl_days"}
    other_tools |= dict.fromkeys(("globs", "paths", "applyto"), "applies_to")
    close = difflib.get_close_matches(name[:40].lower(), READERS, 1, 0.7)
    return other_tools.get(name.lower(), close[0] if close else None)


def _no_content(entries: dict[str, Element], path: str) -> FileError:
    if "content" in entries:
        reason = "`content` is empty; write the fact there, in quotes if it starts with #"
        return FileError(reason, path, entries["content"].line)
    for name, entry in entries.items():
        if name not in READERS and likely_field(name) == "content":
            return FileError(
                f"has no content; did you mean `content` for `{name}`?", path, entry.line
            )
    return FileError("has no `content:` line; add one", path, 1)


def _is_cut(entry: Element, text: str) -> bool:
    """Whether YAML took the end of a value, such as `#42`, for a comment. Those read `# so`."""
    rest = text[entry.end : entry.end + 80]
    return "#" in rest and re.match(r"(?:[ \t]*\r?\n)?[ \t]+#[^\s#]", rest) is not None


def _is_repeated(file: FactFile, number: int) -> bool:
    return any(number in entry.refers_to for entry in file.entries.values())
