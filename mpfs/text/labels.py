"""Summaries and pointers for facts that bring none, derived from the fact alone.

Nothing here looks at other facts: a pointer is the same in every clone, and stays the same
while the vault grows, so prompts that list pointers stay cacheable.

A label names a fact, and does not state it: "Deploying on Fridays is off limits" is `deploying
fridays`. But picking the most telling words would turn "Don't raise dependency floors" into an
order to raise them, so three things hold, whatever the words are:

- The opening word stays, since an order begins with its verb or its "never".
- Words come from the opening sentence alone, and keep their order.
- Text that is not English is quoted from its start, and from its end where the verb comes last.

A known negation in the main clause stays too, in its place, and what any other one governs is left
out.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from mpfs.text import outline, wording
from mpfs.text.display import clip
from mpfs.text.wording import FILLERS, SENTENCE_END, VERDICTS, is_negation, listed

SUMMARY_CHARS = 120
_KEY_CHARS = 48
_ENDING_CHARS = 40
_STEPS = 8
_FENCED = r"(?ms)^\s*```.*?(^\s*```|\Z)"
_DIGEST = r"(?:^key)?--[a-z2-7]{10}$"
# A person's topic is short. A derived one has no lower case, and may be in any script.
_TOPIC = r"\w[\w ./-]{0,60}?|(?:[A-Z0-9_]|[^\x00-\x7f])(?:[A-Z0-9_ ./+'-]|[^\x00-\x7f]){0,400}?"
_WORDS = 3
_CHARS = 18
_NEGATED_WORDS = 3
_CODE_CHARS = 24
_QUOTED_CHARS = 22
_UNSPACED_CHARS = 8
_HEADLINE_CHARS = 32
_ASIDE_CHARS = 48
_MORE = "…"
_TOKEN = r"`([^`\n]{1,200})`|(\w+(?:[-./'’]\w+)*)|[,;:()–—]|\s-\s"
# Without the fillers that are common words of other languages too.
_ENGLISH = FILLERS - listed("""
a also am an as come do even he her hi i in lot me most no note ok once per put same set so take us
via want was we will
""")
_CONDITIONS = listed("if when after before")
# "Don't commit all files" does not say "don't commit files".
_DEGREES = listed("all every too much many more only just always other own same")
_PRONOUNS = listed("none nothing nobody nowhere")
_LIMITS = listed("without unless except until before")
_OPENS_CLAUSE = _LIMITS | listed(
    "and but because since when if while which that instead rather otherwise"
)
# A negation before one of these speaks of the clause before it: "…, which is not allowed".
_JUDGES = listed("allowed permitted acceptable recommended supported safe wanted")


class _Word(NamedTuple):
    """A word of a sentence, and what a label shows of it: nothing, for a filler."""

    lower: str
    shown: str
    weight: float
    clause: int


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


def abridged(content: str) -> str:
    """A long rule without its examples and reasons: the whole sentences that open it or one of its
    items, are in bold, give an order or say no. `…` stands for the others."""
    trail, body = outline.split(content)
    kept: list[str] = []
    for said in wording.sentences(re.sub(_FENCED, "", body)):
        opens = not kept or re.match(r"\s*(?:[-*+] |\d+[.)] |\|)", said)
        if opens or "**" in said or wording.is_order(said) or wording.negations(said):
            kept.append(said)
        elif said.strip():
            gap = said[len(said.rstrip()) :]
            kept[-1] = f"{kept[-1].rstrip().removesuffix(' …')} …{gap}"
    return outline.join(trail, "".join(kept).strip()) if kept else summary(content)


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
    """Markdown as one line, without code blocks, with headings and list items run together."""
    prose = re.sub(r"(?ms)(?<=:\n)\s*```.*?(^\s*```|\Z)", "…", markdown)
    prose = re.sub(_FENCED, "", prose).strip()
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
        label = _gist(item) or "fact"
    return f"{topic.upper()}: {label}" if topic else label


def folder_topic(namespace: str) -> str:
    """A namespace as a topic, without the digests that tell awkward folder names apart."""
    return "/".join(filter(None, (re.sub(_DIGEST, "", part) for part in namespace.split("/"))))


def _topic(steps: Sequence[str]) -> str:
    """The steps of a trail as a topic. An aside between two headings is left out."""
    kept = (s for n, s in enumerate(steps) if n in (0, len(steps) - 1) or not _is_aside(s[:600]))
    return "/".join(dict.fromkeys(filter(None, map(_heading, kept))))


@functools.lru_cache(1024)
def _heading(text: str) -> str:
    """A heading as part of a topic, without its number or a path in parentheses."""
    return _headline(re.sub(r"^\d+(?:\.\d+)*[.)]\s+|\([^()]*[./`][^()]*\)", "", text[:600]))


def split_pointer(text: str) -> tuple[str, str]:
    """The topic, which may be empty, and the label."""
    match = re.match(rf"\s*+({_TOPIC})\s*+:\s+(\S.*)", text, re.DOTALL)
    return (match[1], match[2]) if match else ("", text)


def handle(pointer: str) -> str:
    """A pointer's label, without what does not count when labels are compared."""
    return slug(split_pointer(pointer)[1])[:_KEY_CHARS].rstrip("-")


