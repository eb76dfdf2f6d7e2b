"""From prose to clauses, each a list of tokens with what the word lists know of them."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.contradictions.claims import amounts
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.vocabulary import MEMBERS, Family
from mpfs.text import wording

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(
    r'`[^`\n]{1,200}`|"[^"`\n]{1,40}"|[,;:()—–]|(?<= )-(?= )'
    r"|(?:--?|[$€£#@.]|[~.]?/)?\w+(?:(?:[./:@-]{1,3}|,(?=\d{3}\b))\w+)*[%+#/]*"
)
_GRAMMAR = english.SKIPPED | english.PREPOSITIONS | english.CONDITIONS
_NOUN_ENDINGS = ("ion", "ions", "ment", "ments", "al")
_SPECIAL = frozenset(
    (
        *amounts.WORDS,
        *("a", "an", "every", "each", "after"),
        *english.NEGATIONS,
        *english.ACTIVE_NEGATIONS,
        *english.PASSIVE_NEGATIONS,
        *(spelling.partition("_")[0] for spelling in MEMBERS if "_" in spelling),
    )
)
MOVED = r"(?:mov|switch|migrat|chang|upgrad|downgrad|renam|rais|lower|increas|reduc)(?:ed|ing)"
_MARKER = re.compile(r"^[-*•>\s]*(?:\d{1,9}[.)] )?")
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
    ("off", r"(?i)\bsign(?:s|ed)?[ -]off\b", "approval"),
    ("used to", r"(?i)\b(we|i|it|they) used to\b", r"\1 formerly"),
    ("pr", r"\bPR(s?)\b", r"pull request\1"),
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


class Token(NamedTuple):
    text: str
    lower: str
    is_code: bool
    term: str
    """Empty for a mark or a word of grammar."""
    shape: str
    families: tuple[Family, ...]
    is_verb: bool
    is_special: bool
    """Whether its neighbours may make it an amount, a negation or half of a name."""


class Clause(NamedTuple):
    tokens: list[Token]
    joint: str
    """The word or mark that ties it to the clause before; empty at a sentence's start."""
    sentence: str
    is_lead: bool
    """Whether it only introduces what follows its colon."""


def sentences(text: str) -> list[str]:
    """The sentences of each line, without the marks of lists and quotes."""
    lines = (_MARKER.sub("", line) for line in text.split("\n"))
    return [sentence.strip() for line in lines for sentence in wording.sentences(line)]


def clauses_of(text: str) -> Iterator[Clause]:
    """The clauses of a text. Questions, tables and blocks of code assert nothing, and give none."""
    for sentence in sentences(_prose(text)):
        if not sentence.endswith(("?", "？")):
            for joint, part, end in _parts(_without_asides(tokens_of(rewritten(sentence)))):
                yield Clause(part, joint, sentence, end == ":")


def tokens_of(text: str) -> list[Token]:
    """The tokens of one sentence. What is in backticks or quotes is code."""
    if not text.isascii():
        text = re.sub(f"[{CJK}]+", _spaced, text)
    found: list[Token] = []
    for word in _TOKEN.findall(text):
        found += _read(word, not found or found[-1].text == ":")
    return found


@functools.lru_cache(maxsize=50_000)
def _read(word: str, opens: bool) -> tuple[Token, ...]:
    if word[0] in '`"':
        return tuple(_token(part, is_code=True) for part in _code_words(word[1:-1]))
    if word[:4].lower() == "non-":
        word = word.replace("-", "", 1)
    first, *rest = word.split("-") if _is_compound(word) else _without_port(word)
    return _token(first, opens=opens), *(_token(part) for part in rest if part)


def _token(text: str, *, is_code: bool = False, opens: bool = False) -> Token:
    """One word as a token. A capital tells nothing of a word that `opens` a sentence."""
    lower = text.lower()
    has_capital = text[1:] != lower[1:] or (text != lower and not opens)
    shape = "code" if is_code or not lower.isalpha() else "name" if has_capital else ""
    term = english.term(lower) if lower.isalpha() else lower.rstrip("/")
    is_doer = lower.endswith(("er", "ers")) and not term.endswith("er")  # manager, but not prefer
    is_noun = is_code or text == "Go" or is_doer or lower.endswith(_NOUN_ENDINGS)
    is_verb = not is_noun and (lower in english.AUXILIARIES or term in english.VERBS)
    families: tuple[Family, ...] = ()
    member = MEMBERS.get(lower if "//" in lower else lower.partition(":")[0])  # as `alpine:3.20`
    if member and (shape or not member.needs_capital or (text != lower and not is_verb)):
        term, families = member.term, member.families
        shape = shape or ("name" if families[0].kind == "tool" else "")
    elif not any(map(str.isalnum, lower)) or (lower in _GRAMMAR and not is_code):
        term = ""
    is_special = text != "None" and (lower in _SPECIAL or any(map(str.isdigit, lower[:2])))
    return Token(text, lower, is_code, term, shape, families, is_verb, is_special)


def _code_words(code: str) -> list[str]:
    """The words of a span of code. A command is one word, but a setting is two, and a tool's name
    stands apart.
    """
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
    """Whether it is like `squash-merged` or `5-second`, and unlike `eu-west-1` or `on-call`."""
    first, _, rest = word.partition("-")
    if first.lower() in english.PREPOSITIONS:
        return False
    return (first.isalpha() or first.isdigit()) and rest.replace("-", "").isalpha()


def _spaced(run: re.Match[str]) -> str:
    """A run of a script with no spaces, as pairs of characters."""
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
    """The sentence with contractions and contrasts spelled in the one way that is read."""
    lower = sentence.lower()
    for needed, pattern, plain in _REWRITES:
        if needed in lower:
            sentence = re.sub(pattern, plain, sentence)
    return sentence


def _without_asides(found: list[Token]) -> list[Token]:
    """The tokens without brackets. A short aside stays where it is. A long one goes to the end,
    behind a break.
    """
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
                later += [_token("," if aside[0].lower == "not" else ";"), *aside]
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
    """Whether a colon stands for "is", as in "Indentation: tabs"."""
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
