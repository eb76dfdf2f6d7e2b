"""Numbers with their units, so that 60 seconds is one minute and neither is 60 MB."""

import re
from typing import NamedTuple

_DAY = 86_400
_UNIT_TABLE: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001, "s sec second": 1, "min minute": 60, "h hr hour": 3600,
        "d day night": _DAY, "week": 7 * _DAY, "fortnight": 14 * _DAY, "month": 30 * _DAY,
        "quarter": 91 * _DAY, "year": 365 * _DAY,
    },
    "size": {
        "byte": 1, "kb kib kilobyte": 1e3, "mb mib mi megabyte": 1e6, "gb gib gi gigabyte": 1e9,
        "tb tib terabyte": 1e12,
    },
    "share": {"% percent": 1},
    "money": {"$ € £ euro eur dollar usd pound": 1, "cent": 0.01},
    "pixels": {"px pixel": 1},
}  # fmt: skip
UNITS = {
    spelling: (measure, scale)
    for measure, units in _UNIT_TABLE.items()
    for names, scale in units.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 1 and name != "mi" else (name,))
}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL.split())} | {
    "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90,
    "twice": 2,
}  # fmt: skip
PERIODS = {
    "hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "biweekly": "fortnight",
    "fortnightly": "fortnight", "monthly": "month", "quarterly": "quarter", "yearly": "year",
    "annually": "year",
}  # fmt: skip
WORDS = frozenset((*NUMBER_WORDS, *PERIODS, "noon", "midnight"))
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_NUMBER = re.compile(r"([$€£v]?)(\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9}){0,3})(?:\.x)?\+?([a-z%]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(?::\d\d)?([ap]m)?")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d\d?/\d\d?/\d{2,4}")
_ROUGHLY = 0.05  # a month is not quite 30 days, nor a MiB a MB


class Amount(NamedTuple):
    measure: str
    """`time`, `period`, `size`, `share`, `money`, `pixels`, `clock`, `date`, or `number`."""
    value: float
    digits: str
    scale: float = 1

    @property
    def term(self) -> str:
        is_exact = self.measure in ("number", "date")
        return f"{self.measure}={self.digits if is_exact else self.value}"

    def equals(self, other: "Amount") -> bool:
        """Whether they are one amount. Version 3.12 equals 3.12.4, of which it only says less."""
        if self.measure != other.measure:
            return False
        if self.measure in ("number", "date"):
            short, long = sorted((self.digits, other.digits), key=len)
            return short == long or long.startswith((f"{short}.", f"{short}-"))
        slack = 0 if self.scale == other.scale else _ROUGHLY * self.value
        return abs(self.value - other.value) <= slack


def read(word: str, following: str) -> tuple[Amount, bool] | None:
    """The amount that starts at `word`, and whether the `following` word is a part of it."""
    if word in PERIODS:
        return of_unit("period", PERIODS[word]), False
    if word in ("noon", "midnight"):
        return Amount("clock", 720 if word == "noon" else 0, word), False
    word = str(NUMBER_WORDS.get(word, word))
    if _DATE.fullmatch(word):
        return Amount("date", 0, word), False
    if clock := _clock(word, following):
        return clock, following in ("am", "pm")
    found = _NUMBER.fullmatch(word)
    if not found:
        return None
    sign, digits, suffix = found[1].strip("v"), found[2].replace(",", ""), found[3]
    unit, value = sign or suffix or following, float(".".join(digits.split(".")[:2]))
    takes_next = not (sign or suffix)
    if unit in UNITS:
        measure, scale = UNITS[unit]
        return Amount(measure, value * scale, digits, scale), takes_next
    if unit in _MULTIPLES:
        value *= _MULTIPLES[unit]
        return Amount("number", value, f"{value:.0f}"), takes_next
    if suffix not in ("", "x", "m"):
        return None
    return Amount("number", value, digits), following == "times"


def of_unit(measure: str, unit: str) -> Amount:
    """One of a unit of time, as in "a week" or "every night"."""
    scale = UNITS[unit][1]
    return Amount(measure, scale, "1", scale)


def _clock(word: str, following: str) -> Amount | None:
    found = _CLOCK.fullmatch(word)
    if not found:
        return None
    half = found[3] or (following if following in ("am", "pm") else "")
    if not (half or found[2]):
        return None
    hour = int(found[1])
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return Amount("clock", hour * 60 + int(found[2] or 0), word)
