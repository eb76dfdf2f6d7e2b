"""The files that make a folder a vault."""

import contextlib
import json
import os
from typing import Any

from mpfs.errors import MpfsError
from mpfs.model import checks
from mpfs.model.fields import DEFAULTS, SCOPES, STATUSES
from mpfs.model.schema import FIELDS
from mpfs.store import disk, ledger, settings
from mpfs.store.layout import DEFAULT_NAME, SETTINGS_NAME, Layout
from mpfs.store.lease import protect_private

ATTRIBUTES = """\
shared/**/*.yaml merge=mpfs
shared/**/*.yml merge=mpfs
protected/**/*.yaml merge=mpfs
protected/**/*.yml merge=mpfs
**/.history/** !merge linguist-generated=true gitlab-generated=true
"""
_TEXT = {"type": ["string", "number", "boolean"]}
_WORDS = {"type": [*_TEXT["type"], "array"], "items": _TEXT}
_SHARE = {"type": ["number", "string"], "minimum": 0, "maximum": 1, "pattern": "^[0-9.]+ ?%$"}
_SHAPES: dict[str, dict[str, Any]] = {
    "key": _TEXT,
    "text": _TEXT,
    "keywords": _WORDS,
    "paths": _WORDS,
    "globs": _WORDS,
    "commands": _WORDS,
    "errors": _WORDS,
    "checks": {
        "type": "array",
        "items": {"type": "object", "propertyNames": {"enum": list(checks.KEYS)}},
    },
    "fraction": _SHARE,
    "status": {"enum": list(STATUSES)},
    "version": {"type": "integer", "minimum": 1},
    "days": {"type": "integer", "minimum": 1},
    "day": {"type": "string"},
    "boolean": {"type": "boolean"},
    "scope": {"enum": list(SCOPES)},
    "moment": {"type": "string"},
    "whole": {"type": "integer", "minimum": 0},
    "blobs": {"type": "object", "additionalProperties": _TEXT},
}


def schema() -> dict[str, Any]:
    def described(name: str) -> dict[str, Any]:
        default = {"default": DEFAULTS[name]} if name in DEFAULTS else {}
        return {"description": FIELDS[name].help, **_SHAPES[FIELDS[name].kind], **default}

    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "mpfs fact",
        "type": "object",
        "required": ["content"],
        "properties": {name: described(name) for name in FIELDS},
        "patternProperties": {"^x-": {"description": "Your own field. It is kept and exported."}},
        "additionalProperties": False,
    }


def create(path: str, default_scope: str) -> Layout:
    """Write the files that are missing, the settings last. A project's top gets a `.mpfs/`."""
    path = os.path.abspath(os.path.expanduser(path))
    is_project = any(os.path.exists(f"{path}/{name}") for name in (".git", DEFAULT_NAME))
    if is_project and not os.path.exists(f"{path}/{SETTINGS_NAME}"):
        path = os.path.join(path, DEFAULT_NAME)
    if os.path.islink(path):
        raise disk.link_error(path)
    layout = Layout.at(path)
    if os.path.lexists(layout.locate(SETTINGS_NAME)):
        settings.load(layout)  # a vault of a newer format is left untouched
    contents = {
        ".gitignore": "/private/\n",
        ".gitattributes": ATTRIBUTES,
        "fact.schema.json": json.dumps(schema(), indent=2) + "\n",
        # Were a scope's last fact promoted, git would take its folder for renamed, and move the
        # facts that other branches add there into the other scope.
        "shared/.gitkeep": "",
        "protected/.gitkeep": "",
        SETTINGS_NAME: _settings(layout, default_scope),
    }
    for name, text in contents.items():
        if not os.path.lexists(layout.locate(name)):
            disk.replace(layout.guarded(name), text.encode())
    _extend_schema(layout)
    try:
        layout.guarded("private/.gitignore")
        protect_private(layout.base("private"))
    except OSError as error:
        raise disk.storage_error(error, f"in {layout.root}") from None
    return layout


def _extend_schema(layout: Layout) -> None:
    """Add the fields that an earlier release's schema lacks. One that is no schema is left."""
    stored, own = ledger.read_json(layout, "fact.schema.json"), schema()["properties"]
    known = stored.get("properties")
    if isinstance(known, dict) and own.keys() - known.keys():
        known |= {name: shape for name, shape in own.items() if name not in known}
        text = json.dumps(stored, indent=2) + "\n"
        with contextlib.suppress(MpfsError, OSError):
            disk.replace(layout.guarded("fact.schema.json"), text.encode())


def _settings(layout: Layout, default_scope: str) -> str:
    documents = [
        name for name in ("README.md", "docs/") if os.path.exists(f"{layout.project}/{name}")
    ]
    text = f"""\
format = {settings.FORMAT}

# `mpfs status` lists every setting. Put further ones in this table.
[memory]
default_scope = "{default_scope}"

# Trust from 0 to 1. An agent at 0.7 or more may use protected facts.
# [agents]
# reviewer = 0.9
"""
    if documents:
        text += f"""
# Documents that `mpfs context` may quote. They are indexed in place and never changed.
[knowledge]
paths = {json.dumps(documents)}
"""
    return text
