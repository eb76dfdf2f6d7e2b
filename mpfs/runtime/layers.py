"""Which other vaults join the nearest one. Each request asks anew, which costs a few `stat`s."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mpfs.errors import MpfsError
from mpfs.model import layer
from mpfs.runtime.source import Source
from mpfs.store import mounts
from mpfs.store.layout import SETTINGS_NAME, Layout
from mpfs.store.mounts import Kind, Mount


class Layer(NamedTuple):
    mount: Mount
    source: Source


class Fault(NamedTuple):
    """A layer that cannot be read."""

    name: str
    kind: Kind
    reason: str


class Declared(NamedTuple):
    """An entry of a vault's `links`, not yet checked."""

    name: str
    value: object
    layout: Layout


class Stack:
    """The layers of one request. `joined` is in the order in which they win a key."""

    def __init__(self, own: Source, source_of: Callable[[Mount], Source]) -> None:
        self._own, self._source_of = own, source_of
        self.joined: list[Layer] = []
        self.faults: list[Fault] = []
        self.waiting: dict[str, str] = {}
        """The links that await this user's consent, and their sources."""
        self.declared: dict[str, Declared] = {}
        self._folders: set[str] = set()
        if own.revision:
            return
        self._declare(own)
        inner = own
        for folder in mounts.above(own.layout):
            if not inner.settings.inherit:
                self._folders.add(folder)  # so that it does not join for a file either
            elif found := self._open_folder(folder):
                self.joined.append(found)
                self._declare(inner := found.source)
        if own.name != layer.PERSONAL and (found := self._open("personal", self._personal)):
            self.joined.append(found)
        for declared in self.declared.values():
            self._link(declared)

    def cover(self, paths: Iterable[str]) -> None:
        """Let the vaults join that cover these paths of the repository, the deepest first."""
        for path in paths:
            for folder in reversed(mounts.around(self._own.layout, path)):
                if found := self._open_folder(folder):
                    self.joined.insert(0, found)

    def named(self, name: str) -> Layer | None:
        """The layer with this name. Any vault of the repository joins when it is named."""
        if not any(each.mount.name == name for each in self.joined):
            self.cover([name.removeprefix("./")])
        return next((each for each in self.joined if each.mount.name == name), None)

    def may_return(self, prefix: str) -> bool:
        """Whether a layer that the index has rows of is here, or could join a later request."""
        if layer.is_outside(prefix):
            return any(each.mount.prefix == prefix for each in self.joined)
        folder = os.path.join(self._own.layout.project, layer.split(prefix)[0])
        return os.path.lexists(os.path.join(folder, SETTINGS_NAME))

    def _declare(self, source: Source) -> None:
        for name, value in source.settings.links.items():
            self.declared.setdefault(name, Declared(name, value, source.layout))

    def _open_folder(self, folder: str) -> Layer | None:
        if folder in self._folders:
            return None
        self._folders.add(folder)
        name = folder[len(self._own.layout.project) + 1 :].replace(os.sep, "/") or "."
        return self._open("repository", lambda: self._in_folder(folder), name)

    def _in_folder(self, folder: str) -> Mount | None:
        mount = mounts.in_folder(self._own.layout, folder)
        if mount is None or self._has(mount):
            return None
        return mount._replace(name=f"./{mount.name}") if mount.name in self.declared else mount

    def _personal(self) -> Mount | None:
        mount = mounts.personal()
        return None if mount and self._has(mount) else mount

    def _has(self, mount: Mount) -> bool:
        return any(each.mount.layout.root == mount.layout.root for each in self.joined)

    def _link(self, declared: Declared) -> None:
        from mpfs.store import consent, links

        try:
            link = links.from_setting(declared.name, declared.value)
        except ValueError as error:
            reason = f"in {declared.layout.prefix}{SETTINGS_NAME}, {error}"
            self.faults.append(Fault(declared.name[:40], "linked", reason))
            return
        place = consent.folder(declared.layout, link.name)
        agreed = consent.read(place)
        if agreed is None or agreed.link != link:
            self.waiting[link.name] = link.shown
        elif found := self._open("linked", lambda: consent.mount(place, agreed), link.name):
            self.joined.append(found)

    def _open(self, kind: Kind, find: Callable[[], Mount | None], name: str = "") -> Layer | None:
        try:
            if (mount := find()) is None:
                return None
            name = mount.name
            return Layer(mount, self._source_of(mount))
        except MpfsError as error:
            self.faults.append(Fault(name or kind, kind, str(error)))
            return None
