"""The bytes of new and changed fact files. What an edit leaves keeps its very characters.

A round-trip library rewrites what it does not model: `---`, indentation, `True`, long lines. Here
the reader's offsets say what to replace, and the result is checked by reading it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, UsageError
from mpfs.model.fact import Place
from mpfs.model.fields import DEFAULTS, READERS, Fields, essential
from mpfs.store import factfile
from mpfs.store.factfile import FactFile
from mpfs.store.yaml import scalars
from mpfs.store.yaml.reader import Element
from mpfs.store.yaml.scalars import mapping

_SCHEMA_LINE = "# yaml-language-server: $schema="
Kept = list[str | None]
"""For each entry of a collection, its text from now on, or None if it goes."""
Added = dict[int, list[str]]
"""New entries, by the number of old ones that come before them."""
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_COMMENT = r"#[^\r\n]*"
_BLOCK = r"(?:[&!]\S*+\s++)*+[|>][-+\d]*+([^\r\n]*)"


def _schema_reference(place: Place) -> str:
    return "../" * place.path.count("/") + "fact.schema.json"


def new_file(place: Place, fields: Fields) -> bytes:
    """A new fact's bytes. Raises UsageError for fields that would not be read back."""
    body = mapping(essential(fields))
    data = f"{_SCHEMA_LINE}{_schema_reference(place)}\n{body}".encode()
    if len(data) > limits.FACT_BYTES:
        raise UsageError("this fact is too large for one file; split it into several")
    # Our own scalars are checked already, and reading them again would slow an import.
    has_lists = any(isinstance(fields[name], list | dict) for name in fields if name != "keywords")
    if has_lists or not fields.keys() <= READERS.keys():
        try:
            factfile.parse(data, place.path)
        except FileError as error:
            raise UsageError(f"this fact {error.reason}") from None
    return data


def edit(file: FactFile, changes: Mapping[str, Any], path: str) -> bytes:
    """The file with `changes` made. None removes one of our fields."""
    wanted = essential({**file.fields, **changes})
    for plainly in (False, True):
        try:
            text = _spliced(file, changes, plainly=plainly)
            data = file.style.encode_exact(text)
            if essential(factfile.parse(data, path).fields) == wanted:
                return data
        except FileError as error:
            if error.kind == "limit":
                raise UsageError(f"the changed fact {error.reason}") from None
        except ValueError:  # an entry with no colon, as in `{content: x, pinned}`
            break
    raise FileError("is laid out in a way that mpfs cannot change safely; edit it by hand", path)


def relocated(file: FactFile, place: Place) -> FactFile:
    """The file with its schema comment pointing at the schema from another folder."""
    first = next(iter(file.entries.values())).start
    pattern = re.escape(_SCHEMA_LINE) + r"(\.\./)+fact\.schema\.json"
    head = re.sub(pattern, _SCHEMA_LINE + _schema_reference(place), file.text[:first], count=1)
    text = head + file.text[first:]
    return factfile.parse(file.style.encode_exact(text), place.path)


def _spliced(file: FactFile, changes: Mapping[str, Any], *, plainly: bool) -> str:
    """The file's text with `changes` made, unchecked.

    `plainly` writes changed values anew and uses no blocks, which suits any surroundings.
    """
    source = _Source(file.text, file.style.newline)
    changes = {
        name: None if name in READERS and value == DEFAULTS.get(name) else value
        for name, value in (essential(changes) | dict(changes)).items()
        if name not in file.fields or value != file.fields[name]
    }
    text = _Splicer(source, file, plainly).document(changes)
    last_line = file.text[source.line_start(len(file.text)) :]
    if last_line and text.endswith(last_line + source.newline):  # it had no line end
        return text.removesuffix(source.newline)
    return text


