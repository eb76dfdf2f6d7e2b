"""The merge driver: what git runs, and the setting that makes it do so."""

import contextlib
import os
from pathlib import Path

from mpfs import limits
from mpfs.errors import FileError, UsageError, VaultError
from mpfs.store import disk, gitrun, scaffold, settings
from mpfs.store.layout import Layout, find

_SETTING = "merge.mpfs.driver"
# An exit status cannot tell a conflict from an mpfs that is missing or broken, after which git
# would keep our side with no markers. So only the first word that mpfs prints counts.
_COMMAND = (
    'case "$(mpfs merge-driver -- %O %A %B %P)" in Merged*) exit 0;; Conflict*) exit 1;; esac; '
    "git merge-file -L ours -L base -L theirs %A %O %B || exit 1"
)


def run(base: str, ours: str, theirs: str) -> tuple[bool, bool]:
    """Merge three files into `ours`. Returns `is_clean` and `is_buried`, as `Merged` has them."""
    from mpfs.merge import three_way

    data, merged = three_way.files(_read(base), _read(ours), _read(theirs))
    _replace(ours, data)
    return merged.is_clean, merged.is_buried


def check_format(path: str) -> None:
    """Refuse a fact of a newer format. Settings that are themselves in conflict stop nothing."""
    try:
        found = find(None, os.path.dirname(os.path.abspath(path)))
    except VaultError:
        return
    with contextlib.suppress(FileError, UsageError):
        settings.load(found)


def configure(layout: Layout, *, dry_run: bool = False, remove: bool = False) -> list[str]:
    """Set or unset the driver in the repository's own configuration, which worktrees share."""
    if layout.repository is None:
        raise VaultError(f"{layout.root} is in no git repository; run `git init` first")
    config = ("config", "--local")
    current = gitrun.attempt(layout.root, *config, "--get", _SETTING)
    if (current and current.decode(errors="replace").strip()) == (None if remove else _COMMAND):
        return []
    if not dry_run:
        # The whole section goes, as git stops at a driver that has a name and no command.
        how = (
            ("--remove-section", "merge.mpfs") if remove else ("--replace-all", _SETTING, _COMMAND)
        )
        gitrun.run(layout.root, *config, *how)
    return [f"{'remove' if remove else 'set'} {_SETTING} in the repository's git configuration"]


def declare(layout: Layout, *, dry_run: bool) -> list[str]:
    """Name the driver in the vault's `.gitattributes`, if that does not do so yet."""
    path = layout.locate(".gitattributes")
    current = disk.read(path, limits.SETTINGS_BYTES) or b""
    if b"merge=mpfs" in current:
        return []
    if len(current) > limits.SETTINGS_BYTES:
        raise FileError("is too large to change; add `*.yaml merge=mpfs` to it by hand", path)
    if not dry_run:
        gap = b"\n" if current and not current.endswith(b"\n") else b""
        disk.replace(path, current + gap + scaffold.ATTRIBUTES.encode())
    return [f"add merge=mpfs to {layout.prefix}.gitattributes"]


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot be read ({error.strerror}); check the path", path) from None


def _replace(path: str, data: bytes) -> None:
    """Replace a file by way of git's own folder, so that a kill leaves nothing untracked."""
    if git_dir := Layout.at(os.path.dirname(os.path.abspath(path))).git_dir:
        draft = os.path.join(git_dir, f"mpfs-merge-{os.urandom(6).hex()}")
        try:
            disk.write_new(draft, data)
            disk.keep_mode(path, draft)
            return os.replace(draft, path)
        except OSError:  # a linked worktree may be on another disk
            with contextlib.suppress(OSError):
                os.unlink(draft)
    return disk.replace(path, data)
