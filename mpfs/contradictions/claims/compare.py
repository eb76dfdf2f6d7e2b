"""Whether two texts are one statement, or one statement but for a number, a negation or a name.

Nothing here understands a sentence. Each is turned into frames, which are its words with one value
taken out, and two sentences clash if they fill one frame differently. The short lists of words
only rule pairs out, or let the same sentence be spelled in two ways.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpfs.contradictions.claims import names, words
from mpfs.contradictions.claims.words import Word
from mpfs.text import outline, wording
from mpfs.text.wording import listed

READ_CHARS = 2000
_MOST_WORDS = 60  # of a sentence that has frames
_LEAST_TURNED = 4  # terms; "warnings are errors" is not "errors are warnings"
_COPULAS = listed("is are be")
_EMPTY = _COPULAS | listed("a an the we our you do does please")
"""Words without which a text says the same."""
_MODALS = listed("must should shall will can may")
_WEAK = _EMPTY | _MODALS | listed("always now")
"""Words without which it clashes with the same."""
_USE = listed("use using")
_CONDITIONS = listed("if when whenever unless until while where who which that except")
_OF_SEVERAL = ("support", "includ", "depend", "accept", "contain", "block", "add", "also")
"""Stems after which many values hold at once."""
_BAD_EXAMPLES = "mistakes pitfalls bad wrong anti antipatterns donts legacy old rejected examples"
"""Under a heading with one of these, a line may be what not to do."""
_BLOCK = re.compile(r"(?m)^[ \t]*+(?:[-+*] |\d{1,9}[.)] |\||```|~~~)")
_MARKER = re.compile(r"\A\s*(?:[-+*]|\d{1,9}[.)]) ")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_NAME = "<name>"

Terms = tuple[str, ...]


class Claim(NamedTuple):
    """What a sentence puts in one of its frames."""

    frame: Terms
    value: str
    sentence: str


class Clash(NamedTuple):
    """The sentence of each text that the other rules out."""

    ours: str
    theirs: str


class Text:
    """A fact's content, read when first needed. `label` is its key and namespace.

    `is_change` says that it is known to correct something, so that any name may be its value.
    """

    def __init__(self, content: str, label: str = "", *, is_change: bool = False) -> None:
        self.content, self.label, self._is_change = content, label, is_change
        self.trail, body = outline.split(content)
        self.body = _MARKER.sub("", body)

    @functools.cached_property
    def terms(self) -> Terms:
        return tuple(word.term for word in _without(words.read(self.body), _EMPTY)) or (self.body,)

    @functools.cached_property
    def gist(self) -> Terms:
        """Equal for two texts that say the same."""
        is_one = len(wording.sentences(self.body.strip())) == 1
        return _turned(self.terms) if is_one and len(self.terms) <= _MOST_WORDS else self.terms

    @functools.cached_property
    def is_warned_of(self) -> bool:
        """Whether its headings or a sign may turn it into what not to do."""
        headings = " ".join(self.trail)
        is_example = headings and wording.stems(headings) & wording.stems(_BAD_EXAMPLES)
        return bool(is_example or wording.negations(headings) or wording.sign(self.content))

    @functools.cached_property
    def claims(self) -> list[Claim]:
        if self.is_warned_of:
            return []
        said = self.parts[:-1]
        return [claim for sentence in said for claim in _claims(sentence, self._is_change)]

    @functools.cached_property
    def parts(self) -> list[str]:
        """The sentences that stand alone, and last the rest: all from the first lead-in, list,
        table or block of code on.
        """
        block = _BLOCK.search(self.body)
        end = min(block.start() if block else len(self.body), READ_CHARS)
        found = wording.sentences(self.body[:end])
        if end < len(self.body):
            found = found[:-1]
        found = list(itertools.takewhile(lambda it: not re.search(r":\**\s*(\n|$)", it), found))
        return [" ".join(it.split()) for it in (*found, self.body[sum(map(len, found)) :])]


def contradiction(one: Text, other: Text) -> Clash | None:
    """The two sentences that cannot both hold. The shorter text must say nothing else of its own,
    since that might tell the two subjects apart.
    """
    if not _share_a_setting(one, other):
        return None
    by_frame = {claim.frame: claim for claim in other.claims}
    for ours in one.claims:
        theirs = by_frame.get(ours.frame)
        if theirs and _differ(ours, theirs):
            a, b = set(one.parts) - {ours.sentence, ""}, set(other.parts) - {theirs.sentence, ""}
            if (a <= b or b <= a) and theirs.sentence not in a and ours.sentence not in b:
                return Clash(ours.sentence, theirs.sentence)
    return None


def is_same(one: Text, other: Text) -> bool:
    """Whether they differ only in articles, endings, punctuation or which half comes first."""
    if not is_worded_alike(one, other) or one.is_warned_of != other.is_warned_of:
        return False
    return _share_a_setting(one, other)


def is_worded_alike(one: Text, other: Text) -> bool:
    """Whether they have one gist. Where both have clauses, those may be steps, and keep order."""
    has_clauses = all(re.search(r"[,;]\s", text.body) for text in (one, other))
    return one.terms == other.terms if has_clauses else one.gist == other.gist


def likeness(one: Text, other: Text) -> float:
    """From 0 to 1, the share of their words that both have. A lead-in of both does not count."""
    lines = [text.body[:READ_CHARS].split("\n") for text in (one, other)]
    lead = next((n for n, (a, b) in enumerate(zip(*lines, strict=False)) if a != b), 0)
    read = [words.read("\n".join(each[lead:])) for each in lines]
    shares = []
    for left_out in (frozenset[str](), wording.STOP_WORDS):
        a, b = ({word.term for word in _without(each, left_out)} for each in read)
        shares.append(2 * len(a & b) / max(len(a) + len(b), 1))
    return max(shares)


def _share_a_setting(one: Text, other: Text) -> bool:
    """False under different headings, or with keys that name different places."""
    if one.trail and other.trail and one.trail != other.trail:
        return False
    ours, theirs = (names.places_in(" ".join((it.label, *it.trail))) for it in (one, other))
    return ours <= theirs or theirs <= ours


def _differ(one: Claim, other: Claim) -> bool:
    """3.12 may be 3.12.4, Postgres may be PostgreSQL, and King may be Ada King."""
    short, long = sorted((one.value, other.value), key=len)
    if {*short.split()} & {*long.split()}:
        return False
    return not f"{long}.".startswith(short if _NAME in one.frame else f"{short}.")


def _claims(sentence: str, is_change: bool) -> Iterator[Claim]:
    said = words.read(re.sub(r"(?i)\bno longer\b", "not", sentence))
    if len(said) > _MOST_WORDS or sentence.endswith(("?", "？")):
        return
    denials = [place for place, word in enumerate(said) if word.is_denial]
    frame = _turned([word.term for word in _without(said, _WEAK | _USE) if not word.is_denial])
    if frame and not any(said[n].closing == "," or _is_condition(said, n) for n in denials):
        yield Claim(frame, "no" if denials else "yes", sentence)
    if denials or any(word.text.lower() in wording.VERDICTS for word in said):
        return  # two things can both be ruled out
    said = _with_full_name(said)
    for place, word in enumerate(said):
        if slot := _slot(said, place, is_change):
            masked = [*said[:place], Word(slot, slot, True, ""), *said[place + 1 :]]
            terms = [each.term for each in _without(masked, _WEAK)]
            yield Claim(_turned(terms), word.term.casefold(), sentence)


def _with_full_name(said: list[Word]) -> list[Word]:
    """A name that ends the sentence as one word, as in "the lead is Ada King"."""
    name = list(itertools.takewhile(lambda it: it.text.isalpha() and it.text.istitle(), said[::-1]))
    rest = said[: len(said) - len(name)]
    if len(name) < 2 or not rest or rest[-1].text not in {*_COPULAS, "by"}:
        return said
    return [*rest, name[-1]._replace(term=" ".join(word.term for word in reversed(name)))]


def _slot(said: list[Word], place: int, is_change: bool) -> str:
    """What stands in a frame for this word, if it is a value of which there can be only one."""
    word, before = said[place], [each.text.lower() for each in said[:place]]
    tool, has_number = names.TOOLS.get(word.text.lower()), _NUMBER.search(word.term)
    is_name = word.text[0].isupper() and word.text.lower() not in names.PLACES
    is_address = re.fullmatch(r"\S*@\w\S*|\w+://\S+", word.text)
    if not place or not (tool or has_number or is_name or word.is_code or is_address):
        return ""
    if _is_condition(said, place) or _is_subject(said, place):
        return ""
    if any(each.term in _OF_SEVERAL for each in said[:place]):
        return ""
    if tool:
        return "" if tool in names.CHECKERS and before[-1] == "run" else tool
    if is_name and word.text.lower() in names.TIMES:
        return names.TIMES[word.text.lower()]
    if has_number and re.search(r"^[^\w#]*\d|=\d|^v\d", word.term):  # #12 and s3 are names
        is_amount = len(said) > 3 or said[place - 1].closing == ":" or {*before} & wording.FILLERS
        return _NUMBER.sub("#", word.term) if is_amount and before[-1] not in names.NUMBERED else ""
    if is_name and not word.is_code:
        is_value = is_change or (not _COPULAS.isdisjoint(before) and before[-1] != "for")
    else:
        is_value = is_change or (before[-1] in _COPULAS and place == len(said) - 1)
    has_subject = any(each not in wording.FILLERS for each in before)
    return _NAME if is_value and has_subject else ""


def _is_subject(said: list[Word], place: int) -> bool:
    """Whether a word tells which thing is meant, as in "shard 2 is in Frankfurt"."""
    verbs = [n for n, word in enumerate(said) if word.text in _COPULAS | _MODALS | {"has", "have"}]
    if verbs:
        return place < verbs[0]
    before = _without(said[:place], _EMPTY)
    is_label = len(before) == 1 and before[0].text.lower() not in wording.FILLERS
    is_label = is_label and before[0].closing != ":"
    return (is_label or said[place].closing == ":") and place < len(said) - 1


def _is_condition(said: list[Word], place: int) -> bool:
    """Whether a word is in a clause such as "if it fails" or "on Node 18,"."""
    commas = [n for n, word in enumerate(said) if "," in word.closing]
    start = max((n + 1 for n in commas if n < place), default=0)
    if any(word.text.lower() in _CONDITIONS for word in said[start:place]):
        return True
    opener = said[0].text.lower()
    return bool(commas) and not start and opener in wording.STOP_WORDS - _WEAK - {"no"}


def _without(said: list[Word], left_out: frozenset[str]) -> list[Word]:
    """In "plan A" and in code, a small word is a name."""
    return [
        word
        for place, word in enumerate(said)
        if word.is_code or word.text.lower() not in left_out or (place and word.text == "A")
    ]


def _turned(terms: Sequence[str]) -> Terms:
    """The same for "run it before a commit" and "before a commit, run it"."""
    if len(terms) < _LEAST_TURNED:
        return tuple(terms)
    least = min(terms)
    return min((*terms[n:], *terms[:n]) for n, term in enumerate(terms) if term == least)