def _reads_well(key: str) -> bool:
    """Whether a key makes a label, as a serial number or a hash does not."""
    return len(key) <= _KEY_CHARS and all(
        re.fullmatch(r"\D+\d?\D*", part) and (len(part) > 2 or not re.search(r"\d", part))
        for part in slug(key).split("-")
    )


@functools.lru_cache(1024)  # a new fact is labelled for its name, and again when it is indexed
def _gist(text: str) -> str:
    """A text in a few words. They have spaces between them: hyphens cost a third more tokens."""
    sentence = _opening(text)
    return (wording.sign(sentence) + _of_sentence(sentence)).strip()


def _of_sentence(sentence: str) -> str:
    if not is_english(sentence) and (quoted := _quoted(sentence)):
        return quoted
    words = _words(sentence)
    at = next((n for n, word in enumerate(words) if is_negation(word.lower)), None)
    is_negated = at is not None and _decides(words, at)
    label = _negated(words, at or 0) if is_negated else _telling(_first_clauses(words[:at]))
    if label and words[0].lower in _CONDITIONS:
        return f"{words[0].lower} {label}"
    return label or _quoted(sentence)


def _headline(text: str) -> str:
    """A heading or a lead-in: word for word if it is short, and else its two ends."""
    words = _spoken(text)
    if len(whole := " ".join(words)) <= _HEADLINE_CHARS:
        return (wording.sign(text) + whole).strip()
    if wording.negations(text) or not is_english(text):
        return _gist(text).replace("/", " ")
    telling = [word[:20] for word in words if word.lower() not in ("a", "an", "the")]
    ends = [telling[:2], telling[2:][-2:]] if telling[4:] else [telling]
    return wording.sign(text) + _MORE.join(map(" ".join, ends))


def _is_aside(text: str) -> bool:
    """Whether this is a long English sentence that forbids nothing."""
    is_long = len(text) > _ASIDE_CHARS
    return is_long and is_english(text) and not (wording.negations(text) or wording.sign(text))


def _spoken(text: str) -> list[str]:
    """The runs of a text, but an apostrophe inside a word stays."""
    joined = re.sub(r"(?<=\w)['’](?=\w)", "ʼ", text)  # this apostrophe counts as a letter
    return [word for run in wording.runs(joined) if (word := run.replace("ʼ", "'").strip("'"))]


def _opening(text: str) -> str:
    """The first sentence that has more than a word or two, with those before it."""
    text = re.sub(r"(?m)^ *(?:```|~~~).*|^[ #]*\d+[.)]\s|\]\([^()\s]*\)|https?://", " ", text[:600])
    for end in re.finditer(SENTENCE_END, text):
        sentence = text[: end.start()]
        if wording.is_unspaced(sentence) or len(sentence.split()) > 2:
            return sentence
    return text


