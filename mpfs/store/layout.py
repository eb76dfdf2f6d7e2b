"""Finding a vault, its repository and its private folder, without running git."""

import functools
import os
import re
from typing import NamedTuple

from mpfs.errors import VaultError
from mpfs.model import layer
from mpfs.store import disk, home, paths

DEFAULT_NAME = ".mpfs"
SETTINGS_NAME = "mpfs.toml"
_PLACEHOLDER = ".no-vault"


class Layout(NamedTuple):
    """Where a vault lies, in absolute paths.

    `private` is the main worktree's when `root` is in a linked one.
    """

    root: str
    private: str
    repository: str | None
    git_dir: str | None

    @classmethod
    def at(cls, root: str) -> "Layout":
        root = os.path.realpath(root)
        top = next((path for path in upward(root) if os.path.exists(f"{path}/.git")), None)
        if top is None:
            return cls.apart(root)
        git_dir = git_folder(top)
        common = _follow(git_dir, "commondir")
        main = _main_worktree(common) if common else top
        twin = os.path.normpath(os.path.join(main, os.path.relpath(root, top)))
        return cls(root, os.path.join(twin, "private"), top, common or git_dir)

    @classmethod
    def apart(cls, root: str) -> "Layout":
        """A vault that is only read, so that no repository around it matters."""
        return cls(root, os.path.join(root, "private"), None, None)

    @property
    def project(self) -> str:
        """What anchors and knowledge paths are relative to."""
        return self.repository or os.path.dirname(self.root)

    @property
    def prefix(self) -> str:
        """The vault's path in the project, with a closing slash unless it is the top."""
        return _prefix(self.root, self.project)

    @property
    def is_personal(self) -> bool:
        root = personal_root()
        return os.path.exists(root) and self.root == os.path.realpath(root)

    @property
    def is_placeholder(self) -> bool:
        """Whether this is an empty stand-in, which lets the personal vault be read anywhere."""
        return os.path.basename(self.root) == _PLACEHOLDER

    def require_vault(self) -> None:
        if self.is_placeholder:
            raise VaultError("there is no vault here; run `mpfs init`, or use the personal one")

    @property
    def bases(self) -> list[str]:
        """The vault folders that hold this vault's files: two in a linked worktree."""
        return list(dict.fromkeys((self.base("private"), self.root)))

    def base(self, path: str) -> str:
        """The vault folder that really holds `path`."""
        return os.path.dirname(self.private) if path.partition("/")[0] == "private" else self.root

    def locate(self, path: str) -> str:
        return f"{self.base(path)}/{path}"

    def guarded(self, path: str) -> str:
        """Like `locate`, but refuses a path that leads through a link."""
        return paths.inside(self.base(path), path)

    def relative(self, file: str) -> str | None:
        """The vault path of a file named by an absolute path, or None if it is elsewhere."""
        for base, prefix in ((self.private, "private/"), (self.root, "")):
            if (file + os.sep).startswith(base + os.sep):
                return (prefix + file[len(base) + 1 :].replace(os.sep, "/")).rstrip("/")
        return None


def find(
    given: str | os.PathLike[str] | None, start: str | None = None, *, or_personal: bool = False
) -> Layout:
    """The vault that is named, else that of `MPFS_VAULT`, else the nearest from `start` upward.

    With none, `or_personal` gives a placeholder if the user has a personal vault. `personal` names
    that vault, unless it names a folder that is one.
    """
    named = os.fspath(given) if given else os.environ.get("MPFS_VAULT")
    if named:
        path = os.path.join(start or "", os.path.expanduser(named))
        if root := vault_in(os.path.abspath(path)):
            return Layout.at(root)
        if named == layer.PERSONAL:
            if root := vault_in(personal_root()):
                return Layout.at(root)
            raise VaultError("there is no personal vault yet; run `mpfs init --personal`")
        raise VaultError(f"{named} is not a vault: it has no mpfs.toml; run `mpfs init {named}`")
    try:
        start = os.path.realpath(start or os.getcwd())
    except OSError:
        raise VaultError("the current folder is gone; change to another one") from None
    for folder in upward(start):
        if root := vault_in(folder):
            return Layout.at(root)
    if or_personal and os.path.lexists(f"{personal_root()}/{SETTINGS_NAME}"):
        return _placeholder(start)
    raise VaultError(f"no vault in {start} or above it; run `mpfs init`, or pass --vault")


@functools.cache  # it is asked for each of a repository's files
def _prefix(root: str, project: str) -> str:
    relative = os.path.relpath(root, project).replace(os.sep, "/")
    return "" if relative == "." else relative + "/"


def personal_root() -> str:
    """The personal vault's folder: beside the user's settings, as it is theirs to keep."""
    folder = os.path.join(home.folder("config"), "personal")
    inner = os.path.join(folder, DEFAULT_NAME)  # where `init` puts it in a clone that had none
    return inner if os.path.isdir(inner) else folder


def vault_in(folder: str) -> str | None:
    """The vault that a folder is, or has."""
    if os.path.lexists(os.path.join(folder, SETTINGS_NAME)):
        return folder
    root = os.path.join(folder, DEFAULT_NAME)
    if not os.path.lexists(os.path.join(root, SETTINGS_NAME)):
        return None
    if not os.path.realpath(root).startswith(os.path.join(os.path.realpath(folder), "")):
        # A clone could ship this link to have mpfs read and write another project's vault.
        raise VaultError(f"{root} is a link out of this project; if you trust it, pass --vault")
    return root


def _placeholder(start: str) -> Layout:
    """An empty stand-in vault.

    One for each repository, whose files a personal fact may apply to, and one for the rest.
    """
    here = Layout.at(start)
    name = home.name_for(here.repository or "anywhere")
    root = next(home.writable("cache", "placeholders", name, _PLACEHOLDER), None)
    if root is None:
        raise VaultError("the personal vault needs a cache; set MPFS_HOME to a writable folder")
    root = os.path.realpath(root)
    if not os.path.lexists(f"{root}/{SETTINGS_NAME}"):
        disk.replace(f"{root}/{SETTINGS_NAME}", b"format = 1\nauto_capture = false\n")
    return Layout(root, os.path.join(root, "private"), here.repository, None)


def upward(path: str) -> list[str]:
    """A folder and each above it."""
    parent = os.path.dirname(path)
    return [path] if parent == path else [path, *upward(parent)]


def git_folder(top: str) -> str:
    """The folder in which git keeps this checkout's own index and `HEAD`."""
    folder = os.path.join(top, ".git")
    return folder if os.path.isdir(folder) else _follow(top, ".git", "gitdir: ") or folder


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(65536))
    except OSError:
        return ""


def _follow(folder: str, name: str, lead: str = "") -> str | None:
    """The path that one of git's pointer files holds."""
    text = _text(os.path.join(folder, name)).strip()
    if not text or not text.startswith(lead):
        return None
    return os.path.realpath(os.path.join(folder, text[len(lead) :]))


def _main_worktree(common: str) -> str:
    config = _text(os.path.join(common, "config"))
    if named := re.search(r"(?m)^\s*worktree\s*=\s*(.+?)\s*$", config):  # a submodule
        return os.path.realpath(os.path.join(common, named[1]))
    if os.path.basename(common) == ".git" and not re.search(r"\bbare\s*=\s*true", config):
        return os.path.dirname(common)
    return os.path.join(common, "mpfs")  # a bare repository has no main worktree
