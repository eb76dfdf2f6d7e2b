"""Commands that change facts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command, options, ref_argument
from mpfs.errors import UsageError
from mpfs.model.schema import OPTIONAL, Field

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.vault import Vault

allow_secret_option = click.option(
    "--allow-secret", is_flag=True, help="Commit text that looks like a credential."
)
_confirm_option = click.option("--confirm", is_flag=True, help="Do not ask.")
_BY_KIND: dict[str, dict[str, Any]] = {
    "keywords": {"multiple": True},
    "paths": {"multiple": True, "type": click.Path()},
    "fraction": {"metavar": "0..1"},
    "days": {"metavar": "DAYS"},
    "day": {"metavar": "DATE"},
    "boolean": {"default": None},
}


def _field_option(name: str, field: Field) -> common.Decorator:
    flag = name.replace("_", "-")
    spelled = f"--{flag}/--no-{flag}" if field.kind == "boolean" else f"--{flag}"
    return click.option(spelled, help=field.help, **_BY_KIND.get(field.kind, {}))


_field_options = options(*map(_field_option, OPTIONAL, OPTIONAL.values()), allow_secret_option)
_place_options = options(
    click.option("--scope", help="private, shared or protected; or a namespace such as user/."),
    click.option("--namespace", help="The folder to put it in."),
)


def write(change: Callable[["Vault"], "Fact"]) -> None:
    common.show(change(common.vault()), print_saved)


def print_saved(fact: "Fact") -> None:
    """Say where the fact went, and what its writer may want to do next."""
    from shlex import quote

    place = common.shown_file(fact)
    detail = {"updated": f"version {fact.version}", "confirmed": f"confidence {fact.confidence}"}
    remark = f" ({detail[fact.action]})" if fact.action in detail else ""
    is_demoted = (fact.action, fact.scope) == ("promoted", "private")
    action = "Moved" if is_demoted else (fact.action or "saved").capitalize()
    click.echo(f"{output.style(action, 'green')} {output.style(place, bold=True)}{remark}")
    mpfs = "mpfs" + "".join(
        f" --{name} {quote(common.given(name))}"
        for name in ("vault", "agent")
        if common.given(name)
    )
    if fact.scope == "private" and fact.action in ("added", "updated", "confirmed"):
        output.line(
            f"It is private. To share it: {mpfs} facts promote {quote(fact.id)} --scope shared"
        )
    if fact.action == "updated" and fact.status != "active":
        output.line(f"It stays out of results until: {mpfs} facts restore {quote(fact.ref)}")
    if fact.action == "deleted":
        output.line(f"To undo: {mpfs} facts restore {quote(fact.ref)}")
    if fact.suggested_about:
        flags = " ".join(f"--about {quote(path)}" for path in fact.suggested_about)
        output.line(
            f"To be told when its code changes: {mpfs} facts update {quote(fact.ref)} {flags}"
        )


def _values(given: dict[str, Any]) -> dict[str, Any]:
    """A repeatable option that was not used leaves its field alone."""
    given["about"] = tuple(path for each in given["about"] for path in each.split(","))
    return {name: (list(it) or None) if type(it) is tuple else it for name, it in given.items()}


@command("remember")
@click.argument("text", nargs=-1, required=True)
@_place_options
@_field_options
def remember(text: tuple[str, ...], **given: Any) -> None:
    """Store a fact, or update the one with the same key.

    TEXT may be - for standard input. Stating a known fact again raises its confidence.
    """
    write(lambda vault: vault.remember(common.text_of(text), **_values(given)))


@command("add")
@click.option("--content", required=True, help="The fact; - for standard input.")
@_place_options
@_field_options
def add(content: str, **given: Any) -> None:
    """Store a fact, as `remember` does."""
    write(lambda vault: vault.remember(common.text_of(content), **_values(given)))


@command("update")
@ref_argument
@click.option("--content", help="The new text; - for standard input.")
@_field_options
def update(ref: str, content: str | None, **given: Any) -> None:
    """Change some of a fact's fields. An empty value removes one."""
    text = content and common.text_of(content)
    write(lambda vault: vault.update(ref, content=text, **_values(given)))


@command("forget")
@click.argument("key", shell_complete=common.complete_ref)
def forget(key: str) -> None:
    """Delete a fact; it can be restored. KEY is any REF."""
    write(lambda vault: vault.forget(key))


@command("delete")
@ref_argument
@_confirm_option
def delete(ref: str, confirm: bool) -> None:
    """Delete a fact; it can be restored."""
    common.confirmed(confirm, f"Delete {ref}")
    write(lambda vault: vault.forget(ref))


@command("restore")
@click.argument("ref", required=False, shell_complete=common.complete_ref)
@click.option("--missing", is_flag=True, help="Restore private facts whose files have gone.")
def restore(ref: str | None, missing: bool) -> None:
    """Bring back a deleted or expired fact."""
    if missing == (ref is not None):
        raise UsageError("give either a REF or --missing")
    if ref is not None:
        return write(lambda vault: vault.restore(ref))
    vault = common.vault()

    def print_all(facts: list["Fact"]) -> None:
        for fact in facts:
            print_saved(fact)
        if not facts:
            output.note("No private fact is missing.")

    return common.show(vault.restore_missing(), print_all)


@command("purge")
@ref_argument
@_confirm_option
def purge(ref: str, confirm: bool) -> None:
    """Remove a fact and its history for good."""
    sure = common.confirmed(confirm, f"Remove {ref} and its history for good")
    write(lambda vault: vault.purge(ref, confirm=sure))


@command("move")
@ref_argument
@click.argument("new_id", metavar="ID")
def move(ref: str, new_id: str) -> None:
    """Give a fact another id. One that ends in / is a folder."""
    write(lambda vault: vault.move(ref, new_id))


@command("promote")
@ref_argument
@click.option("--scope", type=common.SCOPE, required=True, help="Where it goes.")
@click.option("--replace", is_flag=True, help="Overwrite a fact with that id there.")
@click.option("--confirm", is_flag=True, help="Take a committed fact away from the team.")
@allow_secret_option
def promote(ref: str, **given: Any) -> None:
    """Move a fact to another scope."""
    write(lambda vault: vault.promote(ref, **given))


@command("verify")
@ref_argument
def verify(ref: str) -> None:
    """Confirm that a fact holds for its code as it is now."""
    write(lambda vault: vault.verify(ref))
