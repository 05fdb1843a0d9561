"""The curve of a short method: the best tree found at every size, and the automatic size.

The best tree of one size is seldom a part of the next. So trees are grown in several ways and cut
back a condition at a time, and then each size's best is tried one larger and one smaller.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trepan.engine.arrays import Flags, weight_by
from trepan.engine.bins import Bins
from trepan.engine.draft import (
    Draft,
    Fork,
    PoolRouter,
    fixed_part,
    forks_in,
    grafted,
    key_of,
    size_of,
)
from trepan.engine.encoding import RankTest
from trepan.engine.polish import GrowthPlan, Polisher
from trepan.engine.scorer import NOISE, Scorer
from trepan.engine.settings import LARGEST_AUTOMATIC_SIZE
from trepan.engine.short_scorer import details_in
from trepan.progress import Progress

AUTOMATIC_GAIN = 0.01
"""What each condition must put right, as a share of the errors of the best single answer."""
CHANCE_GAIN = 0.6
"""What a condition gains on real rows alone by chance, times the root of the errors left."""
LEAST_GAIN = 0.0005
"""Below this, a condition gains nothing."""
EVERY_SIZE_UP_TO = 30
SPACING = 1.2
"""Larger sizes lie this far apart, so that the cost keeps in step with the limit."""

STARTS = (
    (GrowthPlan(1), 4),
    (GrowthPlan(0.3), 5),
    (GrowthPlan(1, max_literals=2), 4),
    (GrowthPlan(0.7, criterion="gain_ratio"), 4),
    (GrowthPlan(1, max_literals=1), 8),
)
"""Ways to grow a tree afresh, each with the size that it is grown for."""
LARGE_STARTS = (GrowthPlan(1, max_literals=1), GrowthPlan(2, max_literals=2))
"""Wide tests use up a rule's length long before a large size is reached."""
MOST_COLUMNS, LEAST_NEW_COLUMNS = 20, 6
"""How many columns the search keeps, and how many of them no starting tree has tested."""
ROUNDS = 2
NEW_TESTS = 2
"""How many places for one more test are tried in each step up."""
SMALL_TREE = 8
"""Below this size a new test may also stand above a subtree, which is slower to seek."""


class CurvePolisher(Polisher):
    """Keeps the best draft of each size up to the limit."""

    def __init__(self, router: PoolRouter, size: int, progress: Progress) -> None:
        # A small tree is often best found by cutting a larger one back.
        super().__init__(router, max(size, SMALL_TREE), progress)
        self._limit, self._sizes = size, sizes_up_to(self._size)
        self._best: dict[int, tuple[float, Draft]] = {}
        self._stepped_from: set[tuple[Draft, int]] = set()
        self._exceptions: dict[tuple[Draft, int], tuple[float, Draft]] = {}

    def best_from(self, grown: Draft) -> list[Draft]:
        """Return the best draft of each size that gains on the smaller ones, the smallest first."""
        bare = fixed_part(grown, self._router.fixed)
        starts = [
            self._overgrown(bare, plan, min(size + size_of(bare), self._size))
            for plan, size in STARTS
        ]
        if self._size > LARGEST_AUTOMATIC_SIZE:
            starts += [self._overgrown(bare, plan) for plan in LARGE_STARTS]
        router = _narrowed(self._router, grown, starts)
        narrow = CurvePolisher(router, self._limit, self._progress)
        narrow._keep(bare)
        for done, start in enumerate([grown, *starts]):
            narrow._share_done = done / (len(starts) + 1 + ROUNDS)
            narrow._cut_down(start)
        return narrow.finished([])

    def finished(self, drafts: list[Draft]) -> list[Draft]:
        """Return the curve, after these drafts and the best so far have improved each other."""
        for draft in drafts:
            self._keep(draft)
        sizes = self._sizes[1 : EVERY_SIZE_UP_TO + 1]
        for left in range(ROUNDS, 0, -1):
            self._share_done = 1 - left / (len(STARTS) + 1 + ROUNDS)
            for size in sizes:
                self._step(size, upwards=True)
            for size in reversed(sizes):
                self._step(size, upwards=False)
        drafts = [
            self._tidied(draft) for size, (_, draft) in self._best.items() if size <= self._limit
        ]
        return gaining(drafts, self._router)

    def _keep(self, draft: Draft) -> Draft:
        """Refit a draft, and keep it if it is the best of its size."""
        draft = self._refitter.refitted(draft, passes=2)
        size = next((size for size in self._sizes if size >= size_of(draft)), None)
        if size is not None and (forks_in(draft) <= self._forks or not self._best):
            merit = merit_of(draft, self._router)
            if size not in self._best or merit > self._best[size][0] + NOISE:
                self._best[size] = merit, draft
        return draft

    def _cut_down(self, draft: Draft) -> None:
        draft = self._keep(draft)
        for size in reversed(self._sizes[1:]):
            if size_of(draft) > size or forks_in(draft) > self._forks:
                draft = self._keep(self._cutter.cut(draft, size, self._forks))

    def _step(self, size: int, *, upwards: bool) -> None:
        """Try for a better draft of this size, from the best of the next smaller or larger."""
        near = [each for each in self._best if (each < size if upwards else each > size)]
        if not near:
            return
        _, draft = self._best[max(near) if upwards else min(near)]
        if (draft, size) in self._stepped_from:
            return
        self._stepped_from.add((draft, size))
        if not upwards:
            self._keep(self._cutter.cut(draft, size, self._forks))
            return
        self._keep(self._refitter.lengthened(draft, size))
        if size > size_of(draft) + 1:
            overgrown = self._refitter.refitted(self._overgrown(draft, GrowthPlan(1), size))
            self._keep(self._cutter.cut(overgrown, size, self._forks))
        options = sorted(self._with_one_more_test(draft), key=lambda option: -option[0])
        for _, larger in options[:NEW_TESTS]:
            self._keep(larger)

    def _with_one_more_test(self, draft: Draft) -> Iterator[tuple[float, Draft]]:
        """Yield the draft with the best new test in each place, and what that gains."""
        router, is_small = self._router, size_of(draft) < SMALL_TREE
        for turns, subtree, reach in router.walk(draft):
            if (is_small or isinstance(subtree, int)) and router.room(draft, turns) > 0:
                key = subtree, key_of(reach)
                if key not in self._exceptions:
                    self._exceptions[key] = self._best_exception(subtree, reach)
                gain, fork = self._exceptions[key]
                if gain > NOISE:
                    yield gain, grafted(draft, turns, fork)

    def _best_exception(self, subtree: Draft, reach: Flags) -> tuple[float, Draft]:
        """Return the gain of the condition that best catches a subtree's errors, and its fork."""
        router = self._router
        self._report("", None)
        worst = weight_by(router.pool.strata, router.pool.stakes * (router.errors(subtree) * reach))
        label = router.best_label(reach & (router.pool.strata == worst.argmax()))
        fork = Fork(RankTest(1, ()), label, subtree)
        if not (scorer := router.scorer(fork, reach)):
            return 0, subtree
        cost, literal = scorer.offers(1, scorer.met(()), ()).best()
        return float(scorer.costs(0 * scorer.total)) - cost, fork._replace(
            test=RankTest(1, (literal,))
        )

    def _tidied(self, draft: Draft) -> Draft:
        """Return the draft with the best thresholds, the plainest wording and no idle part."""

        def sharpened(fork: Fork, reach: Flags) -> RankTest:
            scorer = self._router.scorer(fork, reach)
            m, literals = scorer.sharpened(scorer.scored(fork.test)).test if scorer else fork.test
            for place, literal in enumerate(literals):
                taken = self._router.barred | {each.column for each in literals}
                twin = self._router.pool.bins.encoding.plainest_twin(literal, taken)
                literals = (*literals[:place], twin, *literals[place + 1 :])
            return RankTest(m, literals)

        draft = self._router.rebuilt(draft, sharpened)
        draft = self._cutter.cut(draft, size_of(draft), self._forks)
        return self._router.rebuilt(draft, lambda fork, _: fork.test)


