"""Best-first growth: which leaf is split next, and by what."""

from dataclasses import replace
from itertools import count

from trepan.engine.column_probes import barred_after, unheeded_columns
from trepan.engine.encoding import RankTest, UnlabelledRows
from trepan.engine.labeller import Labeller
from trepan.engine.objective import rows_to_be_sure
from trepan.engine.randomness import Purpose, generator
from trepan.engine.rows import Leaf
from trepan.engine.search import MOST_LITERALS, Search
from trepan.engine.settings import Settings
from trepan.engine.state import Growth, Setup
from trepan.tree.nodes import Node, Split, collapsed, with_node

HIDDEN_ALLOWANCE = 1.0
"""Splits hidden in same-class subtrees may hold this many times the size limit."""


def first_growth(setup: Setup, labeller: Labeller) -> Growth:
    """Return the tree of one leaf, which waits to be split unless it is final."""
    root = first_leaf(setup, labeller)
    return Growth(root.node, not_final([root], setup.settings), labeller.ledger)


def first_leaf(setup: Setup, labeller: Labeller) -> Leaf:
    """Return the root, with its rows."""
    rows = setup.source.block.rows
    return _made([Leaf(rows.as_leaf(1, 1.0), rows)], None, setup, labeller)[0]


def shown(root: Node, settings: Settings) -> Node:
    """Return the tree as the user sees it: with same-class subtrees merged, if that is set."""
    return collapsed(root) if settings.prune else root


def limit_reached(growth: Growth, settings: Settings) -> bool:
    """Return whether the tree has as many conditions or splits as it may."""
    return not settings.has_room_after(shown(growth.root, settings).size, len(growth.root.tests))


def split_next(growth: Growth, setup: Setup, labeller: Labeller) -> Growth:
    """Splits the first leaf in line that can be split. Those that cannot leave the line."""
    waiting = growth.line
    while waiting:
        leaf = waiting.pop(0)
        room = _room(leaf, growth, setup.settings)
        if room < 1:
            continue
        if not setup.source.tops_up_at_once:
            [leaf] = topped_up([leaf], setup, labeller)
        if leaf.rows.is_final(setup.settings) or leaf.rows.is_pure:
            continue
        test = best_test_for(leaf, room, growth.kept_out, setup, labeller)
        if test is None:
            continue
        test = setup.encoding.plainer_way_round(test)
        order = (*growth.expansion_order, leaf.node.id)
        yes, no = children_of(leaf, test, growth.next_id, setup, labeller)
        parent = replace(leaf.node, split=Split(setup.encoding.readable(test), yes.node, no.node))
        root = with_node(growth.root, parent)
        if _is_dead_end(root, len(test.literals), room, parent, setup.settings):
            continue
        waiting += not_final([yes, no], setup.settings)
        return replace(
            growth, root=root, waiting=tuple(waiting), ledger=labeller.ledger, expansion_order=order
        )
    return replace(growth, waiting=(), ledger=labeller.ledger)


def _room(leaf: Leaf, growth: Growth, settings: Settings) -> int:
    """How many conditions the leaf's test may have.

    The limit is on the tree that is shown, and a split can bring its hidden ancestors into view.
    """
    room, limit = settings.max_literals or MOST_LITERALS, settings.size_limit
    if settings.max_rule_length:
        room = min(room, settings.max_rule_length - sum(len(t.literals) for t in leaf.path))
    if limit is None:
        return room
    root = node = shown(growth.root, settings)
    hidden = 0
    for test, turn in zip(leaf.path, leaf.turns, strict=True):
        if node.split:
            node = node.split.yes if turn else node.split.no
        else:
            hidden += len(test.literals)
    if growth.root.size - root.size > HIDDEN_ALLOWANCE * limit:
        return 0
    return min(room, limit - root.size - hidden)


def _is_dead_end(root: Node, used: int, room: int, parent: Node, settings: Settings) -> bool:
    """Whether a split changes no answer, and leaves no room for one below it that would."""
    limit = settings.size_limit
    if limit is None or not settings.prune or collapsed(parent).split:
        return False
    return used >= room and room < (settings.max_literals or MOST_LITERALS)


