"""Names and globs that the repository held when a fact was written, and holds no longer.

The search reads history, so only `check`, `status`, an idle server and the detached job run it.
"""

import contextlib
import functools
import os
import re
from collections import defaultdict
from typing import Any, NamedTuple

from mpfs.anchors import names
from mpfs.anchors.names import Name
from mpfs.anchors.removals import Search
from mpfs.git import log, objects, states
from mpfs.git.log import Change, Commit
from mpfs.git.snapshot import is_code
from mpfs.index.catalog import BusyError, Row
from mpfs.lookup.rows import live_rows
from mpfs.model.fields import Fields
from mpfs.runtime.connection import Connection
from mpfs.runtime.request import Request
from mpfs.store import gitrun, history, stamp
from mpfs.store.layout import Layout
from mpfs.text import dates
from mpfs.transfer.formats import rule_files

# A changelog or a guide goes on naming what the code has lost.
_DOCUMENTS = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc")


class Dead(NamedTuple):
    """A name, and the commit that removed it."""

    row: Row
    name: Name
    commit: str
    subject: str


def find(request: Request) -> list[Dead]:
    """The dead names of the caller's live facts, which are then marked. None outside git."""
    survey = _Survey(request)
    found = survey.run()
    survey.keep(request, found)
    return found


def catch_up(connection: Connection) -> None:
    """Bring the marks up to date if they are due. No lock is held while git is searched."""
    if connection.run(names.are_due):
        survey = connection.run(_Survey)
        connection.run(survey.keep, survey.run())


class _Survey:
    """One look at every fact. `run` needs no request."""

    def __init__(self, request: Request) -> None:
        request.refresh(quietly=True)
        self._layout, self._memo = request.layout, f"names searched {request.owner}"
        self._top = None if request.source.revision else self._layout.repository
        self._reflog = _git_file(self._top, "logs/HEAD") if self._top else ""
        self._state = names.state(request, self._reflog)
        self._rows, self._copies = live_rows(request), request.copies.recorded()
        self._known: dict[str, Any] = request.catalog.memo(self._memo) or {}

    def run(self) -> list[Dead]:
        top = self._top
        if not (top and self._rows and (head := objects.find(top, "HEAD"))):
            return []
        layout, rows = self._layout, {row.path: row for row in self._rows}
        records = [names.modified(layout.locate(row.place.history)) for row in self._rows]
        deepened = names.modified(_git_file(top, "shallow"))
        state = [head.id, hash((*(row.n for row in self._rows), *records, deepened))]
        if self._known.get("state") != state:
            found = self._search(top, head.id)
            self._known |= {"state": state, "found": found}
        return [
            Dead(rows[path], Name(*name), commit, subject)
            for path, name, commit, subject in self._known["found"]
            # A file that git no longer tracks, such as a generated one, is still there to use.
            if not os.path.lexists(f"{top}/{name[0].rstrip('*')}")
        ]

    def _search(self, top: str, head: str) -> list[tuple[str, Name, str, str]]:
        """Each dead name, after its fact's path and before the commit that removed it."""
        layout = self._layout
        named = [
            (row, name)
            for row in self._rows
            for name in (*names.in_text(row.fields["content"]), *names.globs_of(row.fields))
        ]
        if not named:
            return []
        sources = {row.fields.get("source", "") for row in self._rows if stamp.read(row.fields)}
        is_partial = objects.is_partial(top)  # where reading an old file means fetching it
        named = [(row, name) for row, name in named if name.glob or not is_partial]

        @functools.cache
        def is_read(path: str) -> bool:
            is_prose = path.lower().endswith(_DOCUMENTS) or rule_files.is_rule_file(path)
            return not (is_prose or path in sources)

        unread = sorted(source for source in sources if not source.lower().endswith(_DOCUMENTS))
        known = self._known if self._known.get("unread") == unread else {}
        counts = functools.cache(functools.partial(is_code, layout))
        search = Search(layout, head, counts, is_read, known)
        absent = search.absent({name for _, name in named})
        written = _Written(layout, self._copies, self._reflog, is_partial, sources)
        asked = [(row, name, written.at(row, name)) for row, name in named if name in absent]
        removed = search.removals({(name, base) for _, name, bases in asked for base in bases})
        self._known = search.known | {"unread": unread}
        found = []
        for row, name, bases in asked:
            if removal := next(filter(None, (removed.get((name, base)) for base in bases)), None):
                found.append((row.path, name, removal[0], removal[1]))
        return found

    def keep(self, request: Request, found: list[Dead]) -> None:
        """Store the marks. Those of facts that the caller may not see stay as they are."""
        catalog = request.catalog
        own = {row.path for row in self._rows}
        marks = {p: it for p, it in (catalog.memo(names.MARKS) or {}).items() if p not in own}
        for row, name, *_ in found:
            if name.field == "content":
                digest = stamp.text_digest(row.fields["content"])
                marks.setdefault(row.path, [digest, []])[1].append(name.text)
        with contextlib.suppress(BusyError), catalog.writing(wait=False):  # all three or none
            catalog.put_memo(self._memo, self._known)
            catalog.put_memo(names.MARKS, marks)
            catalog.put_memo(names.state_memo(request), self._state)


