"""What programs and scripts may rely on. It can grow, but never shrink."""

import os

import reference
import surface
from scripted_model import ScriptedModel

from mpfs import Vault


def test_the_public_surface_only_grows(repo, monkeypatch):
    with ScriptedModel() as llm:
        monkeypatch.setenv("MPFS_LLM_URL", llm.url)
        found = surface.Tour(repo, llm).run()
    with Vault.open() as vault:
        found |= {*surface.python(), *surface.results(vault)}
    found |= {*surface.commands(), *surface.servers(repo), *surface.configuration()}
    if os.environ.get("ADD_TO_SURFACE"):
        lines = sorted(found | surface.promised())
        surface.SNAPSHOT.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    gone, new = sorted(surface.promised() - found), sorted(found - surface.promised())
    assert not gone, (
        "Users rely on these. Removing a line from tests/surface.txt breaks the promise that "
        "what works with one release works with later ones, so bring them back:\n" + "\n".join(gone)
    )
    assert not new, (
        "These would be public for ever. If you mean that, run python tests/surface.py:\n"
        + "\n".join(new)
    )


def test_the_tour_visits_every_command_that_prints_json():
    lines = surface.promised()
    paths = (context.command_path for context in reference.commands())
    printing = [path for path in paths if f"command {path} --json" in lines]
    assert printing
    assert [p for p in printing if not any(n.startswith(f"json {p} ") for n in lines)] == []
