"""Commands that look a vault over: `check`, `diff` and `facts inspect`."""

import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.errors import FileError
from mpfs.model.schema import DELIVERY
from mpfs.text.budget import first_few
from mpfs.text.display import count, one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact

T = TypeVar("T")
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "fixed": "green", "note": "blue"}
_PAIRS = {"contradictions": "Contradictions", "similar": "Similar", "distinct": "Declared distinct"}
_SECTIONS = {
    "gained": "Gained",
    "changed": "Changed",
    "lost": "Lost",
    "touched": "About code that changed",
}
_MOST_FILES = 10
_MOST_IDS = 20
_MOST_SIMILAR = 5
_NOTHING = "No change to the team's memory."
_INSPECTED = (
    "path", "key", "pointer", "summary", "keywords", "about", *DELIVERY, "confidence", "importance",
    "version", "ttl_days", "expires", "pinned", "author", "source", "created", "updated", "hits",
    "last_recalled", "compaction_level",
)  # fmt: skip


@command("check")
@click.option("--fix", is_flag=True, help="Record hand edits, and follow renamed code.")
@click.option("--stale", is_flag=True, help="Fail for facts whose code has changed or gone.")
@click.option("--strict", is_flag=True, help="Fail for warnings too.")
@click.option("--similar", is_flag=True, help="List each similar pair, as a note. None fails.")
def check(fix: bool, stale: bool, strict: bool, similar: bool) -> int:
    """Find broken, doubled and unsafe facts. Fit for CI.

    It exits 1 if it finds an error. Only --fix changes files.
    """
    from mpfs.review import check as checking
    from mpfs.store.layout import find

    layout = find(common.given("vault"))
    try:
        findings = common.vault().check(fix=fix, stale=stale)
    except FileError as error:
        if error.kind != "settings":
            raise
        findings = [checking.of_settings(layout, error, "error")._asdict()]
    has_vault = all(finding["code"] != "settings" for finding in findings)
    findings += _similar() if similar and has_vault else []

    def as_text(listed: list[dict[str, Any]]) -> None:
        for finding in listed:
            path = finding["path"]
            file = path if os.path.isabs(path) else layout.locate(path)
            _print_finding(finding, output.shown_path(file))
        if has_vault and not similar:
            _note_similar(_similar())
        output.note(_tally([finding["severity"] for finding in listed]))

    common.show(findings, as_text)
    failing = ("error", "warning") if strict else ("error",)
    return any(finding["severity"] in failing for finding in findings)


def _print_finding(finding: dict[str, Any], file: str) -> None:
    """Print a finding as compilers do, so that editors and CI logs link to the line."""
    place = one_line(f"{file}:{finding['line']}" if finding["line"] else file)
    severity = output.style(finding["severity"], _SEVERITY_COLOURS[finding["severity"]], bold=True)
    code = output.style(f"[{finding['code']}]", dim=True)
    click.echo(f"{place}: {severity}: {one_line(finding['message'])} {code}")


def _similar() -> list[dict[str, Any]]:
    """A note, shaped as a finding, on each pair that is only close. Both may well hold."""
    from mpfs.contradictions.similar import difference

    notes = []
    for pair in common.vault().similar_pairs():
        one, other = pair["facts"]
        if pair["relation"] == "related":
            words = difference(one["content"], other["content"])
            message = f"{one['ref']} is similar to {other['ref']}. {words}".strip()
            note = {"path": one["path"], "line": None, "code": "similar", "message": message}
            notes.append(note | {"severity": "note", "facts": pair["facts"]})
    return notes


def _note_similar(notes: list[dict[str, Any]]) -> None:
    for note in notes[:_MOST_SIMILAR]:
        output.note(one_line(note["message"]))
    if notes:
        output.note(
            f"{count(len(notes), 'similar pair')}, which --similar lists and `mpfs ui` shows side "
            "by side. If both hold, `mpfs facts distinct A B` settles one."
        )


