"""The published sampler: independent columns, drawn under the tests on a node's path."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, kolmogorov, ndtr, ndtri

from trepan.engine.arrays import Flags, Floats, Indices, Ranks
from trepan.engine.encoding import Encoding, RankTest, UnlabelledRows
from trepan.engine.levels import Levels, Literal
from trepan.tree.columns import Kind

FEWEST_ROWS_FOR_OWN_DISTRIBUTION = 5
_TRIES = 3


class NumberScale:
    """How drawn numbers become cells of a column, and which ranks those count as."""

    def __init__(self, levels: Levels) -> None:
        self.levels = levels
        self.quantities = levels.numbers[levels.is_quantity[: levels.missing]]
        self.whole = bool(np.all(self.quantities == np.rint(self.quantities)))
        self.numbers = np.append(levels.numbers, np.nan)

    def edge(self, rank: int) -> float:
        """The drawn number at which cells begin to have this rank."""
        threshold = float(self.levels.thresholds[rank - 1])
        return math.floor(threshold) + 0.5 if self.whole else threshold

    def cells(self, drawn: Floats) -> Floats:
        """Within the real range, and whole where the column is: a model may refuse the rest."""
        cells = drawn.clip(self.quantities[0], self.quantities[-1])
        if self.whole:
            whole: Floats = np.rint(cells) + 0.0  # Adding zero turns −0 into 0.
            return whole
        stored: Any = getattr(self.levels.cells.dtype, "numpy_dtype", self.levels.cells.dtype)
        return cells.astype(stored).astype(np.float64) if stored.kind == "f" else cells

    def ranks(self, cells: Floats) -> Ranks:
        """Return the rank on each number's own side of every threshold."""
        return self.levels.thresholds.searchsorted(cells).astype(np.uint16)


class Marginal:
    """A column's distribution in some real rows.

    A region is a set of ranks, as flags. Categories, missing cells and special values keep their
    frequencies, and each other number is the centre of a Gaussian kernel.
    """

    def __init__(
        self, levels: Levels, ranks: Ranks, scale: NumberScale | None, bandwidth: str | float
    ) -> None:
        self._levels, self._scale, self._ranks = levels, scale, ranks
        self.counts = np.bincount(ranks, minlength=len(levels.counts))
        self._width = 0.0
        self._smooth = np.zeros(len(self.counts), bool)
        if scale:
            numbers = scale.numbers.take(ranks.compress(levels.is_quantity.take(ranks)))
            self._width = _kernel_width(numbers, scale, bandwidth)
            self._smooth = levels.is_quantity
        self._centres = np.flatnonzero(self.counts * self._smooth)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Ranks, Floats | None]:
        """Ranks, and the exact cells where the column is smoothed."""
        ranks = self._ranks.take(rng.integers(len(self._ranks), size=count))
        if not self._scale:
            return ranks, None
        cells = self._scale.numbers.take(ranks)
        smooth = np.flatnonzero(self._smooth.take(ranks))
        drawn = cells.take(smooth) + self._width * rng.standard_normal(len(smooth))
        return self._placed(self._scale, ranks, cells, smooth, drawn)

    def chance(self, region: Flags) -> float:
        """Return the probability that a draw falls in a region."""
        points, kernels, _, _ = self._pieces(region)
        return float(points.sum() + kernels.sum()) / len(self._ranks)

    def draw_within(
        self, region: Flags, count: int, rng: np.random.Generator
    ) -> tuple[Ranks, Floats | None]:
        """Return the ranks of cells drawn within a region, and a number column's exact cells."""
        points, kernels, below, above = self._pieces(region)
        running = np.concatenate([points, kernels.ravel()]).cumsum()
        picks = running.searchsorted(rng.random(count) * running[-1], "right")
        ranks = picks.clip(max=len(points) - 1).astype(np.uint16)
        if not self._scale:
            return ranks, None
        smooth = np.flatnonzero(picks >= len(points))
        piece = picks.take(smooth) - len(points)
        low, high = below.take(piece), above.take(piece)
        quantiles = (low + rng.random(len(smooth)) * (high - low)).clip(1e-300, 1 - 1e-16)
        centres = self._scale.numbers.take(self._centres.take(piece % max(1, len(self._centres))))
        drawn = centres + self._width * ndtri(quantiles)
        return self._placed(self._scale, ranks, self._scale.numbers.take(ranks), smooth, drawn)

    def _pieces(self, region: Flags) -> tuple[NDArray[Any], Floats, Floats, Floats]:
        """The weight of each rank's own rows, then of each kernel in each stretch of the region."""
        points = self.counts * (region & ~self._smooth)
        if not self._scale:
            return points, np.empty(0), np.empty(0), np.empty(0)
        smooth = np.flatnonzero(self._smooth)
        # Ranks outside the outermost quantities get no drawn numbers, since those are clipped.
        first, past = smooth[0], smooth[-1] + 1
        inside = np.zeros(past - first + 2, bool)
        inside[1:-1] = region[first:past]
        edges = [
            -np.inf if rank == first else np.inf if rank == past else self._scale.edge(rank)
            for rank in (first + np.flatnonzero(inside[1:] != inside[:-1])).tolist()
        ]
        centres = self._scale.numbers.take(self._centres)
        quantiles = ndtr((np.array(edges).reshape(-1, 1) - centres) / self._width)
        below, above = quantiles[0::2], quantiles[1::2]
        return points, (above - below) * self.counts.take(self._centres), below, above

    def _placed(
        self, scale: NumberScale, ranks: Ranks, cells: Floats, smooth: Indices, drawn: Floats
    ) -> tuple[Ranks, Floats]:
        drawn = scale.cells(drawn)
        landed = scale.ranks(drawn)
        cells[smooth], ranks[smooth] = drawn, landed
        if self._levels.column.special_values:
            # A special value's rank must hold that value alone.
            strayed = smooth[~self._smooth.take(landed)]
            cells[strayed] = scale.numbers.take(ranks[strayed])
        return ranks, cells


