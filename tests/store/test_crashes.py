"""Every kind of write, failed and killed at each of its steps."""

import itertools
import os
import sys

import pytest
from faults import FAULTS, WRITES, Scene, at_step, die, fork, is_killed_at, is_sound, trials
from support import ids

from mpfs.merge import driver

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


@pytest.fixture
def scene(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # only a power cut would tell
    return Scene(repo)


# `benchmarks/trust.py` runs every pair.
@pytest.mark.parametrize(
    ("write", "fault"),
    [(write, "kill") for write in WRITES]
    + [(write, fault) for write in ("replace", "purge") for fault in FAULTS[1:]],
)
def test_a_write_is_whole_or_not_made(scene, write, fault):
    outcomes = list(trials(scene, WRITES[write], fault))
    assert [(n, *each) for n, each in enumerate(outcomes) if not is_sound(*each)] == []
    assert {state for _, state in outcomes} == ({"new"} if fault == "pause" else {"old", "new"})
    assert scene.repo.changes() == []


def test_a_promotion_between_worktrees_never_loses_the_fact(repo):
    scene = Scene(repo, linked=True)
    for _, state in trials(scene, WRITES["promote"], "kill"):
        if state not in ("old", "new"):
            scopes = {path.split("/")[-2] for path in state if path.endswith("/diary.yaml")}
            assert scopes == {"default", "shared"}


def test_an_editor_s_save_at_any_step_is_kept(scene):
    file = scene.repo.vault / "shared/kiln.yaml"

    def save(_):
        file.write_text(file.read_text().replace("noon", "nine"))

    for number in itertools.count():
        scene.put_back()
        with at_step(number, save) as hits:
            scene.do(lambda vault: vault.update("kiln", importance=0.9))
        if not hits:
            break
        assert "nine" in file.read_text() and "importance: 0.9" in file.read_text(), number
        assert len(list(file.parent.glob(".history/kiln/*"))) == 2
    assert number > 10


def test_a_kill_while_indexing_costs_no_rebuild(scene):
    for number in itertools.count():
        scene.repo.fact("shared/new.yaml", f"content: word{number}x\n")
        is_killed = is_killed_at(number, lambda: scene.do(lambda vault: vault.search("kiln")))
        found = scene.repo.mpfs("search", f"word{number}x kiln", "--mode", "text", "--json")
        assert sorted(ids(found.json)) == ["kiln", "new"] and "index" not in found.err
        if not is_killed:
            break
    assert number > 3


def test_a_killed_merge_driver_leaves_one_whole_file(repo):
    texts = ("content: a\n", "content: b\n", "content: a\nimportance: 0.9\n")
    files = [repo.write(name, text) for name, text in zip("OAB", texts, strict=True)]
    repo.commit()
    for number in itertools.count():
        files[1].write_text(texts[1])
        if not is_killed_at(number, lambda: driver.run(*map(str, files))):
            break
        assert repo.changes() == []
    assert number and files[1].read_text() == "content: b\nimportance: 0.9\n"


def test_taking_back_and_recovery_can_be_killed_too(scene):
    """An editor's save spoils a move that was killed half-way, so its successor must undo it."""
    file, moved = (scene.repo.vault / f"shared/{name}.yaml" for name in ("kiln", "ovens/kiln"))

    def half_a_move():
        with at_step(0, lambda name: moved.exists() and die(name), lasting=True):
            scene.do(WRITES["move"])

    for number in itertools.count():
        scene.put_back()
        os.waitpid(fork(half_a_move), 0)
        assert file.exists() and moved.exists()
        file.write_text("content: Edited.\n")
        is_killed = is_killed_at(number, lambda: scene.take_over(""))
        assert scene.recovered()[0] == scene.before | {str(file): b"content: Edited.\n"}, number
        if not is_killed:
            break
    assert number > 5


def test_on_macos_the_drive_is_flushed_before_a_file_moves_into_place_and_after(scene, monkeypatch):
    import fcntl

    file, seen = scene.repo.vault / "shared/kiln.yaml", []

    def refuse(descriptor, command):
        seen.append((command, "dusk" in file.read_text()))
        raise OSError("as a network disk does")

    with scene.open() as vault:
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", refuse)
        assert WRITES["update"](vault).action == "updated"
    assert seen == [(51, False), (51, True)]