class _Written:
    """When facts were written, as commits. Rewording or confirming a fact writes it anew."""

    def __init__(
        self,
        layout: Layout,
        copies: dict[str, bytes],
        reflog: str,
        is_partial: bool,
        sources: set[str],
    ) -> None:
        self._layout, self._top = layout, objects.top_of(layout)
        self._copies, self._reflog, self._is_partial = copies, reflog, is_partial
        self._sources, self._parse = sources, functools.cache(states.parse)

    def at(self, row: Row, name: Name) -> list[str]:
        """The commits that stand for the repository as the fact's writer knew it."""
        said = _said(row.fields, name)
        writes = [
            (file, record)
            for file, record in history.by_name(self._layout, row.place).items()
            if record["action"] in states.CONFIRMING
            or (record["fact"] and _said(record["fact"], name) != said)
        ]
        is_confirmed = any(record["action"] in states.CONFIRMING for _, record in writes[-1:])
        if commit := self._committed(row, name, writes[-1][0] if is_confirmed else None):
            bases = [commit]
        else:
            when = writes[-1][1]["at"] if writes else row.fields.get("created")
            copy = self._parse(self._copies.get(row.path))
            is_by_hand = copy is not None and _said(copy, name) != said
            bases = self._checked_out(row, None if is_by_hand else dates.timestamp(when))
            bases = bases[:1] if is_confirmed else bases
        if stamp.read(row.fields) and not (is_confirmed or stamp.is_edited(row.fields)):
            bases += self._in_source(row, name)
        return bases

    def _committed(self, row: Row, name: Name, confirmation: str | None) -> str | None:
        """The commit that brought what the fact now says, or else its confirming record."""
        prefix, said = self._layout.prefix, _said(row.fields, name)
        if not row.place.committed:
            return None
        path = f"{row.place.history}/{confirmation}" if confirmation else row.path
        found = None
        for commit, change in self._changes.get(prefix + path, ()):
            if not confirmation and not self._is_partial:
                then = self._parse(self._versions.get(change.new))
                if then is None or _said(then, name) != said:
                    break
            found = commit.id
        return found

    @functools.cached_property
    def _changes(self) -> dict[str, list[tuple[Commit, Change]]]:
        found = defaultdict(list)
        for commit in log.commits(self._top, objects.committed_folders(self._layout)):
            for change in commit.changes:
                found[change.path].append((commit, change))
        return found

    @functools.cached_property
    def _versions(self) -> dict[str, bytes]:
        facts = (changes for path, changes in self._changes.items() if "/.history/" not in path)
        return objects.read(self._top, (change.new for each in facts for _, change in each))

    def _checked_out(self, row: Row, when: float | None) -> list[str]:
        """What HEAD was at that time, or when the file was saved.

        Git counts in seconds, so if HEAD has moved since, all that it was in that second counts.
        """
        saved = names.modified(self._layout.locate(row.path))
        second, found = int(when or saved), []
        for time, commit in self._heads:
            if time <= second:
                found.append(commit)
                if time < second or names.modified(self._reflog) <= saved:
                    break
        return found or [commit for _, commit in self._heads[-1:]]

    @functools.cached_property
    def _heads(self) -> list[tuple[int, str]]:
        """Each HEAD and its time, newest first: from the reflog, and before that by commit date."""
        moves = self._timed("log", "-g", "--no-show-signature", "--date=unix", "--format=%gd %H")
        start = moves[-1][1] if moves else "HEAD"
        earlier = self._timed("rev-list", "--first-parent", "--timestamp", start)
        return moves + [each for each in earlier if not moves or each[0] < moves[-1][0]]

    def _timed(self, *arguments: str) -> list[tuple[int, str]]:
        output = os.fsdecode(gitrun.attempt(self._top, *arguments, "--") or b"")
        return [(int(time), commit) for time, commit in re.findall(r"(\d+)\}? (\w+)\n", output)]

    def _in_source(self, row: Row, name: Name) -> list[str]:
        """The commit that gave an imported rule's file the line which has the name."""
        source, rule = row.fields.get("source", ""), _letters(row.fields["content"])
        if self._is_partial or "outside" in stamp.read(row.fields) or not source:
            return []
        return [
            commit
            for commit, line in self._additions.get(source, ())
            if name.text in line and (name.field != "content" or _letters(line) in rule)
        ][:1]

    @functools.cached_property
    def _additions(self) -> dict[str, list[tuple[str, str]]]:
        """For each rule file, the lines that were added to it, newest first, with their commits."""
        inside = [path for path in self._sources if path and not re.match(r"[/~]|\.\./|\w:", path)]
        commits = log.commits(self._top, sorted(inside)) if inside else []
        changes = [(commit.id, change) for commit in commits for change in commit.changes]
        texts = objects.read(self._top, (blob for _, c in changes for blob in (c.old, c.new)))
        found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for commit, change in changes:
            old, new = (set(texts.get(blob, b"").splitlines()) for blob in (change.old, change.new))
            found[change.path] += [(commit, line.decode(errors="replace")) for line in new - old]
        return found


def _said(fields: Fields, name: Name) -> object:
    """What has to change for a name to be written anew: the text, or whether it has the glob."""
    return fields.get("content") if name.field == "content" else name in names.globs_of(fields)


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]+", "", text)


def _git_file(top: str, name: str) -> str:
    path = gitrun.attempt(top, "rev-parse", "--git-path", name) or b""
    return os.path.join(top, os.fsdecode(path).strip())
