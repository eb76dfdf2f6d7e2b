"""Which files an import must look at to know each rule's fact, and all of them compared."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from mpfs.errors import MpfsError
from mpfs.index.catalog import Row
from mpfs.model.fields import Scope
from mpfs.runtime.request import Request
from mpfs.store import paths, stamp
from mpfs.text.outline import STAMP
from mpfs.transfer import comparison, moves
from mpfs.transfer.comparison import Comparison, Known, compare
from mpfs.transfer.formats import agents_md, rule_files, sources
from mpfs.transfer.formats.records import Raw
from mpfs.transfer.formats.sources import STREAM, Document, SourceFile

Imported = dict[str, list[Row]]


def compare_all(
    request: Request,
    documents: list[Document],
    imported: Imported,
    scope: Scope | None,
    *,
    is_sync: bool,
    is_all: bool,
) -> tuple[list[Comparison], list[Comparison]]:
    """The comparisons of these documents, and of the other files that their rules may be in now.

    With `is_all`, the documents are all that were imported, and a file that rules have gone to
    counts among them.
    """
    project = request.layout.project
    mirrored = [
        each
        for each in filter(comparison.is_mirrored, documents)
        if _has_items(each) or (each.source.is_named and not _has_export(project, each.source.name))
    ]
    own = [compare(request, each, imported, scope) for each in mirrored]
    names = {each.source.name for each in documents}
    has_news = any(it.matching.gone or len(it.matching.facts) < len(it.rules) for it in own)
    if not (is_all or has_news):
        return own, []
    rest = [] if is_all else imported_documents(request, imported)
    copies = set(map(sources.copy_key, mirrored)) - {None}
    rest = [it for it in rest if it.source.name not in names and sources.copy_key(it) not in copies]
    others = [compare(request, it, imported, scope) for it in rest if comparison.is_mirrored(it)]
    # Outside a sync, files from elsewhere that share a name are taken for different files.
    files = [each for each in own + others if is_sync or not each.document.source.is_outside]
    present = {each.source.name for each in (*mirrored, *filter(_has_items, documents + rest))}
    strays = [
        comparison.known(request, row)
        for name in sorted(imported.keys() - present)
        for row in imported[name]
        if scope in (None, row.place.scope_with(row.fields)) and _is_stray(row, files)
    ]
    leaving = [fact for each in own for fact in each.matching.gone + each.matching.exported]
    leaving = [fact for fact in leaving + strays if fact.is_active]
    found = _unread(project, leaving, imported) if is_sync and leaving else []
    seen = present | names
    unread = [compare(request, it, imported, scope) for it in found if it.source.name not in seen]
    heirs = []
    for name in sorted({fact.source for fact in strays}):
        if target := _target(project, name, files + unread):
            taken = [fact for fact in strays if fact.source == name and target.may_take(fact)]
            target.matching.gone += taken
            strays = [it for it in strays if it.source != name or not target.may_take(it)]
            heirs += [target] if taken and target in unread and target not in heirs else []
    unread = [each for each in unread if each not in heirs]
    heirs += moves.follow(files + heirs, strays, unread, None if is_sync else project)
    return (own + heirs, []) if is_all else (own, others + heirs)


def imported_documents(request: Request, imported: Imported) -> list[Document]:
    """Each file of the repository that facts were imported from, and the files that it includes.

    A file that is gone, or that holds nothing but an export, is not among them.
    """
    project = request.layout.project
    found = [each for name in sorted(imported) if (each := _source(project, name, imported[name]))]
    return [
        each
        for each in sources.read_with_includes(found, project)
        if _has_items(each)
        if each.source.name not in imported or _was_read(request, each, imported)
    ]


def _target(project: str, name: str, files: list[Comparison]) -> Comparison | None:
    """The file that one with no rules now links to or includes, unless either holds an export."""
    text = rule_files.text_of(name, project).strip()
    linked = posixpath.normpath(posixpath.join(name, "..", text))  # a link, checked out as text
    names = rule_files.same_rules(name, project)
    found = next((it for it in files if it.document.source.name in {*names, linked} - {name}), None)
    return None if not found or found.document.has_block or _has_export(project, name) else found


def _has_export(project: str, name: str) -> bool:
    texts = (rule_files.text_of(it, project) for it in rule_files.same_rules(name, project))
    return any(agents_md.apart(text)[1] for text in texts)


def _has_items(document: Document) -> bool:
    return any(isinstance(item, Raw) or item.failed for item in document.items)


def _is_stray(row: Row, files: list[Comparison]) -> bool:
    """Whether a fact is from a file, given that none of its source's name has been read."""
    name = row.fields["source"]
    if "outside" not in stamp.read(row.fields):
        return _is_from_a_file(row)
    for source in (each.document.source for each in files):
        if source.is_outside and source.folders is not None:  # its folder was named
            base = Path(os.path.realpath(source.path)).parents[source.name.count("/")]
            if source.name.split("/")[0] == name.split("/")[0] != STREAM:
                return not os.path.lexists(base / name)
    return False


