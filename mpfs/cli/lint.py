"""`mpfs lint`, and how breaches are shown to a person and to CI."""

import os
import re
from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.errors import UsageError
from mpfs.text import outline
from mpfs.text.display import clip, count, one_line, printable

if TYPE_CHECKING:
    from mpfs.checks.lint import Linted

Breach = dict[str, Any]
_MOST_PLACES = 3  # of one rule, in history
_IN_MESSAGE, _IN_PROPERTY = "[%\n]", "[%\n:,]"
_NO_CHECKS = "No fact has checks yet. To have your agent write some, give it `mpfs lint --prompt`."


@common.command("lint")
@click.argument("revisions", metavar="[BASE...HEAD]", required=False)
@click.option("--staged", is_flag=True, help="Judge what is about to be committed.")
@click.option(
    "--history", type=click.IntRange(min=1), metavar="N", help="Judge the last N commits."
)
@click.option(
    "--format", "form", type=click.Choice(["text", "github"]), default="text", help="How to print."
)
@click.option("--prompt", is_flag=True, help="Print the text that has an agent write checks.")
@click.option("--try", "tried", metavar="YAML|@FILE|-", help="Replay checks without storing them.")
@click.option("--after", metavar="REF", help="With --prompt: go on after this rule.")
def lint(
    revisions: str | None,
    staged: bool,
    history: int | None,
    form: str,
    prompt: bool,
    after: str | None,
    tried: str | None,
) -> int:
    """Find changes that break a fact's checks.

    It judges the working tree against HEAD, untracked files included, or else a range as one
    change. The exit status is 1 on a breach, unless its level is `tell` or it is in --history.
    """
    modes = (prompt, tried is not None, revisions is not None or staged or history is not None)
    if sum(modes) > 1:
        raise UsageError("give only one of --prompt, --try, a range, --staged and --history")
    if after and not prompt:
        raise UsageError("--after goes with --prompt")
    if prompt:
        common.show(common.vault().checks_prompt(after=after), click.echo)
        return 0
    if tried is not None:
        from mpfs.checks import trial

        found = common.vault().try_checks(common.text_or_file(tried))
        common.show(found, lambda it: output.line("\n".join(trial.summary(it))))
        return 0
    from mpfs.checks import lint as linting

    try:
        linted = common.connection().run(linting.lint, revisions, staged, history)
    except UsageError as error:
        if not revisions or staged or history or not os.path.exists(revisions):
            raise
        raise UsageError(
            f"{revisions[:80]!r} is a path, and lint takes commits; run `mpfs lint` alone for all "
            "uncommitted changes, or `mpfs lint main...HEAD` for a branch's"
        ) from error
    printer = _annotate if form == "github" else _print_history if history else _print
    common.show(linted.breaches, lambda _: printer(linted))
    if not linted.facts:
        output.note(_NO_CHECKS)
    return int(not history and any(breach["level"] != "tell" for breach in linted.breaches))


def _print(linted: "Linted") -> None:
    groups = _by_rule(linted.breaches)
    for breaches in groups:
        _print_rule(breaches[0], "" if any(it["level"] != "tell" for it in breaches) else "advice")
        for breach in breaches:
            click.echo(f"  {output.style(_place(breach), bold=True)}: {breach['text']}")
        click.echo()
    files = count(linted.judged, "changed file")
    if groups:
        click.echo(f"{_breaches(len(linted.breaches))} of {count(len(groups), 'rule')} in {files}.")
        output.note("A comment `mpfs: allow REF` on or above a line waives a true exception.")
    elif linted.facts:
        click.echo(f"No breach of {count(linted.facts, 'rule')} in {files}.")


def _print_history(linted: "Linted") -> None:
    groups = sorted(_by_rule(linted.breaches), key=_commits, reverse=True)
    for breaches in groups:
        _print_rule(breaches[0], f"broken in {count(_commits(breaches), 'commit')}")
        firsts = list({it["commit"]: it for it in reversed(breaches)}.values())[::-1]
        for breach in firsts[:_MOST_PLACES]:
            when = output.style(f"{breach['commit'][:8]} {breach['date'][:10]}", dim=True)
            click.echo(f"  {when} {output.style(_place(breach), bold=True)}")
            click.echo(f"      {breach['text']}")
        if more := len(breaches) - len(firsts[:_MOST_PLACES]):
            click.echo(output.style(f"  and {count(more, 'more place')}", dim=True))
        click.echo()
    if linted.facts:
        click.echo(
            f"{_commits(linted.breaches):,} of the last {count(linted.judged, 'commit')} broke "
            f"{len(groups):,} of the {count(linted.facts, 'rule')} with checks."
        )
    if groups:
        output.note("--json lists every place. Where one is no breach, narrow that rule's check.")


def _annotate(linted: "Linted") -> None:
    for breach in linted.breaches:
        severity = "warning" if breach["level"] == "tell" or "commit" in breach else "error"
        message = f"{_gist(breach['rule'], 500)}\n{breach['text']}"
        click.echo(_annotation(severity, breach, message))
    broken = count(len(_by_rule(linted.breaches)), "rule")
    click.echo(f"{_breaches(len(linted.breaches))} of {broken}; {linted.facts:,} have checks.")


def _by_rule(breaches: list[Breach]) -> list[list[Breach]]:
    groups: dict[str, list[Breach]] = {}
    for breach in breaches:
        groups.setdefault(breach["ref"], []).append(breach)
    return list(groups.values())


def _print_rule(breach: Breach, remark: str) -> None:
    name = output.style(one_line(breach["ref"].removeprefix("shared:")), "cyan")
    click.echo(f"{name}  {output.style(remark, 'yellow')}" if remark else name)
    click.echo(f"  {_gist(breach['rule'], 240)}")


def _gist(content: str, width: int) -> str:
    """The start of a rule, after the heading that it stands under."""
    trail, body = outline.split(content)
    return clip(one_line(" › ".join([*trail[-1:], body])), width)


def _place(breach: Breach) -> str:
    return one_line(breach["path"]) + (f":{breach['line']}" if breach["line"] else "")


def _commits(breaches: list[Breach]) -> int:
    return len({breach["commit"] for breach in breaches})


def _breaches(number: int) -> str:
    return f"{number:,} breach{'' if number == 1 else 'es'}"


def _annotation(severity: str, breach: Breach, message: str) -> str:
    """One of GitHub's workflow commands. Its escapes keep a fact's text from starting another."""

    def escaped(text: object, signs: str) -> str:
        return re.sub(signs, lambda sign: f"%{ord(sign[0]):02X}", printable(str(text)))

    said = {"file": breach["path"], "line": breach["line"], "title": breach["ref"]}
    properties = ",".join(f"{name}={escaped(it, _IN_PROPERTY)}" for name, it in said.items() if it)
    return f"::{severity} {properties}::{escaped(message, _IN_MESSAGE)}"
