"""Preparing a sentence transformer's ONNX export, from the hub or a folder, for `Encoder`."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mpfs.embeddings import encoder, hub, small_talk, wordpiece
from mpfs.embeddings.cache import Builder, Notify, Prepared, store
from mpfs.errors import ModelError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = (  # the quantised ones first
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_LAYOUTS = [(weights, "tokenizer.json") for weights in _WEIGHTS]
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_MOST_TOKENS = 256
_UNRELATED = (
    "The ferry leaves the harbour at dawn.",
    "Knead the dough until it is smooth.",
    "Rotate the signing key every ninety days.",
    "Who won the match last night?",
    "The compiler rejects unused imports.",
    "Interest is paid at the end of each quarter.",
    "Her violin needs new strings.",
    "How do glaciers carve valleys?",
)


def builder(source: str, is_local: bool) -> Builder:
    """Prepares the named model; with no name, the default."""
    name = source or DEFAULT_MODEL

    def build(target: str, notify: Notify) -> dict[str, Any]:
        encoder.runtime()  # without it, there is no point in a download
        if is_local:
            return _prepare(Path(source), target, name)
        optional = (_POOLING, _PROMPTS) if source else ()
        return hub.use(name, _LAYOUTS, notify, lambda at: _prepare(at, target, name), optional)

    return build


def _prepare(source: Path, target: str, name: str) -> dict[str, Any]:
    weights = next((source / file for file in _WEIGHTS if (source / file).is_file()), None)
    if weights is None or not (source / "tokenizer.json").is_file():
        raise ModelError(f"{name} is not an ONNX model: it needs model.onnx and tokenizer.json")
    try:
        facts: dict[str, Any] = (
            _tokenizer(source, target) | _usage(source) | _optimise(weights, target)
        )
        facts |= {"name": name, "id": "", "dimensions": 1, "chance": 0.0}
        model = encoder.Encoder(Prepared(target, facts))
        model.fact("long " * _MOST_TOKENS)  # it must not fail later, on a long fact
        asked = np.array([model.query(text) for text in _UNRELATED])
        cosines = asked @ np.array([model.fact(text) for text in _UNRELATED]).T
        talk = np.array([model.fact(it) for said in small_talk.phrases().values() for it in said])
    except Exception as error:  # onnxruntime and tokenizers raise bare exceptions
        reason = str(error).partition("\n")[0][:200]
        raise ModelError(f"{name} cannot be used as a sentence encoder ({reason})") from None
    recipe = json.dumps(facts | {"name": ""}, sort_keys=True).encode()
    return facts | {
        "checksums": facts["checksums"] | store(target, {"talk": talk.tobytes()}),
        "id": f"{zlib.crc32(weights.read_bytes()):08x}{zlib.crc32(recipe):08x}",
        "dimensions": asked.shape[1],
        "chance": min(float(cosines[~np.eye(len(asked), dtype=bool)].mean()), 0.99),
    }


def _tokenizer(source: Path, target: str) -> dict[str, Any]:
    from tokenizers import Tokenizer

    text = hub.plain_tokenizer(source / "tokenizer.json")
    files = {"tokenizer.json": text.encode()}
    marks = []
    if light := wordpiece.prepared(text, 0):
        tokenizer = Tokenizer.from_str(text)
        marks = [*tokenizer.encode("").ids, tokenizer.token_to_id("[UNK]")]
        if len(marks) == 3 and None not in marks:
            files["wordpiece"] = light
    return {"checksums": store(target, files), "marks": marks, "most_tokens": _MOST_TOKENS}


def _usage(source: Path) -> dict[str, Any]:
    """How the model's authors say to call it, in sentence-transformers' files."""
    pooling, usage = _read(source / _POOLING), _read(source / _PROMPTS)
    prompts = usage.get("prompts") or {}
    is_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    return {
        "pooling": "first" if is_first else "mean",
        "query_prefix": prompts.get("query") or "",
        "fact_prefix": prompts.get("document") or prompts.get("passage") or "",
    }


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _optimise(weights: Path, target: str) -> dict[str, Any]:
    """Save the model optimised, for no processor in particular. That takes longer than a search."""
    runtime, options = encoder.runtime(), encoder.session_options()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = f"{target}/{encoder.MODEL_FILE}"
    session = runtime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    outputs = [each.name for each in session.get_outputs()]
    return {"output": "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]}
