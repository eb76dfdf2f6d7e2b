"""Finding the rule files and notes in a folder."""

import os
import re
from collections.abc import Iterator

from mpfs.store import gitrun
from mpfs.transfer.formats import rule_files

MARKDOWN = (".md", ".mdc", ".markdown")
_OTHERS_CODE = ("node_modules", "vendor", "third_party", "site-packages")
_PAPERS = (
    r"(?i)(?:^|/)(?:readme|changelog|changes|history|licen[cs]e|contributing|code.of.conduct"
    r"|security|authors|notice)\b[^/]*$"
)


def walk(folder: str) -> Iterator[str]:
    """The paths, within `folder`, of its rule files and its notes that are not hidden."""
    for parent, folders, files in os.walk(folder):
        above = os.path.relpath(parent, folder).replace(os.sep, "/")
        kept = rule_files.RULE_FOLDERS.get(os.path.basename(parent))
        folders[:] = sorted(
            name for name in folders if name == kept or (not kept and _enters(name))
        )
        for name in sorted(files):
            is_note = name[0] != "." and name.lower().endswith(MARKDOWN) and not kept
            is_rules = rule_files.is_rule_file(f"{parent}/{name}".replace(os.sep, "/"))
            is_wanted = is_note or (is_rules and not name.startswith("._"))
            if is_wanted and os.path.isfile(os.path.join(parent, name)):
                yield name if above == "." else f"{above}/{name}"


def files_of(project: str) -> list[str] | None:
    """The files that git tracks or would add, without any vault's. None outside a repository."""
    return _listed(project, "--cached", "--others")


def rule_files_of(project: str, files: list[str] | None) -> list[str]:
    """Every client's rule files, nested and ignored ones too, given the repository's `files`.

    They come from the top down, and in each folder AGENTS.md comes first.
    """
    if files is None:
        found = list(walk(project))
    else:
        found = list(files)
        for name in _listed(project, "--others", "--ignored", "--directory") or []:
            if name.endswith("/") and set(name.split("/")) & rule_files.RULE_FOLDERS.keys():
                found += [name + path for path in walk(os.path.join(project, name))]
            else:
                found.append(name)
    own = {name for name in found if rule_files.is_rule_file(name) and _is_own(name)}
    present = (name for name in own if os.path.isfile(os.path.join(project, name)))
    return sorted(present, key=lambda name: (name.count("/"), not name.endswith("AGENTS.md"), name))


def notes_beside_rules(project: str, files: list[str] | None) -> tuple[list[str], int]:
    """The notes to read along with a project's rule files, and how many Markdown files are left.

    In a repository of code, Markdown is its documentation. In one of notes, it is the point.
    """
    found = walk(project) if files is None else filter(_is_shown_markdown, files)
    others = [name for name in found if not rule_files.is_rule_file(name)]
    shown = [name for name in files or others if name[0] != "." and "/." not in name]
    is_of_notes = 2 * sum(name.lower().endswith(MARKDOWN) for name in shown) > len(shown)
    notes = [name for name in others if is_of_notes and not re.search(_PAPERS, name)]
    return notes, len(others) - len(notes)


def _listed(project: str, *options: str) -> list[str] | None:
    listed = gitrun.attempt(project, "ls-files", "-z", "--exclude-standard", *options)
    if listed is None:
        return None
    names = dict.fromkeys(os.fsdecode(listed).split("\0"))
    return [name for name in names if name and ".mpfs/" not in name]


def _enters(name: str) -> bool:
    return name in rule_files.RULE_FOLDERS or (name[0] != "." and name != "node_modules")


def _is_own(name: str) -> bool:
    """Not a dependency's, a test's sample, or one in a hidden folder, such as another worktree."""
    *folders, file = name.split("/")
    for folder, below in zip(folders, [*folders[1:], None], strict=False):
        is_closed = rule_files.RULE_FOLDERS.get(folder) not in (None, "", below) and below
        if is_closed or not _enters(folder) or folder in (*_OTHERS_CODE, "fixtures", "testdata"):
            return False
    return not file.startswith("._")


def _is_shown_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN) and name[0] != "." and "/." not in name and _is_own(name)
