"""The compiled libraries, loaded in either order."""

import itertools
import subprocess
import sys

import pytest

GRAPH = "import numpy, mpfs.index.graph as g; assert g.close_pairs(numpy.ones((2, 4)) / 2, 0.9)"
ENCODER = "import mpfs.embeddings.encoder as e; e.runtime().SessionOptions()"


@pytest.mark.parametrize(
    "steps", [*itertools.permutations([GRAPH, ENCODER])], ids=["graph", "encoder"]
)
def test_the_graph_and_the_encoder_share_a_process(steps):
    assert subprocess.run([sys.executable, "-c", "\n".join(steps)]).returncode == 0
