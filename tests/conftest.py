"""Every test gets its own home, git configuration and repository. Models are fetched once."""

import gc
import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from scripted_model import ScriptedModel
from support import Clock, Repo

from mpfs import Vault
from mpfs.runtime.caller import SHELL_SIGNS
from mpfs.servers import detached
from mpfs.state import folder as state_folder
from mpfs.store.layout import Layout

_QUIET = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_QUIET)
settings.register_profile("long", max_examples=3000, **_QUIET)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

_HUB_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))

# As the `mpfs` program sets them for itself.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # the collector need not go through the modules and the tests again


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """With no model and no network, unless a test asks for `model`, `transformer` or `gpt2`."""
    _isolate(tmp_path, monkeypatch)
    start = detached.start  # a search for dead names would be a process for each test of a hook
    monkeypatch.setattr(detached, "start", lambda job, *it: job == "names" or start(job, *it))


def _isolate(tmp_path, monkeypatch):
    for name in list(os.environ):
        is_ours = name.startswith("MPFS_") and not name.startswith("MPFS_LLM_")
        is_ours |= name in SHELL_SIGNS
        if is_ours or (name.startswith(("GIT_", "XDG_", "CLAUDE", "GEMINI")) and "SSL" not in name):
            monkeypatch.delenv(name)
    home = tmp_path / "user"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n[advice]\ndetachedHead = false\n"
    )
    environment = {
        "HOME": home,
        "GIT_CONFIG_NOSYSTEM": 1,
        "HF_HOME": _HUB_CACHE,
        "MPFS_HOME": home / "mpfs",
        "MPFS_EMBEDDING_MODEL": "none",
        "MPFS_CONTEXT_MODEL": "none",
        "MPFS_TOKENIZER": "estimate",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def prepared_models(tmp_path_factory):
    """A real Model2Vec model and a real tiktoken vocabulary, prepared as a user's would be."""
    from mpfs.embeddings import derive, hub
    from mpfs.embeddings.loader import Models

    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPFS_HOME", str(folder))
        source = hub.fetch(hub.STAND_IN_SOURCE, [hub.STAND_IN_FILES], print)
        derive.build(source, hub.plain_tokenizer(source / "tokenizer.json"), folder / "static")
        models = Models("now", print, print)
        assert models.embedder(str(folder / "static"))
        assert models.counter("gpt2").name == "tiktoken gpt2"
    return folder


def _lend_models(prepared_models):
    link = Path(os.environ["MPFS_HOME"], "cache/models")
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(prepared_models / "cache/models")


@pytest.fixture
def model(prepared_models, monkeypatch):
    """Search by meaning, with a real model. The value is its folder."""
    _lend_models(prepared_models)
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(prepared_models / "static"))
    return prepared_models / "static"


@pytest.fixture(scope="session")
def prepared_transformer(prepared_models):
    from mpfs.embeddings.loader import Models

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPFS_HOME", str(prepared_models))
        patch.setenv("HF_HOME", _HUB_CACHE)
        models = Models("now", print, print)
        assert models.encoder(""), models.why_not


@pytest.fixture
def transformer(model, prepared_transformer, monkeypatch):
    """As `model`, with the default contextual model too. Each new fact costs 10 ms."""
    monkeypatch.delenv("MPFS_CONTEXT_MODEL")


@pytest.fixture
def gpt2(prepared_models, monkeypatch):
    """Count with a real vocabulary. The value counts a text's tokens."""
    from mpfs.embeddings.loader import Models

    _lend_models(prepared_models)
    monkeypatch.setenv("MPFS_TOKENIZER", "gpt2")
    return Models("never", print, print).counter("gpt2").count


@pytest.fixture(scope="session")
def first_repo(tmp_path_factory):
    """What `repo` copies, as making one takes six runs of git."""
    folder = tmp_path_factory.mktemp("first")
    with pytest.MonkeyPatch.context() as patch:
        _isolate(folder, patch)
        made = Repo.create(folder / "repo")
    for sample in made.path.glob(".git/hooks/*.sample"):
        sample.unlink()
    return made


@pytest.fixture
def repo(first_repo, tmp_path, monkeypatch):
    """A git repository with a committed, empty vault. It is the current folder."""
    made = Repo(shutil.copytree(first_repo.path, tmp_path / "repo"))
    state_folder.claim(Layout.at(str(made.vault)))  # as `init` does
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def never_behind(clock):
    """For tests that also run commands. Those go by the real date, when old facts have expired."""
    clock.now = max(clock.now, float(int(time.time())))


@pytest.fixture
def vault(repo, clock, request):
    for name in {"model", "transformer", "gpt2"} & set(request.fixturenames):
        request.getfixturevalue(name)  # they set the environment, which is read on opening
    with Vault.open(repo.vault, clock=clock) as opened:
        yield opened


@pytest.fixture
def llm(monkeypatch):
    """A scripted model for capture, whose retries do not wait."""
    monkeypatch.setattr("mpfs.capture.client.sleep", lambda seconds: None)
    with ScriptedModel() as server:
        monkeypatch.setenv("MPFS_LLM_URL", server.url)
        yield server