def _tally(severities: list[str]) -> str:
    parts = [count(n, kind) for kind in ("error", "warning") if (n := severities.count(kind))]
    fixed = f"; {severities.count('fixed'):,} fixed" if "fixed" in severities else ""
    return f"{', '.join(parts) or 'No problems'}{fixed}."


@command("diff")
@click.argument("revisions", metavar="[REV[..REV]]", default="")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown suits a pull request.",
)
def diff(revisions: str, form: str) -> None:
    """Show what the team's memory gained, changed and lost.

    One revision, or HEAD, is compared with the working tree. A..B compares two, and A...B shows
    what B did since it left A. Facts about code that changed are listed too, each
    stale one with the lines that changed, and so are the contradictions and similar pairs
    that it brings.
    """
    common.show(common.vault().diff(revisions), _print_text if form == "text" else _print_markdown)


class _Item(NamedTuple):
    """One fact of a diff, or a pair of facts."""

    ids: list[str]
    remark: str
    patch: list[str]


def _print_text(result: dict[str, Any]) -> None:
    sections, brief = _sections(result)
    for number, (heading, items) in enumerate(sections.items()):
        click.echo(("\n" if number else "") + output.style(heading, bold=True))
        for ids, remark, patch in items:
            names = " and ".join(output.style(one_line(name), "cyan") for name in ids)
            click.echo(f"  {names}  {remark}".rstrip())
            output.patch(patch)
    for heading, ids in brief.items():
        names = first_few([one_line(name) for name in ids], _MOST_IDS)
        line = f"{output.style(f'{heading}:', bold=True)} {names}"
        click.echo(f"\n{line}" if sections else line)
    if not (sections or brief):
        output.note(_NOTHING)


def _print_markdown(result: dict[str, Any]) -> None:
    """Print a diff with stored text inside code marks, where it can be no link, mention or HTML."""
    sections, brief = _sections(result)
    blocks = []
    for heading, items in sections.items():
        blocks.append(f"### {heading}")
        for ids, remark, patch in items:
            text = "\n".join(patch)
            fence = _ticks(text, 3)
            blocks.append(" and ".join(map(_code, ids)) + (f" ({remark})" if remark else ""))
            blocks.append(f"{fence}diff\n{text}\n{fence}")
    for heading, ids in brief.items():
        blocks.append(f"**{heading}:** {first_few([_code(name) for name in ids], _MOST_IDS)}")
    click.echo("\n\n".join(["## Memory", *(blocks or [_NOTHING])]))


def _sections(result: dict[str, Any]) -> tuple[dict[str, list[_Item]], dict[str, list[str]]]:
    """By heading, the items, and the ids of facts whose change needs no reading.

    Pairs come first, since they are what a reviewer must decide.
    """
    brief: dict[str, list[str]] = {}
    bare = set()
    for entry in result["changed"]:
        if title := _slight_change(entry):
            brief.setdefault(title, []).append(entry["id"])
            bare |= {
                ("changed", entry["path"], entry["how"]),
                ("touched", entry["path"], "verified"),
            }
    sections = {title: [_pair(e["facts"]) for e in result[name]] for name, title in _PAIRS.items()}
    for name, title in _SECTIONS.items():
        sections[title] = [
            _Item([entry["id"]], f"{entry['scope']}, {entry['how']}", _patch(name, entry))
            for entry in result[name]
            if (name, entry["path"], entry["how"]) not in bare
        ]
    return _counted(sections), _counted(brief)


def _counted(lists: dict[str, list[T]]) -> dict[str, list[T]]:
    return {f"{title} ({len(items):,})": items for title, items in lists.items() if items}


