"""`mpfs facts inspect`."""

from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import changes, common, output
from mpfs.cli.common import command
from mpfs.text.display import one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact

_SHOWN = (
    "path", "key", "pointer", "summary", "keywords", "about", "always", "applies_to", "before",
    "hold", "confidence", "importance", "version", "ttl_days", "expires", "pinned", "author",
    "source", "created", "updated", "hits", "last_recalled", "compaction_level",
)  # fmt: skip


@command("inspect")
@common.ref_argument
def inspect(ref: str) -> None:
    """Show a fact with its timeline, and how its code has changed."""
    common.show(common.vault().inspect(ref), _print)


def _print(fact: "Fact") -> None:
    click.echo(output.heading(fact))
    output.body(fact.content)
    click.echo()
    values = {name: getattr(fact, name) for name in _SHOWN}
    shown = {n: v for n, v in values.items() if v or isinstance(v, float)} | fact.extra
    output.table([(name, changes.value(value)) for name, value in shown.items()], ("blue",))
    click.echo("\n" + output.style("History", bold=True))
    for event in fact.history or ():
        _print_event(event)
    if fact.changes:
        click.echo("\n" + output.style("Code changed since it was verified", bold=True))
        for file in fact.changes:
            click.echo(f"  {file['change']} {output.style(one_line(file['path']), 'cyan')}")
            changes.echo(file["diff"].split("\n") if file["diff"] else ())


def _print_event(event: dict[str, Any]) -> None:
    when = (event["at"] or "").replace("T", " ")[:16] or "undated"
    agent = "" if event["agent"] in (None, "default") else f"as {event['agent']}"
    commit = event["commit"] and f"in {event['commit'][:7]} {event['subject']}"
    details = (event["by"], agent, "(private)" if event["scope"] == "private" else "", commit)
    action = output.style(one_line(event["action"]), "yellow")
    said = one_line(" ".join(filter(None, details)))
    click.echo(f"  {one_line(when):16}  {action}  {said}".rstrip())
    changes.echo(changes.lines(event["changes"]))
    notes = (name for name in ("evidence", "source", "side", "error") if name in event)
    changes.echo(f"  {name}: {one_line(event[name])}" for name in notes)
