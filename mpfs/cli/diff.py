"""`mpfs diff`."""

import re
from typing import Any

import click

from mpfs.cli import changes, common, output
from mpfs.cli.common import command
from mpfs.model.display import one_line

_SECTIONS = {
    "gained": "Gained",
    "changed": "Changed",
    "lost": "Lost",
    "touched": "About code that changed",
}
_MOST_FILES = 10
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
    what B did since it left A. Facts about code that changed are listed too.
    """
    common.show(common.vault().diff(revisions), _print_text if form == "text" else _print_markdown)


def _print_text(result: dict[str, Any]) -> None:
    sections = [name for name in _SECTIONS if result[name]]
    for name in sections:
        title = output.style(f"{_SECTIONS[name]} ({len(result[name]):,})", bold=True)
        click.echo("\n" * (name != sections[0]) + title)
        for entry in result[name]:
            click.echo(f"  {output.style(one_line(entry['id']), 'cyan')}  {_remarks(entry)}")
            changes.echo(_patch(name, entry))
    if not sections:
        output.note(_NOTHING)


def _print_markdown(result: dict[str, Any]) -> None:
    """Stored text stays inside code marks, where it can be no link, mention or HTML."""
    blocks = ["## Memory"]
    for name, title in _SECTIONS.items():
        blocks += [f"### {title} ({len(result[name]):,})"] * bool(result[name])
        for entry in result[name]:
            label, patch = one_line(entry["id"]), "\n".join(_patch(name, entry))
            tick, fence = _ticks(label, 1), _ticks(patch, 3)
            space = " " * (len(tick) > 1)
            blocks.append(f"{tick}{space}{label}{space}{tick} ({_remarks(entry)})")
            blocks.append(f"{fence}diff\n{patch}\n{fence}")
    click.echo("\n\n".join(blocks if blocks[1:] else [*blocks, _NOTHING]))


def _remarks(entry: dict[str, Any]) -> str:
    return f"{entry['scope']}, {entry['how']}"


def _patch(section: str, entry: dict[str, Any]) -> list[str]:
    patch = list(changes.lines(entry.get("changes", [])))
    if not any(change["field"] == "content" for change in entry.get("changes", ())):
        patch[:0] = changes.marked({"gained": "+", "lost": "-"}.get(section, " "), entry["content"])
    if files := entry.get("files"):
        more = f" and {len(files) - _MOST_FILES:,} more" * (len(files) > _MOST_FILES)
        patch.append(f"! {changes.value(files[:_MOST_FILES])}{more}")
    return patch


def _ticks(text: str, least: int) -> str:
    """More backticks than `text` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
