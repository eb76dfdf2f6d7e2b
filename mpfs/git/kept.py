"""Whether what a safety copy holds is kept anywhere else: in history, on a branch or in a stash."""

from collections import defaultdict
from collections.abc import Mapping

from mpfs.git import log, objects, states
from mpfs.model.fact import Place
from mpfs.state.copies import Copies
from mpfs.store import history
from mpfs.store.batch import Unsaved
from mpfs.store.layout import Layout

_MOST_PATHS = 100


def unsaved(layout: Layout, copies: Copies, place: Place, data: bytes | None) -> Unsaved:
    """What only the safety copies have of a place whose file has these bytes, or is gone."""
    if data is None:
        copy = copies.of([place.path]).get(place.path)
        if copy is None or in_git(layout, {place.path: copy}):
            return Unsaved(None, {})
        return Unsaved(states.parse(copy), copies.records_of(place))
    copy = copies.recorded(place.path).get(place.path)
    if copy in (None, data) or (place.committed and layout.repository):
        return Unsaved(None, {})  # a committed file is git's to change, and `check --fix` asks it
    before, now = states.parse(copy), states.parse(data) or {}
    if before is None or before["content"] == now.get("content"):
        return Unsaved(None, {})
    is_unrecorded = states.is_last_write(place, before, now, history.read(layout, place))
    return Unsaved(before if is_unrecorded else None, {})


def in_git(layout: Layout, copies: Mapping[str, bytes]) -> set[str]:
    """Those of these paths whose copies git has.

    A fact counts as kept if it was committed in that version or a later one, edited or not.
    """
    named = {layout.prefix + path: path for path in copies if not path.startswith("private/")}
    if not named or layout.repository is None:
        return set()
    top = layout.repository
    paths = list(named) if len(named) <= _MOST_PATHS else objects.committed_folders(layout)
    blobs: dict[str, set[str]] = defaultdict(set)
    for commit in log.commits(top, paths, "--reflog", "--full-history", start="--all"):
        for change in commit.changes:
            if change.new and change.path in named:
                blobs[named[change.path]].add(change.new)
    kept = {path for path in blobs if not Place.of(path)}  # a record never changes
    texts = objects.read(top, (blob for path in blobs.keys() - kept for blob in blobs[path]))
    for path in blobs.keys() - kept:
        if any(_supersedes(texts.get(blob), copies[path]) for blob in blobs[path]):
            kept.add(path)
    return kept


def _supersedes(committed: bytes | None, copy: bytes) -> bool:
    if committed == copy:
        return True
    old, new = states.parse(copy), states.parse(committed)
    if not (old and new):
        return False
    return old.get("created") == new.get("created") and states.version(new) >= states.version(old)