def best_test_for(
    leaf: Leaf, room: int, barred: frozenset[int], setup: Setup, labeller: Labeller
) -> RankTest | None:
    """Return a leaf's best test of at most `room` conditions, on no `barred` column."""
    settings = setup.settings
    search = Search(settings.criterion, settings.beam_width, room, 0, settings.split_significance)
    search = replace(setup.source.suited(search, leaf), barred=barred)
    search = replace(search, min_leaf_rows=setup.least_leaf_rows)
    rng = generator(settings, Purpose.PROBING, leaf.turns)
    for attempt in count(1):
        test = search.best_test(leaf.rows, labeller.progress)
        if test is None or not setup.source.probes_columns:
            break
        unheeded = unheeded_columns([(test, leaf.rows)], labeller, rng)
        if not unheeded:
            break
        search = replace(search, barred=search.barred | barred_after(attempt, unheeded, labeller))
    return test


def children_of(
    leaf: Leaf, test: RankTest, first_id: int, setup: Setup, labeller: Labeller
) -> list[Leaf]:
    """Return the "yes" and the "no" leaf that a test makes, numbered from `first_id`."""
    children = []
    for turn, rows in zip((True, False), leaf.rows.parted(test), strict=True):
        # Reach is fixed here, from the parent's rows, so that topping up cannot inflate it.
        reach = leaf.node.reach * float(rows.weights.sum() / leaf.rows.weights.sum())
        node = rows.as_leaf(first_id + (not turn), reach, leaf.node.label)
        path = (*leaf.path, test if turn else test.negation())
        children.append(Leaf(node, rows, path, (*leaf.turns, turn)))
    return _made(children, leaf.distribution, setup, labeller)


def _made(leaves: list[Leaf], inherited: object, setup: Setup, labeller: Labeller) -> list[Leaf]:
    """New leaves with their distributions, and any rows that the source gives them at once."""
    source = setup.source
    leaves = [replace(x, distribution=source.distribution_at(x, inherited)) for x in leaves]
    if not source.tops_up_at_once:
        return leaves
    return [
        replace(leaf, node=leaf.rows.as_leaf(leaf.node.id, leaf.node.reach, leaf.node.label))
        for leaf in topped_up(leaves, setup, labeller)
    ]


def not_final(leaves: list[Leaf], settings: Settings) -> tuple[Leaf, ...]:
    """Return the leaves that may still be worth splitting."""
    return tuple(leaf for leaf in leaves if not leaf.rows.is_final(settings))


def topped_up(leaves: list[Leaf], setup: Setup, labeller: Labeller) -> list[Leaf]:
    """Return the leaves with made-up rows where they had too few. The model is asked once."""
    source, settings = setup.source, setup.settings
    if not source.makes_up_rows:
        return leaves
    drawn: dict[int, UnlabelledRows] = {}
    affordable = labeller.ledger.rows_left
    for place, leaf in enumerate(leaves):
        count = min(_rows_wanted(leaf, settings) - len(leaf.rows), affordable)
        if count > 0:
            labeller.progress("Making up rows", None)
            rng = generator(settings, Purpose.TOPPING_UP, leaf.turns)
            drawn[place] = source.draw(leaf, count, rng)
            affordable -= len(drawn[place])
    if not drawn:
        return leaves
    labels = labeller.made_up_labels(UnlabelledRows.joined(list(drawn.values())))
    filled = list(leaves)
    for place, rows in drawn.items():
        leaf = leaves[place]
        own, labels = labels[: len(rows)], labels[len(rows) :]
        more = leaf.rows.with_made_up(rows, own, source.weights_for(own))
        filled[place] = replace(leaf, rows=more)
    return filled


def _rows_wanted(leaf: Leaf, settings: Settings) -> int:
    if settings.stopping_rule == "strict" and leaf.node.fidelity == 1:
        return max(settings.min_sample, rows_to_be_sure(settings))
    return settings.min_sample
