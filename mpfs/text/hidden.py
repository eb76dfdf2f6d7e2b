"""Characters that a model reads or a terminal obeys, and that a person does not see.

Emoji and many scripts need some of them, so each run is judged by what stands beside it.
"""

import re
import unicodedata
from collections.abc import Iterator

# Controls, line separators, what XML or UTF-8 cannot hold, and Unicode's default-ignorables.
_INVISIBLE = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# The flags that are drawn. Any other tags behind a black flag would only be hidden there.
_FLAGS = [
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
]
# Each is the first and the last character of some ranges.
_EMOJI = (
    "©©", "®®", "‼‼", "⁉⁉", "™™", "\u2139\u2139", "\u2190\u2bff", "〰〰", "〽〽", "㊗㊙",
    "\U0001f000\U0001faff",
)  # fmt: skip
_JOINING = ("\u0590\u109f", "\u1780\u18af", "\u1900\u1c4f", "\ua800\uabff", "\U00011000\U00011fff")
_UNSPACED = ("\u0e00\u109f", "\u1780\u17ff")
_MONGOLIAN = ("\u1820\u18af",)
_SELECTORS = ("\ufe00\ufe02", "\U000e0100\U000e011f")  # as far as they are registered
_NEAR = 20  # characters


def runs(text: str) -> Iterator[re.Match[str]]:
    """Each run of invisible characters that no emoji or script needs. Tabs and LF are none."""
    if text.isascii() and text.replace("\n", "").replace("\t", "").isprintable():
        return
    for run in re.finditer(_INVISIBLE, text):
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        if not (_is_needed(before or " ", run[0], after or " ") or _sets_direction(run)):
            yield run


def first(value: object) -> str:
    """The first such run in a text, or anywhere in a list or a mapping. CRLF is a line end."""
    if isinstance(value, str):
        return next((run[0] for run in runs(value.replace("\r\n", "\n"))), "")
    if isinstance(value, dict):
        return first([*value, *value.values()])
    return next(filter(None, map(first, value)), "") if isinstance(value, list) else ""


def described(run: str) -> str:
    """A run for a warning. What it spells is left out, as an agent may read that."""
    name = f"U+{ord(run[0]):04X} {unicodedata.name(run[0], '')}".rstrip()
    if len(run) == 1:
        return f"an invisible character ({name})"
    return f"{len(run):,} invisible characters in a row (from {name})"


def _is_needed(before: str, run: str, after: str) -> bool:
    if run in ("\ufe0e", "\ufe0f"):
        return _is_emoji(before) or (before in "#*0123456789" and after == "\u20e3")
    if run in ("\u200d", "\ufe0f\u200d") and _is_emoji(before) and _is_emoji(after):
        return True
    if len(run) > 1:
        return before == "\U0001f3f4" and run in _FLAGS
    if run in "\u200c\u200d":
        return _is_in(before, _JOINING) or _is_in(after, _JOINING)
    if run == "\u200b":
        return _is_in(before, _UNSPACED) and _is_in(after, _UNSPACED)
    if "\u180b" <= run <= "\u180f":
        return _is_in(before, _MONGOLIAN)
    takes_one = unicodedata.name(before, "").startswith(("CJK", "MYANMAR")) or _is_emoji(before)
    return _is_in(run, _SELECTORS) and takes_one


def _sets_direction(run: re.Match[str]) -> bool:
    """Whether it is one mark of direction near a script that needs them, as after a full stop."""
    if run[0] not in ("\u200e", "\u200f", "\u061c"):
        return False
    near = run.string[max(run.start() - _NEAR, 0) : run.end() + _NEAR]
    return any(each.isalpha() and unicodedata.bidirectional(each) in ("R", "AL") for each in near)


def _is_emoji(character: str) -> bool:
    """Whether it lies among them. Python's own tables lack the newest."""
    return _is_in(character, _EMOJI)


def _is_in(character: str, ranges: tuple[str, ...]) -> bool:
    return any(each[0] <= character <= each[1] for each in ranges)
