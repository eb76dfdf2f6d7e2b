"""How the facts of other vaults are named beside those of the nearest one.

All of them are rows of one index. A layer's paths have a prefix, as in `&org//shared/db.yaml`,
and its audiences a suffix, as in `shared/+org`. No path or audience of the nearest vault can have
either, so whatever asks for that vault's audiences gets nothing of a layer.
"""

from mpfs.model.fields import SCOPES

PROJECT = "project"
PERSONAL = "personal"
RESERVED = (PROJECT, PERSONAL, *SCOPES)
"""Names that mean something else in front of a ref."""

_INSIDE, _OUTSIDE = "+", "&"
_END = "//"


def prefix(name: str, *, is_outside: bool) -> str:
    """What a layer's paths start with. One that is outside belongs to no folder of the project."""
    return f"{_OUTSIDE if is_outside else _INSIDE}{name}{_END}"


def prefix_of(path: str) -> str:
    """Empty for a path of the nearest vault."""
    return path[: path.index(_END) + len(_END)] if path.startswith((_INSIDE, _OUTSIDE)) else ""


def split(path: str) -> tuple[str, str]:
    """The layer's name, which is empty for the nearest vault, and the path in that vault."""
    if not path.startswith((_INSIDE, _OUTSIDE)):
        return "", path
    name, _, rest = path[1:].partition(_END)
    return name, rest


def is_outside(path: str) -> bool:
    return path.startswith(_OUTSIDE)


def audience(name: str, own: str) -> str:
    """What the index calls the audience `own` of a layer. It still starts with the scope."""
    return f"{own}/+{name}" if name else own


def ref(name: str, scope: str, id: str) -> str:
    """A name that means one fact among all vaults: `shared:db`, `org:db` or `org:protected:db`."""
    if name in ("", PROJECT):
        return f"{scope}:{id}"
    is_plain = scope == "shared" and ":" not in id
    return f"{name}:{id}" if is_plain else f"{name}:{scope}:{id}"
