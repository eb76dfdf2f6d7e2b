"""Preparing a sentence transformer's ONNX export, from the hub or a folder, for `Encoder`."""

import functools
import json
import posixpath
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mpfs.embeddings import encoder, hub, recipe, small_talk, wordpiece
from mpfs.embeddings.cache import Builder, Notify, Prepared, store
from mpfs.errors import ModelError
from mpfs.store import paths

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = (  # the quantised ones first
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_LAYOUTS = [(weights, "tokenizer.json") for weights in _WEIGHTS]
# An entry of a tensor's `external_data` in ONNX's protobuf, as far as the length of its value.
_LOCATION = rb"\n\x08location\x12([\x01-\x7f])"
_OUTPUTS = (recipe.POOLED, "last_hidden_state", "token_embeddings")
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
        prepare = functools.partial(_prepare, target=target, name=name)
        if is_local:
            return prepare(Path(source))
        notify = functools.cache(notify)  # both fetches may say the same
        folder = hub.fetch(name, _LAYOUTS, notify)
        layout = (*_weights(folder, name), "tokenizer.json")
        optional = () if name == DEFAULT_MODEL else recipe.FILES
        return hub.use(name, [layout], notify, prepare, optional)

    return build


def _weights(source: Path, name: str) -> list[str]:
    """The model's file, and then the files of data that it names."""
    model = next((file for file in _WEIGHTS if (source / file).is_file()), None)
    if model is None or not (source / "tokenizer.json").is_file():
        raise ModelError(f"{name} is not an ONNX model: it needs model.onnx and tokenizer.json")
    graph = (source / model).read_bytes()
    found = {graph[at.end() : at.end() + at[1][0]] for at in re.finditer(_LOCATION, graph)}
    data = [posixpath.normpath(each.decode(errors="replace")) for each in sorted(found)]
    if not all(map(paths.is_plain, data)):
        raise hub.UnfitError(f"{name} keeps weights outside its folder; choose another model")
    return [model, *(posixpath.join(posixpath.dirname(model), each) for each in data)]


def _prepare(source: Path, target: str, name: str) -> dict[str, Any]:
    weights, checksum = _weights(source, name), 0
    for file in weights:
        if not (source / file).is_file():
            raise ModelError(f"{name} lacks {file}, which holds its weights")
        checksum = zlib.crc32((source / file).read_bytes(), checksum)
    try:
        output = _optimise(source / weights[0], target)
        facts = _tokenizer(source, target) | recipe.read(source, output)
        facts |= {"output": output, "name": name, "id": "", "dimensions": 1, "chance": 0.0}
        model = encoder.Encoder(Prepared(target, facts))
        model.fact("long " * _MOST_TOKENS)  # it must not fail later, on a long fact
        asked = np.array([model.query(text) for text in _UNRELATED])
        cosines = asked @ np.array([model.fact(text) for text in _UNRELATED]).T
        talk = np.array([model.fact(it) for said in small_talk.phrases().values() for it in said])
    except hub.UnfitError as error:
        raise hub.UnfitError(f"{name} {error}; choose another context model") from None
    except Exception as error:  # onnxruntime and tokenizers raise bare exceptions
        reason = str(error).partition("\n")[0][:200]
        raise ModelError(f"{name} cannot be used as a sentence encoder ({reason})") from None
    how = json.dumps(facts | {"name": ""}, sort_keys=True).encode()
    return facts | {
        "checksums": facts["checksums"] | store(target, {"talk": talk.tobytes()}),
        "id": f"{checksum:08x}{zlib.crc32(how):08x}",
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


def _optimise(weights: Path, target: str) -> str:
    """Save the model optimised, for no processor in particular, and name the output to use."""
    runtime, options = encoder.runtime(), encoder.session_options()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = f"{target}/{encoder.MODEL_FILE}"
    session = runtime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    for each in session.get_inputs():
        if each.name not in encoder.INPUTS:
            raise hub.UnfitError(f"needs the input {each.name}, which mpfs cannot give")
    outputs = [each.name for each in session.get_outputs()]
    return str(next((each for each in _OUTPUTS if each in outputs), outputs[0]))
