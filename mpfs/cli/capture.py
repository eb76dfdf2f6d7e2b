"""Commands that learn from conversations, and review that and what agents wrote."""

import os
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.errors import FileError, MpfsError, RefusedError, UsageError
from mpfs.text.display import count, one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.vault import Vault

Item = dict[str, Any]
_ANSWERS = {"s": "share", "k": "keep", "p": "private", "r": "reject", "u": "reject"}
_QUESTION = "[s]hare, [k]eep private, [e]dit, [r]eject, [n]ext, [q]uit"
_ABOUT_A_WRITE = "[k]eep for the team, [e]dit, make [p]rivate, [u]ndo, [n]ext, [q]uit"


@command("extract")
@click.argument("file", required=False, type=click.Path(allow_dash=True))
@click.option("--source", help="Where the conversation took place; else the file's name.")
@click.option("--dry-run", is_flag=True, help="Show what would be learnt, and store nothing.")
@click.option("--queued", is_flag=True, help="Read the turns that automatic capture has queued.")
def extract(file: str | None, source: str | None, dry_run: bool, queued: bool) -> None:
    """Learn private facts from a conversation.

    FILE, or standard input, holds plain text, OpenAI or Anthropic messages, or a Claude Code
    transcript. The model is the one in MPFS_LLM_URL and MPFS_LLM_MODEL.
    """
    if queued and (file or source or dry_run):
        raise UsageError("--queued takes no FILE, --source or --dry-run")
    vault = common.vault()
    if queued:
        outcomes = vault.extract_queued()
    else:
        text, name = _transcript(file)
        outcomes = vault.extract(text, source=source or name, dry_run=dry_run)
    common.show(outcomes, lambda found: _print_outcomes(found, dry_run))


def _transcript(file: str | None) -> tuple[str, str]:
    """A conversation's text, and its name without folders, as a fact's source is published."""
    from mpfs.capture import messages

    if file is None and (not sys.stdin or sys.stdin.isatty()):
        raise UsageError("give a FILE, or pipe a conversation in")
    if file is None or file == "-":
        return messages.load(sys.stdin.buffer, "stdin"), "stdin"
    try:
        with open(file, "rb") as stream:
            name = os.path.basename(file).encode(errors="replace").decode()
            return messages.load(stream, file), name
    except OSError as error:
        raise FileError(f"cannot be read ({error.strerror}); check the path", file) from None


def _print_outcomes(outcomes: list[Item], dry_run: bool) -> None:
    for each in outcomes:
        remark = each["reason"] or each["ref"]
        remark += f", similar to {each['similar']}" if each["similar"] else ""
        kind = output.style(each["outcome"].ljust(8), "red" if each["reason"] else "green")
        click.echo(
            f"{kind}  {output.style(each['content'])}  {output.style(f'({remark})', 'cyan')}"
        )
    counts = Counter(each["outcome"] for each in outcomes)
    summary = ", ".join(f"{number} {kind}" for kind, number in counts.items()) or "Nothing new"
    if dry_run:
        output.note(f"{summary}. This was a dry run: nothing was stored.")
    elif counts.keys() & {"new", "changed", "proposed"}:
        output.note(f"{summary}. To share or reject them: mpfs review")
    else:
        output.note(f"{summary}.")


