"""Getting, changing and doing without models."""

import socket
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from model2vec import StaticModel
from support import ids

from mpfs.embeddings.cache import Slot
from mpfs.embeddings.embedder import Embedder
from mpfs.store import home

SCRIPTS = " the—“”…€→数据库。デプロイ배포РезервΟΔΟΣहिन्दी🎉\u200d\u0301\u3000\ufffd\ue000"


@pytest.fixture
def car(repo):
    repo.fact("shared/car.yaml", "content: The automobile is parked outside\n")
    repo.fact("shared/soup.yaml", "content: Lunch is lentil soup\n")


@pytest.fixture
def no_hub(monkeypatch, tmp_path):
    """A hub that refuses connections, and an empty hub cache."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
        yield


def by_meaning(repo):
    return ids(repo.process("search", "vehicle", "--mode", "vector", "--json").json)[0]


def test_the_default_model_is_prepared_once_and_then_needs_no_network(
    repo, car, request, monkeypatch
):
    monkeypatch.delenv("MPFS_EMBEDDING_MODEL")
    assert by_meaning(repo) == "car"
    request.getfixturevalue("no_hub")
    status = repo.process("status", "--json")
    assert "potion-base-8M" in status.json["model"] or "all-MiniLM-L6-v2" in status.json["model"]
    assert (by_meaning(repo), status.err) == ("car", "")


def test_with_no_model_search_is_by_words_and_says_so_once(repo, car, no_hub, monkeypatch):
    monkeypatch.delenv("MPFS_EMBEDDING_MODEL")
    monkeypatch.setenv("MPFS_TOKENIZER", "gpt2")
    first, second = (repo.process("search", "parked") for _ in range(2))
    assert "automobile" in first.out and first.out == second.out
    assert (first.err.count("\n"), "words only" in first.err, second.err) == (1, True, "")
    status = repo.process("status", "--json").json
    assert "refused" in first.err and status["model"] is None and "estimate" in status["tokenizer"]
    assert "mpfs reindex" in repo.process("search", "x", "--mode", "vector", code=1).err


def test_a_change_of_model_embeds_again_by_itself(repo, car, model, tmp_path, monkeypatch):
    assert by_meaning(repo) == "car"
    smaller = StaticModel.from_pretrained(model, dimensionality=96, quantize_to="int8")
    smaller.save_pretrained(tmp_path / "smaller")
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(tmp_path / "smaller"))
    assert by_meaning(repo) == "car"
    assert repo.mpfs("status", "--json").json["model"] == str(tmp_path / "smaller")
    repo.fact("shared/car.yaml", "content: Dinner is at eight\n")
    repo.fact("shared/truck.yaml", "content: The truck is parked outside\n")
    assert by_meaning(repo) == "truck"
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(model))
    assert by_meaning(repo) == "truck"


def test_a_folder_that_is_no_model_is_named(repo, car, tmp_path, monkeypatch):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(tmp_path / "user"))
    result = repo.mpfs("search", "parked")
    assert "automobile" in result.out and "is not a Model2Vec model" in result.err


def test_only_a_path_names_a_folder(repo):
    repo.write("maker/model/config.json", "{}")
    assert not Slot("embedding", "maker/model").is_local
    for path in ("./maker/model", str(repo.path / "maker/model"), "~/model"):
        assert Slot("embedding", path).is_local


def test_the_default_models_that_release_1_1_prepared_are_not_fetched_again(repo):
    for kind in ("embedding", "encoder", "tokens"):
        folder = Path(home.folder("cache"), "models", f"{kind}-00000000")
        folder.mkdir(parents=True)
        (folder / "model.json").write_text('{"sizes": {}}')
        assert Slot(kind, "").ready()


def test_a_missing_folder_is_named(repo, monkeypatch):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", "./gone")
    repo.fact("shared/a.yaml", "content: a walrus\n")
    assert "./gone does not exist" in repo.mpfs("search", "walrus").err


@pytest.fixture(scope="module")
def embedders(prepared_models):
    """The same model twice: with the light tokenizer for good, and with the real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPFS_HOME", str(prepared_models))
        prepared = Slot("embedding", str(prepared_models / "static")).ready()
    light, real = Embedder(prepared), Embedder(prepared)
    light._light_work, real._light = -(10**9), None
    return light, real


@given(st.lists(st.text(st.characters(max_codepoint=0x24F) | st.sampled_from(SCRIPTS)), max_size=4))
@example([Path(__file__).read_text(encoding="utf-8"), "x" * 101, "a\x0bb\x85c\u2028d"])
def test_the_light_tokenizer_agrees_with_the_real_one(embedders, texts):
    light, real = embedders
    for most in (None, 5):
        ours, theirs = light.tokenize(texts, most), real.tokenize(texts, most)
        assert [part.tolist() for part in ours] == [part.tolist() for part in theirs]
    assert light._light and np.allclose(light.encode(texts), real.encode(texts), atol=1e-5)
