"""The one check of a path that is read or written. A clone can bring any link, so none is trusted.

`inside` is for a vault's own files, and for code and documents: no link is followed at all.
`resolve` is for rule files, exports and clients' settings, which people do link to each other.
"""

import os
import re
import stat

from mpfs.errors import FileError, VaultError
from mpfs.model.fields import SCOPES
from mpfs.store import disk

MOST_LINKS = 40
"""In one path, as on Linux."""

_VAULT_PARTS = (*SCOPES, "mpfs.toml", "fact.schema.json")
_SCOPE_FOLDER = f"(?i)(?<![^/])(?:{'|'.join(SCOPES)})/"
_KINDS = {
    "text": r".*\.(?:mdc?|mdx|markdown|txt|text|rst)|\.\w*rules",
    "json": r".*\.(?:json[cl]?|ndjson)",
}
_JUNCTION = 0xA0000003


def inside(base: str, path: str, checked: set[str] | None = None) -> str:
    """`base/path`, provided that no folder on the way is a link or leads upward.

    `disk.read` refuses a link in the last place. `checked` remembers the folders that have
    passed, for a caller with many paths below one base.
    """
    *folders, name = path.split("/")
    if ".." in (*folders, name) or "\\" in path or os.path.splitdrive(path)[0]:
        raise VaultError(f"{path} is outside the vault")
    checked = set() if checked is None else checked
    for depth in range(1, len(folders) + 1):
        folder = "/".join(folders[:depth])
        if folder not in checked and is_link(f"{base}/{folder}"):
            raise disk.link_error(folder)
        checked.add(folder)
    return f"{base}/{path}"


def resolve(path: str | os.PathLike[str], project: str, *, is_quoted: bool = False) -> str:
    """The real place of a file or folder, which need not exist. Open that, and not `path`.

    A link in `project`, or in any other checkout, may lead only to a file of the same kind in that
    checkout, and never into git's folder or a vault. Links elsewhere are the user's own.
    `is_quoted` holds the path itself to those bounds, as it was found in a file and not typed.
    """
    given, project = os.fspath(path), os.path.realpath(project)
    if "\0" in given:
        raise FileError("is no path, as it holds a NUL character", given.replace("\0", ""))
    real, links = _walk(given)
    if is_quoted and (fault := _out_of_bounds(real, project)):
        raise FileError(f"leads {fault}, so it is left alone", given, kind="symlink")
    for link in links:
        if (top := _checkout_of(link, project)) is None:
            continue
        if fault := _out_of_bounds(real, top) or _other_kind(given, real):
            shown = os.path.relpath(link, project) if top == project else link
            reason = f"is a link {fault}; remove the link, or name the file that you mean"
            raise FileError(reason, shown, kind="symlink")
    return real


def is_of_a_vault(project: str, path: str) -> bool:
    """Whether a path in the project is in a scope of any vault, and so is no code or document."""
    for found in re.finditer(_SCOPE_FOLDER, path):
        folder = path[: found.start()]
        if folder.lower().endswith(".mpfs/") or os.path.lexists(f"{project}/{folder}mpfs.toml"):
            return True
    return False


def is_link(path: str) -> bool:
    """Whether a path is a symbolic link, or a junction on Windows."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_within(path: str, folder: str) -> bool:
    """Whether one real path lies in another. A folder is within itself."""
    path, folder = (os.path.normcase(os.path.join(each, "")) for each in (path, folder))
    return path.startswith(folder)


def is_plain(path: str) -> bool:
    """Whether a path from git is safe to write. A tree can hold any name, even `..` or `.git`."""
    odd = "\\:" if os.name == "nt" else "\\"
    return not any(char in path for char in odd) and all(
        name.strip(". ") and not is_git_name(name) for name in path.split("/")
    )


def is_git_name(name: str) -> bool:
    """Whether some disk takes this name for `.git`."""
    plain = re.sub("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]", "", name).partition(":")[0]
    return plain.lower().rstrip(". ") in (".git", "git~1")


def _walk(path: str) -> tuple[str, list[str]]:
    """The real path, and where each link lies that was followed on the way."""
    links: list[str] = []
    real, pending = _parts(path if os.path.isabs(path) else os.path.join(os.getcwd(), path))
    while pending:
        name = pending.pop()
        step = os.path.dirname(real) if name == ".." else os.path.join(real, name)
        if not is_link(step):
            real = step
            continue
        links.append(step)
        if len(links) > MOST_LINKS:
            reason = f"leads through more than {MOST_LINKS} links, or round in a circle; remove it"
            raise FileError(reason, path, kind="symlink")
        root, names = _parts(os.readlink(step))
        real = root or real
        pending += names
    return os.path.realpath(real), links  # for the spelling that Windows gives a path


def _parts(path: str) -> tuple[str, list[str]]:
    """The root, if the path has one, and its names, last first."""
    drive, rest = os.path.splitdrive(path)
    names = rest.replace(os.sep, "/").split("/")
    root = drive + os.sep if os.path.isabs(path) else ""
    return root, [name for name in reversed(names) if name not in ("", ".")]


def _checkout_of(link: str, project: str) -> str | None:
    """The checkout that a link lies in. A home folder that is kept in git is none."""
    home = os.path.realpath(os.path.expanduser("~"))
    if is_within(link, project) and project != home:
        return project
    folder = link
    while folder != (folder := os.path.dirname(folder)):
        if folder != home and os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return None


def _out_of_bounds(real: str, top: str) -> str | None:
    if not is_within(real, top):
        return "out of the repository"
    folder = top
    for name in os.path.relpath(real, top).split(os.sep):
        is_git = all(os.path.lexists(f"{folder}/{each}") for each in ("HEAD", "objects", "refs"))
        if is_git or is_git_name(name):
            return "into git's own folder"
        if name.lower() in _VAULT_PARTS and os.path.lexists(f"{folder}/mpfs.toml"):
            return "into a vault"
        folder = os.path.join(folder, name)
    return None


def _other_kind(given: str, real: str) -> str | None:
    """The complaint for a link to another kind of file, if it is one.

    Rules written into a script would be run, and `.env` read as rules would be published.
    """
    if os.path.isdir(real) or _kind(given) == _kind(real):
        return None
    return f"to {os.path.basename(real)}, which is another kind of file"


def _kind(path: str) -> str:
    name = os.path.basename(path).lower()
    known = (kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name))
    return next(known, os.path.splitext(name)[1] or f"/{name}")
