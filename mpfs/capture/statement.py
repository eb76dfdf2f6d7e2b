"""What a statement says, as far as words show it: its terms, and which of them it denies.

Embeddings put "we deploy on Fridays" next to "we no longer deploy on Fridays", and port 5432 next
to 5433, so the checks on a model's answer work on words. The word lists are English. Other
languages are compared word for word, with only their commonest negations known.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from mpfs.contradictions.claims.words import CJK, NUMBERS
from mpfs.text import wording
from mpfs.text.wording import listed

# Not `wording.FILLERS`, which has words that change a claim: "before", "only", "two", "all".
_FILLER = listed(
    """a an the this that these those it its they them their there here we our ours us i me my you
    your he she his her user team project repo repository codebase is are was were be been being am
    do does did has have had having will would shall should must can could may need needs of in on
    at to from for by with as into via per and or but so because since if then than which who when
    also too just very really always still now currently please use uses used using get gets got go
    goes prefer prefers preferred like likes want wants s"""
)
_ARTICLES = ("a", "an", "the", "our")
_ALSO_NAMES = ("Go", "US", "IT")
_LINK = "~"  # marks filler, so that "go" and the language Go stay apart
_SYMMETRIC = {_LINK + word for word in ("and", "or", "is", "are", "was", "were")}
_IRREGULAR = """written:write kept:keep built:build rebuilt:rebuild sent:send held:hold taken:take
made:make given:give shown:show drawn:draw done:do led:lead"""
_PARTICIPLES = dict(pair.split(":") for pair in _IRREGULAR.split())
_MOVED = r"(?:mov|switch|migrat|chang|upgrad|downgrad|renam|rais|lower|increas|reduc)(?:ed|ing)"
_MARKER = re.compile(r"^[-*•>\s]*(?:\d{1,9}[.)] )?")
_NEGATION = (
    r"no longer|instead of|rather than|not|no|never|nor|none|cannot|without|avoid(?:s|ed|ing)?"
    r"|stopped|dropped|removed|banned|forbidden|disabled|deprecated|hates?|dislikes?"
    r"|nicht|kein\w{0,2}|nie|pas|jamais|nunca|não|non(?!-)|niet|не|нет"
)
_WORD = rf"[^\W{CJK}]+"
_TOKEN = re.compile(
    rf"(?P<negation>(?<![\w./-])(?i:{_NEGATION})(?![\w/-]|\.\w)|[不没别]|ない|ません)"
    rf"|(?P<run>(?:(?![不没别]|ない|ません)[{CJK}])+)"
    rf"|{_WORD}(?:(?:[./:-]|(?<=\d),(?=\d{{3}})){_WORD})*[+#]*"
)
_CLAUSE_END = re.compile(r"(?i)[,;:.!?](?:\s|$)|[()\n。—]|\s(?:but|because|since|so|while|-)\s")
# Ways to turn one thing down in favour of another, rewritten as plain negation.
_CONTRASTS = (
    (re.compile(r"(?i)\b(?:can|won)'t\b|n't\b|\b(?:cant|wont)\b"), " not"),
    (re.compile(r"(?i)\b(do|does|did|is|are|was|should|must|has|have)nt\b"), r"\1 not"),
    (re.compile(r"(?i)(?:^|(?<=[.!?] ))no+[,!]? +(?=do +not|never|we |i |you |use |wait)"), ""),
    (re.compile(r"(?i)'(?:s|re|ve|ll|d|m)\b"), ""),
    (re.compile(r"(?i)\b((?:prefer|like|cho+se)[^,;]{1,60}?) (?:over|more than) "), r"\1, not "),
    (re.compile(rf"(?i)\b{_MOVED}\b([^,;]{{0,60}}?) from ([^,;]{{1,40}}?) to "), r"\1, not \2, "),
    (re.compile(r"(?i)\breplaced ([^,;]{1,40}?) (?:with|by) "), r", not \1, "),
    (re.compile(rf"(?i)\b{_MOVED}\b(?=[^,;]{{0,60}} to )"), ""),
)  # fmt: skip


class Mention(NamedTuple):
    """A word that carries meaning. `specific` marks numbers, paths, identifiers and names, which no
    rewording may alter.
    """

    stem: str
    specific: bool
    denied: bool


class Statement:
    """A text as its terms. `words` holds their stems and the filler between them; `order`, each
    stem once.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        found = [term for clause in _clauses(text) for term in _terms(clause)]
        self.words = [term.stem for term in found]
        self.terms = [term for term in found if not term.stem.startswith(_LINK)]
        self.order = list(dict.fromkeys(term.stem for term in self.terms))
        self.stems = set(self.order)
        self.specifics = {term.stem for term in self.terms if term.specific}
        self.denied = self.stems - {term.stem for term in self.terms if not term.denied}

    def contradicts(self, other: "Statement") -> bool:
        """Whether, of the terms in both, one denies some and the other denies none of those.

        "Never edit migrations" and "Migrations are never edited" deny different sets, and agree.
        """
        ours, theirs = self.denied & other.stems, other.denied & self.stems
        return bool(ours or theirs) and not ours & theirs

    def swaps_roles(self, other: "Statement") -> bool:
        """Whether two terms change places, as in "the API calls the worker" and "the worker calls
        the API".

        An honest reordering, such as the passive, changes the filler between the two as well.
        """
        for first, last in combinations([each for each in self.order if each in other.stems], 2):
            ours, theirs = self.between(first, last), other.between(last, first)
            same_filler = ours - self.stems == theirs - other.stems
            if same_filler and (ours & theirs) - _SYMMETRIC:
                return True
        return False

    def misplaces_number(self, source: "Statement") -> bool:
        """Whether a number is not the one that `source` gives the subject, as in "staging has 9
        nodes" from "staging has 2 nodes and production has 9".
        """
        numbers = set(filter(is_number, self.stems))
        if not numbers <= source.stems:
            return True
        # Each number belongs to the terms between the one before and itself.
        ours, rivals, before = set[str](), set[str](), set[str]()
        for term in source.terms:
            if not is_number(term.stem):
                before.add(term.stem)
            elif term.stem in numbers or not term.denied:
                (ours if term.stem in numbers else rivals).update(before)
                before = set()
        return bool(ours - self.stems and (rivals - ours) & self.stems)

    def between(self, first: str, last: str) -> set[str]:
        return set(self.words[self.words.index(first) + 1 : self.words.index(last)])


