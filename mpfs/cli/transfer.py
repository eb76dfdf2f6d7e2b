"""Commands that bring memory in and take it out."""

import os
import sys
from collections import Counter
from typing import Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.errors import UsageError
from mpfs.text.budget import first_few
from mpfs.text.display import count, to_json

_MOST_LISTED = 20
_EXPORT_OPTIONS = {
    "jsonl": {"output", "scope", "namespace", "history"},
    "agents-md": {"output", "budget", "check"},
    "rules": {"client", "check"},
}


class _Files(click.Argument):
    """The files to import, which are required except with `--sync`."""

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        if ctx.params.get("sync") is True and self.value_is_missing(value):
            return ()
        return super().process_value(ctx, value)


@command("import")
@click.argument("files", metavar="FILE...", cls=_Files, nargs=-1, required=True, type=click.Path())
@click.option(
    "--sync",
    is_flag=True,
    is_eager=True,
    help="Also update reworded rules, and delete removed ones.",
)
@click.option("--scope", type=common.SCOPE, help="Where the facts go, whatever the records say.")
@click.option("--dry-run", is_flag=True, help="Only say what would be done.")
@common.allow_secret_option
def import_(files: tuple[str, ...], **how: Any) -> int:
    """Read facts from rule files, notes, JSON and other memory tools.

    FILE is an AGENTS.md, CLAUDE.md or other client's rule file, . for all of the repository's, a
    folder of Markdown notes, JSON Lines, JSON, the MCP memory server's memory.jsonl, a mem0 export,
    or - for standard input. Running it again changes nothing. A bad record is named and left out,
    and the exit status is then 1. With --sync and no FILE, every imported file is read again.
    """
    given = [sys.stdin.buffer if file == "-" else file for file in files]
    report = common.vault().import_files(given, **how)
    _warn_of(report["failed"], "")
    common.show(report, lambda shown: _print_report(shown, how["sync"]))
    return 1 if report["failed"] else 0


