"""Measures numbers against the ones that they should be, with intervals."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from trepan.engine.arrays import Floats
from trepan.evaluation.number_fidelity import NumberAccuracy, NumberFidelity, NumberTally
from trepan.evaluation.shares import Estimate
from trepan.tree.nodes import Tree
from trepan.tree.routing import answers_at, leaf_ids


def number_fidelity(
    tree: Tree, rows: pd.DataFrame, model: Floats, labels: NDArray[Any] | None
) -> NumberFidelity:
    """Measure a tree of numbers against the model's for these rows, and both against any labels."""
    arrived, id_count = leaf_ids(tree, rows), max(tree.nodes) + 1
    own = answers_at(tree, arrived)
    labels = np.full(len(rows), np.nan) if labels is None else labels
    known = np.isfinite(labels)
    parts = model, (model - own) ** 2, _deviations(model) ** 2, known, np.where(known, labels, 0)
    counts, *sums = (np.bincount(arrived, part, id_count).tolist() for part in (None, *parts))
    totals, errors, baselines, labelled, observed = sums
    tallies = {
        at: NumberTally(
            counts[at], totals[at], errors[at], baselines[at], round(labelled[at]), observed[at]
        )
        for at in (leaf.id for leaf in tree.root.leaves)
    }
    accuracy = None
    if known.any() and np.ptp(labels[known]):
        accuracy = NumberAccuracy(*(explained(each[known], labels[known]) for each in (model, own)))
    return NumberFidelity(explained(own, model), typical_error(own, model), tallies, accuracy)


def explained(given: Floats, wanted: Floats) -> Estimate:
    """Return the share of the variance of `wanted` that `given` explains, which is R²."""
    errors, squares, count = (wanted - given) ** 2, _deviations(wanted) ** 2, len(wanted)
    if not (squares.any() and errors.any()):
        exact = float(np.allclose(given, wanted, rtol=1e-3, atol=0))
        return Estimate(exact, exact, exact, count)
    left = float(errors.sum() / squares.sum())
    factor = _uncertainty(errors / errors.mean() - squares / squares.mean())
    return Estimate(1 - left, 1 - left * factor, 1 - left / factor, count)


def typical_error(given: Floats, wanted: Floats) -> Estimate:
    """Return the root mean square of the differences."""
    errors = (wanted - given) ** 2
    error = math.sqrt(errors.mean())
    factor = math.sqrt(_uncertainty(errors / errors.mean())) if error else 1
    return Estimate(error, error / factor, error * factor, len(errors))


def mean_of(numbers: Floats, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """Return the mean with Student's interval, which is kept between `least` and `most`."""
    mean, freedom = float(numbers.mean()), max(len(numbers) - 1, 1)
    margin = float(stdtrit(freedom, 0.975) * numbers.std() / math.sqrt(freedom))
    return Estimate(mean, max(mean - margin, least), min(mean + margin, most), len(numbers))


def _deviations(numbers: Floats) -> Floats:
    # The mean of equal numbers can differ from them in its last digit.
    return numbers - float(numbers.mean() if np.ptp(numbers) else numbers[0])


def _uncertainty(influences: Floats) -> float:
    """The factor between a figure and the ends of its interval, by the delta method on its log.

    A few huge errors make the standard error itself unsure, so they cost degrees of freedom.
    """
    squares, count = _deviations(influences) ** 2, len(influences)
    if not squares.any():
        return 1.0
    freedom = min(count - 1, 2 * squares.sum() ** 2 / (squares**2).sum())
    return math.exp(stdtrit(freedom, 0.975) * math.sqrt(squares.sum() / count / (count - 1)))