def _narrowed(router: PoolRouter, grown: Draft, others: list[Draft]) -> PoolRouter:
    """Return a router for the columns that the drafts test, and those that promise most besides.

    Most of the time goes into histograms, whose cost grows with the columns.
    """
    pool, bins = router.pool, router.pool.bins
    if len(bins.layouts) <= MOST_COLUMNS:
        return router
    subtrees = (subtree for draft in (grown, *others) for _, subtree, _ in router.walk(draft))
    used = {x.column for each in subtrees if isinstance(each, Fork) for x in each.test.literals}
    promise = np.zeros(len(bins.encoding.levels))
    for _, subtree, reach in router.walk(grown):
        if isinstance(subtree, int) and len(rows := router.rows(reach)):
            criterion = pool.objective.criterion(rows.labels, rows.weights, "gain")
            scorer = Scorer(rows, criterion, bins.offers_on(router.barred))
            gains = scorer.costs(scorer.total) - scorer.offers(1, scorer.met(()), ()).costs
            np.maximum.at(promise, np.tile(bins.column, 2), gains)
    ranked = sorted(bins.layouts.keys() - used, key=lambda column: (-promise[column], column))
    columns = sorted([*used, *ranked[: max(LEAST_NEW_COLUMNS, MOST_COLUMNS - len(used))]])
    bins = Bins(bins.encoding, columns, round_edges=True)
    pool = replace(pool, bins=bins, binned=bins.of_rows(pool.ranks))
    return PoolRouter(pool, router.barred, router.fixed, router.settings)


def sizes_up_to(limit: int) -> list[int]:
    """Return the sizes that a curve may hold, from 0."""
    sizes = list(range(min(limit, EVERY_SIZE_UP_TO) + 1))
    while sizes[-1] < limit:
        sizes.append(min(limit, math.ceil(SPACING * sizes[-1])))
    return sizes


def merit_of(draft: Draft, router: PoolRouter) -> float:
    """Return the weight of the rows that a draft gets right, less the price of its details."""
    return router.agreement(draft) - (router.detail_price or 0) * _details(draft)


def _details(draft: Draft) -> float:
    if isinstance(draft, int):
        return 0
    return details_in(draft.test.literals) + _details(draft.yes) + _details(draft.no)


def gaining(drafts: Sequence[Draft], router: PoolRouter) -> list[Draft]:
    """Return the drafts that gain on every smaller one, the smallest first."""
    curve: list[Draft] = []
    price = LEAST_GAIN * router.pool.baseline_errors
    for draft in sorted(drafts, key=lambda draft: (size_of(draft), -merit_of(draft, router))):
        if not curve or _best_at(price, [curve[-1], draft], router):
            curve.append(draft)
    return curve


def automatic_size(drafts: Sequence[Draft], router: PoolRouter) -> int:
    """Return the place of the draft past which conditions are not worth reading."""
    price = AUTOMATIC_GAIN * router.pool.baseline_errors
    if router.pool.is_real.all():
        left = min(router.loss(draft, router.everything) for draft in drafts)
        price = max(price, CHANCE_GAIN * math.sqrt(left))
    return _best_at(price, drafts, router)


def _best_at(price: float, drafts: Sequence[Draft], router: PoolRouter) -> int:
    worths = [router.agreement(draft) - (price + NOISE) * size_of(draft) for draft in drafts]
    return worths.index(max(worths))
