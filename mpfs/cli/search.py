"""Commands that find and list facts."""

from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import COUNT, command, options
from mpfs.errors import UsageError
from mpfs.text import outline
from mpfs.text.display import clip, count, one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.model.results import Hit

_SHOWN_CHARS = 400

_scope_options = options(
    click.option(
        "--scope", help="Only private, shared or protected; or a namespace such as user/."
    ),
    click.option("--namespace", help="Only facts in this folder."),
)
_filter_options = options(
    _scope_options,
    click.option("--keyword", "keywords", multiple=True, help="Only facts with this keyword."),
    click.option("--since", metavar="DATE", help="Only facts last changed since DATE, or 7d."),
    click.option("--until", metavar="DATE", help="Only facts last changed up to DATE."),
)
_explain_option = click.option("--explain", is_flag=True, help="Show each signal and factor.")
file_option = click.option(
    "--file", "files", multiple=True, type=click.Path(), help="Put facts about this path first."
)
at_option = click.option("--at", metavar="REV", help="Answer as of a git revision.")


@command("search")
@click.argument("query", nargs=-1)
@click.option("--limit", type=COUNT, default=10, help="How many at most; 10 by default.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "text", "vector"]),
    default="hybrid",
    help="By words (text), by meaning (vector), or by both, which is the default.",
)
@_filter_options
@file_option
@click.option("--knowledge", is_flag=True, help="Search the repository's documents too.")
@at_option
@_explain_option
def search(query: tuple[str, ...], **given: Any) -> None:
    """Find facts by words and by meaning. This changes nothing."""
    if not query and not given["files"]:
        raise UsageError("give a QUERY or --file; `mpfs facts list` shows every fact")
    vault = common.vault(for_one_search=given["mode"] != "text" and not given["at"])
    common.show(vault.search(common.text_of(query), **given), _print_hits)


@command("recall")
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=COUNT, default=5, help="How many at most; 5 by default.")
@_scope_options
@_explain_option
def recall(query: tuple[str, ...], **given: Any) -> None:
    """Search as an agent does, weighing recency, use and importance.

    Each fact found gets a hit and a longer life, on this machine only.
    """
    vault = common.vault(for_one_search=True)
    common.show(vault.recall(common.text_of(query), **given), _print_hits)


@command("expand")
@click.argument(
    "refs", metavar="REF...", nargs=-1, required=True, shell_complete=common.complete_ref
)
@click.option("--session", help="The session in which to raise them.")
def expand(refs: tuple[str, ...], session: str | None) -> None:
    """Show facts in full.

    A REF is an id, a key, a pointer, a file's path or the start of an id, with private:, shared:
    or protected: in front where needed. A topic gives all of its facts. A document chunk's ref
    works too.
    """
    common.show(common.vault().expand(list(refs), session=session), _print_in_full)


@command("list")
@_filter_options
@click.option(
    "--status",
    type=click.Choice(["active", "expired", "deleted", "all"]),
    default="active",
    help="Which facts; active by default.",
)
@click.option("--unused", "unused_days", type=COUNT, metavar="DAYS", help="Unused for this long.")
@click.option("--expiring", "expiring_days", type=COUNT, metavar="DAYS", help="Expiring this soon.")
@click.option("--stale", is_flag=True, help="Only facts whose code has changed.")
@click.option("--orphaned", is_flag=True, help="Only facts whose code is gone.")
@click.option("--source", type=click.Path(), help="Only facts from this file, folder or source.")
@click.option("--about", multiple=True, type=click.Path(), help="Only facts about this path.")
@click.option("--limit", type=COUNT, help="How many at most.")
@click.option("--all-vaults", is_flag=True, help="Add the personal, linked and outer vaults.")
@click.option("--refs", is_flag=True, help="Print only refs, for a command that takes -.")
def list_facts(refs: bool, **given: Any) -> None:
    """List facts."""
    facts = common.vault().list_facts(**given)
    if refs:
        common.show([fact.ref for fact in facts], _print_refs)
    else:
        common.show(facts, _print_list)


def _print_refs(refs: list[str]) -> None:
    for ref in refs:
        output.line(ref)


def _print_hits(hits: list["Hit"]) -> None:
    for hit in hits:
        fact = hit.fact
        click.echo(output.heading(fact))
        output.body(clip(one_line(fact.content), _SHOWN_CHARS))
        if hit.explain is not None:
            signals = (f"{name} {_figure(value)}" for name, value in hit.explain.items())
            click.echo(output.style(f"  score {hit.score:.4f}: {', '.join(signals)}", dim=True))
    if not hits:
        output.note("No fact matches.")


def _figure(value: object) -> str:
    """A signal's value. Whole numbers are ranks."""
    return f"{value:.3f}" if isinstance(value, float) else f"#{value}"


def _print_in_full(facts: list["Fact"]) -> None:
    for number, fact in enumerate(facts):
        if number:
            click.echo()
        click.echo(output.heading(fact))
        output.body(fact.content)


def _print_list(facts: list["Fact"]) -> None:
    """Print a row for each fact. On a terminal, imported rules stand under their headings."""
    rows, titles, last = [], {}, ""
    for number, fact in enumerate(facts):
        trail, text = "", fact.summary
        if output.width() and outline.split(fact.content)[0]:
            trail, _, text = fact.summary.rpartition(" › ")
        if trail != last:
            titles[number] = last = one_line(trail)
        rows.append((output.name_of(fact), fact.scope, " ".join([*_marks(fact), text])))
    output.table(rows, ("cyan", "scope"), titles)
    if output.width() or not facts:
        output.note(count(len(facts), "fact"))


def _marks(fact: "Fact") -> list[str]:
    """Its marks, and one word for each occasion on which it is due."""
    from mpfs.delivery.render import marks

    due = {"always": fact.always, "files": fact.applies_to, "command": fact.before}
    occasions = [
        name
        for name, value in (due | {"checks": fact.checks, "error": fact.on_error}).items()
        if value
    ]
    return [f"[{mark}]" for mark in (*marks(fact), *occasions)]
