"""Whether a change or a command breaks a check. Hooks, `lint` and examples all ask here."""

import bisect
import contextlib
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mpfs.checks.change import FileChange, unspaced
from mpfs.checks.rulebook import Rule, Rulebook
from mpfs.model import checks
from mpfs.text import globs, regexes

RAN_AWAY = "ran too long and was stopped"
_WAIVER = r"mpfs: ?allow +([^\s,]+(?:, ?[^\s,]+)*)"


class Breach(NamedTuple):
    """`text` is the offending line or command. One that is about a whole file has neither."""

    rule: Rule
    path: str = ""
    line: int | None = None
    text: str = ""


class _Match(NamedTuple):
    first: int  # places among the file's lines
    last: int
    said: tuple[str, ...]  # those lines without their spacing, which a move may change


class Judge:
    """With `reach`, a regex is first tried only that many lines around what a change adds."""

    def __init__(self, book: Rulebook, warn: Callable[[str], None], reach: int | None = None):
        self._book, self._warn, self._reach = book, warn, reach
        self.runaways: set[int] = set()
        """The marks of the checks that were stopped. They are not tried again."""

    def texts(
        self, changes: Sequence[FileChange], earlier: Callable[[], Sequence[FileChange]] = list
    ) -> list[Breach]:
        """Of `forbid` and `require`. A line that `earlier` changes took out may move back in."""
        found: list[Breach] = []
        earlier = functools.cache(earlier)
        for rule, covered in self._covered(changes, "forbid", "require").items():
            with self._timed(rule):
                if rule.check.kind == "require":
                    found += [Breach(rule, it.path, 1) for it in covered if self._lacks(rule, it)]
                else:
                    found += self._forbidden(rule, covered, earlier)
        return found

    def by_hand(self, change: FileChange, is_committed: Callable[[str], bool]) -> list[Breach]:
        """Of `protect`."""
        found = []
        for rule in self._covered([change], "protect"):
            with self._timed(rule):
                is_open = rule.check.spec.get("committed") and not is_committed(change.path)
                if not (is_open or _is_spared(rule, change)):
                    found.append(Breach(rule, change.path))
        return found

    def command(self, forms: Sequence[str]) -> list[Breach]:
        """Of `command`, given each simple command of a line in each of its forms."""
        found = []
        for rule in self._book.of_kind("command"):
            if rule.check.mark in self.runaways:
                continue
            with self._timed(rule):
                wanted = regexes.of(rule.check.spec["command"], for_command=True)
                unless = rule.check.spec.get("unless")
                spares = regexes.of(unless, for_command=True).is_in if unless else lambda _: False
                broken = [form for form in forms if wanted.starts(form)]
                # A launcher's form ends in the bare one, so `unless` can name the launcher.
                found += [
                    Breach(rule, text=form)
                    for form in broken
                    if not any(spares(whole) for whole in forms if form in whole)
                ][:1]
        return found

    def triggers(self, changes: Sequence[FileChange], kind: str) -> dict[Rule, list[Breach]]:
        """For each `when` of this kind, the files that set it off."""
        found: dict[Rule, list[Breach]] = {}
        for rule, covered in self._covered(changes, kind).items():
            with self._timed(rule):
                if each := [
                    breach for change in covered if (breach := self._trigger(rule, change))
                ]:
                    found[rule] = each
        return found

    def unaccompanied(
        self, changes: Sequence[FileChange], also: Iterable[str] = ()
    ) -> list[Breach]:
        """Of `when` with `change`. `also` holds further paths that count as changed."""
        paths = {*also, *(path for each in changes for path in (each.path, each.source))}
        return [
            first
            for rule, (first, *_) in self.triggers(changes, "change").items()
            if not any(globs.matching(checks.listed(rule.check.spec, "change"), p) for p in paths)
        ]

    def _covered(self, changes: Sequence[FileChange], *kinds: str) -> dict[Rule, list[FileChange]]:
        found: dict[Rule, list[FileChange]] = {}
        alike: dict[int, list[FileChange]] = {}
        for change in changes:
            alike.setdefault(id(self._book.for_file(change.path)), []).append(change)
        for group in alike.values():
            for rule in self._book.for_file(group[0].path):
                if rule.check.kind in kinds and rule.check.mark not in self.runaways:
                    found.setdefault(rule, []).extend(group)
        return found

    def _forbidden(
        self, rule: Rule, covered: list[FileChange], earlier: Callable[[], Sequence[FileChange]]
    ) -> Iterator[Breach]:
        pattern = rule.check.spec["forbid"]
        wanted = regexes.of(pattern)
        if wanted.is_within_a_line and not wanted.may_match(
            "".join([it.added_text for it in covered])
        ):
            return
        new = [(it, match) for it in covered for match in self._added_matches(rule, pattern, it)]
        if not new:
            return
        sources = [*covered, *(it for it in earlier() if rule.covers(it.path))]
        firsts = {match.said[0] for _, match in new if match.said}
        gone = Counter((it.path, said) for it in sources for said in _departed(rule, it, firsts))
        arrived = [(it, match) for it, match in new if not _takes(gone, (it.path, match.said))]
        anywhere = Counter(said for _, said in gone.elements())
        yield from (
            _at(rule, it, match) for it, match in arrived if not _takes(anywhere, match.said)
        )

    def _lacks(self, rule: Rule, change: FileChange) -> bool:
        if not (change.is_created and change.is_text) or _is_spared(rule, change):
            return False
        text = change.without(checks.listed(rule.check.spec, "skip"))
        is_met = regexes.of(rule.check.spec["require"]).is_in(text)
        return not (is_met or self._is_waived(rule, change.lines))

    def _trigger(self, rule: Rule, change: FileChange) -> Breach | None:
        if change.is_same_text or _is_spared(rule, change):
            return None
        if pattern := rule.check.spec.get("adds"):
            matches = self._added_matches(rule, pattern, change)
            return _at(rule, change, matches[0]) if matches else None
        is_marked = "mpfs:" in (change.after or "")
        is_waived = is_marked and self._is_waived(rule, (change.lines[n] for n in change.added))
        return None if is_waived else Breach(rule, change.path)

    def _added_matches(self, rule: Rule, pattern: str, change: FileChange) -> list[_Match]:
        """The matches that touch an added line, and that nothing spares or waives."""
        if not (change.after and change.added):
            return []
        wanted = regexes.of(pattern)
        near = change.added_text if wanted.is_within_a_line else change.around_added(self._reach)
        # What is skipped may stand in the way of a match.
        is_likely = wanted.may_match(near) if "skip" in rule.check.spec else wanted.is_in(near)
        if not is_likely or _is_spared(rule, change):
            return []
        return [
            match
            for match in _matches(rule, pattern, change)
            if _added_in(change, match)
            and not self._is_waived(rule, change.lines[max(match.first - 1, 0) : match.last + 1])
        ]

    def _is_waived(self, rule: Rule, lines: Iterable[str]) -> bool:
        """Whether one of these lines allows the fact, by its ref, its id or its key."""
        names = {rule.ref, rule.ref.rpartition(":")[2], rule.ref.replace("shared:", "", 1)}
        if row := self._book.rows.get(rule.path):
            names.add(row.fields.get("key", rule.ref))
        listed = (found for line in lines for found in re.findall(_WAIVER, line))
        named = (
            re.sub(r"(?:\*/|-->|[.:;)}#%\"'])+$", "", it)
            for text in listed
            for it in text.split(",")
        )
        return any(name.strip() in names for name in named)

    @contextlib.contextmanager
    def _timed(self, rule: Rule) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            self.runaways.add(rule.check.mark)
            self._warn(
                f"a regex of {rule.ref} {RAN_AWAY}, so its check was not "
                "applied; look for a repeat inside a repeat"
            )


