"""What an import wrote into a fact, so that the next one can tell it from what a person changed.

A stamp is a line such as `text:6ra3k2m9 before:x7qa`: a digest of the text, and of each field that
the file decides and that was set. `outside` marks a file that is not in the repository,
`manual` one that its client reads only on request, and `optional` one that it lets its model pick.
A note's has `with:`, a digest of each keyword and other field that came from the file.
"""

import json
import re
from typing import Any

from mpfs.model.fields import DEFAULTS, Fields, is_restated, same_text
from mpfs.store import names
from mpfs.text import outline
from mpfs.text.outline import STAMP

INFERRED = ("always", "applies_to", "before")
MODES = ("manual", "optional")
CARRIED = "with"
_DECIDED = (*INFERRED, "status")
_NOT_CARRIED = (*_DECIDED, "content", "source", "seq", "x-id", "scope", STAMP)


def of(fields: Fields, *, is_outside: bool) -> str:
    """The stamp for a fact that is imported with these fields. A reader leaves a mode in them."""
    parts = [f"text:{text_digest(fields['content'])}"]
    parts += [f"{name}:{digest}" for name in _DECIDED if (digest := _digest(name, fields))]
    parts += [f"{CARRIED}:{'.'.join(sorted(items))}"] if (items := _carried(fields)) else []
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


def guards(fields: Fields) -> list[str]:
    """Which fields enforce a fact, or make it answer an error. No rule file sets them."""
    return [name for name in ("hold", "checks", "on_error") if fields.get(name)]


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


def revision(old: Fields, new: Fields, first: Fields, *, keeps_text: bool) -> Fields:
    """The changes that make a fact say what its file now says, but for what a person has set.

    `first` is the fact's oldest version.
    """
    stamped = read(old)
    changes: dict[str, Any] = {
        name: new[name] for name in ("content", "source", "seq", "x-id", STAMP) if name in new
    }
    changes |= {name: new.get(name) for name in _DECIDED if not is_set_by_hand(old, name)}
    if old.get("hold") and not changes.get("before"):
        changes.pop("before", None)
    changes |= _carried_changes(old, new, first)
    is_same = all(old.get(name) == value for name, value in changes.items() if name != STAMP)
    if is_same and stamped == {name: it for name, it in read(new).items() if name != CARRIED}:
        del changes[STAMP]  # a stamp of release 1.1 stays until the fact changes
    if keeps_text:
        of_the_text = {"content", "applies_to", "before"} - set(_declared(new))
        return {name: value for name, value in changes.items() if name not in of_the_text}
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
    return {STAMP: _line(stamped)} | ({} if is_kept else gone)


def merged(base: Fields, sides: tuple[Fields, Fields], result: Fields) -> str:
    """The stamp of `result`, a merge. What both sides had from an import is still an import's."""
    old, ours, theirs = (read(each) for each in (base, *sides))
    parts = {}
    for name in ours | theirs:
        changed = {ours.get(name), theirs.get(name)} - {old.get(name)} or {old.get(name)}
        if len(changed) == 1:
            parts[name] = changed.pop()
        elif name == CARRIED:
            was, one, other = (set(it.get(name, "").split(".")) for it in (old, ours, theirs))
            parts[name] = ".".join(sorted((one | other) - (was - (one & other)) - {""}))
        elif name == "text" and not any(map(is_edited, sides)):
            parts[name] = text_digest(result["content"])
        elif name in _DECIDED and not any(is_set_by_hand(side, name) for side in sides):
            parts[name] = _digest(name, result) or None
        else:
            parts[name] = max(each or "" for each in changed)
    rank = {name: at for at, name in enumerate(("text", *_DECIDED, CARRIED, *MODES, "outside"))}
    ordered = sorted(parts, key=lambda name: (rank.get(name, len(rank)), name))
    return _line({name: digest for name in ordered if (digest := parts[name]) is not None})


def _line(parts: dict[str, str]) -> str:
    return " ".join(f"{name}:{digest}".rstrip(":") for name, digest in parts.items())


def _carried(fields: Fields) -> dict[str, tuple[str, Any]]:
    """By its digest, each keyword and each other field that a note can bring, with its name."""
    items = [("keywords", keyword) for keyword in fields.get("keywords", ())]
    items += [item for item in fields.items() if item[0] not in (*_NOT_CARRIED, "keywords")]
    return {names.digest(json.dumps(item, default=str), 4): item for item in items}


def _carried_changes(old: Fields, new: Fields, first: Fields) -> Fields:
    """Take over what a note has gained or lost since it was imported, and touch nothing else."""
    present, wanted = _carried(old), _carried(new)
    if CARRIED in read(old):
        given = set(read(old)[CARRIED].split("."))
    else:  # earlier releases noted nothing, and made the pointer of the section's name
        theirs = {name: old[name] for name in new if name in old and name != "pointer"}
        theirs["keywords"] = {*first.get("keywords", ())} & {*new.get("keywords", ())}
        section = re.sub(r" \(\d+\)$", "", str(old.get("x-id")))
        given = {*_carried(theirs), *_carried({"pointer": section})}
    lost = [present[digest] for digest in present if digest in given - wanted.keys()]
    gained = [wanted[digest] for digest in wanted if digest not in given]
    changes: Fields = {name: None for name, _ in lost}
    by_hand = {name for name in old if old[name] is not None} - {*changes, "author", "created"}
    changes |= {name: value for name, value in gained if name not in by_hand}
    keywords = [it for it in old.get("keywords", ()) if ("keywords", it) not in lost]
    keywords += [value for name, value in gained if name == "keywords" and value not in keywords]
    return changes | {"keywords": keywords or None}


def _declared(fields: Fields) -> tuple[str, ...]:
    """The fields that follow from the file as a whole, and not from one rule's text."""
    is_confined = outline.is_restricted(fields)
    return ("always", "status", "applies_to") if is_confined else ("always", "status")


def _body(fields: Fields) -> str:
    return outline.split(fields["content"])[1]


def _digest(name: str, fields: Fields) -> str:
    value = fields.get(name)
    return names.digest(json.dumps(value), 4) if value and value != DEFAULTS.get(name) else ""
