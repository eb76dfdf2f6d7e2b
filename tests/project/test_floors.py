"""Floors under the labelled benchmarks, a little below today's figures, so that no change loses
quality unseen. The data is model-labelled."""

import re
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def table(script, *arguments):
    """The rows that a benchmark prints: by label, the first number of each cell."""
    command = [sys.executable, BENCHMARKS / script, *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = (line.strip("| ").split(" | ") for line in printed.splitlines())
    return {
        label: [float(cell.split()[0]) for cell in cells]
        for label, *cells in rows
        if cells and all(re.match(r"\d", cell) for cell in cells)
    }


def test_labelled_contradictions_are_shown_and_found(model):
    rows = table("contradictions.py")
    pairs, shown, found, similar, _ = rows["contradictions"]
    assert shown >= 0.94 * pairs and found >= 4 and found + similar >= 23
    _, _, false, _, duplicates = rows["near misses"]
    assert false <= 1 and duplicates == 0
    assert rows["mobile-team"][1] == rows["example-vault"][1] == 0


def test_the_invented_projects_rules_arrive_in_a_small_budget(transformer):
    arrived, cost, _, silent = table("replay.py", "--start-budget", "400")["mean"]
    assert arrived >= 0.95 and cost <= 0.62 and silent >= 0.8
