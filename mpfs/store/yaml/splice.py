"""Changing a YAML text in place: an entry or a list item that stays keeps its very characters.

A round-trip library rewrites what it does not model: `---`, indentation, `True`, long lines.
Here the reader's offsets say what to replace. The caller checks the result by reading it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from mpfs.model.fields import DEFAULTS, READERS, essential
from mpfs.store import factfile
from mpfs.store.factfile import FactFile
from mpfs.store.yaml import scalars
from mpfs.store.yaml.reader import Entry
from mpfs.store.yaml.spans import Added, Kept, Source

SCHEMA_LINE = "# yaml-language-server: $schema="


def spliced(file: FactFile, changes: Mapping[str, Any], *, plainly: bool) -> str:
    """`plainly` writes changed values anew and uses no blocks, which suits any surroundings."""
    source = Source(file.text, file.style.newline)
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


class _Splicer:
    def __init__(self, source: Source, file: FactFile, plainly: bool) -> None:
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
        """After the nearest field that comes earlier in the usual order."""
        present, order = list(self._file.entries), list(READERS)
        if name not in READERS:
            return len(present)
        for earlier in reversed(order[: order.index(name)]):
            if earlier in present:
                return present.index(earlier) + 1
        above = "".join(self._opening.rstrip(" ").splitlines()[-1:]).lstrip()
        return int(above.startswith("#") and SCHEMA_LINE not in above)  # a comment keeps its line

    def _new(self, name: str, value: Any) -> str:
        first = self._entries[0]
        if self._is_flow:
            quote = self._text[first.start]
            return f"{scalars.inline(name, quote)}: {self._inline(name, value, quote)}"
        text = scalars.label(name) + scalars.field(name, value, blocks=not self._plainly)
        return self._source.indented(text, first)

    def _inline(self, name: str, value: Any, old: str) -> str:
        return scalars.inline(scalars.joined(value, old) if name == "keywords" else value, old[:1])

    def _changed(self, name: str, entry: Entry, value: Any) -> str:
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

    def _list(self, name: str, entry: Entry, value: list[Any], is_flow: bool) -> tuple[Kept, Added]:
        """An item stays if what it stands for comes next; `blue green` stands for two keywords."""
        quote = self._text[entry.items[0].start]
        spell = scalars.inline if is_flow else scalars.item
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
                added[number] = [spell(each, quote) for each in value[done:at]]
                done = at + len(meant)
        added[len(kept)] = [spell(each, quote) for each in value[done:]]
        return kept, added

    def _mapping(
        self, name: str, entry: Entry, value: dict[str, Any], is_flow: bool
    ) -> tuple[Kept, Added]:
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