def _slight_change(entry: dict[str, Any]) -> str:
    """What to call a change that leaves what a fact says, and when it is given, as they were."""
    from mpfs.transfer.formats.rule_files import is_rule_file

    changed = {change["field"]: change for change in entry["changes"]}
    if entry["how"] == "confirmed" and "confidence" not in changed:
        return "Verified again"
    if "source" in changed and changed.keys() <= {"source", "seq"}:
        ends = (str(changed["source"][end]) for end in ("from", "to"))
        # Any other source is a citation, which agents are shown and a reviewer must read.
        return "Only their source differs" if all(map(is_rule_file, ends)) else ""
    return ""


def _pair(facts: list[dict[str, Any]]) -> _Item:
    from mpfs.contradictions.similar import difference

    sides = (("+" if f.get("is_new") else " ", f.get("says", f["content"])) for f in facts)
    patch = [line for sign, text in sides for line in output.marked(sign, text)]
    if "says" not in facts[0] and (words := difference(*(fact["content"] for fact in facts))):
        patch.append(f"  {words}")
    return _Item([fact["id"] for fact in facts], "", patch)


def _patch(section: str, entry: dict[str, Any]) -> list[str]:
    patch = output.entry_lines({"gained": "+", "lost": "-"}.get(section, " "), entry)
    if section != "touched":
        named = {change["field"] for change in entry.get("changes", ())}
        unchanged = [name for name in DELIVERY if name in entry and name not in named]
        patch += [f"  {n}: {output.shown_value(entry[n])}" for n in unchanged if n != "checks"]
        if "checks" in unchanged and section != "changed":
            listed, is_lost = entry["checks"], section == "lost"
            patch += output.check_lines(listed if is_lost else [], [] if is_lost else listed)
    elif lines := entry.get("changed_lines"):
        patch += [line if line[:1] in "+- …" else f"! {line}" for line in lines.split("\n")]
    else:
        patch.append(f"! {first_few([one_line(path) for path in entry['files']], _MOST_FILES)}")
    return patch


def _code(text: str) -> str:
    label = one_line(text)
    tick = _ticks(label, 1)
    return f"{tick} {label} {tick}" if len(tick) > 1 else f"`{label}`"


def _ticks(text: str, least: int) -> str:
    """More backticks than `text` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


@command("inspect")
@common.ref_argument
def inspect(ref: str) -> None:
    """Show a fact with its timeline, and how its code has changed."""
    common.show(common.vault().inspect(ref), _print_inspected)


def _print_inspected(fact: "Fact") -> None:
    click.echo(output.heading(fact))
    output.body(fact.content)
    click.echo()
    values = {name: getattr(fact, name) for name in _INSPECTED}
    shown = {n: v for n, v in values.items() if v or isinstance(v, float)} | fact.extra
    output.table([(name, output.shown_value(value)) for name, value in shown.items()], ("blue",))
    click.echo("\n" + output.style("History", bold=True))
    for event in fact.history or ():
        _print_event(event)
    if fact.changes:
        click.echo("\n" + output.style("Code changed since it was verified", bold=True))
        for file in fact.changes:
            click.echo(f"  {file['change']} {output.style(one_line(file['path']), 'cyan')}")
            output.patch(file["diff"].split("\n") if file["diff"] else ())


def _print_event(event: dict[str, Any]) -> None:
    when = (event["at"] or "").replace("T", " ")[:16] or "undated"
    agent = "" if event["agent"] in (None, "default") else f"as {event['agent']}"
    commit = event["commit"] and f"in {event['commit'][:7]} {event['subject']}"
    details = (event["by"], agent, "(private)" if event["scope"] == "private" else "", commit)
    action = output.style(one_line(event["action"]), "yellow")
    said = one_line(" ".join(filter(None, details)))
    click.echo(f"  {one_line(when):16}  {action}  {said}".rstrip())
    output.patch(output.patch_lines(event["changes"]))
    notes = (name for name in ("evidence", "source", "side", "error") if name in event)
    output.patch(f"  {name}: {one_line(event[name])}" for name in notes)
