"""Tabs and no-break spaces where YAML wants spaces. What they mean there is clear.

One space stands for each, so every offset stays true. Inside a value they are left as typed.
"""

import re

_BLANKS = " \t\xa0"
_LAYOUT = r"[ \t\xa0]*+(?:-[ \t\xa0]++)*+(?:[\w./-]++[ \xa0]*+:[ \t\xa0]++)?"
_OPENS_A_BLOCK = r"\s[|>][-+\d]{0,2}(?:\s++#|\s*+$)"


def plain_spaces(text: str) -> str:
    lines = []
    parent: int | None = None  # inside a block, the depth of the line that opened it
    margin = 0
    for line in re.findall(r"[^\r\n]*+(?:\r\n?|\n)", text):
        depth = len(line) - len(line.lstrip(_BLANKS))
        is_blank = line[depth] in "\r\n"
        if parent is not None and (is_blank or depth > parent):
            if not margin and not is_blank:
                spaces = len(line) - len(line.lstrip(" "))
                margin = spaces if spaces > parent else depth
            width = min(depth, margin) if margin else depth
        else:
            width = next(re.finditer(_LAYOUT, line)).end()
            opens = ("|" in line or ">" in line) and re.search(_OPENS_A_BLOCK, line)
            parent, margin = (depth if opens else None), 0
        lines.append(line[:width].replace("\t", " ").replace("\xa0", " ") + line[width:])
    return "".join(lines)
