"""Markdown's blocks of code, in which nothing else of Markdown counts."""

import re
from collections.abc import Iterator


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
