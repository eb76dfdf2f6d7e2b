"""From the paths that someone names to records: finding files, and telling their formats apart."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from mpfs import limits
from mpfs.errors import FileError, UsageError
from mpfs.store import gitrun, paths, textfile
from mpfs.text.display import count
from mpfs.transfer.formats import (
    agents_md,
    discovery,
    front_matter,
    jsonfile,
    markdown,
    notes,
    peers,
    rule_files,
    rules,
)
from mpfs.transfer.formats.records import Raw, Skip

STREAM = "stdin"
_JSON = (".json", ".jsonl", ".ndjson")


class Source(NamedTuple):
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

    source: Source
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
    documents = read_with_includes([each for each in found if isinstance(each, Source)], root)
    documents += [each for each in found if isinstance(each, Document)]
    piped = Source(Path(STREAM), STREAM, is_outside=True, is_named=True)
    return documents + [read_stream(stream, piped) for stream in streams]


def find(named: Iterable[Path], root: Path) -> Iterator[Source | Document]:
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


def read_with_includes(found: list[Source], root: str) -> list[Document]:
    """A file that a rule file names with `@` is read as rules, even if it was found as a note."""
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
                pending.append(Source(shown, each.name, (), is_rules=True))
    inside = [each.source.name for each in documents.values() if not each.source.is_outside]
    ignored = gitrun.ignored(root, inside)
    return list(_without_copies(_marked(each, ignored) for each in documents.values()))


def read_file(source: Source, root: str = "") -> Document:
    try:
        real = paths.resolve(source.path, root) if root and source.name != STREAM else source.path
        if os.stat(real).st_size > limits.IMPORT_BYTES:
            return Document(source, [_too_large(limits.IMPORT_BYTES)])
        with open(real, "rb") as stream:
            return read_stream(stream, source, root)
    except OSError as error:
        return Document(source, [Skip(None, f"cannot be read: {error.strerror}")])
    except FileError as error:
        return Document(source, [Skip(None, error.reason)])


def read_stream(stream: BinaryIO, source: Source, root: str = "") -> Document:
    """A fault of the whole file comes back as its only item."""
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


def _named(path: Path, root: Path) -> Source:
    if not path.is_file():  # a pipe, as in `<(command)`, has another name each time
        return Source(path, STREAM, is_outside=True)
    real = Path(os.path.realpath(path))
    return _source(path, root, real.parent, None)


def _source(path: Path, root: Path, base: Path, folders: tuple[str, ...] | None) -> Source:
    """Outside the repository, a file is named from `base`, or from the home of a client's user."""
    real, home = Path(os.path.realpath(path)), Path(os.path.realpath(os.path.expanduser("~")))
    if real.is_relative_to(root):
        return Source(path, real.relative_to(root).as_posix(), folders)
    at_home = real.relative_to(home).as_posix() if real.is_relative_to(home) else ""
    if at_home.partition("/")[0] in rule_files.RULE_FOLDERS and rule_files.is_rule_file(at_home):
        return Source(path, f"~/{at_home}", folders, is_outside=True)
    return Source(path, real.relative_to(base).as_posix(), folders, is_outside=True)


def _in_folder(folder: Path, root: Path) -> Iterator[Source | Document]:
    real = Path(os.path.realpath(folder))
    files = discovery.files_of(str(root)) if real == root else None
    names = discovery.rule_files_of(str(root), files) if real == root else []
    others, left = discovery.notes_beside_rules(str(root), files) if names else ([], 0)
    names = [*names, *others] or list(discovery.walk(str(folder)))
    if not names:
        raise FileError("holds no Markdown notes or rules; name the files to read", str(folder))
    for name in names:
        if Path(os.path.realpath(folder / name)).is_relative_to(real):
            yield _source(folder / name, root, real.parent, PurePosixPath(name).parent.parts)
        else:
            yield _left_out(folder / name, "is a link out of the folder; name it to import it")
    if left:
        advice = "to import notes too, name them or their folder"
        yield _left_out(
            folder, f"{count(left, 'other Markdown file')} beside the rule files; {advice}"
        )


def _left_out(path: Path, reason: str) -> Document:
    return Document(Source(path, "", is_outside=True), [Skip(None, reason, failed=False)])


def _marked(document: Document, ignored: set[str]) -> Document:
    """Rules that git ignores are one person's, as those in `CLAUDE.local.md` are."""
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
    """Teams keep one text under each client's name. Found in a folder, only the first goes in."""
    first: dict[tuple[str, str, bool], Source] = {}
    for document in documents:
        source = document.source
        same = rule_files.folder_of(source.name), document.text.strip(), source.is_personal
        other = first.setdefault(same, source) if rule_files.is_general(source.name) else source
        if other is source or source.folders is None or not same[1]:
            yield document
        else:
            yield _left_out(source.path, f"is a copy of {other.name}")


def _read_text(text: str, source: Source, root: str) -> Document:
    name = source.name
    if not text.strip():
        return Document(source, [Skip(None, "is empty", failed=False)])
    suffix = PurePosixPath(name).suffix.lower()
    is_rules = source.is_rules or rule_files.is_rule_file(name)
    is_markdown = is_rules or suffix in discovery.MARKDOWN
    if not is_markdown and (suffix in _JSON or re.match(r'\s*(?:\{|\[\s*[{"\]])', text)):
        return Document(source, list(peers.translate_all(jsonfile.read(text), name)))
    if not is_markdown and suffix not in ("", ".txt"):
        raise FileError("is not JSON, JSON Lines or Markdown; convert it to one of them")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileError("holds a NUL character, so it is not text; remove that", line=line)
    if len(text) > limits.DOCUMENT_BYTES:
        return Document(source, [_too_large(limits.DOCUMENT_BYTES)])
    whole, text = text, agents_md.without_block(text)
    page = markdown.parse(text)
    is_rules = is_rules or bool(page.front.keys() & {*front_matter.GLOB_NAMES, "alwaysapply"})
    if not is_rules and (source.folders is not None or notes.is_note(page, name)):
        return Document(source, list(notes.read(page, name, source.folders or ())), text)
    folder = "" if source.is_outside else rule_files.folder_of(name)
    if root and not source.is_outside and not rule_files.is_rule_file(name):
        folder = rule_files.including_folder(name, root)
    items = list(rules.read(page, name, folder))
    return Document(source._replace(is_rules=True), items, text, has_block=text != whole)


def _too_large(limit: int) -> Skip:
    return Skip(None, f"is larger than {limit >> 20} MB; split it into several files")
