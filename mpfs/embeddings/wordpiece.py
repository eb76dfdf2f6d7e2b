"""BERT's tokenizer for a few texts, without the time that loading the real one takes.

Measured: with the real one, `mpfs search` takes 400 ms of processor time instead of 260.
Most Model2Vec models use it. A property test holds this to the real one, which takes over for
every other kind of model and as soon as there is much to tokenize.
"""

import json
import marshal
import re
import unicodedata

_NORMALISER = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True}
_LONGEST_WORD = 100
_UNKNOWN = -1
_ASCII_WORDS = re.compile(r"[a-z0-9]+|[!-~]")
_HAN = (
    (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F), (0x2B920, 0x2CEAF), (0x2F800, 0x2FA1F),
)  # fmt: skip


def prepared(tokenizer: str, median_token_length: int) -> bytes | None:
    """What `WordPiece` loads, or None if `tokenizer`, a tokenizer.json, is of another kind."""
    whole = json.loads(tokenizer)
    model, normaliser = whole["model"], whole.get("normalizer") or {}
    is_bert = (
        normaliser.items() >= (_NORMALISER | {"lowercase": True}).items()
        and normaliser.get("strip_accents") is not False
        and whole.get("pre_tokenizer") == {"type": "BertPreTokenizer"}
        and model.get("type") == "WordPiece"
        and model.get("continuing_subword_prefix") == "##"
        and model.get("max_input_chars_per_word") == _LONGEST_WORD
    )
    added = whole.get("added_tokens", [])
    if not is_bert or len(added) > 20 or any(token["normalized"] for token in added):
        return None
    specials = [token["content"] for token in added]
    return marshal.dumps((model["vocab"], specials, median_token_length), 2)


class WordPiece:
    def __init__(self, data: bytes) -> None:
        self._vocabulary: dict[str, int]
        self._vocabulary, self._specials, self._median = marshal.loads(data)

    def can_read(self, text: str) -> bool:
        return not any(special in text for special in self._specials)

    def tokens(self, text: str, most: int | None) -> list[int]:
        """A text's tokens, without unknown words and cut if long, as Model2Vec has them."""
        found = self.all_tokens(text[: most and most * self._median], _UNKNOWN)
        return [token for token in found[:most] if token != _UNKNOWN]

    def all_tokens(self, text: str, unknown: int) -> list[int]:
        """A whole text's tokens, with `unknown` for each word that cannot be spelled."""
        if text.isascii() and text.replace("\n", "").isprintable():
            words = _ASCII_WORDS.findall(text.lower())
        else:
            words = [word for piece in re.split(r"[ \t\n\r]", text) for word in _words(piece)]
        found: list[int] = []
        for word, token in zip(words, map(self._vocabulary.get, words), strict=True):
            found += (self._pieces(word) or [unknown]) if token is None else [token]
        return found

    def _pieces(self, word: str) -> list[int]:
        found, start, end = [], 0, len(word)
        while start < end and len(word) <= _LONGEST_WORD:
            token = self._vocabulary.get(f"##{word[start:end]}" if start else word[:end])
            if token is None:
                end -= 1
            else:
                found.append(token)
                start, end = end, len(word)
        return found if start == len(word) else []


def _words(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return _ASCII_WORDS.findall(text.lower())
    spaced = []
    for char in text:
        if char != "\ufffd" and unicodedata.category(char) not in ("Cc", "Cf", "Co"):
            is_han = any(first <= ord(char) <= last for first, last in _HAN)
            spaced.append(f" {char} " if is_han else char)
    letters = []
    for char in unicodedata.normalize("NFD", "".join(spaced)):
        kind = unicodedata.category(char)
        if kind[0] == "P" or (char.isascii() and not char.isalnum()):
            letters.append(f" {char} ")
        elif kind != "Mn":
            letters.append(char.lower())
    return "".join(letters).split()
