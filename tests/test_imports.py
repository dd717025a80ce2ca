"""Imports run one way. Those inside functions, and those only for types, count too."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from itertools import count
from pathlib import Path

import pytest

import spacy_hmm


def imports(package):
    """Pairs of a file and one that it imports, each as the parts of its path."""
    files = {p.relative_to(package.parent).with_suffix("").parts: p for p in package.rglob("*.py")}
    for importer, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name(
                    "." * node.level + (node.module or ""), ".".join(importer[:-1])
                )
                names = [f"{module}.{alias.name}" for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in names:
                parts = tuple(name.split("."))
                places = parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__")
                yield from [(importer, place) for place in places if place in files][:1]


def circle(package):
    """A circle of files, of the package's areas, or of the folders in any one folder."""
    graph = defaultdict(set)
    for importer, imported in set(imports(package)):
        if importer == imported:
            continue
        graph["/".join(importer)].add("/".join(imported))
        depth = next(n for n in count(1) if importer[:n] != imported[:n])
        if depth == 2 or depth < min(len(importer), len(imported)):
            graph["/".join(importer[:depth])].add("/".join(imported[:depth]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_the_package_has_no_import_circle():
    assert not circle(Path(spacy_hmm.__file__).parent)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/x": "from . import y", "a/y": "def f():\n from .x import g"}, {"p/a/x", "p/a/y"}),
        ({"a/x": "import p.b.x", "a/y": "", "b/x": "", "b/y": "from ..a import y"}, {"p/a", "p/b"}),
    ],
    ids=["files", "folders"],
)
def test_a_circle_is_found(files, expected, tmp_path):
    for name, code in files.items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / f"{name}.py").write_text(code)
    assert circle(tmp_path / "p") == expected