def _kernel_width(numbers: Floats, scale: NumberScale, bandwidth: str | float) -> float:
    if not isinstance(bandwidth, str):
        return bandwidth
    count = max(1, len(numbers))
    if bandwidth == "craven":
        return float(scale.quantities[-1] - scale.quantities[0]) / math.sqrt(count)
    spread = float(numbers.std(ddof=1)) if count > 1 else 0.0
    if bandwidth == "silverman" and spread:
        lower, upper = np.percentile(numbers, [25, 75])
        spread = 0.9 * min(spread, (upper - lower) / 1.34 or spread)
    else:
        spread *= 1.06
    return float(max(spread * count**-0.2, 1e-9 * np.ptp(scale.quantities)))


@dataclass(frozen=True, eq=False)
class Distribution:
    """Each column's marginal, estimated from some real rows."""

    real_rows: Indices
    marginals: dict[int, Marginal]


class MarginalSampler:
    """Makes up rows whose columns are independent, and that pass a path's tests."""

    def __init__(self, encoding: Encoding, bandwidth: str | float, alpha: float) -> None:
        self._encoding, self._bandwidth, self._alpha = encoding, bandwidth, alpha
        self._drawn_columns = [
            at for at, column in enumerate(encoding.columns) if column.kind is not Kind.IGNORED
        ]
        self._scales = {
            at: NumberScale(levels)
            for at, levels in enumerate(encoding.levels)
            if levels.is_quantity.sum() > 1
        }

    def distribution_of(self, real_rows: Indices) -> Distribution:
        """Return the columns' distributions among the real rows at these positions."""
        levels, real = self._encoding.levels, self._encoding.real
        marginals = {
            at: Marginal(
                levels[at], real[at].take(real_rows), self._scales.get(at), self._bandwidth
            )
            for at in self._drawn_columns
        }
        return Distribution(real_rows, marginals)

    def distribution_at(
        self, path: Sequence[RankTest], real_rows: Indices, inherited: Distribution
    ) -> Distribution:
        """A node's own distribution if its rows differ from the inherited one on a free column."""
        if len(real_rows) < FEWEST_ROWS_FOR_OWN_DISTRIBUTION or not self._alpha:
            return inherited
        bound = {literal.column for test in path for literal in test.literals}
        free = [column for column in self._drawn_columns if column not in bound]
        for column in free:
            levels, before = self._encoding.levels[column], inherited.marginals[column].counts
            here = np.bincount(self._encoding.real[column].take(real_rows), minlength=len(before))
            if _chance_of_difference(levels, here, before) < self._alpha / len(free):
                return self.distribution_of(real_rows)
        return inherited

    def draw_on_path(
        self,
        path: Sequence[RankTest],
        distribution: Distribution,
        count: int,
        rng: np.random.Generator,
    ) -> UnlabelledRows:
        """Up to `count` rows that pass every test; fewer only where the path can hardly be met."""
        found: list[UnlabelledRows] = []
        for _ in range(_TRIES):
            found.append(self._encoding.passing(path, self._draw(path, distribution, count, rng)))
            count -= len(found[-1])
            if not count:
                break
        return UnlabelledRows.joined(found)

    def _draw(
        self,
        path: Sequence[RankTest],
        distribution: Distribution,
        count: int,
        rng: np.random.Generator,
    ) -> UnlabelledRows:
        literals = [literal for test in path for literal in test.literals]
        bounds = {
            column: _Bounds(
                self._encoding.levels[column],
                distribution.marginals[column],
                [literal for literal in literals if literal.column == column],
                count,
            )
            for column in {literal.column for literal in literals}
        }
        # Tests that leave no choice go first, so that the others choose within their bounds.
        for test in sorted(path, key=lambda test: test.m < len(test.literals)):
            _force(test, bounds, count, rng)
        parents = rng.choice(distribution.real_rows, count)
        ranks, numbers = self._encoding.real.take(parents, axis=1), {}
        for column, marginal in distribution.marginals.items():
            source = bounds.get(column, marginal)
            ranks[column], cells = source.draw(count, rng)
            if cells is not None:
                numbers[column] = cells
        return UnlabelledRows(ranks, parents, numbers)


