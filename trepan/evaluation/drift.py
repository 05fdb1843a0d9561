"""How far a later table's rows have moved from the first one's, and whether chance explains it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from trepan.evaluation.fidelity import Fidelity, Tally
from trepan.evaluation.shares import Estimate, Share
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Quantity

SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25
"""The customary marks of the population stability index."""
FEWEST_NAMED = 10
"""A category on fewer rows gets no bin and no name in a report, since it may name a person."""

_FALSE_ALARMS = 0.01
_FEWEST_EXPECTED = 5
_LEAST_CHANGE = 0.02
# From a 95% interval to a 99% one.
_WIDER = 2.576 / 1.960


@dataclass(frozen=True)
class Shift:
    """The rows in each bin of a column, a score or the leaves, then and now."""

    name: str
    bins: tuple[str, ...]
    then: tuple[int, ...]
    now: tuple[int, ...]
    tests: int = 1
    """Among how many shifts it was measured. Each is a chance of a false alarm."""

    @staticmethod
    def of(name: str, then: Mapping[str, int], now: Mapping[str, int]) -> "Shift":
        """Return the shift between two counts by bin, without the bins that both leave empty."""
        bins = tuple(each for each in {**then, **now} if then.get(each) or now.get(each))
        before, after = (tuple(int(each.get(b, 0)) for b in bins) for each in (then, now))
        return Shift(name, bins, before, after)

    @cached_property
    def index(self) -> float:
        """The population stability index. An empty bin counts as half a row."""
        then, now = (np.maximum(each, 0.5) / sum(each) for each in (self.then, self.now))
        return float(((now - then) * np.log(now / then)).sum())

    @cached_property
    def p_value(self) -> float:
        """How often chance alone would part the counts so far, by Pearson's χ² test."""
        counts = np.array([self.then, self.now], float)
        shares = counts.sum(axis=1) / counts.sum()
        counts = counts[:, counts.sum(axis=0).argsort()]
        # The test fails on bins of few rows, so the smallest are joined until they have enough.
        sizes = counts.sum(axis=0) * shares.min()
        few = max((sizes < _FEWEST_EXPECTED).sum(), (sizes.cumsum() < _FEWEST_EXPECTED).sum() + 1)
        counts = np.column_stack([counts[:, :few].sum(axis=1), counts[:, few:]])
        expected, freedom = np.outer(shares, counts.sum(axis=0)), counts.shape[1] - 1
        return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum())) if freedom else 1

    @property
    def is_beyond_chance(self) -> bool:
        """Whether chance would give one such shift, among all the `tests`, under once in 100."""
        return self.p_value * self.tests < _FALSE_ALARMS

    @property
    def has_moved(self) -> bool:
        """Whether it passes both the lower mark and chance."""
        return self.index >= SOME_SHIFT and self.is_beyond_chance

    @property
    def largest_move(self) -> tuple[str, Share, Share]:
        """The bin whose share has changed most, with that share then and now."""
        then, now = (np.divide(each, sum(each)) for each in (self.then, self.now))
        at = int(abs(now - then).argmax())
        return (
            self.bins[at],
            Share(self.then[at], sum(self.then)),
            Share(self.now[at], sum(self.now)),
        )


def number_shift(
    name: str, then: Any, now: Any, text: Callable[[float], str], special: tuple[float, ...] = ()
) -> Shift:
    """Return the shift over the deciles of `then`. Empty cells and special values get own bins."""
    ordinary = then[np.isfinite(then) & ~np.isin(then, special)]
    deciles = np.quantile(ordinary, np.arange(1, 10) / 10) if len(ordinary) else np.zeros(1)
    edges, repeats = np.unique(deciles, return_counts=True)
    # A value that fills a decile gets its own bin, or a flag that is nearly always 1 would hide.
    ends = sorted(
        [(e, "≤") for e in edges] + [(np.nextafter(e, -np.inf), "<") for e in edges[repeats > 1]]
    )
    words = [f"{sign} {text(np.nextafter(e, np.inf) if sign == '<' else e)}" for e, sign in ends]
    spans = [
        b[2:] if a[0] == "<" else f"over {a[2:]} to {'under ' * (b[0] == '<')}{b[2:]}"
        for a, b in pairwise(words)
    ]
    bins = (words[0], *spans, f"> {words[-1][2:]}", *map(value_text, special), "empty")

    def counts(numbers: Any) -> Any:
        places = np.searchsorted([edge for edge, _ in ends], numbers)
        for place, value in enumerate(special, len(ends) + 1):
            places[numbers == value] = place
        return np.bincount(np.where(np.isnan(numbers), len(bins) - 1, places), minlength=len(bins))

    both = np.array([counts(then), counts(now)])
    filled = np.flatnonzero(both.sum(axis=0))
    before, after = both[:, filled].tolist()
    return Shift(name, tuple(bins[at] for at in filled), tuple(before), tuple(after))


