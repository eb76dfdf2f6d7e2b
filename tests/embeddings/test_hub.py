"""Fetching a model in each layout, from a hub that serves one folder as a plain mirror does."""

import functools
import http.server
import json
import shutil
import threading
import zlib

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import ids

from mpfs.embeddings import encoder, hub, recipe, transformer
from mpfs.embeddings.loader import Models

WEIGHTS, POOLING = "onnx/model_quantized.onnx", "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"


class Mirror(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{zlib.crc32(self.path.encode())}"')
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def minilm(prepared_models):
    """The files of the default context model."""
    return hub.fetch(transformer.DEFAULT_MODEL, [(WEIGHTS, "tokenizer.json")], print)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def load(name):
    """The context model, or why there is none."""
    models = Models("now", print, print)
    return models.encoder(name, retry=True) or models.why_not["encoder"]


@pytest.fixture
def published(prepared_models, repo, tmp_path, monkeypatch):
    """The folder of the model `maker/small`."""
    repo.fact("shared/car.yaml", "content: The automobile is parked outside\n")
    repo.fact("shared/soup.yaml", "content: Lunch is lentil soup\n")
    handler = functools.partial(Mirror, directory=tmp_path / "hub")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
        # The library has read those two already in this process.
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty/hub"))
        monkeypatch.setattr(transformer.small_talk, "phrases", lambda: {"en": ["Thanks"]})
        monkeypatch.setenv("MPFS_EMBEDDING_MODEL", "maker/small")
        yield tmp_path / "hub/maker/small/resolve/main"
        server.shutdown()


@pytest.mark.parametrize("inner", ["", "0_StaticEmbedding"])
def test_a_static_model_in_the_layout_of_sentence_transformers(
    repo, published, prepared_models, inner
):
    (published / inner).mkdir(parents=True)
    table = load_file(prepared_models / "static/model.safetensors")["embeddings"]
    save_file({"embedding.weight": table[:, :64].copy()}, published / inner / "model.safetensors")
    shutil.copy(prepared_models / "static/tokenizer.json", published / inner)
    (published / "config_sentence_transformers.json").write_text(json.dumps({}))
    assert ids(repo.process("search", "vehicle", "--mode", "vector", "--json").json)[0] == "car"


def test_a_repository_of_another_kind_is_named(repo, published):
    result = repo.process("search", "parked")
    assert "automobile" in result.out and "maker/small lacks the files" in result.err


def test_pooling_and_prompts_are_fetched_for_weights_that_are_cached(
    minilm, published, monkeypatch
):
    shutil.copytree(minilm, published)
    pooling, prompts = {"pooling_mode_cls_token": True}, {"prompts": {"query": "find: "}}
    write(published, {POOLING: pooling, PROMPTS: prompts})
    cached = hub.fetch("maker/small", [(WEIGHTS, "tokenizer.json")], print)
    with monkeypatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        assert f"may lack files, but to use it anyway name {cached}" in load("maker/small")
    model = load("maker/small")
    tokens = np.array([model.tokens("find: soup")])
    given = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
    first = encoder.runtime().InferenceSession(minilm / WEIGHTS).run(None, given)[0][0][0]
    assert model.query("soup") @ first / np.linalg.norm(first) > 0.999


def test_weights_in_a_file_of_their_own_are_fetched_and_kept(minilm, published, tmp_path):
    (published / "onnx").mkdir(parents=True)
    shutil.copy(minilm / "tokenizer.json", published)
    options, runtime = encoder.session_options(), encoder.runtime()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(published / "onnx/model.onnx")
    entry = "session.optimized_model_external_initializers_file_name"
    options.add_session_config_entry(entry, "weights.bin")
    runtime.InferenceSession(minilm / WEIGHTS, options)
    load("maker/small")
    shutil.rmtree(tmp_path / "empty")
    (published / "onnx/weights.bin").unlink()
    assert load("maker/small").fact("soup") @ load(str(minilm)).fact("soup") > 0.999
    assert "lacks onnx/weights.bin" in load(str(published))


@pytest.mark.parametrize(
    ("pooling", "vector"),
    [
        ({}, [2, 3]),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, [1, 6]),
        ({"pooling_mode_lasttoken": True}, [3, 0]),
        ({"pooling_mode_max_tokens": True}, [3, 6]),
        ({"pooling_mode_weightedmean_tokens": True}, [7, 6]),
        ({"pooling_mode": "lasttoken"}, [3, 0]),
        ({"pooling_mode": ["cls"], "include_prompt": False}, [1, 6]),
    ],
)
def test_each_way_of_pooling(tmp_path, pooling, vector):
    write(tmp_path, {POOLING: pooling})
    pool = encoder.POOLINGS[recipe.read(tmp_path, "last_hidden_state")["pooling"]]
    assert pool(np.array([[1, 6], [3, 0]])).tolist() == vector


