"""From prose to clauses, each a list of tokens that says one thing."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.claims import vocabulary as english
from mpfs.claims.families import MEMBERS

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
MOVED = r"(?:mov|switch|migrat|chang|upgrad|downgrad|renam|rais|lower|increas|reduc)(?:ed|ing)"
_SENTENCE = re.compile(r"(?:[^\n.!?。]|[.!?](?!\s|$)|(?<=\b[ei]\.[ge])\.)+[.!?。]*")
_TOKEN = re.compile(
    r'`([^`\n]{1,200})`|"([^"`\n]{1,40})"'
    r"|[,;:()—–]|(?<= )-(?= )"
    r"|(?:--?|[$€£#@.]|[~.]?/)?\w+(?:(?:[./:@-]{1,3}|,(?=\d{3}\b))\w+)*[%+#/]*"
)
# Each is tried only if the text has its first item. Patterns are compiled when first needed.
_REWRITES = (
    ("n", r"(?i)\b(?:can'?t|cannot)\b", "can not"),
    ("'", r"(?i)\bwon't\b|n't\b", " not"),
    ("nt", r"(?i)\b(do|does|did|is|are|should|must)nt\b", r"\1 not"),
    ("'", r"(?i)(?<=\w)'(?:s|re|ve|ll|d|m)\b", ""),
    ("no", r"(?i)^no[,!]? (?=(?:do not|never|we|i|it|that|you|please|use|wait|actually)\b)", ""),
    ("no longer", r"(?i)\bno longer\b", "not"),
    (" than", r"(?i)\b(?:no|not|never)(?: be)? (?:more|longer|larger|later) than\b", "at most"),
    ("exceed", r"(?i)\b(?:not|never) exceeds?\b", "be at most"),
    ("up to", r"(?i)\bup to(?! date)\b", "at most"),
    ("instead", r"(?i),? instead of\b", ", not"),
    ("rather", r"(?i),? rather than\b", ", not"),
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
    ("no", r"(?i)\bnot only\b", "also"),
)  # fmt: skip
_JOINTS = frozenset(("but", "because", "so", "since", "whereas", "otherwise", "although"))
_JOINTS_AFTER_COMMA = frozenset(("and", "or", "then", "which", "while", "not", "never", "except"))
_BREAKS = frozenset((";", "—", "–", "-", ":"))
_ASIDE_WORDS = 3  # a longer aside is a clause of its own
_LABEL_WORDS = 4


class Token(NamedTuple):
    text: str
    lower: str
    is_code: bool = False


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
            for joint, part, end in _parts(_without_asides(tokens(rewritten(sentence)))):
                yield Clause(part, joint, sentence, end == ":")


def tokens(text: str) -> list[Token]:
    if not text.isascii():
        text = re.sub(f"[{CJK}]+", _spaced, text)
    found = []
    for match in _TOKEN.finditer(text):
        if code := match[1] or match[2]:
            found += [Token(word, word.lower(), True) for word in _code_words(code)]
        elif "-" in (word := match[0])[1:] and _is_compound(word):
            found += [Token(part, part.lower()) for part in word.split("-") if part]
        else:
            found += [Token(part, part.lower()) for part in _without_port(word)]
    return found


def is_verb(token: Token) -> bool:
    word = token.lower
    if token.is_code or word.endswith(("ion", "ions", "ment", "ments", "al", "ter", "ner", "wer")):
        return word == "answer"
    return word in english.AUXILIARIES or english.term(word) in english.VERBS


def _code_words(code: str) -> list[str]:
    """A command is one word, but a setting is two, and a tool's name stands apart."""
    words = [word for word in code.split() if "<" not in word] or code.split() or [code]
    if setting := re.fullmatch(r"([\w.-]+) ?(?:=|: ) ?[\"']?([^\s\"']+)[\"']?", code):
        return list(setting.groups())
    if len(words) == 1:
        return _without_port(words[0].removesuffix("()") or words[0])
    return [words[0], " ".join(words[1:])] if words[0] in MEMBERS else [" ".join(words)]


def _without_port(word: str) -> list[str]:
    host, colon, port = word.rpartition(":")
    return [host, "port", port] if colon and port.isdigit() and host[:1].isalpha() else [word]


def _is_compound(word: str) -> bool:
    """As `squash-merged` and `5-second` are, and `eu-west-1` and `--no-verify` are not."""
    first, _, rest = word.partition("-")
    if first.lower() in english.PREPOSITIONS:
        return False
    return (first.isalpha() or first.isdigit()) and rest.replace("-", "").isalpha()


def _spaced(run: re.Match[str]) -> str:
    """A script with no spaces is read as pairs of characters."""
    words = []
    for place, part in enumerate(re.split("([不没别]|ない|ません|禁止)", run[0])):
        pairs = [part[start : start + 2] for start in range(max(len(part) - 1, 1))]
        words += [part] if place % 2 else pairs
    return f" {' '.join(words)} "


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
            sentence = re.sub(pattern, plain, sentence)
    return sentence


def _without_asides(found: list[Token]) -> list[Token]:
    """A short aside stays where it is. A long one goes to the end, behind a break."""
    kept: list[Token] = []
    later: list[Token] = []
    aside: list[Token] | None = None
    for token in found:
        if token.text == "(" and aside is None:
            aside = []
        elif token.text == ")" and aside is not None:
            if len(aside) > _ASIDE_WORDS or (aside and aside[0].lower in english.NEGATIONS):
                later += [Token(",", ",") if aside[0].lower == "not" else Token(";", ";"), *aside]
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
        if word == ":" and _is_label(part, found[place + 1 :]):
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
    return not any(token.text == ":" or is_verb(token) for token in (*before[1:], *after[:4]))


def _starts_clause(word: str, before: list[Token], after: list[Token]) -> bool:
    if word in _BREAKS or word in _JOINTS:
        return True
    if word == "," and after and after[0].lower in ("it", "they", "we"):
        return not opens_with_condition(before)
    if word not in _JOINTS_AFTER_COMMA or not after:
        return False
    if word in ("not", "never"):  # but not in "On Windows, never ..."
        return before[-1].text == "," and not opens_with_condition(before[:-1])
    if before[-1].text == "," and (word not in ("and", "or") or _count_commas(before) == 1):
        return True
    if word != "and" or not any(map(is_verb, before)):
        return word == "or" and after[0].lower in ("the", "it", "you") and len(after) > 2
    if len(after) > 1 and after[0].lower.endswith("ed") and after[1].lower in english.PREPOSITIONS:
        return True
    if after[0].lower in english.NEGATIONS or (is_verb(after[0]) and len(after) > 1):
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
