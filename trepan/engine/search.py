"""The beam search for a node's m-of-n test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trepan.engine.arrays import Flags, Floats
from trepan.engine.encoding import RankTest
from trepan.engine.levels import Literal
from trepan.engine.objective import Criterion, LeastRowsCriterion
from trepan.engine.rows import RowBlock, Rows
from trepan.engine.scorer import NOISE, Met, Offers, ScoredTest, Scorer
from trepan.engine.settings import Settings
from trepan.engine.short_scorer import scorer_for
from trepan.progress import Progress, unwatched

MOST_LITERALS = 100
SEARCH_ROWS = 4000
PRICE = 0.12
"""What one more condition must gain: this share of the root's impurity, over the size limit."""
DETAIL_PRICE = 0.003
"""What a second end of a range or one more digit must gain, as a share of the baseline's errors."""


@dataclass(frozen=True)
class Search:
    """The settings of one search for a test, which `best_test` carries out."""

    criterion: str = "gain"
    beam_width: int = 2
    max_literals: int = MOST_LITERALS
    price: float = 0.0
    """How much each condition after the first must lower the cost."""
    significance: float | None = None
    replaces: bool = False
    """Whether each extension is followed by the best replacement for each condition."""
    single_only: frozenset[int] = frozenset()
    """Columns that may stand alone, and not in a test of several conditions."""
    barred: frozenset[int] = frozenset()
    """Columns that may not be tested at all."""
    min_leaf_rows: int = 0
    detail_price: float | None = None
    """In a short tree, what a longer condition must gain (short_scorer.py)."""
    guards_ratio: bool = False
    """Whether gain ratio chooses only among tests of at least average gain, as in C4.5."""

    def best_test(self, rows: Rows, progress: Progress = unwatched) -> RankTest | None:
        """The best test on these rows, or None where no test lowers the cost."""
        barred = rows.block.bins.offers_on(self.barred)
        offers = 2 * rows.block.bins.candidate_count - (0 if barred is None else len(barred))
        if not offers or not len(rows) or len(rows.real) < 2 * self.min_leaf_rows:
            return None

        def criterion_of(rows: Rows, weights: Floats) -> Criterion:
            return rows.block.objective.criterion(rows.labels, weights, self.criterion)

        def scorer_of(rows: Rows, criterion: Criterion) -> Scorer:
            return scorer_for(rows, criterion, barred, self.detail_price)

        scorer = scorer_of(rows, criterion_of(rows, rows.weights))
        unsplit = float(scorer.costs(scorer.total))
        if self.replaces and self.significance is None and len(rows) > 1.5 * SEARCH_ROWS:
            # A sample finds the test's shape, and all the rows then settle each condition.
            sample, weights = _thinned(rows)
            shape = self._cheapest_test(scorer_of(sample, criterion_of(sample, weights)), progress)
            best = shape and scorer.replaced(scorer.scored(shape.test))
        else:
            best = self._cheapest_test(scorer, progress)
        best = best and self._without_idle_conditions(scorer, scorer.sharpened(best))
        if best and min(map(len, rows.real.parted(best.test))) < self.min_leaf_rows:
            # Counting the real rows doubles the work, so it is done only when it is needed.
            is_real = rows.block.is_real.take(rows.at)
            careful = LeastRowsCriterion(scorer.criterion, is_real, self.min_leaf_rows)
            scorer = scorer_of(rows, careful)
            best = self._cheapest_test(scorer, progress)
            best = best and self._without_idle_conditions(scorer, scorer.sharpened(best))
        return best.test if best and best.cost < unsplit - NOISE else None

    def _cheapest_test(self, scorer: Scorer, progress: Progress) -> ScoredTest | None:
        singles = self._offers(scorer, 1, scorer.met(()), (), None)
        found = list(_cheapest(replace(singles, costs=singles.costs.copy()), 1, (), 1))
        if self.max_literals > 1:
            for column in self.single_only:
                singles.bar(column)
            # The seed's complement needs no place in the beam: every condition is on offer with
            # its negation, so the complement's extensions part the rows just as the seed's do.
            for seed in _cheapest(singles, 1, (), 1):
                found.append(self._grown(scorer, seed, progress))
        return min(found, key=self._priced, default=None)

    def _offers(
        self, scorer: Scorer, m: int, met: Met, beside: tuple[Literal, ...], passed: Flags | None
    ) -> Offers:
        """Return the ways to extend a test, which these rows have `passed` so far."""
        offers = scorer.offers(m, met, beside)
        if not (self.guards_ratio and self.criterion == "gain_ratio"):
            return offers
        rows = scorer.rows
        impurity_left = rows.block.objective.criterion(rows.labels, rows.weights, "gain").cost
        left = impurity_left(offers.sums, scorer.total[:, None] - offers.sums)
        left[np.isinf(offers.costs)] = np.inf
        # As in C4.5, each column stands in the average with its best test.
        by_column = np.full(len(scorer.bins.encoding.levels), np.inf)
        np.minimum.at(by_column, np.tile(scorer.bins.column, 2), left)
        finite = by_column[np.isfinite(by_column)]
        most = finite.mean() if len(finite) else 0
        if passed is not None:
            # Extensions that all lose gain would pull their own average down.
            before = scorer.criterion.sums(passed)
            most = min(most, impurity_left(before, scorer.total - before))
        offers.costs[left > most + NOISE] = np.inf
        return offers

    def _priced(self, scored: ScoredTest) -> float:
        return scored.cost + (self.price + NOISE) * len(scored.test.literals)

    def _grown(self, scorer: Scorer, seed: ScoredTest, progress: Progress) -> ScoredTest:
        beam, fresh = [seed], [seed]
        # Tests that cost exactly the same nearly always part the rows in the same way.
        seen = {round(seed.cost, 6)}
        while fresh:
            progress("Searching for a test", None)
            moves = [move for parent in fresh for move in self._moves(scorer, parent)]
            fresh = []
            for move in sorted(moves, key=self._priced):
                if round(move.cost, 6) not in seen and len(fresh) < self.beam_width:
                    seen.add(round(move.cost, 6))
                    fresh.append(move)
            if self.replaces:
                fresh = [scorer.replaced(move, just_extended=True) for move in fresh]
            ranked = sorted({m.cost: m for m in fresh + beam}.values(), key=self._priced)
            fresh = [move for move in ranked[: self.beam_width] if move not in beam]
            beam = ranked[: self.beam_width]
            if self.replaces and beam[0] not in fresh:
                break
        return beam[0]

    def _moves(self, scorer: Scorer, parent: ScoredTest) -> Iterator[ScoredTest]:
        """The best ways to make a test m of n + 1, or m + 1 of n + 1."""
        m, literals = parent.test
        if len(literals) >= self.max_literals:
            return
        met = scorer.met(literals)
        for needed in (m, m + 1):
            offers = self._offers(scorer, needed, met, literals, met >= m)
            for column in self.single_only:
                offers.bar(column)
            if self.significance is not None:
                before, objective = scorer.criterion.sums(met >= m), scorer.rows.block.objective
                differs = objective.differs(offers.sums, before, scorer.total, self.significance)
                offers.costs[~differs] = np.inf
            yield from _cheapest(offers, needed, literals, self.beam_width)

    def _without_idle_conditions(self, scorer: Scorer, scored: ScoredTest) -> ScoredTest:
        while True:
            best = min([scored, *scorer.without_each(scored.test)], key=self._priced)
            if best is scored:
                return scored
            scored = best


