"""Build static word vectors from a transformer's input layer, with no inference.

Some networks mirror only the best-known models. The input embeddings of all-MiniLM-L6-v2 are on
nearly every mirror and, once centred and weighted, rank about as well as a true distillation.
"""

import string
from pathlib import Path

import numpy as np
from model2vec import StaticModel
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from mpfs.text.wording import STOP_WORDS

_TENSOR = "embeddings.word_embeddings.weight"
_DIMENSIONS = 256
_SIF_SMOOTHING = 1e-4
_GRAMMAR_WEIGHT = 0.1


def build(source: Path, tokenizer_json: str, target: Path) -> None:
    """Save to `target` a Model2Vec model made from `source`'s weights."""
    with safe_open(source / "model.safetensors", framework="numpy") as weights:
        vectors = weights.get_tensor(_TENSOR).astype(np.float32)
    tokenizer = Tokenizer.from_str(tokenizer_json)
    vectors = _principal_components(vectors) * _rarity(len(vectors))[:, None]
    # Two thousand reserved and one-character tokens come first, which flatters "the" and ",".
    grammar = [tokenizer.token_to_id(token) for token in (*STOP_WORDS, *string.punctuation)]
    vectors[[token for token in grammar if token is not None]] *= _GRAMMAR_WEIGHT
    StaticModel(vectors=vectors, tokenizer=tokenizer, normalize=True).save_pretrained(target)


def _principal_components(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return np.asarray(centred @ axes[:, ::-1][:, :_DIMENSIONS], dtype=np.float32)


def _rarity(size: int) -> NDArray[np.float32]:
    """Weigh common tokens down. The vocabulary is in order of frequency, so Zipf's law gives it."""
    frequency = 1 / np.arange(2, size + 2)
    frequency /= frequency.sum()
    return np.asarray(_SIF_SMOOTHING / (_SIF_SMOOTHING + frequency), dtype=np.float32)
