"""Commands that make text for prompts."""

from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import COUNT, command
from mpfs.cli.search import at_option, file_option
from mpfs.text.display import count

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.model.results import Context

_BAR = 40
_LEVELS = ("in full", "as a summary", "as a pointer")


@command("context")
@click.argument("query", nargs=-1)
@click.option("--budget", type=COUNT, help="Tokens at most; 12,000 by default.")
@click.option("--session", help="Remember what was raised, and step it down as it goes unused.")
@click.option("--window", type=COUNT, help="The size of the model's context, in tokens.")
@click.option("--used", type=COUNT, help="How much of the window is taken.")
@file_option
@at_option
@click.option("--explain", is_flag=True, help="Draw where the budget went.")
def context(query: tuple[str, ...], **given: Any) -> None:
    """Pack facts into a token budget.

    Every fact is listed as a pointer, and the most relevant are raised to summaries or full text.
    """
    vault = common.vault(for_one_search=bool(query) and not given["at"])
    common.show(vault.context(common.text_of(query), **given), _print_text)


@command("inject")
@click.argument("query", nargs=-1)
@click.option("--session", help="Give each fact only once in this session.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="A file that is in use.")
@click.option("--command", metavar="CMD", help="A shell command that is about to run.")
@click.option("--error", metavar="TEXT|-", help="What a failed command printed.")
@click.option("--start", is_flag=True, help="Print what a conversation starts with.")
@click.option("--explain", is_flag=True, help="Say why each fact was given.")
def inject(query: tuple[str, ...], **given: Any) -> None:
    """Print the facts for a prompt, a file, a command or an error, if any apply."""
    given["error"] = given["error"] and common.text_of(given["error"])
    vault = common.vault(for_one_search=bool(query))
    common.show(vault.inject(common.text_of(query), **given), _print_injected)


@command("given")
@click.argument("session", required=False)
@click.option("--fact", "ref", metavar="REF", help="Say when this fact was given, or why not.")
def given(session: str | None, ref: str | None) -> None:
    """Show what a conversation was given, and why.

    SESSION is the client's id for it, or the start of that; the latest by default.
    """
    common.show(common.vault().given(session, ref=ref), _print_given)


@command("compact")
@common.ref_argument
@click.option("--level", type=click.IntRange(0, 2), help="0 full, 1 summary, 2 pointer.")
def compact(ref: str, level: int | None) -> None:
    """Show a fact one level shorter in prompts, on this machine."""
    common.show(common.vault().compact(ref, level=level), lambda fact: _print_levels([fact]))


@command("reset-compaction")
@click.argument("ref", required=False, shell_complete=common.complete_ref)
@click.option("--all", "every", is_flag=True, help="Reset every fact.")
@common.confirm_option
def reset_compaction(ref: str | None, every: bool, confirm: bool) -> None:
    """Let a fact be shown in full again."""
    if every:
        common.confirm(confirm, "Reset every fact's compaction level")
    common.show(common.vault().reset_compaction(ref, all=every), _print_levels)


def _print_levels(facts: list["Fact"]) -> None:
    for fact in facts:
        output.line(f"{fact.id} is shown {_LEVELS[fact.compaction_level]}")
    if not facts:
        output.note("No fact was compacted.")


def _print_text(packed: "Context") -> None:
    if packed.text:
        # No line end in a pipe: it would be one token more than the budget.
        click.echo(packed.text, nl=packed.tokens != packed.budget or bool(output.width()))
    if packed.explain:
        _print_spending(packed, packed.explain)


def _print_injected(block: "Context") -> None:
    if block.text:
        click.echo(block.text)
    if block.explain:
        rows = [(fact["ref"], fact["why"]) for fact in block.explain["given"]]
        rows += [(f["ref"], f"held back: {f['why']}") for f in block.explain["held_back"]]
        output.line("" if rows else "No fact is due, and none bears on this.")
        output.table(rows, ("cyan",))


def _print_given(report: dict[str, Any]) -> None:
    if fact := report.get("fact"):
        state = "known" if fact["given"] else "not known"
        return output.line(
            f"{fact['ref']} is {state} in {report['session'] or 'any conversation'}: {fact['why']}."
        )
    if not report["session"]:
        return output.note("No conversation has been given anything; see `mpfs setup --help`.")
    output.line(f"Conversation {report['session']}")
    if report["loaded"]:
        output.line(f"The client read {', '.join(report['loaded'])} by itself.")
    for moment in report["moments"]:
        output.line(f"\n{moment['at']}  {moment['moment']}  {moment['detail']}")
        rows = [("", fact["ref"], fact["why"]) for fact in moment["facts"]]
        output.table(rows or [("", "nothing", "")], (None, "cyan"))
    if report["others"]:
        output.note("\nEarlier:\n" + "\n".join(f"  {name}" for name in report["others"]))
    return None


def _print_spending(packed: "Context", explain: dict[str, Any]) -> None:
    levels = [fact.level for fact in packed.facts]
    held = {
        "pointers": f"{levels.count('pointer'):,} only listed, {packed.omitted:,} left out",
        "facts": f"{levels.count('full'):,} in full, {levels.count('summary'):,} as summaries",
        "chunks": count(len(packed.chunks), "passage"),
    }
    budget = packed.budget or 0

    def row(name: str, tokens: int, remark: str) -> tuple[str, ...]:
        filled = -(-_BAR * tokens // max(budget, 1))
        return name, "█" * filled + "░" * (_BAR - filled), f"{tokens:,}", remark

    rows = [
        row(name, part["tokens"], f"share {part['share']:,}; {held[name]}")
        for name, part in explain["parts"].items()
    ]
    output.line()
    total = row("total", packed.tokens, f"of {budget:,}, by {explain['tokenizer']}")
    output.table([*rows, total], (None, "cyan"))
