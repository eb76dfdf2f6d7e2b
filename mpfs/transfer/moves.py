"""Following a rule that was reworded, or that has gone to another file, or both.

No git is needed. A file was renamed, split or merged if at least half of its rules turn up in
others. One that is simply gone has moved in for good, and keeps its facts.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mpfs.model.fields import Fields, same_text
from mpfs.store import stamp
from mpfs.text import outline, wording
from mpfs.transfer.comparison import Comparison, Known, body, last_line, words
from mpfs.transfer.formats import rule_files

_ALIKE_IN_PLACE = 0.3
_ALIKE_NEARBY = 0.5  # in another file for the same folder, under the same headings
_ALIKE_ELSEWHERE = 0.6
_DOUBT = 0.3  # of a file that none of the same file's rules has gone to
_MOST_COMPARED = 30


class _RuleAt(NamedTuple):
    file: Comparison
    at: int

    @property
    def fields(self) -> Fields:
        return self.file.rules[self.at].fields


_Pairs = dict[Known, _RuleAt]


def follow(
    files: list[Comparison], strays: list[Known], unread: list[Comparison], project: str | None
) -> list[Comparison]:
    """Give the rules that have no fact the facts that have no rule.

    The files of `strays` are gone. Those that are `unread` were never imported, and the ones that
    rules have gone to are returned. `project` is for an import without a sync, which follows only
    what is certain.
    """
    givers = [each for each in files if each.is_sound]
    facts = [fact for each in givers for fact in (*each.matching.gone, *each.matching.exported)]
    facts = [fact for fact in (*facts, *strays) if "seq" in fact.row.fields]
    unread = [each for each in unread if not _is_a_mirror(each, files, facts)]
    while True:
        pairs = _pairs(facts, files, unread, is_sync=project is None)
        kept = _moved_in(strays, pairs, project)
        telling = [each for each in unread if _has_taken_over(each, pairs)]
        if not kept and len(telling) == len(unread):
            break
        facts, unread = [fact for fact in facts if fact not in kept], telling
    for fact, rule in pairs.items():
        rule.file.matching.facts[rule.at] = fact
        rule.file.matching.followed.add(rule.at)
    for each in files:
        each.matching.gone = [fact for fact in each.matching.gone if fact not in pairs]
    for left in _by_file(strays).values():
        if _was_renamed(left, pairs):
            heir = Counter(pairs[fact].file for fact in left if fact in pairs).most_common(1)[0][0]
            heir.matching.gone += [it for it in left if it not in pairs and heir.may_take(it)]
    _prefer_tended(givers)
    return unread


def _is_tended(fact: Known) -> bool:
    """Whether it has a field that only a person gives an imported fact."""
    fields = fact.row.fields
    return bool(stamp.guards(fields)) or any(map(fields.get, ("about", "pinned", "importance")))


def _pairs(
    facts: list[Known], files: list[Comparison], unread: list[Comparison], *, is_sync: bool
) -> _Pairs:
    """The surest pairs first. An unread file may be an old copy, so a rewording comes before it."""
    pairs: _Pairs = {}
    _pair_moved(pairs, facts, files)
    if is_sync and unread:
        _pair_reworded(pairs, facts, files, _ALIKE_ELSEWHERE)
        _pair_moved(pairs, facts, unread)
    for _ in range(2 if is_sync else 0):  # the first round may show where a file's rules went
        _pair_reworded(pairs, facts, [*files, *unread], _ALIKE_IN_PLACE)
    return pairs


def _free(pairs: _Pairs, files: list[Comparison]) -> list[_RuleAt]:
    taken = set(pairs.values())
    rules = (_RuleAt(each, at) for each in files for at in range(len(each.rules)))
    return [it for it in rules if it.at not in it.file.matching.facts and it not in taken]


def _pair_moved(pairs: _Pairs, facts: list[Known], files: list[Comparison]) -> None:
    """Pair by the whole text, then without its folder or globs, then without its headings."""
    keys: tuple[Callable[[str], object], ...] = (
        same_text,
        lambda text: (_headings(text), body(text)),
        body,
        _ending,
    )
    preferred = sorted(facts, key=lambda fact: (not fact.is_active, not _is_tended(fact)))
    for key in keys:
        waiting = defaultdict(list)
        for fact in preferred:
            if fact not in pairs and (key is not _ending or not fact.stamp):
                waiting[key(fact.text)].append(fact)
        for rule in _free(pairs, files) if waiting else ():
            alike = waiting.get(key(rule.fields["content"]), ())
            if found := next((it for it in alike if it not in pairs and _fits(it, rule)), None):
                pairs[found] = rule


def _pair_reworded(
    pairs: _Pairs, facts: list[Known], files: list[Comparison], least_in_place: float
) -> None:
    """Give each rule that is left the fact most like it, if one is like enough."""
    gone = [fact for fact in facts if fact.is_active and fact not in pairs]
    rules = _free(pairs, [each for each in files if each.is_sound]) if gone else []
    homes = {(fact.source, rule.file) for fact, rule in pairs.items()}
    homes |= {(each.document.source.name, each) for each in files}
    exported = {(fact, each) for each in files for fact in each.matching.exported}
    texts = [rule.fields["content"] for each in {it.file for it in rules} for rule in each.rules]
    texts += [fact.text for fact in gone]
    repeated = Counter(line for text in texts for line in set(_lines(text)))
    olds = [_terms(fact.text, repeated) for fact in gone]
    holders: dict[object, list[int]] = defaultdict(list)
    for number, (fact, terms) in enumerate(zip(gone, olds, strict=True)):
        for term in (*terms, _headings(fact.text)):
            holders[term].append(number)
    scored = []
    for index, rule in enumerate(rules):
        trail, terms = _headings(rule.fields["content"]), _terms(rule.fields["content"], repeated)
        lists = (holders.get(term, []) for term in (*terms, trail))
        for number in {n for each in lists if len(each) <= _MOST_COMPARED for n in each}:
            fact = gone[number]
            alike = _likeness(terms, olds[number])
            is_home = (fact.source, rule.file) in homes
            enough = _ALIKE_ELSEWHERE
            if is_home and (not fact.stamp or _headings(fact.text) == trail):
                enough = least_in_place
            elif outline.split(fact.text)[0] == outline.split(rule.fields["content"])[0]:
                enough = max(least_in_place, _ALIKE_NEARBY)
            if stamp.guards(fact.row.fields):  # they must not pass to a rule that only sounds alike
                ours, theirs = _code(fact.text), _code(rule.fields["content"])
                ours += fact.row.fields.get("before", ())
                if not any(a in b or b in a for a in ours for b in theirs):
                    alike = _likeness(terms - wording.FILLERS, olds[number] - wording.FILLERS)
                    enough = _ALIKE_ELSEWHERE if ours and theirs else enough
            if alike >= enough and _fits(fact, rule) and (fact, rule.file) not in exported:
                has_left = fact.source != rule.file.document.source.name
                rank = alike - (_DOUBT if has_left and not is_home else 0)
                scored.append((-rank, has_left, _headings(fact.text) != trail, index, number))
    taken = set()
    for *_, index, number in sorted(scored):
        if index not in taken and gone[number] not in pairs:
            pairs[gone[number]] = rules[index]
            taken.add(index)


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _code(content: str) -> list[str]:
    return re.findall(r"`([^`\n]+)`", outline.split(content)[1])


def _fits(fact: Known, rule: _RuleAt) -> bool:
    if fact.read_with is rule.file:
        return True
    return ("x-id" in fact.row.fields) == ("x-id" in rule.fields) and rule.file.may_take(fact)


def _is_a_mirror(unread: Comparison, files: list[Comparison], facts: list[Known]) -> bool:
    """Whether a file mostly repeats rules that stayed where they were, as a stale copy does."""
    said = {body(rule.fields["content"]) for rule in unread.rules}
    stayed = said & {body(fact.text) for each in files for fact in each.matching.facts.values()}
    left = said & {body(fact.text) for fact in facts}
    return bool(stayed - left) and len(stayed - left) >= len(left)


def _has_taken_over(unread: Comparison, pairs: _Pairs) -> bool:
    """Whether rules have gone to a file. One that is only alike may be so by chance."""
    taken = [(it, rule) for it, rule in pairs.items() if rule.file is unread and it.is_active]
    is_certain = any(_ending(it.text) == _ending(rule.fields["content"]) for it, rule in taken)
    return is_certain or len(taken) > 1 or (bool(taken) and len(unread.rules) <= 3)


def _moved_in(strays: list[Known], pairs: _Pairs, project: str | None) -> set[Known]:
    """The paired strays that are to stay as they are, lest their folder lose a rule to another."""
    kept = set()
    for name, facts in _by_file(strays).items():
        folder = rule_files.folder_of(name)
        is_sure = project is None or not os.path.isdir(os.path.join(project, folder))
        was_renamed = _was_renamed(facts, pairs)
        if is_sure and was_renamed:
            continue
        for fact in (fact for fact in facts if fact in pairs):
            now = pairs[fact].fields["content"]
            is_same = body(now) == body(fact.text) or was_renamed
            if not is_same or (_confinement(now) != _confinement(fact.text) and fact.stamp):
                kept.add(fact)
    return kept


def _was_renamed(facts: list[Known], pairs: _Pairs) -> bool:
    """Whether half of a file's rules turned up. In another folder, one may do so by chance."""
    live = [fact for fact in facts if fact.is_active] or facts
    now = {fact: pairs[fact].fields["content"] for fact in live if fact in pairs}
    if any(_confinement(now[it]) == _confinement(it.text) or not it.stamp for it in now):
        return 2 * len(now) >= len(live)
    terms = {fact: [_terms(text, Counter()) for text in (fact.text, now[fact])] for fact in now}
    sure = [fact for fact in now if _likeness(*terms[fact]) >= _ALIKE_ELSEWHERE]
    if len(sure) == len(live) == 1:
        return not _confinement(now[sure[0]]) or len(pairs[sure[0]].file.rules) == 1
    return len(sure) > 1 and 2 * len(sure) >= len(live)


