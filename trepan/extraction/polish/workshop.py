"""The order in which Polish regrows, refits and cuts."""

import math

from trepan.extraction.growth import condition_price
from trepan.extraction.polish.cutting import Cutter
from trepan.extraction.polish.draft import Draft, size_of
from trepan.extraction.polish.refitting import Refitter
from trepan.extraction.polish.regrowing import regrown
from trepan.extraction.polish.router import Router
from trepan.extraction.search import MOST_LITERALS, Search
from trepan.extraction.settings import Settings
from trepan.progress import Progress

FRESH_STARTS = ((0.4, None), (1.0, 1))
"""For each tree grown anew: its price against growth's, and any limit on a test's length."""
OVERGROWTH = 1.4
LENGTHENING = 1.25


class Workshop:
    """Holds the limits, and passes a share of the work done to the progress of every part."""

    def __init__(self, router: Router, size: int, settings: Settings, progress: Progress) -> None:
        self._router = router
        self._size, self._forks = size, settings.max_internal_nodes or size
        self._max_literals = min(settings.max_literals or MOST_LITERALS, size)
        self._progress, self._share_done = progress, 0.0
        self._refitter = Refitter(self._router, self._max_literals, self._report)
        self._cutter = Cutter(self._router, self._refitter)

    def best_from(self, grown: Draft) -> Draft:
        """The grown tree competes with fresh ones, and the winner is reworked once more."""
        stages = len(FRESH_STARTS) + 2
        drafts = [self._reworked(self._refitter.refitted(grown), price=1)]
        for price, max_literals in FRESH_STARTS:
            self._share_done = len(drafts) / stages
            drafts.append(self._fitted(self._overgrown(0, price, max_literals)))
        self._share_done = len(drafts) / stages
        return self.finished(self._best(*drafts))

    def finished(self, draft: Draft) -> Draft:
        return self._refitter.refitted(self._reworked(draft, price=0.5), passes=2)

    def _reworked(self, draft: Draft, price: float) -> Draft:
        """Too many conditions, then the weakest cut: so they move to the nodes that need them."""
        longer = self._refitter.lengthened(draft, math.ceil(LENGTHENING * self._size))
        return self._best(draft, self._fitted(self._overgrown(longer, price)))

    def _overgrown(self, draft: Draft, price: float, max_literals: int | None = None) -> Draft:
        search = Search(
            beam_width=1,
            max_literals=max_literals or self._max_literals,
            price=price * condition_price(self._router.pool, self._size),
            replaces=True,
            barred=self._router.barred,
        )
        size = math.ceil(OVERGROWTH * self._size)
        return regrown(draft, size, search, self._router, self._report)

    def _fitted(self, overgrown: Draft) -> Draft:
        refitter = self._refitter
        draft = self._cutter.cut(refitter.refitted(overgrown), self._size, self._forks)
        return refitter.refitted(refitter.lengthened(draft, self._size))

    def _best(self, *drafts: Draft) -> Draft:
        return max(drafts, key=lambda draft: (self._router.agreement(draft), -size_of(draft)))

    def _report(self, activity: str, share_done: float | None) -> None:
        self._progress("Polishing", self._share_done)