def _is_spared(rule: Rule, change: FileChange) -> bool:
    spec = rule.check.spec
    if spec.get("new") and not change.is_created:
        return True
    # An edit by hand must not spare a protected file by adding or removing the words that do.
    text = change.before if rule.check.kind == "protect" else change.after
    return "unless" in spec and regexes.of(spec["unless"]).is_in(
        text or change.after or change.before or ""
    )


def _matches(rule: Rule, pattern: str, change: FileChange) -> Iterator[_Match]:
    """Each match in the file after the change. White space at its ends touches no line."""
    text = change.without(checks.listed(rule.check.spec, "skip"))
    place = line = 0
    for start, end in regexes.of(pattern).spans(text):
        if (matched := text[start:end]).strip():
            start, end = end - len(matched.lstrip()), start + len(matched.rstrip())
        line += text.count("\n", place, start)
        place, last = start, line + text.count("\n", start, max(end - 1, start))
        said = map(unspaced, change.lines[line : last + 1])
        yield _Match(line, last, tuple(filter(None, said)))


def _departed(rule: Rule, change: FileChange, firsts: set[str]) -> Iterable[tuple[str, ...]]:
    """The matches that the change takes out, if the old code has a line that one could start on."""
    if firsts.isdisjoint(change.old_lines):
        return ()
    pattern, old = rule.check.spec["forbid"], FileChange(change.path, None, change.before)
    found = Counter(match.said for match in _matches(rule, pattern, old))
    kept = (it for it in _matches(rule, pattern, change) if not _added_in(change, it))
    return (found - Counter(match.said for match in kept)).elements()


def _takes(counts: Counter[Any], key: object) -> bool:
    """Whether there was one of these left, which is now used up."""
    counts[key] -= 1
    return counts[key] >= 0


def _added_in(change: FileChange, match: _Match) -> list[int]:
    added = change.added
    return added[bisect.bisect_left(added, match.first) : bisect.bisect_right(added, match.last)]


def _at(rule: Rule, change: FileChange, match: _Match) -> Breach:
    """Of a long match, the added line that holds the regex's most telling words, or the first."""
    spec, places = rule.check.spec, _added_in(change, match)
    words = regexes.of(spec.get("forbid") or spec["adds"]).telling_words
    telling = (place for place in places if any(word in change.lines[place] for word in words))
    place = next(telling, places[0])
    return Breach(rule, change.path, place + 1, change.lines[place].strip())
