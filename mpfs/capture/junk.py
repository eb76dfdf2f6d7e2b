"""Sentences that are no source of lasting knowledge, whatever a model makes of them."""

import re

from mpfs.contradictions.claims.words import Statement
from mpfs.store import secrets


def _any_of(phrases: str, start: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"{start}(?:{phrases})\b", re.IGNORECASE)


_OPENING = r"^\W*(?:(?:ok|okay|so|now|then|and|also|please|just|yes|no|sure|right|sorry)\W+)*"
_ASKED = _any_of(
    r"(?:what|why|how|where|which|who)(?:'s| is| are| do| does| did| can| should)"
    r"|(?:can|could|would|will|should|shall|do|does|did|is|are) (?:you|we|i|it|there)",
    _OPENING,
)
_DOUBTED = _any_of(r"maybe|perhaps|might|what if|not sure|i wonder|i guess|suppose|thinking")
_PASSING = _any_of(
    r"for now|right now|just now|at the moment|so far|this time"
    r"|this (?:morning|afternoon|evening|branch|pr|commit|run)|temporarily|be back|back in \d+"
    r"|(?:is|are) (?:still |currently )?(?:failing|passing|running|down|broken)(?! \w)"
    r"|tests? (?:still |now |all )?pass(?:es|ed)?|i'll|i will|i'm going to|let me"
)
_DAY = _any_of(r"today|tonight|tomorrow|yesterday")
# With one of these, the day only dates something that lasts.
_DATED = _any_of(
    r"(?:as of|as from|from|since|starting|beginning|effective|until|through) (?:to\w+|yesterday)"
    r"|moved|switched|migrated|upgraded|renamed|dropped|retired|deprecated|adopted"
    r"|starts|begins|ends|expires|no longer"
)
_GO_AHEAD = _any_of(
    r"\w+ (?:it|that|this|them)(?: (?:up|out|in|now|then|please|pls|again))*(?=\W*$)"
)
_UNMARKED = {
    r"\b(what|where|who|how|let|that)s\b": r"\1's",
    r"\bi(m|ll|ve)\b": r"i'\1",
    r"\byoure\b": "you're",
}
# "Rename the helper" is one job. "Write tests first", with no article, is a way of working.
_ORDER = _any_of(
    r"(?:add|fix|rename|delete|remove|update|change|create|write|make|run|check|try|show|give|tell"
    r"|explain|implement|refactor|move|open|merge|commit|push|revert|find|read|list|look)"
    r"(?: at)? (?:the|an?|this|that|these|those|it|them|me|again)",
    _OPENING,
)
_STANDING = _any_of(
    r"always|never|every|each|whenever|before|only|must|from now on|in future|by default"
    r"|convention|policy|rule|remember|decided|agreed|run .{1,60} (?:with|using|via)"
)
_OWN_WORK = _any_of(r"i(?! \w+ that\b)|my|let's|you're|done|\w+ed", _OPENING)
# From an assistant, "it now does" sums up its own edit, and "you could" is only advice.
_RESULT = _any_of(r"now|no longer")
_ADVICE = _any_of(r"you (?:can|may|should)|could|would|recommend|suggest|consider")
_PLEASANTRIES = Statement(
    "hi hello hey bye thanks cheers sorry ok okay yes yeah yep nope sure oh hmm wow lol great good "
    "nice cool fine perfect awesome lgtm sounds looks works done ahead continue again lot much all "
    "k kk yup alright thx ty pls plz"
).stems
_PART_END = re.compile(r"(?i), so |; |,? (?=(?:can|could|would) you )")
_CODE = re.compile(r"`|(?<!\w)--\w|[A-Za-z]{2}[./_][A-Za-z]|[a-z]{2}[A-Z][a-z]")
_NAME = re.compile(r"\d|[a-z,] [A-Z]\w")
_OURS = _any_of(r"we|our|us|my|the|this|here")


def parts(sentence: str) -> list[str]:
    """In "We use pnpm, can you fix the script?", only the second part is a question."""
    return _PART_END.split(sentence)


def reason(part: str, role: str) -> str | None:
    """Why nothing may be learned from this part of a sentence, or None if something may."""
    part = part.replace("’", "'")
    for typed, spelled in _UNMARKED.items():
        part = re.sub(typed, spelled, part, flags=re.IGNORECASE)
    if secrets.REDACTED in part:
        return "holds a credential"
    if part.endswith(("?", "？")) or _ASKED.match(part):
        return "a question"
    if _is_chatter(part):
        return "chatter"
    if _DOUBTED.search(part) or (role == "assistant" and _ADVICE.search(part)):
        return "not settled"
    is_passing = _PASSING.search(part) or (_DAY.search(part) and not _DATED.search(part))
    if (is_passing or _ORDER.match(part)) and not _STANDING.search(part):
        return "work in hand"
    if role == "assistant" and (_OWN_WORK.match(part) or _RESULT.search(part)):
        return "work in hand"
    return None


def _is_chatter(part: str) -> bool:
    """Only pleasantries, and perhaps a go-ahead such as "send it", which names no subject."""
    rest = _GO_AHEAD.sub("", part)
    return Statement(rest).stems <= _PLEASANTRIES and not _STANDING.search(part)


def is_general(answer: str, question: str) -> bool:
    """Whether an assistant's words could be from a textbook, and so not about this project.

    They are about it if they name code, or give a name or a number when asked about "our" things.
    """
    about_ours = not question or _OURS.search(question)
    return not (_CODE.search(answer) or (about_ours and _NAME.search(answer)))
