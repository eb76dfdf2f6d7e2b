"""A text's words, each with what the word lists know of it. A word is looked up only once."""

import functools
import re
from typing import NamedTuple

from mpfs.contradictions.claims import amounts
from mpfs.contradictions.claims import vocabulary as english
from mpfs.contradictions.claims.families import MEMBERS, Family

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(
    r'`[^`\n]{1,200}`|"[^"`\n]{1,40}"|[,;:()—–]|(?<= )-(?= )'
    r"|(?:--?|[$€£#@.]|[~.]?/)?\w+(?:(?:[./:@-]{1,3}|,(?=\d{3}\b))\w+)*[%+#/]*"
)
_GRAMMAR = english.SKIPPED | english.PREPOSITIONS | english.CONDITIONS
_NOUN_ENDINGS = ("ion", "ions", "ment", "ments", "al", "ter", "ner", "wer")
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


def split(text: str) -> list[Token]:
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
        return tuple(token(part, is_code=True) for part in _code_words(word[1:-1]))
    if word[:4].lower() == "non-":
        word = word.replace("-", "", 1)
    first, *rest = word.split("-") if _is_compound(word) else _without_port(word)
    return token(first, opens=opens), *(token(part) for part in rest if part)


def token(text: str, *, is_code: bool = False, opens: bool = False) -> Token:
    """A capital tells nothing of a word that `opens` a sentence."""
    lower = text.lower()
    has_capital = text[1:] != lower[1:] or (text != lower and not opens)
    shape = "code" if is_code or not lower.isalpha() else "name" if has_capital else ""
    term = english.term(lower) if lower.isalpha() else lower.rstrip("/")
    is_noun = is_code or text == "Go" or (lower.endswith(_NOUN_ENDINGS) and lower != "answer")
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
    """Whether it is like `squash-merged` or `5-second`, and unlike `eu-west-1` or `on-call`."""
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
