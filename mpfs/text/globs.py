"""The globs of `applies_to`: those of `.gitignore`, with braces. The last one that matches decides.

They are matched name by name, never as one regular expression, so no glob can stall a hook.
"""

import functools
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from mpfs import limits

_WILD = r"[*?[\\]"


class _Glob(NamedTuple):
    """One without braces. Every path that it matches holds `needle`, which spares most the work."""

    parts: tuple[tuple[str, str], ...]  # each name as written and, if wild, as fnmatch reads it
    is_folder: bool
    needle: str


def split(text: str) -> list[str]:
    """The parts of a text between the commas that are outside braces and brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"\\.|\[[^\]/]{1,40}\]|[{},]", text):
        depth = max(depth + {"{": 1, "}": -1}.get(mark[0], 0), 0)
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def expanded(glob: str, most: int = limits.GLOB_CHOICES) -> list[str]:
    """The globs that its braces stand for. A ValueError says why there are none."""
    done, waiting = [], [glob]
    while waiting:
        text = waiting.pop()
        if braces := _first_braces(text):
            start, end = braces
            choices = reversed(split(text[start + 1 : end - 1]))
            waiting += [text[:start] + choice + text[end:] for choice in choices]
        else:
            done.append(text)
        if len(done) + len(waiting) > most:
            raise ValueError(f"stands for over {most} globs; use fewer braces")
    return done


def matching(globs: Sequence[str], path: str) -> str | None:
    """The glob that brings in `path`, a path from the repository's top. A bad one never does."""
    for written, glob in _last_first(tuple(globs)):
        if glob.needle in path and _matches(glob, path):
            return None if written.startswith("!") else written
    return None


def covers(glob: str, path: str) -> bool:
    """Whether `glob` matches `path` or a folder above it, when read from the top.

    So `a.py` is not `**/a.py` here, and a `!` is only a character.
    """
    return any(each.needle in path and _matches(each, path) for each in _from_top(glob))


def reaches(globs: Sequence[str], folder: str) -> str | None:
    """The glob that names `folder`, or something in it or around it, and so may match in it.

    `*.py` and `**` name no folder. `folder` may hold wildcards, as in `rm -r db/*`.
    """
    names = [name for name in folder.split("/") if name not in ("", ".")]
    for written, glob in _last_first(tuple(globs)):
        if not written.startswith("!"):
            if _leads_into(glob, names):
                return written
        elif _matches(glob, "/".join([*names, "\0"])):  # it excludes whatever is in there
            return None
    return None


def fault(globs: Sequence[str]) -> str | None:
    """Why these globs cannot work, and what to do; None if they can."""
    if _are_too_many(globs):
        return f"stands for over {limits.GLOB_CHARS:,} characters of globs; use fewer, or wildcards"
    for glob in globs:
        try:
            _parse(glob.removeprefix("!"))
        except ValueError as error:
            return f"has the glob {glob[:80]!r}, which {error}"
    if globs and all(glob.startswith("!") for glob in globs):
        return "only excludes; put a glob such as ** before those with !"
    return None


def _are_too_many(globs: Sequence[str]) -> bool:
    """Whether they stand for more than a hook has time for, as braces multiply."""
    size = 0
    for glob in (glob for glob in globs if len(glob) <= limits.PATH_CHARS):
        try:
            size += sum(map(len, expanded(glob))) if "{" in glob else len(glob)
        except ValueError:
            size += len(glob) + limits.PATH_CHARS  # finding that out took its time too
        if size > limits.GLOB_CHARS:
            return True
    return False


@functools.lru_cache(maxsize=4096)
def _last_first(globs: tuple[str, ...]) -> list[tuple[str, _Glob]]:
    usable = () if _are_too_many(globs) else reversed(globs)
    return [(glob, each) for glob in usable for each in _compiled(glob.removeprefix("!"))]


@functools.lru_cache(maxsize=4096)
def _from_top(glob: str) -> tuple[_Glob, ...]:
    """The parsed glob. What is never closed, and braces with no comma, are part of a name."""
    for text in (
        glob if "," in glob else re.sub("[{}]", r"\\\g<0>", glob),
        re.sub(r"[][{}]", r"\\\g<0>", glob),
    ):
        if not _are_too_many([text]) and (found := _compiled(f"/{text}")):
            return found
    return ()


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
    return tuple(_plain(each) for each in expanded(glob))


def _first_braces(glob: str) -> tuple[int, int] | None:
    opened = []
    for mark in re.finditer(r"\\.|[{}]", glob):
        if mark[0] == "{":
            opened.append(mark.start())
        elif mark[0] == "}":
            if not opened:
                raise ValueError("has a } with no {; write \\} for the character")
            start = opened.pop()
            if not opened:
                return start, mark.end()
    if opened:
        raise ValueError("has a { with no }; close it, or write \\{ for the character")
    return None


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
    parts = tuple((name, _for_fnmatch(name) if re.search(_WILD, name) else "") for name in names)
    fixed = (text for name in names for text in re.split(r"\\.|\[.*\]|[*?]", name))
    return _Glob(parts, glob.endswith("/"), max(fixed, key=len))


def _for_fnmatch(name: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        return "[!" if not found[1] else f"[{found[1]}]" if found[1] in "*?[" else found[1]

    return re.sub(r"\\(.)|\[\^", spelled, name)


def _matches(glob: _Glob, path: str) -> bool:
    """Whether it matches the file or a folder above it."""
    names = path.split("/")
    reached = [0]  # how many names the glob so far can have used up, the least first
    for part in glob.parts:
        if part[0] == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [n + 1 for n in reached if n < len(names) and _fits(names[n], part)]
        if not reached:
            return False
    return not glob.is_folder or reached[0] < len(names)


def _fits(name: str, part: tuple[str, str]) -> bool:
    """Whether one name matches. A name such as `[id].tsx` matches itself too."""
    written, wild = part
    return name == written or (bool(wild) and fnmatchcase(name, wild))


def _leads_into(glob: _Glob, names: list[str]) -> bool:
    """Whether the glob and the folder agree as far as both go, on a name that the glob spells."""
    reached = {(0, False)}  # how many names are used up, and whether one was spelled
    is_rooted = True
    for place, part in enumerate(glob.parts):
        written, is_fixed = part[0], not re.search(r"[*?]", part[0])
        if written == "**":
            is_rooted = False
            least = {spelled: n for n, spelled in sorted(reached, reverse=True)}
            reached = {
                (m, spelled) for spelled, n in least.items() for m in range(n, len(names) + 1)
            }
        elif not names:
            return place == 0 and is_fixed
        else:
            reached = {
                (n + 1, spelled or is_fixed)
                for n, spelled in reached
                if n < len(names)
                and (_fits(names[n], part) or (is_rooted and fnmatchcase(written, names[n])))
            }
        if (len(names), True) in reached:
            return True
    return any(spelled for _, spelled in reached)