@command("review")
@click.argument("refs", metavar="[REF]...", nargs=-1, shell_complete=common.complete_ref)
@click.option("--share", is_flag=True, help="Share the fact, or apply the proposal.")
@click.option("--keep", is_flag=True, help="Keep a captured fact private, or an agent's write.")
@click.option("--private", is_flag=True, help="Keep it for yourself; the team's is as before.")
@click.option("--reject", is_flag=True, help="Undo it, and never capture it again.")
@click.option("--edit", metavar="TEXT", help="Reword it, and keep it unless --share is given.")
@click.option("--all", "everything", is_flag=True, help="Decide for all that awaits review.")
def review(refs: tuple[str, ...], edit: str | None, everything: bool, **flags: bool) -> int:
    """Review captured facts, and what agents wrote.

    An agent's write to a shared or protected fact waits here until it is reviewed or committed.
    With no flags, this asks about each one at a terminal, and lists them anywhere else.
    """
    decisions = [name for name, given in flags.items() if given]
    if edit is not None and not decisions:
        decisions = ["keep"]
    if len(decisions) > 1:
        raise UsageError("give only one of --share, --keep, --private and --reject")
    if bool(decisions) != (bool(refs) or everything) or (refs and everything):
        raise UsageError(
            "give REFs or --all, and with it --share, --keep, --private, --reject or --edit"
        )
    if edit is not None and len(refs) != 1:
        raise UsageError("--edit takes exactly one REF")
    vault = common.vault()
    if decisions:
        return _decide(vault, refs, decisions[0], edit)
    if common.is_interactive() and not common.given("json") and (items := vault.unreviewed()):
        _ask_about(vault, items)
    else:
        common.show(vault.unreviewed(), _print_items)
    return 0


def _decide(vault: "Vault", refs: tuple[str, ...], decision: str, content: str | None) -> int:
    """Settle these, or with none all that waits. One that is refused does not stop the others."""
    chosen = refs or [item["ref"] for item in vault.unreviewed()]
    if not chosen:
        output.note("Nothing awaits review.")
    facts = []
    for ref in chosen:
        try:
            facts.append(vault.review(ref, decision, content=content))
        except MpfsError as error:
            if len(refs) == 1:
                raise
            output.error(f"{ref}: {error}" if refs else f"{ref} still waits: {error}")
    common.show(facts, _print_settled)
    return int(len(facts) < len(chosen))


def _ask_about(vault: "Vault", items: list[Item]) -> None:
    for number, item in enumerate(items, 1):
        output.note(f"\n{number} of {len(items)}")
        _print_item(item)
        if not _settle(vault, item):
            return


def _settle(vault: "Vault", item: Item) -> bool:
    """Ask until the item is settled or passed over. False if the person quits."""
    wording, question = None, _ABOUT_A_WRITE if item["agent"] else _QUESTION
    while True:
        choices = click.Choice([*_ANSWERS, "e", "n", "q"], case_sensitive=False)
        answer = click.prompt(question, "n", type=choices, show_choices=False, err=True)
        if answer == "e":
            wording = click.prompt("New text", err=True)
            continue
        if answer not in _ANSWERS:
            return bool(answer == "n")
        try:
            content = None if _ANSWERS[answer] == "reject" else wording
            _print_settled([vault.review(item["ref"], _ANSWERS[answer], content=content)])
            return True
        except (RefusedError, UsageError) as error:
            output.error(str(error))


def _print_items(items: list[Item]) -> None:
    for item in items:
        _print_item(item)
    advice = "to review; decide with: mpfs review REF --share, --keep, --reject or --edit TEXT"
    output.note(f"{count(len(items), 'item')} {advice}" if items else "Nothing awaits review.")
    if any(item["agent"] for item in items):
        output.note(
            "For an agent's write, --keep leaves it with the team, --private takes a new fact "
            "for yourself, and --reject undoes it."
        )


def _print_item(item: Item) -> None:
    by = output.style(f" by an agent ({item['agent']})") if item["agent"] else ""
    click.echo(f"{output.style(item['ref'], 'cyan', bold=True)}  {item['kind']}{by}")
    if item["agent"]:
        losses = [f"! weakened: {one_line(loss)}" for loss in item["weakened"]]
        output.patch([*losses, *output.entry_lines(" ", item)])
        return
    output.body(item["content"])
    similar = item["similar"] and f"{item['similar_content']} ({item['similar']})"
    evidence = item["evidence"] and f"{item['evidence']} ({item['source']})"
    for label, text in (("was", item["was"]), ("similar", similar), ("evidence", evidence)):
        if text:
            output.body(f"{label}: {text}", "    ")


def _print_settled(facts: list["Fact"]) -> None:
    for fact in facts:
        place = common.shown_file(fact)
        is_taken = fact.action == "promoted" and fact.scope == "private"
        action = "Made private" if is_taken else (fact.action or "kept").capitalize()
        click.echo(f"{output.style(action, 'green')} {output.style(place, bold=True)}")
