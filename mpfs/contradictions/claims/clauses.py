"""From prose to clauses, each a list of tokens that says one thing."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.contradictions.claims import tokens
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.tokens import Token

MOVED = r"(?:mov|switch|migrat|chang|upgrad|downgrad|renam|rais|lower|increas|reduc)(?:ed|ing)"
_SENTENCE = re.compile(r"(?:[^\n.!?。]++|[.!?](?!\s|$)|(?<=\b[ei]\.[ge])\.)+[.!?。]*")
# Each is tried only if the text has its first item. Patterns are compiled when first needed.
_REWRITES = (
    ("can", r"(?i)\b(?:can'?t|cannot)\b", "can not"),
    ("'", r"(?i)\bwon't\b|n't\b", " not"),
    ("nt ", r"(?i)\b(do|does|did|is|are|should|must)nt\b", r"\1 not"),
    ("'", r"(?i)(?<=\w)'(?:s|re|ve|ll|d|m)\b", ""),
    ("no", r"(?i)^no[,!]? (?=(?:do not|never|we|i|it|that|you|please|use|wait|actually)\b)", ""),
    ("no longer", r"(?i)\bno longer\b", "not"),
    (" than", r"(?i)\b(?:no|not|never)(?: be)? (?:more|longer|larger|later) than\b", "at most"),
    ("exceed", r"(?i)\b(?:not|never) exceeds?\b", "be at most"),
    ("up to", r"(?i)\bup to(?! date)\b", "at most"),
    ("instead", r"(?i)(?<=[^\s:]),? instead of\b", ", not"),
    ("rather", r"(?i)(?<=[^\s:]),? rather than\b", ", not"),
    (" over ", r"(?i)\b((?:prefer|favou?r|like|cho+se)[^,;]{1,60}?) over ", r"\1, not "),
    (" from ", rf"(?i)\b{MOVED}\b([^,;]{{0,60}}?) from ([^,;]{{1,40}}?) to ([^,;]{{1,60}})",
     r"\1 use \3, not \2"),
    ("replace", r"(?i)\breplaced ([^,;]{1,40}?) (?:with|by) ([^,;]{1,60})", r"use \2, not \1"),
    (" out", r"(?i)\btim(?:es?|ed) out\b", "timeout is"),
    ("off", r"(?i)\bsign(?:s|ed)?[ -]off\b", "approval"),
    ("back", r"(?i)\bback(?:s|ed)?((?: \w+){0,2}) up\b", r"backup\1"),
    ("used to", r"(?i)\b(we|i|it|they) used to\b", r"\1 formerly"),
    ("ed ", r"(?i)\b(is|are) (?:called|named)(?! (?:by|from|with|in|on|after|for|when)\b)",
     r"\1 set as"),
    (" as ", r"(?i)^(?:we )?use ([^,;]{1,40}?) as (?:the|our) ([^,;.]{1,40})", r"The \2 is \1"),
    ("pr", r"\bPR(s?)\b", r"pull request\1"),
    ("checked in", r"(?i)\bchecked in(?:to)?\b", "committed"),
    ("once", r"(?i)\bonce (?:an?|per|every)\b", "every"),
    ("twice", r"(?i)\btwice (?:an?|per|every)\b", "every 0.5"),
    ("not only", r"(?i)\bnot only\b", "also"),
)  # fmt: skip
_JOINTS = frozenset(("but", "because", "so", "since", "whereas", "otherwise", "although"))
_JOINTS_AFTER_COMMA = frozenset(("and", "or", "then", "which", "while", "not", "never", "except"))
_BREAKS = frozenset((";", "—", "–", "-", ":"))
_MAY_DIVIDE = _JOINTS | _JOINTS_AFTER_COMMA | _BREAKS | {","}
_ASIDE_WORDS = 3  # a longer aside is a clause of its own
_LABEL_WORDS = 4


class Clause(NamedTuple):
    tokens: list[Token]
    joint: str
    """The word or mark that ties it to the clause before; empty at a sentence's start."""
    sentence: str
    is_lead: bool
    """Whether it only introduces what follows its colon."""


def sentences(text: str) -> list[str]:
    found = (match[0].strip().lstrip("-*•> ") for match in _SENTENCE.finditer(text))
    return [sentence for sentence in found if sentence]


