"""Describes a run's step to the user: the snapshot of the tree as shown, and its sentences."""

import math
from dataclasses import replace

from trepan.engine.curve import AUTOMATIC_GAIN
from trepan.engine.growth import shown
from trepan.engine.labeller import Ledger
from trepan.engine.state import Growth, Setup
from trepan.tree.conditions import in_order, value_text
from trepan.tree.nodes import FEW_REAL_ROWS, Node, Tree, with_node
from trepan.tree.snapshots import Event, Snapshot
from trepan.wording import counted

_AUTOMATIC = (
    f"More conditions would each put right under {AUTOMATIC_GAIN:.0%} of a bare leaf's errors, or "
    "gain by chance."
)


def snapshot_of(
    growth: Growth, setup: Setup, step: int, event: Event, story: str, newest: int | None = None
) -> Snapshot:
    """Return what the user is shown of a step, with the classes in sorted order."""
    ledger, root = growth.ledger, shown(growth.root, setup.settings)
    means = {ledger.answer_of(node.label) for node in root.walk()}
    classes = tuple(in_order(ledger.classes or means))
    root = _renumbered(root, [ledger.label_of(each) for each in classes])
    tree = Tree(root, setup.encoding.columns, classes)
    return Snapshot(
        tree=tree,
        step=step,
        event=event,
        story=story,
        newest=None if newest is None else shown_holders(growth.root, [newest], tree)[0],
        estimated_fidelity=min(1.0, setup.source.estimated_fidelity(growth.root, root)),
        validation_fidelity=setup.validation.fidelity(tree) if setup.validation else None,
        validation_rows=len(setup.validation.rows) if setup.validation else 0,
        queries=growth.ledger.queries,
        finished=False,
        edits=growth.edits,
        kept_out=tuple(tree.columns[column].name for column in sorted(growth.kept_out)),
    )


def waiting_in(growth: Growth, tree: Tree) -> tuple[int, ...]:
    """Return the ids of the shown leaves that growth will try next, in order.

    A leaf that is never wrong waits only to be made sure of, which is no news to the user.
    """
    line = [leaf.node.id for leaf in growth.line if leaf.priority > 0]
    return tuple(dict.fromkeys(shown_holders(growth.root, line, tree)))


def _renumbered(node: Node, order: list[int]) -> Node:
    """The nodes with their classes in this order. A node may predate some of the classes."""
    node = node.map_children(lambda child: _renumbered(child, order))
    node, known = replace(node, label=order.index(node.label)), len(node.class_shares)
    if node.scatter:
        return node
    return replace(
        node,
        class_shares=tuple(node.class_shares[at] if at < known else 0.0 for at in order),
        real_counts=tuple(node.real_counts[at] if at < known else 0 for at in order),
    )


def shown_holders(grown: Node, node_ids: list[int], tree: Tree) -> list[int]:
    """Each node itself, or the leaf into which it was collapsed."""
    holders = {grown.id: grown.id}
    for node in grown.walk():
        for child in node.children:
            holders[child.id] = child.id if child.id in tree.nodes else holders[node.id]
    return [holders[node_id] for node_id in node_ids]


def of_start(tree: Tree) -> str:
    """Return the sentence for the first step."""
    kind = "mean" if tree.root.scatter else "commonest class"
    return f'One leaf, with the {kind}, "{_root_class(tree)}".'


def of_split(node: Node, shown_as: int, before: Node, ledger: Ledger) -> str:
    """Return the sentences for a split. `shown_as` is the leaf that may have hidden `node`."""
    which = f"leaf {node.id}" if shown_as == node.id else f"a part of leaf {shown_as}"
    wrong = f"× {_about(1 - node.fidelity)} of them wrong"
    if node.scatter:
        wrong = f"with {_about(math.sqrt(1 - node.fidelity))} of the whole table's spread"
    return (
        f"Split {which}, where the most could be put right: an estimated "
        f"{_about(node.reach)} of rows {wrong}. "
        + (_same_class(node, ledger) or of_gain(before, with_node(before, node)))
    )


