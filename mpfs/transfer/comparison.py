"""A file beside the facts imported from it: which fact each rule is, and in what order."""

import bisect
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from mpfs.errors import MpfsError
from mpfs.facts.write import default_scope
from mpfs.index.catalog import Row
from mpfs.model.fields import Fields, Scope, is_active, same_text
from mpfs.runtime.request import Request
from mpfs.store import history, stamp
from mpfs.text import outline, wording
from mpfs.text.display import count
from mpfs.text.outline import STAMP
from mpfs.transfer.formats import records, rule_files, sources
from mpfs.transfer.formats.records import Raw, Record, Skip
from mpfs.transfer.formats.sources import Document
from mpfs.transfer.holdings import Holdings

_GAP = 10  # between `seq`s, so that a new rule changes no other fact's file
_TELLING_CHARS = 60  # of words that would not stand in a file by chance


@dataclass(eq=False)
class Known:
    """A fact from the file. `text` is its content as it was imported, as far as that is known.

    `first` has the fields of its oldest version. `read_with` is its file, unless that is gone.
    """

    row: Row
    text: str
    is_edited: bool
    first: Fields
    read_with: "Comparison | None" = None

    @property
    def is_active(self) -> bool:
        return is_active(self.row.fields)

    @property
    def source(self) -> str:
        return str(self.row.fields["source"])

    @property
    def stamp(self) -> dict[str, str]:
        return stamp.read(self.row.fields)


@dataclass
class Matching:
    """How rules and facts pair up.

    `facts` has the fact of each rule that has one, by the rule's index. The text of a `merged` fact
    is still in the file, but within another fact. That of a `gone` one is not, and that of an
    `exported` one has given way to an export. The rules in `followed` were reworded or moved.
    """

    facts: dict[int, Known] = field(default_factory=dict)
    merged: list[Known] = field(default_factory=list)
    gone: list[Known] = field(default_factory=list)
    exported: list[Known] = field(default_factory=list)
    followed: set[int] = field(default_factory=set)


@dataclass(eq=False)
class Comparison:
    """A file's sound records, `rules`, each at its entry in `lines`, and their facts.

    `scope` is the one that was asked for, `usual` that of most of the file's facts, and `default`
    the vault's.
    """

    document: Document
    lines: list[int]
    rules: list[Record]
    matching: Matching
    left_out: list[Skip]
    scope: Scope | None
    usual: Scope | None
    default: Scope
    is_personal: bool

    @functools.cached_property
    def is_sound(self) -> bool:
        """Whether a rule that is missing can be taken as removed."""
        has_failed = any(skip.failed for skip in self.left_out)
        return not has_failed and self.document.source.name != sources.STREAM

    def may_take(self, fact: Known) -> bool:
        """Whether a fact of another file can become this one's, with the same readers."""
        source, place = self.document.source, fact.row.place
        if ("outside" in fact.stamp) != source.is_outside or source.name == sources.STREAM:
            return False
        scope = self.scope or ("private" if self.is_personal else self.usual)
        was = fact.read_with
        if not scope and (was.is_personal if was else rule_files.is_personal(fact.source)):
            scope = self.default  # or one private rule would make a new file of the team's private
        return scope is None or place.committed == (scope != "private")

    @property
    def gone(self) -> list[Known]:
        """The live facts whose rules have left the file, and that nobody has chosen to keep."""
        is_ours = bool(self.matching.facts) or rule_files.is_rule_file(self.document.source.name)
        return [
            fact
            for fact in self.matching.gone
            if fact.is_active and "status" not in fact.stamp
            if fact.stamp or (is_ours and "seq" in fact.row.fields)
        ]


