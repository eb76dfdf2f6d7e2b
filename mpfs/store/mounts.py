"""Finding the vaults that are read beside the nearest one."""

import os
from typing import Literal, NamedTuple

from mpfs.model import layer
from mpfs.model.fields import SCOPES
from mpfs.store import disk, gitrun, paths
from mpfs.store.layout import SETTINGS_NAME, Layout, personal_root, upward, vault_in

Kind = Literal["repository", "personal", "linked"]


class Mount(NamedTuple):
    """Another vault, as the index takes it in. The files of one that `is_fixed` never change."""

    name: str
    kind: Kind
    layout: Layout
    is_fixed: bool = False

    @property
    def prefix(self) -> str:
        return layer.prefix(self.name, is_outside=self.kind != "repository")

    @property
    def scopes(self) -> tuple[str, ...]:
        """The scopes that are read. A linked folder's private facts stay with their keeper."""
        return SCOPES[1:] if self.kind == "linked" else SCOPES


def above(own: Layout) -> list[str]:
    """The folders of the repository above this vault's, nearest first."""
    if own.repository is None:
        return []
    return [path for path in upward(own.root)[1:] if paths.is_within(path, own.repository)]


def around(own: Layout, path: str) -> list[str]:
    """The folders from a path of the repository up to its top, short of any that is not plain.

    A link may lead anywhere, and a folder with a `.git` is another repository.
    """
    folders = [own.repository] if own.repository else []
    for name in path.split("/") if folders and "\0" not in path else ():
        folder = os.path.join(folders[0], name)
        if name in ("", ".", "..") or "\\" in name or not os.path.isdir(folder):
            break
        if paths.is_link(folder) or os.path.lexists(f"{folder}/.git"):
            break
        folders.insert(0, folder)
    return folders


def in_folder(own: Layout, folder: str) -> Mount | None:
    """The vault that a folder of the repository has, unless it is the nearest one."""
    root = vault_in(folder)
    if root is None or root == own.root or (layout := Layout.at(root)).root == own.root:
        return None
    if layout.repository != own.repository or not disk.is_text(layout.root):
        return None
    return None if is_foreign(layout) else of_repository(layout)


def is_foreign(layout: Layout) -> bool:
    """Whether a vault lies below the top and git ignores it, as it does a dependency's."""
    is_below = "/" in layout.prefix.removesuffix("/")
    if not (layout.repository and is_below):
        return False
    return bool(gitrun.ignored(layout.repository, [layout.prefix + SETTINGS_NAME]))


def of_repository(layout: Layout) -> Mount:
    """A vault as the others of its repository know it."""
    name = layout.prefix.removesuffix("/") or "."
    return Mount(f"./{name}" if name in layer.RESERVED else name, "repository", layout)


def personal() -> Mount | None:
    root = personal_root()
    if not (os.path.lexists(f"{root}/{SETTINGS_NAME}") or os.path.islink(root)):
        return None
    return Mount(layer.PERSONAL, "personal", Layout.at(root))
