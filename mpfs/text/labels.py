"""Summaries and pointers for facts that bring none, derived from the fact alone.

Nothing here looks at other facts: a pointer is the same in every clone, and stays the same
while the vault grows, so prompts that list pointers stay cacheable.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence

from mpfs.text import outline, wording
from mpfs.text.display import clip
from mpfs.text.gist import gist, headline, is_aside
from mpfs.text.wording import FILLERS as FILLERS
from mpfs.text.wording import SENTENCE_END

SUMMARY_CHARS = 120
_KEY_CHARS = 48
_ENDING_CHARS = 40
_STEPS = 8
_DIGEST = r"(?:^key)?--[a-z2-7]{10}$"
# A person's topic is short. A derived one has no lower case, and may be in any script.
_TOPIC = r"\w[\w ./-]{0,60}?|(?:[A-Z0-9_]|[^\x00-\x7f])(?:[A-Z0-9_ ./+'-]|[^\x00-\x7f]){0,400}?"


def slug(text: str) -> str:
    """Lower-case words joined by hyphens, without accents: a form in which names compare."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return "-".join(wording.runs(text.lower()))


def summary(content: str) -> str:
    """The whole of a short fact; of a longer one, what governs it and its opening sentences."""
    trail, body = outline.split(content)
    text = " ".join(body[:2000].split())
    lead = ""
    if "\n" in body.strip() and (trail or len(text) > SUMMARY_CHARS):
        leads, item = _introduced(body)
        lead = "".join(f"{_shortened(each).rstrip(':：.')}: " for each in leads)
        text = _prose(item[:2000]) or " ".join(item[:2000].split())
    return "".join(f"{_shortened(step)} › " for step in trail[:_STEPS]) + lead + _shortened(text)


def _introduced(body: str) -> tuple[list[str], str]:
    """For one item of a list, the sentences that introduce it, and the item. Else all of `body`."""
    text = body[:4000]
    items = [*re.finditer(r"(?m)^( {0,40})(?:[-+*]|\d{1,9}[.)]) +", text)]
    last = 0
    while last + 1 < len(items) and all(len(i[1]) > len(items[last][1]) for i in items[last + 1 :]):
        last += 1
        if last == _STEPS:
            break
    if any(len(later[1]) <= len(items[last][1]) for later in items[last + 1 :]):
        last -= 1  # several items of one list, which belong to what introduces them
    if not items or last < 0 or "```" in text[: items[last].start()]:
        return [], body
    starts = [0, *(item.end() for item in items[:last])]
    leads = (text[start : item.start()] for start, item in zip(starts, items, strict=False))
    return [_deciding(lead) for lead in leads if lead.strip()], text[items[last].end() :]


def _deciding(lead: str) -> str:
    """The sentence of a lead-in that says no, or else the one next to the list."""
    text = " ".join(lead.split())
    ends = [0, *(end.end() for end in re.finditer(SENTENCE_END, text)), len(text)]
    sentences = [said for a, b in itertools.pairwise(ends) if (said := text[a:b].strip())]
    return next(filter(wording.negations, reversed(sentences)), sentences[-1])


def _shortened(text: str) -> str:
    if len(text) <= SUMMARY_CHARS:
        return text
    ends = [end.end() for end in re.finditer(SENTENCE_END, text)]
    telling = [end for end in ends if 40 <= end <= SUMMARY_CHARS + 40]
    if telling:
        return text[: max((end for end in telling if end <= SUMMARY_CHARS), default=telling[0])]
    sentence = text[: next((end for end in ends if end > SUMMARY_CHARS), None)]
    head = clip(text, SUMMARY_CHARS)
    return f"{head} {_ending(sentence, len(head) - 1)}".rstrip()


def _ending(sentence: str, cut: int) -> str:
    """What a sentence cut at `cut` must keep of its rest, since it may turn the meaning round."""
    if wording.has_verb_last(sentence):
        return sentence[cut:][-_ENDING_CHARS:].lstrip()
    found = [at for at in wording.negations(sentence) if at > cut - 8]
    return clip(sentence[found[0] :], _ENDING_CHARS) if found else ""


def _prose(markdown: str) -> str:
    """On one line, without code blocks, and with headings and list items run together."""
    prose = re.sub(r"(?ms)(?<=:\n)\s*```.*?(^\s*```|\Z)", "…", markdown)
    prose = re.sub(r"(?ms)^\s*```.*?(^\s*```|\Z)", "", prose).strip()
    prose = re.sub(r"(?m)^#+\s+(.*?):?$", r"\1:", prose)
    prose = re.sub(r"(?<=[^\s:;.])\n\s*[-*]\s+", "; ", prose)
    return " ".join(re.sub(r"(?m)^\s*[-*]\s+", "", prose).split())


def pointer(content: str, key: str | None, namespace: str) -> str:
    """`TOPIC: label`. What governs a rule is its topic, so the two are never shown apart.

    A key that a person chose says more than any words picked from the text.
    """
    trail, body = outline.split(content)
    topic = _topic(trail[:_STEPS]) or folder_topic(namespace)
    label = ""
    if key and _reads_well(key):
        head, *rest = re.split(r"[./:]", key, maxsplit=1)
        topic, label = (head, rest[0]) if rest and not topic else (topic, key)
        label = "-".join(wording.runs(label.lower()))
    if not label:
        leads, item = _introduced(body) if "\n" in body else ([], body)
        topic = "/".join(filter(None, (topic, _topic(leads))))
        label = gist(item) or "fact"
    return f"{topic.upper()}: {label}" if topic else label


def folder_topic(namespace: str) -> str:
    """Without the digests that tell awkward folder names apart."""
    return "/".join(filter(None, (re.sub(_DIGEST, "", part) for part in namespace.split("/"))))


def _topic(steps: Sequence[str]) -> str:
    """An introduction between two headings is left out, unless it may govern what follows."""
    kept = (s for n, s in enumerate(steps) if n in (0, len(steps) - 1) or not is_aside(s[:600]))
    return "/".join(dict.fromkeys(filter(None, map(_heading, kept))))


@functools.lru_cache(1024)
def _heading(text: str) -> str:
    """Without its number, and without a path in parentheses."""
    return headline(re.sub(r"^\d+(?:\.\d+)*[.)]\s+|\([^()]*[./`][^()]*\)", "", text[:600]))


def split_pointer(text: str) -> tuple[str, str]:
    """The topic, which may be empty, and the label."""
    match = re.match(rf"\s*+({_TOPIC})\s*+:\s+(\S.*)", text, re.DOTALL)
    return (match[1], match[2]) if match else ("", text)


def handle(pointer: str) -> str:
    """A pointer's label, without what does not count when labels are compared."""
    return slug(split_pointer(pointer)[1])[:_KEY_CHARS].rstrip("-")


def _reads_well(key: str) -> bool:
    """Serial numbers and hashes do not."""
    return len(key) <= _KEY_CHARS and all(
        re.fullmatch(r"\D+\d?\D*", part) and (len(part) > 2 or not re.search(r"\d", part))
        for part in slug(key).split("-")
    )