class _Bounds:
    """For each row being drawn, the regions of one column that are still open to it.

    The path's conditions cut the column into regions within which none of them changes.
    """

    def __init__(
        self, levels: Levels, marginal: Marginal, literals: list[Literal], count: int
    ) -> None:
        ranks = np.arange(len(levels.counts), dtype=np.uint16)
        truths = {literal: levels.holds(literal, ranks) for literal in literals}
        regions = [np.ones(len(ranks), bool)]
        for truth in truths.values():
            regions = [part for r in regions for part in (r & truth, r & ~truth) if part.any()]
        examples = [region.argmax() for region in regions]
        self._marginal, self._regions = marginal, regions
        self._truths = {literal: truth[examples] for literal, truth in truths.items()}
        self._open = np.array([[marginal.chance(region)] for region in regions]).repeat(count, 1)

    def chance(self, literal: Literal) -> Floats:
        """For each row, the chance that a draw within its bounds meets a condition."""
        truth = self._truths[literal]
        meeting, failing = self._open[truth].sum(axis=0), self._open[~truth].sum(axis=0)
        chance: Floats = meeting / np.maximum(meeting + failing, 1e-300)
        return chance

    def require(self, literal: Literal, rows: Flags) -> None:
        self._open[~self._truths[literal]] *= ~rows

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Ranks, Floats | None]:
        picked = _pick(self._open, rng)
        ranks, cells = np.empty(count, np.uint16), None
        for at, region in enumerate(self._regions):
            rows = np.flatnonzero(picked == at)
            if len(rows):
                ranks[rows], drawn = self._marginal.draw_within(region, len(rows), rng)
                if drawn is not None:
                    cells = np.empty(count) if cells is None else cells
                    cells[rows] = drawn
        return ranks, cells


def _force(
    test: RankTest, bounds: dict[int, _Bounds], count: int, rng: np.random.Generator
) -> None:
    """Forces conditions true, each picked in proportion to its chance, until m are."""
    columns = [bounds[literal.column] for literal in test.literals]
    pairs = list(zip(columns, test.literals, strict=True))
    for _ in range(test.m):
        chances = np.array([column.chance(literal) for column, literal in pairs])
        certain = chances == 1
        chances[certain] = 0
        short = (certain.sum(axis=0) < test.m) & chances.any(axis=0)
        picked = _pick(chances, rng)
        for at, (column, literal) in enumerate(pairs):
            column.require(literal, short & (picked == at))


def _pick(weights: Floats, rng: np.random.Generator) -> Indices:
    """For each row (second axis), an option (first axis) in proportion to its weight."""
    running = weights.cumsum(axis=0)
    picked: Indices = (running[:-1] <= rng.random(weights.shape[1]) * running[-1]).sum(axis=0)
    return picked


def _chance_of_difference(levels: Levels, here: Indices, before: Indices) -> float:
    """The p-value of Kolmogorov–Smirnov for numbers, and of χ² for categories."""
    rows_here, rows_before = int(here.sum()), int(before.sum())
    gap = here / rows_here - before / rows_before
    rows = rows_here * rows_before / (rows_here + rows_before)
    if levels.is_number:
        return float(kolmogorov(math.sqrt(rows) * np.abs(gap.cumsum()).max()))
    pooled = (here + before) / (rows_here + rows_before)
    seen = pooled > 0
    if seen.sum() < 2:
        return 1.0
    return float(chdtrc(seen.sum() - 1, rows * (gap[seen] ** 2 / pooled[seen]).sum()))
