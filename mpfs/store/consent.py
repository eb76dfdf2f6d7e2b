"""The links that this user has agreed to, and the copies that were pulled for them.

They are kept in the user's data folder, where no clone can put anything. A consent is for one
vault, its worktrees included, and for the source, branch and subfolder as they were then.
"""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import FileError, VaultError
from mpfs.store import disk, home
from mpfs.store.layout import SETTINGS_NAME, Layout
from mpfs.store.links import Link
from mpfs.store.mounts import Mount

_RECORD = "link.json"


class Consent(NamedTuple):
    link: Link
    vault: str  # the one that records the link
    location: str  # what git clones, or else the folder that is read in place
    copy: str = ""  # the name of the pulled copy that is in use
    commit: str = ""
    pulled: float = 0.0


def folder(layout: Layout, name: str) -> str:
    """Where the record and the copies of a link are."""
    return os.path.join(_top(), home.name_for(layout.private), name)


def read(place: str) -> Consent | None:
    """The consent that is kept in a folder; None if there is none, or it is damaged."""
    try:
        said = json.loads(disk.read(f"{place}/{_RECORD}", limits.SETTINGS_BYTES) or b"")
        consent = Consent(**said | {"link": Link(*said["link"])})
    except (FileError, ValueError, TypeError, KeyError):
        return None
    is_whole = all(isinstance(text, str) for text in (*consent.link, *consent[1:-1]))
    return consent if is_whole and isinstance(consent.pulled, float | int) else None


def write(place: str, consent: Consent) -> None:
    """Store a consent in one step, which is also what puts a new copy in use."""
    disk.replace(f"{place}/{_RECORD}", json.dumps(consent._asdict(), indent=2).encode())


def withdraw(place: str) -> None:
    disk.remove_tree(f"{place}/{_RECORD}")
    disk.remove_tree(place)


def root_of(place: str, consent: Consent) -> str:
    """The linked vault's folder."""
    return os.path.join(place, consent.copy) if consent.copy else consent.location


def mount(place: str, agreed: Consent) -> Mount:
    root, name = root_of(place, agreed), agreed.link.name
    if not os.path.lexists(f"{root}/{SETTINGS_NAME}"):
        if agreed.copy:
            raise VaultError(f"its copy is gone; run `mpfs pull {name}`")
        raise VaultError(f"{root} is no vault any more; restore it, or run `mpfs unlink {name}`")
    if not agreed.copy and os.path.realpath(root) != root:
        raise VaultError(f"{root} now leads elsewhere; if you trust that, run `mpfs link {name}`")
    return Mount(name, "linked", Layout.apart(root), bool(agreed.copy))


def everywhere() -> Iterator[tuple[str, Consent]]:
    """Each of this user's consents, in any project, and its place."""
    top = _top()
    for project in sorted(disk.names_in(top)):
        for name in sorted(disk.names_in(f"{top}/{project}")):
            if consent := read(place := os.path.join(top, project, name)):
                yield place, consent


def _top() -> str:
    return os.path.join(home.folder("data"), "links")
