"""Every public name in the source has a docstring, and no two classes share a name."""

import ast
from collections import defaultdict
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import trepan

ROOT = Path(trepan.__file__).parents[1]
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@cache
def modules():
    files = [file for top in ("trepan", "trepan_gui") for file in (ROOT / top).rglob("*.py")]
    return {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            file.read_bytes()
        )
        for file in sorted(files)
    }


def undocumented(scope, within=()):
    """Yield the path of each public definition that has no docstring, such as ("Tree", "size")."""
    found = [node for node in scope.body if isinstance(node, DEFINITIONS)]
    # A property's setter and a function's overloads share one docstring.
    documented = {node.name for node in found if ast.get_docstring(node)}
    for node in {node.name: node for node in found if not node.name.startswith("_")}.values():
        if node.name not in documented:
            yield (*within, node.name)
        if isinstance(node, ast.ClassDef):
            yield from undocumented(node, (*within, node.name))


def is_override(module, path):
    *owner, name = path
    if not owner:
        return False
    bases = resolve_name(f"{module}:{'.'.join(owner)}").__mro__[1:]
    return any(
        name in vars(base) or name in vars(base).get("__annotations__", ()) for base in bases
    )


def test_every_public_name_has_a_docstring():
    missing = [
        f"{module}:{'.'.join(path)}"
        for module, tree in modules().items()
        for path in undocumented(tree)
        if not is_override(module, path)
    ]
    assert not missing, "\n".join(missing)


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, tree in modules().items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(module)
    shared = [f"{name}: {', '.join(found)}" for name, found in homes.items() if len(found) > 1]
    assert not shared, "\n".join(shared)
