"""Polish: reworks a grown tree into a more faithful one that is no larger.

It refits each test, grows the tree past its size, and makes the cheapest cuts back.
"""

import heapq
import math
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from trepan.engine.arrays import Flags
from trepan.engine.column_probes import barred_after, unheeded_columns
from trepan.engine.draft import (
    Draft,
    Fork,
    PoolRouter,
    draft_of,
    fixed_in,
    fixed_part,
    forks_in,
    grafted,
    key_of,
    size_of,
    without_columns,
)
from trepan.engine.encoding import RankTest
from trepan.engine.labeller import Labeller
from trepan.engine.randomness import Purpose, generator
from trepan.engine.row_sources import RowSource
from trepan.engine.scorer import NOISE
from trepan.engine.search import MOST_LITERALS, Search, condition_price
from trepan.progress import Progress
from trepan.tree.nodes import Node, Turns

OVERGROWTH = 1.4
LENGTHENING = 1.25


class Refitter:
    """Improves each test for the subtrees below it. No change lowers a draft's agreement."""

    def __init__(self, router: PoolRouter, max_literals: int, progress: Progress) -> None:
        self._router, self._max_literals, self._progress = router, max_literals, progress
        self._refitted: dict[object, RankTest] = {}
        self._lengthened: dict[object, tuple[float, RankTest]] = {}

    def refitted(self, draft: Draft, passes: int = 1) -> Draft:
        """Every test refitted at its own size, from the top down, and every leaf relabelled."""
        for _ in range(passes):
            before, draft = draft, self._router.rebuilt(draft, self.refitted_test)
            if draft == before:
                break
        return draft

    def refitted_test(self, fork: Fork, reach: Flags) -> RankTest:
        """Return the best test of the same size for a fork and the rows that reach it."""
        key = self._router.refit_key(fork, reach)
        if key not in self._refitted:
            self._progress("Refining", None)
            test, scorer = fork.test, self._router.scorer(fork, reach)
            if scorer:
                now = scorer.scored(test)
                better = scorer.replaced(now)
                # A short tree keeps to round thresholds until its last pass (curve.py).
                better = better if self._router.settings.is_short else scorer.sharpened(better)
                test = better.test if better.cost < now.cost else test
            self._refitted[key] = test
            if self._router.settings.is_short:
                # A second try on the same rows seldom finds more, and a curve would make many.
                self._refitted.setdefault((test, *key[1:]), test)
        return self._refitted[key]

    def lengthened(self, draft: Draft, size: int) -> Draft:
        """Adds conditions one at a time, each to the test where it gains most, up to a size."""
        for _ in range(size - size_of(draft)):
            options = [
                (self._longer_test(fork, reach), turns, fork)
                for turns, fork, reach in self._router.walk(draft)
                if isinstance(fork, Fork) and len(fork.test.literals) < self._max_literals
                if self._router.room(draft, turns) > 0
            ]
            if not options:
                break
            (gain, test), turns, fork = max(options, key=lambda option: option[0][0])
            if gain < NOISE:
                break
            draft = grafted(draft, turns, fork._replace(test=test))
        return draft

    def _longer_test(self, fork: Fork, reach: Flags) -> tuple[float, RankTest]:
        key = self._router.refit_key(fork, reach)
        if key not in self._lengthened:
            self._progress("Refining", None)
            best, scorer = (0.0, fork.test), self._router.scorer(fork, reach)
            if scorer:
                m, literals = fork.test
                now, met = scorer.scored(fork.test).cost, scorer.met(literals)
                for needed in (m, m + 1):
                    cost, added = scorer.offers(needed, met, literals).best()
                    if now - cost > best[0]:
                        best = (now - cost, RankTest(needed, (*literals, added)))
            self._lengthened[key] = best
        return self._lengthened[key]


class _Cut(NamedTuple):
    loss: float
    conditions_saved: int
    forks_saved: int
    remains: Draft


