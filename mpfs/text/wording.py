"""Words, sentences, stems and stop words, in any script. Split text here and nowhere else.

Labels, and so the names of files, are derived with `runs`, `FILLERS`, `SENTENCE_END` and the
negations; the pointers of release 1.0, with `FILLERS` too. The index is built with `STOP_WORDS`,
`humps` and `stem`.
"""

import functools
import itertools
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tantivy


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_GRAMMAR = listed("""
a about above after again all also am an and any are as at be because been before being below
between both but by can could did do does doing down during each few for from had has have having
he her here hers him his how i if in into is it its itself just me more most my no nor not of off
on once only or other our ours out over own same she should so some such than that the their them
then there these they this those through to too under until up us very was we were what when where
which while who whom whose why will with would you your yours
""")
STOP_WORDS = _GRAMMAR | listed("""
further herself himself myself ourselves theirs themselves yourself
""")
"""Words that only hold a sentence together. They are not indexed."""
FILLERS = _GRAMMAR | listed("""
against almost along already always among another anyone anything around back behind call called
calls came cannot come comes currently done either else even ever every everyone everything first
get gets getting give gives go goes going gone good got great happen happens hey hi however
important inside instead keep keeps kept know last least less let like live lives long lot made
make makes many may mean means might much must need needed needs neither never new next note
nothing now often oh ok okay one onto others otherwise outside per please put quite rather really
remember run running runs said say says see set sets several shall since someone something still
sure take takes thank thanks thing things think though two unless upon use used uses using usually
via want wants way well whatever whenever whether within without wow yeah yes yet
""")
"""Those, and words too general to say what a sentence is about. "Run" and "set" are among them,
and must be found by a search, so these are only weighed down or left out of labels."""

_STOP = r"[.!?](?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!\betc.)"
SENTENCE_END = rf"{_STOP}(?=\s+[^a-z\s]|\s*$)|。|！|？|।"
"""Where a label or a summary may be cut: as in `sentences`, but never before a small letter."""
_SENTENCE_GAP = (  # the stop after the number of a list item ends nothing
    rf"(?m){_STOP}(?<!^\d\.)(?<!^\d\d\.)\s+|[。！？।]\s*|\n\s*\n"
    r"|\n(?=[ \t]*+(?:[-*+] |\d{1,9}[.)] |[|#]))"
)
_HUMP_JOINT = r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"

# The grammar's own words for "no" are few. They are the second line of defence: a label first
# keeps the places where any language puts them.
_NEGATIONS = listed("""
no not never nor neither none nothing nobody nowhere cannot dont doesnt cant wont shouldnt mustnt
avoid nicht nie niemals kein keine keinen keinem keiner niet nooit geen inte aldrig ikke aldri ei
älä ne pas jamais aucun aucune nunca jamás ningún ninguna não non mai nu nigdy nem tidak jangan
không đừng не ни ні нет нельзя никогда ніколи δεν μην لا ليس لن אל לא אין
""")
# These judge what stands before them.
VERDICTS = listed("""
forbidden prohibited banned disallowed avoided deprecated discouraged obsolete unsupported
""")
_ORDER = r"(?i)\b(?:always|never|must|shall|do not|don't|only|required?|forbidden|avoid|prefer)\b"
NO_SIGN = "❌ "
# In scripts without spaces, and in Korean, a negation is part of a longer run of letters.
UNSPACED_NEGATION = "[不别勿禁莫未无無]|避免|切忌|ห้าม|อย่า|ไม่|금지|않|없"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
# Kana, Hangul, the scripts of India, and letters that mark Persian and Urdu.
_VERB_LAST = "[\u3040-\u30ff\uac00-\ud7af\u0900-\u0dff\u06a9\u06cc]"


def is_negation(word: str) -> bool:
    """Whether a word, in lower case and with plain apostrophes, says no."""
    return word in _NEGATIONS or word in VERDICTS or word.endswith("n't")


def negations(text: str) -> list[int]:
    """Where each known negation starts."""
    words = re.finditer(r"[\w'’]+", text)
    spaced = [word.start() for word in words if is_negation(word[0].lower().replace("’", "'"))]
    return sorted([*spaced, *(each.start() for each in re.finditer(UNSPACED_NEGATION, text))])


def is_order(text: str) -> bool:
    """Whether it has one of the commonest English words of a rule."""
    return re.search(_ORDER, text) is not None


def sign(text: str) -> str:
    """`NO_SIGN` if the text is crossed out, which would otherwise go with its punctuation."""
    return NO_SIGN if re.search(r"[❌🚫⛔✗✘✖👎]|^~~", text) else ""


def is_unspaced(text: str) -> bool:
    """Whether it has a script that puts no spaces between words."""
    return re.search(_UNSPACED, text) is not None


def has_verb_last(text: str) -> bool:
    """Whether its language says only at a sentence's end if the thing is to be done."""
    return re.search(_VERB_LAST, text) is not None


def runs(text: str) -> list[str]:
    """The runs of letters and digits, as spelled. Vowel signs and other marks stay with their
    letters; an underscore or an apostrophe parts two runs."""
    if text.isascii():
        return re.findall(r"[A-Za-z0-9]+", text)
    return "".join(each if is_letter(each) else " " for each in text).split()


def words(text: str) -> list[str]:
    """The runs, in lower case."""
    return runs(text.lower())


def humps(run: str) -> list[str]:
    """The parts of a name such as `parseHTTPBody`. Any other run is its one part."""
    return [run] if run.islower() else re.split(_HUMP_JOINT, run)


def stems(text: str) -> set[str]:
    """What a text speaks of: its words' stems, with names taken apart and without stop words."""
    parts = {hump.lower() for run in runs(text) for hump in humps(run)}
    return set(map(stem, parts - STOP_WORDS))


@functools.lru_cache(8192)
def stem(word: str) -> str:
    """The English stem of a word in lower case. The first call loads tantivy."""
    return _stemmer().analyze(word)[0]


@functools.cache
def _stemmer() -> "tantivy.TextAnalyzer":
    import tantivy

    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return builder.filter(tantivy.Filter.stemmer("english")).build()


def sentences(text: str) -> list[str]:
    """The sentences, each with the space after it, so that joined they give the text back.

    A blank line, a list item, a table row and a heading start one. Any other line break does not.
    """
    ends = [0, *(gap.end() for gap in re.finditer(_SENTENCE_GAP, text)), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(ends) if start < end]


def is_letter(character: str) -> bool:
    if "\ufe00" <= character <= "\ufe0f":  # marks that only choose an emoji's style
        return False
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")
