"""The order of Polish's work."""

import math

from trepan.extraction.growth import condition_price
from trepan.extraction.polish.cutting import Cutter
from trepan.extraction.polish.draft import Draft, draft_of, nodes_of, size_of
from trepan.extraction.polish.refitting import Refitter
from trepan.extraction.polish.regrowing import regrown
from trepan.extraction.polish.router import Router
from trepan.extraction.rows import Block
from trepan.extraction.search import MOST_LITERALS, Search
from trepan.extraction.settings import Settings
from trepan.progress import Progress
from trepan.tree.nodes import Node

FRESH_STARTS = ((0.4, None), (1.0, 1))
"""For each tree grown anew: its price against growth's, and any limit on a test's length."""
OVERGROWTH = 1.4
LENGTHENING = 1.25


def polished(root: Node, pool: Block, settings: Settings, progress: Progress) -> tuple[Node, float]:
    """The new tree, and the share of the pool's weight that it gains."""
    workshop = _Workshop(pool, root.size, settings, progress)
    before = draft_of(root, pool.bins.encoding)
    after = workshop.best_from(before)
    gain = workshop.router.agreement(after) - workshop.router.agreement(before)
    return nodes_of(after, pool), gain / float(pool.weights.sum())


class _Workshop:
    """Holds the limits, and passes a share of the work done to the progress of every part."""

    def __init__(self, pool: Block, size: int, settings: Settings, progress: Progress) -> None:
        self.router = Router(pool)
        self._size, self._forks = size, settings.max_internal_nodes or size
        self._max_literals = min(settings.max_literals or MOST_LITERALS, size)
        self._progress, self._share_done = progress, 0.0
        self._refitter = Refitter(self.router, self._max_literals, self._report)
        self._cutter = Cutter(self.router, self._refitter)

    def best_from(self, grown: Draft) -> Draft:
        """The grown tree competes with fresh ones, and the winner is reworked once more."""
        if isinstance(grown, int):
            return self._refitter.refitted(grown)
        stages = len(FRESH_STARTS) + 2
        drafts = [self._reworked(self._refitter.refitted(grown), price=1)]
        for price, max_literals in FRESH_STARTS:
            self._share_done = len(drafts) / stages
            drafts.append(self._fitted(self._overgrown(0, price, max_literals)))
        self._share_done = len(drafts) / stages
        return self._refitter.refitted(self._reworked(self._best(*drafts), price=0.5), passes=2)

    def _reworked(self, draft: Draft, price: float) -> Draft:
        """Too many conditions, then the weakest cut: so they move to the nodes that need them."""
        longer = self._refitter.lengthened(draft, math.ceil(LENGTHENING * self._size))
        return self._best(draft, self._fitted(self._overgrown(longer, price)))

    def _overgrown(self, draft: Draft, price: float, max_literals: int | None = None) -> Draft:
        search = Search(
            beam_width=1,
            max_literals=max_literals or self._max_literals,
            price=price * condition_price(self.router.pool, self._size),
            replaces=True,
        )
        size = math.ceil(OVERGROWTH * self._size)
        return regrown(draft, size, search, self.router, self._report)

    def _fitted(self, overgrown: Draft) -> Draft:
        refitter = self._refitter
        draft = self._cutter.cut(refitter.refitted(overgrown), self._size, self._forks)
        return refitter.refitted(refitter.lengthened(draft, self._size))

    def _best(self, *drafts: Draft) -> Draft:
        return max(drafts, key=lambda draft: (self.router.agreement(draft), -size_of(draft)))

    def _report(self, activity: str, share_done: float | None) -> None:
        self._progress("Polishing", self._share_done)
