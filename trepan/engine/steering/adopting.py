"""Goes on from a tree that growth did not leave open: an edited, polished or stored one."""

from collections.abc import Iterator
from dataclasses import replace

from trepan.engine.growth import children_of, first_leaf, not_final, topped_up
from trepan.engine.labeller import Labeller
from trepan.engine.oracle import AnswerSource
from trepan.engine.rows import Leaf
from trepan.engine.run import with_step
from trepan.engine.state import Growth, State
from trepan.engine.steering.edit_checks import check_test, column_at
from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import MOfN
from trepan.tree.nodes import Node, Split, turns_in
from trepan.tree.snapshots import Event, Snapshot
from trepan.wording import counted


class Retracer:
    """Finds the rows behind a tree's nodes again, since a run keeps only its waiting leaves'.

    It serves one step. Rows drawn again are the same rows, so the model is seldom asked.
    """

    def __init__(self, state: State, oracle: AnswerSource, progress: Progress) -> None:
        self.setup, self._state = state.setup, state
        self.labeller = Labeller(self.setup.encoding, state.growth.ledger, oracle, progress)

    def leaf_at(self, root: Node, node_id: int) -> Leaf:
        """A node as it was before it was split, with its rows."""
        spent = self.labeller.ledger.made_up_rows
        node, leaf = root, self.first_leaf()
        for turn in turns_in(root)[node_id]:
            assert node.split
            side = self.sides(_standing_for(node, leaf), node.split.test)[not turn]
            if side is None:
                raise TrepanError(
                    f"Too few rows arrive at node {node_id} to work on it. Choose a node above it."
                )
            node, leaf = node.children[not turn], side
        self._refund(spent)
        return _standing_for(node, leaf)

    def first_leaf(self) -> Leaf:
        """Return the root as a leaf, with all the rows."""
        return first_leaf(self.setup, self.labeller)

    def topped_up(self, leaf: Leaf) -> Leaf:
        """Return the leaf with made-up rows added, if it has too few."""
        return topped_up([leaf], self.setup, self.labeller)[0]

    def sides(self, leaf: Leaf, test: MOfN, first_id: int = 0) -> list[Leaf | None]:
        """The "yes" and the "no" side. None stands for one at which no row arrives."""
        self.labeller.progress("Following the rows", None)
        on_ranks = self.setup.encoding.on_ranks(test)
        passed = leaf.rows.passes(on_ranks)
        if passed.all() or not passed.any():
            leaf = self.topped_up(leaf)
            passed = leaf.rows.passes(on_ranks)
        if passed.any() and not passed.all():
            return [*children_of(leaf, on_ranks, first_id, self.setup, self.labeller)]
        turn = bool(passed.any())
        path = (*leaf.path, on_ranks if turn else on_ranks.negation())
        only = replace(leaf, path=path, turns=(*leaf.turns, turn))
        return [only, None] if turn else [None, only]

    def measured(self, plan: Node, leaf: Leaf) -> Node:
        """`plan` with the figures of the rows that now arrive. A test that parts none goes."""
        node = replace(leaf.node, id=plan.id, pinned=plan.pinned)
        if not plan.split and node.scatter:
            return node  # A mean follows its rows, where a class is kept.
        if not plan.split:
            unseen = max(0, plan.label + 1 - len(node.class_shares))
            shares, counts = node.class_shares + (0.0,) * unseen, node.real_counts + (0,) * unseen
            return replace(node, label=plan.label, class_shares=shares, real_counts=counts)
        yes, no = self.sides(leaf, plan.split.test)
        if not (yes and no):
            return self.measured(plan.split.yes if yes else plan.split.no, leaf)
        below = self.measured(plan.split.yes, yes), self.measured(plan.split.no, no)
        return replace(node, split=Split(plan.split.test, *below))

    def opened(self, growth: Growth) -> State:
        """The state in which every leaf that is not pinned waits for its turn again."""
        spent, settings = self.labeller.ledger.made_up_rows, self.setup.settings
        waiting = not_final(list(self._free_leaves(growth.root, self.first_leaf())), settings)
        self._refund(spent)
        growth = replace(growth, waiting=waiting, ledger=self.labeller.ledger)
        # No choice on the validation rows is left to make: it would take the user's edits back.
        closing = (Event.POLISH,) if settings.polish else ()
        return replace(self._state, growth=growth, closing_steps=closing)

    def step_to(self, growth: Growth, story: str, newest: int | None) -> State:
        """Return the state after an edit that made this growth."""
        state = self.opened(growth)
        return with_step(state, state.growth, Event.EDIT, story, newest)

    def _free_leaves(self, node: Node, leaf: Leaf) -> Iterator[Leaf]:
        leaf = _standing_for(node, leaf)
        if node.split:
            for child, side in zip(node.children, self.sides(leaf, node.split.test), strict=True):
                yield from self._free_leaves(child, side) if side else ()
        elif not node.pinned:
            yield leaf

    def _refund(self, spent: int) -> None:
        """The budget has paid for these rows once already."""
        self.labeller.ledger = replace(self.labeller.ledger, made_up_rows=spent)


def _standing_for(node: Node, leaf: Leaf) -> Leaf:
    return replace(leaf, node=replace(node, split=None))


def reopened(state: State, oracle: AnswerSource, progress: Progress = unwatched) -> State:
    """Return the state with its leaves waiting again, ready for `advance`."""
    state = Retracer(state, oracle, progress).opened(state.growth)
    return replace(state, snapshot=replace(state.snapshot, finished=False))


def adopted(
    state: State, other: Snapshot, oracle: AnswerSource, progress: Progress = unwatched
) -> State:
    """Return a step to the tests, classes, pins and bars of `other`, measured on these rows."""
    encoding, tree = state.setup.encoding, other.tree
    try:
        kept_out = frozenset(column_at(encoding, name) for name in other.kept_out)
        for test in tree.root.tests:
            check_test(test, encoding, kept_out)
    except TrepanError as error:
        cause = str(error).rpartition(". ")[0] or str(error).rstrip(".")
        raise TrepanError(
            f"The earlier tree cannot be kept. {cause}. Grow a new one from the start."
        ) from error
    retracer = Retracer(state, oracle, progress)
    ledger = retracer.labeller.ledger
    if ledger.classes:
        classes = tuple(dict.fromkeys((*ledger.classes, *tree.classes)))
        ledger = retracer.labeller.ledger = replace(ledger, classes=classes)
    plan = _relabelled(tree.root, [ledger.label_of(each) for each in tree.classes])
    root = retracer.measured(plan, retracer.first_leaf())
    growth = replace(state.growth, root=root, kept_out=kept_out, edits=other.edits)
    kept = [counted(root.size, "condition")] if root.split else []
    if kept_out:
        kept.append(f"the bar on {counted(len(kept_out), 'column')}")
    story = f"Kept {' and '.join(kept) or 'one leaf'} from the earlier tree."
    return retracer.step_to(growth, story, None)


def pinned_part(snapshot: Snapshot) -> Snapshot | None:
    """Only what the user has chosen, with the way to it. None where there is nothing."""
    root = _cut_below_pins(snapshot.tree.root)
    if not (root.split or root.pinned or snapshot.kept_out):
        return None
    return replace(snapshot, tree=replace(snapshot.tree, root=root))


def _cut_below_pins(node: Node) -> Node:
    if not node.split or not any(each.pinned for each in node.walk()):
        return replace(node, split=None)
    return node.map_children(_cut_below_pins)


def _relabelled(node: Node, labels: list[int]) -> Node:
    node = node.map_children(lambda child: _relabelled(child, labels))
    return replace(node, label=labels[node.label])