@command("export")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "agents-md", "rules"]),
    default="jsonl",
    help="Every fact as JSON Lines (the default), the top shared facts in an AGENTS.md, "
    "or all of them as clients' rule files.",
)
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(dir_okay=False),
    help="The file to write; else standard output, or the project's AGENTS.md.",
)
@click.option("--scope", help="jsonl: only this scope.")
@click.option("--namespace", help="jsonl: only this namespace.")
@click.option("--history", is_flag=True, default=None, help="jsonl: with each fact's history.")
@click.option("--budget", type=common.COUNT, help="agents-md: most tokens; 2000 by default.")
@click.option(
    "--client",
    metavar="NAME",
    multiple=True,
    help="rules: claude-code, codex, gemini, cursor, vscode or copilot. Repeat it for each.",
)
@click.option(
    "--check", is_flag=True, default=None, help="agents-md, rules: only fail if out of date."
)
def export(kind: str, path: str | None, **options: Any) -> int:
    """Write facts as JSON Lines, an AGENTS.md or rule files."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if misplaced := sorted({*given, *(["output"] if path else [])} - _EXPORT_OPTIONS[kind]):
        raise UsageError(f"--{misplaced[0]} does not go with --format {kind}")
    if kind == "jsonl":
        _write_records(common.vault().export(**given), path)
        return 0
    if kind == "rules":
        result = common.vault().export_rules(given.get("client"), check="check" in given)
    else:
        result = common.vault().export_agents_md(path, **given)
    show = _print_rule_files if kind == "rules" else _print_block
    is_behind = result["changed"] and "check" in given
    common.show(result, lambda shown: show(shown, is_behind))
    return int(is_behind)


def _write_records(records: list[dict[str, Any]], path: str | None) -> None:
    from mpfs.store import disk, paths

    if common.given("json"):
        data = (to_json(records, indent=2) + "\n").encode()
    else:
        data = "".join(to_json(record) + "\n" for record in records).encode()
    if path in (None, "-"):
        click.echo(data, nl=False)  # as bytes, so UTF-8 whatever the console's code page
        return
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file; leave --output out, and redirect")
    real = paths.resolve(path, common.connection().layout.project)
    disk.replace(real, data)
    output.note(f"Wrote {count(len(records), 'fact')} to {path}.")
    _warn_of_exposure(records, real, path)


def _warn_of_exposure(records: list[dict[str, Any]], real: str, path: str) -> None:
    """Warn if private facts were written into a checkout, as `git add -A` would publish them."""
    from mpfs.store import gitrun

    if not (private := sum(record["scope"] == "private" for record in records)):
        return
    folder, name = os.path.split(real)
    if gitrun.attempt(folder, "ls-files", "--cached", "--others", "--exclude-standard", "--", name):
        output.warn(
            f"{path} holds {count(private, 'private fact')}, and git does not ignore it; "
            "move it out of the repository, or add it to .gitignore"
        )


def _print_block(result: dict[str, Any], is_behind: bool) -> None:
    path = output.shown_path(result["path"])
    if is_behind:
        return output.line(f"{path} is out of date; run this again without --check.")
    state = f"Wrote {path}" if result["changed"] else f"{path} is up to date"
    rest = f"; {result['omitted']:,} did not fit the budget" if result["omitted"] else ""
    return output.line(f"{state}: {count(result['facts'], 'shared fact')}{rest}.")


def _print_rule_files(result: dict[str, Any], is_behind: bool) -> None:
    for file in result["files"]:
        if file["action"] != "unchanged":
            output.line(f"{'would be ' if is_behind else ''}{file['action']}  {file['path']}")
    state = "Exported" if result["changed"] else "Up to date:"
    summary = f"{state} {count(result['facts'], 'shared fact')} for {', '.join(result['clients'])}."
    output.line("Out of date; run this again without --check." if is_behind else summary)
    if omitted := result["omitted"]:
        output.note(f"Left out, as they come only on request: {first_few(omitted, 3)}.")


def _print_report(report: dict[str, Any], is_sync: bool) -> None:
    due = {entry["ref"]: _when_due(entry) for entry in report["inferred"]}
    changed = [
        (action, ref) for action in ("added", "updated", "deleted") for ref in report[action]
    ]
    listed = changed if report["dry_run"] else changed[:_MOST_LISTED]
    rows = [(action, *ref.split(":", 1), due.get(ref, "")) for action, ref in listed]
    output.table(rows, [None, "scope"])
    if len(changed) > len(listed):
        output.line(f"and {len(changed) - len(listed):,} more")
    _warn_of(report["skipped"], "skipped ")
    actions = ["added", "updated", "unchanged", "skipped", "failed"]
    if is_sync or report["deleted"]:
        actions.insert(2, "deleted")
    totals = ", ".join(f"{len(report[action]):,} {action}" for action in actions)
    output.line(f"Dry run, nothing written: {totals}." if report["dry_run"] else f"{totals}.")
    _print_inferred(report["inferred"])
    if report["added"] and all(ref.startswith("private:") for ref in report["added"]):
        output.note("They are private. Share one with `mpfs facts promote REF --scope shared`.")
    if (report["added"] or report["updated"]) and not report["dry_run"] and not is_sync:
        from mpfs.transfer import notices

        for advice in common.connection().run(notices.advice):
            output.note(advice)


def _when_due(entry: dict[str, Any]) -> str:
    parts = ["always"] if entry.get("always") else []
    for name, word in (("applies_to", "for"), ("before", "before")):
        parts += [f"{word} {first_few(entry[name], 3)}"] if name in entry else []
    return "; ".join(parts)


def _print_inferred(inferred: list[dict[str, Any]]) -> None:
    if always := sum("always" in entry for entry in inferred):
        output.line(f"Always given: {count(always, 'rule')}.")
    for name, lead in (("applies_to", "Given for files"), ("before", "Given before commands")):
        having = [entry[name] for entry in inferred if name in entry]
        values = Counter(value for each in having for value in each)
        if having:
            common_ones = first_few([value for value, _ in values.most_common()], 5)
            output.line(f"{lead}: {count(len(having), 'rule')} ({common_ones}).")


def _warn_of(left_out: list[dict[str, Any]], lead: str) -> None:
    for entry in left_out[:_MOST_LISTED]:
        place = f"{entry['file']}:{entry['line']}" if entry["line"] else entry["file"]
        output.warn(f"{lead}{place}: {entry['reason']}")
    if len(left_out) > _MOST_LISTED:
        output.warn(f"{lead}and {len(left_out) - _MOST_LISTED:,} more; --json lists them all")
