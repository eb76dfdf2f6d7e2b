"""The values that each field of a fact accepts, and the defaults.

Files, arguments and imports all pass through `normalise`, so they accept the same spellings.
"""

import contextlib
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from mpfs import limits
from mpfs.errors import UsageError
from mpfs.model import checks
from mpfs.model.schema import FIELDS
from mpfs.text import dates, globs, shell

Fields = dict[str, Any]
"""A fact's values as stored: only those that are set, each in its normal form."""

Scope = Literal["private", "shared", "protected"]
SCOPES: tuple[Scope, ...] = ("private", "protected", "shared")  # strictest first
STATUSES = ("active", "superseded", "expired")
DEFAULTS: Fields = {
    "confidence": 0.8,
    "importance": 0.5,
    "status": "active",
    "version": 1,
    "pinned": False,
    "always": False,
    "hold": False,
}
_MOST_MARKS = 500
_SURROGATE = "[\ud800-\udfff]"


def text(value: object) -> str:
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    if not isinstance(value, str):
        raise ValueError("must be text, not a list or a mapping; put it in quotes")
    if len(value) > limits.CONTENT_CHARS:
        raise ValueError(
            f"is longer than {limits.CONTENT_CHARS:,} characters; split it into several facts"
        )
    if not value.isascii() and re.search(_SURROGATE, value):
        raise ValueError("holds bytes that are not valid text; pass it as UTF-8")
    if len(value) > 2 * _MOST_MARKS and not value.isascii() and _has_endless_marks(value):
        raise ValueError(f"holds over {_MOST_MARKS} combining marks in a row; remove them")
    return str(value)


def _has_endless_marks(value: str) -> bool:
    """Unicode normalisation sorts the marks on one letter in quadratic time."""
    kinds = "".join(map(unicodedata.category, value)).replace("Mc", "Mn").replace("Lm", "Mn")
    return "Mn" * (_MOST_MARKS + 1) in kinds


def key(value: object) -> str:
    name = unicodedata.normalize("NFC", text(value)).strip()
    if len(name) > limits.KEY_CHARS:
        raise ValueError(f"is longer than {limits.KEY_CHARS:,} characters; choose a shorter one")
    return name


def items(value: object, separators: str) -> list[str]:
    """A list of texts, given as a list, as JSON in a string, or as one separated string."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            if value.rstrip().endswith("]"):
                value = re.sub(r"""[\[\]"']""", "", value)
    if isinstance(value, Mapping):
        raise ValueError("must be a list, not a mapping")
    whole: Iterable[object] = value if isinstance(value, list | tuple | set) else [value]
    parts = (
        part.strip()
        for item in whole
        if item is not None
        for part in re.split(separators, text(item))
    )
    return list(dict.fromkeys(part for part in parts if part))


def keywords(value: object) -> list[str]:
    words = items(value, r"[\s,;]+")
    if sum(map(len, words)) + 2 * len(words) > limits.CONTENT_CHARS:
        raise ValueError(f"are longer than {limits.CONTENT_CHARS:,} characters; keep fewer")
    return words


def paths(value: object) -> list[str]:
    """Anchors, with forward slashes. A comma separates them only outside a list and braces."""
    found = path_items(value)
    if len(found) > limits.PATHS:
        raise ValueError(f"lists more than {limits.PATHS} paths; name their folder, or use a glob")
    return list(dict.fromkeys(_inside(path) for path in found))


def path_items(value: object) -> list[str]:
    """The paths in a list, or in a text that separates them by lines or commas."""
    found = items(value, r"\n")
    if isinstance(value, str) and not value.lstrip().startswith("["):
        return items([path for line in found for path in globs.split(line)], r"\n")
    return found


def _inside(path: str) -> str:
    if len(path) > limits.PATH_CHARS:
        raise ValueError(f"holds a path of more than {limits.PATH_CHARS:,} characters; shorten it")
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    parts = [name for part in path.split("/") if (name := part.strip()) not in ("", ".")]
    result = "/".join(parts) or "."
    if path.startswith("/") or re.match(r"[A-Za-z]:(?:/|$)", result) or ".." in parts:
        raise ValueError(f"{path!r} is outside the repository; write it relative to the top")
    if "\0" in path:
        raise ValueError(f"{path!r} holds a null character; remove it")
    return result


