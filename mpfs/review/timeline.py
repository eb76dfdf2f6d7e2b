"""One timeline from a fact's history records and git commits.

Each commit is a step from one state to the next, and so is the working tree.
"""

from mpfs.git import log, objects, states
from mpfs.git.log import Change, Commit
from mpfs.git.sight import Sight
from mpfs.lookup.refs import resolve_ref
from mpfs.lookup.rows import facts_of
from mpfs.model.fact import Fact, Place
from mpfs.model.fields import Fields
from mpfs.review import events
from mpfs.review.events import Event, Step
from mpfs.runtime.request import Request
from mpfs.runtime.revision import sight
from mpfs.store import history, lineage
from mpfs.store.layout import Layout

_MOST_MOVES = 20
# Git reads a whole history folder at each commit to find one new record. So it is asked only for
# the latest ones, and earlier records are matched to commits by their versions.
_MOST_TRACED = 200


class Timeline:
    def __init__(self, layout: Layout, place: Place, now: Fields, sight: Sight) -> None:
        self._layout, self._place, self._now, self._sight = layout, place, now, sight
        self._records = lineage.past(layout, place, now, sight.may_see)
        self._known: dict[str, Fields | None] = {}

    def events(self, copy: bytes | None, owner: str) -> list[Event]:
        """Oldest first. `copy` is this machine's last write, and `owner` the caller's folder."""
        top = self._layout.repository if self._place.committed else None
        steps = self._in_git(top) if top else []
        steps += self._uncommitted(steps, copy)
        events.return_late_records(steps)
        earlier = self._private_past({self._place.id, steps[0].place.id}, owner)
        if earlier and steps[0].old is None:
            steps[0] = steps[0]._replace(old=earlier[-1].new, source=earlier[-1].place)
        return events.told([self._shown(step) for step in earlier + steps])

    def _in_git(self, top: str) -> list[Step]:
        steps: list[Step] = []
        added: dict[str, str] = {}
        place, start = self._place, "HEAD"
        for _ in range(_MOST_MOVES):
            found, records = self._commits(top, place, start)
            added |= records
            self._load(top, [blob for _, change in found for blob in (change.old, change.new)])
            steps[:0] = [
                Step(place, self._known.get(c.old), self._known.get(c.new), [], commit)
                for commit, c in found
            ]
            origin = self._origin(top, place, steps[0] if found else None, start)
            if origin is None:
                break
            if found and steps[0].commit:
                steps[0] = steps[0]._replace(old=origin[1], source=origin[0])
                start = steps[0].commit.parents[0]
            place = origin[0]
        by_commit = {step.commit.id: step for step in steps if step.commit}
        for name, commit_id in sorted(added.items()):
            if commit_id in by_commit and name in self._records:
                by_commit[commit_id].records.append(self._records[name])
        return steps

    def _commits(
        self, top: str, place: Place, start: str
    ) -> tuple[list[tuple[Commit, Change]], dict[str, str]]:
        """The file's changes since it last appeared, oldest first, and each record's commit."""
        path = self._layout.prefix + place.path
        homes = {place, place._replace(scope="protected")} if self._records else set()
        folders = sorted(self._layout.prefix + each.history for each in homes)
        found: list[tuple[Commit, Change]] = []
        is_long = len(self._records) > _MOST_TRACED
        commits = log.commits(top, [path] if is_long else [path, *folders], start=start)
        for number, commit in enumerate(commits):
            own = [change for change in commit.changes if change.path == path]
            if own and not own[0].new:
                del commits[number:]
                break
            found += [(commit, change) for change in own]
        if is_long:
            commits = log.commits(top, folders, start=start, most=_MOST_TRACED // 10 + 1)
        added = {
            change.path.rpartition("/")[2]: commit.id
            for commit in commits
            for change in commit.changes
            if change.status == "A"
        }
        return found[::-1], added

    def _load(self, top: str, blobs: list[str]) -> None:
        """Most facts have one commit, with what the file holds now, so git need not run again."""
        if not self._known and len({*blobs} - {""}) == 1:
            from mpfs.index.project import blob_id_of

            self._known[blob_id_of(states.read(self._layout, self._place.path) or b"")] = self._now
        wanted = [blob for blob in blobs if blob not in self._known]
        self._known |= {
            b: states.parse(data) for b, data in objects.read(top, wanted, None).items()
        }

    def _origin(
        self, top: str, place: Place, first: Step | None, start: str
    ) -> tuple[Place, Fields] | None:
        """The fact that went where this one came. Git's own guess pairs any two short facts."""
        if first and first.commit and first.commit.parents and first.old is None:
            gone = log.between(top, first.commit.parents[0], first.commit.id, "--diff-filter=D")
        elif not first and place == self._place and self._was_moved():
            gone = log.since(top, start, "--diff-filter=D")
        else:
            return None
        places = [(states.place_of(self._layout.prefix, c.path), c.old) for c in gone]
        self._load(top, [blob for old, blob in places if old])
        marked = {
            mark: (old, state)
            for old, blob in places
            if old and (state := self._known.get(blob)) and self._sight.may_see(old, state)
            for mark in states.marks(old, state)
        }
        own = states.marks(place, (first and first.new) or self._now, self._records.values())
        return next((marked[mark] for mark in own if mark in marked), None)

    def _was_moved(self) -> bool:
        return any(record["action"] in events.MOVES for record in self._records.values())

    def _uncommitted(self, steps: list[Step], data: bytes | None) -> list[Step]:
        place, taken = self._place, {id(record) for step in steps for record in step.records}
        records = [record for record in self._records.values() if id(record) not in taken]
        head = steps[-1].new if steps else None
        source = steps[-1].place if steps and steps[-1].place != place else None
        is_news = data and (records or not steps) and data != states.read(self._layout, place.path)
        copy = states.parse(data) if is_news else None
        if states.is_last_write(place, copy, self._now, [*self._records.values()]):
            return [
                Step(place, head, copy, records, None, source),
                Step(place, copy, self._now, []),
            ]
        return [Step(place, head, self._now, records, None, source)]

    def _private_past(self, ids: set[str], owner: str) -> list[Step]:
        """It is in the folder of the agent who promoted the fact."""
        for known_id in sorted(ids) if self._place.committed else ():
            place = Place("private", owner, known_id)
            left = lineage.left_behind(place, self._now, history.by_name(self._layout, place))
            if records := list(lineage.readable(place, left, self._sight.may_see).values()):
                return [Step(place, None, records[-1]["fact"], records)]
        return []

    def _shown(self, step: Step) -> Step:
        """Without states that the caller may not see, and credentials that git still has."""

        def shown(state: Fields | None) -> Fields | None:
            if not state or (state != self._now and not self._sight.allows(step.place, state)):
                return None
            return history.redacted(state) if self._place.committed else state

        records = [record | {"fact": shown(record["fact"])} for record in step.records]
        return step._replace(old=shown(step.old), new=shown(step.new), records=records)


# JOINED A fact with its timeline.


def inspect(request: Request, ref: str) -> Fact:

    row = resolve_ref(request, ref, match="loose")
    (fact,) = facts_of(request, [row])
    timeline = Timeline(request.layout, row.place, row.fields, sight(request))
    fact.history = timeline.events(request.copies.recorded(row.path).get(row.path), request.owner)
    fact.changes = []
    if fact.stale:
        from mpfs.anchors.code import Code

        fact.changes = Code(request.layout, request.project).with_diffs(row.fields)
    return fact
