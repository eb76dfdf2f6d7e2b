"""What `check`, `init`, `setup` and `import` say of the project's rule files."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.runtime.request import Request
from mpfs.store import gitrun, stamp
from mpfs.text import outline
from mpfs.text.display import count, printable
from mpfs.transfer import clients, comparison, survey
from mpfs.transfer.comparison import Comparison
from mpfs.transfer.formats import rule_files, sources
from mpfs.transfer.formats.records import Skip

_WHAT_TO_DO = (
    "A client is not given the rules of a file that it loads. Keep the file, and run "
    "`mpfs import --sync` after you edit it; or, once `mpfs setup` has added hooks, delete it, and "
    "its rules come when they are due."
)


class SourceChange(NamedTuple):
    """What differs in an imported file. `source` is its path in the repository."""

    source: str
    line: int | None
    message: str


class _RuleFile(NamedTuple):
    """A rule file, the number of its live facts, and the clients that load it."""

    name: str
    facts: int
    readers: list[str]


def changed_sources(request: Request) -> Iterator[SourceChange]:
    """Each imported file that `mpfs import --sync` would take something from."""
    imported = comparison.by_source(request.visible.all())
    has_stamps = any(outline.STAMP in row.fields for rows in imported.values() for row in rows)
    if not imported:
        return
    documents = survey.imported_documents(request, imported)
    for document in documents:
        if fault := next((i for i in document.items if isinstance(i, Skip) and i.failed), None):
            yield SourceChange(
                document.source.name, fault.line, f"was imported, and now {fault.reason}"
            )
    files, _ = survey.compare_all(request, documents, imported, None, is_sync=True, is_all=True)
    for compared in files:
        # Release 1.0 followed no includes, so one without facts need not be new.
        is_known = has_stamps or compared.usual or compared.matching.facts
        if is_known and (change := _change(compared)):
            yield change


def invitation(request: Request) -> list[str]:
    """For `init`: the rule files that have not been imported, and how to bring them in."""
    files = _present(request)
    project = request.layout.project
    covered = {t for f in files if f.facts for t in rule_files.same_rules(f.name, project)}
    waiting = [
        file.name
        for file in files
        if not file.facts and not covered & rule_files.same_rules(file.name, project)
    ]
    if not waiting:
        return []
    scope = "" if request.settings.default_scope == "shared" else " --scope shared"
    top = os.path.relpath(project)
    return [f"Found {_listed(waiting)}. Bring the rules in with `mpfs import {top}{scope}`."]


def advice(request: Request) -> list[str]:
    """For `import` and `setup`: who still loads the imported files, and what to do with them."""
    request.refresh()
    imported = comparison.by_source(request.visible.active())
    if not any(map(rule_files.is_rule_file, imported)):
        return []
    by_readers: dict[str, list[str]] = {}
    for file in _present(request):
        if file.facts and file.readers:
            by_readers.setdefault(_listed(file.readers, 6), []).append(file.name)
    lines = [
        f"{_listed(names)} {'is' if len(names) == 1 else 'are'} still loaded by {readers}."
        for readers, names in by_readers.items()
    ]
    loaded = [name for names in by_readers.values() for name in names]
    private = [name for name in loaded if not any(row.place.committed for row in imported[name])]
    ignored = gitrun.ignored(request.layout.project, private)
    teams = [name for name in private if name not in ignored and not rule_files.is_personal(name)]
    lines += [_WHAT_TO_DO] if lines else []
    if teams:
        lines.append(
            f"Your team would lose the rules of {_listed(teams)}, whose facts are private. First "
            "run `mpfs facts list --source FILE --refs | mpfs facts promote - --scope shared`."
        )
    return lines


def _present(request: Request) -> list[_RuleFile]:
    """The rule files that are in the repository now, imported or not."""
    project = request.layout.project
    request.refresh()
    imported = comparison.by_source(request.visible.active())
    names = sources.rule_files_of(project, sources.files_of(project))
    names = [name for name in names if not rule_files.is_only_export(name, project)]
    readers = clients.readers(names, project)
    return [_RuleFile(name, len(imported.get(name, ())), readers[name]) for name in names]


def _listed(names: list[str], most: int = 4) -> str:
    shown = [*names[:most], *([f"{len(names) - most:,} more"] if len(names) > most else [])]
    return printable(" and ".join(filter(None, (", ".join(shown[:-1]), shown[-1]))))


def _change(compared: Comparison) -> SourceChange | None:
    rules, found = [rule.fields for rule in compared.rules], compared.matching
    name = compared.document.source.name
    # Release 1.0 may have kept several rules in one fact.
    intact = [*found.merged, *(it for at, it in found.facts.items() if at not in found.followed)]
    former = " ".join(comparison.words(fact.text) for fact in intact if not fact.stamp)
    new, changed, moved = [], [], []
    for index, rule in enumerate(rules):
        fact = found.facts.get(index)
        if fact is None:
            if not former or comparison.last_line(rule) not in former:
                new.append(index)
        elif index in found.followed and fact.source != name:
            moved.append(index)
        elif index in found.followed or (fact.stamp and _differs(fact.row.fields, rule)):
            changed.append(index)
    numbers = {"changed": len(changed), "new": len(new), "removed": len(compared.gone)}
    numbers["moved here"] = len(moved)
    if not any(numbers.values()):
        return None
    said = ", ".join(f"{count(n, 'rule')} {what}" for what, n in numbers.items() if n)
    line = compared.lines[min(new + changed + moved)] if new or changed or moved else None
    what = "has changed since it was imported" if compared.usual else "has not been imported"
    return SourceChange(name, line, f"{what} ({said}); run `mpfs import --sync`")


def _differs(old: dict[str, object], rule: dict[str, object]) -> bool:
    """Whether the file declares a rule otherwise now. Inferred triggers do not count."""
    new = {outline.STAMP: stamp.of(rule, is_outside=False)}
    declared = ["always", "status", *stamp.MODES, *(["applies_to"] if "applies_to" in rule else [])]
    return stamp.is_changed_in_file(old, new, *declared)
