"""A moment as it bears on the vault: its files and commands, and the facts that it may be given."""

import functools
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from mpfs.checks.guard import ToolCall
from mpfs.delivery.loaded import Loaded
from mpfs.delivery.moment import Moment
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere
from mpfs.lookup.triggers import Applying, is_for_other_files
from mpfs.model.fields import is_active
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import globs, shell

_MOST_NAMED = 20
_MOST_TOUCHED = 200
_READ_CHARS = 4_000


class Earlier(Protocol):
    """What a scene needs to know of its conversation so far."""

    loaded: list[str]
    places: list[str]
    owed_files: list[str]

    def vaults_waiting(self) -> Sequence[str]: ...


class Scene:
    def __init__(self, request: Request, moment: Moment, earlier: Earlier | None = None) -> None:
        self.request, self.moment = request, moment
        top = request.layout.project
        self._folder = moment.folder or top
        self.commands = shell.simple_commands(moment.command, powershell=moment.is_powershell)
        touched = shell.touched(moment.command, self._folder, powershell=moment.is_powershell)
        del touched[_MOST_TOUCHED:]
        self._written = self._inside(it.path for it in touched if it.how == "write")
        self._removed = self._inside(it.path for it in touched if it.how == "remove")
        self.changed = [*self._written, *self._removed]
        """The paths that the command writes or removes."""
        printed = (it.path for it in touched if it.how == "read" and os.path.isfile(it.path))
        self.files = self._inside([*moment.files, *printed, *self.changed])
        """Those that a tool is using."""
        self.owed = list(earlier.owed_files) if earlier and moment.kind != "start" else []
        self.subjects = self._inside([*self.files, *self._in_prompt()[:_MOST_NAMED], *self.owed])
        """And those that the prompt names. Some may be folders."""
        named = [it.path for it in touched if self._is_spelled_as_a_path(it.path)]
        self.paths = self._inside([*self.subjects, *named[:_MOST_NAMED]])
        """And those that the command only names."""
        self._earlier_places = list(earlier.places) if earlier else []
        covered = [*self.paths, *(earlier.vaults_waiting() if earlier else ())]
        self.only = everywhere(request, files=covered)
        self.loaded = Loaded(request, {*moment.loaded, *(earlier.loaded if earlier else ())})

    @functools.cached_property
    def applying(self) -> Applying:
        return Applying(self.request, self.only)

    @functools.cached_property
    def version(self) -> int:
        """Rises whenever a fact is added or changed."""
        return self.request.catalog.marks()["docs"]

    @functools.cached_property
    def due_before(self) -> list[tuple[Row, str]]:
        """Each fact whose `before` matches the command, and the pattern that does."""
        return [
            (row, pattern)
            for row, pattern in self.applying.before(self.commands)
            if not (stamp.is_rule(row.fields) and self.is_elsewhere(row))
            and not stamp.is_on_request(row.fields)
        ]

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

    @property
    def edited(self) -> list[str]:
        """The paths that an edit tool or the command changes."""
        return self.files if self.moment.edits else self.changed

    @functools.cached_property
    def folders(self) -> list[str]:
        """Where the agent stands, and where its command goes, unless that is the top."""
        entered = (words[1] for words in self.commands if words[0] in ("cd", "pushd") and words[1:])
        return self._inside([self._folder, *(os.path.join(self._folder, it) for it in entered)])

    def is_live(self, row: Row) -> bool:
        is_visible = row.audience in self.only.audiences and row.n not in self.only.without
        return is_visible and is_active(row.fields)

    def is_elsewhere(self, row: Row) -> bool:
        """Whether a fact is confined to files of which this moment has none.

        A moment that names no path goes by where the conversation has worked.
        """
        if not stamp.is_confined(row.fields):
            return False
        listed = row.fields["applies_to"]
        files = self.paths or self._earlier_places
        is_covered = any(globs.matching(listed, path) for path in files)
        return not (
            is_covered or any(self._is_within(listed, it) for it in (*files, *self.folders))
        )

    def may_retrieve(self, row: Row) -> bool:
        """Whether a search may bring a fact. One that a person confined may answer any question."""
        if "on_error" in row.fields and self.moment.kind == "tool":
            return False  # a command that it fixes need not fail
        if stamp.is_rule(row.fields) and self.moment.session:
            return not (self.is_elsewhere(row) or stamp.is_on_request(row.fields))
        return not (is_for_other_files(row, self.paths) or stamp.is_on_request(row.fields))

    def _is_within(self, listed: list[str], folder: str) -> bool:
        is_folder = os.path.isdir(os.path.join(self.request.layout.project, folder))
        return is_folder and bool(globs.reaches(listed, folder))

    def _is_spelled_as_a_path(self, path: str) -> bool:
        """The `test` of `go test` is no path, even beside a folder of that name."""
        folder, name = os.path.split(path)
        is_bare = (
            folder == self._folder and "." not in name and f"{name}/" not in self.moment.command
        )
        return not is_bare and _may_be_a_path(path, self.request.layout.project)

    def _in_prompt(self) -> list[str]:
        words = re.findall(r"[\w.@/\[\]-]+", self.moment.prompt[:_READ_CHARS])
        likely = (w.strip("@").rstrip(".") for w in words if re.search(r"\w[./]\w|\w/$", w))
        top = self.request.layout.project
        whole = (os.path.normpath(os.path.join(top, word)) for word in dict.fromkeys(likely))
        return [it for it in itertools.islice(whole, _MOST_TOUCHED) if _may_be_a_path(it, top)]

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
