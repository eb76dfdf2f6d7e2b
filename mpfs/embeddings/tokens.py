"""Counting tokens: with tiktoken, or with an estimate that errs on the high side."""

import marshal
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mpfs.embeddings.cache import Builder, Notify, Prepared
from mpfs.errors import ModelError
from mpfs.text.wording import FILLERS

DEFAULT_ENCODING = "cl100k_base"
_GPT2 = "openai-community/gpt2"
_GPT2_PIECES = r"""'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""
_FETCH_WITHIN = 4.0
_PIECE = r" ?(?:([A-Z]?[a-z]+)|([A-Z]+(?![a-z]))|([0-9]+)|[!-~])|(.)"


class Counter(NamedTuple):
    name: str
    count: Callable[[str], int]


def estimate(text: str) -> int:
    """Guess a text's tokens: at least a byte-pair tokenizer's, on prose, code and any script."""
    total = 0
    for word, capitals, digits, other in re.findall(_PIECE, text, re.DOTALL):
        if word in FILLERS:
            total += 1 if len(word) < 6 else 2
        elif word:
            # Natural words break about every third letter; runs of consonants break sooner.
            total += (len(word) + 2) // 3 + len(re.findall("[^aeiouy]{3}|[jkqxz]|^[A-Z]", word))
        elif digits:
            total += len(digits) // 2 + 1
        else:  # no tokenizer needs more than one token for a byte
            total += len(capitals) or len(other.encode("utf-8", "surrogatepass")) or 1
    return total


ESTIMATE = Counter("an estimate that errs on the high side", estimate)


def load(model: Prepared) -> Counter:
    import tiktoken

    with open(f"{model.folder}/ranks", "rb") as file:
        ranks = marshal.loads(file.read())
    name = model.facts["name"]
    encoding = tiktoken.Encoding(
        name, pat_str=model.facts["pattern"], mergeable_ranks=ranks, special_tokens={}
    )
    ranks.clear()  # tiktoken has made its own copy, and this one is megabytes
    return Counter(name, lambda text: len(encoding.encode_ordinary(text)))


def builder(name: str) -> Builder:
    """Prepares the named tiktoken encoding; with no name, the default or, failing that, GPT-2's."""

    def build(target: str, notify: Notify) -> dict[str, Any]:
        from mpfs.embeddings import hub

        wanted, encoding = name or DEFAULT_ENCODING, None
        if wanted != "gpt2" and (name or not hub.is_offline()):
            try:
                encoding = hub.within(_FETCH_WITHIN, lambda: _definition(wanted))
            except Exception as error:  # tiktoken and its HTTP client share no base class
                if name:
                    problem = f"the tiktoken vocabulary {name} cannot be fetched"
                    raise ModelError(f"{problem} ({hub.cause(error)})") from None
        if encoding:
            shown, pattern, ranks = wanted, encoding["pat_str"], encoding["mergeable_ranks"]
        else:
            pattern, ranks = _GPT2_PIECES, _gpt2_ranks(notify)
            shown = name or f"gpt2, as a high estimate for {wanted}, which cannot be fetched"
        with open(f"{target}/ranks", "wb") as file:
            file.write(marshal.dumps(ranks, 2))
        return {"name": f"tiktoken {shown}", "pattern": pattern}

    return build


def _definition(name: str) -> dict[str, Any]:
    """An encoding's pattern and ranks, from tiktoken's plugins, of which its own are one."""
    import importlib
    import pkgutil

    import tiktoken_ext  # type: ignore[import-untyped]

    for plugin in pkgutil.iter_modules(tiktoken_ext.__path__, "tiktoken_ext."):
        if define := importlib.import_module(plugin.name).ENCODING_CONSTRUCTORS.get(name):
            return dict(define())
    raise ModelError("tiktoken has no encoding of that name")


def _gpt2_ranks(notify: Notify) -> dict[bytes, int]:
    """GPT-2's vocabulary, from the hub, which is mirrored where tiktoken's host is not.

    The file spells bytes as letters.
    """
    import json

    from mpfs.embeddings import hub

    shown = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
    hidden = [byte for byte in range(256) if byte not in shown]
    byte_of = {chr(b): b for b in shown} | {chr(256 + n): b for n, b in enumerate(hidden)}
    try:
        folder = hub.fetch(_GPT2, [("vocab.json",)], notify)
        listed = json.loads((folder / "vocab.json").read_bytes())
        del listed["<|endoftext|>"]
        return {bytes(byte_of[char] for char in token): rank for token, rank in listed.items()}
    except (ValueError, KeyError):
        raise ModelError(f"the vocabulary of {_GPT2} is damaged") from None
