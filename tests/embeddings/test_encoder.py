"""The contextual model: choosing it, doing without it, and when its vectors are made."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import eventually, hook, ids, mcp_client

from mpfs import Vault
from mpfs.embeddings import hub, transformer
from mpfs.embeddings.encoder import Encoder
from mpfs.embeddings.loader import Models
from mpfs.runtime.connection import connect
from mpfs.runtime.options import SERVER
from mpfs.search import context_vectors
from mpfs.servers.indexer import Indexer

FACTS = {
    "postmortem": "Every outage gets a blameless postmortem within five working days.",
    "lunch": "The canteen serves soup on Fridays.",
    "fonts": "Headings are set in Inter, and body text in Georgia.",
    "review": "A pull request needs one review before it is merged.",
}
PARAPHRASE = "writing up what went wrong after an incident"


@pytest.fixture(autouse=True)
def facts(repo, transformer):
    for name, content in FACTS.items():
        repo.fact(f"shared/{name}.yaml", f"content: {content}\n")


@pytest.fixture
def read(monkeypatch):
    """The texts that the encoder reads as facts in this process."""
    texts, real = [], Encoder.fact
    monkeypatch.setattr(Encoder, "fact", lambda self, text: texts.append(text) or real(self, text))
    return texts


def left(repo):
    return repo.mpfs("status", "--json").json["unencoded"]


def best(repo):
    return repo.mpfs("search", PARAPHRASE, "--explain", "--json").json[0]


def test_a_small_vault_is_complete_after_its_first_search(repo):
    assert left(repo) == len(FACTS) and "4 left to read" in repo.mpfs("status").out
    hit = best(repo)
    assert (hit["id"], hit["explain"]["paraphrase"] > 0, left(repo)) == ("postmortem", True, 0)


def test_a_large_backlog_waits_for_reindex(repo, read, monkeypatch):
    monkeypatch.setattr(context_vectors, "_MOST_WHILE_WAITING", 3)
    monkeypatch.setattr(context_vectors, "_BATCH", 1)
    first, second = (repo.mpfs("search", "soup") for _ in range(2))
    assert "canteen" in first.out and read == []
    assert ("mpfs reindex" in first.err, second.err) == (True, "")
    done = repo.mpfs("reindex")
    assert "reading for meaning: 4 done" in done.err and "all-MiniLM-L6-v2" in done.out
    assert left(repo) == 0


def test_a_text_is_read_once_for_every_branch_worktree_and_rebuild(repo, read, tmp_path):
    repo.commit()
    best(repo)
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    repo.fact("shared/lunch.yaml", "content: The canteen is closed.\n")
    best(repo)
    repo.git("checkout", "--", ".")
    repo.mpfs("reindex")
    with Vault.open(tmp_path / "other") as other:
        assert other.status()["unencoded"] == 0
        assert ids(other.search(PARAPHRASE, at="HEAD"))[0] == "postmortem"
    assert sorted(read) == sorted([*FACTS.values(), "The canteen is closed."])


def test_the_index_is_not_locked_while_facts_are_read(vault, monkeypatch):
    catalog, real = f"{vault.status()['index']}/catalog.db", Encoder.fact
    alone = threading.Lock()

    def fact(self, text):
        with alone, contextlib.closing(sqlite3.connect(catalog, timeout=0)) as db:
            db.execute("BEGIN IMMEDIATE")
        return real(self, text)

    vault.import_facts([{"content": "Tabs are four spaces wide."}])
    monkeypatch.setattr(Encoder, "fact", fact)
    assert ids(vault.search(PARAPHRASE))[0] == "postmortem"


def test_a_server_answers_and_writes_while_its_encoder_is_held_up(repo, monkeypatch):
    held, released, real = threading.Event(), threading.Event(), Encoder.fact

    def fact(self, text):
        if text in FACTS.values():
            held.set()
            assert released.wait(60)
        return real(self, text)

    monkeypatch.setattr(Encoder, "fact", fact)
    connection = connect(SERVER, str(repo.vault), None, print)
    with Vault(connection) as served, Indexer(connection):
        assert held.wait(60)
        served.remember("Tabs are four spaces wide.", key="tabs")
        assert ids(served.recall("soup"))[0] == "lunch"
        assert served.status()["unencoded"] == len(FACTS) + 1
        released.set()
        eventually(lambda: served.status()["unencoded"] == 0)


def test_a_real_server_catches_up_by_itself(repo):
    with mcp_client(repo) as server:
        server.call("remember", content="Tabs are four spaces wide.")
        eventually(
            lambda: repo.mpfs("status", "--json", "--agent", "default").json["unencoded"] == 0, 60
        )
        assert "postmortem" in server.call("recall", query=PARAPHRASE, limit=1)


def test_a_hook_leaves_the_reading_to_another_process(repo):
    assert (
        "canteen" in hook(repo, "UserPromptSubmit", prompt="when does the canteen serve soup?").out
    )
    eventually(lambda: left(repo) == 0, 60)


def test_a_fact_without_its_vector_is_unknown_and_not_unlike(repo, monkeypatch):
    best(repo)
    monkeypatch.setattr(context_vectors, "_MOST_WHILE_WAITING", 0)
    repo.fact("shared/late.yaml", "content: The canteen serves soup on Mondays in winter too.\n")
    asked = "canteen soup in winter"
    assert ids(repo.mpfs("search", asked, "--json").json)[:2] == ["late", "lunch"]
    assert "late" in ids(repo.mpfs("search", asked, "--mode", "vector", "--json").json)[:2]
    assert "Mondays" in repo.mpfs("inject", asked).out and left(repo) == 1


@pytest.mark.parametrize("harm", [b"", b"\x3c" * 9000, bytes(range(256)) * 40])
def test_damaged_vectors_are_made_again(repo, harm):
    before, cache = best(repo), Path(os.environ["MPFS_HOME"], "cache")
    files = [*cache.glob("index/*/*/encoded-*"), *cache.glob("vectors/*.db")]
    assert len(files) == 2
    for file in files:
        file.write_bytes(harm)
    best(repo)
    assert best(repo) == before


def test_it_can_be_turned_off(repo, monkeypatch):
    monkeypatch.setenv("MPFS_CONTEXT_MODEL", "none")
    assert repo.mpfs("search", "soup").err == ""
    assert "paraphrase" not in best(repo)["explain"]
    assert repo.mpfs("status", "--json").json["context_model"] is None


def test_words_only_means_no_encoder_either(repo, monkeypatch):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", "none")
    assert repo.mpfs("search", PARAPHRASE, "--json").json == []
    assert repo.mpfs("status", "--json").json["context_model"] is None


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("", "onnxruntime is not installed"),
        ("./gone", "does not exist"),
        ("~", "not an ONNX model"),
    ],
)
def test_without_it_search_works_and_says_so_once(repo, monkeypatch, setting, reason):
    monkeypatch.setenv("MPFS_CONTEXT_MODEL", setting)
    if not setting:
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    first, second = (repo.mpfs("search", "soup") for _ in range(2))
    assert "canteen" in first.out and first.out == second.out
    assert (first.err.count("\n"), reason in first.err, second.err) == (1, True, "")
    assert reason in repo.mpfs("status").out


def test_a_folder_is_used_as_its_files_say(repo, tmp_path, monkeypatch):
    files = ("onnx/model_quantized.onnx", "tokenizer.json")
    source, folder = hub.fetch(transformer.DEFAULT_MODEL, [files], print), tmp_path / "own"
    folder.mkdir()
    shutil.copy(source / files[0], folder / "model.onnx")
    tokenizer = json.loads((source / files[1]).read_bytes())
    tokenizer["normalizer"] = {"type": "Lowercase"}  # not BERT's, so the real tokenizer is needed
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "find: "}}')
    monkeypatch.setattr(transformer.small_talk, "phrases", lambda: {"en": ["Thanks"]})
    best(repo)
    monkeypatch.setenv("MPFS_CONTEXT_MODEL", str(folder))
    assert left(repo) == len(FACTS) and best(repo)["id"] == "postmortem"
    own, default = (Models("never", print, print).encoder(name) for name in (str(folder), ""))
    assert np.allclose(own.query("soup"), default.query("find: soup"), atol=1e-5)
    assert np.allclose(own.fact("soup"), default.fact("soup"), atol=1e-5)
    (folder / "model.onnx").write_bytes(b"not a model")
    assert "cannot be used as a sentence encoder" in repo.mpfs("search", "soup").err


def test_the_light_tokenizer_agrees_with_the_real_one():
    light, real = (Models("never", print, print).encoder("") for _ in range(2))
    real._light = None

    @given(st.text(st.characters(max_codepoint=0x24F) | st.sampled_from(" 数据。デ배🎉\u0301")))
    @example("word " * 2000)
    @example("[SEP] \ud800")
    def compare(text):
        assert light.tokens(text) == real.tokens(text)

    compare()


def test_onnxruntime_is_told_to_send_no_reports_before_it_is_loaded():
    program = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(check)
from mpfs.embeddings.loader import Models
Models("never", print, print).encoder("")
"""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=clean).split() == [b"1"]


@pytest.mark.skipif(sys.platform != "linux", reason="the clash is between Linux libraries")
def test_the_encoder_is_refused_where_usearch_would_crash_it():
    program = """
import sys
sys.modules["usearch"] = sys
from mpfs.embeddings.loader import Models
print(bool(Models("never", print, print).encoder("")))
"""
    assert "after usearch" in subprocess.check_output([sys.executable, "-c", program], text=True)
