"""The lines, comments and commas around the entries of a YAML text."""

import re
from collections.abc import Sequence
from typing import Any

from mpfs.store.yaml.reader import Entry

Kept = list[str | None]
"""For each entry of a collection, its text from now on, or None if it goes."""
Added = dict[int, list[str]]
"""New entries, by the number of old ones that come before them."""

_LINE_END = re.compile(r"\r\n?|\n|\Z")
_COMMENT = r"#[^\r\n]*"
_BLOCK = r"(?:[&!]\S*+\s++)*+[|>][-+\d]*+([^\r\n]*)"


class Source:
    def __init__(self, text: str, newline: str) -> None:
        self.text = text if text.endswith(("\n", "\r")) else text + newline
        self.newline = newline

    def line_start(self, index: int) -> int:
        start = self.text.rfind("\n", 0, index) + 1
        return max(start, self.text.rfind("\r", start, index) + 1)

    def end(self, entry: Entry, is_flow: bool = False) -> int:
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

    def of(self, entry: Entry, is_flow: bool) -> str:
        return self.text[entry.start : self.end(entry, is_flow)]

    def value(self, entry: Entry) -> str:
        """The value as it is spelled, with `\\n` for line ends and without the entry's indent."""
        spelled = re.sub(r"\r\n?", "\n", self.text[entry.value_start : entry.end])
        return spelled.replace("\n" + self._indent(entry), "\n")

    def indented(self, text: str, beside: Entry) -> str:
        """Further lines at the depth of `beside`, with the file's line ends."""
        return re.sub(r"\n(?=.)", "\n" + self._indent(beside), text).replace("\n", self.newline)

    def comments(self, entry: Entry) -> tuple[str, list[str]]:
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

    def between_braces(self, comments: list[str], entry: Entry) -> str:
        return self.indented("".join(f" {comment}\n " for comment in comments), entry)

    def rebuilt(
        self, entries: Sequence[Entry], kept: Kept, added: Added, is_flow: bool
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

    def _with_commas(self, entries: Sequence[Entry], kept: Kept, added: Added) -> str:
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

    def _indent(self, entry: Entry) -> str:
        lead = self.text[self.line_start(entry.start) : entry.start]
        return lead.removesuffix(lead.lstrip())

    def _line_end(self, index: int) -> re.Match[str]:
        return next(_LINE_END.finditer(self.text, index))


def _last_text(value: Any) -> str:
    while value and not isinstance(value, str):
        value = list(value.values())[-1] if isinstance(value, dict) else value[-1]
    return value or ""