def condition_price(pool: RowBlock, size_limit: int) -> float:
    """Return how much a condition must lower the cost on the pool's rows to earn its place."""
    return PRICE / size_limit * pool.objective.impurity(pool.labels, pool.weights)


def detail_price(pool: RowBlock, settings: Settings) -> float | None:
    """Return what a longer condition must gain on the pool's rows, if the tree is a short one."""
    return DETAIL_PRICE * pool.baseline_errors if settings.is_short else None


def _thinned(rows: Rows) -> tuple[Rows, Floats]:
    """About SEARCH_ROWS rows, weighted to stand for all. Rare strata keep more of theirs."""
    strata = rows.strata
    counts = np.bincount(strata)
    quotas = SEARCH_ROWS * np.sqrt(counts) / np.sqrt(counts).sum()
    strides = np.rint(counts / np.maximum(quotas, 1)).clip(min=1).astype(np.int64).take(strata)
    # A scramble of each row's number, since a plain stride could fall in step with the table.
    kept = (rows.at.astype(np.int64) * 2654435761 >> 16) % strides == 0
    return rows.where(kept), (rows.weights * strides).compress(kept)


def _cheapest(
    offers: Offers, m: int, literals: tuple[Literal, ...], count: int
) -> Iterator[ScoredTest]:
    """The cheapest offers as tests, one a column: neighbouring thresholds would crowd the beam."""
    for _ in range(count):
        cost, literal = offers.best()
        if np.isinf(cost):
            return
        test = _extended(m, literals, literal)
        if 1 <= test.m <= len(test.literals):
            yield ScoredTest(cost, test)
        offers.bar(literal.column)


def _extended(m: int, literals: tuple[Literal, ...], added: Literal) -> RankTest:
    """Exactly one of a condition and its negation holds, so the pair cancels."""
    if added.negation() in literals:
        return RankTest(m - 1, tuple(other for other in literals if other != added.negation()))
    return RankTest(m, (*literals, added))