def by_source(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows that an import may have made. One that has a key was named by a person."""
    found = defaultdict(list)
    for row in rows:
        fields = row.fields
        if "source" in fields and (STAMP in fields or "key" not in fields):
            found[fields["source"]].append(row)
    return found


def is_mirrored(document: Document) -> bool:
    """Whether the file alone says what its facts are, as a rule file or a note does."""
    raws = [item.data for item in document.items if isinstance(item, Raw)]
    name = document.source.name
    is_graph = all(
        isinstance(data, dict) and data.keys() == {"content", "namespace", "source"}
        for data in raws
    )
    return bool(document.text or (raws and is_graph and all(d["source"] == name for d in raws)))


def compare(
    request: Request, document: Document, imported: dict[str, list[Row]], scope: Scope | None
) -> Comparison:
    """Pair a file's rules with its facts. Only those in `scope` count, if it is given.

    What is personal takes no scope, unless its file was named. Without one, it changes no fact of
    the team's, which may well be from somebody else's file of that name.
    """
    source, is_personal = document.source, _is_personal(document)
    scope = None if is_personal and not source.is_named else scope
    lines, rules, left_out = [], [], []
    first: dict[str, int] = {}
    for item in document.items:
        if not isinstance(item, Raw):
            continue
        try:
            record = records.checked(item.data)
        except MpfsError as error:
            left_out.append(Skip(item.line, str(error)))
            continue
        same = f"{record.fields.get('x-id')} {same_text(record.fields['content'])}"
        if same in first:
            left_out.append(Skip(item.line, f"says the same as line {first[same]}", failed=False))
        else:
            first[same] = item.line
            lines.append(item.line)
            rules.append(record)
    rows = list(imported.get(source.name, ()))
    if source.name.startswith("~/"):  # release 1.0 named it without its folder
        rows += [row for row in imported.get(source.path.name, ()) if STAMP not in row.fields]
    facts = [
        known(request, row)
        for row in sorted(rows, key=_preference)
        if scope in (None, row.place.scope_with(row.fields))
        if STAMP not in row.fields or ("outside" in stamp.read(row.fields)) == source.is_outside
    ]
    values = [rule.fields for rule in rules]
    found = _match(values, facts, document.text, is_one_file=not source.is_outside)
    if is_personal and not scope and (spared := _spare_the_teams(found, values)):
        reason = (
            f"is personal, and leaves {count(spared, 'fact')} of the team's from it unchanged; "
            "to publish its changes, name it with --scope"
        )
        left_out.append(Skip(None, reason, failed=False))
    if source.is_outside:
        found.gone = [fact for fact in found.gone if fact.stamp]
    if document.has_block and (len(found.gone) > len(rules) or not found.facts):
        found.exported = found.gone  # most of its text has given way to an export of the same facts
    elif document.has_block:
        project = request.layout.project
        has = Holdings(project, rule_files.same_rules(source.name, project)).in_export
        found.exported = [it for it in found.gone if has(it.row.fields, it.row.place.namespace)]
    exported = set(found.exported)
    found.gone = [fact for fact in found.gone if fact not in exported]
    scopes = Counter(fact.row.place.scope_with(fact.row.fields) for fact in facts)
    usual, default = scopes.most_common(1)[0][0] if scopes else None, default_scope(request)
    made = Comparison(document, lines, rules, found, left_out, scope, usual, default, is_personal)
    for fact in facts:
        fact.read_with = made
    return made


def order(seqs: list[int | None]) -> list[int]:
    """A rising `seq` for each rule, which keeps as many of these as it can."""
    kept = _longest_rise(seqs)
    result: list[int] = []
    for index, seq in enumerate(seqs):
        last, waiting = (result[-1] if result else 0), index - len(result)
        if seq is not None and index in kept and seq - last > waiting:
            result += [last + (seq - last) * n // (waiting + 1) for n in range(1, waiting + 2)]
    last = result[-1] if result else 0
    return result + [last + _GAP * n for n in range(1, len(seqs) - len(result) + 1)]


def body(content: str) -> str:
    """Equal for a rule under any headings."""
    return same_text(outline.split(content)[1])


def words(text: str) -> str:
    """Only the words, each with a space on both sides, and without the numbers of steps."""
    return f" {' '.join(wording.runs(re.sub(r'(?m)^ *[0-9]+[.)] ', '', text)))} "


def last_line(rule: Fields) -> str:
    """The words of a rule's last line that has any, which its neighbours do not repeat."""
    lines = (words(line) for line in reversed(outline.split(rule["content"])[1].split("\n")))
    return next((line for line in lines if line.strip()), " ")


def known(request: Request, row: Row) -> Known:
    """A fact with the text that was imported. Without a stamp, only its history tells that."""
    content = row.fields["content"]
    is_stamped, is_edited = STAMP in row.fields, stamp.is_edited(row.fields)
    is_told = stamp.CARRIED in stamp.read(row.fields) or stamp.is_rule(row.fields)
    if not row.updated or (is_told and not is_edited):
        return Known(row, content, is_edited, row.fields)
    past = history.read(request.layout, row.place)
    versions = [*(entry["fact"] for entry in past if "content" in entry["fact"]), row.fields]
    if is_stamped:
        intact = (each for each in reversed(versions) if not stamp.is_edited(each))
        return Known(row, next(intact, row.fields)["content"], is_edited, versions[0])
    imports = [n + 1 for n, entry in enumerate(past) if entry["action"] == "import"]
    text = versions[min(max(imports, default=0), len(versions) - 1)]["content"]
    return Known(row, text, same_text(text) != same_text(content), versions[0])


def _is_personal(document: Document) -> bool:
    return any(isinstance(it, Raw) and it.data.get("scope") == "private" for it in document.items)


def _spare_the_teams(found: Matching, rules: list[Fields]) -> int:
    """Leave out the committed facts that the file does not say now, and count the live ones."""
    reworded = [
        at
        for at, fact in found.facts.items()
        if fact.row.place.committed and fact.stamp
        if fact.stamp.get("text") != stamp.text_digest(rules[at]["content"])
    ]
    spared = [found.facts.pop(at) for at in reworded]
    spared += [fact for fact in found.gone if fact.row.place.committed]
    found.gone = [fact for fact in found.gone if not fact.row.place.committed]
    return sum(fact.is_active for fact in spared)


def _preference(row: Row) -> tuple[object, ...]:
    fields = row.fields
    return not is_active(fields), not row.place.committed, fields.get("seq", 0), row.path


def _match(rules: list[Fields], facts: list[Known], text: str, *, is_one_file: bool) -> Matching:
    """Make the pairs that are certain.

    `facts` are in the order of preference, and `text` is the file's. Unless `is_one_file`, they
    may be from other files of the same name.
    """
    found = Matching(gone=facts)
    _pair(found, rules, lambda k: k.stamp.get("text"), lambda r: stamp.text_digest(r["content"]))
    _pair(found, rules, lambda k: same_text(k.row.fields["content"]), _text)
    _pair(found, rules, lambda k: same_text(k.text), _text)
    _pair(found, rules, lambda k: _section(k.row.fields), _section)
    current = {stamp.text_digest(rule["content"]) for rule in rules}
    found.gone = [each for each in found.gone if not _is_a_copy(each, current)]
    _pair_former(found, rules, text)
    if is_one_file:  # under a heading that was renamed, or moved to another
        _pair(found, rules, lambda k: k.stamp and body(k.text), lambda r: body(r["content"]))
    return found


def _pair(
    found: Matching,
    rules: list[Fields],
    of_fact: Callable[[Known], object],
    of_rule: Callable[[Fields], object],
) -> None:
    waiting: dict[object, list[Known]] = defaultdict(list)
    for each in reversed(found.gone):
        if key := of_fact(each):
            waiting[key].append(each)
    for index, rule in enumerate(rules) if waiting else ():
        if index not in found.facts and (facts := waiting.get(of_rule(rule))):
            found.facts[index] = facts.pop()
    taken = set(found.facts.values())
    found.gone = [each for each in found.gone if each not in taken]


def _pair_former(found: Matching, rules: list[Fields], text: str) -> None:
    """Pair facts without a stamp, which were cut as `heading: lead-in: item`, or as a block."""
    former = [each for each in found.gone if not each.stamp and "seq" in each.row.fields]
    if not former or not text:
        return
    texts = [words(rule["content"]) for rule in rules]
    bodies = [words(body(rule["content"])) for rule in rules]
    ends = [last_line(rule) for rule in rules]
    starts = [0]
    for each in texts:
        starts.append(starts[-1] + len(each) + 1)
    joined, in_file = "\n".join(texts), words(text)
    claims = []
    for fact in former:
        whole = words(fact.text)
        pieces = [piece for part in re.split(r":\s", fact.text) if (piece := words(part)).strip()]
        holders = [
            index
            for index in _holding(max(pieces, key=len, default=" "), joined, starts)
            if all(piece in texts[index] for piece in pieces)
        ]
        unled = words(re.split(r":\s", fact.text, maxsplit=1)[-1])
        is_in_file = whole in in_file or (len(unled) > _TELLING_CHARS and unled in in_file)
        if not holders and whole.strip() and not is_in_file:
            continue
        # Its own rule ends with its words, or else holds them, or else is a part of them.
        own = [n for n in holders if texts[n].endswith(pieces[-1])]
        is_lead_in = not own and len(holders) > 1
        own = own or [n for n in holders if pieces[-1] in bodies[n]]
        own = own if holders else [n for n, end in enumerate(ends) if end.strip() and end in whole]
        claims.append((is_lead_in, fact, sorted(own, key=lambda n: len(bodies[n]))))
    # A rule that takes in several facts goes on as the first that is still live and unedited.
    claims.sort(key=lambda claim: (claim[0], not claim[1].is_active, claim[1].is_edited))
    for _, fact, own in claims:
        if (free := next((n for n in own if n not in found.facts), None)) is None:
            found.merged.append(fact)
        else:
            found.facts[free] = fact
    placed = {fact for _, fact, _ in claims}
    found.gone = [each for each in found.gone if each not in placed]


def _holding(piece: str, joined: str, starts: list[int]) -> Iterator[int]:
    at = joined.find(piece) if piece.strip() else -1
    while at >= 0:
        index = bisect.bisect(starts, at) - 1
        yield index
        at = joined.find(piece, starts[index + 1])


def _is_a_copy(fact: Known, current: set[str]) -> bool:
    """Whether the file still says this fact, as when it was imported into a second scope."""
    return fact.stamp.get("text") in current


def _text(rule: Fields) -> str:
    return same_text(rule["content"])


def _section(fields: Fields) -> str:
    return str(fields.get("x-id") or "")


def _longest_rise(seqs: list[int | None]) -> set[int]:
    """The indexes of the most values that already rise."""
    ends: list[tuple[int, int]] = []
    before: dict[int, int] = {}
    for index, seq in enumerate(seqs):
        if seq is not None:
            length = bisect.bisect_left(ends, (seq, -1))
            before[index] = ends[length - 1][1] if length else -1
            ends[length : length + 1] = [(seq, index)]
    kept, index = set(), (ends[-1][1] if ends else -1)
    while index >= 0:
        kept.add(index)
        index = before[index]
    return kept