class Cutter:
    """Cuts a draft back to a size, losing as little as it can.

    A cut drops one condition of a test, or puts a leaf or one side in place of a fork.
    """

    def __init__(self, router: PoolRouter, refitter: Refitter) -> None:
        self._router, self._refitter = router, refitter
        self._known: dict[tuple[Fork, int], list[_Cut]] = {}

    def cut(self, draft: Draft, size: int, forks: int) -> Draft:
        """Makes the cheapest cut until the draft fits, and then any that costs nothing."""
        while isinstance(draft, Fork):
            excess, excess_forks = size_of(draft) - size, forks_in(draft) - forks
            options = [
                (cut.loss / max(1, _useful_saving(cut, excess, excess_forks)), cut, turns, reach)
                for turns, fork, reach in self._router.walk(draft)
                if isinstance(fork, Fork)
                for cut in self._cuts(fork, reach)
                if cut.forks_saved or excess_forks <= 0
            ]
            if not options:
                break
            _, cut, turns, reach = min(options, key=lambda option: option[0])
            if excess <= 0 and excess_forks <= 0 and cut.loss > 0:
                break
            remains = cut.remains
            if isinstance(remains, Fork):
                remains = remains._replace(test=self._refitter.refitted_test(remains, reach))
            draft = grafted(draft, turns, remains)
        return draft

    def _cuts(self, fork: Fork, reach: Flags) -> list[_Cut]:
        key = (fork, key_of(reach))
        if key not in self._known:
            router = self._router
            now = router.loss(fork, reach)
            cuts = [
                _Cut(
                    router.loss(remains, reach) - now,
                    size_of(fork) - size_of(remains),
                    forks_in(fork) - forks_in(remains),
                    remains,
                )
                for remains in dict.fromkeys([router.best_label(reach), fork.yes, fork.no])
            ]
            scorer = router.scorer(fork, reach) if len(fork.test.literals) > 1 else None
            if scorer:
                cost, test = min(scorer.without_each(fork.test))
                cuts.append(
                    _Cut(cost - scorer.scored(fork.test).cost, 1, 0, fork._replace(test=test))
                )
            self._known[key] = cuts
        return self._known[key]


def _useful_saving(cut: _Cut, excess: int, excess_forks: int) -> int:
    if excess_forks > 0:
        return min(cut.forks_saved, excess_forks)
    return min(cut.conditions_saved, excess)


def regrown(
    draft: Draft, size: int, search: Search, router: PoolRouter, progress: Progress
) -> Draft:
    """Splits the leaf with the most wrong rows, until the draft has at least this size."""
    waiting: list[tuple[float, Turns, int, Flags]] = []

    def queue(turns: Turns, label: int, reach: Flags) -> None:
        wrong = router.loss(label, reach)
        if wrong:
            heapq.heappush(waiting, (-wrong, turns, label, reach))

    for turns, subtree, reach in router.walk(draft):
        if isinstance(subtree, int):
            queue(turns, subtree, reach)
    room = size - size_of(draft)
    while waiting and room > 0:
        progress("Refining", None)
        _, turns, label, reach = heapq.heappop(waiting)
        most = min(search.max_literals, router.room(draft, turns))
        rows = router.rows(reach)
        test = replace(search, max_literals=most).best_test(rows, progress) if most > 0 else None
        if test is None:
            continue
        passing, failing = reach & router.passes(test), reach > router.passes(test)
        yes, no = router.best_label(passing, label), router.best_label(failing, label)
        draft = grafted(draft, turns, Fork(test, yes, no))
        room -= len(test.literals)
        queue((*turns, True), yes, passing)
        queue((*turns, False), no, failing)
    return draft


class GrowthPlan(NamedTuple):
    """A way to grow a draft."""

    price: float
    """Against the price that growth sets on a condition."""
    max_literals: int = MOST_LITERALS
    criterion: str = "gain"


FRESH_STARTS = (GrowthPlan(0.4), GrowthPlan(1, max_literals=1))
MORE_STARTS = (
    GrowthPlan(1),
    GrowthPlan(0.3, max_literals=3),
    GrowthPlan(0.7, criterion="gain_ratio"),
)
MORE_STARTS_UP_TO = 15
"""A small tree is quick to grow again, and depends more on its first test."""


