"""Every field of a fact, declared once.

Reading, the JSON schema, the command line's options and MCP's arguments all follow from `kind`.
"""

from typing import NamedTuple


class Field(NamedTuple):
    kind: str
    help: str
    is_writable: bool = True


FIELDS = {
    "key": Field("key", "A name such as db.staging; stating it again updates the fact."),
    "pointer": Field("text", "A short label such as 'DEPLOY: canary'; derived if absent."),
    "summary": Field("text", "The fact in one line; derived if absent."),
    "content": Field("text", "The fact in full."),
    "keywords": Field("keywords", "Further search terms."),
    "about": Field("paths", "Its code: a.py::Class.method, a.toml:12-14, a path or a glob."),
    "always": Field("boolean", "Give it at the start of every conversation."),
    "applies_to": Field("globs", "Give it when a matching file is used; globs as in .gitignore."),
    "before": Field("commands", "Give it before a shell command such as 'git push --force'."),
    "hold": Field("boolean", "Refuse such a command or edit once, with this fact as the reason."),
    "checks": Field("checks", "Tests that changes and commands must pass; see `lint --prompt`."),
    "on_error": Field(
        "errors", "Give it when a command fails with this error; paste it as it came."
    ),
    "confidence": Field("fraction", "How sure it is; 0.8 by default."),
    "importance": Field("fraction", "Boosts recall; 0.5 by default."),
    "status": Field("status", "A deleted fact is 'superseded'.", False),
    "version": Field("version", "Rises with each update.", False),
    "ttl_days": Field("days", "How many days it lives."),
    "expires": Field("day", "The day on which it stops holding."),
    "pinned": Field("boolean", "A pinned fact never expires."),
    "scope": Field("scope", "Not needed: the folder decides, and the two must agree.", False),
    "author": Field("text", "Who stated it.", False),
    "source": Field("text", "Where it comes from."),
    "created": Field("moment", "When it was first stated.", False),
    "seq": Field("whole", "Position among facts with one source and time.", False),
    "verified": Field("blobs", "The state of the code in 'about' when last confirmed.", False),
}
"""In the order in which a new file lists them."""

OPTIONAL = {name: it for name, it in FIELDS.items() if it.is_writable and name != "content"}
"""What a write may set beside `content`."""

DELIVERY = ("always", "applies_to", "before", "hold", "checks", "on_error")
"""The fields that say when a fact is due. A bad value in one never keeps a file from being read."""
