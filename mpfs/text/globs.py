"""The globs of `applies_to`: those of `.gitignore`, with braces. The last one that matches decides.

They are matched name by name, never as one regular expression, so no glob can stall a hook.
"""

import functools
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from mpfs import limits


class _Glob(NamedTuple):
    parts: tuple[tuple[str, str], ...]  # each name as written, and as fnmatch reads it
    is_folder: bool


def split(text: str) -> list[str]:
    """The parts of a text between the commas that are outside braces and brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"\\.|\[[^\]/]{1,40}\]|[{},]", text):
        depth = max(depth + {"{": 1, "}": -1}.get(mark[0], 0), 0)
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def matching(globs: Sequence[str], path: str) -> str | None:
    """The glob that brings in `path`, a path from the repository's top. A bad one never does."""
    names = path.split("/")
    for glob in () if _are_too_many(tuple(globs)) else reversed(globs):
        if any(_matches(each, names) for each in _compiled(glob.removeprefix("!"))):
            return None if glob.startswith("!") else glob
    return None


def fault(globs: Sequence[str]) -> str | None:
    """Why these globs cannot work, and what to do; None if they can."""
    if _are_too_many(tuple(globs)):
        return f"stands for over {limits.GLOB_CHARS:,} characters of globs; use fewer, or wildcards"
    for glob in globs:
        try:
            _parse(glob.removeprefix("!"))
        except ValueError as error:
            return f"has the glob {glob[:80]!r}, which {error}"
    if globs and all(glob.startswith("!") for glob in globs):
        return "only excludes; put a glob such as ** before those with !"
    return None


@functools.lru_cache(maxsize=4096)
def _are_too_many(globs: tuple[str, ...]) -> bool:
    """Braces multiply, so a short file could stand for more globs than a hook has time for."""
    size = 0
    for glob in (glob for glob in globs if len(glob) <= limits.PATH_CHARS):
        try:
            size += sum(map(len, _expanded(glob))) if "{" in glob else len(glob)
        except ValueError:
            size += len(glob) + limits.PATH_CHARS  # finding that out took its time too
        if size > limits.GLOB_CHARS:
            return True
    return False


@functools.lru_cache(maxsize=4096)
def _compiled(glob: str) -> tuple[_Glob, ...]:
    try:
        return _parse(glob)
    except ValueError:
        return ()


def _parse(glob: str) -> tuple[_Glob, ...]:
    if len(glob) > limits.PATH_CHARS or not glob.isprintable():
        raise ValueError(f"is over {limits.PATH_CHARS:,} characters or not printable; rewrite it")
    if re.search(r"\\(?:\w|\*\*|$)", glob.replace("\\\\", "")):
        raise ValueError("has a stray backslash; separate folders with /")
    return tuple(_plain(each) for each in _expanded(glob))


def _expanded(glob: str) -> list[str]:
    done, waiting = [], [glob]
    while waiting:
        text = waiting.pop()
        opened, marks = [], re.finditer(r"\\.|[{}]", text)
        for mark in marks:
            if mark[0] == "{":
                opened.append(mark.start())
            elif mark[0] == "}":
                if not opened:
                    raise ValueError("has a } with no {; write \\} for the character")
                start = opened.pop()
                if not opened:
                    head, inner, tail = (
                        text[:start],
                        text[start + 1 : mark.start()],
                        text[mark.end() :],
                    )
                    waiting += [head + choice + tail for choice in split(inner)]
                    break
        else:
            if opened:
                raise ValueError("has a { with no }; close it, or write \\{ for the character")
            done.append(text)
        if len(done) + len(waiting) > limits.GLOB_CHOICES:
            raise ValueError(f"stands for over {limits.GLOB_CHOICES} globs; use fewer braces")
    return done


def _plain(glob: str) -> _Glob:
    names = [name for name in glob.split("/") if name not in ("", ".")]
    if ".." in names or re.match(r"[A-Za-z]:/|~/", glob):
        raise ValueError("leads outside the repository; write it relative to the top")
    if not names and "." not in glob:
        raise ValueError("names nothing; write ** for every file")
    if any(re.search(r"\[[^\]]*$", re.sub(r"\\.", "", name)) for name in names):
        raise ValueError("has a [ with no ]; close it, or write \\[ for the character")
    if "/" not in glob.rstrip("/"):
        names.insert(0, "**")
    if not names or names[-1] == "**":
        names.append("*")  # what is inside a folder, and not a file of that name
    return _Glob(tuple((name, _for_fnmatch(name)) for name in names), glob.endswith("/"))


def _for_fnmatch(name: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        return "[!" if not found[1] else f"[{found[1]}]" if found[1] in "*?[" else found[1]

    return re.sub(r"\\(.)|\[\^", spelled, name)


def _matches(glob: _Glob, names: list[str]) -> bool:
    """Whether it matches the file or a folder above it. A name such as `[id].tsx` is itself too."""
    reached = {0}  # how many names the glob so far can have used up
    for written, wild in glob.parts:
        if written == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            left = (n for n in reached if n < len(names))
            reached = {n + 1 for n in left if names[n] == written or fnmatchcase(names[n], wild)}
        if not reached:
            return False
    return not glob.is_folder or min(reached) < len(names)
