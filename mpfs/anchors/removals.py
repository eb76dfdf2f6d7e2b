"""Which names HEAD lacks, and the commits that removed them.

A file holds a path or a glob by its own path, and an identifier as a word of its text or path.
A flag is sought without its dashes, which is how code tends to declare it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mpfs import limits
from mpfs.anchors.names import Name
from mpfs.git import log, objects
from mpfs.git.log import Commit
from mpfs.store import gitrun
from mpfs.store.layout import Layout
from mpfs.text import globs

File = tuple[str, str]
"""A path and a blob id."""
Question = tuple[Name, str]
"""A name that HEAD lacks, and a commit that may have held it."""

_ONLY_WORDS = bytes(c if re.match(rb"\w", bytes([c])) else 32 for c in range(256))
_FILES_AT_ONCE = 1000
_COMMITS_AT_ONCE = 50
_MOST_PATHS = 100


class Search:
    """A search from the commit `head`, among the files that `counts` accepts.

    Only those that `is_read` accepts too can hold an identifier. `known` is what an earlier search
    from any commit left in its own `known`, and spares this one most of its reading.
    """

    def __init__(
        self,
        layout: Layout,
        head: str,
        counts: Callable[[str], bool],
        is_read: Callable[[str], bool],
        known: dict[str, Any],
    ) -> None:
        self._top, self._head = objects.top_of(layout), head
        self._counts, self._is_read = counts, is_read
        self._before = known
        self.known: dict[str, Any] = {"head": head, "held": {}, "absent": [], "removed": {}}
        self._held: set[Question] = set()  # one that has no remover yet may get it by a merge
        self._wanted = SoughtWords(())
        self._words: dict[str, set[str]] = {}

    def absent(self, names: set[Name]) -> set[Name]:
        tree = objects.tree(self._top, self._head)
        files = {path: entry.blob for path, entry in tree.items()}
        listing, earlier = Listing(files), self._before.get("matched", {})
        matched = {}
        for glob in {name.glob for name in names if name.glob}:
            paths = [earlier[glob]] if earlier.get(glob) in files else listing.matching(glob)
            if path := next(filter(self._counts, paths), None):
                matched[glob] = path
        self.known["matched"] = matched
        words = self._absent_words({name.text for name in names if not name.glob}, files)
        return {n for n in names if (n.glob not in matched if n.glob else n.text in words)}

    def _absent_words(self, words: set[str], files: dict[str, str]) -> set[str]:
        """The words in no file. One that was absent before is sought in changed files alone."""
        witnesses = self._before.get("held", {}).items()
        held = {w: file for w, file in witnesses if w in words and files.get(file[0]) == file[1]}
        earlier = self._before.get("head")
        changed, absent = set(), set()
        if earlier and objects.find(self._top, earlier):
            changed = {change.path for change in log.between(self._top, earlier, self._head)}
            absent = set(self._before["absent"])
        for is_changed, sought in ((True, words), (False, words - absent)):
            self._wanted, self._words = SoughtWords(sought - held.keys()), {}
            some = [file for file in files.items() if (file[0] in changed) == is_changed]
            for file, found in self._read(some):
                held |= dict.fromkeys(found, file)
                self._wanted.drop(found)
        self.known |= {"held": held, "absent": sorted(words - held.keys())}
        return words - held.keys()

    def removals(self, questions: set[Question]) -> dict[Question, list[str]]:
        """For each name that its commit held: the id and subject of the one that removed it."""
        answers, earlier = self._before.get("removed", {}), self._before.get("head", self._head)
        if gitrun.attempt(self._top, "merge-base", "--is-ancestor", earlier, self._head) is None:
            answers = {}  # history was rewritten, or another branch is checked out
        asked = {(name, base) for name, base in questions if _key(name, base) not in answers}
        self._wanted, self._words = SoughtWords(n.text for n, _ in asked if not n.glob), {}
        trails: dict[Question, list[Commit]] = {question: [] for question in asked}
        reached = {question: question[1] for question in asked}
        while reached:  # a name can leave the files that had it, and live on in others
            steps = self._steps({(name, at) for (name, _), at in reached.items()})
            onward = {}
            for question, at in reached.items():
                commit = steps.get((question[0], at))
                if commit and commit not in trails[question]:
                    trails[question].append(commit)
                    onward[question] = commit.id
            reached = onward
        for question, trail in trails.items():
            answers[_key(*question)] = [trail[-1].id, trail[-1].subject] if trail else None
        settled = [each for each in questions if answers[_key(*each)] or each not in self._held]
        self.known["removed"] = {_key(*each): answers[_key(*each)] for each in settled}
        return {each: found for each in questions if (found := answers[_key(*each)])}

    def _steps(self, questions: set[Question]) -> dict[Question, Commit]:
        """For each, the last commit to change a file that held the name then, and still did."""
        by_base = defaultdict(list)
        for name, base in questions:
            by_base[base].append(name)
        found: dict[Question, Commit] = {}
        bases = sorted(by_base)
        for start in range(0, len(bases), _COMMITS_AT_ONCE):
            some = bases[start : start + _COMMITS_AT_ONCE]
            for then in log.against(self._top, self._head, some, []):
                files = [(c.path, c.new) for c in then.changes if c.new and self._counts(c.path)]
                holders = self._holders(by_base[then.id], files)
                self._held |= {(name, then.id) for name in holders}
                found |= self._last_changes(then.id, holders) if holders else {}
        return found

    def _last_changes(self, base: str, holders: dict[Name, set[File]]) -> dict[Question, Commit]:
        paths = {path for files in holders.values() for path, _ in files}
        named = sorted(paths) if len(paths) <= _MOST_PATHS else []
        commits = log.commits(self._top, named, start=f"{base}..{self._head}")
        before = [
            ((change.path, change.old), commit)
            for commit in commits
            for change in commit.changes
            if change.old and change.path in paths
        ]
        return {
            (name, base): next(commit for file, commit in before if file in files)
            for name, files in self._holders(list(holders), [file for file, _ in before]).items()
        }

    def _holders(self, names: list[Name], files: list[File]) -> dict[Name, set[File]]:
        words = {name.text: name for name in names if not name.glob}
        holders = defaultdict(set)
        for file, found in self._read(files) if words else ():
            for word in found & words.keys():
                holders[words[word]].add(file)
        listing = Listing(path for path, _ in files)
        for name in names:
            if paths := name.glob and set(listing.matching(name.glob)):
                holders[name] = {file for file in files if file[0] in paths}
        return holders

    def _read(self, files: list[File]) -> Iterator[tuple[File, set[str]]]:
        """Each file that holds wanted words, with them, for as long as any are wanted."""
        for start in range(0, len(files), _FILES_AT_ONCE):
            if not self._wanted:
                return
            some = [file for file in files[start : start + _FILES_AT_ONCE] if self._counts(file[0])]
            read = {blob for path, blob in some if self._is_read(path)}
            texts = objects.read(self._top, read - self._words.keys(), limits.DOCUMENT_BYTES)
            is_in_a_path = self._wanted.within(os.fsencode(" ".join(path for path, _ in some)))
            for path, blob in some:
                if blob in texts:
                    self._words[blob] = self._wanted.within(texts.pop(blob))
                found = self._words.get(blob, set()) if blob in read else set()
                if is_in_a_path:
                    found = found | self._wanted.within(os.fsencode(path))
                if found:
                    yield (path, blob), found


class SoughtWords:
    """Words to find in many texts. One with hyphens is tried where its longest part is a word."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_part: dict[bytes, set[str]] = {}
        for word in words:
            self._by_part.setdefault(self._part(word), set()).add(word)
        self._parts = set(self._by_part)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def within(self, data: bytes) -> set[str]:
        if b"\0" in data:
            return set()
        parts = self._parts.intersection(data.translate(_ONLY_WORDS).split())
        likely = (word for part in parts for word in self._by_part[part])
        return {word for word in likely if "-" not in word or word.lstrip("-").encode() in data}

    def drop(self, words: set[str]) -> None:
        for word in words:
            self._by_part[part := self._part(word)].discard(word)
            if not self._by_part[part]:
                self._parts.discard(part)

    @staticmethod
    def _part(word: str) -> bytes:
        return max(word.split("-"), key=len).encode()


class Listing:
    """Paths, among which a glob is tried only on those that hold its longest plain part."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._text = "\0" + "\0".join(paths) + "\0"

    def has(self, glob: str) -> bool:
        return any(self.matching(glob))

    def matching(self, glob: str) -> Iterator[str]:
        parts = re.split(r"\\.|\[.*\]|\{.*\}|[*?]|\./|//", glob)
        needle, end = max((part.strip("/") for part in parts), key=len), 0
        is_plain = glob == f"**/{needle}"  # as most are, and compiling each would take a while
        while 0 <= (at := self._text.find(needle, end + 1)) < len(self._text):
            start, end = self._text.rfind("\0", 0, at) + 1, self._text.find("\0", at)
            path = self._text[start:end]
            if f"/{needle}/" in f"/{path}/" if is_plain else globs.matching([glob], path):
                yield path


def _key(name: Name, base: str) -> str:
    return f"{base} {name.glob or name.text} {bool(name.glob)}"
