"""Paths, folders and globs relative to the repository, as anchors and knowledge paths use them."""

import re

from mpfs.text import globs

_WILD = r"[*?\[]|\{(?=.*,)"
_NARROW = r"(.+?)(?:::([^/]+)|(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?)"


def split(anchor: str) -> tuple[str, str, tuple[int, int] | None]:
    """An anchor's path, with the name in `a.py::name` or the first and last line in `a.py:3-5`."""
    found = re.fullmatch(_NARROW, anchor) if ":" in anchor or "#L" in anchor else None
    if not found:
        return anchor, "", None
    path, name, first, last = found.groups()
    return path, name or "", (int(first), int(last or first)) if first else None


def path_of(anchor: str) -> str:
    """The file of a narrow anchor. Any other anchor is its own path."""
    return split(anchor)[0]


def fixed_part(pattern: str) -> str:
    """The path up to the folder before the first wildcard."""
    pattern = path_of(pattern)
    wild = re.search(_WILD, pattern)
    return (pattern[: wild.start()].rpartition("/")[0] or ".") if wild else pattern


def covers(pattern: str, path: str) -> bool:
    """Whether `path` is the pattern, matches it, or lies below a folder that does.

    A glob is read from the top. A narrow anchor covers its file.
    """
    if pattern in (".", path) or path.startswith(pattern + "/") or path_of(pattern) == path:
        return True
    return re.search(_WILD, pattern) is not None and globs.covers(pattern, path)


def specificity(pattern: str, path: str) -> tuple[bool, int, int]:
    """Greater for a pattern that says more: part of the file, all of it, the deeper folder."""
    if pattern != path and path_of(pattern) == path:
        return True, path.count("/") + 2, 0
    fixed = fixed_part(pattern)
    depth = 0 if fixed == "." else fixed.count("/") + 1
    return pattern == path, depth, len(re.sub(_WILD, "", pattern))
