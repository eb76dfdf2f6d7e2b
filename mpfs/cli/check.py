"""`mpfs check`."""

from typing import Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.errors import FileError
from mpfs.text.display import count, one_line

_COLOURS = {"error": "red", "warning": "yellow", "fixed": "green"}


@command("check")
@click.option("--fix", is_flag=True, help="Record hand edits, and follow renamed code.")
@click.option("--stale", is_flag=True, help="Fail for facts whose code has changed or gone.")
@click.option("--strict", is_flag=True, help="Fail for warnings too.")
def check(fix: bool, stale: bool, strict: bool) -> int:
    """Find broken, doubled and unsafe facts. Fit for CI.

    It exits 1 if it finds an error. Only --fix changes files.
    """
    from mpfs.review import check as checking
    from mpfs.store.layout import find

    layout = find(common.given("vault"))
    try:
        findings = common.vault().check(fix=fix, stale=stale)
    except FileError as error:
        if error.kind != "settings":
            raise
        findings = [checking.settings_finding(layout, error)]

    def as_text(listed: list[dict[str, Any]]) -> None:
        for finding in listed:
            _print(finding, output.shown_path(checking.file_of(layout, finding)))
        output.note(_tally([finding["severity"] for finding in listed]))

    common.show(findings, as_text)
    failing = ("error", "warning") if strict else ("error",)
    return any(finding["severity"] in failing for finding in findings)


def _print(finding: dict[str, Any], file: str) -> None:
    """As compilers do, so that editors and CI logs link to the line."""
    place = one_line(f"{file}:{finding['line']}" if finding["line"] else file)
    severity = output.style(finding["severity"], _COLOURS[finding["severity"]], bold=True)
    code = output.style(f"[{finding['code']}]", dim=True)
    click.echo(f"{place}: {severity}: {one_line(finding['message'])} {code}")


def _tally(severities: list[str]) -> str:
    parts = [count(n, kind) for kind in ("error", "warning") if (n := severities.count(kind))]
    fixed = f"; {severities.count('fixed'):,} fixed" if "fixed" in severities else ""
    return f"{', '.join(parts) or 'No problems'}{fixed}."
