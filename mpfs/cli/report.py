"""`mpfs report`."""

from typing import Any

import click

from mpfs.cli import common, output
from mpfs.text.display import count, one_line

_MOST_ROWS = 5
_NOT_GIVEN = {
    "loaded": "loaded by clients themselves, from your rule files",
    "not_yet_due": "waiting for a file, command or error that has not come up",
}
_TABLES = {
    "Rules that were broken": ("breached", "mended", "overridden"),
    "Errors that were answered": ("answered",),
    "Given most": ("given",),
}


@common.command("report")
def report() -> None:
    """Show how facts are used on this machine, what they cost, and what to tend."""
    common.show(common.vault().report(), _print)


def _print(found: dict[str, Any]) -> None:
    facts = found["facts"]
    if not (found["conversations"] or any(fact["given"] for fact in facts)):
        output.note("No hook has run here yet. `mpfs setup CLIENT` installs them.")
        return
    given = sum(bool(fact["given"]) for fact in facts)
    click.echo(
        f"{given:,} of {count(len(facts), 'fact')} have been given. The last "
        f"{count(found['conversations'], 'conversation')} got "
        f"{found['chars_per_conversation']:,} characters each."
    )
    for name, said in _NOT_GIVEN.items():
        if found[name]:
            output.line(f"  {said}: {len(found[name]):,} more")
    for label in ("moment", "folder"):
        shares = [f"{name} {chars:,}" for name, chars in found[f"by_{label}"].items()]
        output.line(f"  by {label}: {one_line(', '.join(shares[:_MOST_ROWS])) or 'none'}")
    for title, columns in _TABLES.items():
        ranked = sorted((it for it in facts if it[columns[0]]), key=lambda it: -it[columns[0]])
        if ranked:
            click.echo("\n" + output.style(title, bold=True))
            rows = [[*(f"{it[name]:,} {name}" for name in columns), it["ref"]] for it in ranked]
            output.table(rows[:_MOST_ROWS])
    for finding in found["findings"]:
        click.echo("\n" + output.style(one_line(finding["message"]), "yellow"))
        output.line(f"  {finding['advice']}")