def split(text: str) -> Iterator[Clause]:
    """Without questions, tables and blocks of code, which assert nothing in prose."""
    for sentence in sentences(_prose(text)):
        if not sentence.endswith(("?", "？")):
            for joint, part, end in _parts(_without_asides(tokens.split(rewritten(sentence)))):
                yield Clause(part, joint, sentence, end == ":")


def _prose(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if "](" in text:
        text = re.sub(r"\]\([^)\s]{0,500}\)", "", text)
    if "\n" in text:
        text = "".join(re.split(r"(?m)^ *(?:```|~~~).*$", text)[::2])
        text = re.sub(r"(?m)^(?: *\||    (?! *[-*\d])).*$", "", text)
        text = re.sub(r"(?<=[^\n:])\n *(?=[\w`(\"'])(?!\d+[.)] )", " ", text)  # a wrapped line
    return text.replace("**", "")


def rewritten(sentence: str) -> str:
    lower = sentence.lower()
    for needed, pattern, plain in _REWRITES:
        if needed in lower:
            sentence = _compiled(pattern).sub(plain, sentence)
    return sentence


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _without_asides(found: list[Token]) -> list[Token]:
    """A short aside stays where it is. A long one goes to the end, behind a break."""
    if not any(token.text in "()" for token in found):
        return found
    kept: list[Token] = []
    later: list[Token] = []
    aside: list[Token] | None = None
    for token in found:
        if token.text == "(" and aside is None:
            aside = []
        elif token.text == ")" and aside is not None:
            if len(aside) > _ASIDE_WORDS or (aside and aside[0].lower in english.NEGATIONS):
                later += [tokens.token("," if aside[0].lower == "not" else ";"), *aside]
            else:
                kept += aside
            aside = None
        elif token.text not in "()":
            (kept if aside is None else aside).append(token)
    return [*kept, *(aside or ()), *later]


def _parts(found: list[Token]) -> Iterator[tuple[str, list[Token], str]]:
    """Each clause's joint, its tokens, and the word or mark that ends it."""
    joint, part = "", list[Token]()
    for place, token in enumerate(found):
        word = "" if token.is_code else token.lower
        if word not in _MAY_DIVIDE or (word == ":" and _is_label(part, found[place + 1 :])):
            part.append(token)
        elif part and _starts_clause(word, part, found[place + 1 : place + 6]):
            yield joint, part, word
            joint, part = word, [token] if word in ("not", "never") else []
        else:
            part.append(token)
    if part:
        yield joint, part, ""


def _is_label(before: list[Token], after: list[Token]) -> bool:
    """As in "Indentation: tabs", where the colon stands for "is"."""
    if not 0 < len(before) <= _LABEL_WORDS or not after:
        return False
    return not any(token.text == ":" or token.is_verb for token in (*before[1:], *after[:4]))


def _starts_clause(word: str, before: list[Token], after: list[Token]) -> bool:
    if word in _BREAKS or word in _JOINTS:
        return True
    if word == "," and after and after[0].lower in ("it", "they", "we", "only"):
        return not opens_with_condition(before)
    if word not in _JOINTS_AFTER_COMMA or not after:
        return False
    if word in ("not", "never"):  # but not in "On Windows, never ..."
        return before[-1].text == "," and not opens_with_condition(before[:-1])
    if before[-1].text == "," and (word not in ("and", "or") or _count_commas(before) == 1):
        return True
    if word != "and" or not any(token.is_verb for token in before):
        return word == "or" and after[0].lower in ("the", "it", "you") and len(after) > 2
    if len(after) > 1 and after[0].lower.endswith("ed") and after[1].lower in english.PREPOSITIONS:
        return True
    if after[0].lower in english.NEGATIONS or (after[0].is_verb and len(after) > 1):
        return True
    if any(token.lower in english.AUXILIARIES for token in after[:4]):
        return True
    return all(any(token.text[0].isdigit() for token in side) for side in (before[:-1], after))


def opens_with_condition(part: list[Token]) -> bool:
    """Whether it opens as "On Windows" or "If it fails" do, with no comma yet to end that."""
    word = part[0].lower if part else ""
    is_opener = word in english.PREPOSITIONS or word in english.CONDITIONS
    return (is_opener or word in ("before", "after")) and not _count_commas(part)


def _count_commas(part: list[Token]) -> int:
    return sum(token.text == "," for token in part)
