"""A type's name tells which type is meant."""

import ast
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "aiesim"


def type_names(module):
    """Of classes and aliases. A class that extends another under its name, as the public Result does, is not new."""
    for node in module.body:
        if isinstance(node, ast.ClassDef):
            if not any(getattr(base, "attr", "") == node.name for base in node.bases):
                yield node.name
        elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
            name = getattr(node.targets[0], "id", "")
            if name.lstrip("_")[:1].isupper() and not name.isupper():
                yield name


def test_no_type_name_is_defined_twice():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in type_names(ast.parse(path.read_text(encoding="utf-8"))):
            homes[name].append(path.relative_to(PACKAGE).as_posix())
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
