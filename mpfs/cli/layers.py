"""`mpfs link`, `pull` and `unlink`, and the layers in `status`."""

from typing import Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.text.display import count, one_line

_SECTIONS = {"gained": "+", "changed": " ", "lost": "-"}


@command("link")
@click.argument("name")
@click.argument("source", required=False)
@click.option("--branch", metavar="NAME", help="A branch or tag; else the default branch.")
@click.option("--subfolder", metavar="PATH", help="Where the vault is in the source.")
def link(name: str, source: str | None, branch: str | None, subfolder: str | None) -> None:
    """Read another vault beside this one, such as an organisation's.

    SOURCE is a folder, which is read in place, or anything that git can clone. The link is
    recorded in mpfs.toml. With no SOURCE, this agrees to a link that a teammate recorded.
    """
    common.show(common.vault().link(name, source, branch=branch, subfolder=subfolder), _print_link)


@command("pull")
@click.argument("name", required=False)
@click.option("--all", "of_all", is_flag=True, help="In every project on this machine.")
def pull(name: str | None, of_all: bool) -> int:
    """Update linked vaults, and show what memory gained and lost."""
    results = common.vault().pull(name, all=of_all)
    common.show(results, lambda results: _print_pulls(results, of_all=of_all))
    failed = [result for result in results if result["error"]]
    for result in failed:
        kept = "; the copy that you have stays in use" if result["from"] else ""
        output.error(one_line(f"cannot pull {_named(result, of_all)}: {result['error']}{kept}"))
    return 1 if failed else 0


@command("unlink")
@click.argument("name")
def unlink(name: str) -> None:
    """Stop reading a linked vault, and take it out of mpfs.toml."""
    common.show(common.vault().unlink(name), _print_unlink)


def print_layers(layers: list[dict[str, Any]]) -> None:
    """Print the vaults' section of `status`. A vault that is alone and in order needs none."""
    if all(each["kind"] == "nearest" and not each["lacks_merge_driver"] for each in layers):
        return
    click.echo(output.style("\nVaults", bold=True))
    output.table([(one_line(each["name"]), one_line(_state(each))) for each in layers], ("cyan",))


def _state(layer: dict[str, Any]) -> str:
    if layer["state"] == "broken":
        return f"left out: {layer['problem']}"
    if layer["state"] == "awaiting consent":
        return f"{_source(layer)} awaits your consent: mpfs link {layer['name']}"
    said = f"{count(layer['facts'], 'fact')} from {_source(layer)}"
    if layer["overridden"]:
        said += f", {layer['overridden']:,} overridden"
    if layer["pulled"]:
        said += f"; pulled {_age(layer['age_days'])}"
    if layer["lacks_merge_driver"]:
        where = "" if layer["kind"] != "personal" else " --vault personal"
        said += f"; this clone has no merge driver: mpfs setup git{where}"
    return said


def _source(layer: dict[str, Any]) -> str:
    branch = f", branch {layer['branch']}" if layer["branch"] else ""
    subfolder = f", in {layer['subfolder']}" if layer["subfolder"] else ""
    return f"{layer['source'] or output.shown_path(layer['path'])}{branch}{subfolder}"


def _age(days: float) -> str:
    if days >= 1:
        return f"{count(int(days), 'day')} ago"
    return f"{count(int(days * 24), 'hour')} ago" if days * 24 >= 1 else "within the hour"


def _print_link(layer: dict[str, Any]) -> None:
    output.line(one_line(f"Linked {layer['name']}: {_state(layer)}."))
    if layer["recorded"]:
        output.line(f"Commit mpfs.toml; each teammate then runs `mpfs link {layer['name']}`.")


def _print_unlink(result: dict[str, Any]) -> None:
    settings = output.shown_path(result["settings"])
    output.line(one_line(f"Unlinked {result['name']}, and took it out of {settings}."))


def _named(result: dict[str, Any], of_all: bool) -> str:
    where = f" in {output.shown_path(result['linked_by'])}" if of_all else ""
    return f"{result['name']}{where}"


def _print_pulls(results: list[dict[str, Any]], *, of_all: bool) -> None:
    for result in results:
        name = output.style(one_line(_named(result, of_all)), bold=True)
        if result["state"] == "awaiting consent":
            click.echo(f"{name} awaits your consent: mpfs link {result['name']}")
        elif result["state"] == "in place":
            click.echo(f"{name} is a folder, which is read as it is.")
        elif result["state"] == "pulled":
            counts = [f"{each} {len(result[each]):,}" for each in _SECTIONS if result[each]]
            click.echo(f"{name} {', '.join(counts) or 'has no change'}.")
            _print_entries(result)
    if not results:
        output.note("Nothing is linked. `mpfs link NAME SOURCE` links a vault.")


def _print_entries(result: dict[str, Any]) -> None:
    for section, mark in _SECTIONS.items():
        for entry in result[section]:
            click.echo(f"  {output.style(one_line(entry['id']), 'cyan')}  {entry['how']}")
            output.patch(output.entry_lines(mark, entry))
