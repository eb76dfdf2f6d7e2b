"""Three clones take random steps. `benchmarks/merging.py` describes the run."""

import os
import runpy
from pathlib import Path
from unittest import mock

SCRIPT = Path(__file__).parents[2] / "benchmarks/merging.py"


def simulate(steps, has_driver):
    with mock.patch.dict(os.environ):
        return runpy.run_path(str(SCRIPT))["simulate"](0, steps, has_driver)


def test_with_the_driver_only_changes_to_the_same_text_conflict():
    counts = simulate(200, has_driver=True)
    assert counts["lost"] == counts["broken"] == counts["needless"] == 0
    assert counts["same_text"] > 0


def test_plain_git_conflicts_more_but_loses_nothing():
    counts = simulate(100, has_driver=False)
    assert counts["lost"] == counts["broken"] == 0
    assert counts["needless"] > 0
