"""Fetching a linked vault. It is cloned anew each time, so nothing is left to repair or unlock.

Nothing is checked out: facts are read from git's objects, so no hook, filter or link of the remote
has any effect.
"""

import os
import posixpath
import time
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import MpfsError, VaultError
from mpfs.git import objects, states
from mpfs.store import disk, gitrun, paths, settings
from mpfs.store.layout import DEFAULT_NAME, SETTINGS_NAME, Layout
from mpfs.store.links import Link

_IN_USE_FOR = 3600.0  # seconds in which another process may still read a copy, or be making one


class Fetched(NamedTuple):
    commit: str
    files: dict[str, bytes]  # by their paths in the vault


def fetch(place: str, location: str, link: Link) -> Fetched:
    """The settings and committed facts at the tip of the link's branch."""
    clone = os.path.join(place, f"clone-{os.urandom(6).hex()}")
    try:
        os.makedirs(place, 0o700, exist_ok=True)
    except OSError as error:
        raise disk.storage_error(error, place) from None
    try:
        _clone(place, location, link.branch, clone)
        head = objects.find(clone, "HEAD")
        if head is None:
            raise VaultError("it has no commit on its default branch; push one, or give a branch")
        blobs = _vault_files(objects.tree(clone, head.id), link.subfolder)
        texts = objects.read(clone, blobs.values(), limits.HISTORY_BYTES)
        return Fetched(head.id, {path: texts[b] for path, b in blobs.items() if b in texts})
    finally:
        disk.remove_tree(clone)


def stored(root: str) -> dict[str, bytes]:
    """The files of a copy."""
    files = {}
    for folder, _, names in os.walk(root):
        for file in (os.path.join(folder, name) for name in names):
            path = os.path.relpath(file, root).replace(os.sep, "/")
            files[path] = disk.read(file, limits.HISTORY_BYTES) or b""
    return files


def store(place: str, files: dict[str, bytes], old_root: str, old: dict[str, bytes]) -> str:
    """Write a new copy and return its name. It is refused if its settings cannot be read."""
    name = f"copy-{os.urandom(6).hex()}"
    root = os.path.join(place, name)
    try:
        for path, data in files.items():
            os.makedirs(os.path.dirname(f"{root}/{path}"), exist_ok=True)
            if old.get(path) != data or not _share(f"{old_root}/{path}", f"{root}/{path}"):
                _write(f"{root}/{path}", data)
        for folder, _, _ in os.walk(root):
            disk.sync_folder(folder)
        settings.load(Layout.apart(root))
    except BaseException as error:
        disk.remove_tree(root)
        if isinstance(error, OSError):
            raise disk.storage_error(error, f"in {place}") from None
        if isinstance(error, MpfsError):
            raise VaultError(str(error).replace(root + os.sep, "its ")) from None
        raise
    return name


def tidy(place: str, kept: tuple[str, ...]) -> None:
    """Remove older copies, and what an interrupted pull left."""
    for name in disk.names_in(place):
        if name.startswith(("copy-", "clone-")) and name not in kept:
            try:
                age = time.time() - os.lstat(f"{place}/{name}").st_mtime
            except OSError:
                continue
            if age > _IN_USE_FOR:
                disk.remove_tree(f"{place}/{name}")


def _clone(place: str, location: str, branch: str, target: str) -> None:
    how = ["--quiet", "--no-checkout", "--no-local", "--single-branch", "--template="]
    how += [f"--branch={branch}"] if branch else []
    how += ["--config=protocol.ext.allow=never"]
    try:
        gitrun.run(place, "clone", *how, "--depth=1", "--", location, target)
    except VaultError as error:
        if "shallow" not in str(error):  # a plain web server cannot send one commit alone
            raise
        gitrun.run(place, "clone", *how, "--", location, target)


def _vault_files(tree: dict[str, objects.Entry], subfolder: str) -> dict[str, str]:
    files = {path: entry.blob for path, entry in tree.items() if objects.is_file(entry.mode)}
    tried = [posixpath.join(subfolder, name, "") for name in ("", DEFAULT_NAME)]
    prefix = next((each for each in tried if each + SETTINGS_NAME in files), None)
    if prefix is None:
        others = sorted(posixpath.dirname(p) for p in files if p.endswith(f"/{SETTINGS_NAME}"))
        advice = f"try the subfolder {others[0]}" if others else "run `mpfs init` there, and push"
        raise VaultError(f"it has no vault in {subfolder or 'its top folder'}; {advice}")
    return {
        path[len(prefix) :]: blob
        for path, blob in files.items()
        if path == prefix + SETTINGS_NAME
        or ((states.place_of(prefix, path) or states.record_of(prefix, path)) and _is_plain(path))
    }


def _is_plain(path: str) -> bool:
    """A tree can be made to hold any name, `..` and `.git` among them."""
    odd = "\\:" if os.name == "nt" else "\\"
    return not any(char in path for char in odd) and all(
        name.strip(". ") and not paths.is_git_name(name) for name in path.split("/")
    )


def _share(old: str, new: str) -> bool:
    try:
        os.link(old, new)
    except OSError:
        return False
    return True


def _write(path: str, data: bytes) -> None:
    """Of two names that differ only in case, some disks hold the first alone."""
    if not os.path.lexists(path):
        disk.write_new(path, data)
