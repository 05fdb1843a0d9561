"""What does this column do? Partial dependence (Friedman, 2001) over each row's own curve."""

from typing import Any

import numpy as np
import pandas as pd

from trepan.cells import codes_of, plain, quantities
from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.explain.model import stage
from trepan.explain.results import Dependence, DependencePoint
from trepan.explain.subject import Seed, Subject, generator, margin
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree

MAX_QUERIES = 40_000
_MOST_ROWS, _MOST_POINTS, _MOST_BARS, _CURVES_KEPT = 1_000, 40, 30, 100


def dependence(
    subject: Subject,
    column: str,
    *,
    target: Value | None = None,
    tree: Tree | None = None,
    seed: Seed = None,
    max_queries: int = MAX_QUERIES,
    progress: Progress = unwatched,
) -> Dependence:
    """Return the mean score when every row is given each of some real values of a column."""
    random, described = generator(seed), subject.column(column)
    if column not in subject.seen:
        raise TrepanError(f'The model is not given "{column}". Choose a column that it is given.')
    if described.kind is Kind.IGNORED:
        raise TrepanError(f'"{column}" is ignored. Make it a number or a category first.')
    report = stage(progress, f'Trying values of "{column}"')
    report(0)
    cells = subject.table[column]
    numbers = quantities(described, cells)
    on_curve = _spread_over(numbers)
    as_bars, left_out = _commonest(cells, np.flatnonzero(np.isnan(numbers)))
    grid = np.concatenate([on_curve, as_bars])
    budget = whole_number("max_queries", max_queries, 2 * len(grid))
    rows = subject.sample(random, min(_MOST_ROWS, budget // len(grid)))
    count, position = len(rows), subject.seen.index(column)
    if count < 2:
        raise TrepanError("An average needs at least two rows. Give more rows.")
    pool = subject.pool(np.concatenate([rows, grid]))

    def set_to_values(batch: Indices) -> pd.DataFrame:
        made = pool.whole(batch % count)
        made[position] = count + batch // count
        return pool.frame(made)

    scores = subject.model.scores(count * len(grid), set_to_values, target, report)
    scores = scores.reshape(len(grid), count)
    means, errors = scores.mean(axis=1), margin(scores.var(axis=1, ddof=1) / count, count - 1)
    points = [
        DependencePoint(plain(cells.iloc[at]), float(mean), float(error))
        for at, mean, error in zip(grid, means, errors, strict=True)
    ]
    return Dependence(
        column=column,
        score=subject.model.score(target, scores),
        curve=tuple(points[: len(on_curve)]),
        bars=tuple(points[len(on_curve) :]),
        individual=tuple(map(tuple, scores.T[:_CURVES_KEPT].tolist())),
        individual_range=float(np.ptp(scores, axis=0).mean()),
        thresholds=_thresholds(tree, column),
        values_left_out=left_out,
        rows_used=count,
    )


def _spread_over(numbers: Floats) -> Indices:
    """Rows with rising values: all, or some at even steps of rank and some at even distances."""
    rows = np.flatnonzero(~np.isnan(numbers))
    values, first, counts = np.unique(numbers[rows], return_index=True, return_counts=True)
    if len(values) <= _MOST_POINTS:
        return rows[first]
    steps = _MOST_POINTS // 2
    by_rank = counts.cumsum().searchsorted(np.linspace(0.005, 0.995, steps) * len(rows))
    low, high = (by_rank[0], by_rank[-1]) if by_rank[0] < by_rank[-1] else (0, -1)
    by_distance = values.searchsorted(np.linspace(values[low], values[high], steps))
    chosen: Indices = rows[first[np.union1d(by_rank, by_distance)]]
    return chosen


def _commonest(cells: "pd.Series[Any]", rows: Indices) -> tuple[Indices, int]:
    """One of `rows` for each of their commonest values, and the number of other values."""
    _, first, counts = np.unique(codes_of(cells.iloc[rows]), return_index=True, return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:_MOST_BARS]
    return rows[first[chosen]], len(counts) - len(chosen)


def _thresholds(tree: Tree | None, column: str) -> tuple[float, ...]:
    own = [each for each in tree.root.conditions if each.column == column] if tree else []
    return tuple(sorted({threshold for each in own for threshold in each.thresholds}))
