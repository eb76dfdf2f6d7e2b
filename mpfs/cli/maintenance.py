"""Commands that create a vault and look after it."""

import contextlib
import os
from typing import Any

import click

from mpfs.cli import common, layers, output
from mpfs.cli.common import command
from mpfs.errors import UsageError
from mpfs.runtime.options import COMMAND
from mpfs.text.display import count, one_line

_MOST_NAMESPACES = 12


@command("init")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False))
@click.option("--default-scope", type=common.SCOPE, help="Where new facts go; private by default.")
@click.option("--personal", is_flag=True, help="Create your own vault, which every project reads.")
def init(folder: str | None, default_scope: str | None, personal: bool) -> None:
    """Create a vault, in .mpfs unless DIR is given."""
    from mpfs.runtime.connection import connect
    from mpfs.store import layout
    from mpfs.transfer.notices import invitation
    from mpfs.vault import Vault

    path = folder or common.given("vault") or os.environ.get("MPFS_VAULT") or ".mpfs"
    if personal and (folder or default_scope):
        raise UsageError("the personal vault has one place and scope; give --personal alone")
    path = layout.personal_root() if personal else path
    is_new = not any(os.path.exists(f"{path}/{name}") for name in ("mpfs.toml", ".mpfs/mpfs.toml"))
    with Vault.init(path, default_scope=default_scope or "private", personal=personal) as vault:
        connection = connect(COMMAND, vault.path, None, output.warn)
    with contextlib.closing(connection.workspace):
        settings, found = connection.settings(), [] if personal else connection.run(invitation)
    if default_scope not in (None, settings.default_scope):
        output.warn(f"the vault exists; change default_scope in {vault.path}/mpfs.toml")
    result = {
        "vault": vault.path,
        "created": is_new,
        "default_scope": settings.default_scope,
        "knowledge": settings.knowledge_paths,
    }
    common.show(result, _print_personal if personal else lambda it: _print_init(it, found))


@command("status")
def status() -> None:
    """Show the vault's facts, health, models and settings."""
    common.show(common.vault().status(), _print_status)


@command("gc")
@click.option("--dry-run", is_flag=True, help="Only say what would be done.")
def gc(dry_run: bool) -> None:
    """Mark expired private facts, and drop old sessions."""
    common.show(common.vault().gc(dry_run=dry_run), _print_collected)


@command("reindex")
def reindex() -> None:
    """Build the indexes again from the files. Usage is kept."""
    common.show(common.vault().reindex(), _print_indexed)


def _print_init(result: dict[str, Any], found: list[str]) -> None:
    shown = output.shown_path(result["vault"])
    if not result["created"]:
        return output.line("\n".join([f"{shown} is a vault already.", *found]))
    output.line(f"Created {shown}. New facts are {result['default_scope']}.")
    if result["knowledge"]:
        documents = " and ".join(result["knowledge"])
        output.line(f"Contexts may quote {documents}; see {shown}/mpfs.toml.")
    first = found or ['Store a fact with `mpfs remember "a fact"`.']
    return output.line(
        "\n".join([*first, "Then run `mpfs setup claude-code`, or name another client."])
    )


def _print_personal(result: dict[str, Any]) -> None:
    shown = output.shown_path(result["vault"])
    if not result["created"]:
        return output.line(f"Your personal vault is {shown}.")
    output.line(f"Created your personal vault, {shown}. Every project reads it.")
    output.line('Next: mpfs remember --personal "a preference".')
    return output.line("To carry it between machines, make that folder a git repository.")


def _print_status(report: dict[str, Any]) -> None:
    for each in report["weakened"]:
        said = f"An agent has weakened {each['ref']}: {'; '.join(each['weakened'])}."
        click.echo(output.style(one_line(said), "red", bold=True))
    if report["weakened"]:
        output.line("To keep or undo that: mpfs review\n")
    scopes = ", ".join(f"{number:,} {scope}" for scope, number in report["scopes"].items())
    inactive = f"; {report['inactive']:,} deleted or expired" if report["inactive"] else ""
    largest = sorted(report["namespaces"].items(), key=lambda item: -item[1])
    namespaces = [f"{name or '(none)'} {number:,}" for name, number in largest[:_MOST_NAMESPACES]]
    if len(largest) > _MOST_NAMESPACES:
        namespaces.append(f"and {len(largest) - _MOST_NAMESPACES} more")
    overview = [
        (
            "vault",
            f"{output.shown_path(report['vault'] or 'none here')}, as agent {report['agent']}",
        ),
        ("facts", f"{report['facts']:,}: {scopes}{inactive}"),
        ("namespaces", ", ".join(namespaces) or "none"),
        ("pointer list", count(report["pointer_tokens"], "token")),
        ("knowledge", count(report["chunks"], "chunk")),
        (
            "model",
            report["model"] or f"none, so search is by words only: {report['model_problem']}",
        ),
        ("context model", _context_model(report)),
        ("tokens", report["tokenizer"]),
    ]
    if fault := report["hook_fault"]:
        overview.append(("last hook fault", "{time}, {event}: {message}".format(**fault)))
    output.table(overview, ("cyan",))
    layers.print_layers(report["layers"])
    click.echo(output.style("\nHealth", bold=True))
    health = report["health"].items()
    output.table(
        [(name, f"{it['count']:,}", it["command"] if it["count"] else "") for name, it in health],
        ("cyan",),
    )
    click.echo(output.style("\nSettings", bold=True) + f" (yours: {report['settings_file']})")
    rows = [
        (name, _setting(it["value"]), output.shown_path(it["from"]))
        for name, it in report["settings"].items()
    ]
    output.table(rows, ("cyan",))


def _context_model(report: dict[str, Any]) -> str:
    if not report["context_model"]:
        return f"none, so paraphrases are found less often: {report['context_model_problem']}"
    if report["unencoded"]:
        return f"{report['context_model']}; {report['unencoded']:,} left to read: mpfs reindex"
    return str(report["context_model"])


def _setting(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value) or "-"


def _print_collected(report: dict[str, Any]) -> None:
    marked, dropped = ("Would mark", "drop") if report["dry_run"] else ("Marked", "dropped")
    facts, sessions = (
        count(len(report["expired"]), "fact"),
        count(report["sessions"], "old session"),
    )
    output.line(f"{marked} {facts} as expired, and {dropped} {sessions}.")
    for name in report["expired"]:
        output.line(f"  {name}")


def _print_indexed(report: dict[str, Any]) -> None:
    models = " and ".join(filter(None, (report["model"], report["context_model"])))
    how = f"with {models}" if models else "by words only"
    skipped = f" Skipped {count(report['skipped'], 'file')}." if report["skipped"] else ""
    indexed = f"{count(report['facts'], 'fact')} and {count(report['chunks'], 'chunk')}"
    output.line(f"Indexed {indexed}, {how}.{skipped}")
