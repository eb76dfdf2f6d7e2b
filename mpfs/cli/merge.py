"""Commands for merges: the driver that git runs, and settling what it could not."""

from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.cli.edit import edit_fact
from mpfs.cli.write import print_saved
from mpfs.errors import MpfsError, UsageError
from mpfs.text.display import count, one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.vault import Vault

_ANSWERS = {"o": "ours", "t": "theirs", "b": "both", "e": "edit", "s": "skip"}
_CONTEXT_LINES = 3


@command("merge-driver", json=False)
@click.argument("base", type=click.Path())
@click.argument("ours", type=click.Path())
@click.argument("theirs", type=click.Path())
@click.argument("path", required=False)
def merge_driver(base: str, ours: str, theirs: str, path: str | None) -> int:
    """Merge one fact field by field; git runs this.

    The result replaces OURS. With a conflict it has markers, and the exit status is 1.
    """
    from mpfs.merge import driver

    name = path or ours
    driver.check_format(name)
    is_clean, is_buried = driver.run(base, ours, theirs)
    if is_buried:
        output.warn(
            f"{name} was deleted on one side and given new text on the other; it stays deleted, "
            "with the new text, and `mpfs facts restore` brings it back"
        )
    if not is_clean:
        output.warn(f"both sides changed the same part of {name}; run `mpfs resolve`")
    # The command in git's configuration reads the first word.
    output.line(f"Merged {name}" if is_clean else f"Conflict in {name}")
    return 0 if is_clean else 1


@command("resolve")
@click.argument("refs", metavar="[REF]...", nargs=-1)
@click.option("--ours", is_flag=True, help="Take our side where the two clash.")
@click.option("--theirs", is_flag=True, help="Take their side where the two clash.")
@click.option("--both", is_flag=True, help="Keep ours, and add theirs as a second fact.")
@click.option("--edit", is_flag=True, help="Write the result in $VISUAL or $EDITOR.")
@common.allow_secret_option
def resolve(refs: tuple[str, ...], allow_secret: bool, **flags: bool) -> int:
    """Settle merge conflicts in facts.

    With no REF it goes through all of them. With no flag it asks about each, or only shows them
    if there is no terminal. The side that loses stays in the fact's history.
    """
    chosen = [name for name, is_set in flags.items() if is_set]
    if len(chosen) > 1:
        raise UsageError("give only one of --ours, --theirs, --both and --edit")
    vault = common.vault()
    named = {each["path"]: each for ref in refs or [None] for each in vault.conflicts(ref)}
    conflicts = list(named.values())
    if not conflicts:
        common.show(conflicts, lambda _: output.line("No fact has a conflict."))
        return 0
    if not chosen and (common.given("json") or not common.is_interactive()):
        common.show(conflicts, _print_all)
        return 1
    settled = [_settle(vault, each, "".join(chosen), allow_secret) for each in conflicts]
    common.show([fact for facts in settled for fact in facts], lambda _: None)
    if left := settled.count([]):
        output.note(f"{count(left, 'conflict')} left.")
    return 1 if left else 0


def _settle(
    vault: "Vault", conflict: dict[str, Any], take: str, allow_secret: bool
) -> list["Fact"]:
    """Settle one conflict, and return its facts: none if it is skipped, or cannot be settled so."""
    take = take or _ask(conflict)
    try:
        if take == "edit":
            facts = [edit_fact(vault, conflict["path"], allow_secret)]
        else:
            facts = [] if take == "skip" else vault.resolve(conflict["path"], take)
    except MpfsError as error:
        output.error(str(error))
        return []
    for fact in () if common.given("json") else facts:
        print_saved(fact)
    return facts


def _ask(conflict: dict[str, Any]) -> str:
    _print_conflict(conflict)
    if not conflict["fields"] and len(set(conflict.get("paths", {}).values())) < 2:
        return "ours" if click.confirm("Take this?", default=True, err=True) else "skip"
    choices = click.Choice([*_ANSWERS, *_ANSWERS.values()], case_sensitive=False)
    question = "Take [o]urs, [t]heirs or [b]oth, [e]dit, or [s]kip"
    return _ANSWERS[click.prompt(question, type=choices, show_choices=False, err=True)[0]]


def _print_all(conflicts: list[dict[str, Any]]) -> None:
    for conflict in conflicts:
        _print_conflict(conflict)
    output.note("To settle them: mpfs resolve [REF] --ours, --theirs, --both or --edit")


def _print_conflict(conflict: dict[str, Any]) -> None:
    ours, theirs = conflict["ours"], conflict["theirs"]
    state = f"differs in {', '.join(conflict['fields'])}"
    sides = [("ours", ours, theirs, "green"), ("theirs", theirs, ours, "yellow")]
    if ours is None or theirs is None:
        state = "was removed on one side and changed on the other"
    elif not conflict["fields"]:
        state, sides = "merges field by field", [("merged", ours, "", "green")]
    if "paths" in conflict and not conflict["fields"]:
        state = "was moved in the merge"
    click.echo(f"{output.style(conflict['path'], 'cyan', bold=True)} {output.style(state)}")
    for name, path in conflict.get("paths", {}).items():
        click.echo(f"  {output.style(name, bold=True)} puts it in {one_line(path)}")
    for name, text, other, colour in sides:
        click.echo(
            f"  {output.style(name, colour, bold=True)}{': removed' if text is None else ''}"
        )
        _print_side(text or "", other or "", colour)
    click.echo()


def _print_side(text: str, other: str, colour: str) -> None:
    """Print the lines that the other side lacks, with a few around them."""
    lines = [line for line in text.splitlines() if "$schema=" not in line]
    shared = set(other.splitlines())
    own = {number for number, line in enumerate(lines) if line not in shared}
    near = {n + step for n in own for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    for number, line in enumerate(lines):
        if number in own:
            click.echo(output.style(f"  > {line}", colour))
        elif number in near or not own:
            click.echo(output.style(f"    {line}", dim=True))
        elif number - 1 in near or number == 0:
            click.echo(output.style("    …", dim=True))
