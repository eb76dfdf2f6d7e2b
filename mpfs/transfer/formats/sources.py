"""From the paths that someone names to records: finding files, and telling their formats apart."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from mpfs import limits
from mpfs.errors import FileError, UsageError
from mpfs.store import gitrun, paths, textfile
from mpfs.text.budget import first_few
from mpfs.text.display import count
from mpfs.transfer.formats import (
    agents_md,
    front_matter,
    generated,
    jsonfile,
    markdown,
    notes,
    rule_files,
    rules,
)
from mpfs.transfer.formats.records import Raw, Skip

STREAM = "stdin"
_JSON = (".json", ".jsonl", ".ndjson")
MARKDOWN = (".md", ".mdc", ".markdown")
_OTHERS_CODE = frozenset(
    (
        "node_modules",
        "vendor",
        "third_party",
        "third-party",
        "site-packages",
        "fixtures",
        "testdata",
    )
)
_PAPERS = (
    r"(?i)^docs?/|(?:^|/)(?:readme|changelog|changes|history|licen[cs]e|contributing"
    r"|code.of.conduct"
    r"|security|authors|notice)\b[^/]*$"
)


class SourceFile(NamedTuple):
    """A file to read. `name` becomes its facts' `source`, so it holds no path of one machine.

    `folders` lead to it from the folder that was named, and are None if it was named itself.
    `is_rules` is for a file that is known to hold rules, whatever its name.
    """

    path: Path
    name: str
    folders: tuple[str, ...] | None = None
    is_outside: bool = False
    is_rules: bool = False
    is_personal: bool = False
    is_named: bool = False  # by the caller itself: not found in a folder, an include or a sync


class Document(NamedTuple):
    """A source as it was read. `text` is without the block that mpfs exported into it."""

    source: SourceFile
    items: list[Raw | Skip]
    text: str = ""
    has_block: bool = False


def read_all(given: list[Any], root: str) -> list[Document]:
    """These paths and streams, and the files that their rules include."""
    streams = [each for each in given if hasattr(each, "readinto")]
    named = [Path(each) for each in given if isinstance(each, str | os.PathLike) and each]
    if not given or len(streams) + len(named) < len(given):
        raise UsageError("files must be a path, or a list of paths and open binary files")
    found = [*find(named, Path(root))]
    documents = read_with_includes([each for each in found if isinstance(each, SourceFile)], root)
    documents += [each for each in found if isinstance(each, Document)]
    piped = SourceFile(Path(STREAM), STREAM, is_outside=True, is_named=True)
    return documents + [read_stream(stream, piped) for stream in streams]


def find(named: Iterable[Path], root: Path) -> Iterator[SourceFile | Document]:
    """Each file once, although `CLAUDE.md` is often a link to `AGENTS.md`.

    What a folder holds but is left out comes as a document that only says so.
    """
    seen = set()
    for path in named:
        if not os.path.exists(path):
            raise FileError("there is no such file or folder; check the path", str(path))
        for each in (
            _in_folder(path, root)
            if path.is_dir()
            else [_named(path, root)._replace(is_named=True)]
        ):
            if isinstance(each, Document):
                yield each
            elif (real := os.path.realpath(each.path)) not in seen:
                seen.add(real)
                yield each


def read_with_includes(found: list[SourceFile], root: str) -> list[Document]:
    """Read files, and those that they name with `@`: as rules, even if found as notes."""
    pending = sorted(found, key=lambda source: not rule_files.is_rule_file(source.name))[::-1]
    documents: dict[str, Document] = {}
    while pending:
        source = pending.pop()
        if (real := os.path.realpath(source.path)) in documents:
            continue
        documents[real] = document = read_file(source, root)
        holds_rules = document.source.is_rules
        for each in rule_files.includes(document.text, source.name, root) if holds_rules else ():
            if source.is_outside or each.fault:
                reason = f"names @{each.given}, which {each.fault or 'is not followed from here'}"
                advice = "" if "exist" in each.fault else "; import that too if you trust it"
                document.items.append(Skip(each.line, reason + advice, failed=False))
            else:
                shown = Path(os.path.relpath(Path(root, each.name)))
                pending.append(SourceFile(shown, each.name, (), is_rules=True))
    inside = [each.source.name for each in documents.values() if not each.source.is_outside]
    ignored = gitrun.ignored(root, inside)
    return list(_without_copies(_marked(each, ignored) for each in documents.values()))


def read_file(source: SourceFile, root: str = "") -> Document:
    try:
        real = paths.resolve(source.path, root) if root and source.name != STREAM else source.path
        with open(real, "rb") as stream:
            return read_stream(stream, source, root)
    except OSError as error:
        return Document(source, [Skip(None, f"cannot be read: {error.strerror}")])
    except FileError as error:
        return Document(source, [Skip(None, error.reason)])


def read_stream(stream: BinaryIO, source: SourceFile, root: str = "") -> Document:
    """Read one file's records. A fault of the whole file comes back as its only item."""
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > limits.IMPORT_BYTES:
            return Document(source, [_too_large(limits.IMPORT_BYTES)])
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        return Document(source, [Skip(None, "is an archive; unpack it, and import what is inside")])
    try:
        return _read_text(textfile.decode(bytes(data), source.name)[0], source, root)
    except FileError as error:
        return Document(source, [Skip(error.line, error.reason)])