def is_english(sentence: str) -> bool:
    """Whether words can be picked from it one by one, as from English or from code."""
    prose = re.sub(r"`[^`]*`", " ", sentence).lower()
    words = wording.runs(prose)
    foreign = sum(len(word) for word in words if not word.isascii())
    if wording.is_unspaced(prose) or 4 * foreign > len(prose):
        return False
    if (len(prose.split()) <= _WORDS and prose.isascii()) or "n't" in prose.replace("’", "'"):
        return True
    return not _ENGLISH.isdisjoint(words)


def _words(sentence: str) -> list[_Word]:
    found: list[_Word] = []
    clause = 0
    for code, word in re.findall(_TOKEN, sentence):
        lower = word.lower().replace("’", "'")
        if lower in _OPENS_CLAUSE or not (code or word):
            clause += 1
        if lower in ("instead", "rather") and found:
            lower = "not"
        if code:
            found.append(_Word("", _code(code), 1.7, clause))
        elif word:
            lower = lower.removesuffix("'s")
            is_filler = lower in FILLERS or lower == "following" or "'" in lower
            shown = "" if is_filler else _word_label(lower)
            found.append(_Word(lower, shown, _weight(word, not found), clause))
    return found


def _decides(words: list[_Word], at: int) -> bool:
    """Whether the words before this negation would mislead, or say too little, without it."""
    negation = words[at]
    before = [word for word in words[:at] if word.shown]
    after = [word for word in words[at + 1 :] if word.shown and word.clause == negation.clause]
    if len(before) < 2 or before[0].clause == negation.clause or negation.lower in VERDICTS:
        return True
    return after[0].lower in _JUDGES if after else negation.lower not in _PRONOUNS


def _negated(words: list[_Word], at: int) -> str:
    """Its subject, the negation, and what follows that with no word of weight skipped."""
    negation = words[at]
    rest = [w._replace(shown=w.lower) if w.lower in _DEGREES else w for w in words[at + 1 :]]
    subject = [word.shown for word in words[:at] if word.shown][:2]
    if negation.lower in VERDICTS and subject:
        return " ".join([*subject, negation.lower])
    # "Never merge without review" and "Don't forget the lock" turn on a second word.
    turns = (n for n, w in enumerate(rest) if w.lower in _LIMITS or is_negation(w.lower))
    turn = next(turns, len(rest))
    clause = next((word.clause for word in rest if word.shown), negation.clause)
    if any(word.clause > clause for word in rest[:turn]):
        turn = len(rest)
    governed = [word.shown for word in rest[:turn] if word.shown and word.clause == clause]
    kept = _within(governed, 2 if subject or rest[turn:] else _NEGATED_WORDS)
    parts = [*subject, negation.lower, *kept]
    if rest[turn:] and rest[turn].clause <= clause + (rest[turn].lower in _LIMITS):
        beyond = [word.shown for word in rest[turn + 1 :] if word.shown]
        return " ".join([*parts, rest[turn].lower, *beyond[:1]]) + (_MORE if beyond[1:] else "")
    if len(parts) == 1:
        around = words[max(at - 2, 0) : at + _WORDS]
        return " ".join(word.lower for word in around if word.lower)
    return " ".join(parts) + (_MORE if len(kept) < len(governed) else "")


def _within(parts: list[str], most: int) -> list[str]:
    kept = parts[:1]
    for part in parts[1:]:
        if len(" ".join([*kept, part]).split()) > most:
            break
        kept.append(part)
    return kept


def _first_clauses(words: list[_Word]) -> list[_Word]:
    """The words of as many clauses as it takes to have two of weight."""
    clauses = [word.clause for word in words if word.shown]
    if len(clauses) < _WORDS:
        return words
    return [word for word in words if word.clause <= clauses[1]]


