"""Dates as people write them, and the one form in which mpfs writes them."""

import contextlib
import re
from datetime import UTC, date, datetime, timedelta, timezone

DAY = 86400.0
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_CLOCK = (
    r"(?<![\d:])T?(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]\.?m\.?)?|\s*([ap]\.?m\.?))"
    r"\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?"
)
# Python takes any character, even a digit, for the one between the day and the time.
_ISO_DAY = r"\d{4}-?\d\d-?\d\d(?:[Tt _]|$)"
_DOTTED = r"\d\. ?\d+\."  # nobody writes these month first
_FILLER = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|on|at|of)\b|(?<=\d)(?:st|nd|rd|th)\b"


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat() + "Z"


def from_timestamp(seconds: float) -> str:
    return iso(datetime.fromtimestamp(int(seconds), UTC))


def timestamp(text: str | None) -> float | None:
    """The time of a normalised date."""
    return _aware(datetime.fromisoformat(text)).timestamp() if text else None


def is_normal(text: str) -> bool:
    """Whether `text` is a time as mpfs writes it. Nearly all are, and this is quick to tell."""
    try:
        return text[4::3] == "--T::Z" and len(text) == 20 and bool(datetime.fromisoformat(text))
    except ValueError:
        return False


def parse(value: object) -> datetime:
    """Read a date or a time; one with no zone is UTC. A ValueError says what is unclear."""
    if isinstance(value, datetime):
        return _aware(value)
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
            seconds = float(text)
            return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
        if re.match(_ISO_DAY, text):
            with contextlib.suppress(ValueError):
                return _aware(datetime.fromisoformat(text)).astimezone(UTC)
        return _spelled(text.lower()).astimezone(UTC)
    except _EitherOrderError:
        raise ValueError(
            f"{text!r} could be day first or month first; write it as YYYY-MM-DD"
        ) from None
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{text[:60]!r} is not a date; write it as YYYY-MM-DD") from None


class _EitherOrderError(Exception):
    """Both readings of a numeric date are possible."""


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _spelled(text: str) -> datetime:
    if len(text) > 80:
        raise ValueError(text)
    clock = re.search(_CLOCK, text, re.IGNORECASE)
    day = _calendar_day(text.replace(clock[0], " ") if clock else text)
    if not clock:
        return day
    hour, half = int(clock[1]), clock[4] or clock[5]
    if half:
        hour = hour % 12 + (12 if half[0] == "p" else 0)
    offset = timedelta(hours=int(clock[7] or 0), minutes=int(clock[8] or 0))
    zone = timezone(-offset if clock[6] == "-" else offset)
    return day.replace(hour=hour, minute=int(clock[2] or 0), second=int(clock[3] or 0), tzinfo=zone)


def _calendar_day(text: str) -> datetime:
    parts = re.findall(r"[a-z]+|\d+", re.sub(_FILLER, " ", text))
    numbers = [part for part in parts if part.isdigit()]
    if len(parts) != 3 or 4 not in (len(numbers[0]), len(numbers[-1])) if numbers else True:
        raise ValueError(text)
    if len(numbers) == 2:
        name = next(part for part in parts if not part.isdigit())
        (month,) = (n for n, full in enumerate(MONTHS, 1) if name[2:] and full.startswith(name))
        day, year = sorted(map(int, numbers))
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers)
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and not re.search(_DOTTED, text):
            raise _EitherOrderError
    return datetime(year, month, day, tzinfo=UTC)
