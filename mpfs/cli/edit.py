"""Editing a fact's file in the user's editor. What was typed stays on disk until it is saved."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from mpfs.cli import common, output
from mpfs.cli.common import command, ref_argument
from mpfs.cli.write import print_saved
from mpfs.errors import MpfsError, RefusedError, StorageError, UsageError

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.vault import Vault


@command("edit")
@ref_argument
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False),
    help="Save this file, such as a kept draft, and open no editor.",
)
@common.allow_secret_option
def edit(ref: str, source: str | None, allow_secret: bool) -> None:
    """Edit a fact's file in $VISUAL or $EDITOR.

    The text is checked before it is saved. A broken file can be opened too.
    """
    vault = common.vault()
    if source:
        file = vault.read_file(ref)
        relative, absolute = _schema_lines(vault, file["path"])
        text = _read(source).replace(absolute, relative)
        fact = vault.edit(file["path"], text, allow_secret=allow_secret)
    else:
        fact = edit_fact(vault, ref, allow_secret)
    common.show(fact, print_saved)


def edit_fact(vault: "Vault", ref: str, allow_secret: bool) -> "Fact":
    """Open the editor until the text is saved, or the user gives up."""
    from shlex import quote

    from mpfs.review.edit import OvertakenError

    file = vault.read_file(ref)
    path, original = file["path"], file["text"]
    relative, absolute = _schema_lines(vault, path)
    draft = Draft(os.path.basename(path), original.replace(relative, absolute))
    with draft.kept(f"to save it: mpfs facts edit {quote(path)} --from {quote(draft.path)}"):
        while True:
            draft.open()
            try:
                text = _read(draft.path).replace(absolute, relative)
                return vault.edit(path, text, original=original, allow_secret=allow_secret)
            except MpfsError as error:
                if isinstance(error, OvertakenError):
                    original = error.current
                    draft.write(error.marked.replace(relative, absolute))
                if not common.is_interactive():
                    raise
                output.error(str(error))
                if not click.confirm("Open it again?", default=True, err=True):
                    raise RefusedError("nothing was changed") from None


class Draft:
    """A file to type in. It is outside the repository, so git and searches never see it."""

    def __init__(self, name: str, text: str) -> None:
        from mpfs.store import home

        self._editor = _editor()
        folder = next(home.writable("data", "drafts"), None)
        if folder is None:
            raise StorageError("no folder takes a draft; set MPFS_HOME to one that is writable")
        stem, extension = os.path.splitext(re.sub(r"[^\w.-]", "-", name))
        self.path = os.path.join(folder, f"{stem[:40]}-{os.urandom(3).hex()}{extension}")
        self._untouched = text.encode()
        self.write(text)

    def write(self, text: str) -> None:
        from mpfs.store import disk

        disk.replace(self.path, text.encode())

    def open(self) -> None:
        """Run the editor. As for git, its setting is a shell command, so it may have arguments."""
        import subprocess
        from shlex import quote

        path = f'"{self.path}"' if os.name == "nt" else quote(self.path)
        screen = None if sys.stdout.isatty() else 2  # a pipe is for our result alone
        if status := subprocess.call(f"{self._editor} {path}", shell=True, stdout=screen):
            raise RefusedError(
                f"the editor {self._editor!r} ended with status {status}, so nothing was changed"
            )

    @contextlib.contextmanager
    def kept(self, advice: str) -> Iterator[None]:
        """Remove the draft afterwards, unless that would lose something typed."""
        is_saved = False
        try:
            yield
            is_saved = True
        finally:
            with contextlib.suppress(OSError):
                with open(self.path, "rb") as file:
                    is_typed = file.read() != self._untouched
                if is_typed and not is_saved:
                    output.warn(f"your text is kept in {self.path}; {advice}")
                else:
                    os.unlink(self.path)


def _editor() -> str:
    named = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not named and not common.is_interactive():
        raise UsageError("there is no terminal to edit in; set VISUAL or EDITOR")
    return named or ("notepad" if os.name == "nt" else "vi")


def _read(path: str) -> str:
    from mpfs import limits
    from mpfs.store import disk, textfile

    return textfile.decode(disk.read(os.path.realpath(path), limits.RECORD_BYTES) or b"", path)[0]


def _schema_lines(vault: "Vault", path: str) -> tuple[str, str]:
    """How the file names its schema, and how a draft must, for completion to work in it."""
    from pathlib import Path

    name = "fact.schema.json"
    return f"$schema={'../' * path.count('/')}{name}", f"$schema={Path(vault.path, name).as_uri()}"
