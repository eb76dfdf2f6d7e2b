"""What an import wrote into a fact, so that the next one can tell it from what a person changed.

A stamp is a line such as `text:6ra3k2m9 before:x7qa`: a digest of the text, and of each field that
the file decides and that was set. `outside` marks a file that is not in the repository,
`manual` one that its client reads only on request, and `optional` one that it lets its model pick.
"""

import json
from typing import Any

from mpfs.model.fields import DEFAULTS, Fields, is_restated, same_text
from mpfs.store import names
from mpfs.text import outline
from mpfs.text.outline import STAMP

INFERRED = ("always", "applies_to", "before")
MODES = ("manual", "optional")
_DECIDED = (*INFERRED, "status")


def of(fields: Fields, *, is_outside: bool) -> str:
    """The stamp for a fact that is imported with these fields. A reader leaves a mode in them."""
    parts = [f"text:{text_digest(fields['content'])}"]
    parts += [f"{name}:{digest}" for name in _DECIDED if (digest := _digest(name, fields))]
    parts += [mode for mode in MODES if mode in read(fields)]
    return " ".join([*parts, "outside"] if is_outside else parts)


def read(fields: Fields) -> dict[str, str]:
    """A stamp's parts. Empty for a fact that a person wrote, or a release before stamps."""
    parts = (part.partition(":") for part in str(fields.get(STAMP) or "").split())
    return {name: digest for name, _, digest in parts}


def text_digest(content: str) -> str:
    return names.digest(same_text(content), 8)


def is_edited(fields: Fields) -> bool:
    """Whether the text is no longer the one that was imported."""
    return read(fields).get("text") not in (None, text_digest(fields["content"]))


def is_rule(fields: Fields) -> bool:
    """Whether a fact came from a rule file. A section of a note has an `x-id`."""
    return STAMP in fields and "x-id" not in fields


def is_confined(fields: Fields) -> bool:
    """Whether a fact holds only for the files in its `applies_to`.

    It does if a person or a rule file declared them. Paths that an import found in a rule's text
    only say when the rule is due.
    """
    if outline.is_restricted(fields) or not fields.get("applies_to"):
        return bool(fields.get("applies_to"))
    return is_set_by_hand(fields, "applies_to")


def is_set_by_hand(fields: Fields, name: str) -> bool:
    """Whether a field that a file decides is no longer as the import left it."""
    return read(fields).get(name, "") != _digest(name, fields)


def is_on_request(fields: Fields) -> bool:
    """Whether its file says to use a rule only when asked for, and nobody has said otherwise."""
    return "manual" in read(fields) and not fields.get("always")


def is_optional(fields: Fields) -> bool:
    """Whether its file leaves a rule out of most tasks: for a request, or for the model to pick."""
    return not read(fields).keys().isdisjoint(MODES)


def is_changed_in_file(old: Fields, new: Fields, *names_too: str) -> bool:
    """Whether a stamped fact's file now gives it another text, or other values for `names_too`."""
    before, after = read(old), read(new)
    return any(before.get(name) != after.get(name) for name in ("text", *names_too))


def revision(old: Fields, new: Fields, *, keeps_text: bool) -> Fields:
    """The changes that make a fact say what its file now says, but for what a person has set."""
    stamped = read(old)
    changes: dict[str, Any] = {name: new[name] for name in new if name not in (*_DECIDED, "scope")}
    for name in _DECIDED:
        if _digest(name, old) == stamped.get(name, ""):
            changes[name] = new.get(name)
    if old.get("hold") and not changes.get("before"):
        changes.pop("before", None)
    if keeps_text:
        return {name: changes[name] for name in ("seq", STAMP, *_declared(new)) if name in changes}
    if is_restated(old["content"], new["content"]):
        del changes["content"]
    elif "x-id" in new and not is_restated(_body(old), _body(new)):
        changes |= {"summary": None, "status": new.get("status")}  # new text revives a section
    elif stamped and _body(old) != _body(new):
        changes["summary"] = None
    return changes


def removal(old: Fields, imported_text: str, *, is_kept: bool) -> Fields:
    """The changes for a fact whose rule has left its file. A kept one is not asked about again."""
    gone = {"status": "superseded"}
    stamped = {"text": text_digest(imported_text)} | read(old) | {"status": _digest("status", gone)}
    stamp = " ".join(f"{name}:{digest}".rstrip(":") for name, digest in stamped.items())
    return {STAMP: stamp} if is_kept else gone | {STAMP: stamp}


def _declared(fields: Fields) -> tuple[str, ...]:
    """The fields that follow from the file as a whole, and not from one rule's text."""
    is_confined = outline.is_restricted(fields)
    return ("always", "status", "applies_to") if is_confined else ("always", "status")


def _body(fields: Fields) -> str:
    return outline.split(fields["content"])[1]


def _digest(name: str, fields: Fields) -> str:
    value = fields.get(name)
    return names.digest(json.dumps(value), 4) if value and value != DEFAULTS.get(name) else ""