class _Source:
    """The lines, comments and commas around the entries of a YAML text."""

    def __init__(self, text: str, newline: str) -> None:
        self.text = text if text.endswith(("\n", "\r")) else text + newline
        self.newline = newline

    def line_start(self, index: int) -> int:
        start = self.text.rfind("\n", 0, index) + 1
        return max(start, self.text.rfind("\r", start, index) + 1)

    def end(self, entry: Element, is_flow: bool = False) -> int:
        """Where an entry ends: with its last line, or among braces with its value."""
        if is_flow:
            return entry.end
        if self.text[entry.end - 1] not in "\r\n":
            return self._line_end(entry.end).start()
        # A block ends after the blank lines below it, and only some are part of its text.
        shown = self.text[entry.start : entry.end].rstrip(" \t\r\n")
        ending = self._line_end(entry.start + len(shown))
        last = _last_text(entry.value)
        for _ in range(last[len(last.rstrip(" \t\n")) : -1].count("\n")):
            ending = self._line_end(ending.end())
        return ending.start()

    def of(self, entry: Element, is_flow: bool) -> str:
        return self.text[entry.start : self.end(entry, is_flow)]

    def value(self, entry: Element) -> str:
        """The value as it is spelled, with `\\n` for line ends and without the entry's indent."""
        spelled = re.sub(r"\r\n?", "\n", self.text[entry.value_start : entry.end])
        return spelled.replace("\n" + self._indent(entry), "\n")

    def indented(self, text: str, beside: Element) -> str:
        """Further lines at the depth of `beside`, with the file's line ends."""
        return re.sub(r"\n(?=.)", "\n" + self._indent(beside), text).replace("\n", self.newline)

    def comments(self, entry: Element) -> tuple[str, list[str]]:
        """The comment beside the value, with the space before it, and the entry's other ones."""
        edges = [entry.name_end, entry.value_start]
        if entry.items:
            edges[1:] = [edge for item in entry.items for edge in (item.start, item.end)]
            edges.append(entry.end)
        gaps = (self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        others = [comment for gap in gaps for comment in re.findall(_COMMENT, gap)]
        block = re.compile(_BLOCK).match(self.text, entry.value_start)
        remark = block[1] if block else self.text[entry.end : self.end(entry)]
        if "#" not in remark:
            return "", others
        return (remark if remark[0] in " \t" else " " + remark), others

    def between_braces(self, comments: list[str], entry: Element) -> str:
        return self.indented("".join(f" {comment}\n " for comment in comments), entry)

    def rebuilt(
        self, entries: Sequence[Element], kept: Kept, added: Added, is_flow: bool
    ) -> tuple[int, int, str]:
        """The span of a collection's entries, and its new text. No comment is dropped."""
        if is_flow:
            return entries[0].start, entries[-1].end, self._with_commas(entries, kept, added)
        start = position = self.line_start(entries[0].start)
        lead = self.text[start : entries[0].start]
        lines = []
        for number, (entry, text) in enumerate(zip(entries, kept, strict=True)):
            begin, ending = self.line_start(entry.start), self._line_end(self.end(entry))
            lines += [lead + new + self.newline for new in added.get(number, ())]
            lines.append(self.text[position:begin])
            if text is None:
                remark, others = self.comments(entry)
                comments = filter(None, (*others, remark.lstrip()))
                lines += [self._indent(entry) + comment + ending[0] for comment in comments]
            else:
                lines.append(self.text[begin : entry.start] + text + ending[0])
            position = ending.end()
        lines += [lead + new + self.newline for new in added.get(len(entries), ())]
        return start, ending.start(), "".join(lines).removesuffix("\n").removesuffix("\r")

    def _with_commas(self, entries: Sequence[Element], kept: Kept, added: Added) -> str:
        lead = self.text[self.line_start(entries[0].start) : entries[0].start]
        comma = ", " if lead.strip() else "," + self.newline + lead
        pieces: list[tuple[str, str]] = []  # an entry, and what follows it
        for number, (entry, text) in enumerate(zip(entries, kept, strict=True)):
            pieces += [(new, comma) for new in added.get(number, ())]
            is_last = number + 1 == len(entries)
            gap = comma if is_last else self.text[entry.end : entries[number + 1].start]
            if text is not None:
                pieces.append((text, gap))
            elif comments := self.comments(entry)[1] + re.findall(_COMMENT, gap):
                pieces.append(("", self.between_braces(comments, entry)))
        pieces += [(new, comma) for new in added.get(len(entries), ())]
        text = "".join(new + gap for new, gap in pieces)
        return text if not pieces or "#" in pieces[-1][1] else text.removesuffix(pieces[-1][1])

    def _indent(self, entry: Element) -> str:
        lead = self.text[self.line_start(entry.start) : entry.start]
        return lead.removesuffix(lead.lstrip())

    def _line_end(self, index: int) -> re.Match[str]:
        return next(_LINE_END.finditer(self.text, index))


def _last_text(value: Any) -> str:
    while value and not isinstance(value, str):
        value = list(value.values())[-1] if isinstance(value, dict) else value[-1]
    return value or ""


class _Splicer:
    """Makes one edit of one file."""

    def __init__(self, source: _Source, file: FactFile, plainly: bool) -> None:
        self._source, self._text = source, source.text
        self._file, self._plainly = file, plainly
        self._entries = list(file.entries.values())
        self._opening = self._text[: self._entries[0].start]
        self._is_flow = "{" in re.sub(r"#[^\r\n]*", "", self._opening)

    def document(self, changes: Mapping[str, Any]) -> str:
        kept: Kept = []
        changed: set[int] = set()
        for number, (name, entry) in enumerate(self._file.entries.items()):
            # An alias of a value that changes is spelled out, so that its own value stays.
            value = changes.get(name, self._file.fields.get(name))
            is_due = name in changes and (name in self._file.fields or value is not None)
            if not is_due and changed.isdisjoint(entry.refers_to):
                kept.append(self._source.of(entry, self._is_flow))
                continue
            changed.add(number)
            is_removed = value is None and name in READERS
            kept.append(None if is_removed else self._changed(name, entry, value))
        added: Added = defaultdict(list)
        for name, value in changes.items():
            if name not in self._file.entries and (value is not None or name not in READERS):
                added[self._position(name)].append(self._new(name, value))
        start, end, text = self._source.rebuilt(self._entries, kept, added, self._is_flow)
        return self._text[:start] + text + self._text[end:]

    def _position(self, name: str) -> int:
        """Where a new field goes: after the nearest one that comes earlier in the usual order."""
        present, order = list(self._file.entries), list(READERS)
        if name not in READERS:
            return len(present)
        for earlier in reversed(order[: order.index(name)]):
            if earlier in present:
                return present.index(earlier) + 1
        above = "".join(self._opening.rstrip(" ").splitlines()[-1:]).lstrip()
        return int(above.startswith("#") and _SCHEMA_LINE not in above)  # a comment keeps its line

    def _new(self, name: str, value: Any) -> str:
        first = self._entries[0]
        if self._is_flow:
            quote = self._text[first.start]
            return f"{scalars.inline(name, quote)}: {self._inline(name, value, quote)}"
        text = scalars.label(name) + scalars.field(name, value, blocks=not self._plainly)
        return self._source.indented(text, first)

    def _inline(self, name: str, value: Any, old: str) -> str:
        return scalars.inline(scalars.joined(value, old) if name == "keywords" else value, old[:1])

    def _changed(self, name: str, entry: Element, value: Any) -> str:
        source, text = self._source, self._text
        is_alike = entry.items and value and type(value) is type(entry.value)
        if is_alike and not self._plainly and not entry.refers_to:
            is_flow = entry.items[-1].end < entry.end
            plan = self._list if isinstance(value, list) else self._mapping
            start, end, new = source.rebuilt(
                entry.items, *plan(name, entry, value, is_flow), is_flow
            )
            return text[entry.start : start] + new + text[end : source.end(entry, self._is_flow)]
        old = source.value(entry)
        colon = text.index(":", entry.name_end) + 1
        label, gap = text[entry.start : colon], text[colon : entry.value_start]
        remark, others = source.comments(entry)
        if self._is_flow:
            gap = source.between_braces(others, entry) or gap or " "
            return label + gap + self._inline(name, value, old)
        if isinstance(value, list) and old.startswith("["):
            new = " " + scalars.inline(value)
        else:
            new = scalars.field(name, value, old, blocks=not self._plainly)
        head, line_end, body = new.partition("\n")
        stays = not gap.strip(" \t\xa0") or (not body and not entry.items and "#" not in gap)
        if head and gap and stays:
            head = gap + head[1:]
        rest = line_end + body + "".join(f"\n{comment}" for comment in others)
        return label + head + remark + source.indented(rest, entry)

    def _list(
        self, name: str, entry: Element, value: list[Any], is_flow: bool
    ) -> tuple[Kept, Added]:
        """Which items stay, and which come.

        An item stays if what it stands for comes next; `blue green` stands for two keywords.
        """
        first = entry.items[0]
        quote = self._text[first.start]

        def spell(each: Any) -> str:
            if is_flow:
                return scalars.inline(each, quote)
            return self._source.indented(scalars.element(each, quote), first)

        places = {json.dumps(each): at for at, each in reversed(list(enumerate(value)))}
        kept: Kept = []
        added: Added = defaultdict(list)
        done = 0
        for number, item in enumerate(entry.items):
            meant = factfile.read_value(name, [item.value]) or [None]
            at = places.get(json.dumps(meant[0]), -1)
            stays = at >= done and value[at : at + len(meant)] == meant
            kept.append(self._source.of(item, is_flow) if stays else None)
            if stays:
                added[number] = [spell(each) for each in value[done:at]]
                done = at + len(meant)
        added[len(kept)] = [spell(each) for each in value[done:]]
        return kept, added

    def _mapping(
        self, name: str, entry: Element, value: dict[str, Any], is_flow: bool
    ) -> tuple[Kept, Added]:
        """Which pairs stay or change, and which come."""
        quote = self._text[entry.items[0].start]
        spell = scalars.inline if is_flow else scalars.item
        kept: Kept = []
        places = {}
        for number, item in enumerate(entry.items, 1):
            ((key, old),) = factfile.read_value(name, {item.name: item.value}).items()
            places[key] = number
            if key not in value or value[key] == old:
                kept.append(self._source.of(item, is_flow) if key in value else None)
            else:
                remark = "" if is_flow else self._source.comments(item)[0]
                label = self._text[item.start : item.name_end]
                kept.append(f"{label}: {spell(value[key], quote)}{remark}")
        added: Added = defaultdict(list)
        after = 0
        for key, each in value.items():
            after = places.get(key, after)
            if key not in places:
                added[after].append(f"{spell(key, quote)}: {spell(each, quote)}")
        return kept, added
