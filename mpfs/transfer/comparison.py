"""A file beside the facts that were imported from it."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from mpfs.errors import MpfsError
from mpfs.index.catalog import Row
from mpfs.model.fields import Scope, is_active, same_text
from mpfs.runtime.request import Request
from mpfs.store import history, paths
from mpfs.text.outline import STAMP
from mpfs.transfer import matching, stamp
from mpfs.transfer.formats import discovery, records, rule_files, sources
from mpfs.transfer.formats.records import Raw, Record
from mpfs.transfer.formats.sources import Document, Source
from mpfs.transfer.matching import Known, Matching
from mpfs.transfer.steps import Outcome


class Comparison(NamedTuple):
    """`rules` are the file's sound records, each at its entry in `lines`."""

    document: Document
    lines: list[int]
    rules: list[Record]
    matching: Matching
    left_out: list[Outcome]

    @property
    def gone(self) -> list[Known]:
        """The live facts whose rules have left the file, and that nobody has chosen to keep."""
        is_ours = bool(self.matching.facts) or rule_files.is_rule_file(self.document.source.name)
        return [
            fact
            for fact in self.matching.gone
            if fact.is_active and "status" not in fact.stamp
            if fact.stamp or (is_ours and "seq" in fact.row.fields)
        ]


def by_source(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows that an import may have made. One that has a key was named by a person."""
    found = defaultdict(list)
    for row in rows:
        fields = row.fields
        if "source" in fields and (STAMP in fields or "key" not in fields):
            found[fields["source"]].append(row)
    return found


def is_mirrored(document: Document) -> bool:
    """Whether the file alone says what its facts are, as a rule file or a note does."""
    raws = [item.data for item in document.items if isinstance(item, Raw)]
    name = document.source.name
    is_graph = all(
        isinstance(data, dict) and data.keys() == {"content", "namespace", "source"}
        for data in raws
    )
    return bool(document.text or (raws and is_graph and all(d["source"] == name for d in raws)))


def compare(
    request: Request, document: Document, imported: dict[str, list[Row]], scope: Scope | None
) -> Comparison:
    """Only facts in `scope` count, if it is given."""
    source, file = document.source, str(document.source.path)
    lines, rules, left_out = [], [], []
    first: dict[str, int] = {}
    for item in document.items:
        if not isinstance(item, Raw):
            continue
        try:
            record = records.checked(item.data)
        except MpfsError as error:
            left_out.append(Outcome(file, item.line, "failed", str(error)))
            continue
        same = f"{record.fields.get('x-id')} {same_text(record.fields['content'])}"
        if same in first:
            left_out.append(
                Outcome(file, item.line, "skipped", f"says the same as line {first[same]}")
            )
        else:
            first[same] = item.line
            lines.append(item.line)
            rules.append(record)
    rows = list(imported.get(source.name, ()))
    if source.name.startswith("~/"):  # release 1.0 named it without its folder
        rows += [row for row in imported.get(source.path.name, ()) if STAMP not in row.fields]
    known = [
        _known(request, row)
        for row in sorted(rows, key=_preference)
        if scope in (None, row.place.scope_with(row.fields))
        if STAMP not in row.fields or ("outside" in stamp.read(row.fields)) == source.is_outside
    ]
    values = [rule.fields for rule in rules]
    found = matching.match(values, known, document.text, is_one_file=not source.is_outside)
    if source.is_outside:
        found.gone = [fact for fact in found.gone if fact.stamp]
    if document.has_block and len(found.gone) > len(rules):
        found.gone = []  # most of its text has given way to an export of the same facts
    return Comparison(document, lines, rules, found, left_out)


def imported_documents(request: Request, imported: dict[str, list[Row]]) -> list[Document]:
    """Each file of the repository that facts were imported from, and the files that it includes.

    A file that is gone, or that holds nothing but an export, has moved in for good.
    """
    project = request.layout.project
    found = [each for name in sorted(imported) if (each := _source(project, name, imported[name]))]
    documents = []
    for document in sources.read_with_includes(found, project):
        rows = imported.get(document.source.name, [])
        has_items = any(isinstance(item, Raw) or item.failed for item in document.items)
        if has_items and (not rows or _was_read(request, document, imported)):
            documents.append(document)
    return documents


def _source(project: str, name: str, rows: list[Row]) -> Source | None:
    """Anyone can write a `source`, so it may lead only to a text file in the repository."""
    stamps = [stamp.read(row.fields) for row in rows]
    is_stamped = any(each and "outside" not in each for each in stamps)
    is_text = rule_files.is_rule_file(name) or name.lower().endswith(discovery.MARKDOWN)
    is_former = any("seq" in row.fields and STAMP not in row.fields for row in rows)
    if not (is_stamped or (is_former and is_text)):
        return None
    try:
        real = paths.resolve(os.path.join(project, name), project, is_quoted=True)
    except MpfsError:
        return None
    if not os.path.isfile(real) or os.path.islink(os.path.join(project, name)):
        return None
    sections = [row for row in rows if "x-id" in row.fields]
    folders = tuple(filter(None, sections[0].place.namespace.split("/"))) if sections else None
    is_rules = (
        is_stamped and is_text and not any("keywords" in r.fields for r in rows) and not sections
    )
    return Source(Path(os.path.relpath(real)), name, folders, is_rules=is_rules)


def _was_read(request: Request, document: Document, imported: dict[str, list[Row]]) -> bool:
    """A JSON record may name any file as its source, without that file ever being imported."""
    name = document.source.name
    if rule_files.is_rule_file(name) or any(STAMP in row.fields for row in imported[name]):
        return True
    return 2 * len(compare(request, document, imported, None).matching.gone) < len(imported[name])


def _known(request: Request, row: Row) -> Known:
    """A fact without a stamp has only its history to tell what was imported."""
    content = row.fields["content"]
    is_stamped, is_edited = STAMP in row.fields, stamp.is_edited(row.fields)
    if not row.updated or (is_stamped and not is_edited):
        return Known(row, content, is_edited, row.fields)
    past = history.read(request.layout, row.place)
    versions = [*(entry["fact"] for entry in past if "content" in entry["fact"]), row.fields]
    if is_stamped:
        intact = (each for each in reversed(versions) if not stamp.is_edited(each))
        return Known(row, next(intact, row.fields)["content"], True, versions[0])
    imports = [n + 1 for n, entry in enumerate(past) if entry["action"] == "import"]
    text = versions[min(max(imports, default=0), len(versions) - 1)]["content"]
    return Known(row, text, same_text(text) != same_text(content), versions[0])


def _preference(row: Row) -> tuple[object, ...]:
    fields = row.fields
    return not is_active(fields), not row.place.committed, fields.get("seq", 0), row.path
