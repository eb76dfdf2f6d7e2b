"""Find the words that support a candidate, since small models invent, mix up and parrot."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpfs.capture import junk
from mpfs.capture.messages import Message
from mpfs.capture.prompt import LASTING_KINDS, Candidate
from mpfs.capture.windows import Window
from mpfs.contradictions.claims.clauses import sentences
from mpfs.contradictions.claims.words import Statement
from mpfs.store import secrets

FACT_CHARS = 500
QUOTE_SENTENCES = 3
SHARE_IN_QUOTE = 0.6
SHARE_IN_WINDOW = 0.75
_LEANING = re.compile(
    r"(?i)(?:it|they|that|(?:this|these|those)(?= (?:is|are|was|will|\w+ed)\b))\b"
)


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
    if role == "assistant" and junk.is_general(quote.text, window.question):
        raise UnsupportedError("general knowledge")
    if claim.contradicts(said) or claim.swaps_roles(said) or claim.misplaces_number(said):
        raise UnsupportedError("not what was said")
    return quote


def _could_support(message: Message, window: Window) -> bool:
    usable = " ".join(
        part for part in _parts(sentences(message.text)) if not junk.reason(part, message.role)
    )
    if message.role == "assistant":
        return not junk.is_general(usable, window.question)
    return bool(usable)


def _parts(run: list[str]) -> list[str]:
    return [part for sentence in run for part in junk.parts(sentence)]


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
    """A model may reword a little, but never the subject, a name, a number or a path."""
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
    """An assistant often repeats the user more neatly. The user is still the source."""
    shared = len(claim.stems & Statement(" ".join(run)).stems)
    enough = shared >= SHARE_IN_QUOTE * len(claim.stems)
    from_user = enough and role == "user" and not _junk_reason(claim, role, run)
    return from_user, shared, -len(run)


def _junk_reason(claim: Statement, role: str, run: list[str]) -> str | None:
    """The verdict on the part that gives most of the claim. A credential taints the whole run."""
    if any(secrets.REDACTED in sentence for sentence in run):
        return "holds a credential"
    main = max(_parts(run), key=lambda part: len(claim.stems & Statement(part).stems))
    return junk.reason(main, role)