def lines(value: object) -> list[str]:
    found = items(value, r"\n")
    if len(found) > limits.PATHS:
        raise ValueError(f"lists more than {limits.PATHS}; keep fewer")
    return [unicodedata.normalize("NFC", each) for each in found]


def glob_list(value: object) -> list[str]:
    """A comma outside braces separates globs too."""
    if isinstance(value, str) and not re.match(r"""\s*\[\s*["'\]]""", value):
        value = [value]  # `[ab].[ch]` is a glob, and no list
    return lines([glob for line in lines(value) for glob in globs.split(line)])


def errors(value: object) -> list[str]:
    """Pasted errors, without colours or home folders. One text is one error, whatever its lines."""
    from mpfs.text import error_text

    if isinstance(value, str) and re.match(r'\s*\[\s*["\]]', value):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    found = [
        error_text.cleaned(text(it))
        for it in (value if isinstance(value, list | tuple) else [value])
    ]
    if len(found) > limits.ERRORS_OF_A_FACT or any(len(it) > limits.ERROR_CHARS for it in found):
        raise ValueError(
            f"is over {limits.ERRORS_OF_A_FACT} errors of {limits.ERROR_CHARS:,} characters; "
            "paste only the lines that say what went wrong"
        )
    return list(dict.fromkeys(filter(None, found)))


def _error_fault(pasted: list[str]) -> str | None:
    from mpfs.text.error_text import KnownError

    for each in (each for each in pasted if KnownError(each, "").is_too_general):
        return (
            f"has {each[:80]!r}, which is so general that most failures would match it; "
            "paste the line that says what went wrong"
        )
    return None


def delivery_faults(values: Mapping[str, Any]) -> dict[str, str]:
    """By field, why its globs, patterns or checks cannot work."""
    faults = {
        "applies_to": globs.fault(values.get("applies_to") or ()),
        "before": shell.fault(values.get("before") or ()),
        "on_error": values.get("on_error") and _error_fault(values["on_error"]),
        "checks": next(iter(checks.faults(values.get("checks") or ()).values()), None),
    }
    return {name: fault for name, fault in faults.items() if fault}


