"""Where a tree should not be trusted, in sentences."""

from trepan.evaluation.fidelity import Fidelity
from trepan.evaluation.shares import percent
from trepan.tree.nodes import FEW_REAL_ROWS, Node, Tree
from trepan.wording import counted

WEAK_LEAF = 0.7
"""A leaf that agrees with the model less often than this is hardly a rule."""
MISSED_CLASS = 0.5


def doubts_about_node(node: Node, fidelity: Fidelity) -> list[str]:
    doubts = []
    if not node.real_rows:
        doubts.append("No real row stands behind it: it was learnt from made-up rows alone.")
    elif node.real_rows < FEW_REAL_ROWS:
        doubts.append(f"It rests on only {counted(node.real_rows, 'real row')}.")
    agreement = fidelity.at(node)
    if agreement is None:
        doubts.append("No held-back row arrives here, so it is untested.")
    elif agreement.value < WEAK_LEAF:
        doubts.append(
            f"It agrees with the model on {'only ' * bool(agreement.count)}{agreement.count:,} of "
            f"{counted(agreement.total, 'held-back row')}."
        )
    return doubts


def doubts_about_classes(tree: Tree, fidelity: Fidelity) -> list[str]:
    """A rare class can be missed altogether while the headline stays high."""
    doubts, given = [], {tally.answer for tally in fidelity.leaves.values()}
    for label, found in fidelity.by_class.items():
        name, share = tree.names.of_class(label), percent(found.total / fidelity.agreement.total)
        rows = f"{counted(found.total, 'held-back row')} ({share})"
        if label not in given:
            doubts.append(f'The model gives "{name}" to {rows}, and no leaf of the tree gives it.')
        elif found.value < MISSED_CLASS:
            doubts.append(
                f'The model gives "{name}" to {rows}, and the tree finds only {found.count:,}.'
            )
    return doubts
