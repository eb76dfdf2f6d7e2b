"""The layers, and what each command loads."""

import ast
import graphlib
import inspect
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import mpfs
from mpfs.cli import write
from mpfs.model.schema import OPTIONAL
from mpfs.servers.mcp_schema import TOOLS
from mpfs.store import scaffold

TOP = Path(mpfs.__file__).parent
FEATURES = """anchors lookup contradictions checks facts search merge transfer layers capture
    delivery review""".split()
"""Each may use those before it."""
LAYERS = [
    {"errors", "limits"},
    {"text"},
    {"model"},
    {"store"},
    {"index", "embeddings", "state"},
    {"git"},
    {"runtime"},
    *({feature} for feature in FEATURES),
    {"vault"},
    {"cli", "servers", "ui", "__main__", "__init__"},
]
HEAVY = {"numpy", "tantivy", "yaml", "ruamel", "model2vec", "model2vec_rs", "tiktoken"}
HEAVY |= {"mcp", "watchdog", "huggingface_hub", "tokenizers", "markdown_it", "click"}
HEAVY |= {"tree_sitter", "onnxruntime"}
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


def sources():
    """Each module's dotted name below `mpfs`, and its syntax tree."""
    for file in sorted(TOP.rglob("*.py")):
        name = ".".join(file.relative_to(TOP).with_suffix("").parts).removesuffix(".__init__")
        yield name, ast.parse(file.read_text(encoding="utf-8"))


def imports():
    """For each module, the others that it imports, in functions and for typing too."""
    trees = dict(sources())
    found = {name: set() for name in trees}
    for own, tree in trees.items():
        for node in ast.walk(tree):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{own} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            for name in (n.removeprefix("mpfs.") for n in names if n.startswith("mpfs.")):
                found[own] |= {name if name in trees else name.rpartition(".")[0]} - {"", own}
    return found


def height(module):
    return next(n for n, layer in enumerate(LAYERS) if module.partition(".")[0] in layer)


def test_imports_point_down():
    pairs = [(own, other) for own, others in imports().items() for other in others]
    assert [(own, other) for own, other in pairs if height(other) > height(own)] == []


def test_no_files_import_each_other_in_a_circle():
    graph = imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def test_nothing_reaches_into_anothers_privates():
    of_libraries = {
        "_replace",
        "_asdict",
        "_fields",
        "_make",
        "_exit",
        "_parser",  # of `re`, which has no public way to look into a pattern
    }
    reached = []
    for own, tree in sources():
        for node in ast.walk(tree):
            names = []
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
                names = [node.attr]
            elif isinstance(node, ast.ImportFrom):
                names = [alias.name for alias in node.names]
            private = {name for name in names if re.match(r"_[^_]", name)} - of_libraries
            reached += [f"{own}:{node.lineno} {name}" for name in private]
    assert not reached, "\n".join(reached)


def test_sql_lives_beside_its_tables():
    statement = re.compile(r"\b(SELECT|INSERT|DELETE FROM|WHERE|ORDER BY|NOT NULL)\b|\w = \?")
    holders = {
        own.partition(".")[0]
        for own, tree in sources()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and statement.search(str(node.value))
    }
    assert holders == {"index", "state", "contradictions"}


def test_a_class_of_ours_has_one_base_at_most():
    classes = [n for _, tree in sources() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]
    assert [each.name for each in classes if len(each.bases) > 1] == []


def test_no_two_classes_share_a_name():
    classes = [n for _, tree in sources() for n in tree.body if isinstance(n, ast.ClassDef)]
    names = Counter(each.name for each in classes)
    assert [name for name, times in names.items() if times > 1] == []


def test_every_door_takes_every_writable_field():
    flags = {option.name for option in write.remember.params} & {
        o.name for o in write.update.params
    }
    for door in (
        inspect.signature(mpfs.Vault.remember).parameters,
        inspect.signature(mpfs.Vault.update).parameters,
        flags,
        TOOLS["remember"].properties,
        TOOLS["facts"].properties,
        scaffold.schema()["properties"],
        mpfs.Fact.__dataclass_fields__,
    ):
        assert set(OPTIONAL) <= set(door)


@pytest.mark.parametrize(
    ("command", "loaded"),
    [
        ("--help", {"click"}),
        ("expand kiln", {"click"}),
        ("facts inspect kiln", {"click"}),
        ("facts list", {"click"}),
        ("remember new", {"click", "yaml", "tantivy"}),
        ("search kiln --mode text", {"click", "tantivy"}),
        ("search kiln", {"click"} | SEARCH),
        ("hook UserPromptSubmit", SEARCH),
        ("hook PostToolUse", SEARCH),
    ],
)
def test_a_command_loads_only_what_it_needs(repo, model, command, loaded):
    repo.fact("shared/kiln.yaml", "content: The kiln fires at noon.\n")
    repo.mpfs("search", "kiln")
    payload = json.dumps({"prompt": "kiln", "tool_input": {"file_path": "kiln.py"}})
    arguments = [sys.executable, "-c", REPORT, *command.split()]
    done = subprocess.run(arguments, input=payload, capture_output=True, text=True, check=True)
    assert set(done.stderr.splitlines()[-1].split()) & HEAVY == loaded
