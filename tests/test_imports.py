import ast
from graphlib import TopologicalSorter
from pathlib import Path

import inkgrade

SOURCE_DIRECTORY = Path(inkgrade.__file__).parent


def build_import_graph():
    """Map each module to those that it imports, inside functions too. The root re-exports lazily."""
    paths = {
        ".".join(path.relative_to(SOURCE_DIRECTORY.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in SOURCE_DIRECTORY.rglob("*.py")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in paths and module != "inkgrade":
                submodules = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in paths else node.module for name in submodules}
    return graph


def test_modules_import_without_a_cycle():
    graph = build_import_graph()
    assert "inkgrade.segmentation.lines" in graph["inkgrade.reading.page"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)