def blobs(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError("must map paths to blob ids; remove it and run `mpfs facts verify`")
    return {_inside(text(path)): text(blob) for path, blob in value.items()}


def _folded(value: object) -> str:
    """A number or a choice, whatever its case or width. Over 40 characters it can be neither."""
    spelled = str(value).strip()
    cut = spelled if len(spelled) <= 40 else spelled[:39] + "…"
    return unicodedata.normalize("NFKC", cut).lower()


def number(value: object) -> float:
    spelled = _folded(value)
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", spelled):
        raise ValueError(f"{spelled!r} could be thousands or a fraction; leave the comma out")
    try:
        result = float(spelled.removesuffix("%").replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise ValueError(f"must be a number, not {spelled!r}")
    return round(result / 100, 10) if spelled.endswith("%") else result


def fraction(value: object) -> float:
    result = number(value)
    if not 0 <= result <= 1:
        raise ValueError(f"must be from 0 to 1, such as 0.8 or 80%, not {_folded(value)}")
    return result


def whole(value: object, least: int = 0) -> int:
    spelled = _folded(value)
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", spelled):
        raise ValueError(f"{spelled!r} could be thousands or a fraction; leave the point out")
    result = number(spelled)
    if result != int(result) or not least <= result < 2**53 or "%" in spelled:
        raise ValueError(f"must be a whole number, {least} or more, not {spelled}")
    return int(result)


def days(value: object) -> int:
    result = whole(re.sub(r"d(ays?)?$", "", _folded(value)), 1)
    if result > 365_000:
        raise ValueError("is over a thousand years; pin the fact instead")
    return result


def boolean(value: object) -> bool:
    spelled = _folded(value)
    if spelled in ("true", "yes", "y", "on", "1"):
        return True
    if spelled in ("false", "no", "n", "off", "0"):
        return False
    raise ValueError(f"must be true or false, not {spelled!r}")


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        spelled = _folded(value)
        if spelled not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {spelled!r}")
        return spelled

    return read


def moment(value: object) -> str:
    if isinstance(value, str) and dates.is_normal(value):
        return str(value)
    return dates.iso(dates.parse(value))


def day(value: object) -> str:
    return moment(value).removesuffix("T00:00:00Z")


_BY_KIND: dict[str, Callable[[object], Any]] = {
    "key": key,
    "text": text,
    "keywords": keywords,
    "paths": paths,
    "globs": glob_list,
    "commands": lines,
    "checks": checks.read,
    "errors": errors,
    "fraction": fraction,
    "status": one_of(*STATUSES),
    "version": lambda value: whole(value, 1),
    "days": days,
    "day": day,
    "boolean": boolean,
    "scope": one_of(*SCOPES),
    "moment": moment,
    "whole": whole,
    "blobs": blobs,
}
READERS = {name: _BY_KIND[field.kind] for name, field in FIELDS.items()}
TEXT_FIELDS = frozenset(name for name, field in FIELDS.items() if field.kind in ("key", "text"))


def canonical_name(name: str) -> str:
    """`Content` and `TTL-days` are fields too. Any other name stays as it was typed."""
    if name in READERS:
        return name
    folded = re.sub(r"[- ]", "_", name.strip().lower())
    folded = {"ttldays": "ttl_days", "appliesto": "applies_to"}.get(folded, folded)
    return folded if folded in READERS else name


def normalise(name: str, value: object) -> Any:
    """The normal form of one value, or None if it is empty. A ValueError gives the reason."""
    if name not in READERS:
        return value
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    result = READERS[name](value)
    return None if result in ([], {}) else result


def checked(values: Mapping[str, object]) -> Fields:
    """Normalise a caller's values. None is left out; an empty value becomes None: remove it."""
    result = {
        name: argument(name, value, lambda given: normalise(name, given))  # noqa: B023
        for name, value in values.items()
        if value is not None
    }
    for name, fault in delivery_faults(result).items():
        raise UsageError(f"{name} {fault}")
    return result


def argument(name: str, value: object, read: Callable[[object], Any]) -> Any:
    try:
        return read(value)
    except ValueError as error:
        raise UsageError(f"{name} {error}") from None


def essential(fields: Mapping[str, Any]) -> Fields:
    """Without empty values and defaults, in the order of a new file."""
    known = {
        name: fields[name]
        for name in READERS
        if fields.get(name) is not None and fields[name] != DEFAULTS.get(name)
    }
    return known | {name: value for name, value in fields.items() if name not in READERS}


def value_of(fields: Mapping[str, Any], name: str) -> Any:
    return fields.get(name, DEFAULTS.get(name))


def is_active(fields: Mapping[str, Any]) -> bool:
    """Whether a fact's file calls it neither deleted nor expired. Its time may be up even so."""
    return bool(value_of(fields, "status") == "active")


def confirmed(confidence: float) -> float:
    """Confidence after a fact is stated again: a quarter of the way to certain."""
    return max(confidence, min(0.99, round(confidence + (1 - confidence) / 4, 3)))


def namespace_in_scope(value: str) -> str:
    """A scope that holds a `/`. Taken for a namespace, `private/` could publish a fact."""
    if (first := value.partition("/")[0].strip().lower()) in ("private", "protected"):
        raise UsageError(f"write the scope {first} with no slash, and give any folder as namespace")
    return value


def same_text(content: str) -> str:
    """Equal for two contents that differ only in spacing, Unicode form or a closing full stop."""
    return " ".join(unicodedata.normalize("NFC", content).split()).removesuffix(".")


def is_restated(old: str, new: str) -> bool:
    """The same text with the same lines indented: in code, a new indent is a correction."""
    indented = r"\n([ \t]+)\S"
    return same_text(old) == same_text(new) and re.findall(indented, old) == re.findall(
        indented, new
    )