def files_of(project: str) -> list[str] | None:
    """The files that git tracks or would add, without any vault's. None outside a repository."""
    return _listed(project, "--cached", "--others")


def rule_files_of(project: str, files: list[str] | None) -> list[str]:
    """Every client's rule files, nested and ignored ones too, given the repository's `files`.

    They come from the top down, and in each folder AGENTS.md comes first.
    """
    if files is None:
        found = list(_walk(project))
    else:
        found = list(files)
        for name in _listed(project, "--others", "--ignored", "--directory") or []:
            if name.endswith("/") and set(name.split("/")) & rule_files.RULE_FOLDERS.keys():
                found += [name + path for path in _walk(os.path.join(project, name))]
            else:
                found.append(name)
    own = {name for name in found if rule_files.is_rule_file(name) and _is_own(name)}
    present = (name for name in own if os.path.isfile(os.path.join(project, name)))
    return sorted(present, key=lambda name: (name.count("/"), not name.endswith("AGENTS.md"), name))


def notes_of(project: str, files: list[str] | None) -> list[str]:
    """The project's Markdown files that are no rule files, given the repository's `files`."""
    found = _walk(project) if files is None else filter(_is_shown_markdown, files)
    return [name for name in found if not rule_files.is_rule_file(name)]


def is_others_code(name: str) -> bool:
    """Whether a file lies in a dependency or among samples."""
    return not _OTHERS_CODE.isdisjoint(name.split("/")[:-1])


def copy_key(document: Document) -> object:
    """Equal for two clients' general files that say the same of one folder. None for any other."""
    source, text = document.source, document.text.strip()
    if not (text and rule_files.is_general(source.name)):
        return None
    return rule_files.folder_of(source.name), text, source.is_personal, source.is_outside


def _named(path: Path, root: Path) -> SourceFile:
    if not path.is_file():  # a pipe, as in `<(command)`, has another name each time
        return SourceFile(path, STREAM, is_outside=True)
    real = Path(os.path.realpath(path))
    return _source(path, root, real.parent, None)


def _source(path: Path, root: Path, base: Path, folders: tuple[str, ...] | None) -> SourceFile:
    """A path with its name. Outside the repository, that is from `base` or the user's home."""
    real, home = Path(os.path.realpath(path)), Path(os.path.realpath(os.path.expanduser("~")))
    if real.is_relative_to(root):
        return SourceFile(path, real.relative_to(root).as_posix(), folders)
    at_home = real.relative_to(home).as_posix() if real.is_relative_to(home) else ""
    if at_home.partition("/")[0] in rule_files.RULE_FOLDERS and rule_files.is_rule_file(at_home):
        return SourceFile(path, f"~/{at_home}", folders, is_outside=True)
    return SourceFile(path, real.relative_to(base).as_posix(), folders, is_outside=True)


def _in_folder(folder: Path, root: Path) -> Iterator[SourceFile | Document]:
    real = Path(os.path.realpath(folder))
    files = files_of(str(root)) if real == root else None
    names = rule_files_of(str(root), files) if real == root else []
    others, left = _notes_beside_rules(str(root), files) if names else ([], 0)
    names = [*names, *others] or list(_walk(str(folder)))
    if not names:
        raise FileError("holds no Markdown notes or rules; name the files to read", str(folder))
    for name in names:
        if Path(os.path.realpath(folder / name)).is_relative_to(real):
            yield _source(folder / name, root, real.parent, PurePosixPath(name).parent.parts)
        else:
            yield _left_out(folder / name, "is a link out of the folder; name it to import it")
    foreign = {it for it in files or () if rule_files.is_rule_file(it) and not _is_own(it)}
    if passed := sorted(foreign - set(names)):
        reason = "taken for a dependency's, a sample's or a tool's; to import one, name it"
        yield _left_out(folder, f"{first_few(passed, 3)}: {reason}")
    if left:
        advice = "to import notes too, name them or their folder"
        yield _left_out(
            folder, f"{count(left, 'other Markdown file')} beside the rule files; {advice}"
        )


