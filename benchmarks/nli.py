"""`cross-encoder/nli-MiniLM2-L6-H768` in numpy, for comparison with the rules that mpfs uses."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

NAME = "cross-encoder/nli-MiniLM2-L6-H768"


class Model:
    def __init__(self) -> None:
        self._config = json.loads(Path(hf_hub_download(NAME, "config.json")).read_text())
        self._tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
        weights = load_file(hf_hub_download(NAME, "model.safetensors"))
        self._weights = {name.removeprefix("roberta."): each for name, each in weights.items()}

    def contradiction(self, one: str, other: str) -> float:
        """The probability, in the order of reading that makes it the smaller."""
        return min(self._read(one, other), self._read(other, one))

    def _read(self, premise: str, hypothesis: str) -> float:
        ids = self._tokenizer.encode(premise, hypothesis).ids[:512]
        state = (
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][2 : len(ids) + 2]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        state = self._normed("embeddings", state)
        for number in range(self._config["num_hidden_layers"]):
            state = self._layer(f"encoder.layer.{number}", state)
        pooled = np.tanh(self._linear("classifier.dense", state[0]))
        chances = _softmax(self._linear("classifier.out_proj", pooled))
        return float(chances[self._config["label2id"]["contradiction"]])

    def _layer(self, name: str, state: np.ndarray) -> np.ndarray:
        shape = (len(state), self._config["num_attention_heads"], -1)
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", state).reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = _softmax(query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5)
        mixed = (attention @ value).swapaxes(0, 1).reshape(state.shape)
        mixed = self._linear(f"{name}.attention.output.dense", mixed)
        state = self._normed(f"{name}.attention.output", state + mixed)
        wide = self._linear(f"{name}.intermediate.dense", state)
        wide = wide / 2 * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide * wide * wide)))
        return self._normed(f"{name}.output", state + self._linear(f"{name}.output.dense", wide))

    def _linear(self, name: str, state: np.ndarray) -> np.ndarray:
        return state @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, name: str, state: np.ndarray) -> np.ndarray:
        centred = state - state.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * weight + bias


def _softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)
