"""Imports run one way, and nothing lies loose in the package."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1] / "tf_faces"
# A package may import only those in earlier rows.
LAYERS = [
    {"errors", "storage"},
    {"presets"},
    {"runtime"},
    {"photos"},
    {"models", "datasets", "show"},
    {"serving"},
    {"evaluation", "portraits", "priors", "training"},
    {"fsr", "aging", "inpaint", "sketch2face"},
    {"app"},
    {"cli"},
]
HELPERS = LAYERS[6]  # These also use one another, though no module does so in a circle.


def imports():
    """For each module, the modules of ours that it imports anywhere."""
    files = {
        ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in ROOT.rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        froms = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        names = [(f"{node.module}.{each.name}", node.module) for node in froms for each in node.names]
        graph[module] = {whole if whole in files else parent for whole, parent in names} & files.keys() - {"tf_faces"}
    return graph


def test_a_package_imports_only_those_below_it():
    rank = {package: place for place, layer in enumerate(LAYERS) for package in layer}
    pairs = {(module.split(".")[1], other.split(".")[1]) for module, others in imports().items() for other in others}
    assert len(pairs) > 50
    assert {(a, b) for a, b in pairs if a != b and rank[b] >= rank[a] and not {a, b} <= HELPERS} == set()


def test_no_modules_import_one_another():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()


def test_nothing_lies_loose():
    assert {file.name for file in ROOT.glob("*.py")} == {"__init__.py", "errors.py"}
