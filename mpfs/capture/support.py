"""Find the words that support a candidate, since small models invent, mix up and parrot.

Some sentences are no source of lasting knowledge, whatever a model makes of them: questions,
chatter, doubts and work in hand.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.capture.messages import Message
from mpfs.capture.prompt import LASTING_KINDS, Candidate
from mpfs.capture.statement import Statement, sentences
from mpfs.capture.windows import Window
from mpfs.store import secrets

FACT_CHARS = 500
QUOTE_SENTENCES = 3
SHARE_IN_QUOTE = 0.6
SHARE_IN_WINDOW = 0.75
_LEANING = re.compile(
    r"(?i)(?:it|they|that|(?:this|these|those)(?= (?:is|are|was|will|\w+ed)\b))\b"
)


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
# In "We use pnpm, can you fix the script?", only the second part is a question.
_PART_END = re.compile(r"(?i), so |; |,? (?=(?:can|could|would) you )")
_CODE = re.compile(r"`|(?<!\w)--\w|[A-Za-z]{2}[./_][A-Za-z]|[a-z]{2}[A-Z][a-z]")
_NAME = re.compile(r"\d|[a-z,] [A-Z]\w")
_OURS = _any_of(r"we|our|us|my|the|this|here")


class Quote(NamedTuple):
    role: str
    text: str


class UnsupportedError(Exception):
    """The candidate must be dropped. The message is the reason, in a few words."""


def worth_asking(window: Window) -> list[Message]:
    """What the model should read: nothing, if no sentence could support a fact.

    A reply with no such sentence is left out too. Small models mistake it for the fact.
    """
    sources = [message for message in window.messages if _could_support(message, window)]
    shown = [message for message in window.messages if message.role == "user" or message in sources]
    return [*window.context, *shown] if sources else []


def find(candidate: Candidate, window: Window) -> Quote:
    """The shortest run of sentences that says what the candidate says."""
    claim = Statement(candidate.text)
    _check_form(candidate, claim)
    if not _in_window(claim, Statement(window.text)):
        raise UnsupportedError("not in the messages")
    role, run = max(_runs(window), key=lambda found: _fit(claim, *found))
    quote = Quote(role, " ".join(run))
    said = Statement(quote.text)
    if len(claim.stems & said.stems) < SHARE_IN_QUOTE * len(claim.stems):
        raise UnsupportedError("not in the messages")
    if reason := _junk_reason(claim, role, run):
        raise UnsupportedError(reason)
    if role == "assistant" and _is_general(quote.text, window.question):
        raise UnsupportedError("general knowledge")
    if claim.contradicts(said) or claim.swaps_roles(said) or claim.misplaces_number(said):
        raise UnsupportedError("not what was said")
    return quote


def _could_support(message: Message, window: Window) -> bool:
    usable = " ".join(
        part for part in _parts(sentences(message.text)) if not why_junk(part, message.role)
    )
    if message.role == "assistant":
        return not _is_general(usable, window.question)
    return bool(usable)


def _parts(run: list[str]) -> list[str]:
    return [part for sentence in run for part in _PART_END.split(sentence)]


def is_word_for_word(text: str, quote: Quote) -> bool:
    """Whether `text` puts no word of its own in the place of one that was said.

    Shown a known fact, a small model tends to copy it, even when the user said nearly the opposite.
    """
    claim, said = Statement(text), Statement(quote.text)
    return claim.stems <= said.stems or said.stems <= claim.stems


def _check_form(candidate: Candidate, claim: Statement) -> None:
    if secrets.find(candidate.text) or secrets.REDACTED in candidate.text:
        raise UnsupportedError("holds a credential")
    if candidate.kind not in LASTING_KINDS:
        raise UnsupportedError("not lasting")
    if not claim.stems or (len(claim.stems) == 1 and " " not in candidate.text):
        raise UnsupportedError("says too little")
    if len(candidate.text) > FACT_CHARS:
        raise UnsupportedError("too long")
    if candidate.text.endswith(("?", "？")):
        raise UnsupportedError("a question")
    if _LEANING.match(candidate.text):
        raise UnsupportedError("does not stand alone")


def _in_window(claim: Statement, window: Statement) -> bool:
    """Whether the window has the claim's words. A model may reword a little, but never the subject,
    a name, a number or a path.
    """
    fixed = {claim.order[0], *claim.specifics}
    share = len(claim.stems & window.stems) / len(claim.stems)
    return fixed <= window.stems and share >= SHARE_IN_WINDOW


def _runs(window: Window) -> Iterator[tuple[str, list[str]]]:
    for message in window.messages:
        found = sentences(message.text) or [message.text]
        for start in range(len(found)):
            for end in range(start + 1, min(start + QUOTE_SENTENCES, len(found)) + 1):
                yield message.role, found[start:end]


def _fit(claim: Statement, role: str, run: list[str]) -> tuple[bool, int, int]:
    """How well a run supports the claim. The user wins over an assistant's neater repetition."""
    shared = len(claim.stems & Statement(" ".join(run)).stems)
    enough = shared >= SHARE_IN_QUOTE * len(claim.stems)
    from_user = enough and role == "user" and not _junk_reason(claim, role, run)
    return from_user, shared, -len(run)


def _junk_reason(claim: Statement, role: str, run: list[str]) -> str | None:
    """The verdict on the part that gives most of the claim. A credential taints the whole run."""
    if any(secrets.REDACTED in sentence for sentence in run):
        return "holds a credential"
    main = max(_parts(run), key=lambda part: len(claim.stems & Statement(part).stems))
    return why_junk(main, role)


def why_junk(part: str, role: str) -> str | None:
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
    """Whether it has only pleasantries, and perhaps a go-ahead with no subject, as "send it"."""
    rest = _GO_AHEAD.sub("", part)
    return Statement(rest).stems <= _PLEASANTRIES and not _STANDING.search(part)


def _is_general(answer: str, question: str) -> bool:
    """Whether an assistant's words could be from a textbook, and so not about this project.

    They are about it if they name code, or give a name or a number when asked about "our" things.
    """
    about_ours = not question or _OURS.search(question)
    return not (_CODE.search(answer) or (about_ours and _NAME.search(answer)))
