"""The tree in Graphviz's DOT language."""

from collections.abc import Sequence

from trepan.evaluation.shares import percent
from trepan.export.text import one_line
from trepan.tree.nodes import Node, Tree


def tree_dot(tree: Tree, class_names: Sequence[str] | None = None) -> str:
    names = class_names or [tree.names.of_class(label) for label in tree.classes]
    lines = ["digraph tree {", '  node [shape=box, style=rounded, fontname="sans-serif"];']
    for node in tree.root.walk():
        lines.append(f'  {node.id} [label="{_label(tree, node, names)}"];')
        for child, answer in zip(node.children, ("yes", "no"), strict=False):
            lines.append(f'  {node.id} -> {child.id} [label="{answer}"];')
    return "\n".join([*lines, "}", ""])


def _label(tree: Tree, node: Node, names: Sequence[str]) -> str:
    if not node.split:
        share = tree.share_of_rows(node)
        return rf"{_escaped(names[node.label])}\nleaf {node.id}: {percent(share)} of rows"
    test = tree.names.in_test(node.split.test)
    if not test.heading:
        return _escaped(str(test))
    return rf"{test.heading}\l" + "".join(rf"• {_escaped(str(c))}\l" for c in test.conditions)


def _escaped(text: str) -> str:
    # Graphviz reads entities such as &lt; even in a plain label.
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
