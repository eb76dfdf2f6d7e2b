"""The layers, and what each command loads."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import mpfs

LAYERS = [
    {"errors", "model"},
    {"store"},
    {"index", "embeddings", "state"},
    {"retrieval", "extraction", "git", "formats"},
    {"api"},
    {"cli", "servers", "__main__", "__init__"},
]
HEAVY = {"numpy", "tantivy", "yaml", "ruamel", "usearch", "model2vec", "model2vec_rs", "tiktoken"}
HEAVY |= {"mcp", "watchdog", "huggingface_hub", "tokenizers", "markdown_it", "click"}
SEARCH = {"numpy", "tantivy"}
REPORT = """
import os, sys
from mpfs.__main__ import main
leave = os._exit
parent = os.getpid()
def report(code):
    if os.getpid() == parent:
        print(*{name.partition(".")[0] for name in sys.modules}, file=sys.stderr, flush=True)
    leave(code)
os._exit = report
main()
"""


def height(name):
    return next(number for number, layer in enumerate(LAYERS) if name in layer)


def test_imports_point_down():
    top = Path(mpfs.__file__).parent
    upward = []
    for file in top.rglob("*.py"):
        own = file.relative_to(top).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            for parts in (name.split(".") for name in names if name.startswith("mpfs.")):
                if parts[1] != "__version__" and height(parts[1]) > height(own):
                    upward.append(f"{file.relative_to(top)} imports {'.'.join(parts)}")
    assert upward == []


@pytest.mark.parametrize(
    ("command", "loaded"),
    [
        ("--help", {"click"}),
        ("expand kiln", {"click"}),
        ("facts inspect kiln", {"click"}),
        ("facts list", {"click"}),
        ("remember new", {"click", "yaml"}),
        ("search kiln --mode text", {"click", "tantivy"}),
        ("search kiln", {"click"} | SEARCH),
        ("hook UserPromptSubmit", SEARCH),
        ("hook PostToolUse", set()),
    ],
)
def test_a_command_loads_only_what_it_needs(repo, model, command, loaded):
    repo.fact("shared/kiln.yaml", "content: The kiln fires at noon.\n")
    repo.mpfs("search", "kiln")
    payload = json.dumps({"prompt": "kiln", "tool_input": {"file_path": "kiln.py"}})
    arguments = [sys.executable, "-c", REPORT, *command.split()]
    done = subprocess.run(arguments, input=payload, capture_output=True, text=True, check=True)
    assert set(done.stderr.splitlines()[-1].split()) & HEAVY == loaded