@pytest.mark.parametrize(
    ("config", "prefixes"),
    [
        ({"prompts": {"query": "q", "document": "", "passage": "p"}}, ("q", "p")),
        ({"prompts": {"corpus": "c"}}, ("", "c")),
        ({"prompts": {"sts": "s"}, "default_prompt_name": "sts"}, ("s", "s")),
        ({"prompts": {"query": "", "document": "", "sts": "s"}}, ("", "")),
    ],
)
def test_each_way_of_naming_prompts(tmp_path, config, prefixes):
    write(tmp_path, {PROMPTS: config})
    found = recipe.read(tmp_path, "last_hidden_state")
    assert (found["query_prefix"], found["fact_prefix"]) == prefixes


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({POOLING: {"pooling_mode": ["cls", "mean"]}}, "pools by cls and mean"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense module"),
        ({"modules.json": [{"type": "sentence_transformers.models.Pooling"}]}, "has no 1_Pooling"),
        ({PROMPTS: {"prompts": {"web_search": "w"}}}, "none named query"),
        ({POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"query": "q"}}}, "leaves its"),
    ],
)
def test_a_model_that_would_be_run_wrongly_is_refused(tmp_path, files, reason):
    write(tmp_path, files)
    with pytest.raises(hub.UnfitError, match=reason):
        recipe.read(tmp_path, "last_hidden_state")


def test_a_change_in_a_models_subfolder_is_noticed(minilm, published):
    shutil.copytree(minilm, published)
    write(published, {POOLING: {"pooling_mode": "mean"}})
    before = load(str(published))
    write(published, {POOLING: {"pooling_mode": "max"}})
    assert load(str(published)).id != before.id
    write(published, {POOLING: {"pooling_mode": "median"}})
    assert f"{published} pools by median" in load(str(published))


def test_a_default_model_of_another_revision_says_so(minilm, published, tmp_path, monkeypatch):
    shutil.copytree(minilm, tmp_path / "hub" / transformer.DEFAULT_MODEL / "resolve/main")
    hub.fetch(transformer.DEFAULT_MODEL, [(WEIGHTS, "tokenizer.json")], print)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load("").name == f"{transformer.DEFAULT_MODEL} (untested revision aaaaaaa)"


def test_the_tested_revision_is_preferred_to_the_newest(published, tmp_path):
    name, pin = next(iter(hub.PINS.items()))
    write(tmp_path / "hub" / name / "resolve", {"main/file": "newest", f"{pin}/file": "tested"})
    assert "tested" in (hub.fetch(name, [("file",)], print) / "file").read_text()


@pytest.mark.parametrize("setting", ["", "maker/small"])
def test_a_failed_download_names_its_cause(repo, published, monkeypatch, setting):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", setting)
    monkeypatch.setattr(Mirror, "do_HEAD", lambda self: self.send_error(403))
    assert "HTTP status 403" in repo.mpfs("search", "parked").err
