"""`mpfs diff`."""

import re
from typing import Any

import click

from mpfs.cli import changes, common, output
from mpfs.cli.common import command
from mpfs.model.schema import DELIVERY
from mpfs.text.display import one_line

_SECTIONS = {
    "gained": "Gained",
    "changed": "Changed",
    "lost": "Lost",
    "touched": "About code that changed",
}
_MOST_FILES = 10
_MOST_IDS = 20
_NOTHING = "No change to the team's memory."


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
    stale one with the lines that changed, and so are the contradictions that it brings.
    """
    common.show(common.vault().diff(revisions), _print_text if form == "text" else _print_markdown)


def _print_text(result: dict[str, Any]) -> None:
    sections, verified = _folded(result)
    groups = _pairs(result)
    for number, (heading, pairs) in enumerate(groups.items()):
        title = output.style(f"{heading} ({len(pairs):,})", bold=True)
        click.echo(f"\n{title}" if number else title)
        for pair in pairs:
            click.echo("  " + " and ".join(output.style(one_line(f["id"]), "cyan") for f in pair))
            changes.echo(_sides(pair))
    for number, (name, entries) in enumerate(sections.items(), len(groups)):
        title = output.style(f"{_SECTIONS[name]} ({len(entries):,})", bold=True)
        click.echo(f"\n{title}" if number else title)
        for entry in entries:
            click.echo(f"  {output.style(one_line(entry['id']), 'cyan')}  {_remarks(entry)}")
            changes.echo(_patch(name, entry))
    if verified:
        title = output.style(f"Verified again ({len(verified):,}):", bold=True)
        line = f"{title} {_some([one_line(name) for name in verified], _MOST_IDS)}"
        click.echo(f"\n{line}" if sections or groups else line)
    if not (groups or sections or verified):
        output.note(_NOTHING)


def _print_markdown(result: dict[str, Any]) -> None:
    """Stored text stays inside code marks, where it can be no link, mention or HTML."""
    sections, verified = _folded(result)
    blocks = []
    for heading, pairs in _pairs(result).items():
        blocks.append(f"### {heading} ({len(pairs):,})")
        for pair in pairs:
            patch = "\n".join(_sides(pair))
            fence = _ticks(patch, 3)
            blocks.append(" and ".join(_code(fact["id"]) for fact in pair))
            blocks.append(f"{fence}diff\n{patch}\n{fence}")
    for name, entries in sections.items():
        blocks.append(f"### {_SECTIONS[name]} ({len(entries):,})")
        for entry in entries:
            patch = "\n".join(_patch(name, entry))
            fence = _ticks(patch, 3)
            blocks.append(f"{_code(entry['id'])} ({_remarks(entry)})")
            blocks.append(f"{fence}diff\n{patch}\n{fence}")
    if verified:
        names = _some([_code(name) for name in verified], _MOST_IDS)
        blocks.append(f"**Verified again ({len(verified):,}):** {names}")
    click.echo("\n\n".join(["## Memory", *(blocks or [_NOTHING])]))


def _folded(result: dict[str, Any]) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    """The sections that have entries; and the ids of facts that were only verified again."""
    bare = {
        entry["path"]: entry["id"]
        for entry in result["changed"]
        if entry["how"] == "confirmed"
        and all(change["field"] != "confidence" for change in entry["changes"])
    }
    sections = {
        name: [
            entry
            for entry in result[name]
            if entry["path"] not in bare or entry["how"] not in ("confirmed", "verified")
        ]
        for name in _SECTIONS
    }
    return {name: entries for name, entries in sections.items() if entries}, list(bare.values())


def _pairs(result: dict[str, Any]) -> dict[str, list[list[dict[str, Any]]]]:
    """By heading. They come first, since they are what a reviewer must decide."""
    named = (("contradictions", "Contradictions"), ("distinct", "Declared distinct"))
    return {title: [e["facts"] for e in result[name]] for name, title in named if result[name]}


def _sides(pair: list[dict[str, Any]]) -> list[str]:
    marked = (("+" if f.get("is_new") else " ", f.get("says", f["content"])) for f in pair)
    return [line for sign, text in marked for line in changes.marked(sign, text)]


def _remarks(entry: dict[str, Any]) -> str:
    return f"{entry['scope']}, {entry['how']}"


def _patch(section: str, entry: dict[str, Any]) -> list[str]:
    patch = list(changes.lines(entry.get("changes", [])))
    named = {change["field"] for change in entry.get("changes", ())}
    if "content" not in named:
        patch[:0] = changes.marked({"gained": "+", "lost": "-"}.get(section, " "), entry["content"])
    if section != "touched":
        unchanged = [name for name in DELIVERY if name in entry and name not in named]
        patch += [f"  {name}: {changes.value(entry[name])}" for name in unchanged]
    elif lines := entry.get("changed_lines"):
        patch += [line if line[:1] in "+- …" else f"! {line}" for line in lines.split("\n")]
    else:
        patch.append(f"! {_some([one_line(path) for path in entry['files']], _MOST_FILES)}")
    return patch


def _some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _code(text: str) -> str:
    label = one_line(text)
    tick = _ticks(label, 1)
    return f"{tick} {label} {tick}" if len(tick) > 1 else f"`{label}`"


def _ticks(text: str, least: int) -> str:
    """More backticks than `text` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
