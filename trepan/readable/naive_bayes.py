"""Naive Bayes over numbers and categories alike, in which each column's evidence adds up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from trepan.engine.arrays import Floats, Indices, Ranks
from trepan.engine.levels import Levels
from trepan.progress import Progress, unwatched
from trepan.readable.bands import ColumnBands
from trepan.readable.base import ColumnSelection, TableClassifier
from trepan.readable.entropy import counts_by, entropy, gains, threshold_between
from trepan.tree.columns import Column

MOST_RANGES = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """What each band of one column says for each class."""

    bands: ColumnBands
    weights: Floats
    """By band and class: the log likelihood, less its mean over the classes."""
    rows: Indices
    """How many of the rows fell in each band."""

    def of(self, cells: Any) -> Floats:
        """Return the evidence by cell and class. It is 0 for a kind of cell never seen."""
        padded = np.vstack([self.weights, np.zeros(self.weights.shape[1])])
        return padded[self.bands.places(cells)]


class MixedNaiveBayes(TableClassifier):
    """Naive Bayes for a table of numbers and categories, as a classifier.

    It counts classes by category, by range of numbers, by special value and among empty cells.
    A row's score for a class is `prior_` plus each column's `evidence`, and the highest wins.
    """

    def __init__(
        self,
        *,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
    ) -> None:
        self.columns = columns
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, progress: Progress = unwatched) -> Self:
        """Learn from the table `X` and its labels `y`, and return self."""
        training = self._training_set(X, y, progress)
        encoding, classes, found = training.encoding, training.classes, []
        for at, levels in enumerate(encoding.levels):
            progress("Fitting Naive Bayes", at / len(encoding.levels))
            found.append(_evidence(levels, encoding.real[at], training.labels, len(classes)))
        self.evidence_ = tuple(found)
        self.prior_ = _centred(np.log(np.bincount(training.labels)))
        telling = sum(len(each.bands) for each in found if len(each.bands) > 1)
        self.n_weights_ = (telling + 1) * (1 if len(classes) == 2 else len(classes))
        self._remember(X, training)
        return self

    def evidence(self, X: Any) -> Floats:
        """Return the log evidence in `X`, by row, column (as in `columns_`) and class."""
        rows = self._rows(X)
        return np.stack([each.of(rows[each.bands.column]) for each in self.evidence_], axis=1)

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes_` for each row of `X`."""
        shares: Floats = softmax(self._scores(X), axis=1)
        return shares

    def _scores(self, X: Any) -> Floats:
        rows = self._rows(X)
        scores = np.tile(self.prior_, (len(rows), 1))
        for each in self.evidence_:
            scores += each.of(rows[each.bands.column])
        return scores


def _evidence(levels: Levels, ranks: Ranks, labels: Indices, class_count: int) -> Evidence:
    cuts: tuple[float, ...] = ()
    if levels.is_number:
        by_rank = counts_by(ranks.astype(np.intp), labels, len(levels.counts), class_count)
        ordinary = np.flatnonzero(~levels.is_special)
        numbers = levels.numbers[ordinary]
        cuts = tuple(
            threshold_between(*numbers[at - 1 : at + 1]) for at in _cuts(by_rank[ordinary])
        )
    bands = ColumnBands.of(levels, cuts)
    counts = counts_by(bands.places(levels.cells)[ranks], labels, len(bands), class_count)
    likelihoods = (counts + 1) / (counts + 1).sum(axis=0)
    return Evidence(bands, _centred(np.log(likelihoods)), counts.sum(axis=1).astype(np.intp))


def _centred(logs: Floats) -> Floats:
    centred: Floats = logs - logs.mean(axis=-1, keepdims=True)
    return centred


def _cuts(counts: Floats) -> list[int]:
    """Where the ranges start: the most telling cuts, while each pays for itself."""
    cuts: list[int] = []
    offers = _offer(counts, 0, len(counts))
    while offers and len(cuts) < MOST_RANGES - 1:
        offers.sort()
        _, first, at, past = offers.pop()
        cuts.append(at)
        offers += _offer(counts, first, at) + _offer(counts, at, past)
    return sorted(cuts)


def _offer(counts: Floats, first: int, past: int) -> list[tuple[float, int, int, int]]:
    """A range's best cut, if it passes Fayyad and Irani's test of description length."""
    if past - first < 2:
        return []
    below = counts[first:past].cumsum(axis=0)
    found = gains(below[:-1], below[-1])
    best = int(found.argmax())
    parts = np.array([below[-1], below[best], below[-1] - below[best]])
    classes = np.count_nonzero(parts, axis=1)
    whole, low, high = classes * entropy(parts) / parts.sum(axis=1)
    cost = math.log(past - first - 1) + math.log(3 ** int(classes[0]) - 2) - whole + low + high
    return [(float(found[best]), first, first + best + 1, past)] if found[best] > cost else []