def column_shift(column: Column, then: "pd.Series[Any]", now: "pd.Series[Any]") -> Shift:
    """Return a column's shift: over its deciles, or its categories with the rare ones joined."""
    if column.kind is Kind.NUMBER:
        first, later = (each.to_numpy(float, na_value=np.nan) for each in (then, now))
        filled = first[np.isfinite(first)]
        spread = float(filled.std()) if len(filled) else 0.0
        # Rounded, since a decile may be somebody's very cell. Ages and years stay whole.
        is_whole = spread < 100 and not (filled % 1).any()
        text = (lambda edge: str(math.floor(edge))) if is_whole else Quantity(spread=spread).text
        return number_shift(column.name, first, later, text, column.special_values)
    ours, theirs = (each.value_counts().to_dict() for each in (then, now))
    common: list[Any] = [
        v for v in {**ours, **theirs} if ours.get(v, 0) + theirs.get(v, 0) >= FEWEST_NAMED
    ]

    def counts(cells: "pd.Series[Any]", sizes: dict[Any, int]) -> dict[str, int]:
        named = {f'"{value_text(value)}"': sizes.get(value, 0) for value in common}
        rare = int(cells.count()) - sum(named.values())
        return named | {"rare values": rare, "empty": len(cells) - int(cells.count())}

    return Shift.of(column.name, counts(then, ours), counts(now, theirs))


def repeated_rows(then: pd.DataFrame, now: pd.DataFrame) -> NDArray[np.bool_]:
    """Return which rows of `now` are rows of `then`. None are, if chance explains so many."""
    keys = pd.util.hash_pandas_object(pd.concat([then, now], ignore_index=True), index=False)
    ours, theirs = keys[: len(then)], keys[len(then) :]
    # A row that the first table holds twice accounts for two of the later ones, and no more.
    is_repeated = theirs.groupby(theirs).cumcount() < theirs.map(ours.value_counts())
    # Fresh rows meet old ones about as often as the old ones meet each other (Good and Turing).
    by_chance = ours.duplicated(keep=False).mean() * len(now)
    is_sure = is_repeated.sum() > 1.5 * by_chance + 0.1 * min(len(then), len(now))
    return is_repeated.to_numpy(bool) & is_sure


def change_in(then: Share | Estimate, now: Share | Estimate) -> int:
    """Return -1 for a fall and 1 for a rise of two points or more that is beyond chance, else 0."""
    low, high = sorted((then, now), key=lambda each: each.value)
    # Newcombe's interval for a difference, from the near ends of the two intervals.
    margin = _WIDER * math.hypot(low.interval[1] - low.value, high.value - high.interval[0])
    return 0 if high.value - low.value <= max(margin, _LEAST_CHANGE) else 1 if high is now else -1


@dataclass(frozen=True)
class LeafFigures:
    """One leaf on one table. A figure is None where it cannot be measured."""

    share: Share
    """Of all rows."""
    agreement: Share | None = None
    typical_error: float | None = None
    """In a tree of numbers, in place of `agreement`."""
    mean_score: float | None = None
    """The model's mean number, or its mean probability of the outcome of interest."""
    observed: Share | float | None = None
    """The label's rate of that outcome, or its mean."""
    labelled: int = 0
    answered: int = 0

    @staticmethod
    def of(
        share: Share, fidelity: Fidelity, leaf: int, rated: Value | None, *, is_asked: bool = True
    ) -> "LeafFigures":
        """Return a leaf's figures from its tally. Unless the model `is_asked`, only the label's."""
        tally = fidelity.leaves[leaf]
        rows = tally.rows * is_asked
        if not isinstance(tally, Tally):
            error, mean = (tally.error, tally.mean) if rows else (None, None)
            return LeafFigures(share, None, error, mean, tally.observed, tally.labelled, rows)
        agreement = Share(tally.agreeing, rows) if rows else None
        if rated is None:
            return LeafFigures(share, agreement, answered=rows)
        score = tally.probability_sums.get(rated)
        mean = score / rows if rows and score is not None else None
        labelled = sum(tally.labels.values())
        observed = Share(tally.labels.get(rated, 0), labelled) if labelled else None
        return LeafFigures(share, agreement, None, mean, observed, labelled, rows)
