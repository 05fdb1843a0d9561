"""From the tree as grown to the tree that is shown."""

from dataclasses import replace

from trepan.extraction.growth import shown
from trepan.extraction.labelling import in_order
from trepan.extraction.state import Growth, Setup
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.snapshots import Event, Snapshot


def snapshot_of(
    growth: Growth, setup: Setup, step: int, event: Event, story: str, newest: int | None = None
) -> Snapshot:
    met = growth.ledger.classes
    classes = in_order(met)
    root = _renumbered(shown(growth.root, setup.settings), [met.index(c) for c in classes])
    tree = Tree(root, setup.encoding.columns, classes)
    if setup.settings.as_published:
        # Independent columns make rows too unlike real ones to estimate anything from.
        fidelity = root.real_rows_agreeing / root.real_rows
    else:
        fidelity = sum(leaf.reach * leaf.fidelity for leaf in growth.root.leaves)
    return Snapshot(
        tree=tree,
        step=step,
        event=event,
        story=story,
        newest=None if newest is None else _shown_holder(growth.root, newest, tree),
        estimated_fidelity=min(1.0, fidelity),
        validation_fidelity=setup.validation.fidelity(tree) if setup.validation else None,
        validation_rows=len(setup.validation.rows) if setup.validation else 0,
        queries=growth.ledger.queries,
        finished=False,
    )


def _renumbered(node: Node, order: list[int]) -> Node:
    """The nodes with their classes in this order. A node may predate some of the classes."""
    known, split = len(node.class_shares), node.split
    if split:
        split = Split(split.test, _renumbered(split.yes, order), _renumbered(split.no, order))
    return replace(
        node,
        label=order.index(node.label),
        class_shares=tuple(node.class_shares[at] if at < known else 0.0 for at in order),
        real_counts=tuple(node.real_counts[at] if at < known else 0 for at in order),
        split=split,
    )


def _shown_holder(grown: Node, node_id: int, tree: Tree) -> int:
    """The node itself, or the leaf into which it was collapsed."""
    parents = {child.id: node.id for node in grown.walk() for child in node.children}
    while node_id not in tree.nodes:
        node_id = parents[node_id]
    return node_id