def is_number(term: str) -> bool:
    return term[0].isdigit()


def sentences(text: str) -> list[str]:
    """The sentences of each line, without the marks of lists and quotes."""
    lines = (_MARKER.sub("", line) for line in text.split("\n"))
    return [sentence.strip() for line in lines for sentence in wording.sentences(line)]


def _stem(word: str) -> str:
    return wording.stem(_PARTICIPLES.get(word, word))


def _clauses(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    for pattern, plain in _CONTRASTS:
        text = pattern.sub(plain, text)
    return _CLAUSE_END.split(text)


def _terms(clause: str) -> list[Mention]:
    """A clause's terms. A negation denies the rest of its clause; at the end ("npm is banned"),
    what came before.
    """
    terms: list[Mention] = []
    denied, denied_from = False, 0
    for place, token in enumerate(_TOKEN.finditer(clause)):
        if token["negation"]:
            denied, denied_from = not denied, len(terms)
        elif run := token["run"]:
            pairs = (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
            terms += [Mention(pair, False, denied) for pair in pairs]
        else:
            terms += _word_terms(token[0], denied, opens=place == 0)
    if denied and all(term.stem.startswith(_LINK) for term in terms[denied_from:]):
        return [term._replace(denied=True) for term in terms]
    return terms


def _word_terms(token: str, denied: bool, opens: bool) -> Iterator[Mention]:
    for word in token.split("-"):
        folded = word.casefold().replace(",", "")
        folded = NUMBERS.get(folded, folded)
        is_name = word[1:] != word[1:].lower() or (word[0].isupper() and not opens)
        if not folded.isalpha():
            yield Mention(folded, True, denied)
        elif folded not in _FILLER or word in _ALSO_NAMES:
            yield Mention(_stem(folded), is_name, denied)
        elif folded not in _ARTICLES:
            yield Mention(_LINK + _stem(folded), False, denied)
