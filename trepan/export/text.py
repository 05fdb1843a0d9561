"""The tree as indented text, and in Graphviz's DOT language."""

from collections.abc import Iterator, Sequence

from trepan.evaluation.shares import percent
from trepan.tree.nodes import Node, Tree
from trepan.wording import counted, dot_text, one_line


def tree_text(tree: Tree, class_names: Sequence[str] | None = None) -> str:
    """Return the tree as indented text, with a line for each test, condition and leaf."""
    names = class_names or [tree.names.of_class(label) for label in tree.classes]
    return "".join(f"{one_line(line)}\n" for line in _lines(tree, tree.root, names, "", ""))


def _lines(tree: Tree, node: Node, names: Sequence[str], lead: str, indent: str) -> Iterator[str]:
    if not node.split:
        rows = counted(node.real_rows, "real row")
        if node.real_rows and node.scatter:
            rows += f", typically off by {tree.names.of_error(node.scatter.real_spread)}"
        elif node.real_rows:
            rows += f", the {tree.names.source} agrees on {node.real_counts[node.label]:,}"
        yield f"{lead}{names[node.label]}  (leaf {node.id}: {rows})"
        return
    test = tree.names.in_test(node.split.test)
    yield f"{lead}{test.heading or test.conditions[0]}"
    if test.heading:
        yield from (f"{indent}│  • {condition}" for condition in test.conditions)
    yield from _lines(tree, node.split.yes, names, f"{indent}├─ yes: ", f"{indent}│       ")
    yield from _lines(tree, node.split.no, names, f"{indent}└─ no:  ", f"{indent}        ")


def tree_dot(tree: Tree, class_names: Sequence[str] | None = None) -> str:
    """Return the tree as DOT source."""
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
        return rf"{dot_text(names[node.label])}\nleaf {node.id}: {percent(share)} of rows"
    test = tree.names.in_test(node.split.test)
    if not test.heading:
        return dot_text(str(test))
    return rf"{test.heading}\l" + "".join(rf"• {dot_text(str(c))}\l" for c in test.conditions)


def shortened(name: str) -> str:
    """Return a name cut to 60 characters, for a message."""
    return name if len(name) <= 60 else name[:59] + "…"
