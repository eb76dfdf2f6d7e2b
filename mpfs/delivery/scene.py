"""A moment as it bears on the vault: its files and commands, and the facts that it may be given."""

import functools
import os
import re

from mpfs.delivery.moment import Moment
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere
from mpfs.lookup.triggers import Applying, is_for_other_files
from mpfs.model.fields import is_active
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text import outline, shell
from mpfs.transfer import stamp

_MOST_NAMED = 20
_READ_CHARS = 4_000
_STILL_THERE = 0.7  # of a rule's words
_ORDER = r"(?i)\b(?:always|never|must|shall|do not|don't|only|required?|forbidden|avoid|prefer)\b"


class Scene:
    def __init__(self, request: Request, moment: Moment) -> None:
        self.request, self.moment = request, moment
        self.commands = shell.simple_commands(moment.command)
        top = request.layout.project
        self.files = arguments.project_paths("files", [*moment.files], top, strict=False)
        """Those that a tool is using."""
        self.paths = list(dict.fromkeys([*self.files, *self._named_files()]))
        """And those that the prompt or the command names."""
        self.only = everywhere(request, files=self.paths)
        self.loaded = set(moment.loaded)
        self._file_words: dict[str, set[str]] = {}

    @functools.cached_property
    def applying(self) -> Applying:
        return Applying(self.request, self.only)

    def is_live(self, row: Row) -> bool:
        return (
            is_active(row.fields)
            and row.audience in self.only.audiences
            and row.n not in self.only.without
        )

    def is_loaded(self, row: Row) -> bool:
        """Whether the client has read this rule in the file that it was imported from."""
        is_read = row.fields.get("source") in self.loaded and not row.is_outside
        return is_read and is_as_imported(row) and self._is_in_its_file(row)

    def _is_in_its_file(self, row: Row) -> bool:
        """A file may have been cut down since the import. A rule that was reworded still counts."""
        from mpfs.transfer.formats import rule_files

        source, top = row.fields["source"], self.request.layout.project
        if source not in self._file_words:
            self._file_words[source] = _words(rule_files.text_of(source, top))
        said = _words(outline.split(row.fields["content"])[1])
        return len(said & self._file_words[source]) >= _STILL_THERE * len(said)

    def may_retrieve(self, row: Row) -> bool:
        return not self.is_loaded(row) and not is_for_other_files(row, self.paths)

    def _named_files(self) -> list[str]:
        """Words that are the path of a file, or of a new one in a folder that exists."""
        top = self.request.layout.project
        words = re.findall(r"[\w.@/\[\]-]+", self.moment.prompt[:_READ_CHARS])
        words += [word for each in self.commands for word in each[1:] if len(word) < 500]
        likely = (w.strip("@").rstrip(".") for w in words if re.search(r"\w[./]\w|\w/$", w))
        found = []
        for word in list(dict.fromkeys(likely))[:_MOST_NAMED]:
            path = os.path.join(top, word)
            is_new = re.search(r"/[^/]+\.\w+$", word) and os.path.isdir(os.path.dirname(path))
            if "\0" not in word and (is_new or os.path.lexists(path)):
                found.append(os.path.normpath(path))
        return arguments.project_paths("files", found, top, strict=False)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def is_as_imported(row: Row) -> bool:
    """Whether an import wrote this text, in this release or one before stamps."""
    if outline.STAMP in row.fields:
        return not stamp.is_edited(row.fields)
    return "seq" in row.fields and "version" not in row.fields


def is_order(row: Row) -> bool:
    """Whether its English reads as an order. That only helps a fact; no language is left out."""
    return re.search(_ORDER, row.fields["content"]) is not None