def _prefer_tended(files: list[Comparison]) -> None:
    """Where one of two equal rules was removed, keep the fact that a person has worked on."""
    leaving = [(each, fact) for each in files for fact in each.gone if _is_tended(fact)]
    twins = defaultdict(list)
    for each in files if leaving else ():
        for at, fact in each.matching.facts.items():
            if fact.is_active and not fact.is_edited:
                twins[body(each.rules[at].fields["content"])].append(_RuleAt(each, at))
    for each, fact in leaving:
        for rule in twins[body(fact.text)]:
            twin = rule.file.matching.facts[rule.at]
            covers = _confinement(rule.fields["content"]) in ("", _confinement(fact.text))
            if covers and _fits(fact, rule) and not _is_tended(twin):
                each.matching.gone.remove(fact)
                rule.file.matching.facts[rule.at] = fact
                rule.file.matching.followed.add(rule.at)
                rule.file.matching.merged.append(twin)
                break


def _by_file(facts: Iterable[Known]) -> dict[str, list[Known]]:
    found = defaultdict(list)
    for fact in facts:
        found[fact.source].append(fact)
    return found


def _confinement(content: str) -> str:
    return "".join(outline.split(content)[0][: outline.is_only_in(content)])


def _headings(content: str) -> outline.Trail:
    return outline.split(content)[0][outline.is_only_in(content) :]


def _ending(content: str) -> str:
    """What a fact of release 1.0, which was cut as `heading: lead-in: item`, shares with a rule."""
    return last_line({"content": re.split(r":\s", content)[-1]})


def _lines(content: str) -> list[str]:
    return outline.split(content)[1].split("\n")


def _terms(content: str, repeated: Counter[str]) -> set[str]:
    """A rule's words, without a lead-in, which would make all the items of a list alike."""
    lines = _lines(content)
    own = "\n".join(line for line in lines[:-1] if repeated[line] < 3) + "\n" + lines[-1]
    terms = set()
    for word in words(own.lower()).split():
        is_run = wording.is_unspaced(word) and len(word) > 2
        terms |= {word[n : n + 2] for n in range(len(word) - 1)} if is_run else {word}
    return terms
