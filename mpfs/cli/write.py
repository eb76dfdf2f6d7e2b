"""Commands that change facts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import allow_secret_option, command, confirm_option, options, ref_argument
from mpfs.errors import UsageError
from mpfs.model.schema import OPTIONAL, Field
from mpfs.text.display import clip, count, one_line

if TYPE_CHECKING:
    from mpfs.model.fact import Fact

_more_refs_argument = click.argument(
    "more", metavar="[REF]...", nargs=-1, shell_complete=common.complete_ref
)
_DESTINATION = click.Choice([*common.SCOPE.choices, "personal"], case_sensitive=False)
_BY_KIND: dict[str, dict[str, Any]] = {
    "keywords": {"multiple": True},
    "paths": {"multiple": True, "type": click.Path()},
    "globs": {"multiple": True, "metavar": "GLOB"},
    "commands": {"multiple": True, "metavar": "PATTERN"},
    "checks": {"metavar": "YAML|@FILE|-"},
    "errors": {"multiple": True, "metavar": "TEXT|-"},
    "fraction": {"metavar": "0..1"},
    "days": {"metavar": "DAYS"},
    "day": {"metavar": "DATE"},
    "boolean": {"default": None},
}


def _field_option(name: str, field: Field) -> common.Decorator:
    flag = name.replace("_", "-")
    spelled = f"--{flag}/--no-{flag}" if field.kind == "boolean" else f"--{flag}"
    return click.option(spelled, help=field.help, **_BY_KIND.get(field.kind, {}))


_field_options = options(
    *map(_field_option, OPTIONAL, OPTIONAL.values()),
    click.option(
        "--replaces", multiple=True, metavar="REF", help="A fact to delete in its favour."
    ),
    allow_secret_option,
)
_place_options = options(
    click.option("--scope", help="private, shared or protected; or a namespace such as user/."),
    click.option("--namespace", help="The folder to put it in."),
    click.option("--personal", is_flag=True, help="Put it in your own vault, for every project."),
)


def _refs_of(given: tuple[str, ...]) -> list[str]:
    """REFs, where `-` stands for the lines of standard input."""
    lines = common.text_of("-").split("\n") if "-" in given else []
    return [*(ref for ref in given if ref != "-"), *filter(None, map(str.strip, lines))]


def _write_all(action: str, named: tuple[str, ...], refs: list[str], **given: Any) -> None:
    """Change facts together and print them. One REF gives one fact; several, or `-`, a list."""
    facts = common.vault().bulk(action, refs, **given)
    if len(named) == 1 and named != ("-",):
        common.show(facts[0], print_saved)
    else:
        common.show(facts, _print_all)


def _print_all(facts: list["Fact"]) -> None:
    if len(facts) == 1:
        print_saved(facts[0])
        return
    for fact in facts:
        click.echo(_outcome(fact))
    if not facts:
        output.note("No REF was given, so nothing was changed.")
    elif facts[0].action == "deleted":
        output.line(
            f"To undo, give the same {count(len(facts), 'REF')} to: {_mpfs()} facts restore"
        )


def print_saved(fact: "Fact") -> None:
    """Say where the fact went, and what its writer may want to do next."""
    click.echo(_outcome(fact))
    for line in _advice(fact):
        output.line(line)
    if fact.similar or fact.replaced:
        from mpfs.contradictions import similar

        mpfs = _mpfs().replace("{", "{{").replace("}", "}}")
        retire = f"run `{mpfs} forget {{ref}}`, or pass --replaces next time"
        for line in similar.advice(fact, retire, f"run `{mpfs} facts distinct {{ref}} {{own}}`"):
            output.note(line)


def _outcome(fact: "Fact") -> str:
    place = common.shown_file(fact)
    detail = {"updated": f"version {fact.version}", "confirmed": f"confidence {fact.confidence}"}
    remark = f" ({detail[fact.action]})" if fact.action in detail else ""
    is_demoted = fact.action == "promoted" and (fact.scope == "private" or fact.vault == "personal")
    action = "Moved" if is_demoted else (fact.action or "saved").capitalize()
    return f"{output.style(action, 'green')} {output.style(place, bold=True)}{remark}"


def _advice(fact: "Fact") -> Iterator[str]:
    from shlex import quote

    mpfs = _mpfs()
    if fact.scope == "private" and fact.action in ("added", "updated", "confirmed"):
        name = quote(output.name_of(fact))
        yield f"It is private. To share it: {mpfs} facts promote {name} --scope shared"
    if fact.action == "updated" and fact.status != "active":
        yield f"It stays out of results until: {mpfs} facts restore {quote(fact.ref)}"
    if fact.action == "deleted":
        yield f"To undo: {mpfs} facts restore {quote(fact.ref)}"
    if fact.on_error and fact.action in ("added", "updated"):
        from mpfs.delivery import render

        yield from render.errors_kept(fact)
    if fact.trial:
        from mpfs.checks import trial

        yield from trial.summary(fact.trial)
    if fact.suggested_about:
        flags = " ".join(f"--about {quote(path)}" for path in fact.suggested_about)
        when = "only when the part that it names" if fact.about else "when its code"
        yield f"To be told {when} changes: {mpfs} facts update {quote(fact.ref)} {flags}"


def _mpfs() -> str:
    """The command, with the options that chose this vault and caller."""
    from shlex import quote

    named = (name for name in ("vault", "agent") if common.given(name))
    return "mpfs" + "".join(f" --{name} {quote(common.given(name))}" for name in named)


def _values(given: dict[str, Any]) -> dict[str, Any]:
    """The options as the API takes them. A repeatable one that is unused leaves its field alone."""
    from mpfs.text import globs

    given["about"] = tuple(path for each in given["about"] for path in globs.split(each))
    given["on_error"] = tuple(map(common.text_of, given["on_error"]))
    given["checks"] = given["checks"] and common.text_or_file(given["checks"])
    return {name: (list(it) or None) if type(it) is tuple else it for name, it in given.items()}


@command("remember")
@click.argument("text", nargs=-1, required=True)
@_place_options
@_field_options
def remember(text: tuple[str, ...], **given: Any) -> None:
    """Store a fact, or update the one with the same key.

    TEXT may be - for standard input. Stating a known fact again raises its confidence.
    """
    common.show(common.vault().remember(common.text_of(text), **_values(given)), print_saved)


@command("add")
@click.option("--content", required=True, help="The fact; - for standard input.")
@_place_options
@_field_options
def add(content: str, **given: Any) -> None:
    """Store a fact, as `remember` does."""
    common.show(common.vault().remember(common.text_of(content), **_values(given)), print_saved)


@command("update")
@ref_argument
@_more_refs_argument
@click.option("--content", help="The new text; - for standard input.")
@_field_options
@click.option("--add-keyword", "add_keywords", multiple=True, help="Add one to those it has.")
@click.option("--remove-keyword", "remove_keywords", multiple=True, help="Remove just this one.")
def update(ref: str, more: tuple[str, ...], content: str | None, **given: Any) -> None:
    """Change some fields of one or more facts. An empty value removes one.

    A REF of - reads one a line from standard input. All facts change, or none.
    """
    named = (ref, *more)
    if content == "-" and "-" in named:
        raise UsageError("standard input can hold the REFs or the content, but not both")
    text = content and common.text_of(content)
    _write_all("update", named, _refs_of(named), content=text, **_values(given))


@command("forget")
@click.argument("key", shell_complete=common.complete_ref)
def forget(key: str) -> None:
    """Delete a fact; it can be restored. KEY is any REF."""
    common.show(common.vault().forget(key), print_saved)


@command("delete")
@ref_argument
@_more_refs_argument
@confirm_option
def delete(ref: str, more: tuple[str, ...], confirm: bool) -> None:
    """Delete facts; they can be restored.

    A REF of - reads one a line from standard input. All facts are deleted, or none.
    """
    refs = _refs_of((ref, *more))
    if refs:
        common.confirm(confirm, f"Delete {count(len(refs), 'fact') if refs[1:] else refs[0]}")
    _write_all("delete", (ref, *more), refs)


@command("restore")
@click.argument("ref", required=False, shell_complete=common.complete_ref)
@_more_refs_argument
@click.option("--missing", is_flag=True, help="Restore facts that have gone and that git lacks.")
def restore(ref: str | None, more: tuple[str, ...], missing: bool) -> None:
    """Bring back deleted or expired facts.

    A REF of - reads one a line from standard input. All facts are restored, or none.
    """
    if missing == (ref is not None):
        raise UsageError("give either a REF or --missing")
    if ref is not None:
        return _write_all("restore", (ref, *more), _refs_of((ref, *more)))

    def print_all(facts: list["Fact"]) -> None:
        for fact in facts:
            print_saved(fact)
        if not facts:
            output.note("No private fact is missing.")

    return common.show(common.vault().restore_missing(), print_all)


@command("purge")
@ref_argument
@confirm_option
def purge(ref: str, confirm: bool) -> None:
    """Remove a fact and its history for good."""
    common.confirm(confirm, f"Remove {ref} and its history for good")
    common.show(common.vault().purge(ref, confirm=True), print_saved)


@command("move")
@ref_argument
@click.argument("new_id", metavar="ID")
def move(ref: str, new_id: str) -> None:
    """Give a fact another id. One that ends in / is a folder."""
    common.show(common.vault().move(ref, new_id), print_saved)


@command("promote")
@ref_argument
@_more_refs_argument
@click.option("--scope", type=_DESTINATION, required=True, help="Where it goes.")
@click.option("--replace", is_flag=True, help="Overwrite a fact with that id there.")
@click.option("--confirm", is_flag=True, help="Take a committed fact away from the team.")
@allow_secret_option
def promote(ref: str, more: tuple[str, ...], **given: Any) -> None:
    """Move facts to another scope.

    A REF of - reads one a line from standard input. All facts move, or none.
    """
    _write_all("promote", (ref, *more), _refs_of((ref, *more)), **given)


@command("verify")
@ref_argument
@_more_refs_argument
def verify(ref: str, more: tuple[str, ...]) -> None:
    """Confirm that facts hold for their code as it is now.

    A REF of - reads one a line from standard input. All facts are verified, or none.
    """
    _write_all("verify", (ref, *more), _refs_of((ref, *more)))


@command("distinct")
@click.argument("a", shell_complete=common.complete_ref)
@click.argument("b", shell_complete=common.complete_ref)
@click.option("--undo", is_flag=True, help="Take the declaration back.")
def distinct(a: str, b: str, undo: bool) -> None:
    """Record that two facts both hold.

    They are no longer reported as a contradiction or as duplicates, until either is reworded.
    """

    def as_text(result: dict[str, Any]) -> None:
        both = one_line(" and ".join(result["refs"]))
        said = "are no longer declared distinct" if undo else "both hold"
        if result["action"] == "unchanged":
            said = "were not declared distinct" if undo else "were declared distinct already"
        click.echo(f"{both} {said}.")
        if result["action"] != "unchanged" and not result["path"].startswith("private/"):
            file = common.connection().layout.locate(result["path"])
            output.note(f"Commit {output.shown_path(file)} for the team.")

    common.show(common.vault().distinct(a, b, undo=undo), as_text)


@command("narrow")
@click.argument("refs", metavar="[REF]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show what would change.")
def narrow(refs: tuple[str, ...], dry_run: bool) -> None:
    """Anchor facts to the definitions or lines that they name, in place of whole files.

    With no REF, every fact. One whose text names no part of its file is left alone.
    """
    narrowed = common.vault().narrow(list(refs), dry_run=dry_run)
    common.show(narrowed, lambda entries: _print_narrowed(entries, dry_run))


def _print_narrowed(entries: list[dict[str, Any]], dry_run: bool) -> None:
    for entry in entries:
        mark = "  [stale]" if entry["stale"] else ""
        click.echo(f"{output.style(one_line(entry['ref']), 'cyan')}{mark}")
        click.echo(f"  {clip(one_line(entry['content']), 200)}")
        click.echo(f"  {output.shown_value(entry['from'])} → {output.shown_value(entry['to'])}")
    if entries:
        click.echo(f"{'Would narrow' if dry_run else 'Narrowed'} {count(len(entries), 'fact')}.")
    else:
        output.note("Nothing to narrow: no fact about a whole file names a part of it.")
