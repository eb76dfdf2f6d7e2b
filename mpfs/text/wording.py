"""What labels and summaries need to know about words, in any script."""

import re
import unicodedata


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words that hold a sentence together, and verbs too general to say what it is about.
FILLERS = listed("""
a about above after again against all almost along already also always am among an and another
any anyone anything are around as at back be because been before behind being below between both
but by call called calls came can cannot come comes could currently did do does doing done down
during each either else even ever every everyone everything few first for from get gets getting
give gives go goes going gone good got great had happen happens has have having he her here hers
hey hi him his how however i if important in inside instead into is it its itself just keep keeps
kept know last least less let like live lives long lot made make makes many may me mean means
might more most much must my need needed needs neither never new next no nor not note nothing now
of off often oh ok okay on once one only onto or other others otherwise our ours out outside over
own per please put quite rather really remember run running runs said same say says see set sets
several shall she should since so some someone something still such sure take takes than thank
thanks that the their them then there these they thing things think this those though through to
too two under unless until up upon us use used uses using usually very via want wants was way we
well were what whatever when whenever where whether which while who whom whose why will with
within without would wow yeah yes yet you your yours
""")
SENTENCE_END = r"[.!?](?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!\betc.)(?=\s+[^a-z\s]|\s*$)|。|！|？|।"

# The grammar's own words for "no" are few. They are the second line of defence: `gist` first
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
NO_SIGN = "❌ "
# In scripts without spaces, and in Korean, a negation is part of a longer run of letters.
UNSPACED_NEGATION = "[不别勿禁莫未无無]|避免|切忌|ห้าม|อย่า|ไม่|금지|않|없"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
# Kana, Hangul, the scripts of India, and letters that mark Persian and Urdu.
_VERB_LAST = "[\u3040-\u30ff\uac00-\ud7af\u0900-\u0dff\u06a9\u06cc]"


def is_negation(word: str) -> bool:
    """`word` is in lower case, with plain apostrophes."""
    return word in _NEGATIONS or word in VERDICTS or word.endswith("n't")


def negations(text: str) -> list[int]:
    """Where each known negation starts."""
    words = re.finditer(r"[\w'’]+", text)
    spaced = [word.start() for word in words if is_negation(word[0].lower().replace("’", "'"))]
    return sorted([*spaced, *(each.start() for each in re.finditer(UNSPACED_NEGATION, text))])


def sign(text: str) -> str:
    """`NO_SIGN` if the text is crossed out, which would otherwise go with its punctuation."""
    return NO_SIGN if re.search(r"[❌🚫⛔✗✘✖👎]|^~~", text) else ""


def is_unspaced(text: str) -> bool:
    return re.search(_UNSPACED, text) is not None


def has_verb_last(text: str) -> bool:
    """Such a language says only at a sentence's end whether the thing is to be done."""
    return re.search(_VERB_LAST, text) is not None


def runs(text: str) -> list[str]:
    """The runs of letters and digits. Vowel signs and other marks stay with their letters."""
    if text.isascii():
        return re.findall(r"[A-Za-z0-9]+", text)
    return "".join(each if is_letter(each) else " " for each in text).split()


def words(text: str) -> list[str]:
    """As `runs`, but an apostrophe inside a word stays."""
    joined = re.sub(r"(?<=\w)['’](?=\w)", "ʼ", text)  # this apostrophe counts as a letter
    return [word for run in runs(joined) if (word := run.replace("ʼ", "'").strip("'"))]


def is_letter(character: str) -> bool:
    if "\ufe00" <= character <= "\ufe0f":  # marks that only choose an emoji's style
        return False
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")