def _is_from_a_file(row: Row) -> bool:
    """Whether a fact was imported from a file of the repository. Anyone can write a `source`."""
    if STAMP in row.fields:
        return "outside" not in stamp.read(row.fields)
    return "seq" in row.fields and _is_text(row.fields["source"])


def _is_text(name: str) -> bool:
    return rule_files.is_rule_file(name) or name.lower().endswith(sources.MARKDOWN)


def _source(project: str, name: str, rows: list[Row]) -> SourceFile | None:
    """The file of this name, if it is in the repository, to be read as that of `rows` was."""
    if not any(map(_is_from_a_file, rows)):
        return None
    try:
        real = paths.resolve(os.path.join(project, name), project, is_quoted=True)
    except MpfsError:
        return None
    if not os.path.isfile(real) or os.path.islink(os.path.join(project, name)):
        return None
    sections = [row for row in rows if "x-id" in row.fields]
    folders = tuple(filter(None, sections[0].place.namespace.split("/"))) if sections else None
    has_tags = any(
        stamp.CARRIED in stamp.read(row.fields) or ("keywords" in row.fields and not row.updated)
        for row in rows
    )
    is_stamped = any(STAMP in row.fields for row in rows)
    is_rules = is_stamped and _is_text(name) and not (has_tags or sections)
    return SourceFile(Path(os.path.relpath(real)), name, folders, is_rules=is_rules)


def _was_read(request: Request, document: Document, imported: Imported) -> bool:
    """Whether the file was ever imported. A JSON record may name any file as its source."""
    name = document.source.name
    if rule_files.is_rule_file(name) or any(STAMP in row.fields for row in imported[name]):
        return True
    return 2 * len(compare(request, document, imported, None).matching.gone) < len(imported[name])


def _unread(project: str, leaving: list[Known], imported: Imported) -> list[Document]:
    """The files that these facts may have gone to: any rule file, and for a note a likely one."""
    files = sources.files_of(project)
    rules = [name for name in sources.rule_files_of(project, files) if name not in imported]
    found = [SourceFile(Path(os.path.relpath(f"{project}/{it}")), it, ()) for it in rules]
    found = [each for each in found if not os.path.islink(each.path)]
    if noted := [it for it in leaving if not rule_files.is_rule_file(it.source)]:
        others = [it for it in sources.notes_of(project, files) if it not in imported]
        found += _likely_notes(project, others, noted, imported)
    return list(filter(comparison.is_mirrored, sources.read_with_includes(found, project)))


def _likely_notes(
    project: str, names: list[str], facts: list[Known], imported: Imported
) -> Iterator[SourceFile]:
    """The files that share a folder, a name or a line with the file of one of these facts."""
    signs = {line.strip("-+* \t"): it.source for it in facts for line in it.text.split("\n")}
    signs = {line: source for line, source in signs.items() if line.count(" ") > 1}
    signs |= {part: it.source for it in facts for part in posixpath.split(it.source)}
    for name in names:
        lines = (line.strip("-+* \t\r") for line in rule_files.text_of(name, project).split("\n"))
        marks = [*filter(None, lines), *posixpath.split(name)]
        former = next((signs[mark] for mark in marks if mark in signs), None)
        if former and (source := _source(project, name, imported[former])):
            yield source