def _left_out(path: Path, reason: str) -> Document:
    return Document(SourceFile(path, "", is_outside=True), [Skip(None, reason, failed=False)])


def _marked(document: Document, ignored: set[str]) -> Document:
    """The document, with its rules private if git ignores it or its name says so."""
    source = document.source
    if not source.is_rules:
        return document
    is_ignored = source.name in ignored and not source.is_outside
    if not (is_ignored or rule_files.is_personal(source.name)):
        return document
    items = [
        Raw(item.line, item.data | {"scope": "private"}) if isinstance(item, Raw) else item
        for item in document.items
    ]
    return document._replace(source=source._replace(is_personal=True), items=items)


def _without_copies(documents: Iterable[Document]) -> Iterator[Document]:
    """Leave out a file that was found in a folder and repeats another client's."""
    first: dict[object, SourceFile] = {}
    for document in documents:
        source, key = document.source, copy_key(document)
        other = first.setdefault(key, source)
        if other is source or source.folders is None or not key:
            yield document
        else:
            yield _left_out(source.path, f"is a copy of {other.name}")


def _read_text(text: str, source: SourceFile, root: str) -> Document:
    name = source.name
    if not text.strip():
        return Document(source, [Skip(None, "is empty", failed=False)])
    suffix = PurePosixPath(name).suffix.lower()
    is_rules = source.is_rules or rule_files.is_rule_file(name)
    is_markdown = is_rules or suffix in MARKDOWN
    if not is_markdown and (suffix in _JSON or re.match(r'\s*(?:\{|\[\s*[{"\]])', text)):
        return Document(source, list(jsonfile.translate_all(jsonfile.read(text), name)))
    if not is_markdown and suffix not in ("", ".txt"):
        raise FileError("is not JSON, JSON Lines or Markdown; convert it to one of them")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileError("holds a NUL character, so it is not text; remove that", line=line)
    if len(text) > limits.DOCUMENT_BYTES:
        return Document(source, [_too_large(limits.DOCUMENT_BYTES)])
    if _is_a_link(text.strip(), source.path):
        reason = f"is a link to {text.strip()}, checked out as text; import that file"
        return Document(source, [Skip(None, reason, failed=False)])
    own = agents_md.without_block(text)
    has_block, (text, starts) = own != text, generated.without_blocks(own)
    reason = "starts a block that another tool generates; to import a rule of it, move that out"
    skips = [Skip(line, reason, failed=False) for line in starts]
    page = markdown.parse(text)
    is_rules = is_rules or bool(page.front.keys() & {*front_matter.GLOB_NAMES, "alwaysapply"})
    if not is_rules and (source.folders is not None or notes.is_note(page, name)):
        return Document(source, [*skips, *notes.read(page, name, source.folders or ())], text)
    folder = "" if source.is_outside else rule_files.folder_of(name)
    if root and not source.is_outside and not rule_files.is_rule_file(name):
        folder = rule_files.including_folder(name, root) or folder
    items = [*skips, *rules.read(page, name, folder)]
    return Document(source._replace(is_rules=True), items, text, has_block)


def _is_a_link(text: str, path: Path) -> bool:
    """Whether a text is only a file's path, which is how git checks a link out on Windows."""
    is_path = re.fullmatch(r"[\w./-]+", text) and text.lower().endswith(MARKDOWN)
    return bool(is_path) or ("\n" not in text and os.path.exists(path.parent / text))


def _too_large(limit: int) -> Skip:
    return Skip(None, f"is larger than {limit >> 20} MB; split it into several files")


def _walk(folder: str) -> Iterator[str]:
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


def _notes_beside_rules(project: str, files: list[str] | None) -> tuple[list[str], int]:
    """The notes to read along with a project's rule files, and how many Markdown files are left.

    In a repository of code, Markdown is its documentation. In one of notes, it is the point.
    """
    others = notes_of(project, files)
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
    """Whether a file is the project's: not a dependency's, a sample or another worktree's."""
    *folders, file = name.split("/")
    for folder, below in zip(folders, [*folders[1:], None], strict=False):
        is_closed = rule_files.RULE_FOLDERS.get(folder) not in (None, "", below) and below
        if is_closed or not _enters(folder) or folder in _OTHERS_CODE:
            return False
    return not file.startswith("._")


def _is_shown_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN) and name[0] != "." and "/." not in name and _is_own(name)
