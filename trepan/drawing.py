"""The core's one way to pictures, which the window's package draws with Qt."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from trepan.errors import TrepanError
from trepan.tree.names import Quantity
from trepan.tree.nodes import Tree


def renderer() -> Any:
    """Return the module with `draw_file` and `draw_tree`. Qt is loaded only once they are called.

    It is found by name, so that the core imports nothing of the window.
    """
    return import_module("trepan_gui.app.renderer")


def notebook_bundle(tree: Tree, text: str) -> dict[str, str]:
    """Return what a notebook cell shows for a tree: SVG, or only `text` where Qt cannot draw."""
    bundle = {"text/plain": text}
    if tree.root.spread is not None and not tree.names.quantity:
        tree = replace(tree, names=replace(tree.names, quantity=Quantity(spread=tree.root.spread)))
    with suppress(TrepanError):
        bundle["image/svg+xml"] = renderer().draw_tree(tree)
    return bundle
