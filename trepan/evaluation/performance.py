"""Measures a score against what happened: Gini, KS, gains and calibration, with 95% intervals."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from trepan.engine.arrays import Floats, Indices
from trepan.evaluation.number_errors import mean_of
from trepan.evaluation.shares import Estimate, Share

_MOST_BANDS, _ROWS_IN_A_BAND = 10, 50


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows' `scores`, beside what was `observed`: 1 for the outcome and 0 without, or an amount.

    A higher score stands for more. Rows with equal scores are never told apart.
    """

    scores: Floats
    observed: Floats
    is_amount: bool = False

    @cached_property
    def _levels(self) -> tuple[Floats, Floats]:
        """For each distinct score from the highest down, its rows and their observed total."""
        level = np.unique(-self.scores, return_inverse=True)[1]
        return np.bincount(level).astype(float), np.bincount(level, self.observed).astype(float)

    @cached_property
    def gini(self) -> Estimate | None:
        """Twice the area under the ROC curve less 1, with DeLong's interval. None for an amount."""
        if self.is_amount:
            return None
        rows, hits = self._levels
        others = rows - hits
        beaten = 1 - (others.cumsum() - others / 2) / others.sum()
        beating = (hits.cumsum() - hits / 2) / hits.sum()
        area = float(hits @ beaten / hits.sum())
        if 1e-12 < area < 1 - 1e-12:
            variance = sum(
                counts @ (shares - area) ** 2 / counts.sum() / max(counts.sum() - 1, 1)
                for counts, shares in ((hits, beaten), (others, beating))
            )
            margin = 1.96 * math.sqrt(variance) / (area * (1 - area))
            low, high = expit(logit(area) + np.array([-margin, margin])).tolist()
        else:
            # No pair is out of order, so DeLong sees no doubt. The rarer class bounds it.
            fewest = int(min(hits.sum(), others.sum()))
            low, high = Share(round(area) * fewest, fewest).interval
        return Estimate(2 * area - 1, 2 * low - 1, 2 * high - 1, len(self.scores))

    @cached_property
    def ks(self) -> Estimate | None:
        """The widest gap between the two classes' cumulative shares. None for an amount."""
        if self.is_amount:
            return None
        rows, hits = self._levels
        others = rows - hits
        gap = float(np.abs(hits.cumsum() / hits.sum() - others.cumsum() / others.sum()).max())
        # The widest of many gaps tends to be too wide, so the lower end takes Kolmogorov's bound.
        unit = math.sqrt(1 / hits.sum() + 1 / others.sum())
        low, high = max(gap - 1.358 * unit, 0), min(gap + 0.98 * unit, 1)
        return Estimate(gap, low, high, len(self.scores))

    def gains(self, steps: int = 100) -> tuple[tuple[float, float], ...]:
        """Return each share of the rows, from the highest score down, with its share of all."""
        taken, held = (np.append(0, each.cumsum() / each.sum()) for each in self._levels)
        shares = taken if len(taken) <= steps else np.linspace(0, 1, steps + 1)
        return tuple(zip(shares.tolist(), np.interp(shares, taken, held).tolist(), strict=True))

    def top(self, share: float) -> tuple[Share, Share | Estimate]:
        """Return the highest-scored rows, as near to `share` as ties allow, and what they hold."""
        taken = self._levels[0].cumsum()
        count = int(taken[np.abs(taken - share * taken[-1]).argmin()])
        inside, observed = self.scores >= np.sort(self.scores)[-count], self.observed
        if not self.is_amount:
            return Share.of(inside), Share.of(inside[observed == 1])
        held = observed[inside].sum() / observed.sum()
        return Share.of(inside), mean_of(held + (inside - held) * observed / observed.mean(), 0, 1)

    def observed_in(self, rows: Indices) -> Share | Estimate:
        """Return the outcome's rate, or the amount's mean, in the rows at these positions."""
        return mean_of(self.observed[rows]) if self.is_amount else Share.of(self.observed[rows])

    @cached_property
    def calibration(self) -> tuple[tuple[float, Share | Estimate], ...]:
        """For up to ten bands of about one size, the mean score and what was observed."""
        count = min(max(len(self.scores) // _ROWS_IN_A_BAND, 2), _MOST_BANDS)
        _, level, sizes = np.unique(self.scores, return_inverse=True, return_counts=True)
        band = ((sizes.cumsum() - sizes / 2) * count // len(self.scores))[level]
        bands = (np.flatnonzero(band == each) for each in np.unique(band))
        return tuple((float(self.scores[rows].mean()), self.observed_in(rows)) for rows in bands)
