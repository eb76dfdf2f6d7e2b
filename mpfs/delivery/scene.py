"""A moment as it bears on the vault: its files and commands, and the facts that it may be given."""

import functools
import itertools
import os
import re
from collections.abc import Iterable

from mpfs.checks.guard import ToolCall
from mpfs.delivery.moment import Moment
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere
from mpfs.lookup.triggers import Applying, is_for_other_files
from mpfs.model.fields import is_active
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text import outline, shell, wording
from mpfs.transfer import stamp

_MOST_NAMED = 20
_MOST_TOUCHED = 200
_READ_CHARS = 4_000
_STILL_THERE = 0.7  # of a rule's words
_ORDER = r"(?i)\b(?:always|never|must|shall|do not|don't|only|required?|forbidden|avoid|prefer)\b"


class Scene:
    def __init__(self, request: Request, moment: Moment) -> None:
        self.request, self.moment = request, moment
        top, line, how = (
            request.layout.project,
            moment.command,
            {"powershell": moment.is_powershell},
        )
        self.commands = shell.simple_commands(line, **how)
        touched = shell.touched(line, moment.folder or top, **how)[:_MOST_TOUCHED]
        self._written = self._inside(it.path for it in touched if it.how == "write")
        self._removed = self._inside(it.path for it in touched if it.how == "remove")
        self.changed = [*self._written, *self._removed]
        """The paths that the command writes or removes."""
        printed = (it.path for it in touched if it.how == "read" and os.path.isfile(it.path))
        self.files = self._inside([*moment.files, *printed, *self.changed])
        """Those that a tool is using."""
        named = [it.path for it in touched if _may_be_a_path(it.path, top)] + self._in_prompt()
        self.paths = self._inside([*self.files, *named[:_MOST_NAMED]])
        """And those that the prompt or the command names. Some may be folders."""
        self.only = everywhere(request, files=self.paths)
        self.loaded = set(moment.loaded)
        self._file_words: dict[str, set[str]] = {}

    @functools.cached_property
    def applying(self) -> Applying:
        return Applying(self.request, self.only)

    @functools.cached_property
    def due_before(self) -> list[tuple[Row, str]]:
        return self.applying.before(self.commands)

    @functools.cached_property
    def call(self) -> ToolCall:
        """The tool's call as checks see it."""
        moment = self.moment
        edits = [
            edit._replace(path=path, source="".join(self._inside([edit.source])))
            for edit in moment.edits
            for path in self._inside([edit.path])
        ]
        return ToolCall(
            moment.call, edits, moment.command, moment.is_powershell, self._written, self._removed
        )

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
            self._file_words[source] = set(wording.words(rule_files.text_of(source, top)))
        said = set(wording.words(outline.split(row.fields["content"])[1]))
        return len(said & self._file_words[source]) >= _STILL_THERE * len(said)

    def may_retrieve(self, row: Row) -> bool:
        return not self.is_loaded(row) and not is_for_other_files(row, self.paths)

    def _in_prompt(self) -> list[str]:
        words = re.findall(r"[\w.@/\[\]-]+", self.moment.prompt[:_READ_CHARS])
        likely = (w.strip("@").rstrip(".") for w in words if re.search(r"\w[./]\w|\w/$", w))
        top = self.request.layout.project
        whole = (os.path.normpath(os.path.join(top, word)) for word in dict.fromkeys(likely))
        return [
            path for path in itertools.islice(whole, _MOST_TOUCHED) if _may_be_a_path(path, top)
        ]

    def _inside(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths that are in the repository, each once and from its top."""
        top = self.request.layout.project
        found = arguments.project_paths("files", [*paths], top, strict=False)
        return [path for path in dict.fromkeys(found) if path != "."]


def _may_be_a_path(path: str, top: str) -> bool:
    """Whether it exists, or could be a new file in a folder that does. `a.b` alone is not one."""
    folder, name = os.path.split(path)
    is_new = re.fullmatch(r".+\.\w+", name) and folder != top and os.path.isdir(folder)
    return bool(is_new) or os.path.lexists(path)


def is_as_imported(row: Row) -> bool:
    """Whether an import wrote this text, in this release or one before stamps."""
    if outline.STAMP in row.fields:
        return not stamp.is_edited(row.fields)
    return "seq" in row.fields and "version" not in row.fields


def is_order(row: Row) -> bool:
    """Whether its English reads as an order. That only helps a fact; no language is left out."""
    return re.search(_ORDER, row.fields["content"]) is not None
