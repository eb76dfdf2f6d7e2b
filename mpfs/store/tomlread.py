"""Reading TOML as people type it. Fractions come back as text, so `1.000` is not taken for 1."""

import json
import re
import tomllib
from typing import Any

from mpfs import limits
from mpfs.errors import FileError
from mpfs.store.textfile import line_at

# tomllib takes quadratic time and memory over a name with many dots.
_DEEP_NAME = (
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""
    f"{{{limits.YAML_DEPTH}}}"
)
_BARE_VALUE = r"""(?m)^([^=#\n]++=[ \t]*+)([^\s"'\[{#][^\n#"]*+)"""
_LOOK_ALIKES = str.maketrans("\xa0“”„‘’", ' """\'\'')
_REMEDIES = {
    "twice": "put the lines of both tables under one heading",
    "overwrite": "this is set twice, so keep one line",
    "'\\'": "put text with backslashes in single quotes",
    "hex value": "put text with backslashes in single quotes",
}


def parse(text: str, path: str) -> dict[str, Any]:
    """A file's tables. One that is not valid gets a second reading, with its slips mended."""
    mended = text.translate(_LOOK_ALIKES)
    if text.count(".") >= limits.YAML_DEPTH:
        for reading in (text, mended):
            if deep := re.search(_DEEP_NAME, reading):
                reason = "has a name with too many dots; shorten it"
                raise FileError(reason, path, line_at(text, deep.start()), "limit")
    try:
        return tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        mended = re.sub(_BARE_VALUE, _quoted, mended)
    try:
        return tomllib.loads(mended, parse_float=str)
    except RecursionError:
        raise FileError("is nested too deep; flatten it", path, kind="limit") from None
    except ValueError as error:
        raise _explained(str(error), text, path) from None


def _quoted(line: re.Match[str]) -> str:
    """Quote a bare value such as `True`, `30m` or `80%`. Every setting accepts text."""
    return f"{line[1]}{json.dumps(line[2].rstrip(), ensure_ascii=False)} "


def _explained(complaint: str, text: str, path: str) -> FileError:
    problem, _, where = complaint.partition(" (at ")
    line = re.search(r"line (\d+)", where)
    remedy = next(
        (remedy for sign, remedy in _REMEDIES.items() if sign in problem),
        'write each setting as name = "value", and close every quote and bracket',
    )
    if "<<<<<<<" in text:
        remedy = "resolve the merge conflict"
    elif text.lstrip().startswith("```"):
        remedy = "remove the ``` lines around it"
    number = int(line[1]) if line else line_at(text, len(text.rstrip()))
    return FileError(f"is not valid TOML ({problem[:100]}); {remedy}", path, number, "settings")
