"""What matters near this row? LIME (Ribeiro, Singh and Guestrin, 2016).

A number moves among the real values near its own in rank, and gets a slope. Any other cell is
kept or swapped for another row's, and gets a weight for being kept.
"""

from typing import NamedTuple

import numpy as np

from trepan.cells import plain, quantities
from trepan.engine.arrays import Floats, Indices
from trepan.explain.model import stage
from trepan.explain.results import Lime, Weight
from trepan.explain.subject import DonorRows, Row, Seed, Subject, generator, margin
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.tree.columns import Column
from trepan.tree.conditions import Value

MAX_QUERIES, COLUMNS_KEPT = 5_000, 6
_RANK_SPREAD, _KERNEL_WIDTH = 0.25, 0.75
_ACTIVITY = "Trying rows near this one"


class _Moves(NamedTuple):
    """What one column does in the made-up rows."""

    donors: Indices
    feature: Floats
    distance: Floats
    step: float | None


def lime(
    subject: Subject,
    row: Row,
    *,
    target: Value | None = None,
    columns_kept: int = COLUMNS_KEPT,
    seed: Seed = None,
    max_queries: int = MAX_QUERIES,
    progress: Progress = unwatched,
) -> Lime:
    """Return the weights of a linear model of the score near one row.

    Of a classifier, `target` is its class for the row unless given, which takes one more query.
    """
    random, model, varied = generator(seed), subject.model, subject.varied
    columns_kept = min(whole_number("columns_kept", columns_kept, 1), len(varied))
    count = whole_number("max_queries", max_queries, max(100, 2 * len(varied)))
    own, report = subject.row(row), stage(progress, _ACTIVITY)
    if target is None and not model.quantity:
        target = model.answer_for(own, report)
    pool = subject.pool(subject.sample(random, 5_000), own)
    donors = pool.whole(np.zeros(count, np.intp))
    features, distances, steps = np.empty((count, len(varied))), np.zeros(count), []
    for number, at in enumerate(varied):
        report(0)
        moves = _moves(pool, at, subject.columns[at], count, random)
        donors[at], features[:, number] = moves.donors, moves.feature
        distances += moves.distance**2
        steps.append(moves.step)
    donors[:, 0], features[0], distances[0] = 0, [step is None for step in steps], 0
    scores = model.scores(count, lambda batch: pool.frame(donors[:, batch]), target, report)

    closeness = np.exp(-distances / (2 * _KERNEL_WIDTH**2 * len(varied)))
    closeness /= closeness.sum()
    weights, fit = [], None
    # The model's own arithmetic can differ in the last digits from one batch to the next.
    if np.ptp(scores) > 1e-12 * (np.abs(scores).max() if model.quantity else 1):
        kept, slopes, errors, fit = _fitted(features, scores, closeness, columns_kept)
        for number, slope, error in zip(kept, slopes.tolist(), errors.tolist(), strict=True):
            at = varied[number]
            cell = plain(own.iat[0, at])
            weights.append(Weight(subject.seen[at], cell, steps[number], slope, error))
    return Lime(
        score=model.score(target, scores),
        weights=tuple(sorted(weights, key=lambda each: -abs(each.value))),
        r_squared=fit,
        made_up_rows=count,
    )


def _moves(
    pool: DonorRows, at: int, column: Column, count: int, random: np.random.Generator
) -> _Moves:
    numbers = quantities(column, pool.cells[at])
    rising = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
    values = numbers[rising]
    if np.isnan(numbers[0]) or values[0] == values[-1]:
        codes = pool.codes(at)
        donors = random.integers(len(pool), size=count) * random.integers(2, size=count)
        kept = (codes[donors] == codes[0]).astype(np.float64)
        return _Moves(donors, kept, 1 - kept, None)
    first, last = values.searchsorted(numbers[0]), values.searchsorted(numbers[0], "right")
    ranks = random.uniform(first, last, count) / len(values) + random.normal(0, _RANK_SPREAD, count)
    ranks = 1 - np.abs(1 - np.abs(ranks) % 2)  # Reflected at both ends.
    places = (ranks * len(values)).astype(np.intp).clip(max=len(values) - 1)
    beyond = np.maximum(first - places, places + 1 - last).clip(min=0) / len(values)
    largest = np.abs(values).max()
    step = float(f"{(values / largest).std() * largest:.2g}")
    feature = (values[places] - numbers[0]) / step
    return _Moves(rising[places], feature, beyond / _RANK_SPREAD, step)


def _fitted(
    features: Floats, scores: Floats, closeness: Floats, columns_kept: int
) -> tuple[Indices, Floats, Floats, float]:
    """Weighted least squares on the columns that do most in a fit of all."""
    root = np.sqrt(closeness)
    moving = np.flatnonzero(np.ptp(features, axis=0) > 0)
    inputs = (features - closeness @ features)[:, moving] * root[:, None]
    outputs = (scores - closeness @ scores) * root
    gram, moments = inputs.T @ inputs, inputs.T @ outputs
    effects = np.linalg.solve(gram + 1e-10 * np.eye(len(gram)), moments) * np.sqrt(gram.diagonal())
    kept = np.argsort(-np.abs(effects), kind="stable")[:columns_kept]
    inverse = np.linalg.pinv(gram[np.ix_(kept, kept)])
    slopes = inverse @ moments[kept]
    residuals = outputs - inputs[:, kept] @ slopes
    # The sandwich estimate, since the residuals of a curved model are far from even.
    variances = ((inputs[:, kept] @ inverse * residuals[:, None]) ** 2).sum(axis=0)
    fit = 1 - float(residuals @ residuals / (outputs @ outputs))
    return moving[kept], slopes, margin(variances, len(scores) - len(kept) - 1), max(0.0, fit)
