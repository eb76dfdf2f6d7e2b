"""Dates such as "next Friday" made absolute, since a fact is read long after it was said.

Only English is read. "In 30 days" and "on Friday" stay, as they may be a duration and a habit.
So do code, quoted words, and the "today" of a standing rule, which is whichever day it is applied.
"""

import re
from datetime import date, timedelta

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_RELATIVE = (
    r"(?i)(?<![\w/.`-])(?P<lead>(?:the|each|every|of|on|in|by|for|from|since|until|till|through"
    r"|before|after|starting|beginning|effective|is) )?(?:(?P<day>today|tonight|tomorrow|yesterday)"
    rf"|(?P<step>last|next|this(?: past| coming)?) "
    rf"(?P<unit>{'|'.join(_DAYS)}|week|month|quarter|year)"
    rf"|(?P<number>\d{{1,3}}|{'|'.join(_NUMBERS)}) (?P<span>day|week)s? ago)"
    r"(?![\w/(`-]|['’.]\w| of\b)"
)
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|(?<!\w)--\w[\w-]*[ =]\w+"
_STANDING = r"(?i)\b(?:always|never|each|every|whenever|defaults?)\b"
_DATING = ("of", "from", "since", "until", "till", "through", "starting", "beginning", "effective")


def absolute(text: str, today: date) -> str:
    quoted = [range(*found.span()) for found in re.finditer(_QUOTED, text)]
    is_standing = re.search(_STANDING, text) is not None

    def replaced(found: re.Match[str]) -> str:
        lead = found["lead"] or ""
        if lead.lower() in ("the ", "each ", "every "):
            return found[0]
        if any(found.end() - 1 in span for span in quoted):
            return found[0]
        if is_standing and found["day"] and lead.strip().lower() not in _DATING:
            return found[0]
        word, when = _named(found, today)
        return f"{lead or (word.title() if found[0][0].isupper() else word) + ' '}{when}"

    return re.sub(_RELATIVE, replaced, text)


def _named(found: re.Match[str], today: date) -> tuple[str, str]:
    """The preposition that goes with the time, and the time."""
    if found["day"]:
        return "on", str(today + timedelta(_OFFSETS[found["day"].lower()]))
    if number := found["number"]:
        count = int(number) if number.isdigit() else _NUMBERS.index(number.lower()) + 1
        return "around", str(
            today - timedelta(count * (7 if found["span"].lower() == "week" else 1))
        )
    step, unit = _STEPS[found["step"].lower()], found["unit"].lower()
    if unit in _DAYS:
        ahead = (_DAYS.index(unit) - today.weekday()) % 7
        days = ahead - 7 if step < 0 else (ahead or 7 * step)
        return "on", f"{unit.title()} {today + timedelta(days)}"
    if unit == "week":
        return "in", f"the week of {today + timedelta(7 * step - today.weekday())}"
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    year, month = divmod(today.year * 12 + today.month - 1 + step * months, 12)
    names = {"month": f"{year}-{month + 1:02}", "quarter": f"Q{month // 3 + 1} {year}"}
    return "in", names.get(unit, str(year))
