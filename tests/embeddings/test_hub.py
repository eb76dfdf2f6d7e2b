"""Fetching a model in each layout, from a hub that serves one folder as a plain mirror does."""

import functools
import http.server
import json
import shutil
import threading
import zlib

import pytest
from safetensors.numpy import load_file, save_file
from support import ids


class Mirror(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{zlib.crc32(self.path.encode())}"')
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def published(prepared_models, repo, tmp_path, monkeypatch):
    """The folder of the model `maker/small`."""
    repo.fact("shared/car.yaml", "content: The automobile is parked outside\n")
    repo.fact("shared/soup.yaml", "content: Lunch is lentil soup\n")
    handler = functools.partial(Mirror, directory=tmp_path / "hub")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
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
