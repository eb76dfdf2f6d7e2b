"""One spelling for the forms of an English word. Other languages pass through nearly unchanged.

The search index has a fuller stemmer, in a library that a write has no time to load.
"""

import functools

_IRREGULAR_FORMS = """
    written:write wrote:write kept:keep built:build rebuilt:rebuild ran:run sent:send held:hold
    taken:take took:take made:make given:give gave:give goes:go went:go gone:go shown:show
    drawn:draw chosen:choose chose:choose hidden:hide frozen:freeze broken:break broke:break
    paid:pay led:lead left:leave spent:spend found:find got:get began:begin begun:begin
    thrown:throw spoken:speak using:use used:use ids:id indices:index children:child people:person
    added:add adding:add licence:license colour:color behaviour:behavior catalogue:catalog
    aliases:alias statuses:status undoes:undo apis:api uis:ui clis:cli
"""
_IRREGULAR = dict(pair.split(":") for pair in _IRREGULAR_FORMS.split())
_KEPT = frozenset(
    (
        "production",
        "staging",
        "string",
        "news",
        "https",
        "ios",
        "macos",
        "redis",
        "apply",
        "versioning",
    )
)
_VOWELS = frozenset("aeiouy")


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a word in lower case. An identifier stays as it is."""
    word = _IRREGULAR.get(word, word)
    if len(word) < 4 or word in _KEPT or not word.isalpha():
        return word
    word = _without_derivation(_without_inflection(word))
    if len(word) > 3:
        word = word.removesuffix("e")
    if len(word) > 3 and word.endswith("i"):  # cookie, cookies
        word = word[:-1] + "y"
    if len(word) > 3 and word[-1] == word[-2] and word[-1] != "s":
        word = word[:-1]
    if len(word) > 5 and word.endswith(("is", "ys")):  # organise, analyse
        return word[:-1] + "z"
    return word


def _without_inflection(word: str) -> str:
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        base = word.removesuffix(ending)
        if base != word and len(base) > 2 and _VOWELS & set(base) and not word.endswith("eed"):
            return base
    return word


def _without_derivation(word: str) -> str:
    if len(word) > 5 and word.endswith("ly") and not word.endswith("ply"):
        word = word[:-2]
    if len(word) > 8 and word.endswith(("ment", "ible", "able")):
        return word[:-4]
    if len(word) > 9 and word.endswith("ization"):
        return word[:-5]
    if len(word) > 7 and word.endswith(("tion", "ssion")):
        return word[:-3]
    if len(word) > 6 and word.endswith(("val", "cal", "wal")):
        return word[:-2]
    return word
