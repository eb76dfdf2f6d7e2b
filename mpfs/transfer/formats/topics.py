"""The folder for a rule's fact: short, in the script of its headings, and never their opposite."""

import re
from pathlib import PurePosixPath

from mpfs.text import wording
from mpfs.transfer.formats import rule_files

_CHARS = 26
_DEPTH = 2


def namespace(source: str, folder: str, headings: list[str]) -> str:
    """The file's folder or subject, then its headings. A heading that says no is never left out."""
    name = PurePosixPath(source).name.partition(".")[0]
    subject = "" if rule_files.is_general(source) or not rule_files.is_rule_file(source) else name
    given = (folder.rpartition("/")[2], subject, *headings)
    steps = list(dict.fromkeys(filter(None, map(_short, given))))
    forbidding = [step for step in steps[_DEPTH:] if wording.negations(step)]
    return "/".join(steps[:_DEPTH] + forbidding[:1])


def _short(heading: str) -> str:
    """`2. Adding a New Provider (packages/ai)` gives `adding-provider`, if it must be cut."""
    text = re.sub(
        r"^\W*\d+(?:\.\d+)*[.)_ -]+|\([^()]*[./`][^()]*\)|['’]|(?<=\])\(.*?\)", "", heading
    )
    words = wording.runs(text.replace(wording.NO_SIGN.strip(), " wrong ").lower())
    if len("-".join(words)) <= _CHARS:
        return "-".join(words)
    kept: list[str] = []
    for word in dict.fromkeys(words):
        fits = len("-".join([*kept, word])) <= _CHARS
        if wording.negations(word) or (word not in wording.FILLERS and (fits or not kept)):
            kept.append(word[-_CHARS:] if wording.has_verb_last(word) else word[:_CHARS])
    return "-".join(kept[:5] or words[:3])
