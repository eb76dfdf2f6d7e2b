"""The pointers that release 1.0 derived. None is shown, but each still works as a REF.

What this computes must never change, so it has its own patterns for words and sentences.
"""

import re
import unicodedata

from mpfs.text.wording import FILLERS

_WORD = r"\w+(?:[-./'’]\w+)*"
_SENTENCE_END = r"[.!?](?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!\betc.)(?=\s+[^a-z\s]|\s*$)|。|！|？"


def pointer(content: str, key: str | None, namespace: str) -> str:
    topic, label = namespace, ""
    if key and _reads_well(key):
        head, *rest = re.split(r"[./:]", key, maxsplit=1)
        is_split = rest and not namespace
        topic, label = (head, _slug(rest[0])) if is_split else (namespace, _slug(key))
    label = label or _salient(content)
    return f"{topic.upper()}: {label}" if topic else label


def handle(pointer: str) -> str:
    """A pointer's label, in the form in which labels were compared."""
    match = re.match(r"\s*[\w][\w ./-]{0,60}?\s*:\s+(\S.*)", pointer, re.DOTALL)
    return _slug(match[1] if match else pointer)[:48].rstrip("-")


def _slug(text: str) -> str:
    """Lower-case words joined by hyphens, without accents. Other scripts keep their letters."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def _salient(content: str) -> str:
    text = content[:600]
    first_end = re.search(_SENTENCE_END, text)
    opening = text.count(" ", 0, first_end.start() if first_end else None)
    scores: dict[str, float] = {}
    parts: dict[str, str] = {}
    starts_sentence = True
    for place, piece in enumerate(text.split()):
        if piece not in FILLERS:
            for root, part, weight in _candidates(piece, starts_sentence):
                if root in scores:
                    scores[root] += 0.6
                else:
                    lead = 3.6 / (3 + len(scores))
                    scores[root] = weight + lead + 0.5 if place <= opening else weight + lead
                    parts[root] = part
        starts_sentence = piece[-1] in ".!?:"
    chosen: list[str] = []
    joined = ""
    for root in sorted(scores, key=scores.__getitem__, reverse=True)[:8]:
        longer = f"{joined} {parts[root]}" if chosen else parts[root]
        if (len(longer) <= 18 or len(chosen) < 2) and longer.count(" ") < 3:
            chosen.append(root)
            joined = longer
    return (
        " ".join([parts[root] for root in scores if root in chosen]) or _shortened(text) or "fact"
    )


def _candidates(piece: str, starts_sentence: bool) -> list[tuple[str, str, float]]:
    """For each telling word between two spaces: its root, its part of a label, and its weight."""
    found = []
    for match in re.findall(_WORD, piece):
        word = match.replace("’", "'").removesuffix("'s")
        lower = word.lower()
        if lower not in FILLERS and "'" not in lower and (part := _shortened(lower)):
            found.append((lower.removesuffix("s"), part, _weight(word, starts_sentence)))
    return found


def _weight(word: str, starts_sentence: bool) -> float:
    if word[0].isdigit():
        return 0.5
    weight = min(len(word), 9) / 9
    if not word.isalpha() or word[1:] != word[1:].lower():
        return weight + (0.9 if len(word) <= 20 else -0.5)
    if word[0].isupper() and not starts_sentence:
        return weight + 0.8
    return weight - (0.5 if word.endswith(("ly", "ed")) else 0)


def _shortened(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word[:20].lower()
    parts = _slug(word.rpartition("/")[2]).split("-")[:3]
    return " ".join(part[: 20 if part.isascii() else 10] for part in parts)


def _reads_well(key: str) -> bool:
    """Whether a key makes a label, as a serial number or a hash does not."""
    return len(key) <= 48 and all(
        re.fullmatch(r"\D+\d?\D*", part) and (len(part) > 2 or part.isalpha())
        for part in _slug(key).split("-")
    )
