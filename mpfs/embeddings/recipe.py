"""How a context model's authors say to call it, in sentence-transformers' files."""

import json
from pathlib import Path
from typing import Any

from mpfs.embeddings.encoder import POOLINGS
from mpfs.embeddings.hub import UnfitError

_MODULES, _POOLING = "modules.json", "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
FILES = (_MODULES, _POOLING, _PROMPTS)
POOLED = "sentence_embedding"
"""The output of an export that holds every module, its pooling included."""

_FLAGS = {"cls_token": "cls"} | {f"{mode}_tokens": mode for mode in POOLINGS}
_FACT_PROMPTS = ("document", "passage", "corpus")


def read(source: Path, output: str) -> dict[str, Any]:
    """The pooling and the prompts for this output. Raises UnfitError if they cannot be followed."""
    if output == "logits":
        raise UnfitError("gives scores, not vectors")
    pooling = _json(source, _POOLING)
    query, fact = _prompts(_json(source, _PROMPTS))
    if (query or fact) and not pooling.get("include_prompt", True):
        raise UnfitError("leaves its prompts out of the pooling, which mpfs cannot do")
    if output != POOLED:
        for module in _json(source, _MODULES):
            kind = module["type"].rpartition(".")[2]
            if kind not in ("Transformer", "Pooling", "Normalize"):
                raise UnfitError(f"has a {kind} module that its ONNX file leaves out")
            if kind == "Pooling" and not pooling:
                raise UnfitError(f"has no {_POOLING} to say how it pools")
    mode = "mean" if output == POOLED else _mode(pooling)
    return {"pooling": mode, "query_prefix": query, "fact_prefix": fact}


def _mode(pooling: dict[str, Any]) -> str:
    """Newer files have one `pooling_mode`, and older ones a flag for each."""
    flags = [
        name.removeprefix("pooling_mode_")
        for name, is_set in pooling.items()
        if is_set and name.startswith("pooling_mode_")
    ]
    modes = pooling.get("pooling_mode") or [_FLAGS.get(flag, flag) for flag in flags] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in POOLINGS:
        raise UnfitError(f"pools by {mode}, which mpfs cannot do")
    return mode


def _prompts(config: dict[str, Any]) -> tuple[str, str]:
    """What goes before a query, and before a fact."""
    prompts = config.get("prompts") or {}
    query = prompts.get("query") or ""
    fact = next(filter(None, map(prompts.get, _FACT_PROMPTS)), "")
    if not (query or fact) and (default := config.get("default_prompt_name")):
        return prompts[default], prompts[default]
    if not fact and "query" not in prompts and any(prompts.values()):
        raise UnfitError(f"has prompts in {_PROMPTS}, but none named query or document")
    return query, fact


def _json(source: Path, name: str) -> Any:
    try:
        return json.loads((source / name).read_bytes()) if (source / name).is_file() else {}
    except ValueError:
        raise ValueError(f"{name} is not JSON") from None