class Polisher:
    """Regrows, refits and cuts drafts within the size limits, and keeps the best."""

    def __init__(self, router: PoolRouter, size: int, progress: Progress) -> None:
        self._router, settings = router, router.settings
        self._size, self._forks = size, settings.max_internal_nodes or size
        self._max_literals = min(settings.max_literals or MOST_LITERALS, size)
        self._progress, self._share_done = progress, 0.0
        self._refitter = Refitter(self._router, self._max_literals, self._report)
        self._cutter = Cutter(self._router, self._refitter)

    def best_from(self, grown: Draft) -> list[Draft]:
        """The grown tree competes with fresh ones, and the winner is reworked once more."""
        plans = FRESH_STARTS + MORE_STARTS if self._size <= MORE_STARTS_UP_TO else FRESH_STARTS
        stages = len(plans) + 2
        drafts = [self._reworked(self._refitter.refitted(grown), price=1)]
        bare = fixed_part(grown, self._router.fixed)
        for plan in plans:
            self._share_done = len(drafts) / stages
            drafts.append(self._fitted(self._overgrown(bare, plan)))
        self._share_done = len(drafts) / stages
        return self.finished(drafts)

    def finished(self, drafts: list[Draft]) -> list[Draft]:
        """Return the best of these drafts, alone, after its last reworking."""
        reworked = self._reworked(self._router.best(*drafts), price=0.5)
        return [self._refitter.refitted(reworked, passes=2)]

    def _reworked(self, draft: Draft, price: float) -> Draft:
        """Too many conditions, then the weakest cut: so they move to the nodes that need them."""
        longer = self._refitter.lengthened(draft, math.ceil(LENGTHENING * self._size))
        return self._router.best(draft, self._fitted(self._overgrown(longer, GrowthPlan(price))))

    def _overgrown(self, draft: Draft, plan: GrowthPlan, size: int | None = None) -> Draft:
        size = size or self._size
        search = Search(
            criterion=plan.criterion,
            beam_width=1,
            max_literals=min(plan.max_literals, self._max_literals),
            price=plan.price * condition_price(self._router.pool, size),
            replaces=True,
            barred=self._router.barred,
            min_leaf_rows=self._router.least_leaf_rows,
            detail_price=self._router.detail_price,
        )
        return regrown(draft, math.ceil(OVERGROWTH * size), search, self._router, self._report)

    def _fitted(self, overgrown: Draft) -> Draft:
        refitter = self._refitter
        draft = self._cutter.cut(refitter.refitted(overgrown), self._size, self._forks)
        return refitter.refitted(refitter.lengthened(draft, self._size))

    def _report(self, activity: str, share_done: float | None) -> None:
        self._progress("Refining", self._share_done)


def heeded(
    kind: type[Polisher],
    root: Node,
    size: int,
    source: RowSource,
    kept_out: frozenset[int],
    labeller: Labeller,
) -> tuple[list[Draft], PoolRouter]:
    """Rework a tree within a size, using only columns that the model is seen to heed.

    It returns the drafts that this kind of polisher gives, and the router that measures them.
    """
    pool, settings = source.pool(labeller), source.settings
    fixed, progress = fixed_in(root), labeller.progress
    router = PoolRouter(pool, labeller.ledger.unheeded_columns | kept_out, fixed, settings)
    drafts = [draft_of(root, pool.bins.encoding)]
    if size:
        drafts = kind(router, size, progress).best_from(drafts[0])
    rng = generator(settings, Purpose.POLISH)
    for attempt in count(1):
        forks = (each for draft in drafts for each in router.walk(draft))
        tests = ((fork.test, router.rows(at)) for _, fork, at in forks if isinstance(fork, Fork))
        unheeded = unheeded_columns(tests, labeller, rng) if source.makes_up_rows else frozenset()
        if not unheeded:
            break
        barred = router.barred | barred_after(attempt, unheeded, labeller)
        router = PoolRouter(pool, barred, fixed, settings)
        drafts = [without_columns(draft, barred, fixed) for draft in drafts]
        drafts = kind(router, size, progress).finished(drafts)
    return drafts, router