def _telling(words: list[_Word]) -> str:
    """The first word of weight and the most telling others: two words, or three short ones."""
    left_out = {word.clause for word in words if word.lower in ("without", "except")}
    scores: dict[str, float] = {}
    for word in words:
        if word.shown in scores:
            scores[word.shown] += 0.6
        elif word.shown and (word.clause not in left_out or not scores):
            scores[word.shown] = word.weight + 3.6 / (3 + len(scores))
    if words and words[0].clause in left_out:
        return _negated(words, 0)
    chosen = [*scores][:1]
    others = sorted([*scores][1:], key=scores.__getitem__, reverse=True)[:8]
    for part in others:
        longer = " ".join([*chosen, part])
        is_lone = len(longer.split()) - len(part.split()) == 1
        if longer.count(" ") < _WORDS and (is_lone or len(longer) <= _CHARS):
            chosen.append(part)
    if " " not in " ".join(chosen):
        chosen += others[:1]
    return " ".join(part for part in scores if part in chosen)


def _weight(word: str, is_first: bool) -> float:
    """How telling a word is. Names beat plain words, and long words short ones: they are rarer."""
    if word[0].isdigit():
        return 0.5
    weight = min(len(word), 9) / 9
    if not word.isalpha() or (word[1:] != word[1:].lower() and not word.isupper()):
        return weight + (0.9 if len(word) <= 20 else -0.5)
    if word[0].isupper() and not is_first:
        return weight + 0.8
    return weight - (0.5 if word.endswith(("ly", "ed")) else 0)


def _word_label(word: str) -> str:
    """Of a path, the file's name; of any compound, three parts."""
    is_path = word.count("/") > 1 or "." in word
    parts = wording.runs(word.rpartition("/")[2] if is_path else word)[:_WORDS]
    return " ".join(part[:20] for part in parts)


def _code(code: str) -> str:
    """A span of code in a label. A short command stays whole: `git add -A` is not `git add`."""
    if " " in code and len(code) <= _CODE_CHARS and re.fullmatch(r"\w[\w ./+-]*", code):
        return " ".join(code.split())
    return _word_label(code.lower().rstrip("/*") if " " not in code else code.lower()[:40])


def _quoted(sentence: str) -> str:
    words = _spoken(sentence.lower())
    if wording.is_unspaced(sentence):
        return _quoted_letters(" ".join(words))
    size = 2
    while size < min(len(words), 4) and len(" ".join(words[: size + 1])) <= _QUOTED_CHARS:
        size += 1
    at = next((n for n, word in enumerate(words) if _negates(word)), None)
    if at is not None and at < size:
        size = max(size, at + 2)
    tail = words[at : at + 2] if at is not None and at >= size else []
    if wording.has_verb_last(sentence):
        size, tail = 2, words[max(len(words) - 2, 2) :]
    if len(words) <= size + len(tail) or len(words) <= _WORDS:
        size, tail = len(words), []
    head, end = (" ".join(word[:20] for word in part) for part in (words[:size], tail))
    return head + (_MORE + end if words[size:] else "")


def _negates(word: str) -> bool:
    return is_negation(word) or word.startswith("n'")


def _quoted_letters(text: str) -> str:
    if len(text) <= 2 * _UNSPACED_CHARS:
        return text
    end = _boundary(text, _UNSPACED_CHARS)
    if wording.has_verb_last(text):
        start = _boundary(text, len(text) - _UNSPACED_CHARS)
        return text if start <= end else f"{text[:end].strip()}{_MORE}{text[start:].strip()}"
    negation = re.search(wording.UNSPACED_NEGATION, text)
    if negation is None:
        return text[:end].strip() + _MORE
    stop = _boundary(text, negation.start() + _UNSPACED_CHARS)
    if negation.start() <= end:
        return text[: max(end, stop)].strip() + (_MORE if stop < len(text) else "")
    return f"{text[:end].strip()}{_MORE}{text[negation.start() : stop].strip()}"


def _boundary(text: str, at: int) -> int:
    """The next place that parts neither a Latin word nor a letter from its marks."""
    limit = min(at + 12, len(text))
    while at < limit and text[at] != " ":
        pair = text[at - 1 : at + 1]
        if text[at].isalnum() and not (pair.isascii() and pair.isalnum()):
            break
        at += 1
    return at