def of_gain(before: Node, after: Node) -> str:
    """Return a sentence on how many real rows a change gained or lost."""
    if after.scatter:
        # A share, since only the window knows how the number is written.
        was, now = (f"{max(root.real_fidelity, 0):.1%}" for root in (before, after))
        change = f"stays at {now}" if was == now else f"went from {was} to {now}"
        return f"The variation explained on the real rows used {change}."
    rows = after.real_rows_agreeing - before.real_rows_agreeing
    if not rows:
        return "No change on the real rows used."
    return (
        f"{'Gained' if rows > 0 else 'Lost'} {abs(rows):,} of the {after.real_rows:,} real rows "
        f"used ({100 * abs(rows) / after.real_rows:.2f} points)."
    )


def _same_class(node: Node, ledger: Ledger) -> str:
    yes, no = node.children
    if yes.label != no.label:
        return ""
    answer = value_text(ledger.answer_of(yes.label))
    return f'Both sides give "{answer}" so far, so it gained nothing yet.'


def of_choice(splits: int, validation_rows: int) -> str:
    """Return the sentence for the choice of a tree among those grown on the way."""
    if not validation_rows:
        return f"Chose the tree of step {splits}. {_AUTOMATIC}"
    return (
        f"Chose the tree of step {splits}, the most faithful on the "
        f"{validation_rows:,} validation rows."
    )


def of_size(size: int, *, is_automatic: bool) -> str:
    """Return the sentences for the best tree of a size."""
    found = f"The best tree found with {counted(size, 'condition')}." if size else "One leaf."
    return f"{found} {_AUTOMATIC}" if is_automatic else found


def of_polish(size_before: int, size: int, gain: float) -> str:
    """Return the sentence for Polish, which gained this share of the pool."""
    if size == size_before and gain < 0.0005:
        return "Refining found no clearly better tree of this size."
    change = f"{100 * gain:.1f} points more faithful" if gain >= 0.0005 else "as faithful"
    smaller = f", with {size} conditions in place of {size_before}" if size < size_before else ""
    return f"Refined: {change} on the rows used{smaller}."


def remark(tree: Tree, ledger: Ledger, setup: Setup, finished: bool) -> str:
    """Return any warnings about the run as a whole, such as a spent budget."""
    remarks, settings, can_test = [], setup.settings, setup.source.block.bins.candidate_count
    if finished and len(tree.classes) == 1 and tree.root.fidelity == 1:
        advice = " Check that the table suits the model." * bool(settings.min_sample)
        remarks.append(
            f'Every row has the answer "{_root_class(tree)}", so the tree is a single leaf.{advice}'
        )
    elif finished and not can_test:
        remarks.append(
            "No column can be tested: each is ignored or has one value. Give others, or change "
            "a column's kind."
        )
    elif finished and not tree.root.split:
        remarks.append(
            f'No tree within the limits does better than always answering "{_root_class(tree)}". '
            "A larger size may find one."
        )
    elif finished and ledger.classes and tree.root.real_rows_agreeing < max(tree.root.real_counts):
        advice = (
            "That can be the price of favouring a rare class, which the settings can turn off."
            if settings.weigh_rare_classes
            else "Try the recommended method, or fewer rows behind each split."
        )
        remarks.append(
            "On the real rows used, this tree agrees less often than the commonest class alone "
            f"would. {advice}"
        )
    if finished and tree.root.real_rows < FEW_REAL_ROWS:
        remarks.append(
            f"The tree rests on only {counted(tree.root.real_rows, 'real row')}, and may not hold "
            "for others. Give more rows."
        )
    if ledger.rows_left <= 0:
        remarks.append(
            f"The model has been sent its {ledger.budget:,} rows, so no more are made up."
        )
    return " ".join(remarks)


def _root_class(tree: Tree) -> str:
    return value_text(tree.classes[tree.root.label])


def _about(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"
