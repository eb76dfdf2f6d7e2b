"""The dates that a query names, as the terms that `analysis.date_terms` gives a fact."""

import re

from mpfs.model.dates import MONTHS

_ALSO_VERBS = ("may", "march")


def terms(query: str) -> list[str]:
    found = []
    for year, month, day in re.findall(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b", query):
        found += [f"@{year}", f"@{month}"]
        if day:
            found.append(f"@{month}-{day}")
    words = ["", *re.findall(r"\w+", query.lower().replace(" of ", " ")), ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if word in MONTHS:
            found += _month(before, word, after)
        elif _is_year(word) and (found or before in ("in", "during")):
            found.append(f"@{word}")
    return [*dict.fromkeys(found)]


def _month(before: str, name: str, after: str) -> list[str]:
    day = _day(before) or _day(after)
    if name in _ALSO_VERBS and not (day or _is_year(after) or before in ("in", "during", "last")):
        return []
    month = f"@{MONTHS.index(name) + 1:02}"
    return [month, f"{month}-{day:02}"] if day else [month]


def _day(word: str) -> int:
    number = re.fullmatch(r"([0-3]?[0-9])(?:st|nd|rd|th)?", word)
    return int(number[1]) if number else 0


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit() and word.startswith(("19", "20"))
