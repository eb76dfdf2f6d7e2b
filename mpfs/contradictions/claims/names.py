"""Words of no known family, which only their place in two sentences makes rivals."""

from typing import NamedTuple

from mpfs.contradictions.claims import subjects
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.claim import Claim, Word
from mpfs.contradictions.claims.subjects import Side

_OF_A_KIND = ("use", "follow")
_LIKE_LINKS = {
    "on": "in", "at": "in", "under": "in", "into": "to", "by": "with", "using": "with",
    "through": "with", "via": "with", "over": "with",
}  # fmt: skip


class Run(NamedTuple):
    """Words that stand together in one claim, and that the other lacks."""

    claim: Claim
    words: list[Word]

    @property
    def link(self) -> str:
        return _LIKE_LINKS.get(self.words[0].link, self.words[0].link)

    @property
    def shapes(self) -> set[str]:
        return {word.shape for word in self.words} - {""}

    @property
    def is_known(self) -> bool:
        return any(word.families for word in self.words)

    @property
    def before(self) -> set[str]:
        return {word.term for word in self.claim.words[: self.claim.words.index(self.words[0])]}

    @property
    def after(self) -> list[Word]:
        return self.claim.words[self.claim.words.index(self.words[-1]) + 1 :]

    @property
    def modified(self) -> set[str]:
        """The nouns that it stands in front of."""
        return {word.term for word in self.after if word.phrase == self.words[-1].phrase}


def clash(one: Side, other: Side) -> bool:
    a, b = one.claim, other.claim
    if {a.verb, b.verb} & english.SEVERAL or "also" in a.said | b.said:
        return False
    if not (a.opens or b.opens or len(a.terms & b.terms) > 1):
        return False
    if not (a.has_verb and b.has_verb) or (a.is_item and b.is_item):
        return False
    shared = subjects.shared(a, b)
    ours, theirs = _runs(a, b), _runs(b, a)
    if any(run.words[0].is_verb for run in (*ours, *theirs)):
        return False
    return any(
        _are_rivals((x, y), shared) and subjects.are_one(one, other, [*x.words, *y.words])
        for x in ours
        for y in theirs
    )


def _runs(claim: Claim, other: Claim) -> list[Run]:
    runs: dict[int, list[Word]] = {}
    for word in subjects.unmatched(claim, other):
        if word.role != "condition" and not word.amount:
            runs.setdefault(word.phrase, []).append(word)
    return [Run(claim, words) for words in runs.values() if _may_be_value(words)]


def _may_be_value(words: list[Word]) -> bool:
    """False for "on staging", which says where a claim holds, but not for "by the web team"."""
    return words[0].link == "by" or not subjects.places(words)


def _are_rivals(runs: tuple[Run, Run], shared: set[str]) -> bool:
    x, y = runs
    if x.is_known and y.is_known:  # of different families, or they would have clashed before
        return False
    if all(run.claim.is_the and run.words[0].role == "subject" and not run.link for run in runs):
        rests = [{w.term for w in run.claim.words if w.role == "rest"} for run in runs]
        if len(rests[0]) > 1 and rests[0] == rests[1]:
            return True
    if "subject" in (x.words[0].role, y.words[0].role):
        is_named = "name" in x.shapes | y.shapes and not (x.claim.verb or y.claim.verb)
        is_sole = is_named or shared & english.SOLE or shared & english.ATTRIBUTES
        return bool(is_sole) and all(_is_the_one_party(run, shared) for run in runs)
    if not (x.before & shared and y.before & shared):
        return all(_is_used_for(run, shared) for run in runs)
    links = {x.link, y.link}
    if links & {"for", "of"} or (len(links) > 1 and "" not in links):
        return False
    is_all = all(len(run.claim.words) - len(run.words) == len(shared) for run in runs)
    if is_all and len(shared) > 2 and "name" in x.shapes & y.shapes:
        return True
    if modified := (x.modified | y.modified) & shared:
        is_kind = all(run.claim.subject and run.claim.verb in _OF_A_KIND for run in runs)
        return modified <= english.ATTRIBUTES or is_kind
    if all(run.link or _is_equation(run.claim) for run in runs) and x.shapes & y.shapes:
        return True
    if links == {""}:
        return all(_is_definition(run.claim) for run in runs)
    is_mixed = (x.is_known and not y.shapes) or (y.is_known and not x.shapes)
    is_stated = all(run.claim.subject for run in runs)
    return len(links) == 1 and is_stated and not is_mixed and _have_one_verb(x.claim, y.claim)


def _is_the_one_party(run: Run, shared: set[str]) -> bool:
    """Whether it is who owns or leads: the subject, or what follows "by" or "is"."""
    said = run.claim.said
    rest = [word for word in run.claim.words if word.role == "rest"]
    is_the = "is" in said and bool(rest) and not rest[0].link and not run.claim.verb
    if not (shared & english.SOLE or is_the) or run.modified & shared or said & {"a", "an"}:
        return False
    if run.words[0].role == "subject":
        return "by" not in said and bool(shared & english.SOLE or run.claim.is_the)
    return run.words[0].link == "by" or (not run.link and "is" in said)


def _is_used_for(run: Run, shared: set[str]) -> bool:
    """Whether it is the X of "we use X for routing" or "we use X encoding"."""
    is_for = any(word.term in shared and word.link in ("for", "as") for word in run.after)
    is_which = bool(run.modified & shared & english.ATTRIBUTES)
    return "use" in run.claim.said and not run.link and (is_which or (is_for and bool(run.shapes)))


def _is_equation(claim: Claim) -> bool:
    """Whether it is like "The host is X" or "The API uses X", and unlike "Commit X"."""
    return bool(claim.subject and claim.said & {"is", "use", "run"}) or _is_definition(claim)


def _is_definition(claim: Claim) -> bool:
    """Whether it gives the one value of something, as "The default format is ..." does."""
    heads = [word.term for word in claim.subject if not word.link][-1:]
    is_single = "is" in claim.said or (":" in claim.said and claim.said.issuperset(heads))
    is_plural = any(word.endswith(("ies", "ts", "ns", "ls")) for word in claim.said)
    return bool(english.ATTRIBUTES.intersection(heads)) and is_single and not is_plural


def _have_one_verb(a: Claim, b: Claim) -> bool:
    return bool(a.verb) and a.verb == b.verb
