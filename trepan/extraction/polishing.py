"""Polish: reworks a grown tree into a more faithful one that is no larger."""

from itertools import count

from trepan.extraction.draft import Draft, Fork, Router
from trepan.extraction.growth import node_for
from trepan.extraction.rows import Block, Rows
from trepan.extraction.settings import Settings
from trepan.progress import Progress
from trepan.tree.nodes import Node, Split
from dataclasses import replace


def polished(root: Node, pool: Block, settings: Settings, progress: Progress) -> tuple[Node, float]:
    """The new tree, and the share of the pool's weight that it gains."""
    router = Router(pool)
    before = _draft_of(root, pool)
    after = improved(before, router, settings, progress)
    gain = (router.agreement(after) - router.agreement(before)) / pool.weights.sum()
    return _nodes_of(after, pool.rows, count(1), root.label), float(gain)


def improved(draft: Draft, router: Router, settings: Settings, progress: Progress) -> Draft:
    return _refitted(_refitted(draft, router, router.everything), router, router.everything)


def _refitted(draft, router, reach):
    if isinstance(draft, int):
        return int(router.rows(reach).class_weights().argmax()) if reach.any() else draft
    scorer = router.scorer(draft, reach)
    test = (
        scorer.sharpened(scorer.replaced(scorer.scored(draft.test))).test
        if len(scorer.rows)
        else draft.test
    )
    passed = router.passes(test)
    return Fork(
        test,
        _refitted(draft.yes, router, reach & passed),
        _refitted(draft.no, router, reach > passed),
    )


def _draft_of(node: Node, pool: Block) -> Draft:
    if not node.split:
        return node.label
    yes, no = (_draft_of(child, pool) for child in node.children)
    return Fork(pool.bins.encoding.on_ranks(node.split.test), yes, no)


def _nodes_of(draft: Draft, rows: Rows, ids: "count[int]", tie_label: int) -> Node:
    if isinstance(draft, Fork):
        passing, failing = rows.parted(draft.test)
        if not len(passing) or not len(failing):
            return _nodes_of(draft.yes if len(passing) else draft.no, rows, ids, tie_label)
    reach = float(rows.weights.sum() / rows.block.weights.sum())
    node = node_for(next(ids), rows, reach, draft if isinstance(draft, int) else tie_label)
    if isinstance(draft, int):
        return node
    yes = _nodes_of(draft.yes, passing, ids, node.label)
    no = _nodes_of(draft.no, failing, ids, node.label)
    return replace(node, split=Split(rows.block.bins.encoding.readable(draft.test), yes, no))
