"""`mpfs facts narrow`."""

from typing import Any

import click

from mpfs.cli import changes, common, output
from mpfs.cli.common import command
from mpfs.text.display import clip, count, one_line


@command("narrow")
@click.argument("refs", metavar="[REF]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show what would change.")
def narrow(refs: tuple[str, ...], dry_run: bool) -> None:
    """Anchor facts to the definitions or lines that they name, in place of whole files.

    With no REF, every fact. One whose text names no part of its file is left alone.
    """
    narrowed = common.vault().narrow(list(refs), dry_run=dry_run)
    common.show(narrowed, lambda entries: _print(entries, dry_run))


def _print(entries: list[dict[str, Any]], dry_run: bool) -> None:
    for entry in entries:
        mark = "  [stale]" if entry["stale"] else ""
        click.echo(f"{output.style(one_line(entry['ref']), 'cyan')}{mark}")
        click.echo(f"  {clip(one_line(entry['content']), 200)}")
        click.echo(f"  {changes.value(entry['from'])} → {changes.value(entry['to'])}")
    if entries:
        click.echo(f"{'Would narrow' if dry_run else 'Narrowed'} {count(len(entries), 'fact')}.")
    else:
        output.note("Nothing to narrow: no fact about a whole file names a part of it.")
