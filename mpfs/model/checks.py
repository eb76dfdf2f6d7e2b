"""A fact's `checks` as they are stored: their keys, what is wrong with one, and how two differ."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mpfs import limits
from mpfs.text import globs, shell

Spec = dict[str, Any]
"""One check, with its keys as they were written. A list of one may be a plain text."""

LEVELS = ("tell", "hold", "ask", "block")  # the weakest first
_NEEDS = {
    "forbid": ("in",),
    "require": ("in",),
    "protect": (),
    "command": (),
    "change": ("when",),
    "run": ("when",),
}
_MAY_HAVE = {
    "forbid": ("unless", "new", "skip"),
    "require": ("unless", "new", "skip"),
    "protect": ("unless", "new", "committed"),
    "command": ("unless",),
    "change": ("unless", "new", "adds", "skip"),
    "run": ("unless", "new", "adds", "skip"),
}
_OF_ANY = ("level", "bad", "good")
_REGEXES = ("forbid", "require", "command", "unless", "adds")
_GLOBS = ("in", "protect", "when", "change")
_FLAGS = ("new", "committed")
_SKIPPED = ("comments", "strings")
KEYS = (*_REGEXES, *_GLOBS, *_FLAGS, *_OF_ANY, "run", "skip")
_SHAPE = "must be a list of checks, such as [{forbid: 'print\\(', in: ['*.py']}], or @FILE"


def read(value: object) -> list[Spec]:
    """The checks in a list, a mapping, or YAML or JSON text. Only their shape is tested here."""
    value = _parsed(value) if isinstance(value, str) else value
    listed = [value] if isinstance(value, Mapping) else value
    if not isinstance(listed, list | tuple) or not all(isinstance(it, Mapping) for it in listed):
        raise ValueError(_SHAPE)
    if len(listed) > limits.CHECKS_OF_A_FACT:
        raise ValueError(f"lists more than {limits.CHECKS_OF_A_FACT}; split the rule into several")
    return [{str(key): _value(str(key), it) for key, it in each.items()} for each in listed]


def _parsed(text: str) -> object:
    import yaml

    if len(text) > limits.CONTENT_CHARS:
        raise ValueError(f"is longer than {limits.CONTENT_CHARS:,} characters; keep fewer")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "too deep")
        place = f" on line {mark.line + 1}" if mark else ""
        advice = "put each regex and glob in single quotes"
        raise ValueError(f"is neither JSON nor YAML: {problem}{place}; {advice}") from None


def _value(key: str, value: object) -> object:
    if key in _FLAGS and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) > limits.PATHS or any(isinstance(it, list | tuple | Mapping) for it in items):
        raise ValueError(f"has a `{key[:40]}` that is no text or short list of texts; quote it")
    texts = ["" if item is None else str(item) for item in items]
    if any(text.encode(errors="replace").decode() != text for text in texts):
        raise ValueError(f"has a `{key[:40]}` that is not valid text; pass it as UTF-8")
    return texts if isinstance(value, list | tuple) else texts[0]


def kind(spec: Spec) -> str:
    """The key that says what a check demands; empty if it has none."""
    return next((key for key in _NEEDS if key in spec), "")


def level(spec: Spec) -> str:
    return str(spec.get("level", "hold"))


def listed(spec: Spec, key: str) -> list[str]:
    """The texts under a key. As in `applies_to`, a comma outside braces separates globs."""
    value = spec.get(key, [])
    texts = [value] if isinstance(value, str) else value
    if key in (*_GLOBS, "skip"):
        return [part.strip() for text in texts for part in globs.split(text)]
    return list(texts)


def files(spec: Spec) -> list[str]:
    """The globs of the files whose change can break it."""
    return listed(spec, next((key for key in ("in", "protect", "when") if key in spec), "in"))


def faults(specs: Sequence[Spec]) -> dict[int, str]:
    """By its place in the list, why a check cannot work and what to do."""
    found = {number: fault(spec) for number, spec in enumerate(specs)}
    return {number: f"number {number + 1} {it}" for number, it in found.items() if it}


def fault(spec: Spec) -> str | None:
    for key in (key for key in spec if key not in KEYS):
        import difflib

        close = difflib.get_close_matches(key[:40].lower(), KEYS, 1, 0.7)
        advice = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(KEYS)}"
        return f"has the unknown key `{key[:40]}`; {advice}"
    if not (demand := kind(spec)):
        return "demands nothing; give forbid, require, protect, command, or when with change or run"
    for key in (key for key in _NEEDS[demand] if key not in spec):
        return f"has `{demand}` without `{key}`; give the globs of its files there"
    for key in spec:
        if key not in (demand, *_NEEDS[demand], *_MAY_HAVE[demand], *_OF_ANY):
            return f"has both `{demand}` and `{key}`; remove one, or make two checks"
        if reason := _fault_of(spec, key):
            return f"has a `{key}` that {reason}"
    return None


def _fault_of(spec: Spec, key: str) -> str | None:
    value = spec[key]
    if key in _FLAGS:
        return None if isinstance(value, bool) else "must be true or false"
    if key == "level":
        return None if value in LEVELS else f"must be one of {', '.join(LEVELS)}"
    if key in ("bad", "good"):
        return None
    if not value or not all(listed(spec, key)):
        return "is empty, or has an empty item; in YAML, quote what starts with ! or *"
    if key in _REGEXES:
        from mpfs.text import regexes

        return regexes.fault(value) if isinstance(value, str) else "is a list; join it with |"
    if key == "skip":
        return None if set(listed(spec, key)) <= set(_SKIPPED) else "must list comments or strings"
    return (shell.fault if key == "run" else globs.fault)(listed(spec, key))


def described(spec: Spec) -> str:
    """A check on one line, without its examples."""
    shown = {key: it for key, it in spec.items() if key not in ("bad", "good")}
    texts = (", ".join(it) if isinstance(it, list) else it for it in shown.values())
    return "; ".join(f"{key}: {text}" for key, text in zip(shown, texts, strict=True))


def differences(old: Sequence[Spec], new: Sequence[Spec]) -> list[dict[str, Any]]:
    """Each check that was `added`, `removed`, `weakened` or else `changed`, in both forms."""
    gone, come = [it for it in old if it not in new], [it for it in new if it not in old]
    found = []
    for before in gone:
        alike = [it for it in come if kind(it) == kind(before) and _shared(before, it)]
        after = max(alike, key=lambda it: _shared(before, it), default=None)
        if after is None:
            found.append({"change": "removed", "old": before, "new": None})
            continue
        come.remove(after)
        change = "weakened" if _may_pass_more(before, after) else "changed"
        found.append({"change": change, "old": before, "new": after})
    return found + [{"change": "added", "old": None, "new": after} for after in come]


def _shared(one: Spec, other: Spec) -> int:
    """How much two checks of one kind have in common. The demand counts most."""
    same = [key for key in one if key != "level" and one[key] == other.get(key)]
    return len(same) + 3 * (kind(one) in same) + (len(one) == 1)


def _may_pass_more(old: Spec, new: Spec) -> bool:
    """Whether `new` may let through what `old` stops. Only a plain tightening is known not to."""
    if fault(old) or fault(new):
        return not fault(old)
    if LEVELS.index(level(new)) < LEVELS.index(level(old)):
        return True
    for key in {*old, *new} - set(_OF_ANY):
        before, after = old.get(key), new.get(key)
        if before == after or not after:
            continue
        if key in _REGEXES:
            is_tighter = key in ("forbid", "command") and after.startswith(f"{before}|")
        elif key in ("in", "protect", "when"):
            is_tighter = _covers_as_much(listed(old, key), listed(new, key))
        else:
            is_tighter = key not in _FLAGS and _covers_as_much(listed(new, key), listed(old, key))
        if not is_tighter:
            return True
    return False


def _covers_as_much(old: list[str], new: list[str]) -> bool:
    """Whether no item was dropped but exclusions, none added but inclusions, and none reordered."""
    is_kept = all(it.startswith("!") for it in old if it not in new)
    is_in_order = [it for it in old if it in new] == [it for it in new if it in old]
    return is_kept and is_in_order and not any(it.startswith("!") for it in new if it not in old)
