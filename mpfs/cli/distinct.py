"""`mpfs facts distinct`."""

from typing import Any

import click

from mpfs.cli import common, output
from mpfs.cli.common import command
from mpfs.text.display import one_line


@command("distinct")
@click.argument("a", shell_complete=common.complete_ref)
@click.argument("b", shell_complete=common.complete_ref)
@click.option("--undo", is_flag=True, help="Take the declaration back.")
def distinct(a: str, b: str, undo: bool) -> None:
    """Record that two facts both hold.

    They are no longer reported as a contradiction or as duplicates, until either is reworded.
    """
    from mpfs.contradictions.distinct import distinct as declare

    connection = common.connection()

    def as_text(result: dict[str, Any]) -> None:
        both = one_line(" and ".join(result["refs"]))
        said = "are no longer declared distinct" if undo else "both hold"
        if result["action"] == "unchanged":
            said = "were not declared distinct" if undo else "were declared distinct already"
        click.echo(f"{both} {said}.")
        if result["action"] != "unchanged" and not result["path"].startswith("private/"):
            file = connection.layout.locate(result["path"])
            output.note(f"Commit {output.shown_path(file)} for the team.")

    common.show(connection.run(declare, a, b, undo=undo), as_text)
